//! Live objects whose clean-up shows outside, and the collections that look for those that have been dropped.

use std::time::{Duration, Instant};

use tracewright_os::clock::ThreadClock;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::native_stack::{self, StackTop};
use super::request::collect_exactly;
use super::state::{Plan, Reach, with_heap};
use super::{Marker, Value, finalisers, recent};
use crate::vm::vm;

/// An early look goes back this many of the journal's ticks before a resource was opened, since its owners are
/// often made before it.
const LEAD_TICKS: u64 = 3;
/// For how many ticks a resource is new.
const NEW_TICKS: u64 = recent::TICKS - LEAD_TICKS - 1;
/// How much time full looks that free nothing may take in one burst.
const BURST: Duration = Duration::from_millis(250);
/// Beyond that, they take one part in this many of the time.
const SHARE: u32 = 32;
/// The most questions whose history is kept.
const MAX_QUESTIONS: usize = 1024;

/// What a VM says of an object whose clean-up shows outside, such as an open file. See [`Resources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    kind: u8,
    key: u64,
}

#[tracewright_macros::traced]
impl Resource {
    /// The number of kinds.
    pub const KINDS: u8 = 16;

    /// Lists `object` as a resource, until it is closed or freed. This does not keep it alive, nor give it a
    /// finaliser: call [`finalise_later`](super::finalise_later) too, and close it there.
    ///
    /// The VM chooses what `kind` and `key` mean, such as "a writer" and its file's inode. Opening an object again
    /// replaces both.
    ///
    /// # Panics
    /// If `kind` is not below [`Resource::KINDS`].
    #[opaque(writes())]
    pub fn open(object: Value, kind: u8, key: u64) {
        assert!(kind < Resource::KINDS, "a resource's kind must be below {}", Resource::KINDS);
        if super::barrier::is_needed_for(object) {
            with_heap(|heap| {
                let (object, tick) = (object.identity() as usize, heap.marker.journal.tick());
                heap.resources.open(object, Member { resource: Resource { kind, key }, tick });
            });
        }
    }

    /// Takes `object` off the list, if it is there.
    #[opaque(writes())]
    pub fn close(object: Value) {
        with_heap(|heap| heap.resources.close(object.identity() as usize));
    }

    /// Whether any resource is new enough for [`Effort::Early`] to look for it. It reads one flag.
    #[opaque(writes())]
    #[inline(always)]
    pub fn any_is_new() -> bool {
        vm().has_new_resources.get()
    }
}

/// How hard [`Resources::release`] looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// A collection of the young and the recently promoted objects, if one of the resources is new. It takes
    /// microseconds in a heap of any size. A resource is new for its first twelve looks or megabytes of allocation.
    ///
    /// Use it before an operation that could observe a dropped resource.
    Early,
    /// That, and then a major collection if any of the resources is still open. It is skipped more and more often
    /// while it frees none, so that it takes a small share of the time.
    ///
    /// Use it where an old resource would give a wrong answer, but is probably still in use.
    Full,
    /// The same, but never skipped, and regardless of [`keep_cycles`](super::keep_cycles).
    ///
    /// Use it when an operation has failed, or is about to wait with no end in sight.
    Urgent,
}

/// Some of the open resources.
///
/// Programs written for reference counting rely on a dropped file being closed at once. A VM can keep that illusion
/// by looking for dropped resources just before their lateness could be seen. A program that closes what it opens
/// pays only for the list.
///
/// ```
/// use tracewright::heap::{self, Effort, Resource, Resources};
/// use tracewright::{Str, Value};
///
/// const WRITER: u8 = 0;
///
/// #[inline(never)]
/// fn open_and_drop(inode: u64) {
///     let file = Value::object(Str::new(b"stands for a file"));
///     heap::finalise_later(file);
///     Resource::open(file, WRITER, inode);
/// }
///
/// (0..10).for_each(|_| open_and_drop(7));
/// let writers = Resources::of(&[WRITER]);
/// assert!(!writers.with_key(8).release(Effort::Full, Resource::close));
/// assert!(writers.with_key(7).release(Effort::Full, Resource::close));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    question: Question,
    /// An address, or zero.
    except: usize,
}

/// It has no unused bytes, as an `Option` would. Those hold whatever was on the stack, and would carry a pointer to the
/// very object that is looked for into the frames that the look scans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Question {
    /// A bit for each kind.
    kinds: u64,
    /// One if only the resources with `key` are meant, and otherwise zero.
    has_key: u64,
    key: u64,
}

impl Question {
    fn key(self) -> Option<u64> {
        (self.has_key != 0).then_some(self.key)
    }

    fn kinds(self) -> impl Iterator<Item = u8> {
        (0..Resource::KINDS).filter(move |kind| self.kinds >> kind & 1 == 1)
    }

    fn covers(self, resource: Resource) -> bool {
        self.kinds >> resource.kind & 1 == 1 && self.key().is_none_or(|key| key == resource.key)
    }
}

