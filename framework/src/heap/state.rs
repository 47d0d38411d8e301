//! A VM's heap, and one collection of it from start to finish.

use std::any::Any;
use std::cell::RefCell;
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::age::{self, ALL_TIME, ByAge, Epoch};
use super::allocator::close_runs;
use super::char_index::CharIndices;
use super::finalisers::{Finalisers, Notice};
use super::header::{self, flag};
use super::intern::InternTable;
use super::limit::Limit;
use super::major::Stage;
use super::native_stack::{self, StackTop};
use super::pacing::{Major, Outcome, Pacing};
use super::request::Exact;
use super::resources::Registry;
use super::root::Ring;
use super::space::Space;
use super::stacks::Parked;
use super::{Gc, Marker, Stack, Value, Weak, caches, cycles, pins, weak};
use crate::vm::{Ends, Phase, StackState, doing, mutator, vm};

/// Moves a dead object's fields out of the heap, so that they can be dropped after the collection.
pub(super) type Evict = unsafe fn(usize) -> Box<dyn Any>;

/// See [`add_weak_source`].
type WeakSource = Box<dyn Fn(&Marker)>;

/// Which objects a collection can free.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Those made in this epoch or later, which the journal must cover. If the old objects have grown enough, all.
    Since(Epoch),
    All,
}

/// What is wanted of a collection.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub reach: Reach,
    /// It looks for resources.
    pub is_look: bool,
    /// As [`keep_cycles`].
    pub keeps_cycles: bool,
    /// Which of the objects that cycles held to count.
    pub is_counted: Option<fn(Value) -> bool>,
}

impl Plan {
    pub fn new(reach: Reach) -> Plan {
        Plan { reach, is_look: false, keeps_cycles: false, is_counted: None }
    }
}

/// What the collector has done in this VM.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The number of collections, minor and major.
    pub collections: u64,
    /// The number of those that could free old objects.
    pub major_collections: u64,
    /// The number of steps that major collections have taken between minor ones.
    pub steps: u64,
    /// The time that they all took.
    pub time: Duration,
    /// The longest that the program has stood still for one collection or step.
    pub longest_pause: Duration,
    /// The size of the objects that the last collection kept.
    pub live_bytes: usize,
    /// The bytes that the heap holds from the system.
    pub footprint: usize,
    /// The most that objects have taken at once since [`reset_peak`], counting dead ones that were not yet freed.
    pub peak_bytes: usize,
}

pub(super) struct Heap {
    pub space: Space,
    pub pacing: Pacing,
    /// How far the major collection that is in progress has come.
    pub stage: Option<Stage>,
    pub limit: Limit,
    pub interned: InternTable,
    pub char_indices: CharIndices,
    /// The weak references that have a target, each with the epoch in which it was made.
    pub weaks: ByAge<(Gc<Weak>, Epoch)>,
    pub droppable: ByAge<(usize, Evict)>,
    pub marker: Marker,
    /// The old objects that have been written to since the last collection.
    pub remembered: Vec<usize>,
    /// How many of those, from the start, are known to have been doomed when they were written to.
    doomed_remembered: usize,
    pub roots: Ring,
    /// Reports what a stack's waiting frames hold.
    waiting_source: fn(&StackState, &mut Marker),
    pub parked: Parked,
    weak_sources: Vec<WeakSource>,
    pub finalisers: Finalisers,
    pub resources: Registry,
    /// Describes a parked stack, or else the running one.
    pub exact_source: fn(Option<Gc<Stack>>) -> Exact,
    pub keeps_cycles: bool,
    /// What is left of [`SEARCH_ALLOWANCE`].
    search_allowance: usize,
    pub back_pointers: cycles::BackPointers,
    /// Whether the last collection discarded compiled code, whose constants the next can free.
    pub has_discarded: bool,
    /// The VM is ending, so some objects have lost their `Native` fields, and none may be traced.
    pub is_ending: bool,
    pub stats: Stats,
}

/// How many dead objects are searched for cycles to keep, after [`keep_cycles`] or a counted collection, when only
/// the next count could miss them. The search costs several times as much as allocating them did.
const SEARCH_ALLOWANCE: usize = 100_000;
/// Leaving the interpreter's native frame costs about a microsecond, which is nothing beside the budget of such a heap.
const WORTH_A_CLEAN_FRAME: usize = 16 << 20;

/// `action` must not allocate, nor store a reference into an object.
#[inline(always)]
pub(super) fn with_heap<R>(action: impl FnOnce(&mut Heap) -> R) -> R {
    action(&mut vm().heap.get_or_init(|| RefCell::new(Heap::new())).borrow_mut())
}

