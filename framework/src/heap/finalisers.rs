//! Objects that a VM wants to see once more after they have died.
//!
//! A collection only queues them, owners first, and raises the stack limit. Guest code runs later, between two steps.
//!
//! An owner's finaliser may hand what it owns to a live object, as a connection's wrapper does that returns it to
//! a pool. What it hands over must then not be finalised. So all that a collection revives is flagged as *doomed*,
//! and before each finaliser the heap follows the stores made into other objects, and takes the flag from whatever
//! they lead to. The write barrier has listed those stores, so this costs nothing where there were none.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::age::{self, ALL_TIME, ByAge, Epoch, Verdict};
use super::header::{self, flag};
use super::order::owners_first;
use super::state::{Heap, with_heap};
use super::{Marker, Value, turns};
use crate::vm::{mutator, vm};
use tracewright_macros::opaque;

/// How deep finalisers may nest, where each asks for a collection that finds another.
const MAX_NESTING: u32 = 8;
/// How many polls in a row may find the guest in an atomic operation before finalisers wait for its end.
const MAX_POSTPONEMENTS: u32 = 16;

/// How long a thread waits for the finalisers that another is running, and how often it looks.
const PATIENCE: Duration = Duration::from_millis(250);
const NAP: Duration = Duration::from_micros(20);

/// A call of the VM's finaliser that is due.
#[derive(Clone, Copy)]
pub(super) struct Notice {
    /// What the VM is given.
    value: Value,
    cause: Cause,
    /// When the VM asked for the notice.
    since: Epoch,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The value has died. The notice lapses if the value is alive again by its turn.
    Death,
    /// The value has died in one cycle with that of the notice before, and shares its fate.
    DeathInCycle,
    /// The value is the token of a weak reference that has been cleared.
    Clearing,
    /// The program is ending.
    Exit,
}

impl Notice {
    pub fn of_clearing(token: Value, since: Epoch) -> Notice {
        Notice { value: token, cause: Cause::Clearing, since }
    }
}

/// A finaliser that is running.
struct Running {
    /// The id of its stack.
    stack: usize,
    /// The rest of the queue that it was taken from.
    rest: VecDeque<Notice>,
    /// Other threads have given up waiting for it.
    is_overdue: bool,
}

/// The objects that the framework finalises itself.
#[derive(Clone, Copy)]
pub(crate) struct Own {
    pub includes: fn(Value) -> bool,
    pub finalise: fn(Value),
    /// Does what other threads have left for this one. It is called wherever finalisers may run.
    pub catch_up: fn(),
}

pub(super) struct Finalisers {
    /// Each with the epoch in which it was first watched. Those that have lost their flag are dropped in passing.
    pub watched: ByAge<(Value, Epoch)>,
    /// The notices that have been queued since the innermost running finaliser began.
    pending: VecDeque<Notice>,
    /// The id of the stack that collected last, and so is about to run those.
    finder: usize,
    /// Those of all stacks, in the order of their start.
    outer: Vec<Running>,
    /// Keeps the values of all notices alive until the queues are empty.
    queued: ByAge<Value>,
    /// The polls that have passed them over since the last collection, or since a thread asked for the lock.
    pub postponements: u32,
    own: Own,
}

fn has_flag(value: Value, flag: u8) -> bool {
    // SAFETY: callers pass objects that have not been freed.
    unsafe { header::flags(value.identity() as usize) & flag != 0 }
}

/// Sets whether an object is watched, and tells whether it was.
fn replace_watched(object: Value, is_watched: bool) -> bool {
    let (address, was_watched) = (object.identity() as usize, has_flag(object, flag::WATCHED));
    let flag = if is_watched { flag::WATCHED } else { 0 };
    // SAFETY: callers pass objects that have not been freed.
    unsafe { header::set_flags(address, header::flags(address) & !flag::WATCHED | flag) };
    was_watched
}

impl Finalisers {
    pub const fn new() -> Finalisers {
        Finalisers {
            watched: ByAge::new(),
            pending: VecDeque::new(),
            finder: 0,
            outer: Vec::new(),
            queued: ByAge::new(),
            postponements: 0,
            own: Own { includes: |_| false, finalise: |_| (), catch_up: || () },
        }
    }

    /// Takes back what was queued behind the running finalisers of a stack that will never go on.
    pub fn forsake(&mut self, stack: usize) {
        self.pending
            .extend(self.outer.extract_if(.., |running| running.stack == stack).flat_map(|it| it.rest));
    }

