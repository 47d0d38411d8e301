//! The methods of `deque`. Each converts its arguments, which may run guest code, before it looks at the items.

use minipy_builtins::comparison;
use minipy_compiler::CompareOp;
use minipy_core::containers::consumers::{Job, consume};
use minipy_core::containers::deque::{Deque, End, UNLIMITED};
use minipy_core::containers::keys::items_equal;
use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::sequence::{
    Items, Listing, repetitions, search_range, subscript, walked, wrap_index,
};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::{call_method, call1, call2};
use minipy_core::protocol::comparisons::{holds, test};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, Tuple, boolean, empty_tuple, new_tuple, pair, repr_text, type_name,
};
use minipy_core::{constant, constructor, error, getter, method};
use tracewright::{Array, Gc, Str, Value, opaque, traced};

use crate::containers::deque_iterators::{iterate_deque, iterate_deque_backwards};

pub(super) const MUTATED: &str = "deque mutated during iteration";

#[traced]
fn limit_from(maxlen: Value) -> PyResult<usize> {
    if maxlen.is_empty() || maxlen == NONE {
        return Ok(UNLIMITED);
    }
    let Some(maxlen) = exact_int(maxlen) else { return Err(type_error("an integer is required")) };
    let limit = index(maxlen)?;
    if limit < 0 { Err(value_error("maxlen must be non-negative")) } else { Ok(limit as usize) }
}

fn maxlen(deque: Gc<Deque>) -> Option<Value> {
    Some(deque.limit.get()).filter(|&limit| limit != UNLIMITED).map(|limit| Value::int(limit as i64))
}

#[traced]
fn construct(iterable: Value, maxlen: Value) -> PyResult<Gc<Deque>> {
    let deque = Deque::new(limit_from(maxlen)?);
    if !iterable.is_empty() {
        extend(deque, iterable)?;
    }
    Ok(deque)
}

fn initialise(deque: Gc<Deque>, iterable: Value, maxlen: Value) -> PyResult<()> {
    deque.limit.set(limit_from(maxlen)?);
    deque.clear();
    if iterable.is_empty() { Ok(()) } else { extend(deque, iterable) }
}

#[traced]
fn extend_at(deque: Gc<Deque>, end: End, iterable: Value) -> PyResult<()> {
    if matches!(iterable.family(), family::LIST | family::TUPLE | family::DEQUE) {
        return push_all(deque, end, iterable);
    }
    if plain(iterable) == Value::object(deque) {
        return push_all(deque, end, Value::object(to_list(iterable)?));
    }
    let job = if end == End::Left { Job::PushLeft } else { Job::PushRight };
    consume(job, iterate(iterable)?, Value::object(deque), Value::EMPTY)?;
    Ok(())
}

/// Adds the items of a list, a tuple or a deque, which may be this one, with no guest code between them.
#[opaque(writes(Deque, Array<Value>))]
fn push_all(deque: Gc<Deque>, end: End, source: Value) -> PyResult<()> {
    fn push_items(deque: Gc<Deque>, end: End, items: impl Items) -> PyResult<()> {
        (0..).map_while(|position| items.item(position)).try_for_each(|item| deque.push(end, item))
    }
    match (source.downcast::<List>(), source.downcast::<Deque>()) {
        (Some(list), _) => push_items(deque, end, list),
        (_, Some(other)) => push_items(deque, end, if other == deque { other.copy()? } else { other }),
        _ => push_items(deque, end, from_argument::<Tuple>(source)?),
    }
}

#[traced]
fn extend(deque: Gc<Deque>, iterable: Value) -> PyResult<()> {
    extend_at(deque, End::Right, iterable)
}

#[traced]
fn extend_left(deque: Gc<Deque>, iterable: Value) -> PyResult<()> {
    extend_at(deque, End::Left, iterable)
}

#[traced]
#[inline]
fn append(deque: Gc<Deque>, item: Value) -> PyResult<()> {
    deque.push(End::Right, item)
}

#[traced]
#[inline]
fn append_left(deque: Gc<Deque>, item: Value) -> PyResult<()> {
    deque.push(End::Left, item)
}

#[traced]
#[inline(always)]
fn pop_at(deque: Gc<Deque>, end: End) -> PyResult {
    deque.pop(end).ok_or_else(|| new_error(Exc::IndexError, "pop from an empty deque"))
}

#[traced]
#[inline]
fn pop(deque: Gc<Deque>) -> PyResult {
    pop_at(deque, End::Right)
}

#[traced]
#[inline]
fn pop_left(deque: Gc<Deque>) -> PyResult {
    pop_at(deque, End::Left)
}

