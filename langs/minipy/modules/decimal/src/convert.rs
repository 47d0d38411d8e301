//! Exact conversions between decimal numbers and ints, floats, ratios and tuples, and the hash that they share.

use minipy_compiler::BinaryOp;
use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::numbers::big::{from_limbs, from_magnitude, integer};
use minipy_core::numbers::hashing::{HASH_MODULUS, avoid_minus_one};
use minipy_core::numbers::lengthy::lengthy_gcd;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::{Tuple, new_str, pair};
use num_traits::Float;
use tracewright::{Frozen, Str, Value};

use crate::arithmetic::{Rounding, rescale};
use crate::natural::{BASE, Natural};
use crate::number::{FAR, Kind, Number};

/// No float, nor any tie between two, has more digits than this.
const FLOAT_DIGITS: i64 = 800;
/// What stands for each kind of number in place of a tuple's exponent.
const KIND_LETTERS: [(Kind, &str); 3] = [(Kind::Infinite, "F"), (Kind::Quiet, "n"), (Kind::Signalling, "N")];

/// From an exact int.
pub(crate) fn from_int(number: Value) -> PyResult<Number> {
    if let Some(small) = number.as_int() {
        return Ok(small.into());
    }
    let long = integer(number).limbs();
    Ok(Number::finite(long.is_negative, Natural::from_words(&long)?, 0))
}

pub(crate) fn from_float(number: f64) -> PyResult<Number> {
    let is_negative = number.is_sign_negative();
    if number.is_nan() {
        return Ok(Number::nan());
    } else if number.is_infinite() {
        return Ok(Number::infinity(is_negative));
    } else if number == 0.0 {
        return Ok(Number::zero(is_negative, 0));
    }
    let (mantissa, twos, _) = number.integer_decode();
    let (odd, twos) =
        (mantissa >> mantissa.trailing_zeros(), i64::from(twos) + i64::from(mantissa.trailing_zeros()));
    let scale = Natural::from(if twos < 0 { 5 } else { 2 }).power(twos.unsigned_abs())?;
    Ok(Number::finite(is_negative, scale.times(&odd.into())?, twos.min(0)))
}

/// The items of a tuple or a list.
pub(crate) fn items_of(value: Value) -> Option<Tuple> {
    let value = plain(value);
    value.downcast::<Frozen<Value>>().or_else(|| Some(value.downcast::<List>()?.to_tuple()))
}

/// From a sign, digits and an exponent.
pub(crate) fn from_parts(parts: Tuple) -> PyResult<Number> {
    let &[sign, digits, exponent] = parts.as_slice() else {
        return Err(value_error("argument must be a sequence of length 3"));
    };
    let Some(sign @ (0 | 1)) = exact_int(sign).map(index).transpose()? else {
        return Err(value_error("sign must be an integer with the value 0 or 1"));
    };
    let (kind, exponent) = if let Some(letter) = plain(exponent).downcast::<Str>() {
        let row = KIND_LETTERS.iter().find(|row| row.1.as_bytes() == letter.as_bytes());
        (
            row.ok_or_else(|| value_error("string argument in the third position must be 'F', 'n' or 'N'"))?
                .0,
            0,
        )
    } else {
        (Kind::Finite, index(exact_int(exponent).ok_or_else(|| value_error("exponent must be an integer"))?)?)
    };
    let ascii =
        |digit| Some(b'0' + exact_int(digit)?.as_int().filter(|digit| (0..10).contains(digit))? as u8);
    let digits: Option<Vec<u8>> = items_of(digits).and_then(|digits| digits.iter().map(ascii).collect());
    let digits = digits.ok_or_else(|| value_error("coefficient must be a tuple of digits"))?;
    let coefficient = if kind == Kind::Infinite { Natural::zero() } else { Natural::from_digits(&digits)? };
    Ok(Number { kind, is_negative: sign == 1, coefficient, exponent: exponent.clamp(-FAR, FAR) })
}

