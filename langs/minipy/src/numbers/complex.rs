//! The type `complex`. A real operand has no imaginary part, rather than a zero one, so signs of zeros and
//! infinities survive, as in C.

use super::convert::try_float;
use super::float::{hash_float, operand as real_operand};
use super::int::avoid_minus_one;
use super::parse::parse_complex;
use super::{float_repr, operator};
use crate::prelude::*;
use crate::text;

/// CPython's factor for the hash of the imaginary part.
const HASH_IMAGINARY: i64 = 1_000_003;
/// Whole powers up to this are computed by multiplying.
const MAX_WHOLE_POWER: f64 = 100.0;

#[derive(Object)]
#[object(family = family::COMPLEX)]
pub(crate) struct Complex {
    pub real: f64,
    pub imaginary: f64,
}

/// The real and the imaginary part.
type Parts = (f64, f64);

#[derive(Clone, Copy, Traced)]
enum Operand {
    Real(f64),
    Complex(f64, f64),
}

#[traced]
#[inline]
pub(crate) fn new_complex(real: f64, imaginary: f64) -> Value {
    Value::object(new!(Complex { real: real, imaginary: imaginary }))
}

#[traced]
#[inline]
fn operand(value: Value) -> PyResult<Option<Operand>> {
    if let Some(number) = plain(value).downcast::<Complex>() {
        return Ok(Some(Operand::Complex(number.real, number.imaginary)));
    }
    let Some(number) = real_operand(value)? else { return Ok(None) };
    Ok(Some(Operand::Real(number)))
}

#[traced]
#[inline]
fn parts_of(operand: Operand) -> (f64, f64) {
    match operand {
        Operand::Real(real) => (real, 0.0),
        Operand::Complex(real, imaginary) => (real, imaginary),
    }
}

#[traced]
fn arithmetic(op: BinaryOp, a: Value, b: Value) -> PyResult {
    let Some(a) = operand(a)? else { return Ok(NOT_IMPLEMENTED) };
    let Some(b) = operand(b)? else { return Ok(NOT_IMPLEMENTED) };
    let ((p, q), (r, s)) = (parts_of(a), parts_of(b));
    let (real, imaginary) = match (op, a, b) {
        (BinaryOp::Add, Operand::Real(_), _) => (p + r, s),
        (BinaryOp::Add, _, Operand::Real(_)) => (p + r, q),
        (BinaryOp::Add, _, _) => (p + r, q + s),
        (BinaryOp::Sub, Operand::Real(_), _) => (p - r, -s),
        (BinaryOp::Sub, _, Operand::Real(_)) => (p - r, q),
        (BinaryOp::Sub, _, _) => (p - r, q - s),
        (BinaryOp::Mul, Operand::Real(_), _) => (p * r, p * s),
        (BinaryOp::Mul, _, Operand::Real(_)) => (p * r, q * r),
        (BinaryOp::Mul, _, _) => multiply(p, q, r, s),
        (BinaryOp::TrueDiv, _, _) if r == 0.0 && s == 0.0 => {
            return Err(new_error(Exc::ZeroDivisionError, "division by zero"));
        }
        (BinaryOp::TrueDiv, _, Operand::Real(_)) => (p / r, q / r),
        (BinaryOp::TrueDiv, Operand::Real(_), _) => divide(p, None, r, s),
        (BinaryOp::TrueDiv, _, _) => divide(p, Some(q), r, s),
        _ => return complex_power(p, q, r, s),
    };
    Ok(new_complex(real, imaginary))
}

#[traced]
#[inline]
fn multiply(p: f64, q: f64, r: f64, s: f64) -> (f64, f64) {
    let (real, imaginary) = (p * r - q * s, p * s + q * r);
    if real.is_nan() && imaginary.is_nan() { infinite_product(p, q, r, s) } else { (real, imaginary) }
}

