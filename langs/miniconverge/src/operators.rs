//! Arithmetic, comparison and indexing: built in where the left operand allows, and else a call of its slot.

use tracewright::parts::text::sign_of_difference;
use tracewright::support::{floor_div, floor_mod};
use tracewright::*;

use crate::builtins::{concatenate, list_get, list_set};
use crate::calls::{call_with, method, must_succeed};
use crate::errors::{Attempt, Stop, error, type_error};
use crate::objects::{List, NULL, name};
use crate::syntax::ast::{Comparison, Operator};
use crate::vm::vm;

#[traced]
#[inline(always)]
pub fn binary(operator: Operator, left: Value, right: Value) -> Attempt {
    if is_built_in(operator, left) {
        built_in(operator, left, right)
    } else {
        overloaded(operator, left, right)
    }
}

/// The first half of `binary`. It gives the method to call, whose function is `EMPTY` if it is built in.
#[traced]
#[inline(always)]
pub fn fetch(operator: Operator, left: Value) -> Attempt<(Value, Value)> {
    if is_built_in(operator, left) { Ok((Value::EMPTY, left)) } else { method(left, operator_slot(operator)) }
}

/// The second half of `binary`.
#[traced]
#[inline(always)]
pub fn apply(operator: Operator, callee: (Value, Value), right: Value) -> Attempt {
    if callee.0 == Value::EMPTY {
        built_in(operator, callee.1, right)
    } else {
        call_with(callee, right, Value::EMPTY)
    }
}

#[traced]
#[inline(always)]
pub fn set_item(object: Value, index: Value, value: Value) -> Attempt {
    match (plain_list(object), index.as_int()) {
        (Some(list), Some(index)) => {
            list_set(list, index, value)?;
            Ok(NULL)
        }
        _ => call_with(method(object, slot_name("set"))?, index, value),
    }
}

/// `+` and `-` of numbers are always built in. The rest are slots, which a program may replace.
#[traced]
#[inline(always)]
fn is_built_in(operator: Operator, left: Value) -> bool {
    match operator {
        Operator::Add | Operator::Subtract => is_number(left),
        Operator::Multiply | Operator::Divide => is_number(left) && vm().is_pristine.get(),
        Operator::Modulo => left.as_int().is_some() && vm().is_pristine.get(),
        Operator::Get => plain_list(left).is_some(),
    }
}

#[traced]
#[inline(always)]
fn is_number(value: Value) -> bool {
    value.as_int().is_some() || value.as_float().is_some()
}

#[traced]
#[inline(always)]
pub fn plain_list(value: Value) -> Option<Gc<List>> {
    let list = value.downcast::<List>()?;
    if list.own.get().is_none() && vm().is_pristine.get() { Some(list) } else { None }
}

#[traced]
fn overloaded(operator: Operator, left: Value, right: Value) -> Attempt {
    if operator == Operator::Add && left.is::<Str>() {
        return concatenate(left, right);
    }
    let result = call_with(method(left, operator_slot(operator))?, right, Value::EMPTY);
    if matches!(operator, Operator::Add | Operator::Subtract) { must_succeed(result) } else { result }
}

#[traced]
#[inline(always)]
pub fn built_in(operator: Operator, left: Value, right: Value) -> Attempt {
    if operator == Operator::Get {
        let Some(index) = right.as_int() else { return Err(type_error("Int", right)) };
        return list_get(left.downcast::<List>().expect("a plain list"), index);
    }
    if let Some(a) = left.as_int() {
        match (operator, right.as_int()) {
            (Operator::Add, Some(b)) => return Ok(Value::int(a.wrapping_add(b))),
            (Operator::Subtract, Some(b)) => return Ok(Value::int(a.wrapping_sub(b))),
            (Operator::Multiply, Some(b)) => return Ok(Value::int(a.wrapping_mul(b))),
            (Operator::Divide, Some(b)) if floor_mod(a, divisor(right)?) == 0 => {
                return Ok(Value::int(floor_div(a, b)));
            }
            (Operator::Modulo, _) => return Ok(Value::int(floor_mod(a, divisor(right)?))),
            _ => {}
        }
    }
    let (a, b) = (number(left)?, number(right)?);
    Ok(Value::float(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Modulo | Operator::Get => return Err(type_error("Int", left)),
    }))
}

