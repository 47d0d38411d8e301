//! `super`. A method call through it makes no object, and in a trace the method is a constant.

use tracewright::{Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::error;
use crate::objects::attribute::{find_attribute, get_attribute};
use crate::objects::descriptor::binds_as_method;
use crate::objects::layout::{Class, class_of, is_instance, is_subclass, prefer_constant, versioned_of};
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::family;
use crate::runtime::special::{Special, special_name};
use crate::runtime::values::{NONE, text_of, type_name};

#[derive(Object)]
#[object(family = family::SUPER)]
pub struct Super {
    /// The search starts after this class.
    pub start: Mut<Gc<Class>>,
    /// The instance or subclass that attributes bind to. Empty in `super(C)`.
    pub receiver: Mut<Value>,
    /// The class whose order is searched.
    pub searched: Mut<Gc<Class>>,
}

/// `super(class, receiver)`
#[traced]
pub fn new_super(class: Value, receiver: Value) -> PyResult {
    let start = start_class(class)?;
    let receiver = if receiver == NONE { Value::EMPTY } else { receiver };
    let searched = if receiver.is_empty() { start } else { searched_class(start, receiver)? };
    Ok(Value::object(new!(Super { start: start, receiver: receiver, searched: searched })))
}

/// `super(class, receiver).name` as the callee of a call: the callee, and a first argument or empty.
#[traced]
pub(crate) fn load_super_method(class: Value, receiver: Value, name: Gc<Str>) -> PyResult<(Value, Value)> {
    let start = start_class(class)?;
    if receiver != NONE && !receiver.is::<Class>() && is_instance(receiver, start) {
        let field = versioned_of(receiver).lookup_after(start.versioned, name);
        if binds_as_method(field) {
            return Ok((field, receiver));
        }
    }
    Ok((get_attribute(new_super(class, receiver)?, name)?, Value::EMPTY))
}

#[traced]
#[inline]
fn start_class(class: Value) -> PyResult<Gc<Class>> {
    match class.downcast::<Class>() {
        Some(class) => Ok(prefer_constant(class)),
        None => Err(type_error_about("super() argument 1 must be a type, not {}", class)),
    }
}

#[traced]
fn searched_class(start: Gc<Class>, receiver: Value) -> PyResult<Gc<Class>> {
    if let Some(class) = receiver.downcast::<Class>() {
        let class = prefer_constant(class);
        if is_subclass(class, start) {
            return Ok(class);
        }
    }
    let class = class_of(receiver);
    if is_subclass(class, start) { Ok(class) } else { claimed_class(start, receiver) }
}

/// A proxy may claim, through `__class__`, a class that it is not an instance of.
#[opaque]
#[cold]
fn claimed_class(start: Gc<Class>, receiver: Value) -> PyResult<Gc<Class>> {
    let claimed = find_attribute(receiver, special_name(Special::Class))?.downcast::<Class>();
    claimed.filter(|&class| is_subclass(class, start)).ok_or_else(|| {
        let found = match receiver.downcast::<Class>() {
            Some(class) => format!("type {}", text_of(class.name.get())),
            None => format!("instance of {}", type_name(receiver)),
        };
        let start = text_of(start.name.get());
        error!(TypeError, "super(type, obj): obj ({found}) is not an instance or subtype of type ({start}).")
    })
}
