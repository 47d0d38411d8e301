//! The methods of `range`, and its iterators. Ranges within 64 bits have traced paths; the rest use the generic
//! operators.

use minipy_compiler::{BinaryOp, UnaryOp};
use minipy_core::containers::range::{Progression, Range, RangeIterator, is_negative};
use minipy_core::containers::reduction::{rebuilt_by_builtin, rebuilt_by_class};
use minipy_core::containers::sequence::wrap_index;
use minipy_core::containers::slice::Slice;
use minipy_core::numbers::big::from_big;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::comparisons::{equal, less, truth};
use minipy_core::protocol::conversions::try_index;
use minipy_core::protocol::iteration::for_each;
use minipy_core::protocol::operators::{binary, unary};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, as_bool, boolean, new_tuple, repr_text};
use minipy_core::{constructor, getter, method, next};
use tracewright::{Gc, Mut, Object, Value, new, opaque, traced};

use crate::containers::tuple::hash_tuple;
use crate::hint_row;

#[derive(Object)]
#[object(family = family::LONG_RANGE_ITERATOR)]
struct LongRangeIterator {
    upcoming: Mut<Value>,
    remaining: Mut<Value>,
    step: Value,
}

/// `operator.index(value)`.
#[traced]
#[inline(always)]
pub(crate) fn whole_number(value: Value) -> PyResult {
    if value.as_int().is_some() {
        return Ok(value);
    }
    match try_index(value)? {
        Some(number) => Ok(number),
        None => Err(type_error_about("'{}' object cannot be interpreted as an integer", value)),
    }
}

#[traced]
#[inline]
fn new_range(first: Value, stop: Value, step: Value) -> PyResult<Gc<Range>> {
    let first = whole_number(first)?;
    if stop.is_empty() {
        return Ok(new!(Range { start: Value::int(0), stop: first, step: Value::int(1) }));
    }
    let stop = whole_number(stop)?;
    let step = if step.is_empty() { Value::int(1) } else { whole_number(step)? };
    if let Some(0) = step.as_int() {
        return Err(value_error("range() arg 3 must not be zero"));
    }
    Ok(new!(Range { start: first, stop: stop, step: step }))
}

#[traced]
fn range_length(range: Gc<Range>) -> PyResult<i64> {
    match range.progression() {
        Some(items) if items.count as i64 >= 0 => Ok(items.count as i64),
        _ => long_length(range),
    }
}

#[opaque]
fn long_length(range: Gc<Range>) -> PyResult<i64> {
    let too_large = || new_error(Exc::OverflowError, "Python int too large to convert to C ssize_t");
    range.count()?.as_int().ok_or_else(too_large)
}

#[traced]
fn range_item(range: Gc<Range>, key: Value) -> PyResult {
    if let Some(number) = key.as_int()
        && let Some(items) = range.progression()
        && let Some(position) = wrap_index(number, items.count as usize)
    {
        return Ok(Value::int(items.at(position as u64)));
    }
    if let Some(slice) = key.downcast::<Slice>()
        && let Some(part) = part_of(range, slice)?
    {
        return Ok(Value::object(part));
    }
    item_in_general(range, key)
}

/// A slice of a range, if it has no step and all the numbers fit in 64 bits.
#[traced]
fn part_of(range: Gc<Range>, slice: Gc<Slice>) -> PyResult<Option<Gc<Range>>> {
    let is_plain = |bound: Value| bound == NONE || bound.as_int().is_some();
    let Some(items) = range.progression() else { return Ok(None) };
    if slice.step != NONE || !is_plain(slice.start) || !is_plain(slice.stop) || (items.count as i64) < 0 {
        return Ok(None);
    }
    let (start, stop) = slice.unpack()?.ends(items.count as usize);
    let at = |nth: i64| nth.checked_mul(items.step).and_then(|offset| offset.checked_add(items.first));
    let (Some(start), Some(stop)) = (at(start), at(stop)) else { return Ok(None) };
    Ok(Some(new!(Range { start: Value::int(start), stop: Value::int(stop), step: range.step })))
}

#[opaque]
fn item_in_general(range: Gc<Range>, key: Value) -> PyResult {
    let count = range.count()?;
    if let Some(slice) = key.downcast::<Slice>() {
        let [start, stop, step] = slice.indices(count)?;
        let step = binary(BinaryOp::Mul, step, range.step)?;
        return Ok(Value::object(new_range(range.at(start)?, range.at(stop)?, step)?));
    }
    let Some(nth) = try_index(key)? else {
        return Err(type_error_about("range indices must be integers or slices, not {}", key));
    };
    let nth = if is_negative(nth)? { binary(BinaryOp::Add, nth, count)? } else { nth };
    if is_negative(nth)? || !less(nth, count)? {
        return Err(new_error(Exc::IndexError, "range object index out of range"));
    }
    range.at(nth)
}

#[traced]
fn range_contains(range: Gc<Range>, wanted: Value) -> PyResult<bool> {
    match (wanted.as_int(), range.bounds()) {
        (Some(number), Some((start, stop, 1))) => Ok(start <= number && number < stop),
        _ => contains_in_general(range, wanted),
    }
}

#[opaque]
fn contains_in_general(range: Gc<Range>, wanted: Value) -> PyResult<bool> {
    Ok(range.position_of(wanted)?.is_some())
}

fn count_equal(range: Gc<Range>, wanted: Value) -> PyResult<i64> {
    if matches!(wanted.family(), family::INT | family::BIG_INT) || as_bool(wanted).is_some() {
        return Ok(range_contains(range, wanted)?.into());
    }
    let mut count = 0;
    for_each(Value::object(range), |item| equal(item, wanted).map(|matches| count += i64::from(matches)))?;
    Ok(count)
}