impl Resources {
    /// Those of every kind.
    pub const ALL: Resources =
        Resources { question: Question { kinds: u64::MAX, has_key: 0, key: 0 }, except: 0 };

    /// Those of these kinds.
    pub const fn of(kinds: &[u8]) -> Resources {
        let (mut bits, mut rest) = (0, kinds);
        while let [kind, others @ ..] = rest {
            assert!(*kind < Resource::KINDS, "there is no such kind of resource");
            (bits, rest) = (bits | 1 << *kind, others);
        }
        Resources { question: Question { kinds: bits, has_key: 0, key: 0 }, except: 0 }
    }

    /// Only those that were opened with this key.
    pub const fn with_key(self, key: u64) -> Resources {
        Resources { question: Question { has_key: 1, key, ..self.question }, ..self }
    }

    /// All but this one, which the caller is using.
    pub fn except(self, object: Value) -> Resources {
        Resources { except: object.identity() as usize, ..self }
    }

    /// How many are open. It takes constant time.
    pub fn count(self) -> usize {
        with_heap(|heap| heap.resources.new.count(self) + heap.resources.old.count(self))
    }

    /// Whether any is new enough for [`Effort::Early`] to look for it. It takes constant time.
    #[inline]
    pub fn any_is_new(self) -> bool {
        Resource::any_is_new() && with_heap(|heap| heap.resources.new.count(self) > 0)
    }

    /// Looks for those that the program has dropped, and tells whether any was closed. It does nothing if none is
    /// open, or within [`hold_finalisers`](super::hold_finalisers).
    ///
    /// Every object that the look finds dead is passed to `finalise`, whether it is one of these resources or not.
    /// If some are still open after that, it looks again, as a finaliser may have let go of them. Within a finaliser
    /// it finalises only what has died since that one began.
    ///
    /// Call it only where guest code may run: in traced code, from an `#[opaque]` function with no `writes`. Guest
    /// values that `finalise` has captured must be alive for some other reason.
    #[inline(always)]
    pub fn release(self, effort: Effort, mut finalise: impl FnMut(Value)) -> bool {
        self.is_worth(effort)
            && native_stack::from_here(&mut |top| self.look(top, effort, &mut finalise).into()) != 0
    }

    #[inline(never)]
    fn is_worth(self, effort: Effort) -> bool {
        // A collection that allocation caused may have queued a resource's finaliser already.
        let is_queued = with_heap(|heap| heap.finalisers.is_busy());
        (if effort == Effort::Early && !is_queued { self.any_is_new() } else { self.count() > 0 })
            && with_heap(|heap| heap.finalisers.may_run())
    }

    #[inline(never)]
    fn look(self, top: StackTop, effort: Effort, finalise: &mut dyn FnMut(Value)) -> bool {
        let (before, start) = (self.count(), super::age::now());
        let keeps_cycles = effort != Effort::Urgent && with_heap(|heap| heap.keeps_cycles);
        let plan = |reach| Plan { keeps_cycles, is_look: true, ..Plan::new(reach) };
        // Only the finalisers of objects that were there at the start earn another round, so that the rounds end.
        let mut has_progressed = || {
            let oldest = finalisers::run_due(finalise);
            finalisers::await_others();
            oldest.is_some_and(|oldest| oldest <= start)
        };
        has_progressed();
        while self.any_is_new() {
            let horizon =
                with_heap(|heap| heap.marker.journal.horizon_at(heap.resources.earliest_tick(self)));
            collect_exactly(top, plan(Reach::Since(horizon)));
            if !has_progressed() {
                break;
            }
        }
        let left = self.count();
        let is_due = || with_heap(|heap| heap.resources.is_due(self.question));
        if left > 0 && (effort == Effort::Urgent || effort == Effort::Full && is_due()) {
            // Time spent waiting for a processor is no cost, or a busy machine would put the next look off.
            let clock = ThreadClock::of_this_thread();
            let started = clock.now();
            collect_exactly(top, plan(Reach::All));
            let cost = clock.now() - started;
            while has_progressed() && self.count() > 0 {
                collect_exactly(top, plan(Reach::All));
            }
            let is_futile = self.count() >= left;
            with_heap(|heap| heap.resources.note_look(self.question, is_futile.then_some(cost)));
        }
        self.count() < before
    }
}

#[derive(Clone, Copy)]
struct Member {
    resource: Resource,
    /// The journal's, when it was opened.
    tick: u64,
}

/// Resources by address, with counts that answer a [`Question`] at once.
#[derive(Default)]
struct Group {
    members: HashMap<usize, Member>,
    by_kind: [usize; Resource::KINDS as usize],
    by_key: HashMap<Resource, usize>,
}

impl Group {
    fn insert(&mut self, object: usize, member: Member) {
        self.members.insert(object, member);
        self.by_kind[usize::from(member.resource.kind)] += 1;
        *self.by_key.entry(member.resource).or_default() += 1;
    }

