//! minipy's native modules for decimal arithmetic.

#![forbid(unsafe_code)]

mod catalogue;

pub use catalogue::CATALOGUE;
