//! The part of the `strength` pass that replaces divisions by shifts and multiplications.
//!
//! The multipliers follow Granlund and Montgomery, "Division by Invariant Integers using Multiplication".

use super::bounds::Bounds;
use super::pipeline::{Optimiser, Stage};
use crate::ir::OpId;
use crate::ir::Opcode::{self, *};

/// A dividend of this many bits has a multiplier that is a 32-bit immediate, and a product that fits in a word.
pub const SMALL_BITS: u32 = 30;

impl Optimiser<'_> {
    pub fn reduce_division(&mut self, opcode: Opcode, dividend: OpId, divisor: OpId) -> Option<OpId> {
        let gives_remainder = matches!(opcode, Rem | URem | FloorMod);
        let (top, bottom) = (self.bounds(dividend), self.bounds(divisor));
        if top.low >= 0 && top.high < bottom.low {
            return Some(if gives_remainder { dividend } else { self.word(0) });
        }
        if top.low >= 0 && bottom.low >= 0 && !matches!(opcode, UDiv | URem) {
            return Some(self.binary(if gives_remainder { URem } else { UDiv }, dividend, divisor));
        }
        let constant = self.number_of(divisor)?;
        let is_power_of_two = constant > 0 && (constant as u64).is_power_of_two();
        Some(match (opcode, constant) {
            (_, 1) if gives_remainder => self.word(0),
            (_, 1) => dividend,
            (UDiv, _) if is_power_of_two => self.binary_with(Shr, dividend, constant.ilog2().into()),
            (FloorDiv, _) if is_power_of_two => self.binary_with(Sar, dividend, constant.ilog2().into()),
            (URem | FloorMod, _) if is_power_of_two => self.binary_with(And, dividend, constant - 1),
            (Rem, ..=-1) => self.binary_with(Rem, dividend, constant.checked_neg()?),
            (Div, ..=-1) => {
                let quotient = self.binary_with(Div, dividend, constant.checked_neg()?);
                self.negate(quotient)
            }
            // The first stage keeps the division whole, as the second could not derive its bounds from the
            // multiplications and shifts.
            _ if self.stage == Stage::First || constant < 2 => return None,
            (Div, _) => self.signed_quotient(dividend, constant as u64),
            (UDiv, _) => self.unsigned_quotient(dividend, constant as u64),
            (FloorDiv, _) => {
                // For a negative dividend, the floor of x / d is !(!x / d).
                let sign = self.binary_with(Sar, dividend, 63);
                let magnitude = self.binary(Xor, dividend, sign);
                let quotient = self.natural_quotient(magnitude, constant as u64);
                self.binary(Xor, quotient, sign)
            }
            _ => {
                let division = match opcode {
                    Rem => Div,
                    URem => UDiv,
                    _ => FloorDiv,
                };
                let quotient = self.binary(division, dividend, divisor);
                let product = self.binary(Mul, quotient, divisor);
                self.binary(Sub, dividend, product)
            }
        })
    }

    /// For a dividend below 2^63.
    fn natural_quotient(&mut self, dividend: OpId, divisor: u64) -> OpId {
        if self.bounds(dividend).is_within(Bounds::between(0, (1 << SMALL_BITS) - 1))
            && divisor >> SMALL_BITS == 0
        {
            let (multiplier, shift) = reciprocal(divisor, SMALL_BITS);
            let product = self.binary_with(Mul, dividend, multiplier);
            return self.binary_with(Shr, product, i64::from(SMALL_BITS) + 1 + shift);
        }
        let (multiplier, shift) = reciprocal(divisor, 63);
        let high = self.binary_with(UMulHigh, dividend, multiplier);
        self.binary_with(Shr, high, shift)
    }

    fn unsigned_quotient(&mut self, dividend: OpId, divisor: u64) -> OpId {
        if self.bounds(dividend).low >= 0 {
            return self.natural_quotient(dividend, divisor);
        }
        // The multiplier has 65 bits, and only the low 64 are multiplied. The top bit stands for adding the
        // dividend, which could overflow, so `(dividend + high) / 2` is computed as `(dividend - high) / 2 + high`.
        let (multiplier, shift) = reciprocal(divisor, 64);
        let high = self.binary_with(UMulHigh, dividend, multiplier);
        let difference = self.binary(Sub, dividend, high);
        let half = self.binary_with(Shr, difference, 1);
        let sum = self.binary(Add, half, high);
        self.binary_with(Shr, sum, shift)
    }

    fn signed_quotient(&mut self, dividend: OpId, divisor: u64) -> OpId {
        // The multiplier's top bit is set, so a signed multiplication takes it for 2^64 less than it is. Adding the
        // dividend to the high word corrects that.
        let (multiplier, shift) = reciprocal(divisor, 63);
        let high = self.binary_with(MulHigh, dividend, multiplier);
        let sum = self.binary(Add, high, dividend);
        let floor = self.binary_with(Sar, sum, shift);
        let sign = self.binary_with(Sar, dividend, 63);
        self.binary(Sub, floor, sign)
    }
}

/// The low word of the multiplier that divides numbers of `bits` bits, and the shift to follow it.
fn reciprocal(divisor: u64, bits: u32) -> (i64, i64) {
    let shift = (divisor - 1).ilog2();
    (((1u128 << (bits + shift + 1)) / u128::from(divisor) + 1) as i64, shift.into())
}