#[traced]
#[inline]
fn deque_length(deque: Gc<Deque>) -> usize {
    deque.len()
}

#[traced]
fn clear(deque: Gc<Deque>) {
    deque.clear();
}

#[traced]
fn rotate(deque: Gc<Deque>, steps: Option<i64>) {
    deque.rotate(steps.unwrap_or(1));
}

#[traced]
#[inline]
fn position_for(deque: Gc<Deque>, key: Value) -> PyResult<usize> {
    let Some(number) = subscript(key)? else {
        return Err(type_error_about("sequence index must be integer, not '{}'", key));
    };
    wrap_index(number, deque.len()).ok_or_else(|| new_error(Exc::IndexError, "deque index out of range"))
}

#[traced]
fn deque_item(deque: Gc<Deque>, key: Value) -> PyResult {
    Ok(deque.at(position_for(deque, key)?))
}

#[traced]
fn assign(deque: Gc<Deque>, key: Value, item: Value) -> PyResult<()> {
    deque.put(position_for(deque, key)?, item);
    Ok(())
}

fn insert(deque: Gc<Deque>, at: i64, item: Value) -> PyResult<()> {
    if deque.len() == deque.limit.get() {
        return Err(new_error(Exc::IndexError, "deque already at its maximum size"));
    }
    let length = deque.len() as i64;
    deque.insert(if at < 0 { (at + length).max(0) } else { at.min(length) } as usize, item)
}

/// The first of these positions whose item equals `wanted`. A comparison that changes the deque, and does not find the
/// item, ends the search with a `complaint`.
fn search(
    deque: Gc<Deque>,
    wanted: Value,
    positions: std::ops::Range<usize>,
    complaint: Exc,
) -> PyResult<Option<usize>> {
    let changes = deque.changes.get();
    for position in positions.start..positions.end.min(deque.len()) {
        if items_equal(deque.at(position), wanted)? {
            return Ok(Some(position));
        }
        check_unchanged(deque, changes, complaint)?;
    }
    Ok(None)
}

fn check_unchanged(deque: Gc<Deque>, changes: u64, complaint: Exc) -> PyResult<()> {
    if deque.changes.get() == changes { Ok(()) } else { Err(new_error(complaint, MUTATED)) }
}

fn deque_contains(deque: Gc<Deque>, wanted: Value) -> PyResult<bool> {
    Ok(search(deque, wanted, 0..usize::MAX, Exc::RuntimeError)?.is_some())
}

fn position_of(
    deque: Gc<Deque>,
    wanted: Value,
    start: Option<Value>,
    stop: Option<Value>,
) -> PyResult<usize> {
    search(deque, wanted, search_range(deque, start, stop)?, Exc::RuntimeError)?
        .ok_or_else(|| value_error("deque.index(x): x not in deque"))
}

fn count(deque: Gc<Deque>, wanted: Value) -> PyResult<usize> {
    let (changes, mut count, mut start) = (deque.changes.get(), 0, 0);
    while let Some(position) = search(deque, wanted, start..usize::MAX, Exc::RuntimeError)? {
        check_unchanged(deque, changes, Exc::RuntimeError)?;
        (count, start) = (count + 1, position + 1);
    }
    Ok(count)
}

fn remove(deque: Gc<Deque>, wanted: Value) -> PyResult<()> {
    let changes = deque.changes.get();
    let found = search(deque, wanted, 0..usize::MAX, Exc::IndexError)?;
    check_unchanged(deque, changes, Exc::IndexError)?;
    deque.remove(found.ok_or_else(|| value_error("deque.remove(x): x not in deque"))?);
    Ok(())
}

/// A subclass makes its own copies.
fn copy(this: Value) -> PyResult {
    if let Some(deque) = this.downcast::<Deque>() {
        return deque.copy().map(Value::object);
    }
    let class = Value::object(class_of(this));
    let copy = match maxlen(from_argument(this)?) {
        Some(limit) => call2(class, this, limit)?,
        None => call1(class, this)?,
    };
    match walked::<Deque>(copy) {
        Some(_) => Ok(copy),
        None => Err(error!(TypeError, "{}() must return a deque, not {}", type_name(this), type_name(copy))),
    }
}

fn extend_in_place(this: Value, iterable: Value) -> PyResult {
    extend(from_argument(this)?, iterable).and(Ok(this))
}

fn concatenate(this: Value, other: Value) -> PyResult {
    if walked::<Deque>(other).is_some() { extend_in_place(copy(this)?, other) } else { Ok(NOT_IMPLEMENTED) }
}

