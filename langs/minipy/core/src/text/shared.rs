//! The receiver of the methods that `str` and `bytes` share.

use memchr::memmem;
use tracewright::{Gc, Str, Traced, Value, opaque, traced};

use crate::buffers::access::native_bytes;
use crate::containers::slice::Span;
use crate::error;
use crate::objects::layout::plain;
use crate::runtime::convert::{Parameter, from_argument};
use crate::runtime::errors::{PyResult, check_room, type_error_about};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, type_name};
use crate::text::bytes::{Bytes, bytes_of};
use crate::text::{string, unicode, utf8};

/// A `str` or a `bytes`. Its *units* are code points or bytes.
#[derive(Clone, Copy, Traced)]
pub struct Text {
    pub data: Gc<Str>,
    pub is_str: bool,
}

#[traced]
impl Parameter for Text {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<Text> {
        if let Some(data) = value.downcast::<Str>() {
            return Ok(Text { data, is_str: true });
        }
        match plain(value).downcast::<Bytes>() {
            Some(bytes) => Ok(Text { data: bytes.data, is_str: false }),
            None => Ok(Text { data: from_argument::<Gc<Str>>(value)?, is_str: true }),
        }
    }
}

#[traced]
impl Text {
    /// The data of `value`, if that has the same type.
    #[inline(always)]
    pub fn alike(self, value: Value) -> Option<Gc<Str>> {
        if self.is_str {
            plain(value).downcast::<Str>()
        } else {
            Some(plain(value).downcast::<Bytes>()?.data)
        }
    }

    /// A value of the same type.
    #[inline]
    pub fn wrap(self, data: Gc<Str>) -> Value {
        if self.is_str { Value::object(data) } else { bytes_of(data) }
    }

    #[inline]
    pub fn value(self) -> Value {
        self.wrap(self.data)
    }

    #[inline]
    pub fn unit_count(self) -> usize {
        if self.is_str { self.data.char_count() } else { self.data.len() }
    }

    /// The units that `span` selects.
    #[inline]
    pub fn select(self, span: Span) -> PyResult {
        if !self.is_str && span.count == 1 {
            return Ok(vm().single_bytes.get(self.data.byte(span.start as usize) as usize));
        }
        check_room(span.count.wrapping_mul(2))?;
        Ok(self.wrap(select_units(self, span)))
    }
}

