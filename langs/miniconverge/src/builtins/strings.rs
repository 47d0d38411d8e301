//! The methods of `String`, which is the framework's `Str`.

use bstr::ByteSlice;
use tracewright::parts::text as texts;

use super::lists::{element_index, slice_bounds, slice_range};
use super::*;
use crate::calls::{ask, elements};

pub const STRING: Rows = builtins! {
    "+" => concatenate(0, 1),
    "*" => repeat(0, 1),
    "len" => len(0),
    "get" => get(0, 1),
    "int_val" => int_val(0, 1),
    "iter" => iter(0, 1, 2),
    "hash" => hash(0),
    "get_slice" => get_slice(0, 1, 2),
    "prefixed_by" => prefixed_by(0, 1, 2),
    "suffixed_by" => suffixed_by(0, 1, 2),
    "replaced" => replaced(0, 1, 2),
    "split" => split(0, 1),
    "lower_cased" => cased[false](0),
    "upper_cased" => cased[true](0),
    "stripped" => stripped[true](0),
    "lstripped" => stripped[false](0),
};

pub const FUNCTIONS: Rows = builtins! {
    "text" => text(0),
    "join" => join(0, 1),
    "search" => search(0, 1, 2),
    "search_back" => search_back(0, 1, 2),
};

#[traced]
pub fn character(byte: u8) -> Value {
    Value::object(vm().characters.get(byte))
}

/// A String as it is, and anything else as its `to_str()`.
#[opaque]
pub fn text(value: Value) -> Attempt<Gc<Str>> {
    Gc::convert(if value.is::<Str>() { value } else { ask(value, "to_str")? }, 0)
}

fn check_length(length: usize) -> Attempt<()> {
    if length > MAX_BYTES { Err(vm_error("The String would be too long.")) } else { Ok(()) }
}

/// A String made of pieces, whose total length is checked before they are copied.
fn build<'a>(pieces: impl Iterator<Item = &'a [u8]> + Clone, separator: Gc<Str>) -> Attempt {
    let length: usize = pieces.clone().map(|piece| piece.len() + separator.len()).sum();
    check_length(length.saturating_sub(separator.len()))?;
    Ok(Value::object(texts::join(pieces, separator.as_bytes())?))
}

#[opaque(writes())]
pub fn concatenate(left: Value, right: Value) -> Attempt {
    let (left, right) = (Gc::<Str>::convert(left, 0)?, Gc::<Str>::convert(right, 1)?);
    check_length(left.len() + right.len())?;
    Ok(Value::object(texts::concat(left, right)?))
}

#[opaque(writes())]
fn repeat(text: Gc<Str>, times: i64) -> Attempt {
    let times = times.max(0) as usize;
    check_length(text.len().saturating_mul(times))?;
    Ok(Value::object(texts::repeat(text, times)?))
}

#[traced]
fn len(text: Gc<Str>) -> i64 {
    text.len() as i64
}

#[traced]
fn get(text: Gc<Str>, index: i64) -> Attempt {
    Ok(character(text.byte(element_index(index, text.len())?)))
}

#[traced]
fn int_val(text: Gc<Str>, index: Option<i64>) -> Attempt<i64> {
    Ok(text.byte(element_index(index.unwrap_or(0), text.len())?) as i64)
}

#[traced]
fn iter(text: Gc<Str>, start: Option<i64>, end: Option<i64>) -> Attempt<Choice> {
    let (next, end) = slice_bounds(start, end, text.len())?;
    Ok(Choice { source: Value::object(text), next, end })
}

#[traced]
fn hash(text: Gc<Str>) -> i64 {
    text.hash() as i64
}

#[opaque(writes())]
fn get_slice(text: Gc<Str>, start: Option<i64>, end: Option<i64>) -> Attempt<Gc<Str>> {
    Ok(Str::try_new(&text.as_bytes()[slice_range(start, end, text.len())?])?)
}

#[opaque(writes())]
fn prefixed_by(text: Gc<Str>, prefix: Gc<Str>, start: Option<i64>) -> Attempt<bool> {
    Ok(text.as_bytes()[slice_range(start, None, text.len())?].starts_with(prefix.as_bytes()))
}

#[opaque(writes())]
fn suffixed_by(text: Gc<Str>, suffix: Gc<Str>, end: Option<i64>) -> Attempt<bool> {
    Ok(text.as_bytes()[slice_range(None, end, text.len())?].ends_with(suffix.as_bytes()))
}

#[opaque(writes())]
fn replaced(text: Gc<Str>, old: Gc<Str>, new: Gc<Str>) -> Attempt {
    build(text.as_bytes().split_str(old.as_bytes()), new)
}

#[opaque(writes())]
fn split(text: Gc<Str>, separator: Gc<Str>) -> Attempt<Gc<List>> {
    if separator.is_empty() {
        return Err(raise_text("Parameters", "The separator is empty."));
    }
    List::collect(text.as_bytes().split_str(separator.as_bytes()).map(string))
}

#[opaque(writes())]
fn cased(is_upper: bool, text: Gc<Str>) -> Value {
    string(if is_upper { text.as_bytes().to_ascii_uppercase() } else { text.as_bytes().to_ascii_lowercase() })
}

#[opaque(writes())]
fn stripped(at_both_ends: bool, text: Gc<Str>) -> Value {
    const BLANKS: &str = " \t\r\n";
    let rest = &text.as_bytes()[text.as_bytes().find_not_byteset(BLANKS).unwrap_or(text.len())..];
    match rest.rfind_not_byteset(BLANKS) {
        Some(last) if at_both_ends => string(&rest[..=last]),
        _ => string(rest),
    }
}

#[opaque]
fn join(iterable: Value, separator: Gc<Str>) -> Attempt {
    let items = elements(iterable)?.items.get();
    items.iter().try_for_each(|item| Gc::<Str>::convert(item, 0).map(drop))?;
    let strings: Gc<Frozen<Gc<Str>>> =
        Frozen::try_from_fn(items.len(), |i| items.get(i).and_then(Value::downcast).expect("checked"))?;
    build(strings.as_slice().iter().map(|text| text.as_bytes()), separator)
}

/// The first occurrence that starts at `start` or later.
#[opaque(writes())]
fn search(text: Gc<Str>, wanted: Gc<Str>, start: i64) -> Option<i64> {
    Some(start + text.as_bytes().get(start as usize..)?.find(wanted.as_bytes())? as i64)
}

/// The last occurrence that starts before `limit`.
#[opaque(writes())]
fn search_back(text: Gc<Str>, wanted: Gc<Str>, limit: i64) -> Option<i64> {
    let end = usize::try_from(limit).ok()?.checked_sub(1)? + wanted.len();
    Some(text.as_bytes()[..end.min(text.len())].rfind(wanted.as_bytes())? as i64)
}
