//! Walking the guest stack.
//!
//! Two arrays, indexed by depth, hold each call's code and position. The interpreter writes its own entry.
//! Before a call that may run guest code, compiled code writes one word, at the depth of its outermost frame:
//! a constant list of that frame and those inlined in it. So entries above such a list are stale, and a walk
//! goes from the bottom up.

use tracewright_jit::ir::{Alias, Detail, Field, Op, Opcode, Repr};

use super::Frame;
use super::stack::stack;
use crate::context::context;
use crate::heap::{Frozen, Gc, Value, Word};
use crate::record::Recorder;

/// The most guest calls that can be in progress, whatever limit is set.
pub(super) const MAX_DEPTH: usize = 4_000_000;
/// The memory of both arrays. A call is counted before it is refused.
pub(super) const BYTES: usize = 2 * ENTRIES * size_of::<u64>();
const ENTRIES: usize = MAX_DEPTH + 64;
/// What marks the address of a list, which holds a code and a position for each frame.
const LIST: u64 = 2;
/// No object has kind zero, so this alias is no field's.
const CODES: Field = Field { alias: Alias(1), offset: 0, repr: Repr::I64, mutable: true };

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
        unsafe { entry.0.write(frame.position().map_or(0, |(code, _)| code.identity())) };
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
}

/// Makes [`callers`] work on this thread, at the cost of a store before each call that compiled code makes.
/// Call it before any guest code runs.
pub fn track_callers() {
    stack().tracks_callers.set(true);
}

/// The [`Frame::position`] of each guest call in progress that has one, innermost first, whether it is
/// interpreted, compiled or inlined. It is for opaque functions that declare no `writes`, and takes time in
/// proportion to the depth. The calls keep the values alive.
///
/// # Panics
/// Unless [`track_callers`] has been called.
pub fn callers() -> impl Iterator<Item = (Value, u32)> {
    assert!(stack().tracks_callers.get(), "`callers` needs `track_callers`");
    let mut found: Vec<(u64, u32)> = Vec::new();
    while (found.len() as u64) < context().depth.get() {
        match Entry::at(found.len() as u64 + 1).read() {
            (word, _) if word & 7 == LIST => {
                // SAFETY: the running trace that wrote the list keeps it alive.
                let list = unsafe { Gc::<Frozen<(u64, u32)>>::from_word(word - LIST) };
                found.extend(list.as_slice());
            }
            entry => found.push(entry),
        }
    }
    // SAFETY: each code is a green object of a call in progress, which its frame or its trace keeps alive.
    found
        .into_iter()
        .rev()
        .filter(|entry| entry.0 != 0)
        .map(|(code, position)| (unsafe { Value::from_word(code) }, position))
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
