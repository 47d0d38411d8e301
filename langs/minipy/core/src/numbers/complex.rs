//! The storage of `complex`, and its products and powers, which a power of a real number may need.

use tracewright::{Object, Value, elidable, new, traced};

use crate::objects::exception_types::Exc;
use crate::runtime::errors::{PyResult, new_error};
use crate::runtime::family;

/// Whole powers up to this are computed by multiplying.
const MAX_WHOLE_POWER: f64 = 100.0;

#[derive(Object)]
#[object(family = family::COMPLEX)]
pub struct Complex {
    pub real: f64,
    pub imaginary: f64,
}

/// The real and the imaginary part.
pub type Parts = (f64, f64);

#[traced]
#[inline]
pub fn new_complex(real: f64, imaginary: f64) -> Value {
    Value::object(new!(Complex { real: real, imaginary: imaginary }))
}

#[traced]
#[inline]
pub fn multiply(p: f64, q: f64, r: f64, s: f64) -> (f64, f64) {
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
pub fn divide(p: f64, q: Option<f64>, r: f64, s: f64) -> (f64, f64) {
    // A real dividend has no imaginary part. Its terms are -0.0, since adding that changes no number, not even the
    // sign of a zero.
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
pub fn complex_power(p: f64, q: f64, r: f64, s: f64) -> PyResult {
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
