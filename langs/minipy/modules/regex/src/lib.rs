//! minipy's native modules for regular expressions.

#![forbid(unsafe_code)]

mod catalogue;
mod regex;

pub use catalogue::CATALOGUE;
