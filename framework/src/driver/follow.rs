//! The twin of the dispatch loop: it steps a frame's twin, takes snapshots, and decides where a trace ends.

use std::ops::ControlFlow::{self, Break, Continue};

use tracewright_jit::ir::{Detail, Op, OpId, Opcode};

use super::Arrival;
use super::engine::engine;
use super::frame::{Flow, Frame, is_kept, outline, resume_caller, show};
use super::interpret::{self, Call, Outcome, finish, floor_of, is_refused, refuse};
use super::listening::{self, Notice};
use super::tree::{Anchor, Tree, position_of};
use super::{compile, indirect, inlining, rejoining, variants};
use crate::frame::segments::in_segment;
use crate::frame::{Site, Slots, is_exhausted, waiting};
use crate::heap::{Gc, Storable, Value};
use crate::record::{CONST, Recorder, Role, Shadow};
use crate::twin::{Traced, flatten};
use crate::twins;
use crate::vm::{Phase, context, doing, mutator, options};

/// The most calls that a trace inlines within each other.
const MAX_INLINED_DEPTH: usize = 24;
/// The back edges that an inlined generator may take on its way to the next yield.
const RESUMED_BACK_EDGES: u8 = 2;

/// Why a twin stopped stepping.
enum Ending<F: Frame> {
    Done(F::Output, Shadow),
    /// The trace goes on in the code of this site. The frame's snapshot has just been taken.
    Leaves(F, Gc<Site>),
    /// Nothing is being recorded. Frames that it was following may be waiting for this one.
    Native(Outcome<F>),
}

/// Makes a frame from its words, and reserves its slots at `base`.
///
/// # Safety
/// The words are those of an `F`.
pub(super) unsafe fn rebuild_frame<F: Frame>(words: &[u64], base: *mut Value) -> F {
    let top = Slots::top();
    Slots::set_top(base);
    // SAFETY: the caller promises it.
    let frame = unsafe { F::read(words) };
    mutator().stack.slots.take(frame.slots().count().into());
    Slots::set_top(Slots::top().max(top));
    frame
}

/// Takes a frame and its slots from the replay.
fn restore<F: Frame>(base: *mut Value, recorder: &mut Recorder) -> (F, Shadow) {
    let (words, shadows) = recorder.replay_words(F::WORDS);
    // SAFETY: replay has made the same calls as the recording, so this snapshot is of an `F`.
    let frame: F = unsafe { rebuild_frame(&words, base) };
    let slots = frame.slots();
    recorder.place_slots(slots);
    for slot in 0..slots.count() {
        let (word, id) = recorder.replay_word();
        // SAFETY: the snapshot holds the slots' values.
        slots.set(slot, unsafe { Value::from_word(word) });
        if id.is_some() {
            *recorder.slot(slots.at(slot) as usize) = id;
        }
    }
    recorder.replayed_snapshot();
    if !recorder.is_recording() {
        return (frame, CONST);
    }
    let shadow = frame.lift(&shadows, recorder);
    // If replay ends at the snapshot, the guard that failed may be the one that promotes the green fields. A bridge
    // must then promote them again, to their new values.
    (frame, if recorder.is_replaying() { shadow } else { merge_point(frame, shadow, None, recorder) })
}

/// Takes a snapshot, which the notice follows, and promotes the green fields. It gives the frame's shadow after that.
fn merge_point<F: Frame>(
    frame: F,
    shadow: Shadow,
    notice: Option<Notice>,
    recorder: &mut Recorder,
) -> Shadow {
    let (words, slots) = (recorder.lower(frame, shadow), frame.slots());
    for slot in 0..slots.count() {
        let operand = recorder.slot(slots.at(slot) as usize);
        if operand.is_some() && !is_kept(frame, slot) {
            *operand = None;
            slots.set(slot, Value::EMPTY);
        }
    }
    recorder.snapshot(&words, outline(frame), slots);
    if let Some(mut notice) = notice {
        // If a promotion fails, the frame is somewhere else than at this site.
        notice.site.take_if(|_| (0..words.len()).any(|index| varies(&words, F::GREEN, index, recorder)));
        notice.log(recorder);
    }
    let Some(words) = promote_green(&words, F::GREEN, recorder) else { return shadow };
    recorder.snapshot(&words, outline(frame), slots);
    if let Some(notice) = notice {
        notice.log(recorder);
    }
    recorder.lift(frame, &words)
}

