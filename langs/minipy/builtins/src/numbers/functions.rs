//! The built-in functions on numbers.

use minipy_compiler::BinaryOp;
use minipy_core::numbers::convert::index_value;
use minipy_core::numbers::decimal::int_text;
use minipy_core::protocol::calls::{call_special0, call_special1, call3, lookup_special};
use minipy_core::protocol::operators::{binary, divmod};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, type_name};
use minipy_core::{error, function};
use tracewright::{Value, opaque, traced};

use crate::numbers::float::round_float;
use crate::numbers::int::{int_abs, int_divmod};
use crate::numbers::int_methods::small_power_modulo;

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("abs(x, /)", traced absolute(value)),
    function!("divmod(x, y, /)", traced quotient_and_remainder(a, b)),
    function!("pow(base, exp, mod=)", traced power(base, exponent, modulus)),
    function!("round(number, ndigits=)", traced round(number, digits)),
    function!("bin(number, /)", |number| with_prefix(number, "0b", 2)),
    function!("oct(number, /)", |number| with_prefix(number, "0o", 8)),
    function!("hex(number, /)", |number| with_prefix(number, "0x", 16)),
];

#[traced]
pub fn absolute(value: Value) -> PyResult {
    if let Some(number) = value.as_float() {
        return Ok(Value::distinct_float(number.abs()));
    }
    if value.family() == family::INT {
        return int_abs(value);
    }
    match call_special0(value, Special::Abs)? {
        Some(result) => Ok(result),
        None => Err(type_error_about("bad operand type for abs(): '{}'", value)),
    }
}

#[traced]
fn quotient_and_remainder(a: Value, b: Value) -> PyResult {
    if a.family() == family::INT && b.family() == family::INT { int_divmod(a, b) } else { divmod(a, b) }
}

#[traced]
fn power(base: Value, exponent: Value, modulus: Value) -> PyResult {
    if modulus.is_empty() || modulus == NONE {
        return binary(BinaryOp::Pow, base, exponent);
    }
    if let Some(base) = base.as_int()
        && let Some(exponent) = exponent.as_int()
        && let Some(modulus) = modulus.as_int()
        && exponent >= 0
        && modulus > 0
    {
        return Ok(Value::int(small_power_modulo(base, exponent, modulus)));
    }
    ternary_power(base, exponent, modulus)
}

#[opaque]
fn ternary_power(base: Value, exponent: Value, modulus: Value) -> PyResult {
    let operands = [base, exponent, modulus];
    for (special, this, other) in [(Special::Pow, base, exponent), (Special::RPow, exponent, base)] {
        if let Some(method) = lookup_special(this, special) {
            let result = call3(method, this, other, modulus)?;
            if result != NOT_IMPLEMENTED {
                return Ok(result);
            }
        }
    }
    if modulus.family() == family::FLOAT {
        return Err(type_error("pow() 3rd argument not allowed unless all arguments are integers"));
    }
    let names = operands.map(type_name).join("', '");
    Err(error!(TypeError, "unsupported operand type(s) for ** or pow(): '{names}'"))
}

#[traced]
fn round(number: Value, digits: Value) -> PyResult {
    if let Some(number) = number.as_float() {
        return round_float(number, digits);
    }
    let result = if digits.is_empty() || digits == NONE {
        call_special0(number, Special::Round)?
    } else {
        call_special1(number, Special::Round, digits)?
    };
    match result {
        Some(result) => Ok(result),
        None => Err(type_error_about("type {} doesn't define __round__ method", number)),
    }
}

fn with_prefix(number: Value, prefix: &str, radix: u32) -> PyResult<String> {
    let mut text = int_text(index_value(number)?, radix)?;
    text.insert_str(text.starts_with('-').into(), prefix);
    Ok(text)
}
