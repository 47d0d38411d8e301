//! The twins of `Slots` and `Args`. The recorder knows each slot by its address, and keeps the operation whose value it
//! holds, so a trace neither loads nor stores one.

use smallvec::SmallVec;
use tracewright_jit::ir::{Detail, Field, Op, OpId, Opcode, Repr, Type};
use tracewright_macros::twins;

use super::hints::promote;
use super::{CONST, Destructure, Held, Local, Recorder, Shadow, Traced, give};
use crate::frame::{Args, Slots};
use crate::heap::{Array, Gc, Value};

impl Slots {
    /// The operations behind the slots, in order.
    pub(crate) fn operands(self, recorder: &mut Recorder) -> SmallVec<[OpId; 8]> {
        self.args(0, self.count()).operands(recorder)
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
        give(self.count(), CONST, &mut row[0])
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
            for index in 0..self.count() {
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
            recorder.goal().restored_new_frame = recorder.op(owner).opcode == Opcode::NewArray;
            let load =
                Op::new(Opcode::LoadItem, &[owner, recorder.constant(index.into())], Detail::Field(items));
            *recorder.slot(self.at(index) as usize) = Some(recorder.emit(load, self.get(index).identity()));
        }
    }

    pub fn mark_resumed(self, _row: &mut [Shadow], recorder: &mut Recorder) {
        if recorder.is_recording() {
            recorder.goal().resumed_slots = self.base() as usize;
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
impl Destructure for Slots {}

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
        words[0] = self.count().into();
    }

    #[inline(always)]
    unsafe fn read(words: &[u64]) -> Slots {
        Slots::from_parts(Slots::top(), words[0] as u16)
    }

    fn lower(self, _: Shadow, _: &mut [Shadow], _: &mut Recorder) {}

    fn lift(self, _: &[Shadow], _: &mut Recorder) -> Shadow {
        CONST
    }
}

impl Args {
    pub(crate) fn operands(self, recorder: &mut Recorder) -> SmallVec<[OpId; 8]> {
        let operand = |index| {
            let slot = *recorder.slot(self.address().wrapping_add(index) as usize);
            slot.unwrap_or_else(|| recorder.constant(0))
        };
        (0..self.len()).map(operand).collect()
    }
}

#[twins]
impl Args {
    pub fn len(self, row: &mut [Shadow], _recorder: &mut Recorder) -> usize {
        give(self.len(), CONST, &mut row[0])
    }

    pub fn get(self, index: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        recorder.fix(row[2]);
        give(self.get(index), slot_shadow(self.address().wrapping_add(index), recorder), &mut row[0])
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
impl Destructure for Args {}

// SAFETY: arguments are never in the heap.
unsafe impl Held for Args {
    crate::__carried_by_value!();
    crate::__layout_unknown!();
}

// SAFETY: the words are an address and a count. Compiled code packs the values for the one call, and only a shim
// reads them, within a `Lending`.
unsafe impl Traced for Args {
    const WORDS: usize = 2;
    const HOLDS_ARGS: bool = true;

    #[inline(always)]
    fn write(self, words: &mut [u64]) {
        (words[0], words[1]) = (self.address() as u64, self.len() as u64);
    }

    #[inline(always)]
    unsafe fn read(words: &[u64]) -> Args {
        // SAFETY: the caller promises a window. Compiled code's is in its native frame, which a copy outlasts safely.
        unsafe {
            Args::lend(
                crate::vm::running(),
                std::slice::from_raw_parts(words[0] as *const Value, words[1] as usize),
            )
        }
    }

    fn lower(self, _: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        if !self.is_empty() {
            let values = self.operands(recorder);
            let pack = recorder.emit(Op::new(Opcode::Pack, &values, Detail::None), self.address() as u64);
            words[0] = recorder.shadow(pack);
        }
    }

    fn lift(self, _: &[Shadow], _: &mut Recorder) -> Shadow {
        CONST
    }
}
