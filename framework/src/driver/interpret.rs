//! The dispatch loop.

use super::frame::{Flow, Frame, claim_entry, note_position, resume_caller, show};
use super::listening::{self, Notice, anyone_listens};
use super::{fresh, profiling, resume};
use crate::frame::segments::in_segment;
use crate::frame::{Event, Site, Slots, is_exhausted, needs_attention, take_event, waiting};
use crate::heap::{self, Gc, Value};
use crate::twin::Traced;
use crate::vm::{Mutator, Phase, context, doing, mutator};

/// Where the innermost frame stands when compiled code or a twin lets go of it.
pub(super) enum Outcome<F: Frame> {
    Done(F::Output),
    Step(F),
    AtSite(F, Gc<Site>),
    /// The same, for a call of which no notice has been given.
    Entered(F, Gc<Site>),
}

/// Makes a guest call: steps `frame` from `site` until it is done, and releases its slots.
///
/// Hot sites are traced and run as machine code. A trace inlines the call, unless it is recursive.
///
/// ```
/// use tracewright::*;
///
/// /// A built-in that loops is a small frame, whose step makes one round.
/// #[derive(Clone, Copy, Traced)]
/// struct Sum {
///     #[green]
///     site: Gc<Site>,
///     left: i64,
///     total: i64,
/// }
///
/// #[traced]
/// impl Frame for Sum {
///     type Output = Option<i64>;
///
///     fn step(&mut self) -> Flow<Option<i64>> {
///         self.total += self.left;
///         self.left -= 1;
///         if self.left > 0 { Flow::Loop(self.site) } else { Flow::Done(Some(self.total)) }
///     }
///
///     fn overflow() -> Option<i64> {
///         None
///     }
/// }
///
/// let site = Site::new();
/// assert_eq!(run(site, Sum { site, left: 1000, total: 0 }), Some(500_500));
/// assert_eq!(stats().loops, 1);
/// ```
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn run<F: Frame>(site: Gc<Site>, frame: F) -> F::Output {
    let call = Call::start(floor_of(frame));
    // The caller may be a function that compiled code has called, and this time is not that function's.
    let _doing = doing(Phase::Interpreting);
    in_segment(|| drive(frame, Start::Call(site), call.depth))
}

/// Counts a call of [`run`] in the depth. When it is dropped, even by a panic, it ends the call and releases its slots.
pub(super) struct Call {
    mutator: &'static Mutator,
    pub depth: u64,
    slots_top: *mut Value,
}

impl Call {
    #[inline(always)]
    pub fn start(slots_top: *mut Value) -> Call {
        let mutator = mutator();
        mutator.context.depth.update(|depth| depth + 1);
        Call { mutator, depth: mutator.context.depth.get(), slots_top }
    }
}

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        if cfg!(panic = "unwind") && self.mutator.context.depth.get() > self.depth {
            waiting::abandon_from(self.mutator, self.depth);
        }
        self.mutator.context.depth.set(self.depth - 1);
        self.mutator.stack.slots.top.set(self.slots_top.cast());
    }
}

/// Where the top of the slot stack belongs once this frame is done.
#[inline(always)]
pub(super) fn floor_of<F: Frame>(frame: F) -> *mut Value {
    const {
        assert!(F::SLOTS <= 1, "a frame may have one `Slots` field at most");
        assert!(!F::HOLDS_ARGS, "a frame cannot hold `Args`; copy them to its slots");
        assert!(
            F::Output::SLOTS == 0 && !F::Output::HOLDS_ARGS,
            "a frame cannot return `Slots` or `Args`, even within an enum; use a start and a count, or `Frozen::of`"
        );
    };
    if F::SHARES_SLOTS { Slots::top() } else { frame.slots().base() }
}

/// How the interpreter comes to a frame.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// A new call, which has been counted in the depth but not yet checked against the limits.
    Call(Gc<Site>),
    /// A new call that has been checked.
    Entered(Gc<Site>),
    /// These three follow a step.
    Loop(Gc<Site>),
    TailCall(Gc<Site>),
    Next,
    /// These two need no notice.
    Site(Gc<Site>),
    Step,
}

#[inline(always)]
fn drive<F: Frame>(frame: F, start: Start, floor: u64) -> F::Output {
    interpret(frame, start, floor).unwrap_or_else(|| fresh::go_on::<F>(floor))
}

