//! Truth, comparisons and hashes.

use std::cmp::Ordering;

use minipy_compiler::CompareOp;
use tracewright::parts::text::equal as str_equal;
use tracewright::{Frozen, Gc, Str, Value, opaque, traced};

use crate::containers::deque::Deque;
use crate::containers::list::List;
use crate::error;
use crate::numbers::big::integer;
use crate::numbers::hashing::hash_int;
use crate::objects::exception::Exception;
use crate::objects::layout::versioned_of;
use crate::protocol::calls::{call_slot, call_special0, lookup_special};
use crate::protocol::conversions::{checked_length, exact_int};
use crate::protocol::operators::{is_exact_int, try_method};
use crate::runtime::errors::{PyResult, type_error, type_error_about};
use crate::runtime::family;
use crate::runtime::special::{Special, special_of};
use crate::runtime::values::{FALSE, NONE, TRUE, as_bool, boolean, operand_type};
use crate::text::string::hash_str;

#[traced]
#[inline(always)]
pub fn truth(value: Value) -> PyResult<bool> {
    match value.family() {
        family::SPECIAL if value == TRUE => Ok(true),
        family::SPECIAL if value == FALSE || value == NONE => Ok(false),
        family::INT => Ok(value.as_int().unwrap() != 0),
        _ => truth_of_other(value),
    }
}

#[traced]
#[inline(never)]
fn truth_of_other(value: Value) -> PyResult<bool> {
    if let Some(list) = value.downcast::<List>() {
        return Ok(list.len() != 0);
    }
    if let Some(text) = value.downcast::<Str>() {
        return Ok(!text.is_empty());
    }
    if let Some(tuple) = value.downcast::<Frozen<Value>>() {
        return Ok(!tuple.is_empty());
    }
    if let Some(deque) = value.downcast::<Deque>() {
        return Ok(deque.len() != 0);
    }
    if let Some(answer) = call_special0(value, Special::Bool)? {
        return match as_bool(answer) {
            Some(answer) => Ok(answer),
            None => Err(type_error_about("__bool__ should return bool, returned {}", answer)),
        };
    }
    match call_special0(value, Special::Len)? {
        Some(answer) => Ok(checked_length(answer)? != 0),
        None => Ok(true),
    }
}

/// Whether `a op b`, given how `a` is ordered against `b`.
#[traced]
#[inline(always)]
pub fn holds(op: CompareOp, ordering: Ordering) -> bool {
    match ordering {
        Ordering::Less => matches!(op, CompareOp::Lt | CompareOp::Le | CompareOp::Ne),
        Ordering::Equal => matches!(op, CompareOp::Le | CompareOp::Eq | CompareOp::Ge),
        Ordering::Greater => matches!(op, CompareOp::Gt | CompareOp::Ge | CompareOp::Ne),
    }
}

macro_rules! number_comparisons {
    ($($name:ident: $type:ty),*) => {$(
        #[traced]
        #[inline(always)]
        fn $name(op: CompareOp, x: $type, y: $type) -> bool {
            match op {
                CompareOp::Lt => x < y,
                CompareOp::Le => x <= y,
                CompareOp::Eq => x == y,
                CompareOp::Ne => x != y,
                CompareOp::Gt => x > y,
                CompareOp::Ge => x >= y,
            }
        }
    )*};
}

number_comparisons!(test_ints: i64, test_floats: f64);

/// The answer for two ints or two floats.
#[traced]
#[inline(always)]
pub fn test_alike(op: CompareOp, a: Value, b: Value) -> Option<bool> {
    if let Some(x) = a.as_int() {
        Some(test_ints(op, x, b.as_int()?))
    } else {
        Some(test_floats(op, a.as_float()?, b.as_float()?))
    }
}

/// `bool(a op b)`.
#[traced]
#[inline(always)]
pub fn test(op: CompareOp, a: Value, b: Value) -> PyResult<bool> {
    match test_alike(op, a, b) {
        Some(answer) => Ok(answer),
        None => test_other(op, a, b),
    }
}

#[traced]
#[inline(never)]
fn test_other(op: CompareOp, a: Value, b: Value) -> PyResult<bool> {
    match test_simple(op, a, b) {
        Some(answer) => Ok(answer),
        None => truth(compare_by_methods(op, a, b)?),
    }
}

