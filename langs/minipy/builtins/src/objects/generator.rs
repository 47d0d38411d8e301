//! The methods of generators.

use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::generator::{Generator, Resumed, exception_to_throw};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, bare_error, error_with, warn};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::values::{NONE, or_none};
use minipy_core::{getter, method, next};
use tracewright::{Gc, Str, Value, traced};

#[traced]
#[inline]
pub(super) fn item_or_stop(resumed: Resumed) -> PyResult {
    match resumed {
        Resumed::Yielded(item) => Ok(item),
        Resumed::Returned(result) if result == NONE => Err(bare_error(Exc::StopIteration)),
        Resumed::Returned(result) => Err(error_with(Exc::StopIteration, result)),
    }
}

#[traced]
#[inline]
fn next_of_generator(generator: Gc<Generator>) -> PyResult<Option<Value>> {
    match generator.resume(NONE)? {
        Resumed::Yielded(item) => Ok(Some(item)),
        Resumed::Returned(_) => Ok(None),
    }
}

#[traced]
pub(super) fn send_to_generator(generator: Gc<Generator>, sent: Value) -> PyResult {
    item_or_stop(generator.resume(sent)?)
}

/// `__next__`, which unlike a `for` loop must not lose the generator's result.
#[traced]
fn send_none(generator: Gc<Generator>) -> PyResult {
    send_to_generator(generator, NONE)
}

pub(super) fn throw_at_generator(
    generator: Gc<Generator>,
    raised: Value,
    value: Option<Value>,
    traceback: Option<Value>,
) -> PyResult {
    warn_of_three_arguments("throw", value)?;
    item_or_stop(generator.throw(exception_to_throw(raised, value, traceback)?)?)
}

pub(super) fn warn_of_three_arguments(method: &str, second: Option<Value>) -> PyResult<()> {
    let advice = "use the single-arg signature instead.";
    let message = || format!("the (type, exc, tb) signature of {method}() is deprecated, {advice}");
    second.map_or(Ok(()), |_| warn(Exc::DeprecationWarning, &message()))
}

type G = Gc<Generator>;

pub(crate) const GENERATOR: TypeDef = TypeDef::new(
    "generator",
    &[
        next!(traced next_of_generator(generator)),
        method!("__next__()", traced send_none(generator)),
        method!("send(value, /)", traced send_to_generator(generator, value)),
        method!("throw(typ, val=, tb=, /)", throw_at_generator),
        method!("close()", |g: G| g.close()),
        method!("__repr__()", |g: G| g.describe(Value::object(g))),
        GENERIC,
        getter!("__name__", |g: G| g.name(), |g: G, name: Gc<Str>| g.rename(Some(name), None)),
        getter!("__qualname__", |g: G| g.qualified_name(), |g: G, name: Gc<Str>| g.rename(None, Some(name))),
        getter!("gi_code", |g: G| g.code),
        getter!("gi_frame", |g: G| or_none(g.frame())),
        getter!("gi_running", |g: G| g.is_running()),
        getter!("gi_suspended", |g: G| g.is_suspended()),
        getter!("gi_yieldfrom", |g: G| g.delegate().unwrap_or(NONE)),
    ],
);
