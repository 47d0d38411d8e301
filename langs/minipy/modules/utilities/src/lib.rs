//! minipy's native modules for containers, iterators, numbers, abstract classes and the collector.

#![forbid(unsafe_code)]

mod abc;
mod array;
mod buffers;
mod catalogue;
mod collector;
mod containers;
mod contextvars;
mod itertools;
mod math;
mod memo;
mod operator;
mod ordered;
mod random;

pub use catalogue::CATALOGUE;
