//! Allocation: the same bump through a run that compiled code makes, and the slow paths, which may collect.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use tracewright_jit::runtime::MAX_SIZE_CLASSES;

use super::block::{CHUNK_SIZE, Cells, Holes};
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

thread_local! {
    /// For each size class, the cells to use when its run ends.
    static HOLES: [Cell<Holes>; MAX_SIZE_CLASSES] = const { [const { Cell::new(Holes::NONE) }; MAX_SIZE_CLASSES] };
}

/// Sends the next allocation of every size down the slow path.
pub(super) fn close_runs() {
    for run in &context().runs {
        run.cursor.set(0);
        run.limit.set(0);
    }
    HOLES.with(|holes| holes.iter().for_each(|holes| holes.set(Holes::NONE)));
}

/// Starts a new run, and gives its first cell.
#[cold]
#[inline(never)]
fn refill(class: SizeClass) -> usize {
    start_in_holes(class, HOLES.with(|holes| holes[class.index()].get()))
        .unwrap_or_else(|| refill_from_blocks(class))
}

#[inline(always)]
fn start_in_holes(class: SizeClass, holes: Holes) -> Option<usize> {
    let (cells, rest) = holes.split_first(class.size())?;
    HOLES.with(|holes| holes[class.index()].set(rest));
    Some(start_run(class, cells))
}

#[inline(always)]
fn start_run(class: SizeClass, cells: Range<usize>) -> usize {
    let run = &context().runs[class.index()];
    run.cursor.set(cells.start + class.size());
    run.limit.set(cells.end);
    cells.start
}

#[inline(never)]
fn refill_from_blocks(class: SizeClass) -> usize {
    loop {
        let first_cell = with_heap(|heap| {
            if heap.pacing.is_due() {
                return None;
            }
            match heap.space.next_cells(class, heap.pacing.run_limit())? {
                Cells::Run(cells) => {
                    heap.pacing.charge(cells.len());
                    Some(start_run(class, cells))
                }
                Cells::Scattered(holes) => {
                    heap.pacing.charge(holes.count() * class.size());
                    start_in_holes(class, holes)
                }
            }
        });
        match first_cell {
            Some(cell) => return cell,
            None => collect_or_grow(),
        }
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
