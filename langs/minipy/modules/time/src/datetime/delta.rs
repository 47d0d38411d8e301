//! `timedelta`.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::numbers::big::{from_big, from_magnitude, to_big};
use minipy_core::numbers::convert::{float_to_int, index_value};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::{hash, holds};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::values::{NOT_IMPLEMENTED, boolean, new_tuple, pair, type_name};
use minipy_core::{constant, constructor, error, getter, method};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use tracewright::{Frozen, Gc, Object, Value, new, opaque, traced};

use crate::calendar::{DAY, HOUR, MINUTE, SECOND, clock};
use crate::catalogue;
use crate::datetime::{ordered, shown_name};

const MAX_DAYS: i64 = 999_999_999;
/// Fewer days than this can be counted in microseconds with one word.
const WORD_DAYS: i64 = i64::MAX / DAY - 1;

#[derive(Object)]
#[object(family = catalogue::DELTA)]
pub(crate) struct Delta {
    pub days: i64,
    /// Less than a day, and not negative.
    pub micros: i64,
}

type D = Gc<Delta>;

#[traced]
#[inline(always)]
pub(crate) fn as_delta(value: Value) -> Option<D> {
    plain(value).downcast::<Delta>()
}

/// Any word of microseconds is in range.
#[traced]
#[inline]
pub(crate) fn delta_of(micros: i64) -> Value {
    Value::object(new!(Delta { days: micros.div_euclid(DAY), micros: micros.rem_euclid(DAY) }))
}

#[traced]
#[inline]
pub(crate) fn new_delta(days: i64, micros: i64) -> PyResult {
    let days = days + micros.div_euclid(DAY);
    if days.abs() > MAX_DAYS {
        return Err(too_long(days));
    }
    Ok(Value::object(new!(Delta { days: days, micros: micros.rem_euclid(DAY) })))
}

#[opaque(writes())]
#[cold]
fn too_long(days: i64) -> Gc<Exception> {
    match i32::try_from(days) {
        Ok(days) => error!(OverflowError, "days={days}; must have magnitude <= {MAX_DAYS}"),
        Err(_) => error!(OverflowError, "Python int too large to convert to C int"),
    }
}

/// Its microseconds, as an `int`.
#[traced]
#[inline]
fn total(this: D) -> Value {
    if this.days.abs() < WORD_DAYS { Value::int(this.days * DAY + this.micros) } else { large_total(this) }
}

#[opaque(writes())]
fn large_total(this: D) -> Value {
    int_of(i128::from(this.days) * i128::from(DAY) + i128::from(this.micros))
}

fn int_of(number: i128) -> Value {
    from_magnitude(number < 0, number.unsigned_abs())
}

#[traced]
#[inline]
fn from_total(micros: Value) -> PyResult {
    match micros.as_int() {
        Some(micros) => Ok(delta_of(micros)),
        None => from_large_total(micros),
    }
}

#[opaque(writes())]
fn from_large_total(micros: Value) -> PyResult {
    let (days, micros) = to_big(micros).div_mod_floor(&DAY.into());
    let (days, micros) = days.to_i32().zip(micros.to_i64()).ok_or_else(|| too_long(i64::MAX))?;
    new_delta(days.into(), micros)
}

#[traced]
#[inline(always)]
fn add_part(sum: i64, part: Value, unit: i64) -> Option<i64> {
    if part.is_empty() { Some(sum) } else { sum.checked_add(part.as_int()?.checked_mul(unit)?) }
}

#[traced]
#[inline]
fn sum_of_ints(parts: Placed) -> Option<i64> {
    let sum = add_part(0, parts.get(0), DAY)?;
    let sum = add_part(sum, parts.get(1), SECOND)?;
    let sum = add_part(sum, parts.get(2), 1)?;
    let sum = add_part(sum, parts.get(3), 1000)?;
    let sum = add_part(sum, parts.get(4), MINUTE)?;
    let sum = add_part(sum, parts.get(5), HOUR)?;
    add_part(sum, parts.get(6), 7 * DAY)
}

#[traced]
fn construct(parts: Placed) -> PyResult {
    match sum_of_ints(parts) {
        Some(micros) => Ok(delta_of(micros)),
        None => from_total(sum_of_any(parts)?),
    }
}

