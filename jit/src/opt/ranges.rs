//! The `ranges` pass: gives each word bounds, decides comparisons by them, and unchecks arithmetic that
//! cannot overflow. Without the pass, only constants and truth values have bounds.

use super::bounds::{Bounds, Orderings};
use super::passes::Pass;
use super::pipeline::{AlwaysLeaves, Optimiser, Role, Trust};
use crate::ir::*;
use crate::runtime::object::PAYLOAD;
use crate::runtime::value;
use hashbrown::HashSet;
use std::cmp::Ordering;

/// No array is longer than the address space.
const MAX_LENGTH: i64 = (1 << 56) - 1;

/// The fields that hold lengths. An ordinary object's first field sits in the same place, so a length is
/// known by being loaded from something whose items the trace uses.
pub(super) fn length_aliases(trace: &Trace) -> HashSet<Alias> {
    let mut is_array = vec![false; trace.ops.len()];
    let mut aliases = HashSet::new();
    for op in trace.ops.iter().rev() {
        match (op.opcode, op.detail) {
            (Opcode::LoadItem | Opcode::StoreItem, _) => is_array[op.args[0].index()] = true,
            (Opcode::Load, Detail::Field(field))
                if could_be_length(field) && is_array[op.args[0].index()] =>
            {
                aliases.insert(field.alias);
            }
            _ => {}
        }
    }
    aliases
}

pub(super) fn could_be_length(field: Field) -> bool {
    field.offset == PAYLOAD && !field.mutable && matches!(field.repr, Repr::I64 | Repr::U32)
}

