//! The `guards` pass: learns from each guard and assumption, and drops those that earlier ones imply.
//!
//! A guard that must fail is detected with or without the pass, as folding past it could read bad memory.

use super::bounds::{Bounds, Orderings};
use super::passes::Pass;
use super::pipeline::{AlwaysLeaves, Optimiser, Role, Stage, Trust};
use crate::ir::*;
use crate::runtime::value;

/// How far into nested `and`s and `or`s a guard's lesson is followed.
const MAX_CONDITION_DEPTH: u32 = 4;

impl Optimiser<'_> {
    /// Emits a guard that `condition` is non-zero, or zero if not `expected`.
    pub fn guard(
        &mut self,
        condition: OpId,
        expected: bool,
        exit: Option<ExitId>,
    ) -> Result<(), AlwaysLeaves> {
        let (condition, expected) = self.normalise(condition, expected);
        let zero = self.word(0);
        let truth = self.orderings(condition, zero).decide(Orderings::EQUAL.not());
        let promoted = self.promotion(condition, expected);
        if truth == Some(!expected)
            || promoted.is_some_and(|(value, constant)| self.kinds_clash(value, constant))
        {
            return self.always_fails(exit);
        }
        if truth.is_some() && self.may_drop_guard_on(condition) {
            return Ok(());
        }
        let op = Op::new(if expected { Opcode::Guard } else { Opcode::GuardNot }, &[condition], Detail::None);
        self.append_condition(op, exit);
        if self.has(Pass::Guards) {
            self.learn_truth(condition, expected, MAX_CONDITION_DEPTH);
        }
        Ok(())
    }

    pub fn guard_kind(&mut self, subject: OpId, kind: u32, exit: Option<ExitId>) -> Result<(), AlwaysLeaves> {
        match self.read_kind(subject) {
            Some(known) if known != kind => return self.always_fails(exit),
            Some(_) if self.may_drop_guard_on(subject) => return Ok(()),
            _ => {}
        }
        self.append_condition(Op::new(Opcode::GuardKind, &[subject], Detail::Bits(kind.into())), exit);
        if self.has(Pass::Guards) {
            self.note_change(subject);
            self.known[subject.index()].kind = Some(kind);
            if kind == value::EMPTY {
                self.narrow_to(subject, Bounds::exactly(0));
            }
        }
        Ok(())
    }

    /// Emits a `countdown`, or a `poll` unless one has been made since the last call or label. A second would add
    /// nothing: the stack pointer has not moved, and an interrupt can wait for the next round.
    pub fn poll_or_countdown(&mut self, op: &Op) {
        let is_repeated = op.opcode == Opcode::Poll && std::mem::replace(&mut self.polled, true);
        if !(is_repeated && self.has(Pass::Guards)) {
            self.append_guard(op.clone(), op.exit);
        }
    }

    fn append_condition(&mut self, op: Op, exit: Option<ExitId>) {
        if let Some(exit) = exit
            .and_then(|exit| self.take_earlier_nan_checks(&op).or_else(|| self.take_weaker_guards(&op, exit)))
        {
            self.append(Op { exit: Some(exit), ..op });
        } else if exit.is_some() || self.stage == Stage::First {
            self.append_guard(op, exit);
        }
    }

    fn always_fails(&mut self, exit: Option<ExitId>) -> Result<(), AlwaysLeaves> {
        self.trust = Trust::Nothing;
        if exit.is_none() {
            return Ok(());
        }
        let zero = self.word(0);
        self.append_guard(Op::new(Opcode::Guard, &[zero], Detail::None), exit);
        Err(AlwaysLeaves)
    }

    fn may_drop_guard_on(&self, subject: OpId) -> bool {
        self.has(Pass::Guards)
            || match self.known(subject).role {
                Role::Plain => false,
                Role::Constant => self.has(Pass::Fold),
                Role::Box | Role::Virtual(_) => true,
            }
    }

    /// Strips negations and comparisons with zero from a condition.
    fn normalise(&self, mut condition: OpId, mut expected: bool) -> (OpId, bool) {
        while self.has(Pass::Guards)
            && let Some((opcode, left, right)) = self.as_binary(condition)
        {
            match (opcode, self.number_of(right)) {
                (Opcode::Ne, Some(0)) => {}
                (Opcode::Eq, Some(0)) => expected = !expected,
                (Opcode::Xor, Some(1)) if self.bounds(left).is_within(Bounds::TRUTH) => expected = !expected,
                _ => break,
            }
            condition = left;
        }
        (condition, expected)
    }

    /// The value and the constant, if a guard says that they are equal.
    pub fn promotion(&self, condition: OpId, expected: bool) -> Option<(OpId, OpId)> {
        let (opcode, left, right) = self.as_binary(condition)?;
        let equates = opcode == if expected { Opcode::Eq } else { Opcode::Ne };
        (equates && self.has(Pass::Guards) && self.bits_of(right).is_some()).then_some((left, right))
    }

    fn kinds_clash(&mut self, value: OpId, constant: OpId) -> bool {
        self.known(value).kind.is_some_and(|kind| self.read_kind(constant).is_some_and(|other| other != kind))
    }

    fn learn_truth(&mut self, condition: OpId, truth: bool, depth: u32) {
        if let Some((opcode, left, right)) = self.as_binary(condition) {
            if let Some(satisfying) = Orderings::satisfying(opcode) {
                self.learn_ordering(left, right, if truth { satisfying } else { satisfying.not() });
            } else if depth > 0 && opcode == if truth { Opcode::And } else { Opcode::Or } {
                self.learn_truth(left, truth, depth - 1);
                self.learn_truth(self.resolve(right), truth, depth - 1);
            }
        }
        let zero = self.word(0);
        let allowed = if truth { Orderings::EQUAL.not() } else { Orderings::EQUAL };
        self.learn_ordering(self.resolve(condition), zero, allowed);
    }

    fn learn_ordering(&mut self, left: OpId, right: OpId, allowed: Orderings) {
        let allowed = allowed.and(self.orderings(left, right));
        if allowed == Orderings::EQUAL {
            return self.learn_equal(left, right);
        }
        let (a, b) = (self.bounds(left), self.bounds(right));
        let Some((a, b)) = a.given(allowed, b).zip(b.given(allowed.swapped(), a)) else {
            self.trust = Trust::Nothing;
            return;
        };
        if self.has(Pass::Ranges) {
            self.narrow_with_base(left, a);
            self.narrow_with_base(right, b);
        } else if a.single().is_some() {
            self.narrow_to(left, a);
        }
        if self.resolve(left) == left {
            let pair = (left.min(right), left.max(right));
            self.relations.insert(pair, if left < right { allowed } else { allowed.swapped() });
        }
    }

    /// Lets one of two equal words stand for both: the constant, or else the earlier.
    fn learn_equal(&mut self, left: OpId, right: OpId) {
        let rank = |value| (self.known(value).role != Role::Constant, value);
        let (kept, replaced) = if rank(left) <= rank(right) { (left, right) } else { (right, left) };
        if kept == replaced {
            return;
        }
        if let Some(number) = self.number_of(kept)
            && let Some((masked, mask)) = self.as_applied(Opcode::And, replaced)
            && self.has(Pass::Ranges)
        {
            self.narrow_to(masked, Bounds::with_bits((mask & !number) as u64, (mask & number) as u64));
        }
        self.note_change(replaced);
        let lost = *self.known(replaced);
        self.known[replaced.index()].forward = kept;
        let known = &mut self.known[kept.index()];
        if known.role != Role::Constant {
            known.kind = known.kind.or(lost.kind);
            known.unboxed = known.unboxed.or(lost.unboxed);
        }
        self.narrow_to(kept, lost.bounds);
    }

    /// What guards have shown of how two words compare.
    pub fn relation(&self, left: OpId, right: OpId) -> Orderings {
        match self.relations.get(&(left.min(right), left.max(right))) {
            Some(&known) if left < right => known,
            Some(known) => known.swapped(),
            None => Orderings::ALL,
        }
    }
}
