//! The state of one stack of guest calls, and the poll by which anything gets its attention.
//!
//! At each call and back edge, the interpreter and compiled code compare the stack pointer with the context's
//! `stack_limit`. That is the *poll*. Whatever needs attention notes why, and raises the limit to the maximum. So one
//! comparison covers a low native stack, a full slot stack, a collection that is due, Ctrl-C, a full heap and objects
//! to finalise.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tracewright_jit::Context;
use tracewright_jit::runtime::MAX_SIZE_CLASSES;
use tracewright_os::limits::share_of_address_space;
use tracewright_os::memory::{self, Access, Reservation};
use tracewright_os::{signals, thread};

use super::slot_stack::SlotStack;
use super::{Vm, reserve};

/// Native stack kept for the work between two polls, compiling included.
const NATIVE_STACK_SLACK: usize = 512 << 10;
const DEFAULT_DEPTH_LIMIT: u64 = 1000;
/// The most guest calls that can be in progress, whatever limit is set.
const MAX_DEPTH: usize = 4_000_000;
/// The size of each call's record.
pub(crate) const RECORD_WORDS: usize = 3;
const RECORD_BYTES: usize = RECORD_WORDS * size_of::<u64>();
/// Records past the greatest depth, as a call is counted before it is refused.
const SPARE_RECORDS: usize = 64;
/// Under a limit on address space, the records take one part in this many.
const RECORDS_SHARE: usize = 32;
/// Address space for waiting frames, and its share.
const WAITING_BYTES: usize = 256 << 20;
const WAITING_SHARE: usize = 16;

/// The fields that the interpreter uses at each call come first, so that they share cache lines.
#[repr(C)]
pub(crate) struct Mutator {
    pub slots: SlotStack,
    pub depth_limit: Cell<u64>,
    /// A record for each depth, from which a walk of the stack learns the call's code, position and slots.
    pub records: *mut u64,
    /// The top of `waiting_memory`, and how far it may rise unchecked.
    pub waiting: Cell<*mut u64>,
    pub waiting_end: Cell<*mut u64>,
    /// A copy of [`Vm::state`] with its object's kind, where they take fewer loads to reach. It starts as zeros.
    pub state: Cell<(u64, u32)>,
    pub vm: Box<Vm>,
    /// The innermost `run` in progress, as a segment of the native stack.
    pub segment: Cell<*const ()>,
    /// How often `run` has been called.
    pub runs: Cell<u64>,
    /// What `stack_limit` is while nothing needs attention.
    pub native_limit: usize,
    pub wants_collection: Cell<bool>,
    has_event: Cell<bool>,
    /// Whether the heap has met its limit since native code last asked.
    pub may_be_out_of_memory: Cell<bool>,
    /// Whether compiled code must keep its frames where a walk can find them.
    pub tracks_callers: Cell<bool>,
    /// How many recordings are in progress, one within another.
    pub recordings: Cell<u32>,
    /// A [`Phase`](super::Phase), or a higher number that compiled code has stored.
    pub activity: AtomicUsize,
    pub context: Context,
    /// For each size class, the cells to use when its run in the context ends.
    pub holes: [Cell<Holes>; MAX_SIZE_CLASSES],
    /// The frames that have been set aside until their callees are done.
    pub waiting_memory: Reservation,
    /// Counts the writes to slots that were not made by their own frames.
    pub foreign_writes: Cell<u64>,
    /// Every list of pinned words so far. One that nothing else holds is empty, and is used again.
    pub pins: RefCell<Vec<Rc<PinList>>>,
    /// The collector scans the native stack below this address.
    pub stack_base: Cell<usize>,
    /// The highest that `depth_limit` may be.
    pub max_depth: usize,
    _records_memory: Reservation,
}

/// Free cells between old objects. They are prepared up to 64 at a time, as each run of them is too short to repay a
/// visit to its block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holes {
    pub start: usize,
    /// A bit for each cell from `start` on, set if it is free.
    pub mask: u64,
}

/// Words in Rust-owned memory that keep alive whatever they point into.
#[derive(Default)]
pub(crate) struct PinList {
    pub words: RefCell<Vec<u64>>,
    /// Whether they keep only memory, and do not stop an object from dying as far as the guest can tell.
    pub are_idle: Cell<bool>,
}

impl Mutator {
    /// A mutator for the calling thread's stack.
    pub(super) fn new(vm: Box<Vm>) -> Mutator {
        let (stack, page) = (thread::stack(), memory::page_size());
        let bytes = share_of_address_space((MAX_DEPTH + SPARE_RECORDS) * RECORD_BYTES, RECORDS_SHARE);
        let records_memory = reserve(bytes.next_multiple_of(page) + page);
        let waiting_memory = reserve(share_of_address_space(WAITING_BYTES, WAITING_SHARE));
        let waiting = waiting_memory.addresses().start as *mut u64;
        // A VM that makes calls and never returns them to the driver must not write past the end.
        let end = records_memory.addresses().end;
        // SAFETY: the last page is there for this.
        unsafe { memory::protect(&(end - page..end), Access::None) }.expect("a new page can be protected");
        let mutator = Mutator {
            slots: SlotStack::new(),
            depth_limit: Cell::new(DEFAULT_DEPTH_LIMIT),
            records: records_memory.addresses().start as *mut u64,
            waiting: Cell::new(waiting),
            waiting_end: Cell::new(waiting),
            state: Cell::default(),
            vm,
            segment: Cell::new(ptr::null()),
            runs: Cell::new(0),
            native_limit: stack.start + NATIVE_STACK_SLACK,
            wants_collection: Cell::new(false),
            has_event: Cell::new(false),
            may_be_out_of_memory: Cell::new(false),
            tracks_callers: Cell::new(false),
            recordings: Cell::new(0),
            activity: AtomicUsize::new(0),
            context: Context::new(),
            holes: std::array::from_fn(|_| Cell::default()),
            waiting_memory,
            foreign_writes: Cell::new(0),
            pins: RefCell::default(),
            stack_base: Cell::new(stack.end),
            max_depth: bytes / RECORD_BYTES - SPARE_RECORDS,
            _records_memory: records_memory,
        };
        mutator.reset_poll();
        mutator
    }

    /// Makes the next poll collect.
    pub fn ask_for_collection(&self) {
        self.wants_collection.set(true);
        self.context.stack_limit.store(usize::MAX, Ordering::Relaxed);
    }

    /// Makes the next poll look at the limits, and run the finalisers and handlers that are due.
    pub fn ask_for_event(&self) {
        self.has_event.set(true);
        self.context.stack_limit.store(usize::MAX, Ordering::Relaxed);
    }

    /// Says that what [`Mutator::ask_for_event`] asked for is being done.
    pub fn clear_event(&self) {
        self.has_event.set(false);
        self.reset_poll();
    }

    /// Lets polls pass again, unless something still needs attention.
    pub fn reset_poll(&self) {
        let limit = &self.context.stack_limit;
        // The limit is lowered first, so that a signal which comes meanwhile is not lost.
        limit.store(self.native_limit, Ordering::SeqCst);
        if self.has_event.get() || self.wants_collection.get() || signals::is_interrupted(limit) {
            limit.store(usize::MAX, Ordering::Relaxed);
        }
    }
}

impl Drop for Mutator {
    fn drop(&mut self) {
        signals::withdraw(&self.context.stack_limit);
    }
}
