//! The module `_string`: the pieces of format strings, for `string.Formatter`.

use minipy_builtins::text::format::fields::{as_key, take_accessor, take_argument_name, take_piece};
use minipy_core::objects::layout::plain;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::runtime::values::{NONE, boolean, new_tuple, pair};
use minipy_core::text::string::character;
use minipy_core::{function, next};
use tracewright::{Gc, Mut, Object, Str, Value, new};

use crate::catalogue;

/// Steps through a template, or through the attributes and keys in a field's name.
#[derive(Object)]
#[object(family = catalogue::FORMAT_PIECES)]
struct Pieces {
    text: Gc<Str>,
    offset: Mut<usize>,
    is_name: bool,
}

fn pieces(text: Gc<Str>, offset: usize, is_name: bool) -> PyResult {
    class_on_demand(catalogue::FORMAT_PIECES)?;
    Ok(Value::object(new!(Pieces { text: text, offset: offset, is_name: is_name })))
}

fn text_argument(value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().ok_or_else(|| type_error_about("expected str, got {}", value))
}

fn string(bytes: &[u8]) -> PyResult {
    Ok(Value::object(Str::try_new(bytes)?))
}

fn template_piece(rest: &mut &[u8]) -> PyResult {
    let (literal, field) = take_piece(rest)?;
    let Some(field) = field else { return Ok(new_tuple(&[string(literal)?, NONE, NONE, NONE])) };
    let conversion = match field.conversion {
        Some(code) => Value::object(character(Value::int(code.into()))?),
        None => NONE,
    };
    Ok(new_tuple(&[string(literal)?, string(field.name)?, string(field.spec)?, conversion]))
}

fn name_piece(rest: &mut &[u8]) -> PyResult {
    let (is_attribute, name) = take_accessor(rest)?;
    Ok(pair(boolean(is_attribute), if is_attribute { string(name)? } else { as_key(name)? }))
}

fn advance(this: Gc<Pieces>) -> PyResult<Option<Value>> {
    let mut rest = &this.text.as_bytes()[this.offset.get()..];
    if rest.is_empty() {
        return Ok(None);
    }
    let piece = if this.is_name { name_piece(&mut rest) } else { template_piece(&mut rest) };
    this.offset.set(this.text.len() - rest.len());
    piece.map(Some)
}

fn split_name(name: Value) -> PyResult {
    let name = text_argument(name)?;
    let first = take_argument_name(&mut name.as_bytes());
    Ok(pair(as_key(first)?, pieces(name, first.len(), true)?))
}

pub(crate) const FORMAT_PIECES: TypeDef = TypeDef::new("formatteriterator", &[next!(advance)]);

pub(crate) const STRING: ModuleDef = ModuleDef {
    name: "_string",
    members: &[
        function!("formatter_parser(text, /)", |text| pieces(text_argument(text)?, 0, false)),
        function!("formatter_field_name_split(name, /)", split_name),
    ],
};