/// The answer for a float and an int that converts exactly, and for the equality of strings.
#[traced]
#[inline(always)]
fn test_simple(op: CompareOp, a: Value, b: Value) -> Option<bool> {
    if let Some(x) = a.downcast::<Str>() {
        if op != CompareOp::Eq && op != CompareOp::Ne {
            return None;
        }
        return Some(str_equal(x, b.downcast::<Str>()?) == (op == CompareOp::Eq));
    }
    Some(test_floats(op, exact_float(a)?, exact_float(b)?))
}

#[traced]
#[inline(always)]
fn exact_float(value: Value) -> Option<f64> {
    const LIMIT: i64 = 1 << f64::MANTISSA_DIGITS;
    match value.as_int() {
        Some(number) if number > -LIMIT && number < LIMIT => Some(number as f64),
        Some(_) => None,
        None => value.as_float(),
    }
}

#[traced]
#[inline]
pub fn compare(op: CompareOp, a: Value, b: Value) -> PyResult {
    if let Some(answer) = test_alike(op, a, b) {
        return Ok(boolean(answer));
    }
    match test_simple(op, a, b) {
        Some(answer) => Ok(boolean(answer)),
        None => compare_by_methods(op, a, b),
    }
}

#[traced]
#[inline(never)]
fn compare_by_methods(op: CompareOp, a: Value, b: Value) -> PyResult {
    if is_exact_int(a) && is_exact_int(b) {
        return Ok(boolean(holds(op, integer(a).compare(integer(b)))));
    }
    let (forward, reflected) = match op {
        CompareOp::Lt => (Special::Lt, Special::Gt),
        CompareOp::Le => (Special::Le, Special::Ge),
        CompareOp::Eq => (Special::Eq, Special::Eq),
        CompareOp::Ne => (Special::Ne, Special::Ne),
        CompareOp::Gt => (Special::Gt, Special::Lt),
        CompareOp::Ge => (Special::Ge, Special::Le),
    };
    let (left, right) = (versioned_of(a), versioned_of(b));
    let right_first = left != right && right.inherits(left);
    if right_first && let Some(result) = try_method(special_of(right, reflected), b, a)? {
        return Ok(result);
    }
    if let Some(result) = try_method(special_of(left, forward), a, b)? {
        return Ok(result);
    }
    if !right_first && let Some(result) = try_method(special_of(right, reflected), b, a)? {
        return Ok(result);
    }
    match op {
        CompareOp::Eq => Ok(boolean(a == b)),
        CompareOp::Ne => Ok(boolean(a != b)),
        _ => Err(unordered(op, a, b)),
    }
}

#[opaque(writes())]
#[cold]
fn unordered(op: CompareOp, a: Value, b: Value) -> Gc<Exception> {
    let symbol = ["<", "<=", "==", "!=", ">", ">="][op as usize];
    error!(
        TypeError,
        "'{symbol}' not supported between instances of '{}' and '{}'",
        operand_type(a),
        operand_type(b)
    )
}

/// Equality as containers test it: an object equals itself, whatever its `__eq__` says.
#[traced]
#[inline]
pub fn equal(a: Value, b: Value) -> PyResult<bool> {
    if let Some(x) = a.as_int()
        && let Some(y) = b.as_int()
    {
        return Ok(x == y);
    }
    if a == b { Ok(true) } else { test_other(CompareOp::Eq, a, b) }
}

#[traced]
#[inline]
pub fn less(a: Value, b: Value) -> PyResult<bool> {
    test(CompareOp::Lt, a, b)
}

#[traced]
#[inline]
pub fn hash(value: Value) -> PyResult<i64> {
    if let Some(number) = value.as_int() {
        Ok(hash_int(number))
    } else if let Some(string) = value.downcast::<Str>() {
        Ok(hash_str(string))
    } else {
        hash_by_method(value)
    }
}

#[traced]
#[inline(never)]
fn hash_by_method(value: Value) -> PyResult<i64> {
    let method = lookup_special(value, Special::Hash).unwrap_or(NONE);
    if method == NONE {
        return Err(type_error_about("unhashable type: '{}'", value));
    }
    let answer = call_slot(method, 1, value, Value::EMPTY, Value::EMPTY)?;
    match answer.as_int() {
        Some(number) => Ok(if number == -1 { -2 } else { number }),
        None => match exact_int(answer) {
            Some(number) => hash(number),
            None => Err(type_error("__hash__ method should return an integer")),
        },
    }
}
