//! The methods of the descriptors behind `__slots__` and the attributes of built-in types.

use minipy_core::containers::dict::Dict;
use minipy_core::objects::attribute::require;
use minipy_core::objects::builtin::by_attribute;
use minipy_core::objects::descriptor::{GetSet, SlotMember};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::function::Variable;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::{call1, call2};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, error_with, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NONE, new_str, or_none, text_of};
use minipy_core::{error, getter, method};
use tracewright::{Gc, Str, Value, traced};

use crate::objects::class::delete_field;
use crate::objects::module::delete_module_annotations;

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
            (b"__dict__", _) if setter.owner.is_some_and(|owner| owner.is_builtin) => {
                Err(type_error("cannot delete __dict__"))
            }
            (b"__dict__", _) => set_computed(attribute, object, Value::object(Dict::new())),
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
            (b"f_trace", family::FRAME) => set_computed(attribute, object, NONE),
            (_, family::FRAME) => Err(error!(AttributeError, "cannot delete attribute")),
            (_, family::EXCEPTION) => Err(error!(TypeError, "{} may not be deleted", text_of(setter.name))),
            (_, family::CLASS) => {
                let (name, class) =
                    (text_of(setter.name), text_of(from_argument::<Gc<Class>>(object)?.name.get()));
                Err(error!(TypeError, "cannot delete '{name}' attribute of immutable type '{class}'"))
            }
            (_, family) if refuses_as_attribute(family) => {
                Err(error!(AttributeError, "cannot delete {}", attribute.describe()))
            }
            _ => Err(error!(TypeError, "cannot delete {}", attribute.describe())),
        },
    }
}

/// Whether deleting an attribute that must exist is an `AttributeError`. CPython's modules differ in this.
fn refuses_as_attribute(family: u8) -> bool {
    use family::blocks::{DECIMAL, IO, TEXT, XML};
    [IO, DECIMAL, XML, TEXT].iter().any(|block| block.contains(&family))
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
        getter!("__doc__", |attribute: Gc<GetSet>| {
            attribute.getter.docstring().and_then(|entry| entry.text()).map_or(NONE, |text| new_str(&text))
        }),
        getter!("__name__", |attribute: Gc<GetSet>| attribute.getter.name),
        getter!("__qualname__", |attribute: Gc<GetSet>| qualified(
            attribute.getter.owner,
            attribute.getter.name
        )),
        method!("__reduce__()", |attribute: Gc<GetSet>| attribute.getter.reduce()),
        getter!("__objclass__", |attribute: Gc<GetSet>| or_none(attribute.getter.owner)),
    ],
);
