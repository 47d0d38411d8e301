//! Iterators over lists and tuples, and `reversed`. Once spent, they stay so.

use super::{List, rebuilt_by_builtin};
use crate::prelude::*;

/// A position that no sequence will ever reach.
const SPENT: usize = usize::MAX;

#[derive(Object)]
#[object(family = family::LIST_ITERATOR)]
pub(crate) struct ListIterator {
    list: Gc<List>,
    position: Mut<usize>,
}

#[derive(Object)]
#[object(family = family::LIST_REVERSE_ITERATOR)]
pub(crate) struct ListReverseIterator {
    list: Gc<List>,
    position: Mut<usize>,
}

#[derive(Object)]
#[object(family = family::TUPLE_ITERATOR)]
pub(crate) struct TupleIterator {
    tuple: Tuple,
    position: Mut<usize>,
}

/// What `reversed` gives for a sequence that has no `__reversed__`.
#[derive(Object)]
#[object(family = family::REVERSED)]
pub(crate) struct Reversed {
    sequence: Value,
    position: Mut<usize>,
}

#[traced]
#[inline]
pub(super) fn iterate_list(list: Gc<List>) -> Gc<ListIterator> {
    new!(ListIterator { list: list, position: 0 })
}

#[traced]
#[inline]
pub(super) fn iterate_list_backwards(list: Gc<List>) -> Gc<ListReverseIterator> {
    new!(ListReverseIterator { list: list, position: list.len().wrapping_sub(1) })
}

#[traced]
#[inline]
pub(super) fn iterate_tuple(tuple: Tuple) -> Gc<TupleIterator> {
    new!(TupleIterator { tuple: tuple, position: 0 })
}

#[traced]
fn new_reversed(sequence: Value) -> PyResult {
    let is_reversible = match lookup_special(sequence, Special::Reversed) {
        Some(method) => method != NONE,
        None => lookup_special(sequence, Special::GetItem).is_some(),
    };
    if !is_reversible {
        return Err(type_error_about("'{}' object is not reversible", sequence));
    }
    if let Some(iterator) = call_special0(sequence, Special::Reversed)? {
        return Ok(iterator);
    }
    let last = (length(sequence)? as usize).wrapping_sub(1);
    Ok(Value::object(new!(Reversed { sequence: sequence, position: last })))
}

#[traced]
#[inline]
fn advance_list(iterator: Gc<ListIterator>) -> Option<Value> {
    let position = iterator.position.get();
    let item = iterator.list.get(position);
    iterator.position.set(if item.is_some() { position.wrapping_add(1) } else { SPENT });
    item
}

#[traced]
#[inline]
fn advance_list_backwards(iterator: Gc<ListReverseIterator>) -> Option<Value> {
    let position = iterator.position.get();
    let item = iterator.list.get(position);
    iterator.position.set(if item.is_some() { position.wrapping_sub(1) } else { SPENT });
    item
}

#[traced]
#[inline]
fn advance_tuple(iterator: Gc<TupleIterator>) -> Option<Value> {
    let position = iterator.position.get();
    if position >= iterator.tuple.len() {
        return None;
    }
    iterator.position.set(position.wrapping_add(1));
    Some(iterator.tuple.get(position))
}

#[traced]
fn item_unless_past_end(sequence: Value, position: usize) -> PyResult<Option<Value>> {
    if position == SPENT {
        return Ok(None);
    }
    match get_item(sequence, Value::int(position as i64)) {
        Ok(item) => Ok(Some(item)),
        Err(error) if error.is(Exc::IndexError) || error.is(Exc::StopIteration) => Ok(None),
        Err(error) => Err(error),
    }
}

#[traced]
fn advance_reversed(iterator: Gc<Reversed>) -> PyResult<Option<Value>> {
    let position = iterator.position.get();
    let item = item_unless_past_end(iterator.sequence, position)?;
    iterator.position.set(if item.is_some() { position.wrapping_sub(1) } else { SPENT });
    Ok(item)
}

fn reduce(maker: &str, sequence: Value, position: usize) -> PyResult {
    // Even a spent iterator is rebuilt from its sequence, and -1 then says that it is spent.
    rebuilt_by_builtin(maker, &[sequence], Some(Value::int(position as i64)))
}

fn seek(position: &Mut<usize>, to: i64) {
    if position.get() != SPENT {
        position.set(to as usize);
    }
}

/// How many items a backward iterator has left.
fn left_below(position: usize, length: usize) -> usize {
    if position < length { position + 1 } else { 0 }
}

pub(crate) const LIST_ITERATOR: TypeDef = TypeDef::new(
    "list_iterator",
    &[
        next!(traced advance_list(iterator)),
        method!("__reduce__()", |this: Gc<ListIterator>| reduce(
            "iter",
            Value::object(this.list),
            this.position.get()
        )),
        method!("__setstate__(state, /)", |this: Gc<ListIterator>, to: i64| seek(
            &this.position,
            to.clamp(-1, this.list.len() as i64)
        )),
        hint_row!(|this: Gc<ListIterator>| this.list.len().saturating_sub(this.position.get())),
    ],
);

pub(crate) const LIST_REVERSE_ITERATOR: TypeDef = TypeDef::new(
    "list_reverseiterator",
    &[
        next!(traced advance_list_backwards(iterator)),
        method!("__reduce__()", |this: Gc<ListReverseIterator>| reduce(
            "reversed",
            Value::object(this.list),
            this.position.get()
        )),
        method!("__setstate__(state, /)", |this: Gc<ListReverseIterator>, to: i64| seek(
            &this.position,
            to.clamp(-1, this.list.len() as i64 - 1)
        )),
        hint_row!(|this: Gc<ListReverseIterator>| left_below(this.position.get(), this.list.len())),
    ],
);

pub(crate) const TUPLE_ITERATOR: TypeDef = TypeDef::new(
    "tuple_iterator",
    &[
        next!(traced advance_tuple(iterator)),
        method!("__reduce__()", |this: Gc<TupleIterator>| reduce(
            "iter",
            Value::object(this.tuple),
            this.position.get()
        )),
        method!("__setstate__(state, /)", |this: Gc<TupleIterator>, to: i64| seek(
            &this.position,
            to.clamp(0, this.tuple.len() as i64)
        )),
        hint_row!(|this: Gc<TupleIterator>| this.tuple.len() - this.position.get()),
    ],
);

pub(crate) const REVERSED: TypeDef = TypeDef::new(
    "reversed",
    &[
        constructor!("reversed(sequence, /)", traced new_reversed(sequence)),
        next!(traced advance_reversed(iterator)),
        method!("__reduce__()", |this: Gc<Reversed>| reduce("reversed", this.sequence, this.position.get())),
        method!("__setstate__(state, /)", |this: Gc<Reversed>, to: i64| length(this.sequence)
            .map(|length| seek(&this.position, to.clamp(-1, length - 1)))),
        hint_row!(|this: Gc<Reversed>| {
            length(this.sequence).map(|length| left_below(this.position.get(), length as usize))
        }),
    ],
)
.subclassable()
.public();
