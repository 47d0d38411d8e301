//! Arithmetic on 64-bit integers and floats: the fast paths of the interpreter, and the body of most traces.

use std::cmp::Ordering;

use minipy_compiler::BinaryOp;
use tracewright::support::{floor_div, floor_mod};
use tracewright::{Frozen, Gc, Traced, Value, elidable, opaque, traced};

use crate::numbers::big::{big_binary, compare_big_float, from_i128};
use crate::numbers::complex::complex_power;
use crate::numbers::convert::is_finite;
use crate::numbers::lengthy::lengthy_binary;
use crate::objects::exception::{Exception, exception_class, new_exception};
use crate::objects::exception_types::Exc;
use crate::runtime::errors::{PyResult, memory_error, new_error, value_error};
use crate::runtime::values::{NOT_IMPLEMENTED, new_str};

/// Every integer up to this size is a float too.
const EXACT_IN_FLOAT: i64 = 1 << 53;
/// The first float that is beyond `i64`.
pub(super) const BEYOND_I64: f64 = 9_223_372_036_854_775_808.0;

/// Why an operation has no result. Elidable functions return this, as an exception is mutable.
#[derive(Clone, Copy, Traced)]
pub enum Fault {
    DivisionByZero,
    ZeroToNegativePower,
    NegativeShift,
    TooManyDigits,
    TooLargeForFloat,
    QuotientTooLarge,
    OutOfRange,
    OutOfMemory,
}

#[traced]
#[cold]
pub(super) fn raise(fault: Fault) -> Gc<Exception> {
    match fault {
        Fault::DivisionByZero => new_error(Exc::ZeroDivisionError, "division by zero"),
        Fault::ZeroToNegativePower => new_error(Exc::ZeroDivisionError, "zero to a negative power"),
        Fault::NegativeShift => value_error("negative shift count"),
        Fault::TooManyDigits => new_error(Exc::OverflowError, "too many digits in integer"),
        Fault::TooLargeForFloat => new_error(Exc::OverflowError, "int too large to convert to float"),
        Fault::QuotientTooLarge => {
            new_error(Exc::OverflowError, "integer division result too large for a float")
        }
        Fault::OutOfRange => range_error(),

        Fault::OutOfMemory => memory_error(),
    }
}

/// CPython passes on the C library's `ERANGE` and its text.
#[opaque(writes())]
fn range_error() -> Gc<Exception> {
    let arguments = Frozen::from_slice(&[Value::int(34), new_str("Numerical result out of range")]);
    new_exception(exception_class(Exc::OverflowError), arguments)
}

impl From<Fault> for Gc<Exception> {
    fn from(fault: Fault) -> Gc<Exception> {
        raise(fault)
    }
}

#[traced]
#[inline(always)]
pub fn int_binary(op: BinaryOp, a: i64, b: i64) -> PyResult {
    let result = match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::FloorDiv if b > 0 => Some(floor_div(a, b)),
        BinaryOp::Mod if b > 0 => Some(floor_mod(a, b)),
        BinaryOp::Shl if (b as u64) < 64 && (a << b) >> b == a => Some(a << b),
        BinaryOp::Shr if (b as u64) < 64 => Some(a >> b),
        BinaryOp::Pow if b == 2 => a.checked_mul(a),
        BinaryOp::TrueDiv if b != 0 && is_exact_in_float(a) && is_exact_in_float(b) => {
            return Ok(Value::float(a as f64 / b as f64));
        }
        _ => None,
    };
    match result {
        Some(result) => Ok(Value::int(result)),
        None => rare_int_binary(op, a, b),
    }
}

#[traced]
#[cold]
#[inline(never)]
fn rare_int_binary(op: BinaryOp, a: i64, b: i64) -> PyResult {
    match op {
        BinaryOp::FloorDiv if b < -1 => Ok(Value::int(floor_div(a, b))),
        BinaryOp::Mod if b < 0 => Ok(Value::int(floor_mod(a, b))),
        _ => any_int_binary(op, Value::int(a), Value::int(b)),
    }
}

/// An operator on exact ints of any size.
#[traced]
pub fn any_int_binary(op: BinaryOp, a: Value, b: Value) -> PyResult {
    match big_binary(op, a, b) {
        Ok(result) if result.is_empty() => lengthy_binary(op, a, b),
        Ok(result) => Ok(result),
        Err(fault) => Err(raise(fault)),
    }
}

#[traced]
#[inline(always)]
fn is_exact_in_float(number: i64) -> bool {
    number.wrapping_add(EXACT_IN_FLOAT) as u64 <= 2 * EXACT_IN_FLOAT as u64
}

#[traced]
#[inline]
pub fn int_negate(number: i64) -> Value {
    if number == i64::MIN { negated_minimum() } else { Value::int(-number) }
}

#[elidable]
#[cold]
fn negated_minimum() -> Value {
    from_i128(-i128::from(i64::MIN))
}

#[traced]
#[inline(always)]
pub fn float_binary(op: BinaryOp, a: f64, b: f64) -> PyResult {
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::TrueDiv | BinaryOp::FloorDiv | BinaryOp::Mod if b == 0.0 => {
            return Err(raise(Fault::DivisionByZero));
        }
        BinaryOp::TrueDiv => a / b,
        BinaryOp::FloorDiv => float_floor_div(a, b),
        BinaryOp::Mod => float_mod(a, b),
        BinaryOp::Pow => return float_power(a, b),
        _ => return Ok(NOT_IMPLEMENTED),
    };
    Ok(Value::distinct_float(result))
}

#[elidable]
fn float_mod(a: f64, b: f64) -> f64 {
    match a % b {
        0.0 => 0.0_f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

#[elidable]
fn float_floor_div(a: f64, b: f64) -> f64 {
    let rest = a % b;
    // This is within rounding of a whole number, where `a / b` may have rounded up to the next one.
    let quotient = (a - rest) / b - f64::from(rest != 0.0 && (rest < 0.0) != (b < 0.0));
    if quotient == 0.0 {
        return 0.0_f64.copysign(a / b);
    }
    quotient.floor() + f64::from(quotient - quotient.floor() > 0.5)
}

#[traced]
#[inline]
fn float_power(base: f64, exponent: f64) -> PyResult {
    let result = if exponent == 2.0 { base * base } else { raw_power(base, exponent) };
    if !is_finite(result)
        && let Some(fault) = power_fault(base, exponent)
    {
        if base < 0.0 && exponent != exponent.floor() {
            return complex_power(base, 0.0, exponent, 0.0);
        }
        return Err(raise(fault));
    }
    Ok(Value::distinct_float(result))
}

#[elidable]
#[inline]
pub fn raw_power(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

/// Why a power is not finite, unless an operand explains it.
#[elidable]
pub(super) fn power_fault(base: f64, exponent: f64) -> Option<Fault> {
    let fault = if base == 0.0 { Fault::ZeroToNegativePower } else { Fault::OutOfRange };
    (base.is_finite() && exponent.is_finite()).then_some(fault)
}

/// Compares exactly, without rounding the integer.
#[traced]
#[inline]
pub fn compare_int_float(a: i64, b: f64) -> Option<Ordering> {
    if !is_exact_in_float(a) {
        return compare_big_float(Value::int(a), b);
    }
    let a = a as f64;
    if a < b {
        Some(Ordering::Less)
    } else if a > b {
        Some(Ordering::Greater)
    } else if a == b {
        Some(Ordering::Equal)
    } else {
        None
    }
}
