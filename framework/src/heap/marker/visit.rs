//! The inner loop of marking: visiting objects, and scanning them for more.

use std::ops::Range;

use tracewright_jit::runtime::value::is_pointer;

use super::Marker;
use crate::heap::barrier::reference_items;
use crate::heap::block::{BLOCK_SIZE, Block, ones};
use crate::heap::header::{self, HEADER_SIZE, TypeInfo, flag};
use crate::heap::native_stack::prefetch;
use crate::heap::safepoints::check_alive;
use crate::heap::space::Space;

const PREFETCH_DISTANCE: usize = 16;
/// An object this close to the last one visited is probably in the cache, and is visited without a wait in the queue.
const NEAR: usize = 1024;
/// How many objects that needed no visit are kept in mind.
const SEEN: usize = 64;
/// Long arrays are scanned this many bytes at a time, which bounds the stack.
const SLICE: usize = 4096;
/// A slice is prefetched when it is this far from the top of their list, where written cards leave many short ones.
const SLICES_AHEAD: usize = 8;
/// What each list may keep between collections.
const RETAINED_WORDS: usize = 1 << 14;
/// Reading this many items of an array costs as much as a visit.
const WORDS_PER_WORK: usize = 4;
const PLACES: usize = 1 << 14;

/// Some of the items of an array of references.
pub(super) struct Slice {
    pub object: usize,
    pub items: Range<usize>,
}

/// Lets a minor collection pass over most pointers to old objects, without the cache miss of reading their headers.
pub(super) struct YoungPlaces {
    /// By the low bits of a block's number: whether it may hold a young object. The first is always set.
    table: Box<[bool; PLACES]>,
    set: Vec<usize>,
    /// The bits of an index that count for the pointers in written objects, and for those in slices. Zero lets all pass.
    in_objects: usize,
    in_slices: usize,
}

impl YoungPlaces {
    pub fn new() -> YoungPlaces {
        let mut table: Box<[bool; PLACES]> = vec![false; PLACES].try_into().expect("it has that length");
        table[0] = true;
        YoungPlaces { table, set: Vec::new(), in_objects: 0, in_slices: 0 }
    }

    /// If a major collection `is_marking`, it must hear of the old objects too. It scans slices again itself.
    pub fn learn(&mut self, space: &Space, is_marking: bool) {
        self.set.extend(space.young_places().map(|address| address / BLOCK_SIZE % PLACES));
        self.set.iter().for_each(|&place| self.table[place] = true);
        (self.in_objects, self.in_slices) = (if is_marking { 0 } else { PLACES - 1 }, PLACES - 1);
    }

    pub fn forget(&mut self) {
        self.set.drain(..).for_each(|place| self.table[place] = place == 0);
        (self.in_objects, self.in_slices) = (0, 0);
    }
}

/// The objects that are being fetched into the cache. Their places are apart, so that the rest stays in registers.
struct Queue<'a> {
    places: &'a mut [usize; PREFETCH_DISTANCE],
    head: usize,
    tail: usize,
}

impl Queue<'_> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.tail - self.head == PREFETCH_DISTANCE
    }

    #[inline(always)]
    fn push(&mut self, object: usize) {
        prefetch(object);
        self.places[self.tail % PREFETCH_DISTANCE] = object;
        self.tail += 1;
    }

    #[inline(always)]
    fn take(&mut self) -> usize {
        self.head += 1;
        self.places[(self.head - 1) % PREFETCH_DISTANCE]
    }
}

/// The marker's stack, in a form that stays in registers. The `Vec` must not be used between `open` and `close`.
struct OpenStack {
    start: *mut usize,
    length: usize,
    capacity: usize,
}

impl OpenStack {
    #[inline(always)]
    fn open(stack: &mut Vec<usize>) -> OpenStack {
        OpenStack { start: stack.as_mut_ptr(), length: stack.len(), capacity: stack.capacity() }
    }

    #[inline(always)]
    fn close(self, stack: &mut Vec<usize>) {
        // SAFETY: the items below the length have been written.
        unsafe { stack.set_len(self.length) }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        self.length = self.length.checked_sub(1)?;
        // SAFETY: as above.
        Some(unsafe { self.start.add(self.length).read() })
    }

