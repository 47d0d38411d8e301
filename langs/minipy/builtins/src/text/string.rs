//! The type `str`: its table, indexing and iteration, and the built-in functions on text.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::sequence::{subscript, walked, wrap_index};
use minipy_core::containers::slice::Slice;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_special0;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::convert::Parameter;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, memory_error, new_error, type_error, type_error_about, unless_raised, value_error,
};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::shared::Text;
use minipy_core::text::string::{ascii_character, character, decimal_str, empty_str, shared_str};
use minipy_core::text::writing::push;
use minipy_core::text::{format, quote, unicode, utf8};
use minipy_core::{constructor, error, function, method, next, static_method};
use tracewright::parts::text::concat;
use tracewright::{Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::containers::iterators::reduce_walk;
use crate::text::bytes::bytes_like;
use crate::text::codec;
use crate::text::format::template::{format_arguments, format_mapping};
use crate::text::shared::with_shared_methods;

pub(crate) const STR: TypeDef = TypeDef::new(
    "str",
    with_shared_methods![
        constructor!("str(object=, encoding=, errors=)", new_decoded, traced new_string(object)).overloaded(),
        method!("__len__()", traced char_count(this)),
        method!("__getitem__(key, /)", traced item(this, key)),
        method!("__add__(value, /)", traced add(this, other)),
        method!("__iter__()", traced new_iterator(this)),
        method!("__str__()", traced exact(this)),
        method!("__repr__()", quote::quote),
        method!("__format__(format_spec, /)", format::format_str),
        method!("format(*args, **kwargs)", format_arguments),
        method!("format_map(mapping, /)", format_mapping),
        method!("encode(encoding=, errors=)", traced codec::encode_method(this, encoding, errors)),
        method!("translate(table, /)", translate),
        static_method!("maketrans(x, y=, z=, /)", make_table),
        method!("casefold()", case::fold),
        method!("isdecimal()", |this| case::all_are(this, unicode::is_decimal)),
        method!("isnumeric()", |this| case::all_are(this, unicode::is_numeric)),
        method!("isprintable()", is_printable),
        method!("isidentifier()", case::is_identifier),
    ],
)
.subclassable()
.public();

/// It searches the string's index, as counting would take time in proportion to the rest.
fn characters_left(iterator: Gc<StrIterator>) -> usize {
    let Some(string) = walked::<Str>(iterator.source.get()) else { return 0 };
    let mut indices = 0..string.char_count();
    while !indices.is_empty() {
        let middle = indices.start.midpoint(indices.end);
        let is_passed = utf8::offset_of(string, middle) < iterator.offset.get();
        indices = if is_passed { middle + 1..indices.end } else { indices.start..middle };
    }
    string.char_count() - indices.start
}

pub(crate) const STR_ITERATOR: TypeDef = TypeDef::new(
    "str_iterator",
    &[
        next!(traced advance(iterator)),
        method!("__reduce__()", |it: Gc<StrIterator>| {
            let length = walked::<Str>(it.source.get()).map_or(0, |string| string.char_count());
            reduce_walk("iter", &it.source, length - characters_left(it), Value::object(Str::new(b"")))
        }),
        method!("__setstate__(state, /)", |it: Gc<StrIterator>, to: i64| {
            if let Some(string) = walked::<Str>(it.source.get()) {
                it.offset.set(utf8::offset_of(string, to.clamp(0, string.char_count() as i64) as usize));
            }
        }),
        method!("__length_hint__()", |it: Gc<StrIterator>| characters_left(it)),
    ],
);

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("chr(i, /)", traced character(code)),
    function!("ord(character, /)", traced ordinal(character)),
    function!("format(value, format_spec=, /)", traced format::format_value(value, spec)),
    function!("ascii(obj, /)", quote::ascii),
];

#[traced]
fn exact(this: Gc<Str>) -> Gc<Str> {
    this
}

