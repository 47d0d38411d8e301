//! Comparing a `Decimal` with any kind of number, and hashing it to match.

use std::cmp::Ordering;

use minipy_builtins::numbers::float::hash_float;
use minipy_compiler::CompareOp;
use minipy_core::numbers::complex::Complex;
use minipy_core::numbers::convert::index_value;
use minipy_core::objects::instance_check::check_instance;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::attribute;
use minipy_core::protocol::comparisons::holds;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{NOT_IMPLEMENTED, boolean};
use tracewright::{Gc, Value, opaque, traced};

use crate::convert::{finite_hash, from_float, from_int, to_float};
use crate::number::{Kind, Number};
use crate::objects::current::current;
use crate::objects::decimal::{Decimal, UNKNOWN_HASH, operand, required_operand};
use crate::objects::module::rational_class;
use crate::objects::{wide, words};
use crate::signals::{FLOAT_OPERATION, INVALID_OPERATION};

#[traced]
#[inline]
pub(super) fn compare(op: CompareOp, this: Value, other: Value) -> PyResult {
    match words::order(this, other) {
        Some(ordering) => Ok(boolean(holds(op, ordering))),
        None => compare_in_general(op, this, other),
    }
}

/// Two numbers that compare as the operands do, if `other` is of a kind that can be compared.
fn comparands(mut this: Number, other: Value, is_equality: bool) -> PyResult<Option<(Number, Number)>> {
    if let Some(other) = operand(other)? {
        return Ok(Some((this, other)));
    }
    let complex = plain(other).downcast::<Complex>().filter(|other| is_equality && other.imaginary == 0.0);
    if let Some(real) = plain(other).as_float().or(complex.map(|other| other.real)) {
        // A test of equality with a float is flagged, but never trapped.
        let context = current();
        context.flags.set(context.flags.get() | FLOAT_OPERATION);
        context.signal(if is_equality { 0 } else { FLOAT_OPERATION })?;
        return Ok(Some((this, from_float(real)?)));
    } else if !check_instance(other, rational_class()?)? {
        return Ok(None);
    }
    let part = |name| from_int(index_value(attribute(other, name)?)?);
    let numerator = part("numerator")?;
    if this.is_finite() {
        this.coefficient = this.coefficient.times(&part("denominator")?.coefficient)?;
    }
    Ok(Some((this, numerator)))
}

#[opaque]
fn compare_in_general(op: CompareOp, this: Value, other: Value) -> PyResult {
    if let Some(ordering) = wide::order(this, other) {
        return Ok(boolean(holds(op, ordering)));
    }
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
    let Some((a, b)) = comparands(required_operand(this)?, other, is_equality)? else {
        return Ok(NOT_IMPLEMENTED);
    };
    if !a.is_nan() && !b.is_nan() {
        return Ok(boolean(holds(op, a.compare(&b)?)));
    } else if !is_equality || [a.kind, b.kind].contains(&Kind::Signalling) {
        current().signal(INVALID_OPERATION)?;
    }
    Ok(boolean(is_equality && holds(op, Ordering::Less)))
}

#[traced]
pub(super) fn hash(this: Value) -> PyResult<i64> {
    let decimal: Gc<Decimal> = from_argument(this)?;
    if decimal.kind != Kind::Finite {
        return special_hash(decimal, this);
    } else if decimal.hash.get() == UNKNOWN_HASH {
        decimal.hash.set(fresh_hash(decimal));
    }
    Ok(decimal.hash.get())
}

#[opaque(writes())]
fn fresh_hash(decimal: Gc<Decimal>) -> i64 {
    finite_hash(&decimal.number())
}

#[opaque]
fn special_hash(decimal: Gc<Decimal>, owner: Value) -> PyResult<i64> {
    if decimal.kind == Kind::Signalling {
        return Err(type_error("Cannot hash a signaling NaN value"));
    }
    Ok(hash_float(to_float(&decimal.number())?, owner))
}
