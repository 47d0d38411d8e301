//! Marking: finding every object that the roots reach.
//!
//! An object is old, or marked, when its header has the current mark. Pointers are stacked unexamined and
//! prefetched a few steps before their objects are visited. So nothing is marked until [`Marker::drain`], and
//! all roots can be gathered while the last collection's marks still say which cells hold objects.

use std::ops::Range;

use tracewright_jit::runtime::object::CARD_SHIFT;
use tracewright_jit::runtime::value::is_pointer;

use super::barrier::card;
use super::block::Block;
use super::header::{self, HEADER_SIZE, TypeInfo, flag};
use super::space::Space;
use super::system;

const PREFETCH_DISTANCE: usize = 32;
/// Long arrays are scanned this many bytes at a time, which bounds the stack.
const SLICE: usize = 4096;
/// What each list may keep between collections.
const RETAINED_WORDS: usize = 1 << 14;

/// What [`Trace::trace`](super::Trace::trace) reports pointers to.
pub struct Marker {
    stack: Vec<usize>,
    /// Memory full of references, still to be scanned.
    slices: Vec<Range<usize>>,
    /// Words that may be pointers, and the addresses outside which none is.
    candidates: Vec<usize>,
    bounds: Range<usize>,
    mark: u8,
    is_major: bool,
    /// The bytes that this collection has read to find its roots.
    pub(super) root_bytes: usize,
}

impl Marker {
    pub(super) const fn new() -> Marker {
        Marker {
            stack: Vec::new(),
            slices: Vec::new(),
            candidates: Vec::new(),
            bounds: 0..0,
            mark: flag::FIRST_MARK,
            is_major: false,
            root_bytes: 0,
        }
    }

    /// Keeps alive what a tagged value or a handle points to, which must be an object.
    #[inline(always)]
    pub(crate) fn word(&mut self, word: u64) {
        if is_pointer(word) {
            self.stack.push(word as usize);
        }
    }

    /// Keeps alive the object, if any, that `word` points into or just past.
    #[inline(always)]
    pub(crate) fn conservative(&mut self, word: u64) {
        self.root_bytes += 8;
        if self.bounds.contains(&(word as usize)) {
            self.candidates.push(word as usize);
        }
    }

    /// Once marking is over: whether the object at this address survives.
    #[inline]
    pub(crate) fn is_marked(&self, object: usize) -> bool {
        // SAFETY: callers pass objects that were alive before this collection, and none is freed yet.
        unsafe { header::flags(object) & self.mark != 0 }
    }

    /// Whether old objects can die in this collection.
    pub(crate) fn is_major(&self) -> bool {
        self.is_major
    }

    pub(super) fn begin(&mut self, is_major: bool, space: &Space) {
        self.is_major = is_major;
        self.bounds = space.bounds();
        self.root_bytes = 0;
        if is_major {
            self.mark ^= flag::MARKS;
        }
    }

    pub(super) fn resolve_candidates(&mut self, space: &Space) {
        for address in self.candidates.drain(..) {
            let object = space.object_containing(address);
            self.stack.extend(object);
            if object.is_none_or(|object| object == address) {
                self.stack.extend(space.object_containing(address - 1));
            }
        }
    }

    /// Finds the young objects that an old one has been given, and arms its barrier again.
    ///
    /// # Safety
    /// `object` is an old object.
    pub(super) unsafe fn rescan(&mut self, object: usize) {
        // SAFETY: the caller promises an object, and one with cards has one for each of its bytes.
        unsafe {
            let (flags, info) = (header::flags(object), TypeInfo::of(object));
            header::set_flags(object, flags | flag::UNLOGGED);
            if flags & flag::CARDS == 0 {
                self.root_bytes += 64;
                return self.scan(object, info);
            }
            let items = reference_items(object, info);
            let last = (items.end - 1 - object) >> CARD_SHIFT;
            // The cards end at the aligned object and are padded, so they can be read a word at a time.
            for group in (0..=last).step_by(8) {
                let cards = card(object, group + 7).cast::<u64>();
                if *cards == 0 {
                    continue;
                }
                for index in (group..group + 8).filter(|&index| *card(object, index) != 0) {
                    let start = object + (index << CARD_SHIFT);
                    self.slices.push(start.max(items.start)..items.end.min(start + (1 << CARD_SHIFT)));
                    self.root_bytes += 1 << CARD_SHIFT;
                }
                *cards = 0;
            }
            self.root_bytes += last;
        }
    }

    /// Marks everything that can be reached from what has been reported.
    pub(super) fn drain(&mut self) {
        let mut queue = [0; PREFETCH_DISTANCE];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DISTANCE
                && let Some(object) = self.stack.pop()
            {
                system::prefetch(object);
                queue[tail % PREFETCH_DISTANCE] = object;
                tail += 1;
            }
            if head < tail {
                // SAFETY: only objects are stacked.
                unsafe { self.visit(queue[head % PREFETCH_DISTANCE]) };
                head += 1;
            } else if let Some(slice) = self.slices.pop() {
                let end = slice.end.min(slice.start + SLICE);
                if end < slice.end {
                    self.slices.push(end..slice.end);
                }
                // SAFETY: slices are parts of arrays of references.
                unsafe { self.scan_references(slice.start..end) };
            } else {
                break;
            }
        }
        self.stack.shrink_to(RETAINED_WORDS);
        self.slices.shrink_to(RETAINED_WORDS);
        self.candidates.shrink_to(RETAINED_WORDS);
    }

    #[inline(always)]
    unsafe fn visit(&mut self, object: usize) {
        // SAFETY: the caller passes an object, which is in a block unless it is large.
        unsafe {
            let mut flags = header::flags(object);
            if flags & self.mark != 0 {
                return;
            }
            let info = TypeInfo::of(object);
            if flags & flag::LARGE == 0 {
                Block::containing(object).mark(object);
            } else if info.reference_items != 0 {
                flags |= flag::CARDS;
            }
            header::set_flags(object, flags & !flag::MARKS | self.mark | flag::UNLOGGED);
            self.scan(object, info);
        }
    }

    #[inline(always)]
    unsafe fn scan(&mut self, object: usize, info: &TypeInfo) {
        // SAFETY: the caller passes an object and its description.
        unsafe {
            if let Some(trace) = info.trace {
                trace(object, self);
            } else if info.reference_items != 0 {
                match reference_items(object, info) {
                    items if items.len() <= SLICE => self.scan_references(items),
                    items => self.slices.push(items),
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scan_references(&mut self, items: Range<usize>) {
        // SAFETY: the caller passes initialised words.
        let words = unsafe { std::slice::from_raw_parts(items.start as *const u64, items.len() / 8) };
        words.iter().for_each(|&word| self.word(word));
    }
}

#[inline(always)]
unsafe fn reference_items(object: usize, info: &TypeInfo) -> Range<usize> {
    let start = object + info.reference_items;
    // SAFETY: the caller passes an array, whose first word counts its items.
    start..start + 8 * unsafe { *((object + HEADER_SIZE) as *const usize) }
}
