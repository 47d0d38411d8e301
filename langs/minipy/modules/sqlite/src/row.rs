//! The type `Row`: values that can also be found by the names of their columns.

use minipy_core::containers::list::List;
use minipy_core::containers::slice::Slice;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::comparisons::{equal, hash};
use minipy_core::protocol::conversions::try_index;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NOT_IMPLEMENTED, Tuple, boolean, repr_text};
use minipy_core::{constructor, method};
use tracewright::{Frozen, Gc, Object, Str, Value, new, opaque, traced};

use crate::catalogue;
use crate::cursor::Place;

#[derive(Object)]
#[object(family = catalogue::ROW)]
struct Row {
    values: Tuple,
    /// The cursor's, when the row was made.
    description: Value,
}

pub(crate) const ROW: TypeDef = TypeDef::new(
    "Row",
    &[
        constructor!("Row(cursor, data, /)", new_row),
        method!("__getitem__(key, /)", traced item_quickly(row, key)),
        method!("__len__()", |this: Gc<Row>| this.values.len()),
        method!("__iter__()", |this: Gc<Row>| iterate(Value::object(this.values))),
        method!(
            "__hash__()",
            |this: Gc<Row>| Ok(hash(this.description)? ^ hash(Value::object(this.values))?)
        ),
        method!("__eq__(value, /)", |this: Gc<Row>, other: Value| {
            let Some(other) = plain(other).downcast::<Row>() else { return Ok(NOT_IMPLEMENTED) };
            let [ours, theirs] = [this.values, other.values].map(Value::object);
            Ok(boolean(equal(this.description, other.description)? && equal(ours, theirs)?))
        }),
        method!("keys()", |this: Gc<Row>| {
            let keys = List::new();
            names(this).for_each(|name| keys.push(Value::object(name)));
            keys
        }),
    ],
)
.module("sqlite3")
.subclassable();

#[inline]
pub(crate) fn new_row(cursor: Place, values: Tuple) -> Value {
    Value::object(new!(Row { values, description: cursor.description() }))
}

#[inline]
fn names(row: Gc<Row>) -> impl Iterator<Item = Gc<Str>> {
    let columns = row.description.downcast::<Frozen<Value>>().into_iter().flat_map(|columns| columns.iter());
    columns.filter_map(|column| column.downcast::<Frozen<Value>>()?.get(0).downcast())
}

/// Case is ignored only in names that are all ASCII.
#[inline]
fn is_same_name(a: &[u8], b: &[u8]) -> bool {
    a.eq_ignore_ascii_case(b) && (a == b || a.is_ascii())
}

#[traced]
fn item_quickly(row: Gc<Row>, key: Value) -> PyResult {
    match key.as_int() {
        Some(position) if (position as u64) < row.values.len() as u64 => {
            Ok(row.values.get(position as usize))
        }
        _ => item(row, key),
    }
}

#[opaque]
fn item(row: Gc<Row>, key: Value) -> PyResult {
    if let Some(wanted) = plain(key).downcast::<Str>() {
        let position = names(row).position(|name| is_same_name(name.as_bytes(), wanted.as_bytes()));
        return match position.and_then(|position| row.values.as_slice().get(position)) {
            Some(&value) => Ok(value),
            None => Err(error!(IndexError, "No item with key {}", repr_text(key)?)),
        };
    }
    match try_index(key)? {
        Some(position) => get_item(Value::object(row.values), position),
        None if key.is::<Slice>() => get_item(Value::object(row.values), key),
        None => Err(error!(IndexError, "Index must be int or string")),
    }
}
