//! Walking the guest stack.
//!
//! Arrays, indexed by depth, hold each call's code, position and slots. The interpreter writes its own entry.
//! Before a call that may run guest code, compiled code writes one word, at the depth of its outermost frame:
//! a constant list of that frame and those inlined in it. So entries above such a list are stale, and a walk
//! goes from the bottom up.

use tracewright_jit::ir::{Alias, Detail, Field, Op, Opcode, Repr};

use super::stack::stack;
use super::{Frame, Slots};
use crate::context::context;
use crate::heap::{Frozen, Gc, Value, Word};
use crate::record::Recorder;

/// The most guest calls that can be in progress, whatever limit is set.
pub(super) const MAX_DEPTH: usize = 4_000_000;
/// The memory of the three arrays. A call is counted before it is refused.
pub(super) const BYTES: usize = 3 * ENTRIES * size_of::<u64>();
const ENTRIES: usize = MAX_DEPTH + 64;
/// What marks the address of a list, which holds a code and a position for each frame.
const LIST: u64 = 2;
/// No object has kind zero, so this alias is no field's.
const CODES: Field = Field { alias: Alias(1), offset: 0, repr: Repr::I64, mutable: true };

/// A guest call in progress.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Caller {
    /// The object of its [`Frame::position`].
    pub code: Value,
    /// The number of its [`Frame::position`].
    pub position: u32,
    /// What [`call_depth`] gives while it is the innermost call.
    pub depth: usize,
    /// Its slots, unless it is running as machine code. Those that are not [live](Frame::is_live) may be empty.
    /// To be sure of having them, and before writing to them, see to it that the frame is not
    /// [traceable](Frame::is_traceable).
    pub slots: Option<Slots>,
}

/// The entry of one call.
#[derive(Clone, Copy)]
pub(crate) struct Entry(*mut u64);

impl Entry {
    #[inline(always)]
    fn at(depth: u64) -> Entry {
        Entry(stack().callers.get().wrapping_add(depth as usize))
    }

    /// Claims the entry of the innermost call for this frame.
    #[inline(always)]
    pub fn claim<F: Frame>(frame: F) -> Entry {
        let entry = Entry::at(context().depth.get());
        // SAFETY: the arrays were mapped when the frame reserved its slots, and the depth is bounded.
        unsafe {
            entry.0.write(frame.position().map_or(0, |(code, _)| code.identity()));
            if frame.position().is_some() {
                entry.0.add(ENTRIES).cast::<u16>().add(2).write(frame.slots().count());
                entry.0.add(2 * ENTRIES).cast::<*mut Value>().write(frame.slots().base());
            }
        }
        entry
    }

    /// Notes where the frame is about to step.
    #[inline(always)]
    pub fn update<F: Frame>(self, frame: F) {
        if let Some((_, position)) = frame.position() {
            // SAFETY: as in `claim`.
            unsafe { self.0.add(ENTRIES).cast::<u32>().write(position) };
        }
    }

    fn read(self) -> (u64, u32) {
        // SAFETY: as in `claim`.
        unsafe { (self.0.read(), self.0.add(ENTRIES).cast::<u32>().read()) }
    }

    fn slots(self) -> Slots {
        // SAFETY: as in `claim`.
        let (base, count) = unsafe {
            (
                self.0.add(2 * ENTRIES).cast::<*mut Value>().read(),
                self.0.add(ENTRIES).cast::<u16>().add(2).read(),
            )
        };
        Slots::from_parts(base, count)
    }
}

/// Makes [`callers`] work on this thread, at the cost of a store before each call that compiled code makes.
/// Call it before any guest code runs.
pub fn track_callers() {
    stack().tracks_callers.set(true);
}

/// How many frames are in progress. It is for opaque functions that declare no `writes`.
pub fn call_depth() -> usize {
    context().depth.get() as usize
}

/// Each guest call in progress that has a [`Frame::position`], innermost first, whether it is
/// interpreted, compiled or inlined. It is for opaque functions that declare no `writes`, and takes time in
/// proportion to the depth. The calls keep the values alive.
///
/// # Panics
/// Unless [`track_callers`] has been called.
pub fn callers() -> impl Iterator<Item = Caller> {
    assert!(stack().tracks_callers.get(), "`callers` needs `track_callers`");
    let mut found: Vec<((u64, u32), Option<Slots>)> = Vec::new();
    while (found.len() as u64) < context().depth.get() {
        let entry = Entry::at(found.len() as u64 + 1);
        match entry.read() {
            (word, _) if word & 7 == LIST => {
                // SAFETY: the running trace that wrote the list keeps it alive.
                let list = unsafe { Gc::<Frozen<(u64, u32)>>::from_word(word - LIST) };
                found.extend(list.iter().map(|place| (place, None)));
            }
            place => found.push((place, Some(entry.slots()))),
        }
    }
    (1..found.len() + 1).zip(found).rev().filter(|(_, (place, _))| place.0 != 0).map(
        |(depth, (place, slots))| {
            // SAFETY: each code is a green object of a call in progress, which its frame or its trace keeps alive.
            Caller { code: unsafe { Value::from_word(place.0) }, position: place.1, depth, slots }
        },
    )
}

impl Recorder {
    /// Records the store that tells a walk of the outermost `count` frames of the trace.
    pub(crate) fn publish_callers(&mut self, count: usize) {
        if !stack().tracks_callers.get() || count == 0 {
            return;
        }
        let outermost = self.goal().depth;
        let list = Frozen::from_fn(count, |level| Entry::at(outermost + level as u64).read());
        for &(code, _) in list.as_slice() {
            self.constant(code);
            self.goal().needed.push(code);
        }
        let (array, list) = (self.constant(Entry::at(0).0 as u64), self.constant(list.to_word() + LIST));
        let depth = self.emit(Op::new(Opcode::Depth, &[], Detail::None), outermost);
        self.emit_store(array, CODES, Some(depth), list);
    }
}
