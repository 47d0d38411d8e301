//! Memory that holds packed numbers: the buffer protocol, and the storage of `memoryview` and `array`.
//!
//! A view keeps the object that it shows, never that object's storage, and checks its bounds at each use. So
//! the object may be resized while it is viewed.

pub mod access;
pub mod array;
pub mod cells;
pub mod scalar;
pub mod view;
