//! A decimal number as the arithmetic sees it, and how such numbers are ordered.

use std::cmp::Ordering;

use minipy_core::runtime::errors::PyResult;
use tracewright::Traced;

use crate::natural::Natural;

/// An exponent beyond every context's range. A few may be added to it without overflow.
pub(crate) const FAR: i64 = 4_000_000_000_000_000_000;

/// In the order of `compare_total`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Traced)]
pub(crate) enum Kind {
    Finite,
    Infinite,
    Signalling,
    Quiet,
}

/// A NaN's coefficient is its payload. Only a finite number has an exponent other than zero.
#[derive(Clone)]
pub(crate) struct Number {
    pub(crate) kind: Kind,
    pub(crate) is_negative: bool,
    pub(crate) coefficient: Natural,
    pub(crate) exponent: i64,
}

impl From<i64> for Number {
    #[inline]
    fn from(number: i64) -> Number {
        Number::finite(number < 0, number.unsigned_abs().into(), 0)
    }
}

impl Number {
    #[inline]
    pub(crate) fn finite(is_negative: bool, coefficient: Natural, exponent: i64) -> Number {
        Number { kind: Kind::Finite, is_negative, coefficient, exponent }
    }

    pub(crate) fn zero(is_negative: bool, exponent: i64) -> Number {
        Number::finite(is_negative, Natural::zero(), exponent)
    }

    pub(crate) fn infinity(is_negative: bool) -> Number {
        Number { kind: Kind::Infinite, ..Number::zero(is_negative, 0) }
    }

    pub(crate) fn nan() -> Number {
        Number { kind: Kind::Quiet, ..Number::zero(false, 0) }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub(crate) fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    pub(crate) fn is_nan(&self) -> bool {
        self.kind >= Kind::Signalling
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.is_finite() && (self.is_zero() || self.exponent + self.coefficient.trailing_zeros() >= 0)
    }

    /// Whether it is a whole number, and odd.
    pub(crate) fn is_odd(&self) -> bool {
        self.is_finite()
            && self.exponent + self.coefficient.trailing_zeros() == 0
            && self.coefficient.shifted_right(-self.exponent).is_odd()
    }

    /// The exponent of the first digit.
    #[inline]
    pub(crate) fn adjusted(&self) -> i64 {
        self.exponent + self.coefficient.digit_count() - 1
    }

    pub(crate) fn with_sign(&self, is_negative: bool) -> Number {
        Number { is_negative, ..self.clone() }
    }

    /// The same value with up to `most` fewer zeros at the end of its coefficient.
    pub(crate) fn stripped(&self, most: i64) -> Number {
        let zeros = self.coefficient.trailing_zeros().min(most).max(0);
        Number::finite(self.is_negative, self.coefficient.shifted_right(zeros), self.exponent + zeros)
    }

    /// The coefficient that goes with another exponent. Digits that do not fit are dropped.
    #[inline]
    pub(crate) fn coefficient_at(&self, exponent: i64) -> PyResult<Natural> {
        self.coefficient.shifted(self.exponent - exponent)
    }

    /// Neither is a NaN.
    pub(crate) fn compare_magnitude(&self, other: &Number) -> PyResult<Ordering> {
        if !self.is_finite() || !other.is_finite() {
            return Ok(self.kind.cmp(&other.kind));
        } else if self.is_zero() || other.is_zero() {
            return Ok(other.is_zero().cmp(&self.is_zero()));
        } else if self.adjusted() != other.adjusted() {
            return Ok(self.adjusted().cmp(&other.adjusted()));
        }
        let exponent = self.exponent.min(other.exponent);
        Ok(self.coefficient_at(exponent)?.compare(&other.coefficient_at(exponent)?))
    }

    /// Neither is a NaN.
    pub(crate) fn compare(&self, other: &Number) -> PyResult<Ordering> {
        if self.is_zero() && other.is_zero() {
            return Ok(Ordering::Equal);
        }
        Ok(self.with_signs(other, self.compare_magnitude(other)?))
    }

    /// Orders all numbers, with NaNs and the several forms of one value.
    pub(crate) fn compare_total(&self, other: &Number) -> PyResult<Ordering> {
        let magnitudes = if self.is_finite() && other.is_finite() {
            self.compare_magnitude(other)?.then(self.exponent.cmp(&other.exponent))
        } else {
            self.kind.cmp(&other.kind).then(self.coefficient.compare(&other.coefficient))
        };
        Ok(self.with_signs(other, magnitudes))
    }

    fn with_signs(&self, other: &Number, magnitudes: Ordering) -> Ordering {
        let alike = if self.is_negative { magnitudes.reverse() } else { magnitudes };
        other.is_negative.cmp(&self.is_negative).then(alike)
    }

    pub(crate) fn has_same_quantum(&self, other: &Number) -> bool {
        (self.is_nan() && other.is_nan()) || (self.kind == other.kind && self.exponent == other.exponent)
    }
}
