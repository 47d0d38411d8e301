//! The objects of Python's data model: types, instances, functions, generators and exceptions.

mod builtin;
mod exception;
mod exception_types;
mod function;
mod generator;
mod instantiation;
mod layout;
mod singletons;
mod traceback;

pub(crate) use builtin::*;
pub(crate) use exception::*;
pub(crate) use exception_types::*;
pub(crate) use function::*;
pub(crate) use generator::*;
pub(crate) use instantiation::*;
pub(crate) use layout::*;
pub(crate) use singletons::*;
pub(crate) use traceback::*;
