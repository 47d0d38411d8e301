//! The tools that drop, regroup or transform the items of other iterators.
//!
//! One that drops items makes its first try in the trace, and only then starts a loop of its own.

use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call, call1, call2, call3};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple, present};
use minipy_core::{constructor, next};
use tracewright::{Buffer, Frozen, Gc, Mut, Object, Value, new, opaque, traced};

use crate::catalogue;
use crate::itertools::streams::pull;
use crate::itertools::tool;

/// A StopIteration from a function that a tool calls ends the iteration.
#[traced]
#[inline(always)]
fn verdict(predicate: Value, item: Value) -> PyResult<Option<bool>> {
    match call1(predicate, item) {
        Ok(answer) => Ok(Some(truth(answer)?)),
        Err(error) if error.is(Exc::StopIteration) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The next item that the predicate rejects.
#[opaque]
fn skip_accepted(predicate: Value, source: Value) -> PyResult<Option<Value>> {
    while let Some(item) = pull(source)? {
        match verdict(predicate, item)? {
            Some(true) => check_interrupt()?,
            answer => return Ok(answer.and(Some(item))),
        }
    }
    Ok(None)
}

#[derive(Object)]
#[object(family = catalogue::FILTER_FALSE)]
struct FilterFalse {
    predicate: Value,
    source: Value,
}

fn new_filter_false(predicate: Value, iterable: Value) -> PyResult<Gc<FilterFalse>> {
    let predicate = if predicate == NONE { Value::object(builtin_class(family::BOOL)) } else { predicate };
    Ok(new!(FilterFalse { predicate: predicate, source: iterate(iterable)? }))
}

#[traced]
fn advance_filter_false(this: Gc<FilterFalse>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source)? else { return Ok(None) };
    let Some(is_accepted) = verdict(this.predicate, item)? else { return Ok(None) };
    if is_accepted { skip_accepted(this.predicate, this.source) } else { Ok(Some(item)) }
}

pub(crate) const FILTER_FALSE: TypeDef = tool(
    "filterfalse",
    &[
        constructor!("filterfalse(function, iterable, /)", new_filter_false).role(Role::Wraps),
        next!(traced advance_filter_false(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::DROP_WHILE)]
struct DropWhile {
    /// Empty once it has rejected an item.
    predicate: Mut<Value>,
    source: Value,
}

#[traced]
fn advance_drop_while(this: Gc<DropWhile>) -> PyResult<Option<Value>> {
    let Some(predicate) = present(this.predicate.get()) else { return pull(this.source) };
    let item = skip_accepted(predicate, this.source)?;
    if item.is_some() {
        this.predicate.set(Value::EMPTY);
    }
    Ok(item)
}

pub(crate) const DROP_WHILE: TypeDef = tool(
    "dropwhile",
    &[
        constructor!("dropwhile(predicate, iterable, /)", |predicate: Value, iterable| {
            iterate(iterable).map(|source| new!(DropWhile { predicate: predicate, source: source }))
        })
        .role(Role::Wraps),
        next!(traced advance_drop_while(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::TAKE_WHILE)]
struct TakeWhile {
    predicate: Value,
    /// Empty once an item has been rejected.
    source: Mut<Value>,
}

#[traced]
fn advance_take_while(this: Gc<TakeWhile>) -> PyResult<Option<Value>> {
    let Some(source) = present(this.source.get()) else { return Ok(None) };
    let Some(item) = pull(source)? else { return Ok(None) };
    let Some(is_accepted) = verdict(this.predicate, item)? else { return Ok(None) };
    if is_accepted {
        return Ok(Some(item));
    }
    this.source.set(Value::EMPTY);
    Ok(None)
}

pub(crate) const TAKE_WHILE: TypeDef = tool(
    "takewhile",
    &[
        constructor!("takewhile(predicate, iterable, /)", |predicate: Value, iterable| {
            iterate(iterable).map(|source| new!(TakeWhile { predicate: predicate, source: source }))
        })
        .role(Role::Wraps),
        next!(traced advance_take_while(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::COMPRESS)]
struct Compress {
    source: Value,
    selectors: Value,
}

fn new_compress(data: Value, selectors: Value) -> PyResult<Gc<Compress>> {
    Ok(new!(Compress { source: iterate(data)?, selectors: iterate(selectors)? }))
}

#[traced]
fn advance_compress(this: Gc<Compress>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source)? else { return Ok(None) };
    let Some(selector) = pull(this.selectors)? else { return Ok(None) };
    if truth(selector)? { Ok(Some(item)) } else { skip_unselected(this) }
}

#[opaque]
fn skip_unselected(this: Gc<Compress>) -> PyResult<Option<Value>> {
    while let Some(item) = pull(this.source)?
        && let Some(selector) = pull(this.selectors)?
    {
        if truth(selector)? {
            return Ok(Some(item));
        }
        check_interrupt()?;
    }
    Ok(None)
}

pub(crate) const COMPRESS: TypeDef = tool(
    "compress",
    &[
        constructor!("compress(data, selectors)", new_compress).role(Role::Wraps),
        next!(traced advance_compress(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::STAR_MAP)]
struct StarMap {
    function: Value,
    source: Value,
}

#[traced]
fn advance_star_map(this: Gc<StarMap>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source)? else { return Ok(None) };
    let arguments = to_tuple(item)?;
    let outcome = match arguments.len() {
        2 => call2(this.function, arguments.get(0), arguments.get(1)),
        3 => call3(this.function, arguments.get(0), arguments.get(1), arguments.get(2)),
        _ => spread(this.function, arguments),
    };
    match outcome {
        Ok(result) => Ok(Some(result)),
        Err(error) if error.is(Exc::StopIteration) => Ok(None),
        Err(error) => Err(error),
    }
}

#[opaque]
fn spread(function: Value, arguments: Tuple) -> PyResult {
    call(function, arguments.as_slice())
}

pub(crate) const STAR_MAP: TypeDef = tool(
    "starmap",
    &[
        constructor!("starmap(function, iterable, /)", |function: Value, iterable| {
            iterate(iterable).map(|source| new!(StarMap { function: function, source: source }))
        })
        .role(Role::Wraps),
        next!(traced advance_star_map(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::BATCHED)]
struct Batched {
    /// Empty once it is spent.
    source: Mut<Value>,
    size: usize,
    is_strict: bool,
}

fn new_batched(iterable: Value, size: i64, is_strict: bool) -> PyResult<Gc<Batched>> {
    if size < 1 {
        return Err(value_error("n must be at least one"));
    }
    Ok(new!(Batched { source: iterate(iterable)?, size: size as usize, is_strict: is_strict }))
}

fn advance_batched(this: Gc<Batched>) -> PyResult<Option<Value>> {
    let Some(source) = present(this.source.get()) else { return Ok(None) };
    let batch = Buffer::try_with_capacity(this.size)?;
    while batch.len() < this.size
        && let Some(item) = pull(source).inspect_err(|_| this.source.set(Value::EMPTY))?
    {
        batch.push(item);
    }
    if batch.is_empty() || (this.is_strict && batch.len() < this.size) {
        this.source.set(Value::EMPTY);
        return if batch.is_empty() { Ok(None) } else { Err(value_error("batched(): incomplete batch")) };
    }
    Ok(Some(Value::object(Frozen::try_copy_of(batch, 0..batch.len())?)))
}

pub(crate) const BATCHED: TypeDef = tool(
    "batched",
    &[
        constructor!("batched(iterable, n, *, strict=)", new_batched).role(Role::Wraps),
        next!(advance_batched),
    ],
);

#[derive(Object)]
#[object(family = catalogue::CYCLE)]
struct Cycle {
    /// Empty after the first round.
    source: Mut<Value>,
    saved: Gc<List>,
    position: Mut<usize>,
}

#[traced]
fn advance_cycle(this: Gc<Cycle>) -> PyResult<Option<Value>> {
    if let Some(source) = present(this.source.get()) {
        if let Some(item) = pull(source)? {
            this.saved.try_push(item)?;
            return Ok(Some(item));
        }
        this.source.set(Value::EMPTY);
    }
    let position = this.position.get();
    let following = position.wrapping_add(1);
    // Multiplying by zero or one wraps the position with no branch, where an `if` would be a guard that fails in
    // every cycle.
    this.position.set(following.wrapping_mul((following < this.saved.len()) as usize));
    Ok(this.saved.get(position))
}

pub(crate) const CYCLE: TypeDef = tool(
    "cycle",
    &[
        constructor!("cycle(iterable, /)", |iterable| {
            iterate(iterable).map(|source| new!(Cycle { source: source, saved: List::new(), position: 0 }))
        })
        .role(Role::Wraps),
        next!(traced advance_cycle(this)),
    ],
);