fn varies(words: &[OpId], green: u64, index: usize, recorder: &Recorder) -> bool {
    green >> index & 1 == 1 && recorder.op(words[index]).as_constant().is_none()
}

/// The words with constants for the green ones, unless they were constants already.
fn promote_green(words: &[OpId], green: u64, recorder: &mut Recorder) -> Option<Vec<OpId>> {
    if !(0..words.len()).any(|index| varies(words, green, index, recorder)) {
        return None;
    }
    let promoted = |index: usize| {
        if !varies(words, green, index, recorder) {
            return words[index];
        }
        recorder.fix(recorder.shadow(words[index]));
        recorder.constant(recorder.word(words[index]))
    };
    Some((0..words.len()).map(promoted).collect())
}

/// The shadow of a frame once its green fields have been promoted, by guards that fail within the current step.
fn with_constant_position<F: Frame>(frame: F, shadow: Shadow, recorder: &mut Recorder) -> Shadow {
    let words = recorder.lower(frame, shadow);
    promote_green(&words, F::GREEN, recorder).map_or(shadow, |words| recorder.lift(frame, &words))
}

/// Shows where the innermost frame is about to step, to a walk of the stack and to observers.
fn announce<F: Frame>(frame: F, recorder: &Recorder) {
    show(frame);
    recorder.tell(|observer| observer.stepping(recorder.level(), &|| frame.location(), &|| frame.source()));
}

/// What a frame's twin does next.
#[derive(Clone, Copy)]
enum Turn<F: Frame> {
    Step,
    Notice(Notice),
    /// It finishes the step in which it made a call. The callee's output and the note come with their shadows.
    Returned((F::Output, Shadow), (Value, Shadow)),
}

/// A frame that twins are stepping, and the callees that it starts with [`Flow::call`].
struct Follower<'a, F: Frame> {
    frame: F,
    shadow: Shadow,
    /// The depth of the first frame.
    floor: u64,
    tail_calls: Vec<(usize, usize)>,
    /// The innermost frame as it was before its last step, if a notice is to follow that.
    previous: Option<F>,
    recorder: &'a mut Recorder,
}

/// Steps a frame's twin from a merge point whose snapshot has been taken, or else replayed, so that the log has its turn.
#[inline(never)]
fn follow<F: Frame>(frame: F, shadow: Shadow, turn: Option<Turn<F>>, recorder: &mut Recorder) -> Ending<F> {
    let floor = context().depth.get();
    let mut follower = Follower { frame, shadow, floor, tail_calls: Vec::new(), previous: None, recorder };
    let mut turn = turn.unwrap_or_else(|| follower.replay_waiting());
    if !follower.recorder.is_recording() && !follower.recorder.is_replaying() && matches!(turn, Turn::Step) {
        return Ending::Native(Outcome::Step(follower.frame));
    }
    loop {
        turn = match follower.take(turn) {
            Continue(turn) => turn,
            Break(ending @ Ending::Native(_)) => return ending,
            Break(ending) if context().depth.get() == follower.floor => return ending,
            Break(ending) => follower.return_to_caller(ending),
        };
    }
}

