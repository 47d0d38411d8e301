//! Taking a text apart, trimming it, and joining parts.

use memchr::memmem;
use minipy_core::containers::list::{List, to_list};
use minipy_core::error;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::runtime::errors::{
    PyResult, check_room, memory_error, type_error, type_error_about, value_error,
};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, new_tuple, type_name};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::shared::{Text, find_bytes};
use minipy_core::text::{unicode, utf8};
use tracewright::parts::text::put;
use tracewright::{Buffer, Gc, Str, Value, opaque, traced};

use crate::text::search;

/// Room for the parts of most lines.
const USUAL_PARTS: usize = 13;

fn separator_of(this: Text, separator: Value) -> PyResult<Gc<Str>> {
    let separator = this.argument(separator, "")?;
    if separator.is_empty() { Err(value_error("empty separator")) } else { Ok(separator) }
}

/// None stands for any run of white space.
fn optional_separator(this: Text, separator: Value) -> PyResult<Option<Gc<Str>>> {
    if separator.is_empty() || separator == NONE {
        Ok(None)
    } else if this.is_str && this.alike(separator).is_none() {
        Err(type_error_about("must be str or None, not {}", separator))
    } else {
        separator_of(this, separator).map(Some)
    }
}

/// The offset and the length of the first unit that passes `test`, which is white space.
#[inline(always)]
fn next_gap(this: Text, bytes: &[u8], test: impl Fn(&[u8]) -> bool) -> Option<(usize, usize)> {
    let mut from = 0;
    loop {
        // Eight bytes at a time, so that the length of a word is no branch to mispredict.
        while let Some(&word) = bytes[from..].first_chunk().filter(|_| this.is_narrow()) {
            const ONES: u64 = u64::MAX / 0xFF;
            let word = u64::from_le_bytes(word);
            let plain = (word.wrapping_sub(ONES * 0x21) & !word & (ONES << 7)).trailing_zeros() as usize / 8;
            from += plain;
            if plain < 8 {
                break;
            }
        }
        let at =
            from + bytes[from..].iter().position(|&byte| matches!(byte, 0..=b' ' | 0xC2 | 0xE1..=0xE3))?;
        let length = if this.is_str { utf8::width(bytes[at]) } else { 1 };
        if test(&bytes[at..at + length]) {
            return Some((at, length));
        }
        from = at + length;
    }
}

/// As [`next_gap`], for a line break. Those are far apart, so it passes over many bytes at a time.
#[inline(always)]
fn next_break(this: Text, bytes: &[u8], test: impl Fn(&[u8]) -> bool) -> Option<(usize, usize)> {
    let may_break = |byte: u8| (byte.wrapping_sub(b'\n') <= 0x1E - b'\n') | (byte == 0xC2) | (byte == 0xE2);
    let is_plain = |run: &&[u8; 16]| !run.iter().fold(false, |any, &byte| any | may_break(byte));
    let mut from = 0;
    loop {
        from += 16 * bytes[from..].as_chunks().0.iter().take_while(is_plain).count();
        let at = from + bytes[from..].iter().position(|&byte| may_break(byte))?;
        from = at + if this.is_str { utf8::width(bytes[at]) } else { 1 };
        if test(&bytes[at..from]) {
            return Some((at, from - at));
        }
    }
}

#[opaque]
pub(crate) fn split(this: Text, separator: Value, limit: Option<i64>) -> PyResult<Gc<List>> {
    let (separator, limit) =
        (optional_separator(this, separator)?, limit.map_or(usize::MAX, |limit| limit as usize));
    let (parts, bytes) = (List::with_room(USUAL_PARTS), this.bytes());
    check_room(bytes.len())?;
    let mut from = 0;
    let mut cut = |(at, length): (usize, usize)| {
        parts.try_push(this.part(&bytes[std::mem::replace(&mut from, at + length)..at]))
    };
    match separator.as_deref().map(Str::as_bytes) {
        Some(&[byte]) => {
            memchr::memchr_iter(byte, bytes).take(limit).map(|at| (at, 1)).try_for_each(&mut cut)?
        }
        Some(separator) => search::offsets_of(bytes, separator)
            .take(limit)
            .map(|at| (at, separator.len()))
            .try_for_each(&mut cut)?,
        None => {
            while let Some((word, gap)) = next_gap(this, &bytes[from..], |unit| this.is_space(unit)) {
                if word > 0 && parts.len() == limit {
                    break;
                } else if word > 0 {
                    parts.try_push(this.part(&bytes[from..][..word]))?;
                }
                from += word + gap;
            }
        }
    }
    if separator.is_some() || from < bytes.len() {
        parts.push(this.part(&bytes[from..]));
    }
    Ok(parts)
}

pub(crate) fn split_from_end(this: Text, separator: Value, limit: Option<i64>) -> PyResult<Gc<List>> {
    let (separator, limit) =
        (optional_separator(this, separator)?, limit.map_or(usize::MAX, |limit| limit as usize));
    let (mut parts, mut rest) = (Vec::new(), this.bytes());
    check_room(rest.len())?;
    loop {
        let gap = match separator {
            Some(separator) => {
                memmem::rfind(rest, separator.as_bytes()).map(|start| (start, start + separator.len()))
            }
            None => {
                rest = &rest[..rest.len() - this.trailing(rest, |unit| this.is_space(unit))];
                if rest.is_empty() {
                    break;
                }
                let word = rest.len() - this.trailing(rest, |unit| !this.is_space(unit));
                Some((word, word))
            }
        };
        let Some((start, end)) = gap.filter(|_| parts.len() < limit) else {
            parts.push(0..rest.len());
            break;
        };
        parts.try_reserve(2).map_err(|_| memory_error())?;
        parts.push(end..rest.len());
        rest = &rest[..start];
    }
    let list = List::new();
    parts.into_iter().rev().try_for_each(|range| list.try_push(this.part(&this.bytes()[range])))?;
    Ok(list)
}

