//! The methods of `tuple`.

use std::cmp::Ordering;

use minipy_compiler::CompareOp;
use minipy_core::containers::keys::{Probe, quick_equal, quick_hash, quick_order};
use minipy_core::containers::list::check_room_for;
use minipy_core::containers::nested::hash_nested;
use minipy_core::containers::sequence::{self, Listing, repetitions, subscript, wrap_index};
use minipy_core::containers::slice::{Slice, Span};
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, derive_from, plain, prefer_constant};
use minipy_core::protocol::comparisons::{holds, test_alike};
use minipy_core::runtime::bootstrap::new_from_constructor;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, memory_error, new_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, Tuple, boolean, empty_tuple, singleton_tuple, text_of,
};
use minipy_core::{constructor, error, method, static_method};
use tracewright::{DistinctNan, Frozen, Gc, Str, Value, is_constant, opaque, traced};

use crate::comparison;
use crate::containers::iterators::iterate_tuple;

/// Traces compare tuples of a known length up to this item by item, so that the optimiser can remove a tuple that is
/// made only to be compared.
const UNROLLED_LENGTH: usize = 4;
/// The same for searching a constant tuple.
const UNROLLED_CONSTANTS: usize = 8;

#[traced]
fn construct(iterable: Value) -> PyResult<Tuple> {
    if iterable.is_empty() { Ok(empty_tuple()) } else { to_tuple(iterable) }
}

/// `tuple.__new__`, by which every named tuple is made.
#[traced]
fn construct_as(class: Value, iterable: Value) -> PyResult {
    let Some(class) = class.downcast::<Class>() else {
        return Err(type_error_about("tuple.__new__(X): X is not a type object ({})", class));
    };
    let class = prefer_constant(class);
    if class.layout != family::TUPLE {
        return Err(not_a_tuple_type(class));
    }
    let tuple = Value::object(construct(iterable)?);
    Ok(if class == builtin_class(family::TUPLE) { tuple } else { derive_from(class, tuple) })
}

#[opaque(writes())]
#[cold]
fn not_a_tuple_type(class: Gc<Class>) -> Gc<Exception> {
    let name = text_of(class.name.get());
    error!(TypeError, "tuple.__new__({name}): {name} is not a subtype of tuple")
}

#[traced]
#[inline]
fn tuple_length(tuple: Tuple) -> usize {
    tuple.len()
}

#[traced]
fn tuple_item(tuple: Tuple, key: Value) -> PyResult {
    if let Some(slice) = key.downcast::<Slice>() {
        let span = slice.span(tuple.len())?;
        check_room_for(span.count)?;
        return Ok(Value::object(select(tuple, span)));
    }
    let Some(number) = subscript(key)? else {
        return Err(type_error_about("tuple indices must be integers or slices, not {}", key));
    };
    match wrap_index(number, tuple.len()) {
        Some(position) => Ok(tuple.get(position)),
        None => Err(new_error(Exc::IndexError, "tuple index out of range")),
    }
}

#[opaque(writes())]
fn select(tuple: Tuple, span: Span) -> Tuple {
    match span.contiguous() {
        _ if span.count == 0 => empty_tuple(),
        Some(range) if range.len() == tuple.len() => tuple,
        Some(range) => Frozen::from_slice(&tuple.as_slice()[range]),
        None => Frozen::from_fn(span.count, |nth| tuple.get(span.at(nth))),
    }
}

#[opaque(writes())]
fn concatenate(left: Tuple, other: Value) -> PyResult {
    let Some(right) = plain(other).downcast::<Frozen<Value>>() else { return Ok(NOT_IMPLEMENTED) };
    if left.is_empty() || right.is_empty() {
        return Ok(Value::object(if right.is_empty() { left } else { right }));
    }
    Ok(Value::object(left.try_concat(right.as_slice())?))
}

fn repeat(tuple: Tuple, times: Value) -> PyResult {
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    if times == 1 || tuple.is_empty() {
        return Ok(Value::object(tuple));
    }
    let length = tuple.len().checked_mul(times).ok_or_else(memory_error)?;
    let mut items = tuple.iter().cycle();
    Ok(Value::object(Frozen::try_from_fn(length, |_| items.next().unwrap_or(NONE))?))
}

#[traced]
fn tuple_contains(tuple: Tuple, wanted: Value) -> PyResult<bool> {
    if let Some(answer) = is_among_constants(tuple, wanted) {
        return Ok(answer);
    }
    match probe(tuple, wanted) {
        Probe::Found(_) => Ok(true),
        Probe::Missing => Ok(false),
        Probe::Unsure => search(tuple, wanted),
    }
}

/// `in` on a short constant tuple of ints or of single characters, which a trace decides with no call and one guard.
#[traced(unroll)]
#[inline(always)]
fn is_among_constants(tuple: Tuple, wanted: Value) -> Option<bool> {
    if !is_constant(tuple) || tuple.len() > UNROLLED_CONSTANTS {
        return None;
    }
    let (number, mut is_found) = (small_code(wanted)?, false);
    for item in tuple.iter() {
        if item.family() != wanted.family() {
            return None;
        }
        is_found |= small_code(item)? == number;
    }
    Some(is_found)
}

