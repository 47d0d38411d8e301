//! Blocks of equal cells, in aligned chunks whose first block describes the others.
//!
//! Alignment lets any address inside a cell find its block's description, and so its cell, by arithmetic.
//! A cell holds an object if it is marked, or if it is in the block's young range and starts with a header.
//! Any other cell may hold the remains of one, whose fields must never be followed.
//!
//! A major collection notes the cells that it has *reached* apart from the marks, so that allocation and minor
//! collections can go on meanwhile. Its sweep then makes those the marks.

use std::cell::Cell;
use std::ops::Range;

use super::header::POISON;
use super::size_class::SizeClass;
use crate::vm::Holes;

pub(super) const BLOCK_SIZE: usize = 32 << 10;
pub(super) const CHUNK_SIZE: usize = 2 << 20;
const BLOCKS_PER_CHUNK: usize = CHUNK_SIZE / BLOCK_SIZE;
/// As many as fit in a description. Only a block of the smallest cells has room for a few more.
const MARK_WORDS: usize = 30;

const _: () = assert!(BLOCKS_PER_CHUNK * size_of::<Block>() <= BLOCK_SIZE);

/// The description of a block. All zeros describe a free block of untouched memory.
#[repr(C, align(64))]
pub(super) struct Block {
    /// Zero while the block is free.
    cell_size: Cell<u32>,
    /// `2^32 / cell_size`, rounded up, which divides any offset in a block exactly.
    reciprocal: Cell<u32>,
    cell_count: Cell<u32>,
    /// As of the last sweep.
    marked_count: Cell<u32>,
    /// The unmarked cells from `young_start` to `frontier` were zeroed and handed out since the last collection.
    young_start: Cell<u32>,
    frontier: Cell<u32>,
    class: Cell<u8>,
    /// Whether cells beyond the frontier may be other than zero.
    dirty: Cell<bool>,
    /// Whether the next collection sweeps it.
    pub is_young: Cell<bool>,
    /// The number of the last major sweep that has seen it, or that began before it was assigned. It wraps.
    pub sweep: Cell<u8>,
    bits: [Bits; MARK_WORDS],
}

/// A bit for each of 64 cells.
#[repr(C)]
struct Bits {
    marks: Cell<u64>,
    /// Some of the marks. It is zero unless a major collection is in progress.
    reached: Cell<u64>,
}

/// Free, zeroed cells.
pub(super) enum Cells {
    Run(Range<usize>),
    Scattered(Holes),
}

impl Holes {
    pub fn count(self) -> usize {
        self.mask.count_ones() as usize
    }

    /// The first run of cells, and the holes after it.
    #[inline(always)]
    pub fn split_first(self, cell_size: usize) -> Option<(Range<usize>, Holes)> {
        if self.mask == 0 {
            return None;
        }
        // Adding the lowest bit carries through the run, and sets the bit just after it.
        let carried = self.mask.wrapping_add(self.mask & self.mask.wrapping_neg());
        let address = |bits: u64| self.start + bits.trailing_zeros() as usize * cell_size;
        Some((address(self.mask)..address(carried), Holes { start: self.start, mask: self.mask & carried }))
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(place as usize)
    })
}

/// The object that contains `address`.
///
/// # Safety
/// `address` is inside an object that lives in a block.
#[inline(always)]
pub(super) unsafe fn owner_of(address: usize) -> usize {
    // SAFETY: the caller promises an address in a chunk.
    let block = unsafe { Block::containing(address) };
    (address & !(BLOCK_SIZE - 1)) + block.index_of(address) * block.cell_size()
}

