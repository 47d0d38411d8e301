//! Keeping other threads from an object for the length of an operation that lets them run.
//!
//! A claim is in a table only while it is held or wanted, so an object needs no lock of its own.

use tracewright::{Gc, Mut, Object, Value, new, opaque, traced};

use super::lock::Lock;
use super::{Thread, are_stopped, current_thread};
use crate::runtime::errors::PyResult;
use crate::runtime::state::vm;

#[derive(Object)]
pub(super) struct Claim {
    /// Kept alive so that no other object takes its identity.
    subject: Value,
    lock: Gc<Lock>,
    owner: Mut<Option<Gc<Thread>>>,
    /// Its owner, and those that are waiting.
    users: Mut<usize>,
}

impl Claim {
    /// Whether its owner is this thread, or is waiting for one that is.
    fn leads_to(&self, thread: Gc<Thread>) -> bool {
        let owners = std::iter::successors(self.owner.get(), |owner| owner.awaited.get()?.owner.get());
        // A handler that runs in the middle of a wait can close a ring of other threads for a while.
        owners.take(vm().threads.claims.len()).any(|owner| owner == thread)
    }

    fn leave(&self) {
        self.users.set(self.users.get() - 1);
        if self.users.get() == 0 {
            // An integer is a key that cannot fail.
            _ = vm().threads.claims.remove(key_of(self.subject));
        }
    }
}

/// The claim ends when this is dropped.
pub struct Claimed(Gc<Claim>);

impl Drop for Claimed {
    fn drop(&mut self) {
        self.0.owner.set(None);
        self.0.lock.release();
        self.0.leave();
    }
}

fn key_of(subject: Value) -> Value {
    Value::int(subject.identity() as i64)
}

fn claim_on(subject: Value) -> Option<Gc<Claim>> {
    vm().threads.claims.get(key_of(subject)).ok()??.downcast()
}

#[traced]
#[inline]
pub fn is_claimed(subject: Value) -> bool {
    vm().threads.claims.len() != 0 && is_among_claims(subject)
}

#[opaque(writes())]
fn is_among_claims(subject: Value) -> bool {
    claim_on(subject).is_some()
}

fn all_claims() -> impl Iterator<Item = Gc<Claim>> {
    vm().threads.claims.iter().filter_map(|(_, claim)| claim.downcast())
}

pub(super) fn holds_any() -> bool {
    all_claims().any(|claim| claim.owner.get() == Some(current_thread()))
}

/// In a child process, forgets the threads that were not copied.
pub(super) fn keep_only_own() {
    for claim in all_claims().collect::<Vec<_>>() {
        claim.users.set(1);
        if claim.owner.get() != Some(current_thread()) {
            claim.leave();
        }
    }
}

/// Waits until no other thread has claimed the object. It gives `None` where the wait would never end: this thread has
/// claimed it, or its owner is waiting for this thread, or has been stopped.
pub fn claim(subject: Value) -> PyResult<Option<Claimed>> {
    let thread = current_thread();
    let Some(claim) = claim_on(subject) else {
        let claim = new!(Claim { subject, lock: Lock::new(), owner: Some(thread), users: 1 });
        claim.lock.try_acquire();
        vm().threads.claims.set(key_of(subject), Value::object(claim))?;
        return Ok(Some(Claimed(claim)));
    };
    if claim.leads_to(thread) || are_stopped() {
        return Ok(None);
    }
    claim.users.set(claim.users.get() + 1);
    // A signal's handler or a finaliser may wait for another in the middle of this wait.
    let outer = thread.awaited.get();
    thread.awaited.set(Some(claim));
    let outcome = claim.lock.acquire(None);
    thread.awaited.set(outer);
    outcome.inspect_err(|_| claim.leave())?;
    claim.owner.set(Some(thread));
    Ok(Some(Claimed(claim)))
}
