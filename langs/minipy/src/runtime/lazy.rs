//! The parts of the VM that are written in Python, and so are loaded only when a program needs them.

use crate::prelude::*;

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
pub(crate) fn library(module: &'static str, name: &'static str) -> PyResult {
    attribute(import_module(module)?, name)
}

/// Gives `builtins` the name, if it is one that is loaded on demand.
pub(crate) fn load_builtin(name: Gc<Str>) -> PyResult<Option<Value>> {
    let Some((text, module)) = LAZY_BUILTINS.iter().find(|row| row.0.as_bytes() == name.as_bytes()) else {
        return Ok(None);
    };
    let value = library(module, text)?;
    vm().builtins.set(name.interned(), value);
    Ok(Some(value))
}

/// Completes `builtins`, for a program that asks for all its names.
pub(crate) fn load_all_builtins() -> PyResult<()> {
    let names = LAZY_BUILTINS.iter().map(|row| intern(row.0));
    names.filter(|&name| vm().builtins.get(name).is_empty()).try_for_each(|name| load_builtin(name).map(drop))
}

fn missing_from(module: &str, name: Gc<Str>) -> Gc<Exception> {
    error!(AttributeError, "module '{module}' has no attribute '{}'", text_of(name))
}

/// `sys.__getattr__`.
pub(crate) fn load_from_sys(name: Gc<Str>) -> PyResult {
    // Imports and introspection probe for these, and must not load anything.
    if matches!(name.as_bytes(), b"__path__" | b"__file__" | b"__all__") {
        return Err(missing_from("sys", name));
    }
    if let Some(stream) = crate::io::standard_stream_named(name) {
        return stream.inspect(|&stream| vm().sys.set(name.interned(), stream));
    }
    let module = import_module("_sys")?;
    if !contains(attribute(module, "__all__")?, Value::object(name))? {
        return Err(missing_from("sys", name));
    }
    let value = get_attribute(module, name.interned())?;
    vm().sys.set(name.interned(), value);
    Ok(value)
}

pub(crate) const BUILTINS_HOOK: &[Member] = &[function!("__getattr__(name, /)", |name: Gc<Str>| {
    load_builtin(name)?.ok_or_else(|| missing_from("builtins", name))
})];

pub(crate) const GENERIC: Member =
    class_method!("__class_getitem__(item, /)", |class: Value, item: Value| {
        call2(library("_generic_alias", "GenericAlias")?, class, item)
    });

/// What makes `int | None` work.
pub(crate) const UNION_OPERATORS: &[Member] = &[
    method!("__or__(value, /)", |a: Value, b: Value| call2(library("_generic_alias", "unite")?, a, b)),
    method!("__ror__(value, /)", |b: Value, a: Value| call2(library("_generic_alias", "unite")?, a, b)),
];
