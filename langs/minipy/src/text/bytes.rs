//! The type `bytes`.

use super::shared::{self, Text};
use super::{case, codec, format, layout, quote, search, split};
use crate::containers::{Slice, subscript, wrap_index};
use crate::prelude::*;

#[derive(Object)]
#[object(family = family::BYTES)]
pub(crate) struct Bytes {
    pub data: Gc<Str>,
}

pub(crate) const BYTES: TypeDef = TypeDef::new(
    "bytes",
    with_shared_methods![
        constructor!("bytes(source=, encoding=, errors=)", construct),
        method!("__len__()", traced byte_count(this)),
        method!("__getitem__(key, /)", traced item(this, key)),
        method!("__add__(value, /)", add),
        method!("__iter__()", traced new_iterator(this)),
        method!("__bytes__()", |this: Gc<Bytes>| this),
        method!("__repr__()", quote::quote),
        method!("decode(encoding=, errors=)", codec::decode),
        method!("hex(sep=, bytes_per_sep=)", to_hex),
        class_method!("fromhex(string, /)", from_hex),
        method!("translate(table, /, delete=)", translate),
        static_method!("maketrans(frm, to, /)", make_table),
    ],
)
.subclassable()
.public();

pub(crate) const BYTES_ITERATOR: TypeDef = TypeDef::new(
    "bytes_iterator",
    &[
        next!(traced advance(iterator)),
        method!("__length_hint__()", |it: Gc<BytesIterator>| it.data.len() - it.offset.get()),
    ],
);

#[traced]
#[inline]
pub(crate) fn bytes_of(data: Gc<Str>) -> Value {
    Value::object(new!(Bytes { data: data }))
}

pub(crate) fn new_bytes(bytes: &[u8]) -> Value {
    bytes_of(Str::new(bytes))
}

/// `bytes` as they are, or a copy of a `bytearray` or `memoryview`, which runs guest code.
pub(crate) fn bytes_like(value: Value) -> Option<Gc<Bytes>> {
    plain(value).downcast().or_else(|| {
        optional_attribute(Value::object(class_of(value)), "__buffer__").ok()??;
        bytes_of(to_bytes(value).ok()?).downcast()
    })
}

/// The data of anything with `__bytes__`, or of an iterable of small integers.
pub(crate) fn to_bytes(source: Value) -> PyResult<Gc<Str>> {
    if let Some(result) = call_special0(source, Special::Bytes)? {
        let bytes = plain(result).downcast::<Bytes>();
        return Ok(bytes
            .ok_or_else(|| type_error_about("__bytes__ returned non-bytes (type {})", result))?
            .data);
    }
    let Some(iterator) =
        unless_raised(Exc::TypeError, iterate(source))?.filter(|_| !plain(source).is::<Str>())
    else {
        return Err(type_error_about("cannot convert '{}' object to bytes", source));
    };
    let mut data = Vec::new();
    for_each(iterator, |item| {
        shared::push_repeated(&mut data, &[byte_of(item, "bytes must be in range(0, 256)")?], 1)
    })?;
    Ok(Str::try_new(&data)?)
}

pub(super) fn byte_of(value: Value, complaint: &'static str) -> PyResult<u8> {
    let number = crate::numbers::index_value(value)?.as_int();
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| value_error(complaint))
}

fn construct(source: Value, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    match (plain(source).downcast::<Str>(), encoding, errors) {
        (Some(string), Some(_), _) => codec::encode_method(string, encoding, errors),
        (Some(_), None, _) => Err(type_error("string argument without an encoding")),
        (None, Some(_), _) => Err(type_error("encoding without a string argument")),
        (None, None, Some(_)) => Err(type_error("errors without a string argument")),
        _ if source.is_empty() => Ok(new_bytes(b"")),
        _ if lookup_special(source, Special::Bytes).is_none()
            && lookup_special(source, Special::Index).is_some() =>
        {
            let length = usize::try_from(index(source)?).map_err(|_| value_error("negative count"))?;
            Ok(bytes_of(Str::try_build(length, |data| data.fill(0))?))
        }
        _ => to_bytes(source).map(bytes_of),
    }
}

#[traced]
fn byte_count(this: Gc<Bytes>) -> usize {
    this.data.len()
}

