//! The methods of `property`, `classmethod` and `staticmethod`.

use minipy_core::objects::attribute::{attribute_name, get_attribute, missing_attribute, set_attribute};
use minipy_core::objects::decorators::{ClassMethod, Property, StaticMethod};
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::function::bind;
use minipy_core::objects::layout::{Class, class_of, derive_from, plain};
use minipy_core::protocol::calls::{call, call_with, call1, call2, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::{Special, special_name};
use minipy_core::runtime::values::{NONE, present, repr_text};
use minipy_core::{error, getter, method, static_method};
use tracewright::{Args, Gc, Object, Str, Value, intern, new, traced};

fn new_property() -> Gc<Property> {
    new!(Property { getter: NONE, setter: NONE, deleter: NONE, doc: Value::EMPTY, name: Value::EMPTY })
}

fn init_property(this: Value, getter: Value, setter: Value, deleter: Value, doc: Value) -> PyResult<()> {
    let property: Gc<Property> = from_argument(this)?;
    for (field, function) in
        [(&property.getter, getter), (&property.setter, setter), (&property.deleter, deleter)]
    {
        field.set(present(function).unwrap_or(NONE));
    }
    property.doc.set(if doc == NONE { Value::EMPTY } else { doc });
    // A subclass's own `__doc__` would hide the one that `property` computes.
    let shown = if class_of(this).is_builtin { None } else { Some(property.doc()?) };
    if let Some(shown) =
        shown.filter(|&shown| class_of(this).has_dict || shown != NONE && property.doc.get().is_empty())
    {
        set_attribute(this, special_name(Special::Doc), shown)?;
    }
    Ok(())
}

/// A property of the same class, with one accessor replaced.
fn copy_property(this: Value, which: usize, function: Value) -> PyResult {
    let property: Gc<Property> = from_argument(this)?;
    let mut accessors = property.accessors();
    if function != NONE {
        accessors[which] = function;
    }
    let [getter, setter, deleter] = accessors;
    let doc = present(property.doc.get()).unwrap_or(NONE);
    let copy = call(Value::object(class_of(this)), &[getter, setter, deleter, doc])?;
    if let Some(copy) = plain(copy).downcast::<Property>() {
        copy.name.set(property.name.get());
    }
    Ok(copy)
}

#[traced]
fn get_property(this: Value, object: Value, _owner: Value) -> PyResult {
    let property: Gc<Property> = from_argument(this)?;
    if object == NONE { Ok(this) } else { property.value_of(object) }
}

#[traced]
fn set_property(property: Gc<Property>, object: Value, value: Value) -> PyResult<()> {
    call2(property.accessor(property.setter.get(), "setter", object)?, object, value)?;
    Ok(())
}

fn delete_property(property: Gc<Property>, object: Value) -> PyResult<()> {
    call1(property.accessor(property.deleter.get(), "deleter", object)?, object).map(drop)
}

fn is_abstract(function: Value) -> PyResult<bool> {
    optional_attribute(function, "__isabstractmethod__")?.map_or(Ok(false), truth)
}

pub(crate) const PROPERTY: TypeDef = TypeDef::new(
    "property",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| dress(class, new_property())),
        method!("__init__(fget=, fset=, fdel=, doc=)", init_property),
        method!("__get__(instance, owner=, /)", traced get_property(this, object, owner)),
        method!("__set__(instance, value, /)", traced set_property(property, object, value)),
        method!("__delete__(instance, /)", delete_property),
        method!("__set_name__(*args)", |this: Gc<Property>, args: Args| match args.as_slice() {
            &[_, name] => {
                this.name.set(name);
                Ok(())
            }
            _ => Err(error!(
                TypeError,
                "__set_name__() takes 2 positional arguments but {} were given",
                args.len()
            )),
        }),
        method!("getter(function, /)", |this: Value, function: Value| copy_property(this, 0, function)),
        method!("setter(function, /)", |this: Value, function: Value| copy_property(this, 1, function)),
        method!("deleter(function, /)", |this: Value, function: Value| copy_property(this, 2, function)),
        getter!("fget", |this: Gc<Property>| this.getter.get()),
        getter!("fset", |this: Gc<Property>| this.setter.get()),
        getter!("fdel", |this: Gc<Property>| this.deleter.get()),
        getter!("__doc__", |this: Gc<Property>| this.doc(), |this: Gc<Property>, doc: Value| this
            .doc
            .set(doc)),
        getter!("__name__", |this: Gc<Property>| this.name(), |this: Gc<Property>, name: Value| this
            .name
            .set(name)),
        getter!("__isabstractmethod__", |this: Gc<Property>| {
            this.accessors()
                .into_iter()
                .try_fold(false, |any, function| PyResult::Ok(any || is_abstract(function)?))
        }),
    ],
)
.subclassable()
.public();

