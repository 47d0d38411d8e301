//! Asynchronous generators, and the awaitables that run them.
//!
//! One [`Generator`] yields both the items and what the `await`s pass on, and where it stops tells which.

use crate::prelude::*;

#[derive(Object)]
#[object(family = family::ASYNC_GENERATOR)]
pub(crate) struct AsyncGenerator {
    pub generator: Gc<Generator>,
    /// The hook that was in force when it was first used, None if there was none, and empty until then.
    finaliser: Mut<Value>,
    /// An awaitable has begun to run it, and has not finished.
    is_running: Mut<bool>,
    is_closed: Mut<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
enum Errand {
    Send,
    Throw,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
enum Phase {
    Fresh,
    Begun,
    Done,
}

/// An awaitable that runs a generator to its next item.
#[derive(Object)]
#[object(family = family::ASYNC_SEND)]
pub(crate) struct AsyncSend {
    owner: Gc<AsyncGenerator>,
    errand: Errand,
    /// The value to send, or the tuple of the arguments of `athrow`.
    operand: Value,
    phase: Mut<Phase>,
}

/// What `athrow` and `aclose` give, which has a type of its own.
#[derive(Object)]
#[object(family = family::ASYNC_THROW)]
struct AsyncThrow {
    step: Gc<AsyncSend>,
}

#[traced]
pub(crate) fn new_async_generator(generator: Gc<Generator>) -> Value {
    Value::object(new!(AsyncGenerator {
        generator: generator,
        finaliser: Value::EMPTY,
        is_running: false,
        is_closed: false
    }))
}

/// An event loop may have asked to close it, as that can await.
pub(crate) fn finalise_async_generator(this: Gc<AsyncGenerator>) -> PyResult<()> {
    match this.finaliser.get() {
        _ if !this.generator.is_suspended() => Ok(()),
        hook if hook != NONE && !this.is_closed.get() => call1(hook, Value::object(this)).map(drop),
        _ => this.generator.close().map(drop),
    }
}

#[traced]
fn new_step(owner: Gc<AsyncGenerator>, errand: Errand, operand: Value) -> PyResult<Gc<AsyncSend>> {
    if owner.finaliser.get().is_empty() {
        let hooks = vm().async_generator_hooks.get();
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

#[traced]
impl AsyncSend {
    /// What the generator awaits is yielded, and its item is returned.
    pub fn resume(&self, sent: Value) -> PyResult<Resumed> {
        let is_first = self.phase.get() == Phase::Fresh;
        self.begin()?;
        self.conclude(self.owner.generator.resume(if is_first && sent == NONE { self.operand } else { sent }))
    }

    fn begin(&self) -> PyResult<()> {
        let phase = self.phase.get();
        if phase == Phase::Done || phase == Phase::Fresh && self.owner.is_running.get() {
            return Err(self.refuse());
        }
        self.phase.set(Phase::Begun);
        self.owner.is_running.set(true);
        Ok(())
    }

    #[opaque]
    #[cold]
    fn refuse(&self) -> Gc<Exception> {
        let was_done = self.phase.get() == Phase::Done;
        self.phase.set(Phase::Done);
        new_error(
            Exc::RuntimeError,
            match (was_done, self.errand) {
                (true, Errand::Send) => "cannot reuse already awaited __anext__()/asend()",
                (true, _) => "cannot reuse already awaited aclose()/athrow()",
                (false, Errand::Send) => "asynchronous generator is already running",
                (false, Errand::Throw) => "athrow(): asynchronous generator is already running",
                (false, Errand::Close) => "aclose(): asynchronous generator is already running",
            },
        )
    }

    /// Turns what the generator did into what this awaitable does.
    fn conclude(&self, outcome: PyResult<Resumed>) -> PyResult<Resumed> {
        let (owner, is_closing) = (self.owner, self.errand == Errand::Close);
        if matches!(outcome, Ok(Resumed::Yielded(_))) && owner.generator.is_delegating() {
            return outcome;
        }
        self.phase.set(Phase::Done);
        owner.is_running.set(false);
        let end = match outcome {
            Ok(Resumed::Yielded(_)) if is_closing => {
                return Err(new_error(Exc::RuntimeError, "async generator ignored GeneratorExit"));
            }
            Ok(Resumed::Yielded(item)) => return Ok(Resumed::Returned(item)),
            Ok(Resumed::Returned(_)) => bare_error(Exc::StopAsyncIteration),
            Err(error) if error.is(Exc::GeneratorExit) => error,
            Err(error) => return Err(error),
        };
        owner.is_closed.set(true);
        if is_closing { Ok(Resumed::Returned(NONE)) } else { Err(end) }
    }
}

impl AsyncSend {
    fn throw(&self, error: Gc<Exception>) -> PyResult<Resumed> {
        self.begin()?;
        self.conclude(self.owner.generator.throw(error))
    }

    /// `send` of an [`AsyncThrow`], whose first call throws.
    fn resume_throwing(&self, sent: Value) -> PyResult<Resumed> {
        let owner = self.owner;
        if self.phase.get() != Phase::Fresh || owner.is_running.get() {
            return self.resume(sent);
        }
        if owner.generator.is_finished() || owner.is_closed.get() {
            self.phase.set(Phase::Done);
            let is_over = owner.generator.is_finished();
            return if is_over {
                Ok(Resumed::Returned(NONE))
            } else {
                Err(bare_error(Exc::StopAsyncIteration))
            };
        }
        if sent != NONE {
            return Err(new_error(
                Exc::RuntimeError,
                "can't send non-None value to a just-started coroutine",
            ));
        }
        let Some(arguments) = self.operand.downcast::<Frozen<Value>>() else {
            owner.is_closed.set(true);
            return self.throw(bare_error(Exc::GeneratorExit));
        };
        self.throw(exception_to_throw(
            arguments.get(0),
            arguments.as_slice().get(1).copied(),
            arguments.as_slice().get(2).copied(),
        )?)
    }

    fn close(&self) -> PyResult<()> {
        if self.phase.get() == Phase::Done {
            return Ok(());
        }
        match self.throw(bare_error(Exc::GeneratorExit)) {
            Ok(Resumed::Yielded(_)) => Err(new_error(Exc::RuntimeError, "coroutine ignored GeneratorExit")),
            Err(error) if !error.is(Exc::GeneratorExit) && !error.is(Exc::StopAsyncIteration) => Err(error),
            _ => Ok(()),
        }
    }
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
