//! The module `_bisect`. A comparison may change the sequence, so each item is read when it is needed.

use minipy_core::containers::list::List;
use minipy_core::containers::list::sorting::precedes;
use minipy_core::function;
use minipy_core::protocol::calls::{call_method, call1};
use minipy_core::protocol::conversions::{index, length};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::NONE;
use tracewright::Value;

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
