//! The tools that make items up, or pass on those of other iterators. A spent source is dropped.

use minipy_compiler::BinaryOp;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::{call2, lookup_special};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, pair, present, repr_text, type_name};
use minipy_core::{class_method, constructor, method, next};
use tracewright::{Args, Array, Buffer, Frozen, Gc, Mut, Object, Value, new, opaque, stack_is_low, traced};

use crate::catalogue;
use crate::itertools::tool;

/// Tools may nest without limit, and none of them starts a frame.
#[traced]
#[inline(always)]
pub(super) fn pull(source: Value) -> PyResult<Option<Value>> {
    if stack_is_low() { pull_with_care(source) } else { next(source) }
}

#[opaque]
#[cold]
fn pull_with_care(source: Value) -> PyResult<Option<Value>> {
    guard_recursion(|| next(source))
}

#[derive(Object)]
#[object(family = catalogue::COUNT)]
struct Count {
    upcoming: Mut<Value>,
    step: Value,
}

fn new_count(start: Option<Value>, step: Option<Value>) -> PyResult<Gc<Count>> {
    let number = |given: Option<Value>, default| {
        let value = given.unwrap_or(Value::int(default));
        let converts = [Special::Index, Special::Int, Special::Float]
            .iter()
            .any(|&name| lookup_special(value, name).is_some());
        if converts || plain(value).family() == family::COMPLEX {
            Ok(value)
        } else {
            Err(type_error("a number is required"))
        }
    };
    let (start, step) = (number(start, 0)?, number(step, 1)?);
    let start = exact_int(start).filter(|_| exact_int(step) == Some(Value::int(1))).unwrap_or(start);
    Ok(new!(Count { upcoming: start, step: step }))
}

#[traced]
fn advance_count(this: Gc<Count>) -> PyResult<Option<Value>> {
    let number = this.upcoming.get();
    this.upcoming.set(binary(BinaryOp::Add, number, this.step)?);
    Ok(Some(number))
}

fn describe_count(this: Value) -> PyResult<String> {
    let count: Gc<Count> = from_argument(this)?;
    let step = if exact_int(count.step) == Some(Value::int(1)) {
        String::new()
    } else {
        format!(", {}", repr_text(count.step)?)
    };
    Ok(format!("{}({}{step})", type_name(this), repr_text(count.upcoming.get())?))
}

pub(crate) const COUNT: TypeDef = tool(
    "count",
    &[
        constructor!("count(start=, step=)", new_count),
        next!(traced advance_count(this)),
        method!("__repr__()", describe_count),
    ],
);

#[derive(Object)]
#[object(family = catalogue::REPEAT)]
struct Repeat {
    item: Value,
    /// Negative for no end.
    left: Mut<i64>,
}

#[traced]
fn new_repeat(item: Value, times: Option<i64>) -> Gc<Repeat> {
    let left = match times {
        Some(times) => times.max(0),
        None => -1,
    };
    new!(Repeat { item: item, left: left })
}

#[traced]
fn advance_repeat(this: Gc<Repeat>) -> Option<Value> {
    let left = this.left.get();
    if left > 0 {
        this.left.set(left - 1);
    }
    if left == 0 { None } else { Some(this.item) }
}

fn describe_repeat(this: Value) -> PyResult<String> {
    let repeat: Gc<Repeat> = from_argument(this)?;
    let times = if repeat.left.get() < 0 { String::new() } else { format!(", {}", repeat.left.get()) };
    Ok(format!("{}({}{times})", type_name(this), repr_text(repeat.item)?))
}

pub(crate) const REPEAT: TypeDef = tool(
    "repeat",
    &[
        constructor!("repeat(object, times=)", traced new_repeat(item, times)).overloaded(),
        next!(traced advance_repeat(this)),
        method!("__repr__()", describe_repeat),
        method!("__length_hint__()", |this: Gc<Repeat>| {
            usize::try_from(this.left.get()).map_err(|_| type_error("len() of unsized object"))
        }),
    ],
);