fn repeat(this: Value, times: Value, target: fn(Value) -> PyResult) -> PyResult {
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    let target = target(this)?;
    from_argument::<Gc<Deque>>(target)?.repeat(times).and(Ok(target))
}

/// It goes by iterators, which a subclass may replace, and which notice a change that a comparison makes.
fn compare_deques(op: CompareOp, this: Value, other: Value) -> PyResult {
    let (Some(left), Some(right)) = (walked::<Deque>(this), walked::<Deque>(other)) else {
        return Ok(NOT_IMPLEMENTED);
    };
    if matches!(op, CompareOp::Eq | CompareOp::Ne) && (left == right || left.len() != right.len()) {
        return Ok(boolean((left == right) == (op == CompareOp::Eq)));
    }
    let (left, right) = (iterate(this)?, iterate(other)?);
    loop {
        match (next(left)?, next(right)?) {
            (Some(a), Some(b)) if items_equal(a, b)? => check_interrupt()?,
            (Some(a), Some(b)) => return guard_recursion(|| test(op, a, b)).map(boolean),
            (a, b) => return Ok(boolean(holds(op, a.is_some().cmp(&b.is_some())))),
        }
    }
}

fn reduce(this: Value) -> PyResult {
    let state = call_method(this, "__getstate__", &[])?;
    let nothing = Value::object(empty_tuple());
    let arguments = maxlen(from_argument(this)?).map_or(nothing, |limit| pair(nothing, limit));
    Ok(new_tuple(&[Value::object(class_of(this)), arguments, state, iterate(this)?]))
}

fn describe(this: Value) -> PyResult<Gc<Str>> {
    let close = match maxlen(from_argument(this)?) {
        Some(limit) => format!("], maxlen={})", repr_text(limit)?),
        None => "])".to_owned(),
    };
    let open = format!("{}([", type_name(this));
    Listing::of(this, [&open, &close, "[...]"], |listing| listing.items(to_list(this)?))
}

type D = Gc<Deque>;

pub(crate) const DEQUE: TypeDef = TypeDef::new(
    "deque",
    &[
        GENERIC,
        constant!("__doc__", || "A list-like sequence that is quick to change at either end."),
        constructor!("deque(iterable=, maxlen=)", traced construct(iterable, maxlen))
            .overloaded()
            .role(Role::Drains),
        method!("__init__(iterable=, maxlen=)", initialise),
        method!("__len__()", traced deque_length(deque)),
        method!("__getitem__(key, /)", traced deque_item(deque, key)),
        method!("__setitem__(key, value, /)", traced assign(deque, key, item)),
        method!("__delitem__(key, /)", |deque: D, key| position_for(deque, key).map(|at| deque.remove(at))),
        method!("__contains__(key, /)", deque_contains),
        method!("__iter__()", traced iterate_deque(deque)),
        method!("__reversed__()", traced iterate_deque_backwards(deque)),
        method!("__add__(value, /)", concatenate),
        method!("__iadd__(value, /)", extend_in_place),
        method!("__mul__(value, /)", |this, times| repeat(this, times, copy)),
        method!("__rmul__(value, /)", |this, times| repeat(this, times, copy)),
        method!("__imul__(value, /)", |this, times| repeat(this, times, Ok)),
        method!("__copy__()", copy),
        method!("__reduce__()", reduce),
        method!("__repr__()", describe),
        constant!("__hash__", || NONE),
        getter!("maxlen", |deque: D| maxlen(deque).unwrap_or(NONE)),
        method!("append(item, /)", traced append(deque, item)),
        method!("appendleft(item, /)", traced append_left(deque, item)),
        method!("pop()", traced pop(deque)),
        method!("popleft()", traced pop_left(deque)),
        method!("extend(iterable, /)", traced extend(deque, iterable)).role(Role::Drains),
        method!("extendleft(iterable, /)", traced extend_left(deque, iterable)).role(Role::Drains),
        method!("clear()", traced clear(deque)),
        method!("rotate(n=, /)", traced rotate(deque, steps)),
        method!("insert(index, value, /)", insert),
        method!("remove(value, /)", remove),
        method!("index(value, start=, stop=, /)", position_of),
        method!("count(value, /)", count),
        method!("copy()", copy),
        method!("reverse()", |deque: D| deque.reverse()),
        comparison!("__eq__", compare_deques(Eq)),
        comparison!("__ne__", compare_deques(Ne)),
        comparison!("__lt__", compare_deques(Lt)),
        comparison!("__le__", compare_deques(Le)),
        comparison!("__gt__", compare_deques(Gt)),
        comparison!("__ge__", compare_deques(Ge)),
    ],
)
.subclassable()
.module("collections");
