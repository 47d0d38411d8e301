//! The parts of the VM that are written in Python, and so are loaded only when a program needs them.

use tracewright::{Gc, Str, Value, elidable, intern, opaque};

use crate::containers::dict::Dict;
use crate::objects::builtin::adopt;
use crate::objects::exception::Exception;
use crate::protocol::calls::{attribute, call2};
use crate::runtime::declare::Member;
use crate::runtime::errors::PyResult;
use crate::runtime::import::import_module;
use crate::runtime::state::vm;
use crate::runtime::values::text_of;
use crate::{class_method, constant, error, function, method};

/// Names of `builtins`, with the modules that define them.
const LAZY_BUILTINS: &[(&str, &str)] = &[
    ("BaseExceptionGroup", "_exception_groups"),
    ("ExceptionGroup", "_exception_groups"),
    ("aiter", "_async_iteration"),
    ("anext", "_async_iteration"),
    ("open", "_io"),
    ("breakpoint", "_prompt"),
    ("input", "_prompt"),
    ("copyright", "_site_builtins"),
    ("credits", "_site_builtins"),
    ("exit", "_site_builtins"),
    ("help", "_site_builtins"),
    ("license", "_site_builtins"),
    ("quit", "_site_builtins"),
];

/// An attribute of one of the VM's own Python modules.
#[opaque]
pub fn library(module: &'static str, name: &'static str) -> PyResult {
    attribute(import_module(module)?, name)
}

#[elidable]
pub(crate) fn is_lazy(name: Gc<Str>) -> bool {
    LAZY_BUILTINS.iter().any(|row| row.0.as_bytes() == name.as_bytes())
}

/// Gives `builtins` the name, if it is one that is loaded on demand.
#[opaque]
pub(crate) fn load_builtin(name: Gc<Str>) -> PyResult<Option<Value>> {
    let Some((text, module)) = LAZY_BUILTINS.iter().find(|row| row.0.as_bytes() == name.as_bytes()) else {
        return Ok(None);
    };
    let value = library(module, text)?;
    adopt(vm().builtins, value);
    vm().builtins.set(name.interned(), value);
    Ok(Some(value))
}

/// Completes `builtins`, for a program that asks for all its names.
pub fn load_all_builtins() -> PyResult<()> {
    let names = LAZY_BUILTINS.iter().map(|row| intern(row.0));
    names.filter(|&name| vm().builtins.get(name).is_empty()).try_for_each(|name| load_builtin(name).map(drop))
}

/// The same, before a dict is copied.
#[inline]
pub(crate) fn complete_if_builtins(dict: Gc<Dict>) -> PyResult<()> {
    if Value::object(dict) == vm().builtins.view() { load_all_builtins() } else { Ok(()) }
}

pub fn missing_from(module: &str, name: Gc<Str>) -> Gc<Exception> {
    error!(AttributeError, "module '{module}' has no attribute '{}'", text_of(name))
}

pub(crate) const BUILTINS_HOOK: &[Member] = &[
    constant!("__doc__", || "The functions, types and exceptions that need no import."),
    function!("__getattr__(name, /)", |name: Gc<Str>| {
        load_builtin(name)?.ok_or_else(|| missing_from("builtins", name))
    }),
];

pub const GENERIC: Member = class_method!("__class_getitem__(item, /)", |class: Value, item: Value| {
    call2(library("_generic_alias", "GenericAlias")?, class, item)
});

/// What makes `int | None` work.
pub(super) const UNION_OPERATORS: &[Member] = &[
    method!("__or__(value, /)", |a: Value, b: Value| call2(library("_generic_alias", "unite")?, a, b)),
    method!("__ror__(value, /)", |b: Value, a: Value| call2(library("_generic_alias", "unite")?, a, b)),
];
