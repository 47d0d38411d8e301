//! The module `_locks`: how `_thread` waits for a lock that only a finaliser or a signal's handler can release.

use std::time::{Duration, Instant};

use minipy_core::error;
use minipy_core::protocol::calls::call0;
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use tracewright::Value;

use crate::arguments::{duration, given};
use crate::signal::has_own_handler;
use crate::system::blocking;
use crate::tables::looking;

/// A signal ends a nap at once, unless it comes just before.
const NAP: Duration = Duration::from_millis(100);

pub(crate) const LOCKS: ModuleDef =
    ModuleDef { name: "_locks", members: &[looking!("wait_while(is_held, timeout, /)", wait_while)] };

/// Tells whether the lock came free in time.
fn wait_while(is_held: Value, timeout: Value) -> PyResult<bool> {
    let timeout =
        given(timeout).map(|timeout| duration(timeout, "timeout value must be positive")).transpose()?;
    let start = Instant::now();
    resources::before_waiting_for_lock(timeout.is_none());
    let nap = |time: Duration| _ = blocking(|| minipy_sys::poll(&mut [], Some(time.min(NAP))));
    if let Some(timeout) = timeout.filter(|timeout| !timeout.is_zero()) {
        // Another process may be meant to act meanwhile.
        resources::before_waiting(Some(timeout / 2), |time| {
            nap(time);
            false
        })?;
    }
    loop {
        check_interrupt()?;
        if !truth(call0(is_held)?)? {
            return Ok(true);
        }
        match timeout.map(|timeout| timeout.saturating_sub(start.elapsed())) {
            Some(Duration::ZERO) => return Ok(false),
            None if !has_own_handler() => {
                return Err(error!(
                    RuntimeError,
                    "deadlock: the lock is held, and minipy has no other thread to release it"
                ));
            }
            left => nap(left.unwrap_or(NAP)),
        }
    }
}
