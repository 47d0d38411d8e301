//! Powers, correctly rounded, and powers with a modulus.
//!
//! No approximation can show that a result is exact or a tie, so a result that is short enough to be either is
//! worked out exactly.

use minipy_core::numbers::big::Magnitude;
use minipy_core::numbers::lengthy::{divide, modular_power, multiply};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;

use crate::arithmetic::transcendental::FIRST_GUARD;
use crate::arithmetic::{Calculator, Rounding, approximations, rescale};
use crate::natural::Natural;
use crate::number::{FAR, Number};
use crate::signals::{INEXACT, ROUNDED, SUBNORMAL, UNDERFLOW};

/// Enough digits of a power's logarithm to see how large the power is.
const ROUGH_DIGITS: i64 = 8;

/// The magnitude of a whole number, if it fits in 64 bits.
fn count_of(whole: &Number) -> PyResult<Option<u64>> {
    Ok(if whole.adjusted() < 20 { whole.coefficient_at(0)?.as_word() } else { None })
}

fn capped_product(exponent: i64, count: u64) -> i64 {
    (i128::from(exponent) * i128::from(count)).clamp((-FAR).into(), FAR.into()) as i64
}

/// A base and a whole exponent that give the same power as `x` and the fraction `y`, if that power is rational.
/// Neither has zeros at the end of its coefficient, and `x` is not 1.
fn as_whole_power(x: &Number, y: &Number) -> PyResult<Option<(Number, Number)>> {
    // The degree of the root is the denominator of `y`, which is at least 2 to the number of its places.
    let Ok(places @ ..64) = u64::try_from(-y.exponent) else { return Ok(None) };
    let (mut numerator, mut degree) = (y.coefficient.clone(), 1_i64);
    for prime in (0..places).flat_map(|_| [2, 5]) {
        match numerator.divided_by_limb(prime) {
            (quotient, 0) => numerator = quotient,
            _ => degree = degree.saturating_mul(prime as i64),
        }
    }
    let (length, is_unit) = (x.coefficient.digit_count(), x.coefficient.as_word() == Some(1));
    if x.exponent % degree != 0 || (!is_unit && degree > 4 * length) {
        return Ok(None);
    }
    let mut root = x.coefficient.clone();
    if !is_unit {
        let (mut rough, whole) = (Calculator::WIDEST, Number::finite(false, root, 0));
        rough.precision = length / degree + 30;
        let logarithm = rough.divide(&approximations::ln(&whole, rough.precision)?, &degree.into())?;
        let estimate = approximations::exp(&logarithm, rough.precision)?;
        root = rescale(&estimate, 0, Rounding::HalfEven)?.0.coefficient;
        if root.power(degree as u64)?.compare(&x.coefficient).is_ne() {
            return Ok(None);
        }
    }
    Ok(Some((Number::finite(false, root, x.exponent / degree), Number::finite(y.is_negative, numerator, 0))))
}

impl Calculator {
    pub(crate) fn power(&mut self, x: &Number, y: &Number) -> PyResult<Number> {
        if x.is_nan() || y.is_nan() {
            return self.propagate(&[x, y]);
        } else if (x.is_zero() && y.is_zero()) || (x.is_negative && !x.is_zero() && !y.is_integer()) {
            return self.invalid();
        } else if y.is_zero() {
            return Ok(1.into());
        }
        let (is_negative, size) = (x.is_negative && y.is_odd(), x.compare_magnitude(&1.into())?);
        if size.is_eq() && !y.is_integer() {
            return self.pad_as_inexact(1.into());
        } else if x.is_zero() || x.is_infinite() || y.is_infinite() {
            let vanishes = size.is_lt() != y.is_negative;
            return Ok(if vanishes { Number::zero(is_negative, 0) } else { Number::infinity(is_negative) });
        } else if y.is_integer() {
            return self.whole_power(x, y, is_negative);
        }
        let logarithm = approximations::power_logarithm(x, y, ROUGH_DIGITS)?;
        if let Some(result) = self.extreme_exp(&logarithm, false)? {
            return Ok(result);
        }
        let approximate = |digits| general_power(x, y, &logarithm, digits);
        if let Some(result) = self.try_rounding(FIRST_GUARD, &approximate)? {
            return Ok(result);
        }
        match as_whole_power(&x.stripped(FAR), &y.stripped(FAR))? {
            Some((base, count)) => {
                let clamps = std::mem::take(&mut self.clamps);
                let result = self.whole_power(&base, &count, false)?;
                self.clamps = clamps;
                self.pad_as_inexact(result)
            }
            None => self.round_inexact(&approximate),
        }
    }