impl Text {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.data.as_bytes()
    }

    pub fn type_name(self) -> &'static str {
        if self.is_str { "str" } else { "bytes" }
    }

    /// As `alike`, but `bytes` also takes the other built-in bytes-like types.
    #[inline]
    pub fn operand(self, value: Value) -> Option<Gc<Str>> {
        self.alike(value).or_else(|| if self.is_str { None } else { native_bytes(value).ok()? })
    }

    /// As `operand`, for the argument of a method that is called `what` in the message.
    #[inline]
    pub fn argument(self, value: Value, what: &str) -> PyResult<Gc<Str>> {
        self.operand(value).ok_or_else(|| match self.is_str {
            true if value == NONE => error!(TypeError, "{what}must be str, not None"),
            true => error!(TypeError, "{what}must be str, not {}", type_name(value)),
            false => type_error_about("a bytes-like object is required, not '{}'", value),
        })
    }

    /// A value of the same type, from a part of this one's bytes.
    #[inline]
    pub fn part(self, bytes: &[u8]) -> Value {
        self.wrap(if bytes.len() == self.data.len() { self.data } else { string::shared_str(bytes) })
    }

    pub fn make(self, bytes: &[u8]) -> PyResult {
        Ok(self.wrap(Str::try_new(bytes)?))
    }

    /// Whether each unit is one byte.
    #[inline]
    pub fn is_narrow(self) -> bool {
        self.unit_count() == self.data.len()
    }

    #[inline]
    pub fn offset_of(self, index: usize) -> usize {
        if self.is_str { utf8::offset_of(self.data, index) } else { index }
    }

    /// The number of units in a part of this text.
    #[inline]
    pub fn count_units(self, part: &[u8]) -> usize {
        if self.is_narrow() { part.len() } else { utf8::count(part) }
    }

    /// The bytes of each unit of `bytes`, which belong to a value of this type.
    #[inline]
    pub fn units(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
        bytes.chunk_by(move |_, &next| self.is_str && !utf8::is_boundary(next))
    }

    /// The code point of a unit. A byte beyond ASCII counts as a character of no class.
    #[inline]
    pub fn code(self, unit: &[u8]) -> u32 {
        match unit[0] {
            byte @ ..0x80 => byte.into(),
            _ if self.is_str => utf8::decode(unit),
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn is_space(self, unit: &[u8]) -> bool {
        match unit[0] {
            b'\t'..=b'\r' | b' ' => true,
            0x1C..=0x1F => self.is_str,
            0x80.. => self.is_str && unicode::is_space(utf8::decode(unit)),
            _ => false,
        }
    }

    /// How many bytes the leading units that pass `test` take, in a part of this text.
    #[inline(always)]
    pub fn leading(self, part: &[u8], test: impl Fn(&[u8]) -> bool) -> usize {
        if self.is_narrow() {
            return part.iter().take_while(|byte| test(std::slice::from_ref(byte))).count();
        }
        self.units(part).take_while(|unit| test(unit)).map(<[u8]>::len).sum()
    }

    /// As `leading`, from the end.
    #[inline]
    pub fn trailing(self, part: &[u8], test: impl Fn(&[u8]) -> bool) -> usize {
        self.units(part).rev().take_while(|unit| test(unit)).map(<[u8]>::len).sum()
    }
}

#[opaque(writes())]
fn select_units(text: Text, span: Span) -> Gc<Str> {
    let bytes = text.bytes();
    let selected: Vec<u8> = match span.contiguous() {
        Some(range) if range.len() == text.unit_count() => return text.data,
        Some(range) => {
            return string::shared_str(&bytes[text.offset_of(range.start)..text.offset_of(range.end)]);
        }
        None if span.step == -1 && span.count > 0 => {
            let part = &bytes[text.offset_of(span.at(span.count - 1))..text.offset_of(span.at(0) + 1)];
            reversed_units(part, text.is_narrow())
        }
        None if text.is_narrow() => (0..span.count).map(|nth| bytes[span.at(nth)]).collect(),
        None => {
            let offsets = (0..span.count).map(|nth| text.offset_of(span.at(nth)));
            offsets.flat_map(|at| &bytes[at..at + utf8::width(bytes[at])]).copied().collect()
        }
    };
    string::shared_str(&selected)
}

fn reversed_units(part: &[u8], is_narrow: bool) -> Vec<u8> {
    let mut bytes: Vec<u8> = part.iter().rev().copied().collect();
    let mut from = if is_narrow { bytes.len() } else { 0 };
    // Each lead byte now follows the rest of its sequence.
    while let Some(offset) = bytes[from..].iter().position(|&byte| byte >= 0xC0) {
        from += offset + 1;
        let start = from - utf8::width(bytes[from - 1]);
        bytes[start..from].reverse();
    }
    bytes
}

/// In less text than this, setting up a fast search costs more than it saves.
pub const SHORT: usize = 128;
/// Trying fewer places than this one by one is quicker than any search.
const FEW_PLACES: usize = 16;

#[inline]
pub fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        _ if needle.len() > haystack.len() => None,
        [byte] if haystack.len() <= 16 => haystack.iter().position(|other| other == byte),
        [first, .., last] if haystack.len() - needle.len() < FEW_PLACES => haystack
            .windows(needle.len())
            .position(|it| it[0] == *first && it.ends_with(&[*last]) && it == needle),
        [first, .., last] if haystack.len() < SHORT => {
            let mut starts = memchr::memchr_iter(*first, &haystack[..=haystack.len() - needle.len()]);
            starts.find(|&at| haystack[at + needle.len() - 1] == *last && haystack[at..].starts_with(needle))
        }
        [byte] => memchr::memchr(*byte, haystack),
        _ => memmem::find(haystack, needle),
    }
}
