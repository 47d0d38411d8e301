//! Python 3.14, on a JIT that Tracewright derives from the interpreter in this crate.
//!
//! `interpreter` runs the bytecode of `minipy_compiler`, using the generic operations of `protocol` on the
//! types of `objects`, `numbers`, `text` and `containers`. `runtime` has what they all share.

#![forbid(unsafe_code)]

mod buffers;
mod builtins;
mod cli;
mod containers;
mod interpreter;
mod io;
mod modules;
mod numbers;
mod objects;
mod prelude;
mod protocol;
mod runtime;
mod text;

pub use cli::main;