/// An int, or the byte of a string that has just one.
#[traced]
#[inline(always)]
fn small_code(value: Value) -> Option<i64> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Some(text.byte(0) as i64),
        _ => value.as_int(),
    }
}

#[opaque(writes())]
fn probe(tuple: Tuple, wanted: Value) -> Probe<usize> {
    sequence::quick_find(tuple.as_slice().iter().copied(), wanted)
}

#[opaque]
fn search(tuple: Tuple, wanted: Value) -> PyResult<bool> {
    Ok(sequence::find(tuple, wanted, 0, usize::MAX)?.is_some())
}

fn position_of(tuple: Tuple, wanted: Value, start: Option<Value>, stop: Option<Value>) -> PyResult<usize> {
    sequence::find_between(tuple, wanted, start, stop)?
        .ok_or_else(|| value_error("tuple.index(x): x not in tuple"))
}

#[traced]
pub(super) fn compare_tuples(op: CompareOp, left: Tuple, other: Value) -> PyResult {
    let Some(right) = plain(other).downcast::<Frozen<Value>>() else { return Ok(NOT_IMPLEMENTED) };
    if op == CompareOp::Eq || op == CompareOp::Ne {
        if let Some(are_equal) = tuples_equal(left, right) {
            return Ok(boolean(are_equal == (op == CompareOp::Eq)));
        }
    } else if let Some(answer) = tuples_ordered(op, left, right) {
        return Ok(boolean(answer));
    }
    compare_in_general(op, left, right)
}

#[traced(unroll)]
fn tuples_equal(left: Tuple, right: Tuple) -> Option<bool> {
    let length = if is_constant(left.len()) { left.len() } else { right.len() };
    if !is_constant(length) || length > UNROLLED_LENGTH || left.len() != right.len() {
        return equal_quickly(left, right);
    }
    let mut difference = 0;
    for position in 0..length {
        match (left.get(position).as_int(), right.get(position).as_int()) {
            (Some(a), Some(b)) => difference |= a ^ b,
            _ => return equal_quickly(left, right),
        }
    }
    Some(difference == 0)
}

#[opaque(writes())]
fn equal_quickly(left: Tuple, right: Tuple) -> Option<bool> {
    quick_equal(Value::object(left), Value::object(right))
}

/// Most comparisons of records, as in a heap or a sort, are settled by their first items.
#[traced]
#[inline(always)]
fn tuples_ordered(op: CompareOp, left: Tuple, right: Tuple) -> Option<bool> {
    if !left.is_empty()
        && !right.is_empty()
        && test_alike(CompareOp::Ne, left.get(0), right.get(0)) == Some(true)
        && !left.get(0).is::<DistinctNan>()
    {
        return test_alike(op, left.get(0), right.get(0));
    }
    order_quickly(op, left, right)
}

#[opaque(writes())]
fn order_quickly(op: CompareOp, left: Tuple, right: Tuple) -> Option<bool> {
    quick_order(Value::object(left), Value::object(right)).map(|order: Ordering| holds(op, order))
}

#[opaque]
fn compare_in_general(op: CompareOp, left: Tuple, right: Tuple) -> PyResult {
    sequence::compare_items(op, left, right)
}

#[traced]
pub(super) fn hash_tuple(tuple: Tuple) -> PyResult<i64> {
    match quick_hash(tuple) {
        Some(code) => Ok(code),
        None => hash_nested(tuple),
    }
}

fn describe(tuple: Tuple) -> PyResult<Gc<Str>> {
    Listing::of_plain(Value::object(tuple))
}

pub(crate) const TUPLE: TypeDef = TypeDef::new(
    "tuple",
    &[
        constructor!("tuple(iterable=, /)", traced construct(iterable)).role(Role::Drains),
        static_method!("__new__(cls, /, *args, **kwargs)", new_from_constructor, traced construct_as(class, iterable)),
        method!("__len__()", traced tuple_length(tuple)),
        method!("__getitem__(key, /)", traced tuple_item(tuple, key)),
        method!("__contains__(key, /)", traced tuple_contains(tuple, key)),
        method!("__iter__()", traced iterate_tuple(tuple)),
        method!("__add__(value, /)", traced concatenate(tuple, other)),
        method!("__mul__(value, /)", repeat),
        method!("__rmul__(value, /)", repeat),
        method!("__hash__()", traced hash_tuple(tuple)),
        method!("__repr__()", describe),
        method!("__getnewargs__()", |tuple: Tuple| singleton_tuple(Value::object(tuple))),
        method!("count(value, /)", |tuple: Tuple, wanted: Value| sequence::count_equal(tuple, wanted)),
        method!("index(value, start=, stop=, /)", position_of),
        comparison!("__eq__", traced compare_tuples(Eq)),
        comparison!("__ne__", traced compare_tuples(Ne)),
        comparison!("__lt__", traced compare_tuples(Lt)),
        comparison!("__le__", traced compare_tuples(Le)),
        comparison!("__gt__", traced compare_tuples(Gt)),
        comparison!("__ge__", traced compare_tuples(Ge)),
    ],
)
.subclassable()
.public();