/// The direction of a number that has an infinite part.
fn direction((real, imaginary): Parts) -> Option<Parts> {
    let unit = |part: f64| f64::from(part.is_infinite()).copysign(part);
    (real.is_infinite() || imaginary.is_infinite()).then(|| (unit(real), unit(imaginary)))
}

/// A product is infinite if a factor is, even where the formula gives NaNs.
#[elidable]
#[cold]
fn infinite_product(p: f64, q: f64, r: f64, s: f64) -> (f64, f64) {
    if ![p, q, r, s, p * r, q * s, p * s, q * r].into_iter().any(f64::is_infinite) {
        return (f64::NAN, f64::NAN);
    }
    let known = |part: f64| if part.is_nan() { 0.0_f64.copysign(part) } else { part };
    let [(p, q), (r, s)] = [(p, q), (r, s)].map(|(x, y)| direction((x, y)).unwrap_or((known(x), known(y))));
    (f64::INFINITY * (p * r - q * s), f64::INFINITY * (p * s + q * r))
}

/// Smith's method, which scales by the larger part of the divisor. That is not zero.
#[elidable]
fn divide(p: f64, q: Option<f64>, r: f64, s: f64) -> (f64, f64) {
    // Negative zero is what adding leaves any number unchanged by.
    let term = |factor: f64| q.map_or(-0.0, |q| q * factor);
    let (real, imaginary) = if r.abs() >= s.abs() {
        let ratio = s / r;
        ((p + term(ratio)) / (r + s * ratio), (term(1.0) - p * ratio) / (r + s * ratio))
    } else {
        let ratio = r / s;
        ((p * ratio + term(1.0)) / (r * ratio + s), (term(ratio) - p) / (r * ratio + s))
    };
    let is_finite = |x: f64, y: f64| x.is_finite() && y.is_finite();
    match (direction((p, q.unwrap_or(0.0))), direction((r, s))) {
        _ if !real.is_nan() || !imaginary.is_nan() => (real, imaginary),
        (Some((p, q)), None) if is_finite(r, s) => {
            (f64::INFINITY * (p * r + q * s), f64::INFINITY * (q * r - p * s))
        }
        (None, Some((r, s))) if is_finite(p, term(1.0)) => (0.0 * (p * r + term(s)), 0.0 * (term(r) - p * s)),
        _ => (real, imaginary),
    }
}

/// `(p + qj) ** (r + sj)`.
#[traced]
pub(super) fn complex_power(p: f64, q: f64, r: f64, s: f64) -> PyResult {
    let Some((real, imaginary)) = raw_power(p, q, r, s) else {
        return Err(new_error(Exc::ZeroDivisionError, "zero to a negative or complex power"));
    };
    if real.is_infinite() || imaginary.is_infinite() {
        return Err(new_error(Exc::OverflowError, "complex exponentiation"));
    }
    Ok(new_complex(real, imaginary))
}

#[elidable]
fn raw_power(p: f64, q: f64, r: f64, s: f64) -> Option<(f64, f64)> {
    if s == 0.0 && r.fract() == 0.0 && r.abs() <= MAX_WHOLE_POWER {
        let (mut result, mut square, mut count) = ((1.0, 0.0), (p, q), r.abs() as u32);
        while count > 0 {
            if count & 1 == 1 {
                result = multiply(result.0, result.1, square.0, square.1);
            }
            (square, count) = (multiply(square.0, square.1, square.0, square.1), count >> 1);
        }
        return if r > 0.0 {
            Some(result)
        } else {
            (result != (0.0, 0.0)).then(|| divide(1.0, Some(0.0), result.0, result.1))
        };
    } else if (p, q) == (0.0, 0.0) {
        return (s == 0.0 && r >= 0.0).then_some((0.0, 0.0));
    }
    let (radius, angle) = (p.hypot(q), q.atan2(p));
    let (mut length, mut phase) = (radius.powf(r), angle * r);
    if s != 0.0 {
        (length, phase) = (length * (-angle * s).exp(), phase + s * radius.ln());
    }
    Some((length * phase.cos(), length * phase.sin()))
}

