//! The notes by which an error says where in a value a pickler or a JSON encoder had got to.

use minipy_core::objects::class::full_name;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::class_of;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{new_str, repr_text};
use tracewright::{Gc, Value};

/// A part of a value.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Item(usize),
    Entry(Value),
    Role(&'static str),
}

/// The name of the value's class, after its module's unless that is `builtins` or `__main__`.
pub(crate) fn qualified_type(value: Value) -> String {
    let name = full_name(class_of(value));
    name.strip_prefix("__main__.").map_or_else(|| name.clone(), str::to_owned)
}

/// Notes on an error which part of `object` was being written.
#[inline(always)]
pub(crate) fn within<T>(object: Value, part: Part, outcome: PyResult<T>) -> PyResult<T> {
    outcome.inspect_err(|&error| add_note(error, object, part))
}

#[cold]
fn add_note(error: Gc<Exception>, object: Value, part: Part) {
    // These come from a great depth, and would get a note for each level.
    if error.is(Exc::RecursionError) || error.is(Exc::MemoryError) {
        return;
    }
    let part = match part {
        Part::Item(position) => format!("item {position}"),
        Part::Entry(key) => format!("item {}", repr_text(key).unwrap_or_default()),
        Part::Role(role) => role.to_owned(),
    };
    let note = new_str(&format!("when serializing {} {part}", qualified_type(object)));
    // The error that is being raised matters more than one from describing it.
    _ = call_method(Value::object(error), "add_note", &[note]);
}
