//! The general and rare operations on an object's attributes, written once for both sizes of holder.
//!
//! Deleting a name, changing class and moving to a table all rebuild the map from a root, in the old order.

use super::map::TABLE;
use super::{Class, Entry, Map, Place, Slot, names};
use crate::{Array, Gc, Str, Table, Value};

/// Storage for the slots that a map describes.
pub(super) trait Holder {
    fn current_map(&self) -> Gc<Map>;
    fn value_in(&self, slot: Slot) -> Value;
    fn store(&self, slot: Slot, value: Value);
    fn push(&self, next: Gc<Map>, value: Value);
    /// Drops every slot and takes a map that has none.
    fn reset(&self, root: Gc<Map>);
}

pub(super) fn get_hidden(holder: &impl Holder, key: Value) -> Value {
    holder.current_map().hidden_slot(key).map_or(Value::EMPTY, |slot| holder.value_in(slot))
}

pub(super) fn set_hidden(holder: &impl Holder, key: Value, value: Value) {
    debug_assert!(!key.is::<Str>(), "a hidden key is not a string");
    let map = holder.current_map();
    match map.hidden_slot(key) {
        Some(slot) => holder.store(slot, value),
        None => holder.push(map.child(key).expect("a hidden key always gets a map"), value),
    }
}

fn table(holder: &impl Holder) -> Option<Gc<Table>> {
    if holder.current_map().tabled { get_hidden(holder, TABLE).downcast() } else { None }
}

pub(super) fn get(holder: &impl Holder, name: Gc<Str>) -> Value {
    match holder.current_map().place(name) {
        Place::Slot(slot) => holder.value_in(slot),
        Place::Absent => Value::EMPTY,
        Place::Table => table(holder).map_or(Value::EMPTY, |table| names::get(table, name)),
    }
}

pub(super) fn set(holder: &impl Holder, name: Gc<Str>, value: Value) {
    let map = holder.current_map();
    let next = match map.place(name) {
        Place::Slot(slot) => return holder.store(slot, value),
        Place::Absent => map.child(Value::object(name)),
        Place::Table => None,
    };
    match next {
        Some(next) => holder.push(next, value),
        None => names::set(materialise(holder), name, value),
    }
}

pub(super) fn remove(holder: &impl Holder, name: Gc<Str>) -> Value {
    let map = holder.current_map();
    match map.place(name) {
        Place::Slot(slot) => {
            let value = holder.value_in(slot);
            rebuild(holder, map.class, |key| key != Value::object(name));
            value
        }
        Place::Absent => Value::EMPTY,
        Place::Table => table(holder).map_or(Value::EMPTY, |table| names::remove(table, name)),
    }
}

pub(super) fn set_class(holder: &impl Holder, class: Gc<Class>) {
    rebuild(holder, class, |_| true);
}

pub(super) fn entry_of(holder: &impl Holder, name: Gc<Str>) -> Option<Entry> {
    match table(holder) {
        Some(table) => names::entry_of(table, name),
        None => entries(holder).find(|entry| entry.key == Value::object(name)),
    }
}

pub(super) fn clear(holder: &impl Holder) {
    match table(holder) {
        Some(table) => table.clear(),
        None => rebuild(holder, holder.current_map().class, |key| !key.is::<Str>()),
    }
}

pub(super) fn materialise(holder: &impl Holder) -> Gc<Table> {
    table(holder).unwrap_or_else(|| {
        let table = Table::new();
        for (key, value) in pairs(holder) {
            if let Some(name) = key.downcast::<Str>() {
                names::set(table, name, value);
            }
        }
        adopt(holder, table);
        table
    })
}

pub(super) fn adopt(holder: &impl Holder, table: Gc<Table>) {
    let map = holder.current_map();
    if !map.tabled {
        rebuild(holder, map.class, |key| !key.is::<Str>());
    }
    set_hidden(holder, TABLE, Value::object(table));
}

pub(super) fn len(holder: &impl Holder) -> usize {
    table(holder).map_or(holder.current_map().names as usize, |table| table.len())
}

pub(super) fn entry(holder: &impl Holder, position: usize) -> Option<Entry> {
    match table(holder) {
        Some(table) => names::entry(table, position),
        None => {
            entries(holder).nth((holder.current_map().names as usize).checked_sub(position.checked_add(1)?)?)
        }
    }
}

pub(super) fn last(holder: &impl Holder) -> Option<Entry> {
    table(holder).map_or_else(|| entries(holder).next(), names::last)
}

/// The named slots, last first. A position counts names alone, as it does in the table that they may become.
fn entries(holder: &impl Holder) -> impl Iterator<Item = Entry> {
    let named = holder.current_map().keys().filter(|(_, key)| key.is::<Str>());
    let positions = (1..holder.current_map().names as usize + 1).rev();
    named.zip(positions).map(|((slot, key), next)| Entry { key, value: holder.value_in(slot), next })
}

/// A copy of every key and value, in order.
fn pairs<H: Holder>(holder: &H) -> impl Iterator<Item = (Value, Value)> + use<H> {
    let map = holder.current_map();
    let copy = Array::<Value>::new(map.slots as usize * 2);
    for (slot, key) in map.keys() {
        copy.set(slot.index as usize * 2, key);
        copy.set(slot.index as usize * 2 + 1, holder.value_in(slot));
    }
    (0..copy.len()).step_by(2).map(move |index| (copy.get(index), copy.get(index + 1)))
}

fn rebuild(holder: &impl Holder, class: Gc<Class>, keep: impl Fn(Value) -> bool) {
    let pairs = pairs(holder);
    holder.reset(class.root());
    for (key, value) in pairs.filter(|&(key, _)| keep(key)) {
        match key.downcast::<Str>() {
            Some(name) => set(holder, name, value),
            None => set_hidden(holder, key, value),
        }
    }
}
