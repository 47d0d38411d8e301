//! What the driver does between steps while anyone [listens](crate::tools).
//!
//! Each call and each step is then followed by a *notice*: a step of the driver's own, with a merge point on either side,
//! which tells the tools and calls [`Frame::arrived`]. It comes before the visit to any site, so a site's code never
//! starts with one. A recording logs the notice straight after the snapshot, and so a guard that fails within it has it
//! replayed.
//!
//! Machine code is made for one set of listeners, and is all discarded when that changes.

use tracewright_macros::Traced;

use super::engine::engine;
use super::frame::{Flow, Frame, outline, show};
use super::interpret::{Outcome, Start, is_refused, refuse};
use super::probes::Probe;
use super::resume;
use super::{Arrival, Event};
use crate::frame::records::Entry;
use crate::frame::{Site, needs_attention};
use crate::heap::Gc;
use crate::record::{CONST, Recorder, Shadow};
use crate::twin::flatten;
use crate::vm::{Listeners, Mutator, context, mutator};

#[inline(always)]
pub(super) fn anyone_listens(mutator: &Mutator) -> bool {
    mutator.listeners.get() != Listeners::NONE
}

pub(crate) fn set_listening(listener: Listeners, is_on: bool) {
    let mutator = mutator();
    let listeners = mutator.listeners.get().with(listener, is_on);
    if listeners == mutator.listeners.get() {
        return;
    }
    mutator.listeners.set(listeners);
    mutator.has_followed_steps.update(|has| has || listeners.has(Listeners::STEPS));
    engine().discard_all_code();
}

/// The probe of the step that an interpreted frame has last started, if tools were attached then. It is taken when they
/// have been told of the frame's return.
pub(super) type Trail = Option<Gc<Probe>>;

#[inline]
pub(super) fn trail_of<F: Frame>(frame: F) -> Trail {
    mutator().listeners.get().has(Listeners::TOOLS).then(|| Probe::of(frame))
}

/// What is to be told of a frame before its next step.
#[derive(Clone, Copy, Traced)]
pub(super) struct Notice {
    pub arrival: Arrival,
    /// Where the frame stands, if its trace is to end there or go on in that site's code.
    pub site: Option<Gc<Site>>,
    from: Trail,
    is_tail_call: bool,
    to_tools: bool,
    to_frame: bool,
}

impl Notice {
    #[inline]
    pub fn new(arrival: Arrival, site: Option<Gc<Site>>, from: Trail) -> Option<Notice> {
        let listeners = mutator().listeners.get();
        (listeners.with(Listeners::PROFILER, false) != Listeners::NONE).then(|| Notice {
            arrival,
            site,
            from,
            is_tail_call: arrival == Arrival::Called && from.is_some(),
            to_tools: listeners.has(Listeners::TOOLS),
            to_frame: listeners.has(Listeners::STEPS),
        })
    }

    /// The notice that follows a step, or another notice, which `before` started and which has given `flow`.
    pub fn after<F: Frame>(before: F, flow: &Flow<F::Output>, site: Option<Gc<Site>>) -> Option<Notice> {
        if !anyone_listens(mutator()) {
            return None;
        }
        let from = outline(before).position;
        match flow {
            Flow::Call(_) => Notice::new(Arrival::Called, site, None),
            Flow::TailCall(_) => Notice::new(Arrival::Called, site, trail_of(before)),
            Flow::Loop(_) => Notice::new(Arrival::Looped(from), site, trail_of(before)),
            _ => Notice::new(Arrival::Stepped(from), site, trail_of(before)),
        }
    }

    /// The last argument of `report` is the back edge, if one has stayed on its line.
    fn reports<F: Frame>(self, frame: F, mut report: impl FnMut(Gc<Probe>, Event, Trail)) {
        let probe = Probe::of(frame);
        if let Some(caller) = self.from.filter(|_| self.is_tail_call) {
            report(caller, Event::Return, None);
        }
        if self.arrival == Arrival::Called {
            report(probe, Event::Call, None);
        }
        match (self.arrival, self.from.filter(|from| from.line == probe.line)) {
            (Arrival::Stepped(_), Some(_)) => {}
            (Arrival::Looped(_), back_edge) => report(probe, Event::Line, back_edge),
            _ => report(probe, Event::Line, None),
        }
    }

    #[inline(always)]
    fn deliver<F: Frame>(self, frame: &mut F) -> Flow<F::Output> {
        if self.to_tools {
            self.reports(*frame, |probe, event, back_edge| match back_edge {
                Some(back_edge) => probe.report_round(back_edge),
                None => probe.report(event),
            });
        }
        if self.to_frame { frame.arrived(self.arrival) } else { Flow::Next }
    }