    /// Pushes the wanted pointers among `words`, unless `most` would not fit.
    ///
    /// # Safety
    /// There are no more than `most` words.
    #[inline(always)]
    unsafe fn try_extend(
        &mut self,
        most: usize,
        words: impl Iterator<Item = u64>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> bool {
        if most > self.capacity - self.length {
            return false;
        }
        for word in words {
            if is_pointer(word) && is_wanted(word as usize) {
                // SAFETY: there is room.
                unsafe { self.start.add(self.length).write(word as usize) };
                self.length += 1;
            }
        }
        true
    }
}

#[inline(always)]
fn place_in_seen(object: usize) -> usize {
    object / 16 % SEEN
}

/// The words of a struct that [`TypeInfo::reference_words`] names.
///
/// # Safety
/// `object` is an object, `info` is its description, and it stays intact while the result is used.
#[inline(always)]
unsafe fn reference_words(object: usize, info: &TypeInfo) -> impl Iterator<Item = u64> {
    // SAFETY: the caller promises the object.
    ones(info.reference_words).map(move |index| unsafe { *((object + HEADER_SIZE) as *const u64).add(index) })
}

/// # Safety
/// `items` are some of those of an array of references, which stays intact while the result is used.
#[inline(always)]
unsafe fn words_in(items: &Range<usize>) -> impl Iterator<Item = u64> {
    // SAFETY: the caller promises the items.
    unsafe { std::slice::from_raw_parts(items.start as *const u64, (items.end - items.start) / 8) }
        .iter()
        .copied()
}

/// What a pass of marking does besides.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Plain,
    /// It marks only old objects, and stops when its work runs out.
    Step,
    /// It gives [`flag::DOOMED`] to all that it marks.
    DoomAll,
    /// It gives the flag to the young objects that it marks.
    DoomYoung,
    /// It takes the flag from all that it reaches, and goes on through those that had it.
    LiftDoom,
}

impl Marker {
    /// Marks everything that can be reached from what has been reported.
    pub(crate) fn drain(&mut self) {
        self.drain_with(Pass::Plain, 0);
    }

    /// Marks objects that only their finalisers can reach.
    pub(in crate::heap) fn drain_doomed(&mut self) {
        self.drain_slowly(Pass::DoomAll);
    }

    /// Marks while finalisers are at work. A young object that only the stack reaches may be a finaliser's own.
    pub(in crate::heap) fn drain_doubtful(&mut self) {
        self.drain_slowly(Pass::DoomYoung);
    }

    /// Marks from live objects, so that nothing they reach is doomed. It may be called between collections.
    pub(in crate::heap) fn drain_spared(&mut self) {
        self.drain_slowly(Pass::LiftDoom);
    }

    #[inline(never)]
    fn drain_slowly(&mut self, pass: Pass) {
        self.drain_with(pass, 0);
    }

    /// `work` counts only in a step, which gives what is left of it, and leaves on the stack what it has not visited.
    #[inline(always)]
    pub(super) fn drain_with(&mut self, pass: Pass, mut work: isize) -> isize {
        let (mut places, mut object) = ([0; PREFETCH_DISTANCE], 0);
        let mut queue = Queue { places: &mut places, head: 0, tail: 0 };
        // Most objects point to one of a few maps or classes. Queuing those would double the visits.
        let mut seen = [0; SEEN];
        let mut stack = OpenStack::open(&mut self.stack);
        while pass != Pass::Step || work > 0 {
            object = match stack.pop() {
                Some(next) if next.wrapping_sub(object).wrapping_add(NEAR) < 2 * NEAR => next,
                Some(next) => {
                    queue.push(next);
                    if !queue.is_full() && stack.length > 0 {
                        continue;
                    }
                    queue.take()
                }
                None if !queue.is_empty() => queue.take(),
                None => {
                    stack.close(&mut self.stack);
                    let cost = self.scan_more(pass);
                    stack = OpenStack::open(&mut self.stack);
                    let Some(cost) = cost else { break };
                    work -= cost;
                    continue;
                }
            };
            work -= 1;
            // SAFETY: only objects are stacked.
            unsafe {
                let Some(info) = self.visit(object, pass) else {
                    seen[place_in_seen(object)] = object;
                    continue;
                };
                let is_unseen = |address| seen[place_in_seen(address)] != address;
                let is_scanned = if info.reference_words != 0 {
                    stack.try_extend(u64::BITS as usize, reference_words(object, info), is_unseen)
                } else if info.reference_items != 0 {
                    let items = reference_items(object, info);
                    let count = (items.end - items.start) / 8;
                    work -= (count.min(SLICE / 8) / WORDS_PER_WORK) as isize;
                    count <= SLICE / 8 && stack.try_extend(count, words_in(&items), is_unseen)
                } else {
                    if let Some(trace) = info.trace {
                        stack.close(&mut self.stack);
                        trace(object, self);
                        stack = OpenStack::open(&mut self.stack);
                    }
                    continue;
                };
                if !is_scanned {
                    stack.close(&mut self.stack);
                    self.scan(object, info);
                    stack = OpenStack::open(&mut self.stack);
                }
            }
        }
        stack.close(&mut self.stack);
        while !queue.is_empty() {
            self.stack.push(queue.take());
        }
        self.stack.shrink_to(RETAINED_WORDS);
        self.slices.shrink_to(RETAINED_WORDS);
        self.candidates.shrink_to(RETAINED_WORDS);
        work
    }

