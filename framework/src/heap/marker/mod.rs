//! Marking: finding every object that the roots reach.
//!
//! Pointers are stacked unexamined, and prefetched a few steps before their objects are visited. So nothing is marked
//! until [`Marker::drain`], and all roots can be gathered while the last collection's marks still say which cells hold
//! objects.
//!
//! This file takes reports of pointers, `visit.rs` follows them, and `grey.rs` does so a little at a time.

mod grey;
mod visit;

use std::ops::Range;

use tracewright_jit::runtime::object::CARD_SHIFT;
use tracewright_jit::runtime::value::is_pointer;

use self::grey::Grey;
use self::visit::{Slice, YoungPlaces};
use super::age::{self, ALL_TIME, ByAge, Epoch};
use super::barrier::{self, Written, reference_items};
use super::caches::{Retained, Treatment};
use super::header::{self, Colours, TypeInfo, flag};
use super::recent::Journal;
use super::space::Space;

/// What [`Trace::trace`](super::Trace::trace) reports pointers to.
pub struct Marker {
    stack: Vec<usize>,
    /// Memory full of references, still to be scanned.
    slices: Vec<Slice>,
    /// Words that may be pointers, and the addresses outside which none is.
    candidates: Vec<usize>,
    bounds: Range<usize>,
    pub(super) idle_words: Vec<u64>,
    colours: Colours,
    /// All ones while a major collection is marking, and otherwise zero.
    reach: u64,
    /// What is left to do, while a major collection is marking a little at a time.
    grey: Option<Grey>,
    young_places: YoungPlaces,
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
    /// The bytes that this collection has read to find its roots, and of the old objects that were written to.
    pub(super) root_bytes: usize,
    pub(super) written_bytes: usize,
}

impl Marker {
    pub(super) fn new() -> Marker {
        Marker {
            stack: Vec::new(),
            slices: Vec::new(),
            candidates: Vec::new(),
            bounds: 0..0,
            idle_words: Vec::new(),
            colours: Colours::FIRST,
            reach: 0,
            grey: None,
            young_places: YoungPlaces::new(),
            horizon: ALL_TIME,
            journal: Journal::new(),
            treatment: Treatment::Follow,
            deferred: Vec::new(),
            on_stacks: Vec::new(),
            idle_objects: None,
            doomed: ByAge::new(),
            root_bytes: 0,
            written_bytes: 0,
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
        let colour = unsafe { header::colour(object) };
        colour == self.colours.black || colour == self.colours.white && self.grey.is_some()
    }

    /// Whether this object will survive the major collection that is marking, if a minor one does not free it first.
    #[inline]
    pub(super) fn is_black(&self, object: usize) -> bool {
        // SAFETY: as above.
        unsafe { header::colour(object) == self.colours.black }
    }

    pub(super) fn black(&self) -> u8 {
        self.colours.black
    }

    /// Whether a major collection is marking, at once or a little at a time.
    pub(super) fn is_reaching(&self) -> bool {
        self.reach != 0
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
        (self.root_bytes, self.written_bytes) = (0, 0);
        if self.is_major() {
            self.begin_major();
            self.treatment = Treatment::Release;
        }
    }

    /// Leaves no object black. It forgets the work of any major collection that was still marking.
    fn begin_major(&mut self) {
        self.colours.rotate();
        (self.reach, self.grey) = (u64::MAX, None);
        self.on_stacks.clear();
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

    /// Once the roots have been reported: makes the objects that were promoted since the horizon young again, and reports
    /// what older objects have been given since then.
    pub(super) fn begin_minor(&mut self, space: &mut Space) {
        let looks_back = self.horizon < age::now();
        if looks_back {
            for object in self.journal.promoted_since(self.horizon) {
                // SAFETY: the journal lists marked objects. The colour tells them from those that were never old.
                unsafe {
                    header::set_flags(object, header::flags(object) & !flag::COLOUR | self.colours.unused());
                    space.demote(object);
                }
            }
        }
        self.young_places.learn(space, self.grey.is_some());
        if looks_back {
            // SAFETY: the journal lists no object that has been freed.
            self.journal.written_since(self.horizon).into_iter().for_each(|it| unsafe { self.rescan(it) });
        }
    }

    /// Finds the young objects that a remembered one has been given, and arms its barrier again.
    ///
    /// # Safety
    /// `object` is an object that was old before this collection.
    pub(super) unsafe fn take_writes(&mut self, object: usize) {
        // SAFETY: the caller promises the object.
        let cards = unsafe {
            barrier::take_writes(object, |written| {
                self.journal.note_written(written);
                self.rescan(written);
            })
        };
        self.written_bytes += cards;
    }

    unsafe fn rescan(&mut self, Written { object, first_card, cards }: Written) {
        // An object that can die in this collection is scanned when it is reached, if it is.
        if !self.is_marked(object) {
            return;
        }
        // SAFETY: the caller passes an object, and only arrays of references have cards.
        unsafe {
            let info = TypeInfo::of(object);
            if header::flags(object) & flag::CARDS == 0 {
                self.written_bytes += 64;
                self.scan(object, info);
                return;
            }
            let (items, start) = (reference_items(object, info), object + (first_card << CARD_SHIFT));
            let items = start.max(items.start)..items.end.min(start + (cards << CARD_SHIFT));
            self.slices.push(Slice { object, items });
            self.written_bytes += cards << CARD_SHIFT;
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
                self.scan_items(slice.items, 0);
            }
        }
        self.treatment = treatment;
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
        self.young_places.forget();
        if self.is_major() {
            (self.reach, self.on_stacks) = (0, Vec::new());
        }
        let white = if self.grey.is_some() { self.colours.white } else { self.colours.black };
        let survivors = [self.colours.black, white];
        // SAFETY: no object has been freed yet.
        let is_marked = |object| survivors.contains(&unsafe { header::colour(object) });
        self.doomed.retain(self.horizon, is_marked);
        self.journal.forget_dead(self.horizon, is_marked);
        if let Some(grey) = &mut self.grey {
            grey.forget_dead(self.horizon, is_marked);
        }
    }
}
