//! The codecs that spell characters with backslashes, as Python's literals do.

use minipy_builtins::text::codec::recovery::{Decoding, handler_name};
use minipy_compiler::characters;
use minipy_core::error;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::errors::{PyResult, check_room, value_error, warn};
use minipy_core::text::bytes::Bytes;
use minipy_core::text::quote::escape;
use minipy_core::text::utf8;
use tracewright::{Gc, Str};

use crate::codecs::{Data, Errors, decoder_result, encoder_result};

/// The most bytes that an escape takes for each byte that it stands for.
const GROWTH: usize = 4;

fn push_escaped(out: &mut Vec<u8>, code: u32) {
    match u8::try_from(code) {
        Ok(b'\'' | b'"') => out.push(code as u8),
        Ok(byte) => out.extend(byte.escape_ascii()),
        Err(_) => out.extend(escape(code).as_bytes()),
    }
}

pub(super) fn encode_bytes(bytes: Gc<Bytes>, _: Errors) -> PyResult {
    check_room(GROWTH * bytes.data.len())?;
    let mut out = Vec::new();
    for &byte in bytes.data.as_bytes() {
        if byte == b'\'' { out.extend(b"\\'") } else { push_escaped(&mut out, byte.into()) }
    }
    encoder_result(&out, bytes.data.len())
}

fn encode_with(text: Gc<Str>, push: impl Fn(&mut Vec<u8>, u32)) -> PyResult {
    check_room(GROWTH * text.len())?;
    let mut out = Vec::with_capacity(text.len());
    utf8::code_points(text.as_bytes()).for_each(|code| push(&mut out, code));
    encoder_result(&out, text.char_count())
}

pub(super) fn encode_text(text: Gc<Str>, _: Errors) -> PyResult {
    encode_with(text, push_escaped)
}

pub(super) fn encode_raw(text: Gc<Str>, _: Errors) -> PyResult {
    encode_with(text, |out, code| if code < 0x100 { out.push(code as u8) } else { push_escaped(out, code) })
}

