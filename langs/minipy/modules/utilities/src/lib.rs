//! minipy's native modules for containers, iterators, numbers, abstract classes and the collector.

#![forbid(unsafe_code)]

mod abc;
mod array;
mod bisect;
mod buffers;
mod callables;
mod catalogue;
mod collector;
mod containers;
mod contextvars;
mod format_fields;
mod functools;
mod heapq;
mod itertools;
mod math;
mod operator;
mod random;
mod weakref;

pub use catalogue::CATALOGUE;
