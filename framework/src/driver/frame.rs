//! What the driver asks of a VM: the state of a guest call, and the one function that advances it.

use tracewright_macros::{Traced, traced};

use super::Arrival;
use super::probes::Probe;
use super::profiling;
use crate::frame::records::{Entry, Outline};
use crate::frame::{Location, Site, Slots, waiting};
use crate::frame::{describe_literal, parse_literal};
use crate::heap::{Gc, Value};
use crate::hints::any_is_attached;
use crate::twin::Traced;
use crate::vm::{Mutator, mutator};

/// What follows a step.
#[derive(Clone, Copy, Traced)]
#[non_exhaustive]
pub enum Flow<T> {
    /// Another step.
    Next,
    /// Another step, at the head of a loop: the frame has just taken a back edge to this site.
    Loop(Gc<Site>),
    /// Another step, at this site: the frame has just become a call of another function, or of the same one.
    /// A trace goes on through tail calls until they form a cycle, which it then treats as a loop.
    TailCall(Gc<Site>),
    /// The first step of a callee. [`Flow::call`] gives this.
    Call(Called),
    /// Nothing: the call is over.
    Done(T),
}

/// Proof that [`Flow::call`] has made a call.
#[derive(Clone, Copy, Traced)]
pub struct Called {
    pub(crate) site: Gc<Site>,
}

impl<T> Flow<T> {
    /// Calls `callee` from `site`, as [`run`](crate::run) does, but without a native frame. `frame` is set aside as
    /// it stands, and becomes the callee. Once that is done, its slots are released, with any that this step has
    /// reserved, and [`Frame::returned`] is given its output and `note`.
    ///
    /// Return the result from [`step`](Frame::step) at once. While the frame waits, [`Frame::position`] and
    /// [`Frame::is_live`] are asked of it as it stands, so leave it at the instruction that makes the call.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn call<F: Frame<Output = T>>(frame: &mut F, site: Gc<Site>, callee: F, note: Value) -> Flow<T> {
        let mutator = mutator();
        note_position(Entry::innermost(mutator), *frame);
        waiting::push(mutator, *frame, note);
        *frame = callee;
        Flow::Call(Called { site })
    }
}

