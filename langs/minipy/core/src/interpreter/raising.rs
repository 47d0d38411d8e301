//! Raising exceptions, and finding their handlers.

use minipy_compiler::Reg;
use tracewright::tools::{any_is_attached, follows_steps};
use tracewright::{Flow, Gc, Slots, Value, traced};

use crate::interpreter::code::Code;
use crate::interpreter::step::Activation;
use crate::objects::exception::{Exception, exception_from, to_exception};
use crate::objects::exception_types::Exc;
use crate::objects::frame::view_for_traceback;
use crate::runtime::errors::{PyResult, bare_error, error_with, new_error};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, or_none};
use crate::tracing::event;
use crate::tracing::inspection::report_exception;

#[traced]
impl Activation {
    /// Handles an exception that the instruction at `pc` raised.
    #[inline(always)]
    pub(crate) fn raise_at(&mut self, pc: u32, error: Gc<Exception>) -> Flow<PyResult> {
        let handler = self.leave_for_handler(pc);
        error.chain_to_handled();
        if !self.code.is_hidden {
            let view = match self.view() {
                Some(view) => view,
                None => view_for_traceback(self.code),
            };
            self.set_view(view);
            error.add_frame(view, pc);
            if any_is_attached() {
                report_exception(self.code, pc, error);
            }
        }
        self.go_to(handler, pc, event::RAISE, error)
    }

    /// A bare `raise`. It adds no entry to the traceback, but the frame has come to its line.
    #[inline(always)]
    pub(super) fn raise_again(&mut self, error: Gc<Exception>) -> Flow<PyResult> {
        if let Some(view) = self.view() {
            view.pc.set(self.pc - 1);
        }
        self.unwind_from(self.pc - 1, error)
    }

    /// Passes an exception on from the instruction at `pc`, with no new entry in its traceback.
    #[inline(always)]
    pub(super) fn unwind_from(&mut self, pc: u32, error: Gc<Exception>) -> Flow<PyResult> {
        let handler = self.leave_for_handler(pc);
        self.go_to(handler, pc, event::RERAISE, error)
    }

    /// Ends the loops that an exception at `pc` leaves, and gives its handler.
    #[inline(always)]
    fn leave_for_handler(&self, pc: u32) -> Option<(u32, Reg)> {
        let handler = self.code.handler_at(pc);
        self.release_from(match handler {
            Some((_, register)) => register,
            None => 0,
        });
        handler
    }

    #[inline(always)]
    fn go_to(
        &mut self,
        handler: Option<(u32, Reg)>,
        pc: u32,
        event: u32,
        error: Gc<Exception>,
    ) -> Flow<PyResult> {
        let error =
            if follows_steps() { Activation::report_raise(*self, handler, pc, event, error) } else { error };
        let Some((target, register)) = handler else { return self.finish(Err(error)) };
        catch_in(self.code, self.slots, register, error);
        self.pc = target;
        Flow::Next
    }

    /// Tells any tools of an exception, and of where it goes. Gives the one to go on with.
    #[inline(never)]
    fn report_raise(
        self,
        handler: Option<(u32, Reg)>,
        pc: u32,
        event: u32,
        error: Gc<Exception>,
    ) -> Gc<Exception> {
        let error = Activation::report_error(self, pc, event, error);
        match handler {
            Some((target, _)) => Activation::report_error(self, target, event::HANDLED, error),
            None => Activation::report_error(self, pc, event::UNWIND, error),
        }
    }

    /// The three arguments of `__exit__`.
    #[inline(always)]
    pub(super) fn set_exception_info(&self, first: Reg, exception: Gc<Exception>) {
        self.set(first, Value::object(exception.class.get()));
        self.set(first + 1, Value::object(exception));
        self.set(first + 2, or_none(exception.traceback.get()));
    }
}

/// Puts an exception in a handler's register, and clears the temporaries above it, which belonged to the work that
/// was cut short.
#[traced(unroll)]
#[inline(never)]
fn catch_in(code: Gc<Code>, slots: Slots, register: Reg, error: Gc<Exception>) {
    slots.set(register, Value::object(error));
    for temporary in register + 1..code.register_count {
        slots.set(temporary, Value::EMPTY);
    }
}

/// What `raise value from cause` raises, even if that is a complaint about the operands.
#[traced]
#[inline(never)]
pub(super) fn raised_by(value: Value, cause: Option<Value>) -> Gc<Exception> {
    let (Ok(error) | Err(error)) = prepare(value, cause);
    error
}

#[traced]
#[inline]
fn prepare(value: Value, cause: Option<Value>) -> PyResult<Gc<Exception>> {
    let error = to_exception(value)?;
    match cause {
        Some(cause) if cause == NONE => error.set_cause(None),
        Some(cause) => {
            error.set_cause(Some(exception_from(cause, "exception causes must derive from BaseException")?))
        }
        None => {}
    }
    error.follow(vm().handled.get());
    Ok(error)
}

#[traced]
#[inline(never)]
pub(super) fn failed_assertion(message: Value) -> Gc<Exception> {
    if message.is_empty() {
        bare_error(Exc::AssertionError)
    } else {
        error_with(Exc::AssertionError, message)
    }
}

#[traced]
#[inline]
pub(super) fn handled_exception() -> PyResult<Gc<Exception>> {
    match vm().handled.get().downcast::<Exception>() {
        Some(exception) => Ok(exception),
        None => Err(new_error(Exc::RuntimeError, "No active exception to reraise")),
    }
}
