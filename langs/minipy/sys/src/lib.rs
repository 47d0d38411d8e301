//! Small, safe wrappers of the system and C calls that minipy needs and no well-kept crate has.
//!
//! This is the one place for `unsafe` in the VM. Nothing here knows of Python or of the heap.

#![deny(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod calendar;
pub mod compression;
mod descriptor;
mod signal;
mod start;

pub use descriptor::{borrow, close, duplicate_to, read_onto};
pub use signal::is_caught_or_ignored;
pub use start::{restore_closed_streams, was_closed_at_start};
