//! A frame's slots, and windows onto them. In a trace they are shadows only, and never touch memory.

use smallvec::SmallVec;
use tracewright_jit::ir::{Detail, Field, Op, OpId, Opcode, Repr, Type};

use super::stack::stack;
use crate::heap::{Array, Gc, Marker, Trace, Value};
use crate::twin::{CONST, Held, Local, Recorder, Shadow, give};
use crate::{Traced, promote, traced, twins};

/// The registers of a guest call, on a stack that the framework owns.
///
/// They last until [`run`](crate::run) returns or they are released, and must not be used after that. An
/// index is checked only in debug builds: a wrong one reaches another call's slot, and never other memory.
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
}

impl Slots {
    /// Takes `count` empty slots from the stack.
    #[inline(always)]
    pub fn reserve(count: u16) -> Slots {
        const CHUNK: usize = 8;
        let slots = Slots { base: stack().take(count.into()), count };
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
    pub fn release(self) {
        stack().top.set(self.base);
    }

    /// Gives `count` slots in place of these, for a [tail call](crate::Flow::TailCall). They start with
    /// `arguments`, which may be a window onto these, and the rest are empty. It is not for a frame that
    /// [shares](crate::Frame::SHARES_SLOTS) its slots.
    ///
    /// # Panics
    /// If there are more arguments than `count`.
    #[inline(always)]
    pub fn replace(self, count: u16, arguments: Args) -> Slots {
        let unused = usize::from(count).checked_sub(arguments.count).expect("the arguments fit the slots");
        self.release();
        let slots = Slots { base: stack().take(count.into()), count };
        // SAFETY: the new slots have just been taken, and the window is intact until it is copied.
        unsafe {
            slots.base.copy_from(arguments.first, arguments.count);
            slots.base.add(arguments.count).write_bytes(0, unused);
        }
        slots
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> u16 {
        self.count
    }

    /// Reads a slot.
    #[inline(always)]
    pub fn get(self, index: u16) -> Value {
        // SAFETY: the stack has slack for any index.
        unsafe { self.at(index).read() }
    }

    /// Writes a slot.
    #[inline(always)]
    pub fn set(self, index: u16, value: Value) {
        // SAFETY: the stack has slack for any index.
        unsafe { self.at(index).write(value) }
    }

    /// A window onto `count` slots.
    #[inline(always)]
    pub fn args(self, start: u16, count: u16) -> Args {
        debug_assert!(u32::from(start) + u32::from(count) <= self.count.into(), "the window is out of range");
        Args { first: self.base.wrapping_add(start.into()), count: count.into() }
    }

    /// Copies the slots to the heap, so that their frame can be suspended.
    #[inline]
    pub fn save(self, array: Gc<Array<Value>>) {
        array.copy_from(0, self.args(0, self.count).as_slice(), 0..self.count.into());
    }

    /// Reserves slots that hold what was saved. A trace inlines a few back edges of a frame resumed so.
    #[inline]
    pub fn restore(array: Gc<Array<Value>>) -> Slots {
        let count = u16::try_from(array.len()).expect("a frame has at most 65,535 slots");
        let slots = Slots { base: stack().take(count.into()), count };
        (0..count).zip(array.iter()).for_each(|(index, value)| slots.set(index, value));
        slots
    }

    /// Copies one slot back from the same index of the array that it was saved in. Until the frame runs, do not
    /// read the slot or write the array. Unlike a load and a `set`, this leaves nothing in the caller's resume data,
    /// which would keep the value alive after the frame has dropped it.
    #[inline(always)]
    pub fn restore_one(self, index: u16, array: Gc<Array<Value>>) {
        self.set(index, array.get(index.into()));
    }

    /// Says that these slots resume a suspended frame, for a VM that refills them itself. It is the hint that
    /// [`restore`](Slots::restore) gives.
    #[inline(always)]
    pub fn mark_resumed(self) {}

    #[inline(always)]
    pub(crate) fn clear(self) {
        (0..self.count).for_each(|index| self.set(index, Value::EMPTY));
    }

    #[inline(always)]
    pub(crate) fn at(self, index: u16) -> *mut Value {
        debug_assert!(index < self.count, "slot {index} is out of range");
        self.base.wrapping_add(index.into())
    }

    #[inline(always)]
    pub(crate) fn base(self) -> *mut Value {
        self.base
    }

    pub(super) fn from_parts(base: *mut Value, count: u16) -> Slots {
        Slots { base, count }
    }

    /// The operations behind the slots, in order.
    pub(crate) fn operands(self, recorder: &mut Recorder) -> SmallVec<[OpId; 8]> {
        self.args(0, self.count).operands(recorder)
    }
}

#[twins]
impl Slots {
    pub fn reserve(count: u16, row: &mut [Shadow], recorder: &mut Recorder) -> Slots {
        recorder.fix(row[1]);
        let slots = Slots::reserve(count);
        if recorder.is_recording() {
            let empty = Some(recorder.constant(0));
            (0..count).for_each(|index| *recorder.slot(slots.at(index) as usize) = empty);
        }
        give(slots, CONST, &mut row[0])
    }

    pub fn release(self, _row: &mut [Shadow], _recorder: &mut Recorder) {
        self.release();
    }

    pub fn replace(self, count: u16, arguments: Args, row: &mut [Shadow], recorder: &mut Recorder) -> Slots {
        recorder.fix(row[2]);
        let slots = self.replace(count, arguments);
        if recorder.is_recording() {
            let (operands, empty) = (arguments.operands(recorder), recorder.constant(0));
            for (index, operand) in (0..count).zip(operands.into_iter().chain(std::iter::repeat(empty))) {
                *recorder.slot(slots.at(index) as usize) = Some(operand);
            }
        }
        give(slots, CONST, &mut row[0])
    }

    pub fn count(self, row: &mut [Shadow], _recorder: &mut Recorder) -> u16 {
        give(self.count, CONST, &mut row[0])
    }

    pub fn get(self, index: u16, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        recorder.fix(row[2]);
        give(self.get(index), slot_shadow(self.at(index), recorder), &mut row[0])
    }

    pub fn set(self, index: u16, value: Value, row: &mut [Shadow], recorder: &mut Recorder) {
        recorder.fix(row[2]);
        self.set(index, value);
        if recorder.is_recording() {
            let value = recorder.operand(row[3], value.identity(), Type::Word);
            *recorder.slot(self.at(index) as usize) = Some(value);
        }
    }

    pub fn args(self, start: u16, count: u16, row: &mut [Shadow], recorder: &mut Recorder) -> Args {
        recorder.fix(row[2]);
        recorder.fix(row[3]);
        give(self.args(start, count), CONST, &mut row[0])
    }

    pub fn save(self, array: Gc<Array<Value>>) {
        assert!(self.count() as usize <= array.len(), "the array is too short for the slots");
        self.save_live(array);
    }

    /// What is dead need not be saved. All the stores are one effect, as which are made depends on the trace.
    fn save_live(self, array: Gc<Array<Value>>, row: &mut [Shadow], recorder: &mut Recorder) {
        if recorder.skips_effect() {
            return;
        }
        self.save(array);
        if recorder.is_recording() {
            let (owner, items) = items_of(array, row[2], recorder);
            for index in 0..self.count {
                if let Some(value) = *recorder.slot(self.at(index) as usize) {
                    let index = recorder.constant(index.into());
                    recorder.emit_store(owner, items, Some(index), value);
                }
            }
            recorder.log(&[]);
            recorder.commit();
        }
    }

    pub fn restore(array: Gc<Array<Value>>) -> Slots {
        let slots =
            Slots::reserve(u16::try_from(promote(array.len())).expect("a frame has at most 65,535 slots"));
        for index in 0..slots.count() {
            slots.set(index, array.get_unchecked(index as usize));
        }
        slots.mark_resumed();
        slots
    }

    pub fn restore_one(self, index: u16, array: Gc<Array<Value>>) {
        assert!((promote(index) as usize) < array.len(), "the array is too short for the slots");
        self.load_unlogged(index, array);
    }

    /// Replay loads the item again. If it has changed, the frame has run, and its slots come from its own snapshot.
    fn load_unlogged(self, index: u16, array: Gc<Array<Value>>, row: &mut [Shadow], recorder: &mut Recorder) {
        self.restore_one(index, array);
        if recorder.is_recording() {
            let (owner, items) = items_of(array, row[3], recorder);
            let load =
                Op::new(Opcode::LoadItem, &[owner, recorder.constant(index.into())], Detail::Field(items));
            *recorder.slot(self.at(index) as usize) = Some(recorder.emit(load, self.get(index).identity()));
        }
    }

    pub fn mark_resumed(self, _row: &mut [Shadow], recorder: &mut Recorder) {
        if recorder.is_recording() {
            recorder.goal().resumed_slots = self.base as usize;
        }
    }
}

fn items_of(array: Gc<Array<Value>>, shadow: Shadow, recorder: &mut Recorder) -> (OpId, Field) {
    let owner = recorder.operand(shadow, Gc::address(array) as u64, Type::Word);
    (owner, recorder.field(owner, Gc::address(array) + Array::<Value>::ITEMS, Repr::Ref, true))
}

fn slot_shadow(slot: *const Value, recorder: &mut Recorder) -> Shadow {
    let id = if recorder.is_recording() { *recorder.slot(slot as usize) } else { None };
    id.map_or(CONST, |id| recorder.shadow(id))
}

impl Local for Slots {}
impl crate::twin::Destructure for Slots {}

// SAFETY: slots are never in the heap.
unsafe impl Held for Slots {
    crate::__carried_by_value!();
    crate::__layout_unknown!();
}

// SAFETY: the word is the count. The driver rebuilds a frame with the top of the stack at its slots' base.
unsafe impl Traced for Slots {
    const WORDS: usize = 1;
    const GREEN: u64 = 1;
    const SLOTS: usize = 1;

    #[inline(always)]
    fn slots_field(self) -> Option<Slots> {
        Some(self)
    }

    #[inline(always)]
    fn write(self, words: &mut [u64]) {
        words[0] = self.count.into();
    }

    #[inline(always)]
    unsafe fn read(words: &[u64]) -> Slots {
        Slots { base: stack().top.get(), count: words[0] as u16 }
    }

    fn lower(self, _: Shadow, _: &mut [Shadow], _: &mut Recorder) {}

    fn lift(self, _: &[Shadow], _: &mut Recorder) -> Shadow {
        CONST
    }
}

/// A read-only window onto slots: the arguments of a guest call. Its length is a constant in a trace.
///
/// Unlike [`Slots`], it may be passed to an opaque function. It must not outlast its slots.
#[derive(Clone, Copy)]
pub struct Args {
    first: *const Value,
    count: usize,
}

impl Args {
    /// No arguments.
    pub const NONE: Args = Args { first: std::ptr::dangling(), count: 0 };

    /// Lends values as arguments, in native code.
    #[inline(always)]
    pub fn with<R>(values: &[Value], call: impl FnOnce(Args) -> R) -> R {
        call(Args { first: values.as_ptr(), count: values.len() })
    }

    /// The values, in native code.
    #[inline(always)]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: the window lies within slots, a slice or a pack that outlasts it.
        unsafe { std::slice::from_raw_parts(self.first, self.count) }
    }

    /// The values, each read when it is reached.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        (0..self.count).map(move |index| self.get(index))
    }

