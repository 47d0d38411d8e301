//! The syntax of the templates of `str.format`, which the module `_string` shows too.

use minipy_core::error;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::text::format::spec::{take, take_number};
use minipy_core::text::utf8;
use tracewright::{Str, Value};

/// Takes what comes before the first of `stops`, or all.
#[inline(always)]
fn take_until<'a>(rest: &mut &'a [u8], stops: &[u8]) -> &'a [u8] {
    let (taken, after) = rest.split_at(
        rest.iter()
            .position(|byte| stops.iter().fold(false, |found, stop| found | (stop == byte)))
            .unwrap_or(rest.len()),
    );
    *rest = after;
    taken
}

/// The text as a number, if it is all digits.
#[inline]
pub fn as_number(mut text: &[u8]) -> PyResult<Option<usize>> {
    Ok(take_number(&mut text)?.filter(|_| text.is_empty()))
}

pub struct Field<'a> {
    pub name: &'a [u8],
    pub conversion: Option<u32>,
    pub spec: &'a [u8],
}

/// Reads from after the opening brace to after the closing one.
fn read_field<'a>(rest: &mut &'a [u8]) -> PyResult<Field<'a>> {
    let start = *rest;
    take_until(rest, b"[{}:!");
    while rest.starts_with(b"[") {
        take_until(rest, b"]");
        take_until(rest, b"[{}:!");
    }
    let mut field = Field { name: &start[..start.len() - rest.len()], conversion: None, spec: b"" };
    if take(rest, b"!").is_some() {
        let code = utf8::sequences(rest).next();
        let code = code.ok_or_else(|| value_error("end of string while looking for conversion specifier"))?;
        (field.conversion, *rest) = (Some(utf8::decode(code)), &rest[code.len()..]);
        if !matches!(rest.first(), None | Some(b':' | b'}')) {
            return Err(value_error("expected ':' after conversion specifier"));
        }
    }
    match take(rest, b"{}:") {
        Some(b'}') => return Ok(field),
        Some(b'{') => return Err(value_error("unexpected '{' in field name")),
        None if field.conversion.is_none() => return Err(value_error("expected '}' before end of string")),
        _ => {}
    }
    let mut depth = 1;
    let end = rest.iter().position(|&byte| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        depth == 0
    });
    let end = end.ok_or_else(|| value_error("unmatched '{' in format spec"))?;
    (field.spec, *rest) = (&rest[..end], &rest[end + 1..]);
    Ok(field)
}

/// Takes some literal text, and the field that follows it if there is one.
#[inline]
pub fn take_piece<'a>(rest: &mut &'a [u8]) -> PyResult<(&'a [u8], Option<Field<'a>>)> {
    let (start, literal) = (*rest, take_until(rest, b"{}"));
    let Some(brace) = take(rest, b"{}") else { return Ok((literal, None)) };
    if take(rest, &[brace]).is_some() {
        Ok((&start[..=literal.len()], None))
    } else if brace == b'}' || rest.is_empty() {
        Err(error!(ValueError, "Single '{}' encountered in format string", char::from(brace)))
    } else {
        Ok((literal, Some(read_field(rest)?)))
    }
}

/// Takes the part of a field's name that chooses an argument.
#[inline]
pub fn take_argument_name<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    take_until(rest, b".[")
}

/// An int if the text is all digits, and otherwise a string.
pub fn as_key(text: &[u8]) -> PyResult {
    match as_number(text)? {
        Some(number) => Ok(Value::int(number as i64)),
        None => Ok(Value::object(Str::try_new(text)?)),
    }
}

/// Takes a `.name` or a `[key]`, and says whether it was the former.
pub fn take_accessor<'a>(rest: &mut &'a [u8]) -> PyResult<(bool, &'a [u8])> {
    let opener = take(rest, b".[")
        .ok_or_else(|| value_error("Only '.' or '[' may follow ']' in format field specifier"))?;
    let name = take_until(rest, if opener == b'.' { b".[" } else { b"]" });
    if opener == b'[' && take(rest, b"]").is_none() {
        Err(value_error("Missing ']' in format string"))
    } else if name.is_empty() {
        Err(value_error("Empty attribute in format string"))
    } else {
        Ok((opener == b'.', name))
    }
}
