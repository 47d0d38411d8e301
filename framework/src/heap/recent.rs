//! The journal that lets a collection treat recently promoted objects as young again.
//!
//! A file that is in use during one collection is old afterwards. If the program drops it a moment later, only a
//! major collection would notice. So the heap notes which objects the last few collections promoted, and which old
//! objects were written to meanwhile. Any pointer from an older object to a promoted one was stored by such a
//! write. Unmarking the promoted objects and rescanning the written ones therefore gives a correct collection,
//! whose cost does not depend on the size of the heap.
//!
//! The journal's clock *ticks* at each look for resources, and at the first collection after each megabyte of
//! allocation. It reaches back [`TICKS`] ticks, so no object is marked again more often than that.

use std::collections::VecDeque;

use super::Resource;
use super::age::{self, ByAge, Epoch};
use super::barrier::Written;

pub(super) const TICKS: u64 = 16;
const TICK_BYTES: usize = 1 << 20;
/// The journal starts afresh after a collection that would add more to it than this much to scan.
const MOST_BYTES: usize = 2 << 20;
/// What it costs to rescan a written object, in the same unit.
const WRITE_BYTES: usize = 128;

pub(super) struct Journal {
    /// The objects that each earlier epoch promoted, oldest first, and those that this one has.
    promoted: VecDeque<(Epoch, Vec<usize>)>,
    newly_promoted: Vec<usize>,
    written: ByAge<Written>,
    /// The earliest epoch of which nothing is missing.
    complete_since: Epoch,
    /// What this epoch has added.
    bytes: usize,
    /// The epoch at which each of the last ticks began, newest first.
    starts: VecDeque<Epoch>,
    tick: u64,
    allocated: usize,
}

impl Journal {
    pub const fn new() -> Journal {
        Journal {
            promoted: VecDeque::new(),
            newly_promoted: Vec::new(),
            written: ByAge::new(),
            complete_since: 1,
            bytes: 0,
            starts: VecDeque::new(),
            tick: 0,
            allocated: 0,
        }
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// No later collection has an earlier horizon, unless it is major.
    pub fn complete_since(&self) -> Epoch {
        self.complete_since
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.bytes <= MOST_BYTES
    }

    #[inline(always)]
    pub fn note_promoted(&mut self, object: usize, bytes: usize) {
        self.bytes += bytes;
        self.newly_promoted.push(object);
    }

    pub fn note_written(&mut self, written: Written) {
        if self.has_room() {
            self.bytes += WRITE_BYTES * written.cards.div_ceil(4).max(1);
            self.written.push(written);
        }
    }

    /// The horizon that comes nearest to the start of `tick`.
    pub fn horizon_at(&self, tick: u64) -> Epoch {
        let start = self.starts.get((self.tick - tick) as usize).copied().unwrap_or_default();
        if self.has_room() { start.max(self.complete_since) } else { age::now() }
    }

    pub fn promoted_since(&self, horizon: Epoch) -> impl Iterator<Item = usize> {
        let earlier = self.promoted.range(self.promoted.partition_point(|&(epoch, _)| epoch < horizon)..);
        earlier.flat_map(|(_, objects)| objects).chain(&self.newly_promoted).copied()
    }

    /// Each is given once.
    pub fn written_since(&self, horizon: Epoch) -> Vec<Written> {
        let mut written: Vec<_> = self.written.since(horizon).collect();
        written.sort_unstable();
        written.dedup();
        written
    }

    /// Drops what a collection has freed, or the whole journal if it has run out of room.
    pub fn forget_dead(&mut self, horizon: Epoch, is_marked: impl Fn(usize) -> bool) {
        if !self.has_room() {
            self.promoted.clear();
            self.newly_promoted.clear();
            self.written.clear();
            self.complete_since = age::now() + 1;
        } else if horizon < age::now() {
            let earlier = self.promoted.iter_mut().rev().take_while(|(epoch, _)| *epoch >= horizon);
            for objects in earlier.map(|(_, objects)| objects).chain([&mut self.newly_promoted]) {
                objects.retain(|&object| is_marked(object));
            }
            self.written.retain(horizon, |written| is_marked(written.object));
        }
        self.bytes = 0;
    }

    /// Notes that an epoch has just ended, in which `allocated` bytes were handed out. While no resource is new,
    /// the journal keeps only the last tick, in case the owner of the next resource was made in it.
    pub fn advance(&mut self, is_look: bool, allocated: usize) {
        if !self.newly_promoted.is_empty() {
            self.promoted.push_back((age::now() - 1, std::mem::take(&mut self.newly_promoted)));
        }
        self.allocated = self.allocated.saturating_add(allocated);
        if !is_look && self.allocated < TICK_BYTES {
            return;
        }
        self.allocated = 0;
        self.tick += 1;
        self.starts.push_front(age::now());
        let kept = if is_look || Resource::any_is_new() { TICKS as usize } else { 2 };
        self.starts.truncate(kept);
        if let Some(&oldest) = self.starts.get(kept - 1) {
            self.complete_since = self.complete_since.max(oldest);
            while let Some((_, objects)) = self.promoted.pop_front_if(|(epoch, _)| *epoch < oldest) {
                // Its room serves the next epoch.
                self.newly_promoted = objects;
                self.newly_promoted.clear();
            }
            self.written.forget_before(oldest);
        }
    }
}
