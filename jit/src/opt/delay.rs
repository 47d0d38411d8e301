//! The part of the `escape` pass that keeps an object virtual although it is stored in a real one for a while, as when
//! a handler notes the exception that it handles and then puts the earlier one back.
//!
//! Such a store is *delayed*: it is not emitted, and each exit lists it for the front end to make. If the place is
//! overwritten, the store is dropped. It is emitted after all before anything that might read it: a call, an access that
//! may overlap it, or the end of the round. The heap's cache meanwhile says what memory really holds.

use super::heap::Place;
use super::pipeline::Optimiser;
use crate::ir::*;
use bumpalo::Bump;
use hashbrown::HashSet;

#[derive(Clone, Copy)]
pub(super) struct Delayed {
    pub place: Place,
    pub value: OpId,
    origin: u32,
}

/// Which operations are stores to a field that is written again before the next call. Delaying any other would only
/// make the exits longer.
pub(super) fn overwritten<'a>(trace: &Trace, arena: &'a Bump) -> &'a [bool] {
    let is_overwritten = arena.alloc_slice_fill_copy(trace.ops.len(), false);
    let mut written = HashSet::new();
    for (id, op) in trace.iter().rev() {
        match (op.opcode, op.detail) {
            (Opcode::Store, Detail::Field(field)) if field.mutable && field.repr == Repr::Ref => {
                is_overwritten[id.index()] = !written.insert((op.args[0], field.alias));
            }
            (Opcode::Call, Detail::Call { callee, .. }) if trace[callee].effects == Effects::Elidable => {}
            (opcode, _) if opcode.info().class == Class::Call => written.clear(),
            _ => {}
        }
    }
    is_overwritten
}

impl Optimiser<'_> {
    /// Prepares for a store to a real place, and tells whether it has been delayed.
    pub fn delay(&mut self, place: Place, value: OpId, is_overwritten: bool) -> bool {
        if let Some(index) = self.settle_around(place) {
            self.delayed.remove(index);
            self.latest_exit = None;
        }
        let is_delayed = is_overwritten
            && self.as_virtual(value).is_some()
            && self.as_virtual(self.resolve(place.object)).is_none();
        if is_delayed {
            self.delayed.push(Delayed { place, value, origin: self.origin });
            self.latest_exit = None;
        }
        is_delayed
    }

    /// Prepares for a load from a real place, and gives what a delayed store has put there.
    pub fn delayed_value(&mut self, place: Place) -> Option<OpId> {
        self.settle_around(place).map(|index| self.resolve(self.delayed[index].value))
    }

    /// Emits the delayed stores that may or may not be to `place`, and finds the one that surely is.
    fn settle_around(&mut self, place: Place) -> Option<usize> {
        let is_doubtful = |this: &Self, other: Place| {
            other.field.alias == place.field.alias
                && !this.is_same_place(other, place)
                && this.may_overlap(other, place)
        };
        while let Some(index) = self.delayed.iter().position(|each| is_doubtful(self, each.place)) {
            self.emit_delayed(index);
        }
        self.delayed.iter().position(|each| self.is_same_place(each.place, place))
    }

    pub fn settle_all(&mut self) {
        while !self.delayed.is_empty() {
            self.emit_delayed(0);
        }
    }

    fn emit_delayed(&mut self, index: usize) {
        let Delayed { place, value, origin } = self.delayed.remove(index);
        let current = std::mem::replace(&mut self.origin, origin);
        self.latest_exit = None;
        self.store_forcing(place, value);
        self.origin = current;
    }
}
