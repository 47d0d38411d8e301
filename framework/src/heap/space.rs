//! The heap's memory: which blocks are free, which are being filled, and the large objects.
//!
//! Sweeping visits no cell. It files each block by its count of marks, and the allocator later reads the gaps
//! between those marks as runs. A major collection's sweep goes a few chunks at a time, and no block is allocated from
//! until it has been swept.
//!
//! A debug build keeps a *quarantine*, so that a use of a freed object finds poison and not another object. It reuses
//! the memory that was freed longest ago, and only once there is plenty.

use std::collections::VecDeque;
use std::ops::Range;

use tracewright_os::{limits, memory};

use super::block::{BLOCK_SIZE, Block, CHUNK_SIZE, Cells};
use super::header::{self, flag};
use super::large::LargeObjects;
use super::size_class::{SIZES, SizeClass};
use super::{Marker, age};

/// Heaps of fewer chunks use small pages, so that they cost only what they touch.
const SMALL_HEAP_CHUNKS: usize = 8;
/// The free blocks that the quarantine holds, and the partly free ones of each size class.
const QUARANTINED_BLOCKS: usize = (32 << 20) / BLOCK_SIZE;
const QUARANTINED_PER_CLASS: usize = 32;
/// What it costs to sweep a chunk, in the unit of [`Marker::mark_some`].
const CHUNK_WORK: usize = 2048;

#[derive(Default)]
struct ClassBlocks {
    current: Option<&'static Block>,
    /// Blocks that have old objects and enough room between them.
    available: VecDeque<&'static Block>,
}

/// What is left of a major collection's sweep.
struct Sweep {
    chunks: Vec<usize>,
    /// The address at which the sweep of large objects goes on, unless it is over.
    next_large: Option<usize>,
    /// Old objects of any other colour are dead.
    black: u8,
}

pub(super) struct Space {
    /// In order of address.
    chunks: Vec<usize>,
    classes: [ClassBlocks; SIZES.len()],
    /// The blocks that may hold young objects, each with the bytes of old ones that it held before.
    young: Vec<(&'static Block, usize)>,
    /// The last to be freed is the first to be used, as it is the likeliest to be in the cache.
    free: Vec<&'static Block>,
    /// Free blocks that are not to be used yet, oldest first.
    quarantined: VecDeque<&'static Block>,
    has_quarantine: bool,
    /// Free blocks whose pages the system has taken back.
    released: Vec<&'static Block>,
    old_small_bytes: usize,
    sweep: Option<Sweep>,
    /// The number of the latest major sweep, and the bytes that it has freed.
    sweep_number: u8,
    pub swept_bytes: usize,
    pub is_stressed: bool,
    pub large: LargeObjects,
}

fn is_young(object: usize) -> bool {
    // SAFETY: only objects are passed.
    unsafe { header::colour(object) == 0 }
}

impl Space {
    pub fn new() -> Space {
        Space {
            chunks: Vec::new(),
            classes: std::array::from_fn(|_| ClassBlocks::default()),
            young: Vec::new(),
            free: Vec::new(),
            quarantined: VecDeque::new(),
            has_quarantine: cfg!(debug_assertions) && limits::address_space().is_none(),
            released: Vec::new(),
            old_small_bytes: 0,
            sweep: None,
            sweep_number: 0,
            swept_bytes: 0,
            is_stressed: false,
            large: LargeObjects::default(),
        }
    }

    /// The bytes of objects that have survived a collection, some of which may since have died.
    pub fn old_bytes(&self) -> usize {
        self.old_small_bytes + self.large.old_bytes
    }

    /// The memory taken from the system, but for the quarantine's.
    pub fn footprint(&self) -> usize {
        let mut unused = self.released.len() + self.quarantined.len();
        if self.has_quarantine {
            unused += self
                .classes
                .iter()
                .map(|blocks| blocks.available.len().min(QUARANTINED_PER_CLASS))
                .sum::<usize>();
        }
        self.chunks.len() * CHUNK_SIZE - unused * BLOCK_SIZE + self.large.footprint
    }

