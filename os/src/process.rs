//! Copying the process.

use std::io;

use crate::signals;

/// Gives the child's id in the parent, and `None` in the child, where the calling thread is the only one. A lock that
/// another thread held stays held there.
pub fn fork() -> io::Result<Option<u32>> {
    // No handler may run in the child before it has forgotten the parent's signals.
    let mask = signals::block();
    // SAFETY: the C library keeps its allocator whole, and other threads' data is copied as it stands, with its locks.
    let outcome = match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            signals::start_afresh();
            Ok(None)
        }
        child => Ok(Some(child as u32)),
    };
    mask.apply();
    outcome
}
