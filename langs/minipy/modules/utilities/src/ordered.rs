//! The modules `_heapq` and `_bisect`. A comparison may change the list, so each item is read when it is needed.

use minipy_core::containers::list::List;
use minipy_core::containers::list::sorting::precedes;
use minipy_core::interpreter::calling::load_library;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Instance;
use minipy_core::protocol::calls::{call_method, call1, call2};
use minipy_core::protocol::conversions::{index, length};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::values::NONE;
use minipy_core::{error, function};
use tracewright::{Gc, Value, intern, opaque, traced};

#[inline(always)]
fn item(heap: Gc<List>, position: usize, size: usize) -> PyResult {
    let item = heap.get(position).filter(|_| heap.len() == size);
    item.ok_or_else(|| error!(RuntimeError, "list changed size during iteration"))
}

/// Whether `a` belongs nearer the root than `b`.
#[inline]
fn is_above<const MAX: bool>(a: Value, b: Value) -> PyResult<bool> {
    if MAX { precedes(b, a) } else { precedes(a, b) }
}

#[inline(always)]
fn swap(heap: Gc<List>, a: usize, b: usize, size: usize) -> PyResult<()> {
    let (first, second) = (item(heap, a, size)?, item(heap, b, size)?);
    heap.set(a, second);
    heap.set(b, first);
    Ok(())
}

/// Moves the item at `position` up, no further than `top`.
fn rise<const MAX: bool>(heap: Gc<List>, top: usize, mut position: usize) -> PyResult<()> {
    let size = heap.len();
    while position > top {
        let parent = (position - 1) / 2;
        if !is_above::<MAX>(item(heap, position, size)?, item(heap, parent, size)?)? {
            return item(heap, position, size).map(drop);
        }
        swap(heap, position, parent, size)?;
        position = parent;
    }
    Ok(())
}

/// Sends the item at `top` to a leaf and then back up, which takes fewer comparisons than stopping on the way.
fn sink<const MAX: bool>(heap: Gc<List>, top: usize) -> PyResult<()> {
    let (size, mut position) = (heap.len(), top);
    while position < size / 2 {
        let left = 2 * position + 1;
        let goes_right =
            left + 1 < size && !is_above::<MAX>(item(heap, left, size)?, item(heap, left + 1, size)?)?;
        swap(heap, position, left + usize::from(goes_right), size)?;
        position = left + usize::from(goes_right);
    }
    rise::<MAX>(heap, top, position)
}

fn no_root() -> Gc<Exception> {
    new_error(Exc::IndexError, "index out of range")
}

fn push<const MAX: bool>(heap: Gc<List>, item: Value) -> PyResult<()> {
    heap.try_push(item)?;
    rise::<MAX>(heap, 0, heap.len() - 1)
}

fn pop<const MAX: bool>(heap: Gc<List>) -> PyResult {
    let last = heap.pop().ok_or_else(no_root)?;
    if heap.len() == 0 { Ok(last) } else { replace::<MAX>(heap, last) }
}

fn replace<const MAX: bool>(heap: Gc<List>, item: Value) -> PyResult {
    let root = heap.get(0).ok_or_else(no_root)?;
    heap.set(0, item);
    sink::<MAX>(heap, 0).map(|()| root)
}

fn push_pop<const MAX: bool>(heap: Gc<List>, item: Value) -> PyResult {
    match heap.get(0) {
        Some(root) if is_above::<MAX>(root, item)? => replace::<MAX>(heap, item),
        _ => Ok(item),
    }
}

fn heapify<const MAX: bool>(heap: Gc<List>) -> PyResult<()> {
    (0..heap.len() / 2).rev().try_for_each(|top| sink::<MAX>(heap, top))
}

/// Instances are ordered by their `__lt__`, which a compiled loop in `lib/_heaps.py` inlines.
#[traced]
fn push_least(heap: Gc<List>, item: Value) -> PyResult {
    if item.is::<Instance>() {
        return call2(load_library(intern("_heaps"), intern("push"))?, Value::object(heap), item);
    }
    push_natively(heap, item)?;
    Ok(NONE)
}

#[traced]
fn pop_least(heap: Gc<List>) -> PyResult {
    match heap.get(0) {
        Some(root) if root.is::<Instance>() => {
            call1(load_library(intern("_heaps"), intern("pop"))?, Value::object(heap))
        }
        _ => pop_natively(heap),
    }
}

#[opaque]
fn push_natively(heap: Gc<List>, item: Value) -> PyResult<()> {
    push::<false>(heap, item)
}

#[opaque]
fn pop_natively(heap: Gc<List>) -> PyResult {
    pop::<false>(heap)
}

pub(crate) const HEAPQ: ModuleDef = ModuleDef {
    name: "_heapq",
    members: &[
        function!("heappush(heap, item, /)", traced push_least(heap, item)),
        function!("heappop(heap, /)", traced pop_least(heap)),
        function!("heapreplace(heap, item, /)", replace::<false>),
        function!("heappushpop(heap, item, /)", push_pop::<false>),
        function!("heapify(heap, /)", heapify::<false>),
        function!("heappush_max(heap, item, /)", push::<true>),
        function!("heappop_max(heap, /)", pop::<true>),
        function!("heapreplace_max(heap, item, /)", replace::<true>),
        function!("heappushpop_max(heap, item, /)", push_pop::<true>),
        function!("heapify_max(heap, /)", heapify::<true>),
    ],
};

fn key_of(item: Value, key: Value) -> PyResult {
    if key.is_empty() || key == NONE { Ok(item) } else { call1(key, item) }
}

/// With `AFTER`, the place after any equal items.
fn bisect<const AFTER: bool>(
    items: Value,
    wanted: Value,
    low: Option<i64>,
    high: Value,
    key: Value,
) -> PyResult<i64> {
    let mut low = Some(low.unwrap_or(0))
        .filter(|&low| low >= 0)
        .ok_or_else(|| value_error("lo must be non-negative"))?;
    let mut high = match if high.is_empty() || high == NONE { -1 } else { index(high)? } {
        -1 => length(items)?,
        high => high,
    };
    while low < high {
        let middle = low.midpoint(high);
        let found = key_of(get_item(items, Value::int(middle))?, key)?;
        let is_before = if AFTER { precedes(wanted, found)? } else { !precedes(found, wanted)? };
        (low, high) = if is_before { (low, middle) } else { (middle + 1, high) };
    }
    Ok(low)
}

fn insort<const AFTER: bool>(
    items: Value,
    item: Value,
    low: Option<i64>,
    high: Value,
    key: Value,
) -> PyResult<()> {
    let position = bisect::<AFTER>(items, key_of(item, key)?, low, high, key)?;
    match items.downcast::<List>() {
        Some(list) => list.insert((position as usize).min(list.len()), item)?,
        None => _ = call_method(items, "insert", &[Value::int(position), item])?,
    }
    Ok(())
}

pub(crate) const BISECT: ModuleDef = ModuleDef {
    name: "_bisect",
    members: &[
        function!("bisect_left(a, x, lo=, hi=, *, key=)", bisect::<false>),
        function!("bisect_right(a, x, lo=, hi=, *, key=)", bisect::<true>),
        function!("insort_left(a, x, lo=, hi=, *, key=)", insort::<false>),
        function!("insort_right(a, x, lo=, hi=, *, key=)", insort::<true>),
    ],
};
