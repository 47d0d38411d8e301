//! The fast paths of allocation: the same bump through a run that compiled code makes.

use std::fmt;

use super::size_class::{MAX_SMALL_SIZE, SizeClass, class_of};
use super::state::with_heap;
use crate::context::context;

/// An allocation was refused: it is absurdly large, or the heap is at its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, crate::Traced)]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("out of memory")
    }
}

impl std::error::Error for OutOfMemory {}

/// A zeroed cell that starts with `header`.
#[inline(always)]
pub(super) fn allocate_small(header: u64, class: SizeClass) -> usize {
    let run = &context().runs[class.index()];
    let mut address = run.cursor.get();
    let end = address + class.size();
    if end <= run.limit.get() {
        run.cursor.set(end);
    } else {
        address = refill(class);
    }
    // SAFETY: the cell was free, and is at least two words long.
    unsafe { *(address as *mut u64) = header };
    address
}

#[cold]
#[inline(never)]
fn refill(class: SizeClass) -> usize {
    with_heap(|heap| heap.refill(class))
}

#[inline(always)]
pub(super) fn allocate_sized(header: u64, bytes: usize) -> usize {
    if bytes <= MAX_SMALL_SIZE {
        allocate_small(header, class_of(bytes))
    } else {
        allocate_large(header, bytes)
    }
}

/// Only large objects are refused. Small ones come from the reserve, and the guest is told at its next poll.
#[inline(always)]
pub(super) fn try_allocate_sized(header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
    if bytes <= MAX_SMALL_SIZE {
        Ok(allocate_small(header, class_of(bytes)))
    } else {
        try_allocate_large(header, bytes)
    }
}

#[inline(never)]
fn allocate_large(header: u64, bytes: usize) -> usize {
    with_heap(|heap| heap.allocate_large(header, bytes))
}

#[inline(never)]
fn try_allocate_large(header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
    with_heap(|heap| heap.try_allocate_large(header, bytes))
}

/// Gives `bytes` of zeroed memory that starts with `header`, and may collect.
pub(crate) extern "C" fn allocate(header: u64, bytes: usize) -> u64 {
    allocate_sized(header, bytes) as u64
}

/// # Safety
/// `object` is new, and `drop` may be called on it once it is dead.
pub(super) unsafe fn drop_when_dead(object: usize, drop: unsafe fn(usize)) {
    with_heap(|heap| heap.droppable.push((object, drop)));
}
