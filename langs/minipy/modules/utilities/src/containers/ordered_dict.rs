//! `OrderedDict`. An instance wraps a dict, whose order is the only one, so the methods of `dict` keep it consistent.

use minipy_core::containers::dict::views::{Part, dict_in};
use minipy_core::containers::dict::{Dict, move_to_end};
use minipy_core::containers::keys::items_equal;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, derive_from, is_instance, plain};
use minipy_core::protocol::calls::{call_method, call0, call1, optional_attribute};
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::items::{contains, get_item, set_item};
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, error_with, new_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::repr_once;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, Tuple, boolean, empty_tuple, new_tuple, pair, present, repr_text, type_name,
};
use minipy_core::{class_method, constructor, getter, method};
use tracewright::{Gc, Value, intern, traced};

use crate::catalogue;
use crate::containers::has_dicts_method;
use crate::containers::ordered_views::{
    MUTATED, items_of, iterate_backwards, iterate_keys, keys_of, values_of,
};

#[traced]
fn wrap(dict: Gc<Dict>) -> Value {
    derive_from(builtin_class(catalogue::ORDERED_DICT), Value::object(dict))
}

#[traced]
fn new_empty() -> Value {
    wrap(Dict::new())
}

#[traced]
fn is_exact(value: Value) -> bool {
    class_of(value) == builtin_class(catalogue::ORDERED_DICT)
}

fn construct(source: Option<Value>, keywords: Keywords) -> PyResult {
    let this = new_empty();
    update(this, source, keywords).and(Ok(this))
}

fn update(this: Value, source: Option<Value>, keywords: Keywords) -> PyResult<()> {
    source.map(|source| update_from(this, source)).transpose()?;
    keywords.iter().try_for_each(|(name, value)| set_item(this, Value::object(name), value))
}

/// Each item goes through `__setitem__`, which a subclass may have replaced.
fn update_from(this: Value, source: Value) -> PyResult<()> {
    let is_plain_source = source.is::<Dict>() || is_exact(source);
    if is_plain_source && plain(this).is::<Dict>() && has_dicts_method(this, intern("__setitem__")) {
        return dict_in(this).update(plain(source));
    }
    if let Some(dict) = source.downcast::<Dict>() {
        return dict.copy()?.iter().try_for_each(|(key, value)| set_item(this, key, value));
    }
    if let Some(keys) = optional_attribute(source, "keys")? {
        return for_each(call0(keys)?, |key| set_item(this, key, get_item(source, key)?));
    }
    let pairs = optional_attribute(source, "items")?.map_or(Ok(source), call0)?;
    for_each(pairs, |item| unpack_pair(item).and_then(|(key, value)| set_item(this, key, value)))
}

fn unpack_pair(item: Value) -> PyResult<(Value, Value)> {
    if let Some(tuple) = item.downcast().filter(|tuple: &Tuple| tuple.len() == 2) {
        return Ok((tuple.get(0), tuple.get(1)));
    }
    let parts = iterate(item)?;
    let key = next(parts)?.ok_or_else(|| value_error("need more than 0 values to unpack"))?;
    let value = next(parts)?.ok_or_else(|| value_error("need more than 1 value to unpack"))?;
    match next(parts)? {
        Some(_) => Err(value_error("too many values to unpack (expected 2)")),
        None => Ok((key, value)),
    }
}

fn from_keys(class: Value, keys: Value, value: Option<Value>) -> PyResult {
    let mapping = call0(class)?;
    for_each(keys, |key| set_item(mapping, key, value.unwrap_or(NONE))).and(Ok(mapping))
}

#[traced]
fn move_key(dict: Gc<Dict>, key: Value, is_last: Option<bool>) -> PyResult<()> {
    move_to_end(dict, key, is_last.unwrap_or(true))
}

#[traced]
fn pop_item(dict: Gc<Dict>, is_last: Option<bool>) -> PyResult {
    let table = dict.as_table();
    let entry = if is_last.unwrap_or(true) {
        table.pop_last()
    } else {
        table.next_position(0).and_then(|first| table.remove_at(first))
    };
    match entry {
        Some((key, value)) => Ok(pair(key, value)),
        None => Err(new_error(Exc::KeyError, "dictionary is empty")),
    }
}

#[traced]
fn pop(dict: Gc<Dict>, key: Value, default: Value) -> PyResult {
    dict.remove(key)?.or_else(|| present(default)).ok_or_else(|| error_with(Exc::KeyError, key))
}

