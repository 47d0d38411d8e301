//! The abstract domain of words: a signed range and known bits, and how operations and comparisons act on it.
//!
//! Every function here over-approximates: a result's bounds hold every value that can occur.

use crate::ir::{Opcode, Repr};

/// A non-empty set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    pub low: i64,
    pub high: i64,
    /// The bits that are known to be clear.
    pub zeros: u64,
    /// The bits that are known to be set.
    pub ones: u64,
}

const SIGN: u64 = 1 << 63;

impl Bounds {
    pub const ANY: Bounds = Bounds { low: i64::MIN, high: i64::MAX, zeros: 0, ones: 0 };
    pub const TRUTH: Bounds = Bounds { low: 0, high: 1, zeros: !1, ones: 0 };

    pub fn exactly(number: i64) -> Bounds {
        Bounds { low: number, high: number, zeros: !number as u64, ones: number as u64 }
    }

    /// An inclusive range. An empty one describes code that never runs, where any answer will do.
    pub fn between(low: i64, high: i64) -> Bounds {
        Bounds { low, high, ..Bounds::ANY }.tightened().unwrap_or(Bounds::ANY)
    }

    pub fn with_bits(zeros: u64, ones: u64) -> Bounds {
        Bounds { zeros, ones, ..Bounds::ANY }.tightened().unwrap_or(Bounds::ANY)
    }

    /// What a load can give.
    pub fn of_repr(repr: Repr) -> Bounds {
        let bits = repr.size() * 8;
        match repr {
            Repr::I8 | Repr::I16 | Repr::I32 => Bounds::signed(bits),
            Repr::U8 | Repr::U16 | Repr::U32 => Bounds::between(0, (1 << bits) - 1),
            Repr::I64 | Repr::F64 | Repr::Ref => Bounds::ANY,
        }
    }

    /// The signed integers of 1 to 64 bits.
    pub fn signed(bits: u32) -> Bounds {
        Bounds::between(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    pub fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, range: Bounds) -> bool {
        range.low <= self.low && self.high <= range.high
    }

    pub fn intersect(self, other: Bounds) -> Option<Bounds> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        Bounds { low, high, zeros: self.zeros | other.zeros, ones: self.ones | other.ones }.tightened()
    }

    /// Lets the bits narrow the range and the range fix the leading bits.
    fn tightened(self) -> Option<Bounds> {
        let unknown = !(self.zeros | self.ones);
        let low = self.low.max((self.ones | unknown & SIGN) as i64);
        let high = self.high.min((self.ones | unknown & !SIGN) as i64);
        let fixed = !u64::MAX.unbounded_shr((low ^ high).leading_zeros());
        let (zeros, ones) = (self.zeros | !low as u64 & fixed, self.ones | low as u64 & fixed);
        (low <= high && zeros & ones == 0).then_some(Bounds { low, high, zeros, ones })
    }

    /// The range of a sum, difference or product, before it wraps.
    pub fn unwrapped(opcode: Opcode, left: Bounds, right: Bounds) -> (i128, i128) {
        let [a, b, c, d] = [left.low, left.high, right.low, right.high].map(i128::from);
        match opcode {
            Opcode::Add => (a + c, b + d),
            Opcode::Sub => (a - d, b - c),
            _ => ((a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d)),
        }
    }

    /// A range, unless part of it does not fit a word.
    pub fn fitting((low, high): (i128, i128)) -> Option<Bounds> {
        Some(Bounds::between(low.try_into().ok()?, high.try_into().ok()?))
    }

    /// The part of a range that fits a word.
    pub fn clamped((low, high): (i128, i128)) -> Bounds {
        let clamp = |number: i128| number.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Bounds::between(clamp(low), clamp(high))
    }

    /// The bounds of an operation on two words, wherever it is defined.
    pub fn of_result(opcode: Opcode, left: Bounds, right: Bounds) -> Bounds {
        let (zeros, ones) = result_bits(opcode, left, right);
        Bounds { zeros, ones, ..Bounds::ANY }
            .intersect(result_range(opcode, left, right))
            .unwrap_or(Bounds::ANY)
    }

