//! Collections that the guest asks for, or that an operation of the guest's needs.
//!
//! Their outcome shows, so they must not be misled by stale words. They scan the native stack only from the point
//! at which they were asked for, and the driver tells them which parts of it are *idle*: the frames of the
//! interpreter and of machine code, whose guest values it can list exactly. A word in an idle part keeps memory from
//! being freed, since native code may yet read it, but it delays no finaliser and no weak reference.

use std::ops::Range;

use super::native_stack::{self, StackTop};
use super::state::{Plan, Reach, with_heap};
use super::{Gc, Stack, Value, age, finalisers};

/// What the driver knows of the guest's frames.
#[derive(Default)]
pub(crate) struct Exact {
    /// Addresses in the native stack whose words keep memory from being freed, but keep nothing alive as far as the
    /// guest can tell. The ranges may come in any order, and may overlap.
    pub idle: Vec<Range<usize>>,
    /// More roots, which are conservative.
    pub words: Vec<u64>,
}

/// Has `source` called at the start of each collection that the guest asks for or that looks for resources, for the
/// running stack and for each parked one that it has not yet described. The heap is not borrowed then, so it may allocate.
pub(crate) fn set_exact_source(source: fn(Option<Gc<Stack>>) -> Exact) {
    with_heap(|heap| heap.exact_source = source);
}

/// Collects as `plan` says, with the native stack from `top` upwards as its roots. It gives the plan's count.
pub(super) fn collect_exactly(top: StackTop, plan: Plan) -> usize {
    let describe = with_heap(|heap| heap.exact_source);
    while let Some(stack) = with_heap(|heap| heap.parked.next_inexact()) {
        let exact = describe(Some(stack));
        with_heap(|heap| heap.scan_parked(stack, Some(&exact)));
    }
    let exact = describe(None);
    let (count, dead) = with_heap(|heap| heap.collect(top, &exact, plan));
    drop(dead);
    count
}

/// The collection that a guest asks for: a major one, and then the finalisers that it finds. As they may let go of
/// more, it repeats both until they stop doing so.
///
/// Given `is_counted`, which must not use the heap, it gives the number of objects that pass it and that a cycle held.
/// Those are what a collector that supplements reference counts would report.
///
/// Call it only where guest code may run: in traced code, from an `#[opaque]` function with no `writes`. Guest values
/// that `finalise` has captured must be alive for some other reason.
#[inline(always)]
pub fn collect_and_finalise(is_counted: Option<fn(Value) -> bool>, mut finalise: impl FnMut(Value)) -> usize {
    native_stack::from_here(&mut |top| collect_in_rounds(top, is_counted, &mut finalise))
}

#[inline(never)]
fn collect_in_rounds(
    top: StackTop,
    is_counted: Option<fn(Value) -> bool>,
    finalise: &mut dyn FnMut(Value),
) -> usize {
    finalisers::await_others();
    let (start, may_finalise) = (age::now(), with_heap(|heap| heap.finalisers.may_run()));
    let count = collect_exactly(top, Plan { is_counted, ..Plan::new(Reach::All) });
    // A finaliser may leave a successor each time, to hear of every collection. So only the objects that were there
    // at the start earn another round, and the cycles that finalisers have made are left for the next call.
    let mut has_discarded = with_heap(|heap| heap.has_discarded);
    while may_finalise && finalisers::run_due(finalise).is_some_and(|oldest| oldest <= start) || has_discarded
    {
        has_discarded = false;
        collect_exactly(top, Plan { keeps_cycles: true, ..Plan::new(Reach::All) });
    }
    count
}

/// As [`collect_and_finalise`], but once, and only for the young objects and those that were promoted lately. Its
/// cost does not grow with the heap.
#[inline(always)]
pub fn collect_recent_and_finalise(
    is_counted: Option<fn(Value) -> bool>,
    mut finalise: impl FnMut(Value),
) -> usize {
    let count = native_stack::from_here(&mut |top| {
        let horizon = with_heap(|heap| heap.marker.journal.complete_since());
        collect_exactly(top, Plan { is_counted, ..Plan::new(Reach::Since(horizon)) })
    });
    finalisers::finalise_pending(&mut finalise);
    count
}
