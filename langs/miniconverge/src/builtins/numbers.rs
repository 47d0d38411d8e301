//! The methods of `Int` and `Float`.

use tracewright::support::floor_div;

use super::*;
use crate::operators::{built_in, compare, divisor, number, truncate};
use crate::syntax::ast::{Comparison, Operator};

pub const COMPARISONS: Rows = builtins! {
    "==" => comparison[Comparison::Equal](0, 1),
    "!=" => comparison[Comparison::NotEqual](0, 1),
    "<" => comparison[Comparison::Less](0, 1),
    "<=" => comparison[Comparison::LessOrEqual](0, 1),
    ">" => comparison[Comparison::Greater](0, 1),
    ">=" => comparison[Comparison::GreaterOrEqual](0, 1),
};

pub const ARITHMETIC: Rows = builtins! {
    "+" => arithmetic[Operator::Add](0, 1),
    "-" => arithmetic[Operator::Subtract](0, 1),
    "*" => arithmetic[Operator::Multiply](0, 1),
    "/" => arithmetic[Operator::Divide](0, 1),
    "to_str" => to_str(0),
};

pub const INT: Rows = builtins! {
    "%" => arithmetic[Operator::Modulo](0, 1),
    "idiv" => idiv(0, 1),
    "pow" => pow(0, 1),
    "and" => and(0, 1),
    "or" => or(0, 1),
    "xor" => xor(0, 1),
    "inv" => xor[-1](0),
    "lsl" => lsl(0, 1),
    "lsr" => lsr(0, 1),
    "iter_to" => iter_to(0, 1, 2),
    "str_val" => str_val(0),
    "hash" => or[0](0),
};

#[traced]
fn comparison(comparison: Comparison, left: Value, right: Value) -> Attempt {
    // Refuse a left operand that is no String or number. `compare` would call its slot, which is this function, for
    // ever.
    if !left.is::<Str>() {
        number(left)?;
    }
    compare(comparison, left, right)
}

#[traced]
fn arithmetic(operator: Operator, left: Value, right: Value) -> Attempt {
    built_in(operator, left, right)
}

#[opaque(writes())]
fn to_str(value: Value) -> Attempt {
    Ok(string(match value.as_int() {
        Some(int) => int.to_string(),
        None => format!("{:.6}", number(value)?).to_lowercase(),
    }))
}

#[traced]
fn idiv(dividend: i64, by: Value) -> Attempt<i64> {
    Ok(floor_div(dividend, divisor(by)?))
}

#[elidable]
fn pow(base: i64, exponent: i64) -> i64 {
    match exponent {
        ..=0 => 1,
        _ if exponent % 2 == 0 => pow(base.wrapping_mul(base), exponent / 2),
        _ => base.wrapping_mul(pow(base, exponent - 1)),
    }
}

#[traced]
fn and(a: i64, b: i64) -> i64 {
    a & b
}

#[traced]
fn or(a: i64, b: i64) -> i64 {
    a | b
}

#[traced]
fn xor(a: i64, b: i64) -> i64 {
    a ^ b
}

#[traced]
fn invalid(int: i64) -> Stop {
    error("Number", Value::int(int), Value::EMPTY)
}

#[traced]
fn lsl(int: i64, count: i64) -> Attempt<i64> {
    match count {
        0..64 => Ok(int.wrapping_shl(count as u32)),
        64.. => Ok(0),
        _ => Err(invalid(count)),
    }
}

#[traced]
fn lsr(int: i64, count: i64) -> Attempt<i64> {
    if count < 0 { Err(invalid(count)) } else { Ok(int.wrapping_shr(count.min(63) as u32)) }
}

#[traced]
fn iter_to(next: i64, end: i64, step: Option<i64>) -> Attempt<Choice> {
    let step = step.unwrap_or(1);
    if step == 0 { Err(invalid(step)) } else { Ok(Choice { source: Value::int(step), next, end }) }
}

#[traced]
fn str_val(int: i64) -> Attempt {
    if int as u64 <= 255 { Ok(character(int as u8)) } else { Err(invalid(int)) }
}

#[traced]
pub fn to_int(value: Value) -> Attempt<i64> {
    match (value.as_int(), value.downcast::<Str>()) {
        (Some(int), _) => Ok(int),
        (_, Some(text)) => parse_int(text),
        _ => truncate(value),
    }
}

#[traced]
pub fn to_float(value: Value) -> Attempt<f64> {
    if let Some(text) = value.downcast::<Str>() { parse_float(text) } else { number(value) }
}

#[opaque(writes())]
fn parse_int(text: Gc<Str>) -> Attempt<i64> {
    let digits = text.to_string();
    let parsed = match digits.split_once("0x") {
        Some((sign @ ("" | "+" | "-"), hex)) if !hex.starts_with('+') => u64::from_str_radix(hex, 16)
            .map(|bits| (bits as i64).wrapping_mul(if sign == "-" { -1 } else { 1 })),
        _ => digits.parse(),
    };
    parsed.map_err(|_| raise("Number", &[Value::object(text)]))
}

#[opaque(writes())]
fn parse_float(text: Gc<Str>) -> Attempt<f64> {
    text.to_string().parse().map_err(|_| raise("Number", &[Value::object(text)]))
}
