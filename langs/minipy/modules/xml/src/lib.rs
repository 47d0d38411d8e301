//! minipy's native modules for XML.

#![forbid(unsafe_code)]

mod catalogue;

pub use catalogue::CATALOGUE;
