//! `str.encode`, `bytes.decode` and the native codecs. `lib/_codecs.py` has the registry, the rarer codecs and the
//! rarer error handlers.

pub mod convert;
pub mod form;

use minipy_core::protocol::calls::call3;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::or_none;
use minipy_core::text::bytes::{Bytes, bytes_of};
use tracewright::{Gc, Str, Value};

use crate::text::codec::convert::{decode_as, encode_as};
use crate::text::codec::form::Form;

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

pub(super) fn encode_method(string: Gc<Str>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    match form_named(encoding) {
        Some(form) => encode_as(form, string, errors, Vec::new()).map(bytes_of),
        None => call3(
            library("_codecs", "_encode_text")?,
            Value::object(string),
            or_none(encoding),
            or_none(errors),
        ),
    }
}

pub(super) fn decode(this: Gc<Bytes>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    match form_named(encoding) {
        Some(form) => Ok(Value::object(decode_as(form, this.data, 0, errors, true)?.0)),
        None => call3(
            library("_codecs", "_decode_text")?,
            Value::object(this),
            or_none(encoding),
            or_none(errors),
        ),
    }
}