    /// Refills the empty stack, unless nothing is left to scan. Gives the work that it took.
    #[inline(never)]
    fn scan_more(&mut self, pass: Pass) -> Option<isize> {
        if self.slices.is_empty() {
            return if pass == Pass::Step { self.scan_grey() } else { None };
        }
        let (filter, mut room, mut work) = (self.young_places.in_slices, SLICE, 0);
        while room > 0
            && let Some(Slice { object, items }) = self.slices.pop()
        {
            let part = items.start..items.end.min(items.start + room);
            if part.end < items.end {
                self.slices.push(Slice { object, items: part.end..items.end });
            }
            if let Some(next) = self.slices.len().checked_sub(SLICES_AHEAD) {
                prefetch(self.slices[next].items.start);
            }
            if filter != 0 {
                self.scan_again_later(Slice { object, items: part.clone() });
            }
            room -= part.len();
            // SAFETY: slices are parts of arrays of references.
            work += unsafe { self.scan_items(part, filter) };
        }
        Some(work)
    }

    /// Marks an object, and gives its description if it is to be scanned. It leaves the stack alone.
    #[inline(always)]
    unsafe fn visit(&mut self, object: usize, pass: Pass) -> Option<&'static TypeInfo> {
        // SAFETY: the caller passes an object, which is in a block unless it is large.
        unsafe {
            check_alive(object);
            let mut flags = header::flags(object);
            let colour = flags & flag::COLOUR;
            let is_for_a_step = pass != Pass::Step && colour == self.colours.white && self.grey.is_some();
            if is_for_a_step {
                self.shade(object);
            }
            if colour == self.colours.black || is_for_a_step || pass == Pass::Step && colour == 0 {
                if pass == Pass::LiftDoom && flags & flag::DOOMED != 0 {
                    header::set_flags(object, header::flags(object) & !flag::DOOMED);
                    return Some(TypeInfo::of(object));
                }
                return None;
            }
            let info = TypeInfo::of(object);
            let bytes_to_scan = if flags & flag::LARGE == 0 {
                let block = Block::containing(object);
                block.mark(object, self.reach);
                block.cell_size()
            } else if info.reference_items != 0 {
                flags |= flag::CARDS;
                reference_items(object, info).len()
            } else {
                HEADER_SIZE
            };
            if pass != Pass::Step {
                if self.journal.has_room() && colour == 0 {
                    self.journal.note_promoted(object, bytes_to_scan);
                }
                if pass == Pass::DoomAll || pass == Pass::DoomYoung && colour == 0 {
                    flags |= flag::DOOMED;
                    self.doomed.push(object);
                }
                flags |= flag::UNLOGGED;
            }
            header::set_flags(object, flags & !flag::COLOUR | self.colours.black);
            Some(info)
        }
    }

    /// Stacks what an object points to, and gives the work that it took.
    #[inline(never)]
    pub(super) unsafe fn scan(&mut self, object: usize, info: &TypeInfo) -> isize {
        let filter = self.young_places.in_objects;
        // SAFETY: the caller passes an object and its description.
        unsafe {
            if info.reference_words != 0 {
                self.stack_pointers(u64::BITS as usize, reference_words(object, info), filter);
            } else if info.reference_items != 0 {
                match reference_items(object, info) {
                    items if items.len() <= SLICE => return self.scan_items(items, filter),
                    items => self.slices.push(Slice { object, items }),
                }
            } else if let Some(trace) = info.trace {
                trace(object, self);
            }
        }
        0
    }

    /// `filter` is as in [`YoungPlaces`]. It gives the work that it took.
    #[inline(always)]
    pub(super) unsafe fn scan_items(&mut self, items: Range<usize>, filter: usize) -> isize {
        // SAFETY: the caller passes items of an array of references.
        unsafe { self.stack_pointers(items.len() / 8, words_in(&items), filter) };
        (items.len() / 8 / WORDS_PER_WORK) as isize
    }

    /// # Safety
    /// There are no more than `most` words.
    #[inline(always)]
    unsafe fn stack_pointers(&mut self, most: usize, words: impl Iterator<Item = u64>, filter: usize) {
        self.stack.reserve(most);
        let (places, mut stack) = (&*self.young_places.table, OpenStack::open(&mut self.stack));
        // SAFETY: the caller promises the count.
        unsafe {
            stack.try_extend(most, words, |address| places[((address / BLOCK_SIZE) & filter) % PLACES])
        };
        stack.close(&mut self.stack);
    }
}
