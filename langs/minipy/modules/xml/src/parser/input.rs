//! Turning the bytes of a document into checked UTF-8, and offsets in that back into lines, columns and bytes.
//!
//! The text ends before the first byte that is not part of a legal character, so no scanner need look for those.

use std::cell::Cell;

use super::fault::{Parsed, append};

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    /// The character for each byte. NUL, which is illegal anyway, stands for none.
    Table(Box<[char; 256]>),
}

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub line: i64,
    pub column: i64,
    pub byte: i64,
}

/// The last place whose position was worked out. Only later ones are asked for, so the work is linear.
#[derive(Clone, Copy)]
struct Landmark {
    offset: usize,
    position: Position,
    follows_return: bool,
}

pub(super) struct Input {
    /// Absent until the first bytes have shown it.
    pub encoding: Option<Encoding>,
    /// What has not been decoded yet.
    pub raw: Vec<u8>,
    pub text: String,
    /// An illegal character follows the text.
    pub is_spoiled: bool,
    landmark: Cell<Landmark>,
}

/// The production `Char`.
pub(super) fn is_legal(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

fn first_illegal(text: &str) -> Option<usize> {
    const BLOCK: usize = 64;
    // 0xEF starts U+FFFE and U+FFFF, among others. A test without branches lets the compiler use vectors.
    let is_suspect =
        |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') & (byte != b'\r') | (byte == 0xEF);
    let blocks = text.as_bytes().chunks(BLOCK).enumerate();
    blocks
        .filter(|(_, block)| block.iter().fold(false, |any, &byte| any | is_suspect(byte)))
        .flat_map(|(nth, block)| (nth * BLOCK..).zip(block))
        .find(|&(at, &byte)| is_suspect(byte) && !text[at..].starts_with(is_legal))
        .map(|(at, _)| at)
}

impl Input {
    pub fn new() -> Input {
        let position = Position { line: 1, column: 0, byte: 0 };
        let landmark = Cell::new(Landmark { offset: 0, position, follows_return: false });
        Input { encoding: None, raw: Vec::new(), text: String::new(), is_spoiled: false, landmark }
    }

    /// Appendix F of the specification. It takes off any byte order mark, and leaves the encoding unset if more bytes
    /// are needed. `named` is the encoding that the program gave.
    pub fn detect(&mut self, named: Option<Encoding>, is_final: bool) {
        let (encoding, mark) = match (&self.raw[..], named) {
            (_, Some(table @ Encoding::Table(_))) => (table, 0),
            ([] | [_] | [0xEF, 0xBB], _) if !is_final => return,
            ([0xEF, 0xBB, 0xBF, ..], _) => (Encoding::Utf8, 3),
            ([0xFE, 0xFF, ..], _) => (Encoding::Utf16 { is_big_endian: true }, 2),
            ([0xFF, 0xFE, ..], _) => (Encoding::Utf16 { is_big_endian: false }, 2),
            ([0, _, ..], _) => (Encoding::Utf16 { is_big_endian: true }, 0),
            ([_, 0, ..], _) => (Encoding::Utf16 { is_big_endian: false }, 0),
            (_, named) => (named.unwrap_or(Encoding::Utf8), 0),
        };
        self.raw.drain(..mark);
        let position = &mut self.landmark.get_mut().position;
        (position.byte, position.column) = (mark as i64, i64::from(mark > 0));
        self.encoding = Some(encoding);
    }

    /// Decodes the whole characters among the first `count` bytes of `raw`.
    pub fn decode(&mut self, count: usize) -> Parsed {
        let (raw, start) = (&self.raw[..count], self.text.len());
        let mut used = count;
        match &self.encoding {
            _ if self.is_spoiled => {}
            None => used = 0,
            Some(Encoding::Utf8) => {
                let valid = str::from_utf8(raw).unwrap_or_else(|error| {
                    (used, self.is_spoiled) = (error.valid_up_to(), error.error_len().is_some());
                    str::from_utf8(&raw[..used]).unwrap_or_default()
                });
                append(&mut self.text, valid)?;
            }
            Some(Encoding::Table(table)) => {
                self.text.try_reserve(raw.iter().map(|&byte| table[usize::from(byte)].len_utf8()).sum())?;
                self.text.extend(raw.iter().map(|&byte| table[usize::from(byte)]));
            }
            &Some(Encoding::Utf16 { is_big_endian }) => {
                let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let mut units = raw.as_chunks().0;
                if let [whole @ .., last] = units
                    && (0xD800..0xDC00).contains(&unit(*last))
                {
                    units = whole;
                }
                used = 2 * units.len();
                self.text.try_reserve(3 * units.len())?;
                let characters = char::decode_utf16(units.iter().map(|&bytes| unit(bytes)));
                self.text.extend(characters.map(|character| character.unwrap_or('\0')));
            }
        }
        self.raw.drain(..used);
        if let Some(at) = first_illegal(&self.text[start..]) {
            self.text.truncate(start + at);
            self.is_spoiled = true;
        }
        Ok(())
    }

    /// How many bytes wait to be parsed.
    pub fn held(&self) -> usize {
        self.raw.len() + self.text.len()
    }

    pub fn position_at(&self, offset: usize) -> Position {
        let Landmark { offset: start, mut position, mut follows_return } = self.landmark.get();
        let Some(passed) = self.text.get(start..offset).filter(|passed| !passed.is_empty()) else {
            return position;
        };
        let (bytes, mut line_start) = (passed.as_bytes(), 0);
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let is_second_half =
                bytes[at] == b'\n' && if at == 0 { follows_return } else { bytes[at - 1] == b'\r' };
            position.line += i64::from(!is_second_half);
            (position.column, line_start) = (0, at + 1);
        }
        follows_return = passed.ends_with('\r');
        position.column += passed[line_start..].chars().count() as i64;
        position.byte += match self.encoding {
            Some(Encoding::Utf16 { .. }) => 2 * passed.encode_utf16().count(),
            Some(Encoding::Table(_)) => passed.chars().count(),
            _ => passed.len(),
        } as i64;
        self.landmark.set(Landmark { offset, position, follows_return });
        position
    }

    /// Drops the text that has been parsed.
    pub fn discard(&mut self, count: usize) {
        self.position_at(count);
        self.landmark.get_mut().offset = 0;
        self.text.drain(..count);
    }

    /// The text from `offset` on, in the document's own encoding.
    pub fn source_from(&self, offset: usize) -> Vec<u8> {
        let text = self.text.get(offset..).unwrap_or_default();
        let mut source: Vec<u8> = match &self.encoding {
            &Some(Encoding::Utf16 { is_big_endian }) => text
                .encode_utf16()
                .flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
            Some(Encoding::Table(table)) => {
                let byte_of = |character| table.iter().position(|&entry| entry == character);
                text.chars().filter_map(byte_of).map(|byte| byte as u8).collect()
            }
            _ => text.into(),
        };
        source.extend(&self.raw);
        source
    }
}
