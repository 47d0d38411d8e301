//! Sequence, mapping and class patterns.
//!
//! Each gives the values for the pattern's parts, or None if the subject has the wrong shape. What the pattern
//! says is constant in a trace, so the loops here unroll and the tuple of parts is never made.

use minipy_compiler::Shape;
use tracewright::{Args, Frozen, Gc, Slots, Str, Value, elidable, intern, opaque, promote, traced};

use crate::containers::dict::Dict;
use crate::containers::list::{List, to_list};
use crate::containers::set::Set;
use crate::containers::slice::Slice;
use crate::error;
use crate::interpreter::calling::load_library;
use crate::objects::attribute::{attribute_name, find_attribute, get_attribute};
use crate::objects::exception::Exception;
use crate::objects::instance_check::check_instance;
use crate::objects::layout::{Class, class_of, new_instance, prefer_constant};
use crate::protocol::calls::{call1, call2};
use crate::protocol::conversions::{index, length};
use crate::protocol::items::{contains, delete_item, get_item};
use crate::runtime::errors::{PyResult, type_error, type_error_about};
use crate::runtime::family;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::builtin_class;
use crate::runtime::values::{NONE, TRUE, Tuple, present, repr_text, text_of, type_name};

/// What `lib/_patterns.py` calls the two kinds of collection.
const SEQUENCE: i64 = 1;
const MAPPING: i64 = 2;

/// `operands` are the subject and what [`Shape`] lists.
#[traced]
#[inline(never)]
pub(super) fn take_apart(shape: Shape, operands: Args) -> PyResult {
    let (subject, first, second) = (operands.get(0), operands.get(1), operands.get(2));
    match shape {
        Shape::Sequence => {
            let fits = collection_kind(subject)? == SEQUENCE && length(subject)? == number(first) as i64;
            Ok(if fits { subject } else { NONE })
        }
        Shape::Starred | Shape::Skipping => {
            let (before, after) = (number(first), number(second));
            if collection_kind(subject)? != SEQUENCE || is_shorter(subject, before as usize + after as usize)?
            {
                return Ok(NONE);
            }
            if shape == Shape::Skipping {
                ends(subject, before, after, NONE)
            } else {
                split(subject, before, after)
            }
        }
        Shape::Mapping | Shape::ComputedMapping => {
            let keys = first.downcast::<Frozen<Value>>().unwrap();
            if collection_kind(subject)? != MAPPING || is_shorter(subject, keys.len())? {
                return Ok(NONE);
            }
            let seen = if shape == Shape::ComputedMapping { Some(Set::new()) } else { None };
            gather_values(subject, keys, seen, second == TRUE)
        }
        Shape::Class => match_class(subject, first, second.downcast::<Frozen<Value>>().unwrap()),
    }
}

#[traced]
#[inline(always)]
fn number(operand: Value) -> u16 {
    promote(operand.as_int().unwrap()) as u16
}

#[traced]
#[inline]
fn is_shorter(subject: Value, least: usize) -> PyResult<bool> {
    Ok(least != 0 && length(subject)? < least as i64)
}

#[traced]
#[inline]
fn collection_kind(subject: Value) -> PyResult<i64> {
    match subject.family() {
        family::LIST
        | family::TUPLE
        | family::RANGE
        | family::MEMORY_VIEW
        | family::ARRAY
        | family::DEQUE => Ok(SEQUENCE),
        family::DICT | family::MAPPING_PROXY => Ok(MAPPING),
        family::INSTANCE | family::DERIVED | family::EXCEPTION | family::CLASS => {
            let classify = load_library(constant_name("_patterns"), constant_name("collection_kind"))?;
            index(call1(classify, Value::object(class_of(subject)))?)
        }
        _ => Ok(0),
    }
}

#[elidable]
fn constant_name(name: &'static str) -> Gc<Str> {
    intern(name)
}

/// The tuple of the first `count` slots of `window`, if it was filled. It releases the window.
#[traced]
#[inline(always)]
fn parts_in(window: Slots, count: u16, is_filled: PyResult<bool>) -> PyResult {
    let parts = match is_filled {
        Ok(true) => Ok(Value::object(Frozen::of(window.args(0, count)))),
        Ok(false) => Ok(NONE),
        Err(error) => Err(error),
    };
    window.release();
    parts
}

#[traced]
fn split(subject: Value, before: u16, after: u16) -> PyResult {
    let list = match subject.downcast::<List>() {
        Some(list) => list,
        None => copy_items(subject, before as usize + after as usize)?,
    };
    let stop = Value::int(list.len() as i64 - after as i64);
    let middle = list.get_slice(Slice::new(Value::int(before as i64), stop, NONE))?;
    ends(Value::object(list), before, after, Value::object(middle))
}

/// A sequence's `__iter__` need not agree with its `__len__`.
#[opaque]
fn copy_items(subject: Value, least: usize) -> PyResult<Gc<List>> {
    match to_list(subject)? {
        list if list.len() >= least => Ok(list),
        list => Err(error!(
            ValueError,
            "not enough values to unpack (expected at least {least}, got {})",
            list.len()
        )),
    }
}

/// The first and the last items, with `middle` between them.
#[traced]
fn ends(subject: Value, before: u16, after: u16, middle: Value) -> PyResult {
    let count = before + 1 + after;
    let window = Slots::reserve(count);
    window.set(before, middle);
    parts_in(window, count, fill_ends(window, subject, before, after))
}

#[traced(unroll)]
fn fill_ends(window: Slots, subject: Value, before: u16, after: u16) -> PyResult<bool> {
    for position in 0..before {
        window.set(position, get_item(subject, Value::int(position as i64))?);
    }
    for position in 0..after {
        let from_start = length(subject)? - (after - position) as i64;
        window.set(before + 1 + position, get_item(subject, Value::int(from_start))?);
    }
    Ok(true)
}

