//! Threads and fibers. Both are stacks of guest calls that take turns in one VM.
//!
//! The parts below this are in `vm` (the lock, a stack's state and memory) and in `heap` (parking and scanning a stack,
//! giving the lock up). The driver hands the lock over at its polls.

mod fiber;
mod fork;
pub mod thread;

pub(crate) use fiber::end_fibers;
pub use fiber::{Fiber, FiberError, FiberStatus, Resumed};

use crate::collections::WeakList;
use crate::heap::{Gc, Root};
use crate::hints::Quasi;
use crate::vm::{Ends, mutator, options, vm};
use crate::{Object, new};

/// What a VM knows of its threads.
#[derive(Object)]
pub(crate) struct Sharing {
    /// As `Vm::is_shared`, but it is never cleared.
    pub is_shared: Quasi<bool>,
    threads: Gc<WeakList>,
}

impl Ends for Root<Gc<Sharing>> {}

pub(crate) fn sharing() -> Gc<Sharing> {
    vm().concurrency
        .get_or_init(|| Root::new(new!(Sharing { is_shared: false, threads: WeakList::new() })))
        .get()
}

/// From now on the lock is really given up, as another thread may want it.
pub(crate) fn share() {
    // Another thread could not make the object of this one's stack.
    thread::current();
    if !vm().lock.is_closed() && !vm().is_shared.replace(true) {
        sharing().is_shared.set(true);
        mutator().thread_stress.set(options().stress_threads.map_or(0, |seed| (seed as u32) << 1 | 1));
    }
}
