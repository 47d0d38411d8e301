//! Reads and writes the specification's numeric strings.

use std::borrow::Cow;

use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::writing::push_repeated;
use minipy_core::text::{unicode, utf8};

use crate::natural::Natural;
use crate::number::{FAR, Kind, Number};

/// The text in lower-case ASCII, with any digit made an ASCII one. If `is_lenient`, surrounding space and all
/// underscores are dropped.
fn normalise(text: &[u8], is_lenient: bool) -> PyResult<Cow<'_, [u8]>> {
    check_room(3 * text.len())?;
    if text.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b'+'..=b'9' | b'e')) {
        return Ok(text.into());
    }
    let fold = |code: u32| match code {
        _ if unicode::is_space(code) => b' ',
        ..0x80 => (code as u8).to_ascii_lowercase(),
        _ => unicode::decimal_value(code).map_or(b'?', |digit| b'0' + digit),
    };
    let folded: Vec<u8> = utf8::code_points(text).map(fold).collect();
    if !is_lenient {
        return Ok(folded.into());
    }
    Ok(folded.trim_ascii().iter().copied().filter(|&byte| byte != b'_').collect())
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn split_at_byte(text: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
    text.iter().position(|&byte| byte == mark).map(|at| (&text[..at], &text[at + 1..]))
}

fn is_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

/// The number, unrounded, or `None` if the syntax is wrong. An exponent beyond [`FAR`] is taken for that.
pub(crate) fn parse(text: &[u8], is_lenient: bool) -> PyResult<Option<Number>> {
    let text = normalise(text, is_lenient)?;
    let (is_negative, text) = split_sign(&text);
    if matches!(text, b"inf" | b"infinity") {
        return Ok(Some(Number::infinity(is_negative)));
    }
    for (name, kind) in [(&b"nan"[..], Kind::Quiet), (b"snan", Kind::Signalling)] {
        if let Some(payload) = text.strip_prefix(name).filter(|payload| is_digits(payload)) {
            return Ok(Some(Number {
                kind,
                is_negative,
                coefficient: Natural::from_digits(payload)?,
                exponent: 0,
            }));
        }
    }
    let (mantissa, exponent) = split_at_byte(text, b'e').unwrap_or((text, b"0"));
    let (whole, fraction) = split_at_byte(mantissa, b'.').unwrap_or((mantissa, b""));
    let (digits, (is_small, exponent)) = ([whole, fraction].concat(), split_sign(exponent));
    if [&digits, exponent].iter().any(|part| part.is_empty() || !is_digits(part)) {
        return Ok(None);
    }
    let append =
        |number: i64, digit: &u8| number.saturating_mul(10).saturating_add((digit - b'0').into()).min(FAR);
    let exponent = exponent.iter().fold(0, append) * if is_small { -1 } else { 1 };
    Ok(Some(Number::finite(is_negative, Natural::from_digits(&digits)?, exponent - fraction.len() as i64)))
}

/// The digits, with the zeros that they need if `point` of them come before the point, and how many then do.
pub(crate) fn digits_around(coefficient: &Natural, point: i64) -> PyResult<(Vec<u8>, usize)> {
    let mut digits = coefficient.digits()?;
    let (before, after) = ((1 - point).max(0) as usize, (point - digits.len() as i64).max(0) as usize);
    check_room((before + after).saturating_mul(4))?;
    push_repeated(&mut digits, b"0", before + after)?;
    digits.rotate_right(before);
    Ok((digits, point.max(1) as usize))
}

/// Whether the specification writes a finite number without an exponent.
pub(crate) fn is_positional(number: &Number) -> bool {
    number.exponent <= 0 && number.adjusted() >= -6
}

/// An infinity or a NaN, without its sign.
pub(crate) fn special_text(number: &Number) -> PyResult<Vec<u8>> {
    let name = match number.kind {
        Kind::Quiet => "NaN",
        Kind::Signalling => "sNaN",
        _ => "Infinity",
    };
    let payload = if number.coefficient.is_zero() { Vec::new() } else { number.coefficient.digits()? };
    Ok([name.as_bytes(), &payload].concat())
}

pub(crate) fn push_exponent(out: &mut Vec<u8>, exponent: i64, is_capital: bool) {
    out.extend([if is_capital { b'E' } else { b'e' }, if exponent < 0 { b'-' } else { b'+' }]);
    out.extend(itoa::Buffer::new().format(exponent.unsigned_abs()).as_bytes());
}

/// The scientific string, or the engineering one, in which an exponent is a multiple of three.
pub(crate) fn to_text(number: &Number, is_capital: bool, is_engineering: bool) -> PyResult<Vec<u8>> {
    let mut text = if number.is_finite() {
        let adjusted = number.adjusted();
        let exponent = match is_engineering {
            _ if is_positional(number) => 0,
            false => adjusted,
            true if number.is_zero() => adjusted + (-adjusted).rem_euclid(3),
            true => adjusted - adjusted.rem_euclid(3),
        };
        let (mut text, point) = digits_around(&number.coefficient, adjusted - exponent + 1)?;
        if point < text.len() {
            text.insert(point, b'.');
        }
        if exponent != 0 {
            push_exponent(&mut text, exponent, is_capital);
        }
        text
    } else {
        special_text(number)?
    };
    if number.is_negative {
        text.insert(0, b'-');
    }
    Ok(text)
}
