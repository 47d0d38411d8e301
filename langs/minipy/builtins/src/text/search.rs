//! Finding, counting and replacing parts of a text.

use std::ops::Range;

use memchr::memmem;
use minipy_core::buffers::memory::Memory;
use minipy_core::containers::slice::slice_index;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, type_name};
use minipy_core::text::shared::{SHORT, Text, find_bytes};
use tracewright::parts::text::put;
use tracewright::{Frozen, Gc, Str, Value, elidable, opaque, traced};

use crate::text::bytes::byte_of;

/// A byte that occurs more than once in this many is found sooner by a plain loop than by a vector search.
const DENSE: usize = 32;

/// Where each occurrence starts, without overlaps. The needle is not empty.
#[inline]
pub(super) fn offsets_of(haystack: &[u8], needle: &[u8]) -> impl Iterator<Item = usize> {
    let (finder, mut from) =
        ((haystack.len() >= SHORT && needle.len() > 1).then(|| memmem::Finder::new(needle)), 0);
    std::iter::from_fn(move || {
        let rest = &haystack[from..];
        let at =
            from + finder.as_ref().map_or_else(|| find_bytes(rest, needle), |finder| finder.find(rest))?;
        from = at + needle.len();
        Some(at)
    })
}

/// The optional `start` and `end` of a search.
pub(super) struct Limits(i64, i64);

impl Limits {
    /// This runs `__index__`, so read a mutable sequence's length only afterwards.
    #[inline]
    pub fn new(start: Value, end: Value) -> PyResult<Limits> {
        let bound = |bound: Value, default| match bound.as_int() {
            Some(index) => Ok(index),
            None if bound.is_empty() || bound == NONE => Ok(default),
            None => slice_index(bound),
        };
        Ok(Limits(bound(start, 0)?, bound(end, i64::MAX)?))
    }

    /// There is no range, not even an empty one, if they cross.
    #[inline]
    pub fn within(self, length: usize) -> Option<Range<usize>> {
        let position = |index: i64| if index < 0 { (index + length as i64).max(0) } else { index } as usize;
        Some(position(self.0)..position(self.1).min(length)).filter(|range| range.start <= range.end)
    }
}

/// The indices of the units that the optional `start` and `end` select, and their bytes.
#[inline]
fn window(this: &Text, start: Value, end: Value) -> PyResult<Option<(Range<usize>, &[u8])>> {
    let range = Limits::new(start, end)?.within(this.unit_count());
    Ok(range
        .map(|range| (range.clone(), &this.bytes()[this.offset_of(range.start)..this.offset_of(range.end)])))
}

/// A text to look for among `room` bytes. Of a longer buffer, only enough is copied that it cannot be found.
#[inline]
fn sought(this: Text, value: Value, room: usize) -> Option<Gc<Str>> {
    this.alike(value).or_else(|| match Memory::of(value) {
        Some(memory) if !this.is_str && memory.len() > room => memory.to_str(0..room + 1).ok(),
        _ => this.operand(value),
    })
}

/// The same, but in `bytes` it may be given as a number.
pub(super) fn needle(this: Text, value: Value, room: usize, method: &str) -> PyResult<Gc<Str>> {
    match sought(this, value, room) {
        Some(data) => Ok(data),
        None if this.is_str => this.argument(value, &format!("{method}() argument 1 ")),
        None if lookup_special(value, Special::Index).is_some() => {
            Ok(Str::new(&[byte_of(value, "byte must be in range(0, 256)")?]))
        }
        None => Err(type_error_about("argument should be integer or bytes-like object, not '{}'", value)),
    }
}

fn locate(this: Text, part: Value, start: Value, end: Value, method: &str) -> PyResult<Option<usize>> {
    let part = needle(this, part, this.data.len(), method)?;
    let Some((range, haystack)) = window(&this, start, end)? else { return Ok(None) };
    if part.len() > haystack.len() {
        return Ok(None);
    }
    // Only the units that the search has passed are counted.
    Ok(if method.starts_with('r') {
        memmem::rfind(haystack, part.as_bytes())
            .map(|offset| range.end - this.count_units(&haystack[offset..]))
    } else {
        find_bytes(haystack, part.as_bytes())
            .map(|offset| range.start + this.count_units(&haystack[..offset]))
    })
}