    /// The ways in which a word of these bounds may compare with one of `other`.
    pub fn orderings(self, other: Bounds) -> Orderings {
        let all = self.parts(other).fold(Orderings::NONE, |all, (ordering, ..)| all.or(ordering));
        let bits_differ = self.zeros & other.ones | self.ones & other.zeros != 0;
        if bits_differ { all.and(Orderings::EQUAL.not()) } else { all }
    }

    /// These bounds, given that the word compares with one of `other` in one of the `allowed` ways.
    pub fn given(self, allowed: Orderings, other: Bounds) -> Option<Bounds> {
        let parts = self.parts(other).filter(|part| allowed.and(part.0) != Orderings::NONE);
        let (low, high) =
            parts.fold((i64::MAX, i64::MIN), |hull, part| (hull.0.min(part.1), hull.1.max(part.2)));
        Bounds { low, high, ..self }.tightened()
    }

    /// For each ordering, the parts of this range in which it can occur.
    fn parts(self, other: Bounds) -> impl Iterator<Item = (Orderings, i64, i64)> {
        let (negative, natural) = (other.low < 0, other.high >= 0);
        [
            (true, Orderings::EQUAL, other.low, other.high),
            (natural, Orderings::ONLY_LESS, i64::MIN, -1),
            (negative, Orderings::ONLY_BELOW, 0, i64::MAX),
            (
                negative && other.high > i64::MIN,
                Orderings::BOTH,
                i64::MIN,
                other.high.min(-1).wrapping_sub(1),
            ),
            (natural, Orderings::BOTH, 0, other.high.wrapping_sub(1)),
            (negative, Orderings::NEITHER, other.low.wrapping_add(1), -1),
            (natural && other.low < i64::MAX, Orderings::NEITHER, other.low.max(0).wrapping_add(1), i64::MAX),
        ]
        .into_iter()
        .filter_map(move |(possible, ordering, low, high)| {
            let (low, high) = (low.max(self.low), high.min(self.high));
            (possible && low <= high).then_some((ordering, low, high))
        })
    }

    fn shift_count(self) -> Option<u32> {
        self.single().map(|count| count as u32 % 64)
    }
}

fn result_range(opcode: Opcode, left: Bounds, right: Bounds) -> Bounds {
    use Opcode::*;
    let corners = |divide: fn(i64, i64) -> i64| {
        let (least, most) = (right.low.max(1), right.high.max(1));
        let low = divide(left.low, least).min(divide(left.low, most));
        Bounds::between(low, divide(left.high, least).max(divide(left.high, most)))
    };
    let largest_remainder = (right.low.unsigned_abs().max(right.high.unsigned_abs()).max(1) - 1) as i64;
    match (opcode, right.shift_count()) {
        (Add | Sub | Mul, _) => {
            Bounds::fitting(Bounds::unwrapped(opcode, left, right)).unwrap_or(Bounds::ANY)
        }
        (Div, _) if right.low >= 0 => corners(|a, b| a / b),
        (UDiv, _) if left.low >= 0 && right.low >= 0 => corners(|a, b| a / b),
        (UDiv, _) if right.low >= 2 => Bounds::between(0, (u64::MAX / right.low as u64) as i64),
        (FloorDiv, _) => corners(i64::div_euclid),
        (Rem, _) => {
            Bounds::between(left.low.clamp(-largest_remainder, 0), left.high.clamp(0, largest_remainder))
        }
        (URem | FloorMod, _) if opcode == FloorMod || right.low >= 0 => {
            let high = if left.low >= 0 { left.high } else { i64::MAX };
            Bounds::between(0, high.min(right.high.max(1) - 1))
        }
        (Min, _) => Bounds::between(left.low.min(right.low), left.high.min(right.high)),
        (Max, _) => Bounds::between(left.low.max(right.low), left.high.max(right.high)),
        (And, _) if left.low >= 0 || right.low >= 0 => {
            let ceiling = |bounds: Bounds| if bounds.low >= 0 { bounds.high } else { i64::MAX };
            Bounds::between(0, ceiling(left).min(ceiling(right)))
        }
        (Shl, Some(count)) => {
            Bounds::fitting((i128::from(left.low) << count, i128::from(left.high) << count))
                .unwrap_or(Bounds::ANY)
        }
        (Shl, None) if right.is_within(Bounds::between(0, 62)) => {
            result_range(Mul, left, Bounds::between(1 << right.low, 1 << right.high))
        }
        (Sar | Shr, Some(count)) if opcode == Sar || left.low >= 0 => {
            Bounds::between(left.low >> count, left.high >> count)
        }
        (Sar | Shr, None) if opcode == Sar || left.low >= 0 => {
            Bounds::between(left.low.min(0), left.high.max(0))
        }
        _ => Bounds::ANY,
    }
}

