//! What [tools](crate::tools) and frames are told.

use tracewright_macros::Traced;

use crate::frame::Location;
use crate::heap::Value;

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
    /// is asked again after each event there, and after [`reconsider`](crate::tools::reconsider).
    fn wants(&self, event: Event, place: &Location) -> bool {
        let _ = (event, place);
        true
    }

    /// The event has come.
    fn tell(&self, event: Event, place: &Location);

    /// The VM has called [`report_exception`](crate::tools::report_exception).
    fn exception(&self, error: Value, place: &Location) {
        let _ = (error, place);
    }
}
