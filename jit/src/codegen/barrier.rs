//! Follows a trace forwards to decide which stores can do without the write barrier.

use crate::ir::{Detail, Op, OpId, Opcode, Trace};
use crate::runtime::{object, value};
use smallvec::SmallVec;

/// How much of the barrier a stored value calls for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Barrier {
    None,
    /// The value is a number, which is rarely a pointer.
    IfBoxed,
    Full,
}

/// The most barriers that are remembered, which keeps the search short.
const REMEMBERED: usize = 8;

pub(super) struct Barriers {
    by_value: Vec<Barrier>,
    /// The object made since the last chance of a collection.
    fresh: Option<OpId>,
    /// The objects and cards that have passed a full barrier since then.
    passed: SmallVec<[(OpId, i32); REMEMBERED]>,
}

impl Barriers {
    pub fn new(trace: &Trace) -> Barriers {
        Barriers { by_value: vec![Barrier::Full; trace.ops.len()], fresh: None, passed: SmallVec::new() }
    }

    /// Takes note of the next operation.
    pub fn observe(&mut self, trace: &Trace, id: OpId, op: &Op) {
        use Opcode::*;
        let is_tag = |arg: &OpId| trace[*arg].as_constant().is_some_and(|bits| bits & 7 != 0);
        match (op.opcode, op.detail) {
            (Const, Detail::Bits(bits)) if !value::is_pointer(bits) => {
                self.by_value[id.index()] = Barrier::None
            }
            (Or, _) if op.args.iter().any(is_tag) => self.by_value[id.index()] = Barrier::None,
            (BoxInt | BoxFloat, _) => self.by_value[id.index()] = Barrier::IfBoxed,
            (GuardKind, Detail::Bits(kind)) => match kind as u32 {
                value::EMPTY | value::SPECIAL => self.by_value[op.args[0].index()] = Barrier::None,
                value::INT | value::FLOAT if self.by_value[op.args[0].index()] == Barrier::Full => {
                    self.by_value[op.args[0].index()] = Barrier::IfBoxed;
                }
                _ => {}
            },
            _ => {}
        }
        if matches!(op.opcode, New | NewArray | BoxInt | BoxFloat | Call | CallTrace | Label) {
            self.fresh = matches!(op.opcode, New | NewArray).then_some(id);
            self.passed.clear();
        }
    }

    /// The barrier for storing a reference into `holder`, at an offset that may be known.
    pub fn for_store(&mut self, holder: OpId, offset: Option<i32>, stored: OpId) -> Barrier {
        let card = offset.map(|offset| (holder, offset >> object::CARD_SHIFT));
        if self.fresh == Some(holder) || card.is_some_and(|card| self.passed.contains(&card)) {
            return Barrier::None;
        }
        let barrier = self.by_value[stored.index()];
        if let (Barrier::Full, Some(card)) = (barrier, card) {
            if self.passed.len() == REMEMBERED {
                self.passed.remove(0);
            }
            self.passed.push(card);
        }
        barrier
    }
}
