//! `__dict__`: the live views of instances, modules and classes.
//!
//! An object remembers its view, so that the view has one identity. Until the view is given a key that is no
//! string, or is assigned as a `__dict__`, the object keeps its slots.

use crate::containers::Dict;
use crate::prelude::*;

/// `object.__dict__`
#[traced]
pub(crate) fn instance_dict(object: Value) -> PyResult {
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
pub(crate) fn replace_instance_dict(object: Value, value: Value) -> PyResult<()> {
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
pub(crate) fn namespace_dict(namespace: Gc<Namespace>) -> Gc<Dict> {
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
pub(crate) struct MappingProxy {
    mapping: Value,
    /// The mapping shows a class's fields. Guest code must never get hold of it, as it could write to it.
    is_private: bool,
}

#[traced]
pub(crate) fn class_dict(class: Gc<Class>) -> Gc<MappingProxy> {
    new!(MappingProxy {
        mapping: Value::object(Dict::of_namespace(class.versioned.fields())),
        is_private: true
    })
}

fn new_proxy(mapping: Value) -> PyResult<Gc<MappingProxy>> {
    let is_sequence = matches!(plain(mapping).family(), family::LIST | family::TUPLE);
    if is_sequence || lookup_special(mapping, Special::GetItem).is_none() {
        return Err(type_error_about("mappingproxy() argument must be a mapping, not {}", mapping));
    }
    Ok(new!(MappingProxy { mapping: mapping, is_private: false }))
}

type Proxy = Gc<MappingProxy>;

/// The mapping, fit to be passed to another object's reflected method.
fn operand(proxy: Proxy) -> PyResult {
    if proxy.is_private { call_method(proxy.mapping, "copy", &[]) } else { Ok(proxy.mapping) }
}

#[traced]
fn proxy_item(proxy: Proxy, key: Value) -> PyResult {
    get_item(proxy.mapping, key)
}

pub(crate) const MAPPING_PROXY: TypeDef = TypeDef::new(
    "mappingproxy",
    &[
        constructor!("mappingproxy(mapping)", new_proxy),
        method!("__getitem__(key, /)", traced proxy_item(proxy, key)),
        method!("__contains__(key, /)", |proxy: Proxy, key: Value| contains(proxy.mapping, key)),
        method!("__len__()", |proxy: Proxy| length(proxy.mapping)),
        method!("__iter__()", |proxy: Proxy| iterate(proxy.mapping)),
        method!("__reversed__()", |proxy: Proxy| call_method(proxy.mapping, "__reversed__", &[])),
        method!("__hash__()", |proxy: Proxy| hash(proxy.mapping)),
        method!("__eq__(value, /)", |proxy: Proxy, other: Value| compare(
            CompareOp::Eq,
            operand(proxy)?,
            other
        )),
        method!("__or__(value, /)", |proxy: Proxy, other: Value| binary(
            BinaryOp::Or,
            operand(proxy)?,
            other
        )),
        method!("__ror__(value, /)", |proxy: Proxy, other: Value| binary(
            BinaryOp::Or,
            other,
            operand(proxy)?
        )),
        method!("__ior__(value, /)", |_: Proxy| -> PyResult {
            Err(type_error("'|=' is not supported by mappingproxy; use '|' instead"))
        }),
        method!("__str__()", |proxy: Proxy| to_str(proxy.mapping)),
        method!("__repr__()", |proxy: Proxy| repr_text(proxy.mapping)
            .map(|text| format!("mappingproxy({text})"))),
        method!("get(key, default=, /)", |proxy: Proxy, key: Value, default: Option<Value>| {
            call_method(proxy.mapping, "get", &[key, default.unwrap_or(NONE)])
        }),
        method!("keys()", |proxy: Proxy| call_method(proxy.mapping, "keys", &[])),
        method!("values()", |proxy: Proxy| call_method(proxy.mapping, "values", &[])),
        method!("items()", |proxy: Proxy| call_method(proxy.mapping, "items", &[])),
        method!("copy()", |proxy: Proxy| call_method(proxy.mapping, "copy", &[])),
    ],
);
