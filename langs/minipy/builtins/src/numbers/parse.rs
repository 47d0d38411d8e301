//! Reads numbers from `str` and `bytes`.

use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::error;
use minipy_core::numbers::big::{Big, from_magnitude};
use minipy_core::numbers::decimal::check_digits;
use minipy_core::numbers::lengthy::with_signals;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::values::{repr_text, text_of};
use minipy_core::text::bytes::Bytes;
use minipy_core::text::unicode;
use minipy_core::text::utf8::code_points;
use std::borrow::Cow;
use tracewright::parts::integer::Integer;
use tracewright::{Gc, Str, Value};

/// Rust stops reading an exponent at 65,536, which is wrong if there are digits enough to make up for it.
const LONG_FLOAT_TEXT: usize = 60_000;
const SPACES: [char; 6] = [' ', '\t', '\n', '\x0b', '\x0c', '\r'];

/// The text of a `str` or `bytes` without its surrounding space, in lower-case ASCII. Any digit becomes an
/// ASCII one, and any other foreign character a question mark.
fn normalise(value: Value) -> PyResult<Option<String>> {
    let fold_foreign = |code: u32| match unicode::decimal_value(code) {
        Some(digit) => char::from(b'0' + digit),
        None if unicode::is_space(code) => ' ',
        None => '?',
    };
    let fold = |code: u32| {
        if code < 0x80 { char::from(code as u8).to_ascii_lowercase() } else { fold_foreign(code) }
    };
    let text: String = match plain(value).downcast::<Str>() {
        Some(string) if string.len() == string.char_count() => text_of(string).to_ascii_lowercase(),
        Some(string) => code_points(string.as_bytes()).map(fold).collect(),
        None => {
            let Some(data) = bytes_of_buffer(value)? else { return Ok(None) };
            data.as_bytes().iter().map(|&byte| fold(byte.min(0x80).into())).collect()
        }
    };
    Ok(Some(text.trim_matches(SPACES).into()))
}

/// Drops underscores, each of which must stand between two digits.
fn without_underscores(text: &str, is_digit: impl Fn(char) -> bool + Copy) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let is_placed = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(is_placed).then(|| text.replace('_', "").into())
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// A number that is written as no more than a minus sign and decimal digits, and fits in 128 bits.
#[inline]
fn short_decimal(text: &[u8]) -> Option<Value> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !(1..=38).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let word = |digits: &[u8]| {
        u128::from(digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0')))
    };
    let (high, low) = digits.split_at(digits.len().saturating_sub(19));
    Some(from_magnitude(digits.len() < text.len(), word(high) * 10_u128.pow(19) + word(low)))
}

