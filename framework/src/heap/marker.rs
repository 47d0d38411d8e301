//! Marking: finding every object that the roots reach.
//!
//! An object is old, or marked, when its header has the current mark. Pointers are stacked unexamined and
//! prefetched a few steps before their objects are visited. So nothing is marked until [`Marker::drain`], and
//! all roots can be gathered while the last collection's marks still say which cells hold objects.

use std::ops::Range;

use tracewright_jit::runtime::object::CARD_SHIFT;
use tracewright_jit::runtime::value::is_pointer;

use super::age::{ALL_TIME, ByAge, Epoch};
use super::barrier::{self, Written, reference_items};
use super::block::Block;
use super::caches::{Retained, Treatment};
use super::header::{self, TypeInfo, flag};
use super::native_stack::prefetch;
use super::recent::Journal;
use super::safepoints::check_alive;
use super::space::Space;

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
    pub(super) idle_words: Vec<u64>,
    mark: u8,
    horizon: Epoch,
    pub(super) journal: Journal,
    pub(super) treatment: Treatment,
    /// The fields of marked objects whose constants have still to be marked.
    pub(super) deferred: Vec<*const Retained>,
    /// The objects that parked stacks point to, in a major collection.
    pub(super) on_stacks: Vec<usize>,
    /// Those that only their idle parts point to, while such objects are not yet to be marked.
    pub(super) idle_objects: Option<Vec<usize>>,
    /// The objects that have been given [`flag::DOOMED`].
    doomed: ByAge<usize>,
    /// The bytes that this collection has read to find its roots.
    pub(super) root_bytes: usize,
}

/// What a pass of marking does with [`flag::DOOMED`].
#[derive(Clone, Copy, PartialEq)]
enum Doom {
    Ignore,
    /// It gives the flag to all that it marks.
    All,
    /// It gives the flag to the young objects that it marks.
    Young,
    /// It takes the flag from all that it reaches, and goes on through those that had it.
    Lift,
}

