//! Iterators that draw on other iterators: `enumerate`, `zip`, `map`, `filter` and `iter(callable, sentinel)`.

use minipy_compiler::BinaryOp;
use minipy_core::containers::consumers::{Job, consume};
use minipy_core::containers::list::List;
use minipy_core::containers::reduction::{rebuilt_by_builtin, rebuilt_by_class};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call, call0, call1, call2, lookup_special};
use minipy_core::protocol::comparisons::{equal, truth};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{
    NONE, TRUE, Tuple, empty_tuple, new_tuple, pair, present, singleton_tuple,
};
use minipy_core::{constructor, error, method, next};
use tracewright::{Args, Buffer, Frozen, Gc, Mut, Object, Slots, Value, new, opaque, traced};

use crate::containers::range::whole_number;

/// A count that starts below this cannot overflow in a lifetime.
const SMALL_START: i64 = 1 << 62;

#[derive(Object)]
#[object(family = family::ENUMERATE)]
struct Enumerate {
    source: Value,
    count: Mut<i64>,
    /// A start that is too large for `count`, or empty.
    offset: Value,
}

#[derive(Object)]
#[object(family = family::ZIP)]
struct Zip {
    sources: Tuple,
    is_strict: Mut<bool>,
}

#[derive(Object)]
#[object(family = family::MAP)]
struct Mapped {
    function: Value,
    sources: Tuple,
    is_strict: Mut<bool>,
}

#[derive(Object)]
#[object(family = family::FILTER)]
struct Filter {
    /// Empty to test the items themselves.
    predicate: Value,
    source: Value,
}

#[derive(Object)]
#[object(family = family::CALLABLE_ITERATOR)]
struct CallableIterator {
    /// Both are empty once the sentinel has come.
    callable: Mut<Value>,
    sentinel: Mut<Value>,
}

/// The next item of the source of an adapter of the family `user`.
///
/// Adapters may nest without limit, so pulling from one needs a check of the stack. That check would keep a trace
/// from inlining the source. So each family has a rank, and the check is skipped where the source's is lower than the
/// user's, which can happen only a few times in a row.
#[traced]
#[inline(always)]
fn pull(source: Value, user: u8) -> PyResult<Option<Value>> {
    if rank(source.family()) < rank(user) { next(source) } else { pull_with_care(source) }
}

#[traced]
#[inline(always)]
fn rank(family: u8) -> u8 {
    match family {
        family::ZIP => 1,
        family::ENUMERATE => 2,
        family::FILTER => 3,
        family::MAP => 4,
        family::DERIVED => 5,
        _ => 0,
    }
}

#[opaque]
fn pull_with_care(source: Value) -> PyResult<Option<Value>> {
    guard_recursion(|| next(source))
}

/// A StopIteration from a function that an adapter calls ends the iteration.
#[traced]
#[inline(always)]
fn unless_stopped(outcome: PyResult) -> PyResult<Option<Value>> {
    match outcome {
        Ok(item) => Ok(Some(item)),
        Err(error) if error.is(Exc::StopIteration) => Ok(None),
        Err(error) => Err(error),
    }
}

#[traced]
fn new_enumerate(iterable: Value, start: Value) -> PyResult<Gc<Enumerate>> {
    let start = if start.is_empty() { Value::int(0) } else { whole_number(start)? };
    let (count, offset) = match start.as_int() {
        Some(count) if count < SMALL_START => (count, Value::EMPTY),
        _ => (0, start),
    };
    Ok(new!(Enumerate { source: iterate(iterable)?, count: count, offset: offset }))
}

#[traced]
#[inline]
fn advance_enumerate(this: Gc<Enumerate>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source, family::ENUMERATE)? else { return Ok(None) };
    let count = this.count.get();
    this.count.set(count.wrapping_add(1));
    if this.offset.is_empty() {
        Ok(Some(pair(Value::int(count), item)))
    } else {
        Ok(Some(pair(binary(BinaryOp::Add, this.offset, Value::int(count))?, item)))
    }
}

fn iterate_all(iterables: impl Iterator<Item = Value>) -> PyResult<Tuple> {
    let sources = List::new();
    for iterable in iterables {
        sources.push(iterate(iterable)?);
    }
    Ok(sources.to_tuple())
}

fn new_zip(iterables: Args, strict: bool) -> PyResult<Gc<Zip>> {
    let sources = iterate_all((0..iterables.len()).map(|nth| iterables.get(nth)))?;
    Ok(new!(Zip { sources: sources, is_strict: strict }))
}

