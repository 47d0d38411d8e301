//! The methods of `int`, `bool`, `float` and `complex`, and the built-in functions on numbers.

pub(crate) mod boolean;
pub mod complex;
pub mod float;
pub mod functions;
pub(crate) mod int;
mod int_methods;
mod parse;
pub(crate) mod rows;
