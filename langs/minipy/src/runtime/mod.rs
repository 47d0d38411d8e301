//! The ground that the rest of the VM stands on: values, errors, built-in declarations and per-VM state.

mod bootstrap;
mod convert;
mod declare;
pub(crate) mod embedded;
mod errors;
pub(crate) mod family;
mod finder;
mod import;
mod lazy;
mod load;
mod recursion;
mod report;
pub(crate) mod resources;
mod settings;
mod signature;
mod special;
mod state;
mod values;

pub(crate) use bootstrap::*;
pub(crate) use convert::*;
pub(crate) use declare::*;
pub(crate) use errors::*;
pub(crate) use finder::*;
pub(crate) use import::*;
pub(crate) use lazy::*;
pub(crate) use load::*;
pub(crate) use recursion::*;
pub(crate) use report::*;
pub(crate) use settings::*;
pub(crate) use signature::*;
pub(crate) use special::*;
pub(crate) use state::*;
pub(crate) use values::*;
