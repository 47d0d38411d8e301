//! Write an interpreter, get a JIT.

extern crate self as tracewright;

pub use tracewright_macros::{Traced, elidable, opaque, traced};
