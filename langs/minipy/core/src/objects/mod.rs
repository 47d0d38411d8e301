//! The objects of Python's data model: types, instances, functions, generators and exceptions.

pub mod async_generator;
pub mod attribute;
pub mod builtin;
pub mod class;
pub mod context;
pub mod coroutine;
pub mod decorators;
pub mod descriptor;
pub mod dictionaries;
pub mod exception;
pub mod exception_types;
pub mod finalising;
pub mod frame;
pub mod function;
pub mod generator;
pub mod handle;
pub mod instance_check;
pub mod instantiation;
pub mod layout;
pub mod module;
pub(crate) mod sites;
pub mod supers;
pub mod traceback;
pub mod weak;
