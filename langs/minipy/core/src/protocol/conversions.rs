//! Turning any value into text, an index or a length.

use tracewright::{Frozen, Gc, Str, Value, opaque, traced};

use crate::containers::list::List;
use crate::error;
use crate::numbers::convert::returned_int;
use crate::objects::exception_types::Exc;
use crate::objects::layout::plain;
use crate::protocol::calls::call_special0;
use crate::protocol::comparisons::less;
use crate::runtime::errors::{PyResult, new_error, type_error_about, value_error};
use crate::runtime::family;
use crate::runtime::special::Special;
use crate::runtime::values::{NONE, as_bool};

#[traced]
#[inline]
pub fn repr(value: Value) -> PyResult<Gc<Str>> {
    text_from(value, Special::Repr, "__repr__ returned non-string (type {})")
}

#[traced]
#[inline]
pub fn to_str(value: Value) -> PyResult<Gc<Str>> {
    match value.downcast::<Str>() {
        Some(string) => Ok(string),
        None => text_from(value, Special::Str, "__str__ returned non-string (type {})"),
    }
}

#[traced]
fn text_from(value: Value, special: Special, complaint: &'static str) -> PyResult<Gc<Str>> {
    let answer = call_special0(value, special)?.unwrap_or(NONE);
    match plain(answer).downcast::<Str>() {
        Some(string) => Ok(string),
        None => Err(type_error_about(complaint, answer)),
    }
}

/// The value as exactly an `int`, if it is an instance of that.
#[traced]
#[inline]
pub fn exact_int(value: Value) -> Option<Value> {
    let value = plain(value);
    match value.family() {
        family::INT | family::BIG_INT => Some(value),
        family::SPECIAL => Some(Value::int(as_bool(value)? as i64)),
        _ => None,
    }
}

/// The result of `__index__`, or `None` if the value has no such method.
#[traced]
pub fn try_index(value: Value) -> PyResult<Option<Value>> {
    if let Some(number) = exact_int(value) {
        return Ok(Some(number));
    }
    let Some(answer) = call_special0(value, Special::Index)? else { return Ok(None) };
    Ok(Some(returned_int("__index__", answer)?))
}

#[traced]
#[inline(always)]
pub fn index(value: Value) -> PyResult<i64> {
    match value.as_int() {
        Some(number) => Ok(number),
        None => index_of_other(value),
    }
}

#[traced]
#[inline(never)]
fn index_of_other(value: Value) -> PyResult<i64> {
    let Some(number) = try_index(value)? else {
        return Err(type_error_about("'{}' object cannot be interpreted as an integer", value));
    };
    match number.as_int() {
        Some(number) => Ok(number),
        None => Err(new_error(Exc::OverflowError, "Python int too large to convert to C ssize_t")),
    }
}

#[traced]
#[inline]
pub fn length(value: Value) -> PyResult<i64> {
    if let Some(list) = value.downcast::<List>() {
        return Ok(list.len() as i64);
    }
    if let Some(tuple) = value.downcast::<Frozen<Value>>() {
        return Ok(tuple.len() as i64);
    }
    if let Some(string) = value.downcast::<Str>() {
        return Ok(string.char_count() as i64);
    }
    match call_special0(value, Special::Len)? {
        Some(answer) => checked_length(answer),
        None => Err(type_error_about("object of type '{}' has no len()", value)),
    }
}

/// What a `__len__` returned.
#[traced]
#[inline]
pub(super) fn checked_length(answer: Value) -> PyResult<i64> {
    let count = match answer.as_int() {
        Some(count) => count,
        None => other_length(answer)?,
    };
    if count < 0 { Err(value_error("__len__() should return >= 0")) } else { Ok(count) }
}

/// Any negative number gives -1.
#[opaque]
fn other_length(answer: Value) -> PyResult<i64> {
    let Some(number) = try_index(answer)? else { return index(answer) };
    if less(number, Value::int(0))? {
        return Ok(-1);
    }
    number.as_int().ok_or_else(|| error!(OverflowError, "cannot fit 'int' into an index-sized integer"))
}
