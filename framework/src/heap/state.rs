//! This thread's heap, and one collection of it from start to finish.

use std::any::Any;
use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::allocator::close_runs;
use super::finalisers::Finalisers;
use super::header::{self, flag};
use super::intern::InternTable;
use super::limit::Limit;
use super::pacing::{Outcome, Pacing};
use super::space::Space;
use super::{Gc, Marker, Weak, root, system, weak};
use crate::context::context;

/// Moves a dead object's fields out of the heap, so that they can be dropped after the collection.
pub(super) type Evict = unsafe fn(usize) -> Box<dyn Any>;

/// A list about objects, in order of age, of which a minor collection need see only the young end.
pub(super) struct ByAge<T> {
    items: Vec<T>,
    old_count: usize,
}

impl<T: Copy> ByAge<T> {
    pub const fn new() -> ByAge<T> {
        ByAge { items: Vec::new(), old_count: 0 }
    }

    /// The items that a collection must see.
    pub fn candidates(&self, is_major: bool) -> &[T] {
        &self.items[if is_major { 0 } else { self.old_count }..]
    }

    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn retain(&mut self, is_major: bool, mut keep: impl FnMut(T) -> bool) {
        let start = if is_major { 0 } else { self.old_count };
        self.items.extract_if(start.., |item| !keep(*item)).for_each(drop);
        self.old_count = self.items.len();
    }
}

/// What the collector has done on this thread.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The number of collections, minor and major.
    pub collections: u64,
    /// The number of those that could free old objects.
    pub major_collections: u64,
    /// The time that they took.
    pub time: Duration,
    /// The size of the objects that the last collection kept.
    pub live_bytes: usize,
    /// The bytes that the heap holds from the system.
    pub footprint: usize,
}

pub(super) struct Heap {
    pub space: Space,
    pub pacing: Pacing,
    pub limit: Limit,
    pub interned: InternTable,
    pub weaks: ByAge<Gc<Weak>>,
    pub droppable: ByAge<(usize, Evict)>,
    marker: Marker,
    /// The old objects that have been written to since the last collection.
    remembered: Vec<usize>,
    root_sources: Vec<fn(&mut Marker)>,
    weak_sources: Vec<fn(&Marker)>,
    pub finalisers: Finalisers,
    stack_base: Option<usize>,
    stats: Stats,
}

thread_local! {
    static HEAP: RefCell<Heap> = RefCell::new(Heap {
        space: Space::new(),
        pacing: Pacing::new(),
        limit: Limit::from_system(),
        interned: InternTable::default(),
        weaks: ByAge::new(),
        droppable: ByAge::new(),
        marker: Marker::new(),
        remembered: Vec::new(),
        root_sources: Vec::new(),
        weak_sources: Vec::new(),
finalisers: Finalisers::new(),
        stack_base: None,
        stats: Stats::default(),
    });
}

/// `action` must not allocate, nor store a reference into an object.
#[inline(always)]
pub(super) fn with_heap<R>(action: impl FnOnce(&mut Heap) -> R) -> R {
    HEAP.with_borrow_mut(action)
}

impl Heap {
    /// Gives what is left to drop.
    fn collect(&mut self, force_major: bool) -> Vec<Box<dyn Any>> {
        let started = Instant::now();
        let _doing = crate::report::doing(crate::report::Phase::Collecting);
        let old_before = self.space.old_bytes();
        let is_major = force_major || self.pacing.wants_major(old_before);
        close_runs();
        self.mark(is_major);
        let dead = self.forget_dead();
        self.space.sweep(&self.marker, self.pacing.is_stressed());

        let old_bytes = self.space.old_bytes();
        let promoted_bytes = old_bytes.saturating_sub(old_before);
        self.pacing.collected(&Outcome {
            is_major,
            old_bytes,
            promoted_bytes,
            root_bytes: self.marker.root_bytes,
        });
        if is_major {
            self.space.release(self.pacing.expected_growth(old_bytes));
        }
        self.stats.collections += 1;
        self.stats.major_collections += u64::from(is_major);
        self.stats.time += started.elapsed();
        dead
    }

