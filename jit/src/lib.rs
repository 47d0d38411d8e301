//! The language-independent half of the JIT: the trace IR, its optimiser, and what back ends share.
//!
//! Nothing here knows a guest language or the collector. The heap is described by [`Runtime`].

pub mod backend;
pub mod codegen;
mod eval;
pub mod ir;
pub mod mock;
pub mod opt;
pub mod runtime;
pub mod text;
mod verify;

pub use backend::Backend;
pub use eval::Evaluator;
pub use runtime::{Context, Runtime};
pub use verify::{VerifyError, verify};
