//! Reading and making the protocol's messages.
//!
//! This is on `miniserde`, as `serde_json` adds comparisons to Rust's numbers, which would break type inference in any VM.

use miniserde::Serialize;
use miniserde::json::{Number, Value};

/// Something to be sent.
pub(super) type Json = Box<dyn Serialize>;

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        Box::new(std::collections::BTreeMap::<&str, Json>::from([$(($key, Box::new($value) as Json)),*])) as Json
    };
}
pub(super) use object;

/// A part of what has been received, which may be absent.
#[derive(Clone, Copy)]
pub(super) struct Part<'a>(pub Option<&'a Value>);

impl<'a> Part<'a> {
    pub fn get(self, key: &str) -> Part<'a> {
        Part(if let Some(Value::Object(fields)) = self.0 { fields.get(key) } else { None })
    }

    pub fn items(self) -> impl Iterator<Item = Part<'a>> {
        let items = if let Some(Value::Array(items)) = self.0 { &items[..] } else { &[] };
        items.iter().map(|item| Part(Some(item)))
    }

    pub fn text(self) -> Option<&'a str> {
        if let Some(Value::String(text)) = self.0 { Some(text) } else { None }
    }

    pub fn number(self) -> Option<u32> {
        if let Some(&Value::Number(Number::U64(number))) = self.0 { number.try_into().ok() } else { None }
    }

    pub fn truth(self) -> Option<bool> {
        if let Some(&Value::Bool(truth)) = self.0 { Some(truth) } else { None }
    }
}
