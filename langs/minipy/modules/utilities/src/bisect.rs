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
use tracewright::{Buffer, Gc, Value, opaque};

#[inline(always)]
fn key_of(item: Value, key: Value) -> PyResult {
    if key.is_empty() || key == NONE { Ok(item) } else { call1(key, item) }
}

fn unboxed_ints(items: Value) -> Option<Gc<Buffer<i64>>> {
    items.downcast::<List>()?.items.get().downcast()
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
    if let (Some(ints), Some(wanted)) = (unboxed_ints(items), wanted.as_int())
        && (key.is_empty() || key == NONE)
        && let Some(numbers) = ints.as_cells().get(low as usize..high as usize)
    {
        let (mut start, mut end) = (0, numbers.len());
        while start < end {
            let middle = start.midpoint(end);
            let is_before =
                if AFTER { wanted < numbers[middle].get() } else { wanted <= numbers[middle].get() };
            (start, end) = std::hint::select_unpredictable(is_before, (start, middle), (middle + 1, end));
        }
        return Ok(low + start as i64);
    }
    while low < high {
        let middle = low.midpoint(high);
        let found = key_of(get_item(items, Value::int(middle))?, key)?;
        let is_before = if AFTER { precedes(wanted, found)? } else { !precedes(found, wanted)? };
        (low, high) = std::hint::select_unpredictable(is_before, (low, middle), (middle + 1, high));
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

/// A row whose commonest call, which has only the first two arguments, needs no binding.
macro_rules! row {
    ($name:literal, $function:expr, $result:ty) => {{
        #[opaque]
        fn plainly(items: Value, item: Value) -> PyResult<$result> {
            $function(items, item, None, NONE, NONE)
        }
        function!(concat!($name, "(a, x, lo=, hi=, *, key=)"), $function, traced plainly(items, item))
    }};
}

pub(crate) const BISECT: ModuleDef = ModuleDef {
    name: "_bisect",
    members: &[
        row!("bisect_left", bisect::<false>, i64),
        row!("bisect_right", bisect::<true>, i64),
        row!("insort_left", insort::<false>, ()),
        row!("insort_right", insort::<true>, ()),
    ],
};
