//! Finding a key in a dict's table.
//!
//! A trace knows the key's type, and so makes one call of a search that suits it. Each takes the table's count of changes, so
//! its result depends on the arguments alone. A trace can then merge the two searches of `d[k] += 1`.

use tracewright::{Gc, Str, Table, Traced, Value, elidable, opaque, traced};

use crate::containers::keys::{LooseKey, Probe, hash_key, items_equal, quick_equal};
use crate::runtime::errors::PyResult;

pub(super) const KEY: &str = "dict key";

#[derive(Clone, Copy, Traced)]
pub(super) enum Entry {
    /// The key's position.
    Occupied(usize),
    /// The key's hash.
    Vacant(u64),
}

/// Most keys that have the hash are the very one sought, and a search that knows no others is a leaf with few registers.
#[elidable]
#[inline]
fn probe(table: Gc<Table>, _changes: u64, code: u64, key: Value) -> Probe<usize> {
    match table.find(code, key, |_| Err(())) {
        Err(()) => probe_for_equal(table, code, key),
        outcome => Probe::of(outcome),
    }
}

#[inline(never)]
fn probe_for_equal(table: Gc<Table>, code: u64, key: Value) -> Probe<usize> {
    Probe::of(table.find(code, key, |stored| quick_equal(stored, key).ok_or(())))
}

#[elidable]
#[inline]
fn probe_text(table: Gc<Table>, _changes: u64, text: Gc<Str>) -> Probe<usize> {
    let equals = |stored: Value| Ok(stored.downcast::<Str>().ok_or(())?.as_bytes() == text.as_bytes());
    Probe::of(table.find(text.hash(), Value::object(text), equals))
}

#[elidable]
#[inline]
fn probe_loose(table: Gc<Table>, _changes: u64, key: LooseKey) -> Probe<usize> {
    let Some(code) = key.hash() else { return Probe::Unsure };
    Probe::of(table.find(code as u64, Value::EMPTY, |stored| key.equals(stored).ok_or(())))
}

#[opaque]
fn search(table: Gc<Table>, code: u64, key: Value) -> PyResult<Option<usize>> {
    table.find(code, key, |stored| items_equal(stored, key))
}

/// Where a table has a key that has this hash.
#[traced]
#[inline(always)]
pub fn position_of(table: Gc<Table>, code: u64, key: Value) -> PyResult<Option<usize>> {
    match probe(table, table.changes(), code, key) {
        Probe::Found(position) => Ok(Some(position)),
        Probe::Missing => Ok(None),
        Probe::Unsure => search(table, code, key),
    }
}

/// The searches that work the hash out themselves. If one is sure, hashing the key runs no guest code.
#[traced]
#[inline(always)]
fn probe_unhashed(table: Gc<Table>, key: Value) -> Probe<usize> {
    if let Some(text) = key.downcast::<Str>() {
        probe_text(table, table.changes(), text)
    } else if let Some(key) = LooseKey::of(key) {
        probe_loose(table, table.changes(), key)
    } else {
        Probe::Unsure
    }
}

#[traced]
#[inline(always)]
pub(super) fn find(table: Gc<Table>, key: Value) -> PyResult<Option<usize>> {
    match probe_unhashed(table, key) {
        Probe::Found(position) => Ok(Some(position)),
        Probe::Missing => Ok(None),
        Probe::Unsure => position_of(table, hash_key(key, KEY)? as u64, key),
    }
}

/// As [`find`], for a key that is to be added if it is absent.
#[traced]
#[inline(always)]
pub(super) fn entry(table: Gc<Table>, key: Value) -> PyResult<Entry> {
    let is_unsure = match probe_unhashed(table, key) {
        Probe::Found(position) => return Ok(Entry::Occupied(position)),
        Probe::Missing => false,
        Probe::Unsure => true,
    };
    let code = hash_key(key, KEY)? as u64;
    if is_unsure && let Some(position) = position_of(table, code, key)? {
        return Ok(Entry::Occupied(position));
    }
    Ok(Entry::Vacant(code))
}
