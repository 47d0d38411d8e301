//! The methods of `set` and `frozenset`, and their iterator.

pub(super) mod algebra;

use minipy_compiler::CompareOp;
use minipy_core::containers::list::to_list;
use minipy_core::containers::reduction::{rebuilt_by_builtin, rebuilt_by_class};
use minipy_core::containers::sequence::Listing;
use minipy_core::containers::set::{FrozenSet, Hashed, Set, freeze, hashed, set_in};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call0, lookup_special, optional_attribute};
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, error_with, new_error};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{FALSE, NONE, NOT_IMPLEMENTED, boolean, type_name};
use minipy_core::{constant, constructor, error, method, next};
use tracewright::{Args, Array, Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::{comparison, hint_row};

type Operation = fn(Gc<Set>, Value) -> PyResult<Gc<Set>>;
type Update = fn(Gc<Set>, Value) -> PyResult<()>;

#[derive(Object)]
#[object(family = family::SET_ITERATOR)]
struct SetIterator {
    /// Either kind of set or an instance of a subclass, and empty once the iterator is spent.
    source: Mut<Value>,
    /// The size that the set must keep.
    size: usize,
    slot: Mut<usize>,
    given: Mut<usize>,
}

#[traced]
#[inline]
fn receiver(this: Value) -> Gc<Set> {
    set_in(this).expect("the receiver is a set")
}

/// A new table as a set or a frozenset, whichever `model` is.
fn like(model: Value, set: Gc<Set>) -> Value {
    if plain(model).is::<Set>() { Value::object(set) } else { freeze(set) }
}

#[traced]
fn new_set(iterable: Value) -> PyResult<Gc<Set>> {
    if iterable.is_empty() { Ok(Set::new()) } else { Set::of_items(iterable) }
}

#[traced]
fn new_frozen_set(iterable: Value) -> PyResult {
    if iterable.is::<FrozenSet>() { Ok(iterable) } else { Ok(freeze(new_set(iterable)?)) }
}

fn initialise(set: Gc<Set>, iterable: Option<Value>) -> PyResult<()> {
    set.clear();
    iterable.map_or(Ok(()), |iterable| set.update(iterable))
}

#[traced]
#[inline]
fn set_length(this: Value) -> usize {
    receiver(this).len()
}

/// A key to look for, where a set stands for the equal frozenset.
#[traced]
#[inline]
fn sought(key: Value) -> PyResult<Hashed> {
    match plain(key).downcast::<Set>() {
        Some(set) if lookup_special(key, Special::Hash) == Some(NONE) => hashed(freeze(set)),
        _ => hashed(key),
    }
}

#[traced]
fn set_contains(this: Value, key: Value) -> PyResult<bool> {
    match receiver(this).has_loose(key) {
        Some(answer) => Ok(answer),
        None => receiver(this).has(sought(key)?),
    }
}

#[traced]
fn add(set: Gc<Set>, key: Value) -> PyResult<()> {
    set.add(key)
}

#[traced]
fn discard(set: Gc<Set>, key: Value) -> PyResult<()> {
    set.discard(sought(key)?)?;
    Ok(())
}

#[traced]
fn remove(set: Gc<Set>, key: Value) -> PyResult<()> {
    if set.discard(sought(key)?)? { Ok(()) } else { Err(error_with(Exc::KeyError, key)) }
}

#[opaque(writes(Set, Array<Value>))]
fn pop(set: Gc<Set>) -> PyResult {
    let first = set.finger.get() & (set.words.get().len() / 2 - 1);
    let slot = if set.len() == 0 { None } else { set.next_slot(first).or_else(|| set.next_slot(0)) };
    let slot = slot.ok_or_else(|| error!(KeyError, "pop from an empty set"))?;
    set.finger.set(slot + 1);
    Ok(set.vacate(slot))
}

#[traced]
fn iterate_set(this: Value) -> Gc<SetIterator> {
    new!(SetIterator { source: this, size: receiver(this).len(), slot: 0, given: 0 })
}

#[traced]
#[inline]
fn advance(iterator: Gc<SetIterator>) -> PyResult<Option<Value>> {
    let Some(set) = set_in(iterator.source.get()) else { return Ok(None) };
    if set.len() != iterator.size {
        return Err(new_error(Exc::RuntimeError, "Set changed size during iteration"));
    }
    let Some(slot) = set.next_slot(iterator.slot.get()) else {
        iterator.source.set(Value::EMPTY);
        return Ok(None);
    };
    iterator.slot.set(slot.wrapping_add(1));
    iterator.given.set(iterator.given.get().wrapping_add(1));
    Ok(Some(set.words.get().get(slot.wrapping_mul(2))))
}

fn items_left(iterator: Gc<SetIterator>) -> usize {
    let Some(set) = set_in(iterator.source.get()).filter(|set| set.len() == iterator.size) else { return 0 };
    set.len().saturating_sub(iterator.given.get())
}

#[opaque(writes(FrozenSet::code))]
fn hash_frozen_set(frozen: Gc<FrozenSet>) -> i64 {
    if frozen.code.get() == -1 {
        frozen.code.set(algebra::hash_items(frozen.set));
    }
    frozen.code.get()
}

fn operator(operation: Operation, left: Value, right: Value) -> PyResult {
    match (set_in(left), set_in(right)) {
        (Some(set), Some(_)) => Ok(like(left, operation(set, right)?)),
        _ => Ok(NOT_IMPLEMENTED),
    }
}

fn operator_in_place(update: Update, this: Value, other: Value) -> PyResult {
    if set_in(other).is_none() {
        return Ok(NOT_IMPLEMENTED);
    }
    update(receiver(this), other)?;
    Ok(this)
}

/// `operation` with the first of `others`, and then `update` with each of the rest.
fn with_all(operation: Operation, update: Update, this: Value, others: Args) -> PyResult {
    if others.is_empty() {
        return Ok(like(this, algebra::copy(receiver(this))?));
    }
    let result = operation(receiver(this), others.get(0))?;
    update_with_all(update, result, others.skip(1))?;
    Ok(like(this, result))
}

fn update_with_all(update: Update, set: Gc<Set>, others: Args) -> PyResult<()> {
    (0..others.len()).try_for_each(|nth| update(set, others.get(nth)))
}

fn copy(this: Value) -> PyResult {
    if this.is::<FrozenSet>() { Ok(this) } else { Ok(like(this, algebra::copy(receiver(this))?)) }
}

#[traced]
fn compare_sets(op: CompareOp, set: Value, other: Value) -> PyResult {
    if op == CompareOp::Eq && hashes_differ(set, other) {
        return Ok(FALSE);
    }
    let Some(other) = set_in(other) else { return Ok(NOT_IMPLEMENTED) };
    let set = receiver(set);
    let (inner, outer) = if op == CompareOp::Gt || op == CompareOp::Ge { (other, set) } else { (set, other) };
    let sizes_fit = match op {
        CompareOp::Lt | CompareOp::Gt => inner.len() < outer.len(),
        CompareOp::Le | CompareOp::Ge => inner.len() <= outer.len(),
        _ => inner.len() == outer.len(),
    };
    if !sizes_fit | inner.surely_exceeds(outer) {
        return Ok(FALSE);
    }
    Ok(boolean(match includes_quickly(outer, inner) {
        Some(answer) => answer,
        None => includes(outer, inner)?,
    }))
}

/// Whether both are frozensets whose hashes are known, and show them to be unequal.
#[traced]
#[inline]
fn hashes_differ(left: Value, right: Value) -> bool {
    let (Some(left), Some(right)) = (left.downcast::<FrozenSet>(), right.downcast::<FrozenSet>()) else {
        return false;
    };
    left.code.get() != -1 && right.code.get() != -1 && left.code.get() != right.code.get()
}

#[opaque(writes())]
fn includes_quickly(outer: Gc<Set>, inner: Gc<Set>) -> Option<bool> {
    for item in inner.entries() {
        if outer.locate_quickly(item)?.is_err() {
            return Some(false);
        }
    }
    Some(true)
}

#[opaque]
fn includes(outer: Gc<Set>, inner: Gc<Set>) -> PyResult<bool> {
    algebra::is_superset(outer, Value::object(inner))
}

fn describe(this: Value) -> PyResult<Gc<Str>> {
    let name = type_name(this);
    if set_length(this) == 0 {
        return Ok(Str::new(format!("{name}()").as_bytes()));
    }
    let (open, close) = if this.is::<Set>() { ("{".to_owned(), "}") } else { (format!("{name}({{"), "})") };
    Listing::of(this, [&open, close, &format!("{name}(...)")], |listing| listing.items(to_list(this)?))
}

fn reduce(this: Value) -> PyResult {
    let state = optional_attribute(this, "__getstate__")?.map_or(Ok(NONE), call0)?;
    Ok(rebuilt_by_class(this, &[Value::object(to_list(this)?)], Some(state)))
}

fn reduce_iterator(this: Gc<SetIterator>) -> PyResult {
    let rest = new!(SetIterator {
        source: this.source.get(),
        size: this.size,
        slot: this.slot.get(),
        given: this.given.get()
    });
    rebuilt_by_builtin("iter", &[Value::object(to_list(Value::object(rest))?)], None)
}

macro_rules! set_type {
    ($name:literal, $($row:expr,)*) => {
        TypeDef::new($name, &[
            method!("__len__()", traced set_length(set)),
            method!("__contains__(key, /)", traced set_contains(set, key)),
            method!("__iter__()", traced iterate_set(set)),
            method!("__repr__()", describe),
            method!("__reduce__()", reduce),
            method!("__or__(value, /)", |a, b| operator(algebra::union, a, b)),
            method!("__ror__(value, /)", |b, a| operator(algebra::union, a, b)),
            method!("__and__(value, /)", |a, b| operator(algebra::intersection, a, b)),
            method!("__rand__(value, /)", |b, a| operator(algebra::intersection, a, b)),
            method!("__sub__(value, /)", |a, b| operator(algebra::difference, a, b)),
            method!("__rsub__(value, /)", |b, a| operator(algebra::difference, a, b)),
            method!("__xor__(value, /)", |a, b| operator(algebra::symmetric_difference, a, b)),
            method!("__rxor__(value, /)", |b, a| operator(algebra::symmetric_difference, a, b)),
            method!("copy()", copy),
            method!("union(*others)", |this, others| with_all(algebra::union, algebra::update, this, others)).role(Role::Drains),
            method!("intersection(*others)", |this, others| {
                with_all(algebra::intersection, algebra::intersection_update, this, others)
            }).role(Role::Drains),
            method!("difference(*others)", |this, others| {
                with_all(algebra::difference, algebra::difference_update, this, others)
            }).role(Role::Drains),
            method!("symmetric_difference(other, /)", |this, other| {
                algebra::symmetric_difference(receiver(this), other).map(|set| like(this, set))
            }).role(Role::Drains),
            method!("issubset(other, /)", |this, other| algebra::is_subset(receiver(this), other)).role(Role::Drains),
            method!("issuperset(other, /)", |this, other| algebra::is_superset(receiver(this), other)).role(Role::Drains),
            method!("isdisjoint(other, /)", |this, other| algebra::is_disjoint(receiver(this), other)).role(Role::Drains),
            comparison!("__eq__", traced compare_sets(Eq)),
            comparison!("__lt__", traced compare_sets(Lt)),
            comparison!("__le__", traced compare_sets(Le)),
            comparison!("__gt__", traced compare_sets(Gt)),
            comparison!("__ge__", traced compare_sets(Ge)),
            $($row,)*
        ])
        .subclassable()
        .public()
    };
}

pub(crate) const SET: TypeDef = set_type!(
    "set",
    constructor!("set(iterable=, /)", traced new_set(iterable)).role(Role::Drains),
    method!("__init__(iterable=, /)", initialise),
    constant!("__hash__", || NONE),
    method!("add(object, /)", traced add(set, key)),
    method!("discard(object, /)", traced discard(set, key)),
    method!("remove(object, /)", traced remove(set, key)),
    method!("pop()", traced pop(set)),
    method!("clear()", |set: Gc<Set>| set.clear()),
    method!("update(*others)", |set, others| update_with_all(algebra::update, set, others))
        .role(Role::Drains),
    method!("intersection_update(*others)", |set, others| {
        update_with_all(algebra::intersection_update, set, others)
    })
    .role(Role::Drains),
    method!("difference_update(*others)", |set, others| update_with_all(
        algebra::difference_update,
        set,
        others
    ))
    .role(Role::Drains),
    method!("symmetric_difference_update(other, /)", algebra::symmetric_difference_update).role(Role::Drains),
    method!("__ior__(value, /)", |a, b| operator_in_place(algebra::update, a, b)),
    method!("__iand__(value, /)", |a, b| operator_in_place(algebra::intersection_update, a, b)),
    method!("__isub__(value, /)", |a, b| operator_in_place(algebra::difference_update, a, b)),
    method!("__ixor__(value, /)", |a, b| operator_in_place(algebra::symmetric_difference_update, a, b)),
);

pub(crate) const FROZEN_SET: TypeDef = set_type!(
    "frozenset",
    constructor!("frozenset(iterable=, /)", traced new_frozen_set(iterable)).role(Role::Drains),
    method!("__hash__()", traced hash_frozen_set(set)),
);

pub(crate) const SET_ITERATOR: TypeDef = TypeDef::new(
    "set_iterator",
    &[next!(traced advance(iterator)), hint_row!(items_left), method!("__reduce__()", reduce_iterator)],
);
