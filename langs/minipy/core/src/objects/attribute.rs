//! Reading, writing and deleting attributes, by Python's rules.
//!
//! These functions are the whole semantics, and are traced: with a constant name they fold to a guard on
//! the map and a load. `sites.rs` caches the commonest outcomes for the interpreter's instructions.

use tracewright::object::Class as VersionedClass;
use tracewright::{Gc, Str, Traced, Value, elidable, is_constant, opaque, traced};

use crate::error;
use crate::objects::builtin::role_of;
use crate::objects::descriptor::{
    bind_descriptor, change_through_descriptor, is_data_descriptor, overrides_own,
};
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{
    Class, Module, class_of, ensure_instance_part, instance_part, owner_of, plain, prefer_constant, rare_key,
    versioned_of,
};
use crate::objects::module::module_name;
use crate::protocol::calls::{call_unbound, call1};
use crate::runtime::declare::Role;
use crate::runtime::errors::{PyResult, error_with, filled_in, type_error_about};
use crate::runtime::import_hints::explain_missing;
use crate::runtime::special::{Special, special_name, special_of};
use crate::runtime::values::{present, text_of, type_name};

/// Where a name came from. Caching the names that a program computes would only evict those of its source.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Origin {
    Source,
    Computed,
}

/// What the class or an ancestor defines under the name, or empty.
#[traced]
#[inline]
fn class_field(class: Gc<VersionedClass>, name: Gc<Str>, origin: Origin) -> Value {
    if origin == Origin::Source || is_constant(name) { class.lookup(name) } else { class.find(name) }
}

/// `getattr(object, name)`
#[traced]
pub fn get_attribute(object: Value, name: Gc<Str>) -> PyResult {
    complete_load(try_attribute(object, name, Origin::Computed), object, name)
}

/// The attribute, or empty if there is none.
#[traced]
pub fn find_attribute(object: Value, name: Gc<Str>) -> PyResult {
    match consult_fallback(try_attribute(object, name, Origin::Computed), object, name) {
        Err(error) if error.is(Exc::AttributeError) => Ok(Value::EMPTY),
        outcome => outcome,
    }
}

/// What `__getattribute__` gives. The built-in ones give empty for a missing name, and make no exception.
#[traced]
pub(super) fn try_attribute(object: Value, name: Gc<Str>, origin: Origin) -> PyResult {
    let class = versioned_of(object);
    let hook = special_of(class, Special::GetAttribute);
    let role = role_of(hook);
    if role == Role::ObjectGetAttribute {
        return object_attribute(object, class, name, origin);
    }
    if role == Role::TypeGetAttribute
        && let Some(object) = object.downcast::<Class>()
    {
        return type_attribute(object, name, origin);
    }
    call_unbound(hook, object, Value::object(name), Value::EMPTY)
}

/// Finishes a load whose first attempt had this outcome: tries `__getattr__`, then raises.
#[traced]
#[inline]
pub(super) fn complete_load(outcome: PyResult, object: Value, name: Gc<Str>) -> PyResult {
    match consult_fallback(outcome, object, name) {
        Ok(value) if !value.is_empty() => Ok(value),
        Ok(_) => Err(blame(missing_attribute(object, name), object, name)),
        Err(error) => Err(blame(error, object, name)),
    }
}

/// Tells an AttributeError what was being looked up, unless it knows. Suggestions are made from that.
#[traced]
#[cold]
fn blame(error: Gc<Exception>, object: Value, name: Gc<Str>) -> Gc<Exception> {
    if error.is(Exc::AttributeError)
        && let Some(instance) = ensure_instance_part(Value::object(error))
        && instance.attributes.get_hidden(rare_key("name")).is_empty()
    {
        instance.attributes.set_hidden(rare_key("name"), Value::object(name));
        instance.attributes.set_hidden(rare_key("obj"), object);
    }
    error
}

#[traced]
#[inline]
pub fn require(value: Value, object: Value, name: Gc<Str>) -> PyResult {
    if value.is_empty() { Err(blame(missing_attribute(object, name), object, name)) } else { Ok(value) }
}

#[traced]
#[inline]
fn consult_fallback(outcome: PyResult, object: Value, name: Gc<Str>) -> PyResult {
    let is_missing = match outcome {
        Ok(value) => value.is_empty(),
        Err(error) => error.is(Exc::AttributeError),
    };
    if is_missing { call_fallback(outcome, object, name) } else { outcome }
}

#[traced]
fn call_fallback(outcome: PyResult, object: Value, name: Gc<Str>) -> PyResult {
    if let Some(module) = plain(object).downcast::<Module>()
        && let Some(hook) = present(module.namespace.get(special_name(Special::GetAttr)))
    {
        return call1(hook, Value::object(name));
    }
    match present(special_of(versioned_of(object), Special::GetAttr)) {
        Some(hook) => call_unbound(hook, object, Value::object(name), Value::EMPTY),
        None => outcome,
    }
}

/// `object.__getattribute__`: a data descriptor, else the object's own attribute, else the class's.
#[traced]
pub fn object_attribute(object: Value, class: Gc<VersionedClass>, name: Gc<Str>, origin: Origin) -> PyResult {
    let found = class_field(class, name, origin);
    if !overrides_own(found) {
        let own = own_attribute(object, name);
        if !own.is_empty() || found.is_empty() {
            return Ok(own);
        }
    }
    bind_descriptor(found, object, owner_of(class))
}

