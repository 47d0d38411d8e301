//! Telling a collection that the guest has asked for exactly what the guest's frames hold.

use super::callers::{Caller, Whose, machine_runs, walk};
use super::engine::engine;
use crate::frame::segments::idle_ranges;
use crate::heap::{self, Exact, Gc, Stack};

/// Has `tidy` called for each of the [`callers`](super::callers()), on every stack, before a collection that the guest
/// asks for, so that it can empty
/// the slots, and anything else, that the call has finished with. Machine code holds only live slots anyway.
pub fn tidy_frames_with(tidy: fn(Caller)) {
    engine().tidy_frame.set(Some(tidy));
}

pub(super) fn install() {
    heap::set_exact_source(describe);
}

fn describe(stack: Option<Gc<Stack>>) -> Exact {
    let whose = Whose(stack);
    if let Some(tidy) = engine().tidy_frame.get() {
        walk(whose).for_each(tidy);
    }
    let mut words: Vec<u64> = walk(whose).map(|caller| caller.code.identity()).collect();
    let machine_frames: Vec<usize> = machine_runs(whose).map(|run| run.gather_roots(&mut words)).collect();
    Exact { idle: idle_ranges(whose.state(), &machine_frames), words }
}
