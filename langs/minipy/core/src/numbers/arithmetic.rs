//! Arithmetic on 64-bit integers and floats: the fast paths of the interpreter, and the body of most traces.

use minipy_compiler::BinaryOp;
use tracewright::parts::integer::{Integer, Operator};
use tracewright::{Frozen, Gc, Traced, Value, elidable, opaque, traced};

use crate::numbers::big::integer;
use crate::numbers::complex::complex_power;
use crate::numbers::convert::{int_to_float, is_finite};
use crate::numbers::lengthy::with_signals;
use crate::objects::exception::{Exception, exception_class, new_exception};
use crate::objects::exception_types::Exc;
use crate::runtime::errors::{PyResult, memory_error, new_error, value_error};
use crate::runtime::values::{NOT_IMPLEMENTED, new_str};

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

/// The operator, if it makes an int of two ints.
#[traced]
#[inline(always)]
fn integer_operator(op: BinaryOp) -> Option<Operator> {
    Some(match op {
        BinaryOp::Add => Operator::Add,
        BinaryOp::Sub => Operator::Sub,
        BinaryOp::Mul => Operator::Mul,
        BinaryOp::FloorDiv => Operator::FloorDiv,
        BinaryOp::Mod => Operator::FloorMod,
        BinaryOp::Pow => Operator::Pow,
        BinaryOp::And => Operator::And,
        BinaryOp::Or => Operator::Or,
        BinaryOp::Xor => Operator::Xor,
        BinaryOp::Shl => Operator::Shl,
        BinaryOp::Shr => Operator::Shr,
        BinaryOp::TrueDiv | BinaryOp::MatMul => return None,
    })
}

#[traced]
#[inline(always)]
pub fn int_binary(op: BinaryOp, a: i64, b: i64) -> PyResult {
    if let Some(operator) = integer_operator(op)
        && let Some(result) = operator.on_words(a, b)
    {
        return Ok(Value::int(result));
    }
    other_int_binary(op, Integer::new(a), Integer::new(b))
}

/// An operator on exact ints of any size.
#[traced]
#[inline]
pub fn any_int_binary(op: BinaryOp, a: Value, b: Value) -> PyResult {
    other_int_binary(op, integer(a), integer(b))
}

#[traced]
#[inline(never)]
fn other_int_binary(op: BinaryOp, a: Integer, b: Integer) -> PyResult {
    let Some(operator) = integer_operator(op) else {
        return if op == BinaryOp::TrueDiv { true_divide(a, b) } else { Ok(NOT_IMPLEMENTED) };
    };
    if op == BinaryOp::Pow && b.is_negative() {
        return float_power(int_to_float(a.value())?, int_to_float(b.value())?);
    }
    match a.apply_briefly(operator, b) {
        Some(result) => Ok(result.value()),
        // This error is the one that loops catch, and it should not make the trace forget the heap.
        None if b.bit_length() == 0 && matches!(op, BinaryOp::FloorDiv | BinaryOp::Mod) => {
            Err(raise(Fault::DivisionByZero))
        }
        None => lengthy_binary(operator, a, b),
    }
}

#[opaque]
#[cold]
fn lengthy_binary(operator: Operator, a: Integer, b: Integer) -> PyResult {
    if operator == Operator::Shl && !b.is_negative() && b.bit_length() > 64 {
        return Err(raise(Fault::TooManyDigits));
    }
    with_signals(|poll| a.apply_polling(operator, b, poll)).map(Integer::value)
}

#[traced]
#[inline(always)]
fn true_divide(a: Integer, b: Integer) -> PyResult {
    if b.value().as_int().is_some_and(|divisor| divisor == 0) {
        return Err(raise(Fault::DivisionByZero));
    }
    let quotient = a.ratio(b);
    if a.value().as_int().is_some() || is_finite(quotient) {
        Ok(Value::float(quotient))
    } else {
        Err(raise(Fault::QuotientTooLarge))
    }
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

/// `a % b` as Rust has it. One division of the mantissas usually gives that, where the library takes them bit by bit.
fn remainder(a: f64, b: f64) -> f64 {
    let ((top, high, _), (divisor, low, _)) =
        (num_traits::Float::integer_decode(a), num_traits::Float::integer_decode(b));
    if !a.is_finite() || !(-1022..900).contains(&low) || !(0..64).contains(&(high - low)) {
        return a % b;
    }
    let rest = (u128::from(top) << (high - low)) % u128::from(divisor);
    (rest as i64 as f64 * f64::from_bits(((low + 1023) as u64) << 52)).copysign(a)
}

#[elidable]
fn float_mod(a: f64, b: f64) -> f64 {
    match remainder(a, b) {
        0.0 => 0.0_f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

#[elidable]
fn float_floor_div(a: f64, b: f64) -> f64 {
    let rest = remainder(a, b);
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
fn power_fault(base: f64, exponent: f64) -> Option<Fault> {
    let fault = if base == 0.0 { Fault::ZeroToNegativePower } else { Fault::OutOfRange };
    (base.is_finite() && exponent.is_finite()).then_some(fault)
}