impl Marker {
    pub(super) const fn new() -> Marker {
        Marker {
            stack: Vec::new(),
            slices: Vec::new(),
            candidates: Vec::new(),
            bounds: 0..0,
            idle_words: Vec::new(),
            mark: flag::FIRST_MARK,
            horizon: ALL_TIME,
            journal: Journal::new(),
            treatment: Treatment::Follow,
            deferred: Vec::new(),
            on_stacks: Vec::new(),
            idle_objects: None,
            doomed: ByAge::new(),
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

    /// Keeps alive the object, if any, that `word` points into. An address just past one is not meant for it.
    #[inline(always)]
    pub(crate) fn inside(&mut self, word: u64) {
        // A word that is the start of an object is also taken for the end of the one before. Setting the low bit stays
        // inside the same object, and rules that out.
        self.conservative(word | 1);
    }

    /// Notes the size of roots that are reported precisely, so that collections are spaced to repay reading them.
    pub(crate) fn count_roots(&mut self, bytes: usize) {
        self.root_bytes += bytes;
    }

    /// For a source of roots: keeps the object that `word` points into from being freed, but not from being finalised.
    pub(crate) fn retain_memory(&mut self, word: u64) {
        if self.bounds.contains(&(word as usize)) {
            self.idle_words.push(word);
        }
    }

    /// Once marking is over: whether the object at this address survives.
    #[inline]
    pub(crate) fn is_marked(&self, object: usize) -> bool {
        // SAFETY: callers pass objects that were alive before this collection, and none is freed yet.
        unsafe { header::flags(object) & self.mark != 0 }
    }

    /// Whether all old objects can die in this collection.
    pub(crate) fn is_major(&self) -> bool {
        self.horizon == ALL_TIME
    }

    /// Only objects made in this epoch or later can die in this collection.
    pub(super) fn horizon(&self) -> Epoch {
        self.horizon
    }

    /// Prepares for conservative words.
    pub(super) fn learn_bounds(&mut self, space: &Space) {
        self.bounds = space.bounds();
    }

    pub(super) fn begin(&mut self, horizon: Epoch, space: &Space) {
        self.horizon = horizon;
        self.learn_bounds(space);
        self.idle_objects = Some(Vec::new());
        self.root_bytes = 0;
        if self.is_major() {
            self.mark ^= flag::MARKS;
            self.treatment = Treatment::Release;
        }
    }

    /// The objects that the conservative words point into. It must be called before any mark is cleared.
    pub(super) fn resolve_candidates(&mut self, space: &Space) -> Vec<usize> {
        let mut objects = Vec::with_capacity(self.candidates.len());
        // A deep stack repeats the same few words, so a small cache of those seen spares most of the lookups.
        const SEEN: usize = 128;
        let mut seen = [0; SEEN];
        for address in self.candidates.drain(..) {
            if std::mem::replace(&mut seen[address / 8 % SEEN], address) == address {
                continue;
            }
            let object = space.object_containing(address);
            objects.extend(object);
            if address.is_multiple_of(8) && object.is_none_or(|object| object == address) {
                objects.extend(space.object_containing(address - 1));
            }
        }
        objects
    }

    /// Reports objects by their addresses.
    pub(super) fn objects(&mut self, objects: &[usize]) {
        self.stack.extend(objects);
    }

    /// Makes the objects that were promoted since the horizon young again, and reports what older objects have been
    /// given since then.
    pub(super) fn demote_recent(&mut self, space: &mut Space) {
        for object in self.journal.promoted_since(self.horizon) {
            // SAFETY: the journal lists marked objects. The other mark tells them from those that were never old.
            unsafe {
                header::set_flags(object, header::flags(object) ^ flag::MARKS);
                space.demote(object);
            }
        }
        // SAFETY: the journal lists no object that has been freed.
        self.journal.written_since(self.horizon).into_iter().for_each(|it| unsafe { self.rescan(it) });
    }

    /// Finds the young objects that a remembered one has been given, and arms its barrier again.
    ///
    /// # Safety
    /// `object` is an object that was old before this collection.
    pub(super) unsafe fn take_writes(&mut self, object: usize) {
        // SAFETY: the caller promises the object.
        unsafe {
            barrier::take_writes(object, |written| {
                self.journal.note_written(written);
                self.rescan(written);
            });
        }
    }

    unsafe fn rescan(&mut self, Written { object, card }: Written) {
        // An object that can die in this collection is scanned when it is reached, if it is.
        if !self.is_marked(object) {
            return;
        }
        // SAFETY: the caller passes an object, and only arrays of references have cards.
        unsafe {
            let info = TypeInfo::of(object);
            if header::flags(object) & flag::CARDS == 0 {
                self.root_bytes += 64;
                return self.scan(object, info);
            }
            let (items, start) = (reference_items(object, info), object + (card << CARD_SHIFT));
            self.slices.push(start.max(items.start)..items.end.min(start + (1 << CARD_SHIFT)));
            self.root_bytes += 1 << CARD_SHIFT;
        }
    }

    /// What an intact object points to. Nothing may have been reported since the last marking.
    pub(super) fn children(&mut self, object: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.stack_children(object);
        self.stack.drain(..)
    }

    /// Takes back the objects that have been reported precisely, and forgets the conservative words.
    pub(super) fn take_reported(&mut self) -> Vec<usize> {
        self.candidates.clear();
        self.idle_words.clear();
        self.stack.drain(..).collect()
    }

    /// As [`Marker::children`], for those that marking has not reached.
    pub(super) fn unmarked_children(&mut self, object: usize, visit: impl FnMut(usize)) {
        self.stack_children(object);
        self.stack.iter().copied().filter(|&child| !self.is_marked(child)).for_each(visit);
        self.stack.clear();
    }

    fn stack_children(&mut self, object: usize) {
        let treatment = std::mem::replace(&mut self.treatment, Treatment::Skip);
        // SAFETY: callers pass intact objects, and slices are parts of arrays of references.
        unsafe {
            self.scan(object, TypeInfo::of(object));
            while let Some(slice) = self.slices.pop() {
                self.scan_references(slice);
            }
        }
        self.treatment = treatment;
    }

    /// Marks everything that can be reached from what has been reported.
    pub(crate) fn drain(&mut self) {
        self.drain_with(Doom::Ignore);
    }

    /// Marks objects that only their finalisers can reach.
    pub(super) fn drain_doomed(&mut self) {
        self.drain_slowly(Doom::All);
    }

    /// Marks while finalisers are at work. A young object that only the stack reaches may be a finaliser's own.
    pub(super) fn drain_doubtful(&mut self) {
        self.drain_slowly(Doom::Young);
    }

    /// Marks from live objects, so that nothing they reach is doomed. It may be called between collections.
    pub(super) fn drain_spared(&mut self) {
        self.drain_slowly(Doom::Lift);
    }

    /// Takes the flag from every doomed object, once no finaliser is due.
    pub(super) fn lift_doom(&mut self) {
        for object in std::mem::replace(&mut self.doomed, ByAge::new()).since(ALL_TIME) {
            // SAFETY: objects leave the list when they are freed.
            unsafe { header::set_flags(object, header::flags(object) & !flag::DOOMED) };
        }
    }

    /// Once marking is over, drops the dead from the marker's own lists.
    pub(super) fn forget_dead(&mut self) {
        self.treatment = Treatment::Follow;
        self.on_stacks = Vec::new();
        // SAFETY: no object has been freed yet.
        let is_marked = |object| unsafe { header::flags(object) } & self.mark != 0;
        self.doomed.retain(self.horizon, is_marked);
        self.journal.forget_dead(self.horizon, is_marked);
    }

    #[inline(never)]
    fn drain_slowly(&mut self, doom: Doom) {
        self.drain_with(doom);
    }

    #[inline(always)]
    fn drain_with(&mut self, doom: Doom) {
        let mut queue = [0; PREFETCH_DISTANCE];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DISTANCE
                && let Some(object) = self.stack.pop()
            {
                prefetch(object);
                queue[tail % PREFETCH_DISTANCE] = object;
                tail += 1;
            }
            if head < tail {
                // SAFETY: only objects are stacked.
                unsafe { self.visit(queue[head % PREFETCH_DISTANCE], doom) };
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
    unsafe fn visit(&mut self, object: usize, doom: Doom) {
        // SAFETY: the caller passes an object, which is in a block unless it is large.
        unsafe {
            check_alive(object);
            let mut flags = header::flags(object);
            if flags & self.mark != 0 {
                if doom == Doom::Lift && flags & flag::DOOMED != 0 {
                    header::set_flags(object, flags & !flag::DOOMED);
                    self.scan(object, TypeInfo::of(object));
                }
                return;
            }
            let (info, is_young) = (TypeInfo::of(object), flags & flag::MARKS == 0);
            let bytes_to_scan = if flags & flag::LARGE == 0 {
                let block = Block::containing(object);
                block.mark(object);
                block.cell_size()
            } else if info.reference_items != 0 {
                flags |= flag::CARDS;
                reference_items(object, info).len()
            } else {
                header::HEADER_SIZE
            };
            if self.journal.has_room() && is_young {
                self.journal.note_promoted(object, bytes_to_scan);
            }
            if doom == Doom::All || doom == Doom::Young && is_young {
                flags |= flag::DOOMED;
                self.doomed.push(object);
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
