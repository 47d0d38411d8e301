//! The interpreter, from which the framework derives the JIT.

pub(crate) mod binding;
mod binding_errors;
pub mod calling;
pub mod code;
pub mod hidden;
mod loops;
pub(crate) mod ownership;
mod patterns;
mod raising;
pub mod spreading;
pub(crate) mod starting;
pub(crate) mod step;
mod unpacking;
pub(crate) mod variables;
