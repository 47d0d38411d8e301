//! The part of the `guards` pass that checks a sequence of float arithmetic for NaN once, at its end.
//!
//! `guard (fle x, x)` says that `x` is no NaN. Arithmetic on a NaN gives a NaN, so in
//! `t = a * b; check t; u = t + c; check u`, the check of `u` implies that of `t`. The check of `t` is then taken
//! back (erased), if no effect lies between the two.
//!
//! The check that remains leaves by the exit of the first one, so the interpreter does the whole sequence again.
//! Other guards within the sequence must leave by that exit too, as their own would hand over a float that is not
//! yet checked. Their bridges then repeat some work, so the search only goes past guards that seldom fail.

use super::passes::Pass;
use super::pipeline::{Optimiser, Role, erased};
use crate::ir::Opcode::*;
use crate::ir::*;
use smallvec::{SmallVec, smallvec};

/// How many operations back a check may be taken from.
const MAX_DISTANCE: usize = 96;

impl Optimiser<'_> {
    /// Takes back the checks for NaN that `guard` implies, and gives the translated exit of the first.
    pub fn take_earlier_nan_checks(&mut self, guard: &Op) -> Option<ExitId> {
        if !self.has(Pass::Guards) {
            return None;
        }
        let checked = self.checked_for_nan(guard)?;
        let start = self.ops.len().saturating_sub(MAX_DISTANCE);
        let implied = self.tainting(checked, start);
        // `passed` has the other guards that the backward search has met. Its first `crossed` lie after an erased
        // check, and so must use that check's exit.
        let (mut passed, mut crossed) = (SmallVec::<[usize; 16]>::new(), 0);
        let mut taken = None;
        for index in (start..self.ops.len()).rev() {
            let earlier = &self.ops[index];
            if earlier.exit.is_none() {
                // A guard with no exit is an assumption.
                let class = earlier.opcode.info().class;
                let is_placeholder = matches!(self.known[index].role, Role::Virtual(_));
                if earlier.opcode != Const
                    && !is_placeholder
                    && !matches!(class, Class::Pure | Class::Read | Class::Guard)
                {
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
        for &index in &passed[..crossed] {
            self.ops[index].exit = taken;
        }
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
        if guard.opcode != Guard {
            return None;
        }
        let (opcode, left, right) = self.as_binary(guard.args[0])?;
        (opcode == FLe && left == right).then_some(left)
    }

    /// `result` and the operands that it was computed from, back to the operation at `start`. If any of them is a
    /// NaN, so is `result`.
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
