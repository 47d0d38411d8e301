//! Small, safe wrappers of the system and C calls that minipy needs and no well-kept crate has.
//!
//! This is the one place for `unsafe` in the VM. Nothing here knows of Python or of the heap.

#![deny(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod accounts;
pub mod calendar;
pub mod child;
pub mod compression;
pub mod control;
mod descriptor;
pub mod faults;
mod foreign;
pub mod locale;
pub mod lookup;
mod mapping;
pub mod numeric;
pub mod process;
mod relay;
pub mod sharing;
pub mod signal;
pub mod socket;
mod start;
mod status;
pub mod syslog;

pub use descriptor::{borrow, close, close_range, duplicate_to, poll, read_onto};
pub use foreign::PERMIT;
pub use mapping::Mapping;
pub use relay::relaying_signals;
pub use start::{restore_closed_streams, was_closed_at_start};
