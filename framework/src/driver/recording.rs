//! When a recording starts, and where it ends.

use std::cell::Cell;

use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::Opcode;

use super::engine;
use super::tree::{Anchor, Code, Position, Tree};
use crate::frame::Site;
use crate::heap::Gc;
use crate::record::{Recorder, Role};
use crate::report;

/// The recorded length past which a trace is cut at its next merge point, and goes on in another.
const CUT_LENGTH: usize = 12_000;
/// The most recordings that may be in progress within each other.
const MAX_NESTING: u32 = 16;
/// The most values that one place is promoted to. Any others stay interpreted.
const MAX_CHAIN: u8 = 40;
/// The most bridges that one tree grows.
const MAX_BRIDGES: usize = 1000;
/// The number of bridges past which new ones end where paths join, and share what follows.
const BUSHY: u32 = 16;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

/// What is being recorded.
pub(crate) struct Recording {
    pub(super) tree: Gc<Tree>,
    /// The guard that this is to be the bridge of.
    pub(super) guard: Option<GuardId>,
    /// How many promotions failed in a row at the place where the trace starts.
    pub chain: u8,
    pub stresses_guards: bool,
    pub checks_hints: bool,
    /// As [`Site::is_watched`].
    pub is_watched: bool,
    /// The count of writes to slots from outside, when the slots were last compared with their shadows.
    pub foreign_writes: u64,
    /// The address of the slots that were last restored from the heap.
    pub resumed_slots: usize,
    /// The site that was last jumped to or called.
    pub(super) last_site: Option<Gc<Site>>,
    /// What must live as long as the trace without being a constant of it, such as the anchors it jumps to.
    pub needed: Vec<u64>,
    /// The depth of the outermost frame in this run.
    pub depth: u64,
    pub(super) depth_limit: usize,
    pub notes: Option<Box<report::Notes>>,
}

impl Recording {
    fn new(tree: Gc<Tree>, guard: Option<GuardId>, chain: u8) -> Option<Recording> {
        if NESTING.get() >= MAX_NESTING || crate::frame::stack::is_exhausted() {
            return None;
        }
        NESTING.set(NESTING.get() + 1);
        let stresses_guards = engine().options.stress_guards.is_some();
        Some(Recording {
            tree,
            guard,
            chain,
            stresses_guards,
            checks_hints: engine().options.checks_hints,
            is_watched: tree.anchor.site.is_watched.get(),
            foreign_writes: crate::frame::stack::stack().foreign_writes.get(),
            resumed_slots: 0,
            last_site: None,
            needed: Vec::new(),
            depth: crate::context::context().depth.get(),
            depth_limit: crate::depth_limit(),
            notes: report::Notes::start(),
        })
    }

    /// Starts on a hot site that has no code, unless it must wait or can never have any.
    pub(super) fn of_site(anchor: Gc<Anchor>) -> Option<Recording> {
        // The count starts again, so that a recursive call may be traced before this one returns.
        anchor.wait();
        if !anchor.is_reachable() {
            return None;
        }
        Recording::new(Tree::new(anchor), None, 0)
    }

    /// Counts a guard's failure, and starts on its bridge if that makes it hot.
    pub(super) fn of_failure(code: &Code, guard: GuardId, was_written: bool) -> Option<Recording> {
        let (engine, op) = (engine(), &code.trace[guard.op]);
        engine.count(|stats| stats.deopts += 1);
        report::guard_failed(guard);
        if op.opcode == Opcode::Countdown {
            engine.count(|stats| stats.forced_deopts += 1);
            engine.rewind_countdown();
        }
        let tests_flag = Role::Exit.is_of(op) && op.opcode == Opcode::Guard;
        if tests_flag && code.tree.is_valid() && !was_written && code.count_failure(guard.op) {
            // Looks keep forcing it. It is compiled again so that they need not.
            code.tree.anchor.site.is_watched.set(true);
            code.tree.validity.invalidate();
        }
        if Role::Exit.is_of(op) || !engine.is_enabled() || !code.count_failure(guard.op) {
            return None;
        }
        let in_first_step = code.resumes[code.exit(guard.op).0.tag as usize].in_first_step;
        let chain = if in_first_step { code.chain } else { 0 } + u8::from(Role::Promotion.is_of(op));
        let may_grow = code.tree.is_valid() && chain <= MAX_CHAIN && code.tree.size() <= MAX_BRIDGES;
        if may_grow { Recording::new(code.tree, Some(guard), chain) } else { None }
    }

    /// The address of a byte that is zero when the tree's code must stop after a call.
    pub fn validity_flag(&self) -> u64 {
        self.tree.validity.flag_address()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        NESTING.set(NESTING.get() - 1);
    }
}

pub(super) fn is_too_long(recorder: &Recorder) -> bool {
    recorder.len() > CUT_LENGTH
}

/// The site of a tail call, if it is the head of a loop. `taken` has the earlier ones, each with its level.
pub(super) fn tail_call(
    site: Gc<Site>,
    taken: &mut Vec<(usize, usize)>,
    recorder: &mut Recorder,
) -> Option<Gc<Site>> {
    let (level, address) = (recorder.level(), Gc::address(site));
    if recorder.is_recording()
        && (taken.contains(&(level, address)) || recorder.activations()[level].site == address)
    {
        site.is_loop.set(true);
    }
    taken.push((level, address));
    (site.is_loop.get() || !recorder.is_recording()).then_some(site)
}

/// At a merge point, the site whose code is to take over the innermost frame, if it is not to be followed
/// further. `header` is the site of a back edge just taken.
pub(super) fn next_site(
    header: Option<Gc<Site>>,
    position: Position,
    previous: &Position,
    recorder: &mut Recorder,
) -> Option<Gc<Site>> {
    let (level, is_too_long) = (recorder.level(), is_too_long(recorder));
    let Recording { tree, guard, .. } = *recorder.goal();
    let family = tree.family;
    let is_bushy = guard.is_some() && family.bridges.get() >= BUSHY;
    if header.is_some() {
        // Each round of an inlined generator that a trace follows multiplies its paths.
        let back_edges = &mut recorder.activations()[level].back_edges;
        if *back_edges == 0 || is_too_long || is_bushy {
            return header;
        }
        *back_edges -= 1;
        return None;
    }
    // Independent branches would otherwise need a bridge for each combination.
    let joins = level == 0 && family.note_arrival(&position, previous) && is_bushy;
    (joins || is_too_long).then(|| super::tree::Family::cut(family, position))
}
