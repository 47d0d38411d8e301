//! Toy's values and its operators.

pub use tracewright::parts::{GuestError as Error, Variable};
use tracewright::support::{floor_div, floor_mod, write_stdout};
use tracewright::*;

use super::code::Code;
use super::objects::{Class, Instance};
use crate::bytecode::Operator;

pub const NIL: Value = Value::special(0);
pub const FALSE: Value = Value::special(1);
pub const TRUE: Value = Value::special(2);

#[derive(Object)]
pub struct Closure {
    pub code: Gc<Code>,
    pub captured: Gc<Frozen<Value>>,
}

pub type Outcome<T = Value> = Result<T, Gc<Error>>;

#[traced]
pub fn boolean(truth: bool) -> Value {
    if truth { TRUE } else { FALSE }
}

#[traced]
#[inline(always)]
pub fn binary(operator: Operator, left: Value, right: Value) -> Outcome {
    if let Some(left) = left.as_int()
        && let Some(right) = right.as_int()
    {
        on_ints(operator, left, right)
    } else if let Some(left) = as_number(left)
        && let Some(right) = as_number(right)
    {
        Ok(on_floats(operator, left, right))
    } else {
        on_others(operator, left, right)
    }
}

#[traced]
#[inline(always)]
fn on_ints(operator: Operator, left: i64, right: i64) -> Outcome {
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide | Operator::Remainder if right == 0 => {
            return Err(Error::message("division by zero"));
        }
        Operator::Divide if right == -1 => left.checked_neg(),
        Operator::Divide => Some(floor_div(left, right)),
        Operator::Remainder => Some(floor_mod(left, right)),
        Operator::Less => return Ok(boolean(left < right)),
        Operator::LessOrEqual => return Ok(boolean(left <= right)),
        Operator::Equal => return Ok(boolean(left == right)),
        Operator::NotEqual => return Ok(boolean(left != right)),
    };
    result.map(Value::int).ok_or_else(|| Error::message("the integer is too large"))
}

#[traced]
fn as_number(value: Value) -> Option<f64> {
    value.as_int().map(|number| number as f64).or_else(|| value.as_float())
}

#[traced]
fn on_floats(operator: Operator, left: f64, right: f64) -> Value {
    match operator {
        Operator::Add => Value::float(left + right),
        Operator::Subtract => Value::float(left - right),
        Operator::Multiply => Value::float(left * right),
        Operator::Divide => Value::float(left / right),
        Operator::Remainder => Value::float(left - right * (left / right).floor()),
        Operator::Less => boolean(left < right),
        Operator::LessOrEqual => boolean(left <= right),
        Operator::Equal => boolean(left == right),
        Operator::NotEqual => boolean(left != right),
    }
}

#[traced]
fn on_others(operator: Operator, left: Value, right: Value) -> Outcome {
    match (operator, left.downcast::<Str>(), right.downcast::<Str>()) {
        (Operator::Add, Some(left), Some(right)) => concatenate(left, right),
        (Operator::Equal | Operator::NotEqual, Some(left), Some(right)) => {
            Ok(boolean(left.equals(right) == (operator == Operator::Equal)))
        }
        (Operator::Equal, _, _) => Ok(boolean(left == right)),
        (Operator::NotEqual, _, _) => Ok(boolean(left != right)),
        _ => Err(Error::message("the operator does not take these types")),
    }
}

#[opaque(writes())]
fn concatenate(left: Gc<Str>, right: Gc<Str>) -> Outcome {
    left.try_concat(right).map(Value::object).map_err(|_| Error::message("the string is too long"))
}

pub fn text_of(value: Value) -> String {
    match value {
        NIL => "nil".to_owned(),
        TRUE | FALSE => (value == TRUE).to_string(),
        _ if let Some(number) = value.as_int() => number.to_string(),
        _ if let Some(number) = value.as_float() => format!("{number:?}"),
        _ if let Some(text) = value.downcast::<Str>() => text.to_string(),
        _ if let Some(class) = value.downcast::<Class>() => format!("<class {}>", text_of(class.owner())),
        _ if let Some(it) = value.downcast::<Instance>() => {
            format!("<{}>", text_of(it.fields.class().owner()))
        }
        _ if let Some(variable) = value.downcast::<Variable>() => text_of(variable.get()),
        _ => "<function>".to_owned(),
    }
}

#[opaque(writes())]
pub fn print(value: Value) -> Outcome<()> {
    write_stdout((text_of(value) + "\n").as_bytes()).map_err(|_| Error::message("cannot print"))
}