    /// The memory that small objects can be given without new address space.
    pub fn released_bytes(&self) -> usize {
        self.released.len() * BLOCK_SIZE
    }

    /// Addresses outside this range point neither into an object nor just past one.
    pub fn bounds(&self) -> Range<usize> {
        let chunks =
            self.chunks.first().zip(self.chunks.last()).map(|(&first, last)| (first, last + CHUNK_SIZE));
        let extents = [chunks, self.large.extent()].into_iter().flatten();
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map_or(0..0, |(start, end)| start..end + 1)
    }

    pub fn object_containing(&self, address: usize) -> Option<usize> {
        let object = if self.chunks.binary_search(&(address & !(CHUNK_SIZE - 1))).is_ok() {
            // SAFETY: the address is in a chunk.
            unsafe { Block::containing(address) }.object_containing(address)?
        } else {
            self.large.object_containing(address)?
        };
        // SAFETY: even a dead object keeps its header until it is swept.
        let is_dead = |sweep: &Sweep| ![0, sweep.black].contains(&unsafe { header::colour(object) });
        (!self.sweep.as_ref().is_some_and(is_dead)).then_some(object)
    }

    pub fn size_of_object(&self, object: usize) -> usize {
        if self.chunks.binary_search(&(object & !(CHUNK_SIZE - 1))).is_ok() {
            // SAFETY: the address is in a chunk.
            unsafe { Block::containing(object) }.cell_size()
        } else {
            self.large.size_of_object(object)
        }
    }

    /// Zeroed cells of about `most` bytes at most, unless the space must grow first.
    #[inline(always)]
    pub fn next_cells(&mut self, class: SizeClass, most: usize) -> Option<Cells> {
        let blocks = &mut self.classes[class.index()];
        loop {
            if let Some(cells) = blocks.current.and_then(|block| block.next_cells(most)) {
                return Some(cells);
            }
            let partly_free = match cfg!(debug_assertions) && self.has_quarantine {
                false => blocks.available.pop_back(),
                true if blocks.available.len() > QUARANTINED_PER_CLASS => blocks.available.pop_front(),
                true => None,
            };
            let block = match partly_free {
                Some(block) => block,
                None => {
                    let block = self.free.pop()?;
                    block.assign(class);
                    block.sweep.set(self.sweep_number);
                    block
                }
            };
            blocks.current = Some(block);
            block.is_young.set(true);
            self.young.push((block, block.marked_bytes()));
        }
    }

    /// Adds up to a chunk of free blocks. Fails if the system refuses.
    pub fn grow(&mut self) -> bool {
        if !self.released.is_empty() {
            let kept = self.released.len().saturating_sub(CHUNK_SIZE / BLOCK_SIZE);
            self.free.extend(self.released.drain(kept..));
            return true;
        }
        let Some(chunk) = memory::map_aligned(CHUNK_SIZE) else { return false };
        if self.chunks.len() >= SMALL_HEAP_CHUNKS {
            memory::prefer_huge_pages(chunk..chunk + CHUNK_SIZE);
        }
        self.chunks.insert(self.chunks.partition_point(|&other| other < chunk), chunk);
        // SAFETY: the chunk is unmapped only after its blocks are taken off every list.
        self.free.extend(unsafe { Block::all_in(chunk) }.rev());
        true
    }

    fn used_blocks(chunks: &[usize]) -> impl Iterator<Item = &'static Block> {
        // SAFETY: as in `grow`.
        chunks.iter().flat_map(|&chunk| unsafe { Block::all_in(chunk) }).filter(|block| !block.is_free())
    }

    /// Undoes the marking of a major collection that will not be finished.
    pub fn forget_reached(&mut self) {
        Space::used_blocks(&self.chunks).for_each(Block::forget_reached);
    }

