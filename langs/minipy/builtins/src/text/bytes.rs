//! The type `bytes`.

use minipy_core::buffers::access::{BytesLike, bytes_of_buffer};
use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::range::Range;
use minipy_core::containers::sequence::{length_hint, subscript, walked, wrap_index};
use minipy_core::containers::slice::Slice;
use minipy_core::numbers::convert::index_value;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_special0, call1};
use minipy_core::protocol::conversions::{index, length, try_index};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::convert::Parameter;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{
    PyResult, check_room, memory_error, new_error, type_error, type_error_about, unless_raised, value_error,
};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, empty_tuple, type_name};
use minipy_core::text::bytes::{Bytes, bytes_of, new_bytes};
use minipy_core::text::quote;
use minipy_core::text::shared::Text;
use minipy_core::text::writing::push;
use minipy_core::{class_method, constant, constructor, error, method, next, static_method};
use tracewright::parts::text::concat;
use tracewright::{Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::containers::iterators::reduce_walk;
use crate::memory_view::EXPORT;
use crate::text::codec;
use crate::text::shared::with_shared_methods;

pub(crate) const BYTES: TypeDef = TypeDef::new(
    "bytes",
    with_shared_methods![
        constructor!("bytes(source=, encoding=, errors=)", construct).overloaded().role(Role::Drains),
        method!("__len__()", traced byte_count(this)),
        method!("__getitem__(key, /)", traced item(this, key)),
        method!("__add__(value, /)", traced add(this, other)),
        EXPORT,
        constant!("__doc__", || "bytes(source, encoding, errors) -> an immutable sequence of bytes"),
        method!("__iter__()", traced new_iterator(this)),
        method!("__bytes__()", |this: Gc<Bytes>| this),
        method!("__repr__()", quote::quote),
        method!("decode(encoding=, errors=)", traced codec::decode(this, encoding, errors)),
        method!("hex(sep=, bytes_per_sep=)", |this: Gc<Bytes>, separator, group| to_hex(
            this.data.as_bytes(),
            separator,
            group
        )),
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
        method!("__length_hint__()", |it: Gc<BytesIterator>| it.length().saturating_sub(it.offset.get())),
        method!("__reduce__()", |it: Gc<BytesIterator>| {
            reduce_walk("iter", &it.source, it.offset.get(), Value::object(empty_tuple()))
        }),
        method!("__setstate__(state, /)", |it: Gc<BytesIterator>, to: i64| {
            it.offset.set(to.clamp(0, it.length() as i64) as usize)
        }),
    ],
);

/// `bytes` as they are, or a copy of any other bytes-like object.
pub fn bytes_like(value: Value) -> Option<Gc<Bytes>> {
    bytes_of(bytes_of_buffer(value).ok()??).downcast()
}

/// What `__bytes__` gives, if the value has that method.
fn own_bytes(source: Value) -> PyResult<Option<Value>> {
    match call_special0(source, Special::Bytes)? {
        Some(result) if !plain(result).is::<Bytes>() => {
            Err(type_error_about("__bytes__ returned non-bytes (type {})", result))
        }
        result => Ok(result),
    }
}

/// The data of anything with `__bytes__`, of a bytes-like object, or of an iterable of small integers.
pub fn to_bytes(source: Value) -> PyResult<Gc<Str>> {
    data_of(own_bytes(source)?.unwrap_or(source), "bytes")
}

/// `kind` is the type being made.
fn data_of(source: Value, kind: &str) -> PyResult<Gc<Str>> {
    if let Some(data) = bytes_of_buffer(source)? {
        return Ok(data);
    }
    let complaint =
        if kind == "bytes" { "bytes must be in range(0, 256)" } else { "byte must be in range(0, 256)" };
    let data = if plain(source).is::<Str>() { None } else { collect(source, complaint)? };
    data.ok_or_else(|| error!(TypeError, "cannot convert '{}' object to {kind}", type_name(source)))
}

/// The bytes that `source` yields, or `None` if it is not iterable.
pub(super) fn collect(source: Value, complaint: &'static str) -> PyResult<Option<Gc<Str>>> {
    let list = if source.is::<Range>() && length(source)? <= 256 {
        Some(to_list(source)?)
    } else {
        source.downcast::<List>()
    };
    let mut data = Vec::new();
    data.try_reserve(list.map_or(0, |list| list.len())).map_err(|_| memory_error())?;
    let mut push = |item: Value| match item.as_int() {
        Some(byte @ 0..256) if data.len() < data.capacity() => {
            data.push(byte as u8);
            Ok(())
        }
        _ => push(&mut data, &[byte_of(item, complaint)?]),
    };
    if let Some(list) = list {
        list.iter().try_for_each(push)?;
    } else {
        let Some(iterator) = unless_raised(Exc::TypeError, iterate(source))? else { return Ok(None) };
        check_room(length_hint(source)?.unwrap_or(0) as usize)?;
        while let Some(item) = next(iterator)? {
            push(item).and_then(|()| check_interrupt())?;
        }
    }
    Ok(Some(Str::try_new(&data)?))
}

#[opaque]
#[inline]
pub(super) fn byte_of(value: Value, complaint: &'static str) -> PyResult<u8> {
    let number = index_value(value)?.as_int();
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| value_error(complaint))
}