impl<F: Frame> Follower<'_, F> {
    /// Takes from the replay the frames that wait for their callees, up to one that has something to do.
    fn replay_waiting(&mut self) -> Turn<F> {
        let recorder = &mut *self.recorder;
        loop {
            let level = recorder.level();
            if recorder.is_replaying() && recorder.activations()[level].has_notice {
                let notice = recorder.replay(&mut { CONST }).expect("the notice has been logged");
                if recorder.is_recording() && !recorder.is_replaying() {
                    self.shadow = merge_point(self.frame, self.shadow, Some(notice), recorder);
                }
                return Turn::Notice(notice);
            }
            if !recorder.is_replaying() || !recorder.activations()[level].waits {
                return Turn::Step;
            }
            announce(self.frame, recorder);
            let (mut note_shadow, mut output_shadow) = (CONST, CONST);
            let note = recorder.replay(&mut note_shadow).expect("a waiting frame has logged its note");
            if !recorder.enter_replayed_call() {
                let output = replay_results(self.frame, &mut output_shadow, recorder);
                return Turn::Returned((output, output_shadow), (note, note_shadow));
            }
            waiting::push(mutator(), self.frame, note);
            let base = if F::SHARES_SLOTS { self.frame.slots().base() } else { Slots::top() };
            (self.frame, self.shadow) = restore::<F>(base, recorder);
        }
    }

    /// Runs the innermost frame's twin to its next merge point, and tells whether it is to be followed from there.
    fn take(&mut self, turn: Turn<F>) -> ControlFlow<Ending<F>, Turn<F>> {
        let (frame, recorder) = (&mut self.frame, &mut *self.recorder);
        announce(*frame, recorder);
        let (mut row, before) = ([CONST, self.shadow, CONST, CONST], *frame);
        let (level, length) = (recorder.level(), recorder.len());
        let flow = match turn {
            Turn::Step => frame.step__needs_traced_elidable_or_opaque(&mut row[..2], recorder),
            Turn::Notice(notice) => notice.follow(frame, &mut row[..3], recorder),
            Turn::Returned(output, note) => {
                (row[2], row[3]) = (output.1, note.1);
                frame.returned__needs_traced_elidable_or_opaque(output.0, note.0, &mut row, recorder)
            }
        };
        if level > 0 && recorder.is_recording() {
            inlining::note_copied(recorder.activations()[level].site, recorder.len() - length);
        }
        let (frame, shadow) = (*frame, row[1]);
        let mut site = match (flow, turn) {
            (Flow::Done(output), _) => {
                listening::follow_return(before, recorder);
                return Break(Ending::Done(output, recorder.part(row[0], 0)));
            }
            (Flow::Next, _) => None,
            (_, Turn::Notice(_)) => listening::refuse_flow(),
            (Flow::Call(called), _) if recorder.is_recording() => {
                let next;
                (self.shadow, next) = start_callee(called.site, frame, shadow, recorder);
                return next.map_or(Break(Ending::Leaves(frame, called.site)), Continue);
            }
            (Flow::Call(_), _) if is_refused() => return Break(Ending::Done(refuse(frame), CONST)),
            (Flow::Call(called), _) => Some(called.site),
            (Flow::Loop(site), _) => {
                site.is_loop.set(true);
                Some(site)
            }
            (Flow::TailCall(site), _) => super::recording::tail_call(site, &mut self.tail_calls, recorder),
        };
        assert!(!recorder.is_replaying(), "replay took another path than the trace: a hint is wrong");
        let (mut notice, mut is_call) = (None, false);
        match turn {
            Turn::Notice(given) if listening::has_stayed(before, frame) => {
                (site, is_call) = (given.site, given.arrival == Arrival::Called)
            }
            _ => notice = Notice::after(before, &flow, site),
        }
        if !frame.is_traceable() {
            recorder.abort("a frame is no longer traceable");
        }
        self.shadow = shadow;
        if recorder.is_recording() {
            self.shadow = merge_point(frame, shadow, notice, recorder);
            recorder.end_step();
        }
        if let Some(notice) = notice {
            self.previous = Some(before);
            return Continue(Turn::Notice(notice));
        }
        let previous = self.previous.take().filter(|_| matches!(turn, Turn::Notice(_))).unwrap_or(before);
        if !recorder.is_recording() {
            return Break(Ending::Native(
                site.map_or(Outcome::Step(frame), |site| Outcome::AtSite(frame, site)),
            ));
        }
        if !is_call {
            let [position, previous] = [frame, previous].map(position_of);
            site = super::recording::next_site(site, position, &previous, recorder);
        }
        site.map_or(Continue(Turn::Step), |site| Break(Ending::Leaves(frame, site)))
    }

    /// Finishes the innermost call, and goes back to the frame that waits for it.
    fn return_to_caller(&mut self, ending: Ending<F>) -> Turn<F> {
        let (recorder, mut output_shadow) = (&mut *self.recorder, CONST);
        let output = come_back(self.frame, ending, context().depth.get(), &mut output_shadow, recorder);
        let (frame, note) = resume_caller::<F>(mutator());
        (self.frame, self.shadow) = (frame, CONST);
        if !recorder.is_recording() {
            return Turn::Returned((output, CONST), (note, CONST));
        }
        self.tail_calls.retain(|&(level, _)| level <= recorder.level());
        let words = recorder.innermost_words();
        let (fields, note_word) =
            (words[..F::WORDS].to_vec(), words[F::WORDS + usize::from(frame.slots().count())]);
        self.shadow = recorder.lift(frame, &fields);
        Turn::Returned((output, output_shadow), (note, recorder.shadow(note_word)))
    }
}

