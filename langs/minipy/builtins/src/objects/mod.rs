//! The methods and attributes of the objects of Python's data model, and the making of classes.

pub(crate) mod async_generator;
pub(crate) mod base;
pub(crate) mod builtin;
pub mod class;
pub(crate) mod code;
mod code_copies;
pub mod coroutine;
pub(crate) mod creation;
pub(crate) mod decorators;
pub(crate) mod descriptor;
pub(crate) mod dictionaries;
pub mod frame;
pub(crate) mod function;
pub(crate) mod generator;
pub(crate) mod module;
mod mro;
pub(crate) mod singletons;
mod solid;
pub(crate) mod supers;
pub(crate) mod traceback;
pub mod weak;