    /// The twin of `deliver`. The row has the shadows of the result and the frame.
    pub fn follow<F: Frame>(
        self,
        frame: &mut F,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Flow<F::Output> {
        if self.to_tools {
            self.reports(*frame, |probe, event, back_edge| match back_edge {
                Some(back_edge) => {
                    probe.report_round__needs_traced_elidable_or_opaque(back_edge, &mut [CONST; 3], recorder)
                }
                None => follow_report(probe, event, recorder),
            });
        }
        match self.to_frame {
            true => frame.arrived__needs_traced_elidable_or_opaque(self.arrival, row, recorder),
            false => Flow::Next,
        }
    }

    /// Makes it the first event of the snapshot that has just been taken.
    pub fn log(self, recorder: &mut Recorder) {
        let level = recorder.level();
        recorder.log_constant(self);
        recorder.activations()[level].has_notice = true;
        recorder.commit();
    }
}

fn follow_report(probe: Gc<Probe>, event: Event, recorder: &mut Recorder) {
    probe.report__needs_traced_elidable_or_opaque(event, &mut [CONST; 3], recorder);
}

/// Tells the tools that the step which `before` started has ended its call. If the step has left any of the log to be
/// replayed, that is of this.
pub(super) fn follow_return<F: Frame>(before: F, recorder: &mut Recorder) {
    if recorder.is_replaying() || mutator().listeners.get().has(Listeners::TOOLS) {
        follow_report(Probe::of(before), Event::Return, recorder);
    }
}

/// The same, in the interpreter.
#[cold]
#[inline(never)]
pub(super) fn report_return(trail: &mut Trail) {
    if let Some(probe) = trail.take() {
        probe.report(Event::Return);
    }
}

/// Whether a notice has left the frame where it was.
pub(super) fn has_stayed<F: Frame>(before: F, after: F) -> bool {
    let (before, after) = (flatten(before), flatten(after));
    (0..F::WORDS).all(|index| F::GREEN >> index & 1 == 0 || before[index] == after[index])
}

/// Delivers a notice, and one more whenever that moves the frame.
#[inline(always)]
pub(super) fn arrive<F: Frame>(mut frame: F, mut notice: Option<Notice>) -> Outcome<F> {
    while let Some(current) = notice {
        let before = frame;
        show(frame);
        match current.deliver(&mut frame) {
            Flow::Done(output) => {
                report_return(&mut trail_of(before));
                return Outcome::Done(output);
            }
            Flow::Next if has_stayed(before, frame) => {
                return current.site.map_or(Outcome::Step(frame), |site| Outcome::AtSite(frame, site));
            }
            Flow::Next => notice = Notice::after(before, &Flow::Next, None),
            _ => refuse_flow(),
        }
    }
    Outcome::Step(frame)
}

#[cold]
pub(super) fn refuse_flow() -> ! {
    panic!("`Frame::arrived` may give only `Flow::Next` or `Flow::Done`")
}

/// All that the interpreter does before a step while anyone listens. It gives what [`resume::attend`] does.
#[inline(never)]
pub(super) fn attend<F: Frame>(frame: F, start: Start, trail: &mut Trail) -> Result<F, Option<F::Output>> {
    let (mutator, last) = (mutator(), trail.take());
    let from = || Entry::innermost(mutator).position();
    let is_plain = || context().depth.get() <= context().depth_limit.get() && !needs_attention(mutator);
    let (notice, weight) = match start {
        Start::Call(_) if !is_plain() && is_refused() => return Err(Some(refuse(frame))),
        Start::Call(site) | Start::Entered(site) => {
            (Notice::new(Arrival::Called, Some(site), None), Site::CALL)
        }
        Start::TailCall(site) => (Notice::new(Arrival::Called, Some(site), last), Site::LOOP),
        Start::Loop(site) => (Notice::new(Arrival::Looped(from()), Some(site), last), Site::LOOP),
        Start::Next => (Notice::new(Arrival::Stepped(from()), None, last), 0),
        Start::Site(_) | Start::Step => (None, Site::LOOP),
    };
    let outcome = match start {
        // If only the profiler listens, there is no notice to bring the frame to its site.
        Start::Site(site)
        | Start::Call(site)
        | Start::Entered(site)
        | Start::TailCall(site)
        | Start::Loop(site)
            if notice.is_none() =>
        {
            Outcome::AtSite(frame, site)
        }
        _ => arrive(frame, notice),
    };
    let frame = match outcome {
        Outcome::Done(output) => return Err(Some(output)),
        Outcome::AtSite(frame, site) if site.visit(weight) | needs_attention(mutator) => {
            resume::attend(frame, site)?
        }
        Outcome::AtSite(frame, _) | Outcome::Entered(frame, _) | Outcome::Step(frame) => frame,
    };
    *trail = trail_of(frame);
    Ok(frame)
}
