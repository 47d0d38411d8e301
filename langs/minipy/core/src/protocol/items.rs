//! Subscripts and membership.

use tracewright::{Frozen, Value, opaque, traced};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::error;
use crate::objects::attribute::find_attribute;
use crate::objects::exception_types::Exc;
use crate::objects::layout::Class;
use crate::protocol::calls::{call_slot, call_special1, call1, call2, lookup_special};
use crate::protocol::comparisons::{equal, truth};
use crate::protocol::iteration::{is_iterable, iterate, next};
use crate::runtime::errors::{PyResult, error_with, type_error_about};
use crate::runtime::family;
use crate::runtime::lazy::library;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::builtin_class;
use crate::runtime::values::{NONE, present, text_of};

/// Where `index` points in a sequence. It is out of range, as an unsigned number, if `index` is.
#[traced]
#[inline(always)]
fn position_in(length: usize, index: i64) -> usize {
    index.wrapping_add(length as i64) as usize
}

#[traced]
#[inline(always)]
pub fn get_item(object: Value, key: Value) -> PyResult {
    if let Some(list) = object.downcast::<List>() {
        if let Some(index) = key.as_int() {
            if let Some(item) = list.get(index as usize) {
                return Ok(item);
            }
            if index < 0
                && let Some(item) = list.get(position_in(list.len(), index))
            {
                return Ok(item);
            }
        }
    } else if let Some(tuple) = object.downcast::<Frozen<Value>>()
        && let Some(index) = key.as_int()
        && (index as usize) < tuple.len()
    {
        return Ok(tuple.get(index as usize));
    }
    get_other_item(object, key)
}

#[traced]
#[inline(never)]
fn get_other_item(object: Value, key: Value) -> PyResult {
    if let Some(dict) = object.downcast::<Dict>() {
        return match dict.get(key)? {
            Some(item) => Ok(item),
            None => Err(error_with(Exc::KeyError, key)),
        };
    }
    match call_special1(object, Special::GetItem, key)? {
        Some(item) => Ok(item),
        None => subscript_class(object, key),
    }
}

#[opaque]
fn subscript_class(object: Value, key: Value) -> PyResult {
    let Some(class) = object.downcast::<Class>() else {
        return Err(type_error_about("'{}' object is not subscriptable", object));
    };
    if class == builtin_class(family::CLASS) {
        return call2(library("_generic_alias", "GenericAlias")?, object, key);
    }
    match present(find_attribute(object, special_name(Special::ClassGetItem))?) {
        Some(method) if method != NONE => call1(method, key),
        _ => Err(error!(TypeError, "type '{}' is not subscriptable", text_of(class.name.get()))),
    }
}

#[traced]
#[inline(always)]
pub fn set_item(object: Value, key: Value, item: Value) -> PyResult<()> {
    if let Some(list) = object.downcast::<List>()
        && let Some(index) = key.as_int()
        && list.set(index as usize, item)
    {
        return Ok(());
    }
    set_other_item(object, key, item)
}

#[traced]
#[inline(never)]
fn set_other_item(object: Value, key: Value, item: Value) -> PyResult<()> {
    if let Some(dict) = object.downcast::<Dict>() {
        return dict.set(key, item);
    }
    let Some(method) = lookup_special(object, Special::SetItem) else {
        return Err(type_error_about("'{}' object does not support item assignment", object));
    };
    call_slot(method, 3, object, key, item)?;
    Ok(())
}

#[traced]
pub fn delete_item(object: Value, key: Value) -> PyResult<()> {
    match call_special1(object, Special::DelItem, key)? {
        Some(_) => Ok(()),
        None if key.as_int().is_some() => {
            Err(type_error_about("'{}' object doesn't support item deletion", object))
        }
        None => Err(type_error_about("'{}' object does not support item deletion", object)),
    }
}

#[traced]
pub fn contains(container: Value, item: Value) -> PyResult<bool> {
    if let Some(dict) = container.downcast::<Dict>() {
        return dict.has(item);
    }
    match lookup_special(container, Special::Contains) {
        Some(method) if method == NONE => Err(type_error_about("'{}' object is not a container", container)),
        Some(method) => truth(call_slot(method, 2, container, item, Value::EMPTY)?),
        None => search(container, item),
    }
}

#[opaque]
fn search(container: Value, wanted: Value) -> PyResult<bool> {
    if !is_iterable(container) {
        return Err(type_error_about("argument of type '{}' is not a container or iterable", container));
    }
    let iterator = iterate(container)?;
    while let Some(item) = next(iterator)? {
        if equal(item, wanted)? {
            return Ok(true);
        }
        check_interrupt()?;
    }
    Ok(false)
}
