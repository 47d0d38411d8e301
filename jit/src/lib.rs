//! The language-independent half of the JIT: the trace IR, its optimiser, and what back ends share.
//!
//! Nothing here knows a guest language or the collector. The heap is described by [`Runtime`].

pub mod backend;
pub mod ir;
pub mod runtime;

pub use backend::Backend;
pub use runtime::{Context, Runtime};
