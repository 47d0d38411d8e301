//! The hints, as native code has them: what they promise, and what they do when nothing is being recorded.
//!
//! What they do in a recording is with the other twins, above the recorder.

mod function;
mod listeners;
mod quasi;
mod values;

pub use function::{Declared, Hinted, Written};
pub(crate) use function::{Function, Part, Words, return_words};
pub use listeners::{any_is_attached, follows_steps};
pub use quasi::Quasi;
pub(crate) use quasi::{Dependency, Dependent};
pub use values::{at_line, is_constant, promote, specialise};
