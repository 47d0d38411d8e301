//! All that the framework and the JIT ask of the operating system. No other part of them makes a system call that
//! `std` does not make for it.
//!
//! Linux and macOS are written for. The macOS branches are type-checked, but have never been run.

pub mod clock;
pub mod files;
pub mod libraries;
pub mod limits;
pub mod memory;
pub mod process;
pub mod signals;
pub mod thread;
