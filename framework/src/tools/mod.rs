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

use std::rc::Rc;

pub(crate) use self::coverage::Coverage;
pub(crate) use self::debugger::Debugger;
use crate::driver::{self, probes};
pub use crate::driver::{Arrival, Event, Tool};
use crate::frame::Location;
pub use crate::frame::{describe_literal, parse_literal};
use crate::heap::Value;
pub use crate::hints::{any_is_attached, follows_steps};
#[doc(hidden)]
pub use crate::twin::{any_is_attached, follows_steps};
use crate::vm::{Listeners, mutator};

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

/// Tells the tools that a guest error has been raised at `place`, or has reached it. Call it from an opaque function, if
/// [`any_is_attached`].
pub fn report_exception(error: Value, place: &Location) {
    probes::each_tool(|tool| tool.exception(error, place));
}

/// Starts or stops the calls of [`Frame::arrived`](crate::Frame::arrived), from the end of the current step.
pub fn follow_steps(is_on: bool) {
    driver::set_listening(Listeners::STEPS, is_on);
}

/// Whether [`follow_steps`] has ever been on. [`Frame::is_live`](crate::Frame::is_live) may depend on this, so that a slot
/// which only hooks use costs nothing until then.
pub fn has_followed_steps() -> bool {
    mutator().has_followed_steps.get()
}
