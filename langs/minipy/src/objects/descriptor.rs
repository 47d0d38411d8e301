//! The descriptor protocol, and the descriptors behind `__slots__` and the attributes of built-in types.

use crate::prelude::*;

/// One name of a class's `__slots__`.
#[derive(Object)]
#[object(family = family::MEMBER)]
pub(crate) struct SlotMember {
    pub name: Gc<Str>,
    pub owner: Gc<Class>,
    /// The hidden key of its value: its position among all the members of the class, inherited ones first.
    pub key: Value,
}

/// An attribute that is computed in Rust.
#[derive(Object)]
#[object(family = family::GET_SET)]
pub(crate) struct GetSet {
    pub getter: Gc<Builtin>,
    pub setter: Option<Gc<Builtin>>,
}

/// Whether reading this field through an instance only passes the instance as a first argument.
#[traced]
#[inline]
pub(crate) fn binds_as_method(field: Value) -> bool {
    match field.downcast::<Builtin>() {
        Some(builtin) => builtin.kind == MemberKind::Method,
        None => field.is::<Function>(),
    }
}

/// The field's `__get__`, `__set__` or `__delete__`, or empty.
#[traced]
#[inline]
pub(crate) fn descriptor_method(field: Value, method: Special) -> Value {
    if is_plain_data(field) || field.is_empty() {
        Value::EMPTY
    } else {
        versioned_of(field).lookup(special_name(method))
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
pub(crate) fn is_data_descriptor(field: Value) -> bool {
    if field.is::<Function>() {
        return false;
    }
    !descriptor_method(field, Special::Set).is_empty()
        || !descriptor_method(field, Special::Delete).is_empty()
}

/// Whether reading this field takes precedence over an instance's own attribute.
#[traced]
#[inline]
pub(crate) fn overrides_own(field: Value) -> bool {
    is_data_descriptor(field) && !descriptor_method(field, Special::Get).is_empty()
}

/// What a field of `class` gives when it is read through `object`, or through the class if that is empty.
#[traced]
pub(crate) fn bind_descriptor(field: Value, object: Value, class: Gc<Class>) -> PyResult {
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
pub(crate) fn change_through_descriptor(field: Value, object: Value, value: Value) -> PyResult<()> {
    let special = if value.is_empty() { Special::Delete } else { Special::Set };
    let Some(method) = present(descriptor_method(field, special)) else {
        return Err(error_with(Exc::AttributeError, Value::object(special_name(special))));
    };
    call_unbound(method, field, object, value)?;
    Ok(())
}

#[traced]
impl SlotMember {
    fn holder(&self, object: Value) -> PyResult<Gc<Instance>> {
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

#[traced]
fn get_member(member: Gc<SlotMember>, object: Value, _owner: Value) -> PyResult {
    if object == NONE {
        return Ok(Value::object(member));
    }
    require(member.holder(object)?.attributes.get_hidden(member.key), object, member.name)
}

#[traced]
fn set_member(member: Gc<SlotMember>, object: Value, value: Value) -> PyResult<()> {
    member.holder(object)?.attributes.set_hidden(member.key, value);
    Ok(())
}

fn delete_member(member: Gc<SlotMember>, object: Value) -> PyResult<()> {
    if member.holder(object)?.attributes.get_hidden(member.key).is_empty() {
        return Err(error_with(Exc::AttributeError, Value::object(member.name)));
    }
    set_member(member, object, Value::EMPTY)
}

pub(crate) const MEMBER: TypeDef = TypeDef::new(
    "member_descriptor",
    &[
        method!("__get__(instance, owner=, /)", traced get_member(member, object, owner)),
        method!("__set__(instance, value, /)", traced set_member(member, object, value)),
        method!("__delete__(instance, /)", delete_member),
        method!("__repr__()", |member: Gc<SlotMember>| {
            format!("<member '{}' of '{}' objects>", text_of(member.name), text_of(member.owner.name.get()))
        }),
        getter!("__name__", |member: Gc<SlotMember>| member.name),
        getter!("__qualname__", |member: Gc<SlotMember>| qualified(Some(member.owner), member.name)),
        method!("__reduce__()", |it: Gc<SlotMember>| by_attribute(
            Value::object(it.owner),
            Value::object(it.name)
        )),
        getter!("__objclass__", |member: Gc<SlotMember>| member.owner),
    ],
);

impl GetSet {
    fn describe(&self) -> String {
        let owner = self.getter.owner.map(|owner| text_of(owner.name.get())).unwrap_or_default();
        format!("attribute '{}' of '{owner}' objects", text_of(self.getter.name))
    }
}

#[traced]
fn get_computed(attribute: Gc<GetSet>, object: Value, _owner: Value) -> PyResult {
    if object == NONE { Ok(Value::object(attribute)) } else { call1(Value::object(attribute.getter), object) }
}

fn set_computed(attribute: Gc<GetSet>, object: Value, value: Value) -> PyResult {
    // CPython words the error by whether the type stores its attributes or computes them.
    let is_stored = attribute.getter.owner.is_some_and(|owner| {
        matches!(
            owner.layout,
            family::PROPERTY | family::SLICE | family::RANGE | family::COMPLEX | family::SUPER
        )
    });
    match attribute.setter {
        Some(setter) => call2(Value::object(setter), object, value),
        None if is_stored => Err(error!(AttributeError, "readonly attribute")),
        None => Err(error!(AttributeError, "{} is not writable", attribute.describe())),
    }
}

fn delete_computed(attribute: Gc<GetSet>, object: Value) -> PyResult {
    match attribute.setter {
        None => set_computed(attribute, object, NONE),
        Some(setter) => match (setter.name.as_bytes(), plain(object).family()) {
            (b"__dict__", family::FUNCTION | family::EXCEPTION) => Err(type_error("cannot delete __dict__")),
            (b"__dict__", _) => {
                set_computed(attribute, object, Value::object(crate::containers::Dict::new()))
            }
            (b"__annotations__" | b"__abstractmethods__", family::CLASS) => {
                delete_field(from_argument(object)?, setter.name).and(Ok(NONE))
            }
            (b"__annotations__", family::MODULE) => {
                delete_module_annotations(from_argument(object)?).and(Ok(NONE))
            }
            (_, family::VARIABLE) => {
                from_argument(object).map(|cell: Gc<Variable>| cell.set(Value::EMPTY)).and(Ok(NONE))
            }
            (
                b"__defaults__" | b"__kwdefaults__" | b"__annotations__" | b"__doc__" | b"__module__",
                family::FUNCTION,
            ) => set_computed(attribute, object, NONE),
            (name, family::EXCEPTION) if !name.starts_with(b"__") && name != b"args" => {
                set_computed(attribute, object, NONE)
            }
            (_, family::EXCEPTION) => Err(error!(TypeError, "{} may not be deleted", text_of(setter.name))),
            (_, family::CLASS) => {
                let (name, class) =
                    (text_of(setter.name), text_of(from_argument::<Gc<Class>>(object)?.name.get()));
                Err(error!(TypeError, "cannot delete '{name}' attribute of immutable type '{class}'"))
            }
            _ => Err(error!(TypeError, "cannot delete {}", attribute.describe())),
        },
    }
}

fn qualified(owner: Option<Gc<Class>>, name: Gc<Str>) -> String {
    format!(
        "{}.{}",
        owner.map(|owner| text_of(owner.qualified_name.get())).unwrap_or_default(),
        text_of(name)
    )
}

pub(crate) const GET_SET: TypeDef = TypeDef::new(
    "getset_descriptor",
    &[
        method!("__get__(instance, owner=, /)", traced get_computed(attribute, object, owner)),
        method!("__set__(instance, value, /)", set_computed),
        method!("__delete__(instance, /)", delete_computed),
        method!("__repr__()", |attribute: Gc<GetSet>| format!("<{}>", attribute.describe())),
        getter!("__name__", |attribute: Gc<GetSet>| attribute.getter.name),
        getter!("__qualname__", |attribute: Gc<GetSet>| qualified(
            attribute.getter.owner,
            attribute.getter.name
        )),
        getter!("__objclass__", |attribute: Gc<GetSet>| or_none(attribute.getter.owner)),
    ],
);
