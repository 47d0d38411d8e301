//! Allocation: the same bump through a run that compiled code makes, and the slow paths, which may collect.

use std::fmt;

use super::block::CHUNK_SIZE;
use super::limit::{self, Use};
use super::size_class::{MAX_SMALL_SIZE, SizeClass, class_of};
use super::state::{Evict, collect_as_needed, with_heap};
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

/// Starts a new run, and gives its first cell.
#[cold]
#[inline(never)]
fn refill(class: SizeClass) -> usize {
    loop {
        let cells = with_heap(|heap| {
            if heap.pacing.is_due() {
                return None;
            }
            let cells = heap.space.next_run(class, heap.pacing.run_limit())?;
            heap.pacing.charge(cells.len());
            Some(cells)
        });
        if let Some(cells) = cells {
            let run = &context().runs[class.index()];
            run.cursor.set(cells.start + class.size());
            run.limit.set(cells.end);
            return cells.start;
        }
        collect_or_grow();
    }
}

#[inline(never)]
fn collect_or_grow() {
    if with_heap(|heap| heap.pacing.is_due()) {
        return collect_as_needed();
    }
    limit::make_room_or_report(CHUNK_SIZE, Use::Blocks);
    if !with_heap(|heap| heap.space.grow()) {
        limit::exhausted();
    }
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
    reuse_large(header, bytes).unwrap_or_else(|| {
        limit::make_room_or_report(bytes, Use::LargeObject);
        place_large(header, bytes, true).unwrap_or_else(|| limit::exhausted())
    })
}

#[inline(never)]
fn try_allocate_large(header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
    reuse_large(header, bytes)
        .or_else(|| limit::make_room(bytes, Use::LargeObject).then(|| place_large(header, bytes, true))?)
        .ok_or(OutOfMemory)
}

/// Collects if that is due, then tries the memory of dead large objects.
fn reuse_large(header: u64, bytes: usize) -> Option<usize> {
    if with_heap(|heap| heap.pacing.is_due()) {
        collect_as_needed();
    }
    place_large(header, bytes, false)
}

fn place_large(header: u64, bytes: usize, may_grow: bool) -> Option<usize> {
    with_heap(|heap| {
        heap.space.large.allocate(header, bytes, may_grow).inspect(|_| heap.pacing.charge(bytes))
    })
}

/// Gives `bytes` of zeroed memory that starts with `header`, and may collect.
pub(crate) extern "C" fn allocate(header: u64, bytes: usize) -> u64 {
    allocate_sized(header, bytes) as u64
}

/// # Safety
/// `object` is new, and `evict` may be called on it once it is dead.
pub(super) unsafe fn drop_when_dead(object: usize, evict: Evict) {
    with_heap(|heap| heap.droppable.push((object, evict)));
}
