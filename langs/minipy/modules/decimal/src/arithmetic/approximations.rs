//! Exponentials, logarithms and powers to any number of digits.
//!
//! A function that takes `digits` has a relative error below `10 ^ -digits`. One that takes `places` works in fixed
//! point, on whole numbers that count units of `10 ^ -places`, and errs by a few units.

use std::f64::consts::{LN_10, LOG10_2};

use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::module_state;
use tracewright::{Frozen, Gc, Mut, Object, new};

use crate::arithmetic::Calculator;
use crate::natural::{LIMB_DIGITS, Natural};
use crate::number::Number;

/// A float is good for this many places of a number below ten.
const FLOAT_PLACES: i64 = 13;
/// Any exponent has fewer digits than this, and so a multiple of ln 10 needs as many more places.
const EXPONENT_DIGITS: i64 = 20;

/// The most places of ln 10 that have been needed yet.
#[derive(Object)]
struct KnownLogarithm {
    limbs: Mut<Option<Gc<Frozen<u64>>>>,
}

/// The exponential of a number from 0 to a little over ln 10.
fn fixed_exp(x: &Natural, places: i64) -> PyResult<Natural> {
    // The series is summed for a fraction of `x`, and the sum is then squared, which doubles its error each time.
    let halvings = (places as f64 * 2.0).sqrt() as u64;
    let working =
        (places + (halvings as f64 * LOG10_2) as i64 + 12 + LIMB_DIGITS) / LIMB_DIGITS * LIMB_DIGITS;
    let (small, _) = x.shifted_left(working - places)?.divided_by(&Natural::from(2).power(halvings)?)?;
    let (mut sum, mut term, mut count) = (Natural::power_of_ten(working)?, small.clone(), 1);
    while !term.is_zero() {
        check_interrupt()?;
        (sum, count) = (sum.plus(&term)?, count + 1);
        // As the terms shrink, the lower digits of the other factor cease to matter.
        let ignored = (working - term.digit_count() - 1).max(0) / LIMB_DIGITS * LIMB_DIGITS;
        (term, _) = term
            .times(&small.shifted_right(ignored))?
            .shifted_right(working - ignored)
            .divided_by_limb(count);
    }
    for _ in 0..halvings {
        sum = sum.times(&sum)?.shifted_right(working);
    }
    Ok(sum.shifted_right(working - places))
}

/// The logarithm of a number from 1 to 10, by Halley's method, which triples the places at each step.
fn fixed_ln(x: &Natural, places: i64) -> PyResult<Natural> {
    if places <= FLOAT_PLACES {
        let unit = 10_f64.powi(places as i32);
        return Ok((((x.limb(0) as f64 / unit).ln() * unit) as u64).into());
    }
    let gained = places - (places / 3 + 2);
    let rough = fixed_ln(&x.shifted_right(gained), places - gained)?.shifted_left(gained)?;
    let power = fixed_exp(&rough, places)?;
    let (gap, is_high) = x.distance(&power);
    let (step, _) = gap.plus(&gap)?.shifted_left(places)?.divided_by(&x.plus(&power)?)?;
    if is_high { Ok(rough.distance(&step).0) } else { rough.plus(&step) }
}

fn fixed_ln_10(places: i64) -> PyResult<Natural> {
    let known = module_state(|| new!(KnownLogarithm { limbs: None }));
    let logarithm = match known.limbs.get().map(Natural::Shared) {
        Some(logarithm) if logarithm.digit_count() > places => logarithm,
        _ => {
            let places = places + LIMB_DIGITS;
            let logarithm = fixed_ln(&Natural::power_of_ten(places + 1)?, places)?;
            known.limbs.set(Some(Frozen::try_from_slice(logarithm.limbs())?));
            logarithm
        }
    };
    Ok(logarithm.shifted_right(logarithm.digit_count() - 1 - places))
}

/// A finite number as a float, which is infinite or zero if it must be.
pub(super) fn rough(x: &Number) -> f64 {
    if x.is_zero() {
        return 0.0;
    }
    10_f64.powf(x.coefficient.rough_log10() + x.exponent as f64) * if x.is_negative { -1.0 } else { 1.0 }
}

