//! The type `complex`. A real operand has no imaginary part, rather than a zero one, so signs of zeros and
//! infinities survive, as in C.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::numbers::complex::{Complex, Parts, complex_power, divide, multiply, new_complex};
use minipy_core::numbers::convert::{to_float, try_float, warn_of_subclass};
use minipy_core::numbers::decimal::float_repr;
use minipy_core::numbers::hashing::avoid_minus_one;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain, versioned_of};
use minipy_core::protocol::calls::{call_unbound, call1, lookup_special};
use minipy_core::protocol::comparisons::test;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about, value_error, warn};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, pair, present, type_name};
use minipy_core::text::format::format_complex;
use minipy_core::{class_method, constructor, error, getter, method};
use tracewright::{Gc, Str, Traced, Value, elidable, intern, opaque, traced};

use crate::numbers::float::{hash_float, operand as real_operand};
use crate::numbers::parse::parse_complex;
use crate::numbers::rows::operator;

/// CPython's factor for the hash of the imaginary part.
const HASH_IMAGINARY: i64 = 1_000_003;

#[derive(Clone, Copy, Traced)]
enum Operand {
    Real(f64),
    Complex(f64, f64),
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
        return Ok(new_complex(to_float(real)?, to_float(imaginary)?));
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
        warn_of_subclass("__complex__", "complex", result)?;
    }
    operand(result)
}

/// What a function that takes a complex number makes of its argument.
pub fn complex_parts(value: Value) -> PyResult<Parts> {
    let number = if plain(value).is::<Complex>() { operand(value)? } else { convert(value)? };
    number.map(parts_of).ok_or_else(|| type_error_about("must be real number, not {}", value))
}

fn from_number(class: Gc<Class>, number: Value) -> PyResult {
    let (real, imaginary) = complex_parts(number)?;
    call1(Value::object(class), if number.is::<Complex>() { number } else { new_complex(real, imaginary) })
}

fn describe(number: Gc<Complex>) -> String {
    let [real, imaginary] = [number.real, number.imaginary].map(|part| float_repr(part).to_string());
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
        method!("__format__(format_spec, /)", format_complex),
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
