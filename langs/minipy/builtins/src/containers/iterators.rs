//! Iterators over lists, tuples and objects that have only `__getitem__`, and `reversed`.

use minipy_core::containers::list::List;
use minipy_core::containers::reduction::rebuilt_by_builtin;
use minipy_core::containers::sequence::walked;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call_special0, lookup_special};
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::SequenceIterator;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, empty_tuple, new_tuple, present};
use minipy_core::{constructor, method, next};
use tracewright::{Frozen, Gc, Mut, Object, Value, new, traced};

use crate::hint_row;

/// The position of a backward iterator that has given its first item.
const BEFORE_START: usize = usize::MAX;

#[derive(Object)]
#[object(family = family::LIST_ITERATOR)]
pub(crate) struct ListIterator {
    source: Mut<Value>,
    position: Mut<usize>,
}

#[derive(Object)]
#[object(family = family::LIST_REVERSE_ITERATOR)]
pub(crate) struct ListReverseIterator {
    source: Mut<Value>,
    position: Mut<usize>,
}

#[derive(Object)]
#[object(family = family::TUPLE_ITERATOR)]
pub(crate) struct TupleIterator {
    source: Mut<Value>,
    position: Mut<usize>,
}

/// What `reversed` gives for a sequence that has no `__reversed__`.
#[derive(Object)]
#[object(family = family::REVERSED)]
struct Reversed {
    source: Mut<Value>,
    position: Mut<usize>,
}

#[traced]
#[inline]
pub(super) fn iterate_list(list: Value) -> Gc<ListIterator> {
    new!(ListIterator { source: list, position: 0 })
}

#[traced]
#[inline]
pub(super) fn iterate_list_backwards(list: Value) -> PyResult<Gc<ListReverseIterator>> {
    let last = from_argument::<Gc<List>>(list)?.len().wrapping_sub(1);
    Ok(new!(ListReverseIterator { source: list, position: last }))
}

#[traced]
#[inline]
pub(super) fn iterate_tuple(tuple: Value) -> Gc<TupleIterator> {
    new!(TupleIterator { source: tuple, position: 0 })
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
    Ok(Value::object(new!(Reversed { source: sequence, position: last })))
}

#[traced]
#[inline]
fn advance_list(iterator: Gc<ListIterator>) -> Option<Value> {
    let position = iterator.position.get();
    let item = walked::<List>(iterator.source.get())?.get(position);
    match item {
        Some(_) => iterator.position.set(position.wrapping_add(1)),
        None => iterator.source.set(Value::EMPTY),
    }
    item
}

#[traced]
#[inline]
fn advance_list_backwards(iterator: Gc<ListReverseIterator>) -> Option<Value> {
    let position = iterator.position.get();
    let item = walked::<List>(iterator.source.get())?.get(position);
    match item {
        Some(_) => iterator.position.set(position.wrapping_sub(1)),
        None => iterator.source.set(Value::EMPTY),
    }
    item
}

#[traced]
#[inline]
fn advance_tuple(iterator: Gc<TupleIterator>) -> Option<Value> {
    let (tuple, position) = (walked::<Frozen<Value>>(iterator.source.get())?, iterator.position.get());
    if position >= tuple.len() {
        iterator.source.set(Value::EMPTY);
        return None;
    }
    iterator.position.set(position.wrapping_add(1));
    Some(tuple.get(position))
}

/// Any error leaves the iterator spent.
#[traced]
fn advance_reversed(iterator: Gc<Reversed>) -> PyResult<Option<Value>> {
    let position = iterator.position.get();
    let end = match present(iterator.source.get()) {
        Some(sequence) if position != BEFORE_START => match get_item(sequence, Value::int(position as i64)) {
            Ok(item) => {
                iterator.position.set(position.wrapping_sub(1));
                return Ok(Some(item));
            }
            Err(error) if error.is(Exc::IndexError) || error.is(Exc::StopIteration) => Ok(None),
            Err(error) => Err(error),
        },
        _ => Ok(None),
    };
    iterator.source.set(Value::EMPTY);
    end
}

/// The `__reduce__` of an iterator that `maker` gives for a sequence. A spent one is rebuilt from `nothing`.
pub(crate) fn reduce_walk(maker: &str, source: &Mut<Value>, position: usize, nothing: Value) -> PyResult {
    match present(source.get()) {
        Some(sequence) => rebuilt_by_builtin(maker, &[sequence], Some(Value::int(position as i64))),
        None => rebuilt_by_builtin(maker, &[nothing], None),
    }
}

fn list_length(source: &Mut<Value>) -> usize {
    walked::<List>(source.get()).map_or(0, |list| list.len())
}

