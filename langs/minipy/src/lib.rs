//! Python 3.14, on a JIT that Tracewright derives from its interpreter.
//!
//! This crate is the command. It puts `minipy_core`, the built-in types, the native modules and the Python library
//! together as one VM.

#![forbid(unsafe_code)]

mod catalogue;
mod cli;
mod setup;
mod sys;
mod tracing;

pub use cli::main;
