//! Allocation: the same bump through a run that compiled code makes, and the slow paths.

use std::fmt;
use std::ops::Range;

use super::block::{CHUNK_SIZE, Cells};
use super::limit::{self, Use};
use super::safepoints::{Collect, collect_if_due};
use super::size_class::{MAX_SMALL_SIZE, SizeClass, class_of};
use super::state::{Evict, with_heap};
use crate::vm::{Holes, Mutator, mutator};

/// An allocation was refused: it is absurdly large, or the heap is at its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, tracewright_macros::Traced)]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("out of memory")
    }
}

impl std::error::Error for OutOfMemory {}

/// Lets `?` turn [`OutOfMemory`] into a `Gc<Self>`, for a VM whose errors are heap objects.
pub trait FromOutOfMemory: Sized {
    /// The guest's error for a refused allocation.
    fn out_of_memory() -> super::Gc<Self>;
}

impl<T: FromOutOfMemory> From<OutOfMemory> for super::Gc<T> {
    fn from(_: OutOfMemory) -> Self {
        T::out_of_memory()
    }
}

/// A zeroed cell that starts with `header`.
#[inline(always)]
pub(super) fn allocate_small(header: u64, class: SizeClass) -> usize {
    allocate_cell(header, class, || refill(class, Collect::Later))
}

#[inline(always)]
fn allocate_cell(header: u64, class: SizeClass, refill: impl FnOnce() -> usize) -> usize {
    let run = &mutator().context.runs[class.index()];
    let mut address = run.cursor.get();
    let end = address + class.size();
    if end <= run.limit.get() {
        run.cursor.set(end);
    } else {
        address = refill();
    }
    // SAFETY: the cell was free, and is at least two words long.
    unsafe { *(address as *mut u64) = header };
    address
}

/// Sends the next allocation of every size down the slow path.
pub(super) fn close_runs() {
    let mutator = mutator();
    for run in &mutator.context.runs {
        run.cursor.set(0);
        run.limit.set(0);
    }
    mutator.holes.iter().for_each(|holes| holes.set(Holes::default()));
}

/// Starts a new run, and gives its first cell.
#[cold]
#[inline(never)]
fn refill(class: SizeClass, when: Collect) -> usize {
    let mutator = mutator();
    start_in_holes(mutator, class, mutator.holes[class.index()].get())
        .unwrap_or_else(|| refill_from_blocks(mutator, class, when))
}

#[inline(always)]
fn start_in_holes(mutator: &Mutator, class: SizeClass, holes: Holes) -> Option<usize> {
    let (cells, rest) = holes.split_first(class.size())?;
    mutator.holes[class.index()].set(rest);
    Some(start_run(mutator, class, cells))
}

#[inline(always)]
fn start_run(mutator: &Mutator, class: SizeClass, cells: Range<usize>) -> usize {
    let run = &mutator.context.runs[class.index()];
    run.cursor.set(cells.start + class.size());
    run.limit.set(cells.end);
    cells.start
}

#[inline(never)]
fn refill_from_blocks(mutator: &Mutator, class: SizeClass, when: Collect) -> usize {
    collect_if_due(when);
    loop {
        let first_cell = with_heap(|heap| match heap.space.next_cells(class, heap.pacing.run_limit())? {
            Cells::Run(cells) => {
                heap.pacing.charge(cells.len());
                Some(start_run(mutator, class, cells))
            }
            Cells::Scattered(holes) => {
                heap.pacing.charge(holes.count() * class.size());
                start_in_holes(mutator, class, holes)
            }
        });
        match first_cell {
            Some(cell) => return cell,
            None => grow(when),
        }
    }
}

#[inline(never)]
fn grow(when: Collect) {
    limit::make_room_or_report(CHUNK_SIZE, Use::Blocks, when);
    if !with_heap(|heap| heap.space.grow()) {
        limit::exhausted();
    }
}

#[inline(always)]
pub(crate) fn allocate_sized(header: u64, bytes: usize) -> usize {
    if bytes <= MAX_SMALL_SIZE {
        allocate_small(header, class_of(bytes))
    } else {
        allocate_large(header, bytes, Collect::Later)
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
fn allocate_large(header: u64, bytes: usize, when: Collect) -> usize {
    collect_if_due(when);
    place_large(header, bytes, false, when).unwrap_or_else(|| {
        limit::make_room_or_report(bytes, Use::LargeObject, when);
        place_large(header, bytes, true, when).unwrap_or_else(|| limit::exhausted())
    })
}

#[inline(never)]
fn try_allocate_large(header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
    let when = with_heap(|heap| heap.limit.when_fallible);
    collect_if_due(when);
    if let Some(object) = place_large(header, bytes, false, when) {
        return Ok(object);
    }
    if !limit::make_room_or_refuse(bytes, when) {
        return Err(OutOfMemory);
    }
    place_large(header, bytes, true, when).ok_or(OutOfMemory)
}

/// Uses the memory of a dead large object or, if `may_grow`, the system's.
fn place_large(header: u64, bytes: usize, may_grow: bool, when: Collect) -> Option<usize> {
    let object = with_heap(|heap| heap.space.large.allocate(header, bytes, may_grow))?;
    with_heap(|heap| heap.pacing.charge(bytes));
    if when == Collect::Later {
        // The next large object may come before any other allocation, and should find this one's garbage gone.
        collect_if_due(when);
    }
    Some(object)
}

/// The slow path of machine code: gives `bytes` of zeroed memory that starts with `header`. It is a safepoint.
pub(crate) extern "C" fn allocate(header: u64, bytes: usize) -> u64 {
    if bytes > MAX_SMALL_SIZE {
        return allocate_large(header, bytes, Collect::Now) as u64;
    }
    let class = class_of(bytes);
    allocate_cell(header, class, || refill(class, Collect::Now)) as u64
}

/// # Safety
/// `object` is new, and `evict` may be called on it once it is dead.
pub(super) unsafe fn drop_when_dead(object: usize, evict: Evict) {
    with_heap(|heap| heap.droppable.push((object, evict)));
}