    pub fn count_due(&self) -> usize {
        self.pending.len()
    }

    /// Whether a finaliser is running or due.
    pub fn is_busy(&self) -> bool {
        !self.pending.is_empty() || !self.outer.is_empty()
    }

    /// Whether a collection that is asked for now may run the finalisers that it finds.
    pub fn may_run(&self) -> bool {
        mutator().stack.finaliser_holds.get() == 0 && mutator().stack.finalisers.get() < MAX_NESTING
    }

    pub fn mark_queued(&self, horizon: Epoch, marker: &mut Marker) {
        self.queued.since(horizon).for_each(|value| marker.word(value.identity()));
    }

    /// Whether a collection with this horizon could find any of the watched objects dead.
    pub fn watches_any(&self, horizon: Epoch) -> bool {
        self.watched.since(horizon).any(|it| has_flag(it.0, flag::WATCHED))
    }

    /// As [`ByAge::sift`], for the watched objects.
    pub fn sift(&mut self, horizon: Epoch, work: &mut usize, marker: &Marker) -> bool {
        self.watched.sift(horizon, work, |(value, _)| match has_flag(value, flag::WATCHED) {
            true => Verdict::of(marker.is_black(value.identity() as usize)),
            false => Verdict::Needless,
        })
    }

    /// Queues the watched objects that have died, and marks all that they reach. `notices` are those of the weak
    /// references that have been cleared, each with the object that has died.
    pub fn queue_dead(&mut self, mut notices: Vec<(usize, Notice)>, marker: &mut Marker) {
        self.watched.retain(marker.horizon(), |(value, since)| {
            let object = value.identity() as usize;
            if marker.is_marked(object) {
                return has_flag(value, flag::WATCHED);
            }
            if has_flag(value, flag::WATCHED) {
                notices.push((object, Notice { value, cause: Cause::Death, since }));
            }
            false
        });
        (self.postponements, self.finder) = (0, mutator().stack.id());
        if !self.pending.is_empty() || !notices.is_empty() {
            mutator().ask_for_event();
        }
        if notices.is_empty() {
            return;
        }
        let objects: Vec<_> = notices.iter().map(|&(object, _)| object).collect();
        let places =
            owners_first(&objects, |object, list| marker.unmarked_children(object, |child| list.push(child)));
        let mut ordered: Vec<_> = places.into_iter().zip(notices.into_iter().map(|it| it.1)).collect();
        // Weak references hear of an object after its finaliser has run, but of a cycle before any of its finalisers.
        ordered.sort_by_key(|(place, notice)| (*place, (notice.cause == Cause::Death) == place.is_in_cycle));
        let mut previous = None;
        for (place, mut notice) in ordered {
            if notice.cause == Cause::Death && previous.replace(place) == Some(place) {
                notice.cause = Cause::DeathInCycle;
            }
            marker.word(notice.value.identity());
            self.queued.push(notice.value);
            self.pending.push_back(notice);
        }
        marker.drain_doomed();
    }
}

impl Heap {
    /// The next notice that has not lapsed. The caller runs its finaliser, and then calls `end_finaliser`.
    ///
    /// `others` are what that left for another stack. They are put back in the queue.
    fn begin_finaliser(&mut self, others: VecDeque<Notice>) -> Option<Notice> {
        let mut is_spared = false;
        while let Some(notice) = self.finalisers.pending.pop_front() {
            is_spared = match notice.cause {
                Cause::Death => {
                    self.spare_the_reachable();
                    !has_flag(notice.value, flag::DOOMED)
                }
                Cause::DeathInCycle => is_spared,
                Cause::Clearing | Cause::Exit => false,
            };
            let finalisers = &mut self.finalisers;
            if is_spared {
                finalisers.watched.push((notice.value, notice.since));
            } else if notice.cause == Cause::Clearing || replace_watched(notice.value, false) {
                let (stack, rest) = (&mutator().stack, std::mem::replace(&mut finalisers.pending, others));
                finalisers.outer.push(Running { stack: stack.id(), rest, is_overdue: false });
                stack.finalisers.update(|count| count + 1);
                return Some(notice);
            }
        }
        self.finalisers.pending = others;
        if !self.finalisers.is_busy() {
            self.finalisers.queued.clear();
            self.marker.lift_doom();
        }
        None
    }