#[traced]
fn power(this: Value, other: Value) -> PyResult {
    arithmetic(BinaryOp::Pow, this, other)
}

fn power_modulo(base: Value, exponent: Value, modulus: Option<Value>) -> PyResult {
    if modulus.is_some_and(|modulus| modulus != NONE) {
        Err(value_error("complex modulo"))
    } else {
        power(base, exponent)
    }
}

#[traced]
fn absolute(number: Gc<Complex>) -> PyResult<f64> {
    let length = hypotenuse(number.real, number.imaginary);
    if length == f64::INFINITY && number.real.is_finite() && number.imaginary.is_finite() {
        return Err(new_error(Exc::OverflowError, "absolute value too large"));
    }
    Ok(length)
}

#[elidable]
fn hypotenuse(x: f64, y: f64) -> f64 {
    x.hypot(y)
}

#[traced]
fn equals(number: Gc<Complex>, other: Value) -> PyResult {
    let other = plain(other);
    if let Some(other) = other.downcast::<Complex>() {
        Ok(boolean(number.real == other.real && number.imaginary == other.imaginary))
    } else if other.family() == family::FLOAT || exact_int(other).is_some() {
        Ok(boolean(
            number.imaginary == 0.0 && test(CompareOp::Eq, Value::distinct_float(number.real), other)?,
        ))
    } else {
        Ok(NOT_IMPLEMENTED)
    }
}

#[traced]
fn hash_complex(this: Value) -> PyResult<i64> {
    let number: Gc<Complex> = from_argument(this)?;
    let (real, imaginary) = (hash_float(number.real, this), hash_float(number.imaginary, this));
    Ok(avoid_minus_one(real.wrapping_add(imaginary.wrapping_mul(HASH_IMAGINARY))))
}

#[traced]
fn real_part(number: Gc<Complex>) -> f64 {
    number.real
}

#[traced]
fn imaginary_part(number: Gc<Complex>) -> f64 {
    number.imaginary
}

#[traced]
fn negate(number: Gc<Complex>) -> Value {
    new_complex(-number.real, -number.imaginary)
}

#[traced]
fn conjugate(number: Gc<Complex>) -> Value {
    new_complex(number.real, -number.imaginary)
}

#[traced]
fn construct(real: Value, imaginary: Value) -> PyResult {
    if matches!(real.family(), family::FLOAT | family::INT)
        && matches!(imaginary.family(), family::FLOAT | family::INT)
    {
        return Ok(new_complex(super::to_float(real)?, super::to_float(imaginary)?));
    }
    construct_in_general(real, imaginary)
}

#[opaque]
fn construct_in_general(real: Value, imaginary: Value) -> PyResult {
    if imaginary.is_empty() {
        let (real, imaginary) = match plain(real).downcast::<Str>() {
            _ if real.is_empty() => (0.0, 0.0),
            _ if real.is::<Complex>() => return Ok(real),
            Some(text) => parse_complex(text)?,
            None => {
                let complaint = "complex() argument must be a string or a number, not {}";
                parts_of(convert(real)?.ok_or_else(|| type_error_about(complaint, real))?)
            }
        };
        return Ok(new_complex(real, imaginary));
    }
    let first = if real.is_empty() { Some(Operand::Real(0.0)) } else { convert(real)? };
    let first = checked_part(first, real, "real")?;
    let second = match plain(imaginary).is::<Complex>() {
        true => operand(imaginary)?,
        false => try_float(imaginary)?.map(Operand::Real),
    };
    let second = checked_part(second, imaginary, "imag")?;
    let ((p, q), (r, s)) = (parts_of(first), parts_of(second));
    Ok(new_complex(
        if matches!(second, Operand::Real(_)) { p } else { p - s },
        if matches!(first, Operand::Real(_)) { r } else { r + q },
    ))
}

