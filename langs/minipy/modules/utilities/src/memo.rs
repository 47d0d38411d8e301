//! The module `_memo`: the core of `functools.lru_cache`.
//!
//! It has no frame of its own, so a cached function can recurse as deep as any other.

use minipy_core::containers::keys::items_equal;
use minipy_core::objects::layout::class_of;
use minipy_core::protocol::calls::{call_with, call1, call2};
use minipy_core::protocol::comparisons::hash;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{new_tuple, pair, present, singleton_tuple};
use minipy_core::{constant, constructor, method};
use tracewright::{Args, Gc, Mut, Object, Table, Value, Vector, new, opaque, traced};

use crate::catalogue;

#[derive(Object)]
#[object(family = catalogue::MEMO)]
struct Memo {
    function: Value,
    /// Negative if there is none.
    limit: i64,
    is_typed: bool,
    /// Under a limit, the least recently used is first.
    results: Gc<Table>,
    hits: Mut<i64>,
    misses: Mut<i64>,
}

/// The result, or empty.
#[opaque]
fn recall(memo: Gc<Memo>, code: u64, key: Value) -> PyResult {
    let table = memo.results;
    let Some(position) = table.find(code, key, |stored| items_equal(stored, key))? else {
        memo.misses.set(memo.misses.get() + 1);
        return Ok(Value::EMPTY);
    };
    memo.hits.set(memo.hits.get() + 1);
    let result = table.value_at(position);
    if memo.limit > 0
        && table.next_position(position + 1).is_some()
        && let Some((key, result)) = table.remove_at(position)
    {
        table.try_insert_new(code, key, result)?;
    }
    Ok(result)
}

#[opaque]
fn remember(memo: Gc<Memo>, code: u64, key: Value, result: Value) -> PyResult {
    let table = memo.results;
    // The call may have come back to the same arguments.
    if table.find(code, key, |stored| items_equal(stored, key))?.is_none() {
        if table.len() as i64 == memo.limit {
            table.next_position(0).and_then(|oldest| table.remove_at(oldest));
        }
        table.try_insert_new(code, key, result)?;
    }
    Ok(result)
}

#[traced]
#[inline]
fn is_own_key(argument: Value) -> bool {
    argument.family() == family::INT || argument.family() == family::STR
}

/// A call with no more than two arguments and no keywords. Those that it lacks are empty.
#[traced]
fn call_briefly(memo: Gc<Memo>, a: Value, b: Value) -> PyResult {
    if a.is_empty() || memo.is_typed || memo.limit == 0 {
        return call_with_some(memo, a, b);
    }
    let key = if !b.is_empty() {
        pair(a, b)
    } else if is_own_key(a) {
        a
    } else {
        Value::object(singleton_tuple(a))
    };
    let code = hash(key)? as u64;
    if let Some(result) = present(recall(memo, code, key)?) {
        return Ok(result);
    }
    let result = if b.is_empty() { call1(memo.function, a)? } else { call2(memo.function, a, b)? };
    remember(memo, code, key, result)
}

#[opaque]
fn call_with_some(memo: Gc<Memo>, a: Value, b: Value) -> PyResult {
    let count = usize::from(!a.is_empty()) + usize::from(!b.is_empty());
    Args::with(&[a, b][..count], |args| call_generally(memo, args, Keywords::NONE))
}

fn key_of(memo: Gc<Memo>, args: Args, keywords: Keywords) -> Value {
    if args.len() == 1 && keywords.is_empty() && !memo.is_typed {
        let only = args.get(0);
        if is_own_key(only) {
            return only;
        }
    }
    let values =
        (0..args.len()).map(|at| args.get(at)).chain((0..keywords.len()).map(|at| keywords.value(at)));
    let parts: Gc<Vector<Value>> = values.clone().collect();
    if let Some(names) = keywords.names.filter(|_| !keywords.is_empty()) {
        // The memo object marks a key that ends in the keywords' names. No program can pass it as an argument, so
        // this key equals none of a positional call.
        parts.push(Value::object(memo));
        parts.push(Value::object(names));
    }
    values.filter(|_| memo.is_typed).for_each(|value| parts.push(Value::object(class_of(value))));
    Value::object(parts.to_frozen())
}

fn call_generally(memo: Gc<Memo>, args: Args, keywords: Keywords) -> PyResult {
    if memo.limit == 0 {
        memo.misses.set(memo.misses.get() + 1);
        return call_with(memo.function, args, keywords);
    }
    let key = key_of(memo, args, keywords);
    let code = hash(key)? as u64;
    match present(recall(memo, code, key)?) {
        Some(result) => Ok(result),
        None => remember(memo, code, key, call_with(memo.function, args, keywords)?),
    }
}

fn new_memo(function: Value, limit: i64, is_typed: bool) -> Gc<Memo> {
    new!(Memo {
        function: function,
        limit: limit,
        is_typed: is_typed,
        results: Table::new(),
        hits: 0,
        misses: 0
    })
}

pub(crate) const MEMO: TypeDef = TypeDef::new(
    "Memo",
    &[
        constructor!("Memo(function, limit, is_typed, /)", new_memo),
        method!("__call__(*args, **kwargs)", call_generally, traced call_briefly(memo, a, b)),
        method!("_counts()", |memo: Gc<Memo>| {
            new_tuple(&[memo.hits.get(), memo.misses.get(), memo.results.len() as i64].map(Value::int))
        }),
        method!("cache_clear()", |memo: Gc<Memo>| {
            memo.hits.set(0);
            memo.misses.set(0);
            memo.results.clear();
        }),
    ],
)
.subclassable()
.module("_memo");

pub(crate) const MEMO_MODULE: ModuleDef =
    ModuleDef { name: "_memo", members: &[constant!("Memo", || builtin_class(catalogue::MEMO))] };
