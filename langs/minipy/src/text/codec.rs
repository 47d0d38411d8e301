//! `str.encode` and `bytes.decode`, for UTF-8, ASCII and Latin-1.

use std::ops::Range;

use super::quote::escape;
use super::{Bytes, bytes_of, utf8};
use crate::prelude::*;

const SURROGATES: Range<u32> = 0xD800..0xE000;
/// `surrogateescape` adds this to a byte that cannot be decoded.
const ESCAPED_BYTE: u32 = 0xDC00;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Utf8,
    Ascii,
    Latin1,
}

impl Codec {
    fn named(name: Option<Gc<Str>>) -> PyResult<Codec> {
        let Some(name) = name.map(text_of) else { return Ok(Codec::Utf8) };
        match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "utf8" | "u8" | "utf" => Ok(Codec::Utf8),
            "ascii" | "usascii" | "646" => Ok(Codec::Ascii),
            "latin1" | "latin" | "l1" | "iso88591" | "8859" => Ok(Codec::Latin1),
            _ => Err(error!(LookupError, "unknown encoding: {name} (minipy has utf-8, ascii and latin-1)")),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Codec::Utf8 => "utf-8",
            Codec::Ascii => "ascii",
            Codec::Latin1 => "latin-1",
        }
    }

    fn can_encode(self, code: u32) -> bool {
        match self {
            Codec::Utf8 => !SURROGATES.contains(&code),
            Codec::Ascii => code < 0x80,
            Codec::Latin1 => code < 0x100,
        }
    }
}

fn handler_name(errors: Option<Gc<Str>>) -> String {
    errors.map_or_else(|| "strict".into(), text_of)
}

fn unknown_handler(name: &str) -> Gc<Exception> {
    error!(LookupError, "unknown error handler name '{name}'")
}

/// `one` describes the culprit if there is only one, and `many` if there are more.
fn blame(range: Range<usize>, one: String, many: &str) -> String {
    match range.len() {
        1 => format!("{one} in position {}", range.start),
        _ => format!("{many} in position {}-{}", range.start, range.end - 1),
    }
}

pub(super) fn encode_method(string: Gc<Str>, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    let codec = Codec::named(encoding)?;
    if string.len() == string.char_count()
        || (codec == Codec::Utf8 && std::str::from_utf8(string.as_bytes()).is_ok())
    {
        return Ok(bytes_of(string));
    }
    let (handler, mut out) = (handler_name(errors), Vec::new());
    for (index, code) in utf8::code_points(string.as_bytes()).enumerate() {
        match handler.as_str() {
            _ if codec.can_encode(code) && codec != Codec::Utf8 => out.push(code as u8),
            _ if codec.can_encode(code) => utf8::push(&mut out, code),
            "ignore" => {}
            "replace" => out.push(b'?'),
            "backslashreplace" => out.extend(escape(code).as_bytes()),
            "xmlcharrefreplace" => out.extend(format!("&#{code};").as_bytes()),
            "surrogateescape" if (ESCAPED_BYTE + 0x80..ESCAPED_BYTE + 0x100).contains(&code) => {
                out.push(code as u8)
            }
            "surrogatepass" if codec == Codec::Utf8 => utf8::push(&mut out, code),
            "strict" | "surrogateescape" | "surrogatepass" => {
                let run = utf8::code_points(string.as_bytes())
                    .skip(index)
                    .take_while(|&code| !codec.can_encode(code));
                let culprit =
                    blame(index..index + run.count(), format!("character '{}'", escape(code)), "characters");
                let reason = match codec {
                    Codec::Utf8 => "surrogates not allowed",
                    Codec::Ascii => "ordinal not in range(128)",
                    Codec::Latin1 => "ordinal not in range(256)",
                };
                return Err(error!(
                    UnicodeEncodeError,
                    "'{}' codec can't encode {culprit}: {reason}",
                    codec.name()
                ));
            }
            other => return Err(unknown_handler(other)),
        }
    }
    Ok(bytes_of(Str::try_new(&out)?))
}

/// The first bytes that are not text, and why.
fn first_fault(codec: Codec, bytes: &[u8]) -> Option<(Range<usize>, &'static str)> {
    if codec == Codec::Ascii {
        return bytes
            .iter()
            .position(|byte| !byte.is_ascii())
            .map(|at| (at..at + 1, "ordinal not in range(128)"));
    }
    let error = std::str::from_utf8(bytes).err()?;
    let at = error.valid_up_to();
    Some(match error.error_len() {
        None => (at..bytes.len(), "unexpected end of data"),
        Some(length) if (0xC2..=0xF4).contains(&bytes[at]) => (at..at + length, "invalid continuation byte"),
        Some(length) => (at..at + length, "invalid start byte"),
    })
}

pub(super) fn decode(
    this: Gc<Bytes>,
    encoding: Option<Gc<Str>>,
    errors: Option<Gc<Str>>,
) -> PyResult<Gc<Str>> {
    let (codec, data) = (Codec::named(encoding)?, this.data);
    let (bytes, mut out, mut from) = (data.as_bytes(), Vec::new(), 0);
    if codec == Codec::Latin1 {
        bytes.iter().for_each(|&byte| utf8::push(&mut out, byte.into()));
        return Ok(Str::try_new(&out)?);
    }
    while let Some((fault, reason)) = first_fault(codec, &bytes[from..]) {
        let mut fault = from + fault.start..from + fault.end;
        out.extend(&bytes[from..fault.start]);
        let culprits = bytes[fault.clone()].iter().map(|&byte| u32::from(byte));
        let is_surrogate =
            codec == Codec::Utf8 && matches!(bytes[fault.start..], [0xED, 0xA0..0xC0, 0x80..0xC0, ..]);
        match handler_name(errors).as_str() {
            "ignore" => {}
            "replace" => utf8::push(&mut out, char::REPLACEMENT_CHARACTER.into()),
            "backslashreplace" => culprits.for_each(|byte| out.extend(escape(byte).as_bytes())),
            "surrogateescape" => culprits.for_each(|byte| utf8::push(&mut out, ESCAPED_BYTE + byte)),
            "surrogatepass" if is_surrogate => {
                fault.end = fault.start + 3;
                out.extend(&bytes[fault.clone()]);
            }
            "strict" | "surrogatepass" => {
                let culprit = blame(fault.clone(), format!("byte 0x{:02x}", bytes[fault.start]), "bytes");
                return Err(error!(
                    UnicodeDecodeError,
                    "'{}' codec can't decode {culprit}: {reason}",
                    codec.name()
                ));
            }
            other => return Err(unknown_handler(other)),
        }
        from = fault.end;
    }
    if from == 0 {
        return Ok(data);
    }
    out.extend(&bytes[from..]);
    Ok(Str::try_new(&out)?)
}
