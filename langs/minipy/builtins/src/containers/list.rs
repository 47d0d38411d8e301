//! The methods of `list`.

use minipy_compiler::CompareOp;
use minipy_core::containers::keys::quick_equal;
use minipy_core::containers::list::sorting::sort_list;
use minipy_core::containers::list::{List, bulk, to_list};
use minipy_core::containers::sequence::{self, Listing, repetitions, subscript, wrap_index};
use minipy_core::containers::slice::Slice;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, memory_error, new_error, type_error, type_error_about, value_error,
};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean};
use minipy_core::{constant, constructor, method};
use tracewright::{Gc, Str, Value, opaque, traced};

use crate::comparison;
use crate::containers::iterators::{iterate_list, iterate_list_backwards};

#[traced]
fn construct(iterable: Value) -> PyResult<Gc<List>> {
    if iterable.is_empty() { Ok(List::new()) } else { to_list(iterable) }
}

#[traced]
fn initialise(list: Gc<List>, iterable: Value) -> PyResult<()> {
    list.clear();
    if iterable.is_empty() { Ok(()) } else { list.extend(iterable) }
}

/// Keywords are allowed if they are meant for a subclass's `__new__`.
fn initialise_with_keywords(this: Value, iterable: Value, keywords: Keywords) -> PyResult<()> {
    if !keywords.is_empty() && lookup_special(this, Special::New) == lookup_special(plain(this), Special::New)
    {
        return Err(type_error("list() takes no keyword arguments"));
    }
    initialise(from_argument(this)?, iterable)
}

#[traced]
#[inline]
fn position_for(list: Gc<List>, key: Value, out_of_range: &'static str) -> PyResult<usize> {
    let Some(number) = subscript(key)? else {
        return Err(type_error_about("list indices must be integers or slices, not {}", key));
    };
    match wrap_index(number, list.len()) {
        Some(position) => Ok(position),
        None => Err(new_error(Exc::IndexError, out_of_range)),
    }
}

#[traced]
fn list_item(list: Gc<List>, key: Value) -> PyResult {
    match key.downcast::<Slice>() {
        Some(slice) => Ok(Value::object(list.get_slice(slice)?)),
        None => Ok(list.get(position_for(list, key, "list index out of range")?).unwrap_or(NONE)),
    }
}

#[traced]
fn assign(list: Gc<List>, key: Value, value: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        return list.set_slice(slice, value);
    }
    let position = position_for(list, key, "list assignment index out of range")?;
    if list.set(position, value) { Ok(()) } else { Err(memory_error()) }
}

#[traced]
fn delete(list: Gc<List>, key: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        list.delete(slice.unpack()?.within(list.len()));
    } else {
        list.remove(position_for(list, key, "list assignment index out of range")?);
    }
    Ok(())
}

#[traced]
#[inline]
fn list_length(list: Gc<List>) -> usize {
    list.len()
}

#[traced]
#[inline]
fn append(list: Gc<List>, item: Value) -> PyResult<()> {
    list.try_push(item)
}

#[traced]
fn extend(list: Gc<List>, iterable: Value) -> PyResult<()> {
    // An instance of a subclass that is extended by itself must not see its own growth.
    list.extend(if plain(iterable) == Value::object(list) { Value::object(list) } else { iterable })
}

#[traced]
fn extend_in_place(this: Value, iterable: Value) -> PyResult {
    extend(from_argument(this)?, iterable)?;
    Ok(this)
}

#[traced]
fn insert(list: Gc<List>, at: i64, item: Value) -> PyResult<()> {
    let length = list.len() as i64;
    list.insert(if at < 0 { at.wrapping_add(length).max(0) } else { at.min(length) } as usize, item)
}

#[traced]
#[inline]
fn pop(list: Gc<List>, at: Option<i64>) -> PyResult {
    let item = match at {
        None | Some(-1) => list.pop(),
        Some(at) => list.remove(if at < 0 { at.wrapping_add(list.len() as i64) } else { at } as usize),
    };
    match item {
        Some(item) => Ok(item),
        None if list.len() == 0 => Err(new_error(Exc::IndexError, "pop from empty list")),
        None => Err(new_error(Exc::IndexError, "pop index out of range")),
    }
}

#[traced]
fn remove(list: Gc<List>, wanted: Value) -> PyResult<()> {
    let Some(position) = list.find(wanted)? else { return Err(value_error("list.remove(x): x not in list")) };
    list.remove(position);
    Ok(())
}

#[traced]
fn list_contains(list: Gc<List>, wanted: Value) -> PyResult<bool> {
    Ok(list.find(wanted)?.is_some())
}

