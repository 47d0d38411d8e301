//! Memory that holds packed numbers: the buffer protocol, and the storage of `memoryview`, `array` and `mmap`.
//!
//! A view keeps the object that it shows, never that object's storage, and checks its bounds at each use. So memory
//! stays safe whatever happens to the object. [`export`] adds Python's rule, that a viewed object keeps its size.

pub mod access;
pub mod array;
pub mod cells;
pub mod export;
pub mod mapped;
pub mod memory;
pub mod raw;
pub mod scalar;
pub mod view;
