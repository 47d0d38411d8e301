//! Entering compiled code from the interpreter, and picking up the frame when compiled code stops.

use tracewright_jit::backend::{GuardId, Stop};

use super::Frame;
use super::compile::attach_finished;
use super::engine::engine;
use super::exposed::take_forced;
use super::follow::{self, rebuild_frame};
use super::frame::show;
use super::interpret::{Outcome, deliver_event, finish, refuse};
use super::recording::{start_at_failure, start_at_site};
use super::tree::Anchor;
use crate::frame::{Site, Slots, needs_attention, on_clean_stack, stack_is_low};
use crate::heap::{self, Gc, Pins, Storable, Value, turns};
use crate::hints::Words;
use crate::hints::any_is_attached;
use crate::record::{Failure, Goal, Recorder, Resume};
use crate::twin::{Traced, flatten};
use crate::vm::{Phase, context, doing, mutator};

/// Deals with a site that is hot or compiled, or with a pending event. It gives the frame to step next, which
/// may be a callee of this one. Or else it gives the output of the innermost call, or nothing if it has left the
/// frame for [`super::fresh::go_on`].
#[cold]
#[inline(never)]
pub(super) fn attend<F: Frame>(frame: F, site: Gc<Site>) -> Result<F, Option<F::Output>> {
    let outcome = attend_in_turn(frame, site);
    turns::keep_stressing(mutator());
    outcome
}

#[inline(always)]
fn attend_in_turn<F: Frame>(mut frame: F, mut site: Gc<Site>) -> Result<F, Option<F::Output>> {
    loop {
        if needs_attention(mutator()) && has_event(frame) {
            return Err(deliver_event(frame));
        }
        match if site.countdown.get() < 0 { enter(frame, site) } else { Outcome::Step(frame) } {
            Outcome::Done(output) => return Err(Some(output)),
            Outcome::Step(frame) => return Ok(frame),
            Outcome::AtSite(next_frame, next_site) | Outcome::Entered(next_frame, next_site) => {
                (frame, site) = (next_frame, next_site)
            }
        }
        site.visit(Site::LOOP);
    }
}

/// Collects and lets other threads run if that is due, and tells whether anything else needs attention.
#[cold]
#[inline(never)]
fn has_event<F: Frame>(frame: F) -> bool {
    attach_finished();
    heap::safepoint();
    if any_is_attached() {
        show(frame);
        super::probes::attend();
    }
    if !mutator().vm.lock.is_wanted() {
        // The request has lapsed.
        mutator().vm.lock.take_urge();
    } else if frame.is_atomic() {
        turns::put_off();
    } else {
        show(frame);
        // Another thread may ask for an exact collection. The frame's own fields are not in its slots.
        on_clean_stack(|| {
            let kept = std::hint::black_box(frame);
            turns::hand_over();
            heap::keep_alive(&kept);
        });
    }
    mutator().reset_poll();
    needs_attention(mutator())
}

/// Runs the site's code, or records some.
#[inline(always)]
fn enter<F: Frame>(frame: F, site: Gc<Site>) -> Outcome<F> {
    let _doing = doing(Phase::Crossing);
    let engine = engine();
    attach_finished();
    let is_exempt =
        Anchor::of(site).is_some_and(|it| it.has_code() || it.continues_others() || it.is_awaited.get());
    if !Site::are_traced() || !frame.is_traceable() || !(is_exempt || engine.budget.admits(&site)) {
        site.countdown.set(Site::patience());
        return Outcome::Step(frame);
    }
    let (anchor, slots, words) = (Anchor::at(site, frame), frame.slots(), flatten(frame));
    if !anchor.has_code() {
        return match start_at_site(anchor) {
            Some(goal) => record(frame, anchor, goal),
            None => Outcome::Step(frame),
        };
    }
    site.countdown.set(-1);
    let input = |&position: &u32| match (position as usize).checked_sub(F::WORDS) {
        Some(slot) => slots.get(slot as u16).identity(),
        None => words[position as usize],
    };
    context().set_inputs(anchor.inputs().iter().map(input));
    // The trace holds the slots' values from here on, and writes them back when it stops. Left in memory, the old ones
    // would keep alive what the guest drops.
    slots.clear();
    // SAFETY: the inputs are those that the anchor lists, and the code keeps its constants alive.
    match unsafe { engine.backend.run(anchor.target()) } {
        Some(first) => Outcome::Done(take_results(frame, first)),
        None => {
            let words = Pins::new();
            let stop = words.with(|words| engine.backend.take_stop(words));
            pick_up(stop, words, slots.base())
        }
    }
}

/// The output that compiled code has just returned. Shared slots follow it.
fn take_results<F: Frame>(frame: F, first: u64) -> F::Output {
    let word = |index: usize| if index == 0 { first } else { context().results[index].get() };
    if F::SHARES_SLOTS {
        let slots = frame.slots();
        // SAFETY: the trace returned the value of each slot.
        (0..slots.count()).for_each(|slot| {
            slots.set(slot, unsafe { Value::from_word(word(F::Output::WORDS + usize::from(slot))) })
        });
    }
    let words: Words<u64> =
        std::array::from_fn(|index| if index < F::Output::WORDS { word(index) } else { 0 });
    // SAFETY: the trace returned the words of an output.
    unsafe { F::Output::read(&words) }
}

