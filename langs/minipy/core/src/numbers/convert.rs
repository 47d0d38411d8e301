//! Conversions between kinds of number.

use tracewright::parts::integer::{BigInt, Integer};
use tracewright::{Value, opaque, traced};

use crate::error;
use crate::numbers::arithmetic::{Fault, raise};
use crate::numbers::big::integer;
use crate::objects::exception_types::Exc;
use crate::objects::layout::plain;
use crate::protocol::calls::call_special0;
use crate::protocol::conversions::{exact_int, try_index};
use crate::runtime::errors::{PyResult, new_error, type_error_about, value_error, warn};
use crate::runtime::family;
use crate::runtime::special::Special;
use crate::runtime::values::type_name;

/// The exact int that `__index__` gives.
#[traced]
#[inline]
pub fn index_value(value: Value) -> PyResult {
    match try_index(value)? {
        Some(number) => Ok(number),
        None => Err(type_error_about("'{}' object cannot be interpreted as an integer", value)),
    }
}

#[traced]
#[inline(always)]
pub fn is_finite(number: f64) -> bool {
    number.abs() < f64::INFINITY
}

/// Converts an exact int.
#[traced]
#[inline]
pub fn int_to_float(number: Value) -> PyResult<f64> {
    if let Some(number) = number.as_int() {
        return Ok(number as f64);
    }
    let nearest = integer(number).to_f64();
    if is_finite(nearest) { Ok(nearest) } else { Err(raise(Fault::TooLargeForFloat)) }
}

/// Rounds towards zero.
#[traced]
#[inline]
pub fn float_to_int(number: f64) -> PyResult {
    match Integer::from_f64(number) {
        Some(whole) => Ok(whole.value()),
        None if number.is_nan() => Err(value_error("cannot convert float NaN to integer")),
        None => Err(new_error(Exc::OverflowError, "cannot convert float infinity to integer")),
    }
}

/// What a function that takes a real number makes of its argument.
#[traced]
#[inline]
pub fn to_float(value: Value) -> PyResult<f64> {
    if let Some(number) = value.as_float() {
        Ok(number)
    } else if let Some(number) = value.as_int() {
        Ok(number as f64)
    } else {
        other_to_float(value)
    }
}

#[traced]
#[inline(never)]
fn other_to_float(value: Value) -> PyResult<f64> {
    if let Some(number) = plain(value).as_float() {
        return Ok(number);
    }
    match try_float(value)? {
        Some(number) => Ok(number),
        None => Err(type_error_about("must be real number, not {}", value)),
    }
}

/// Goes through `__float__`, or else `__index__`.
#[traced]
pub fn try_float(value: Value) -> PyResult<Option<f64>> {
    if value.is::<BigInt>() {
        return Ok(Some(int_to_float(value)?));
    }
    if let Some(result) = call_special0(value, Special::Float)? {
        return match result.as_float() {
            Some(number) => Ok(Some(number)),
            None => Ok(Some(inexact_float(value, result)?)),
        };
    }
    match try_index(value)? {
        Some(number) => Ok(Some(int_to_float(number)?)),
        None => Ok(None),
    }
}

#[opaque]
#[cold]
fn inexact_float(value: Value, result: Value) -> PyResult<f64> {
    let method = format!("{}.__float__", type_name(value));
    let number = plain(result).as_float();
    let number = number
        .ok_or_else(|| error!(TypeError, "{method} returned non-float (type {})", type_name(result)))?;
    warn_of_subclass(&method, "float", result).map(|()| number)
}

/// Goes through `__int__`, or else `__index__`.
#[traced]
pub fn to_int(value: Value) -> PyResult<Option<Value>> {
    let Some(result) = call_special0(value, Special::Int)? else { return try_index(value) };
    Ok(Some(returned_int("__int__", result)?))
}

/// Checks what `method` returned.
#[traced]
pub(crate) fn returned_int(method: &'static str, result: Value) -> PyResult {
    if matches!(result.family(), family::INT | family::BIG_INT) {
        Ok(result)
    } else {
        inexact_int(method, result)
    }
}

#[opaque]
#[cold]
fn inexact_int(method: &'static str, result: Value) -> PyResult {
    let number = exact_int(result)
        .ok_or_else(|| error!(TypeError, "{method} returned non-int (type {})", type_name(result)))?;
    warn_of_subclass(method, "int", result).map(|()| number)
}

pub fn warn_of_subclass(method: &str, wanted: &str, result: Value) -> PyResult<()> {
    let message = format!(
        "{method} returned non-{wanted} (type {}).  The ability to return an instance of a strict subclass of \
         {wanted} is deprecated, and may be removed in a future version of Python.",
        type_name(result)
    );
    warn(Exc::DeprecationWarning, &message)
}
