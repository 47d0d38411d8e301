//! The operations that set or read an exponent, and those that step to a neighbouring number.

use minipy_core::runtime::errors::PyResult;

use crate::arithmetic::{Calculator, Rounding, rescale};
use crate::number::{FAR, Number};
use crate::signals::{CLAMPED, DIVISION_BY_ZERO, INEXACT, OVERFLOW, ROUNDED, SUBNORMAL, UNDERFLOW};

/// The value of an operand that must be a whole number with an exponent of zero, within `limit` of zero.
pub(super) fn small_whole(number: &Number, limit: i64) -> Option<i64> {
    let coefficient = &number.coefficient;
    if !number.is_finite() || number.exponent != 0 || coefficient.compare(&(limit as u64).into()).is_gt() {
        return None;
    }
    let magnitude = coefficient.as_word()? as i64;
    Some(if number.is_negative { -magnitude } else { magnitude })
}

impl Calculator {
    /// Gives a finite number another exponent, and notes any rounding.
    fn rescale(&mut self, a: &Number, exponent: i64) -> PyResult<Number> {
        let (result, is_inexact) = rescale(a, exponent, self.rounding)?;
        self.conditions |= if exponent > a.exponent && !a.is_zero() { ROUNDED } else { 0 };
        self.conditions |= if is_inexact { INEXACT } else { 0 };
        Ok(result)
    }

    pub(crate) fn quantize(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        } else if a.is_infinite() || b.is_infinite() {
            return if a.kind == b.kind { Ok(a.clone()) } else { self.invalid() };
        }
        let fits = |number: &Number| {
            number.is_zero()
                || (number.adjusted() - b.exponent < self.precision && number.adjusted() <= self.emax)
        };
        if !(self.etiny()..=self.emax).contains(&b.exponent) || !fits(a) {
            return self.invalid();
        }
        let mut trial = *self;
        let result = trial.rescale(a, b.exponent)?;
        if !fits(&result) {
            return self.invalid();
        }
        *self = trial;
        self.round(result)
    }

    pub(crate) fn integral_exact(&mut self, a: &Number) -> PyResult<Number> {
        if a.is_nan() {
            self.propagate(&[a])
        } else if a.exponent >= 0 {
            Ok(a.clone())
        } else {
            self.rescale(a, 0)
        }
    }

    pub(crate) fn integral_value(&mut self, a: &Number) -> PyResult<Number> {
        let result = self.integral_exact(a);
        self.conditions &= !(INEXACT | ROUNDED);
        result
    }

    pub(crate) fn normalize(&mut self, a: &Number) -> PyResult<Number> {
        if a.is_nan() {
            return self.propagate(&[a]);
        }
        Ok(match self.round(a.clone())? {
            number if number.is_infinite() => number,
            number if number.is_zero() => Number::zero(number.is_negative, 0),
            number => number.stripped(self.greatest_exponent() - number.exponent),
        })
    }

    pub(crate) fn logb(&mut self, a: &Number) -> PyResult<Number> {
        if a.is_nan() {
            self.propagate(&[a])
        } else if a.is_infinite() || a.is_zero() {
            self.conditions |= if a.is_zero() { DIVISION_BY_ZERO } else { 0 };
            Ok(Number::infinity(a.is_zero()))
        } else {
            self.round(a.adjusted().into())
        }
    }

    pub(crate) fn scaleb(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        }
        match small_whole(b, 2 * (self.emax + self.precision)) {
            None => self.invalid(),
            Some(_) if a.is_infinite() => Ok(a.clone()),
            Some(places) => {
                self.round(Number { exponent: (a.exponent + places).clamp(-FAR, FAR), ..a.clone() })
            }
        }
    }

    /// The nearest number on one side, with no signal unless the operand is a signalling NaN.
    fn neighbour(&mut self, a: &Number, is_below: bool) -> PyResult<Number> {
        if a.is_nan() {
            return self.propagate(&[a]);
        } else if a.is_infinite() {
            return if a.is_negative == is_below { Ok(a.clone()) } else { self.largest(a.is_negative) };
        }
        let rounding = if is_below { Rounding::Floor } else { Rounding::Ceiling };
        let mut quiet = Calculator { rounding, conditions: 0, ..*self };
        let rounded = quiet.round(a.clone())?;
        if quiet.conditions & INEXACT != 0 {
            return Ok(rounded);
        }
        quiet.add(&rounded, &Number::finite(is_below, 1.into(), self.etiny() - 1))
    }

    pub(crate) fn next_minus(&mut self, a: &Number) -> PyResult<Number> {
        self.neighbour(a, true)
    }

    pub(crate) fn next_plus(&mut self, a: &Number) -> PyResult<Number> {
        self.neighbour(a, false)
    }

    pub(crate) fn next_toward(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        }
        let order = a.compare(b)?;
        if order.is_eq() {
            return Ok(a.with_sign(b.is_negative));
        }
        let result = self.neighbour(a, order.is_gt())?;
        if result.is_infinite() {
            self.conditions |= OVERFLOW | INEXACT | ROUNDED;
        } else if result.adjusted() < self.emin {
            self.conditions |= UNDERFLOW | SUBNORMAL | INEXACT | ROUNDED;
            self.conditions |= if result.is_zero() { CLAMPED } else { 0 };
        }
        Ok(result)
    }
}
