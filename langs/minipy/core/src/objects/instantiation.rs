//! Calling a class. In a trace the allocation and `__init__` are inlined, so a temporary object vanishes.

use tracewright::{Args, Frozen, Gc, Value, heap, opaque, specialise, traced};

use crate::error;
use crate::objects::builtin::role_of;
use crate::objects::class::full_name;
use crate::objects::descriptor::bind_descriptor;
use crate::objects::exception::{Exception, new_exception};
use crate::objects::function::Function;
use crate::objects::layout::{Class, new_instance, versioned_of};
use crate::protocol::calls::{
    attribute, call_builtin, invoke_after, invoke_method, lookup_special, with_joined,
};
use crate::protocol::iteration::for_each;
use crate::runtime::declare::Role;
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::signature::Keywords;
use crate::runtime::special::{Special, special_of};
use crate::runtime::state::{builtin_class, vm};
use crate::runtime::values::{NONE, Tuple, repr_text, text_of};
use crate::runtime::{family, resources};

#[traced]
#[inline]
pub(crate) fn call_class(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult {
    match specialise(class) {
        Some(class) => call_known_class(class, args, names),
        None => call_unknown_class(class, args, names),
    }
}

#[opaque]
#[inline]
pub(crate) fn call_unknown_class(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult {
    call_known_class(class, args, names)
}

#[traced]
pub(crate) fn call_known_class(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult {
    let meta = class.meta.get();
    if meta != builtin_class(family::CLASS).versioned {
        let method = special_of(meta, Special::Call);
        if role_of(method) != Role::TypeCall {
            return invoke_method(method, Value::object(class), args, names);
        }
    }
    instantiate(class, args, names)
}

/// The class's `__init__`, if calling the class does no more than pass [`new_plain_instance`] to that function.
#[traced]
#[inline]
pub(crate) fn plain_initialiser(class: Gc<Class>) -> Option<Gc<Function>> {
    let meta = class.meta.get();
    let is_plain = class.layout == family::INSTANCE
        && (meta == builtin_class(family::CLASS).versioned
            || role_of(special_of(meta, Special::Call)) == Role::TypeCall)
        && role_of(special_of(class.versioned, Special::New)) == Role::ObjectNew;
    if is_plain { special_of(class.versioned, Special::Init).downcast::<Function>() } else { None }
}

#[traced]
#[inline]
pub(crate) fn new_plain_instance(class: Gc<Class>) -> PyResult {
    check_concrete(class)?;
    Ok(watched(Value::object(new_instance(class))))
}

/// `type.__call__`.
pub fn construct(class: Gc<Class>, args: Args, keywords: Keywords) -> PyResult {
    with_joined(args, keywords, |args, names| instantiate(class, args, names))
}

#[traced]
#[inline]
fn instantiate(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult {
    if let Some(constructor) = class.constructor {
        return call_builtin(constructor, args, names);
    }
    let new = special_of(class.versioned, Special::New);
    let init = special_of(class.versioned, Special::Init);
    match role_of(new) {
        Role::ObjectNew if class.layout == family::INSTANCE => {
            if !args.is_empty() && role_of(init) == Role::ObjectInit {
                return Err(takes_no_arguments(class));
            }
            initialise(new_plain_instance(class)?, init, args, names)
        }
        Role::ObjectNew if class.is_builtin => Err(cannot_create(class)),
        Role::ExceptionNew if class.layout == family::EXCEPTION && names.is_none() => {
            let exception = watched(Value::object(new_exception(class, Frozen::of(args))));
            if role_of(init) == Role::ExceptionInit {
                Ok(exception)
            } else {
                initialise(exception, init, args, None)
            }
        }
        _ => {
            let maker = bind_descriptor(new, Value::EMPTY, class)?;
            let object = invoke_after(maker, Value::object(class), args, names)?;
            let actual = versioned_of(object);
            if !actual.inherits(class.versioned) {
                return Ok(object);
            }
            // `object.__new__` has already registered the `__del__` of a plain instance.
            let object = if class.layout == family::INSTANCE { object } else { watched(object) };
            initialise(object, special_of(actual, Special::Init), args, names)
        }
    }
}

/// A new object, which will get a call of its `__del__` if it has one.
#[traced]
#[inline]
pub fn watched(object: Value) -> Value {
    if let Some(finaliser) = lookup_special(object, Special::Del) {
        heap::finalise_later(object);
        if resources::is_programs_own(finaliser) {
            vm().holdings.has_new_finaliser.set(true);
        }
    }
    object
}

#[traced]
#[inline]
fn initialise(object: Value, init: Value, args: Args, names: Option<Tuple>) -> PyResult {
    if role_of(init) == Role::ObjectInit {
        return Ok(object);
    }
    initialised(object, invoke_method(init, object, args, names)?)
}

/// What calling a class gives, once `__init__` has given `result`.
#[traced]
#[inline]
pub(crate) fn initialised(object: Value, result: Value) -> PyResult {
    if result == NONE {
        Ok(object)
    } else {
        Err(type_error_about("__init__() should return None, not '{}'", result))
    }
}

#[opaque(writes())]
#[cold]
fn takes_no_arguments(class: Gc<Class>) -> Gc<Exception> {
    error!(TypeError, "{}() takes no arguments", text_of(class.name.get()))
}

#[opaque(writes())]
#[cold]
fn cannot_create(class: Gc<Class>) -> Gc<Exception> {
    error!(TypeError, "cannot create '{}' instances", full_name(class))
}

/// Refuses to instantiate a class whose own `__abstractmethods__` is not empty.
#[traced]
#[inline]
pub fn check_concrete(class: Gc<Class>) -> PyResult<()> {
    if class.is_abstract.get() { Err(abstract_class(class)) } else { Ok(()) }
}

#[opaque]
#[cold]
fn abstract_class(class: Gc<Class>) -> Gc<Exception> {
    let mut names = Vec::new();
    let listed = attribute(Value::object(class), "__abstractmethods__")
        .and_then(|methods| for_each(methods, |name| repr_text(name).map(|name| names.push(name))));
    if let Err(error) = listed {
        return error;
    }
    names.sort();
    let (class, plural) = (text_of(class.name.get()), if names.len() == 1 { "" } else { "s" });
    error!(
        TypeError,
        "Can't instantiate abstract class {class} without an implementation for abstract method{plural} {}",
        names.join(", ")
    )
}
