//! How objects are laid out, and how to get from a value to its class and its attributes.
//!
//! Attributes always live in an [`Instance`]. Objects of other layouts that have a `__dict__` own one.

use tracewright::object::{Attributes, Class as VersionedClass, Map, Namespace};
use tracewright::{Gc, Mut, Object, Quasi, Str, Value, elidable, new, specialise, traced};

use crate::objects::builtin::{Builtin, callable_family};
use crate::objects::decorators::{ClassMethod, StaticMethod};
use crate::objects::exception::Exception;
use crate::objects::function::Function;
use crate::objects::instantiation::watched;
use crate::runtime::declare::AdvanceFn;
use crate::runtime::family;
use crate::runtime::state::builtin_class;
use crate::runtime::values::{ELLIPSIS, NONE, NOT_IMPLEMENTED, Tuple, present};

/// A type object.
#[derive(Object)]
#[object(family = family::CLASS)]
pub struct Class {
    /// Its fields, and the maps of its instances.
    pub versioned: Gc<VersionedClass>,
    /// The `versioned` of its metaclass.
    pub meta: Quasi<Gc<VersionedClass>>,
    pub name: Mut<Gc<Str>>,
    pub qualified_name: Mut<Gc<Str>>,
    pub bases: Mut<Tuple>,
    pub mro: Mut<Tuple>,
    /// The family of its instances, or of the values that they wrap if they are [`Derived`].
    pub layout: u8,
    /// What its own `__slots__` adds.
    pub slot_names: Tuple,
    pub has_dict: bool,
    /// It is declared in Rust, and cannot be changed.
    pub is_builtin: bool,
    pub is_subclassable: bool,
    /// It has abstract methods.
    pub is_abstract: Quasi<bool>,
    /// What calling a built-in type does. Subclasses have none.
    pub constructor: Option<Gc<Builtin>>,
    /// Steps a built-in iterator. Subclasses have none.
    pub advance: Option<AdvanceFn>,
    /// The next item of a built-in stream, if that needs no reading. Subclasses have none.
    pub held_item: Option<AdvanceFn>,
}

/// An instance of `object` or of a class that derives from no other built-in type.
#[derive(Object)]
#[object(family = family::INSTANCE)]
pub struct Instance {
    pub attributes: Attributes,
}

/// An instance of a subclass of a built-in type.
#[derive(Object)]
#[object(family = family::DERIVED)]
pub struct Derived {
    /// A value of exactly the built-in type.
    pub base: Value,
    pub instance: Gc<Instance>,
}

#[derive(Object)]
#[object(family = family::MODULE)]
pub struct Module {
    pub namespace: Gc<Namespace>,
    /// `module`, until `__class__` is assigned.
    pub class: Quasi<Gc<VersionedClass>>,
}

#[traced]
#[inline]
pub fn new_instance(class: Gc<Class>) -> Gc<Instance> {
    new!(Instance { attributes: class.versioned.root() })
}

/// An instance of `class` that wraps `base`.
#[traced]
pub fn derive_from(class: Gc<Class>, base: Value) -> Value {
    watched(Value::object(new!(Derived { base: base, instance: new_instance(class) })))
}

/// The built-in value that an instance of a subclass wraps. Other values stay as they are.
#[traced]
#[inline(always)]
pub fn plain(value: Value) -> Value {
    match value.downcast::<Derived>() {
        Some(derived) => derived.base,
        None => value,
    }
}

/// Where the object keeps its attributes, if it has any yet.
#[traced]
#[inline]
pub fn instance_part(value: Value) -> Option<Gc<Instance>> {
    if let Some(instance) = value.downcast::<Instance>() {
        Some(instance)
    } else if let Some(derived) = value.downcast::<Derived>() {
        Some(derived.instance)
    } else if let Some(exception) = value.downcast::<Exception>() {
        exception.instance.get()
    } else if let Some(function) = value.downcast::<Function>() {
        function.instance.get()
    } else {
        match value.family() {
            family::CLASS_METHOD => value.downcast::<ClassMethod>()?.instance.get(),
            family::STATIC_METHOD => value.downcast::<StaticMethod>()?.instance.get(),
            _ => None,
        }
    }
}

/// Where the object keeps its attributes, unless its layout has no room for any.
#[traced]
pub(super) fn ensure_instance_part(value: Value) -> Option<Gc<Instance>> {
    if let Some(instance) = instance_part(value) {
        return Some(instance);
    }
    if let Some(exception) = value.downcast::<Exception>() {
        exception.instance.set(Some(new_instance(exception.class.get())));
    } else if let Some(function) = value.downcast::<Function>() {
        function.instance.set(Some(new_instance(builtin_class(family::FUNCTION))));
    } else if let Some(method) = value.downcast::<ClassMethod>() {
        method.instance.set(Some(new_instance(builtin_class(family::CLASS_METHOD))));
    } else if let Some(method) = value.downcast::<StaticMethod>() {
        method.instance.set(Some(new_instance(builtin_class(family::STATIC_METHOD))));
    }
    instance_part(value)
}

