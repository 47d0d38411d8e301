//! `str.format` and `str.format_map`.

use minipy_core::containers::dict::Dict;
use minipy_core::error;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::conversions::{repr, to_str};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, error_with, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::text::format::format_value;
use minipy_core::text::format::spec::show_code;
use minipy_core::text::quote::ascii;
use minipy_core::text::writing::push;
use tracewright::{Args, Gc, Str, Value};

use crate::text::format::fields::{Field, as_key, as_number, take_accessor, take_argument_name, take_piece};

/// A field may be in the specification of another, but no deeper.
const MAX_DEPTH: u8 = 2;
/// More keywords than this are put in a table, lest each field search them all.
const FEW_KEYWORDS: usize = 32;

#[derive(Clone, Copy)]
enum Source {
    Call(Args, Keywords),
    LongCall(Args, Gc<Dict>),
    Mapping(Value),
}

#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Automatic(usize),
    Manual,
}

struct Renderer {
    source: Source,
    numbering: Numbering,
}

pub(crate) fn format_arguments(this: Gc<Str>, args: Args, keywords: Keywords) -> PyResult<Gc<Str>> {
    let source = if keywords.len() <= FEW_KEYWORDS {
        Source::Call(args, keywords)
    } else {
        let table = Dict::new();
        keywords.iter().try_for_each(|(name, value)| table.set(Value::object(name), value))?;
        Source::LongCall(args, table)
    };
    Renderer { source, numbering: Numbering::Undecided }.render(this.as_bytes(), 0)
}

pub(crate) fn format_mapping(this: Gc<Str>, mapping: Value) -> PyResult<Gc<Str>> {
    Renderer { source: Source::Mapping(mapping), numbering: Numbering::Undecided }.render(this.as_bytes(), 0)
}

impl Renderer {
    fn render(&mut self, mut rest: &[u8], depth: u8) -> PyResult<Gc<Str>> {
        if depth == MAX_DEPTH {
            return Err(value_error("Max string recursion exceeded"));
        }
        let mut out = Vec::with_capacity(rest.len() + 32);
        while !rest.is_empty() {
            let (literal, field) = take_piece(&mut rest)?;
            push(&mut out, literal)?;
            if let Some(field) = field {
                let text = self.field(field, depth)?;
                if out.is_empty() && rest.is_empty() {
                    return Ok(text);
                }
                push(&mut out, text.as_bytes())?;
            }
        }
        Ok(Str::try_new(&out)?)
    }

    fn field(&mut self, field: Field, depth: u8) -> PyResult<Gc<Str>> {
        let value = self.evaluate(field.name)?;
        let value = match field.conversion.map(|code| (code, char::from_u32(code))) {
            None => value,
            Some((_, Some('s'))) => Value::object(to_str(value)?),
            Some((_, Some('r'))) => Value::object(repr(value)?),
            Some((_, Some('a'))) => Value::object(ascii(value)?),
            Some((code, _)) => {
                return Err(error!(ValueError, "Unknown conversion specifier {}", show_code(code)));
            }
        };
        let spec = match field.spec {
            [] => None,
            spec if spec.contains(&b'{') => Some(self.render(spec, depth + 1)?),
            spec => Some(Str::new(spec)),
        };
        format_value(value, spec)
    }

    /// An argument, and then any attributes and items of it.
    fn evaluate(&mut self, mut rest: &[u8]) -> PyResult {
        let mut value = self.argument(take_argument_name(&mut rest))?;
        while !rest.is_empty() {
            value = match take_accessor(&mut rest)? {
                (true, name) => get_attribute(value, Str::new(name).interned())?,
                (false, key) => get_item(value, as_key(key)?)?,
            };
        }
        Ok(value)
    }

    fn argument(&mut self, name: &[u8]) -> PyResult {
        let position = match (as_number(name)?, self.numbering) {
            (None, _) if !name.is_empty() => return self.keyword(name),
            (Some(_), Numbering::Automatic(_)) => {
                return Err(value_error(
                    "cannot switch from automatic field numbering to manual field specification",
                ));
            }
            (None, Numbering::Manual) => {
                return Err(value_error(
                    "cannot switch from manual field specification to automatic field numbering",
                ));
            }
            (Some(position), _) | (None, Numbering::Automatic(position)) => position,
            (None, Numbering::Undecided) => 0,
        };
        self.numbering = if name.is_empty() { Numbering::Automatic(position + 1) } else { Numbering::Manual };
        match self.source {
            Source::Call(args, _) | Source::LongCall(args, _) if position < args.len() => {
                Ok(args.get(position))
            }
            Source::Call(..) | Source::LongCall(..) => {
                Err(error!(IndexError, "Replacement index {position} out of range for positional args tuple"))
            }
            Source::Mapping(_) => Err(value_error("Format string contains positional fields")),
        }
    }

    fn keyword(&self, name: &[u8]) -> PyResult {
        let key = || Value::object(Str::new(name));
        match self.source {
            Source::Mapping(mapping) => get_item(mapping, key()),
            Source::LongCall(_, table) => get_item(Value::object(table), key()),
            Source::Call(_, keywords) => {
                let found = keywords.iter().find(|(keyword, _)| keyword.as_bytes() == name);
                found.map(|(_, value)| value).ok_or_else(|| error_with(Exc::KeyError, key()))
            }
        }
    }
}
