//! Variables that are not in registers: globals, cells, and the names of class bodies and `exec`.

use tracewright::object::Namespace;
use tracewright::{Gc, Str, Value, intern, opaque, traced};

use crate::containers::dict::Dict;
use crate::error;
use crate::interpreter::code::Code;
use crate::interpreter::step::Activation;
use crate::objects::dictionaries::namespace_dict;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::function::Variable;
use crate::objects::layout::{Derived, set_rare_field};
use crate::protocol::items::{delete_item, get_item, set_item};
use crate::runtime::errors::{PyResult, formatted_error, unless_raised};
use crate::runtime::lazy::load_builtin;
use crate::runtime::load::builtins_of;
use crate::runtime::state::vm;
use crate::runtime::values::{present, text_of};

#[traced]
impl Activation {
    #[inline(always)]
    pub(super) fn name(&self, index: u16) -> Gc<Str> {
        self.code.names.get(index as usize)
    }

    #[inline(always)]
    pub(super) fn load_global(&self, site: u16) -> PyResult {
        let name = self.code.global_names.get(site as usize);
        let value = self.code.global_caches.load(site as usize, self.code.globals, name);
        if value.is_empty() { missing_global(self.code, name) } else { Ok(value) }
    }

    #[inline(always)]
    pub(super) fn store_global(&self, site: u16, value: Value) {
        let name = self.code.global_names.get(site as usize);
        self.code.global_caches.store(site as usize, self.code.globals, name, value);
    }

    #[inline(always)]
    pub(super) fn check_bound(&self, value: Value, name: u16) -> PyResult {
        if value.is_empty() { Err(unbound_local(self.name(name))) } else { Ok(value) }
    }

    #[inline(always)]
    pub(super) fn free_variable(&self, index: u16) -> Gc<Variable> {
        self.closure().get(index as usize).downcast::<Variable>().unwrap()
    }

    #[inline(always)]
    pub(super) fn load_free(&self, index: u16) -> PyResult {
        let value = self.free_variable(index).get();
        if value.is_empty() { Err(unbound_free(self.code, index)) } else { Ok(value) }
    }
}

fn name_error(kind: Exc, name: Gc<Str>, message: std::fmt::Arguments) -> Gc<Exception> {
    let error = formatted_error(kind, message);
    set_rare_field(Value::object(error), "name", Value::object(name));
    error
}

#[opaque]
#[cold]
fn undefined_name(name: Gc<Str>) -> Gc<Exception> {
    name_error(Exc::NameError, name, format_args!("name '{}' is not defined", text_of(name)))
}

#[opaque(writes())]
#[cold]
fn unbound_local(name: Gc<Str>) -> Gc<Exception> {
    let name = text_of(name);
    error!(UnboundLocalError, "cannot access local variable '{name}' where it is not associated with a value")
}

#[opaque]
#[cold]
fn unbound_free(code: Gc<Code>, index: u16) -> Gc<Exception> {
    let name = &code.compiled().free_names[usize::from(index)];
    name_error(
        Exc::NameError,
        intern(name),
        format_args!(
            "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
        ),
    )
}

#[opaque]
pub(super) fn delete_global(code: Gc<Code>, name: Gc<Str>) -> PyResult<()> {
    if code.globals.remove(name).is_empty() { Err(undefined_name(name)) } else { Ok(()) }
}

/// Looks in the mapping of a class body or of `exec`. The result is empty if the name is not there.
#[opaque]
pub(super) fn probe_name(namespace: Value, name: Gc<Str>) -> PyResult {
    let found = match namespace.downcast::<Dict>() {
        Some(dict) => dict.get(Value::object(name))?,
        None => unless_raised(Exc::KeyError, get_item(namespace, Value::object(name)))?,
    };
    Ok(found.unwrap_or(Value::EMPTY))
}

/// Whether the names of `exec` are its globals, so that a trace can treat them as such.
#[traced]
#[inline(always)]
fn is_global(code: Gc<Code>, namespace: Value) -> bool {
    namespace.is::<Dict>() && namespace == code.globals.view()
}

#[traced]
#[inline(never)]
pub(super) fn load_name(code: Gc<Code>, namespace: Value, name: Gc<Str>) -> PyResult {
    if is_global(code, namespace)
        && let Some(value) = present(code.globals.get(name))
            .or_else(|| code.globals.fallback().and_then(|own| present(own.get(name))))
    {
        return Ok(value);
    }
    look_up_name(code, namespace, name)
}

#[opaque]
fn look_up_name(code: Gc<Code>, namespace: Value, name: Gc<Str>) -> PyResult {
    present(probe_name(namespace, name)?)
        .or_else(|| present(code.globals.get(name)))
        .or_else(|| present(code.globals.fallback()?.get(name)))
        .map_or_else(|| missing_global(code, name), Ok)
}

/// The name may be a built-in that has not been loaded yet.
#[opaque]
#[cold]
fn missing_global(code: Gc<Code>, name: Gc<Str>) -> PyResult {
    let own = Some(code.globals.view()).filter(|view| view.is::<Derived>());
    match own.map(|mapping| probe_name(mapping, name)).transpose()?.and_then(present) {
        Some(value) => Ok(value),
        None => find_builtin(code.globals, name)?.ok_or_else(|| undefined_name(name)),
    }
}

/// Looks in the built-ins of code with these globals, which may be any mapping.
pub(crate) fn find_builtin(globals: Gc<Namespace>, name: Gc<Str>) -> PyResult<Option<Value>> {
    let builtins =
        globals.fallback().map_or_else(|| builtins_of(globals), |own| Value::object(namespace_dict(own)));
    match present(probe_name(builtins, name)?) {
        None if builtins == vm().builtins.view() => load_builtin(name),
        found => Ok(found),
    }
}

#[traced]
#[inline(never)]
pub(super) fn store_name(code: Gc<Code>, namespace: Value, name: Gc<Str>, value: Value) -> PyResult<()> {
    if is_global(code, namespace) {
        code.globals.set(name, value);
        return Ok(());
    }
    store_in_mapping(namespace, name, value)
}

#[opaque]
fn store_in_mapping(namespace: Value, name: Gc<Str>, value: Value) -> PyResult<()> {
    set_item(namespace, Value::object(name), value)
}

#[opaque]
pub(super) fn delete_name(namespace: Value, name: Gc<Str>) -> PyResult<()> {
    unless_raised(Exc::KeyError, delete_item(namespace, Value::object(name)))?
        .ok_or_else(|| undefined_name(name))
}

#[opaque]
pub(super) fn class_builder(code: Gc<Code>) -> PyResult {
    find_builtin(code.globals, intern("__build_class__"))?
        .ok_or_else(|| error!(NameError, "__build_class__ not found"))
}