/// Whole microseconds are added exactly. What floats leave over is added apart, from the smallest unit up, and is
/// rounded once.
#[opaque]
fn sum_of_any(parts: Placed) -> PyResult {
    const UNITS: [(u64, &str, i64); 7] = [
        (2, "microseconds", 1),
        (3, "milliseconds", 1000),
        (1, "seconds", SECOND),
        (4, "minutes", MINUTE),
        (5, "hours", HOUR),
        (0, "days", DAY),
        (6, "weeks", 7 * DAY),
    ];
    let (mut sum, mut left_over) = (Value::int(0), 0.0);
    for (position, name, unit) in UNITS {
        let part = parts.get(position);
        if part.is_empty() {
            continue;
        }
        let (whole, micros) = match (exact_int(part), plain(part).as_float()) {
            (Some(whole), _) => (whole, 0.0),
            (_, Some(number)) => (float_to_int(number)?, number.fract() * unit as f64),
            _ => {
                return Err(error!(
                    TypeError,
                    "unsupported type for timedelta {name} component: {}",
                    type_name(part)
                ));
            }
        };
        sum = binary(BinaryOp::Add, sum, binary(BinaryOp::Mul, whole, Value::int(unit))?)?;
        sum = binary(BinaryOp::Add, sum, Value::int(micros as i64))?;
        left_over += micros.fract();
    }
    let mut rounded = left_over.round();
    if (rounded - left_over).abs() == 0.5 {
        let is_odd = f64::from(binary(BinaryOp::And, sum, Value::int(1))? == Value::int(1));
        rounded = (left_over + is_odd).round_ties_even() - is_odd;
    }
    binary(BinaryOp::Add, sum, Value::int(rounded as i64))
}

#[traced]
fn add(this: D, other: Value) -> PyResult {
    let Some(other) = as_delta(other) else { return Ok(NOT_IMPLEMENTED) };
    new_delta(this.days + other.days, this.micros + other.micros)
}

#[traced]
fn subtract(this: D, other: Value) -> PyResult {
    let Some(other) = as_delta(other) else { return Ok(NOT_IMPLEMENTED) };
    new_delta(this.days - other.days, this.micros - other.micros)
}

#[traced]
fn negate(this: D) -> PyResult {
    new_delta(-this.days, -this.micros)
}

#[traced]
fn magnitude(this: D) -> PyResult {
    if this.days < 0 { negate(this) } else { Ok(Value::object(this)) }
}

fn divide_to_even<T: Integer + Signed + Clone>(dividend: T, divisor: T) -> T {
    let (quotient, rest) = dividend.div_mod_floor(&divisor);
    let against_half = rest.abs().cmp(&(divisor - rest).abs());
    let goes_up = against_half.is_gt() || against_half.is_eq() && quotient.is_odd();
    if goes_up { quotient + T::one() } else { quotient }
}

/// Multiplies or divides by an int or a float, and rounds the exact result.
#[opaque]
fn scale(this: D, number: Value, divides: bool) -> PyResult {
    let (above, below) = match exact_int(number) {
        Some(number) => (number, Value::int(1)),
        None if plain(number).as_float().is_some() => ratio_of(number)?,
        None => return Ok(NOT_IMPLEMENTED),
    };
    let (factor, divisor) = if divides { (below, above) } else { (above, below) };
    if divisor == Value::int(0) {
        return Err(error!(ZeroDivisionError, "division by zero"));
    }
    from_total(match (total(this).as_int(), factor.as_int(), divisor.as_int()) {
        (Some(micros), Some(factor), Some(divisor)) => {
            int_of(divide_to_even(i128::from(micros) * i128::from(factor), divisor.into()))
        }
        _ => from_big(divide_to_even(to_big(total(this)) * to_big(factor), to_big(divisor))),
    })
}

fn ratio_of(float: Value) -> PyResult<(Value, Value)> {
    let ratio = call_method(float, "as_integer_ratio", &[])?;
    match plain(ratio).downcast::<Frozen<Value>>() {
        Some(parts) if parts.len() == 2 => Ok((index_value(parts.get(0))?, index_value(parts.get(1))?)),
        Some(_) => Err(value_error("as_integer_ratio() must return a 2-tuple")),
        None => Err(type_error_about(
            "unexpected return type from as_integer_ratio(): expected tuple, not '{}'",
            ratio,
        )),
    }
}

#[traced]
fn multiply(this: D, other: Value) -> PyResult {
    match exact_int(other) {
        Some(factor) => from_total(binary(BinaryOp::Mul, total(this), factor)?),
        None => scale(this, other, false),
    }
}

#[traced]
fn divide(this: D, other: Value) -> PyResult {
    match as_delta(other) {
        Some(other) => binary(BinaryOp::TrueDiv, total(this), total(other)),
        None => scale(this, other, true),
    }
}

#[traced]
fn floor_divide(this: D, other: Value) -> PyResult {
    if let Some(other) = as_delta(other) {
        return binary(BinaryOp::FloorDiv, total(this), total(other));
    }
    let Some(divisor) = exact_int(other) else { return Ok(NOT_IMPLEMENTED) };
    from_total(binary(BinaryOp::FloorDiv, total(this), divisor)?)
}

#[traced]
fn remainder(this: D, other: Value) -> PyResult {
    let Some(other) = as_delta(other) else { return Ok(NOT_IMPLEMENTED) };
    from_total(binary(BinaryOp::Mod, total(this), total(other))?)
}

