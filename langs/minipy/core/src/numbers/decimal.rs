//! Writes numbers in decimal.

use std::fmt;

use tracewright::Value;
use tracewright::parts::text::put;

use crate::error;
use crate::numbers::big::integer;
use crate::numbers::lengthy::with_signals;
use crate::runtime::errors::{PyResult, value_error};
use crate::runtime::state::vm;

/// No float has a digit other than zero further than this from the point, or from its first digit.
const MAX_EXACT_DIGITS: usize = 1100;
pub(crate) const DEFAULT_DIGIT_LIMIT: usize = 4300;

pub fn set_digit_limit(limit: i64) -> PyResult<()> {
    if limit != 0 && limit < 640 {
        return Err(value_error("maxdigits must be >= 640 or 0"));
    }
    vm().digit_limit.set(limit as usize);
    Ok(())
}

/// `detail` goes between the complaint and the advice.
pub fn check_digits(count: usize, detail: impl FnOnce() -> String) -> PyResult<()> {
    let limit = vm().digit_limit.get();
    if limit == 0 || count <= limit {
        return Ok(());
    }
    Err(error!(
        ValueError,
        "Exceeds the limit ({limit} digits) for integer string conversion{}; \
         use sys.set_int_max_str_digits() to increase the limit",
        detail()
    ))
}

/// An exact int in any radix, with a minus sign but no prefix. Signal handlers may run if it is long.
pub fn int_text(number: Value, radix: u32) -> PyResult<String> {
    if let (Some(number), 10) = (number.as_int(), radix) {
        return Ok(itoa::Buffer::new().format(number).into());
    }
    if let Some(small) = number.as_int().filter(|_| matches!(radix, 2 | 8 | 16)) {
        let (magnitude, width) = (small.unsigned_abs(), radix.ilog2());
        let digit =
            |place| char::from(b"0123456789abcdef"[(magnitude >> (place * width)) as usize % radix as usize]);
        let mut text = String::with_capacity(68);
        text.extend((small < 0).then_some('-'));
        text.extend((0..=(magnitude | 1).ilog2() / width).rev().map(digit));
        return Ok(text);
    }
    let number = integer(number);
    if radix != 10 {
        return with_signals(|poll| number.to_text(radix, poll));
    } else if let Some(number) = number.to_u128() {
        return Ok(itoa::Buffer::new().format(number).into());
    }
    check_digits((number.bit_length() / 4) as usize, String::new)?;
    let text = with_signals(|poll| number.to_text(radix, poll))?;
    check_digits(text.len() - usize::from(number.is_negative()), String::new).map(|()| text)
}

/// The text of a float, on the stack.
pub struct FloatText {
    bytes: [u8; 32],
    length: usize,
}

impl FloatText {
    fn of<const N: usize>(pieces: [&str; N]) -> FloatText {
        let mut bytes = [0; 32];
        let mut rest = &mut bytes[..];
        pieces.iter().for_each(|piece| put(&mut rest, piece.as_bytes()));
        FloatText { length: 32 - rest.len(), bytes }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

impl fmt::Display for FloatText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// The shortest text that reads back as `number`.
pub fn float_repr(number: f64) -> FloatText {
    let mut buffer = zmij::Buffer::new();
    let text = if number.is_nan() { "nan" } else { buffer.format(number) };
    if (1e-4..1e16).contains(&number.abs()) || number == 0.0 || !number.is_finite() {
        return FloatText::of([text]);
    }
    if let Some((mantissa, exponent)) = text.split_once('e') {
        let digits = exponent.trim_start_matches(['+', '-']);
        let mark = if exponent.starts_with('-') { "e-" } else { "e+" };
        return FloatText::of([mantissa, mark, if digits.len() == 1 { "0" } else { "" }, digits]);
    }
    // The library turns to an exponent one power of ten later than Python.
    let (sign, digits) = text.split_once("0.0000").expect("its exponent is -5");
    FloatText::of([sign, &digits[..1], if digits.len() > 1 { "." } else { "" }, &digits[1..], "e-05"])
}

/// `number` times ten to the `places`, rounded to a whole number, and that power of ten.
///
/// It gives `None` unless float arithmetic is sure to round as exact arithmetic would. That needs a power that is
/// exact, and a product that is small and not close to a half.
pub fn scaled_whole(number: f64, places: usize) -> Option<(f64, f64)> {
    let scale = (places <= 19).then(|| 10_u64.pow(places as u32) as f64)?;
    let (scaled, whole) = (number * scale, (number * scale).round_ties_even());
    (scaled.abs() < 1e12 && (scaled - whole).abs() < 0.499).then_some((whole, scale))
}

/// The magnitude of `number` times ten to the `places`, exactly rounded to a whole number, if machine words can do that.
#[inline]
pub(crate) fn scaled_digits(number: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent, _) = num_traits::Float::integer_decode(number);
    if number == 0.0 || places > 19 || !(-127..0).contains(&exponent) {
        return (number == 0.0 && places <= 19).then_some(0);
    }
    let (product, shift) = (u128::from(mantissa) * u128::from(10_u64.pow(places as u32)), -exponent);
    ((product + (1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift).try_into().ok()
}

/// Some digits, with a point before the last `places` of them, and at least one before that.
fn with_point(digits: u64, places: usize) -> String {
    let (mut buffer, mut text) = (itoa::Buffer::new(), String::with_capacity(32));
    let digits = buffer.format(digits);
    text.extend(std::iter::repeat_n('0', (places + 1).saturating_sub(digits.len())));
    text += digits;
    if places > 0 {
        text.insert(text.len() - places, '.');
    }
    text
}

/// A finite number with `precision` digits after the point.
pub fn fixed_text(number: f64, precision: usize) -> String {
    if let Some(digits) = scaled_digits(number, precision).filter(|_| number.is_sign_positive()) {
        return with_point(digits, precision);
    }
    let exact = precision.min(MAX_EXACT_DIGITS);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

/// The mantissa of a finite number, with `precision` digits after the point, and its exponent.
pub(crate) fn exponent_text(number: f64, precision: usize) -> (String, i32) {
    // The logarithm may be one out. Too high a guess gives too few digits, or else a one and zeros, so those are not trusted.
    let exponent = number.log10().floor() as i32;
    if let Ok(places) = usize::try_from(precision as i64 - i64::from(exponent))
        && let Some(digits) = scaled_digits(number, places)
        && digits.checked_ilog10() == Some(precision as u32)
        && digits != 10_u64.pow(precision as u32)
    {
        return (with_point(digits, precision), exponent);
    }
    let exact = precision.min(MAX_EXACT_DIGITS);
    let text = format!("{number:.exact$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the number is finite");
    (mantissa.to_owned() + &"0".repeat(precision - exact), exponent.parse().expect("an exponent is a number"))
}
