//! When a recording starts, and where it ends.

use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::{Opcode, UnpackedGuard};

use super::code::Code;
use super::compile::MAX_RETRIES;
use super::engine::engine;
use super::inlining;
use super::tree::{Anchor, Position, Tree};
use crate::frame::Site;
use crate::heap::{Gc, Value};
use crate::observe::tell;
use crate::record::{Goal, RUINED, Recorder, Role};

/// The recorded length past which a trace is cut at its next merge point, and goes on in another.
const CUT_LENGTH: usize = 12_000;
/// The most values that one place is promoted to. Any others stay interpreted. `promote` gives up sooner, which leaves room
/// for what the rest of its step cannot do without, such as the size of a callee's frame.
const MAX_CHAIN: u8 = 64;
/// The most back edges to other sites that one trace takes.
const MAX_WAYPOINTS: usize = 4;
/// The most bridges that one tree grows.
const MAX_BRIDGES: usize = 1000;
/// A tree of no more traces than this is cheap to make again.
const YOUNG: usize = 2;
/// The number of bridges past which new ones end where paths join, and share what follows.
const BUSHY: u32 = 16;
const BUSHY_IF_BROAD: u32 = 6;

fn start(tree: Gc<Tree>) -> Option<Goal> {
    if !tree.anchor.admits_recording() {
        return None;
    }
    let site = tree.anchor.site;
    let mut goal = Goal::start(Value::object(tree), tree.validity().flag_address(), site.is_watched.get())?;
    // A broad program runs no trace for long enough to repay the risk of compiling it twice.
    goal.lost_wagers = if engine().budget.is_broad() { RUINED } else { site.lost_wagers.get() };
    tree.anchor.start_recording();
    Some(goal)
}

/// Starts on a hot site that has no code, unless it must wait or can never have any.
pub(super) fn start_at_site(anchor: Gc<Anchor>) -> Option<Goal> {
    if anchor.is_awaited.get() {
        anchor.set_awaited(true);
        return None;
    }
    // The count starts again, so that a recursive call may be traced before this one returns.
    anchor.wait();
    if anchor.is_reachable() { start(Tree::new(anchor)) } else { None }
}

/// Counts a guard's failure, and starts on its bridge if that makes it hot.
pub(super) fn start_at_failure(
    code: &Code,
    guard: GuardId,
    unpacked: &UnpackedGuard,
    was_written: bool,
) -> Option<Goal> {
    let (engine, op) = (engine(), &unpacked.op);
    engine.count(|stats| stats.deopts += 1);
    tell(|observer| observer.guard_failed(guard));
    if op.opcode == Opcode::Countdown {
        engine.count(|stats| stats.forced_deopts += 1);
        engine.rewind_countdown();
    }
    let tests_flag = Role::Exit.is_of(op) && op.opcode == Opcode::Guard;
    if tests_flag && code.tree.is_valid() && !was_written && code.count_failure(guard.op) {
        // The tree is valid, so its runs are being forced by someone who reads their slots. It is compiled again to
        // allocate what those hold before each call, after which reading them forces nothing.
        code.tree.anchor.site.is_watched.set(true);
        code.tree.validity().invalidate();
    }
    if Role::Exit.is_of(op) || !Site::are_traced() || !code.count_failure(guard.op) {
        return None;
    }
    if Role::Wager.is_of(op) {
        if code.tree.is_valid() {
            let site = code.tree.anchor.site;
            site.lost_wagers.set(site.lost_wagers.get().saturating_add(1));
            inlining::compile_again(code.tree);
        }
        return None;
    }
    let resume = code.resume(unpacked);
    let chain = if resume.in_first_step { code.chain } else { 0 } + u8::from(Role::Promotion.is_of(op));
    if !code.tree.is_valid() || chain > MAX_CHAIN || code.tree.size() > MAX_BRIDGES {
        return None;
    }
    if !inlining::admits_bridge(code.tree, resume) {
        return None;
    }
    let mut goal = start(code.tree)?;
    (goal.guard, goal.chain, goal.is_astray) = (Some(guard), chain, code.leads_astray(guard.op));
    goal.outweighs_loop = !goal.is_astray && code.tree.size() <= YOUNG && code.is_seldom_passed(guard.op);
    goal.is_turned_away = Role::Rejoining.is_of(op);
    Some(goal)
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

/// Whether a back edge to another site than the trace's own is only a part of its loop, as in the cycle that a one-pass
/// compiler makes of a C-style `for`. That is tried once the loop's recordings have all left by such an edge.
fn passes_through(site: Gc<Site>, recorder: &mut Recorder) -> bool {
    let (tree, address) = (Tree::of(recorder.goal()), Gc::address(site));
    let goal = recorder.goal();
    let is_trying = goal.guard.is_none()
        && tree.anchor.retries.get() == MAX_RETRIES
        && !Anchor::of(site).is_some_and(|other| other.has_code());
    let passes = site != tree.family.root
        && goal.passed.len() < MAX_WAYPOINTS
        && !goal.passed.contains(&address)
        && (is_trying || tree.family.waypoints.borrow().contains(&address));
    if passes {
        goal.passed.push(address);
    }
    passes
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
    let family = Tree::of(recorder.goal()).family;
    let is_thrifty = inlining::calls_for_thrift(family.root);
    let most_bridges = if engine().budget.is_broad() { BUSHY_IF_BROAD } else { BUSHY };
    let is_bushy = recorder.goal().guard.is_some() && family.bridges.get() >= most_bridges;
    if header.is_some_and(|site| level == 0 && !is_too_long && passes_through(site, recorder)) {
        return None;
    }
    if header.is_some() {
        // A back edge ends the trace, or the inlining of a call. Only a resumed generator may take a few, on its way to
        // its next yield, and not in a bushy family, as each round multiplies the paths.
        let back_edges = &mut recorder.activations()[level].back_edges;
        if *back_edges == 0 || is_too_long || is_bushy {
            return header;
        }
        *back_edges -= 1;
        return None;
    }
    // Ending where paths join lets them share what follows. Otherwise ten `if`s in a row could need a thousand bridges,
    // one for each combination.
    // A bridge that differs from its parent only within one step, as for another callee, joins it straight after that.
    let is_own_way = level == 0 && std::mem::take(&mut recorder.goal().is_in_first_outer_step) && is_thrifty;
    let joins = level == 0 && family.note_arrival(&position, previous, is_own_way && is_bushy) && is_bushy;
    (joins || is_too_long).then(|| super::tree::Family::cut(family, position))
}
