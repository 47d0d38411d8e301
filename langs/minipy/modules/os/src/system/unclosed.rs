//! The `ResourceWarning` for what was dropped without being closed.

use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::objects::layout::is_subclass;
use minipy_core::protocol::calls::optional_attribute;
use minipy_core::runtime::errors::{PyResult, warn};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, new_str, repr_text};
use tracewright::{Frozen, Str, Value};

/// For a finaliser. The message is `words`, and then the object's `repr`.
pub fn warn_of_unclosed(words: &str, object: Value) {
    let warn = || match heeds_resource_warnings()? {
        true => warn(Exc::ResourceWarning, &format!("{words} {}", repr_text(object)?)),
        false => Ok(()),
    };
    warn().unwrap_or_else(|error| report_unraisable(error, object));
}

/// Whether the filters might not ignore one. They do by default, and a warning costs more than closing a file.
fn heeds_resource_warnings() -> PyResult<bool> {
    let Some(module) = vm().modules.get(new_str("warnings"))? else { return Ok(false) };
    let Some(filters) = optional_attribute(module, "filters")? else { return Ok(false) };
    for filter in to_tuple(filters)?.iter().filter_map(Value::downcast::<Frozen<Value>>) {
        if let &[action, message, category, module, line] = filter.as_slice()
            && category
                .downcast()
                .is_some_and(|class| is_subclass(exception_class(Exc::ResourceWarning), class))
        {
            if action.downcast::<Str>().is_none_or(|action| action.as_bytes() != b"ignore") {
                return Ok(true);
            } else if [message, module, line] == [NONE, NONE, Value::int(0)] {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