fn not_found(this: Text) -> Gc<Exception> {
    value_error(if this.is_str { "substring not found" } else { "subsection not found" })
}

pub(crate) fn find(this: Text, part: Value, start: Value, end: Value) -> PyResult<i64> {
    Ok(locate(this, part, start, end, "find")?.map_or(-1, |index| index as i64))
}

pub(crate) fn find_last(this: Text, part: Value, start: Value, end: Value) -> PyResult<i64> {
    Ok(locate(this, part, start, end, "rfind")?.map_or(-1, |index| index as i64))
}

pub(crate) fn position(this: Text, part: Value, start: Value, end: Value) -> PyResult<usize> {
    locate(this, part, start, end, "index")?.ok_or_else(|| not_found(this))
}

pub(crate) fn last_position(this: Text, part: Value, start: Value, end: Value) -> PyResult<usize> {
    locate(this, part, start, end, "rindex")?.ok_or_else(|| not_found(this))
}

pub(crate) fn count(this: Text, part: Value, start: Value, end: Value) -> PyResult<usize> {
    let part = needle(this, part, this.data.len(), "count")?;
    Ok(window(&this, start, end)?.map_or(0, |(_, haystack)| occurrences(this, haystack, part)))
}

pub(super) fn occurrences(this: Text, haystack: &[u8], part: Gc<Str>) -> usize {
    match part.as_bytes() {
        [] => this.count_units(haystack) + 1,
        [byte] => memchr::memchr_iter(*byte, haystack).count(),
        part => offsets_of(haystack, part).count(),
    }
}

#[traced]
pub(crate) fn contains_part(this: Text, part: Value) -> PyResult<bool> {
    match this.alike(part) {
        Some(part) => Ok(has_part(this.data, part)),
        None if this.is_str => {
            Err(type_error_about("'in <string>' requires string as left operand, not {}", part))
        }
        None => contains_byte(this, part),
    }
}

#[elidable]
fn has_part(data: Gc<Str>, part: Gc<Str>) -> bool {
    find_bytes(data.as_bytes(), part.as_bytes()).is_some()
}

#[opaque]
fn contains_byte(this: Text, byte: Value) -> PyResult<bool> {
    let is_number = lookup_special(byte, Special::Index).is_some();
    let part = match sought(this, byte, this.data.len()) {
        Some(part) => part,
        None if is_number => needle(this, byte, 0, "")?,
        None => this.argument(byte, "")?,
    };
    Ok(has_part(this.data, part))
}

fn has_affix(this: Text, affixes: Value, start: Value, end: Value, at_start: bool) -> PyResult<bool> {
    let text = window(&this, start, end)?.map(|(_, text)| text);
    let test = if at_start { <[u8]>::starts_with } else { <[u8]>::ends_with };
    any_affix(this, affixes, this.data.len(), at_start, |affix| text.is_some_and(|text| test(text, affix)))
}