#[derive(Object)]
#[object(family = catalogue::CHAIN)]
struct Chain {
    sources: Mut<Value>,
    current: Mut<Value>,
}

fn new_chain(class: Gc<Class>, iterables: Value) -> PyResult {
    let chain = Value::object(new!(Chain { sources: iterate(iterables)?, current: Value::EMPTY }));
    Ok(if class.is_builtin { chain } else { derive_from(class, chain) })
}

#[traced]
fn advance_chain(this: Gc<Chain>) -> PyResult<Option<Value>> {
    if let Some(current) = present(this.current.get())
        && let Some(item) = pull(current)?
    {
        return Ok(Some(item));
    }
    change_source(this)
}

/// The first item of the next source that has one.
#[opaque]
fn change_source(this: Gc<Chain>) -> PyResult<Option<Value>> {
    loop {
        this.current.set(Value::EMPTY);
        let Some(sources) = present(this.sources.get()) else { return Ok(None) };
        let source = pull(sources).and_then(|source| source.map(iterate).transpose());
        let Ok(Some(source)) = source else {
            this.sources.set(Value::EMPTY);
            return source;
        };
        this.current.set(source);
        if let Some(item) = pull(source)? {
            return Ok(Some(item));
        }
        check_interrupt()?;
    }
}

pub(crate) const CHAIN: TypeDef = tool(
    "chain",
    &[
        constructor!("chain(*iterables)", |all| new_chain(
            builtin_class(catalogue::CHAIN),
            Value::object(Frozen::of(all))
        ))
        .role(Role::Wraps),
        class_method!("from_iterable(iterable, /)", new_chain),
        next!(traced advance_chain(this)),
        GENERIC,
    ],
);

#[derive(Object)]
#[object(family = catalogue::ISLICE)]
struct Islice {
    source: Mut<Value>,
    taken: Mut<i64>,
    /// The position of the next item to give.
    wanted: Mut<i64>,
    stop: i64,
    step: i64,
}