    /// Takes an old object's mark from its block, so that the next sweep frees it unless it is marked again.
    ///
    /// # Safety
    /// `object` is an old object.
    pub unsafe fn demote(&mut self, object: usize) {
        // SAFETY: the caller promises an object.
        if unsafe { header::flags(object) } & flag::LARGE != 0 {
            return self.large.demote(object);
        }
        // SAFETY: an object that is not large is in a block.
        let block = unsafe { Block::containing(object) };
        self.sweep_old_block(block);
        if !block.is_young.replace(true) {
            let available = &mut self.classes[block.class_index()].available;
            if block.is_worth_reusing()
                && let Some(index) = available.iter().rposition(|other| std::ptr::eq(*other, block))
            {
                available.remove(index);
            }
            self.young.push((block, block.marked_bytes()));
        }
        block.unmark(object);
    }

    /// The old objects that the major collection has reached, or those that it has not.
    pub fn old_objects(&self, marker: &Marker, are_reached: bool) -> Vec<usize> {
        let small = Space::used_blocks(&self.chunks).flat_map(|block| block.marked_objects(are_reached));
        let large = self.large.all().filter(|&it| !is_young(it) && marker.is_marked(it) == are_reached);
        small.chain(large).collect()
    }

    /// An address in each block that a minor collection may free objects from, and each such large object.
    pub fn young_places(&self) -> impl Iterator<Item = usize> {
        self.young.iter().map(|(block, _)| block.start()).chain(self.large.young.iter().copied())
    }

    /// The objects that have never been marked.
    pub fn young_objects(&self) -> impl Iterator<Item = usize> {
        let small = self.young.iter().flat_map(|(block, _)| block.objects_in_young_range());
        small.chain(self.large.young.iter().copied()).filter(|&object| is_young(object))
    }

    fn poisons(&self) -> bool {
        self.is_stressed || cfg!(debug_assertions)
    }

    /// Frees the young and the demoted objects that have not been marked.
    pub fn sweep_young(&mut self, marker: &Marker) {
        self.large.sweep_young(marker, self.poisons(), self.has_quarantine);
        let mut young = std::mem::take(&mut self.young);
        young.retain_mut(|(block, old_bytes)| {
            block.count_marks();
            self.old_small_bytes = self.old_small_bytes + block.marked_bytes() - *old_bytes;
            *old_bytes = block.marked_bytes();
            if self.poisons() {
                block.poison(marker.horizon() < age::now());
            }
            let blocks = &mut self.classes[block.class_index()];
            if blocks.current.is_some_and(|current| std::ptr::eq(current, *block)) {
                if self.is_stressed {
                    // Under stress, allocation goes on in this block where it stopped. Starting again at its first cell
                    // would overwrite the poison at once.
                    block.age();
                    return true;
                }
                blocks.current = None;
            }
            block.is_young.set(false);
            self.file(block);
            false
        });
        self.young = young;
    }

    /// Puts a block that has been swept on the list that its marks call for, if any.
    fn file(&mut self, block: &'static Block) {
        if block.marked_bytes() > 0 {
            block.rewind();
            if block.is_worth_reusing() {
                self.classes[block.class_index()].available.push_back(block);
            }
            return;
        }
        block.unassign();
        if self.has_quarantine {
            self.quarantined.push_back(block);
            if self.quarantined.len() > QUARANTINED_BLOCKS {
                self.free.extend(self.quarantined.pop_front());
            }
        } else {
            self.free.push(block);
        }
    }

    /// Starts to free the old objects that are not `black`. The young ones have just been swept.
    pub fn begin_sweep(&mut self, black: u8) {
        self.sweep = Some(Sweep { chunks: self.chunks.clone(), next_large: Some(0), black });
        (self.sweep_number, self.swept_bytes) = (self.sweep_number.wrapping_add(1), 0);
        self.classes.iter_mut().for_each(|blocks| blocks.available.clear());
        // Under stress, these are still being allocated from.
        for index in 0..self.young.len() {
            let block = self.young[index].0;
            self.sweep_old_block(block);
            self.young[index].1 = block.marked_bytes();
        }
    }