impl Ends for RefCell<Heap> {
    /// Drops the `Native` fields, newest first. What they allocate as they go is dropped too.
    fn end(&self) {
        self.borrow().roots.end();
        self.borrow_mut().is_ending = true;
        loop {
            let droppable = std::mem::replace(&mut self.borrow_mut().droppable, ByAge::new());
            if droppable.since(ALL_TIME).next().is_none() {
                return;
            }
            // SAFETY: no frame is left and no root can be read, so every object is dead.
            droppable.since(ALL_TIME).rev().for_each(|(object, evict)| drop(unsafe { evict(object) }));
        }
    }
}

impl Heap {
    fn new() -> Heap {
        Heap {
            space: Space::new(),
            pacing: Pacing::new(),
            stage: None,
            limit: Limit::from_system(),
            interned: InternTable::new(),
            char_indices: CharIndices::new(),
            weaks: ByAge::new(),
            droppable: ByAge::new(),
            marker: Marker::new(),
            remembered: Vec::new(),
            doomed_remembered: 0,
            roots: Ring::new(),
            waiting_source: |_, _| (),
            parked: Parked::new(),
            weak_sources: Vec::new(),
            finalisers: Finalisers::new(),
            resources: Registry::default(),
            exact_source: |_| Exact::default(),
            keeps_cycles: false,
            search_allowance: 0,
            back_pointers: cycles::BackPointers::default(),
            has_discarded: false,
            is_ending: false,
            stats: Stats::default(),
        }
    }

    /// Gives the plan's count, and what is left to drop.
    pub fn collect(&mut self, top: StackTop, exact: &Exact, plan: Plan) -> (usize, Vec<Box<dyn Any>>) {
        if self.is_ending {
            return (0, Vec::new());
        }
        let started = Instant::now();
        let _doing = doing(Phase::Collecting);
        let old_before = self.space.old_bytes();
        self.stats.peak_bytes = self.peak_bytes();
        self.scan_newly_parked();
        if self.finalisers.is_busy() {
            self.spare_the_reachable();
        }
        let major = match plan.reach {
            Reach::All => {
                self.pacing.forget_expected_size();
                Some(Major::AtOnce)
            }
            Reach::Since(_) if self.stage.is_some() => None,
            Reach::Since(_) => self.pacing.wants_major(old_before, self.limit.bytes()),
        };
        let horizon = match plan.reach {
            _ if major == Some(Major::AtOnce) => ALL_TIME,
            Reach::Since(epoch) if self.marker.journal.has_room() => {
                epoch.max(self.marker.journal.complete_since())
            }
            _ => age::now(),
        };
        if let Some(major) = major {
            self.begin_major(major);
        }
        close_runs();
        mutator().stack.slots.zero_unused(true);

        let (on_stack, idle) =
            self.mark(horizon, if major.is_some() { ALL_TIME } else { horizon }, top, exact);
        let (count, mut dead) = self.see_to_dead(plan, &idle);
        let unswept_bytes = self.space.old_bytes();
        self.space.sweep_young(&self.marker);
        let promoted_bytes = self.space.old_bytes().saturating_sub(unswept_bytes);
        if major.is_some() {
            self.pacing.begin_major(self.space.old_bytes());
        }
        if horizon == ALL_TIME {
            self.sweep_at_once();
        } else {
            dead.extend(self.step_after_minor(plan, &on_stack));
        }

        // A stale word in the interpreter's own frame may be what holds so much, and an event makes it take a clean one.
        if !plan.is_look && self.space.old_bytes() >= WORTH_A_CLEAN_FRAME {
            mutator().ask_for_event();
        }
        age::advance();
        self.marker.journal.advance(plan.is_look, self.pacing.allocated());
        self.resources.age(self.marker.journal.tick());
        self.pacing.collected(&Outcome {
            is_major: horizon == ALL_TIME,
            is_look: plan.is_look,
            old_bytes: self.space.old_bytes(),
            promoted_bytes,
            root_bytes: self.marker.root_bytes,
            written_bytes: self.marker.written_bytes,
            finalisers: self.finalisers.count_due(),
        });
        self.end_pause(started);
        (count, dead)
    }

    pub fn end_pause(&mut self, started: Instant) {
        self.pacing.plan_stop(self.stage.is_some());
        mutator().wants_collection.set(self.limit.shortage.is_some());
        mutator().reset_poll();
        let pause = started.elapsed();
        self.stats.time += pause;
        self.stats.longest_pause = self.stats.longest_pause.max(pause);
    }

