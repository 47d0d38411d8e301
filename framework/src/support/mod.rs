//! Small things that most VMs need, and that have nothing to do with any one language.

mod division;
mod liveness;
mod source;
mod stdout;

pub use division::{floor_div, floor_mod};
pub use liveness::{Effects, Liveness};
pub use source::SourceLine;
pub use stdout::{flush_stdout, write_stdout};
