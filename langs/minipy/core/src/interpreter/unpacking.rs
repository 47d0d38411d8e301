//! Displays, unpacking assignments and replacement fields.

use minipy_compiler::{Conversion, Reg};
use tracewright::{Args, Array, Frozen, Gc, Slots, Str, Value, opaque, traced};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::set::Set;
use crate::containers::slice::Slice;
use crate::containers::tuple::to_tuple;
use crate::error;
use crate::protocol::calls::optional_attribute;
use crate::protocol::conversions::{length, repr, to_str};
use crate::protocol::items::{get_item, set_item};
use crate::protocol::iteration::{is_iterable, iterate, next};
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::family;
use crate::runtime::values::Tuple;
use crate::text::format::format_value;
use crate::text::quote::ascii;

#[traced]
#[inline(always)]
pub(super) fn unpack_pair(source: Value) -> PyResult<(Value, Value)> {
    match source.downcast::<Frozen<Value>>() {
        Some(tuple) if tuple.len() == 2 => Ok((tuple.get(0), tuple.get(1))),
        _ => unpack_other_pair(source),
    }
}

#[traced]
#[inline(never)]
fn unpack_other_pair(source: Value) -> PyResult<(Value, Value)> {
    let window = Slots::reserve(2);
    let result = unpack(source, 2, window, 0);
    let items = (window.get(0), window.get(1));
    window.release();
    result?;
    Ok(items)
}

/// Puts exactly `count` items in the slots from `first`.
#[traced(unroll)]
#[inline(never)]
pub(super) fn unpack(source: Value, count: u16, slots: Slots, first: Reg) -> PyResult<()> {
    if let Some(list) = source.downcast::<List>()
        && list.len() == count as usize
    {
        for position in 0..count {
            slots.set(first + position, list.get(position as usize).unwrap());
        }
        return Ok(());
    }
    let tuple = match source.downcast::<Frozen<Value>>() {
        Some(tuple) if tuple.len() == count as usize => tuple,
        _ => take_exactly(source, count)?,
    };
    for position in 0..count {
        slots.set(first + position, tuple.get(position as usize));
    }
    Ok(())
}

fn iterate_to_unpack(source: Value) -> PyResult {
    if is_iterable(source) {
        iterate(source)
    } else {
        Err(type_error_about("cannot unpack non-iterable {} object", source))
    }
}

#[opaque]
fn take_exactly(source: Value, count: u16) -> PyResult<Tuple> {
    let (iterator, items) = (iterate_to_unpack(source)?, Array::new(usize::from(count)));
    for got in 0..items.len() {
        let missing = || error!(ValueError, "not enough values to unpack (expected {count}, got {got})");
        items.set(got, next(iterator)?.ok_or_else(missing)?);
    }
    if next(iterator)?.is_none() {
        return Ok(Frozen::from_fn(items.len(), |at| items.get(at)));
    }
    Err(match source.family() {
        family::LIST | family::TUPLE | family::DICT => {
            error!(ValueError, "too many values to unpack (expected {count}, got {})", length(source)?)
        }
        _ => error!(ValueError, "too many values to unpack (expected {count})"),
    })
}

/// The values of the targets of `a, *middle, z = source`.
#[opaque]
pub(super) fn split_around_star(source: Value, before: u8, after: u16) -> PyResult {
    let (before, after) = (usize::from(before), usize::from(after));
    let is_sequence = matches!(source.family(), family::LIST | family::TUPLE);
    let items = to_tuple(if is_sequence { source } else { iterate_to_unpack(source)? })?;
    let Some(middle) = items.len().checked_sub(before + after) else {
        let (least, got) = (before + after, items.len());
        return Err(error!(ValueError, "not enough values to unpack (expected at least {least}, got {got})"));
    };
    let list = Args::with(&items.as_slice()[before..before + middle], List::of);
    Ok(Value::object(Frozen::from_fn(before + 1 + after, |at| match at.cmp(&before) {
        std::cmp::Ordering::Less => items.get(at),
        std::cmp::Ordering::Equal => Value::object(list),
        std::cmp::Ordering::Greater => items.get(at + middle - 1),
    })))
}

// The builders are kept out of line. Inlined, their objects' headers would be hoisted to the start of the dispatch
// loop, and so be computed in every call.
#[traced]
#[inline(never)]
pub(super) fn build_tuple(items: Args) -> Value {
    Value::object(Frozen::of(items))
}

#[traced]
#[inline(never)]
pub(super) fn build_list(items: Args) -> Value {
    Value::object(List::of(items))
}

#[traced]
#[inline(never)]
pub(super) fn build_slice(bounds: Args) -> Gc<Slice> {
    Slice::new(bounds.get(0), bounds.get(1), bounds.get(2))
}

#[traced]
#[inline(never)]
pub(super) fn get_slice(object: Value, bounds: Args) -> PyResult {
    match object.downcast::<List>() {
        Some(list) => Ok(Value::object(list.get_slice(build_slice(bounds))?)),
        None => get_item(object, Value::object(build_slice(bounds))),
    }
}

#[traced]
#[inline(never)]
pub(super) fn set_slice(object: Value, bounds: Args, items: Value) -> PyResult<()> {
    match object.downcast::<List>() {
        Some(list) => list.set_slice(build_slice(bounds), items),
        None => set_item(object, Value::object(build_slice(bounds)), items),
    }
}

#[opaque]
pub(super) fn build_set(items: Args) -> PyResult {
    let set = Set::new();
    items.iter().try_for_each(|item| set.add(item))?;
    Ok(Value::object(set))
}

#[traced(unroll)]
#[inline(never)]
pub(super) fn build_dict(keys_and_values: Args) -> PyResult {
    if !keys_and_values.is_empty()
        && let Some(dict) = Dict::of_plain_pairs(keys_and_values)
    {
        return Ok(Value::object(dict));
    }
    let dict = Dict::new();
    for pair in 0..keys_and_values.len() / 2 {
        dict.set(keys_and_values.get(2 * pair), keys_and_values.get(2 * pair + 1))?;
    }
    Ok(Value::object(dict))
}

/// `[*iterable]`.
#[opaque]
pub(super) fn extend_list(list: Gc<List>, iterable: Value) -> PyResult<()> {
    if !is_iterable(iterable) {
        return Err(type_error_about("Value after * must be an iterable, not {}", iterable));
    }
    list.extend(iterable)
}

/// `{**mapping}`.
#[opaque]
pub(super) fn extend_dict(dict: Gc<Dict>, mapping: Value) -> PyResult<()> {
    if !mapping.is::<Dict>() && optional_attribute(mapping, "keys")?.is_none() {
        return Err(type_error_about("'{}' object is not a mapping", mapping));
    }
    dict.update(mapping)
}

#[traced]
#[inline(never)]
pub(super) fn format_field(value: Value, conversion: Conversion, spec: Option<Gc<Str>>) -> PyResult {
    let converted = match conversion {
        Conversion::None => value,
        Conversion::Str => Value::object(to_str(value)?),
        Conversion::Repr => Value::object(repr(value)?),
        Conversion::Ascii => Value::object(ascii(value)?),
    };
    Ok(Value::object(format_value(converted, spec)?))
}