/// What a backslash starts. Each length counts the backslash.
enum Escape {
    /// A character, or nothing.
    Means(Option<u32>, usize),
    /// It is no escape, so the backslash stands for itself.
    Unknown,
    Invalid(usize, &'static str),
    /// The data ends within it.
    Unfinished(&'static str),
}

/// The value of at most `most` leading digits, and their number.
fn number(digits: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let values = digits.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    values.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

fn hexadecimal(text: &[u8], width: usize, truncated: &'static str, too_large: &'static str) -> Escape {
    match number(&text[2..], 16, width) {
        (_, count) if count < width && 2 + count == text.len() => Escape::Unfinished(truncated),
        (_, count) if count < width => Escape::Invalid(2 + count, truncated),
        (0x11_0000.., _) => Escape::Invalid(2 + width, too_large),
        (code, _) => Escape::Means(Some(code), 2 + width),
    }
}

fn named(text: &[u8]) -> Escape {
    const MALFORMED: &str = "malformed \\N character escape";
    match text.get(2) {
        Some(b'{') => {}
        Some(_) => return Escape::Invalid(2, MALFORMED),
        None => return Escape::Unfinished(MALFORMED),
    }
    match memchr::memchr(b'}', text) {
        None => Escape::Unfinished(MALFORMED),
        Some(3) => Escape::Invalid(3, MALFORMED),
        Some(end) => match str::from_utf8(&text[3..end]).ok().and_then(characters::named) {
            Some(character) => Escape::Means(Some(character.into()), end + 1),
            None => Escape::Invalid(end + 1, "unknown Unicode character name"),
        },
    }
}

/// The escapes that a literal of bytes may have.
fn narrow_escape(text: &[u8]) -> Escape {
    let meaning = match text.get(1) {
        None => return Escape::Unfinished("\\ at end of string"),
        Some(b'\n') => return Escape::Means(None, 2),
        Some(b'x') => return hexadecimal(text, 2, "truncated \\xXX escape", ""),
        Some(b'0'..=b'7') => {
            let (code, count) = number(&text[1..], 8, 3);
            return Escape::Means(Some(code), 1 + count);
        }
        Some(&same @ (b'\\' | b'\'' | b'"')) => same,
        Some(b'a') => 0x07,
        Some(b'b') => 0x08,
        Some(b'f') => 0x0C,
        Some(b'n') => b'\n',
        Some(b'r') => b'\r',
        Some(b't') => b'\t',
        Some(b'v') => 0x0B,
        Some(_) => return Escape::Unknown,
    };
    Escape::Means(Some(meaning.into()), 2)
}

fn wide_escape(text: &[u8], too_large: &'static str) -> Option<Escape> {
    match text.get(1)? {
        b'u' => Some(hexadecimal(text, 4, "truncated \\uXXXX escape", "")),
        b'U' => Some(hexadecimal(text, 8, "truncated \\UXXXXXXXX escape", too_large)),
        _ => None,
    }
}

/// The first escape that is allowed, but deprecated.
#[derive(Default)]
struct Doubt(Option<String>);

impl Doubt {
    fn note(&mut self, text: &[u8], escape: &Escape) {
        let (length, kind) = match *escape {
            Escape::Unknown => (2, "escape"),
            Escape::Means(Some(0x100..), length) if text[1].is_ascii_digit() => (length, "octal escape"),
            _ => return,
        };
        let written = || String::from_iter(text[..length].iter().map(|&byte| char::from(byte)));
        self.0.get_or_insert_with(|| format!("\"{}\" is an invalid {kind} sequence", written()));
    }

    fn report(self, prefix: &str) -> PyResult<()> {
        let Some(doubt) = self.0 else { return Ok(()) };
        warn(
            Exc::DeprecationWarning,
            &format!("{prefix}{doubt}. Such sequences will not work in the future. "),
        )
    }
}

pub(super) fn decode_bytes(data: Data, errors: Errors) -> PyResult {
    let data = data.0;
    check_room(data.len())?;
    let (mut out, mut rest, mut doubt) = (Vec::with_capacity(data.len()), data.as_bytes(), Doubt::default());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        out.extend(&rest[..at]);
        rest = &rest[at..];
        let escape = narrow_escape(rest);
        doubt.note(rest, &escape);
        let (meaning, length) = match escape {
            Escape::Means(code, length) => (code.map(|code| code as u8), length),
            Escape::Unknown => (Some(b'\\'), 1),
            _ if rest.len() == 1 => return Err(value_error("Trailing \\ in string")),
            Escape::Invalid(length, _) => (stand_in(&errors, data.len() - rest.len())?, length),
            Escape::Unfinished(_) => (stand_in(&errors, data.len() - rest.len())?, rest.len()),
        };
        out.extend(meaning);
        rest = &rest[length..];
    }
    out.extend(rest);
    doubt.report("b")?;
    encoder_result(&out, data.len())
}

/// This codec knows only three handlers.
fn stand_in(errors: &Errors, position: usize) -> PyResult<Option<u8>> {
    match handler_name(&errors.0) {
        b"ignore" => Ok(None),
        b"replace" => Ok(Some(b'?')),
        b"strict" => Err(error!(ValueError, "invalid \\x escape at position {position}")),
        other => {
            Err(error!(ValueError, "decoding error; unknown error handling code: {}", other.escape_ascii()))
        }
    }
}

/// What is no escape is Latin-1.
fn decode_with(mut job: Decoding, is_final: bool, mut read: impl FnMut(&[u8]) -> Escape) -> PyResult {
    while let Some(&byte) = job.rest().first() {
        match if byte == b'\\' { read(job.rest()) } else { Escape::Means(Some(byte.into()), 1) } {
            Escape::Means(code, length) => {
                code.into_iter().for_each(|code| utf8::push(&mut job.out, code));
                job.position += length;
            }
            Escape::Unknown => {
                let both = job.data.as_bytes()[job.position..].iter().take(2);
                job.position += both.map(|&byte| utf8::push(&mut job.out, byte.into())).count();
            }
            Escape::Invalid(length, reason) => job.recover(length, reason)?,
            Escape::Unfinished(reason) if is_final => job.recover(job.rest().len(), reason)?,
            Escape::Unfinished(_) => break,
        }
    }
    Ok(decoder_result(job.text()?, job.position))
}

pub(super) fn decode_text(data: Data, errors: Errors, is_final: Option<bool>) -> PyResult {
    let (job, mut doubt) = (Decoding::new("unicodeescape", data.0, errors.0)?, Doubt::default());
    let result = decode_with(job, is_final.unwrap_or(true), |text| {
        let escape = match wide_escape(text, "illegal Unicode character") {
            Some(escape) => escape,
            None if text.get(1) == Some(&b'N') => named(text),
            None => narrow_escape(text),
        };
        doubt.note(text, &escape);
        escape
    })?;
    doubt.report("").and(Ok(result))
}

pub(super) fn decode_raw(data: Data, errors: Errors, is_final: Option<bool>) -> PyResult {
    let is_final = is_final.unwrap_or(true);
    decode_with(Decoding::new("rawunicodeescape", data.0, errors.0)?, is_final, |text| {
        let other = if text.len() == 1 && !is_final { Escape::Unfinished("") } else { Escape::Unknown };
        wide_escape(text, "\\Uxxxxxxxx out of range").unwrap_or(other)
    })
}
