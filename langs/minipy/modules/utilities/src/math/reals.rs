//! Functions of floats, and how their failures become exceptions.

use std::f64::consts::PI;

use minipy_builtins::numbers::float::{ceil_to_int, floor_to_int};
use minipy_compiler::BinaryOp;
use minipy_core::error;
use minipy_core::numbers::arithmetic::{float_binary, raw_power};
use minipy_core::numbers::big::{bit_length_of, integer, to_big};
use minipy_core::numbers::convert::{index_value, int_to_float, is_finite, to_float};
use minipy_core::numbers::decimal::float_repr;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call_special0;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::{PyResult, new_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, pair};
use num_traits::{Signed, ToPrimitive};
use tracewright::{Gc, Traced, Value, elidable, opaque, traced};

pub(super) const FINITE: &str = "a finite input";
pub(super) const NONNEGATIVE: &str = "a nonnegative input";
pub(super) const UNIT_RANGE: &str = "a number in range from -1 up to 1";

#[opaque(writes())]
#[cold]
pub(super) fn domain_error(x: f64, domain: &'static str) -> Gc<Exception> {
    error!(ValueError, "expected {domain}, got {}", float_repr(x))
}

pub(super) fn range_error() -> Gc<Exception> {
    new_error(Exc::OverflowError, "math range error")
}

/// `domain` is empty for a function that can only overflow.
#[traced]
#[inline]
pub(super) fn checked(x: f64, result: f64, domain: &'static str) -> PyResult<f64> {
    if is_finite(result) { Ok(result) } else { check_not_finite(x, result, domain) }
}

#[opaque(writes())]
#[cold]
fn check_not_finite(x: f64, result: f64, domain: &'static str) -> PyResult<f64> {
    if x.is_nan() || (x.is_infinite() && result.is_infinite()) {
        Ok(result)
    } else if domain.is_empty() {
        Err(range_error())
    } else {
        Err(domain_error(x, domain))
    }
}

#[traced]
pub(super) fn checked_pair(x: f64, y: f64, result: f64) -> PyResult<f64> {
    if is_finite(result) { Ok(result) } else { check_pair_not_finite(x, y, result) }
}

#[opaque(writes())]
#[cold]
fn check_pair_not_finite(x: f64, y: f64, result: f64) -> PyResult<f64> {
    if x.is_nan() || y.is_nan() || (result.is_infinite() && (x.is_infinite() || y.is_infinite())) {
        Ok(result)
    } else if result.is_nan() || x == 0.0 {
        Err(value_error("math domain error"))
    } else {
        Err(range_error())
    }
}

pub(super) fn gamma_checked(x: f64, result: f64) -> PyResult<f64> {
    checked(x, result, if x <= 0.0 && x == x.floor() { "a noninteger or positive integer" } else { "" })
}

#[derive(Clone, Copy, Traced)]
enum Base {
    Natural,
    Two,
    Ten,
}

#[elidable]
fn raw_log(base: Base, x: f64) -> f64 {
    match base {
        Base::Natural => x.ln(),
        Base::Two => x.log2(),
        Base::Ten => x.log10(),
    }
}

#[traced]
fn logarithm(base: Base, value: Value) -> PyResult<f64> {
    let whole = exact_int(value);
    if let Some(whole) = whole
        && whole.as_int().is_none()
        && !integer(whole).is_negative()
    {
        return Ok(big_log(base, whole));
    }
    let x = match whole {
        Some(whole) => whole.as_int().unwrap_or(0) as f64,
        None => to_float(value)?,
    };
    if x <= 0.0 {
        return Err(if whole.is_some() {
            value_error("expected a positive input")
        } else {
            domain_error(x, "a positive input")
        });
    }
    Ok(raw_log(base, x))
}

/// An int has a logarithm even if it is too large for a float.
#[elidable]
fn big_log(base: Base, number: Value) -> f64 {
    let (long, bits) = (integer(number).limbs(), bit_length_of(number));
    if bits < f64::MAX_EXP as u64 {
        return int_to_float(number).map_or(f64::NAN, |x| raw_log(base, x));
    }
    let highest = long.iter().rev().take(2).fold(0, |above, &limb| above << 64 | u128::from(limb));
    let top = (highest << highest.leading_zeros() >> 64) as u64;
    raw_log(base, libm::ldexp(top as f64, -64)) + raw_log(base, 2.0) * bits as f64
}

#[traced]
pub(super) fn log(x: Value, base: Value) -> PyResult {
    let natural = logarithm(Base::Natural, x)?;
    if base.is_empty() {
        return Ok(Value::distinct_float(natural));
    }
    float_binary(BinaryOp::TrueDiv, natural, logarithm(Base::Natural, base)?)
}

#[traced]
pub(super) fn log2(x: Value) -> PyResult<f64> {
    logarithm(Base::Two, x)
}

#[traced]
pub(super) fn log10(x: Value) -> PyResult<f64> {
    logarithm(Base::Ten, x)
}

