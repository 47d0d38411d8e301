//! Sums, products, quotients, remainders, square roots and comparisons.

use std::cmp::Ordering;

use minipy_core::runtime::errors::PyResult;

use crate::arithmetic::{Calculator, Rounding};
use crate::natural::{Dropped, Natural};
use crate::number::{FAR, Kind, Number};
use crate::signals::{DIVISION_BY_ZERO, DIVISION_IMPOSSIBLE, DIVISION_UNDEFINED, INVALID_OPERATION};

impl Calculator {
    pub(crate) fn plus(&mut self, a: &Number) -> PyResult<Number> {
        self.signed(a, a.is_negative)
    }

    pub(crate) fn minus(&mut self, a: &Number) -> PyResult<Number> {
        self.signed(a, !a.is_negative)
    }

    pub(crate) fn abs(&mut self, a: &Number) -> PyResult<Number> {
        self.signed(a, false)
    }

    /// Adds the number, with the given sign, to a positive zero.
    fn signed(&mut self, a: &Number, is_negative: bool) -> PyResult<Number> {
        if a.is_nan() {
            return self.propagate(&[a]);
        }
        self.round(a.with_sign(is_negative && (!a.is_zero() || self.rounding == Rounding::Floor)))
    }

    pub(crate) fn subtract(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.add(a, &b.with_sign(b.is_negative == b.is_nan()))
    }