    /// The specification counts every power with a fractional exponent as inexact, and gives it all its digits.
    fn pad_as_inexact(&mut self, result: Number) -> PyResult<Number> {
        self.conditions |= INEXACT | ROUNDED | if self.conditions & SUBNORMAL != 0 { UNDERFLOW } else { 0 };
        if !result.is_finite() {
            return Ok(result);
        }
        let exponent = result.adjusted().max(self.emin) - self.precision + 1;
        Ok(rescale(&result, exponent, self.rounding)?.0)
    }

    /// Both are finite and not zero.
    fn whole_power(&mut self, x: &Number, y: &Number, is_negative: bool) -> PyResult<Number> {
        let (base, count) = (x.with_sign(false).stripped(FAR), count_of(y)?);
        let repeats = count.unwrap_or(u64::MAX);
        let length = base.coefficient.rough_log10() * repeats as f64;
        // The reciprocal of a power of 5 is shorter than that power, but by less than two thirds.
        let is_short = length <= (self.precision + 2) as f64 * if y.is_negative { 3.0 } else { 1.0 };
        let scale = (base.coefficient.rough_log10() + base.exponent as f64) * repeats as f64;
        let mut logarithm = None;
        // A float tells the size of most powers well enough, but not if the base is close to 1.
        if length > 0.0 && (repeats > 1 << 20 || scale.abs() + 2.0 > self.emax.min(-self.emin) as f64) {
            let rough = logarithm.insert(approximations::power_logarithm(&base, y, ROUGH_DIGITS)?);
            if let Some(result) = self.extreme_exp(rough, is_negative)? {
                return Ok(result);
            }
        }
        if !is_short {
            return self.round_inexact(&|digits| {
                let magnitude = match (count, &logarithm) {
                    (None, Some(logarithm)) => general_power(&base, y, logarithm, digits)?,
                    _ => approximations::whole_power(&base, repeats, y.is_negative, digits)?,
                };
                Ok(Number { is_negative, ..magnitude })
            });
        }
        let exponent = capped_product(base.exponent, repeats);
        let exact = Number::finite(is_negative, base.coefficient.power(repeats)?, exponent);
        if y.is_negative {
            return self.divide(&1.into(), &exact);
        } else if exact.adjusted() > self.emax {
            return self.round(exact);
        }
        // The zeros that were stripped come back, as far as the rounding can show them.
        let room = (self.precision + 1 - exact.coefficient.digit_count()).max(0);
        let zeros = capped_product(base.exponent - x.exponent, repeats).min(room);
        self.round(rescale(&exact, exponent - zeros, self.rounding)?.0)
    }

    pub(crate) fn modular_power(&mut self, x: &Number, y: &Number, modulus: &Number) -> PyResult<Number> {
        let operands = [x, y, modulus];
        if operands.iter().any(|operand| operand.is_nan()) {
            return self.propagate(&operands);
        } else if !operands.iter().all(|operand| operand.is_integer())
            || modulus.is_zero()
            || modulus.adjusted() >= self.precision
            || if y.is_zero() { x.is_zero() } else { y.is_negative }
        {
            return self.invalid();
        }
        // Powers of ten in the base and the exponent may be far too long to write out.
        let split = |number: &Number| -> PyResult<(Magnitude, u64)> {
            let tens = number.exponent.max(0);
            Ok((number.coefficient_at(tens)?.to_binary()?, tens as u64))
        };
        let (modulus, ten) = (modulus.coefficient_at(0)?.to_binary()?, Magnitude::from(10_u8));
        let ((base, base_tens), (count, count_tens)) = (split(x)?, split(y)?);
        let scale = modular_power(&(&ten % &modulus), &base_tens.into(), &modulus)?;
        let (_, base) = divide(&multiply(&base, &scale)?, &modulus)?;
        let mut result = modular_power(&base, &count, &modulus)?;
        for _ in 0..count_tens {
            check_interrupt()?;
            let next = modular_power(&result, &ten, &modulus)?;
            if std::mem::replace(&mut result, next) == result {
                break;
            }
        }
        Ok(Number::finite(x.is_negative && y.is_odd(), Natural::from_words(result.as_words())?, 0))
    }
}

/// `exp(y * ln |x|)`, given roughly what that product is.
fn general_power(x: &Number, y: &Number, rough: &Number, digits: i64) -> PyResult<Number> {
    let logarithm = approximations::power_logarithm(x, y, digits + (rough.adjusted() + 3).max(1))?;
    approximations::exp(&logarithm, digits + 1)
}
