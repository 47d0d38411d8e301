//! `exp`, `ln` and `log10`, and the correct rounding of a result that can only be approximated.
//!
//! This is Ziv's method: if both ends of an approximation's interval round alike, the true value does too, and
//! otherwise more digits are tried.

use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;

use crate::arithmetic::approximations::{self, rough_exponent};
use crate::arithmetic::{Calculator, Rounding};
use crate::natural::Natural;
use crate::number::{FAR, Number};

/// How many digits beyond the precision the first approximation has.
pub(super) const FIRST_GUARD: i64 = 6;

impl Calculator {
    /// Rounds an inexact result from an approximation with `guard` spare digits, if that is close enough.
    pub(super) fn try_rounding(
        &mut self,
        guard: i64,
        approximate: &dyn Fn(i64) -> PyResult<Number>,
    ) -> PyResult<Option<Number>> {
        let digits = self.precision + guard;
        let estimate = approximate(digits)?;
        // With this many digits it errs by less than ten units, and dropping the rest adds one.
        let exponent = estimate.adjusted() - digits;
        let (middle, margin) = (estimate.coefficient_at(exponent)?, Natural::from(12));
        let (mut below, mut above) = (*self, *self);
        let bound = |coefficient: Natural| {
            Number::finite(estimate.is_negative, coefficient.marked_inexact(), exponent)
        };
        let (low, high) =
            (below.round(bound(middle.minus(&margin)))?, above.round(bound(middle.plus(&margin)?))?);
        if below.conditions != above.conditions || low.compare_total(&high)?.is_ne() {
            return Ok(None);
        }
        *self = below;
        Ok(Some(low))
    }

    /// Rounds a result that lies on no boundary between roundings.
    pub(super) fn round_inexact(
        &mut self,
        approximate: &dyn Fn(i64) -> PyResult<Number>,
    ) -> PyResult<Number> {
        let mut guard = FIRST_GUARD;
        loop {
            if let Some(result) = self.try_rounding(guard, approximate)? {
                return Ok(result);
            }
            check_interrupt()?;
            guard = 2 * guard + self.precision / 4;
        }
    }

    /// The rounded exponential, with the given sign, if it is out of range or very close to 1. A few correct digits
    /// of `x`, which is not zero, are enough to tell.
    pub(super) fn extreme_exp(&mut self, x: &Number, is_negative: bool) -> PyResult<Option<Number>> {
        let exponent = rough_exponent(x) * (1.0 - 1e-6);
        let (coefficient, exponent) = if exponent > self.emax as f64 + 2.0 {
            (1.into(), FAR)
        } else if exponent < self.etiny() as f64 - 2.0 {
            (1.into(), -FAR)
        } else if x.adjusted() < -self.precision - 3 {
            let (places, unit) = (self.precision + 2, Natural::power_of_ten(self.precision + 2)?);
            (if x.is_negative { unit.minus(&1.into()) } else { unit.marked_inexact() }, -places)
        } else {
            return Ok(None);
        };
        self.round(Number::finite(is_negative, coefficient, exponent)).map(Some)
    }

    pub(crate) fn exp(&mut self, a: &Number) -> PyResult<Number> {
        if a.is_nan() {
            return self.propagate(&[a]);
        } else if a.is_infinite() {
            return Ok(if a.is_negative { 0.into() } else { a.clone() });
        } else if a.is_zero() {
            return Ok(1.into());
        }
        self.rounding_by(Rounding::HalfEven, |this| match this.extreme_exp(a, false)? {
            Some(result) => Ok(result),
            None => this.round_inexact(&|digits| approximations::exp(a, digits)),
        })
    }

    fn logarithm(&mut self, a: &Number, is_decimal: bool) -> PyResult<Number> {
        if a.is_nan() {
            return self.propagate(&[a]);
        } else if a.is_negative && !a.is_zero() {
            return self.invalid();
        } else if a.is_zero() || a.is_infinite() {
            return Ok(Number::infinity(a.is_zero()));
        }
        let approximate = if is_decimal { approximations::log10 } else { approximations::ln };
        let is_power_of_ten = a.stripped(FAR).coefficient.as_word() == Some(1);
        self.rounding_by(Rounding::HalfEven, |this| match a.adjusted() {
            tens if is_power_of_ten && is_decimal => this.round(tens.into()),
            0 if is_power_of_ten => Ok(0.into()),
            _ => this.round_inexact(&|digits| approximate(a, digits)),
        })
    }

    pub(crate) fn ln(&mut self, a: &Number) -> PyResult<Number> {
        self.logarithm(a, false)
    }

    pub(crate) fn log10(&mut self, a: &Number) -> PyResult<Number> {
        self.logarithm(a, true)
    }
}
