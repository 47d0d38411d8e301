//! Which calls a trace inlines.
//!
//! Inlining a callee saves the call, and lets the optimiser see through it. But each branch of the callee that goes both
//! ways then needs a bridge in every copy, and each such bridge repeats the rest of the caller. So a callee is inlined
//! until that has proved costly. From then on it is *outlined*: traces call its own machine code, and a tree that keeps
//! failing inside an earlier copy is compiled again.

use super::engine::engine;
use super::tree::Tree;
use crate::frame::Site;
use crate::heap::Gc;
use crate::record::{Recorder, Resume};
use crate::vm::options;

/// What all the copies of one callee may cost.
struct Patience {
    forks: u8,
    operations: u32,
}

/// A small program runs each of its traces long enough to repay much copying.
const GENEROUS: Patience = Patience { forks: 100, operations: 40_000 };
/// The paths through functions that call each other multiply with each level.
const RECURSIVE: Patience = Patience { forks: 24, operations: 15_000 };
/// A broad program runs none of its traces for long.
const THRIFTY: Patience = Patience { forks: 2, operations: 1500 };
/// A function is inlined into itself until a trace holds this many of its calls.
const RECURSIVE_COPIES: usize = 3;
/// A copy of this many recorded operations costs about as much as a call.
const SMALL_CALLEE: u32 = 100;
/// A tree is compiled again once this many of its bridges start in outlined callees, and one in so many of them all.
const LEAST_REGRETS: u32 = 2;
const REGRETTED_SHARE: u32 = 4;

/// The site of a call that a recording or a tree has inlined.
fn inlined_site(address: usize) -> Gc<Site> {
    // SAFETY: `start_copy` has the recording and then the tree retain it.
    unsafe { Gc::from_address(address) }
}

/// Whether copies of a site's code are unlikely to repay their cost.
pub(super) fn calls_for_thrift(site: Gc<Site>) -> bool {
    site.is_recursive.get() || engine().budget.is_broad()
}

/// The most activations of one function that a trace holds at once. `is_suspended` says that the next would be of a frame
/// that was saved before the trace began, each of which may go on from a place of its own.
pub(super) fn most_activations(is_suspended: bool) -> usize {
    if is_suspended || engine().budget.is_broad() { 1 } else { RECURSIVE_COPIES }
}

fn is_outlined(site: Gc<Site>) -> bool {
    let copied = site.copied_operations.get();
    let patience = match (engine().budget.is_broad(), site.is_recursive.get()) {
        (true, _) => THRIFTY,
        (false, true) => RECURSIVE,
        (false, false) => GENEROUS,
    };
    site.forks.get() >= patience.forks
        || copied > patience.operations && copied > u32::from(site.copies.get()) * SMALL_CALLEE
}

/// Has a site traced as soon as a guard would get a bridge, since compiled code is waiting for it.
fn hasten(site: Gc<Site>) {
    if site.deferrals.get() != u8::MAX {
        site.deferrals.set(u8::MAX);
        site.countdown.set(site.countdown.get().min(options().bridge_threshold as i32));
    }
}

/// Whether to inline a call that could be.
pub(super) fn start_copy(site: Gc<Site>, recorder: &mut Recorder) -> bool {
    if is_outlined(site) {
        hasten(site);
        return false;
    }
    site.copies.set(site.copies.get().saturating_add(1));
    recorder.need(Gc::address(site) as u64);
    true
}

/// Counts what one step of an inlined call has recorded.
pub(super) fn note_copied(site: usize, operations: usize) {
    let copied = &inlined_site(site).copied_operations;
    copied.set(copied.get().saturating_add(operations as u32));
}

/// Counts a hot guard against the callee that it is in. Tells whether it should get a bridge, or else discards the tree.
pub(super) fn admits_bridge(tree: Gc<Tree>, resume: &Resume) -> bool {
    let Some(innermost) = resume.inlined_sites().last().map(inlined_site) else { return true };
    innermost.forks.set(innermost.forks.get().saturating_add(1));
    if !resume.inlined_sites().map(inlined_site).any(is_outlined) {
        return true;
    }
    tree.regrets.set(tree.regrets.get() + 1);
    if tree.regrets.get() < LEAST_REGRETS.max(tree.size() as u32 / REGRETTED_SHARE) {
        return true;
    }
    compile_again(tree);
    false
}

/// Discards a tree that could be better, and has its site traced again soon.
pub(super) fn compile_again(tree: Gc<Tree>) {
    tree.validity().discard();
    tree.anchor.site.deferrals.set(0);
    hasten(tree.anchor.site);
}