    /// Once all that the guest can reach is marked, queues finalisers, marks what else must keep its memory, and has
    /// everything forget the rest. Gives the plan's count, and what is left to drop.
    pub fn see_to_dead(&mut self, plan: Plan, idle: &[usize]) -> (usize, Vec<Box<dyn Any>>) {
        let count = if plan.keeps_cycles || plan.is_counted.is_some() { self.see_to_cycles(plan) } else { 0 };
        self.notify_of_dead();
        let idle_when_parked = self.marker.idle_objects.take().unwrap_or_default();
        self.marker.objects(idle);
        self.marker.objects(&idle_when_parked);
        self.marker.drain();
        let mut dead = self.retain_constants(matches!(plan.reach, Reach::All) && !plan.is_look);
        dead.extend(self.forget_dead());
        (count, dead)
    }

    fn peak_bytes(&self) -> usize {
        self.stats.peak_bytes.max(self.space.old_bytes().saturating_add(self.pacing.allocated()))
    }

    /// Marks what the guest can reach, from the roots that were set since `roots_since`. Gives the objects that the active
    /// parts of the stack point to, and those that its idle parts do.
    fn mark(
        &mut self,
        horizon: Epoch,
        roots_since: Epoch,
        top: StackTop,
        exact: &Exact,
    ) -> (Vec<usize>, Vec<usize>) {
        self.marker.begin(horizon, &self.space);
        let (on_stack, mut idle) = self.scan_stack(&mutator().stack, top, exact);
        self.marker.objects(&on_stack);
        self.report_roots(roots_since);
        let marker = &mut self.marker;
        exact.words.iter().for_each(|&word| marker.inside(word));
        self.finalisers.mark_queued(roots_since, marker);
        let conservative = marker.resolve_candidates(&self.space);
        marker.objects(&conservative);
        std::mem::take(&mut marker.idle_words).into_iter().for_each(|word| marker.inside(word));
        idle.extend(marker.resolve_candidates(&self.space));
        if !marker.is_major() {
            marker.begin_minor(&mut self.space);
        }
        self.doomed_remembered = 0;
        // SAFETY: only old objects are remembered, and none has been freed since.
        self.remembered.drain(..).for_each(|object| unsafe { marker.take_writes(object) });
        let drain = if self.finalisers.is_busy() { Marker::drain_doubtful } else { Marker::drain };
        drain(marker);
        caches::mark_running(&on_stack, marker, drain);
        (on_stack, idle)
    }

    /// Reports the roots that are not on the native stack.
    fn report_roots(&mut self, horizon: Epoch) {
        let marker = &mut self.marker;
        self.roots.trace(horizon, marker);
        [&vm().state, &mutator().mounted, &mutator().first_stack]
            .iter()
            .for_each(|root| marker.word(root.get()));
        pins::mark(marker);
        pins::mark_of(&mutator().stack, marker);
        self.report_frames(&mutator().stack);
    }

    /// Reports what a stack's slots and waiting frames hold.
    pub fn report_frames(&mut self, stack: &StackState) {
        // SAFETY: nothing writes a slot while the heap is borrowed.
        for words in unsafe { stack.slots.roots() } {
            self.marker.count_roots(size_of_val(words));
            words.iter().for_each(|&word| self.marker.word(word));
        }
        (self.waiting_source)(stack, &mut self.marker);
    }

    /// What the roots point to, other than the native stack's, and the objects that `words` point into.
    pub fn precise_roots(&mut self, words: &[u64]) -> Vec<usize> {
        self.report_roots(ALL_TIME);
        let mut roots = self.marker.take_reported();
        roots.extend(words.iter().filter_map(|&word| self.space.object_containing(word as usize)));
        roots
    }

    /// Marks the constants of compiled code, and gives what discards the code that holds too much. A collection
    /// that is asked for lets none of it delay the dropping of a `Native` field.
    fn retain_constants(&mut self, is_asked_for: bool) -> Vec<Box<dyn Any>> {
        let mut urgent = HashSet::new();
        if is_asked_for && !self.marker.deferred.is_empty() {
            urgent.extend(
                self.droppable.since(ALL_TIME).map(|it| it.0).filter(|&it| !self.marker.is_marked(it)),
            );
        }
        let discards = caches::retain(&mut self.marker, &self.space, &urgent);
        self.has_discarded = !discards.is_empty();
        discards.into_iter().map(|discard| Box::new(discard) as _).collect()
    }

