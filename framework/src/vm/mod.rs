//! All of the framework's state.
//!
//! | Struct | Holds | There is one for each |
//! |---|---|---|
//! | [`Vm`] | The heap, the JIT, the options, the lock | Guest program |
//! | [`Mutator`] | The poll, allocation buffers, and the state of the stack that is running | Guest program |
//! | [`StackState`] | Depth, stack limit, slots, waiting frames, callers | Thread or fiber |
//!
//! Compiled code has the mutator's address built in. So a VM's threads and fibers share one, and each copies its own
//! `StackState` into it when its turn comes.
//!
//! A thread finds the mutator, and through that the VM, by one thread-local pointer, which is null while it has given up
//! the lock. Both are made on first use, and freed when the thread that made them ends.
//!
//! Every layer uses this module, so it names none of them. The state of a layer that has types of its own sits in a
//! [`Part`].

mod current;
mod lock;
mod mutator;
mod part;
mod phase;
mod slot_stack;
mod stack;

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;
use std::sync::{Arc, Mutex};

use tracewright_jit::Context;
use tracewright_os::clock::ThreadClock;
use tracewright_os::signals;

pub(crate) use lock::Lock;
pub(crate) use mutator::{Holes, Listeners, Mutator, PinList};
pub(crate) use part::{Ends, Part};
pub(crate) use phase::{Phase, doing, switch_to};
pub(crate) use slot_stack::Stamp;
pub(crate) use stack::{RECORD_BYTES, Shape, Spares, StackMemory, StackState, WARM_SPARES};

use crate::options::Options;

/// What the guest calls of one program share.
#[derive(Default)]
pub(crate) struct Vm {
    pub options: OnceCell<Options>,
    /// The objects, their roots and the collector.
    pub heap: Part,
    /// The back end and the compiled code.
    pub engine: Part,
    /// The tools that watch the JIT.
    pub observers: Part,
    /// Those that watch the guest.
    pub tools: Part,
    /// The word of the author's own state, or zero. It is a root.
    pub state: Cell<u64>,
    /// What threads and fibers share.
    pub concurrency: Part,
    /// The thread that runs guest code holds it, once `is_shared` is set.
    pub lock: Arc<Lock>,
    /// Whether another thread may want the lock.
    pub is_shared: Cell<bool>,
    /// How many threads it has besides its first.
    pub threads: Cell<usize>,
    /// How often a thread has handed the lock over at a poll.
    pub thread_switches: Cell<u64>,
    /// Where a profiler wants the clock of the thread that holds the lock.
    pub holder_clock: OnceCell<Arc<Mutex<ThreadClock>>>,
    pub spare_stacks: Spares,
    /// The number of collections so far.
    pub collections: Cell<u64>,
    /// Whether any resource was opened lately. The heap keeps it here, where it takes no borrow to read.
    pub has_new_resources: Cell<bool>,
    /// Whether the system has refused executable memory.
    pub cannot_compile: Cell<bool>,
    /// Whether its memory is to be left for the end of the process to free.
    pub is_left_to_exit: Cell<bool>,
    /// This process is a copy of the one that it started in.
    pub is_forked: Cell<bool>,
    /// What has been written to standard output and not yet flushed, and whether that is a terminal.
    pub stdout: RefCell<Vec<u8>>,
    pub stdout_is_terminal: OnceCell<bool>,
}

thread_local! {
    /// It holds nothing. The pointer to the mutator would be slower to read if it had the destructor itself.
    static ENDING: Ending = const { Ending };
    /// What the thread comes back to, while it has given up the lock.
    static AWAY: Cell<Option<Away>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub(crate) struct Away {
    /// Null once the thread has left its VM for good.
    pub mutator: *const Mutator,
    /// The word of its stack's object, or zero if the VM is not shared, so that the lock was not given up.
    pub stack: u64,
}

/// Where the calling thread stands: its mutator or null, and what it would come back to.
#[inline(always)]
pub(crate) fn standing() -> (*const Mutator, Option<Away>) {
    (current::get(), AWAY.get())
}

/// # Safety
/// The mutator is null, or this thread holds its lock.
#[inline(always)]
pub(crate) unsafe fn set_standing((mutator, away): (*const Mutator, Option<Away>)) {
    current::set(mutator);
    AWAY.set(away);
}

/// Whether the calling thread has a VM whose lock it does not hold.
#[inline(always)]
pub(crate) fn is_away() -> bool {
    current::get().is_null() && AWAY.get().is_some()
}

#[inline(always)]
pub(crate) fn check_present() {
    assert!(!is_away(), "the VM was used by a thread that has given up its lock; see `thread::with_lock`");
}

#[inline(always)]
pub(crate) fn mutator() -> &'static Mutator {
    // SAFETY: the pointer is cleared before the mutator is freed, which is when no frame of the thread is left.
    unsafe { current::get().as_ref() }.unwrap_or_else(start)
}

/// As [`mutator`], without its test.
///
/// # Safety
/// A guest call is in progress.
#[inline(always)]
pub(crate) unsafe fn running() -> &'static Mutator {
    // SAFETY: the call has made the mutator, and the thread cannot end beneath it.
    unsafe { &*current::get() }
}

#[inline(always)]
pub(crate) fn vm() -> &'static Vm {
    &mutator().vm
}

/// The words that the mutator shares with compiled code.
#[inline(always)]
pub(crate) fn context() -> &'static Context {
    &mutator().context
}

/// The options that the VM was launched with. If it was not launched, it has the defaults from now on.
#[inline]
pub(crate) fn options() -> &'static Options {
    vm().options.get_or_init(Options::default)
}

#[cold]
#[inline(never)]
fn start() -> &'static Mutator {
    check_present();
    ENDING
        .try_with(|_| ())
        .expect("this thread's VM has ended, so a thread-local's destructor cannot use it");
    let mutator = Box::leak(Box::new(Mutator::new(Box::default())));
    current::set(mutator);
    mutator
}

/// Frees the thread's VM when it is dropped.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        // SAFETY: the pointer is to the mutator that `start` made, unless that panicked.
        let Some(Mutator { vm, state, context, .. }) = (unsafe { current::get().as_ref() }) else { return };
        signals::withdraw(&context.stack_limit);
        // A thread that is blocked may be using the heap's memory. It never gets the lock back.
        if vm.is_left_to_exit.get() || vm.threads.get() > 0 {
            vm.lock.close();
            return current::set(ptr::null());
        }
        state.take();
        vm.state.take();
        // Objects own compiled code, so they go first.
        vm.tools.end();
        vm.heap.end();
        vm.engine.end();
        let mutator = current::get().cast_mut();
        current::set(ptr::null());
        // SAFETY: `start` leaked the box, and nothing can find it once the pointer is cleared.
        drop(unsafe { Box::from_raw(mutator) });
    }
}
