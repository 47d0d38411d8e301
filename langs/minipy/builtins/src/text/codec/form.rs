//! How each native codec writes and reads characters.

use std::ops::Range;

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, unless_raised};
use minipy_core::runtime::values::NONE;
use minipy_core::text::bytes::Bytes;
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

const SURROGATES: Range<u32> = 0xD800..0xE000;
const LOW_SURROGATES: Range<u32> = 0xDC00..0xE000;
/// In a decoding table, this stands for no character.
pub const UNDEFINED: u32 = 0xFFFE;
const UNMAPPED: &str = "character maps to <undefined>";

/// The numbers are those that `_codecs` uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Little = -1,
    /// The machine's, which is little-endian. Encoding writes a mark to say so.
    Unmarked = 0,
    Big = 1,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Utf8,
    Ascii,
    Latin1,
    Utf16(Order),
    Utf32(Order),
    /// With the table to look each character or byte up in.
    Charmap(Value),
}

/// Bytes that are not text.
pub struct Fault {
    pub length: usize,
    pub(crate) reason: &'static str,
    /// More bytes might make them so.
    pub(crate) is_incomplete: bool,
}

fn invalid(length: usize, reason: &'static str) -> Option<Fault> {
    Some(Fault { length, reason, is_incomplete: false })
}

fn incomplete(rest: &[u8], reason: &'static str) -> Option<Fault> {
    (!rest.is_empty()).then_some(Fault { length: rest.len(), reason, is_incomplete: true })
}

/// Says how many there were.
fn fill_units<const SIZE: usize>(target: &mut [u8], units: impl Iterator<Item = [u8; SIZE]>) -> usize {
    target.as_chunks_mut().0.iter_mut().zip(units).map(|(place, unit)| *place = unit).count()
}

