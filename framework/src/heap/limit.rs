//! Running out of memory.
//!
//! The heap stops short of what the system would give. An allocation that can fail is then refused. One that cannot is
//! served from the remainder. Either way the next safepoint frees all that it can. If that leaves no room after an
//! allocation that could not fail, the driver's poll tells the VM, which raises a guest error.

use tracewright_os::{limits, memory};

use super::OutOfMemory;
use super::block::CHUNK_SIZE;
use super::safepoints::{Collect, safepoint};
use super::state::{Heap, collect, with_heap};
use crate::vm::mutator;

/// What a program may take after it has been told, to handle the error, before it is told again.
const GRACE: usize = 16 << 20;

pub(super) struct Limit {
    bytes: usize,
    /// Past this the system would end the process without a word, or bring the machine to a halt.
    ceiling: usize,
    /// Under a limit on address space: how much to leave for Rust's allocator and for the grace.
    headroom: Option<usize>,
    /// The footprints at which the program is handling exhaustion.
    grace: std::ops::Range<usize>,
    is_reported: bool,
    /// Whether the last report went to code that did without the memory, so that the program was not told.
    is_making_do: bool,
    /// What has happened at the limit since the last safepoint.
    pub shortage: Option<Shortage>,
    /// Whether a large allocation that can fail may collect.
    pub when_fallible: Collect,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shortage {
    Refused,
    Overdrawn,
}

impl Limit {
    pub fn from_system() -> Limit {
        let address_space = limits::address_space();
        let memory = limits::memory().unwrap_or(isize::MAX as usize);
        Limit {
            bytes: (memory / 4 * 3).min(address_space.unwrap_or(usize::MAX)),
            ceiling: memory / 8 * 7,
            headroom: address_space.map(|bytes| (bytes / 10).min(256 << 20)),
            grace: 0..0,
            is_reported: false,
            is_making_do: false,
            shortage: None,
            when_fallible: Collect::Later,
        }
    }

    /// The most that the heap can come to hold.
    pub fn bytes(&self) -> usize {
        // Stacks, machine code and the program itself take some of the address space.
        if self.headroom.is_some() { self.bytes / 2 } else { self.bytes }
    }

    /// Whether the footprint may grow by `bytes`, of which `mapped` need no new address space.
    fn allows(&self, footprint: usize, bytes: usize, mapped: usize) -> bool {
        bytes <= self.bytes.saturating_sub(footprint)
            && self
                .headroom
                .is_none_or(|headroom| bytes <= mapped || memory::can_map(bytes - mapped + headroom))
    }
}

/// Which memory a request can be served from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Blocks,
    LargeObject,
}

fn has_room(bytes: usize, purpose: Use) -> bool {
    with_heap(|heap| {
        let mapped = if purpose == Use::Blocks { heap.space.released_bytes() } else { 0 };
        heap.limit.allows(heap.space.footprint(), bytes, mapped)
    })
}

/// Whether an object of this size can be had without a collection.
pub(super) fn has_room_for(bytes: usize) -> bool {
    bytes < CHUNK_SIZE || has_room(bytes, Use::LargeObject)
}

/// Whether the heap may grow by `bytes`, after freeing all that it can if need be and if it may.
fn make_room(bytes: usize, purpose: Use, when: Collect) -> bool {
    if has_room(bytes, purpose) {
        return true;
    }
    if bytes > with_heap(|heap| heap.limit.bytes) {
        return false;
    }
    match when {
        Collect::Now => free_all(bytes, purpose),
        Collect::Later => {
            note(Shortage::Refused);
            false
        }
    }
}

/// As [`make_room`], for an allocation that is refused if there is none. A refusal tells the program too, so it has the
/// same grace to handle that in.
pub(super) fn make_room_or_refuse(bytes: usize, when: Collect) -> bool {
    let has_room = make_room(bytes, Use::LargeObject, when);
    if !has_room {
        with_heap(|heap| {
            // The refusal is the one error that the program gets for this shortage.
            heap.limit.is_reported = false;
            heap.limit.shortage = heap.limit.shortage.min(Some(Shortage::Refused));
            let footprint = heap.space.footprint();
            if !heap.limit.grace.contains(&footprint) {
                heap.limit.grace = footprint..footprint + GRACE;
            }
        });
    }
    has_room
}

/// As [`make_room`], for an allocation that cannot fail: if there is no room, the program is told.
pub(super) fn make_room_or_report(bytes: usize, purpose: Use, when: Collect) {
    let (in_grace, headroom) = with_heap(|heap| {
        (heap.limit.grace.contains(&heap.space.footprint().saturating_add(bytes)), heap.limit.headroom)
    });
    // Rust's allocator draws on the same address space, and may have taken what the grace counts on.
    let is_there = || headroom.is_none_or(|headroom| memory::can_map(bytes + headroom / 2));
    let has_room = in_grace && is_there() || make_room(bytes, purpose, when);
    if has_room || in_grace {
        return;
    }
    match when {
        Collect::Now => report(bytes),
        Collect::Later
            if with_heap(|heap| heap.space.footprint() > heap.limit.ceiling.max(heap.limit.bytes)) =>
        {
            exhausted()
        }
        Collect::Later => note(Shortage::Overdrawn),
    }
}

