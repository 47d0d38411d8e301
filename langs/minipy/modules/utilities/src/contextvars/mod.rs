//! The module `_contextvars`. Its storage is in the core.

pub(crate) mod context;
pub(crate) mod variable;

use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::{constant, function};

use crate::catalogue;

pub(crate) const CONTEXTVARS: ModuleDef = ModuleDef {
    name: "_contextvars",
    members: &[
        constant!("Context", || builtin_class(family::CONTEXT)),
        constant!("ContextVar", || builtin_class(family::CONTEXT_VARIABLE)),
        constant!("Token", || class_on_demand(catalogue::TOKEN)),
        function!("copy_context()", traced context::copy_current()),
    ],
};
