//! The `strength` pass: algebraic identities, and cheaper operations for dear ones.
//!
//! Each rule emits its replacement through the whole pipeline, and must make progress so that this ends.

use super::bounds::Bounds;
use super::passes::Pass;
use super::pipeline::{Known, Optimiser, Role};
use crate::ir::Opcode::{self, *};
use crate::ir::{OpId, Type};
use crate::runtime::value;

/// Every integer of this many bits is a float exactly.
const EXACT_FLOAT_BITS: u32 = 54;

impl Optimiser<'_> {
    pub fn reduce_unary(&mut self, opcode: Opcode, operand: OpId) -> Option<OpId> {
        let inner = &self.ops[operand.index()];
        let (&[source], true) = (&inner.args[..], self.has(Pass::Strength)) else { return None };
        let source = self.resolve(source);
        match (opcode, inner.opcode) {
            (FNeg, FNeg) | (FloatToBits, BitsToFloat) | (BitsToFloat, FloatToBits) => Some(source),
            (FAbs, FAbs | FNeg) => Some(self.unary(FAbs, source)),
            (FloatToInt, IntToFloat) => {
                self.bounds(source).is_within(Bounds::signed(EXACT_FLOAT_BITS)).then_some(source)
            }
            _ => None,
        }
    }

    pub fn reduce(&mut self, opcode: Opcode, left: OpId, right: OpId) -> Option<OpId> {
        if !self.has(Pass::Strength) {
            return None;
        }
        match (opcode, self.number_of(right)) {
            (Div | Rem | UDiv | URem | FloorDiv | FloorMod, _) => self.reduce_division(opcode, left, right),
            (Min | Max, _) => {
                let decide = |a, b| self.decide_comparison(Le, a, b).filter(|&holds| holds).map(|_| (a, b));
                decide(left, right)
                    .or_else(|| decide(right, left))
                    .map(|(a, b)| if opcode == Min { a } else { b })
            }
            (FAdd | FSub | FMul | FDiv, Some(bits)) => {
                self.reduce_float(opcode, left, f64::from_bits(bits as u64))
            }
            (Eq | Ne, Some(constant)) => self.reduce_equality(opcode, left, constant),
            (_, Some(constant)) => self.reduce_with_constant(opcode, left, constant),
            (_, None) => self.reduce_general(opcode, left, right),
        }
    }

    fn reduce_general(&mut self, opcode: Opcode, left: OpId, right: OpId) -> Option<OpId> {
        match (opcode, self.as_binary(left)) {
            (And | Or, _) if left == right => Some(left),
            (Xor, _) if left == right => Some(self.word(0)),
            (Sub, _) if self.as_offset(left).0 == self.as_offset(right).0 => {
                Some(self.word(self.as_offset(left).1.wrapping_sub(self.as_offset(right).1)))
            }
            (Sub, Some((Add | AddChecked, a, b))) | (Xor, Some((Xor, a, b))) if right == a || right == b => {
                Some(if right == a { b } else { a })
            }
            (Add, Some((Sub | SubChecked, a, b))) if right == b => Some(a),
            (Shl | Shr | Sar, _) => {
                let (count, _) = self.as_applied(And, right).filter(|(_, mask)| mask & 63 == 63)?;
                Some(self.binary(opcode, left, count))
            }
            _ => None,
        }
    }

    fn reduce_with_constant(&mut self, opcode: Opcode, left: OpId, constant: i64) -> Option<OpId> {
        let (bounds, bits) = (self.bounds(left), constant as u64);
        Some(match (opcode, constant) {
            (Add | Xor, 0) | (Mul, 1) => left,
            (Mul | And, 0) | (Or, -1) => self.word(constant),
            (And, _) if bounds.zeros | bits == !0 => left,
            (Or, _) if bits & !bounds.ones == 0 => left,
            (Shl | Shr | Sar, _) if bits.is_multiple_of(64) => left,
            (Sub, _) => self.binary_with(Add, left, constant.wrapping_neg()),
            (Mul, -1) => self.negate(left),
            (Mul, _) if bits.is_power_of_two() => self.binary_with(Shl, left, bits.ilog2().into()),
            (Xor, 1) if self.is_invertible(left) => self.invert(left),
            (Add, _) => {
                let (base, offset) = Some(self.as_offset(left)).filter(|parts| parts.0 != left)?;
                self.binary_with(Add, base, offset.wrapping_add(constant))
            }
            (Mul | And | Or | Xor, _) => {
                let (base, inner) = self.as_applied(opcode, left)?;
                self.binary_with(opcode, base, opcode.evaluate(&[inner as u64, bits])? as i64)
            }
            (Shl | Shr | Sar, 1..64) => return self.reduce_shift(opcode, left, constant),
            _ => return None,
        })
    }

    fn reduce_shift(&mut self, opcode: Opcode, left: OpId, count: i64) -> Option<OpId> {
        let (inner, base, inner_count) = self.as_binary(left)?;
        let inner_count = self.number_of(inner_count).filter(|count| (1..64).contains(count))?;
        match (opcode, inner) {
            _ if opcode == inner && count + inner_count < 64 => {
                Some(self.binary_with(opcode, base, count + inner_count))
            }
            (Sar, Shl) if count == inner_count => {
                self.bounds(base).is_within(Bounds::signed(64 - count as u32)).then_some(base)
            }
            (Shr, Shl) if count == inner_count => {
                Some(self.binary_with(And, base, (u64::MAX >> count) as i64))
            }
            _ => None,
        }
    }

    fn reduce_equality(&mut self, opcode: Opcode, left: OpId, constant: i64) -> Option<OpId> {
        if self.bounds(left).is_within(Bounds::TRUTH) && matches!(constant, 0 | 1) {
            let is_identity = (opcode == Eq) == (constant == 1);
            if is_identity || self.is_invertible(left) {
                return Some(if is_identity { left } else { self.invert(left) });
            }
        }
        if let Known { role: Role::Box, kind: Some(value::INT), unboxed: Some(number), .. } =
            *self.known(left)
            && constant & 1 == 1
        {
            // The constant is a tagged integer. An integer that small is never put in a box, so the words are equal
            // just if the numbers are.
            return Some(self.binary_with(opcode, number, constant >> 1));
        }
        match self.as_binary(left)? {
            (Sub | Xor, a, b) if constant == 0 => Some(self.binary(opcode, a, b)),
            _ => None,
        }
    }

    fn reduce_float(&mut self, opcode: Opcode, left: OpId, constant: f64) -> Option<OpId> {
        let is_power_of_two = |number: f64| number.is_normal() && number.to_bits() << 12 == 0;
        match opcode {
            FMul | FDiv if constant == 1.0 => Some(left),
            FSub if constant.to_bits() == 0 => Some(left),
            FDiv if is_power_of_two(constant) && is_power_of_two(constant.recip()) => {
                let reciprocal = self.constant(Type::Float, constant.recip().to_bits());
                Some(self.binary(FMul, left, reciprocal))
            }
            _ => None,
        }
    }

    pub fn negate(&mut self, value: OpId) -> OpId {
        let zero = self.word(0);
        self.binary(Sub, zero, value)
    }

    /// `flt` and `fle` have no opposite, because of NaNs.
    fn is_invertible(&self, value: OpId) -> bool {
        matches!(self.ops[value.index()].opcode, Eq | Ne | Lt | Le | ULt | ULe | FEq | FNe)
    }

    fn invert(&mut self, comparison: OpId) -> OpId {
        let op = &self.ops[comparison.index()];
        let (left, right) = (op.args[0], op.args[1]);
        match op.opcode {
            Eq => self.binary(Ne, left, right),
            Ne => self.binary(Eq, left, right),
            Lt => self.binary(Le, right, left),
            Le => self.binary(Lt, right, left),
            ULt => self.binary(ULe, right, left),
            ULe => self.binary(ULt, right, left),
            FEq => self.binary(FNe, left, right),
            _ => self.binary(FEq, left, right),
        }
    }
}