fn note(shortage: Shortage) {
    with_heap(|heap| heap.limit.shortage = heap.limit.shortage.max(Some(shortage)));
    mutator().may_be_out_of_memory.set(true);
    mutator().ask_for_collection();
}

/// At a safepoint: if the heap has met its limit since the last, collects and gives true.
pub(super) fn see_to_shortage() -> bool {
    let Some(shortage) = with_heap(|heap| heap.limit.shortage.take()) else { return false };
    match shortage {
        _ if free_all(CHUNK_SIZE, Use::Blocks) => {}
        Shortage::Overdrawn => report(0),
        // Freeing some, but not enough, must not end the grace of a program that is handling its error.
        Shortage::Refused => with_heap(|heap| {
            let footprint = heap.space.footprint();
            if footprint < heap.limit.grace.start {
                heap.limit.grace = footprint..footprint + GRACE;
            }
        }),
    }
    true
}

/// Frees all that it can, and tells whether the heap may then grow by `bytes`.
fn free_all(bytes: usize, purpose: Use) -> bool {
    collect();
    let footprint = with_heap(|heap| {
        heap.space.release_all();
        heap.space.footprint()
    });
    // Going on with less to spare would mean one full collection after another.
    let has_room = has_room(bytes.max(footprint / 16), purpose);
    if !has_room {
        // An event makes the interpreter leave its native frame, whose stale words may be what holds the memory.
        mutator().ask_for_event();
    }
    has_room
}

/// The grace comes on top of the `overdraft`, which is about to be allocated.
fn report(overdraft: usize) {
    with_heap(|heap| {
        let footprint = heap.space.footprint();
        heap.limit.grace = footprint..footprint.saturating_add(overdraft).saturating_add(GRACE);
        (heap.limit.is_reported, heap.limit.is_making_do) = (true, false);
    });
    mutator().may_be_out_of_memory.set(true);
    mutator().ask_for_event();
}

/// Ends the process when the system refuses an allocation that cannot fail.
#[cold]
pub(super) fn exhausted() -> ! {
    eprintln!("fatal: out of memory");
    if with_heap(|heap| heap.limit.shortage == Some(Shortage::Overdrawn)) {
        eprintln!(
            "note: the heap was past its limit, and native code had reached no `heap::safepoint` to collect at"
        );
    }
    std::process::exit(1)
}

/// Sets the most memory that this VM's heap may take. The default is three quarters of the machine's, or of
/// its container's.
pub fn set_limit(bytes: usize) {
    with_heap(|heap| {
        heap.limit.bytes = bytes;
        heap.limit.grace = 0..0;
    });
}

/// The most that the heap can come to hold.
pub(crate) fn limit() -> usize {
    with_heap(|heap| heap.limit.bytes())
}

/// Tells the heap that the process has changed its own limit on address space, and how many more bytes it may now map.
pub fn note_address_space(room: Option<usize>) {
    let headroom = room.map(|bytes| (bytes / 10).clamp(GRACE + 2 * CHUNK_SIZE, 256 << 20));
    let bytes = Limit::from_system().bytes;
    with_heap(|heap| (heap.limit.bytes, heap.limit.headroom, heap.limit.grace) = (bytes, headroom, 0..0));
}

/// Whether the heap has passed its limit since this was last asked. Passing it also makes the driver's next
/// poll call `Frame::out_of_memory`, so only native code that allocates for long need ask. It is a
/// [`safepoint`].
pub fn take_out_of_memory() -> bool {
    safepoint();
    with_heap(|heap| std::mem::take(&mut heap.limit.is_reported))
}

/// Fails if the heap is past its limit and a collection leaves it so. The driver is then not told as well.
///
/// It is for a native loop that builds as many small objects as the guest chooses, none of which can be refused. It
/// reads one flag, and is a [`safepoint`] only at the limit. A trace leaves it out, as each of its loops has a poll.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn check_heap_limit() -> Result<(), OutOfMemory> {
    if mutator().may_be_out_of_memory.get() && is_past_limit() { Err(OutOfMemory) } else { Ok(()) }
}

#[tracewright_macros::twins]
pub fn check_heap_limit() -> Result<(), OutOfMemory> {
    Ok(())
}

#[cold]
#[inline(never)]
fn is_past_limit() -> bool {
    let may_be = |heap: &mut Heap| heap.limit.is_reported || heap.limit.shortage == Some(Shortage::Overdrawn);
    let is_past = with_heap(may_be) && take_out_of_memory();
    mutator().may_be_out_of_memory.set(false);
    is_past
}

/// Whether the heap is past its limit. It is for code that can do without what it would allocate, and that comes to no
/// poll, such as the making of a very long backtrace. The program is then told only if it goes on to take more.
#[tracewright_macros::opaque(writes())]
pub fn is_out_of_memory() -> bool {
    with_heap(|heap| {
        heap.limit.is_making_do |= std::mem::take(&mut heap.limit.is_reported);
        heap.limit.is_making_do
            && !heap.limit.grace.is_empty()
            && heap.space.footprint() + CHUNK_SIZE >= heap.limit.grace.start
    })
}