fn new_islice(
    iterable: Value,
    first: Value,
    stop: Option<Value>,
    step: Option<Value>,
) -> PyResult<Gc<Islice>> {
    let bound = |bound: Value, default, least, complaint| match bound {
        NONE => Ok(default),
        _ => index(bound).ok().filter(|&number| number >= least).ok_or_else(|| value_error(complaint)),
    };
    let (start, stop) = stop.map_or((NONE, first), |stop| (first, stop));
    let stop = bound(
        stop,
        i64::MAX,
        0,
        "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
    )?;
    let start =
        bound(start, 0, 0, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
    let step = bound(step.unwrap_or(NONE), 1, 1, "Step for islice() must be a positive integer or None.")?;
    Ok(new!(Islice { source: iterate(iterable)?, taken: 0, wanted: start, stop: stop, step: step }))
}

#[traced]
fn advance_islice(this: Gc<Islice>) -> PyResult<Option<Value>> {
    let Some(source) = present(this.source.get()) else { return Ok(None) };
    let item = take_wanted(this, source);
    if !matches!(item, Ok(Some(_))) {
        this.source.set(Value::EMPTY);
    }
    item
}

#[traced]
fn take_wanted(this: Gc<Islice>, source: Value) -> PyResult<Option<Value>> {
    let wanted = this.wanted.get();
    if (this.taken.get() < wanted && !skip(this, source)?) || wanted >= this.stop {
        return Ok(None);
    }
    this.taken.set(wanted + 1);
    this.wanted.set(wanted + this.step.min(this.stop - wanted));
    pull(source)
}

/// Says whether the source lasted.
#[opaque]
fn skip(this: Gc<Islice>, source: Value) -> PyResult<bool> {
    for _ in this.taken.get()..this.wanted.get() {
        if pull(source)?.is_none() {
            return Ok(false);
        }
        check_interrupt()?;
    }
    Ok(true)
}

pub(crate) const ISLICE: TypeDef = tool(
    "islice",
    &[
        constructor!("islice(iterable, start, stop=, step=, /)", new_islice).overloaded().role(Role::Wraps),
        next!(traced advance_islice(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::ACCUMULATE)]
struct Accumulate {
    source: Value,
    /// None to add.
    function: Value,
    total: Mut<Value>,
    /// The total is the initial value, and has yet to be given.
    is_pending: Mut<bool>,
}

fn new_accumulate(iterable: Value, function: Option<Value>, initial: Value) -> PyResult<Gc<Accumulate>> {
    let total = if initial == NONE { Value::EMPTY } else { initial };
    let (source, function) = (iterate(iterable)?, function.unwrap_or(NONE));
    Ok(new!(Accumulate { source: source, function: function, total: total, is_pending: !total.is_empty() }))
}

#[traced]
fn advance_accumulate(this: Gc<Accumulate>) -> PyResult<Option<Value>> {
    if this.is_pending.get() {
        this.is_pending.set(false);
        return Ok(Some(this.total.get()));
    }
    let Some(item) = pull(this.source)? else { return Ok(None) };
    let total = match present(this.total.get()) {
        None => item,
        Some(total) if this.function == NONE => binary(BinaryOp::Add, total, item)?,
        Some(total) => match call2(this.function, total, item) {
            Err(error) if error.is(Exc::StopIteration) => return Ok(None),
            result => result?,
        },
    };
    this.total.set(total);
    Ok(Some(total))
}

pub(crate) const ACCUMULATE: TypeDef = tool(
    "accumulate",
    &[
        constructor!("accumulate(iterable, func=, *, initial=)", new_accumulate).role(Role::Wraps),
        next!(traced advance_accumulate(this)),
    ],
);

#[derive(Object)]
#[object(family = catalogue::ZIP_LONGEST)]
struct ZipLongest {
    sources: Gc<Array<Value>>,
    filler: Value,
    active: Mut<usize>,
}

fn new_zip_longest(iterables: Args, filler: Option<Value>) -> PyResult<Gc<ZipLongest>> {
    let sources = Array::new(iterables.len());
    for nth in 0..iterables.len() {
        sources.set(nth, iterate(iterables.get(nth))?);
    }
    Ok(new!(ZipLongest { sources: sources, filler: filler.unwrap_or(NONE), active: iterables.len() }))
}

/// The next item of one source or the filler, unless all are spent. An exception ends them all.
#[traced]
fn column(this: Gc<ZipLongest>, nth: usize) -> PyResult<Option<Value>> {
    if this.active.get() == 0 {
        return Ok(None);
    }
    let Some(source) = present(this.sources.get(nth)) else { return Ok(Some(this.filler)) };
    let item = pull(source);
    if let Ok(Some(item)) = item {
        return Ok(Some(item));
    }
    this.sources.set(nth, Value::EMPTY);
    this.active.set(if item.is_ok() { this.active.get().saturating_sub(1) } else { 0 });
    if this.active.get() == 0 { item } else { Ok(Some(this.filler)) }
}

#[traced]
fn advance_zip_longest(this: Gc<ZipLongest>) -> PyResult<Option<Value>> {
    if this.sources.len() != 2 {
        return any_row(this);
    }
    let Some(first) = column(this, 0)? else { return Ok(None) };
    let Some(second) = column(this, 1)? else { return Ok(None) };
    Ok(Some(pair(first, second)))
}

#[opaque]
fn any_row(this: Gc<ZipLongest>) -> PyResult<Option<Value>> {
    let row = Buffer::with_capacity(this.sources.len());
    for nth in 0..this.sources.len() {
        let Some(item) = column(this, nth)? else { return Ok(None) };
        row.push(item);
    }
    Ok((!row.is_empty()).then(|| Value::object(Frozen::copy_of(row, 0..row.len()))))
}

pub(crate) const ZIP_LONGEST: TypeDef = tool(
    "zip_longest",
    &[
        constructor!("zip_longest(*iterables, fillvalue=)", new_zip_longest).role(Role::Wraps),
        next!(traced advance_zip_longest(this)),
    ],
);
