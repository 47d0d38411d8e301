//! The results of `__reduce__`, by which `copy` and `pickle` rebuild containers and iterators.

use crate::prelude::*;

/// A call of the value's own class, and then `__setstate__` if there is a state.
pub(crate) fn rebuilt_by_class(this: Value, arguments: &[Value], state: Option<Value>) -> Value {
    rebuilt_by(Value::object(class_of(this)), arguments, state)
}

/// A call of a built-in function.
pub(crate) fn rebuilt_by_builtin(name: &str, arguments: &[Value], state: Option<Value>) -> PyResult {
    Ok(rebuilt_by(attribute(import_module("builtins")?, name)?, arguments, state))
}

fn rebuilt_by(function: Value, arguments: &[Value], state: Option<Value>) -> Value {
    let parts = [function, new_tuple(arguments), state.unwrap_or(NONE)];
    new_tuple(&parts[..2 + usize::from(state.is_some())])
}