    /// Does about this much of the sweep, and tells whether it is over.
    pub fn sweep_some(&mut self, mut work: usize) -> bool {
        let Some(mut sweep) = self.sweep.take() else { return true };
        while work > 0
            && let Some(chunk) = sweep.chunks.pop()
        {
            Space::used_blocks(&[chunk]).for_each(|block| self.sweep_old_block(block));
            work = work.saturating_sub(CHUNK_WORK);
        }
        if let Some(next) = sweep.next_large {
            let (before, poisons) = (self.large.old_bytes, self.poisons());
            sweep.next_large = self.large.sweep_old(next, work, sweep.black, poisons, self.has_quarantine);
            self.swept_bytes += before - self.large.old_bytes;
        }
        self.sweep = Some(sweep).filter(|sweep| !sweep.chunks.is_empty() || sweep.next_large.is_some());
        self.sweep.is_none()
    }

    /// Does nothing if the latest major sweep has seen the block.
    fn sweep_old_block(&mut self, block: &'static Block) {
        if block.sweep.replace(self.sweep_number) == self.sweep_number {
            return;
        }
        let before = block.marked_bytes();
        block.keep_reached();
        self.old_small_bytes -= before - block.marked_bytes();
        self.swept_bytes += before - block.marked_bytes();
        if self.poisons() {
            block.poison(true);
        }
        if !block.is_young.get() {
            self.file(block);
        }
    }

    /// Gives all free memory back to the system, and ends the quarantine, as the heap is at its limit.
    pub fn release_all(&mut self) {
        self.has_quarantine = false;
        self.free.extend(self.quarantined.drain(..));
        self.release(0, usize::MAX);
        self.large.release_spare();
    }

    /// Gives free blocks back to the system, except for `kept_bytes` of them. It stops after about `most_bytes`, and tells
    /// whether that was all.
    pub fn release(&mut self, kept_bytes: usize, most_bytes: usize) -> bool {
        let wanted = self.free.len().saturating_sub(kept_bytes / BLOCK_SIZE);
        if wanted == 0 {
            return true;
        }
        let count = wanted.min(most_bytes.div_ceil(BLOCK_SIZE));
        // Keeping the same end of the heap each time lets the chunks at the other end empty.
        self.free.sort_by_key(|block| block.start());
        let surplus: Vec<_> = self.free.drain(..count).collect();
        for adjacent in surplus.chunk_by(|a, b| a.start() + BLOCK_SIZE == b.start()) {
            let start = adjacent[0].start();
            // SAFETY: the blocks are free.
            if unsafe { memory::discard(start..start + adjacent.len() * BLOCK_SIZE) } {
                adjacent.iter().for_each(|block| block.set_untouched());
            }
        }
        let mut released = std::mem::take(&mut self.released);
        released.extend(surplus);
        released.sort_by_key(|block| block.start());
        let mut unmapped = Vec::new();
        for blocks in released.chunk_by(|a, b| a.start() / CHUNK_SIZE == b.start() / CHUNK_SIZE) {
            if (blocks.len() + 1) * BLOCK_SIZE == CHUNK_SIZE {
                unmapped.push(blocks[0].start() - BLOCK_SIZE);
            } else {
                self.released.extend(blocks);
            }
        }
        self.chunks.retain(|chunk| unmapped.binary_search(chunk).is_err());
        // SAFETY: all the blocks of these chunks were free, and are now on no list.
        unmapped.into_iter().for_each(|chunk| unsafe { memory::unmap(chunk..chunk + CHUNK_SIZE) });
        count == wanted
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: the thread is ending, and with it every use of its objects.
        self.chunks.iter().for_each(|&chunk| unsafe { memory::unmap(chunk..chunk + CHUNK_SIZE) });
    }
}