#[traced]
fn divide_with_remainder(this: D, other: Value) -> PyResult {
    if as_delta(other).is_none() {
        return Ok(NOT_IMPLEMENTED);
    }
    Ok(pair(floor_divide(this, other)?, remainder(this, other)?))
}

/// The reflected form of an operator that takes only another `timedelta` on its left.
macro_rules! reflected {
    ($text:literal, $operator:ident) => {
        method!($text, |this: Value, left: Value| as_delta(left)
            .map_or(Ok(NOT_IMPLEMENTED), |left| $operator(left, this)))
    };
}

#[traced]
fn compare(op: CompareOp, a: Value, b: Value) -> PyResult {
    let (Some(a), Some(b)) = (as_delta(a), as_delta(b)) else { return Ok(NOT_IMPLEMENTED) };
    Ok(boolean(holds(op, if a.days == b.days { a.micros.cmp(&b.micros) } else { a.days.cmp(&b.days) })))
}

#[traced]
fn total_seconds(this: D) -> PyResult {
    binary(BinaryOp::TrueDiv, total(this), Value::int(SECOND))
}

#[traced]
fn is_nonzero(this: D) -> bool {
    this.days | this.micros != 0
}

#[traced]
fn days(this: D) -> i64 {
    this.days
}

#[traced]
fn seconds(this: D) -> i64 {
    this.micros / SECOND
}

#[traced]
fn microseconds(this: D) -> i64 {
    this.micros % SECOND
}

fn parts(this: D) -> [i64; 3] {
    [this.days, seconds(this), microseconds(this)]
}

/// It is that of its three fields, so that a set of them has CPython's order.
#[opaque]
pub(crate) fn hash_delta(this: D) -> PyResult<i64> {
    hash(new_tuple(&parts(this).map(Value::int)))
}

fn describe(object: Value) -> String {
    let named = ["days", "seconds", "microseconds"].into_iter().zip(as_delta(object).map_or([0; 3], parts));
    let shown: Vec<_> =
        named.filter(|part| part.1 != 0).map(|(name, count)| format!("{name}={count}")).collect();
    format!(
        "{}({})",
        shown_name(class_of(object)),
        if shown.is_empty() { "0".to_owned() } else { shown.join(", ") }
    )
}

fn show(this: D) -> String {
    let (hour, minute, second, micro) = clock(this.micros);
    let days = match this.days {
        0 => String::new(),
        days @ (-1 | 1) => format!("{days} day, "),
        days => format!("{days} days, "),
    };
    let fraction = if micro == 0 { String::new() } else { format!(".{micro:06}") };
    format!("{days}{hour}:{minute:02}:{second:02}{fraction}")
}

pub(crate) const DELTA: TypeDef = TypeDef::new(
    "timedelta",
    ordered!(
        compare,
        [
            constant!("__doc__", || "A length of time, to the microsecond."),
            constructor!(
                "timedelta(days=, seconds=, microseconds=, milliseconds=, minutes=, hours=, weeks=)",
                traced construct(..)
            ),
            constant!("min", || new_delta(-MAX_DAYS, 0)),
            constant!("max", || new_delta(MAX_DAYS, DAY - 1)),
            constant!("resolution", || delta_of(1)),
            getter!("days", traced days(this)),
            getter!("seconds", traced seconds(this)),
            getter!("microseconds", traced microseconds(this)),
            method!("total_seconds()", traced total_seconds(this)),
            method!("__add__(value, /)", traced add(this, other)),
            method!("__radd__(value, /)", traced add(this, other)),
            method!("__sub__(value, /)", traced subtract(this, other)),
            method!("__mul__(value, /)", traced multiply(this, other)),
            method!("__rmul__(value, /)", traced multiply(this, other)),
            method!("__truediv__(value, /)", traced divide(this, other)),
            method!("__floordiv__(value, /)", traced floor_divide(this, other)),
            method!("__mod__(value, /)", traced remainder(this, other)),
            method!("__divmod__(value, /)", traced divide_with_remainder(this, other)),
            reflected!("__rsub__(value, /)", subtract),
            reflected!("__rtruediv__(value, /)", divide),
            reflected!("__rfloordiv__(value, /)", floor_divide),
            reflected!("__rmod__(value, /)", remainder),
            reflected!("__rdivmod__(value, /)", divide_with_remainder),
            method!("__neg__()", traced negate(this)),
            method!("__pos__()", |this: D| this),
            method!("__abs__()", traced magnitude(this)),
            method!("__bool__()", traced is_nonzero(this)),
            method!("__hash__()", traced hash_delta(this)),
            method!("__repr__()", describe),
            method!("__str__()", show),
            method!("__reduce__()", |this: Value| {
                rebuilt_by_class(this, &as_delta(this).map_or([0; 3], parts).map(Value::int), None)
            }),
        ]
    ),
)
.subclassable()
.module("datetime");
