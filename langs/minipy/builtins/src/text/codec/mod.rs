//! `str.encode`, `bytes.decode`, the commonest codecs, and the registries of codecs and of error handlers.

pub mod convert;
pub mod form;
pub mod handlers;
pub mod recovery;
pub mod registry;

use minipy_core::runtime::errors::PyResult;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::empty_str;
use tracewright::{Gc, Str, Value, elidable, intern, opaque, traced};

use crate::text::codec::convert::{decode_as, decodes_as_it_is, encode_as, encodes_as_it_is};
use crate::text::codec::form::Form;
use crate::text::codec::registry::{Direction, convert_text};

/// The commonest names need no search of the registry.
pub fn form_named(name: Option<Gc<Str>>) -> Option<Form> {
    let Some(name) = name else { return Some(Form::Utf8) };
    let mut folded = [0; 10];
    let folded = folded.get_mut(..name.len())?;
    for (target, &byte) in folded.iter_mut().zip(name.as_bytes()) {
        *target = if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    }
    match &*folded {
        b"utf-8" | b"utf8" => Some(Form::Utf8),
        b"ascii" | b"us-ascii" => Some(Form::Ascii),
        b"latin-1" | b"latin1" | b"iso-8859-1" | b"iso8859-1" => Some(Form::Latin1),
        _ => None,
    }
}

#[elidable]
fn names_utf8(name: Option<Gc<Str>>) -> bool {
    form_named(name) == Some(Form::Utf8)
}

#[elidable]
fn has_no_surrogate(string: Gc<Str>) -> bool {
    encodes_as_it_is(Form::Utf8, string)
}

#[elidable]
fn is_utf8(data: Gc<Str>) -> bool {
    decodes_as_it_is(Form::Utf8, data)
}

/// A string and its UTF-8 share their storage.
#[traced]
pub(super) fn encode_method(string: Gc<Str>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    if names_utf8(encoding) && has_no_surrogate(string) {
        return Ok(bytes_of(string));
    }
    encode_generally(string, encoding, errors)
}

#[opaque]
fn encode_generally(string: Gc<Str>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    match form_named(encoding) {
        Some(form) => encode_as(form, string, errors, Vec::new()).map(bytes_of),
        None => convert_text(Direction::Encode, Value::object(string), name_or_default(encoding), errors),
    }
}

#[traced]
pub(super) fn decode(this: Gc<Bytes>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    if names_utf8(encoding) && is_utf8(this.data) {
        return Ok(Value::object(this.data));
    }
    decode_generally(this, encoding, errors)
}

#[opaque]
fn decode_generally(this: Gc<Bytes>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    match form_named(encoding) {
        Some(form) => Ok(Value::object(decode_as(form, this.data, 0, errors, true)?.0)),
        None if this.data.is_empty() => Ok(Value::object(empty_str())),
        None => convert_text(Direction::Decode, Value::object(this), name_or_default(encoding), errors),
    }
}

pub fn name_or_default(encoding: Option<Gc<Str>>) -> Gc<Str> {
    encoding.unwrap_or_else(|| intern("utf-8"))
}
