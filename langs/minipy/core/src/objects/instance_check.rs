//! `isinstance` and `issubclass`, with their hooks.

use tracewright::object::Class as VersionedClass;
use tracewright::{Frozen, Gc, Traced, Value, opaque, traced};

use crate::objects::attribute::find_attribute;
use crate::objects::builtin::role_of;
use crate::objects::descriptor::GetSet;
use crate::objects::layout::{Class, Derived, is_subclass, owner_of, plain, prefer_constant, versioned_of};
use crate::protocol::calls::{call_special1, optional_attribute};
use crate::protocol::comparisons::truth;
use crate::runtime::declare::Role;
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::family;
use crate::runtime::recursion::guard_recursion;
use crate::runtime::special::{Special, special_name, special_of};
use crate::runtime::state::builtin_class;
use crate::runtime::values::{Tuple, empty_tuple, present};

/// Tuples of classes up to this long are unrolled in traces.
const UNROLLED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
enum Check {
    Instance,
    Subclass,
}

/// `isinstance(value, classinfo)`
#[traced]
#[inline]
pub fn check_instance(value: Value, classinfo: Value) -> PyResult<bool> {
    check(Check::Instance, value, classinfo)
}

/// `issubclass(value, classinfo)`
#[traced]
#[inline]
pub fn check_subclass(value: Value, classinfo: Value) -> PyResult<bool> {
    check(Check::Subclass, value, classinfo)
}

#[traced]
#[inline]
fn check(kind: Check, value: Value, classinfo: Value) -> PyResult<bool> {
    if let Some(class) = classinfo.downcast::<Class>() {
        return check_class(kind, value, prefer_constant(class));
    }
    if let Some(classes) = classinfo.downcast::<Frozen<Value>>()
        && classes.len() <= UNROLLED
    {
        return check_few(kind, value, classes);
    }
    check_generally(kind, value, classinfo)
}

#[traced(unroll)]
fn check_few(kind: Check, value: Value, classes: Tuple) -> PyResult<bool> {
    for index in 0..classes.len() {
        let item = classes.get(index);
        let holds = match item.downcast::<Class>() {
            Some(class) => check_class(kind, value, prefer_constant(class))?,
            None => check_generally(kind, value, item)?,
        };
        if holds {
            return Ok(true);
        }
    }
    Ok(false)
}

#[traced]
fn check_class(kind: Check, value: Value, class: Gc<Class>) -> PyResult<bool> {
    if class.meta.get() == builtin_class(family::CLASS).versioned {
        return if kind == Check::Instance { has_instance(class, value) } else { has_subclass(class, value) };
    }
    if kind == Check::Instance && versioned_of(value) == class.versioned {
        return Ok(true);
    }
    check_by_hook(kind, value, Value::object(class))
}

#[traced]
fn check_by_hook(kind: Check, value: Value, classinfo: Value) -> PyResult<bool> {
    let hook = if kind == Check::Instance { Special::InstanceCheck } else { Special::SubclassCheck };
    match call_special1(classinfo, hook, value)? {
        Some(answer) => truth(answer),
        None => check_by_bases(kind, value, classinfo),
    }
}

/// Any object with a tuple of `__bases__` may stand for a class.
#[opaque]
#[cold]
fn check_by_bases(kind: Check, value: Value, class: Value) -> PyResult<bool> {
    if kind == Check::Subclass && claimed_bases(value)?.is_none() {
        return Err(type_error("issubclass() arg 1 must be a class"));
    }
    if claimed_bases(class)?.is_none() {
        return Err(type_error(match kind {
            Check::Instance => "isinstance() arg 2 must be a type, a tuple of types, or a union",
            Check::Subclass => "issubclass() arg 2 must be a class, a tuple of classes, or a union",
        }));
    }
    let derived =
        if kind == Check::Instance { find_attribute(value, special_name(Special::Class))? } else { value };
    present(derived).map_or(Ok(false), |derived| claims_to_derive(derived, class))
}

fn claimed_bases(class: Value) -> PyResult<Option<Tuple>> {
    Ok(optional_attribute(class, "__bases__")?.and_then(|bases| plain(bases).downcast()))
}

fn claims_to_derive(derived: Value, class: Value) -> PyResult<bool> {
    if derived == class {
        return Ok(true);
    }
    for base in claimed_bases(derived)?.unwrap_or_else(empty_tuple).iter() {
        if guard_recursion(|| claims_to_derive(base, class))? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[opaque]
fn check_generally(kind: Check, value: Value, classinfo: Value) -> PyResult<bool> {
    match plain(classinfo).downcast::<Frozen<Value>>() {
        Some(classes) => guard_recursion(|| check_few(kind, value, classes)),
        None => check_by_hook(kind, value, classinfo),
    }
}

/// `type.__instancecheck__`: the value's real class will do, and so will the one that it claims.
#[traced]
pub fn has_instance(class: Gc<Class>, value: Value) -> PyResult<bool> {
    let real = versioned_of(value);
    if real == class.versioned || real.inherits(class.versioned) {
        return Ok(true);
    }
    // Of the built-in types, only weak proxies claim another class, and they are `Derived`.
    if owner_of(real).is_builtin && !value.is::<Derived>() || !may_claim_a_class(real) {
        return Ok(false);
    }
    Ok(match find_attribute(value, special_name(Special::Class))?.downcast::<Class>() {
        Some(claimed) => is_subclass(claimed, class),
        None => false,
    })
}

#[traced]
#[inline]
fn may_claim_a_class(real: Gc<VersionedClass>) -> bool {
    role_of(special_of(real, Special::GetAttribute)) == Role::Ordinary
        || !special_of(real, Special::Class).is::<GetSet>()
}

/// `type.__subclasscheck__`
#[traced]
pub fn has_subclass(class: Gc<Class>, value: Value) -> PyResult<bool> {
    match value.downcast::<Class>() {
        Some(subclass) => Ok(is_subclass(prefer_constant(subclass), class)),
        None => check_by_bases(Check::Subclass, value, Value::object(class)),
    }
}
