//! The built-in functions on containers and iterators.

use minipy_compiler::CompareOp;
use minipy_core::containers::consumers::{Job, consume};
use minipy_core::containers::list::sorting::sort_list;
use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::set::set_in;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{attribute, call_special0, call_with};
use minipy_core::protocol::comparisons::{hash, test};
use minipy_core::protocol::conversions::{length, repr};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, present};
use minipy_core::{error, function};
use tracewright::{Args, Frozen, Gc, Value, traced};

use crate::functions::adapters::iterate_calls;

#[traced]
#[inline]
fn builtin_iter(source: Value, sentinel: Value) -> PyResult {
    if sentinel.is_empty() { iterate(source) } else { iterate_calls(source, sentinel) }
}

#[traced]
#[inline]
fn builtin_next(iterator: Value, default: Value) -> PyResult {
    if default.is_empty() {
        // Calling the method keeps the StopIteration that it raises, which may carry a value.
        return match call_special0(iterator, Special::Next)? {
            Some(item) => Ok(item),
            None => Err(type_error_about("'{}' object is not an iterator", iterator)),
        };
    }
    Ok(next(iterator)?.unwrap_or(default))
}

#[traced]
fn sum(iterable: Value, start: Value) -> PyResult {
    if start.is_empty()
        && let Some(list) = iterable.downcast::<List>()
        && let Some(total) = list.unboxed_sum()
    {
        return Ok(total);
    }
    let iterator = iterate(iterable)?;
    match plain(start).family() {
        family::STR => Err(type_error("sum() can't sum strings [use ''.join(seq) instead]")),
        family::BYTE_ARRAY => Err(type_error("sum() can't sum bytearray [use b''.join(seq) instead]")),
        family::BYTES => Err(type_error("sum() can't sum bytes [use b''.join(seq) instead]")),
        _ => consume(Job::Sum, iterator, present(start).unwrap_or(Value::int(0)), Value::EMPTY),
    }
}

#[traced]
fn any(iterable: Value) -> PyResult {
    consume(Job::Any, iterate(iterable)?, FALSE, Value::EMPTY)
}

#[traced]
fn all(iterable: Value) -> PyResult {
    consume(Job::All, iterate(iterable)?, TRUE, Value::EMPTY)
}

/// `key` and `default` may be empty.
#[traced]
fn best_item(job: Job, iterable: Value, key: Value, default: Value) -> PyResult {
    if key.is_empty()
        && let Some(list) = iterable.downcast::<List>()
        && let Some(best) = list.unboxed_extreme(job == Job::Greatest)
    {
        return Ok(best);
    }
    if key.is_empty()
        && matches!(iterable.family(), family::SET | family::FROZEN_SET)
        && let Some(best) = set_in(iterable).and_then(|set| set.extreme_int(job == Job::Greatest))
    {
        return Ok(Value::int(best));
    }
    match present(consume(job, iterate(iterable)?, default, key)?) {
        Some(best) => Ok(best),
        None if job == Job::Least => Err(value_error("min() iterable argument is empty")),
        None => Err(value_error("max() iterable argument is empty")),
    }
}

/// Between ints there is no branch, so a trace does not split on which of them wins.
#[traced]
#[inline(always)]
fn better(job: Job, best: Value, rival: Value) -> PyResult {
    if let (Some(a), Some(b)) = (best.as_int(), rival.as_int()) {
        return Ok(Value::int(if job == Job::Least { a.min(b) } else { a.max(b) }));
    }
    let op = if job == Job::Least { CompareOp::Lt } else { CompareOp::Gt };
    Ok(if test(op, rival, best)? { rival } else { best })
}

#[traced]
#[inline(always)]
fn best_of_few(job: Job, first: Value, second: Value, third: Value) -> PyResult {
    if second.is_empty() {
        return best_item(job, first, Value::EMPTY, Value::EMPTY);
    }
    let best = better(job, first, second)?;
    if third.is_empty() { Ok(best) } else { better(job, best, third) }
}

#[traced]
fn least_of_few(first: Value, second: Value, third: Value) -> PyResult {
    best_of_few(Job::Least, first, second, third)
}

#[traced]
fn greatest_of_few(first: Value, second: Value, third: Value) -> PyResult {
    best_of_few(Job::Greatest, first, second, third)
}

fn best_in_general(job: Job, first: Value, rest: Args, key: Value, default: Value) -> PyResult {
    let key = if key == NONE { Value::EMPTY } else { key };
    if rest.is_empty() {
        return best_item(job, first, key, default);
    }
    if !default.is_empty() {
        let name = if job == Job::Least { "min" } else { "max" };
        return Err(error!(
            TypeError,
            "Cannot specify a default for {name}() with multiple positional arguments"
        ));
    }
    let items = Frozen::from_fn(1 + rest.len(), |nth| if nth == 0 { first } else { rest.get(nth - 1) });
    best_item(job, Value::object(items), key, default)
}

fn sorted(arguments: Args, keywords: Keywords) -> PyResult<Gc<List>> {
    if arguments.len() != 1 {
        return Err(error!(TypeError, "sorted expected 1 argument, got {}", arguments.len()));
    }
    let list = to_list(arguments.get(0))?;
    if keywords.is_empty() {
        sort_list(list, None, false)?;
    } else {
        call_with(attribute(Value::object(list), "sort")?, Args::NONE, keywords)?;
    }
    Ok(list)
}

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("len(obj, /)", traced length(value)),
    function!("repr(obj, /)", traced repr(value)),
    function!("hash(obj, /)", traced hash(value)),
    function!("iter(object, sentinel=, /)", traced builtin_iter(source, sentinel))
        .overloaded()
        .role(Role::Wraps),
    function!("next(iterator, default=, /)", traced builtin_next(iterator, default))
        .overloaded()
        .role(Role::Drains),
    function!("sum(iterable, /, start=)", traced sum(iterable, start)).role(Role::Drains),
    function!("any(iterable, /)", traced any(iterable)).role(Role::Drains),
    function!("all(iterable, /)", traced all(iterable)).role(Role::Drains),
    function!(
        "min(first, /, *rest, key=, default=)",
        |first, rest, key, default| best_in_general(Job::Least, first, rest, key, default),
        traced least_of_few(first, second, third)
    )
    .overloaded()
    .role(Role::DrainsIfAlone),
    function!(
        "max(first, /, *rest, key=, default=)",
        |first, rest, key, default| best_in_general(Job::Greatest, first, rest, key, default),
        traced greatest_of_few(first, second, third)
    )
    .overloaded()
    .role(Role::DrainsIfAlone),
    function!("sorted(*args, **kwargs)", sorted)
        .shown_as("(iterable, /, *, key=None, reverse=False)")
        .role(Role::Drains),
];
