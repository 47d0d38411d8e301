//! Raising exceptions, and finding their handlers.

use minipy_compiler::Reg;

use super::Activation;
use crate::prelude::*;

#[traced]
impl Activation {
    /// Handles an exception that the instruction at `pc` raised.
    #[inline(always)]
    pub(super) fn raise_at(&mut self, pc: u32, error: Gc<Exception>) -> Flow<PyResult> {
        error.add_frame(self.code, pc);
        if self.code.expects_inspection && !self.code.is_hidden {
            attach_frame(error);
        }
        self.unwind_from(pc, error)
    }

    #[inline(always)]
    pub(super) fn unwind_from(&mut self, pc: u32, error: Gc<Exception>) -> Flow<PyResult> {
        let Some((target, register)) = self.code.handler_at(pc) else {
            // In a trace the code is a constant, and the variables would have to be allocated for this alone.
            if !is_constant(self.code) {
                keep_variables(error, self.code, self.slots.args(0, self.code.named_count));
            }
            return self.finish(Err(error));
        };
        if error.class.get() == exception_class(Exc::MemoryError) {
            // The handler may free what filled the heap, and no temporary must hold on to that.
            super::calling::clear_temporaries(self.code, target, self.slots);
        }
        self.set(register, Value::object(error));
        self.pc = target;
        Flow::Next
    }

    /// The three arguments of `__exit__`.
    #[inline(always)]
    pub(super) fn set_exception_info(&self, first: Reg, exception: Gc<Exception>) {
        self.set(first, Value::object(exception.class.get()));
        self.set(first + 1, Value::object(exception));
        self.set(first + 2, or_none(exception.traceback.get()));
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
