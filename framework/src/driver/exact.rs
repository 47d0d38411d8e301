//! Telling a collection that the guest has asked for exactly what the guest's frames hold.

use super::callers::{Caller, callers, machine_runs};
use super::engine::engine;
use crate::frame::segments::idle_ranges;
use crate::heap::{self, Exact};

/// Has `tidy` called for each of the [`callers`] before a collection that the guest asks for, so that it can empty
/// the slots, and anything else, that the call has finished with. Machine code holds only live slots anyway.
pub fn tidy_frames_with(tidy: fn(Caller)) {
    engine().tidy_frame.set(Some(tidy));
}

pub(super) fn install() {
    heap::set_exact_source(describe);
}

fn describe() -> Exact {
    if let Some(tidy) = engine().tidy_frame.get() {
        callers().for_each(tidy);
    }
    let mut words: Vec<u64> = callers().map(|caller| caller.code.identity()).collect();
    let machine_frames: Vec<usize> = machine_runs().map(|run| run.gather_roots(&mut words)).collect();
    Exact { idle: idle_ranges(&machine_frames), words }
}
