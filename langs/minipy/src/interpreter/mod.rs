//! The interpreter, from which the framework derives the JIT.

mod binding;
mod binding_errors;
mod calling;
mod code;
mod code_attributes;
mod loops;
mod raising;
mod step;
mod unpacking;
mod variables;

pub(crate) use binding::call_function;
pub(crate) use code::{Code, ResumePoint};
pub(crate) use code_attributes::CODE;
pub(crate) use step::Activation;