#[traced]
#[inline(always)]
pub fn number(value: Value) -> Attempt<f64> {
    if let Some(float) = value.as_float() {
        return Ok(float);
    }
    if let Some(int) = value.as_int() { Ok(int as f64) } else { Err(type_error("Number", value)) }
}

#[traced]
#[inline(always)]
pub fn divisor(value: Value) -> Attempt<i64> {
    let divisor = if let Some(int) = value.as_int() { int } else { truncate(value)? };
    if divisor == 0 { Err(error("Number", value, Value::EMPTY)) } else { Ok(divisor) }
}

/// Rounds a Float towards zero.
#[traced]
pub fn truncate(value: Value) -> Attempt<i64> {
    let float = number(value)?;
    if float >= i64::MIN as f64 && float < i64::MAX as f64 {
        Ok(float as i64)
    } else {
        Err(error("Number", value, Value::EMPTY))
    }
}

/// Applies a comparison to two numbers of one Rust type.
macro_rules! comparer {
    ($name:ident, $type:ty) => {
        #[traced]
        #[inline(always)]
        fn $name(comparison: Comparison, a: $type, b: $type) -> bool {
            match comparison {
                Comparison::Equal | Comparison::Is => a == b,
                Comparison::NotEqual => a != b,
                Comparison::Less => a < b,
                Comparison::LessOrEqual => a <= b,
                Comparison::Greater => a > b,
                Comparison::GreaterOrEqual => a >= b,
            }
        }
    };
}
comparer!(compare_ints, i64);
comparer!(compare_floats, f64);

#[traced]
#[inline(always)]
pub fn compare(comparison: Comparison, left: Value, right: Value) -> Attempt {
    let holds = if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
        compare_ints(comparison, a, b)
    } else if comparison == Comparison::Is {
        left.is_identical(right)
    } else if let (Some(a), Some(b)) = (left.as_float(), right.as_float()) {
        compare_floats(comparison, a, b)
    } else {
        compare_others(comparison, left, right)?
    };
    if holds { Ok(right) } else { Err(Stop::Fail) }
}

#[traced]
fn compare_others(comparison: Comparison, left: Value, right: Value) -> Attempt<bool> {
    if let (Some(a), Some(b)) = (left.as_int(), right.as_float()) {
        Ok(compare_floats(comparison, difference(a, b), 0.0))
    } else if let (Some(a), Some(b)) = (left.as_float(), right.as_int()) {
        Ok(compare_floats(comparison, 0.0, difference(b, a)))
    } else if let (Some(a), Some(b)) = (left.downcast::<Str>(), right.downcast::<Str>()) {
        Ok(compare_ints(comparison, sign_of_difference(a, b), 0))
    } else if !is_number(left) && !left.is::<Str>() {
        call_with(method(left, comparison_slot(comparison))?, right, Value::EMPTY)?;
        Ok(true)
    } else if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
        Ok(comparison == Comparison::NotEqual)
    } else {
        Err(type_error(if is_number(left) { "Number" } else { "String" }, right))
    }
}

/// A number with the sign of `int - float`, even if `int` has no exact Float.
#[traced]
fn difference(int: i64, float: f64) -> f64 {
    let rounded = int as f64 - float;
    if rounded == 0.0 { exact_difference(int, float) } else { rounded }
}

#[elidable]
fn exact_difference(int: i64, float: f64) -> f64 {
    (i128::from(int) - float as i128) as f64
}

impl Operator {
    pub fn name(self) -> &'static str {
        ["+", "-", "*", "/", "%", "get"][self as usize]
    }
}

#[elidable]
fn operator_slot(operator: Operator) -> Gc<Str> {
    name(operator.name())
}

#[elidable]
fn comparison_slot(comparison: Comparison) -> Gc<Str> {
    name(["==", "!=", "<", "<=", ">", ">=", "is"][comparison as usize])
}

#[elidable]
pub fn slot_name(text: &'static str) -> Gc<Str> {
    name(text)
}