    /// How many there are.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.count
    }

    /// One value. It panics out of range.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.as_slice()[index]
    }

    /// All but the first `count`.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Args {
        let count = count.min(self.count);
        Args { first: self.first.wrapping_add(count), count: self.count - count }
    }

    /// The first `count`, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, count: usize) -> Args {
        Args { count: count.min(self.count), ..self }
    }

    pub(crate) fn operands(self, recorder: &mut Recorder) -> SmallVec<[OpId; 8]> {
        let operand = |index| {
            let slot = *recorder.slot(self.first.wrapping_add(index) as usize);
            slot.unwrap_or_else(|| recorder.constant(0))
        };
        (0..self.count).map(operand).collect()
    }
}

#[traced]
impl Args {
    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}

#[twins]
impl Args {
    pub fn len(self, row: &mut [Shadow], _recorder: &mut Recorder) -> usize {
        give(self.count, CONST, &mut row[0])
    }

    pub fn get(self, index: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        recorder.fix(row[2]);
        give(self.get(index), slot_shadow(self.first.wrapping_add(index), recorder), &mut row[0])
    }

    pub fn skip(self, count: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Args {
        recorder.fix(row[2]);
        give(self.skip(count), CONST, &mut row[0])
    }

    pub fn take(self, count: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Args {
        recorder.fix(row[2]);
        give(self.take(count), CONST, &mut row[0])
    }
}

impl Local for Args {}
impl crate::twin::Destructure for Args {}

// SAFETY: arguments are never in the heap.
unsafe impl Held for Args {
    crate::__carried_by_value!();
    crate::__layout_unknown!();
}

// SAFETY: the words are an address and a count. Compiled code packs the values for the one call.
unsafe impl Traced for Args {
    const WORDS: usize = 2;
    const HOLDS_ARGS: bool = true;

    #[inline(always)]
    fn write(self, words: &mut [u64]) {
        (words[0], words[1]) = (self.first as u64, self.count as u64);
    }

    #[inline(always)]
    unsafe fn read(words: &[u64]) -> Args {
        Args { first: words[0] as *const Value, count: words[1] as usize }
    }

    fn lower(self, _: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        if self.count > 0 {
            let values = self.operands(recorder);
            let pack = recorder.emit(Op::new(Opcode::Pack, &values, Detail::None), self.first as u64);
            words[0] = recorder.shadow(pack);
        }
    }

    fn lift(self, _: &[Shadow], _: &mut Recorder) -> Shadow {
        CONST
    }
}

/// Lets frames derive `Traced`, which asks this of every field.
macro_rules! never_in_the_heap {
    ($($type:ty),*) => {$(
        // SAFETY: the collector finds the values on the stack that they are on.
        unsafe impl Trace for $type {
            const HAS_POINTERS: bool = false;

            fn trace(&self, _: &mut Marker) {}
        }
    )*};
}

never_in_the_heap!(Slots, Args);