/// `type.__getattribute__`: as for any object, but its own attributes are inherited and may be descriptors.
#[traced]
pub fn type_attribute(class: Gc<Class>, name: Gc<Str>, origin: Origin) -> PyResult {
    let class = prefer_constant(class);
    let meta = class.meta.get();
    let found = class_field(meta, name, origin);
    if !overrides_own(found) {
        let own = class_field(class.versioned, name, origin);
        if !own.is_empty() {
            return bind_descriptor(own, Value::EMPTY, class);
        }
        if found.is_empty() {
            return Ok(found);
        }
    }
    bind_descriptor(found, Value::object(class), owner_of(meta))
}

/// What the object's `__dict__` holds under the name, or empty.
#[traced]
#[inline]
fn own_attribute(object: Value, name: Gc<Str>) -> Value {
    if let Some(module) = plain(object).downcast::<Module>() {
        prefer_constant(module).namespace.get(name)
    } else if let Some(instance) = instance_part(object) {
        instance.attributes.get(name)
    } else if let Some(class) = object.downcast::<Class>() {
        class.versioned.fields().get(name)
    } else {
        Value::EMPTY
    }
}

/// `setattr(object, name, value)`
#[traced]
#[inline]
pub fn set_attribute(object: Value, name: Gc<Str>, value: Value) -> PyResult<()> {
    change_attribute(object, name, value, Origin::Computed)
}

/// `delattr(object, name)`
#[traced]
#[inline]
pub fn delete_attribute(object: Value, name: Gc<Str>) -> PyResult<()> {
    change_attribute(object, name, Value::EMPTY, Origin::Computed)
}

/// Sets an attribute, or deletes it if `value` is empty.
#[traced]
pub(super) fn change_attribute(object: Value, name: Gc<Str>, value: Value, origin: Origin) -> PyResult<()> {
    let class = versioned_of(object);
    let hook = special_of(class, if value.is_empty() { Special::DelAttr } else { Special::SetAttr });
    let role = role_of(hook);
    let expected = if value.is_empty() { Role::DeleteAttribute } else { Role::SetAttribute };
    if role == expected {
        return change_plainly(object, class, name, value, origin);
    }
    call_unbound(hook, object, Value::object(name), value)?;
    Ok(())
}

/// The built-in `__setattr__` and, if `value` is empty, `__delattr__`.
#[traced]
pub fn change_plainly(
    object: Value,
    class: Gc<VersionedClass>,
    name: Gc<Str>,
    value: Value,
    origin: Origin,
) -> PyResult<()> {
    if let Some(target) = object.downcast::<Class>()
        && prefer_constant(target).is_builtin
    {
        return Err(immutable_type(target, name));
    }
    let found = class_field(class, name, origin);
    if is_data_descriptor(found) {
        return change_through_descriptor(found, object, value);
    }
    if !owner_of(class).has_dict {
        return Err(no_room(object, name, found));
    }
    if value.is_empty() {
        require(remove_own(object, name), object, name)?;
    } else if let Some(target) = object.downcast::<Class>() {
        prefer_constant(target).versioned.set(name, value);
    } else if let Some(module) = plain(object).downcast::<Module>() {
        prefer_constant(module).namespace.set(name, value);
    } else if let Some(instance) = ensure_instance_part(object) {
        instance.attributes.set(name, value);
    } else {
        return Err(no_room(object, name, found));
    }
    Ok(())
}

#[traced]
fn remove_own(object: Value, name: Gc<Str>) -> Value {
    if let Some(class) = object.downcast::<Class>() {
        class.versioned.remove(name)
    } else if let Some(module) = plain(object).downcast::<Module>() {
        module.namespace.remove(name)
    } else if let Some(instance) = instance_part(object) {
        instance.attributes.remove(name)
    } else {
        Value::EMPTY
    }
}

/// The message is elidable, so that an error which is caught and never read costs a trace nothing.
#[traced]
#[cold]
pub fn missing_attribute(object: Value, name: Gc<Str>) -> Gc<Exception> {
    let message = if let Some(class) = object.downcast::<Class>() {
        missing_message("type object '{}'", class.name.get(), name)
    } else if let Some(module) = plain(object).downcast::<Module>() {
        match module_name(module) {
            Some(owner) => match present(explain_missing(module, owner, name)) {
                Some(message) => message,
                None => missing_message("module '{}'", owner, name),
            },
            None => missing_message("module", name, name),
        }
    } else {
        missing_message("'{}' object", class_of(object).name.get(), name)
    };
    error_with(Exc::AttributeError, message)
}

#[elidable]
fn missing_message(subject: &'static str, owner: Gc<Str>, name: Gc<Str>) -> Value {
    // It is interned, as compiled code gives the same string each time.
    Value::object(filled_in(subject, owner, &[b" has no attribute '", name.as_bytes(), b"'"]).interned())
}

#[opaque(writes())]
#[cold]
fn no_room(object: Value, name: Gc<Str>, found: Value) -> Gc<Exception> {
    let (class, name) = (type_name(object), text_of(name));
    if found.is_empty() {
        error!(
            AttributeError,
            "'{class}' object has no attribute '{name}' and no __dict__ for setting new attributes"
        )
    } else {
        error!(AttributeError, "'{class}' object attribute '{name}' is read-only")
    }
}

#[opaque(writes())]
#[cold]
pub fn immutable_type(class: Gc<Class>, name: Gc<Str>) -> Gc<Exception> {
    error!(
        TypeError,
        "cannot set '{}' attribute of immutable type '{}'",
        text_of(name),
        text_of(class.name.get())
    )
}

/// The name that a guest value stands for.
#[traced]
#[inline]
pub fn attribute_name(value: Value) -> PyResult<Gc<Str>> {
    match plain(value).downcast::<Str>() {
        Some(text) => Ok(interned(text)),
        None => Err(type_error_about("attribute name must be string, not '{}'", value)),
    }
}

#[elidable]
#[inline]
fn interned(text: Gc<Str>) -> Gc<Str> {
    text.interned()
}
