//! The built-in functions that ask about an object's class and attributes.

use minipy_core::function;
use minipy_core::objects::attribute::{
    attribute_name, delete_attribute, find_attribute, get_attribute, set_attribute,
};
use minipy_core::objects::instance_check::{check_instance, check_subclass};
use minipy_core::objects::layout::versioned_of;
use minipy_core::protocol::calls::{call_method, call_unbound, call1, lookup_special};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::present;
use tracewright::{Value, intern, traced};

use crate::objects::creation::build_class;

#[traced]
fn get_or_default(object: Value, name: Value, default: Value) -> PyResult {
    let name = attribute_name(name)?;
    if default.is_empty() {
        return get_attribute(object, name);
    }
    Ok(present(find_attribute(object, name)?).unwrap_or(default))
}

#[traced]
fn has(object: Value, name: Value) -> PyResult<bool> {
    Ok(!find_attribute(object, attribute_name(name)?)?.is_empty())
}

#[traced]
fn set(object: Value, name: Value, value: Value) -> PyResult<()> {
    set_attribute(object, attribute_name(name)?, value)
}

#[traced]
pub(crate) fn is_callable(value: Value) -> bool {
    lookup_special(value, Special::Call).is_some()
}

/// `dir(object)`
pub(super) fn names_of(object: Value) -> PyResult {
    let hook = versioned_of(object).lookup(intern("__dir__"));
    let names = call_unbound(hook, object, Value::EMPTY, Value::EMPTY)?;
    let names = call1(Value::object(builtin_class(family::LIST)), names)?;
    call_method(names, "sort", &[]).and(Ok(names))
}

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("isinstance(obj, class_or_tuple, /)", traced check_instance(value, classinfo)),
    function!("issubclass(cls, class_or_tuple, /)", traced check_subclass(value, classinfo)),
    function!("getattr(object, name, default=, /)", traced get_or_default(object, name, default))
        .overloaded(),
    function!("hasattr(obj, name, /)", traced has(object, name)),
    function!("setattr(obj, name, value, /)", traced set(object, name, value)),
    function!("delattr(obj, name, /)", |object: Value, name: Value| delete_attribute(
        object,
        attribute_name(name)?
    )),
    function!("callable(obj, /)", traced is_callable(value)),
    function!("__build_class__(func, name, /, *bases, **kwds)", build_class),
];