#[inline(never)]
fn record<F: Frame>(frame: F, anchor: Gc<Anchor>, goal: Goal) -> Outcome<F> {
    let slots = frame.slots();
    let mut words = anchor.template();
    let value = |position: usize| match position.checked_sub(F::WORDS) {
        Some(slot) => slots.get(slot as u16).identity(),
        None => flatten(frame)[position],
    };
    anchor.inputs().iter().for_each(|&position| words[position as usize] = value(position as usize));
    let mut recorder = Recorder::new(Some(goal), slots.base() as usize);
    recorder.record_entry(&words, anchor.inputs());
    recorder.start_replay(&Resume::at_entry(Gc::address(anchor.site)), None);
    recorder.poll();
    follow::outermost(recorder, slots.base())
}

/// Rebuilds the frame of compiled code that has stopped, with its slots at `base`.
#[inline(never)]
fn pick_up<F: Frame>(stop: Stop, words: Pins, base: *mut Value) -> Outcome<F> {
    let target = match stop {
        Stop::Target(target) => target,
        Stop::Guard(guard) => {
            let outcome = follow::outermost(replay(guard, words, base), base);
            // The guard may have been the poll, and the interpreter would not come to another for a whole round.
            heap::safepoint();
            attach_finished();
            return outcome;
        }
    };
    let anchor = engine().anchor(target);
    let mut state = anchor.template();
    anchor
        .inputs()
        .iter()
        .enumerate()
        .for_each(|(index, &position)| state[position as usize] = words.get(index));
    // SAFETY: the anchor was made for a frame of this type, and these are the words of one.
    let frame: F = unsafe { rebuild_frame(&state, base) };
    for (slot, &word) in (0..).zip(&state[F::WORDS..]) {
        // SAFETY: each word is that of a value, or zero.
        frame.slots().set(slot, unsafe { Value::from_word(word) });
    }
    Outcome::AtSite(frame, anchor.site)
}

/// A recorder that is set to replay a failed guard's log, and to record a bridge if the guard is hot.
fn replay(guard: GuardId, words: Pins, base: *mut Value) -> Recorder {
    let code = engine().code(guard.code);
    // A tree's constants are roots only while the native stack points to the tree, and the exit's state may name some.
    let tree = std::hint::black_box(code.tree);
    let unpacked = code.guard(guard.op);
    let (failure, live) = (Failure::new(&unpacked, &words), &unpacked.live);
    words.with(|words| words.truncate(live.len()));
    let writes = take_forced(context().depth.get()).map(|forced| {
        forced.words.with(|known| words.with(|words| words.extend(&known[live.len()..])));
        forced.writes
    });
    if writes.is_none() {
        failure.materialise();
    }
    let goal =
        start_at_failure(&code, guard, &unpacked, writes.as_ref().is_some_and(|writes| !writes.is_empty()));
    let mut recorder = Recorder::new(goal, base as usize);
    recorder.rebuild(&failure);
    recorder.start_replay(code.resume(&unpacked), writes);
    heap::keep_alive(tree);
    recorder
}

/// Finishes a call that compiled code made of a trace that then stopped.
pub(super) extern "C" fn complete() -> u64 {
    let (engine, words) = (engine(), Pins::new());
    let stop = words.with(|words| engine.backend.take_stop(words));
    let anchor = match stop {
        Stop::Target(target) => engine.anchor(target),
        Stop::Guard(guard) => engine.code(guard.code).tree.anchor,
    };
    let first = (anchor.frame_type.complete)(stop, words);
    heap::keep_alive(anchor);
    first
}

pub(super) fn complete_as<F: Frame>(stop: Stop, words: Pins) -> u64 {
    let (base, floor) = (Slots::top(), context().depth.get());
    finish_for_code(pick_up::<F>(stop, words, base), base, floor)
}

/// Finishes the call at depth `floor`, which compiled code has made, and returns as a trace does. Its slots are at `base`.
pub(super) fn finish_for_code<F: Frame>(outcome: Outcome<F>, base: *mut Value, floor: u64) -> u64 {
    let outcome = match outcome {
        // Compiled code has not checked the native stack for this call, unless it got as far as a poll.
        Outcome::AtSite(frame, _) | Outcome::Entered(frame, _)
            if context().depth.get() == floor && stack_is_low() =>
        {
            Outcome::Done(refuse(frame))
        }
        outcome => outcome,
    };
    let output = flatten(finish(outcome, floor));
    let top = Slots::top();
    Slots::set_top(base);
    if F::SHARES_SLOTS {
        // SAFETY: the frame's slots, and no others, were still reserved.
        let slots = unsafe {
            std::slice::from_raw_parts(base.cast::<u64>(), top.max(base).offset_from_unsigned(base))
        };
        return finish_with(&[&output[..F::Output::WORDS], slots].concat());
    }
    finish_with(&output[..F::Output::WORDS])
}

/// Returns words as a trace does: all but the first go to the context.
fn finish_with(words: &[u64]) -> u64 {
    words.iter().zip(&context().results).skip(1).for_each(|(&word, cell)| cell.set(word));
    words.first().copied().unwrap_or(0)
}
