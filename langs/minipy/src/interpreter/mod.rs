//! The interpreter, from which the framework derives the JIT.

mod binding;
mod binding_errors;
mod calling;
mod code;
mod code_attributes;
mod hidden;
mod loops;
mod ownership;
mod patterns;
mod raising;
mod spreading;
mod starting;
mod step;
mod unpacking;
mod variables;

pub(crate) use binding::call_function;
pub(crate) use calling::load_library;
pub(crate) use code::{Code, ResumePoint, constant_of, realise_constant};
pub(crate) use code_attributes::{CODE, FUTURE_ANNOTATIONS};
pub(crate) use hidden::{Running, running_calls, set_source, tidy_frame};
pub(crate) use ownership::{Owned, close_owned};
pub(crate) use starting::is_tracing;
pub(crate) use step::Activation;
pub(crate) use variables::find_builtin;
