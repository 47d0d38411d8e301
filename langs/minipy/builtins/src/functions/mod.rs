//! The functions and iterator types of the `builtins` module that belong to no one type.

pub(crate) mod adapters;
pub mod compiling;
pub(crate) mod general;
pub(crate) mod reflection;
pub(crate) mod scopes;
mod trees;
