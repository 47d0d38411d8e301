//! The registry of error handlers, and the standard ones.

use std::ops::Range;

use minipy_compiler::characters;
use minipy_core::containers::dict::Dict;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::rare_field;
use minipy_core::runtime::convert::{Parameter, from_argument};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, check_room, memory_error, type_error, type_error_about};
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, pair};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::quote::escape;
use minipy_core::text::shared::Text;
use minipy_core::text::utf8;
use minipy_core::{error, function};
use tracewright::{Gc, Object, Str, Value, intern, new};

use crate::functions::reflection::is_callable;
use crate::text::codec::form::{Form, Order};
use crate::text::codec::registry::check_name;

/// `surrogateescape` adds this to a byte that cannot be decoded.
const ESCAPED_BYTE: u32 = 0xDC00;

/// Each is registered under its name, less any `_errors`.
const STANDARD: &[Member] = &[
    function!("strict_errors(exc, /)", strict),
    function!("ignore_errors(exc, /)", |error| Failure::of(error, ANY)?.answer(b"")),
    function!("replace_errors(exc, /)", replace),
    function!("xmlcharrefreplace_errors(exc, /)", |error| {
        Failure::of(error, ENCODING)?.spell(|code| format!("&#{code};"))
    }),
    function!("backslashreplace_errors(exc, /)", |error| Failure::of(error, ANY)?.spell(escape)),
    function!("namereplace_errors(exc, /)", |error| Failure::of(error, ENCODING)?.spell(escape_by_name)),
    function!("surrogateescape(exc, /)", surrogate_escape),
    function!("surrogatepass(exc, /)", surrogate_pass),
];

const ANY: &[Exc] = &[Exc::UnicodeEncodeError, Exc::UnicodeDecodeError, Exc::UnicodeTranslateError];
const CODING: &[Exc] = &[Exc::UnicodeEncodeError, Exc::UnicodeDecodeError];
const ENCODING: &[Exc] = &[Exc::UnicodeEncodeError];

#[derive(Object)]
struct Handlers {
    by_name: Gc<Dict>,
}

fn name_of(handler: &Member) -> &'static str {
    handler.signature.name().trim_end_matches("_errors")
}

fn handlers() -> PyResult<Gc<Dict>> {
    let handlers = module_state(|| new!(Handlers { by_name: Dict::new() })).by_name;
    if handlers.len() == 0 {
        for handler in STANDARD {
            handlers
                .set(Value::object(intern(name_of(handler))), Value::object(Builtin::new(handler, None)))?;
        }
    }
    Ok(handlers)
}

pub fn lookup_error(name: Gc<Str>) -> PyResult {
    check_name(name)?;
    handlers()?
        .get(Value::object(name))?
        .ok_or_else(|| error!(LookupError, "unknown error handler name '{name}'"))
}

pub fn register_error(name: Gc<Str>, handler: Value) -> PyResult<()> {
    check_name(name)?;
    if !is_callable(handler) {
        return Err(type_error("handler must be callable"));
    }
    handlers()?.set(Value::object(name), handler)
}

/// Says whether there was such a handler.
pub fn unregister_error(name: Gc<Str>) -> PyResult<bool> {
    if STANDARD.iter().any(|handler| name_of(handler).as_bytes() == name.as_bytes()) {
        return Err(error!(ValueError, "cannot un-register built-in error handler '{name}'"));
    }
    Ok(handlers()?.remove(Value::object(name))?.is_some())
}

/// What an exception says that a codec could not convert. A program may have set its fields to anything.
struct Failure {
    error: Gc<Exception>,
    object: Text,
    /// In units of the object, and within it.
    range: Range<usize>,
}

impl Failure {
    fn of(value: Value, kinds: &[Exc]) -> PyResult<Failure> {
        let error = value.downcast::<Exception>().filter(|error| kinds.iter().any(|&kind| error.is(kind)));
        let error =
            error.ok_or_else(|| type_error_about("don't know how to handle {} in error callback", value))?;
        let object = object_of(error)?;
        let position = |name| rare_field(value, name).and_then(Value::as_int).unwrap_or(0).max(0) as usize;
        let count = object.unit_count();
        let range = position("start").min(count.saturating_sub(1))..position("end").max(1).min(count);
        Ok(Failure { error, object, range })
    }

    fn culprits(&self) -> &[u8] {
        let Range { start, end } = self.range;
        &self.object.bytes()[self.object.offset_of(start.min(end))..self.object.offset_of(end)]
    }

    /// The code points or the bytes.
    fn codes(&self) -> impl Iterator<Item = u32> {
        let code = |unit: &[u8]| if self.object.is_str { utf8::decode(unit) } else { unit[0].into() };
        self.object.units(self.culprits()).map(code)
    }

