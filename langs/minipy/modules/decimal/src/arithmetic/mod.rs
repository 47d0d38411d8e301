//! The operations of the General Decimal Arithmetic specification. This file has the rounding that they share.
//!
//! An operation works out its result exactly, or with enough digits and a mark that more follow, and hands that to
//! [`Calculator::round`]. It raises no signal itself, but notes the conditions that it meets.

mod approximations;
mod basic;
mod digits;
mod exponents;
mod powers;
mod transcendental;

use minipy_core::runtime::errors::PyResult;
use tracewright::{Traced, traced};

use crate::natural::{Dropped, Natural};
use crate::number::{Kind, Number};
use crate::signals::{CLAMPED, INEXACT, INVALID_OPERATION, OVERFLOW, ROUNDED, SUBNORMAL, UNDERFLOW};

pub(crate) const MAX_PREC: i64 = 999_999_999_999_999_999;
pub(crate) const MAX_EMAX: i64 = MAX_PREC;
pub(crate) const MIN_EMIN: i64 = -MAX_PREC;

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(crate) enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    ZeroFiveUp,
}

/// Whether a coefficient grows by one when digits that are not all zeros are dropped from it.
///
/// `past_half` has the sign of what was dropped less half a unit, and `kept` ends in the last digit that is left.
#[traced]
#[inline]
pub(crate) fn rounds_away(rounding: Rounding, is_negative: bool, kept: i64, past_half: i64) -> bool {
    match rounding {
        Rounding::Up => true,
        Rounding::Down => false,
        Rounding::Ceiling => !is_negative,
        Rounding::Floor => is_negative,
        Rounding::HalfUp => past_half >= 0,
        Rounding::HalfDown => past_half > 0,
        Rounding::HalfEven => 2 * past_half + (kept & 1) > 0,
        Rounding::ZeroFiveUp => kept % 5 == 0,
    }
}

/// A finite number with another exponent, and whether its value has changed.
pub(crate) fn rescale(number: &Number, exponent: i64, rounding: Rounding) -> PyResult<(Number, bool)> {
    let (mut kept, places) = (number.coefficient_at(exponent)?, exponent - number.exponent);
    let dropped = if places > 0 { number.coefficient.dropped(places) } else { Dropped::Nothing };
    let (is_inexact, past_half) = (dropped != Dropped::Nothing, dropped as i64 - Dropped::Half as i64);
    if is_inexact && rounds_away(rounding, number.is_negative, kept.limb(0) as i64, past_half) {
        kept = kept.plus_word(1)?;
    }
    Ok((Number::finite(number.is_negative, kept, exponent), is_inexact))
}

/// A context's settings, and the conditions that one operation has met.
#[derive(Clone, Copy)]
pub(crate) struct Calculator {
    pub(crate) precision: i64,
    pub(crate) emin: i64,
    pub(crate) emax: i64,
    pub(crate) rounding: Rounding,
    pub(crate) clamps: bool,
    pub(crate) conditions: u32,
}

impl Calculator {
    /// It rounds nothing that a `Decimal` can hold.
    pub(crate) const WIDEST: Calculator = Calculator {
        precision: MAX_PREC,
        emin: MIN_EMIN,
        emax: MAX_EMAX,
        rounding: Rounding::HalfEven,
        clamps: false,
        conditions: 0,
    };

    /// The least exponent of any result.
    pub(crate) const fn etiny(&self) -> i64 {
        self.emin - self.precision + 1
    }

    /// The greatest exponent of a result that has all its digits.
    pub(crate) fn etop(&self) -> i64 {
        self.emax - self.precision + 1
    }

    fn greatest_exponent(&self) -> i64 {
        if self.clamps { self.etop() } else { self.emax }
    }

    pub(crate) fn payload_digits(&self) -> i64 {
        self.precision - i64::from(self.clamps)
    }

    pub(crate) fn is_subnormal(&self, number: &Number) -> bool {
        number.is_finite() && !number.is_zero() && number.adjusted() < self.emin
    }