    fn remove(&mut self, object: usize) -> Option<Member> {
        let member = self.members.remove(&object)?;
        self.by_kind[usize::from(member.resource.kind)] -= 1;
        if let Entry::Occupied(mut count) = self.by_key.entry(member.resource) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        Some(member)
    }

    fn extract(&mut self, test: impl Fn(usize, Member) -> bool) -> Vec<(usize, Member)> {
        // Each look walks this table, in time proportional to its capacity, so it shrinks once it is mostly empty.
        self.members.shrink_to(4 * self.members.len() + 16);
        let members = self.members.iter().map(|(&object, &member)| (object, member));
        let found: Vec<_> = members.filter(|&(object, member)| test(object, member)).collect();
        found.iter().for_each(|&(object, _)| _ = self.remove(object));
        found
    }

    fn count(&self, Resources { question, except }: Resources) -> usize {
        if self.members.is_empty() {
            return 0;
        }
        let of_kind = |kind| match (self.by_kind[usize::from(kind)], question.key()) {
            (1.., Some(key)) => self.by_key.get(&Resource { kind, key }).copied().unwrap_or(0),
            (count, _) => count,
        };
        let is_excepted = self.members.get(&except).is_some_and(|member| question.covers(member.resource));
        question.kinds().map(of_kind).sum::<usize>() - usize::from(is_excepted)
    }
}

/// The full looks for one [`Question`] since one last freed something.
struct History {
    /// How often one was wanted since a resource of these kinds was last opened.
    asks: u64,
    /// The sum of [`Registry::opened`] for these kinds, when one was last wanted.
    opened: u64,
    /// When the cost of the last one will have been earned back.
    repaid: Instant,
}

#[derive(Default)]
pub(super) struct Registry {
    new: Group,
    old: Group,
    /// How many of each kind have ever been opened.
    opened: [u64; Resource::KINDS as usize],
    histories: HashMap<Question, History>,
    /// When the cost of all futile looks will have been earned back.
    repaid: Option<Instant>,
}

impl Registry {
    fn open(&mut self, object: usize, member: Member) {
        self.close(object);
        self.new.insert(object, member);
        self.opened[usize::from(member.resource.kind)] += 1;
        vm().has_new_resources.set(true);
    }

    fn close(&mut self, object: usize) {
        self.new.remove(object).or_else(|| self.old.remove(object));
        vm().has_new_resources.set(!self.new.members.is_empty());
    }

    /// The tick from which an early look for these resources collects.
    fn earliest_tick(&self, Resources { question, except }: Resources) -> u64 {
        let members = self.new.members.iter().filter(|it| *it.0 != except && question.covers(it.1.resource));
        members.map(|(_, member)| member.tick).min().unwrap_or(0).saturating_sub(LEAD_TICKS)
    }

    /// Drops the resources that are being freed without having been closed.
    pub fn forget_dead(&mut self, marker: &Marker) {
        self.new.extract(|object, _| !marker.is_marked(object));
        if marker.is_major() {
            self.old.extract(|object, _| !marker.is_marked(object));
        } else if !self.old.members.is_empty() {
            // An early look may reach back to a resource that has only just stopped being new.
            let promoted = marker.journal.promoted_since(marker.horizon());
            promoted
                .filter(|&object| !marker.is_marked(object))
                .for_each(|object| _ = self.old.remove(object));
        }
    }

    pub fn age(&mut self, tick: u64) {
        for (object, member) in self.new.extract(|_, member| tick - member.tick >= NEW_TICKS) {
            self.old.insert(object, member);
        }
        vm().has_new_resources.set(!self.new.members.is_empty());
    }

    /// Counts a wish for a full look, and tells whether to grant it. After a futile look, it grants the first,
    /// second, fourth, eighth and so on since a resource was opened, and any that comes once the cost is repaid.
    fn is_due(&mut self, question: Question) -> bool {
        let now = Instant::now();
        let is_affordable = self.repaid.is_none_or(|repaid| repaid <= now + BURST * SHARE);
        let opened = question.kinds().map(|kind| self.opened[usize::from(kind)]).sum();
        let Some(history) = self.histories.get_mut(&question) else { return is_affordable };
        history.asks =
            if std::mem::replace(&mut history.opened, opened) == opened { history.asks + 1 } else { 1 };
        is_affordable && (history.asks.is_power_of_two() || history.repaid <= now)
    }

    /// Notes a full look, with its cost if it freed nothing.
    fn note_look(&mut self, question: Question, wasted: Option<Duration>) {
        let Some(cost) = wasted else {
            self.histories.remove(&question);
            return;
        };
        if self.histories.len() >= MAX_QUESTIONS {
            self.histories.clear();
        }
        let now = Instant::now();
        self.repaid = Some(self.repaid.map_or(now, |repaid| repaid.max(now)) + cost * SHARE);
        let history = self.histories.entry(question).or_insert(History { asks: 0, opened: 0, repaid: now });
        history.repaid = now + cost * SHARE;
    }
}