    /// The objects that a native stack points to: first from its active words, and then from its idle ones.
    pub fn scan_stack(
        &mut self,
        stack: &StackState,
        top: StackTop,
        exact: &Exact,
    ) -> (Vec<usize>, Vec<usize>) {
        let mut ranges = exact.idle.clone();
        ranges.sort_unstable_by_key(|range| std::cmp::Reverse(range.start));
        // A fiber's stack points to the fiber, and must not keep alive the one that was allocated before it.
        let is_parked = !std::ptr::eq(stack, &mutator().stack);
        let (mut idle_words, is_exact) = (Vec::new(), is_parked || !ranges.is_empty());
        let marker = &mut self.marker;
        let passed =
            native_stack::scan_stack(top, stack.native_base.get(), self.space.bounds(), |address, word| {
                while ranges.pop_if(|range| range.end <= address).is_some() {}
                match ranges.last() {
                    Some(range) if range.start <= address => idle_words.push(word),
                    // A word may be a pointer just past the object before it, such as the end of a slice. That object
                    // keeps its memory, but is finalised if nothing else reaches it.
                    _ if is_exact => {
                        marker.inside(word);
                        marker.retain_memory(word.wrapping_sub(1));
                    }
                    _ => marker.conservative(word),
                }
            });
        marker.count_roots(passed);
        let active = marker.resolve_candidates(&self.space);
        idle_words.into_iter().for_each(|word| marker.conservative(word));
        (active, marker.resolve_candidates(&self.space))
    }

    /// Counts or keeps the dead objects that cycles hold.
    fn see_to_cycles(&mut self, plan: Plan) -> usize {
        let marker = &mut self.marker;
        // A finaliser or a weak reference can show that an object has died. One that is alive counts too: if a cycle
        // that holds it were freed now, nothing would hold it later.
        let horizon = marker.horizon();
        let may_show = self.weaks.since(horizon).next().is_some() || self.finalisers.watches_any(horizon);
        let keeps_cycles = plan.keeps_cycles && (may_show || self.search_allowance > 0);
        if !keeps_cycles && plan.is_counted.is_none() {
            return 0;
        }
        let mut dead: Vec<_> = self.space.young_objects().collect();
        if marker.is_major() {
            dead.extend(self.space.old_objects(marker, false));
        } else {
            dead.extend(marker.journal.promoted_since(horizon).filter(|&object| !marker.is_marked(object)));
        }
        self.search_allowance = match plan.is_counted {
            Some(_) => SEARCH_ALLOWANCE,
            None => self.search_allowance.saturating_sub(dead.len()),
        };
        let held = cycles::held_by_cycles(dead, &self.back_pointers, marker);
        if keeps_cycles {
            marker.objects(&held);
            marker.drain();
        }
        let Some(is_counted) = plan.is_counted else { return 0 };
        // SAFETY: the objects are intact.
        held.into_iter()
            .filter(|&it| is_counted(unsafe { header::as_value(it) }) && cycles::count_once(it))
            .count()
    }

    /// Clears the weak references to the dead, and queues their finalisers.
    fn notify_of_dead(&mut self) {
        // Live references are cleared before anything is revived for its finaliser, as that may revive their targets.
        // One that has died too is seen only by finalisers, which may still need it, as they would if references were
        // counted: a stream's buffer may write through a weak reference to the stream.
        let (mut notices, mut dead) = (Vec::new(), Vec::new());
        for (weak, since) in self.weaks.in_doubt(self.marker.horizon()) {
            let Some(target) = weak::dead_target(weak, &self.marker) else { continue };
            if !self.marker.is_marked(Gc::address(weak)) {
                dead.push(weak);
            } else if let Some(token) = weak::clear(weak) {
                notices.push((target, Notice::of_clearing(token, since)));
            }
        }
        self.finalisers.queue_dead(notices, &mut self.marker);
        for weak in dead {
            if weak::dead_target(weak, &self.marker).is_some() {
                weak::clear(weak);
            }
        }
    }

    /// Lifts the doom of all that finalisers have stored in live objects. The young objects on the way are promoted,
    /// so that no store is followed twice.
    pub fn spare_the_reachable(&mut self) {
        // SAFETY: only old objects are remembered, and none has been freed since.
        let is_doomed = |object| unsafe { header::flags(object) } & flag::DOOMED != 0;
        let mut has_writes = false;
        for object in self.remembered.extract_if(self.doomed_remembered.., |object| !is_doomed(*object)) {
            // SAFETY: as above.
            unsafe { self.marker.take_writes(object) };
            has_writes = true;
        }
        self.doomed_remembered = self.remembered.len();
        if has_writes {
            self.marker.drain_spared();
        }
    }