/// None if `value` is not text. A `base` of zero reads it as a literal.
pub(super) fn parse_int(value: Value, base: u32) -> PyResult<Option<Value>> {
    let data = value.downcast::<Str>().or_else(|| Some(value.downcast::<Bytes>()?.data));
    if let Some(number) = data.filter(|_| base == 10).and_then(|data| short_decimal(data.as_bytes())) {
        return Ok(Some(number));
    }
    if let Some(string) = value.downcast::<Str>().filter(|string| base != 0 && string.len() <= 64)
        && let Some(number) =
            std::str::from_utf8(string.as_bytes()).ok().and_then(|text| i64::from_str_radix(text, base).ok())
    {
        return Ok(Some(Value::int(number)));
    }
    let Some(text) = normalise(value)? else { return Ok(None) };
    let (is_negative, text) = split_sign(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let digits = text.strip_prefix(prefix).filter(|_| base == 0 || base == radix)?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((text, if base == 0 { 10 } else { base }));
    let looks_octal =
        base == 0 && radix == 10 && digits.starts_with('0') && digits.contains(|c| !matches!(c, '0' | '_'));
    let is_digit = |digit: char| digit.is_digit(radix);
    let are_digits = |digits: &str| digits.bytes().fold(true, |all, digit| all & is_digit(digit.into()));
    let digits = without_underscores(digits, is_digit)
        .filter(|digits| !looks_octal && !digits.is_empty() && are_digits(digits));
    let Some(digits) = digits else {
        let shown: String = repr_text(value)?.chars().take(200).collect();
        return Err(error!(ValueError, "invalid literal for int() with base {base}: {shown}"));
    };
    if !radix.is_power_of_two() {
        check_digits(digits.len(), || format!(": value has {} digits", digits.len()))?;
    }
    let magnitude = with_signals(|poll| Integer::parse_polling(digits.as_bytes(), radix, poll))?;
    Ok(magnitude.map(|magnitude| if is_negative { magnitude.negate() } else { magnitude }.value()))
}

/// A float in the syntax that Rust shares with Python.
#[inline]
pub(super) fn read_float(text: &str) -> Option<f64> {
    let number = text.parse().ok()?;
    if text.len() < LONG_FLOAT_TEXT { Some(number) } else { reread_long_float(text).or(Some(number)) }
}

/// Moves the point to the first digit that counts, which leaves a large exponent only where it is out of range.
#[cold]
fn reread_long_float(text: &str) -> Option<f64> {
    let (is_negative, text) = split_sign(text);
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    let shift = significant.len() as i64 - fraction.len() as i64;
    let exponent = exponent.parse::<i64>().ok()?.saturating_add(shift);
    format!("{}0.{significant}e{exponent}", if is_negative { "-" } else { "" }).parse().ok()
}

/// None if `value` is not text.
pub(super) fn parse_float(value: Value) -> PyResult<Option<f64>> {
    let Some(text) = normalise(value)? else { return Ok(None) };
    match without_underscores(&text, |digit| digit.is_ascii_digit()).and_then(|text| read_float(&text)) {
        Some(number) => Ok(Some(number)),
        None => Err(error!(ValueError, "could not convert string to float: {}", repr_text(value)?)),
    }
}

/// The real and the imaginary part.
pub(super) fn parse_complex(string: Gc<Str>) -> PyResult<(f64, f64)> {
    let text = normalise(Value::object(string))?.unwrap_or_default();
    let Some(text) = without_underscores(&text, |digit| digit.is_ascii_digit()) else {
        return Err(error!(
            ValueError,
            "could not convert string to complex: {}",
            repr_text(Value::object(string))?
        ));
    };
    let inside = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = inside.map_or(&*text, |inside| inside.trim_matches(SPACES));
    let (real, imaginary) = text.strip_suffix('j').map_or((text, "0"), |both| {
        let sign = both.rmatch_indices(['+', '-']).find(|&(at, _)| at > 0 && !both[..at].ends_with('e'));
        sign.map_or(("0", both), |(at, _)| both.split_at(at))
    });
    let imaginary = if matches!(imaginary, "" | "+" | "-") { &format!("{imaginary}1") } else { imaginary };
    let parts = read_float(real).zip(read_float(imaginary));
    parts.ok_or_else(|| value_error("complex() arg is a malformed string"))
}

/// `float.fromhex`.
pub(super) fn parse_hex_float(string: Gc<Str>) -> PyResult<f64> {
    let invalid = || value_error("invalid hexadecimal floating-point string");
    let text =
        normalise(Value::object(string))?.filter(|_| string.as_bytes().is_ascii()).ok_or_else(invalid)?;
    let (is_negative, unsigned) = split_sign(&text);
    if matches!(unsigned, "inf" | "infinity" | "nan") {
        return text.parse().map_err(|_| invalid());
    }
    let unsigned = unsigned.strip_prefix("0x").unwrap_or(unsigned);
    let (mantissa, exponent) = unsigned.split_once('p').unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let digits = Integer::parse(digits.as_bytes(), 16).filter(|_| is_hex).ok_or_else(invalid)?;
    let exponent =
        exponent.parse::<i128>().map_err(|_| invalid())?.saturating_sub(4 * fraction.len() as i128);
    let exponent = exponent.clamp(-i128::from(digits.bit_length()) - 1100, 1100);
    let scaled = |number: &Big, count: i128| Integer::from_big(&(number << count.max(0) as usize));
    let magnitude = scaled(&digits.as_big(), exponent).ratio(scaled(&Big::ONE, -exponent));
    if magnitude.is_infinite() {
        return Err(new_error(Exc::OverflowError, "hexadecimal value too large to represent as a float"));
    }
    Ok(if is_negative { -magnitude } else { magnitude })
}
