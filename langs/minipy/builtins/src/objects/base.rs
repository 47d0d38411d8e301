//! `object`, the base of every class.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::reduction::{default_state, reduce_for_old_protocol, reduce_for_protocol};
use minipy_core::containers::set::Set;
use minipy_core::objects::attribute::{
    Origin, attribute_name, change_plainly, find_attribute, object_attribute, require,
};
use minipy_core::objects::builtin::role_of;
use minipy_core::objects::class::{classes_in, fields_of, full_name};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::instantiation::{check_concrete, watched};
use minipy_core::objects::layout::{
    Class, Module, class_of, instance_part, new_instance, plain, prefer_constant, versioned_of,
};
use minipy_core::protocol::calls::{call_special1, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::{repr, to_str};
use minipy_core::protocol::identity::{hash_identity, is_same};
use minipy_core::runtime::catalogue::definition_of;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::{Special, special_name, special_of};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NOT_IMPLEMENTED, TRUE, boolean, present, text_of};
use minipy_core::{class_method, error, getter, method, static_method};
use tracewright::{Args, Gc, Str, Value, opaque, traced};

use crate::containers::sizes::size_in_bytes;
use crate::objects::solid::check_same_layout;

fn overrides(class: Gc<Class>, method: Special, default: Role) -> bool {
    role_of(special_of(class.versioned, method)) != default
}

/// Spare arguments are allowed only if they are meant for an overridden `__init__`.
fn new_object(class: Gc<Class>, args: Args, keywords: Keywords) -> PyResult {
    if args.len() + keywords.len() > 0 {
        if overrides(class, Special::New, Role::ObjectNew) {
            return Err(type_error("object.__new__() takes exactly one argument (the type to instantiate)"));
        }
        if !overrides(class, Special::Init, Role::ObjectInit) {
            return Err(error!(TypeError, "{}() takes no arguments", text_of(class.name.get())));
        }
    }
    blank_object(class)
}

#[traced]
fn blank_object(class: Gc<Class>) -> PyResult {
    let class = prefer_constant(class);
    if class.layout != family::INSTANCE {
        return blank_with_state(class);
    }
    check_concrete(class)?;
    Ok(watched(Value::object(new_instance(class))))
}

#[opaque]
fn blank_with_state(class: Gc<Class>) -> PyResult {
    match definition_of(class.layout).and_then(|definition| definition.blank) {
        Some(blank) => Ok(blank(class)),
        None => Err(unsafe_new(class)),
    }
}

#[cold]
fn unsafe_new(class: Gc<Class>) -> Gc<Exception> {
    let name = text_of(class.name.get());
    if class.is_builtin && !class.is_subclassable && class.constructor.is_none() {
        return error!(TypeError, "cannot create '{name}' instances");
    }
    error!(TypeError, "object.__new__({name}) is not safe, use {name}.__new__()")
}

fn init_object(this: Value, args: Args, keywords: Keywords) -> PyResult<()> {
    let class = class_of(this);
    if args.len() + keywords.len() == 0 {
        return Ok(());
    }
    let name = if overrides(class, Special::Init, Role::ObjectInit) {
        "object".to_owned()
    } else if !overrides(class, Special::New, Role::ObjectNew) {
        text_of(class.name.get())
    } else {
        return Ok(());
    };
    Err(error!(TypeError, "{name}.__init__() takes exactly one argument (the instance to initialize)"))
}

#[traced]
fn do_nothing(_this: Value) {}

#[traced]
fn get_plainly(this: Value, name: Value) -> PyResult {
    let name = attribute_name(name)?;
    require(object_attribute(this, versioned_of(this), name, Origin::Computed)?, this, name)
}

#[traced]
fn set_plainly(this: Value, name: Value, value: Value) -> PyResult<()> {
    change_plainly(this, versioned_of(this), attribute_name(name)?, value, Origin::Computed)
}

fn delete_plainly(this: Value, name: Value) -> PyResult<()> {
    set_plainly(this, name, Value::EMPTY)
}

#[traced]
fn identical(this: Value, other: Value) -> Value {
    if is_same(this, other) { TRUE } else { NOT_IMPLEMENTED }
}

#[traced]
fn not_equal(this: Value, other: Value) -> PyResult {
    let equal = call_special1(this, Special::Eq, other)?.unwrap_or(NOT_IMPLEMENTED);
    if equal == NOT_IMPLEMENTED { Ok(equal) } else { Ok(boolean(!truth(equal)?)) }
}

