//! The part of the `guards` pass that takes a guard back when the next one implies it: a test for null before
//! one of the kind, either of those before a promotion, and a test of the sign before a bounds check.
//!
//! Both guards must leave by the same exit, with no effect between them. The later one then takes over the
//! earlier one's translation of it, whose facts rely on neither.

use super::bounds::{Bounds, Orderings};
use super::passes::Pass;
use super::pipeline::{Optimiser, erased};
use crate::ir::*;
use crate::runtime::value;

/// How many operations back the earlier guard may be.
const MAX_DISTANCE: usize = 16;

impl Optimiser<'_> {
    /// Gives the translated exit of the guard that `guard` makes needless, if there is one.
    pub fn take_weaker_guard(&mut self, guard: &Op, exit: ExitId) -> Option<ExitId> {
        let latest = self.latest_exit.filter(|latest| latest.source == exit && self.has(Pass::Guards))?;
        let is_harmless = |&index: &usize| match self.ops[index].opcode {
            Opcode::Const | Opcode::Load => true,
            // The front end's note of a length's range.
            Opcode::Guard => self.ops[index].exit.is_none(),
            opcode => Orderings::satisfying(opcode).is_some(),
        };
        let index = (0..self.ops.len()).rev().take(MAX_DISTANCE).find(|index| !is_harmless(index))?;
        let (earlier, between) = self.ops[index..].split_first()?;
        let is_weaker = earlier.exit == Some(latest.output)
            && match earlier.opcode {
                Opcode::Guard | Opcode::GuardNot if self.implies_bound(guard, earlier) => true,
                // A load may need the object that was checked.
                Opcode::Guard | Opcode::GuardKind if between.iter().all(|op| op.opcode != Opcode::Load) => {
                    self.implies_presence(guard, earlier.args[0])
                }
                _ => false,
            };
        is_weaker.then(|| {
            self.ops[index] = erased();
            latest.output
        })
    }

    /// A guard that contradicts the earlier one does not get this far.
    fn implies_presence(&self, guard: &Op, subject: OpId) -> bool {
        match guard.detail {
            Detail::Bits(kind) => guard.args[0] == subject && kind != u64::from(value::EMPTY),
            _ => self
                .promotion(guard.args[0], guard.opcode == Opcode::Guard)
                .is_some_and(|pair| pair.0 == subject),
        }
    }

    /// Whether `earlier` compares a word with a constant, and `guard` alone confines it as much.
    fn implies_bound(&self, guard: &Op, earlier: &Op) -> bool {
        self.comparisons(earlier).any(|(subject, wanted, constant)| {
            self.bits_of(constant).is_some()
                && self.comparisons(guard).any(|(left, allowed, limit)| {
                    // The limit's bounds must owe nothing to the earlier guard.
                    let is_independent =
                        self.as_binary(limit).is_none() && self.as_offset(subject).0 != limit;
                    let confined = Bounds::ANY.given(allowed, self.bounds(limit));
                    let outcome =
                        confined.and_then(|bounds| bounds.orderings(self.bounds(constant)).decide(wanted));
                    left == subject && is_independent && outcome == Some(true)
                })
        })
    }

    /// What a guard on a comparison says, read from each side.
    fn comparisons(&self, guard: &Op) -> impl Iterator<Item = (OpId, Orderings, OpId)> {
        let parts = self.as_binary(guard.args[0]).filter(|_| guard.opcode != Opcode::GuardKind);
        let sides = parts.and_then(|(opcode, left, right)| {
            let satisfying = Orderings::satisfying(opcode)?;
            let allowed = if guard.opcode == Opcode::Guard { satisfying } else { satisfying.not() };
            Some([(left, allowed, right), (right, allowed.swapped(), left)])
        });
        sides.into_iter().flatten()
    }
}
