//! Guest calls that take no native frame. The caller waits on a stack of its own, which grows downwards, until the
//! callee is done.

use std::any::TypeId;

use crate::heap::{self, Marker, Trace, Value};
use crate::vm::{Mutator, StackState};

/// Room for the frames that are set aside between the stack's limit and the call that is refused.
const SLACK_BYTES: usize = 64 << 10;

/// What is known of a waiting frame without its type.
struct Kind {
    id: TypeId,
    bytes: usize,
    /// Marks what the entry at this address holds.
    trace: unsafe fn(*const u64, &mut Marker),
}

/// The kind comes first, so that it is at the top of the stack whatever the frame's size.
#[repr(C, align(8))]
struct Waiting<F> {
    kind: &'static Kind,
    frame: F,
    note: Value,
}

impl<F: Trace + Copy + 'static> Waiting<F> {
    const KIND: &'static Kind = &Kind { id: TypeId::of::<F>(), bytes: size_of::<Self>(), trace: Self::trace };

    unsafe fn trace(entry: *const u64, marker: &mut Marker) {
        // SAFETY: this function is found only in an entry of this type.
        let Waiting { frame, note, .. } = unsafe { &*entry.cast::<Self>() };
        (*frame, *note).trace(marker);
    }
}

/// # Safety
/// An entry starts at this address.
#[inline(always)]
unsafe fn kind_at(entry: *const u64) -> &'static Kind {
    // SAFETY: each entry starts with its kind.
    unsafe { entry.cast::<&Kind>().read() }
}

/// Sets a frame aside, and counts the call that it makes.
#[inline(always)]
pub(crate) fn push<F: Trace + Copy + 'static>(mutator: &Mutator, frame: F, note: Value) {
    const { assert!(align_of::<Waiting<F>>() == align_of::<u64>()) };
    let place = mutator.stack.waiting.get().cast::<Waiting<F>>().wrapping_sub(1);
    if place.cast() < mutator.stack.waiting_end.get() {
        start_or_overflow(mutator);
    }
    // SAFETY: there is room, as a frame is far smaller than the slack.
    unsafe { place.write(Waiting { frame, note, kind: Waiting::<F>::KIND }) };
    mutator.stack.waiting.set(place.cast());
    mutator.context.depth.update(|depth| depth + 1);
}

/// Ends the innermost call, which [`push`] has counted, and gives back its caller and the note.
#[inline(always)]
pub(crate) fn pop<F: Trace + Copy + 'static>(mutator: &Mutator) -> (F, Value) {
    let top = mutator.stack.waiting.get();
    // SAFETY: the call was counted when its caller was pushed.
    let kind = unsafe { kind_at(top) };
    assert!(kind.id == TypeId::of::<F>(), "`Flow::call` must be given the frame that is being stepped");
    // SAFETY: the topmost entry is of this type.
    let Waiting { frame, note, .. } = unsafe { top.cast::<Waiting<F>>().read() };
    mutator.stack.waiting.set(top.wrapping_byte_add(size_of::<Waiting<F>>()));
    mutator.context.depth.update(|depth| depth - 1);
    (frame, note)
}

/// Forgets the frames that were set aside at `depth` and deeper, as a panic has ended their calls.
#[cold]
pub(crate) fn abandon_from(mutator: &Mutator, depth: u64) {
    for _ in depth..mutator.context.depth.get() {
        // SAFETY: each of these calls was counted when its caller was pushed.
        mutator.stack.waiting.update(|top| top.wrapping_byte_add(unsafe { kind_at(top) }.bytes));
    }
}

fn limit(mutator: &Mutator) -> usize {
    mutator.stack.start.get() + SLACK_BYTES
}

pub(super) fn is_full(mutator: &Mutator) -> bool {
    mutator.stack.waiting.get().addr() <= limit(mutator)
}

/// Comes before the first frame is set aside, and before each that goes past the limit.
#[cold]
#[inline(never)]
fn start_or_overflow(mutator: &Mutator) {
    if mutator.stack.waiting_end.replace(limit(mutator) as *mut u64).addr() != limit(mutator) {
        return heap::set_waiting_source(mark);
    }
    assert!(
        mutator.stack.waiting.get().addr() > limit(mutator) - SLACK_BYTES / 2,
        "`Flow::call`'s result must be returned"
    );
    mutator.ask_for_event();
}

fn mark(stack: &StackState, marker: &mut Marker) {
    let (mut top, bottom) = (stack.waiting.get().cast_const(), stack.records.get());
    marker.count_roots(bottom - top.addr());
    while top.addr() < bottom {
        // SAFETY: the entries lie end to end above the top.
        unsafe {
            let kind = kind_at(top);
            (kind.trace)(top, marker);
            top = top.byte_add(kind.bytes);
        }
    }
}
