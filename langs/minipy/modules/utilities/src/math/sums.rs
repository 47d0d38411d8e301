//! Sums and products of many numbers, with less rounding error than a plain loop.

use minipy_compiler::BinaryOp;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::numbers::convert::to_float;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use tracewright::{Args, Value, elidable};

/// The rounded sum, and what the rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let sum = large + small;
    (sum, small - (sum - large))
}

/// Shewchuk's exact sum: floats that do not overlap, smallest first.
#[derive(Default)]
struct Expansion(Vec<f64>);

impl Expansion {
    /// False if the sum is no longer finite.
    fn add(&mut self, mut x: f64) -> bool {
        self.0.retain_mut(|part| {
            (x, *part) = two_sum(x, *part);
            *part != 0.0
        });
        self.0.extend((x != 0.0).then_some(x));
        x.is_finite()
    }

    fn round(mut self) -> f64 {
        let (mut sum, mut lost) = (0.0, 0.0);
        while lost == 0.0
            && let Some(part) = self.0.pop()
        {
            (sum, lost) = two_sum(sum, part);
        }
        // What looked like a tie is none if a smaller part lies on the same side.
        let is_pushed = self.0.last().is_some_and(|&next| (next < 0.0) == (lost < 0.0));
        if is_pushed && (sum + 2.0 * lost) - sum == 2.0 * lost { sum + 2.0 * lost } else { sum }
    }
}

pub(super) fn fsum(iterable: Value) -> PyResult<f64> {
    let (mut finite, mut infinite, mut has_nan) = (Expansion::default(), 0.0_f64, false);
    for_each(iterable, |item| {
        let x = to_float(item)?;
        if x.is_nan() {
            has_nan = true;
        } else if x.is_infinite() {
            infinite += x;
        } else if !finite.add(x) {
            return Err(new_error(Exc::OverflowError, "intermediate overflow in fsum"));
        }
        Ok(())
    })?;
    match infinite {
        _ if infinite.is_nan() => Err(value_error("-inf + inf in fsum")),
        _ if has_nan => Ok(f64::NAN),
        0.0 => Ok(finite.round()),
        _ => Ok(infinite),
    }
}

pub(super) fn product(iterable: Value, start: Option<Value>) -> PyResult {
    let mut product = start.unwrap_or(Value::int(1));
    for_each(iterable, |item| binary(BinaryOp::Mul, product, item).map(|next| product = next))?;
    Ok(product)
}

pub(super) fn sum_of_products(p: Value, q: Value) -> PyResult {
    let (p, q) = (iterate(p)?, iterate(q)?);
    // The exact sum is kept beside the plain one for as long as all the terms are finite machine numbers.
    let (mut total, mut exact) = (Value::int(0), Some(Expansion::default()));
    let real = |value: Value| value.as_float().or(value.as_int().map(|number| number as f64));
    loop {
        check_interrupt()?;
        let (a, b) = match (next(p)?, next(q)?) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => break,
            _ => return Err(value_error("Inputs are not the same length")),
        };
        total = binary(BinaryOp::Add, total, binary(BinaryOp::Mul, a, b)?)?;
        exact = exact
            .zip(real(a).zip(real(b)))
            .and_then(|(mut sum, (a, b))| (sum.add(a * b) && sum.add(a.mul_add(b, -(a * b)))).then_some(sum));
    }
    Ok(exact
        .filter(|_| total.as_float().is_some())
        .map_or(total, |exact| Value::distinct_float(exact.round())))
}

/// The length of a vector, correctly rounded but for the rarest cases.
fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest.is_infinite() {
        return largest;
    } else if largest == 0.0 {
        return coordinates.iter().fold(0.0, |sum, x| sum + x.abs());
    }
    let (_, exponent) = libm::frexp(largest);
    let (mut sum, mut lost) = (0.0, 0.0);
    for x in coordinates.iter().map(|&x| libm::ldexp(x, -exponent)) {
        let (next, error) = two_sum(sum, x * x);
        (sum, lost) = (next, lost + error + x.mul_add(x, -(x * x)));
    }
    let root = sum.sqrt();
    libm::ldexp(root + (root.mul_add(-root, sum) + lost) / (2.0 * root), exponent)
}

pub(super) fn hypot(coordinates: Args) -> PyResult<f64> {
    Ok(norm(&coordinates.as_slice().iter().map(|&x| to_float(x)).collect::<PyResult<Vec<_>>>()?))
}

#[elidable]
pub(super) fn hypot_of_two(x: Option<f64>, y: Option<f64>) -> f64 {
    norm(&[x.unwrap_or(0.0), y.unwrap_or(0.0)])
}

pub(super) fn distance(p: Value, q: Value) -> PyResult<f64> {
    let (p, q) = (to_tuple(p)?, to_tuple(q)?);
    if p.len() != q.len() {
        return Err(value_error("both points must have the same number of dimensions"));
    }
    let differences = p.iter().zip(q.iter()).map(|(a, b)| Ok(to_float(a)? - to_float(b)?));
    Ok(norm(&differences.collect::<PyResult<Vec<_>>>()?))
}