/// The bits of a result that are clear, and those that are set.
fn result_bits(opcode: Opcode, left: Bounds, right: Bounds) -> (u64, u64) {
    use Opcode::*;
    let unknown = |bounds: Bounds| !(bounds.zeros | bounds.ones);
    // A bit of the result is known if that bit of both operands is, and the carry into it is too. The carry is
    // known where the results for the least and the greatest operands agree.
    let agreeing = |least: u64, greatest: u64| {
        let known = !(least ^ greatest | unknown(left) | unknown(right));
        (!least & known, least & known)
    };
    match (opcode, right.shift_count()) {
        (And, _) => (left.zeros | right.zeros, left.ones & right.ones),
        (Or, _) => (left.zeros & right.zeros, left.ones | right.ones),
        (Xor, _) => agreeing(left.ones ^ right.ones, left.ones ^ right.ones),
        (Add, _) => agreeing(left.ones.wrapping_add(right.ones), (!left.zeros).wrapping_add(!right.zeros)),
        (Sub, _) => agreeing(left.ones.wrapping_sub(!right.zeros), (!left.zeros).wrapping_sub(right.ones)),
        (Mul, _) => (!u64::MAX.unbounded_shl(left.zeros.trailing_ones() + right.zeros.trailing_ones()), 0),
        (Shl, Some(count)) => (!(!left.zeros << count), left.ones << count),
        (Shr, Some(count)) => (!(!left.zeros >> count), left.ones >> count),
        (Sar, Some(count)) => ((left.zeros as i64 >> count) as u64, (left.ones as i64 >> count) as u64),
        _ => (0, 0),
    }
}

/// A set of the five ways in which two words can compare, signed ("less") and unsigned ("below") at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Orderings(u8);

impl Orderings {
    pub const NONE: Orderings = Orderings(0);
    pub const ALL: Orderings = Orderings(31);
    pub const EQUAL: Orderings = Orderings(1);
    pub const LESS: Orderings = Orderings(Self::BOTH.0 | Self::ONLY_LESS.0);
    const BOTH: Orderings = Orderings(2);
    const ONLY_LESS: Orderings = Orderings(4);
    const ONLY_BELOW: Orderings = Orderings(8);
    const NEITHER: Orderings = Orderings(16);

    /// The orderings in which a comparison of words is true.
    pub fn satisfying(opcode: Opcode) -> Option<Orderings> {
        let (less, below) = (Self::LESS, Self::BOTH.or(Self::ONLY_BELOW));
        match opcode {
            Opcode::Eq => Some(Self::EQUAL),
            Opcode::Ne => Some(Self::EQUAL.not()),
            Opcode::Lt => Some(less),
            Opcode::Le => Some(less.or(Self::EQUAL)),
            Opcode::ULt => Some(below),
            Opcode::ULe => Some(below.or(Self::EQUAL)),
            _ => None,
        }
    }

    pub fn and(self, other: Orderings) -> Orderings {
        Orderings(self.0 & other.0)
    }

    pub fn or(self, other: Orderings) -> Orderings {
        Orderings(self.0 | other.0)
    }

    pub fn not(self) -> Orderings {
        Orderings(self.0 ^ Self::ALL.0)
    }

    /// The same knowledge with the two words exchanged. The four inequalities mirror each other.
    pub fn swapped(self) -> Orderings {
        Orderings(self.0 & 1 | (self.0 >> 1).reverse_bits() >> 3)
    }

    /// Whether all of these, or none, are among `wanted`.
    pub fn decide(self, wanted: Orderings) -> Option<bool> {
        match self.and(wanted) {
            Self::NONE => Some(false),
            common => (common == self).then_some(true),
        }
    }
}

#[cfg(test)]
mod tests;