/// The state of one guest call, which [`run`](crate::run) steps until it is done.
///
/// Fields marked `#[green]` name the position in the guest program, and are constants in a trace. The rest
/// vary. A frame lives in registers, so keep it small, mark `step` and whatever else takes `&mut self`
/// `#[inline(always)]`, and pass slow paths its values in place of the frame.
///
/// The impl is `#[traced]`, and needs no `#[native]` on the methods that are so here. The [crate's page](crate)
/// has a complete one.
#[traced]
pub trait Frame: Traced + 'static {
    /// What the call gives.
    type Output: Traced;

    /// Whether the frame works on its caller's slots, as a loop in a tree-walking interpreter does.
    const SHARES_SLOTS: bool = false;

    /// Does one instruction's work.
    fn step(&mut self) -> Flow<Self::Output>;

    /// Finishes the step that gave [`Flow::call`], now that the callee is done. Mark it `#[inline(always)]`.
    fn returned(&mut self, output: Self::Output, note: Value) -> Flow<Self::Output> {
        let _ = note;
        Flow::Done(output)
    }

    /// What a call gives when the depth limit or the native stack is exhausted.
    fn overflow() -> Self::Output;

    /// Called in place of a step after Ctrl-C. See [`catch_interrupts`](crate::catch_interrupts).
    fn interrupt(&mut self) -> Flow<Self::Output> {
        Flow::Done(Self::overflow())
    }

    /// Called in place of a step once the heap has reached its limit.
    fn out_of_memory(&mut self) -> Flow<Self::Output> {
        Flow::Done(Self::overflow())
    }

    /// Called before each step while [`follow_steps`](crate::tools::follow_steps) is on, with the frame where it is about to
    /// step. It may run guest code and move the frame, after which it is called again. It gives `Flow::Next` or
    /// `Flow::Done`.
    fn arrived(&mut self, arrival: Arrival) -> Flow<Self::Output> {
        let _ = arrival;
        Flow::Next
    }

    /// Whether the frame stands for an operation that the language makes atomic, such as a built-in's loop. No
    /// finaliser and no other thread runs between its steps, but either may in any other frame that it calls.
    #[native]
    fn is_atomic(&self) -> bool {
        false
    }

    /// Called between two steps with an object that has died, or the token of a weak reference that has been
    /// cleared. See [`finalise_later`](crate::heap::finalise_later). Every frame type of a VM should do the same.
    #[native]
    fn finalise(object: Value) {
        let _ = object;
    }

    /// What [`callers`](crate::callers) shows of this frame, if anything: an object that is the same throughout the call, such
    /// as its code (a tail call may change it), and a position in that. Both must follow from the green fields. It is asked before each
    /// step, so mark it `#[inline(always)]`.
    #[native]
    #[inline(always)]
    fn position(&self) -> Option<(Value, u32)> {
        None
    }

    /// The frame's one `Slots` field, if it has one.
    #[doc(hidden)]
    #[native]
    #[inline(always)]
    fn slots(&self) -> Slots {
        self.slots_field().unwrap_or_else(|| {
            assert!(Self::SLOTS == 0, "a frame's `Slots` must be the field of a struct");
            Slots::reserve(0)
        })
    }

    /// Whether the frame may become machine code. One that may not is interpreted, whoever calls it. To discard
    /// the code that it already has, keep the answer in a [`Quasi`](crate::Quasi) that `step` reads at back edges
    /// and returns.
    #[native]
    fn is_traceable(&self) -> bool {
        true
    }

    /// Whether a slot still matters: it may be read before it is next written, or it is a variable whose value the
    /// language keeps alive. Traces carry only such slots along. One that is never read stays in resume data, so a
    /// number or a removed object in it is not allocated.
    #[native]
    fn is_live(&self, slot: u16) -> bool {
        let _ = slot;
        true
    }

    /// The guest line that the next step belongs to. Only logs, reports and [tools](crate::tools) ask, so it may be
    /// slow.
    #[native]
    fn location(&self) -> Location {
        Location::new(std::any::type_name::<Self>(), "", 0)
    }

    /// The text of the file that [`location`](Frame::location) names. A report asks once for each file, when
    /// its code first runs, and on `None` reads the file then. See also [`quotes_sources`](crate::quotes_sources).
    #[native]
    fn source(&self) -> Option<String> {
        None
    }

    /// For the debugger: the name and the slot of each variable that is in scope.
    #[native]
    fn variables(&self) -> Vec<(String, u16)> {
        Vec::new()
    }

    /// For the debugger: what a variable's slot holds, as text. It must run no guest code.
    #[native]
    fn describe(value: Value) -> String {
        describe_literal(value)
    }

    /// For the debugger: what to put in a variable's slot, which holds `old`, now that the user has typed `text` for it. For a
    /// variable that lives in an object, change that and give `old`.
    #[native]
    fn assigned(text: &str, old: Value) -> Option<Value> {
        let _ = old;
        parse_literal(text)
    }

    /// For coverage: the lines of this frame's function that have code, and those of the functions within it. A line that
    /// is not listed is reported only if it has run.
    #[native]
    fn lines(&self) -> Vec<u32> {
        Vec::new()
    }
}

/// Whether traces must keep a slot's value. A debugger may ask for that of any variable.
#[inline]
pub(super) fn is_kept<F: Frame>(frame: F, slot: u16) -> bool {
    frame.is_live(slot) || any_is_attached() && Probe::of(frame).names(slot)
}

#[inline(always)]
pub(super) fn outline<F: Frame>(frame: F) -> Outline {
    let (code, position) = match frame.position() {
        Some((code, position)) => (code.identity(), position),
        None if any_is_attached() => (Value::object(Probe::of(frame)).identity(), 0),
        None => (0, 0),
    };
    Outline { code, position, slot_count: frame.slots().count(), shares_slots: F::SHARES_SLOTS }
}

/// Makes the innermost call's entry show this frame, but for its position.
#[inline(always)]
pub(super) fn claim_entry<F: Frame>(mutator: &Mutator, frame: F) -> Entry {
    let entry = Entry::innermost(mutator);
    entry.claim(outline(frame), frame.slots());
    entry
}

/// Notes in its entry where the frame is about to step.
#[inline(always)]
pub(super) fn note_position<F: Frame>(entry: Entry, frame: F) {
    if let Some((_, position)) = frame.position() {
        entry.set_position(position);
    }
}

/// Shows the frame to a walk of the stack, as the innermost call.
#[inline(always)]
pub(super) fn show<F: Frame>(frame: F) {
    note_position(claim_entry(mutator(), frame), frame);
    if profiling::is_on(mutator()) {
        profiling::show(frame);
    }
}

/// Ends a call that [`Flow::call`] made, releases its slots, and gives back its caller and the note.
#[inline(always)]
pub(super) fn resume_caller<F: Frame>(mutator: &Mutator) -> (F, Value) {
    let (frame, note) = waiting::pop::<F>(mutator);
    if F::SLOTS == 1 && !F::SHARES_SLOTS {
        mutator.stack.slots.top.set(frame.slots().base().wrapping_add(frame.slots().count().into()).cast());
    }
    (frame, note)
}
