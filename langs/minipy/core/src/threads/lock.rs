//! The lock beneath `threading`'s and the VM's own.
//!
//! Only the thread that is running touches one, so it needs no atomic instruction. A release wakes the thread that has
//! waited longest, but the running one may take the lock again first, which saves two switches. A thread that keeps
//! losing in that way is handed the lock.

use std::time::{Duration, Instant};

use tracewright::{Gc, Mut, Object, new, thread, traced};

use super::{are_stopped, is_alone};
use crate::error;
use crate::runtime::errors::PyResult;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::resources;

/// How long a thread may lose the lock to later comers.
const PATIENCE: Duration = Duration::from_millis(1);

#[derive(Object)]
pub struct Lock {
    is_held: Mut<bool>,
    /// The first of a ring.
    waiters: Mut<Option<Gc<Waiter>>>,
}

#[derive(Object)]
struct Waiter {
    thread: Gc<thread::Thread>,
    /// There are none unless it is in the ring.
    next: Mut<Option<Gc<Waiter>>>,
    previous: Mut<Option<Gc<Waiter>>>,
    /// It has been woken in vain, and so goes first.
    has_lost: Mut<bool>,
    is_impatient: Mut<bool>,
    is_granted: Mut<bool>,
}

#[traced]
impl Lock {
    #[inline]
    pub fn new() -> Gc<Lock> {
        new!(Lock { is_held: false, waiters: None })
    }

    #[inline(always)]
    pub fn is_held(&self) -> bool {
        self.is_held.get()
    }

    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        let is_free = !self.is_held.get();
        self.is_held.set(true);
        is_free
    }

    /// Any thread may release it.
    #[inline(always)]
    pub fn release(&self) {
        self.is_held.set(false);
        if self.waiters.get().is_some() {
            self.wake_first();
        }
    }

    #[opaque]
    #[cold]
    fn wake_first(&self) {
        // A child process has waiters whose threads were not copied.
        let mut waiters = std::iter::from_fn(|| self.waiters.get().inspect(|&first| self.dequeue(first)));
        let Some(first) = waiters.find(|waiter| !waiter.thread.is_finished()) else { return };
        first.has_lost.set(true);
        first.is_granted.set(first.is_impatient.get());
        self.is_held.set(first.is_impatient.get());
        first.thread.unpark();
    }
}

impl Lock {
    /// Tells whether the lock came free in time. Signals' handlers and finalisers may run meanwhile.
    pub fn acquire(&self, timeout: Option<Duration>) -> PyResult<bool> {
        if self.try_acquire() {
            return Ok(true);
        }
        if timeout == Some(Duration::ZERO) || is_alone() {
            resources::before_waiting_for_lock(timeout.is_none());
        }
        if timeout == Some(Duration::ZERO) {
            return Ok(self.try_acquire());
        }
        let waiter = new!(Waiter {
            thread: thread::current(),
            next: None,
            previous: None,
            has_lost: false,
            is_impatient: false,
            is_granted: false,
        });
        let (start, mut is_acquired) = (Instant::now(), false);
        // What the wait is for may be up to another thread or process. Half of the time is left for a collection.
        resources::before_waiting(timeout.map(|timeout| timeout / 2), |time| {
            is_acquired = self.wait_once(waiter, start, Some(time));
            is_acquired
        })?;
        while !is_acquired {
            check_interrupt()?;
            let left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
            if left.is_none() && are_stopped() && self.is_held() {
                return Err(error!(
                    PythonFinalizationError,
                    "cannot wait for a lock at interpreter shutdown"
                ));
            }
            is_acquired = self.wait_once(waiter, start, left);
            if left == Some(Duration::ZERO) {
                break;
            }
        }
        // A signal that came with the lock must not wait for the next call, which may be in a `finally`.
        if is_acquired {
            check_interrupt().inspect_err(|_| self.release())?;
        }
        Ok(is_acquired)
    }

    /// The waiter is in the ring only within this, where no guest code runs on its thread.
    fn wait_once(&self, waiter: Gc<Waiter>, start: Instant, time: Option<Duration>) -> bool {
        if self.is_held() && time != Some(Duration::ZERO) {
            waiter.is_impatient.set(waiter.has_lost.get() && start.elapsed() > PATIENCE);
            self.enqueue(waiter);
            thread::park(time);
            self.dequeue(waiter);
        }
        waiter.is_granted.get() || self.try_acquire()
    }

    fn enqueue(&self, waiter: Gc<Waiter>) {
        let first = self.waiters.get().unwrap_or(waiter);
        let last = first.previous.get().unwrap_or(waiter);
        link(last, waiter);
        link(waiter, first);
        self.waiters.set(Some(if waiter.has_lost.get() { waiter } else { first }));
    }

    fn dequeue(&self, waiter: Gc<Waiter>) {
        let (Some(previous), Some(next)) = (waiter.previous.get(), waiter.next.get()) else { return };
        link(previous, next);
        waiter.previous.set(None);
        waiter.next.set(None);
        if self.waiters.get() == Some(waiter) {
            self.waiters.set(Some(next).filter(|&next| next != waiter));
        }
    }
}

fn link(earlier: Gc<Waiter>, later: Gc<Waiter>) {
    earlier.next.set(Some(later));
    later.previous.set(Some(earlier));
}
