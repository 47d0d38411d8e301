//! The methods of `Dict` and `Set`, which are both the framework's ordered `Table`.

use super::*;
use crate::calls::ask;
use crate::operators::compare;
use crate::snapshot::{Entries, Part};
use crate::syntax::ast::Comparison;

pub const DICT: Rows = builtins! {
    "get" => dict_get(0, 1),
    "find" => dict_find(0, 1),
    "set" => insert(0, 1, 2),
    "del" => del(0, 1),
    "len" => len(0),
    "scopy" => copy[false](0),
    "extend" => merge(0, 1),
    "iter" => pairs(0),
    "iter_keys" => keys(0),
    "iter_vals" => values(0),
};

pub const SET: Rows = builtins! {
    "add" => add(0, 1),
    "find" => set_find(0, 1),
    "del" => del(0, 1),
    "len" => len(0),
    "scopy" => copy[true](0),
    "iter" => keys(0),
};

#[traced]
impl Parameter for Gc<Entries> {
    fn convert(value: Value, index: usize) -> Attempt<Gc<Entries>> {
        if let Some(set) = value.downcast::<Set>() {
            Ok(set.entries)
        } else {
            Ok(Gc::<Dict>::convert(value, index)?.entries)
        }
    }
}

#[traced]
impl Parameter for Gc<Table> {
    fn convert(value: Value, index: usize) -> Attempt<Gc<Table>> {
        Ok(Gc::<Entries>::convert(value, index)?.table)
    }
}

/// The hash of a key, and its position if it is in the table.
#[traced]
#[inline]
fn locate(table: Gc<Table>, key: Value) -> Attempt<(u64, Option<usize>)> {
    let hash = match (key.as_int(), key.downcast::<Str>()) {
        (Some(int), _) => int as u64,
        (_, Some(text)) => text.hash(),
        _ => return locate_object(table, key),
    };
    Ok((hash, locate_primitive(table, hash, key)))
}

/// Comparing an Int or a String runs no guest code, so a trace keeps what it knows about the heap.
#[opaque(writes())]
fn locate_primitive(table: Gc<Table>, hash: u64, key: Value) -> Option<usize> {
    table.find(hash, key, |other| Ok::<_, ()>(compare(Comparison::Equal, key, other).is_ok())).unwrap_or(None)
}

#[opaque]
fn locate_object(table: Gc<Table>, key: Value) -> Attempt<(u64, Option<usize>)> {
    let hash = i64::convert(ask(key, "hash")?, 0)? as u64;
    Ok((hash, table.find(hash, key, |other| succeeds(compare(Comparison::Equal, key, other)))?))
}

#[traced]
fn position(table: Gc<Table>, key: Value) -> Attempt<usize> {
    if let Some(position) = locate(table, key)?.1 {
        Ok(position)
    } else {
        Err(error("Key", key, Value::EMPTY))
    }
}

#[traced]
fn dict_get(table: Gc<Table>, key: Value) -> Attempt {
    Ok(table.value_at(position(table, key)?))
}

#[traced]
fn dict_find(table: Gc<Table>, key: Value) -> Attempt {
    Ok(table.value_at(locate(table, key)?.1.ok_or(Stop::Fail)?))
}

#[traced]
fn set_find(table: Gc<Table>, key: Value) -> Attempt {
    if locate(table, key)?.1.is_some() { Ok(key) } else { Err(Stop::Fail) }
}

#[traced]
fn insert(entries: Gc<Entries>, key: Value, value: Value) -> Attempt<()> {
    let table = entries.table;
    match locate(table, key)? {
        (_, Some(position)) => {
            entries.will_change(position);
            table.set_value_at(position, value);
        }
        (hash, None) if table.len() < MAX_ELEMENTS && entries.try_insert_new(hash, key, value).is_ok() => {}
        _ => return Err(vm_error("The Dict or Set would be too large.")),
    }
    Ok(())
}

#[traced]
fn add(entries: Gc<Entries>, key: Value) -> Attempt<()> {
    insert(entries, key, NULL)
}

#[traced]
fn del(entries: Gc<Entries>, key: Value) -> Attempt<()> {
    let position = position(entries.table, key)?;
    entries.will_change(position);
    entries.table.remove_at(position);
    Ok(())
}

#[traced]
fn len(table: Gc<Table>) -> i64 {
    table.len() as i64
}

fn wrap(entries: Gc<Entries>, is_set: bool) -> Value {
    if is_set {
        Value::object(new!(Set { own: Instance::new(vm().set.fields), entries }))
    } else {
        Value::object(new!(Dict { own: Instance::new(vm().dict.fields), entries }))
    }
}

/// Makes a Set of members, or a Dict of alternating keys and values.
#[opaque]
pub fn collection(list: Gc<List>, is_set: bool) -> Attempt {
    let (entries, mut items) = (Entries::of(Table::new()), list.items.get().iter());
    while let Some(key) = items.next() {
        insert(entries, key, if is_set { NULL } else { items.next().expect("a key's value") })?;
    }
    Ok(wrap(entries, is_set))
}

#[opaque(writes())]
fn copy(is_set: bool, table: Gc<Table>) -> Attempt {
    Ok(wrap(Entries::of(table.try_clone()?), is_set))
}

#[opaque]
fn merge(entries: Gc<Entries>, other: Gc<Dict>) -> Attempt<()> {
    other.entries.table.try_clone()?.iter().try_for_each(|(key, value)| insert(entries, key, value))?;
    Err(Stop::Fail)
}

#[traced]
fn pairs(entries: Gc<Entries>) -> Attempt<Choice> {
    entries.walk(Part::Pair)
}

#[traced]
fn keys(entries: Gc<Entries>) -> Attempt<Choice> {
    entries.walk(Part::Key)
}

#[traced]
fn values(entries: Gc<Entries>) -> Attempt<Choice> {
    entries.walk(Part::Value)
}
