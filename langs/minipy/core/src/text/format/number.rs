//! Writes ints and floats as a specification says, once that has been checked.

use smallvec::SmallVec;
use tracewright::Value;

use crate::numbers::decimal::{exponent_text, fixed_text, float_repr, int_text, scaled_digits};
use crate::runtime::errors::{PyResult, check_room, value_error};
use crate::text::format::spec::Spec;

/// CPython's limit.
const MAX_PRECISION: usize = i32::MAX as usize;

/// The code for a part of a complex number as `repr` shows it. No specification can ask for it.
pub(super) const SHORTEST: char = 'r';

/// The precision, which only `%` allows, is the least number of digits.
pub fn write_int(out: &mut Vec<u8>, number: Value, spec: Spec) -> PyResult<()> {
    if let Some(small) = number.as_int()
        && matches!((spec.code, spec.precision), (None | Some('d'), None))
    {
        return spec.write_number(
            out,
            spec.sign_of(small < 0),
            itoa::Buffer::new().format(small.unsigned_abs()),
            b"",
        );
    }
    let (radix, prefix) = match spec.code {
        Some('b') => (2, "0b"),
        Some('o') => (8, "0o"),
        Some('x') => (16, "0x"),
        Some('X') => (16, "0X"),
        _ => (10, ""),
    };
    let mut digits = int_text(number, radix)?;
    let is_negative = digits.starts_with('-');
    if spec.code == Some('X') {
        digits.make_ascii_uppercase();
    }
    let (start, sign) = (usize::from(is_negative), spec.sign_of(is_negative));
    if spec.precision.is_some() {
        digits.insert_str(start, &"0".repeat(precision_of(spec, 0)?.saturating_sub(digits.len() - start)));
    }
    let head = if spec.is_alternate { &[sign, prefix].concat() } else { sign };
    spec.write_number(out, head, &digits[start..], b"")
}

fn precision_of(spec: Spec, default: usize) -> PyResult<usize> {
    let precision = spec.precision.unwrap_or(default);
    if precision > MAX_PRECISION {
        return Err(value_error("precision too big"));
    }
    check_room(4 * precision).map(|()| precision)
}

/// The forms `f` and `%` with no allocation, if the digits fit in a word.
#[inline]
fn write_short_fixed(out: &mut Vec<u8>, number: f64, spec: &Spec) -> Option<PyResult<()>> {
    let is_percentage = spec.code == Some('%');
    if spec.code != Some('f') && !is_percentage || spec.fraction_grouping.is_some() {
        return None;
    }
    let places = spec.precision.unwrap_or(6);
    let scaled = scaled_digits(if is_percentage { number * 100.0 } else { number }, places)?;
    let (mut whole, mut tail) = (scaled, [b'%'; 21]);
    tail[0] = b'.';
    for digit in tail[1..=places].iter_mut().rev() {
        (*digit, whole) = (b'0' + (whole % 10) as u8, whole / 10);
    }
    let tail = &tail[usize::from(places == 0 && !spec.is_alternate)..places + 1 + usize::from(is_percentage)];
    let sign = spec.sign_of(number.is_sign_negative() && !(scaled == 0 && spec.drops_negative_zero));
    Some(spec.write_number(out, sign, itoa::Buffer::new().format(whole), tail))
}

pub fn write_float(out: &mut Vec<u8>, number: f64, spec: Spec) -> PyResult<()> {
    if let Some(outcome) = write_short_fixed(out, number, &spec) {
        return outcome;
    }
    let is_percentage = spec.code == Some('%');
    let magnitude = number.abs() * if is_percentage { 100.0 } else { 1.0 };
    let (mut mantissa, exponent) = match magnitude.is_finite() {
        true => finite_text(magnitude, spec)?,
        false => (float_repr(magnitude).to_string(), None),
    };
    let is_zero = mantissa.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    let is_negative = number.is_sign_negative() && !number.is_nan() && !(is_zero && spec.drops_negative_zero);
    if spec.is_alternate && magnitude.is_finite() && !mantissa.contains('.') {
        mantissa.push('.');
    }
    let (digits, rest) = mantissa.split_at(mantissa.bytes().take_while(u8::is_ascii_digit).count());
    let mut tail = match (rest.strip_prefix('.'), spec.fraction_grouping) {
        (Some(fraction), Some(separator)) => {
            let marks = std::iter::once(b'.').chain(std::iter::repeat(separator));
            let groups =
                marks.zip(fraction.as_bytes().chunks(3).chain(fraction.is_empty().then_some(&[][..])));
            groups
                .flat_map(|(mark, digits)| std::iter::once(mark).chain(digits.iter().copied()))
                .collect::<SmallVec<[u8; 32]>>()
        }
        _ => rest.as_bytes().into(),
    };
    if let Some(exponent) = exponent {
        tail.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        tail.extend((exponent.abs() < 10).then_some(b'0'));
        tail.extend_from_slice(itoa::Buffer::new().format(exponent.abs()).as_bytes());
    }
    tail.extend(is_percentage.then_some(b'%'));
    if spec.code.is_some_and(|code| code.is_ascii_uppercase()) {
        tail.make_ascii_uppercase();
    }
    spec.write_number(out, spec.sign_of(is_negative), digits, &tail)
}

/// The digits and the exponent, if one is to be shown.
fn finite_text(magnitude: f64, spec: Spec) -> PyResult<(String, Option<i32>)> {
    let precision = precision_of(spec, 6)?;
    Ok(match spec.code {
        Some('f' | 'F' | '%') => (fixed_text(magnitude, precision), None),
        Some('e' | 'E') => {
            let (mantissa, exponent) = exponent_text(magnitude, precision);
            (mantissa, Some(exponent))
        }
        None | Some(SHORTEST) if spec.precision.is_none() => {
            let text = float_repr(magnitude).to_string();
            let text = text.strip_suffix(".0").filter(|_| spec.code.is_some()).unwrap_or(&text);
            let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
            (mantissa.into(), exponent.parse().ok())
        }
        _ => general_text(magnitude, precision.max(1), spec),
    })
}

/// The `g` form. Without a code, a number in fixed notation must have room for a digit after the point.
fn general_text(magnitude: f64, precision: usize, spec: Spec) -> (String, Option<i32>) {
    let (mantissa, exponent) = exponent_text(magnitude, precision - 1);
    let places = precision as i64 - 1 - i64::from(exponent);
    let is_fixed = exponent >= -4 && places >= i64::from(spec.code.is_none());
    let mut text = if is_fixed { fixed_text(magnitude, places as usize) } else { mantissa };
    if !spec.is_alternate && text.contains('.') {
        text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
    }
    if is_fixed && spec.code.is_none() && !text.contains('.') {
        text += ".0";
    }
    (text, (!is_fixed).then_some(exponent))
}
