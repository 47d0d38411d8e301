//! A major collection, made in short steps between which the program runs.
//!
//! | Term | Meaning |
//! |---|---|
//! | white | Said of an old object that the collection has not reached. At its start all are |
//! | grey | Reached, but not yet scanned. The header says black, and the marker has it on a list |
//! | black | Reached and scanned, or promoted since the start |
//!
//! The program may store a white object in a black one, and drop every other pointer to it. But that store takes the write
//! barrier, which lists the black object for the next minor collection. A minor collection makes grey each white object
//! that it meets: in a listed object, in a survivor or in a root. So just after one, every path to a white object leads
//! through a grey one. If a step then leaves nothing grey, the white objects are dead.
//!
//! Steps between minor collections pass over young objects, which the same barrier accounts for. Reading needs no barrier,
//! not even from a weak reference or a cache: what is read goes to a root or is stored.
//!
//! What dies after it was reached is left for the next collection. So one that is asked for gives up the collection in
//! progress, and is made at once.

use std::any::Any;
use std::time::Instant;

use super::age::Verdict;
use super::pacing::Major;
use super::state::{Heap, Plan};
use super::{Gc, Marker, caches};
use crate::vm::{Phase, doing};

/// How many bytes are given back to the system for the work of visiting one pointer.
const RELEASED_PER_WORK: usize = 64;

/// How far a major collection has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Marking,
    /// The last step left nothing grey, so the next comes with a minor collection, and may end the marking.
    Closing,
    Sweeping,
    /// Surplus blocks are going back to the system.
    Releasing,
}

impl Heap {
    /// It comes before the roots are gathered.
    pub(super) fn begin_major(&mut self, major: Major) {
        match self.stage.take() {
            Some(Stage::Marking | Stage::Closing) => {
                self.space.forget_reached();
                self.weaks.forget_verdicts();
                self.droppable.forget_verdicts();
                self.finalisers.watched.forget_verdicts();
            }
            Some(Stage::Sweeping) => _ = self.space.sweep_some(usize::MAX),
            Some(Stage::Releasing) | None => {}
        }
        if major == Major::InSteps {
            self.marker.begin_steps();
            self.stage = Some(Stage::Marking);
        }
    }

    /// Takes a step with no minor collection, if that is what is due, and tells whether it was.
    pub(super) fn step_alone(&mut self) -> bool {
        if matches!(self.stage, None | Some(Stage::Closing)) || self.pacing.wants_minor() || self.is_ending {
            return false;
        }
        let (started, _doing) = (Instant::now(), doing(Phase::Collecting));
        let work = self.pacing.take_work();
        self.step(work);
        self.stats.steps += 1;
        self.end_pause(started);
        true
    }

    /// Takes a step, if one is due, in the pause of a minor collection that found `on_stack`. Gives what is left to drop.
    pub(super) fn step_after_minor(&mut self, plan: Plan, on_stack: &[usize]) -> Vec<Box<dyn Any>> {
        let Some(before) = self.stage else { return Vec::new() };
        let work = self.pacing.take_work();
        self.step(work);
        if self.stage != Some(Stage::Closing) {
            if before == Stage::Closing {
                self.pacing.note_setback();
            }
            return Vec::new();
        }
        self.marker.end_steps();
        if self.pacing.is_stressed() {
            self.check_barriers();
        }
        caches::mark_running(on_stack, &mut self.marker, Marker::drain);
        let (_, dead) = self.see_to_dead(Plan { is_counted: None, ..plan }, &[]);
        self.begin_sweep();
        dead
    }

    /// Ends a major collection whose marking was done at once.
    pub(super) fn sweep_at_once(&mut self) {
        self.begin_sweep();
        while self.stage.is_some() {
            self.step(usize::MAX);
        }
    }

    fn begin_sweep(&mut self) {
        self.stats.major_collections += 1;
        self.space.begin_sweep(self.marker.black());
        self.stage = Some(Stage::Sweeping);
    }

    fn step(&mut self, work: usize) {
        self.stage = match self.stage {
            Some(Stage::Marking | Stage::Closing) => {
                let left = self.marker.mark_some(work);
                Some(if left > 0 && self.sift(left) { Stage::Closing } else { Stage::Marking })
            }
            Some(Stage::Sweeping) if self.space.sweep_some(work) => {
                self.pacing.end_major(self.space.old_bytes(), self.space.swept_bytes, self.limit.bytes());
                Some(Stage::Releasing)
            }
            Some(Stage::Releasing) => {
                let kept_bytes = self.pacing.expected_growth(self.space.old_bytes());
                let is_over = self.space.release(kept_bytes, work.saturating_mul(RELEASED_PER_WORK));
                (!is_over).then_some(Stage::Releasing)
            }
            unchanged => unchanged,
        }
    }

    /// Takes the survivors out of doubt in the lists that may be as long as the heap is large. Tells whether that is done.
    fn sift(&mut self, mut work: usize) -> bool {
        let (marker, horizon) = (&self.marker, self.marker.journal.complete_since());
        self.weaks.sift(horizon, &mut work, |(weak, _)| {
            Verdict::of(marker.is_black(Gc::address(weak)) && marker.is_black(weak.get().identity() as usize))
        }) && self.droppable.sift(horizon, &mut work, |(object, _)| Verdict::of(marker.is_black(object)))
            && self.finalisers.sift(horizon, &mut work, marker)
    }

    /// Panics if a black object points to a white one.
    fn check_barriers(&mut self) {
        for object in self.space.old_objects(&self.marker, true) {
            self.marker.unmarked_children(object, |child| {
                panic!("a store of {child:#x} into the object at {object:#x} has missed the write barrier")
            });
        }
    }
}