/// The one place in which `step` runs natively. It goes on until the call at depth `floor` is done, which is this
/// frame or one that waits for it. Slow paths get copies, so that the frame stays in registers. It gives `None` if it
/// has left the frame for [`fresh::go_on`].
#[inline(never)]
pub(super) fn interpret<F: Frame>(start_frame: F, mut start: Start, floor: u64) -> Option<F::Output> {
    let (mutator, mut frame, mut last_tail_call) = (mutator(), start_frame, None);
    let mut trail = None;
    loop {
        let mut flow = Flow::Next;
        let detour = match start {
            _ if anyone_listens(mutator) => {
                let attend = if profiling::is_on(mutator) { profiling::attend } else { listening::attend };
                match attend(frame, start, &mut trail) {
                    Ok(resumed) => frame = resumed,
                    Err(output) => flow = Flow::Done(output?),
                }
                None
            }
            Start::Call(site) => {
                let is_plain = mutator.context.depth.get() <= mutator.context.depth_limit.get()
                    && !needs_attention(mutator);
                if !is_plain && is_refused() {
                    flow = Flow::Done(refuse(frame));
                    None
                } else {
                    (site.visit(Site::CALL) || !is_plain).then_some(site)
                }
            }
            Start::Site(site) | Start::Entered(site) | Start::Loop(site) | Start::TailCall(site) => {
                (site.visit(Site::LOOP) | needs_attention(mutator)).then_some(site)
            }
            Start::Step | Start::Next => None,
        };
        if let Some(site) = detour {
            match resume::attend(frame, site) {
                Ok(resumed) => frame = resumed,
                Err(output) => flow = Flow::Done(output?),
            }
        }
        let mut entry = claim_entry(mutator, frame);
        start = loop {
            if let Flow::Next = flow {
                flow = loop {
                    note_position(entry, frame);
                    match frame.step() {
                        Flow::Next if !anyone_listens(mutator) => {}
                        Flow::Loop(site)
                            if !anyone_listens(mutator)
                                && !(site.visit(Site::LOOP) | needs_attention(mutator)) => {}
                        other => break other,
                    }
                };
            }
            match flow {
                Flow::Next => break Start::Next,
                Flow::Loop(site) => {
                    site.is_loop.set(true);
                    break Start::Loop(site);
                }
                Flow::TailCall(site) => {
                    if last_tail_call.replace((site, entry.address())) == Some((site, entry.address())) {
                        site.is_loop.set(true);
                    }
                    break Start::TailCall(site);
                }
                Flow::Call(called) => break Start::Call(called.site),
                Flow::Done(output) => {
                    if anyone_listens(mutator) {
                        listening::report_return(&mut trail);
                    }
                    // On the way back from a deep recursion there may be no call and no back edge to poll at.
                    heap::safepoint_of(mutator);
                    if mutator.context.depth.get() == floor {
                        return Some(output);
                    }
                    let note;
                    (frame, note) = resume_caller(mutator);
                    (entry, last_tail_call) = (entry.outer(), None);
                    if anyone_listens(mutator) {
                        trail = listening::trail_of(frame);
                    }
                    flow = frame.returned(output, note);
                    if matches!(flow, Flow::Next) && anyone_listens(mutator) {
                        break Start::Next;
                    }
                }
            }
        };
    }
}

/// What a call gives that is one too many. The frame shows in a walk of the stack meanwhile.
#[cold]
#[inline(never)]
pub(super) fn refuse<F: Frame>(frame: F) -> F::Output {
    show(frame);
    F::overflow()
}

/// Whether the call that has just been counted is one too many.
#[cold]
pub(super) fn is_refused() -> bool {
    let depth = &context().depth;
    depth.set(depth.get() - 1);
    let is_refused = is_exhausted();
    depth.set(depth.get() + 1);
    is_refused
}

/// Lets a frame handle dead objects, and then Ctrl-C or a full heap, if any is pending. It gives the output if
/// that ends the call, and otherwise leaves the frame for [`fresh::go_on`].
pub(super) fn deliver_event<F: Frame>(mut frame: F) -> Option<F::Output> {
    let (event, before) = (take_event(), frame);
    show(frame);
    if !frame.is_atomic() {
        heap::finalise_pending(F::finalise);
    }
    let flow = match event {
        Some(Event::Interrupt) => frame.interrupt(),
        Some(Event::OutOfMemory) => frame.out_of_memory(),
        None => Flow::Next,
    };
    if let Flow::Done(output) = flow {
        listening::report_return(&mut listening::trail_of(before));
        return Some(output);
    }
    if !listening::has_stayed(before, frame) {
        match listening::arrive(frame, Notice::after(before, &flow, None)) {
            Outcome::Done(output) => return Some(output),
            Outcome::Step(moved) | Outcome::AtSite(moved, _) | Outcome::Entered(moved, _) => frame = moved,
        }
    }
    let depth = context().depth.get();
    if frame.is_atomic()
        && let Some(output) = heap::postpone_finalisers(depth, || finish(Outcome::Step(frame), depth))
    {
        return Some(output);
    }
    fresh::leave(frame);
    None
}

/// Interprets a frame that is already counted in the depth, and those that wait for it down to depth `floor`.
pub(super) fn finish<F: Frame>(outcome: Outcome<F>, floor: u64) -> F::Output {
    let _doing = doing(Phase::Interpreting);
    match outcome {
        // A twin reports `Done` only for the call at `floor`. It returns from deeper ones itself.
        Outcome::Done(output) => output,
        Outcome::Step(frame) => drive(frame, Start::Step, floor),
        Outcome::AtSite(frame, site) => drive(frame, Start::Site(site), floor),
        Outcome::Entered(frame, site) => drive(frame, Start::Entered(site), floor),
    }
}