pub(crate) fn lines(this: Text, keeps_ends: bool) -> PyResult<Gc<List>> {
    let is_break = |unit: &[u8]| match this.is_str {
        true => unicode::is_line_break(this.code(unit)),
        false => matches!(unit, b"\n" | b"\r"),
    };
    let (lines, mut rest) = (List::new(), this.bytes());
    while !rest.is_empty() {
        let (length, ending) = next_break(this, rest, is_break).unwrap_or((rest.len(), 0));
        let end = length + ending + usize::from(rest[length..].starts_with(b"\r\n"));
        lines.try_push(this.part(&rest[..if keeps_ends { end } else { length }]))?;
        rest = &rest[end..];
    }
    Ok(lines)
}

fn cut(this: Text, start: usize, length: usize) -> Value {
    let (before, rest) = this.bytes().split_at(start);
    new_tuple(&[before, &rest[..length], &rest[length..]].map(|part| this.part(part)))
}

#[opaque]
pub(crate) fn partition(this: Text, separator: Value) -> PyResult {
    let separator = separator_of(this, separator)?;
    let found = find_bytes(this.bytes(), separator.as_bytes());
    Ok(cut(this, found.unwrap_or(this.data.len()), found.map_or(0, |_| separator.len())))
}

pub(crate) fn partition_from_end(this: Text, separator: Value) -> PyResult {
    let separator = separator_of(this, separator)?;
    let found = memmem::rfind(this.bytes(), separator.as_bytes());
    Ok(cut(this, found.unwrap_or(0), found.map_or(0, |_| separator.len())))
}

#[opaque(writes())]
pub(crate) fn strip_both(this: Text, characters: Value) -> PyResult {
    strip(this, characters, true, true)
}

#[opaque]
pub(crate) fn strip_start(this: Text, characters: Value) -> PyResult {
    strip(this, characters, true, false)
}

#[opaque]
pub(crate) fn strip_end(this: Text, characters: Value) -> PyResult {
    strip(this, characters, false, true)
}

fn strip(this: Text, characters: Value, at_start: bool, at_end: bool) -> PyResult {
    let characters = match characters {
        Value::EMPTY | NONE => None,
        _ if this.is_str && this.alike(characters).is_none() => {
            let side = if !at_end {
                "l"
            } else if !at_start {
                "r"
            } else {
                ""
            };
            return Err(error!(TypeError, "{side}strip arg must be None or str"));
        }
        _ => Some(this.argument(characters, "")?),
    };
    let goes = |unit: &[u8]| match characters {
        Some(characters) => find_bytes(characters.as_bytes(), unit).is_some(),
        None => this.is_space(unit),
    };
    let mut rest = this.bytes();
    if at_start {
        rest = &rest[this.leading(rest, goes)..];
    }
    if at_end {
        rest = &rest[..rest.len() - this.trailing(rest, goes)];
    }
    Ok(this.part(rest))
}

#[traced]
pub(crate) fn join(this: Text, iterable: Value) -> PyResult {
    match iterable.downcast::<List>() {
        Some(list) => join_list(this, list),
        None if is_iterable(iterable) => join_list(this, to_list(iterable)?),
        None => Err(type_error("can only join an iterable")),
    }
}

#[traced]
fn is_iterable(value: Value) -> bool {
    lookup_special(value, Special::Iter).is_some() || lookup_special(value, Special::GetItem).is_some()
}

#[opaque(writes())]
fn join_list(this: Text, mut list: Gc<List>) -> PyResult {
    if !this.is_str && list.iter().any(|item| this.alike(item).is_none()) {
        let given = std::mem::replace(&mut list, List::new());
        given.iter().for_each(|item| list.push(this.operand(item).map_or(item, bytes_of)));
    }
    if let Some(only) = list.get(0).filter(|only| {
        list.len() == 1 && only.family() == if this.is_str { family::STR } else { family::BYTES }
    }) {
        return Ok(only);
    }
    // Any other list is empty, or fails at its first item.
    let items = list.items.get().downcast().unwrap_or_else(|| Buffer::from_slice(list.get(0).as_slice()));
    let separator = this.bytes();
    let mut length = separator.len().saturating_mul(list.len().saturating_sub(1));
    for (index, item) in items.iter().enumerate() {
        let Some(data) = this.alike(item) else {
            let expected = if this.is_str { "str instance" } else { "a bytes-like object" };
            return Err(error!(
                TypeError,
                "sequence item {index}: expected {expected}, {} found",
                type_name(item)
            ));
        };
        length = length.saturating_add(data.len());
    }
    let data = Str::try_build(length, |mut target| {
        for (index, data) in items.iter().filter_map(|item| this.alike(item)).enumerate() {
            if index > 0 && !separator.is_empty() {
                put(&mut target, separator);
            }
            put(&mut target, data.as_bytes());
        }
    })?;
    Ok(this.wrap(data))
}
