//! Asynchronous generators, and the awaitables that run them.
//!
//! One [`Generator`] yields both the items and what the `await`s pass on, and where it stops tells which.

use tracewright::{Frozen, Gc, Mut, Object, Traced, Value, new, traced};

use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::generator::{Generator, Resumed, exception_to_throw};
use crate::protocol::calls::call1;
use crate::runtime::errors::{PyResult, bare_error, new_error};
use crate::runtime::family;
use crate::runtime::values::NONE;

#[derive(Object)]
#[object(family = family::ASYNC_GENERATOR)]
pub struct AsyncGenerator {
    pub generator: Gc<Generator>,
    /// The hook that was in force when it was first used, None if there was none, and empty until then.
    pub finaliser: Mut<Value>,
    /// An awaitable has begun to run it, and has not finished.
    pub is_running: Mut<bool>,
    is_closed: Mut<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Errand {
    Send,
    Throw,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Phase {
    Fresh,
    Begun,
    Done,
}

/// An awaitable that runs a generator to its next item.
#[derive(Object)]
#[object(family = family::ASYNC_SEND)]
pub struct AsyncSend {
    pub owner: Gc<AsyncGenerator>,
    pub errand: Errand,
    /// The value to send, or the tuple of the arguments of `athrow`.
    pub operand: Value,
    pub phase: Mut<Phase>,
}

#[traced]
pub(super) fn new_async_generator(generator: Gc<Generator>) -> Value {
    Value::object(new!(AsyncGenerator {
        generator: generator,
        finaliser: Value::EMPTY,
        is_running: false,
        is_closed: false
    }))
}

/// An event loop may have asked to close it, as that can await.
pub(super) fn finalise_async_generator(this: Gc<AsyncGenerator>) -> PyResult<()> {
    match this.finaliser.get() {
        _ if !this.generator.is_suspended() => Ok(()),
        hook if hook != NONE && !this.is_closed.get() => call1(hook, Value::object(this)).map(drop),
        _ => this.generator.close().map(drop),
    }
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
    pub fn throw(&self, error: Gc<Exception>) -> PyResult<Resumed> {
        self.begin()?;
        self.conclude(self.owner.generator.throw(error))
    }

    /// `send` of an `AsyncThrow`, whose first call throws.
    pub fn resume_throwing(&self, sent: Value) -> PyResult<Resumed> {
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

    pub fn close(&self) -> PyResult<()> {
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