#[traced]
fn item(this: Gc<Bytes>, key: Value) -> PyResult {
    let data = this.data;
    if let Some(slice) = key.downcast::<Slice>() {
        return Ok(Text { data, is_str: false }.select(slice.span(data.len())?));
    }
    let Some(index) = subscript(key)? else {
        return Err(type_error_about("byte indices must be integers or slices, not {}", key));
    };
    match wrap_index(index, data.len()) {
        Some(index) => Ok(Value::int(data.byte(index) as i64)),
        None => Err(new_error(Exc::IndexError, "index out of range")),
    }
}

fn add(this: Text, other: Value) -> PyResult {
    this.alike(other).map_or(Ok(NOT_IMPLEMENTED), |other| Ok(bytes_of(this.data.try_concat(other)?)))
}

#[derive(Object)]
#[object(family = family::BYTES_ITERATOR)]
struct BytesIterator {
    data: Gc<Str>,
    offset: Mut<usize>,
}

#[traced]
fn new_iterator(bytes: Gc<Bytes>) -> Gc<BytesIterator> {
    new!(BytesIterator { data: bytes.data, offset: 0 })
}

#[traced]
fn advance(iterator: Gc<BytesIterator>) -> Option<Value> {
    let offset = iterator.offset.get();
    if offset >= iterator.data.len() {
        return None;
    }
    iterator.offset.set(offset + 1);
    Some(Value::int(iterator.data.byte(offset) as i64))
}

/// Groups are counted from the right, or from the left if `group` is negative.
fn to_hex(this: Text, separator: Option<Text>, group: Option<i64>) -> PyResult<String> {
    let separator = match separator.as_ref().map(Text::bytes) {
        None => None,
        Some(&[byte @ ..0x80]) => Some(char::from(byte)),
        Some(_) if separator.is_some_and(|text| text.unit_count() == 1) => {
            return Err(value_error("sep must be ASCII."));
        }
        Some(_) => return Err(value_error("sep must be length 1.")),
    };
    let (group, mut out) = (group.unwrap_or(1), String::new());
    for (at, &byte) in this.bytes().iter().enumerate() {
        let counted = if group < 0 { at } else { this.data.len() - at };
        out.extend(separator.filter(|_| at > 0 && (counted as u64).is_multiple_of(group.unsigned_abs())));
        out.extend(
            [byte >> 4, byte & 0xF].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)),
        );
    }
    Ok(out)
}

fn from_hex(class: Gc<Class>, text: Text) -> PyResult {
    let digit = |at: usize| match text.bytes().get(at) {
        None => Err(value_error("fromhex() arg must contain an even number of hexadecimal digits")),
        Some(&byte) => char::from(byte).to_digit(16).ok_or_else(|| {
            error!(ValueError, "non-hexadecimal number found in fromhex() arg at position {at}")
        }),
    };
    let (mut at, mut data) = (0, Vec::new());
    while let Some(&byte) = text.bytes().get(at) {
        let is_space = matches!(byte, b'\t'..=b'\r' | b' ');
        if !is_space {
            data.push((digit(at)? << 4 | digit(at + 1)?) as u8);
        }
        at += if is_space { 1 } else { 2 };
    }
    call1(Value::object(class), new_bytes(&data))
}

fn translate(this: Text, table: Value, deleted: Option<Gc<Bytes>>) -> PyResult {
    let table = (table != NONE).then(|| this.argument(table, "")).transpose()?;
    if table.is_some_and(|table| table.len() != 256) {
        return Err(value_error("translation table must be 256 characters long"));
    }
    let kept = this
        .bytes()
        .iter()
        .filter(|byte| deleted.is_none_or(|deleted| !deleted.data.as_bytes().contains(byte)));
    this.make(&kept.map(|&byte| table.map_or(byte, |table| table.byte(byte.into()))).collect::<Vec<_>>())
}

fn make_table(from: Gc<Bytes>, to: Gc<Bytes>) -> PyResult {
    if from.data.len() != to.data.len() {
        return Err(value_error("maketrans arguments must have same length"));
    }
    let mut table: Vec<u8> = (0..=u8::MAX).collect();
    for (&from, &to) in from.data.as_bytes().iter().zip(to.data.as_bytes()) {
        table[usize::from(from)] = to;
    }
    Ok(new_bytes(&table))
}
