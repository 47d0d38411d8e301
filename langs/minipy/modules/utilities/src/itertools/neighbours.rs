//! The tools that relate each item to the one before it: `groupby` and `pairwise`.

use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::comparisons::equal;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{NONE, pair, present};
use minipy_core::{constructor, next};
use tracewright::{Gc, Mut, Object, Value, new, opaque, traced};

use crate::catalogue;
use crate::itertools::streams::pull;
use crate::itertools::tool;

#[derive(Object)]
#[object(family = catalogue::GROUP_BY)]
struct GroupBy {
    source: Value,
    /// None if items are their own keys.
    function: Value,
    /// The key of the latest group, or empty before the first.
    target: Mut<Value>,
    /// An item that has been read and not yet given, and its key. Both are empty if there is none.
    item: Mut<Value>,
    key: Mut<Value>,
    /// Counts the requests for a group, each of which ends the group before it.
    round: Mut<u64>,
}

#[derive(Object)]
#[object(family = catalogue::GROUPER)]
struct Grouper {
    parent: Gc<GroupBy>,
    target: Value,
    round: u64,
}

#[traced]
fn new_group_by(iterable: Value, function: Value) -> PyResult<Gc<GroupBy>> {
    Ok(new!(GroupBy {
        source: iterate(iterable)?,
        function: present(function).unwrap_or(NONE),
        target: Value::EMPTY,
        item: Value::EMPTY,
        key: Value::EMPTY,
        round: 0
    }))
}

/// Reads another item, and gives its key.
#[traced]
fn read_ahead(this: Gc<GroupBy>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source)? else { return Ok(None) };
    let key = match if this.function == NONE { Ok(item) } else { call1(this.function, item) } {
        Err(error) if error.is(Exc::StopIteration) => return Ok(None),
        outcome => outcome?,
    };
    this.item.set(item);
    this.key.set(key);
    Ok(Some(key))
}

#[traced]
fn starts_group(this: Gc<GroupBy>, key: Value) -> PyResult<bool> {
    Ok(this.target.get().is_empty() || !equal(this.target.get(), key)?)
}

#[traced]
fn advance_group_by(this: Gc<GroupBy>) -> PyResult<Option<Value>> {
    this.round.set(this.round.get().wrapping_add(1));
    let mut key = this.key.get();
    if key.is_empty() || !starts_group(this, key)? {
        let Some(found) = skip_group(this)? else { return Ok(None) };
        key = found;
    }
    this.target.set(key);
    Ok(Some(pair(key, Value::object(new!(Grouper { parent: this, target: key, round: this.round.get() })))))
}

/// The key of the next group.
#[opaque]
fn skip_group(this: Gc<GroupBy>) -> PyResult<Option<Value>> {
    while let Some(key) = read_ahead(this)? {
        if starts_group(this, key)? {
            return Ok(Some(key));
        }
        check_interrupt()?;
    }
    Ok(None)
}

#[traced]
fn advance_grouper(this: Gc<Grouper>) -> PyResult<Option<Value>> {
    let parent = this.parent;
    if parent.round.get() != this.round || parent.item.get().is_empty() && read_ahead(parent)?.is_none() {
        return Ok(None);
    }
    if !equal(this.target, parent.key.get())? {
        return Ok(None);
    }
    // The comparison may have taken the item.
    let item = present(parent.item.get());
    parent.item.set(Value::EMPTY);
    parent.key.set(Value::EMPTY);
    Ok(item)
}

pub(crate) const GROUP_BY: TypeDef = tool(
    "groupby",
    &[
        constructor!("groupby(iterable, key=)", traced new_group_by(iterable, function)),
        next!(traced advance_group_by(this)),
    ],
);

pub(crate) const GROUPER: TypeDef =
    TypeDef::new("_grouper", &[next!(traced advance_grouper(this))]).module("itertools");

#[derive(Object)]
#[object(family = catalogue::PAIRWISE)]
struct Pairwise {
    /// Empty once it has ended or raised.
    source: Mut<Value>,
    /// Empty before the first item.
    previous: Mut<Value>,
}

#[traced]
fn new_pairwise(iterable: Value) -> PyResult<Gc<Pairwise>> {
    Ok(new!(Pairwise { source: iterate(iterable)?, previous: Value::EMPTY }))
}

/// Reads an item, which becomes the previous one.
#[traced]
fn shift(this: Gc<Pairwise>) -> PyResult<Option<Value>> {
    let Some(source) = present(this.source.get()) else { return Ok(None) };
    let outcome = pull(source);
    if let Ok(Some(item)) = outcome {
        this.previous.set(item);
    } else {
        this.source.set(Value::EMPTY);
        this.previous.set(Value::EMPTY);
    }
    outcome
}

#[traced]
fn advance_pairwise(this: Gc<Pairwise>) -> PyResult<Option<Value>> {
    if this.previous.get().is_empty() && shift(this)?.is_none() {
        return Ok(None);
    }
    let previous = this.previous.get();
    Ok(shift(this)?.map(|item| pair(previous, item)))
}

pub(crate) const PAIRWISE: TypeDef = tool(
    "pairwise",
    &[
        constructor!("pairwise(iterable, /)", traced new_pairwise(iterable)).role(Role::Wraps),
        next!(traced advance_pairwise(this)),
    ],
);
