//! The descriptor protocol, and the descriptors behind `__slots__` and the attributes of built-in types.

use tracewright::{Gc, Object, Str, Value, opaque, traced};

use crate::error;
use crate::objects::builtin::Builtin;
use crate::objects::decorators::{ClassMethod, Property, StaticMethod};
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::function::{Function, bind};
use crate::objects::layout::{Class, Instance, ensure_instance_part, is_instance, versioned_of};
use crate::protocol::calls::{call_unbound, call1, call3};
use crate::runtime::declare::MemberKind;
use crate::runtime::errors::{PyResult, error_with};
use crate::runtime::family;
use crate::runtime::special::{Special, special_name, special_of};
use crate::runtime::values::{NONE, present, text_of, type_name};

/// One name of a class's `__slots__`.
#[derive(Object)]
#[object(family = family::MEMBER)]
pub struct SlotMember {
    pub name: Gc<Str>,
    pub owner: Gc<Class>,
    /// The hidden key of its value: its position among all the members of the class, inherited ones first.
    pub key: Value,
}

/// An attribute that is computed in Rust.
#[derive(Object)]
#[object(family = family::GET_SET)]
pub struct GetSet {
    pub getter: Gc<Builtin>,
    pub setter: Option<Gc<Builtin>>,
}

/// Whether reading this field through an instance only passes the instance as a first argument.
#[traced]
#[inline]
pub(super) fn binds_as_method(field: Value) -> bool {
    match field.downcast::<Builtin>() {
        Some(builtin) => builtin.kind == MemberKind::Method,
        None => field.is::<Function>(),
    }
}

/// The field's `__get__`, `__set__` or `__delete__`, or empty.
#[traced]
#[inline]
pub(super) fn descriptor_method(field: Value, method: Special) -> Value {
    if is_plain_data(field) || field.is_empty() {
        Value::EMPTY
    } else {
        special_of(versioned_of(field), method)
    }
}

/// Whether a field is of one of the commonest types that are no descriptors, which saves looking.
#[traced]
#[inline(always)]
pub(crate) fn is_plain_data(field: Value) -> bool {
    matches!(
        field.family(),
        family::INT
            | family::FLOAT
            | family::SPECIAL
            | family::STR
            | family::TUPLE
            | family::LIST
            | family::DICT
    )
}

#[traced]
#[inline]
pub(super) fn is_data_descriptor(field: Value) -> bool {
    if field.is_empty() || field.is::<Function>() {
        return false;
    }
    is_native_data_descriptor(field)
        || !descriptor_method(field, Special::Set).is_empty()
        || !descriptor_method(field, Special::Delete).is_empty()
}

/// Whether reading this field takes precedence over an instance's own attribute.
#[traced]
#[inline]
pub(super) fn overrides_own(field: Value) -> bool {
    is_data_descriptor(field)
        && (is_native_data_descriptor(field) || !descriptor_method(field, Special::Get).is_empty())
}

#[traced]
#[inline(always)]
fn is_native_data_descriptor(field: Value) -> bool {
    field.is::<Property>() || field.is::<SlotMember>() || field.is::<GetSet>()
}

/// What a field of `class` gives when it is read through `object`, or through the class if that is empty.
#[traced]
pub fn bind_descriptor(field: Value, object: Value, class: Gc<Class>) -> PyResult {
    if binds_as_method(field) {
        return Ok(if object.is_empty() { field } else { bind(field, object) });
    }
    if let Some(method) = field.downcast::<ClassMethod>() {
        return Ok(bind(method.function.get(), Value::object(class)));
    }
    if let Some(method) = field.downcast::<StaticMethod>() {
        return Ok(method.function.get());
    }
    if !object.is_empty() {
        if let Some(property) = field.downcast::<Property>() {
            return property.value_of(object);
        }
        if let Some(attribute) = field.downcast::<GetSet>() {
            return call1(Value::object(attribute.getter), object);
        }
    }
    match present(descriptor_method(field, Special::Get)) {
        Some(get) => call3(get, field, present(object).unwrap_or(NONE), Value::object(class)),
        None => Ok(field),
    }
}

/// Calls a data descriptor's `__set__`, or its `__delete__` if `value` is empty.
#[traced]
pub(super) fn change_through_descriptor(field: Value, object: Value, value: Value) -> PyResult<()> {
    let special = if value.is_empty() { Special::Delete } else { Special::Set };
    let Some(method) = present(descriptor_method(field, special)) else {
        return Err(error_with(Exc::AttributeError, Value::object(special_name(special))));
    };
    call_unbound(method, field, object, value)?;
    Ok(())
}

#[traced]
impl SlotMember {
    pub fn holder(&self, object: Value) -> PyResult<Gc<Instance>> {
        if is_instance(object, self.owner)
            && let Some(instance) = ensure_instance_part(object)
        {
            return Ok(instance);
        }
        Err(inapplicable(self.name, self.owner, object))
    }
}

#[opaque(writes())]
#[cold]
fn inapplicable(name: Gc<Str>, owner: Gc<Class>, object: Value) -> Gc<Exception> {
    let (name, owner, found) = (text_of(name), text_of(owner.name.get()), type_name(object));
    error!(TypeError, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{found}' object")
}

impl GetSet {
    pub fn describe(&self) -> String {
        let owner = self.getter.owner.map(|owner| text_of(owner.name.get())).unwrap_or_default();
        format!("attribute '{}' of '{owner}' objects", text_of(self.getter.name))
    }
}
