//! The receiver of the methods that `str` and `bytes` share, and their shared operators.

use std::cmp::Ordering;

use super::{Bytes, bytes_of, str_equal, string, unicode, utf8};
use crate::containers::Span;
use crate::prelude::*;

/// A `str` or a `bytes`. Its *units* are code points or bytes.
#[derive(Clone, Copy, Traced)]
pub(super) struct Text {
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
    #[inline]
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
        check_room(span.count.wrapping_mul(2))?;
        Ok(self.wrap(select_units(self, span)))
    }
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        self.data.as_bytes()
    }

    pub fn type_name(self) -> &'static str {
        if self.is_str { "str" } else { "bytes" }
    }

    /// As `alike`, but `bytes` also takes the other built-in bytes-like types.
    #[inline]
    pub fn operand(self, value: Value) -> Option<Gc<Str>> {
        self.alike(value)
            .or_else(|| if self.is_str { None } else { crate::buffers::native_bytes(value).ok()? })
    }

    /// As `operand`, for the argument of a method that is called `what` in the message.
    pub fn argument(self, value: Value, what: &str) -> PyResult<Gc<Str>> {
        self.operand(value).ok_or_else(|| match self.is_str {
            true if value == NONE => error!(TypeError, "{what}must be str, not None"),
            true => error!(TypeError, "{what}must be str, not {}", type_name(value)),
            false => type_error_about("a bytes-like object is required, not '{}'", value),
        })
    }

    /// A value of the same type, from a part of this one's bytes.
    pub fn part(self, bytes: &[u8]) -> Value {
        self.wrap(if bytes.len() == self.data.len() { self.data } else { string::shared_str(bytes) })
    }

    pub fn make(self, bytes: &[u8]) -> PyResult {
        Ok(self.wrap(Str::try_new(bytes)?))
    }

    /// Whether each unit is one byte.
    pub fn is_narrow(self) -> bool {
        self.unit_count() == self.data.len()
    }

    pub fn offset_of(self, index: usize) -> usize {
        if self.is_str { utf8::offset_of(self.data, index) } else { index }
    }

    /// The number of units in a part of this text.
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

/// Appends `count` copies of `unit`, where the guest chose the count.
#[inline]
pub(super) fn push_repeated(out: &mut Vec<u8>, unit: &[u8], count: usize) -> PyResult<()> {
    let length = unit.len().saturating_mul(count);
    if length.saturating_add(out.len()) > u32::MAX as usize || out.try_reserve(length).is_err() {
        return Err(memory_error());
    }
    match *unit {
        _ if count == 1 => out.extend_from_slice(unit),
        [byte] => out.resize(out.len() + count, byte),
        _ => (0..count).for_each(|_| out.extend_from_slice(unit)),
    }
    Ok(())
}

/// Joins pieces whose total length the guest chose.
pub(super) fn concatenate<P: AsRef<[u8]>>(pieces: impl Iterator<Item = P> + Clone) -> PyResult<Gc<Str>> {
    let length = pieces.clone().fold(0_usize, |length, piece| length.saturating_add(piece.as_ref().len()));
    Ok(Str::try_build(length, |mut target| pieces.for_each(|piece| put(&mut target, piece.as_ref())))?)
}

/// Writes at the start of `target`, and moves that on.
#[inline]
pub(super) fn put(target: &mut &mut [u8], piece: &[u8]) {
    let (head, rest) = std::mem::take(target).split_at_mut(piece.len());
    match (head, piece) {
        ([slot], [byte]) => *slot = *byte,
        ([], _) => {}
        (head, _) => head.copy_from_slice(piece),
    }
    *target = rest;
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

#[traced]
pub(super) fn repeat(receiver: Value, count: Value) -> PyResult {
    let this: Text = from_argument(receiver)?;
    let Some(count) = try_index(count)? else {
        let complaint = "can't multiply sequence by non-int of type '{}'";
        return if class_of(count).is_builtin {
            Err(type_error_about(complaint, count))
        } else {
            Ok(NOT_IMPLEMENTED)
        };
    };
    match count.as_int() {
        Some(1) => Ok(plain(receiver)),
        Some(count) => Ok(this.wrap(repeated(this.data, count)?)),
        None => Err(new_error(Exc::OverflowError, "cannot fit 'int' into an index-sized integer")),
    }
}

#[opaque(writes())]
fn repeated(data: Gc<Str>, count: i64) -> PyResult<Gc<Str>> {
    let Some(length) = (data.len() as i64).checked_mul(count.max(0)) else {
        return Err(new_error(Exc::OverflowError, "repeated string is too long"));
    };
    Ok(Str::try_build(length as usize, |target| match data.as_bytes() {
        [] => {}
        [byte] => target.fill(*byte),
        unit => target.chunks_exact_mut(unit.len()).for_each(|copy| copy.copy_from_slice(unit)),
    })?)
}

#[traced]
pub(super) fn hash_text(this: Text) -> i64 {
    super::hash_str(this.data)
}

#[traced]
pub(super) fn equals(this: Text, other: Value) -> Value {
    let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
    boolean(str_equal(this.data, other))
}

#[traced]
pub(super) fn differs(this: Text, other: Value) -> Value {
    let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
    boolean(!str_equal(this.data, other))
}

/// UTF-8 sorts as its code points do.
#[elidable]
#[inline]
fn byte_order(a: Gc<Str>, b: Gc<Str>) -> i64 {
    match a.as_bytes().cmp(b.as_bytes()) {
        Ordering::Less => -1,
        Ordering::Equal => 0,
        Ordering::Greater => 1,
    }
}

macro_rules! orderings {
    ($($name:ident $operator:tt,)*) => {$(
        #[traced]
        pub(super) fn $name(this: Text, other: Value) -> Value {
            let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
            if this.data.len() == 1 && other.len() == 1 {
                return boolean(this.data.byte(0) $operator other.byte(0));
            }
            boolean(byte_order(this.data, other) $operator 0)
        }
    )*};
}

orderings! { precedes <, precedes_or_equals <=, follows >, follows_or_equals >=, }