/// What the arguments of `bytes` or `bytearray` ask for.
pub(super) enum Initial {
    Zeros(usize),
    Data(Gc<Str>),
}

pub(super) fn initial(
    source: Value,
    encoding: Option<Gc<Str>>,
    errors: Option<Gc<Str>>,
    kind: &str,
) -> PyResult<Initial> {
    match (plain(source).downcast::<Str>(), encoding, errors) {
        (Some(string), Some(_), _) => {
            data_of(codec::encode_method(string, encoding, errors)?, kind).map(Initial::Data)
        }
        (Some(_), None, _) => Err(type_error("string argument without an encoding")),
        (None, Some(_), _) => Err(type_error("encoding without a string argument")),
        (None, None, Some(_)) => Err(type_error("errors without a string argument")),
        _ if source.is_empty() => Ok(Initial::Zeros(0)),
        _ => match unless_raised(Exc::TypeError, try_index(source))?.flatten() {
            Some(count) => {
                usize::try_from(index(count)?).map(Initial::Zeros).map_err(|_| value_error("negative count"))
            }
            None => data_of(source, kind).map(Initial::Data),
        },
    }
}

fn construct(source: Value, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    if !source.is_empty()
        && encoding.or(errors).is_none()
        && let Some(bytes) = own_bytes(source)?
    {
        return Ok(bytes);
    }
    Ok(bytes_of(match initial(source, encoding, errors, "bytes")? {
        Initial::Zeros(count) => Str::try_build(count, |data| data.fill(0))?,
        Initial::Data(data) => data,
    }))
}

#[traced]
fn byte_count(this: Gc<Bytes>) -> usize {
    this.data.len()
}

#[traced]
fn item(this: Gc<Bytes>, key: Value) -> PyResult {
    let data = this.data;
    if let Some(slice) = key.downcast::<Slice>() {
        return Text { data, is_str: false }.select(slice.span(data.len())?);
    }
    let Some(index) = subscript(key)? else {
        return Err(type_error_about("byte indices must be integers or slices, not {}", key));
    };
    match wrap_index(index, data.len()) {
        Some(index) => Ok(Value::int(data.byte(index) as i64)),
        None => Err(new_error(Exc::IndexError, "index out of range")),
    }
}

#[traced]
fn add(this: Gc<Bytes>, other: Value) -> PyResult {
    let other = match other.downcast::<Bytes>() {
        Some(other) => Some(other.data),
        None => addend(other)?,
    };
    let Some(other) = other else { return Ok(NOT_IMPLEMENTED) };
    Ok(bytes_of(joined(this.data, other)?))
}

#[opaque]
fn addend(other: Value) -> PyResult<Option<Gc<Str>>> {
    bytes_of_buffer(other)
}

#[traced]
fn joined(left: Gc<Str>, right: Gc<Str>) -> PyResult<Gc<Str>> {
    concat(left, right).map_err(|_| memory_error())
}

#[derive(Object)]
#[object(family = family::BYTES_ITERATOR)]
struct BytesIterator {
    /// Empty once it is spent.
    source: Mut<Value>,
    offset: Mut<usize>,
}

impl BytesIterator {
    fn length(&self) -> usize {
        walked::<Bytes>(self.source.get()).map_or(0, |bytes| bytes.data.len())
    }
}

#[traced]
fn new_iterator(bytes: Value) -> Gc<BytesIterator> {
    new!(BytesIterator { source: bytes, offset: 0 })
}

#[traced]
fn advance(iterator: Gc<BytesIterator>) -> Option<Value> {
    let (data, offset) = (walked::<Bytes>(iterator.source.get())?.data, iterator.offset.get());
    if offset >= data.len() {
        iterator.source.set(Value::EMPTY);
        return None;
    }
    iterator.offset.set(offset + 1);
    Some(Value::int(data.byte(offset) as i64))
}