/// `zip` of up to three iterables, of which the absent ones are empty.
#[traced]
fn new_short_zip(first: Value, second: Value, third: Value) -> PyResult<Gc<Zip>> {
    let sources = if second.is_empty() {
        if first.is_empty() { empty_tuple() } else { singleton_tuple(iterate(first)?) }
    } else if third.is_empty() {
        from_argument(pair(iterate(first)?, iterate(second)?))?
    } else {
        triple(iterate(first)?, iterate(second)?, iterate(third)?)
    };
    Ok(new!(Zip { sources: sources, is_strict: false }))
}

#[traced]
fn triple(first: Value, second: Value, third: Value) -> Tuple {
    let window = Slots::reserve(3);
    window.set(0, first);
    window.set(1, second);
    window.set(2, third);
    let tuple = Frozen::of(window.args(0, 3));
    window.release();
    tuple
}

/// One item from each source.
#[traced]
#[inline]
fn pull_row(sources: Tuple, is_strict: bool, user: u8) -> PyResult<Option<Tuple>> {
    if is_strict || (sources.len() != 2 && sources.len() != 3) {
        return pull_any_row(sources, is_strict, user);
    }
    let Some(first) = pull(sources.get(0), user)? else { return Ok(None) };
    let Some(second) = pull(sources.get(1), user)? else { return Ok(None) };
    if sources.len() == 2 {
        return Ok(pair(first, second).downcast::<Frozen<Value>>());
    }
    let Some(third) = pull(sources.get(2), user)? else { return Ok(None) };
    Ok(Some(triple(first, second, third)))
}

#[opaque]
fn pull_any_row(sources: Tuple, is_strict: bool, user: u8) -> PyResult<Option<Tuple>> {
    let row = Buffer::with_capacity(sources.len());
    for source in sources.iter() {
        let Some(item) = pull(source, user)? else { break };
        row.push(item);
    }
    if row.len() == sources.len() {
        return Ok(Some(Frozen::try_copy_of(row, 0..row.len())?).filter(|row| !row.is_empty()));
    }
    let uneven = |nth: usize, how: &str| {
        let name = if user == family::ZIP { "zip" } else { "map" };
        let others = if nth == 1 { "argument 1".to_owned() } else { format!("arguments 1-{nth}") };
        Err(error!(ValueError, "{name}() argument {} is {how} than {others}", nth + 1))
    };
    if is_strict && !row.is_empty() {
        return uneven(row.len(), "shorter");
    }
    for (nth, source) in sources.iter().enumerate().skip(1) {
        if is_strict && pull(source, user)?.is_some() {
            return uneven(nth, "longer");
        }
    }
    Ok(None)
}

#[traced]
#[inline]
fn advance_zip(this: Gc<Zip>) -> PyResult<Option<Value>> {
    let Some(row) = pull_row(this.sources, this.is_strict.get(), family::ZIP)? else { return Ok(None) };
    Ok(Some(Value::object(row)))
}

fn new_map(arguments: Args, strict: bool) -> PyResult<Gc<Mapped>> {
    if arguments.len() < 2 {
        return Err(type_error("map() must have at least two arguments."));
    }
    let sources = iterate_all((1..arguments.len()).map(|nth| arguments.get(nth)))?;
    Ok(new!(Mapped { function: arguments.get(0), sources: sources, is_strict: strict }))
}

#[traced]
#[inline]
fn advance_map(this: Gc<Mapped>) -> PyResult<Option<Value>> {
    if this.sources.len() == 1 {
        let Some(item) = pull(this.sources.get(0), family::MAP)? else { return Ok(None) };
        return unless_stopped(call1(this.function, item));
    }
    let Some(row) = pull_row(this.sources, this.is_strict.get(), family::MAP)? else { return Ok(None) };
    unless_stopped(if row.len() == 2 {
        call2(this.function, row.get(0), row.get(1))
    } else {
        spread(this.function, row)
    })
}

#[opaque]
fn spread(function: Value, arguments: Tuple) -> PyResult {
    call(function, arguments.as_slice())
}

#[traced]
fn new_filter(predicate: Value, iterable: Value) -> PyResult<Gc<Filter>> {
    let predicate = if predicate == NONE { Value::EMPTY } else { predicate };
    Ok(new!(Filter { predicate: predicate, source: iterate(iterable)? }))
}