/// The family whose class a value has, where the object does not name its class itself.
#[traced]
#[inline(always)]
fn class_family(value: Value) -> u8 {
    match value.family() {
        family::SPECIAL => special_family(value),
        family::BUILTIN | family::BOUND_METHOD => callable_family(value),
        family => family,
    }
}

#[traced]
#[inline]
fn special_family(value: Value) -> u8 {
    if value == NONE {
        family::NONE_TYPE
    } else if value == NOT_IMPLEMENTED {
        family::NOT_IMPLEMENTED_TYPE
    } else if value == ELLIPSIS {
        family::ELLIPSIS_TYPE
    } else {
        family::BOOL
    }
}

/// The fields of the value's class. In a trace it is a constant, unless the place sees many classes.
#[traced]
#[inline(always)]
pub fn versioned_of(value: Value) -> Gc<VersionedClass> {
    if let Some(instance) = value.downcast::<Instance>() {
        instance.attributes.class()
    } else if has_class_of_family(value.family()) {
        builtin_class(value.family()).versioned
    } else {
        versioned_of_other(value)
    }
}

#[traced]
#[inline(always)]
fn has_class_of_family(family: u8) -> bool {
    !matches!(
        family,
        family::DERIVED
            | family::EXCEPTION
            | family::CLASS
            | family::MODULE
            | family::SPECIAL
            | family::BUILTIN
            | family::BOUND_METHOD
    )
}

#[traced]
#[inline(never)]
fn versioned_of_other(value: Value) -> Gc<VersionedClass> {
    if let Some(derived) = value.downcast::<Derived>() {
        derived.instance.attributes.class()
    } else if let Some(exception) = value.downcast::<Exception>() {
        prefer_constant(exception.class.get()).versioned
    } else if let Some(class) = value.downcast::<Class>() {
        prefer_constant(class.meta.get())
    } else if let Some(module) = value.downcast::<Module>() {
        prefer_constant(prefer_constant(module).class.get())
    } else {
        builtin_class(class_family(value)).versioned
    }
}

/// The map that inline caches know the value by.
#[traced]
#[inline]
pub(super) fn map_of(value: Value) -> Gc<Map> {
    match instance_part(value) {
        Some(instance) => instance.attributes.map(),
        None => versioned_of(value).root(),
    }
}

/// The object, as a constant of the trace unless the place sees many.
#[traced]
#[inline(always)]
pub fn prefer_constant<T: Object>(object: Gc<T>) -> Gc<T> {
    specialise(object).unwrap_or(object)
}

#[traced]
#[inline]
pub fn owner_of(versioned: Gc<VersionedClass>) -> Gc<Class> {
    versioned.owner().downcast::<Class>().expect("a type object owns every class")
}

#[traced]
#[inline]
pub fn class_of(value: Value) -> Gc<Class> {
    owner_of(versioned_of(value))
}

/// Whether the value's real class inherits from `class`. It runs no hooks.
#[traced]
#[inline]
pub fn is_instance(value: Value, class: Gc<Class>) -> bool {
    versioned_of(value).inherits(class.versioned)
}

#[traced]
#[inline]
pub fn is_subclass(class: Gc<Class>, base: Gc<Class>) -> bool {
    class.versioned.inherits(base.versioned)
}

/// A field that few objects of a type ever set, such as a function's new `__name__`.
#[traced]
pub fn rare_field(object: Value, name: &'static str) -> Option<Value> {
    present(instance_part(object)?.attributes.get_hidden(rare_key(name)))
}

#[traced]
pub fn set_rare_field(object: Value, name: &'static str, value: Value) {
    let instance = ensure_instance_part(object).expect("the type has attributes");
    instance.attributes.set_hidden(rare_key(name), value);
}

/// The key under which a rare field is stored among the attributes. It is the name's hash, since a string would show
/// in `__dict__`. The few names in use have distinct hashes.
#[elidable]
#[inline]
pub(super) fn rare_key(name: &'static str) -> Value {
    Value::int(Str::hash_of(name.as_bytes()) as i64)
}

/// A writable attribute kept in a [`rare_field`], with a function that gives its value until it is set.
#[macro_export]
macro_rules! rare_attribute {
    ($name:literal, $type:ty, $default:expr) => {
        $crate::getter!(
            $name,
            |this: ::tracewright::Gc<$type>| match $crate::objects::layout::rare_field(
                ::tracewright::Value::object(this),
                $name
            ) {
                Some(value) => Ok(value),
                None => $crate::runtime::convert::NativeOutcome::finish(($default)(this)),
            },
            |this: ::tracewright::Value, value: ::tracewright::Value| $crate::objects::layout::set_rare_field(
                this, $name, value
            )
        )
    };
}
