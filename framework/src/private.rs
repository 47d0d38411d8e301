//! What generated code names. None of it is for authors.

pub use crate::heap::generated::*;
