//! The methods of minipy's built-in types, and its built-in functions.
//!
//! `minipy_core` has each type's storage, and the operations that the interpreter needs. The file of the same name
//! here has the table that Python sees, and the code that only the table uses.

#![forbid(unsafe_code)]

mod catalogue;
mod containers;
pub mod functions;
pub mod memory_view;
pub mod numbers;
pub mod objects;
pub mod text;

pub use catalogue::CATALOGUE;
