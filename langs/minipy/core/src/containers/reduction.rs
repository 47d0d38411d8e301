//! The results of `__reduce__`, by which `copy` and `pickle` rebuild containers and iterators.

use tracewright::{Gc, Value, intern};

use crate::containers::dict::Dict;
use crate::objects::dictionaries::instance_dict;
use crate::objects::layout::{Instance, class_of};
use crate::protocol::calls::attribute;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::import::import_module;
use crate::runtime::lazy::library;
use crate::runtime::state::builtin_class;
use crate::runtime::values::{NONE, new_tuple};

/// A call of the value's own class, and then `__setstate__` if there is a state.
pub fn rebuilt_by_class(this: Value, arguments: &[Value], state: Option<Value>) -> Value {
    rebuilt_by(Value::object(class_of(this)), arguments, state)
}

/// A call of a built-in function.
pub fn rebuilt_by_builtin(name: &str, arguments: &[Value], state: Option<Value>) -> PyResult {
    Ok(rebuilt_by(attribute(import_module("builtins")?, name)?, arguments, state))
}

/// What `object.__reduce_ex__` gives for the commonest case: an instance whose whole state is its `__dict__`, and
/// whose class overrides none of the hooks of pickling.
pub fn rebuilt_from_attributes(this: Value, protocol: i64) -> PyResult<Option<Value>> {
    let Some(instance) = this.downcast::<Instance>().filter(|_| protocol >= 2) else { return Ok(None) };
    let (class, object) = (class_of(this), builtin_class(family::INSTANCE).versioned);
    let is_inherited = |name| class.versioned.lookup(intern(name)) == object.lookup(intern(name));
    let hooks = [
        "__reduce__",
        "__getstate__",
        "__getnewargs__",
        "__getnewargs_ex__",
        "__slots__",
        "__getattribute__",
    ];
    if !class.has_dict
        || !hooks.into_iter().all(is_inherited)
        || !instance.attributes.get(intern("__getstate__")).is_empty()
    {
        return Ok(None);
    }
    let attributes = from_argument::<Gc<Dict>>(instance_dict(this)?)?.copy()?;
    let state = if attributes.len() == 0 { NONE } else { Value::object(attributes) };
    Ok(Some(new_tuple(&[
        library("copyreg", "__newobj__")?,
        new_tuple(&[Value::object(class)]),
        state,
        NONE,
        NONE,
    ])))
}

fn rebuilt_by(function: Value, arguments: &[Value], state: Option<Value>) -> Value {
    let parts = [function, new_tuple(arguments), state.unwrap_or(NONE)];
    new_tuple(&parts[..2 + usize::from(state.is_some())])
}
