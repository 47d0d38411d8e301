//! The part of the `guards` pass that lets one guard do the work of several.
//!
//! A guard that has been emitted is *taken back*, which means erased, when the next guard implies it. That covers a
//! test for null before a test of the kind, any test before a promotion, and a test of the sign before a bounds
//! check: `guard 0 <= i` adds nothing to an unsigned `guard i < length`.
//!
//! Both guards must leave by the same exit of the source, with no effect between them, so that the interpreter
//! resumes in the same state whichever fails. The later guard then uses the earlier one's translation of that exit
//! (see `exits`), since its own would list facts that the erased guard proved.
//!
//! Checks of the call depth are merged even if their exits differ: the first tests the strictest limit in the
//! trace. That is only worthwhile for guards that almost never fail, since a bridge from the merged guard has to
//! repeat all the work between the two.

use super::bounds::{Bounds, Orderings};
use super::fold::immediate_kind;
use super::passes::Pass;
use super::pipeline::{Optimiser, erased};
use crate::ir::*;
use crate::runtime::value;

/// How many operations back the earlier guard may be.
const MAX_DISTANCE: usize = 16;

/// The difference and the constant, if this is a guard that `depth` less `depth_limit` is below one.
fn depth_check(trace: &Trace, op: &Op) -> Option<(OpId, i64)> {
    if op.opcode != Opcode::Guard || op.exit.is_none() {
        return None;
    }
    let condition = &trace[op.args[0]];
    let is_excess = |op: &Op| op.opcode == Opcode::Sub && trace[op.args[0]].opcode == Opcode::Depth;
    if condition.opcode != Opcode::Lt || !is_excess(&trace[condition.args[0]]) {
        return None;
    }
    Some((condition.args[0], trace[condition.args[1]].as_constant()? as i64))
}

/// The strictest of the limits that a trace's inlined calls put on the depth.
pub(super) fn depth_limit(trace: &Trace) -> i64 {
    trace.ops.iter().filter_map(|op| depth_check(trace, op)).fold(i64::MAX, |least, check| least.min(check.1))
}

impl Optimiser<'_> {
    /// The condition to emit for a guard of the source. The first check of the depth implies all the others.
    pub fn strengthened_condition(&mut self, guard: &Op) -> OpId {
        match depth_check(self.source, guard) {
            Some((depth, _)) if self.has(Pass::Guards) => {
                self.binary_with(Opcode::Lt, self.value_of(depth), self.session.depth_limit)
            }
            _ => self.value_of(guard.args[0]),
        }
    }

    /// Takes back the guards that `guard` makes needless, and gives the translated exit of the first.
    pub fn take_weaker_guards(&mut self, guard: &Op, exit: ExitId) -> Option<ExitId> {
        let latest = self.latest_exit.filter(|latest| latest.source == exit && self.has(Pass::Guards))?;
        let (mut taken, mut is_past_load) = (None, false);
        for index in (0..self.ops.len()).rev().take(MAX_DISTANCE) {
            let earlier = &self.ops[index];
            match (earlier.opcode, earlier.exit) {
                (Opcode::Load, _) => is_past_load = true,
                // A guard with no exit is an assumption, such as the range of a length just loaded. It has no
                // effect.
                (Opcode::Const | Opcode::Guard, None) => {}
                (opcode, _) if Orderings::satisfying(opcode).is_some() => {}
                (Opcode::Guard | Opcode::GuardNot | Opcode::GuardKind, Some(exit))
                    if exit >= latest.first && self.implies(guard, earlier, is_past_load) =>
                {
                    self.ops[index] = erased();
                    taken = Some(exit);
                    // If `guard` compares two variables, it may imply one guard only thanks to the bounds that
                    // another gave. Erasing both would leave neither proved, so stop after one.
                    if self
                        .comparisons(guard)
                        .next()
                        .is_some_and(|sides| self.are_both_variable(sides.0, sides.2))
                    {
                        break;
                    }
                }
                _ => break,
            }
        }
        taken
    }

    /// Whether `earlier` holds whenever `guard` does. The caller has already dealt with a `guard` that contradicts
    /// it.
    ///
    /// A load between the two may be valid only because of `earlier`, as after a test for null. So past a load,
    /// only a `<` or `<=` can be taken back.
    fn implies(&self, guard: &Op, earlier: &Op, is_past_load: bool) -> bool {
        if self.has_forwarded_operand(guard) || self.has_forwarded_operand(earlier) {
            return false;
        }
        if is_past_load {
            let is_order = matches!(self.ops[earlier.args[0].index()].opcode, Opcode::Lt | Opcode::Le);
            return is_order && self.implies_bound(guard, earlier);
        }
        let tests = |subject| earlier.opcode != Opcode::GuardNot && earlier.args[0] == subject;
        if let Detail::Bits(kind) = guard.detail {
            let subject = guard.args[0];
            let excludes_other_kind = self.comparisons(earlier).any(|(left, allowed, right)| {
                let other = self.bits_of(right).and_then(immediate_kind);
                left == subject
                    && allowed == Orderings::EQUAL.not()
                    && other.is_some_and(|other| other != kind as u32)
            });
            return excludes_other_kind || (tests(subject) && kind != u64::from(value::EMPTY));
        }
        let promoted = self.promotion(guard.args[0], guard.opcode == Opcode::Guard);
        // A promotion implies a test of the kind only if the constant's kind is known. Otherwise they might
        // disagree.
        let passes = |constant| earlier.opcode == Opcode::Guard || self.known(constant).kind.is_some();
        promoted.is_some_and(|(subject, constant)| tests(subject) && passes(constant))
            || self.implies_bound(guard, earlier)
    }

    /// Whether an operand of the guard's comparison has since been found equal to another value. The earlier guard
    /// may be what showed that, so reasoning from it would be circular.
    fn has_forwarded_operand(&self, guard: &Op) -> bool {
        let condition = &self.ops[guard.args[0].index()];
        Orderings::satisfying(condition.opcode).is_some()
            && condition.args.iter().any(|&arg| self.resolve(arg) != arg)
    }

    fn are_both_variable(&self, left: OpId, right: OpId) -> bool {
        self.bits_of(left).is_none() && self.bits_of(right).is_none()
    }

    /// Whether `earlier` compares a word with a constant, and `guard` alone confines it as much.
    fn implies_bound(&self, guard: &Op, earlier: &Op) -> bool {
        self.comparisons(earlier).any(|(subject, wanted, constant)| {
            self.bits_of(constant).is_some()
                && self.comparisons(guard).any(|(left, allowed, limit)| {
                    // Bounds that were derived from `subject` may rest on the earlier guard, and cannot justify
                    // erasing it.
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
        let parts = if guard.opcode == Opcode::GuardKind { None } else { self.as_binary(guard.args[0]) };
        let sides = parts.and_then(|(opcode, left, right)| {
            let satisfying = Orderings::satisfying(opcode)?;
            let allowed = if guard.opcode == Opcode::Guard { satisfying } else { satisfying.not() };
            Some([(left, allowed, right), (right, allowed.swapped(), left)])
        });
        sides.into_iter().flatten()
    }
}
