//! The heap's memory: which blocks are free, which are being filled, and the large objects.
//!
//! Sweeping visits no cell. It files each block by its count of marks, and the allocator later reads the gaps
//! between those marks as runs.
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

#[derive(Default)]
struct ClassBlocks {
    current: Option<&'static Block>,
    /// Blocks that have old objects and enough room between them.
    available: VecDeque<&'static Block>,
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
    pub large: LargeObjects,
}

fn is_young(object: usize) -> bool {
    // SAFETY: only objects are passed.
    unsafe { header::flags(object) & flag::MARKS == 0 }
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
        if self.chunks.binary_search(&(address & !(CHUNK_SIZE - 1))).is_ok() {
            // SAFETY: the address is in a chunk.
            unsafe { Block::containing(address) }.object_containing(address)
        } else {
            self.large.object_containing(address)
        }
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

    /// Makes every block young and empty of marks, for a major collection.
    pub fn clear_marks(&mut self) {
        self.young.clear();
        self.young.extend(Space::used_blocks(&self.chunks).map(|block| (block, 0)));
        for (block, _) in &self.young {
            block.is_young.set(true);
            block.clear_marks();
        }
        self.classes.iter_mut().for_each(|blocks| blocks.available.clear());
        self.old_small_bytes = 0;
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

    /// The objects that are old now, even if the marks are cleared before the result is used.
    pub fn old_objects(&self) -> impl Iterator<Item = usize> + use<> {
        let small: Vec<_> = Space::used_blocks(&self.chunks).map(Block::marked_objects).collect();
        let large: Vec<_> = self.large.all().filter(|&object| !is_young(object)).collect();
        small.into_iter().flatten().chain(large)
    }

    /// The objects that have never been marked.
    pub fn young_objects(&self) -> impl Iterator<Item = usize> {
        let small = self.young.iter().flat_map(|(block, _)| block.objects_in_young_range());
        small.chain(self.large.young.iter().copied()).filter(|&object| is_young(object))
    }

    /// Makes the memory of unmarked objects free.
    pub fn sweep(&mut self, marker: &Marker, is_stressed: bool) {
        let poison = is_stressed || cfg!(debug_assertions);
        self.large.sweep(marker, poison, self.has_quarantine);
        self.young.retain_mut(|(block, old_bytes)| {
            self.old_small_bytes = self.old_small_bytes + block.marked_bytes() - *old_bytes;
            *old_bytes = block.marked_bytes();
            let blocks = &mut self.classes[block.class_index()];
            if poison {
                block.poison(marker.horizon() < age::now());
            }
            if blocks.current.is_some_and(|current| std::ptr::eq(current, *block)) {
                if is_stressed {
                    // Under stress, allocation goes on in this block where it stopped. Starting again at its first cell
                    // would overwrite the poison at once.
                    block.age();
                    return true;
                }
                blocks.current = None;
            }
            block.is_young.set(false);
            if block.marked_bytes() == 0 {
                block.unassign();
                if self.has_quarantine {
                    self.quarantined.push_back(block);
                } else {
                    self.free.push(block);
                }
            } else {
                block.rewind();
                if block.is_worth_reusing() {
                    blocks.available.push_back(block);
                }
            }
            false
        });
        self.free.extend(self.quarantined.drain(..self.quarantined.len().saturating_sub(QUARANTINED_BLOCKS)));
    }

    /// Gives all free memory back to the system, and ends the quarantine, as the heap is at its limit.
    pub fn release_all(&mut self) {
        self.has_quarantine = false;
        self.free.extend(self.quarantined.drain(..));
        self.release(0);
        self.large.release_spare();
    }

    /// Gives free blocks back to the system, except for `kept_bytes` of them.
    pub fn release(&mut self, kept_bytes: usize) {
        let kept = kept_bytes / BLOCK_SIZE;
        if self.free.len() <= kept {
            return;
        }
        // Keeping the same end of the heap each time lets the chunks at the other end empty.
        self.free.sort_unstable_by_key(|block| block.start());
        let surplus: Vec<_> = self.free.drain(..self.free.len() - kept).collect();
        for adjacent in surplus.chunk_by(|a, b| a.start() + BLOCK_SIZE == b.start()) {
            let start = adjacent[0].start();
            // SAFETY: the blocks are free.
            if unsafe { memory::discard(start..start + adjacent.len() * BLOCK_SIZE) } {
                adjacent.iter().for_each(|block| block.set_untouched());
            }
        }
        let mut released = std::mem::take(&mut self.released);
        released.extend(surplus);
        released.sort_unstable_by_key(|block| block.start());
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
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: the thread is ending, and with it every use of its objects.
        self.chunks.iter().for_each(|&chunk| unsafe { memory::unmap(chunk..chunk + CHUNK_SIZE) });
    }
}