#[twins]
impl<T> Flow<T> {
    pub fn call<F: Frame<Output = T>>(
        frame: &mut F,
        site: Gc<Site>,
        callee: F,
        note: Value,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Flow<T> {
        if is_exhausted() {
            recorder.abort("the recursion limit was reached");
        }
        let mut callee_shadow = CONST;
        if recorder.is_recording() {
            callee_shadow = admit_call((site, row[2]), callee, row[3], recorder);
            let shadow = with_constant_position(*frame, row[1], recorder);
            merge_point(*frame, shadow, None, recorder);
            let (level, note) = (recorder.level(), recorder.lower(note, row[4]));
            recorder.log(&note);
            recorder.activations()[level].waits = true;
        }
        (row[0], row[1]) = (CONST, callee_shadow);
        Flow::call(frame, site, callee, note)
    }
}

/// Replays and records the frame with which a trace starts, and compiles what was recorded.
pub(super) fn outermost<F: Frame>(mut recorder: Recorder, base: *mut Value) -> Outcome<F> {
    let (frame, shadow) = restore::<F>(base, &mut recorder);
    let ending = match recorder.is_recording() && recorder.goal().is_turned_away {
        true => Ending::Leaves(frame, Tree::of(recorder.goal()).anchor.site),
        false => follow(frame, shadow, None, &mut recorder),
    };
    let outcome = match ending {
        Ending::Native(outcome) => outcome,
        Ending::Done(output, shadow) => {
            if recorder.is_recording() {
                let results = results(frame, output, shadow, &mut recorder);
                let results = recorder.as_words(&results);
                recorder.emit(Op::new(Opcode::Finish, &results, Detail::None), 0);
            }
            Outcome::Done(output)
        }
        Ending::Leaves(frame, site) => {
            let site = variants::destination(recorder.goal(), site, position_of(frame));
            let jump = transfer(Opcode::Jump, frame, site, &mut recorder);
            let jump = rejoining::offer(jump, site, &mut recorder);
            recorder.emit(jump, 0);
            Outcome::AtSite(frame, site)
        }
    };
    let length = recorder.len();
    if let Some((mut goal, recorded)) = recorder.finish() {
        engine().budget.spend(length);
        compile::conclude(&mut goal, recorded, &|| frame.location());
    }
    outcome
}

/// The words of an output, and then those of shared slots.
fn results<F: Frame>(frame: F, output: F::Output, shadow: Shadow, recorder: &mut Recorder) -> Vec<OpId> {
    let mut results = recorder.lower(output, shadow).into_vec();
    if F::SHARES_SLOTS {
        results.extend(frame.slots().operands(recorder));
    }
    results
}

/// A jump to, or a call of, the code of a site, whose inputs come from the latest snapshot.
fn transfer<F: Frame>(opcode: Opcode, frame: F, site: Gc<Site>, recorder: &mut Recorder) -> Op {
    let anchor = Anchor::at(site, frame);
    if !anchor.is_reachable() {
        recorder.abort("a frame has too many live slots");
    }
    recorder.need(anchor.to_word());
    anchor.join(Tree::of(recorder.goal()).family);
    recorder.goal().last_site = Some(site);
    let snapshot = recorder.innermost_words();
    let inputs: Vec<OpId> = anchor.inputs().iter().map(|&position| snapshot[position as usize]).collect();
    let detail = Detail::Target { target: anchor.target(), depth: recorder.level() as u32 };
    Op::new(opcode, &recorder.as_words(&inputs), detail)
}

#[twins]
pub fn run<F: Frame>(site: Gc<Site>, frame: F, row: &mut [Shadow], recorder: &mut Recorder) -> F::Output {
    row[0] = CONST;
    let floor = floor_of(frame);
    if recorder.is_replaying() {
        if !recorder.enter_replayed_call() {
            Slots::set_top(floor);
            return replay_results(frame, &mut row[0], recorder);
        }
    } else {
        if is_exhausted() {
            recorder.abort("the recursion limit was reached");
        }
        if !recorder.is_recording() {
            let _doing = doing(Phase::Interpreting);
            return interpret::run(site, frame);
        }
    }
    in_segment(|| inline_run(site, frame, floor, row, recorder))
}

/// Replays or records a call of [`run`](interpret::run) that is in progress.
#[inline(never)]
fn inline_run<F: Frame>(
    site: Gc<Site>,
    frame: F,
    floor: *mut Value,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> F::Output {
    let call;
    let ending = if recorder.is_replaying() {
        call = Call::start(floor);
        let (frame, shadow) = restore::<F>(frame.slots().base(), recorder);
        follow(frame, shadow, None, recorder)
    } else {
        let shadow = admit_call((site, row[1]), frame, row[2], recorder);
        call = Call::start(floor);
        match start_callee(site, frame, shadow, recorder) {
            (shadow, turn @ Some(_)) => follow(frame, shadow, turn, recorder),
            (_, None) => Ending::Leaves(frame, site),
        }
    };
    come_back(frame, ending, call.depth, &mut row[0], recorder)
}

/// Records the guards on a call while a failure still resumes the caller, and gives the callee's shadow.
fn admit_call<F: Frame>(
    site: (Gc<Site>, Shadow),
    callee: F,
    shadow: Shadow,
    recorder: &mut Recorder,
) -> Shadow {
    let level = recorder.level() as u64;
    let outer_depth = recorder.emit(Op::new(Opcode::Depth, &[], Detail::None), context().depth.get() - level);
    let limit = recorder.emit(Op::new(Opcode::DepthLimit, &[], Detail::None), context().depth_limit.get());
    let excess = recorder.pure(Opcode::Sub, &[outer_depth, limit]);
    recorder.decide(Opcode::Lt, excess, level.wrapping_neg());
    let words = recorder.lower(callee, shadow);
    if indirect::is_crowded::<F>(&words, recorder) {
        recorder.goal().unknown_site = Some(recorder.lower(site.0, site.1)[0]);
        return shadow;
    }
    // The trace is specific to the callee's site, which needs no guard of its own: one position has one site.
    with_constant_position(callee, shadow, recorder)
}

/// Opens the activation of a call. Gives the frame's shadow, and its first turn if there is anything to record.
fn start_callee<F: Frame>(
    site: Gc<Site>,
    frame: F,
    shadow: Shadow,
    recorder: &mut Recorder,
) -> (Shadow, Option<Turn<F>>) {
    let level = recorder.level();
    let recursion = recorder.activations().iter().filter(|outer| outer.site == Gc::address(site)).count();
    let is_resumed = std::mem::take(&mut recorder.goal().resumed_slots) == frame.slots().base() as usize;
    recorder.push_activation(Gc::address(site), if is_resumed { RESUMED_BACK_EDGES } else { 0 });
    if recorder.goal().unknown_site.is_some() {
        let words = recorder.lower(frame, shadow);
        recorder.snapshot(&words, outline(frame), frame.slots());
        recorder.end_step();
        return (shadow, None);
    }
    let shadow = merge_point(frame, shadow, None, recorder);
    recorder.end_step();
    // A resumed frame runs only to its next yield, so its paths do not multiply.
    if recursion > 0 && !is_resumed {
        site.is_recursive.set(true);
    }
    let is_too_deep = recursion
        >= inlining::most_activations(is_resumed && !recorder.goal().restored_new_frame)
        || level >= MAX_INLINED_DEPTH;
    let may_inline = !is_too_deep && frame.is_traceable() && !super::recording::is_too_long(recorder);
    let is_inlined = may_inline && inlining::start_copy(site, recorder);
    let Some(notice) = Notice::new(Arrival::Called, (!is_inlined).then_some(site), None) else {
        return (shadow, is_inlined.then_some(Turn::Step));
    };
    notice.log(recorder);
    (shadow, Some(Turn::Notice(notice)))
}

/// Finishes the inlined call at `depth`, and logs its results for the caller.
fn come_back<F: Frame>(
    frame: F,
    ending: Ending<F>,
    depth: u64,
    shadow: &mut Shadow,
    recorder: &mut Recorder,
) -> F::Output {
    match ending {
        Ending::Native(outcome) => finish(outcome, depth),
        Ending::Done(output, _) if !recorder.is_recording() => output,
        Ending::Done(output, output_shadow) => {
            let results = results(frame, output, output_shadow, recorder);
            recorder.pop_activation();
            recorder.log(&results);
            recorder.commit();
            *shadow = output_shadow;
            output
        }
        Ending::Leaves(moved, site) => {
            recorder.expose(recorder.level());
            let (call, outcome) = match recorder.goal().unknown_site.take() {
                Some(unknown) => (indirect::call::<F>(unknown, recorder), Outcome::Entered(moved, site)),
                None => (transfer(Opcode::CallTrace, moved, site, recorder), Outcome::AtSite(moved, site)),
            };
            let output = finish(outcome, depth);
            if recorder.is_recording() {
                *shadow = record_results(frame, output, call, recorder);
            }
            output
        }
    }
}

fn record_results<F: Frame>(frame: F, output: F::Output, call: Op, recorder: &mut Recorder) -> Shadow {
    let slots = frame.slots();
    let shared = 0..if F::SHARES_SLOTS { slots.count() } else { 0 };
    let mut words = flatten(output)[..F::Output::WORDS].to_vec();
    words.extend(shared.clone().map(|slot| slots.get(slot).identity()));
    let results = recorder.emit_call(call, &words);
    recorder.pop_activation();
    recorder.log(&results);
    recorder.commit_and_revalidate();
    for (slot, &value) in shared.zip(&results[F::Output::WORDS..]) {
        *recorder.slot(slots.at(slot) as usize) = Some(value);
    }
    recorder.check_for_foreign_writes();
    recorder.lift(output, &results[..F::Output::WORDS])
}

/// Takes the results of a call that had finished from the replay.
fn replay_results<F: Frame>(frame: F, shadow: &mut Shadow, recorder: &mut Recorder) -> F::Output {
    let (words, shadows) = recorder.replay_words(F::Output::WORDS);
    let slots = frame.slots();
    for slot in 0..if F::SHARES_SLOTS { slots.count() } else { 0 } {
        let (word, id) = recorder.replay_word();
        // SAFETY: the values of shared slots were logged after the output.
        slots.set(slot, unsafe { Value::from_word(word) });
        if id.is_some() {
            *recorder.slot(slots.at(slot) as usize) = id;
        }
    }
    recorder.replayed_event();
    // SAFETY: replay has made the same calls as the recording, so these words are of this output.
    let output = unsafe { F::Output::read(&words) };
    if recorder.is_recording() {
        *shadow = output.lift(&shadows, recorder);
    }
    output
}

impl Recorder {
    /// Lets an interrupt or a low stack end each run of the trace, and each round of its loop.
    pub(super) fn poll(&mut self) {
        let (exit, _) = self.exit();
        // Under `stress-threads` the alarm is off while compiled code runs, so that leaves now and then by itself.
        let countdown = options().stress_threads.map(|_| Opcode::Countdown);
        for opcode in std::iter::once(Opcode::Poll).chain(countdown) {
            self.emit(
                Op { exit: Some(exit), origin: Role::Exit as u32, ..Op::new(opcode, &[], Detail::None) },
                0,
            );
        }
    }
}
