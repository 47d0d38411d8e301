//! Finding an encoding by its name.

use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::value_error;
use minipy_core::runtime::values::{new_str, text_of};
use minipy_core::text::bytes::new_bytes;

use super::fault::{Fault, Parsed};
use super::input::Encoding;

fn table_of(character: impl Fn(u8) -> char) -> Encoding {
    Encoding::Table(Box::new(std::array::from_fn(|byte| character(byte as u8))))
}

/// Plain "UTF-16" has the byte order that is in use, if there is one.
pub(super) fn encoding_named(name: &str, in_use: Option<&Encoding>) -> Parsed<Encoding> {
    Ok(match (name.to_ascii_uppercase().replace('_', "-").as_str(), in_use) {
        ("UTF-8" | "UTF8" | "UTF-8-SIG", _) => Encoding::Utf8,
        ("UTF-16", Some(encoding @ Encoding::Utf16 { .. })) => encoding.clone(),
        ("UTF-16" | "UTF-16BE", _) => Encoding::Utf16 { is_big_endian: true },
        ("UTF-16LE", _) => Encoding::Utf16 { is_big_endian: false },
        ("ISO-8859-1", _) => table_of(char::from),
        ("US-ASCII", _) => table_of(|byte| if byte.is_ascii() { byte.into() } else { '\0' }),
        _ => from_codec(name)?,
    })
}

/// Any of Python's codecs will do that has one byte to a character, and writes markup as ASCII does.
fn from_codec(name: &str) -> Parsed<Encoding> {
    let every_byte: Vec<u8> = (0..=u8::MAX).collect();
    let decoded = call_method(new_bytes(&every_byte), "decode", &[new_str(name), new_str("replace")])?;
    let characters: Vec<char> = text_of(from_argument(decoded)?).chars().collect();
    if characters.len() != every_byte.len() {
        return Err(value_error("multi-byte encodings are not supported").into());
    }
    let is_markup = |character: char| {
        matches!(character, '\t' | '\n' | '\r' | ' '..='~') && !"$@\\^`{}~".contains(character)
    };
    let mut pairs = every_byte.iter().map(|&byte| char::from(byte)).zip(characters.iter().copied());
    if pairs.any(|(plain, decoded)| plain != decoded && (is_markup(plain) || is_markup(decoded))) {
        return Err(Fault::UnknownEncoding.into());
    }
    Ok(table_of(|byte| match characters[usize::from(byte)] {
        char::REPLACEMENT_CHARACTER => '\0',
        character => character,
    }))
}
