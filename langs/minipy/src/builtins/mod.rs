//! The functions and iterator types of the `builtins` module that belong to no one type.

mod adapters;
pub(crate) mod compiling;
mod functions;
pub(crate) mod reflection;
pub(crate) mod scopes;
mod trees;

pub(crate) use adapters::{CALLABLE_ITERATOR, ENUMERATE, FILTER, MAP, ZIP};
pub(crate) use functions::FUNCTIONS;