    pub(crate) fn add(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        } else if a.is_infinite() && b.is_infinite() && a.is_negative != b.is_negative {
            return self.invalid();
        } else if a.is_infinite() || b.is_infinite() {
            return Ok(if a.is_infinite() { a } else { b }.clone());
        }
        let (high, mut low) = if a.exponent < b.exponent { (b, a) } else { (a, b) };
        // A term that lies wholly below this place affects the rounding only by its sign.
        let floor = (high.exponent - 1).min(high.adjusted() - self.precision - 2);
        let stand_in;
        if !high.is_zero() && low.adjusted() < floor {
            stand_in = Number::finite(low.is_negative, u64::from(!low.is_zero()).into(), floor);
            low = &stand_in;
        }
        let aligned = high.coefficient_at(low.exponent)?;
        let (sum, is_negative) = if high.is_negative == low.is_negative {
            (aligned.plus(&low.coefficient)?, high.is_negative)
        } else {
            match aligned.distance(&low.coefficient) {
                (zero, _) if zero.is_zero() => (zero, self.rounding == Rounding::Floor),
                (difference, is_reversed) => (difference, high.is_negative != is_reversed),
            }
        };
        self.round(Number::finite(is_negative, sum, low.exponent))
    }

    pub(super) fn exact_product(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        let is_negative = a.is_negative != b.is_negative;
        if a.is_finite() && b.is_finite() {
            Ok(Number::finite(is_negative, a.coefficient.times(&b.coefficient)?, a.exponent + b.exponent))
        } else if a.is_nan() || b.is_nan() {
            self.propagate(&[a, b])
        } else if a.is_zero() || b.is_zero() {
            self.invalid()
        } else {
            Ok(Number::infinity(is_negative))
        }
    }

    pub(crate) fn multiply(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        let product = self.exact_product(a, b)?;
        self.round(product)
    }

    pub(crate) fn fma(&mut self, a: &Number, b: &Number, c: &Number) -> PyResult<Number> {
        let product = self.exact_product(a, b)?;
        if self.conditions & INVALID_OPERATION != 0 { Ok(product) } else { self.add(&product, c) }
    }

    /// The quotient, if the divisor is zero or an operand is not finite.
    fn special_quotient(&mut self, a: &Number, b: &Number, is_whole: bool) -> PyResult<Option<Number>> {
        let is_negative = a.is_negative != b.is_negative;
        Ok(Some(match (a.kind, b.kind) {
            (Kind::Finite, Kind::Finite) if !b.is_zero() => return Ok(None),
            (Kind::Finite, Kind::Finite) if a.is_zero() => self.fail(DIVISION_UNDEFINED)?,
            (Kind::Finite, Kind::Finite) => {
                self.conditions |= DIVISION_BY_ZERO;
                Number::infinity(is_negative)
            }
            (Kind::Infinite, Kind::Infinite) => self.invalid()?,
            (Kind::Infinite, Kind::Finite) => Number::infinity(is_negative),
            (Kind::Finite, Kind::Infinite) if is_whole => Number::zero(is_negative, 0),
            (Kind::Finite, Kind::Infinite) => self.round(Number::zero(is_negative, -FAR))?,
            _ => self.propagate(&[a, b])?,
        }))
    }

    pub(crate) fn divide(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.special_quotient(a, b, false)? {
            return Ok(result);
        }
        let (is_negative, ideal) = (a.is_negative != b.is_negative, a.exponent - b.exponent);
        let (x, y) = (&a.coefficient, &b.coefficient);
        let attempt =
            |shift: i64| x.shifted_left(shift.max(0))?.divided_by(&y.shifted_left((-shift).max(0))?);
        // A quotient that ends at all ends within the second shift, as the divisor has fewer factors of 2 or 5.
        let (full, enough) = (y.digit_count() - x.digit_count() + self.precision + 1, 4 * y.digit_count());
        let mut shift = if full > 2 * enough + 100 { enough } else { full };
        let (mut quotient, mut rest) = attempt(shift)?;
        if shift != full && !rest.is_zero() {
            (shift, (quotient, rest)) = (full, attempt(full)?);
        }
        self.round(match rest.is_zero() {
            true if a.is_zero() => Number::zero(is_negative, ideal),
            true => Number::finite(is_negative, quotient, ideal - shift).stripped(shift),
            false => Number::finite(is_negative, quotient.marked_inexact(), ideal - shift),
        })
    }

    /// The whole quotient and the exact remainder of finite numbers, unless the quotient has too many digits.
    fn whole_division(&self, a: &Number, b: &Number, is_nearest: bool) -> PyResult<Option<(Number, Number)>> {
        let (exponent, gap) = (a.exponent.min(b.exponent), a.adjusted() - b.adjusted());
        let (quotient, rest, is_negative) = if gap < -1 || a.is_zero() {
            (Natural::zero(), a.coefficient_at(exponent)?, a.is_negative)
        } else if gap > self.precision {
            return Ok(None);
        } else {
            let divisor = b.coefficient_at(exponent)?;
            let (quotient, rest) = a.coefficient_at(exponent)?.divided_by(&divisor)?;
            if is_nearest && rest.plus(&rest)?.plus_word(quotient.is_odd().into())?.compare(&divisor).is_gt()
            {
                (quotient.plus_word(1)?, divisor.minus(&rest), !a.is_negative)
            } else {
                (quotient, rest, a.is_negative)
            }
        };
        let quotient = Number::finite(a.is_negative != b.is_negative, quotient, 0);
        let fits = quotient.coefficient.digit_count() <= self.precision;
        Ok(fits.then(|| (quotient, Number::finite(is_negative, rest, exponent))))
    }

    pub(crate) fn divide_int(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.special_quotient(a, b, true)? {
            return Ok(result);
        }
        match self.whole_division(a, b, false)? {
            Some((quotient, _)) => self.round(quotient),
            None => self.fail(DIVISION_IMPOSSIBLE),
        }
    }

    fn any_remainder(&mut self, a: &Number, b: &Number, is_nearest: bool) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        } else if a.is_infinite() || b.is_zero() {
            return self.fail(if a.is_zero() { DIVISION_UNDEFINED } else { INVALID_OPERATION });
        } else if b.is_infinite() {
            return self.round(a.clone());
        }
        match self.whole_division(a, b, is_nearest)? {
            Some((_, rest)) => self.round(rest),
            None => self.fail(DIVISION_IMPOSSIBLE),
        }
    }

    pub(crate) fn remainder(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.any_remainder(a, b, false)
    }

    pub(crate) fn remainder_near(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.any_remainder(a, b, true)
    }

    pub(crate) fn divmod(&mut self, a: &Number, b: &Number) -> PyResult<(Number, Number)> {
        if let Some(quotient) = self.special_quotient(a, b, true)? {
            return Ok((quotient, self.remainder(a, b)?));
        }
        match self.whole_division(a, b, false)? {
            Some((quotient, rest)) => Ok((self.round(quotient)?, self.round(rest)?)),
            None => Ok((self.fail(DIVISION_IMPOSSIBLE)?, Number::nan())),
        }
    }

    pub(crate) fn sqrt(&mut self, a: &Number) -> PyResult<Number> {
        let ideal = a.exponent.div_euclid(2);
        if a.is_nan() {
            return self.propagate(&[a]);
        } else if a.is_zero() {
            return self.round(Number::zero(a.is_negative, ideal));
        } else if a.is_negative {
            return self.invalid();
        } else if a.is_infinite() {
            return Ok(a.clone());
        }
        let square = a.coefficient_at(2 * ideal)?;
        let mut shift = self.precision + 1 - (square.digit_count() + 1) / 2;
        // An exact root needs no more digits than the square has, however high the precision.
        let (mut root, mut is_exact) = square.shifted_right(-2 * shift.min(0)).square_root()?;
        if shift < 0 {
            is_exact &= square.dropped(-2 * shift) == Dropped::Nothing;
        } else if is_exact {
            shift = 0;
        } else {
            (root, _) = square.shifted_left(2 * shift)?.square_root()?;
        }
        let root = Number::finite(false, if is_exact { root } else { root.marked_inexact() }, ideal - shift);
        self.rounding_by(Rounding::HalfEven, |this| this.round(root))
    }

    pub(crate) fn compare(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() { self.propagate(&[a, b]) } else { Ok((a.compare(b)? as i64).into()) }
    }

    pub(crate) fn compare_signal(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.conditions |= if a.is_nan() || b.is_nan() { INVALID_OPERATION } else { 0 };
        self.compare(a, b)
    }

    pub(crate) fn compare_total(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        Ok((a.compare_total(b)? as i64).into())
    }

    pub(crate) fn compare_total_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.compare_total(&a.with_sign(false), &b.with_sign(false))
    }

    pub(crate) fn copy_sign(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        Ok(a.with_sign(b.is_negative))
    }

    /// The operand that is `wanted` against the other. A number wins over a quiet NaN.
    fn extreme(&mut self, a: &Number, b: &Number, wanted: Ordering, by_magnitude: bool) -> PyResult<Number> {
        let is_first = match (a.kind, b.kind) {
            (Kind::Quiet, _) if !b.is_nan() => false,
            (_, Kind::Quiet) if !a.is_nan() => true,
            _ if a.is_nan() || b.is_nan() => return self.propagate(&[a, b]),
            _ if by_magnitude => a.compare_magnitude(b)?.then(a.compare_total(b)?) == wanted,
            _ => a.compare_total(b)? == wanted,
        };
        self.round(if is_first { a } else { b }.clone())
    }

    pub(crate) fn max(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.extreme(a, b, Ordering::Greater, false)
    }

    pub(crate) fn min(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.extreme(a, b, Ordering::Less, false)
    }

    pub(crate) fn max_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.extreme(a, b, Ordering::Greater, true)
    }

    pub(crate) fn min_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.extreme(a, b, Ordering::Less, true)
    }
}
