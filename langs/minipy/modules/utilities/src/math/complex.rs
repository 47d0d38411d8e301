//! The module `cmath`, with the branch cuts and special values of C's Annex G.
//!
//! The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions".

use std::f64::consts::{self, FRAC_PI_2, FRAC_PI_4, LN_2, LN_10};

use minipy_builtins::numbers::complex::complex_parts;
use minipy_core::numbers::complex::{Parts, divide, new_complex};
use minipy_core::objects::exception::Exception;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::pair;
use minipy_core::{constant, function};
use tracewright::{Gc, Value};

use crate::math::reals::{range_error, tolerance};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
/// Squares of parts between these neither overflow nor vanish.
const HUGE: f64 = 1e150;
const TINY: f64 = 1e-150;
/// The exponential of no more than this is finite, and a hyperbolic function of more is half an exponential.
const LARGEST_EXPONENT: f64 = 708.0;

fn domain_error() -> Gc<Exception> {
    value_error("math domain error")
}

fn is_finite((x, y): Parts) -> bool {
    x.is_finite() && y.is_finite()
}

fn is_infinite((x, y): Parts) -> bool {
    x.is_infinite() || y.is_infinite()
}

fn is_nan((x, y): Parts) -> bool {
    x.is_nan() || y.is_nan()
}

/// Whether 1 is nothing beside it.
fn is_far((x, y): Parts) -> bool {
    x.abs() > HUGE || y.abs() > HUGE
}

/// A zero stays as it is, and anything else is unknown.
fn zero_or_nan(part: f64) -> f64 {
    if part == 0.0 { part } else { NAN }
}

/// `function(z * 1j) / 1j`, which makes a circular function of a hyperbolic one.
fn turned(function: fn(Parts) -> PyResult<Parts>, (x, y): Parts) -> PyResult<Parts> {
    function((-y, x)).map(|(x, y)| (y, -x))
}

