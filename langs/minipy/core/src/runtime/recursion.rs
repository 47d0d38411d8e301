//! Guards for native code that may recurse or loop without end.

use tracewright::{Gc, Value, check_heap_limit, heap, opaque, stack_is_low, take_interrupt, take_signal};

use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::runtime::errors::{PyResult, bare_error, new_error};
use crate::runtime::state::vm;

/// Runs `body`, unless the native stack is nearly used up. A walk of guest data makes garbage, so this is a safepoint.
#[inline]
pub fn guard_recursion<T>(body: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    heap::safepoint();
    check_heap_limit()?;
    if stack_is_low() { Err(recursion_error()) } else { body() }
}

#[cold]
pub(crate) fn recursion_error() -> Gc<Exception> {
    new_error(Exc::RecursionError, "maximum recursion depth exceeded")
}

/// Runs `body`, or gives `None` if it is already running for this container.
pub fn repr_once<T>(container: Value, body: impl FnOnce() -> PyResult<T>) -> PyResult<Option<T>> {
    let strand = vm().strand.get();
    if !strand.printing.borrow_mut().insert(container.identity()) {
        return Ok(None);
    }
    let result = guard_recursion(body);
    strand.printing.borrow_mut().remove(&container.identity());
    result.map(Some)
}

/// Runs the handler of a signal that has come. That of Ctrl-C raises KeyboardInterrupt. A full heap raises MemoryError.
#[inline]
pub fn check_interrupt() -> PyResult<()> {
    if take_interrupt() { handle_signal() } else { Ok(check_heap_limit()?) }
}

#[opaque]
#[cold]
pub(crate) fn handle_signal() -> PyResult<()> {
    let Some(number) = take_signal() else { return Ok(()) };
    match vm().deliver_signal.get() {
        Some(deliver) => deliver(number),
        None => Err(bare_error(Exc::KeyboardInterrupt)),
    }
}
