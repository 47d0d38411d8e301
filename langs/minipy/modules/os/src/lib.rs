//! minipy's native modules for the operating system.

#![forbid(unsafe_code)]

mod catalogue;
mod mmap;
pub mod system;

pub use catalogue::CATALOGUE;