/// The decimal logarithm of the exponential of a finite number, as a float.
pub(super) fn rough_exponent(x: &Number) -> f64 {
    rough(x) / LN_10
}

/// The exponent of the result is within `FAR`.
pub(super) fn exp(x: &Number, digits: i64) -> PyResult<Number> {
    let places = digits + 3;
    let ln_10 = fixed_ln_10(places + EXPONENT_DIGITS)?;
    let (tens, rest) = x.coefficient_at(-places - EXPONENT_DIGITS)?.divided_by(&ln_10)?;
    let tens = tens.as_word().expect("the exponent is in range") as i64;
    let (tens, rest) = if x.is_negative { (-tens - 1, ln_10.minus(&rest)) } else { (tens, rest) };
    Ok(Number::finite(false, fixed_exp(&rest.shifted_right(EXPONENT_DIGITS), places)?, tens - places))
}

/// The logarithm of a finite number's magnitude, which is neither 0 nor 1.
pub(super) fn ln(x: &Number, digits: i64) -> PyResult<Number> {
    let (tens, mut places) = (x.adjusted(), digits + 5);
    if tens == 0 || tens == -1 {
        // Close to 1 the logarithm is about the distance from it, and so has as many leading zeros.
        let gap = { Calculator::WIDEST }.subtract(&x.with_sign(false), &1.into())?;
        if -gap.adjusted() > places {
            return Ok(gap);
        }
        places -= gap.adjusted();
    }
    let fraction = fixed_ln(&x.coefficient_at(tens - places)?, places)?;
    let whole = fixed_ln_10(places + EXPONENT_DIGITS)?.times(&tens.unsigned_abs().into())?;
    let whole = whole.shifted_right(EXPONENT_DIGITS);
    Ok(Number::finite(
        tens < 0,
        if tens < 0 { whole.minus(&fraction) } else { whole.plus(&fraction)? },
        -places,
    ))
}

pub(super) fn log10(x: &Number, digits: i64) -> PyResult<Number> {
    let places = digits + 3;
    quotient(&ln(x, digits + 1)?, &Number::finite(false, fixed_ln_10(places)?, -places), digits + 1)
}

/// Keeps one more than `digits` digits.
pub(super) fn shortened(x: Number, digits: i64) -> Number {
    let excess = (x.coefficient.digit_count() - digits - 1).max(0);
    Number::finite(x.is_negative, x.coefficient.shifted_right(excess), x.exponent + excess)
}

/// The divisor is positive.
fn quotient(a: &Number, b: &Number, digits: i64) -> PyResult<Number> {
    let shift = (b.coefficient.digit_count() - a.coefficient.digit_count() + digits + 1).max(0);
    let (coefficient, _) = a.coefficient.shifted_left(shift)?.divided_by(&b.coefficient)?;
    Ok(Number::finite(a.is_negative, coefficient, a.exponent - b.exponent - shift))
}

/// A whole power of a positive number, whose exponent is within `FAR`, by squaring.
pub(super) fn whole_power(x: &Number, count: u64, is_inverse: bool, digits: i64) -> PyResult<Number> {
    // Each error is multiplied by no more than the count.
    let working = digits + i64::from(count.ilog10()) + 3;
    let base = shortened(x.clone(), working);
    let product =
        |a: &Number, b: &Number| Ok(shortened({ Calculator::WIDEST }.exact_product(a, b)?, working));
    let power = (0..count.ilog2()).rev().try_fold(base.clone(), |result, bit| -> PyResult<Number> {
        let square = product(&result, &result)?;
        if count >> bit & 1 == 1 { product(&square, &base) } else { Ok(square) }
    })?;
    if is_inverse { quotient(&1.into(), &power, working) } else { Ok(power) }
}

/// `y * ln |x|`.
pub(super) fn power_logarithm(x: &Number, y: &Number, digits: i64) -> PyResult<Number> {
    { Calculator::WIDEST }.exact_product(&ln(x, digits + 1)?, &shortened(y.clone(), digits + 1))
}
