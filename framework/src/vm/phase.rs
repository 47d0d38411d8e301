//! What a mutator is doing, in one word that a profiler on another thread may read.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::mutator;

/// The first values of [`Mutator::activity`](super::Mutator). A profiler may have compiled code store higher ones.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Interpreting,
    /// Entering compiled code, and resuming from its guards.
    Crossing,
    Compiling,
    Collecting,
    /// Telling the profiler where a frame is. It counts as no time.
    Profiling,
}

impl Phase {
    pub const COUNT: usize = 5;
}

/// Goes back to the earlier activity when it is dropped.
#[must_use]
pub(crate) struct Doing(&'static AtomicUsize, usize);

#[inline(always)]
pub(crate) fn doing(phase: Phase) -> Doing {
    let activity = &mutator().activity;
    let before = activity.load(Relaxed);
    activity.store(phase as usize, Relaxed);
    Doing(activity, before)
}

/// Changes the phase until the enclosing [`doing`] ends.
#[inline(always)]
pub(crate) fn switch_to(phase: Phase) {
    mutator().activity.store(phase as usize, Relaxed);
}

impl Drop for Doing {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.store(self.1, Relaxed);
    }
}