    fn mark(&mut self, is_major: bool) {
        let marker = &mut self.marker;
        marker.begin(is_major, &self.space);
        let base = *self.stack_base.get_or_insert_with(system::stack_base);
        // Most threads have their context inside their stack's mapping, and it is full of stale words.
        let shared = std::ptr::from_ref(context()) as usize;
        system::scan_stack(base, shared..shared + size_of_val(context()), |word| marker.conservative(word));
        root::trace_roots(marker);
        self.finalisers.mark_pending(marker);
        self.root_sources.iter().for_each(|source| source(marker));
        marker.resolve_candidates(&self.space);
        if is_major {
            self.remembered.clear();
            self.space.clear_marks();
        }
        // SAFETY: only old objects are remembered, and none has been freed since.
        self.remembered.drain(..).for_each(|object| unsafe { marker.rescan(object) });
        marker.drain();
    }

    /// Updates everything that names objects without keeping them alive, while the dead are still intact.
    fn forget_dead(&mut self) -> Vec<Box<dyn Any>> {
        // Weak references are cleared before anything is revived for its finaliser, as that may revive them too.
        let weaks = self.weaks.candidates(self.marker.is_major()).iter();
        self.finalisers.add_pending(weaks.filter_map(|&weak| weak::clear_if_dead(weak, &self.marker)));
        self.finalisers.revive_dead(&mut self.marker);
        let marker = &self.marker;
        self.weaks
            .retain(marker.is_major(), |weak| marker.is_marked(Gc::address(weak)) && !weak.get().is_empty());
        self.weak_sources.iter().for_each(|source| source(marker));
        self.interned.forget_dead(marker);
        let mut dead = Vec::new();
        self.droppable.retain(marker.is_major(), |(object, evict)| {
            let is_alive = marker.is_marked(object);
            if !is_alive {
                // SAFETY: the object is dead, and leaves the list now.
                dead.push(unsafe { evict(object) });
            }
            is_alive
        });
        dead
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        close_runs();
        // SAFETY: the thread is ending, so every object is dead, and the space is dropped after this.
        self.droppable.items.drain(..).rev().for_each(|(object, evict)| drop(unsafe { evict(object) }));
    }
}

/// Collects the young objects, and the old ones too if they have grown enough.
#[cold]
pub(super) fn collect_as_needed() {
    drop(with_heap(|heap| heap.collect(false)));
}

/// Frees every object that cannot be reached, clears weak references to them and drops their `Native` fields.
/// A stale word on the stack can keep a few alive.
pub fn collect() {
    system::scrub_stack();
    drop(with_heap(|heap| heap.collect(true)));
}

/// What the collector has done on this thread.
pub fn stats() -> Stats {
    with_heap(|heap| Stats {
        live_bytes: heap.space.old_bytes(),
        footprint: heap.space.footprint(),
        ..heap.stats
    })
}

/// Keeps what `value` points to alive up to this call, for code that uses only Rust-owned memory which an
/// object owns or vouches for.
#[inline(always)]
pub fn keep_alive<T>(value: T) {
    std::hint::black_box(value);
}

/// Counts Rust-owned memory that a `Native` field has taken towards the next collection. It never collects.
pub fn note_external(bytes: usize) {
    with_heap(|heap| {
        heap.pacing.charge_external(bytes);
        if heap.pacing.is_due() {
            close_runs();
        }
    });
}

/// From now on, collects very often, at intervals that `seed` fixes, and poisons what is freed.
pub fn set_stress(seed: u64) {
    with_heap(|heap| heap.pacing.set_stress(seed));
    close_runs();
}

/// Has `source` report roots in every collection. It must not allocate or store.
pub(crate) fn add_root_source(source: fn(&mut Marker)) {
    with_heap(|heap| heap.root_sources.push(source));
}

/// Has `source` look at the marks after every collection's marking. It must not allocate or store.
pub(crate) fn add_weak_source(source: fn(&Marker)) {
    with_heap(|heap| heap.weak_sources.push(source));
}

/// The address of the object that `address` points into, if there is one.
pub(crate) fn object_containing(address: usize) -> Option<usize> {
    with_heap(|heap| heap.space.object_containing(address))
}

/// The bytes that may be read at an object's address. Those past its end are zero.
pub(crate) fn size_of_object(object: usize) -> usize {
    with_heap(|heap| heap.space.size_of_object(object))
}

/// The slow half of the write barrier. `object` is an old object that is not yet remembered.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn remember(object: u64) {
    let object = object as usize;
    // SAFETY: the barrier passes an object.
    unsafe { header::set_flags(object, header::flags(object) & !flag::UNLOGGED) };
    // A heap that is being destroyed will not collect again.
    let _ = HEAP.try_with(|heap| heap.borrow_mut().remembered.push(object));
}