    /// Gives the notices that another thread has found meanwhile. If this one took them too, threads that keep dropping
    /// objects could keep it at their finalisers for ever.
    fn end_finaliser(&mut self) -> VecDeque<Notice> {
        let Finalisers { pending, finder, outer, .. } = &mut self.finalisers;
        let stack = &mutator().stack;
        let place = outer.iter().rposition(|running| running.stack == stack.id()).expect("one has begun");
        stack.finalisers.update(|count| count - 1);
        let newer = std::mem::replace(pending, outer.remove(place).rest);
        if *finder != stack.id() && vm().threads.get() > 0 {
            return newer;
        }
        // What has died meanwhile may own what was queued earlier, so it goes first.
        newer.into_iter().rev().for_each(|notice| pending.push_front(notice));
        VecDeque::new()
    }
}

/// Runs the finalisers that are due, other than those that wait for a running one to end. If there were any, it
/// gives the epoch in which the oldest was asked for.
pub(super) fn run_due(finalise: &mut dyn FnMut(Value)) -> Option<Epoch> {
    let (mut oldest, mut others) = (None, VecDeque::new());
    (with_heap(|heap| heap.finalisers.own).catch_up)();
    while let Some(notice) = with_heap(|heap| heap.begin_finaliser(others)) {
        let own = with_heap(|heap| heap.finalisers.own);
        if (own.includes)(notice.value) {
            (own.finalise)(notice.value)
        } else {
            finalise(notice.value)
        }
        others = with_heap(Heap::end_finaliser);
        oldest = Some(notice.since.min(oldest.unwrap_or(Epoch::MAX)));
    }
    oldest
}

/// Waits a while for the finalisers that other threads are running. They may have found what this one has dropped, and
/// it must not go on as if that had been seen to. A finaliser does not wait, as two could wait for each other.
pub(super) fn await_others() {
    let is_any_running = || with_heap(|heap| heap.finalisers.outer.iter().any(|running| !running.is_overdue));
    if vm().threads.get() == 0 || mutator().stack.finalisers.get() > 0 || !is_any_running() {
        return;
    }
    let start = Instant::now();
    while is_any_running() {
        if start.elapsed() > PATIENCE {
            with_heap(|heap| heap.finalisers.outer.iter_mut().for_each(|running| running.is_overdue = true));
        }
        turns::away(|| std::thread::sleep(NAP));
    }
}

/// Has these objects finalised as it says, and hidden from the VM.
pub(crate) fn finalise_own(own: Own) {
    with_heap(|heap| heap.finalisers.own = own);
}

/// Those of them that have been found dead, and whose turn has not come.
pub(crate) fn own_due() -> Vec<Value> {
    with_heap(|Heap { finalisers: Finalisers { pending, outer, own, .. }, .. }| {
        let notices = pending.iter().chain(outer.iter().flat_map(|running| &running.rest));
        let dead = notices.filter(|notice| notice.cause != Cause::Clearing).map(|notice| notice.value);
        dead.filter(|&value| (own.includes)(value)).collect()
    })
}

/// Has an object handed to [`Frame::finalise`](crate::Frame::finalise), once, after a collection finds it dead.
/// Live weak references to it are cleared first. Values that are no objects never die.
///
/// An object is finalised before those that it reaches, and objects in a cycle in the order of these calls. One
/// that its owner's finaliser stores in a live object is not finalised until it dies again.
#[opaque(writes())]
pub fn finalise_later(object: Value) {
    if super::barrier::is_needed_for(object) && !replace_watched(object, true) {
        with_heap(|heap| heap.finalisers.watched.push((object, age::now())));
    }
}

/// Undoes [`finalise_later`], for an object that has nothing left to do. It is then freed as cheaply as any other.
#[opaque(writes())]
#[inline]
pub fn cancel_finaliser(object: Value) {
    if super::barrier::is_needed_for(object) {
        replace_watched(object, false);
    }
}

/// Whether [`finalise_later`] was called on the object, and its finaliser has neither begun nor been cancelled.
pub fn awaits_finaliser(object: Value) -> bool {
    super::barrier::is_needed_for(object) && has_flag(object, flag::WATCHED)
}

/// Finalises what is waiting now, such as after [`collect`](super::collect), in place of the next poll.
/// Within a finaliser or [`hold_finalisers`] it does nothing.
pub fn finalise_pending(mut finalise: impl FnMut(Value)) {
    let stack = &mutator().stack;
    if stack.finalisers.get() == 0 && stack.finaliser_holds.get() == 0 {
        run_due(&mut finalise);
    }
}

