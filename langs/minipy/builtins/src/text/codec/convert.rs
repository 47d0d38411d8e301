//! Encoding and decoding whole texts, with what the error handler says to do at each fault.

use std::ops::Range;

use minipy_core::objects::exception::{Exception, exception_class, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{attribute, call, call2};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{Tuple, new_str, or_none};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

use crate::text::codec::form::{Form, Order};

/// `surrogateescape` adds this to a byte that cannot be decoded.
const ESCAPED_BYTE: u32 = 0xDC00;

fn handler_name(errors: &Option<Gc<Str>>) -> &[u8] {
    errors.as_deref().map_or(b"strict", Str::as_bytes)
}

fn codec_error(kind: Exc, form: Form, object: Value, range: &Range<usize>, reason: &str) -> Gc<Exception> {
    let [start, end] = [range.start, range.end].map(|position| Value::int(position as i64));
    let arguments = [new_str(form.name()), object, start, end, new_str(reason)];
    call(Value::object(exception_class(kind)), &arguments)
        .and_then(to_exception)
        .unwrap_or_else(|error| error)
}

/// What the handler puts in place of a fault, and where to go on from.
fn handle(errors: Option<Gc<Str>>, error: Gc<Exception>) -> PyResult<(Value, usize)> {
    // These two are handled natively wherever they can help.
    if matches!(handler_name(&errors), b"strict" | b"surrogatepass" | b"surrogateescape") {
        return Err(error);
    }
    let answer: Tuple =
        from_argument(call2(library("_codecs", "_handle")?, or_none(errors), Value::object(error))?)?;
    Ok((answer.get(0), index(answer.get(1))? as usize))
}

/// `out` is what comes before the text.
pub fn encode_as(form: Form, text: Gc<Str>, errors: Option<Gc<Str>>, mut out: Vec<u8>) -> PyResult<Gc<Str>> {
    let is_unchanged = match form {
        Form::Utf8 if text.len() != text.char_count() => std::str::from_utf8(text.as_bytes()).is_ok(),
        Form::Utf8 | Form::Ascii | Form::Latin1 => text.len() == text.char_count(),
        _ => false,
    };
    if is_unchanged {
        return Ok(text);
    }
    check_room(text.len() * form.unit_size() * 2)?;
    if form.put_all(text.as_bytes(), &mut out)? {
        return Ok(Str::try_new(&out)?);
    }
    let (mut position, mut codes) = (0, utf8::code_points(text.as_bytes()));
    while let Some(code) = codes.next() {
        position += 1;
        let is_done = form.put(code, &mut out)?
            || match handler_name(&errors) {
                b"ignore" => true,
                b"replace" => form.put(b'?'.into(), &mut out)?,
                b"surrogatepass" => form.put_surrogate(code, &mut out),
                b"surrogateescape"
                    if form.unit_size() == 1 && (0x80..0x100).contains(&code.wrapping_sub(ESCAPED_BYTE)) =>
                {
                    out.push(code as u8);
                    true
                }
                _ => false,
            };
        if is_done {
            continue;
        }
        let mut range = position - 1..position;
        for code in codes.by_ref().take_while(|_| form.unit_size() == 1) {
            if form.put(code, &mut Vec::new())? {
                break;
            }
            range.end += 1;
        }
        let error = codec_error(Exc::UnicodeEncodeError, form, Value::object(text), &range, form.objection());
        let (replacement, resumption) = handle(errors, error)?;
        if !put_replacement(form, plain(replacement), &mut out)? {
            return Err(error);
        }
        position = resumption.min(text.char_count());
        codes = utf8::code_points(&text.as_bytes()[utf8::offset_of(text, position)..]);
        check_interrupt()?;
    }
    Ok(Str::try_new(&out)?)
}

fn put_replacement(form: Form, replacement: Value, out: &mut Vec<u8>) -> PyResult<bool> {
    if let Some(bytes) = replacement.downcast::<Bytes>() {
        out.extend(bytes.data.as_bytes());
        return Ok(bytes.data.len().is_multiple_of(form.unit_size()));
    }
    let text: Gc<Str> = from_argument(replacement)?;
    let takes_any = matches!(form, Form::Latin1 | Form::Charmap(_));
    for code in utf8::code_points(text.as_bytes()) {
        if !(takes_any || code < 0x80) || !form.put(code, out)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The text from `position` on, and where it stopped, which is before an unfinished character unless `is_final`.
pub fn decode_as(
    form: Form,
    mut data: Gc<Str>,
    mut position: usize,
    errors: Option<Gc<Str>>,
    is_final: bool,
) -> PyResult<(Gc<Str>, usize)> {
    let is_unchanged = match form {
        Form::Utf8 => std::str::from_utf8(data.as_bytes()).is_ok(),
        Form::Ascii | Form::Latin1 => data.as_bytes().is_ascii(),
        _ => false,
    };
    if is_unchanged {
        return Ok((data, data.len()));
    }
    let form = match form {
        Form::Utf16(Order::Unmarked) => Form::Utf16(Order::Little),
        Form::Utf32(Order::Unmarked) => Form::Utf32(Order::Little),
        form => form,
    };
    check_room(4 * data.len())?;
    let mut out = Vec::with_capacity(data.len());
    loop {
        let mut rest = &data.as_bytes()[position..];
        let fault = form.take(&mut rest, &mut out)?;
        position = data.len() - rest.len();
        let Some(fault) = fault.filter(|fault| is_final || !fault.is_incomplete) else {
            return Ok((Str::try_new(&out)?, position));
        };
        let (range, culprits) = (position..position + fault.length, &rest[..fault.length]);
        position = range.end;
        match handler_name(&errors) {
            b"ignore" => {}
            b"replace" => utf8::push(&mut out, char::REPLACEMENT_CHARACTER.into()),
            b"surrogateescape" if !culprits[0].is_ascii() => {
                let escaped = &culprits[..culprits.iter().take_while(|byte| !byte.is_ascii()).count()];
                escaped.iter().for_each(|&byte| utf8::push(&mut out, ESCAPED_BYTE + u32::from(byte)));
                position = range.start + escaped.len();
            }
            b"surrogatepass" if let Some((code, length)) = form.surrogate_at(rest) => {
                utf8::push(&mut out, code);
                position = range.start + length;
            }
            _ => {
                let error = codec_error(Exc::UnicodeDecodeError, form, bytes_of(data), &range, fault.reason);
                let (replacement, resumption) = handle(errors, error)?;
                out.extend(from_argument::<Gc<Str>>(replacement)?.as_bytes());
                // The handler may have replaced the input.
                data = from_argument::<Gc<Bytes>>(attribute(Value::object(error), "object")?)?.data;
                position = resumption.min(data.len());
                check_interrupt()?;
            }
        }
    }
}