    fn answer(&self, text: &[u8]) -> PyResult {
        Ok(pair(Value::object(Str::try_new(text)?), Value::int(self.range.end as i64)))
    }

    fn answer_with_bytes(&self, bytes: &[u8]) -> PyResult {
        Ok(pair(bytes_of(Str::try_new(bytes)?), Value::int(self.range.end as i64)))
    }

    fn spell(&self, spelling: impl Fn(u32) -> String) -> PyResult {
        let mut text = String::new();
        for spelled in self.codes().map(spelling) {
            if text.try_reserve(spelled.len()).is_err() {
                return Err(memory_error());
            }
            text += &spelled;
        }
        self.answer(text.as_bytes())
    }
}

/// The field `object`, which is bytes for an error of decoding and otherwise a string.
pub(super) fn object_of(error: Gc<Exception>) -> PyResult<Text> {
    let is_str = !error.is(Exc::UnicodeDecodeError);
    let Some(object) = rare_field(Value::object(error), "object") else {
        return Err(type_error("UnicodeError 'object' attribute is not set"));
    };
    Text::from_value(object).ok().filter(|object| object.is_str == is_str).ok_or_else(|| {
        error!(
            TypeError,
            "UnicodeError 'object' attribute must be a {}",
            if is_str { "string" } else { "bytes" }
        )
    })
}

fn strict(error: Value) -> PyResult {
    Err(error.downcast().unwrap_or_else(|| type_error("codec must pass exception instance")))
}

fn replace(error: Value) -> PyResult {
    let failure = Failure::of(error, ANY)?;
    let mark = if failure.error.is(Exc::UnicodeEncodeError) { "?" } else { "\u{FFFD}" };
    let count = if failure.object.is_str { failure.range.len() } else { 1 };
    check_room(count * mark.len())?;
    failure.answer(mark.repeat(count).as_bytes())
}

fn escape_by_name(code: u32) -> String {
    char::from_u32(code)
        .and_then(characters::name_of)
        .map_or_else(|| escape(code), |name| format!("\\N{{{name}}}"))
}

/// The byte that `surrogateescape` has made this code point of.
pub(super) fn escaped_byte(code: u32) -> Option<u8> {
    u8::try_from(code.wrapping_sub(ESCAPED_BYTE)).ok().filter(|byte| !byte.is_ascii())
}

/// Escapes the leading bytes that are not ASCII, up to the most that one character has, and counts them.
pub(super) fn escape_bytes(culprits: &[u8], out: &mut Vec<u8>) -> usize {
    let escapable = culprits.iter().take(4).take_while(|byte| !byte.is_ascii());
    escapable.map(|&byte| utf8::push(out, ESCAPED_BYTE + u32::from(byte))).count()
}

fn surrogate_escape(error: Value) -> PyResult {
    let mut failure = Failure::of(error, CODING)?;
    if failure.object.is_str {
        let bytes: Option<Vec<u8>> = failure.codes().map(escaped_byte).collect();
        return failure.answer_with_bytes(&bytes.ok_or(failure.error)?);
    }
    let mut text = Vec::new();
    failure.range.end = failure.range.start + escape_bytes(failure.culprits(), &mut text);
    if text.is_empty() { Err(failure.error) } else { failure.answer(&text) }
}

fn surrogate_pass(error: Value) -> PyResult {
    let (mut failure, mut out) = (Failure::of(error, CODING)?, Vec::new());
    let encoding: Gc<Str> = from_argument(rare_field(error, "encoding").unwrap_or(NONE))?;
    let name = encoding.as_bytes().iter().filter(|byte| !b"-_".contains(byte)).map(u8::to_ascii_lowercase);
    let form = match &*name.collect::<Vec<_>>() {
        b"utf8" | b"cp65001" => Form::Utf8,
        b"utf16" | b"utf16le" => Form::Utf16(Order::Little),
        b"utf16be" => Form::Utf16(Order::Big),
        b"utf32" | b"utf32le" => Form::Utf32(Order::Little),
        b"utf32be" => Form::Utf32(Order::Big),
        _ => return Err(failure.error),
    };
    if failure.object.is_str {
        check_room(failure.range.len() * 8)?;
        let all_pass =
            failure.codes().all(|code| char::from_u32(code).is_none() && form.put_surrogate(code, &mut out));
        return if all_pass { failure.answer_with_bytes(&out) } else { Err(failure.error) };
    }
    let (code, length) =
        form.surrogate_at(&failure.object.bytes()[failure.range.start..]).ok_or(failure.error)?;
    utf8::push(&mut out, code);
    failure.range.end = failure.range.start + length;
    failure.answer(&out)
}
