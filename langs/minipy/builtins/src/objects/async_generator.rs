//! The methods of asynchronous generators, and of the awaitables that run them.

use minipy_core::objects::async_generator::{AsyncGenerator, AsyncSend, Errand, Phase};
use minipy_core::objects::generator::exception_to_throw;
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::bootstrap::itself;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::values::{NONE, new_tuple, or_none};
use minipy_core::threads::current_thread;
use minipy_core::{getter, method};
use tracewright::{Gc, Object, Str, Value, new, traced};

use crate::objects::generator::{item_or_stop, warn_of_three_arguments};

/// What `athrow` and `aclose` give, which has a type of its own.
#[derive(Object)]
#[object(family = family::ASYNC_THROW)]
struct AsyncThrow {
    step: Gc<AsyncSend>,
}

#[traced]
fn new_step(owner: Gc<AsyncGenerator>, errand: Errand, operand: Value) -> PyResult<Gc<AsyncSend>> {
    if owner.finaliser.get().is_empty() {
        let hooks = current_thread().async_generator_hooks.get();
        owner.finaliser.set(hooks.get(1));
        if hooks.get(0) != NONE {
            call1(hooks.get(0), Value::object(owner))?;
        }
    }
    Ok(new!(AsyncSend { owner: owner, errand: errand, operand: operand, phase: Phase::Fresh }))
}

#[traced]
fn next_step(owner: Gc<AsyncGenerator>) -> PyResult<Gc<AsyncSend>> {
    new_step(owner, Errand::Send, NONE)
}

#[traced]
fn sending_step(owner: Gc<AsyncGenerator>, value: Value) -> PyResult<Gc<AsyncSend>> {
    new_step(owner, Errand::Send, value)
}

fn throwing_step(owner: Gc<AsyncGenerator>, errand: Errand, operand: Value) -> PyResult<Gc<AsyncThrow>> {
    Ok(new!(AsyncThrow { step: new_step(owner, errand, operand)? }))
}

type Optional = Option<Value>;

fn throw_at(step: Gc<AsyncSend>, raised: Value, value: Optional, traceback: Optional) -> PyResult {
    warn_of_three_arguments("throw", value)?;
    item_or_stop(step.throw(exception_to_throw(raised, value, traceback)?)?)
}

type A = Gc<AsyncGenerator>;

pub(crate) const ASYNC_GENERATOR: TypeDef = TypeDef::new(
    "async_generator",
    &[
        GENERIC,
        method!("__aiter__()", traced itself(this)),
        method!("__anext__()", traced next_step(owner)),
        method!("asend(value, /)", traced sending_step(owner, value)),
        method!("athrow(typ, val=, tb=, /)", |a: A, raised: Value, value: Optional, traceback: Optional| {
            warn_of_three_arguments("athrow", value)?;
            throwing_step(
                a,
                Errand::Throw,
                new_tuple(&[raised, value.unwrap_or(NONE), traceback.unwrap_or(NONE)]),
            )
        }),
        method!("aclose()", |a: A| throwing_step(a, Errand::Close, NONE)),
        method!("__repr__()", |a: A| a.generator.describe(Value::object(a))),
        getter!("__name__", |a: A| a.generator.name(), |a: A, name: Gc<Str>| a
            .generator
            .rename(Some(name), None)),
        getter!("__qualname__", |a: A| a.generator.qualified_name(), |a: A, name: Gc<Str>| {
            a.generator.rename(None, Some(name))
        }),
        getter!("ag_code", |a: A| a.generator.code),
        getter!("ag_frame", |a: A| or_none(a.generator.frame())),
        getter!("ag_running", |a: A| a.is_running.get()),
        getter!("ag_suspended", |a: A| a.generator.is_suspended()),
        getter!("ag_await", |a: A| a.generator.delegate().unwrap_or(NONE)),
    ],
);

type S = Gc<AsyncSend>;

pub(crate) const ASYNC_SEND: TypeDef = TypeDef::new(
    "async_generator_asend",
    &[
        method!("__await__()", traced itself(this)),
        method!("__iter__()", traced itself(this)),
        method!("__next__()", |step: S| item_or_stop(step.resume(NONE)?)),
        method!("send(value, /)", |step: S, sent: Value| item_or_stop(step.resume(sent)?)),
        method!("throw(typ, val=, tb=, /)", throw_at),
        method!("close()", |step: S| step.close()),
    ],
);

type T = Gc<AsyncThrow>;

pub(crate) const ASYNC_THROW: TypeDef = TypeDef::new(
    "async_generator_athrow",
    &[
        method!("__await__()", traced itself(this)),
        method!("__iter__()", traced itself(this)),
        method!("__next__()", |t: T| item_or_stop(t.step.resume_throwing(NONE)?)),
        method!("send(value, /)", |t: T, sent: Value| item_or_stop(t.step.resume_throwing(sent)?)),
        method!("throw(typ, val=, tb=, /)", |t: T, raised: Value, value: Optional, traceback: Optional| {
            throw_at(t.step, raised, value, traceback)
        }),
        method!("close()", |t: T| t.step.close()),
    ],
);
