//! Making, joining, hashing and comparing strings.

use tracewright::{Args, Frozen, Gc, Str, Value, elidable, opaque, traced};

use crate::numbers::convert::index_value;
use crate::objects::layout::plain;
use crate::runtime::errors::{PyResult, value_error};
use crate::runtime::state::vm;
use crate::text::shared::concatenate;
use crate::text::utf8;

/// The strings of one ASCII character, for the VM to keep: indexing and iteration then allocate nothing.
pub(crate) fn ascii_characters() -> Gc<Frozen<Gc<Str>>> {
    Frozen::from_fn(0x80, |code| Str::new(&[code as u8]).interned())
}

#[traced]
#[inline(always)]
pub fn ascii_character(byte: u8) -> Gc<Str> {
    vm().characters.get(byte as usize)
}

/// A string of these bytes, which is new unless it is one ASCII character.
#[inline]
pub fn shared_str(bytes: &[u8]) -> Gc<Str> {
    match *bytes {
        [byte @ ..0x80] => ascii_character(byte),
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

/// Dictionaries share their tables with attribute storage, so this must be the framework's hash.
#[traced]
#[inline]
pub fn hash_str(string: Gc<Str>) -> i64 {
    string.hash() as i64
}

#[traced]
#[inline]
pub fn str_equal(a: Gc<Str>, b: Gc<Str>) -> bool {
    a.len() == b.len() && if a.len() == 1 { a.byte(0) == b.byte(0) } else { a.equals(b) }
}

/// Joins the parts of an f-string.
#[opaque(writes())]
pub(crate) fn join_strs(parts: Args) -> PyResult {
    let part = |part| StrBytes(plain(part).downcast().expect("formatting gives strings"));
    concatenate(parts.iter().map(part)).map(Value::object)
}

struct StrBytes(Gc<Str>);

impl AsRef<[u8]> for StrBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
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