#[traced]
fn gather_values(subject: Value, keys: Tuple, seen: Option<Gc<Set>>, has_rest: bool) -> PyResult {
    let count = promote(keys.len()) as u16 + has_rest as u16;
    let window = Slots::reserve(count);
    parts_in(window, count, fill_values(window, subject, keys, seen, has_rest))
}

#[traced(unroll)]
fn fill_values(
    window: Slots,
    subject: Value,
    keys: Tuple,
    seen: Option<Gc<Set>>,
    has_rest: bool,
) -> PyResult<bool> {
    let count = promote(keys.len());
    for position in 0..count {
        let key = keys.get(position);
        if let Some(seen) = seen {
            note_key(seen, key)?;
        }
        let found = match subject.downcast::<Dict>() {
            Some(dict) => dict.get(key)?,
            None => ask_for(subject, key)?,
        };
        let Some(value) = found else { return Ok(false) };
        window.set(position as u16, value);
    }
    if has_rest {
        window.set(count as u16, without_keys(subject, keys)?);
    }
    Ok(true)
}

#[opaque]
fn note_key(seen: Gc<Set>, key: Value) -> PyResult<()> {
    if contains(Value::object(seen), key)? {
        return Err(error!(ValueError, "mapping pattern checks duplicate key ({})", repr_text(key)?));
    }
    seen.add(key)
}

/// It calls `get`, so that `__missing__` adds nothing.
#[traced]
fn ask_for(mapping: Value, key: Value) -> PyResult<Option<Value>> {
    let absent = Value::object(new_instance(builtin_class(family::INSTANCE)));
    let value = call2(get_attribute(mapping, constant_name("get"))?, key, absent)?;
    Ok(if value == absent { None } else { Some(value) })
}

#[opaque]
fn without_keys(mapping: Value, keys: Tuple) -> PyResult {
    let rest = Dict::new();
    rest.update(mapping)?;
    keys.iter().try_for_each(|key| delete_item(Value::object(rest), key))?;
    Ok(Value::object(rest))
}

/// `names` has None for each positional part, and then the name of each other one.
#[traced]
fn match_class(subject: Value, class: Value, names: Tuple) -> PyResult {
    let Some(class) = class.downcast::<Class>() else {
        return Err(type_error("called match pattern must be a class"));
    };
    if !check_instance(subject, Value::object(class))? {
        return Ok(NONE);
    }
    let count = promote(names.len()) as u16;
    // The second half holds the names that have been read.
    let window = Slots::reserve(2 * count);
    parts_in(window, count, fill_attributes(window, subject, prefer_constant(class), names))
}

#[traced(unroll)]
fn fill_attributes(window: Slots, subject: Value, class: Gc<Class>, names: Tuple) -> PyResult<bool> {
    let count = promote(names.len()) as u16;
    let mut positional = 0;
    while positional < count && names.get(positional as usize) == NONE {
        positional += 1;
    }
    let declared = if positional == 0 { None } else { declared_names(class, positional)? };
    for position in 0..count {
        let name = match declared {
            _ if position >= positional => names.get(position as usize),
            Some(declared) => declared.get(position as usize),
            None => {
                window.set(position, subject);
                continue;
            }
        };
        if !name.is::<Str>() {
            return Err(type_error_about("__match_args__ elements must be strings (got {})", name));
        }
        let name = attribute_name(name)?;
        for earlier in 0..position.min(positional) {
            if window.get(count + earlier) == Value::object(name) {
                return Err(repeated_attribute(class, name));
            }
        }
        window.set(count + position, Value::object(name));
        let Some(value) = present(find_attribute(subject, name)?) else { return Ok(false) };
        window.set(position, value);
    }
    Ok(true)
}

/// `__match_args__`, or `None` for a built-in type whose one positional part is the subject itself.
#[traced]
fn declared_names(class: Gc<Class>, given: u16) -> PyResult<Option<Tuple>> {
    let found = find_attribute(Value::object(class), special_name(Special::MatchArgs))?;
    let declared = found.downcast::<Frozen<Value>>();
    let allowed = match declared {
        Some(declared) => declared.len(),
        None if found.is_empty() => matches_itself(class.layout) as usize,
        None => return Err(bad_declaration(class, found)),
    };
    if given as usize > allowed { Err(too_many_parts(class, allowed, given)) } else { Ok(declared) }
}

#[traced]
#[inline]
fn matches_itself(layout: u8) -> bool {
    matches!(
        layout,
        family::BOOL
            | family::INT
            | family::FLOAT
            | family::STR
            | family::BYTES
            | family::BYTE_ARRAY
            | family::TUPLE
            | family::LIST
            | family::DICT
            | family::SET
            | family::FROZEN_SET
    )
}

#[opaque(writes())]
#[cold]
fn bad_declaration(class: Gc<Class>, found: Value) -> Gc<Exception> {
    error!(
        TypeError,
        "{}.__match_args__ must be a tuple (got {})",
        text_of(class.name.get()),
        type_name(found)
    )
}

#[opaque(writes())]
#[cold]
fn too_many_parts(class: Gc<Class>, allowed: usize, given: u16) -> Gc<Exception> {
    let (class, plural) = (text_of(class.name.get()), if allowed == 1 { "" } else { "s" });
    error!(TypeError, "{class}() accepts {allowed} positional sub-pattern{plural} ({given} given)")
}

#[opaque(writes())]
#[cold]
fn repeated_attribute(class: Gc<Class>, name: Gc<Str>) -> Gc<Exception> {
    let (class, name) = (text_of(class.name.get()), text_of(name));
    error!(TypeError, "{class}() got multiple sub-patterns for attribute '{name}'")
}
