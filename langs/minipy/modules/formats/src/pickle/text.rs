//! Reads the arguments of opcodes that are text or digits.

use minipy_core::error;
use minipy_core::numbers::big::{Big, from_big};
use minipy_core::protocol::calls::{call_method, call1};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, check_room, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{boolean, new_str};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::string::shared_str;
use tracewright::{Str, Value};

use crate::pickle::unpickling_error;

#[inline]
pub(crate) fn data_from(bytes: &[u8]) -> PyResult {
    Ok(bytes_of(Str::try_new(bytes)?))
}

pub(crate) fn decoded(bytes: &[u8], encoding: &str, errors: &str) -> PyResult {
    call_method(data_from(bytes)?, "decode", &[new_str(encoding), new_str(errors)])
}

/// UTF-8 that may have surrogates.
#[inline(always)]
pub(crate) fn text_from(bytes: &[u8]) -> PyResult {
    match bytes {
        [] | [..0x80] => Ok(Value::object(shared_str(bytes))),
        _ if bytes.is_ascii() || str::from_utf8(bytes).is_ok() => Ok(Value::object(Str::try_new(bytes)?)),
        _ => decoded(bytes, "utf-8", "surrogatepass"),
    }
}

pub(super) fn escaped_text_from(line: &[u8]) -> PyResult {
    if line.is_ascii() && !line.contains(&b'\\') {
        text_from(line)
    } else {
        decoded(line, "raw-unicode-escape", "strict")
    }
}

/// The bytes of a literal of Python 2's `str`.
pub(super) fn unquoted(line: &[u8]) -> PyResult {
    let ([b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\'']) = line else {
        return Err(unpickling_error("the STRING opcode argument must be quoted"));
    };
    get_item(call1(library("_codecs", "escape_decode")?, data_from(inner)?)?, Value::int(0))
}

/// A little-endian number in two's complement.
#[inline]
pub(super) fn long_from(bytes: &[u8]) -> PyResult {
    Ok(match bytes.last() {
        Some(&top) if bytes.len() <= 8 => Value::int(
            bytes.iter().rfold(i64::from(top as i8 >> 7), |number, &byte| number << 8 | i64::from(byte)),
        ),
        _ => check_room(3 * bytes.len()).map(|()| from_big(Big::from_le_bytes(bytes)))?,
    })
}

pub(super) fn decimal_from(digits: &[u8]) -> PyResult {
    match str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()) {
        Some(number) => Ok(Value::int(number)),
        None => call1(Value::object(builtin_class(family::INT)), data_from(digits)?),
    }
}

/// The argument of `INT`, where `00` and `01` stand for the booleans.
pub(super) fn int_or_bool_from(digits: &[u8]) -> PyResult {
    if let [b'0', bit @ (b'0' | b'1')] = digits { Ok(boolean(*bit == b'1')) } else { decimal_from(digits) }
}

pub(crate) fn float_from(digits: &[u8]) -> PyResult<f64> {
    let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<f64>().ok());
    let number = number.ok_or_else(|| value_error("could not convert string to float"))?;
    if number.is_infinite() && digits.iter().any(u8::is_ascii_digit) {
        return Err(error!(
            OverflowError,
            "value too large to convert to float: '{}'",
            digits.escape_ascii()
        ));
    }
    Ok(number)
}
