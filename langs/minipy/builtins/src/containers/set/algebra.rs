//! Operations on whole sets. Which operand is walked decides the order of the result, and follows CPython.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::set::{Hashed, Set, hashed, keys_of_dict, set_in};
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use tracewright::{Gc, Value};

/// Calls `visit` with each item of `iterable` until it says false, and says whether it never did.
fn all_hashed(iterable: Value, mut visit: impl FnMut(Hashed) -> PyResult<bool>) -> PyResult<bool> {
    if let Some(set) = set_in(iterable) {
        for item in set.entries() {
            if !visit(item)? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    if let Some(keys) = keys_of_dict(iterable) {
        return keys
            .take(length(iterable)? as usize)
            .map(visit)
            .find(|outcome| !matches!(outcome, Ok(true)))
            .unwrap_or(Ok(true));
    }
    let iterator = iterate(iterable)?;
    while let Some(key) = next(iterator)? {
        check_interrupt()?;
        if !visit(hashed(key)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn each_hashed(iterable: Value, mut visit: impl FnMut(Hashed) -> PyResult<()>) -> PyResult<()> {
    all_hashed(iterable, |item| visit(item).map(|()| true)).map(drop)
}

fn as_set(iterable: Value) -> PyResult<Gc<Set>> {
    set_in(iterable).map_or_else(|| Set::of_items(iterable), Ok)
}

/// The set to look things up in, and what to walk, which is the smaller if both are sets.
fn larger_first(set: Gc<Set>, other: Value) -> (Gc<Set>, Value) {
    match set_in(other) {
        Some(other) if other.len() > set.len() => (other, Value::object(set)),
        _ => (set, other),
    }
}

pub(super) fn copy(set: Gc<Set>) -> PyResult<Gc<Set>> {
    Set::of_items(Value::object(set))
}

pub(super) fn union(set: Gc<Set>, other: Value) -> PyResult<Gc<Set>> {
    let result = copy(set)?;
    result.update(other)?;
    Ok(result)
}

pub(super) fn intersection(set: Gc<Set>, other: Value) -> PyResult<Gc<Set>> {
    let (larger, walked) = larger_first(set, other);
    if let Some(smaller) = set_in(walked) {
        return without(smaller, |item| Ok(!larger.has_inline(item)?));
    }
    let result = Set::new();
    all_hashed(walked, |item| {
        if !larger.has(item)? {
            return Ok(true);
        }
        // Once all its items have been found, the rest of the iterable can add nothing.
        result.insert(item).map(|()| result.len() < larger.len())
    })?;
    Ok(result)
}

pub(super) fn difference(set: Gc<Set>, other: Value) -> PyResult<Gc<Set>> {
    if let Some(excluded) = set_in(other).filter(|other| set.len() / 4 <= other.len()) {
        return without(set, |item| excluded.has_inline(item));
    }
    if let Some(excluded) = other.downcast::<Dict>().filter(|other| set.len() / 4 <= other.len()) {
        return without(set, |item| Ok(excluded.get_hashed(item.key, item.code)?.is_some()));
    }
    let result = copy(set)?;
    difference_update(result, other)?;
    Ok(result)
}

fn without(set: Gc<Set>, is_excluded: impl Fn(Hashed) -> PyResult<bool>) -> PyResult<Gc<Set>> {
    let result = Set::new();
    for item in set.entries() {
        if !is_excluded(item)? {
            result.insert_distinct(item)?;
        }
    }
    Ok(result)
}

pub(super) fn symmetric_difference(set: Gc<Set>, other: Value) -> PyResult<Gc<Set>> {
    let result = Set::of_items(other)?;
    symmetric_difference_update(result, Value::object(set))?;
    Ok(result)
}

pub(super) fn update(set: Gc<Set>, other: Value) -> PyResult<()> {
    set.update(other)
}

pub(super) fn intersection_update(set: Gc<Set>, other: Value) -> PyResult<()> {
    set.take_table_of(&*intersection(set, other)?);
    Ok(())
}

pub(crate) fn difference_update(set: Gc<Set>, other: Value) -> PyResult<()> {
    // Walking a much larger set would make a loop of small subtractions quadratic.
    let is_larger = set_in(other).is_some_and(|other| other.len() / 8 > set.len());
    let other = if is_larger { Value::object(intersection(set, other)?) } else { other };
    each_hashed(other, |item| set.discard(item).map(drop))?;
    let is_sparse = set.filled.get() - set.len() > (set.words.get().len() / 2 - 1) / 4;
    if is_sparse { set.resize(set.len() * if set.len() > 50_000 { 2 } else { 4 }) } else { Ok(()) }
}

pub(crate) fn symmetric_difference_update(set: Gc<Set>, other: Value) -> PyResult<()> {
    as_set(other)?.entries().try_for_each(|item| if set.discard(item)? { Ok(()) } else { set.insert(item) })
}

pub(super) fn is_subset(set: Gc<Set>, other: Value) -> PyResult<bool> {
    let Some(other) = set_in(other) else { return Ok(intersection(set, other)?.len() == set.len()) };
    Ok(set.len() <= other.len() && is_superset(other, Value::object(set))?)
}

pub(super) fn is_superset(set: Gc<Set>, other: Value) -> PyResult<bool> {
    Ok(set_in(other).is_none_or(|other| other.len() <= set.len()) && all_hashed(other, |item| set.has(item))?)
}

pub(super) fn is_disjoint(set: Gc<Set>, other: Value) -> PyResult<bool> {
    let (larger, walked) = larger_first(set, other);
    all_hashed(walked, |item| Ok(!larger.has(item)?))
}

/// A hash that does not depend on the order, and in which nearby hashes do not cancel.
pub(super) fn hash_items(set: Gc<Set>) -> i64 {
    let spread = |code: u64| (code ^ 89869747 ^ code << 16).wrapping_mul(3644798167);
    let mut code = set.entries().fold(0, |code, item| code ^ spread(item.code as u64));
    code ^= (set.len() as u64 + 1).wrapping_mul(1927868237);
    code ^= code >> 11 ^ code >> 25;
    match code.wrapping_mul(69069).wrapping_add(907133923) as i64 {
        -1 => 590923713,
        code => code,
    }
}