/// Groups are counted from the right, or from the left if `group` is negative.
pub fn to_hex(data: &[u8], separator: Option<Value>, group: Option<i64>) -> PyResult<Gc<Str>> {
    let separator = separator.map(Text::from_value).transpose()?;
    let separator = match separator.as_ref().map(Text::bytes) {
        None => None,
        Some(&[byte @ ..0x80]) => Some(byte),
        Some(_) if separator.is_some_and(|text| text.unit_count() == 1) => {
            return Err(value_error("sep must be ASCII."));
        }
        Some(_) => return Err(value_error("sep must be length 1.")),
    };
    let digits =
        |byte: u8| [byte >> 4, byte & 0xF].map(|digit| digit + if digit < 10 { b'0' } else { b'a' - 10 });
    let Some(separator) = separator else {
        return Ok(Str::try_build(2 * data.len(), |text| {
            text.as_chunks_mut().0.iter_mut().zip(data).for_each(|(two, &byte)| *two = digits(byte));
        })?);
    };
    check_room(3 * data.len())?;
    let (group, mut out) = (group.unwrap_or(1), Vec::with_capacity(3 * data.len()));
    for (at, &byte) in data.iter().enumerate() {
        let counted = if group < 0 { at } else { data.len() - at };
        if at > 0 && (counted as u64).is_multiple_of(group.unsigned_abs()) {
            out.push(separator);
        }
        out.extend(digits(byte));
    }
    Ok(Str::try_new(&out)?)
}

fn from_hex(class: Value, text: Value) -> PyResult {
    let bytes = bytes_of(Str::try_new(&parse_hex(text)?)?);
    if class == Value::object(builtin_class(family::BYTES)) { Ok(bytes) } else { call1(class, bytes) }
}

pub(super) fn parse_hex(value: Value) -> PyResult<Vec<u8>> {
    let text = plain(value).downcast().map_or_else(|| bytes_of_buffer(value), |text| Ok(Some(text)))?;
    let text =
        text.ok_or_else(|| type_error_about("fromhex() argument must be str or bytes-like, not {}", value))?;
    let text = text.as_bytes();
    let complain = |at| error!(ValueError, "non-hexadecimal number found in fromhex() arg at position {at}");
    check_room(text.len())?;
    if let (pairs, []) = text.as_chunks::<2>()
        && text.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit())
    {
        let digit = |byte: u8| (byte & 0xF) + 9 * (byte >> 6);
        return Ok(pairs.iter().map(|&[high, low]| digit(high) << 4 | digit(low)).collect());
    }
    if let Some(at) = text.iter().position(|byte| !byte.is_ascii()) {
        return Err(complain(at));
    }
    let digit = |at: usize| match text.get(at) {
        None => Err(value_error("fromhex() arg must contain an even number of hexadecimal digits")),
        Some(&byte) => char::from(byte).to_digit(16).ok_or_else(|| complain(at)),
    };
    let (mut at, mut data) = (0, Vec::new());
    while let Some(&byte) = text.get(at) {
        let is_space = matches!(byte, b'\t'..=b'\r' | b' ');
        if !is_space {
            data.push((digit(at)? << 4 | digit(at + 1)?) as u8);
        }
        at += if is_space { 1 } else { 2 };
    }
    Ok(data)
}

/// The translation table that changes nothing.
const UNCHANGED: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = byte as u8;
        byte += 1;
    }
    table
};

fn translate(this: Text, table: Value, deleted: Option<BytesLike>) -> PyResult {
    let table = (table != NONE).then(|| this.argument(table, "")).transpose()?;
    let table: &[u8; 256] = table
        .as_deref()
        .map_or(Ok(&UNCHANGED), |table| table.as_bytes().try_into())
        .map_err(|_| value_error("translation table must be 256 characters long"))?;
    if deleted.is_none() {
        let swap = |(target, &byte): (&mut u8, &u8)| *target = table[usize::from(byte)];
        return Ok(bytes_of(Str::try_build(this.data.len(), |target| {
            target.iter_mut().zip(this.bytes()).for_each(swap)
        })?));
    }
    check_room(this.data.len())?;
    let mut is_kept = [true; 256];
    deleted.as_deref().unwrap_or_default().iter().for_each(|&byte| is_kept[usize::from(byte)] = false);
    let (mut out, mut length) = (vec![0; this.data.len()], 0);
    for &byte in this.bytes() {
        out[length] = table[usize::from(byte)];
        length += usize::from(is_kept[usize::from(byte)]);
    }
    this.make(&out[..length])
}

pub(super) fn make_table(from: BytesLike, to: BytesLike) -> PyResult {
    if from.len() != to.len() {
        return Err(value_error("maketrans arguments must have same length"));
    }
    let mut table = UNCHANGED;
    for (&from, &to) in from.iter().zip(to.iter()) {
        table[usize::from(from)] = to;
    }
    Ok(new_bytes(&table))
}