#[traced]
pub(super) fn power(x: f64, y: f64) -> PyResult<f64> {
    checked_pair(x, y, raw_power(x, y))
}

#[traced]
pub(super) fn fmod(x: f64, y: f64) -> PyResult<f64> {
    checked_pair(x, y, raw_fmod(x, y))
}

#[elidable]
fn raw_fmod(x: f64, y: f64) -> f64 {
    x % y
}

#[elidable]
pub(super) fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

#[elidable]
pub(super) fn copysign(x: f64, y: f64) -> f64 {
    x.copysign(y)
}

pub(super) fn fma(x: f64, y: f64, z: f64) -> PyResult<f64> {
    let result = x.mul_add(y, z);
    if result.is_nan() && ![x, y, z].into_iter().any(f64::is_nan) {
        Err(value_error("invalid operation in fma"))
    } else if result.is_infinite() && [x, y, z].into_iter().all(f64::is_finite) {
        Err(new_error(Exc::OverflowError, "overflow in fma"))
    } else {
        Ok(result)
    }
}

#[traced]
pub(super) fn fabs(x: f64) -> f64 {
    x.abs()
}

#[traced]
pub(super) fn degrees(x: f64) -> f64 {
    x * (180.0 / PI)
}

#[traced]
pub(super) fn radians(x: f64) -> f64 {
    x * (PI / 180.0)
}

#[traced]
pub(super) fn is_nan(x: f64) -> bool {
    x.is_nan()
}

#[traced]
pub(super) fn is_infinite(x: f64) -> bool {
    x.abs() == f64::INFINITY
}

/// How far apart two numbers may be and still be close, if the larger has this size.
pub(super) fn tolerance(size: f64, relative: Option<f64>, absolute: Option<f64>) -> PyResult<f64> {
    let (relative, absolute) = (relative.unwrap_or(1e-9), absolute.unwrap_or(0.0));
    if relative < 0.0 || absolute < 0.0 {
        return Err(value_error("tolerances must be non-negative"));
    }
    Ok((relative * size).max(absolute))
}

pub(super) fn is_close(a: f64, b: f64, relative: Option<f64>, absolute: Option<f64>) -> PyResult<bool> {
    let tolerance = tolerance(a.abs().max(b.abs()), relative, absolute)?;
    Ok(a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance))
}

#[traced]
pub(super) fn floor(x: Value) -> PyResult {
    if x.family() != family::FLOAT
        && let Some(result) = call_special0(x, Special::Floor)?
    {
        return Ok(result);
    }
    floor_to_int(to_float(x)?)
}

#[traced]
pub(super) fn ceil(x: Value) -> PyResult {
    if x.family() != family::FLOAT
        && let Some(result) = call_special0(x, Special::Ceil)?
    {
        return Ok(result);
    }
    ceil_to_int(to_float(x)?)
}

#[traced]
pub(super) fn trunc(x: Value) -> PyResult {
    match call_special0(x, Special::Trunc)? {
        Some(result) => Ok(result),
        None => Err(type_error_about("type {} doesn't define __trunc__ method", x)),
    }
}

pub(super) fn frexp(x: f64) -> Value {
    let (mantissa, exponent) = libm::frexp(x);
    pair(Value::distinct_float(mantissa), Value::int(exponent.into()))
}

pub(super) fn ldexp(x: f64, exponent: Value) -> PyResult<f64> {
    let exponent = exact_int(exponent).map(to_big);
    let exponent = exponent.ok_or_else(|| type_error("Expected an int as second argument to ldexp."))?;
    let far = if exponent.is_negative() { i32::MIN } else { i32::MAX };
    checked(x, libm::ldexp(x, exponent.to_i32().unwrap_or(far)), "")
}

pub(super) fn modf(x: f64) -> Value {
    let (fraction, whole) = libm::modf(x);
    pair(Value::distinct_float(fraction), Value::distinct_float(whole))
}

pub(super) fn next_after(x: f64, y: f64, steps: Option<Value>) -> PyResult<f64> {
    let Some(steps) = steps.filter(|&steps| steps != NONE) else { return Ok(libm::nextafter(x, y)) };
    let steps = to_big(index_value(steps)?);
    if steps.is_negative() {
        return Err(value_error("steps must be a non-negative integer"));
    }
    // The floats of one sign are in the order of their bits.
    let rank = |x: f64| i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 };
    let (steps, gap) = (i128::from(steps.to_u64().unwrap_or(u64::MAX)), rank(y) - rank(x));
    Ok(match rank(x) + steps * gap.signum() {
        _ if steps == 0 || x.is_nan() => x,
        _ if steps >= gap.abs() || y.is_nan() => y,
        0 => 0.0_f64.copysign(x),
        reached => f64::from_bits(reached.unsigned_abs() as u64).copysign(reached as f64),
    })
}

pub(super) fn ulp(x: f64) -> f64 {
    match x.abs() {
        x if !x.is_finite() => x,
        f64::MAX => f64::MAX - f64::MAX.next_down(),
        x => x.next_up() - x,
    }
}