fn tuple_length(source: &Mut<Value>) -> usize {
    walked::<Frozen<Value>>(source.get()).map_or(0, |tuple| tuple.len())
}

fn sequence_length(source: &Mut<Value>) -> PyResult<i64> {
    present(source.get()).map_or(Ok(0), length)
}

/// How many items a backward iterator has left.
fn left_below(position: usize, length: usize) -> usize {
    if position < length { position + 1 } else { 0 }
}

pub(crate) const LIST_ITERATOR: TypeDef = TypeDef::new(
    "list_iterator",
    &[
        next!(traced advance_list(iterator)),
        method!("__reduce__()", |this: Gc<ListIterator>| {
            reduce_walk("iter", &this.source, this.position.get(), Value::object(List::new()))
        }),
        method!("__setstate__(state, /)", |this: Gc<ListIterator>, to: i64| {
            this.position.set(to.clamp(-1, list_length(&this.source) as i64) as usize)
        }),
        hint_row!(|this: Gc<ListIterator>| list_length(&this.source).saturating_sub(this.position.get())),
    ],
);

pub(crate) const LIST_REVERSE_ITERATOR: TypeDef = TypeDef::new(
    "list_reverseiterator",
    &[
        next!(traced advance_list_backwards(iterator)),
        method!("__reduce__()", |this: Gc<ListReverseIterator>| {
            reduce_walk("reversed", &this.source, this.position.get(), Value::object(List::new()))
        }),
        method!("__setstate__(state, /)", |this: Gc<ListReverseIterator>, to: i64| {
            this.position.set(to.clamp(-1, list_length(&this.source) as i64 - 1) as usize)
        }),
        hint_row!(|this: Gc<ListReverseIterator>| left_below(this.position.get(), list_length(&this.source))),
    ],
);

pub(crate) const TUPLE_ITERATOR: TypeDef = TypeDef::new(
    "tuple_iterator",
    &[
        next!(traced advance_tuple(iterator)),
        method!("__reduce__()", |this: Gc<TupleIterator>| {
            reduce_walk("iter", &this.source, this.position.get(), Value::object(empty_tuple()))
        }),
        method!("__setstate__(state, /)", |this: Gc<TupleIterator>, to: i64| {
            this.position.set(to.clamp(0, tuple_length(&this.source) as i64) as usize)
        }),
        hint_row!(|this: Gc<TupleIterator>| tuple_length(&this.source).saturating_sub(this.position.get())),
    ],
);

pub(crate) const REVERSED: TypeDef = TypeDef::new(
    "reversed",
    &[
        constructor!("reversed(sequence, /)", traced new_reversed(sequence)),
        next!(traced advance_reversed(iterator)),
        method!("__reduce__()", |this: Gc<Reversed>| {
            reduce_walk("reversed", &this.source, this.position.get(), Value::object(empty_tuple()))
        }),
        method!("__setstate__(state, /)", |this: Gc<Reversed>, to: i64| {
            sequence_length(&this.source).map(|length| this.position.set(to.clamp(-1, length - 1) as usize))
        }),
        hint_row!(|this: Gc<Reversed>| {
            sequence_length(&this.source).map(|length| left_below(this.position.get(), length as usize))
        }),
    ],
)
.subclassable()
.public();

#[traced]
fn next_in_sequence(iterator: Gc<SequenceIterator>) -> PyResult<Option<Value>> {
    let Some(sequence) = present(iterator.sequence.get()) else { return Ok(None) };
    let position = iterator.position.get();
    match get_item(sequence, Value::int(position)) {
        Ok(item) => {
            let Some(following) = position.checked_add(1) else {
                return Err(new_error(Exc::OverflowError, "iter index too large"));
            };
            iterator.position.set(following);
            Ok(Some(item))
        }
        Err(error) if error.is(Exc::IndexError) || error.is(Exc::StopIteration) => {
            iterator.sequence.set(Value::EMPTY);
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

pub(crate) const SEQUENCE_ITERATOR: TypeDef = TypeDef::new(
    "iterator",
    &[
        next!(traced next_in_sequence(iterator)),
        method!("__reduce__()", |it: Gc<SequenceIterator>| {
            let sequence = present(it.sequence.get());
            let state = sequence.map(|_| Value::int(it.position.get()));
            rebuilt_by_builtin("iter", &[sequence.unwrap_or(new_tuple(&[]))], state)
        }),
        method!("__setstate__(state, /)", |it: Gc<SequenceIterator>, to: i64| it.position.set(to.max(0))),
    ],
);
