//! The values that the debugger can show and read with no help from the VM.

use miniserde::json;

use crate::heap::{Str, Value, intern};

/// A number, or a string in JSON's form. Anything else is `<object>`.
pub fn describe_literal(value: Value) -> String {
    match (value.as_int(), value.as_float(), value.downcast::<Str>()) {
        (Some(number), ..) => number.to_string(),
        (_, Some(number), _) => format!("{number:?}"),
        (.., Some(text)) => json::to_string(&text.to_string()),
        _ => "<object>".to_owned(),
    }
}

/// The number or the string that [`describe_literal`] would show so.
pub fn parse_literal(text: &str) -> Option<Value> {
    let text = text.trim();
    let is_whole = text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
    match json::from_str::<String>(text) {
        Ok(string) => Some(Value::object(intern(string))),
        Err(_) if is_whole => text.parse().ok().map(Value::int),
        Err(_) => text.parse().ok().map(Value::float),
    }
}
