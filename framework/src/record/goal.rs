//! What a recording is for. The driver sets it, and reads it back when it decides where the trace ends.

use smallvec::SmallVec;
use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::OpId;

use crate::frame::{Site, is_exhausted};
use crate::heap::{Gc, Value};
use crate::observe::tell;
use crate::vm::mutator;

/// The most recordings that may be in progress within each other.
const MAX_NESTING: u32 = 16;

/// It lasts from the start of a recording until its trace has been compiled or given up.
pub(crate) struct Goal {
    /// The tree that the trace is to join, which only the driver looks into.
    pub tree: Value,
    /// The address of a byte that is zero when the tree's code must stop after a call.
    pub validity_flag: u64,
    /// As [`Site::is_watched`].
    pub is_watched: bool,
    /// As [`Site::lost_wagers`].
    pub lost_wagers: u8,
    /// The trace follows from the failure of a guard that its loop takes for settled.
    pub is_astray: bool,
    /// The bridge's path is taken far more often than that of the loop itself.
    pub outweighs_loop: bool,
    /// For a bridge that may rejoin its loop, what the guard's exit carries.
    pub carried: Option<Vec<OpId>>,
    /// The guard is a [`Role::Rejoining`](super::Role::Rejoining).
    pub is_turned_away: bool,
    /// As the mutator's, when the recording began.
    pub era: u32,
    /// The guard that this is to be the bridge of.
    pub guard: Option<GuardId>,
    /// How many promotions failed in a row at the place where the trace starts.
    pub chain: u8,
    /// The outermost frame has not yet finished the step in which the trace starts.
    pub is_in_first_outer_step: bool,
    /// The count of writes to slots from outside, when the slots were last compared with their shadows.
    pub(super) foreign_writes: u64,
    /// The address of the slots that were last restored from the heap.
    pub resumed_slots: usize,
    /// Whether the trace itself made the array that they came from.
    pub restored_new_frame: bool,
    /// The site of the call that is being started, if that is to be indirect.
    pub unknown_site: Option<OpId>,
    /// The site that was last jumped to or called.
    pub last_site: Option<Gc<Site>>,
    /// The addresses of the sites of other loops that the outermost frame has been followed through.
    pub passed: SmallVec<[usize; 4]>,
    /// What must live as long as the trace without being a constant of it, such as the anchors it jumps to.
    pub needed: Vec<u64>,
    /// The depth of the outermost frame in this run.
    pub(super) depth: u64,
}

impl Goal {
    /// The goal of a tree's first trace, unless there is no room for another recording.
    pub fn start(tree: Value, validity_flag: u64, is_watched: bool) -> Option<Goal> {
        let mutator = mutator();
        if mutator.stack.recordings.get() >= MAX_NESTING || is_exhausted() {
            return None;
        }
        mutator.stack.recordings.update(|count| count + 1);
        tell(|observer| observer.recording_started());
        Some(Goal {
            tree,
            validity_flag,
            is_watched,
            lost_wagers: 0,
            is_astray: false,
            outweighs_loop: false,
            carried: None,
            is_turned_away: false,
            era: mutator.era.get(),
            guard: None,
            chain: 0,
            is_in_first_outer_step: true,
            foreign_writes: mutator.foreign_writes.get(),
            resumed_slots: 0,
            restored_new_frame: false,
            unknown_site: None,
            last_site: None,
            passed: SmallVec::new(),
            needed: Vec::new(),
            depth: mutator.context.depth.get(),
        })
    }
}

impl Drop for Goal {
    fn drop(&mut self) {
        mutator().stack.recordings.update(|count| count - 1);
        tell(|observer| observer.recording_ended());
    }
}
