//! What a recording does so that its frames can be looked at during its calls. `driver/exposed.rs` does the looking.

use tracewright_jit::ir::{Alias, Detail, Field, Op, OpId, Opcode, Repr};

use super::{Recorder, Role};
use crate::frame::records::EXPOSED;
use crate::heap::{Pins, Value};
use crate::vm::{RECORD_BYTES, mutator};

/// The field that tells compiled code whether it may go on after a call. No kind is zero, so no object has this
/// alias or the next two.
const FLAG: Field = Field { alias: Alias(0), offset: 0, repr: Repr::U8, mutable: true };
const ENTRIES: Field = Field { alias: Alias(1), offset: 0, repr: Repr::I64, mutable: true };
#[cfg(feature = "foreign")]
pub(super) const RAW: Alias = Alias(2);

/// A slot of one of the frames of a trace. The outermost has level 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlotId {
    pub level: u8,
    pub slot: u16,
}

/// Writes to the slots of compiled frames, which wait for their guard to fail.
pub(crate) struct Writes {
    slots: Vec<SlotId>,
    values: Pins,
}

impl Writes {
    /// For frames on the stack with this id.
    pub fn new(stack: usize) -> Writes {
        let values = Pins::new();
        values.give_to(stack);
        Writes { slots: Vec::new(), values }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SlotId, u64)> {
        self.slots.iter().enumerate().map(|(index, &slot)| (slot, self.values.get(index)))
    }

    pub fn get(&self, slot: SlotId) -> Option<u64> {
        self.iter().find(|write| write.0 == slot).map(|write| write.1)
    }

    pub fn set(&mut self, slot: SlotId, value: Value) {
        match self.slots.iter().position(|&written| written == slot) {
            Some(index) => self.values.with(|values| values[index] = value.identity()),
            None => {
                self.slots.push(slot);
                self.values.push(value.identity());
            }
        }
    }
}

impl Recorder {
    /// Comes before a call that may run guest code, during which the outermost `levels` frames can be looked at.
    pub(crate) fn expose(&mut self, levels: usize) {
        if !mutator().tracks_callers.get() {
            return;
        }
        let escaping: Vec<OpId> = match self.goal().is_watched {
            true => self.slots_now(levels).filter_map(|(_, _, value)| value).collect(),
            false => Vec::new(),
        };
        let exposed = self.emit(Op::new(Opcode::Expose, &escaping, Detail::None), 0);
        let tagged = self.pure_with(Opcode::Add, exposed, EXPOSED);
        // Each stack has records of its own. A trace computes the address of its outermost frame's once.
        let (outermost, records) = (self.goal().depth, mutator().context.records.get());
        let records = self.emit(Op::new(Opcode::Records, &[], Detail::None), records);
        let depth = self.emit(Op::new(Opcode::Depth, &[], Detail::None), outermost);
        let offset = self.pure_with(Opcode::Mul, depth, RECORD_BYTES as u64);
        let entry = self.pure(Opcode::Add, &[records, offset]);
        self.emit_store(
            entry,
            Field { offset: ((levels - 1) * RECORD_BYTES) as i32, ..ENTRIES },
            None,
            tagged,
        );
    }

    /// Follows such a call. It may have written a `Quasi` on which this trace or a later bridge depends, or forced
    /// this run. Either clears the flag.
    pub(crate) fn commit_and_revalidate(&mut self) {
        self.commit();
        let flag = self.goal().validity_flag;
        let flag = self.constant(flag);
        let goes_on = self.emit(Op::new(Opcode::Load, &[flag], Detail::Field(FLAG)), 1);
        let is_special = mutator().tracks_callers.get() && self.prepare_exposed_exit();
        self.guard(goes_on, Role::Exit);
        if is_special {
            self.commit();
        }
    }

    /// Gives up if someone has written to a slot of the trace, whose shadow is then wrong.
    pub(crate) fn check_for_foreign_writes(&mut self) {
        let count = mutator().foreign_writes.get();
        if !self.is_recording() || std::mem::replace(&mut self.goal().foreign_writes, count) == count {
            return;
        }
        // SAFETY: the slots are those of calls in progress.
        let is_changed = |(_, address, value): (_, *mut Value, Option<OpId>)| unsafe {
            address.read().identity() != value.map_or(0, |value| self.word(value))
        };
        if self.slots_now(self.level() + 1).any(is_changed) {
            self.abort("a frame was written to from outside");
        }
    }
}