#[traced]
fn iterate_range(range: Gc<Range>) -> PyResult {
    match range.progression() {
        Some(items) => Ok(items.iterator()),
        None => iterate_long_range(range, false),
    }
}

#[traced]
fn reverse_range(range: Gc<Range>) -> PyResult {
    let Some(items) = range.progression() else { return iterate_long_range(range, true) };
    let first = items.at(items.count.wrapping_sub(1));
    Ok(Progression { first, step: items.step.wrapping_neg(), count: items.count }.iterator())
}

#[opaque]
fn iterate_long_range(range: Gc<Range>, backwards: bool) -> PyResult {
    let count = range.count()?;
    let (first, step) = if backwards {
        (range.at(binary(BinaryOp::Sub, count, Value::int(1))?)?, unary(UnaryOp::Neg, range.step)?)
    } else {
        (range.start, range.step)
    };
    Ok(Value::object(new!(LongRangeIterator { upcoming: first, remaining: count, step: step })))
}

#[traced]
#[inline]
fn advance(iterator: Gc<RangeIterator>) -> Option<Value> {
    let (number, remaining) = (iterator.upcoming.get(), iterator.remaining.get());
    if remaining == 0 {
        return None;
    }
    iterator.remaining.set(remaining.wrapping_sub(1));
    iterator.upcoming.set(number.wrapping_add(iterator.step));
    Some(Value::int(number))
}

fn advance_long(iterator: Gc<LongRangeIterator>) -> PyResult<Option<Value>> {
    let (number, remaining) = (iterator.upcoming.get(), iterator.remaining.get());
    if remaining.as_int() == Some(0) {
        return Ok(None);
    }
    iterator.remaining.set(binary(BinaryOp::Sub, remaining, Value::int(1))?);
    iterator.upcoming.set(binary(BinaryOp::Add, number, iterator.step)?);
    Ok(Some(number))
}

fn reduce_iterator(start: Value, remaining: Value, step: Value) -> PyResult {
    let stop = binary(BinaryOp::Add, start, binary(BinaryOp::Mul, remaining, step)?)?;
    // Of the stops that give the same items, take the nearest, so that a range that fitted in 64 bits still does.
    let slack = if truth(remaining)? {
        binary(BinaryOp::Sub, step, Value::int(if is_negative(step)? { -1 } else { 1 }))?
    } else {
        remaining
    };
    let stop = binary(BinaryOp::Sub, stop, slack)?;
    rebuilt_by_builtin("iter", &[Value::object(new_range(start, stop, step)?)], None)
}

fn ranges_equal(range: Gc<Range>, other: Value) -> PyResult {
    let Some(other) = other.downcast::<Range>() else { return Ok(NOT_IMPLEMENTED) };
    equal(Value::object(range.essence()?), Value::object(other.essence()?)).map(boolean)
}

fn describe(range: Gc<Range>) -> PyResult<String> {
    let parts = [range.start, range.stop, range.step];
    let shown = if range.step.as_int() == Some(1) { &parts[..2] } else { &parts };
    Ok(format!("range{}", repr_text(new_tuple(shown))?))
}

pub(crate) const RANGE: TypeDef = TypeDef::new(
    "range",
    &[
        constructor!("range(start, stop=, step=, /)", traced new_range(start, stop, step)).overloaded(),
        getter!("start", |range: Gc<Range>| range.start),
        getter!("stop", |range: Gc<Range>| range.stop),
        getter!("step", |range: Gc<Range>| range.step),
        method!("__len__()", traced range_length(range)),
        method!("__bool__()", |range: Gc<Range>| truth(range.count()?)),
        method!("__getitem__(key, /)", traced range_item(range, key)),
        method!("__contains__(key, /)", traced range_contains(range, key)),
        method!("__iter__()", traced iterate_range(range)),
        method!("__reversed__()", traced reverse_range(range)),
        method!("__eq__(value, /)", ranges_equal),
        method!("__hash__()", |range: Gc<Range>| hash_tuple(range.essence()?)),
        method!("__repr__()", describe),
        method!("__reduce__()", |this: Gc<Range>| rebuilt_by_class(
            Value::object(this),
            &[this.start, this.stop, this.step],
            None
        )),
        method!("count(value, /)", count_equal),
        method!("index(value, /)", |range: Gc<Range>, wanted: Value| {
            range.position_of(wanted)?.ok_or_else(|| value_error("range.index(x): x not in range"))
        }),
    ],
)
.public();

pub(crate) const RANGE_ITERATOR: TypeDef = TypeDef::new(
    "range_iterator",
    &[
        next!(traced advance(iterator)),
        method!("__reduce__()", |this: Gc<RangeIterator>| {
            reduce_iterator(
                Value::int(this.upcoming.get()),
                from_big(this.remaining.get().into()),
                Value::int(this.step),
            )
        }),
        hint_row!(|iterator: Gc<RangeIterator>| i64::try_from(iterator.remaining.get()).unwrap_or(i64::MAX)),
    ],
);

pub(crate) const LONG_RANGE_ITERATOR: TypeDef = TypeDef::new(
    "longrange_iterator",
    &[
        next!(advance_long),
        method!("__reduce__()", |this: Gc<LongRangeIterator>| reduce_iterator(
            this.upcoming.get(),
            this.remaining.get(),
            this.step
        )),
        hint_row!(|iterator: Gc<LongRangeIterator>| iterator.remaining.get()),
    ],
);