/// A value of a built-in type, as an instance of that type or of the subclass `class`.
pub(super) fn dress<T: Object>(class: Gc<Class>, base: Gc<T>) -> Value {
    if class.is_builtin { Value::object(base) } else { derive_from(class, Value::object(base)) }
}

#[traced]
fn get_class_method(method: Gc<ClassMethod>, object: Value, owner: Value) -> Value {
    let class = if owner.is_empty() || owner == NONE { Value::object(class_of(object)) } else { owner };
    bind(method.function.get(), class)
}

#[traced]
fn get_static_method(method: Gc<StaticMethod>, _object: Value, _owner: Value) -> Value {
    method.function.get()
}

fn copy_identity(wrapper: Value, function: Value) -> PyResult<()> {
    for name in ["__module__", "__name__", "__qualname__", "__doc__"] {
        if let Some(value) = optional_attribute(function, name)? {
            set_attribute(wrapper, intern(name), value)?;
        }
    }
    Ok(())
}

/// Annotations are read on demand, and so are the names of the wrappers that the VM makes itself.
fn forward(wrapper: Value, function: Value, name: Gc<Str>) -> PyResult {
    match name.as_bytes() {
        b"__name__" | b"__qualname__" | b"__annotations__" | b"__annotate__" => get_attribute(function, name),
        _ => Err(missing_attribute(wrapper, name)),
    }
}

macro_rules! wrapper_type {
    ($name:literal, $type:ident, $($row:expr),*) => {
        TypeDef::new(
            $name,
            &[
                static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| {
                    dress(class, new!($type { function: NONE, instance: None }))
                }),
                method!("__init__(function, /)", |this: Value, function: Value| {
                    from_argument::<Gc<$type>>(this)?.function.set(function);
                    copy_identity(this, function)
                }),
                method!("__getattr__(name, /)", |this: Gc<$type>, name: Value| {
                    forward(Value::object(this), this.function.get(), attribute_name(name)?)
                }),
                method!("__repr__()", |this: Gc<$type>| {
                    repr_text(this.function.get()).map(|function| format!("<{}({function})>", $name))
                }),
                getter!("__dict__", instance_dict, replace_instance_dict),
                getter!("__func__", |this: Gc<$type>| this.function.get()),
                getter!("__wrapped__", |this: Gc<$type>| this.function.get()),
                getter!("__isabstractmethod__", |this: Gc<$type>| is_abstract(this.function.get())),
                $($row),*
            ],
        )
        .subclassable()
        .public()
    };
}

pub(crate) const CLASS_METHOD: TypeDef = wrapper_type!(
    "classmethod",
    ClassMethod,
    method!("__get__(instance, owner=, /)", traced get_class_method(method, object, owner))
);

pub(crate) const STATIC_METHOD: TypeDef = wrapper_type!(
    "staticmethod",
    StaticMethod,
    method!("__get__(instance, owner=, /)", traced get_static_method(method, object, owner)),
    method!("__call__(*args, **kwargs)", |this: Gc<StaticMethod>, args: Args, keywords: Keywords| {
        call_with(this.function.get(), args, keywords)
    })
);
