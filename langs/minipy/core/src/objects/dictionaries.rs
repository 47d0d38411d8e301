//! `__dict__`: the live views of instances, modules and classes.
//!
//! An object remembers its view, so that the view has one identity. Until the view is given a key that is no
//! string, or is assigned as a `__dict__`, the object keeps its slots.

use tracewright::object::Namespace;
use tracewright::{Gc, Object, Value, new, traced};

use crate::containers::dict::Dict;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{Class, Instance, Module, class_of, ensure_instance_part, plain};
use crate::runtime::errors::{PyResult, new_error, type_error_about};
use crate::runtime::family;
use crate::runtime::values::present;

/// `object.__dict__`
#[traced]
pub fn instance_dict(object: Value) -> PyResult {
    if let Some(module) = plain(object).downcast::<Module>() {
        return Ok(Value::object(namespace_dict(module.namespace)));
    }
    if let Some(class) = object.downcast::<Class>() {
        return Ok(Value::object(class_dict(class)));
    }
    let instance = holder(object)?;
    if let Some(view) = present(instance.attributes.view()) {
        return Ok(view);
    }
    let view = Value::object(Dict::of_instance(instance));
    instance.attributes.set_view(view);
    Ok(view)
}

#[traced]
fn holder(object: Value) -> PyResult<Gc<Instance>> {
    if class_of(object).has_dict
        && !plain(object).is::<Module>()
        && let Some(instance) = ensure_instance_part(object)
    {
        return Ok(instance);
    }
    Err(new_error(Exc::AttributeError, "This object has no __dict__ that can be replaced"))
}

/// `object.__dict__ = value`. The old dictionary keeps its items, and has no more to do with the object.
pub fn replace_instance_dict(object: Value, value: Value) -> PyResult<()> {
    let Some(dict) = plain(value).downcast::<Dict>() else {
        return Err(type_error_about("__dict__ must be set to a dictionary, not a '{}'", value));
    };
    let instance = holder(object)?;
    let attributes = &instance.attributes;
    if let Some(old) = attributes.view().downcast::<Dict>() {
        old.table();
    }
    attributes.adopt(dict.table());
    attributes.set_view(value);
    Ok(())
}

/// The dictionary of a module's globals.
#[traced]
pub fn namespace_dict(namespace: Gc<Namespace>) -> Gc<Dict> {
    if let Some(view) = plain(namespace.view()).downcast::<Dict>() {
        return view;
    }
    let view = Dict::of_namespace(namespace);
    namespace.set_view(Value::object(view));
    view
}

/// A read-only view of a mapping.
#[derive(Object)]
#[object(family = family::MAPPING_PROXY)]
pub struct MappingProxy {
    pub mapping: Value,
    /// The mapping shows a class's fields. Guest code must never get hold of it, as it could write to it.
    pub is_private: bool,
}

#[traced]
pub fn class_dict(class: Gc<Class>) -> Gc<MappingProxy> {
    new!(MappingProxy {
        mapping: Value::object(Dict::of_namespace(class.versioned.fields())),
        is_private: true
    })
}