impl Block {
    /// # Safety
    /// `address` is in a chunk, which stays mapped for as long as the result is used.
    #[inline(always)]
    pub unsafe fn containing(address: usize) -> &'static Block {
        let descriptions = (address & !(CHUNK_SIZE - 1)) as *const Block;
        // SAFETY: a chunk starts with a description for each of its blocks.
        unsafe { &*descriptions.add(address / BLOCK_SIZE % BLOCKS_PER_CHUNK) }
    }

    /// The blocks of a chunk that can hold objects.
    ///
    /// # Safety
    /// As for [`Block::containing`].
    pub unsafe fn all_in(chunk: usize) -> impl DoubleEndedIterator<Item = &'static Block> {
        // SAFETY: the caller promises the chunk.
        (1..BLOCKS_PER_CHUNK).map(move |index| unsafe { Block::containing(chunk + index * BLOCK_SIZE) })
    }

    /// The address of the first cell.
    #[inline]
    pub fn start(&self) -> usize {
        let description = std::ptr::from_ref(self) as usize;
        let chunk = description & !(CHUNK_SIZE - 1);
        chunk + (description - chunk) / size_of::<Block>() * BLOCK_SIZE
    }

    #[inline(always)]
    pub fn cell_size(&self) -> usize {
        self.cell_size.get() as usize
    }

    #[inline(always)]
    fn index_of(&self, address: usize) -> usize {
        (address % BLOCK_SIZE * self.reciprocal.get() as usize) >> 32
    }

    pub fn class_index(&self) -> usize {
        usize::from(self.class.get())
    }

    pub fn is_free(&self) -> bool {
        self.cell_size.get() == 0
    }

    pub fn marked_bytes(&self) -> usize {
        self.marked_count.get() as usize * self.cell_size()
    }

    /// Whether enough is free to repay the short runs that a fuller block would give.
    pub fn is_worth_reusing(&self) -> bool {
        self.marked_count.get() * 4 <= self.cell_count.get() * 3
    }

    /// Divides a free block into cells.
    pub fn assign(&self, class: SizeClass) {
        self.class.set(class.index() as u8);
        self.cell_size.set(class.size() as u32);
        self.reciprocal.set((1u64 << 32).div_ceil(class.size() as u64) as u32);
        self.cell_count.set((BLOCK_SIZE / class.size()).min(64 * MARK_WORDS) as u32);
    }

    /// Frees a block that has no marks.
    pub fn unassign(&self) {
        self.cell_size.set(0);
        self.cell_count.set(0);
        self.rewind();
    }

    /// After a collection: nothing is young, and allocation starts again from the first cell.
    pub fn rewind(&self) {
        self.dirty.set(true);
        self.young_start.set(0);
        self.frontier.set(0);
    }

    /// After a collection: nothing is young, and allocation goes on where it stopped.
    pub fn age(&self) {
        self.young_start.set(self.frontier.get());
    }

    /// Notes that the system has taken back the memory of this free block, and will zero it.
    pub fn set_untouched(&self) {
        self.dirty.set(false);
    }

    /// Marks an object of this block. `reach` is all ones if a major collection has thereby reached it, or else zero.
    #[inline(always)]
    pub fn mark(&self, object: usize, reach: u64) {
        let index = self.index_of(object);
        // SAFETY: there is a bit for each cell.
        let (bits, bit) = (unsafe { self.bits.get_unchecked(index / 64) }, 1 << (index % 64));
        bits.marks.update(|word| word | bit);
        bits.reached.update(|word| word | bit & reach);
    }

    pub fn unmark(&self, object: usize) {
        let index = self.index_of(object);
        let Bits { marks, reached } = &self.bits[index / 64];
        [marks, reached].iter().for_each(|word| word.update(|word| word & !(1 << (index % 64))));
    }

    fn used_bits(&self) -> &[Bits] {
        &self.bits[..(self.cell_count.get() as usize).div_ceil(64)]
    }

    /// Brings [`marked_bytes`](Block::marked_bytes) up to date.
    pub fn count_marks(&self) {
        self.marked_count.set(self.used_bits().iter().map(|bits| bits.marks.get().count_ones()).sum());
    }

    /// Takes the mark from each object that the major collection has not reached.
    pub fn keep_reached(&self) {
        self.used_bits().iter().for_each(|bits| bits.marks.set(bits.reached.take()));
        self.count_marks();
    }

    pub fn forget_reached(&self) {
        self.used_bits().iter().for_each(|bits| bits.reached.set(0));
    }

    /// The marked objects that the major collection has reached, or those that it has not.
    pub fn marked_objects(&self, are_reached: bool) -> impl Iterator<Item = usize> {
        self.used_bits().iter().enumerate().flat_map(move |(word, bits)| {
            let wanted = bits.reached.get() ^ if are_reached { 0 } else { bits.marks.get() };
            ones(wanted).map(move |bit| self.start() + (64 * word + bit) * self.cell_size())
        })
    }

    /// The cells in the young range that hold an object, be it young or old.
    pub fn objects_in_young_range(&self) -> impl Iterator<Item = usize> {
        let indices = self.young_start.get() as usize..self.frontier.get() as usize;
        // SAFETY: the cells are inside the block.
        indices
            .map(|index| self.start() + index * self.cell_size())
            .filter(|&it| unsafe { *(it as *const u64) } != 0)
    }

    fn is_marked(&self, index: usize) -> bool {
        self.bits[index / 64].marks.get() >> (index % 64) & 1 == 1
    }

    /// The first cell in `cells` whose mark is `marked`, or else the end of the range.
    #[inline(always)]
    fn seek(&self, cells: Range<usize>, marked: bool) -> usize {
        let mut index = cells.start;
        while index < cells.end {
            let word = self.bits[index / 64].marks.get();
            let matches = (if marked { word } else { !word }) >> (index % 64);
            if matches != 0 {
                return (index + matches.trailing_zeros() as usize).min(cells.end);
            }
            index = (index | 63) + 1;
        }
        cells.end
    }

    /// Zeroes and hands out the next free cells: at least one, and no more than fit in `most` bytes, which is
    /// below the size of a block.
    #[inline(always)]
    pub fn next_cells(&self, most: usize) -> Option<Cells> {
        let (count, size) = (self.cell_count.get() as usize, self.cell_size());
        let first = self.seek(self.frontier.get() as usize..count, false);
        if first == count {
            return None;
        }
        let limit = count.min(first + self.index_of(most).max(1));
        let start = self.start() + first * size;
        let window = limit.min((first | 63) + 1) - first;
        let in_window = u64::MAX >> (64 - window);
        let holes = !(self.bits[first / 64].marks.get() >> (first % 64)) & in_window;
        if holes != in_window {
            self.frontier.set((first + window) as u32);
            let holes = Holes { start, mask: holes };
            let mut rest = holes;
            while let Some((cells, after)) = rest.split_first(size) {
                // SAFETY: as below.
                unsafe { zero(cells) };
                rest = after;
            }
            return Some(Cells::Scattered(holes));
        }
        let end = self.seek(first + window..limit, true);
        self.frontier.set(end as u32);
        if self.dirty.get() {
            // SAFETY: the cells are unmarked and were beyond the frontier, so they hold no object.
            unsafe { (start as *mut u8).write_bytes(0, (end - first) * size) };
        }
        Some(Cells::Run(start..start + (end - first) * size))
    }

    /// The object that contains `address`, which is in this block.
    #[inline]
    pub fn object_containing(&self, address: usize) -> Option<usize> {
        let index = self.index_of(address);
        if index >= self.cell_count.get() as usize {
            return None;
        }
        let cell = (address & !(BLOCK_SIZE - 1)) + index * self.cell_size();
        let is_young = (self.young_start.get()..self.frontier.get()).contains(&(index as u32));
        // SAFETY: the cell is inside the block.
        (self.is_marked(index) || is_young && unsafe { *(cell as *const u64) } != 0).then_some(cell)
    }

    /// Overwrites the dead cells: all of them, or only those that were young.
    pub fn poison(&self, all: bool) {
        let young = self.young_start.get() as usize..self.frontier.get() as usize;
        let mut cells = if all { 0..self.cell_count.get() as usize } else { young };
        self.dirty.set(true);
        while !cells.is_empty() {
            let first = self.seek(cells.clone(), false);
            cells.start = self.seek(first..cells.end, true);
            let bytes = (cells.start - first) * self.cell_size();
            // SAFETY: marking is over, so unmarked cells are dead.
            unsafe { poison(self.start() + first * self.cell_size(), bytes) };
        }
    }
}

/// # Safety
/// The memory is writable and unused, and is two or more whole words.
#[inline(always)]
unsafe fn zero(cells: Range<usize>) {
    const PAIR: usize = 16;
    // SAFETY: the caller promises the memory. Short runs are common, and a call of `memset` would cost more.
    unsafe {
        if cells.len() <= 2 * PAIR {
            [cells.start, cells.end - PAIR].iter().for_each(|&at| (at as *mut u8).write_bytes(0, PAIR));
        } else if cells.len() <= 4 * PAIR {
            [cells.start, cells.end - 2 * PAIR]
                .iter()
                .for_each(|&at| (at as *mut u8).write_bytes(0, 2 * PAIR));
        } else {
            (cells.start as *mut u8).write_bytes(0, cells.len());
        }
    }
}

/// # Safety
/// The memory is writable and unused.
pub(super) unsafe fn poison(start: usize, bytes: usize) {
    // SAFETY: the caller promises the memory.
    unsafe { (start as *mut u8).write_bytes(POISON, bytes) }
}
