//! minipy's native modules for the operating system: its calls and its clocks.

#![forbid(unsafe_code)]

mod catalogue;
pub mod system;
mod time;

pub use catalogue::CATALOGUE;