/// Whether the one affix, or any in a tuple of them, passes `test`.
pub(super) fn any_affix(
    this: Text,
    affixes: Value,
    room: usize,
    at_start: bool,
    test: impl Fn(&[u8]) -> bool,
) -> PyResult<bool> {
    let (method, kind) = (if at_start { "startswith" } else { "endswith" }, this.type_name());
    let fits = |affix: Gc<Str>| test(affix.as_bytes());
    let Some(tuple) = plain(affixes).downcast::<Frozen<Value>>() else {
        return sought(this, affixes, room).map(fits).ok_or_else(|| {
            error!(
                TypeError,
                "{method} first arg must be {kind} or a tuple of {kind}, not {}",
                type_name(affixes)
            )
        });
    };
    for affix in tuple.iter() {
        let wrong =
            || error!(TypeError, "tuple for {method} must only contain {kind}, not {}", type_name(affix));
        if fits(sought(this, affix, room).ok_or_else(wrong)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn starts_with(this: Text, prefix: Value, start: Value, end: Value) -> PyResult<bool> {
    has_affix(this, prefix, start, end, true)
}

pub(crate) fn ends_with(this: Text, suffix: Value, start: Value, end: Value) -> PyResult<bool> {
    has_affix(this, suffix, start, end, false)
}

#[opaque(writes())]
pub(crate) fn has_prefix(this: Text, prefix: Value) -> PyResult<bool> {
    match this.alike(prefix) {
        Some(prefix) => Ok(this.bytes().starts_with(prefix.as_bytes())),
        None => starts_with(this, prefix, NONE, NONE),
    }
}

#[opaque(writes())]
pub(crate) fn has_suffix(this: Text, suffix: Value) -> PyResult<bool> {
    match this.alike(suffix) {
        Some(suffix) => Ok(this.bytes().ends_with(suffix.as_bytes())),
        None => ends_with(this, suffix, NONE, NONE),
    }
}

pub(crate) fn remove_prefix(this: Text, prefix: Value) -> PyResult {
    let prefix = this.argument(prefix, "removeprefix() argument ")?;
    Ok(this.part(this.bytes().strip_prefix(prefix.as_bytes()).unwrap_or(this.bytes())))
}

pub(crate) fn remove_suffix(this: Text, suffix: Value) -> PyResult {
    let suffix = this.argument(suffix, "removesuffix() argument ")?;
    Ok(this.part(this.bytes().strip_suffix(suffix.as_bytes()).unwrap_or(this.bytes())))
}

#[opaque]
pub(crate) fn replace_all(this: Text, old: Value, new: Value) -> PyResult {
    replace(this, old, new, None)
}

#[opaque]
pub(crate) fn find_from(this: Text, part: Value, start: Value) -> PyResult<i64> {
    find(this, part, start, Value::EMPTY)
}

pub(crate) fn replace(this: Text, old: Value, new: Value, limit: Option<i64>) -> PyResult {
    let (old, new) =
        (this.argument(old, "replace() argument 1 ")?, this.argument(new, "replace() argument 2 ")?);
    let (bytes, limit) = (this.bytes(), limit.map_or(usize::MAX, |limit| limit as usize));
    if old.len() > bytes.len()
        || old == new
        || this.is_str && this.is_narrow() && old.len() != old.char_count()
    {
        return Ok(this.value());
    }
    if let (&[old], &[new]) = (old.as_bytes(), new.as_bytes())
        && limit >= bytes.len()
        && find_bytes(bytes, &[old]).is_some()
    {
        let swap = |(target, &byte): (&mut u8, &u8)| *target = if byte == old { new } else { byte };
        return Ok(
            this.wrap(Str::try_build(bytes.len(), |target| target.iter_mut().zip(bytes).for_each(swap))?)
        );
    }
    let count = match limit < bytes.len() && !old.is_empty() {
        true => offsets_of(bytes, old.as_bytes()).take(limit).count(),
        false => occurrences(this, bytes, old).min(limit),
    };
    if count == 0 {
        return Ok(this.value());
    }
    let length = (bytes.len() - count * old.len()).saturating_add(count.saturating_mul(new.len()));
    let data = Str::try_build(length, |target| match old.as_bytes() {
        [] => {
            let starts =
                this.units(bytes).scan(0, |end, unit| Some(std::mem::replace(end, *end + unit.len())));
            splice(target, bytes, starts.chain([bytes.len()]).take(count), 0, new.as_bytes())
        }
        &[old] if count * DENSE > bytes.len() => {
            let offsets = bytes.iter().enumerate().filter(|&(_, &byte)| byte == old).map(|(at, _)| at);
            splice(target, bytes, offsets.take(count), 1, new.as_bytes())
        }
        old => splice(target, bytes, offsets_of(bytes, old).take(count), old.len(), new.as_bytes()),
    })?;
    Ok(this.wrap(data))
}

/// Copies `bytes`, with `new` in place of the `removed` bytes at each offset.
#[inline]
fn splice(
    mut target: &mut [u8],
    bytes: &[u8],
    offsets: impl Iterator<Item = usize>,
    removed: usize,
    new: &[u8],
) {
    let mut from = 0;
    for offset in offsets {
        put(&mut target, &bytes[from..offset]);
        put(&mut target, new);
        from = offset + removed;
    }
    put(&mut target, &bytes[from..]);
}
