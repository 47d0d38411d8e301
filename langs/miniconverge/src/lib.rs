//! Converge, without its macros, on Tracewright.
//!
//! To see how a VM gets its JIT, read `bytecode.rs`, then `interpreter.rs`, `calls.rs` and `choice.rs`.

#![forbid(unsafe_code)]

mod builtins;
mod bytecode;
mod calls;
mod choice;
mod compiler;
mod errors;
mod interpreter;
mod modules;
mod objects;
mod operators;
mod snapshot;
mod streams;
mod syntax;
mod vm;

pub use streams::flush_stdout;
pub use vm::run_program;