/// The first try is made here, so that a filter that rejects little costs no loop of its own.
#[traced]
fn advance_filter(this: Gc<Filter>) -> PyResult<Option<Value>> {
    let Some(item) = pull(this.source, family::FILTER)? else { return Ok(None) };
    let verdict = if this.predicate.is_empty() { Ok(item) } else { call1(this.predicate, item) };
    let Some(verdict) = unless_stopped(verdict)? else { return Ok(None) };
    if truth(verdict)? {
        return Ok(Some(item));
    }
    let Some(found) = unless_stopped(consume(Job::Find, this.source, Value::EMPTY, this.predicate))? else {
        return Ok(None);
    };
    Ok(present(found))
}

#[traced]
pub(super) fn iterate_calls(callable: Value, sentinel: Value) -> PyResult {
    if lookup_special(callable, Special::Call).is_none() {
        return Err(type_error("iter(v, w): v must be callable"));
    }
    Ok(Value::object(new!(CallableIterator { callable: callable, sentinel: sentinel })))
}

fn advance_calls(this: Gc<CallableIterator>) -> PyResult<Option<Value>> {
    let Some(callable) = present(this.callable.get()) else { return Ok(None) };
    if let Some(item) = unless_stopped(guard_recursion(|| call0(callable)))?
        && let Some(sentinel) = present(this.sentinel.get())
        && !equal(sentinel, item)?
    {
        return Ok(Some(item));
    }
    this.callable.set(Value::EMPTY);
    this.sentinel.set(Value::EMPTY);
    Ok(None)
}

fn reduce_enumerate(this: Value) -> PyResult {
    let parts: Gc<Enumerate> = from_argument(this)?;
    let count =
        binary(BinaryOp::Add, present(parts.offset).unwrap_or(Value::int(0)), Value::int(parts.count.get()))?;
    Ok(rebuilt_by_class(this, &[parts.source, count], None))
}

fn reduce_zip(this: Value) -> PyResult {
    let parts: Gc<Zip> = from_argument(this)?;
    Ok(rebuilt_by_class(this, parts.sources.as_slice(), parts.is_strict.get().then_some(TRUE)))
}

fn reduce_map(this: Value) -> PyResult {
    let parts: Gc<Mapped> = from_argument(this)?;
    let arguments = singleton_tuple(parts.function).try_concat(parts.sources.as_slice())?;
    Ok(rebuilt_by_class(this, arguments.as_slice(), parts.is_strict.get().then_some(TRUE)))
}

fn reduce_filter(this: Value) -> PyResult {
    let parts: Gc<Filter> = from_argument(this)?;
    Ok(rebuilt_by_class(this, &[present(parts.predicate).unwrap_or(NONE), parts.source], None))
}

pub(crate) const ENUMERATE: TypeDef = TypeDef::new(
    "enumerate",
    &[
        constructor!("enumerate(iterable, start=)", traced new_enumerate(iterable, start)).role(Role::Wraps),
        next!(traced advance_enumerate(this)),
        method!("__reduce__()", reduce_enumerate),
    ],
)
.subclassable()
.public();

pub(crate) const ZIP: TypeDef = TypeDef::new(
    "zip",
    &[
        constructor!("zip(*iterables, strict=)", new_zip, traced new_short_zip(first, second, third))
            .role(Role::Wraps),
        next!(traced advance_zip(this)),
        method!("__reduce__()", reduce_zip),
        method!("__setstate__(state, /)", |this: Gc<Zip>, is_strict: bool| this.is_strict.set(is_strict)),
    ],
)
.subclassable()
.public();

pub(crate) const MAP: TypeDef = TypeDef::new(
    "map",
    &[
        constructor!("map(*arguments, strict=)", new_map)
            .shown_as("(function, iterable, /, *iterables, strict=False)")
            .role(Role::Wraps),
        next!(traced advance_map(this)),
        method!("__reduce__()", reduce_map),
        method!("__setstate__(state, /)", |this: Gc<Mapped>, is_strict: bool| this.is_strict.set(is_strict)),
    ],
)
.subclassable()
.public();

pub(crate) const FILTER: TypeDef = TypeDef::new(
    "filter",
    &[
        constructor!("filter(function, iterable, /)", traced new_filter(predicate, iterable))
            .role(Role::Wraps),
        next!(traced advance_filter(this)),
        method!("__reduce__()", reduce_filter),
    ],
)
.subclassable()
.public();

pub(crate) const CALLABLE_ITERATOR: TypeDef = TypeDef::new(
    "callable_iterator",
    &[
        next!(advance_calls),
        method!("__reduce__()", |this: Gc<CallableIterator>| match present(this.callable.get()) {
            Some(callable) => rebuilt_by_builtin("iter", &[callable, this.sentinel.get()], None),
            None => rebuilt_by_builtin("iter", &[new_tuple(&[])], None),
        }),
    ],
);
