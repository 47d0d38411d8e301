//! The built-in functions that look at their caller's variables.

use minipy_core::containers::list::List;
use minipy_core::interpreter::hidden::{Running, running_calls};
use minipy_core::protocol::calls::{call_method, optional_attribute};
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::import::import_function;
use minipy_core::runtime::load::globals_object;
use minipy_core::{constant, error, function};
use tracewright::Value;

use crate::functions::reflection::names_of;
use crate::objects::frame::locals_in;

/// The Python frame that called a built-in, directly or not.
pub(super) fn calling_frame() -> PyResult<Running> {
    running_calls().next().ok_or_else(|| error!(SystemError, "no Python code is running"))
}

fn locals() -> PyResult {
    locals_in(calling_frame()?)
}

fn vars(object: Option<Value>) -> PyResult {
    let Some(object) = object else { return locals() };
    optional_attribute(object, "__dict__")?
        .ok_or_else(|| type_error("vars() argument must have __dict__ attribute"))
}

fn dir(object: Option<Value>) -> PyResult {
    if let Some(object) = object {
        return names_of(object);
    }
    let names = List::new();
    names.extend(call_method(locals()?, "keys", &[])?)?;
    call_method(Value::object(names), "sort", &[])?;
    Ok(Value::object(names))
}

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("globals()", || calling_frame().map(|caller| globals_object(caller.code.globals))),
    function!("locals()", locals),
    function!("vars(object=, /)", vars).overloaded(),
    function!("dir(object=, /)", dir).overloaded(),
    function!("__import__(name, globals=, locals=, fromlist=, level=)", import_function).role(Role::Collects),
    function!("id(obj, /)", traced id_of(object)),
    constant!("__debug__", || true),
];
