//! Frames: the state of a guest call, and the one function that a VM writes to advance it.

mod location;
pub(crate) mod records;
pub(crate) mod segments;
mod site;
mod slots;
pub(crate) mod stack;
pub(crate) mod waiting;

pub use location::Location;
pub use segments::on_clean_stack;
pub use site::Site;
pub use slots::{Args, Slots};
pub use stack::{
    SignalAction, catch_interrupts, depth_limit, set_depth_limit, set_signal_action, stack_is_low,
    take_interrupt, take_signal,
};

use crate::heap::{Gc, Value};
use crate::{Traced, traced};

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
    Call(waiting::Called),
    /// Nothing: the call is over.
    Done(T),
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

    /// Called in place of a step after Ctrl-C. See [`catch_interrupts`].
    fn interrupt(&mut self) -> Flow<Self::Output> {
        Flow::Done(Self::overflow())
    }

    /// Called in place of a step once the heap has reached its limit.
    fn out_of_memory(&mut self) -> Flow<Self::Output> {
        Flow::Done(Self::overflow())
    }

    /// Whether the frame stands for an operation that the language makes atomic, such as a built-in's loop. No
    /// finaliser runs between its steps, but one may in any other frame that it calls.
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

    /// The guest line that the next step belongs to. Only logs, reports and profiles ask, so it may be slow.
    #[native]
    fn location(&self) -> Location {
        Location::new(std::any::type_name::<Self>(), "", 0)
    }

    /// The text of the file that [`location`](Frame::location) names. A report asks once for each file, and
    /// on `None` reads the file itself.
    #[native]
    fn source(&self) -> Option<String> {
        None
    }
}