#[traced]
fn set_default(this: Value, key: Value, default: Value) -> PyResult {
    let default = present(default).unwrap_or(NONE);
    if is_exact(this) {
        return dict_in(this).set_default(key, default);
    }
    if contains(this, key)? {
        return get_item(this, key);
    }
    set_item(this, key, default)?;
    Ok(default)
}

fn copy(this: Value) -> PyResult {
    if is_exact(this) {
        return Ok(wrap(dict_in(this).copy()?));
    }
    let copy = call0(Value::object(class_of(this)))?;
    // A subclass's `__getitem__` may reorder the keys, as that of a cache does.
    let keys = dict_in(this).copy()?;
    keys.iter().try_for_each(|(key, _)| set_item(copy, key, get_item(this, key)?)).and(Ok(copy))
}

/// With `is_equality`, `this == other`, and otherwise `this != other`.
fn compare(this: Value, other: Value, is_equality: bool) -> PyResult {
    let (left, Some(right)) = (dict_in(this), plain(other).downcast::<Dict>()) else {
        return Ok(NOT_IMPLEMENTED);
    };
    let is_ordered = is_instance(other, builtin_class(catalogue::ORDERED_DICT));
    Ok(boolean((left.equals(right)? && (!is_ordered || in_same_order(left, right)?)) == is_equality))
}

fn in_same_order(left: Gc<Dict>, right: Gc<Dict>) -> PyResult<bool> {
    let changes = || (left.as_table().changes(), right.as_table().changes());
    let before = changes();
    for ((a, _), (b, _)) in left.iter().zip(right.iter()) {
        let are_equal = items_equal(a, b)?;
        if changes() != before {
            return Err(new_error(Exc::RuntimeError, MUTATED));
        }
        if !are_equal {
            return Ok(false);
        }
    }
    Ok(left.len() == right.len())
}

fn union(this: Value, left: Value, right: Value) -> PyResult {
    if !plain(left).is::<Dict>() || !plain(right).is::<Dict>() {
        return Ok(NOT_IMPLEMENTED);
    }
    let result = call1(Value::object(class_of(this)), left)?;
    update_from(result, right).and(Ok(result))
}

fn reduce(this: Value) -> PyResult {
    let state = call_method(this, "__getstate__", &[])?;
    let items = iterate(call_method(this, "items", &[])?)?;
    Ok(new_tuple(&[Value::object(class_of(this)), Value::object(empty_tuple()), state, NONE, items]))
}

fn describe(this: Value) -> PyResult<String> {
    if length(this)? == 0 {
        return Ok(format!("{}()", type_name(this)));
    }
    let items = repr_once(this, || {
        let dict = Dict::new();
        dict.update(this)?;
        repr_text(Value::object(dict))
    })?;
    Ok(items.map_or("...".into(), |items| format!("{}({items})", type_name(this))))
}

pub(crate) const ORDERED_DICT: TypeDef = TypeDef::new(
    "OrderedDict",
    &[
        constructor!("OrderedDict(iterable=, /, **kwargs)", construct, traced new_empty()).role(Role::Drains),
        method!("__init__(iterable=, /, **kwargs)", update),
        method!("__iter__()", traced iterate_keys(this)),
        method!("__reversed__()", |this| iterate_backwards(this, Part::Keys)),
        method!("__eq__(value, /)", |this, other| compare(this, other, true)),
        method!("__ne__(value, /)", |this, other| compare(this, other, false)),
        method!("__or__(value, /)", |this, other| union(this, this, other)),
        method!("__ror__(value, /)", |this, other| union(this, other, this)),
        method!("__ior__(value, /)", |this, other| update_from(this, other).and(Ok(this))),
        method!("__reduce__()", reduce),
        method!("__repr__()", describe),
        getter!("__dict__", instance_dict, replace_instance_dict),
        method!("keys()", traced keys_of(this)),
        method!("values()", traced values_of(this)),
        method!("items()", traced items_of(this)),
        method!("move_to_end(key, last=)", traced move_key(dict, key, is_last)),
        method!("popitem(last=)", traced pop_item(dict, is_last)),
        method!("pop(key, default=)", traced pop(dict, key, default)),
        method!("setdefault(key, default=)", traced set_default(this, key, default)),
        method!("update(iterable=, /, **kwargs)", update).role(Role::Drains),
        method!("copy()", copy),
        class_method!("fromkeys(iterable, value=)", from_keys).role(Role::Drains),
    ],
)
.base(family::DICT)
.wrapping(family::DICT)
.with_dict()
.subclassable()
.module("collections");
