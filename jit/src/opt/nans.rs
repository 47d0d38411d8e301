//! The part of the `guards` pass that checks a run of float arithmetic for NaN once, at its end.
//!
//! `guard (fle x, x)` says that `x` is no NaN. Arithmetic on a NaN gives a NaN, so a check of a result implies the
//! checks of its operands, which are taken back if no effect lies between. The check that remains leaves by the exit
//! of the first, from where all is done again. So do the guards between them, as their own exits would hold a float that
//! is yet to be checked. That makes their bridges repeat some work, so only guards that seldom fail are passed.

use super::passes::Pass;
use super::pipeline::{Optimiser, erased};
use crate::ir::Opcode::*;
use crate::ir::*;
use smallvec::{SmallVec, smallvec};

/// How many operations back a check may be taken from.
const MAX_DISTANCE: usize = 96;

impl Optimiser<'_> {
    /// Takes back the checks for NaN that `guard` implies, and gives the translated exit of the first.
    pub fn take_earlier_nan_checks(&mut self, guard: &Op) -> Option<ExitId> {
        let checked = self.checked_for_nan(guard).filter(|_| self.has(Pass::Guards))?;
        let start = self.ops.len().saturating_sub(MAX_DISTANCE);
        let implied = self.tainting(checked, start);
        // The other guards that the search has passed, and how many of those follow a check that was taken.
        let (mut passed, mut crossed) = (SmallVec::<[usize; 16]>::new(), 0);
        let mut taken = None;
        for index in (start..self.ops.len()).rev() {
            let earlier = &self.ops[index];
            if earlier.exit.is_none() {
                // A guard with no exit is an assumption.
                let class = earlier.opcode.info().class;
                if earlier.opcode != Const && !matches!(class, Class::Pure | Class::Read | Class::Guard) {
                    break;
                }
            } else if self.checked_for_nan(earlier).is_some_and(|float| implied.contains(&float)) {
                taken = std::mem::replace(&mut self.ops[index], erased()).exit;
                crossed = passed.len();
            } else if self.seldom_fails(earlier) {
                passed.push(index);
            } else {
                break;
            }
        }
        passed[..crossed].iter().for_each(|&index| self.ops[index].exit = taken);
        taken
    }

    /// Whether a guard is one of those that surround arithmetic: a test of a kind, of a loaded pointer, of an index,
    /// of a divisor or for NaN.
    fn seldom_fails(&self, guard: &Op) -> bool {
        let Some(condition) = guard.args.first().map(|condition| &self.ops[condition.index()]) else {
            return false;
        };
        match (guard.opcode, condition.opcode, condition.detail) {
            (GuardKind, ..) | (Guard, ULt, _) => true,
            (Guard, Load, Detail::Field(field)) => field.repr == Repr::Ref,
            (GuardNot, FEq, _) => self.bits_of(self.resolve(condition.args[1])) == Some(0),
            _ => self.checked_for_nan(guard).is_some(),
        }
    }

    /// The float that a guard shows to be no NaN, if that is all that it shows.
    fn checked_for_nan(&self, guard: &Op) -> Option<OpId> {
        let (opcode, left, right) = (guard.opcode == Guard).then(|| self.as_binary(guard.args[0]))??;
        (opcode == FLe && left == right).then_some(left)
    }

    /// The values that would make `result` a NaN by being one, as far back as the operation at `start`.
    fn tainting(&self, result: OpId, start: usize) -> SmallVec<[OpId; 16]> {
        let mut found: SmallVec<[OpId; 16]> = smallvec![result];
        let mut visited = 0;
        while let Some(&value) = found.get(visited) {
            visited += 1;
            let op = &self.ops[value.index()];
            if value.index() >= start && matches!(op.opcode, FAdd | FSub | FMul | FDiv | FNeg | FAbs | FSqrt)
            {
                for operand in op.args.iter().map(|&operand| self.resolve(operand)) {
                    if !found.contains(&operand) {
                        found.push(operand);
                    }
                }
            }
        }
        found
    }
}
