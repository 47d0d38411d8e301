//! Write an interpreter, get a JIT.

extern crate self as tracewright;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod collections;
mod context;
pub mod heap;
pub mod support;

pub use collections::{Entry, SortError, Table, Vacant, Vector, WeakList, sort, sort_by_keys};
pub use heap::{
    Array, Buffer, Frozen, Gc, Mut, Native, Object, OutOfMemory, Root, Str, Value, Weak, Word, collect,
    family, intern,
};
pub use tracewright_macros::{Object, Traced, elidable, new, opaque, traced};
