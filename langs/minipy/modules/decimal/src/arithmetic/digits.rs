//! The operations on the digits of a coefficient: logical ones, shifts and rotations.

use minipy_core::runtime::errors::PyResult;

use crate::arithmetic::Calculator;
use crate::arithmetic::exponents::small_whole;
use crate::natural::Natural;
use crate::number::Number;

/// Whether the number is written with nothing but zeros and ones.
fn is_logical(number: &Number) -> PyResult<bool> {
    let is_plain = number.is_finite() && !number.is_negative && number.exponent == 0;
    Ok(is_plain && number.coefficient.digits()?.iter().all(|&digit| digit <= b'1'))
}

impl Calculator {
    /// `results` has the digit for each sum of two digits.
    fn logical(&mut self, a: &Number, b: &Number, results: &[u8; 3]) -> PyResult<Number> {
        if !is_logical(a)? || !is_logical(b)? {
            return self.invalid();
        }
        let mut digits = a.coefficient.plus(&b.coefficient)?.lowest_digits(self.precision).digits()?;
        digits.iter_mut().for_each(|digit| *digit = results[usize::from(*digit - b'0')]);
        Ok(Number::finite(false, Natural::from_digits(&digits)?, 0))
    }

    pub(crate) fn logical_and(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, b"001")
    }

    pub(crate) fn logical_or(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, b"011")
    }

    pub(crate) fn logical_xor(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, b"010")
    }

    pub(crate) fn logical_invert(&mut self, a: &Number) -> PyResult<Number> {
        if !is_logical(a)? {
            return self.invalid();
        }
        let (ones, _) = Natural::nines(self.precision)?.divided_by_limb(9);
        Ok(Number::finite(false, ones.minus(&a.coefficient.lowest_digits(self.precision)), 0))
    }

    fn move_digits(&mut self, a: &Number, b: &Number, wraps: bool) -> PyResult<Number> {
        if a.is_nan() || b.is_nan() {
            return self.propagate(&[a, b]);
        }
        let Some(places) = small_whole(b, self.precision) else { return self.invalid() };
        let digits = a.coefficient.lowest_digits(self.precision);
        // The lowest `split` digits go to the top, and the others to the bottom.
        let split = if places < 0 { -places } else { self.precision - places };
        let raised = || digits.lowest_digits(split).shifted_left(self.precision - split);
        let coefficient = match places {
            _ if wraps => raised()?.plus(&digits.shifted_right(split))?,
            0.. => raised()?,
            _ => digits.shifted_right(split),
        };
        Ok(Number { coefficient, ..a.clone() })
    }

    pub(crate) fn shift(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.move_digits(a, b, false)
    }

    pub(crate) fn rotate(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.move_digits(a, b, true)
    }
}
