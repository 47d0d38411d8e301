//! The methods of `dict`.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::dict::views::Part;
use minipy_core::containers::sequence::Listing;
use minipy_core::containers::set::set_in;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::protocol::calls::call0;
use minipy_core::protocol::items::set_item;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, error_with};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, pair, present};
use minipy_core::{class_method, constant, constructor, error, method};
use tracewright::{Gc, Str, Value, traced};

use crate::containers::dict_views::{items_of, iterate_keys, keys_of, reverse_part, values_of};

fn update(dict: Gc<Dict>, source: Option<Value>, keywords: Keywords) -> PyResult<()> {
    if let Some(source) = source
        && !dict.update_from_mapping(source)?
    {
        dict.update_from_pairs(source)?;
    }
    (0..keywords.len()).try_for_each(|nth| dict.set(Value::object(keywords.name(nth)), keywords.value(nth)))
}

fn construct(source: Option<Value>, keywords: Keywords) -> PyResult<Gc<Dict>> {
    let original = source.and_then(Value::downcast::<Dict>);
    let dict = original.map_or_else(|| Ok(Dict::new()), |original| original.copy())?;
    update(dict, source.filter(|_| original.is_none()), keywords)?;
    Ok(dict)
}

fn from_keys(class: Gc<Class>, keys: Value, value: Option<Value>) -> PyResult {
    let mapping = call0(Value::object(class))?;
    let (target, value) = (mapping.downcast::<Dict>(), value.unwrap_or(NONE));
    let (set, dict) = (set_in(keys).filter(|_| class_of(keys).is_builtin), keys.downcast::<Dict>());
    match (target, set, dict.and_then(|dict| Some((dict.hashed_keys()?, dict.len())))) {
        (Some(target), Some(set), _) => target.fill(set.hashed_keys(), set.len(), value)?,
        (Some(target), _, Some((keys, count))) => target.fill(keys, count, value)?,
        (Some(target), ..) => for_each(keys, |key| target.set(key, value))?,
        _ => for_each(keys, |key| set_item(mapping, key, value))?,
    }
    Ok(mapping)
}

#[traced]
#[inline]
fn dict_length(dict: Gc<Dict>) -> usize {
    dict.len()
}

#[traced]
fn assign(dict: Gc<Dict>, key: Value, value: Value) -> PyResult<()> {
    dict.set(key, value)
}

#[traced]
fn delete(dict: Gc<Dict>, key: Value) -> PyResult<()> {
    if dict.remove(key)?.is_some() { Ok(()) } else { Err(error_with(Exc::KeyError, key)) }
}

#[traced]
fn has_key(dict: Gc<Dict>, key: Value) -> PyResult<bool> {
    dict.has(key)
}

#[traced]
fn get(dict: Gc<Dict>, key: Value, default: Value) -> PyResult {
    Ok(match dict.get(key)? {
        Some(value) => value,
        None => present(default).unwrap_or(NONE),
    })
}

#[traced]
fn set_default(dict: Gc<Dict>, key: Value, default: Value) -> PyResult {
    dict.set_default(key, present(default).unwrap_or(NONE))
}

#[traced]
fn pop(dict: Gc<Dict>, key: Value, default: Value) -> PyResult {
    match dict.remove(key)? {
        Some(value) => Ok(value),
        None if default.is_empty() => Err(error_with(Exc::KeyError, key)),
        None => Ok(default),
    }
}

fn pop_item(dict: Gc<Dict>) -> PyResult {
    let (key, value) = dict.pop_last().ok_or_else(|| error!(KeyError, "popitem(): dictionary is empty"))?;
    Ok(pair(key, value))
}

fn dicts_equal(dict: Gc<Dict>, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<Dict>() else { return Ok(NOT_IMPLEMENTED) };
    dict.equals(other).map(boolean)
}

fn union(left: Value, right: Value) -> PyResult {
    let Some(first) = plain(left).downcast::<Dict>().filter(|_| plain(right).is::<Dict>()) else {
        return Ok(NOT_IMPLEMENTED);
    };
    let dict = first.copy()?;
    dict.update(right)?;
    Ok(Value::object(dict))
}

fn update_in_place(this: Value, source: Value) -> PyResult {
    update(from_argument(this)?, Some(source), Keywords::NONE)?;
    Ok(this)
}

fn describe(dict: Gc<Dict>) -> PyResult<Gc<Str>> {
    Listing::of_plain(Value::object(dict))
}

pub(crate) const DICT: TypeDef = TypeDef::new(
    "dict",
    &[
        constructor!("dict(iterable=, /, **kwargs)", construct, traced Dict::new())
            .overloaded()
            .role(Role::Drains),
        method!("__init__(iterable=, /, **kwargs)", update),
        method!("__len__()", traced dict_length(dict)),
        method!("__getitem__(key, /)", traced Dict::item(dict, key)),
        method!("__setitem__(key, value, /)", traced assign(dict, key, value)),
        method!("__delitem__(key, /)", traced delete(dict, key)),
        method!("__contains__(key, /)", traced has_key(dict, key)),
        method!("__iter__()", traced iterate_keys(dict)),
        method!("__reversed__()", |dict| reverse_part(dict, Part::Keys)),
        method!("__eq__(value, /)", dicts_equal),
        method!("__or__(value, /)", union),
        method!("__ror__(value, /)", |right: Value, left: Value| union(left, right)),
        method!("__ior__(value, /)", update_in_place),
        method!("__repr__()", describe),
        constant!("__hash__", || NONE),
        method!("get(key, default=, /)", traced get(dict, key, default)),
        method!("setdefault(key, default=, /)", traced set_default(dict, key, default)),
        method!("pop(key, default=, /)", traced pop(dict, key, default)),
        method!("popitem()", pop_item),
        method!("keys()", traced keys_of(dict)),
        method!("values()", traced values_of(dict)),
        method!("items()", traced items_of(dict)),
        method!("update(iterable=, /, **kwargs)", update).role(Role::Drains),
        method!("copy()", |dict: Gc<Dict>| dict.copy()),
        method!("clear()", |dict: Gc<Dict>| dict.clear()),
        class_method!("fromkeys(iterable, value=, /)", from_keys).role(Role::Drains),
    ],
)
.subclassable()
.public();
