//! The functions and iterator types of the `builtins` module that belong to no one type.

mod adapters;
mod functions;
pub(crate) mod reflection;
pub(crate) mod scopes;

pub(crate) use adapters::{CALLABLE_ITERATOR, ENUMERATE, FILTER, MAP, ZIP};
pub(crate) use functions::FUNCTIONS;