fn look_up(table: Value, key: u32) -> PyResult<Option<Value>> {
    Ok(unless_raised(Exc::LookupError, get_item(table, Value::int(key.into())))?
        .filter(|&found| found != NONE))
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Form::Utf8 => "utf-8",
            Form::Ascii => "ascii",
            Form::Latin1 => "latin-1",
            Form::Utf16(order) => ["utf-16-le", "utf-16", "utf-16-be"][(order as i8 + 1) as usize],
            Form::Utf32(order) => ["utf-32-le", "utf-32", "utf-32-be"][(order as i8 + 1) as usize],
            Form::Charmap(_) => "charmap",
        }
    }

    /// Why a character cannot be encoded.
    pub(crate) fn objection(self) -> &'static str {
        match self {
            Form::Ascii => "ordinal not in range(128)",
            Form::Latin1 => "ordinal not in range(256)",
            Form::Charmap(_) => UNMAPPED,
            _ => "surrogates not allowed",
        }
    }

    pub(crate) fn unit_size(self) -> usize {
        match self {
            Form::Utf16(_) => 2,
            Form::Utf32(_) => 4,
            _ => 1,
        }
    }

    fn is_big_endian(self) -> bool {
        matches!(self, Form::Utf16(Order::Big) | Form::Utf32(Order::Big))
    }

    fn put_unit(self, unit: u32, out: &mut Vec<u8>) {
        let size = self.unit_size();
        match self.is_big_endian() {
            true => out.extend(&unit.to_be_bytes()[4 - size..]),
            false => out.extend(&unit.to_le_bytes()[..size]),
        }
    }

    fn unit_at(self, bytes: &[u8]) -> Option<u32> {
        let (bytes, append) =
            (bytes.get(..self.unit_size())?.iter(), |unit, &byte| unit << 8 | u32::from(byte));
        Some(if self.is_big_endian() { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    /// Writes a whole text, if there is a quick way and no character is at fault.
    pub(crate) fn put_all(self, text: &[u8], out: &mut Vec<u8>) -> PyResult<bool> {
        if let Form::Charmap(table) = self
            && let Some(table) = table.downcast::<Dict>()
        {
            return put_listed(table, text, out);
        }
        let Some(text) = (self.unit_size() > 1).then(|| str::from_utf8(text).ok()).flatten() else {
            return Ok(false);
        };
        let start = out.len();
        out.resize(start + text.len() * self.unit_size(), 0);
        let count = match self {
            Form::Utf16(_) => fill_units(&mut out[start..], text.encode_utf16().map(u16::to_le_bytes)),
            _ => fill_units(&mut out[start..], text.chars().map(|code| u32::from(code).to_le_bytes())),
        };
        out.truncate(start + count * self.unit_size());
        if self.is_big_endian() {
            out[start..].chunks_exact_mut(self.unit_size()).for_each(<[u8]>::reverse);
        }
        Ok(true)
    }

    /// Writes the character, or gives false if it cannot be encoded.
    #[inline]
    pub fn put(self, code: u32, out: &mut Vec<u8>) -> PyResult<bool> {
        match self {
            Form::Ascii if code < 0x80 => out.push(code as u8),
            Form::Latin1 if code < 0x100 => out.push(code as u8),
            Form::Charmap(table) => {
                let Some(found) = look_up(table, code)? else { return Ok(false) };
                match (exact_int(found).map(Value::as_int), plain(found).downcast::<Bytes>()) {
                    (Some(Some(byte @ 0..256)), _) => out.push(byte as u8),
                    (Some(_), _) => return Err(type_error("character mapping must be in range(256)")),
                    (_, Some(bytes)) => out.extend(bytes.data.as_bytes()),
                    _ => {
                        return Err(type_error_about(
                            "character mapping must return integer, bytes or None, not {}",
                            found,
                        ));
                    }
                }
            }
            Form::Ascii | Form::Latin1 => return Ok(false),
            _ if SURROGATES.contains(&code) => return Ok(false),
            Form::Utf8 => utf8::push(out, code),
            Form::Utf16(_) if code > 0xFFFF => {
                self.put_unit(SURROGATES.start + ((code - 0x1_0000) >> 10), out);
                self.put_unit(LOW_SURROGATES.start + (code & 0x3FF), out);
            }
            _ => self.put_unit(code, out),
        }
        Ok(true)
    }

    /// Writes a surrogate like any other code point, if the form has a way to.
    pub(crate) fn put_surrogate(self, code: u32, out: &mut Vec<u8>) -> bool {
        match self {
            Form::Utf8 => utf8::push(out, code),
            Form::Utf16(_) | Form::Utf32(_) => self.put_unit(code, out),
            _ => return false,
        }
        true
    }

    /// The surrogate that `bytes` start with, and its length.
    pub(crate) fn surrogate_at(self, bytes: &[u8]) -> Option<(u32, usize)> {
        match (self, bytes) {
            (Form::Utf8, [0xED, 0xA0..0xC0, 0x80..0xC0, ..]) => Some((utf8::decode(&bytes[..3]), 3)),
            _ => self
                .unit_at(bytes)
                .filter(|unit| SURROGATES.contains(unit))
                .map(|unit| (unit, self.unit_size())),
        }
    }

    /// Decodes as far as the first fault, and moves `rest` there.
    pub fn take(self, rest: &mut &[u8], out: &mut Vec<u8>) -> PyResult<Option<Fault>> {
        if self == Form::Utf8 {
            return Ok(take_utf8(rest, out));
        }
        if let Form::Charmap(table) = self
            && let Some(table) = table.downcast::<Str>()
            && rest.len() > 16
        {
            take_listed(table, rest, out);
        }
        while let Some(mut code) = self.unit_at(rest) {
            let mut length = self.unit_size();
            match self {
                Form::Ascii if code >= 0x80 => return Ok(invalid(1, self.objection())),
                Form::Utf16(_) if LOW_SURROGATES.contains(&code) => {
                    return Ok(invalid(2, "illegal encoding"));
                }
                Form::Utf16(_) if SURROGATES.contains(&code) => match self.unit_at(&rest[2..]) {
                    Some(low) if LOW_SURROGATES.contains(&low) => {
                        (code, length) = (0x1_0000 + ((code & 0x3FF) << 10 | low & 0x3FF), 4);
                    }
                    Some(_) => return Ok(invalid(2, "illegal UTF-16 surrogate")),
                    None => return Ok(incomplete(rest, "unexpected end of data")),
                },
                Form::Utf32(_) if SURROGATES.contains(&code) => {
                    return Ok(invalid(4, "code point in surrogate code point range(0xd800, 0xe000)"));
                }
                Form::Utf32(_) if code > 0x10_FFFF => {
                    return Ok(invalid(4, "code point not in range(0x110000)"));
                }
                _ => {}
            }
            match self {
                Form::Charmap(table) if !take_mapped(table, code, out)? => return Ok(invalid(1, UNMAPPED)),
                Form::Charmap(_) => {}
                _ => utf8::push(out, code),
            }
            *rest = &rest[length..];
        }
        Ok(incomplete(rest, "truncated data"))
    }
}

fn take_utf8(rest: &mut &[u8], out: &mut Vec<u8>) -> Option<Fault> {
    let error = std::str::from_utf8(rest).err();
    let (valid, after) = rest.split_at(error.map_or(rest.len(), |error| error.valid_up_to()));
    out.extend(valid);
    *rest = after;
    match (error?.error_len(), after) {
        (None, _) => incomplete(after, "unexpected end of data"),
        // With its last byte this is a surrogate, which an error handler may accept.
        (_, [0xED, 0xA0..0xC0]) => {
            Some(Fault { length: 1, reason: "invalid continuation byte", is_incomplete: true })
        }
        (Some(length), [0xC2..=0xF4, ..]) => invalid(length, "invalid continuation byte"),
        (Some(length), _) => invalid(length, "invalid start byte"),
    }
}

/// Encodes by a dict, which is asked once for each ASCII character, unless one has no single byte there.
fn put_listed(table: Gc<Dict>, text: &[u8], out: &mut Vec<u8>) -> PyResult<bool> {
    let (mut known, mut at, start) = ([None; 0x80], 0, out.len());
    while let Some(&lead) = text.get(at) {
        if let Some(&Some(byte)) = known.get(usize::from(lead)) {
            out.push(byte);
            at += 1;
            continue;
        }
        let sequence = &text[at..][..utf8::width(lead)];
        let Some(byte @ 0..256) =
            table.get(Value::int(utf8::decode(sequence).into()))?.and_then(Value::as_int)
        else {
            out.truncate(start);
            return Ok(false);
        };
        if let Some(place) = known.get_mut(usize::from(lead)) {
            *place = Some(byte as u8);
        }
        out.push(byte as u8);
        at += sequence.len();
    }
    Ok(true)
}

/// Decodes by a string of characters, as far as the first byte that it has none for.
fn take_listed(table: Gc<Str>, rest: &mut &[u8], out: &mut Vec<u8>) {
    let mut codes = [UNDEFINED; 256];
    codes.iter_mut().zip(utf8::code_points(table.as_bytes())).for_each(|(place, code)| *place = code);
    while let [byte, after @ ..] = *rest
        && codes[usize::from(*byte)] != UNDEFINED
    {
        utf8::push(out, codes[usize::from(*byte)]);
        *rest = after;
    }
}

fn take_mapped(table: Value, byte: u32, out: &mut Vec<u8>) -> PyResult<bool> {
    let Some(found) = look_up(table, byte)? else { return Ok(false) };
    let code = match (exact_int(found).map(Value::as_int), plain(found).downcast::<Str>()) {
        (Some(Some(code @ 0..0x11_0000)), _) => code as u32,
        (Some(_), _) => return Err(type_error("character mapping must be in range(0x110000)")),
        (_, Some(text)) if text.char_count() == 1 => utf8::decode(text.as_bytes()),
        (_, Some(text)) => {
            out.extend(text.as_bytes());
            return Ok(true);
        }
        _ => return Err(type_error("character mapping must return integer, None or str")),
    };
    if code != UNDEFINED {
        utf8::push(out, code);
    }
    Ok(code != UNDEFINED)
}