#[traced]
fn unordered(_this: Value, _other: Value) -> Value {
    NOT_IMPLEMENTED
}

fn describe(this: Value) -> String {
    format!("<{} object at {:#x}>", full_name(class_of(this)), this.identity())
}

fn format_plainly(this: Value, spec: Gc<Str>) -> PyResult<Gc<Str>> {
    if !spec.is_empty() {
        return Err(type_error_about("unsupported format string passed to {}.__format__", this));
    }
    to_str(this)
}

fn init_subclass(class: Gc<Class>, keywords: Keywords) -> PyResult<()> {
    if keywords.is_empty() {
        return Ok(());
    }
    Err(error!(
        TypeError,
        "{}.__init_subclass__() takes no keyword arguments",
        text_of(class.qualified_name.get())
    ))
}

fn list_names(this: Value) -> PyResult {
    let names = Set::new();
    if let Some(own) = present(find_attribute(this, special_name(Special::Dict))?)
        && plain(own).is::<Dict>()
    {
        names.update(own)?;
    }
    with_field_names(names, find_attribute(this, special_name(Special::Class))?)
}

/// A list of `names`, and of the fields of `class` and its ancestors if it is a class.
pub(super) fn with_field_names(names: Gc<Set>, class: Value) -> PyResult {
    for ancestor in class.downcast::<Class>().into_iter().flat_map(|class| classes_in(class.mro.get())) {
        fields_of(ancestor).try_for_each(|(name, _)| names.add(name))?;
    }
    call1(Value::object(builtin_class(family::LIST)), Value::object(names))
}

fn assign_class(this: Value, value: Value) -> PyResult<()> {
    let Some(new) = value.downcast::<Class>() else {
        return Err(type_error_about("__class__ must be set to a class, not '{}' object", value));
    };
    let old = class_of(this);
    if (old.is_builtin || new.is_builtin) && !(old.layout == family::MODULE && new.layout == family::MODULE) {
        return Err(type_error(
            "__class__ assignment only supported for mutable types or ModuleType subclasses",
        ));
    }
    check_same_layout("__class__", old, new)?;
    if let Some(class) = this.downcast::<Class>() {
        class.meta.set(new.versioned);
    }
    if let Some(module) = this.downcast::<Module>() {
        module.class.set(new.versioned);
    }
    if let Some(exception) = this.downcast::<Exception>() {
        exception.class.set(new);
    }
    if let Some(instance) = instance_part(this) {
        instance.attributes.set_class(new.versioned);
    }
    if special_of(old.versioned, Special::Del).is_empty() {
        watched(this);
    }
    Ok(())
}

pub(crate) const OBJECT: TypeDef = TypeDef::new(
    "object",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", new_object, traced blank_object(class))
            .role(Role::ObjectNew),
        method!("__init__(*args, **kwargs)", init_object, traced do_nothing(this)).role(Role::ObjectInit),
        method!("__getattribute__(name, /)", traced get_plainly(this, name)).role(Role::ObjectGetAttribute),
        method!("__setattr__(name, value, /)", traced set_plainly(this, name, value))
            .role(Role::SetAttribute),
        method!("__delattr__(name, /)", delete_plainly).role(Role::DeleteAttribute),
        method!("__eq__(value, /)", traced identical(this, other)),
        method!("__ne__(value, /)", traced not_equal(this, other)),
        method!("__lt__(value, /)", traced unordered(this, other)),
        method!("__le__(value, /)", traced unordered(this, other)),
        method!("__gt__(value, /)", traced unordered(this, other)),
        method!("__ge__(value, /)", traced unordered(this, other)),
        method!("__hash__()", traced hash_identity(this)),
        method!("__repr__()", describe),
        method!("__str__()", repr),
        method!("__format__(format_spec, /)", format_plainly),
        method!("__dir__()", list_names),
        method!("__sizeof__()", size_in_bytes),
        method!("__reduce__()", |this: Value| reduce_for_old_protocol(this, 0)),
        method!("__reduce_ex__(protocol, /)", reduce_for_protocol),
        method!("__getstate__()", default_state),
        class_method!("__init_subclass__(**kwargs)", init_subclass),
        class_method!("__subclasshook__(subclass, /)", |_: Gc<Class>| NOT_IMPLEMENTED),
        getter!("__class__", traced class_of(this), assign_class),
    ],
)
.subclassable()
.public();
