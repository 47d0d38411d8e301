//! Making, joining, hashing and comparing strings.

use tracewright::parts::text;
use tracewright::{Args, Gc, Str, Value, elidable, opaque, traced};

use crate::numbers::convert::index_value;
use crate::numbers::decimal::float_repr;
use crate::objects::layout::plain;
use crate::runtime::errors::{PyResult, value_error};
use crate::runtime::state::vm;
use crate::text::utf8;

#[traced]
#[inline(always)]
pub fn ascii_character(byte: u8) -> Gc<Str> {
    vm().characters.get(byte)
}

/// A string of these bytes, which is new unless it is one byte.
#[inline]
pub fn shared_str(bytes: &[u8]) -> Gc<Str> {
    match *bytes {
        [byte] => vm().characters.get(byte),
        _ => Str::new(bytes),
    }
}

pub(crate) fn characters(string: &Str) -> impl Iterator<Item = Value> {
    utf8::sequences(string.as_bytes()).map(|sequence| Value::object(shared_str(sequence)))
}

#[opaque(writes())]
pub fn decimal_str(number: i64) -> Gc<Str> {
    shared_str(itoa::Buffer::new().format(number).as_bytes())
}

#[opaque(writes())]
pub fn float_str(number: f64) -> Gc<Str> {
    Str::new(float_repr(number).as_bytes())
}

/// Dictionaries share their tables with attribute storage, so this must be the framework's hash.
#[traced]
#[inline]
pub fn hash_str(string: Gc<Str>) -> i64 {
    string.hash() as i64
}

/// Joins the parts of an f-string.
#[opaque(writes())]
pub(crate) fn join_strs(parts: Args) -> PyResult {
    let part = |part| plain(part).downcast().expect("formatting gives strings");
    Ok(Value::object(text::concat_each(parts.iter().map(part))?))
}

#[elidable]
#[inline]
pub fn empty_str() -> Gc<Str> {
    vm().empty_str
}

#[traced]
pub fn character(code: Value) -> PyResult<Gc<Str>> {
    match index_value(code)?.as_int() {
        Some(code) if (code as u64) < 0x80 => Ok(ascii_character(code as u8)),
        Some(code) if (code as u64) < 0x11_0000 => Ok(wide_character(code as u32)),
        _ => Err(value_error("chr() arg not in range(0x110000)")),
    }
}

#[opaque(writes())]
fn wide_character(code: u32) -> Gc<Str> {
    let mut bytes = Vec::new();
    utf8::push(&mut bytes, code);
    Str::new(&bytes)
}