/// Passes over the finalisers that are due and the thread that wants the lock, at a poll of the atomic frame at `depth`.
///
/// The next few polls are asked to try again, in case the frame calls one that is not atomic. They take the slow
/// path, so a long operation soon stops having them. It must then ask for a poll as it ends: if `rest` is not yet
/// running for this frame, it is called to finish the frame, and its result is given.
pub(crate) fn postpone_finalisers<R>(depth: u64, rest: impl FnOnce() -> R) -> Option<R> {
    let (atomic_depth, depth) = (&mutator().stack.atomic_depth, depth as u32);
    let outer = with_heap(|Heap { finalisers, .. }| {
        if finalisers.pending.is_empty() && !vm().lock.is_wanted() {
            return None;
        }
        if finalisers.postponements < MAX_POSTPONEMENTS {
            finalisers.postponements += 1;
            mutator().ask_for_event();
            return None;
        }
        Some(atomic_depth.replace(depth)).filter(|&outer| outer != depth)
    })?;
    let result = rest();
    atomic_depth.set(outer);
    mutator().ask_for_event();
    Some(result)
}

/// Runs `operation` with no finaliser in the middle of it, even if it runs guest code. Those that fall due wait for
/// the next poll after it, or run on another thread.
///
/// Native code that runs no guest code and asks for no collection needs no such care.
pub fn hold_finalisers<R>(operation: impl FnOnce() -> R) -> R {
    let holds = &mutator().stack.finaliser_holds;
    holds.update(|count| count + 1);
    let result = operation();
    holds.update(|count| count - 1);
    if holds.get() == 0 && with_heap(|heap| !heap.finalisers.pending.is_empty()) {
        mutator().ask_for_event();
    }
    result
}

/// Whether any object that awaits its finaliser, alive or dead, passes `test`, which must not allocate.
pub fn any_awaits_finaliser(mut test: impl FnMut(Value) -> bool) -> bool {
    awaiting().into_iter().any(|(object, _)| test(object))
}

fn awaiting() -> Vec<(Value, Epoch)> {
    with_heap(|Heap { finalisers, .. }| {
        let pending = finalisers.pending.iter().filter(|notice| notice.cause != Cause::Clearing);
        let all =
            pending.map(|notice| (notice.value, notice.since)).chain(finalisers.watched.since(ALL_TIME));
        all.filter(|it| has_flag(it.0, flag::WATCHED) && !(finalisers.own.includes)(it.0)).collect()
    })
}

/// Finalises every object that awaits it, alive or not, as a program ends. It collects nothing and empties
/// nothing, so finalisers can still use their globals. Objects that they make are left for another call.
///
/// Owners go first, and otherwise the lowest `rank`, and then the oldest. While all is alive nearly every object
/// reaches every other, by way of its class and its module, so the search for owners stops at each object that
/// `is_shared`. Neither function may allocate. An object with no rank is left for another call too, with all that
/// it owns. The result tells whether anything was finalised.
pub fn finalise_all(
    mut rank: impl FnMut(Value) -> Option<u8>,
    is_shared: fn(Value) -> bool,
    mut finalise: impl FnMut(Value),
) -> bool {
    finalise_pending(&mut finalise);
    let mut all = awaiting();
    all.sort_by_cached_key(|&(object, _)| rank(object).map_or(u16::MAX, u16::from));
    let ranked = all.partition_point(|&(object, _)| rank(object).is_some());
    let has_any = with_heap(|heap| {
        let objects: Vec<_> = all.iter().map(|(object, _)| object.identity() as usize).collect();
        let places = owners_first(&objects, |object, list| {
            let children = heap.marker.children(object);
            // SAFETY: what an object points to is an object.
            list.extend(children.filter(|&child| !is_shared(unsafe { header::as_value(child) })));
        });
        // The objects with no rank were placed first, so all that they reach comes after the first of them.
        let end = places[ranked..].iter().copied().min();
        let mut ordered: Vec<_> =
            places.into_iter().zip(all).filter(|it| end.is_none_or(|end| it.0 < end)).collect();
        ordered.sort_by_key(|&(place, _)| place);
        for &(_, (value, since)) in &ordered {
            heap.finalisers.queued.push(value);
            heap.finalisers.pending.push_back(Notice { value, cause: Cause::Exit, since });
        }
        !ordered.is_empty()
    });
    finalise_pending(finalise);
    has_any
}