    pub(crate) fn is_normal(&self, number: &Number) -> bool {
        number.is_finite() && !number.is_zero() && number.adjusted() >= self.emin
    }

    pub(crate) fn class_of(&self, number: &Number) -> String {
        let class = match number.kind {
            Kind::Quiet => return "NaN".into(),
            Kind::Signalling => return "sNaN".into(),
            Kind::Infinite => "Infinity",
            Kind::Finite if number.is_zero() => "Zero",
            Kind::Finite if self.is_subnormal(number) => "Subnormal",
            Kind::Finite => "Normal",
        };
        [if number.is_negative { "-" } else { "+" }, class].concat()
    }

    /// Notes a condition whose result is a NaN.
    pub(crate) fn fail(&mut self, condition: u32) -> PyResult<Number> {
        self.conditions |= condition;
        Ok(Number::nan())
    }

    fn invalid(&mut self) -> PyResult<Number> {
        self.fail(INVALID_OPERATION)
    }

    /// The result of an operation of which at least one operand is a NaN.
    #[cold]
    fn propagate(&mut self, operands: &[&Number]) -> PyResult<Number> {
        let first = |kind| operands.iter().find(|operand| operand.kind == kind);
        let Some(&nan) = first(Kind::Signalling).or(first(Kind::Quiet)) else { return self.invalid() };
        if nan.kind == Kind::Signalling {
            self.conditions |= INVALID_OPERATION;
        }
        self.round(Number { kind: Kind::Quiet, ..nan.clone() })
    }

    /// Runs an operation that has its own way of rounding, whatever the context's.
    fn rounding_by(
        &mut self,
        rounding: Rounding,
        operation: impl FnOnce(&mut Calculator) -> PyResult<Number>,
    ) -> PyResult<Number> {
        let usual = std::mem::replace(&mut self.rounding, rounding);
        let result = operation(self);
        self.rounding = usual;
        result
    }

    fn largest(&self, is_negative: bool) -> PyResult<Number> {
        Ok(Number::finite(is_negative, Natural::nines(self.precision)?, self.etop()))
    }

    fn overflow(&mut self, is_negative: bool) -> PyResult<Number> {
        self.conditions |= OVERFLOW | INEXACT | ROUNDED;
        if rounds_away(self.rounding, is_negative, 9, 1) {
            Ok(Number::infinity(is_negative))
        } else {
            self.largest(is_negative)
        }
    }

    /// Fits a number to the precision and the range of exponents.
    pub(crate) fn round(&mut self, mut number: Number) -> PyResult<Number> {
        if !number.is_finite() {
            number.coefficient = number.coefficient.lowest_digits(self.payload_digits());
            return Ok(number);
        } else if number.is_zero() {
            let exponent = number.exponent.clamp(self.etiny(), self.greatest_exponent());
            self.conditions |= if exponent == number.exponent { 0 } else { CLAMPED };
            return Ok(Number::zero(number.is_negative, exponent));
        }
        let adjusted = number.adjusted();
        if adjusted > self.emax {
            return self.overflow(number.is_negative);
        }
        let (least, is_subnormal) = (adjusted.max(self.emin) - self.precision + 1, adjusted < self.emin);
        self.conditions |= if is_subnormal { SUBNORMAL } else { 0 };
        if number.exponent < least {
            let is_inexact;
            (number, is_inexact) = rescale(&number, least, self.rounding)?;
            self.conditions |= match (is_inexact, is_subnormal) {
                (false, _) => ROUNDED,
                (true, false) => ROUNDED | INEXACT,
                (true, true) if number.is_zero() => ROUNDED | INEXACT | UNDERFLOW | CLAMPED,
                (true, true) => ROUNDED | INEXACT | UNDERFLOW,
            };
            if number.coefficient.digit_count() > self.precision {
                number = number.stripped(1);
                if number.adjusted() > self.emax {
                    return self.overflow(number.is_negative);
                }
            }
        }
        if self.clamps && number.exponent > self.etop() {
            self.conditions |= CLAMPED;
            return Ok(rescale(&number, self.etop(), self.rounding)?.0);
        }
        Ok(number)
    }
}
