//! Coroutines, and the protocols of `await` and `async for`.
//!
//! A coroutine wraps a [`Generator`]. So does an `AsyncGenerator`.

use tracewright::{Gc, Object, Value, Vector, callers, heap, new, opaque, traced};

use crate::error;
use crate::interpreter::code::Code;
use crate::objects::async_generator::{AsyncSend, new_async_generator};
use crate::objects::generator::Generator;
use crate::protocol::calls::{call_special0, call1, lookup_special};
use crate::protocol::iteration::iterate;
use crate::runtime::errors::{PyResult, type_error, type_error_about};
use crate::runtime::family;
use crate::runtime::lazy::library;
use crate::runtime::special::Special;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, new_tuple};

#[derive(Object)]
#[object(family = family::COROUTINE)]
pub struct Coroutine {
    pub generator: Gc<Generator>,
    /// `cr_origin`.
    pub origin: Value,
    /// It was made to await a finaliser, which warns if nothing has started it.
    is_watched: bool,
}

/// Spares the collector the finaliser of a coroutine that is about to start.
#[traced]
#[inline(always)]
pub fn note_start(coroutine: Gc<Coroutine>) {
    if coroutine.is_watched {
        heap::cancel_finaliser(Value::object(coroutine));
    }
}

/// What calling `code` gives, once its frame is suspended in `generator`. `is_awaited` says that the result goes
/// straight into an `await`.
#[traced]
#[inline]
pub(crate) fn suspended_call(code: Gc<Code>, generator: Gc<Generator>, is_awaited: bool) -> Value {
    if !code.is_generator {
        return new_coroutine(generator, is_awaited);
    }
    if !code.is_async {
        return Value::object(generator);
    }
    let object = new_async_generator(generator);
    generator.wrapper.set(object);
    if code.has_handlers {
        heap::finalise_later(object);
    }
    object
}

#[traced]
#[inline(never)]
fn new_coroutine(generator: Gc<Generator>, is_awaited: bool) -> Value {
    let depth = vm().origin_depth.get();
    let origin = if depth == 0 { NONE } else { origin_of_call(depth) };
    let coroutine =
        Value::object(new!(Coroutine { generator: generator, origin: origin, is_watched: !is_awaited }));
    // One that is awaited at once needs no warning, and a trace can then avoid allocating it.
    if !is_awaited {
        generator.wrapper.set(coroutine);
        heap::finalise_later(coroutine);
    }
    coroutine
}

/// The object by which the program knows a generator's frame. A coroutine that was awaited at once gets a second one.
pub(crate) fn wrapper_of(generator: Gc<Generator>) -> Value {
    if generator.code.is_async && generator.wrapper.get().is_empty() {
        generator.wrapper.set(Value::object(new!(Coroutine {
            generator: generator,
            origin: NONE,
            is_watched: false
        })));
    }
    crate::runtime::values::present(generator.wrapper.get()).unwrap_or(Value::object(generator))
}

#[opaque]
#[cold]
fn origin_of_call(depth: usize) -> Value {
    let places = Vector::new();
    for caller in callers().take(depth) {
        let Some(code) = caller.code.downcast::<Code>() else { continue };
        let line = code.compiled().positions[caller.position as usize].line;
        places.push(new_tuple(&[
            Value::object(code.file),
            Value::int(line.into()),
            Value::object(code.name),
        ]));
    }
    Value::object(places.to_frozen())
}

/// Warns of a coroutine that has died, if nothing ever started it.
pub(super) fn finalise_coroutine(coroutine: Gc<Coroutine>) -> PyResult<()> {
    if coroutine.generator.is_fresh() {
        call1(library("warnings", "_warn_unawaited_coroutine")?, Value::object(coroutine))?;
    }
    Ok(())
}

/// What `async with` delegates to, for the result of `__aenter__` or else of `__aexit__`.
#[traced]
pub(crate) fn context_awaitable(value: Value, is_entering: bool) -> PyResult {
    if value.is::<Coroutine>() || value.is::<Generator>() || lookup_special(value, Special::Await).is_some() {
        return awaitable_of(value);
    }
    Err(type_error_about(
        if is_entering {
            "'async with' received an object from __aenter__ that does not implement __await__: {}"
        } else {
            "'async with' received an object from __aexit__ that does not implement __await__: {}"
        },
        value,
    ))
}

/// What `yield from value` delegates to.
#[traced]
#[inline]
pub(crate) fn delegate_of(code: Gc<Code>, value: Value) -> PyResult {
    if !value.is::<Coroutine>() {
        iterate(value)
    } else if code.is_awaitable.get() {
        Ok(value)
    } else {
        Err(type_error("cannot 'yield from' a coroutine object in a non-coroutine generator"))
    }
}

/// What `await value` delegates to.
#[traced]
#[inline]
pub(crate) fn awaitable_of(value: Value) -> PyResult {
    match value.downcast::<Coroutine>() {
        Some(coroutine) if coroutine.generator.is_fresh() => {
            note_start(coroutine);
            Ok(value)
        }
        _ if value.is::<AsyncSend>() => Ok(value),
        _ => other_awaitable(value),
    }
}

#[opaque]
fn other_awaitable(value: Value) -> PyResult {
    let is_legacy = |value: Value| value.downcast::<Generator>().is_some_and(|it| it.code.is_awaitable.get());
    if let Some(coroutine) = value.downcast::<Coroutine>() {
        if coroutine.generator.delegate().is_some() {
            return Err(error!(RuntimeError, "coroutine is being awaited already"));
        }
        return Ok(value);
    }
    if is_legacy(value) {
        return Ok(value);
    }
    match call_special0(value, Special::Await)? {
        None => Err(type_error_about("'{}' object can't be awaited", value)),
        Some(result) if result.is::<Coroutine>() || is_legacy(result) => {
            Err(type_error("__await__() returned a coroutine"))
        }
        Some(result) if lookup_special(result, Special::Next).is_none() => {
            Err(type_error_about("__await__() returned non-iterator of type '{}'", result))
        }
        Some(iterator) => Ok(iterator),
    }
}

#[traced]
pub(crate) fn async_iterate(iterable: Value) -> PyResult {
    match call_special0(iterable, Special::AIter)? {
        None => {
            Err(type_error_about("'async for' requires an object with __aiter__ method, got {}", iterable))
        }
        Some(iterator) if lookup_special(iterator, Special::ANext).is_none() => Err(type_error_about(
            "'async for' received an object from __aiter__ that does not implement __anext__: {}",
            iterator,
        )),
        Some(iterator) => Ok(iterator),
    }
}

/// What a round of `async for` delegates to.
#[traced]
pub(crate) fn async_next(iterator: Value) -> PyResult {
    let Some(step) = call_special0(iterator, Special::ANext)? else {
        return Err(type_error_about(
            "'async for' requires an iterator with __anext__ method, got {}",
            iterator,
        ));
    };
    match awaitable_of(step) {
        Ok(awaitable) => Ok(awaitable),
        Err(cause) => {
            let error = type_error_about("'async for' received an invalid object from __anext__: {}", step);
            error.set_cause(Some(cause));
            Err(error)
        }
    }
}
