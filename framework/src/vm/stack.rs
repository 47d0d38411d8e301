//! What belongs to one stack of guest calls, which is a thread's or a fiber's, and the memory behind it.
//!
//! One mapping holds all of it, so a fiber that has done little touches few pages:
//!
//! ```text
//! <- waiting frames | records ->   guard   <- native stack | lent words, slots ->
//! ```
//!
//! A thread's native stack is the system's, and not in the mapping.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;

use tracewright_os::limits::{address_space, share_of_address_space};
use tracewright_os::memory::{self, Access, Reservation};

use super::slot_stack::{SlotStack, Stamp};

/// The size of each call's record.
pub(crate) const RECORD_BYTES: usize = 24;
/// Records past the greatest depth, as a call is counted before it is refused.
const SPARE_RECORDS: usize = 64;
/// Native stack kept for the work between two polls, compiling included.
const NATIVE_STACK_SLACK: usize = 512 << 10;
/// The first records and the first waiting frames share a page, at this offset.
const MIDDLE: usize = 2048;
/// Before Linux 6.13 a guard page splits a mapping in three, and a process may have 65,530 by default. There, fibers beyond
/// this many rely on the poll's limit alone.
const MAX_GUARDS: usize = 8192;
/// So many spare stacks keep their pages, unless their slots took more than these bytes.
pub(crate) const WARM_SPARES: usize = 128;
const WARM_BYTES: usize = 32 << 10;

/// The sizes of the parts, in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    waiting: usize,
    records: usize,
    native: usize,
    slots: usize,
    lent_words: usize,
}

impl Shape {
    pub const FIBER: Shape =
        Shape { waiting: 5 << 19, records: 3 << 19, native: 6 << 20, slots: 6 << 20, lent_words: 64 };

    /// For a VM's first thread. It has room for four million calls.
    pub fn of_first_thread() -> Shape {
        Shape {
            waiting: share_of_address_space(256 << 20, 16),
            records: share_of_address_space(92 << 20, 32),
            native: 0,
            slots: share_of_address_space(128 << 20, 16).max(Shape::FIBER.slots),
            lent_words: 1024,
        }
    }

    pub fn of_other_thread() -> Shape {
        if address_space().is_some() { Shape { native: 0, ..Shape::FIBER } } else { Shape::of_first_thread() }
    }
}

pub(crate) struct StackMemory {
    mapping: Reservation,
    shape: Shape,
    page_size: usize,
}

impl StackMemory {
    pub(super) fn new(shape: Shape, may_split: bool) -> io::Result<StackMemory> {
        let (page_size, stamps) = (memory::page_size(), shape.slots / size_of::<u64>() * size_of::<Stamp>());
        let bytes = shape.waiting + shape.records + page_size + shape.native + shape.slots + stamps;
        let memory = StackMemory { mapping: Reservation::new(bytes, Access::ReadWrite)?, shape, page_size };
        memory::avoid_huge_pages(memory.mapping.addresses());
        // It stops an overflow of the native stack, and a VM that makes calls and never returns them to the driver.
        let guard = memory.native().start - page_size..memory.native().start;
        // SAFETY: the page is there for this.
        unsafe {
            if !memory::install_guard(&guard) && may_split {
                memory::protect(&guard, Access::None)?;
            }
        }
        Ok(memory)
    }

    pub fn native(&self) -> Range<usize> {
        let start = self.mapping.addresses().start + self.shape.waiting + self.shape.records + self.page_size;
        start..start + self.shape.native
    }

    /// The state of a stack on which nothing has run.
    pub fn state(&self) -> StackState {
        let (start, native) = (self.mapping.addresses().start, self.native());
        let middle = start + self.shape.waiting + MIDDLE;
        let state = StackState {
            slots: SlotStack::new(
                native.end..native.end + self.shape.slots,
                self.shape.lent_words,
                self.page_size,
            ),
            waiting: Cell::new(middle as *mut u64),
            waiting_end: Cell::new(middle as *mut u64),
            segment: Cell::new(std::ptr::null()),
            native_limit: Cell::new(0),
            native_base: Cell::new(0),
            start: Cell::new(start),
            records: Cell::new(middle),
            parked_depth: Cell::new(0),
            parked_activity: Cell::new(0),
            max_depth: Cell::new(((self.shape.records - MIDDLE) / RECORD_BYTES - SPARE_RECORDS) as u32),
            recordings: Cell::new(0),
            finalisers: Cell::new(0),
            finaliser_holds: Cell::new(0),
            atomic_depth: Cell::new(0),
            errno: Cell::new(0),
        };
        state.set_native(native);
        state
    }
}