impl Optimiser<'_> {
    pub fn result_bounds(&self, opcode: Opcode, left: OpId, right: OpId) -> Bounds {
        use Opcode::*;
        match opcode {
            Eq | Ne | Lt | Le | ULt | ULe | FEq | FNe | FLt | FLe => Bounds::TRUTH,
            FAdd | FSub | FMul | FDiv => Bounds::ANY,
            _ if self.has(Pass::Ranges) => Bounds::of_result(opcode, self.bounds(left), self.bounds(right)),
            _ => Bounds::ANY,
        }
    }

    pub fn learn_loaded(&mut self, value: OpId, field: Field) {
        if self.has(Pass::Ranges) {
            self.narrow_to(value, Bounds::of_repr(field.repr));
            if could_be_length(field) && self.session.lengths.contains(&field.alias) {
                self.narrow_to(value, Bounds::between(0, MAX_LENGTH));
            }
        }
    }

    /// Records that a word lies within `bounds` from here on.
    pub fn narrow_to(&mut self, value: OpId, bounds: Bounds) {
        if bounds == Bounds::ANY {
            return;
        }
        let value = self.resolve(value);
        let Some(bounds) = self.bounds(value).intersect(bounds) else {
            self.trust = Trust::Nothing;
            return;
        };
        if bounds != self.bounds(value) {
            self.note_change(value);
            self.known[value.index()].bounds = bounds;
            if let Some(number) = bounds.single() {
                self.known[value.index()].forward = self.word(number);
            }
        }
    }

    /// Records what a guard has shown of a word, and so of the word that it is an offset from.
    pub fn narrow_with_base(&mut self, value: OpId, bounds: Bounds) {
        let (base, offset) = self.as_offset(value);
        self.narrow_to(value, bounds);
        if base != value {
            self.narrow_to(base, Bounds::of_result(Opcode::Sub, bounds, Bounds::exactly(offset)));
        }
    }

    /// Gives an offset the benefit of guards on its base that came after it, as when a counter is advanced
    /// before its old value is used as an index.
    pub fn refresh(&mut self, value: OpId) -> OpId {
        let value = self.resolve(value);
        let (base, offset) = self.as_offset(value);
        if base != value && self.has(Pass::Ranges) {
            let range = Bounds::unwrapped(Opcode::Add, self.bounds(base), Bounds::exactly(offset));
            let is_checked = self.ops[value.index()].opcode == Opcode::AddChecked;
            if let Some(bounds) =
                if is_checked { Some(Bounds::clamped(range)) } else { Bounds::fitting(range) }
            {
                self.narrow_to(value, bounds);
            }
        }
        self.resolve(value)
    }

    /// The outcome of a comparison of words, if what is known settles it.
    pub fn decide_comparison(&self, opcode: Opcode, left: OpId, right: OpId) -> Option<bool> {
        let wanted = Orderings::satisfying(opcode)?;
        let is_virtual = |value| matches!(self.known(value).role, Role::Virtual(_));
        let enabled =
            self.has(Pass::Ranges) || self.has(Pass::Guards) || is_virtual(left) || is_virtual(right);
        enabled.then(|| self.orderings(left, right).decide(wanted)).flatten()
    }

    /// The ways in which two words may compare.
    pub fn orderings(&self, left: OpId, right: OpId) -> Orderings {
        if left == right {
            return Orderings::EQUAL;
        }
        let possible = self.bounds(left).orderings(self.bounds(right)).and(self.relation(left, right));
        let possible = possible.and(self.offset_orderings(left, right));
        let possible = possible
            .and(self.extreme_orderings(left, right))
            .and(self.extreme_orderings(right, left).swapped());
        if self.are_distinct(left, right) { possible.and(Orderings::EQUAL.not()) } else { possible }
    }

    /// The lesser of two words is not above either, and the greater is not below.
    fn extreme_orderings(&self, extreme: OpId, other: OpId) -> Orderings {
        match self.ops[extreme.index()].opcode {
            opcode @ (Opcode::Min | Opcode::Max) if self.ops[extreme.index()].args.contains(&other) => {
                let at_most = Orderings::satisfying(Opcode::Le).expect("it is a comparison");
                if opcode == Opcode::Min { at_most } else { at_most.swapped() }
            }
            _ => Orderings::ALL,
        }
    }

    /// Offsets from one word compare as their constants do, unless they wrap.
    fn offset_orderings(&self, left: OpId, right: OpId) -> Orderings {
        let ((base, a), (other, b)) = (self.as_offset(left), self.as_offset(right));
        let is_exact = |value: OpId, offset| {
            self.ops[value.index()].opcode == Opcode::AddChecked
                || Bounds::fitting(Bounds::unwrapped(Opcode::Add, self.bounds(base), Bounds::exactly(offset)))
                    .is_some()
        };
        match a.cmp(&b) {
            _ if base != other || !is_exact(left, a) || !is_exact(right, b) => Orderings::ALL,
            Ordering::Less => Orderings::LESS,
            Ordering::Equal => Orderings::EQUAL,
            Ordering::Greater => Orderings::LESS.swapped(),
        }
    }

    /// Whether two words, be they numbers or pointers, surely differ.
    pub fn are_distinct(&self, left: OpId, right: OpId) -> bool {
        if left == right {
            return false;
        }
        let (a, b) = (self.known(left), self.known(right));
        a.bounds.high < b.bounds.low
            || b.bounds.high < a.bounds.low
            || a.kind.zip(b.kind).is_some_and(|(a, b)| a != b)
            || self.is_newer_than(left, right)
            || self.is_newer_than(right, left)
            || {
                let (left, right) = (self.as_offset(left), self.as_offset(right));
                left.0 == right.0 && left.1 != right.1
            }
    }

    /// Whether `object` is an allocation that `other` cannot refer to.
    fn is_newer_than(&self, object: OpId, other: OpId) -> bool {
        let is_allocation =
            |value: OpId| matches!(self.ops[value.index()].opcode, Opcode::New | Opcode::NewArray);
        is_allocation(object)
            && (other < object
                || self.known(other).role == Role::Constant
                || matches!(self.known(object).role, Role::Virtual(_)))
    }

    /// A word as another plus a constant, wrapping.
    pub fn as_offset(&self, value: OpId) -> (OpId, i64) {
        self.as_applied(Opcode::Add, value)
            .or_else(|| self.as_applied(Opcode::AddChecked, value))
            .unwrap_or((value, 0))
    }

    pub fn checked(
        &mut self,
        opcode: Opcode,
        left: OpId,
        right: OpId,
        exit: Option<ExitId>,
    ) -> Result<OpId, AlwaysLeaves> {
        let (left, right) = (self.force(left), self.force(right));
        let (left, right) = (self.refresh(left), self.refresh(right));
        let (left, right) = self.constant_last(opcode, left, right);
        if opcode == Opcode::SubChecked
            && self.has(Pass::Strength)
            && let Some(negated) = self.number_of(right).and_then(i64::checked_neg)
        {
            let negated = self.word(negated);
            return self.checked(Opcode::AddChecked, left, negated, exit);
        }
        let plain = match opcode {
            Opcode::AddChecked => Opcode::Add,
            Opcode::SubChecked => Opcode::Sub,
            _ => Opcode::Mul,
        };
        let range = Bounds::unwrapped(plain, self.bounds(left), self.bounds(right));
        let is_constant = self.bits_of(left).is_some() && self.bits_of(right).is_some();
        if self.has(if is_constant { Pass::Fold } else { Pass::Ranges }) && Bounds::fitting(range).is_some() {
            return Ok(self.binary(plain, left, right));
        }
        if let Some(earlier) = self.find(opcode, &[left, right], Detail::None) {
            return Ok(earlier);
        }
        let result = self.append_guard(Op::new(opcode, &[left, right], Detail::None), exit);
        if range.1 < i64::MIN.into() || range.0 > i64::MAX.into() {
            return Err(AlwaysLeaves);
        }
        self.remember(opcode, &[left, right], Detail::None, result);
        self.remember(plain, &[left, right], Detail::None, result);
        if self.has(Pass::Ranges) {
            self.narrow_to(result, Bounds::clamped(range));
        }
        Ok(result)
    }

    /// Whether a word is an integer that `box_int` tags without allocating.
    pub fn is_taggable(&self, number: OpId) -> bool {
        let bounds = self.bounds(number);
        value::tag_int(bounds.low).is_some() && value::tag_int(bounds.high).is_some()
    }
}
