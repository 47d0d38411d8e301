//! Making system calls: waiting, trying again after a signal, and turning a failure into an exception.
//!
//! Every call that may block is made through [`blocking`], so that other threads run meanwhile.

pub mod descriptors;
mod unclosed;

use std::io;
use std::time::{Duration, Instant};

use minipy_core::objects::exception_types::os_error;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use rustix::io::Errno;
use tracewright::heap::Resources;
pub use tracewright::thread::blocking;
pub use unclosed::warn_of_unclosed;

/// The outcome of a call that does not block.
pub fn checked<T>(result: Result<T, impl Into<io::Error>>) -> PyResult<T> {
    result.map_err(|error| os_error(&error.into()))
}

/// Succeeds if a call that failed is worth making again: a signal broke it off, and its handler has now run, or a
/// dropped resource was in its way, and has now been released.
pub(crate) fn recover(error: io::Error) -> PyResult<()> {
    match Errno::from_io_error(&error) {
        Some(Errno::INTR) => check_interrupt(),
        Some(code) if resources::after_failure(code) => Ok(()),
        _ => Err(os_error(&error)),
    }
}

/// Makes a [`blocking`] call, and again for as long as it can [`recover`].
pub fn persisting<T, E: Into<io::Error>>(mut call: impl FnMut() -> Result<T, E> + Send) -> PyResult<T> {
    loop {
        match blocking(&mut call) {
            Ok(result) => return Ok(result),
            Err(error) => recover(error.into())?,
        }
    }
}

/// The same, for a call that may wait without end, before which a signal that has already come is handled.
pub fn retrying<T, E: Into<io::Error>>(call: impl FnMut() -> Result<T, E> + Send) -> PyResult<T> {
    check_interrupt()?;
    persisting(call)
}

/// After a call has found that it would have to wait, and may not: tells whether a dropped resource has been
/// released, which may change the answer.
pub(crate) fn released_any() -> PyResult<bool> {
    let before = Resources::ALL.count();
    resources::before_waiting(Some(Duration::ZERO), |_| false)?;
    Ok(Resources::ALL.count() < before)
}

/// Waits for something, and gives `None` if the time runs out. `attempt` waits for up to the time that it is given.
/// Signals are handled meanwhile, and dropped resources that the wait may be for are released.
pub fn waiting<T>(
    timeout: Option<Duration>,
    mut attempt: impl FnMut(Option<Duration>) -> io::Result<Option<T>> + Send,
) -> PyResult<Option<T>> {
    if timeout == Some(Duration::ZERO) {
        return match retrying(|| attempt(timeout))? {
            None if released_any()? => retrying(|| attempt(timeout)),
            outcome => Ok(outcome),
        };
    }
    let (start, mut early) = (Instant::now(), None);
    resources::before_waiting(timeout, |time| {
        early = blocking(|| attempt(Some(time))).transpose();
        early.take_if(|outcome| {
            outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted)
        });
        early.is_some()
    })?;
    match early {
        Some(outcome) => checked(outcome).map(Some),
        None => retrying(|| attempt(timeout.map(|timeout| timeout.saturating_sub(start.elapsed())))),
    }
}