    /// Updates everything that names objects without keeping them alive, while the dead are still intact.
    fn forget_dead(&mut self) -> Vec<Box<dyn Any>> {
        let marker = &self.marker;
        self.weaks.retain(marker.horizon(), |(weak, _)| {
            marker.is_marked(Gc::address(weak)) && !weak.get().is_empty()
        });
        self.weak_sources.iter().for_each(|source| source(marker));
        self.interned.forget_dead(marker);
        self.char_indices.forget_dead(marker);
        self.resources.forget_dead(marker);
        self.parked.forget_dead(marker);
        let mut dead = Vec::new();
        self.droppable.retain(marker.horizon(), |(object, evict)| {
            let is_alive = marker.is_marked(object);
            if !is_alive {
                // SAFETY: the object is dead, and leaves the list now.
                dead.push(unsafe { evict(object) });
            }
            is_alive
        });
        self.marker.forget_dead();
        dead
    }
}

/// A collection that takes every word of the stack for a root.
#[inline(always)]
fn collect_conservatively(reach: Reach) {
    native_stack::from_here(&mut |top| {
        let (_, dead) = with_heap(|heap| {
            heap.collect(top, &Exact::default(), Plan { keeps_cycles: heap.keeps_cycles, ..Plan::new(reach) })
        });
        dead.len()
    });
}

/// Takes the next step of a major collection, or collects the young objects, whichever is due.
#[cold]
pub(super) fn collect_as_needed() {
    if !with_heap(Heap::step_alone) {
        collect_conservatively(Reach::Since(age::now()));
    }
}

/// Frees every object that cannot be reached, clears weak references to them and drops their `Native` fields.
/// Any word on the native stack counts as a pointer, so one left by an earlier call can keep an object alive. It runs no
/// guest code, so it may be called anywhere. Guest values that only Rust-owned memory holds do not survive it.
pub fn collect() {
    collect_conservatively(Reach::All);
    if with_heap(|heap| heap.has_discarded) {
        collect_conservatively(Reach::All);
    }
}

/// Sets whether collections pretend that cycles are never freed, for a language in which a program can turn off the
/// collector of cycles. No object that a cycle holds is then finalised, and no weak reference to one is cleared,
/// except by [`collect_and_finalise`](super::collect_and_finalise) and urgent looks. Other garbage is freed as ever.
pub fn keep_cycles(keeps: bool) {
    with_heap(|heap| (heap.keeps_cycles, heap.search_allowance) = (keeps, SEARCH_ALLOWANCE));
}

/// What the collector has done in this VM.
pub fn stats() -> Stats {
    with_heap(|heap| Stats {
        collections: vm().collections.get(),
        live_bytes: heap.space.old_bytes(),
        footprint: heap.space.footprint(),
        peak_bytes: heap.peak_bytes(),
        ..heap.stats
    })
}

/// Starts [`Stats::peak_bytes`] afresh, from what objects take now.
pub fn reset_peak() {
    with_heap(|heap| heap.stats.peak_bytes = 0);
}

/// Keeps what `value` points to alive up to this call, although nothing reads it again: so that it is not
/// finalised, say, or a weak reference to it cleared.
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
            mutator().ask_for_collection();
        }
    });
}

/// Has the next safepoint collect the young objects, unless the roots are larger than this. It tells which.
pub(crate) fn hasten_collection(most_root_bytes: usize) -> bool {
    with_heap(|heap| {
        let is_worth_it = heap.marker.root_bytes <= most_root_bytes;
        if is_worth_it {
            heap.pacing.spend_budget();
            close_runs();
            mutator().ask_for_collection();
        }
        is_worth_it
    })
}

/// From now on, collects at very many safepoints, at intervals that `seed` fixes, and poisons what is freed. Half
/// of the major collections then go in very small steps, and check that no store has missed the write barrier.
pub fn set_stress(seed: u64) {
    with_heap(|heap| {
        heap.pacing.set_stress(seed);
        heap.space.is_stressed = true;
    });
    close_runs();
}

/// Has `source` report what a stack's waiting frames hold. It must not allocate or store.
pub(crate) fn set_waiting_source(source: fn(&StackState, &mut Marker)) {
    with_heap(|heap| heap.waiting_source = source);
}

/// Has `source` look at the marks after every collection's marking. It must not allocate or store.
pub(crate) fn add_weak_source(source: impl Fn(&Marker) + 'static) {
    with_heap(|heap| heap.weak_sources.push(Box::new(source)));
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
    with_heap(|heap| heap.remembered.push(object));
}
