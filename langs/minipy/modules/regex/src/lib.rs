//! minipy's native module for regular expressions, `_sre`. The library's `re` parses and compiles patterns for it.

#![forbid(unsafe_code)]

mod callbacks;
mod catalogue;
mod engine;
mod found;
mod matches;
mod module;
mod output;
mod pattern;
mod pieces;
mod scanner;
mod subject;
mod substitution;

pub use catalogue::CATALOGUE;
