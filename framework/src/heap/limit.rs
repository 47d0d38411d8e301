//! Running out of memory.
//!
//! The heap stops short of what the system would give. An allocation that can fail is then refused. One that
//! cannot is served from the remainder, and the driver's next poll tells the VM, which raises a guest error.

use std::sync::atomic::Ordering;

use super::state::{collect, with_heap};
use super::system;
use crate::context::context;

/// What a program may take after it has been told, to handle the error, before it is told again.
const GRACE: usize = 16 << 20;

pub(super) struct Limit {
    bytes: usize,
    /// Under a limit on address space: how much to leave for Rust's allocator and for the grace.
    headroom: Option<usize>,
    /// The footprints at which the program is handling exhaustion.
    grace: std::ops::Range<usize>,
    is_reported: bool,
}

impl Limit {
    pub fn from_system() -> Limit {
        let address_space = system::address_space_limit();
        let memory = system::physical_memory().map_or(isize::MAX as usize, |bytes| bytes / 4 * 3);
        Limit {
            bytes: memory.min(address_space.unwrap_or(usize::MAX)),
            headroom: address_space.map(|bytes| (bytes / 10).min(256 << 20)),
            grace: 0..0,
            is_reported: false,
        }
    }

    /// Whether the footprint may grow by `bytes`, of which `mapped` need no new address space.
    fn allows(&self, footprint: usize, bytes: usize, mapped: usize) -> bool {
        bytes <= self.bytes.saturating_sub(footprint)
            && self
                .headroom
                .is_none_or(|headroom| bytes <= mapped || system::can_map(bytes - mapped + headroom))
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

/// Whether the heap may grow by `bytes`, after freeing all that it can if need be. If it may not, the driver's
/// next poll is made to fail.
pub(super) fn make_room(bytes: usize, purpose: Use) -> bool {
    if has_room(bytes, purpose) {
        return true;
    }
    if bytes > with_heap(|heap| heap.limit.bytes) {
        return false;
    }
    collect();
    let footprint = with_heap(|heap| {
        heap.space.release(0);
        heap.space.large.release_spare();
        heap.space.footprint()
    });
    // Going on with less to spare would mean one full collection after another.
    let has_room = has_room(bytes.max(footprint / 16), purpose);
    if !has_room {
        context().stack_limit.store(usize::MAX, Ordering::Relaxed);
    }
    has_room
}

/// As [`make_room`], for an allocation that cannot fail: if there is no room, the program is told.
pub(super) fn make_room_or_report(bytes: usize, purpose: Use) {
    let in_grace = with_heap(|heap| heap.limit.grace.contains(&heap.space.footprint().saturating_add(bytes)));
    if in_grace || make_room(bytes, purpose) {
        return;
    }
    with_heap(|heap| {
        let footprint = heap.space.footprint();
        heap.limit.grace = footprint..footprint + GRACE;
        heap.limit.is_reported = true;
    });
    context().stack_limit.store(usize::MAX, Ordering::Relaxed);
}

/// Ends the process when the system refuses an allocation that cannot fail.
#[cold]
pub(super) fn exhausted() -> ! {
    eprintln!("fatal: out of memory");
    std::process::exit(1)
}

/// Sets the most memory that this thread's heap may take. The default is three quarters of the machine's.
pub fn set_limit(bytes: usize) {
    with_heap(|heap| {
        heap.limit.bytes = bytes;
        heap.limit.grace = 0..0;
    });
}

/// Whether the heap has passed its limit since this was last asked. Passing it also makes the driver's next
/// poll call `Frame::out_of_memory`, so only native code that allocates for long need ask.
pub fn take_out_of_memory() -> bool {
    with_heap(|heap| std::mem::take(&mut heap.limit.is_reported))
}