pub(crate) fn to_parts(number: &Number) -> PyResult<[Value; 3]> {
    let has_digits = !number.is_nan() || !number.coefficient.is_zero();
    let digits = if has_digits { number.coefficient.digits()? } else { Vec::new() };
    let digits = Frozen::try_from_fn(digits.len(), |at| Value::int((digits[at] - b'0').into()))?;
    let letter = KIND_LETTERS.iter().find(|row| row.0 == number.kind);
    let exponent = letter.map_or(Value::int(number.exponent), |row| new_str(row.1));
    Ok([Value::int(number.is_negative.into()), Value::object(digits), exponent])
}

/// `target` is for the message.
fn check_finite(number: &Number, target: &str) -> PyResult<()> {
    match number.kind {
        Kind::Finite => Ok(()),
        Kind::Infinite => Err(error!(OverflowError, "cannot convert Infinity to {target}")),
        _ => Err(error!(ValueError, "cannot convert NaN to {target}")),
    }
}

fn power_of_ten(exponent: i64) -> PyResult {
    binary(BinaryOp::Pow, Value::int(10), Value::int(exponent))
}

fn signed_coefficient(number: &Number) -> PyResult {
    if let Some(word) = number.coefficient.as_word() {
        return Ok(from_magnitude(number.is_negative, word.into()));
    }
    Ok(from_limbs(number.is_negative, number.coefficient.to_binary()?.as_words()))
}

pub(crate) fn to_int(number: &Number, rounding: Rounding) -> PyResult {
    check_finite(number, "integer")?;
    if number.exponent <= 0 || number.is_zero() {
        return signed_coefficient(&rescale(number, 0, rounding)?.0);
    }
    binary(BinaryOp::Mul, signed_coefficient(number)?, power_of_ten(number.exponent)?)
}

/// The numerator and the denominator, in lowest terms.
pub(crate) fn to_ratio(number: &Number) -> PyResult {
    check_finite(number, "integer ratio")?;
    if number.is_integer() {
        return Ok(pair(to_int(number, Rounding::Down)?, Value::int(1)));
    }
    let number = number.stripped(FAR);
    let (numerator, denominator) = (signed_coefficient(&number)?, power_of_ten(-number.exponent)?);
    let common = lengthy_gcd(numerator, denominator)?;
    Ok(pair(binary(BinaryOp::FloorDiv, numerator, common)?, binary(BinaryOp::FloorDiv, denominator, common)?))
}

pub(crate) fn to_float(number: &Number) -> PyResult<f64> {
    let magnitude = match (number.kind, number.coefficient.as_word(), number.exponent) {
        (Kind::Signalling, ..) => return Err(value_error("cannot convert signaling NaN to float")),
        (Kind::Quiet, ..) => f64::NAN,
        (Kind::Infinite, ..) => f64::INFINITY,
        // Both sides of this division are exact, so it rounds only once.
        (_, Some(word), -18..=0) if word >> f64::MANTISSA_DIGITS == 0 => {
            word as f64 / 10_u64.pow(-number.exponent as u32) as f64
        }
        _ => {
            let least = number.exponent.max(number.adjusted() - FLOAT_DIGITS);
            let (short, _) = rescale(number, least, Rounding::ZeroFiveUp)?;
            let digits = String::from_utf8_lossy(&short.coefficient.digits()?).into_owned();
            format!("{digits}e{least}").parse().expect("the text is a number")
        }
    };
    Ok(if number.is_negative { -magnitude } else { magnitude })
}

/// The hash of a finite number, which is that of any equal one.
pub(crate) fn finite_hash(number: &Number) -> i64 {
    const MODULUS: u128 = HASH_MODULUS as u128;
    const TENTH: u128 = (9 * MODULUS + 1) / 10;
    // The modulus is 2^61 - 1, so the upper bits count as much as the lower.
    let reduce = |wide: u128| u128::from(((wide >> 61) as u64 + (wide & MODULUS) as u64) % MODULUS as u64);
    let limbs = number.coefficient.limbs().iter();
    let mut residue = limbs.rfold(0, |above, &limb| reduce(above * u128::from(BASE) + u128::from(limb)));
    let (mut factor, mut count) =
        (if number.exponent < 0 { TENTH } else { 10 }, number.exponent.unsigned_abs());
    while count > 0 {
        if count & 1 == 1 {
            residue = reduce(residue * factor);
        }
        (factor, count) = (reduce(factor * factor), count >> 1);
    }
    avoid_minus_one(residue as i64 * if number.is_negative { -1 } else { 1 })
}
