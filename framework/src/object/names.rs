//! Hash tables as they are used here: looked up by name, and perhaps shared with a guest's dictionary.
//!
//! Such a table may hold any key, and its strings need not be interned. Only a string can equal a name.

use std::convert::Infallible;

use super::Entry;
use crate::{Gc, Str, Table, Value};

#[inline]
fn position(table: Gc<Table>, name: Gc<Str>) -> Option<usize> {
    let equals = |key: Value| Ok::<_, Infallible>(key.downcast::<Str>().is_some_and(|key| key.equals(name)));
    let Ok(position) = table.find(name.hash(), Value::object(name), equals);
    position
}

#[inline]
pub(super) fn get(table: Gc<Table>, name: Gc<Str>) -> Value {
    position(table, name).map_or(Value::EMPTY, |position| table.value_at(position))
}

pub(super) fn set(table: Gc<Table>, name: Gc<Str>, value: Value) {
    match position(table, name) {
        Some(position) => table.set_value_at(position, value),
        None => _ = table.insert_new(name.hash(), Value::object(name), value),
    }
}

pub(super) fn remove(table: Gc<Table>, name: Gc<Str>) -> Value {
    position(table, name)
        .and_then(|position| table.remove_at(position))
        .map_or(Value::EMPTY, |(_, value)| value)
}

fn entry_at(table: Gc<Table>, position: usize) -> Entry {
    Entry { key: table.key_at(position), value: table.value_at(position), next: position + 1 }
}

pub(super) fn entry(table: Gc<Table>, position: usize) -> Option<Entry> {
    table.next_position(position).map(|position| entry_at(table, position))
}

pub(super) fn entry_of(table: Gc<Table>, name: Gc<Str>) -> Option<Entry> {
    position(table, name).map(|position| entry_at(table, position))
}

pub(super) fn last(table: Gc<Table>) -> Option<Entry> {
    table.previous_position(usize::MAX).map(|position| entry_at(table, position))
}

/// The entries whose keys are strings.
pub(super) fn items(table: Gc<Table>) -> impl Iterator<Item = (Gc<Str>, Value)> {
    table.iter().filter_map(|(key, value)| Some((key.downcast()?, value)))
}
