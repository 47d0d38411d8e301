//! `type`: the attributes and methods of classes. `creation.rs` makes new ones.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::Set;
use minipy_core::objects::attribute::{
    Origin, attribute_name, immutable_type, missing_attribute, require, type_attribute,
};
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::class::{classes_in, full_name, own_field};
use minipy_core::objects::descriptor::bind_descriptor;
use minipy_core::objects::dictionaries::class_dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instance_check::{has_instance, has_subclass};
use minipy_core::objects::instantiation::construct;
use minipy_core::objects::layout::{Class, class_of, owner_of, plain, versioned_of};
use minipy_core::protocol::calls::{call_method, call_with, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::docstrings::LazyDoc;
use minipy_core::runtime::docstrings::{self};
use minipy_core::runtime::errors::{PyResult, error_with, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::{Special, special_name, special_of};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, empty_tuple, new_str, or_none, present, text_of, type_name};
use minipy_core::{class_method, constructor, error, getter, method, static_method};
use tracewright::{Args, Gc, Str, Value, intern, traced};

use crate::objects::base::with_field_names;
use crate::objects::creation::new_class;
use crate::objects::mro::{assign_bases, linearise};
use crate::objects::solid::best_base;

/// Checks an assignment that came straight to a descriptor of `type`, and so past `__setattr__`.
pub(super) fn mutable(class: Gc<Class>, attribute: &str) -> PyResult<Gc<Class>> {
    if class.is_builtin { Err(immutable_type(class, intern(attribute))) } else { Ok(class) }
}

fn new_name(class: Gc<Class>, attribute: &str, value: Value) -> PyResult<Gc<Str>> {
    let class = text_of(mutable(class, attribute)?.name.get());
    plain(value).downcast().ok_or_else(|| {
        error!(TypeError, "can only assign string to {class}.{attribute}, not '{}'", type_name(value))
    })
}

/// Refuses surrogates.
pub fn checked_text(text: Gc<Str>) -> PyResult<()> {
    if std::str::from_utf8(text.as_bytes()).is_err() {
        call_method(Value::object(text), "encode", &[])?;
    }
    Ok(())
}

pub(super) fn checked_name(name: Gc<Str>) -> PyResult<Gc<Str>> {
    checked_text(name)?;
    if name.as_bytes().contains(&0) {
        Err(value_error("type name must not contain null characters"))
    } else {
        Ok(name)
    }
}

fn set_field(class: Gc<Class>, attribute: &str, value: Value) -> PyResult<()> {
    mutable(class, attribute).map(|class| class.versioned.set(intern(attribute), value))
}

pub(super) fn delete_field(class: Gc<Class>, name: Gc<Str>) -> PyResult<()> {
    let remove = |name| present(class.versioned.remove(name));
    let mut removed = remove(mutable(class, &text_of(name)).map(|_| name)?);
    if name.as_bytes() == b"__annotations__" {
        removed = removed.or(remove(intern("__annotations_cache__")));
        remove(intern("__annotate_func__"));
    }
    removed.ok_or_else(|| error_with(Exc::AttributeError, Value::object(name)))?;
    if name.as_bytes() == b"__abstractmethods__" {
        class.is_abstract.set(false);
    }
    Ok(())
}

/// The bits of CPython's `tp_flags` that the library tests: immutable, made at run time, a base, abstract.
fn flags_of(class: Gc<Class>) -> i64 {
    i64::from(class.is_builtin) << 8
        | i64::from(!class.is_builtin) << 9
        | i64::from(class.is_subclassable) << 10
        | i64::from(class.is_abstract.get()) << 20
}

fn module_of(class: Gc<Class>) -> PyResult {
    match own_field(class, special_name(Special::Module)) {
        Some(module) if !class.is_builtin || module.is::<Str>() => Ok(module),
        _ if class.is_builtin => Ok(Value::object(intern("builtins"))),
        _ => Err(error!(AttributeError, "__module__")),
    }
}

fn doc_of(class: Gc<Class>) -> PyResult {
    if class.is_builtin {
        return docstrings::class_doc(class);
    }
    own_field(class, special_name(Special::Doc))
        .map_or(Ok(NONE), |doc| bind_descriptor(doc, Value::EMPTY, class))
}

pub(crate) const LAZY_DOC: TypeDef = TypeDef::new(
    "docstring",
    &[method!("__get__(instance, owner=, /)", |this: Gc<LazyDoc>, _instance: Value, _owner: Value| {
        docstrings::class_doc(this.class)
    })],
);

/// The parameters of a built-in type: those of its constructor, or else of its own `__init__`.
fn text_signature_of(class: Gc<Class>) -> PyResult {
    let entry = docstrings::of_class(&class);
    if let Some(constructor) = class.constructor {
        return constructor.text_signature(entry);
    }
    if class == builtin_class(family::INSTANCE) {
        return Ok(new_str("()"));
    }
    let init = own_field(class, special_name(Special::Init)).and_then(Value::downcast::<Builtin>);
    let init = init.filter(|_| class.is_builtin && class.layout != family::EXCEPTION);
    let text = init.map(|init| init.text_signature(entry)).transpose()?;
    let Some(text) = text.and_then(Value::downcast).map(text_of) else { return Ok(NONE) };
    let own = text.trim_start_matches("($self").trim_start_matches(", /").trim_start_matches(", ");
    Ok(if own.starts_with("*args") { NONE } else { new_str(&format!("({own}")) })
}

fn annotations_of(class: Gc<Class>) -> PyResult {
    if class.is_builtin {
        return Err(missing_attribute(Value::object(class), intern("__annotations__")));
    }
    let own = |name| own_field(class, intern(name));
    if let Some(known) = own("__annotations__").or_else(|| own("__annotations_cache__")) {
        return bind_descriptor(known, Value::EMPTY, class);
    }
    let annotations = match annotate_of(class)? {
        annotate if annotate == NONE => Value::object(Dict::new()),
        annotate => call1(annotate, Value::int(1))?,
    };
    set_field(class, "__annotations_cache__", annotations).and(Ok(annotations))
}

fn annotate_of(class: Gc<Class>) -> PyResult {
    if class.is_builtin {
        return Err(missing_attribute(Value::object(class), intern("__annotate__")));
    }
    let own = |name| own_field(class, intern(name));
    let annotate = own("__annotate__").or_else(|| own("__annotate_func__"));
    annotate.map_or(Ok(NONE), |annotate| bind_descriptor(annotate, Value::EMPTY, class))
}

fn set_annotate(class: Gc<Class>, annotate: Value) -> PyResult<()> {
    set_field(class, "__annotate_func__", annotate)?;
    if annotate != NONE {
        class.versioned.remove(intern("__annotations_cache__"));
    }
    Ok(())
}

fn abstract_methods(class: Gc<Class>) -> PyResult {
    own_field(class, intern("__abstractmethods__"))
        .filter(|_| !class.is_builtin)
        .ok_or_else(|| error!(AttributeError, "__abstractmethods__"))
}

fn set_abstract_methods(class: Gc<Class>, methods: Value) -> PyResult<()> {
    let is_abstract = truth(methods)?;
    set_field(class, "__abstractmethods__", methods).map(|()| class.is_abstract.set(is_abstract))
}

/// The live classes that name this one as a base, oldest first.
pub(super) fn subclasses(class: Gc<Class>) -> impl Iterator<Item = Gc<Class>> {
    let descendants = class.versioned.descendants().iter().map(owner_of);
    descendants.filter(move |descendant| {
        !descendant.mro.get().is_empty() && classes_in(descendant.bases.get()).any(|base| base == class)
    })
}

fn list_of(classes: impl Iterator<Item = Gc<Class>>) -> Gc<List> {
    let list = List::new();
    classes.for_each(|class| list.push(Value::object(class)));
    list
}

#[traced]
fn type_of(object: Value) -> Gc<Class> {
    class_of(object)
}

fn call_type(first: Value, rest: Args, keywords: Keywords) -> PyResult {
    match rest.len() {
        0 if keywords.is_empty() => Ok(Value::object(class_of(first))),
        0 => Err(type_error("type() takes no keyword arguments")),
        2 => Args::with(&[first, rest.get(0), rest.get(1)], |args| {
            let class = new_class(builtin_class(family::CLASS), args, keywords)?;
            if class.is::<Class>() {
                let init = special_of(versioned_of(class), Special::Init);
                call_with(bind_descriptor(init, class, class_of(class))?, args, keywords)?;
            }
            Ok(class)
        }),
        _ => Err(type_error("type() takes 1 or 3 arguments")),
    }
}

fn init_class(_class: Gc<Class>, args: Args) -> PyResult<()> {
    if matches!(args.len(), 1 | 3) {
        Ok(())
    } else {
        Err(type_error("type.__init__() takes 1 or 3 arguments"))
    }
}

#[traced]
fn get_from_class(class: Gc<Class>, name: Value) -> PyResult {
    let name = attribute_name(name)?;
    require(type_attribute(class, name, Origin::Computed)?, Value::object(class), name)
}

pub(crate) const TYPE: TypeDef = TypeDef::new(
    "type",
    &[
        constructor!("type(object, /, *args, **kwargs)", call_type, traced type_of(object)).overloaded(),
        static_method!("__new__(cls, /, *args, **kwargs)", new_class).role(Role::TypeNew),
        method!("__init__(*args, **kwargs)", init_class),
        method!("__call__(*args, **kwargs)", construct).role(Role::TypeCall),
        method!("__getattribute__(name, /)", traced get_from_class(class, name)).role(Role::TypeGetAttribute),
        method!("__instancecheck__(instance, /)", traced has_instance(class, value)),
        method!("__subclasscheck__(subclass, /)", traced has_subclass(class, value)),
        method!("__repr__()", |class: Gc<Class>| format!("<class '{}'>", full_name(class))),
        method!("__dir__()", |class: Value| with_field_names(Set::new(), class)),
        method!("__subclasses__()", |class: Gc<Class>| list_of(subclasses(class))),
        method!("mro()", |class: Gc<Class>| linearise(class).map(|order| list_of(classes_in(order)))),
        class_method!("__prepare__(*args, **kwargs)", |_: Gc<Class>| Dict::new()),
        getter!("__name__", traced name_of(class), |class: Gc<Class>, name: Value| {
            new_name(class, "__name__", name).and_then(checked_name).map(|name| class.name.set(name))
        }),
        getter!(
            "__qualname__",
            |class: Gc<Class>| class.qualified_name.get(),
            |class: Gc<Class>, name: Value| {
                new_name(class, "__qualname__", name).map(|name| class.qualified_name.set(name))
            }
        ),
        getter!("__module__", module_of, |class: Gc<Class>, name: Value| set_field(
            class,
            "__module__",
            name
        )),
        getter!("__doc__", doc_of, |class: Gc<Class>, doc: Value| set_field(class, "__doc__", doc)),
        getter!("__annotations__", annotations_of, |class: Gc<Class>, annotations: Value| {
            let is_explicit = own_field(class, intern("__annotations__")).is_some();
            set_field(
                class,
                if is_explicit { "__annotations__" } else { "__annotations_cache__" },
                annotations,
            )?;
            ["__annotate_func__", "__annotate__"]
                .into_iter()
                .for_each(|name| _ = class.versioned.remove(intern(name)));
            PyResult::Ok(())
        }),
        getter!("__annotate__", annotate_of, set_annotate),
        getter!(
            "__type_params__",
            |class: Gc<Class>| {
                let own = own_field(class, intern("__type_params__")).filter(|_| !class.is_builtin);
                own.unwrap_or(Value::object(empty_tuple()))
            },
            |class: Gc<Class>, parameters: Value| set_field(class, "__type_params__", parameters)
        ),
        getter!("__abstractmethods__", abstract_methods, set_abstract_methods),
        getter!("__bases__", |class: Gc<Class>| class.bases.get(), assign_bases),
        getter!("__base__", |class: Gc<Class>| or_none(best_base(class.bases.get()).ok())),
        getter!("__flags__", flags_of),
        getter!("__text_signature__", text_signature_of),
        getter!("__mro__", |class: Gc<Class>| class.mro.get()),
        getter!("__dict__", class_dict),
    ],
)
.subclassable()
.public();

#[traced]
fn name_of(class: Gc<Class>) -> Gc<Str> {
    class.name.get()
}