/// A complex number where a part is wanted still works, but is deprecated.
fn checked_part(part: Option<Operand>, given: Value, name: &str) -> PyResult<Operand> {
    let message = || format!("complex() argument '{name}' must be a real number, not {}", type_name(given));
    let part = part.ok_or_else(|| error!(TypeError, "{}", message()))?;
    let is_real =
        || [Special::Float, Special::Index].into_iter().any(|name| lookup_special(given, name).is_some());
    if matches!(part, Operand::Complex(..)) && !is_real() {
        warn(Exc::DeprecationWarning, &message())?;
    }
    Ok(part)
}

/// Goes through `__complex__`, `__float__` or `__index__`.
fn convert(value: Value) -> PyResult<Option<Operand>> {
    let Some(method) = present(versioned_of(value).find(intern("__complex__"))) else {
        return Ok(try_float(value)?.map(Operand::Real));
    };
    let result = call_unbound(method, value, Value::EMPTY, Value::EMPTY)?;
    if !plain(result).is::<Complex>() {
        return Err(type_error_about("__complex__ returned non-complex (type {})", result));
    } else if !result.is::<Complex>() {
        super::warn_of_subclass("__complex__", "complex", result)?;
    }
    operand(result)
}

/// What a function that takes a complex number makes of its argument.
pub(crate) fn complex_parts(value: Value) -> PyResult<Parts> {
    let number = if plain(value).is::<Complex>() { operand(value)? } else { convert(value)? };
    number.map(parts_of).ok_or_else(|| type_error_about("must be real number, not {}", value))
}

fn from_number(class: Gc<Class>, number: Value) -> PyResult {
    let (real, imaginary) = complex_parts(number)?;
    call1(Value::object(class), if number.is::<Complex>() { number } else { new_complex(real, imaginary) })
}

fn describe(number: Gc<Complex>) -> String {
    let [real, imaginary] = [number.real, number.imaginary].map(float_repr);
    let [real, imaginary] = [&real, &imaginary].map(|text| text.strip_suffix(".0").unwrap_or(text));
    match real {
        "0" => format!("{imaginary}j"),
        _ => format!("({real}{}{imaginary}j)", if imaginary.starts_with('-') { "" } else { "+" }),
    }
}

type C = Gc<Complex>;

pub(crate) const COMPLEX: TypeDef = TypeDef::new(
    "complex",
    &[
        constructor!("complex(real=, imag=)", traced construct(real, imaginary)),
        operator!("__add__", arithmetic, BinaryOp::Add),
        operator!("__sub__", arithmetic, BinaryOp::Sub),
        operator!("__mul__", arithmetic, BinaryOp::Mul),
        operator!("__truediv__", arithmetic, BinaryOp::TrueDiv),
        operator!("__radd__", arithmetic, BinaryOp::Add, reflected),
        operator!("__rsub__", arithmetic, BinaryOp::Sub, reflected),
        operator!("__rmul__", arithmetic, BinaryOp::Mul, reflected),
        operator!("__rtruediv__", arithmetic, BinaryOp::TrueDiv, reflected),
        method!("__pow__(value, mod=, /)", power_modulo, traced power(this, other)),
        method!("__rpow__(value, mod=, /)", |b, a, modulus| power_modulo(a, b, modulus)),
        method!("__neg__()", traced negate(this)),
        method!("__abs__()", traced absolute(this)),
        method!("__eq__(value, /)", traced equals(this, other)),
        method!("__hash__()", traced hash_complex(this)),
        method!("__pos__()", |this: C| this),
        method!("__complex__()", |this: C| this),
        method!("__bool__()", |this: C| this.real != 0.0 || this.imaginary != 0.0),
        method!("__repr__()", describe),
        method!("__format__(format_spec, /)", text::format_complex),
        method!("__getnewargs__()", |this: C| pair(
            Value::distinct_float(this.real),
            Value::distinct_float(this.imaginary)
        )),
        method!("conjugate()", traced conjugate(this)),
        class_method!("from_number(number, /)", from_number),
        getter!("real", traced real_part(this)),
        getter!("imag", traced imaginary_part(this)),
    ],
)
.subclassable()
.public();
