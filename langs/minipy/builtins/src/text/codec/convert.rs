//! Encoding and decoding whole texts in one of the native forms.

use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::shared::Text;
use minipy_core::text::utf8;
use tracewright::{Gc, Str};

use crate::text::codec::form::{Form, Order};
use crate::text::codec::handlers::escaped_byte;
use crate::text::codec::recovery::{Decoding, codec_error, handler_name, recover_encoding, reserve};

/// Whether a string's storage is its encoding too.
pub(super) fn encodes_as_it_is(form: Form, text: Gc<Str>) -> bool {
    let bytes = text.as_bytes();
    match form {
        Form::Utf8 | Form::Ascii | Form::Latin1 if text.len() == text.char_count() => true,
        // Only a surrogate starts with these two bytes.
        Form::Utf8 => !memchr::memchr_iter(0xED, bytes).any(|at| bytes[at + 1] >= 0xA0),
        _ => false,
    }
}

/// Whether the bytes can be the storage of the string that they encode.
pub(super) fn decodes_as_it_is(form: Form, data: Gc<Str>) -> bool {
    match form {
        Form::Utf8 => std::str::from_utf8(data.as_bytes()).is_ok(),
        Form::Ascii | Form::Latin1 => data.as_bytes().is_ascii(),
        _ => false,
    }
}

/// `out` is what comes before the text.
pub fn encode_as(form: Form, text: Gc<Str>, errors: Option<Gc<Str>>, mut out: Vec<u8>) -> PyResult<Gc<Str>> {
    if encodes_as_it_is(form, text) {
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
                b"surrogateescape" if form.unit_size() == 1 => {
                    escaped_byte(code).map(|byte| out.push(byte)).is_some()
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
        let error = codec_error(form.name(), Text { data: text, is_str: true }, range, form.objection());
        let (replacement, resumption) = recover_encoding(errors, error, text)?;
        if !put_replacement(form, replacement, &mut out)? {
            return Err(error);
        }
        position = resumption;
        codes = utf8::code_points(&text.as_bytes()[utf8::offset_of(text, position)..]);
    }
    Ok(Str::try_new(&out)?)
}

fn put_replacement(form: Form, replacement: Text, out: &mut Vec<u8>) -> PyResult<bool> {
    reserve(out, replacement.data.len() * form.unit_size())?;
    if !replacement.is_str {
        out.extend(replacement.bytes());
        return Ok(replacement.data.len().is_multiple_of(form.unit_size()));
    }
    let takes_any = matches!(form, Form::Latin1 | Form::Charmap(_));
    for code in utf8::code_points(replacement.bytes()) {
        if !(takes_any || code < 0x80) || !form.put(code, out)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The text from `position` on, and where it stopped, which is before an unfinished character unless `is_final`.
pub fn decode_as(
    form: Form,
    data: Gc<Str>,
    position: usize,
    errors: Option<Gc<Str>>,
    is_final: bool,
) -> PyResult<(Gc<Str>, usize)> {
    if decodes_as_it_is(form, data) {
        return Ok((data, data.len()));
    }
    let form = match form {
        Form::Utf16(Order::Unmarked) => Form::Utf16(Order::Little),
        Form::Utf32(Order::Unmarked) => Form::Utf32(Order::Little),
        form => form,
    };
    let mut job = Decoding::new(form.name(), data, errors)?;
    job.position = position;
    loop {
        let mut rest = &job.data.as_bytes()[job.position..];
        let fault = form.take(&mut rest, &mut job.out)?;
        job.position = job.data.len() - rest.len();
        match fault.filter(|fault| is_final || !fault.is_incomplete) {
            None => return Ok((job.text()?, job.position)),
            Some(_)
                if handler_name(&errors) == b"surrogatepass"
                    && let Some((code, length)) = form.surrogate_at(rest) =>
            {
                utf8::push(&mut job.out, code);
                job.position += length;
            }
            Some(fault) => job.recover(fault.length, fault.reason)?,
        }
    }
}
