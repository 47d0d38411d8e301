//! The state of the guest code that is running, and the poll by which anything gets its attention.
//!
//! At each call and back edge, the interpreter and compiled code compare the stack pointer with the context's
//! `stack_limit`. That is the *poll*. Whatever needs attention notes why, and raises the limit to the maximum. So one
//! comparison covers a low native stack, a full slot stack, a collection that is due, Ctrl-C, a full heap, objects
//! to finalise and a thread that wants the lock.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tracewright_jit::Context;
use tracewright_jit::runtime::MAX_SIZE_CLASSES;
use tracewright_os::{signals, thread};

use super::{Shape, StackMemory, StackState, Vm};

const DEFAULT_DEPTH_LIMIT: u64 = 1000;

/// The fields that the interpreter uses at each call come first, so that they share cache lines.
#[repr(C)]
pub(crate) struct Mutator {
    /// A copy of [`Vm::state`] with its object's kind, where they take fewer loads to reach. It starts as zeros.
    pub state: Cell<(u64, u32)>,
    pub vm: Box<Vm>,
    /// How often `run` has been called, or another stack may have had a turn.
    pub runs: Cell<u64>,
    pub wants_collection: Cell<bool>,
    pub listeners: Cell<Listeners>,
    pub has_followed_steps: Cell<bool>,
    has_event: Cell<bool>,
    /// Whether the heap has met its limit since native code last asked.
    pub may_be_out_of_memory: Cell<bool>,
    /// Whether compiled code must keep its frames where a walk can find them.
    pub tracks_callers: Cell<bool>,
    /// The random number behind `stress-threads`, once there are threads. Otherwise zero.
    pub thread_stress: Cell<u32>,
    /// That of the stack which ran last.
    pub stack: StackState,
    /// A [`Phase`](super::Phase), or a higher number that compiled code has stored.
    pub activity: AtomicUsize,
    pub context: Context,
    /// For each size class, the cells to use when its run in the context ends.
    pub holes: [Cell<Holes>; MAX_SIZE_CLASSES],
    /// Counts the writes to slots that were not made by their own frames.
    pub foreign_writes: Cell<u64>,
    /// Counts the times that all machine code has been discarded.
    pub era: Cell<u32>,
    /// The lists of pinned words that are in use, and some that are not.
    pub pins: RefCell<Vec<Rc<PinList>>>,
    pub spare_pins: RefCell<Vec<Rc<PinList>>>,
    /// Those that belong to a stack, and are not in `pins`.
    pub stack_pins: RefCell<Vec<Rc<PinList>>>,
    /// What the VM has asked for. The context has this, or less if the stack has less room.
    pub depth_limit: Cell<u64>,
    /// The highest that it may be.
    pub max_depth: u64,
    /// The words of the objects of `stack` and of the first thread's stack, or zeros until one is needed. Both are roots.
    pub mounted: Cell<u64>,
    pub first_stack: Cell<u64>,
    _first_memory: StackMemory,
}

/// Who is told of what guest code does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Listeners(u8);

impl Listeners {
    pub const NONE: Listeners = Listeners(0);
    /// The frames themselves.
    pub const STEPS: Listeners = Listeners(1);
    pub const TOOLS: Listeners = Listeners(2);
    /// It needs no notices, and so leaves traces as they are.
    pub const PROFILER: Listeners = Listeners(4);

    #[inline(always)]
    pub fn has(self, listener: Listeners) -> bool {
        self.0 & listener.0 != 0
    }

    pub fn with(self, listener: Listeners, is_on: bool) -> Listeners {
        Listeners(if is_on { self.0 | listener.0 } else { self.0 & !listener.0 })
    }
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
    /// The id of the stack that it belongs to, or zero.
    pub stack: Cell<usize>,
    /// Its index in [`Mutator::pins`] or [`Mutator::stack_pins`].
    pub place: Cell<usize>,
}

impl Mutator {
    /// A mutator that starts on the calling thread's stack.
    pub(super) fn new(vm: Box<Vm>) -> Mutator {
        let memory = StackMemory::new(Shape::of_first_thread(), true);
        let memory = memory.expect("there is no address space for the guest's stack");
        let stack = memory.state();
        stack.set_native(thread::stack());
        let mutator = Mutator {
            state: Cell::default(),
            vm,
            runs: Cell::new(0),
            wants_collection: Cell::new(false),
            listeners: Cell::new(Listeners::NONE),
            has_followed_steps: Cell::new(false),
            has_event: Cell::new(false),
            may_be_out_of_memory: Cell::new(false),
            tracks_callers: Cell::new(false),
            thread_stress: Cell::new(0),
            max_depth: stack.max_depth.get().into(),
            stack,
            activity: AtomicUsize::new(0),
            context: Context::new(),
            holes: std::array::from_fn(|_| Cell::default()),
            foreign_writes: Cell::new(0),
            era: Cell::new(0),
            pins: RefCell::default(),
            spare_pins: RefCell::default(),
            stack_pins: RefCell::default(),
            depth_limit: Cell::new(DEFAULT_DEPTH_LIMIT),
            mounted: Cell::new(0),
            first_stack: Cell::new(0),
            _first_memory: memory,
        };
        mutator.share_stack();
        mutator
    }

    /// Copies the running stack's state to `target`.
    #[inline(always)]
    pub fn save_stack(&self, target: &StackState) {
        target.copy_from(&self.stack);
        target.parked_depth.set(self.context.depth.get() as u32);
        target.parked_activity.set(self.activity.load(Ordering::Relaxed) as u32);
    }

    #[inline(always)]
    pub fn load_stack(&self, source: &StackState) {
        self.stack.copy_from(source);
        self.context.depth.set(source.parked_depth.get().into());
        self.activity.store(source.parked_activity.get() as usize, Ordering::Relaxed);
        self.share_stack();
    }

    /// Gives compiled code the running stack's limits and records.
    #[inline(always)]
    pub fn share_stack(&self) {
        self.context.depth_limit.set(self.depth_limit.get().min(self.stack.max_depth.get().into()));
        self.context.records.set(self.stack.records.get() as u64);
        self.reset_poll();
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
    #[inline]
    pub fn reset_poll(&self) {
        let limit = &self.context.stack_limit;
        // The limit is lowered first, so that a signal which comes meanwhile is not lost.
        limit.store(self.stack.native_limit.get(), Ordering::SeqCst);
        let is_asked = self.has_event.get() || self.wants_collection.get() || self.vm.lock.is_urged();
        if is_asked || signals::is_interrupted(limit) {
            limit.store(usize::MAX, Ordering::Relaxed);
        }
    }
}
