//! A frame's slots. In a trace they are shadows only, and never touch memory.

use std::marker::PhantomData;

use super::Args;
use crate::heap::{Array, Gc, InHeapMarker, Marker, Sequence, Trace, Value};
use crate::vm::{Stamp, mutator};

/// The registers of a guest call, on a stack that the framework owns.
///
/// They last until [`run`](crate::run) returns or they are released. A debug build panics on a later use, and on
/// a wrong index. A release build checks neither: it reaches another call's slot or an empty one, and never other memory
/// or a freed object.
///
/// A trace promotes each index, so indices should come from the guest's code or from green fields.
///
/// ```
/// use tracewright::{Slots, Value};
///
/// let slots = Slots::reserve(3);
/// slots.set(1, Value::int(7));
/// assert_eq!(slots.args(1, 2).as_slice(), [Value::int(7), Value::EMPTY]);
/// slots.release();
/// ```
#[derive(Clone, Copy)]
pub struct Slots {
    base: *mut Value,
    count: u16,
    stamp: Stamp,
    _values: InHeapMarker,
}

impl Slots {
    /// Takes slots that hold whatever they held last.
    #[inline(always)]
    fn take(count: u16) -> Slots {
        let stack = &mutator().stack.slots;
        let base = stack.take(count.into());
        Slots { base: base.cast(), count, stamp: stack.restamp(base, count.into()), _values: PhantomData }
    }

    /// Slots that have been taken, or are about to be.
    #[inline(always)]
    pub(crate) fn from_parts(base: *mut Value, count: u16) -> Slots {
        let stamp =
            if cfg!(debug_assertions) { mutator().stack.slots.stamp(base.cast()) } else { Stamp::NONE };
        Slots { base, count, stamp, _values: PhantomData }
    }

    /// Where the next slots will start.
    #[inline(always)]
    pub(crate) fn top() -> *mut Value {
        mutator().stack.slots.top.get().cast()
    }

    /// Gives back all slots from `top` on. It has been the top before, or is the end of slots that have been taken.
    #[inline(always)]
    pub(crate) fn set_top(top: *mut Value) {
        mutator().stack.slots.top.set(top.cast());
    }

    /// Takes `count` empty slots from the stack.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn reserve(count: u16) -> Slots {
        const CHUNK: usize = 8;
        let slots = Slots::take(count);
        // Most frames are small, and a few wide stores clear one faster than a call of `memset`.
        // SAFETY: the stack has slack above its top.
        unsafe {
            slots.base.write_bytes(0, CHUNK);
            if usize::from(count) > 2 * CHUNK {
                slots.base.add(CHUNK).write_bytes(0, usize::from(count) - CHUNK);
            } else if usize::from(count) > CHUNK {
                slots.base.add(CHUNK).write_bytes(0, CHUNK);
            }
        }
        slots
    }

    /// Gives back these slots, and all reserved since. [`run`](crate::run) does this for its frame.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn release(self) {
        // It does no harm to release them twice in a row.
        if cfg!(debug_assertions) && self.base != Slots::top() {
            self.check_current();
        }
        Slots::set_top(self.base);
    }

    /// Gives `count` slots in place of these, for a [tail call](crate::Flow::TailCall). They start with
    /// `arguments`, which may be a window onto these, and the rest are empty. It is not for a frame that
    /// [shares](crate::Frame::SHARES_SLOTS) its slots.
    ///
    /// # Panics
    /// If there are more arguments than `count`.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn replace(self, count: u16, arguments: Args) -> Slots {
        let unused = usize::from(count).checked_sub(arguments.len()).expect("the arguments fit the slots");
        let first = arguments.raw_items().cast();
        self.release();
        let slots = Slots::take(count);
        // SAFETY: the new slots have just been taken, and the window is intact until it is copied.
        unsafe {
            slots.base.copy_from(first, arguments.len());
            slots.base.add(arguments.len()).write_bytes(0, unused);
        }
        slots
    }

    /// How many there are.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn count(self) -> u16 {
        self.count
    }

    /// Reads a slot.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn get(self, index: u16) -> Value {
        self.check_current();
        // SAFETY: the stack has slack for any index.
        unsafe { self.at(index).read() }
    }

    /// Writes a slot.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn set(self, index: u16, value: Value) {
        self.check_current();
        // SAFETY: the stack has slack for any index.
        unsafe { self.at(index).write(value) }
    }

    /// A window onto `count` slots.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn args(self, start: u16, count: u16) -> Args {
        debug_assert!(u32::from(start) + u32::from(count) <= self.count.into(), "the window is out of range");
        self.check_current();
        // SAFETY: the stack has slack for any two indices.
        unsafe { Args::at(self.base.wrapping_add(start.into()), count.into()) }
    }

    /// Copies the slots to the heap, so that their frame can be suspended.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn save(self, array: Gc<Array<Value>>) {
        array.copy_from(0, self.args(0, self.count), 0..self.count.into());
    }

    /// Reserves slots that hold what was saved. A trace inlines a few back edges of a frame resumed so.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn restore(array: Gc<Array<Value>>) -> Slots {
        let count = u16::try_from(array.len()).expect("a frame has at most 65,535 slots");
        let slots = Slots::take(count);
        (0..count).zip(array.iter()).for_each(|(index, value)| slots.set(index, value));
        slots
    }

    /// Copies one slot back from the same index of the array that it was saved in. Until the frame runs, do not
    /// read the slot or write the array. Unlike a load and a `set`, this leaves nothing in the caller's resume data,
    /// which would keep the value alive after the frame has dropped it.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn restore_one(self, index: u16, array: Gc<Array<Value>>) {
        self.set(index, array.get(index.into()));
    }

    /// Says that these slots resume a suspended frame, for a VM that refills them itself. It is the hint that
    /// [`restore`](Slots::restore) gives.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn mark_resumed(self) {}

    #[inline(always)]
    pub(crate) fn clear(self) {
        (0..self.count).for_each(|index| self.set(index, Value::EMPTY));
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn at(self, index: u16) -> *mut Value {
        debug_assert!(index < self.count, "slot {index} is out of range");
        self.base.wrapping_add(index.into())
    }

    #[inline(always)]
    pub(crate) fn base(self) -> *mut Value {
        self.base
    }

    #[inline(always)]
    #[track_caller]
    fn check_current(self) {
        debug_assert!(
            mutator().stack.slots.is_current(self.base.cast(), self.count.into(), self.stamp),
            "these `Slots` have been released, as they are when their call returns; `save` what must outlast them"
        );
    }
}

// SAFETY: the collector finds the values on the stack that they are on. This lets a frame derive `Traced`.
unsafe impl Trace for Slots {
    const HAS_POINTERS: bool = false;

    fn trace(&self, _: &mut Marker) {}
}
