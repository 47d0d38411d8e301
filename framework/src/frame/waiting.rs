//! Guest calls that take no native frame. The caller waits on a stack of its own until the callee is done.

use std::any::TypeId;
use std::cell::RefCell;

use super::records::Entry;
use super::stack::stack;
use super::{Flow, Frame, Site};
use crate::Traced;
use crate::context::context;
use crate::heap::{self, Gc, Marker, Trace, Value};

/// The words that the stack starts with.
const FIRST_CAPACITY: usize = 1024;

thread_local! {
    /// The memory between [`Stack::waiting`](super::stack::Stack) and its end. Nothing else points into it.
    static MEMORY: RefCell<Vec<u64>> = {
        heap::add_root_source(mark);
        RefCell::default()
    };
}

/// Proof that [`Flow::call`] has made a call.
#[derive(Clone, Copy, Traced)]
pub struct Called {
    pub(crate) site: Gc<Site>,
}

/// What is known of a waiting frame without its type.
struct Kind {
    id: TypeId,
    bytes: usize,
    /// Marks what the entry at this address holds.
    trace: unsafe fn(*const u64, &mut Marker),
}

/// The kind comes last, so that it is at the top of the stack whatever the frame's size.
#[repr(C, align(8))]
struct Waiting<F> {
    frame: F,
    note: Value,
    kind: &'static Kind,
}

impl<F: Frame> Waiting<F> {
    const KIND: &'static Kind = &Kind { id: TypeId::of::<F>(), bytes: size_of::<Self>(), trace: Self::trace };

    unsafe fn trace(entry: *const u64, marker: &mut Marker) {
        // SAFETY: this function is found only in an entry of this type.
        let Waiting { frame, note, .. } = unsafe { &*entry.cast::<Self>() };
        (*frame, *note).trace(marker);
    }
}

/// # Safety
/// An entry ends at this address.
#[inline(always)]
unsafe fn kind_below(end: *const u64) -> &'static Kind {
    // SAFETY: each entry ends with its kind.
    unsafe { end.cast::<&Kind>().sub(1).read() }
}

impl<T> Flow<T> {
    /// Calls `callee` from `site`, as [`run`](crate::run) does, but without a native frame. `frame` is set aside as
    /// it stands, and becomes the callee. Once that is done, its slots are released, with any that this step has
    /// reserved, and [`Frame::returned`] is given its output and `note`.
    ///
    /// Return the result from [`step`](Frame::step) at once. While the frame waits, [`Frame::position`] and
    /// [`Frame::is_live`] are asked of it as it stands, so leave it at the instruction that makes the call.
    #[inline(always)]
    pub fn call<F: Frame<Output = T>>(frame: &mut F, site: Gc<Site>, callee: F, note: Value) -> Flow<T> {
        Entry::at(context().depth.get()).update(*frame);
        push(*frame, note);
        *frame = callee;
        Flow::Call(Called { site })
    }
}

/// Sets a frame aside, and counts the call that it makes.
#[inline(always)]
pub(crate) fn push<F: Frame>(frame: F, note: Value) {
    const { assert!(align_of::<Waiting<F>>() == align_of::<u64>()) };
    let stack = stack();
    if stack.waiting.get().wrapping_byte_add(size_of::<Waiting<F>>()) > stack.waiting_end.get() {
        grow();
    }
    let place = stack.waiting.get().cast::<Waiting<F>>();
    // SAFETY: there is room, as a frame is far smaller than what `grow` adds.
    unsafe { place.write(Waiting { frame, note, kind: Waiting::<F>::KIND }) };
    stack.waiting.set(place.wrapping_add(1).cast());
    context().depth.set(context().depth.get() + 1);
}

/// Ends the innermost call, which [`push`] has counted, and gives back its caller and the note.
#[inline(always)]
pub(crate) fn pop<F: Frame>() -> (F, Value) {
    let top = stack().waiting.get();
    // SAFETY: the call was counted when its caller was pushed.
    let kind = unsafe { kind_below(top) };
    assert!(kind.id == TypeId::of::<F>(), "`Flow::call` must be given the frame that is being stepped");
    // SAFETY: the topmost entry is of this type.
    let Waiting { frame, note, .. } = unsafe { top.cast::<Waiting<F>>().sub(1).read() };
    stack().waiting.set(top.wrapping_byte_sub(size_of::<Waiting<F>>()));
    context().depth.set(context().depth.get() - 1);
    if F::SLOTS == 1 && !F::SHARES_SLOTS {
        stack().top.set(frame.slots().base().wrapping_add(frame.slots().count().into()));
    }
    (frame, note)
}

fn height(memory: &[u64]) -> usize {
    if memory.is_empty() {
        0
    } else {
        (stack().waiting.get().addr() - memory.as_ptr().addr()) / size_of::<u64>()
    }
}

#[cold]
#[inline(never)]
fn grow() {
    MEMORY.with_borrow_mut(|memory| {
        let height = height(memory);
        memory.resize((2 * memory.len()).max(FIRST_CAPACITY), 0);
        let words = memory.as_mut_ptr_range();
        stack().waiting.set(words.start.wrapping_add(height));
        stack().waiting_end.set(words.end);
    });
}

fn mark(marker: &mut Marker) {
    let _ = MEMORY.try_with(|memory| {
        let mut top = stack().waiting.get().cast_const();
        let bottom = top.wrapping_sub(height(&memory.borrow()));
        marker.count_roots(top.addr() - bottom.addr());
        while top > bottom {
            // SAFETY: the entries lie end to end below the top.
            unsafe {
                let kind = kind_below(top);
                top = top.byte_sub(kind.bytes);
                (kind.trace)(top, marker);
            }
        }
    });
}
