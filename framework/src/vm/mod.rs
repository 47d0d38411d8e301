//! All of the framework's state, in two structs.
//!
//! | Struct | Holds | There is one for each |
//! |---|---|---|
//! | [`Vm`] | The heap, the JIT, the options | Guest program |
//! | [`Mutator`] | Depth, stack limit, slots, callers, pins, allocation buffers | Stack of guest calls |
//!
//! A thread finds its mutator, and through that its VM, by one thread-local pointer. Both are made on first use and
//! freed when the thread ends. Neither is `Sync`, so no reference to them leaves the thread.
//!
//! Every layer uses this module, so it names none of them. The state of a layer that has types of its own sits in a
//! [`Part`].

mod current;
mod mutator;
mod part;
mod phase;
mod slot_stack;

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;

use tracewright_jit::Context;
use tracewright_os::memory::{Access, Reservation};

pub(crate) use mutator::{Holes, Mutator, PinList, RECORD_WORDS};
pub(crate) use part::{Ends, Part};
pub(crate) use phase::{Phase, doing, switch_to};
pub(crate) use slot_stack::Stamp;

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
    /// The word of the author's own state, or zero. It is a root.
    pub state: Cell<u64>,
    /// The number of collections so far.
    pub collections: Cell<u64>,
    /// Whether any resource was opened lately. The heap keeps it here, where it takes no borrow to read.
    pub has_new_resources: Cell<bool>,
    /// Whether the system has refused executable memory.
    pub cannot_compile: Cell<bool>,
    /// Whether its memory is to be left for the end of the process to free.
    pub is_left_to_exit: Cell<bool>,
    /// What has been written to standard output and not yet flushed, and whether that is a terminal.
    pub stdout: RefCell<Vec<u8>>,
    pub stdout_is_terminal: OnceCell<bool>,
}

thread_local! {
    /// It holds nothing. The pointer to the mutator would be slower to read if it had the destructor itself.
    static ENDING: Ending = const { Ending };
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
    ENDING
        .try_with(|_| ())
        .expect("this thread's VM has ended, so a thread-local's destructor cannot use it");
    let mutator = Box::leak(Box::new(Mutator::new(Box::default())));
    current::set(mutator);
    mutator
}

/// Address space for one of a mutator's stacks.
fn reserve(bytes: usize) -> Reservation {
    Reservation::new(bytes, Access::ReadWrite).expect("there is no address space for the guest's stack")
}

/// Frees the thread's VM when it is dropped.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        // SAFETY: the pointer is to the mutator that `start` made, unless that panicked.
        let Some(Mutator { vm, state, .. }) = (unsafe { current::get().as_ref() }) else { return };
        if vm.is_left_to_exit.get() {
            return current::set(ptr::null());
        }
        state.take();
        vm.state.take();
        // Objects own compiled code, so they go first.
        vm.heap.end();
        vm.engine.end();
        let mutator = current::get().cast_mut();
        current::set(ptr::null());
        // SAFETY: `start` leaked the box, and nothing can find it once the pointer is cleared.
        drop(unsafe { Box::from_raw(mutator) });
    }
}
