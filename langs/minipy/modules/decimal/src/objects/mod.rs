//! The Python side of `_decimal`.

mod comparing;
mod constructing;
mod context;
pub(crate) mod context_methods;
pub(crate) mod current;
mod decimal;
pub(crate) mod decimal_methods;
pub(crate) mod module;
pub(crate) mod signal_dict;
mod wide;
mod words;