/// The memory of stacks that have ended. It stays mapped until the VM ends, as `Slots` may outlive their call.
#[derive(Default)]
pub(crate) struct Spares {
    of_fibers: RefCell<SpareList>,
    of_threads: RefCell<SpareList>,
    /// How many have been mapped for fibers.
    fibers: Cell<usize>,
    /// How far the number of fibers in use has risen from its lowest since this was last reset.
    pub rise: Cell<usize>,
    /// How many fibers have started on a stack that had no pages.
    pub cold_starts: Cell<u64>,
}

#[derive(Default)]
struct SpareList {
    /// These have kept their pages, and are used first.
    warm: Vec<StackMemory>,
    cold: Vec<StackMemory>,
}

impl Spares {
    fn list(&self, shape: Shape) -> &RefCell<SpareList> {
        if shape == Shape::FIBER { &self.of_fibers } else { &self.of_threads }
    }

    pub fn fibers_in_use(&self) -> usize {
        let spares = self.of_fibers.borrow();
        self.fibers.get() - spares.warm.len() - spares.cold.len()
    }

    pub fn take(&self, shape: Shape) -> io::Result<StackMemory> {
        let mut spares = self.list(shape).borrow_mut();
        if shape == Shape::FIBER {
            self.rise.update(|count| count + 1);
            self.cold_starts.update(|count| count + u64::from(spares.warm.is_empty()));
        }
        if let Some(memory) = spares.warm.pop().or_else(|| spares.cold.pop()) {
            return Ok(memory);
        }
        let memory = StackMemory::new(shape, shape != Shape::FIBER || self.fibers.get() < MAX_GUARDS)?;
        self.fibers.update(|count| count + usize::from(shape == Shape::FIBER));
        Ok(memory)
    }

    /// Nothing runs on the stack, whose last state this is.
    pub fn give_back(&self, memory: StackMemory, state: &StackState) {
        let mut spares = self.list(memory.shape).borrow_mut();
        self.rise.update(|count| count.saturating_sub(usize::from(memory.shape == Shape::FIBER)));
        let is_warm = spares.warm.len() < WARM_SPARES && state.slots.touched_bytes() <= WARM_BYTES;
        let (guard, all) = (memory.native().start - memory.page_size, memory.mapping.addresses());
        // SAFETY: nothing needs what the stack holds.
        let discard = || unsafe {
            memory::discard(all.start..guard) && memory::discard(memory.native().start..all.end)
        };
        if is_warm || !discard() {
            state.slots.zero_all();
        }
        if is_warm { spares.warm.push(memory) } else { spares.cold.push(memory) }
    }
}

/// Every field is a cell, as the whole is overwritten at a switch. Those that each call uses come first.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct StackState {
    pub slots: SlotStack,
    /// The top of the frames that wait for their callees, and how far it may fall unchecked.
    pub waiting: Cell<*mut u64>,
    pub waiting_end: Cell<*mut u64>,
    /// The innermost `run` in progress, as a segment of the native stack.
    pub segment: Cell<*const ()>,
    /// What the context's `stack_limit` is while nothing needs attention.
    pub native_limit: Cell<usize>,
    /// The collector scans the native stack below this address.
    pub native_base: Cell<usize>,
    /// The lowest address of the waiting frames' memory.
    pub start: Cell<usize>,
    /// A record for each depth, from which a walk of the stack learns the call's code, position and slots. The waiting
    /// frames end here. No other stack in use has this address, so it names the stack too.
    pub records: Cell<usize>,
    /// The context's depth and the mutator's activity, while another stack runs.
    pub parked_depth: Cell<u32>,
    pub parked_activity: Cell<u32>,
    /// The most calls that there are records for.
    pub max_depth: Cell<u32>,
    /// How many recordings are in progress, one within another.
    pub recordings: Cell<u32>,
    /// The same for finalisers, and for calls of `hold_finalisers`.
    pub finalisers: Cell<u32>,
    pub finaliser_holds: Cell<u32>,
    /// The depth of the innermost atomic frame that will ask for a poll when it ends.
    pub atomic_depth: Cell<u32>,
    /// What the latest foreign call that keeps `errno` left in it.
    pub errno: Cell<i32>,
}

impl StackState {
    /// Tells it from every other stack that has not ended.
    #[inline(always)]
    pub fn id(&self) -> usize {
        self.records.get()
    }

    pub fn set_native(&self, addresses: Range<usize>) {
        self.native_limit.set(addresses.start + NATIVE_STACK_SLACK);
        self.native_base.set(addresses.end);
    }

    #[inline(always)]
    pub fn copy_from(&self, other: &StackState) {
        // SAFETY: every field is in a cell, and none has a destructor.
        unsafe { std::ptr::from_ref(self).cast_mut().copy_from(other, 1) };
    }
}
