//! Writes numbers in decimal.

use num_traits::Signed;
use tracewright::Value;

use crate::error;
use crate::numbers::big::{bit_length_of, narrow, to_big};
use crate::numbers::lengthy::write_digits;
use crate::runtime::errors::{PyResult, check_room, value_error};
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
    if let Some((is_negative, magnitude)) = narrow(number).filter(|_| radix == 10) {
        return Ok([if is_negative { "-" } else { "" }, itoa::Buffer::new().format(magnitude)].concat());
    }
    check_room(bit_length_of(number) as usize / radix.ilog2() as usize * 2)?;
    let number = to_big(number);
    if radix != 10 {
        return Ok(number.to_str_radix(radix));
    }
    check_digits((number.bits() / 4) as usize, String::new)?;
    let mut text = String::from(if number.is_negative() { "-" } else { "" });
    write_digits(&mut text, number.magnitude())?;
    check_digits(text.trim_start_matches('-').len(), String::new)?;
    Ok(text)
}

/// The shortest text that reads back as `number`.
pub fn float_repr(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format_finite(number);
    if let Some((mantissa, exponent)) = text.split_once('e') {
        return with_exponent(mantissa, exponent.parse().expect("an exponent is a number"));
    }
    // Ryu turns to an exponent one power of ten later than Python.
    match text.split_once("0.0000") {
        Some((sign @ ("" | "-"), digits)) => {
            let point = if digits.len() > 1 { "." } else { "" };
            format!("{sign}{}{point}{}e-05", &digits[..1], &digits[1..])
        }
        _ => text.into(),
    }
}

fn with_exponent(mantissa: &str, exponent: i32) -> String {
    format!("{mantissa}e{exponent:+03}")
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

/// A finite number with `precision` digits after the point.
pub fn fixed_text(number: f64, precision: usize) -> String {
    if let Some((whole, _)) = scaled_whole(number, precision).filter(|_| number.is_sign_positive()) {
        let (mut buffer, mut text) = (itoa::Buffer::new(), String::with_capacity(24));
        let digits = buffer.format(whole as u64);
        text.extend(std::iter::repeat_n('0', (precision + 1).saturating_sub(digits.len())));
        text += digits;
        if precision > 0 {
            text.insert(text.len() - precision, '.');
        }
        return text;
    }
    let exact = precision.min(MAX_EXACT_DIGITS);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

/// The mantissa of a finite number, with `precision` digits after the point, and its exponent.
pub(crate) fn exponent_text(number: f64, precision: usize) -> (String, i32) {
    let exact = precision.min(MAX_EXACT_DIGITS);
    let text = format!("{number:.exact$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the number is finite");
    (mantissa.to_owned() + &"0".repeat(precision - exact), exponent.parse().expect("an exponent is a number"))
}
