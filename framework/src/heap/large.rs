//! Objects too large for a block. Each has an allocation to itself, with its cards, if any, in front.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::{BTreeMap, VecDeque};

use tracewright_jit::runtime::object::{CARD_SHIFT, FLAGS};

use super::Marker;
use super::block::CHUNK_SIZE;
use super::header::{self, TypeInfo, flag};

/// The most memory of dead objects that is kept for the next ones. The system allocator would hand it back
/// to the system, and every page would fault again.
const SPARE_LIMIT: usize = 8 << 20;
/// An object this large contains at least one aligned huge page.
const HUGE: usize = 2 * CHUNK_SIZE;
/// Poisoning more of one object would cost much and catch little.
const POISON_LIMIT: usize = 64 << 10;
/// How much a debug build's quarantine keeps of the objects that died before the last collection.
const QUARANTINED_BYTES: usize = 32 << 20;
/// What it costs to look at an old object, and how many bytes are freed for one more, in the unit of [`Marker::mark_some`].
const SWEEP_WORK: usize = 32;
const FREED_PER_WORK: usize = 128;

/// Memory from the system allocator.
struct Allocation {
    start: usize,
    layout: Layout,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and its object is dead.
        unsafe { dealloc(self.start as *mut u8, self.layout) }
    }
}

struct LargeObject {
    bytes: usize,
    allocation: Allocation,
    /// A sweep has counted it. One that was marked between two collections is still listed as young.
    is_old: bool,
}

#[derive(Default)]
pub(super) struct LargeObjects {
    by_address: BTreeMap<usize, LargeObject>,
    /// Those that the next collection sweeps.
    pub young: Vec<usize>,
    /// What died in the last collection, in order of size.
    spare: Vec<Allocation>,
    spare_bytes: usize,
    /// Dead objects that are kept for their poison, oldest first, and their size. They are not in the footprint.
    quarantined: VecDeque<Allocation>,
    quarantined_bytes: usize,
    /// The size of all allocations, and of those of old objects.
    pub footprint: usize,
    pub old_bytes: usize,
}

impl LargeObjects {
    /// A zeroed object, in spare memory or, if `may_grow`, in any that the system gives.
    pub fn allocate(&mut self, header: u64, bytes: usize, may_grow: bool) -> Option<usize> {
        // SAFETY: a description is found from the header alone.
        let has_cards = unsafe { TypeInfo::of(&raw const header as usize) }.reference_items != 0;
        let cards = if has_cards { ((bytes >> CARD_SHIFT) + 1).next_multiple_of(16) } else { 0 };
        let needed = bytes.checked_add(cards)?;
        // Sixteen sizes to each doubling let objects of about the same size reuse each other's memory.
        let size = needed.checked_next_multiple_of(1 << (needed.min(SPARE_LIMIT).ilog2() - 4))?;
        let allocation = match self.spare.binary_search_by_key(&size, |spare| spare.layout.size()) {
            Ok(index) => {
                let allocation = self.spare.remove(index);
                self.spare_bytes -= size;
                // SAFETY: the allocation is that large, and unused.
                unsafe { (allocation.start as *mut u8).write_bytes(0, needed) };
                allocation
            }
            Err(_) if may_grow => {
                let layout = Layout::from_size_align(size, 16).ok()?;
                // SAFETY: the size is not zero.
                let start = std::ptr::NonNull::new(unsafe { alloc_zeroed(layout) })?.as_ptr() as usize;
                if size >= HUGE {
                    tracewright_os::memory::prefer_huge_pages(
                        start.next_multiple_of(CHUNK_SIZE)..(start + size) & !(CHUNK_SIZE - 1),
                    );
                }
                self.footprint += size;
                Allocation { start, layout }
            }
            Err(_) => return None,
        };
        let object = allocation.start + cards;
        // SAFETY: the object's first word is inside the allocation.
        unsafe { *(object as *mut u64) = header | u64::from(flag::LARGE) << (8 * FLAGS) };
        self.by_address.insert(object, LargeObject { bytes, allocation, is_old: false });
        self.young.push(object);
        Some(object)
    }

    /// The lowest object, and the end of the highest.
    pub fn extent(&self) -> Option<(usize, usize)> {
        let (last, object) = self.by_address.last_key_value()?;
        Some((*self.by_address.first_key_value()?.0, last + object.bytes))
    }

    pub fn object_containing(&self, address: usize) -> Option<usize> {
        let (&start, object) = self.by_address.range(..=address).next_back()?;
        (address - start < object.bytes.next_multiple_of(8)).then_some(start)
    }

    pub fn size_of_object(&self, object: usize) -> usize {
        self.by_address[&object].bytes
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.by_address.keys().copied()
    }

    pub fn demote(&mut self, object: usize) {
        if let Some(large) = self.by_address.get_mut(&object)
            && std::mem::take(&mut large.is_old)
        {
            self.old_bytes -= large.bytes;
            self.young.push(object);
        }
    }

    pub fn sweep_young(&mut self, marker: &Marker, poison: bool, has_quarantine: bool) {
        self.release_spare();
        while self.quarantined_bytes > if has_quarantine { QUARANTINED_BYTES } else { 0 } {
            self.quarantined_bytes -= self.quarantined.pop_front().map_or(0, |oldest| oldest.layout.size());
        }
        let mut young = std::mem::take(&mut self.young);
        for address in young.drain(..) {
            if marker.is_marked(address)
                && let Some(large) = self.by_address.get_mut(&address)
            {
                large.is_old = true;
                self.old_bytes += large.bytes;
            } else {
                self.free(address, poison, has_quarantine);
            }
        }
        self.young = young;
        self.spare.sort_unstable_by_key(|spare| spare.layout.size());
    }

    /// Frees old objects that are not `black`, from the address `next` on. Gives where to go on, if `work` ran out.
    pub fn sweep_old(
        &mut self,
        mut next: usize,
        mut work: usize,
        black: u8,
        poison: bool,
        has_quarantine: bool,
    ) -> Option<usize> {
        while work > 0
            && let Some((&address, large)) = self.by_address.range(next..).next()
        {
            (next, work) = (address + 1, work.saturating_sub(SWEEP_WORK));
            // SAFETY: the object is still allocated.
            if large.is_old && unsafe { header::colour(address) } != black {
                work = work.saturating_sub(large.bytes / FREED_PER_WORK);
                self.old_bytes -= large.bytes;
                self.free(address, poison, has_quarantine);
            }
        }
        self.spare.sort_unstable_by_key(|spare| spare.layout.size());
        (work == 0).then_some(next)
    }

    /// The caller must put `spare` in order again.
    fn free(&mut self, address: usize, poison: bool, has_quarantine: bool) {
        let Some(dead) = self.by_address.remove(&address) else { return };
        if poison {
            // SAFETY: the object is dead, and still allocated.
            unsafe { super::block::poison(address, dead.bytes.min(POISON_LIMIT)) };
        }
        let size = dead.allocation.layout.size();
        if has_quarantine {
            self.footprint -= size;
            self.quarantined_bytes += size;
            self.quarantined.push_back(dead.allocation);
        } else if self.spare_bytes + size <= SPARE_LIMIT {
            self.spare_bytes += size;
            self.spare.push(dead.allocation);
        } else {
            self.footprint -= size;
        }
    }

    pub fn release_spare(&mut self) {
        self.spare.clear();
        self.footprint -= std::mem::take(&mut self.spare_bytes);
    }
}
