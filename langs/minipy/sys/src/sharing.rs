//! Named semaphores and shared memory, which several processes can open.

use std::ffi::{CStr, c_int, c_uint};
use std::io;
use std::time::{Duration, SystemTime};

use crate::status::{checked, done};

/// An open semaphore. Dropping it closes it, and leaves its name.
pub struct Semaphore(*mut libc::sem_t);

// SAFETY: a semaphore is made to be used by many threads at once.
unsafe impl Send for Semaphore {}
// SAFETY: as above.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    /// Makes one that only this user can open. It fails if the name is taken.
    pub fn create(name: &CStr, value: c_uint) -> io::Result<Semaphore> {
        // SAFETY: with `O_CREAT`, the call takes a mode and a value.
        Self::from_result(unsafe {
            libc::sem_open(name.as_ptr(), libc::O_CREAT | libc::O_EXCL, 0o600, value)
        })
    }

    /// Opens one that exists.
    pub fn open(name: &CStr) -> io::Result<Semaphore> {
        // SAFETY: the call only reads the name.
        Self::from_result(unsafe { libc::sem_open(name.as_ptr(), 0) })
    }

    fn from_result(pointer: *mut libc::sem_t) -> io::Result<Semaphore> {
        if pointer == libc::SEM_FAILED { Err(io::Error::last_os_error()) } else { Ok(Semaphore(pointer)) }
    }

    /// Removes a name. The semaphore lasts until every process has closed it.
    pub fn unlink(name: &CStr) -> io::Result<()> {
        // SAFETY: the call only reads the name.
        done(unsafe { libc::sem_unlink(name.as_ptr()) })
    }

    /// Where it is in this process.
    pub fn address(&self) -> usize {
        self.0.addr()
    }

    /// How many times it could be taken now.
    pub fn value(&self) -> io::Result<c_int> {
        let mut value = 0;
        // SAFETY: it is open.
        done(unsafe { libc::sem_getvalue(self.0, &mut value) }).and(Ok(value))
    }

    /// Adds one to its value.
    pub fn post(&self) -> io::Result<()> {
        // SAFETY: it is open.
        done(unsafe { libc::sem_post(self.0) })
    }

    /// Takes one from its value, and tells whether it could before the time ran out.
    pub fn take(&self, timeout: Option<Duration>) -> io::Result<bool> {
        // SAFETY: it is open, and the deadline is only read.
        let status = unsafe {
            match timeout {
                Some(Duration::ZERO) => libc::sem_trywait(self.0),
                Some(timeout) if let Some(deadline) = deadline(timeout) => {
                    libc::sem_timedwait(self.0, &deadline)
                }
                _ => libc::sem_wait(self.0),
            }
        };
        match done(status) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::ETIMEDOUT)) => Ok(false),
            outcome => outcome.and(Ok(true)),
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: it is open, and nothing is using it.
        unsafe { libc::sem_close(self.0) };
    }
}

/// `None` if the clock cannot show it.
fn deadline(timeout: Duration) -> Option<libc::timespec> {
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().checked_add(timeout)?;
    Some(libc::timespec { tv_sec: time.as_secs().try_into().ok()?, tv_nsec: time.subsec_nanos().into() })
}

/// `shm_open`. The caller must close the descriptor.
pub fn open_memory(name: &CStr, flags: c_int, mode: libc::mode_t) -> io::Result<c_int> {
    // SAFETY: the call only reads the name.
    checked(unsafe { libc::shm_open(name.as_ptr(), flags, mode) })
}

/// `shm_unlink`
pub fn unlink_memory(name: &CStr) -> io::Result<()> {
    // SAFETY: the call only reads the name.
    done(unsafe { libc::shm_unlink(name.as_ptr()) })
}
