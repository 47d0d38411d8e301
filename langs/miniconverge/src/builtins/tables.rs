//! The methods of `Dict` and `Set`, which are both the framework's ordered `Table`.

use super::*;
use crate::calls::ask;
use crate::operators::compare;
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
impl Parameter for Gc<Table> {
    fn convert(value: Value, index: usize) -> Attempt<Gc<Table>> {
        if let Some(set) = value.downcast::<Set>() {
            Ok(set.table)
        } else {
            Ok(Gc::<Dict>::convert(value, index)?.table)
        }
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
fn insert(table: Gc<Table>, key: Value, value: Value) -> Attempt<()> {
    match locate(table, key)? {
        (_, Some(position)) => table.set_value_at(position, value),
        (hash, None) if table.len() < MAX_ELEMENTS && table.try_insert_new(hash, key, value).is_ok() => {}
        _ => return Err(vm_error("The Dict or Set would be too large.")),
    }
    Ok(())
}

#[traced]
fn add(table: Gc<Table>, key: Value) -> Attempt<()> {
    insert(table, key, NULL)
}

#[traced]
fn del(table: Gc<Table>, key: Value) -> Attempt<()> {
    table.remove_at(position(table, key)?);
    Ok(())
}

#[traced]
fn len(table: Gc<Table>) -> i64 {
    table.len() as i64
}

fn wrap(table: Gc<Table>, is_set: bool) -> Value {
    if is_set {
        Value::object(new!(Set { own: Instance::new(vm().set.fields), table }))
    } else {
        Value::object(new!(Dict { own: Instance::new(vm().dict.fields), table }))
    }
}

/// Makes a Set of members, or a Dict of alternating keys and values.
#[opaque]
pub fn collection(list: Gc<List>, is_set: bool) -> Attempt {
    let (table, mut items) = (Table::new(), list.items.get().iter());
    while let Some(key) = items.next() {
        insert(table, key, if is_set { NULL } else { items.next().expect("a key's value") })?;
    }
    Ok(wrap(table, is_set))
}

#[opaque(writes())]
fn copy(is_set: bool, table: Gc<Table>) -> Attempt {
    Ok(wrap(table.try_clone()?, is_set))
}

#[opaque]
fn merge(table: Gc<Table>, other: Gc<Dict>) -> Attempt<()> {
    other.table.try_clone()?.iter().try_for_each(|(key, value)| insert(table, key, value))?;
    Err(Stop::Fail)
}

#[opaque(writes())]
fn pairs(table: Gc<Table>) -> Attempt<Choice> {
    Choice::each(table.iter().map(|(key, value)| Value::object(List::of(&[key, value]))))
}

#[opaque(writes())]
fn keys(table: Gc<Table>) -> Attempt<Choice> {
    Choice::each(table.iter().map(|(key, _)| key))
}

#[opaque(writes())]
fn values(table: Gc<Table>) -> Attempt<Choice> {
    Choice::each(table.iter().map(|(_, value)| value))
}
