//! The module `_lines`: the inner steps of reading and writing a stream by lines.

use crate::prelude::*;
use crate::text::{Bytes, bytes_of, new_bytes, utf8};

fn first_line(bytes: &[u8]) -> Option<&[u8]> {
    memchr::memchr(b'\n', bytes).map(|end| &bytes[..=end])
}

/// The part of a string or of bytes from `start` to the next line feed, or None if there is none.
#[opaque(writes())]
fn line_at(data: Value, start: i64) -> Value {
    let (data, start) = (plain(data), start as usize);
    let line = if let Some(text) = data.downcast::<Str>().filter(|text| start < text.char_count()) {
        first_line(&text.as_bytes()[utf8::offset_of(text, start)..]).map(|line| Value::object(Str::new(line)))
    } else if let Some(bytes) = data.downcast::<Bytes>() {
        bytes.data.as_bytes().get(start..).and_then(first_line).map(new_bytes)
    } else {
        None
    };
    line.unwrap_or(NONE)
}

/// The text in UTF-8, or None if it has surrogates.
#[opaque(writes())]
fn to_utf8(text: Gc<Str>) -> Value {
    if has_surrogates(text) { NONE } else { bytes_of(text) }
}

pub(super) const LINES: ModuleDef = ModuleDef {
    name: "_lines",
    members: &[
        function!("line_at(data, start, /)", traced line_at(data, start)),
        function!("to_utf8(text, /)", traced to_utf8(text)),
    ],
};
