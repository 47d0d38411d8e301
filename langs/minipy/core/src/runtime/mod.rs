//! The ground that the rest of the VM stands on: values, errors, built-in declarations and per-VM state.

pub mod bootstrap;
pub mod catalogue;
pub mod code_cache;
pub mod convert;
pub mod declare;
pub mod docstrings;
pub mod embedded;
pub mod errors;
pub mod family;
pub mod finder;
pub mod import;
pub(crate) mod import_hints;
pub mod lazy;
pub mod load;
pub mod recursion;
pub mod resources;
pub mod settings;
pub mod signature;
pub mod sources;
pub mod special;
pub mod state;
pub mod values;