#[traced]
fn new_string(object: Value) -> PyResult {
    match object.as_int() {
        Some(number) => Ok(Value::object(decimal_str(number))),
        None if object.is_empty() => Ok(Value::object(empty_str())),
        None if object.is::<Str>() => Ok(object),
        // Unlike `to_str`, this passes on an instance of a subclass.
        None => match call_special0(object, Special::Str)?.unwrap_or(NONE) {
            text if plain(text).is::<Str>() => Ok(text),
            other => Err(type_error_about("__str__ returned non-string (type {})", other)),
        },
    }
}

fn new_decoded(object: Value, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult {
    if object.is_empty() || encoding.or(errors).is_none() {
        return new_string(object);
    }
    match bytes_like(object) {
        Some(bytes) => codec::decode(bytes, encoding, errors),
        None if plain(object).is::<Str>() => Err(type_error("decoding str is not supported")),
        None => Err(type_error_about("decoding to str: need a bytes-like object, {} found", object)),
    }
}

#[traced]
#[inline]
fn char_count(this: Gc<Str>) -> usize {
    this.char_count()
}

#[traced]
fn add(this: Gc<Str>, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<Str>() else { return Ok(NOT_IMPLEMENTED) };
    Ok(Value::object(concat(this, other).map_err(|_| memory_error())?))
}

#[traced]
#[inline]
fn item(this: Gc<Str>, key: Value) -> PyResult {
    if let Some(slice) = key.downcast::<Slice>() {
        return Text { data: this, is_str: true }.select(slice.span(this.char_count())?);
    }
    let Some(index) = subscript(key)? else {
        return Err(type_error_about("string indices must be integers, not '{}'", key));
    };
    match wrap_index(index, this.char_count()) {
        Some(index) if this.len() == this.char_count() => {
            Ok(Value::object(ascii_character(this.byte(index))))
        }
        Some(index) => Ok(Value::object(character_at(this, index))),
        None => Err(new_error(Exc::IndexError, "string index out of range")),
    }
}

#[opaque(writes())]
fn character_at(string: Gc<Str>, index: usize) -> Gc<Str> {
    character_from(string, utf8::offset_of(string, index))
}

#[opaque(writes())]
fn character_from(string: Gc<Str>, offset: usize) -> Gc<Str> {
    shared_str(&string.as_bytes()[offset..][..utf8::width(string.byte(offset))])
}

#[derive(Object)]
#[object(family = family::STR_ITERATOR)]
struct StrIterator {
    /// Empty once it is spent.
    source: Mut<Value>,
    offset: Mut<usize>,
}

#[traced]
fn new_iterator(string: Value) -> Gc<StrIterator> {
    new!(StrIterator { source: string, offset: 0 })
}

#[traced]
#[inline]
fn advance(iterator: Gc<StrIterator>) -> Option<Value> {
    let (string, offset) = (walked::<Str>(iterator.source.get())?, iterator.offset.get());
    if offset >= string.len() {
        iterator.source.set(Value::EMPTY);
        return None;
    }
    let lead = string.byte(offset);
    if lead < 0x80 {
        iterator.offset.set(offset + 1);
        return Some(Value::object(ascii_character(lead)));
    }
    let character = character_from(string, offset);
    iterator.offset.set(offset + character.len());
    Some(Value::object(character))
}

#[traced]
fn ordinal(character: Value) -> PyResult<i64> {
    if let Some(string) = character.downcast::<Str>()
        && string.len() == 1
    {
        return Ok(string.byte(0) as i64);
    }
    other_ordinal(character)
}

#[opaque(writes())]
fn other_ordinal(character: Value) -> PyResult<i64> {
    let text = match plain(character).is::<ByteArray>() {
        true => bytes_like(character).map_or(character, Value::object),
        false => character,
    };
    let text = Text::from_value(text)
        .map_err(|_| type_error_about("ord() expected string of length 1, but {} found", character))?;
    match text.unit_count() {
        1 if text.is_str => Ok(utf8::decode(text.bytes()).into()),
        1 => Ok(text.bytes()[0].into()),
        count => Err(error!(TypeError, "ord() expected a character, but string of length {count} found")),
    }
}

fn is_printable(this: Gc<Str>) -> bool {
    let plain = this.as_bytes().iter().take_while(|byte| matches!(byte, b' '..=b'~')).count();
    utf8::code_points(&this.as_bytes()[plain..]).all(unicode::is_printable)
}

fn translate(this: Gc<Str>, table: Value) -> PyResult<Gc<Str>> {
    const UNKNOWN: u8 = 0xFF;
    const DELETED: u8 = 0xFE;
    // What each ASCII character has been seen to become, if that is ASCII too.
    let (mut known, mut out, mut rest) = ([UNKNOWN; 256], Vec::with_capacity(this.len()), this.as_bytes());
    while let Some(&lead) = rest.first() {
        let mut taken = 1;
        match known[usize::from(lead)] {
            DELETED => {}
            UNKNOWN => {
                let start = out.len();
                taken = utf8::width(lead);
                translate_one(utf8::decode(&rest[..taken]), table, &mut out)?;
                if taken == 1 && out.len() - start <= 1 {
                    known[usize::from(lead)] = out.get(start).copied().unwrap_or(DELETED);
                }
            }
            _ => {
                taken = rest.iter().take_while(|&&byte| known[usize::from(byte)] < DELETED).count();
                out.extend(rest[..taken].iter().map(|&byte| known[usize::from(byte)]));
            }
        }
        rest = &rest[taken..];
    }
    Ok(Str::try_new(&out)?)
}

fn translate_one(code: u32, table: Value, out: &mut Vec<u8>) -> PyResult<()> {
    let key = Value::int(code.into());
    let found = match table.downcast::<Dict>() {
        Some(dict) => dict.get(key)?,
        None => unless_raised(Exc::LookupError, get_item(table, key))?,
    };
    let found = plain(found.unwrap_or(key));
    match (found.downcast::<Str>(), exact_int(found).map(Value::as_int)) {
        (Some(string), _) => push(out, string.as_bytes())?,
        (_, Some(Some(code @ 0..0x11_0000))) => utf8::push(out, code as u32),
        (_, Some(_)) => return Err(value_error("character mapping must be in range(0x110000)")),
        _ if found == NONE => {}
        _ => return Err(type_error("character mapping must return integer, None or str")),
    }
    Ok(())
}

fn make_table(from: Value, to: Option<Gc<Str>>, deleted: Option<Gc<Str>>) -> PyResult<Gc<Dict>> {
    let table = Dict::new();
    let Some(to) = to else {
        let message = "if you give only one argument to maketrans it must be a dict";
        let source = from.downcast::<Dict>().ok_or_else(|| type_error(message))?;
        let mut position = 0;
        while let Some((next, key, value)) = source.entry_from(position) {
            table.set(table_key(key)?, value)?;
            position = next;
        }
        return Ok(table);
    };
    let message = "first maketrans argument must be a string if there is a second argument";
    let from = plain(from).downcast::<Str>().ok_or_else(|| type_error(message))?;
    if from.char_count() != to.char_count() {
        return Err(value_error("the first two maketrans arguments must have equal length"));
    }
    for (key, value) in utf8::code_points(from.as_bytes()).zip(utf8::code_points(to.as_bytes())) {
        table.set(Value::int(key.into()), Value::int(value.into()))?;
    }
    for key in deleted.iter().flat_map(|deleted| utf8::code_points(deleted.as_bytes())) {
        table.set(Value::int(key.into()), NONE)?;
    }
    Ok(table)
}

fn table_key(key: Value) -> PyResult {
    match plain(key).downcast::<Str>() {
        Some(string) if string.char_count() == 1 => Ok(Value::int(utf8::decode(string.as_bytes()).into())),
        Some(_) => Err(value_error("string keys in translate table must be of length 1")),
        None if exact_int(key).is_some() => Ok(key),
        None => Err(type_error("keys in translate table must be strings or integers")),
    }
}
