//! What `functools.lru_cache` makes.
//!
//! It has no frame of its own, so a cached function can recurse as deep as any other.

use minipy_core::containers::dict::position_of;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::layout::{class_of, derive_from};
use minipy_core::protocol::calls::{attribute, call, call_with, call1, call2};
use minipy_core::protocol::comparisons::hash;
use minipy_core::protocol::conversions::{index, try_index};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, pair, singleton_tuple};
use minipy_core::{constructor, getter, method, static_method};
use tracewright::{Args, Frozen, Gc, Mut, Object, Table, Value, Vector, new, opaque, traced};

use crate::callables::{bind_unless_none, is_callable};
use crate::catalogue;

/// A guest sees it only wrapped in a `Derived`, which has the `__dict__`.
#[derive(Object)]
#[object(family = catalogue::CACHE)]
struct Memo {
    function: Value,
    /// Negative if there is none.
    limit: i64,
    is_typed: bool,
    /// What `cache_info` calls to make its result.
    info_type: Value,
    /// Under a limit, each is in an [`Entry`].
    results: Gc<Table>,
    /// The entry that holds nothing. The one that is newer than it is the oldest.
    ring: Gc<Entry>,
    hits: Mut<i64>,
    misses: Mut<i64>,
}

/// A result under a limit. The entries form a ring, in the order of their use, with one that holds nothing.
#[derive(Object)]
struct Entry {
    key: Value,
    code: u64,
    result: Value,
    older: Mut<Option<Gc<Entry>>>,
    newer: Mut<Option<Gc<Entry>>>,
}

#[traced]
#[inline(always)]
fn join(older: Option<Gc<Entry>>, newer: Option<Gc<Entry>>) {
    older.unwrap().newer.set(newer);
    newer.unwrap().older.set(older);
}

#[traced]
#[inline(always)]
fn make_newest(memo: Gc<Memo>, entry: Gc<Entry>) {
    join(memo.ring.older.get(), Some(entry));
    join(Some(entry), Some(memo.ring));
}

#[traced]
#[inline]
fn recall(memo: Gc<Memo>, code: u64, key: Value) -> PyResult<Option<Value>> {
    let Some(position) = position_of(memo.results, code, key)? else {
        memo.misses.set(memo.misses.get().wrapping_add(1));
        return Ok(None);
    };
    memo.hits.set(memo.hits.get().wrapping_add(1));
    let found = memo.results.value_at(position);
    if memo.limit < 0 {
        return Ok(Some(found));
    }
    let entry = found.downcast::<Entry>().unwrap();
    join(entry.older.get(), entry.newer.get());
    make_newest(memo, entry);
    Ok(Some(entry.result))
}

#[opaque]
fn remember(memo: Gc<Memo>, code: u64, key: Value, result: Value) -> PyResult {
    let table = memo.results;
    // The call may have come back to the same arguments.
    if position_of(table, code, key)?.is_some() {
        return Ok(result);
    }
    if memo.limit < 0 {
        table.try_insert_new(code, key, result)?;
        return Ok(result);
    }
    if let Some(oldest) = memo.ring.newer.get().filter(|_| table.len() as i64 >= memo.limit) {
        join(oldest.older.get(), oldest.newer.get());
        table.find_identical(oldest.code, oldest.key).and_then(|position| table.remove_at(position));
    }
    let entry = new!(Entry { key: key, code: code, result: result, older: None, newer: None });
    table.try_insert_new(code, key, Value::object(entry))?;
    make_newest(memo, entry);
    Ok(result)
}

fn clear(memo: Gc<Memo>) {
    memo.hits.set(0);
    memo.misses.set(0);
    // The entries must not be left in a cycle, which `gc.disable()` would keep alive.
    for entry in memo.results.iter().filter_map(|(_, found)| found.downcast::<Entry>()) {
        entry.older.set(None);
    }
    memo.results.clear();
    join(Some(memo.ring), Some(memo.ring));
}

/// The hash of a key whose earlier parts hash to `code`. Unlike that of a tuple, it lets a trace inline each `__hash__`.
#[traced]
#[inline(always)]
fn mix(code: u64, part: Value) -> PyResult<u64> {
    Ok(code.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(hash(part)? as u64))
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
    let code = if b.is_empty() { mix(0, a)? } else { mix(mix(0, a)?, b)? };
    if let Some(result) = recall(memo, code, key)? {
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
    let code = match key.downcast::<Frozen<Value>>() {
        Some(parts) => parts.iter().try_fold(0, mix)?,
        None => mix(0, key)?,
    };
    match recall(memo, code, key)? {
        Some(result) => Ok(result),
        None => remember(memo, code, key, call_with(memo.function, args, keywords)?),
    }
}

fn new_cache(function: Value, maxsize: Value, is_typed: bool, info_type: Value) -> PyResult {
    if !is_callable(function) {
        return Err(type_error("the first argument must be callable"));
    }
    let limit = if maxsize == NONE {
        -1
    } else {
        index(try_index(maxsize)?.ok_or_else(|| type_error("maxsize should be integer or None"))?)?.max(0)
    };
    let ring = new!(Entry { key: NONE, code: 0, result: NONE, older: None, newer: None });
    join(Some(ring), Some(ring));
    let memo = new!(Memo {
        function: function,
        limit: limit,
        is_typed: is_typed,
        info_type: info_type,
        results: Table::new(),
        ring: ring,
        hits: 0,
        misses: 0
    });
    Ok(derive_from(builtin_class(catalogue::CACHE), Value::object(memo)))
}

fn statistics(memo: Gc<Memo>) -> PyResult {
    let [hits, misses, size] =
        [memo.hits.get(), memo.misses.get(), memo.results.len() as i64].map(Value::int);
    call(memo.info_type, &[hits, misses, if memo.limit < 0 { NONE } else { Value::int(memo.limit) }, size])
}

pub(crate) const CACHE: TypeDef = TypeDef::new(
    "_lru_cache_wrapper",
    &[
        constructor!("lru_cache(user_function, maxsize, typed, cache_info_type)", new_cache),
        static_method!(
            "__new__(cls, /, user_function, maxsize, typed, cache_info_type)",
            |_: Value, a, b, c, d| new_cache(a, b, c, d)
        ),
        method!("__call__(*args, **kwargs)", call_generally, traced call_briefly(memo, a, b)),
        method!("__get__(instance, owner=, /)", traced bind_unless_none(this, instance, owner)),
        method!("__reduce__()", |this| attribute(this, "__qualname__")),
        method!("__copy__()", |this: Value| this),
        method!("__deepcopy__(memo, /)", |this: Value| this),
        getter!("__dict__", instance_dict, replace_instance_dict),
        method!("cache_info()", statistics),
        method!("cache_clear()", clear),
    ],
)
.with_dict()
.module("functools");