#[traced]
fn first_position(list: Gc<List>, wanted: Value) -> PyResult<usize> {
    found(list.find(wanted)?)
}

fn position_between(
    list: Gc<List>,
    wanted: Value,
    start: Option<Value>,
    stop: Option<Value>,
) -> PyResult<usize> {
    found(sequence::find_between(list, wanted, start, stop)?)
}

#[traced]
fn found(position: Option<usize>) -> PyResult<usize> {
    match position {
        Some(position) => Ok(position),
        None => Err(value_error("list.index(x): x not in list")),
    }
}

#[traced]
fn copy(list: Gc<List>) -> PyResult<Gc<List>> {
    to_list(Value::object(list))
}

#[traced]
fn clear(list: Gc<List>) {
    list.clear();
}

#[traced]
fn reverse(list: Gc<List>) {
    list.reverse();
}

#[traced]
fn concatenate(list: Gc<List>, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<List>() else { return Ok(NOT_IMPLEMENTED) };
    Ok(Value::object(List::holding(bulk::concatenate(list.items.get(), other.items.get())?)))
}

#[traced]
fn repeat(list: Gc<List>, times: Value) -> PyResult {
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    Ok(Value::object(List::holding(bulk::repeat(list.items.get(), times)?)))
}

fn repeat_in_place(this: Value, times: Value) -> PyResult {
    let list: Gc<List> = from_argument(this)?;
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    if times != 1 {
        list.items.set(bulk::repeat(list.items.get(), times)?);
    }
    Ok(this)
}

#[traced]
fn compare_lists(op: CompareOp, list: Gc<List>, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<List>() else { return Ok(NOT_IMPLEMENTED) };
    if (op == CompareOp::Eq || op == CompareOp::Ne)
        && let Some(are_equal) = equal_quickly(list, other)
    {
        return Ok(boolean(are_equal == (op == CompareOp::Eq)));
    }
    compare_in_general(op, list, other)
}

#[opaque(writes())]
fn equal_quickly(left: Gc<List>, right: Gc<List>) -> Option<bool> {
    left.equal_by(right, quick_equal)
}

#[opaque]
fn compare_in_general(op: CompareOp, left: Gc<List>, right: Gc<List>) -> PyResult {
    sequence::compare_items(op, left, right)
}

fn describe(list: Gc<List>) -> PyResult<Gc<Str>> {
    Listing::of_plain(Value::object(list))
}

pub(crate) const LIST: TypeDef = TypeDef::new(
    "list",
    &[
        constructor!("list(iterable=, /)", traced construct(iterable)).role(Role::Drains),
        method!("__init__(iterable=, /, **kwargs)", initialise_with_keywords, traced initialise(list, iterable)),
        method!("__len__()", traced list_length(list)),
        method!("__getitem__(key, /)", traced list_item(list, key)),
        method!("__setitem__(key, value, /)", traced assign(list, key, value)),
        method!("__delitem__(key, /)", traced delete(list, key)),
        method!("__contains__(key, /)", traced list_contains(list, key)),
        method!("__iter__()", traced iterate_list(list)),
        method!("__reversed__()", traced iterate_list_backwards(list)),
        method!("__add__(value, /)", traced concatenate(list, other)),
        method!("__iadd__(value, /)", traced extend_in_place(list, iterable)),
        method!("__mul__(value, /)", traced repeat(list, times)),
        method!("__rmul__(value, /)", traced repeat(list, times)),
        method!("__imul__(value, /)", repeat_in_place),
        method!("__repr__()", describe),
        constant!("__hash__", || NONE),
        method!("append(object, /)", traced append(list, item)),
        method!("extend(iterable, /)", traced extend(list, iterable)).role(Role::Drains),
        method!("insert(index, object, /)", traced insert(list, at, item)),
        method!("pop(index=, /)", traced pop(list, at)),
        method!("remove(value, /)", traced remove(list, wanted)),
        method!("index(value, start=, stop=, /)", position_between, traced first_position(list, wanted)),
        method!("count(value, /)", |list: Gc<List>, wanted: Value| sequence::count_equal(list, wanted)),
        method!("copy()", traced copy(list)),
        method!("clear()", traced clear(list)),
        method!("reverse()", traced reverse(list)),
        method!("sort(*, key=, reverse=)", sort_list),
        comparison!("__eq__", traced compare_lists(Eq)),
        comparison!("__ne__", traced compare_lists(Ne)),
        comparison!("__lt__", compare_lists(Lt)),
        comparison!("__le__", compare_lists(Le)),
        comparison!("__gt__", compare_lists(Gt)),
        comparison!("__ge__", compare_lists(Ge)),
    ],
)
.subclassable()
.public();
