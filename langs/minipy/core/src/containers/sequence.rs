//! What lists, tuples and deques share: indexing, searching, comparing and printing.

use std::ops::Range;

use minipy_compiler::CompareOp;
use tracewright::{Gc, Object, Value, intern, opaque, traced};

use crate::containers::keys::{Identities, Probe, items_equal, quick_equal};
pub use crate::containers::listing::Listing;
use crate::containers::slice::slice_index;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{class_of, plain, versioned_of};
use crate::protocol::calls::{call_unbound, lookup_special};
use crate::protocol::comparisons::{compare, holds};
use crate::protocol::conversions::{exact_int, index, length, try_index};
use crate::runtime::errors::{PyResult, new_error, type_error, type_error_about, unless_raised, value_error};
use crate::runtime::recursion::guard_recursion;
use crate::runtime::special::Special;
use crate::runtime::values::{NONE, NOT_IMPLEMENTED, Tuple, boolean, present};

/// Items by position. A list may change between any two calls.
pub trait Items: Copy {
    fn count(self) -> usize;
    fn item(self, position: usize) -> Option<Value>;
}

impl Items for Tuple {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn item(self, position: usize) -> Option<Value> {
        self.as_slice().get(position).copied()
    }
}

/// The position that an index means, counting from the end if it is negative.
#[traced]
#[inline(always)]
pub fn wrap_index(index: i64, length: usize) -> Option<usize> {
    let position = if index < 0 { index.wrapping_add(length as i64) } else { index } as usize;
    if position < length { Some(position) } else { None }
}

/// A subscript as a number, or `None` if it has no `__index__`.
#[traced]
#[inline(always)]
pub fn subscript(key: Value) -> PyResult<Option<i64>> {
    match key.as_int() {
        Some(number) => Ok(Some(number)),
        None => fitting_index(key, Exc::IndexError),
    }
}

/// The right operand of a repetition, or `None` if its own method is to be asked.
#[traced]
#[inline]
pub fn repetitions(times: Value) -> PyResult<Option<usize>> {
    match fitting_index(times, Exc::OverflowError)? {
        Some(times) => Ok(Some(times.max(0) as usize)),
        // Only a program's own class could have a `__rmul__` that takes a sequence.
        None if class_of(times).is_builtin => {
            Err(type_error_about("can't multiply sequence by non-int of type '{}'", times))
        }
        None => Ok(None),
    }
}

#[traced]
#[inline]
fn fitting_index(value: Value, too_big: Exc) -> PyResult<Option<i64>> {
    let Some(number) = try_index(value)? else { return Ok(None) };
    match number.as_int() {
        Some(number) => Ok(Some(number)),
        None => Err(new_error(too_big, "cannot fit 'int' into an index-sized integer")),
    }
}

/// `operator.length_hint`.
#[opaque]
pub fn length_hint(iterable: Value) -> PyResult<Option<i64>> {
    if lookup_special(iterable, Special::Len).is_some()
        && let Some(length) = unless_raised(Exc::TypeError, length(iterable))?
    {
        return Ok(Some(length));
    }
    let Some(method) = present(versioned_of(iterable).find(intern("__length_hint__"))) else {
        return Ok(None);
    };
    let hint = unless_raised(Exc::TypeError, call_unbound(method, iterable, Value::EMPTY, Value::EMPTY))?;
    let Some(hint) = hint.filter(|&hint| hint != NOT_IMPLEMENTED) else { return Ok(None) };
    match index(
        exact_int(hint)
            .ok_or_else(|| type_error_about("__length_hint__ must be an integer, not {}", hint))?,
    )? {
        ..0 => Err(value_error("__length_hint__() should return >= 0")),
        hint => Ok(Some(hint)),
    }
}

/// Looks for `wanted` without running guest code.
#[inline]
pub fn quick_find(items: impl Iterator<Item = Value>, wanted: Value) -> Probe<usize> {
    let mut identities = Identities::default();
    let is_by_identity = identities.include(wanted);
    for (position, item) in items.enumerate() {
        if is_by_identity && item != wanted && identities.include(item) {
            continue;
        }
        match quick_equal(item, wanted) {
            Some(true) => return Probe::Found(position),
            Some(false) => {}
            None => return Probe::Unsure,
        }
    }
    Probe::Missing
}

pub fn find(items: impl Items, wanted: Value, start: usize, stop: usize) -> PyResult<Option<usize>> {
    for position in start..stop {
        let Some(item) = items.item(position) else { break };
        if items_equal(item, wanted)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// The search of the `index` method.
pub fn find_between(
    items: impl Items,
    wanted: Value,
    start: Option<Value>,
    stop: Option<Value>,
) -> PyResult<Option<usize>> {
    let range = search_range(items, start, stop)?;
    find(items, wanted, range.start, range.end)
}

/// The positions that the bounds of the `index` method mean. They may go past the end.
pub fn search_range(items: impl Items, start: Option<Value>, stop: Option<Value>) -> PyResult<Range<usize>> {
    let number = |bound: Option<Value>, default| match bound {
        Some(NONE) => Err(type_error("slice indices must be integers or have an __index__ method")),
        Some(bound) => slice_index(bound),
        None => Ok(default),
    };
    let (start, stop) = (number(start, 0)?, number(stop, i64::MAX)?);
    let position =
        |bound: i64| if bound < 0 { (bound + items.count() as i64).max(0) } else { bound } as usize;
    Ok(position(start)..position(stop))
}

pub fn count_equal(items: impl Items, wanted: Value) -> PyResult<usize> {
    let (mut count, mut start) = (0, 0);
    while let Some(position) = find(items, wanted, start, usize::MAX)? {
        (count, start) = (count + 1, position + 1);
    }
    Ok(count)
}

/// Compares by the first items that differ, or else by length.
pub fn compare_items<T: Items>(op: CompareOp, left: T, right: T) -> PyResult {
    let mut position = 0;
    while let (Some(a), Some(b)) = (left.item(position), right.item(position)) {
        if !items_equal(a, b)? {
            // That comparison may have changed either list.
            let (Some(a), Some(b)) = (left.item(position), right.item(position)) else { break };
            return match op {
                CompareOp::Eq | CompareOp::Ne => Ok(boolean(op == CompareOp::Ne)),
                _ => guard_recursion(|| compare(op, a, b)),
            };
        }
        position += 1;
    }
    Ok(boolean(holds(op, left.count().cmp(&right.count()))))
}

/// The built-in container in an iterator's source, unless the iterator is spent.
#[traced]
#[inline(always)]
pub fn walked<T: Object>(source: Value) -> Option<Gc<T>> {
    match source.downcast::<T>() {
        Some(container) => Some(container),
        None => plain(source).downcast::<T>(),
    }
}
