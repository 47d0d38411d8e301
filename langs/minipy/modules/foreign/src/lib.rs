//! minipy's native module for calling C. It has only what must be quick or cannot be said in Python: `lib/_ctypes.py` and
//! the files that it imports build `ctypes` on it.

#![forbid(unsafe_code)]

mod argument;
mod callback;
mod catalogue;
mod data;
mod layout;
mod memory;
mod module;
mod plan;
mod strings;

pub use catalogue::CATALOGUE;