fn sqrt((x, y): Parts) -> Parts {
    match (x, y) {
        _ if y.is_infinite() => return (INF, y),
        (INF, _) => return (INF, 0.0 * y),
        (f64::NEG_INFINITY, _) => return ((0.0 * y).abs(), INF.copysign(y)),
        (0.0, 0.0) => return (0.0, y),
        _ => {}
    }
    let large = if x.abs() < TINY && y.abs() < TINY {
        let (x, y) = (libm::ldexp(x.abs(), 199), libm::ldexp(y, 199));
        libm::ldexp((x + x.hypot(y)).sqrt(), -100)
    } else {
        2.0 * (x.abs() / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt()
    };
    let small = y.abs() / (2.0 * large);
    if x >= 0.0 { (large, small.copysign(y)) } else { (small, large.copysign(y)) }
}

/// The logarithm of the magnitude.
fn log_length((x, y): Parts) -> f64 {
    if !is_finite((x, y)) {
        return x.hypot(y);
    }
    let (small, large) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    if !(f64::MIN_POSITIVE..=f64::MAX / 4.0).contains(&large) {
        let shift = if large > 1.0 { -1 } else { 53 };
        return libm::ldexp(small, shift).hypot(libm::ldexp(large, shift)).ln() - f64::from(shift) * LN_2;
    }
    match small.hypot(large) {
        0.71..=1.73 => ((large - 1.0) * (large + 1.0) + small * small).ln_1p() / 2.0,
        length => length.ln(),
    }
}

fn ln((x, y): Parts) -> PyResult<Parts> {
    if (x, y) == (0.0, 0.0) { Err(domain_error()) } else { Ok((log_length((x, y)), y.atan2(x))) }
}

fn log(z: Value, base: Option<Value>) -> PyResult {
    let (z, base) = (complex_parts(z)?, base.map(complex_parts).transpose()?);
    let (p, q) = ln(z)?;
    let (real, imaginary) = match base.map(ln).transpose()? {
        None => (p, q),
        Some((0.0, 0.0)) => return Err(domain_error()),
        Some((r, s)) => divide(p, Some(q), r, s),
    };
    Ok(new_complex(real, imaginary))
}

#[derive(Clone, Copy, PartialEq)]
enum Growth {
    Exp,
    Sinh,
    Cosh,
}

/// The function of `x` times `factor`, where the first alone may overflow.
fn grown(growth: Growth, x: f64, factor: f64) -> PyResult<f64> {
    let function = match growth {
        Growth::Exp => f64::exp,
        Growth::Sinh => f64::sinh,
        Growth::Cosh => f64::cosh,
    };
    if x.is_infinite() && factor == 0.0 {
        return Ok(function(x).signum() * factor);
    } else if x.is_infinite() || x.abs() <= LARGEST_EXPONENT || (growth == Growth::Exp && x < 0.0) {
        return Ok(function(x) * factor);
    }
    let half_of_rest = ((x.abs() - LARGEST_EXPONENT) / 2.0).min(LARGEST_EXPONENT).exp();
    let result = function(LARGEST_EXPONENT.copysign(x)) * factor * half_of_rest * half_of_rest;
    if result.is_infinite() { Err(range_error()) } else { Ok(result) }
}

/// `real(x) * cos(y) + imaginary(x) * sin(y) * 1j`.
fn exponential((x, y): Parts, real: Growth, imaginary: Growth) -> PyResult<Parts> {
    let at_zero = |growth| if x == 0.0 && growth == Growth::Sinh { 0.0 } else { NAN };
    Ok(match x {
        _ if x.is_nan() => (NAN, zero_or_nan(y)),
        _ if y.is_finite() => (grown(real, x, y.cos())?, grown(imaginary, x, y.sin())?),
        f64::NEG_INFINITY if real == Growth::Exp => (0.0, 0.0),
        _ if y.is_infinite() => return Err(domain_error()),
        _ if x.is_infinite() => (INF, NAN),
        _ => (at_zero(real), at_zero(imaginary)),
    })
}

fn cosh(z: Parts) -> PyResult<Parts> {
    exponential(z, Growth::Cosh, Growth::Sinh)
}

fn sinh(z: Parts) -> PyResult<Parts> {
    exponential(z, Growth::Sinh, Growth::Cosh)
}

fn tanh((x, y): Parts) -> PyResult<Parts> {
    Ok(match x {
        _ if y.is_infinite() && x.is_finite() => return Err(domain_error()),
        _ if x.is_infinite() && !y.is_finite() => (x.signum(), 0.0),
        _ if is_nan((x, y)) => (zero_or_nan(x), zero_or_nan(y)),
        _ if x.abs() > LARGEST_EXPONENT => (x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp()),
        _ => {
            let (hyperbolic, circular, secant) = (x.tanh(), y.tan(), 1.0 / x.cosh());
            let product = hyperbolic * circular;
            let divisor = 1.0 + product * product;
            (hyperbolic * (1.0 + circular * circular) / divisor, circular / divisor * secant * secant)
        }
    })
}

fn acos(z @ (x, y): Parts) -> Parts {
    if is_nan(z) {
        return (if x == 0.0 { FRAC_PI_2 } else { NAN }, if is_infinite(z) { INF.copysign(-y) } else { NAN });
    } else if is_far(z) {
        return (y.abs().atan2(x), (log_length(z) + LN_2).copysign(-y));
    }
    let ((p, q), (r, s)) = (sqrt((1.0 - x, -y)), sqrt((1.0 + x, y)));
    (2.0 * p.atan2(r), libm::asinh(r * q - s * p))
}

fn acosh(z: Parts) -> Parts {
    let (angle, growth) = acos(z);
    (growth.abs(), if z.1.is_nan() { angle } else { angle.copysign(z.1) })
}

fn asinh(z @ (x, y): Parts) -> PyResult<Parts> {
    if is_nan(z) {
        return Ok((if is_infinite(z) { INF.copysign(x) } else { NAN }, zero_or_nan(y)));
    } else if is_far(z) {
        return Ok(((log_length(z) + LN_2).copysign(x), y.atan2(x.abs())));
    }
    let ((p, q), (r, s)) = (sqrt((1.0 + y, -x)), sqrt((1.0 - y, x)));
    Ok((libm::asinh(p * s - r * q), y.atan2(p * r - q * s)))
}

fn atanh(z @ (signed, y): Parts) -> PyResult<Parts> {
    let (real, imaginary) = match signed.abs() {
        _ if is_infinite(z) => (0.0, FRAC_PI_2 * y.signum()),
        x if is_nan(z) => (zero_or_nan(x), NAN),
        x if is_far(z) => {
            let half = (x / 2.0).hypot(y / 2.0);
            (x / 4.0 / half / half, FRAC_PI_2.copysign(y))
        }
        1.0 if y == 0.0 => return Err(domain_error()),
        1.0 if y.abs() < TINY => ((LN_2 - y.abs().ln()) / 2.0, FRAC_PI_4.copysign(y)),
        x => (
            (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0,
            (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0,
        ),
    };
    Ok((real.copysign(signed), imaginary))
}

fn polar(z: Value) -> PyResult {
    let (x, y) = complex_parts(z)?;
    let length = x.hypot(y);
    if length.is_infinite() && is_finite((x, y)) {
        return Err(range_error());
    }
    Ok(pair(Value::distinct_float(length), Value::distinct_float(y.atan2(x))))
}

fn rectangular(length: f64, angle: f64) -> PyResult {
    Ok(match length {
        _ if angle == 0.0 => new_complex(length, if length.is_nan() { 0.0 } else { length.signum() * angle }),
        _ if angle.is_finite() => new_complex(length * angle.cos(), length * angle.sin()),
        0.0 => new_complex(0.0, 0.0),
        _ if angle.is_infinite() && !length.is_nan() => return Err(domain_error()),
        _ => new_complex(if length.is_infinite() { INF } else { NAN }, NAN),
    })
}

fn is_close(a: Value, b: Value, relative: Option<f64>, absolute: Option<f64>) -> PyResult<bool> {
    let (a @ (p, q), b @ (r, s)) = (complex_parts(a)?, complex_parts(b)?);
    let tolerance = tolerance(p.hypot(q).max(r.hypot(s)), relative, absolute)?;
    Ok(a == b || (!is_infinite(a) && !is_infinite(b) && (p - r).hypot(q - s) <= tolerance))
}

fn apply(z: Value, function: fn(Parts) -> PyResult<Parts>) -> PyResult {
    function(complex_parts(z)?).map(|(real, imaginary)| new_complex(real, imaginary))
}

pub(crate) const CMATH: ModuleDef = ModuleDef {
    name: "cmath",
    members: &[
        constant!("pi", || consts::PI),
        constant!("tau", || consts::TAU),
        constant!("e", || consts::E),
        constant!("inf", || INF),
        constant!("nan", || NAN),
        constant!("infj", || new_complex(0.0, INF)),
        constant!("nanj", || new_complex(0.0, NAN)),
        function!("sqrt(z, /)", |z| apply(z, |z| Ok(sqrt(z)))),
        function!("exp(z, /)", |z| apply(z, |z| exponential(z, Growth::Exp, Growth::Exp))),
        function!("log(z, base=, /)", log),
        function!("log10(z, /)", |z| apply(z, |z| ln(z).map(|(x, y)| (x / LN_10, y / LN_10)))),
        function!("cosh(z, /)", |z| apply(z, cosh)),
        function!("sinh(z, /)", |z| apply(z, sinh)),
        function!("tanh(z, /)", |z| apply(z, tanh)),
        function!("cos(z, /)", |z| apply(z, |(x, y)| cosh((-y, x)))),
        function!("sin(z, /)", |z| apply(z, |z| turned(sinh, z))),
        function!("tan(z, /)", |z| apply(z, |z| turned(tanh, z))),
        function!("acosh(z, /)", |z| apply(z, |z| Ok(acosh(z)))),
        function!("asinh(z, /)", |z| apply(z, asinh)),
        function!("atanh(z, /)", |z| apply(z, atanh)),
        function!("acos(z, /)", |z| apply(z, |z| Ok(acos(z)))),
        function!("asin(z, /)", |z| apply(z, |z| turned(asinh, z))),
        function!("atan(z, /)", |z| apply(z, |z| turned(atanh, z))),
        function!("phase(z, /)", |z| complex_parts(z).map(|(x, y)| y.atan2(x))),
        function!("polar(z, /)", polar),
        function!("rect(r, phi, /)", rectangular),
        function!("isfinite(z, /)", |z| complex_parts(z).map(is_finite)),
        function!("isinf(z, /)", |z| complex_parts(z).map(is_infinite)),
        function!("isnan(z, /)", |z| complex_parts(z).map(is_nan)),
        function!("isclose(a, b, *, rel_tol=, abs_tol=)", is_close),
    ],
};
