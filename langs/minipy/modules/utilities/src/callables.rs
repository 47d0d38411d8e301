//! What the objects that stand in for a call have in common.

use minipy_core::objects::function::bind;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::protocol::conversions::{repr, to_str};
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::repr_once;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::NONE;
use tracewright::{Value, traced};

#[traced]
#[inline]
pub(crate) fn is_callable(value: Value) -> bool {
    lookup_special(value, Special::Call).is_some()
}

/// The `__get__` of an object that binds as a function does.
#[traced]
pub(crate) fn bind_unless_none(this: Value, instance: Value, _owner: Value) -> Value {
    if instance == NONE { this } else { bind(this, instance) }
}

/// The arguments as a call would spell them, unless `this` is already being printed.
pub(crate) fn describe_call(
    this: Value,
    arguments: impl Iterator<Item = Value>,
    keywords: impl Iterator<Item = (Value, Value)>,
) -> PyResult<Option<String>> {
    repr_once(this, || {
        let mut text = String::new();
        let mut write = |separator: &str, bytes: &[u8]| {
            text.try_reserve(separator.len() + bytes.len()).map_err(|_| memory_error())?;
            text.extend([separator, &String::from_utf8_lossy(bytes)]);
            PyResult::Ok(())
        };
        let all =
            arguments.map(|value| (None, value)).chain(keywords.map(|(name, value)| (Some(name), value)));
        for (nth, (name, value)) in all.enumerate() {
            let mut separator = if nth == 0 { "" } else { ", " };
            if let Some(name) = name {
                write(separator, to_str(name)?.as_bytes())?;
                separator = "=";
            }
            write(separator, repr(value)?.as_bytes())?;
        }
        Ok(text)
    })
}
