//! Debuggers, tracers and coverage: telling someone what guest code does.
//!
//! | Who listens | Uses | Is told |
//! |---|---|---|
//! | A tool in Rust, which works on any VM | [`attach`] and [`Tool`] | Of calls, lines, returns and exceptions, by [`Location`] |
//! | The VM, for hooks of its own language | [`follow_steps`] and [`Frame::arrived`](crate::Frame::arrived) | Of each move of each frame, in traced code |
//!
//! Starting or stopping either discards all machine code, even what is running, and hot code is then compiled again.
//! While nobody listens, machine code has nothing of this, and the interpreter tests one byte.
//!
//! ```
//! use std::cell::RefCell;
//! use std::rc::Rc;
//!
//! use tracewright::Location;
//! use tracewright::tools::{self, Event, Tool};
//!
//! #[derive(Default)]
//! struct Lines(RefCell<Vec<u32>>);
//!
//! impl Tool for Lines {
//!     fn wants(&self, event: Event, place: &Location) -> bool {
//!         event == Event::Line && !self.0.borrow().contains(&place.line())
//!     }
//!
//!     fn tell(&self, _: Event, place: &Location) {
//!         self.0.borrow_mut().push(place.line());
//!     }
//! }
//!
//! let attached = tools::attach(Rc::new(Lines::default()));
//! assert!(tools::any_is_attached());
//! drop(attached);
//! assert!(!tools::any_is_attached());
//! ```

mod coverage;
mod debugger;
mod literals;
pub(crate) mod probes;

use std::rc::Rc;

use tracewright_macros::Traced;

pub(crate) use self::coverage::Coverage;
pub(crate) use self::debugger::Debugger;
pub use self::literals::{describe_literal, parse_literal};
use crate::driver;
use crate::frame::Location;
use crate::heap::Value;
#[doc(hidden)]
pub use crate::twin::{any_is_attached, follows_steps};
use crate::vm::{Listeners, mutator};

/// How a frame has come to where it stands. The numbers are those of [`Frame::position`](crate::Frame::position).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub enum Arrival {
    /// It has been called, resumed or tail-called, and has taken no step yet.
    Called,
    /// By a step from this position.
    Stepped(u32),
    /// By a back edge from this position.
    Looped(u32),
}

/// What a [`Tool`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
#[non_exhaustive]
pub enum Event {
    /// A call is about to take its first step, or the first since it was resumed.
    Call,
    /// A call is about to start on a line: its first, another than that of its last step, or one that a loop goes back to.
    Line,
    /// A call has returned, failed, suspended itself or made a tail call. The place is that of its last step.
    Return,
}

/// Something that listens to guest code. It may use [`callers`](crate::callers), and may run guest code, of which no tool
/// is told.
pub trait Tool {
    /// Whether to be told of this event at this place. The answer is kept, and compiled code has nothing for a `false`. It
    /// is asked again after each event there, and after [`reconsider`].
    fn wants(&self, event: Event, place: &Location) -> bool {
        let _ = (event, place);
        true
    }

    /// The event has come.
    fn tell(&self, event: Event, place: &Location);

    /// The VM has called [`report_exception`].
    fn exception(&self, error: Value, place: &Location) {
        let _ = (error, place);
    }
}

/// Keeps a tool attached until it is dropped.
#[must_use = "the tool is detached when this is dropped"]
pub struct Attachment(Rc<dyn Tool>);

/// Has a tool told of what all this VM's threads do, from the next step on.
pub fn attach(tool: Rc<dyn Tool>) -> Attachment {
    probes::change_tools(|tools| tools.push(tool.clone()));
    Attachment(tool)
}

impl Drop for Attachment {
    fn drop(&mut self) {
        probes::change_tools(|tools| tools.retain(|tool| !Rc::ptr_eq(tool, &self.0)));
    }
}

/// Asks the tools again what they want, as when a debugger has been given a breakpoint.
pub fn reconsider() {
    probes::reconsider_all();
}

/// Whether any [`Tool`] is attached. In a trace it is a constant.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn any_is_attached() -> bool {
    mutator().listeners.get().has(Listeners::TOOLS)
}

/// Tells the tools that a guest error has been raised at `place`, or has reached it. Call it from an opaque function, if
/// [`any_is_attached`].
pub fn report_exception(error: Value, place: &Location) {
    probes::each_tool(|tool| tool.exception(error, place));
}

/// Starts or stops the calls of [`Frame::arrived`](crate::Frame::arrived), from the end of the current step.
pub fn follow_steps(is_on: bool) {
    driver::set_listening(Listeners::STEPS, is_on);
}

/// Whether [`follow_steps`] is on. In a trace it is a constant.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn follows_steps() -> bool {
    mutator().listeners.get().has(Listeners::STEPS)
}

/// Whether [`follow_steps`] has ever been on. [`Frame::is_live`](crate::Frame::is_live) may depend on this, so that a slot
/// which only hooks use costs nothing until then.
pub fn has_followed_steps() -> bool {
    mutator().has_followed_steps.get()
}
