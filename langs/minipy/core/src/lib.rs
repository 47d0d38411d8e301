//! minipy's objects, and the interpreter that runs on them.
//!
//! `interpreter` runs the bytecode of `minipy_compiler`, using the generic operations of `protocol` on the types of
//! `objects`, `numbers`, `text`, `containers` and `buffers`. `runtime` has what they all share. These are one crate
//! because an operation on any object may call a Python function, and traces inline that call.
//!
//! The types' methods and the native modules are in the crates above, which list them in a [`catalogue!`].

#![forbid(unsafe_code)]
#![allow(clippy::len_without_is_empty, reason = "these types have only the methods that the VM uses")]

pub mod buffers;
pub mod containers;
pub mod interpreter;
pub mod numbers;
pub mod objects;
pub mod protocol;
pub mod runtime;
pub mod text;
pub mod threads;
pub mod tracing;
