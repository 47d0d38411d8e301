//! `str.format` and `str.format_map`.

use minipy_core::error;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::conversions::{repr, to_str};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, error_with, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::text::format::format_value;
use minipy_core::text::format::spec::{TOO_MANY_DIGITS, show_code, take, take_number};
use minipy_core::text::quote::ascii;
use minipy_core::text::shared::push_repeated;
use minipy_core::text::utf8;
use tracewright::{Args, Gc, Str, Value};

/// A field may be in the specification of another, but no deeper.
const MAX_DEPTH: u8 = 2;

#[derive(Clone, Copy)]
enum Source {
    Call(Args, Keywords),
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
    Renderer { source: Source::Call(args, keywords), numbering: Numbering::Undecided }
        .render(this.as_bytes(), 0)
}

pub(crate) fn format_mapping(this: Gc<Str>, mapping: Value) -> PyResult<Gc<Str>> {
    Renderer { source: Source::Mapping(mapping), numbering: Numbering::Undecided }.render(this.as_bytes(), 0)
}

/// Takes what comes before the first of `stops`, or all.
#[inline(always)]
fn take_until<'a>(rest: &mut &'a [u8], stops: &[u8]) -> &'a [u8] {
    let (taken, after) = rest.split_at(
        rest.iter()
            .position(|byte| stops.iter().fold(false, |found, stop| found | (stop == byte)))
            .unwrap_or(rest.len()),
    );
    *rest = after;
    taken
}

fn as_number(mut text: &[u8]) -> PyResult<Option<usize>> {
    Ok(take_number(&mut text, TOO_MANY_DIGITS)?.filter(|_| text.is_empty()))
}

struct Field<'a> {
    name: &'a [u8],
    conversion: Option<u32>,
    spec: &'a [u8],
}

/// Reads from after the opening brace to after the closing one.
fn read_field<'a>(rest: &mut &'a [u8]) -> PyResult<Field<'a>> {
    let start = *rest;
    take_until(rest, b"[{}:!");
    while rest.starts_with(b"[") {
        take_until(rest, b"]");
        take_until(rest, b"[{}:!");
    }
    let mut field = Field { name: &start[..start.len() - rest.len()], conversion: None, spec: b"" };
    if take(rest, b"!").is_some() {
        let code = utf8::sequences(rest).next();
        let code = code.ok_or_else(|| value_error("end of string while looking for conversion specifier"))?;
        (field.conversion, *rest) = (Some(utf8::decode(code)), &rest[code.len()..]);
        if !matches!(rest.first(), None | Some(b':' | b'}')) {
            return Err(value_error("expected ':' after conversion specifier"));
        }
    }
    match take(rest, b"{}:") {
        Some(b'}') => return Ok(field),
        Some(b'{') => return Err(value_error("unexpected '{' in field name")),
        None if field.conversion.is_none() => return Err(value_error("expected '}' before end of string")),
        _ => {}
    }
    let mut depth = 1;
    let end = rest.iter().position(|&byte| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        depth == 0
    });
    let end = end.ok_or_else(|| value_error("unmatched '{' in format spec"))?;
    (field.spec, *rest) = (&rest[..end], &rest[end + 1..]);
    Ok(field)
}

impl Renderer {
    fn render(&mut self, mut rest: &[u8], depth: u8) -> PyResult<Gc<Str>> {
        if depth == MAX_DEPTH {
            return Err(value_error("Max string recursion exceeded"));
        }
        let mut out = Vec::with_capacity(rest.len() + 32);
        loop {
            push_repeated(&mut out, take_until(&mut rest, b"{}"), 1)?;
            let Some(brace) = take(&mut rest, b"{}") else { return Ok(Str::try_new(&out)?) };
            if take(&mut rest, &[brace]).is_some() {
                out.push(brace);
            } else if brace == b'}' || rest.is_empty() {
                return Err(error!(
                    ValueError,
                    "Single '{}' encountered in format string",
                    char::from(brace)
                ));
            } else {
                push_repeated(&mut out, self.field(read_field(&mut rest)?, depth)?.as_bytes(), 1)?;
            }
        }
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
        let mut value = self.argument(take_until(&mut rest, b".["))?;
        while !rest.is_empty() {
            let opener = take(&mut rest, b".[");
            let name = match opener {
                Some(b'.') => take_until(&mut rest, b".["),
                Some(_) => take_until(&mut rest, b"]"),
                None => return Err(value_error("Only '.' or '[' may follow ']' in format field specifier")),
            };
            value = if name.is_empty() {
                return Err(value_error("Empty attribute in format string"));
            } else if opener == Some(b'.') {
                get_attribute(value, Str::new(name).interned())?
            } else {
                take(&mut rest, b"]");
                let key = as_number(name)?
                    .map_or_else(|| Value::object(Str::new(name)), |key| Value::int(key as i64));
                get_item(value, key)?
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
            Source::Call(args, _) if position < args.len() => Ok(args.get(position)),
            Source::Call(..) => {
                Err(error!(IndexError, "Replacement index {position} out of range for positional args tuple"))
            }
            Source::Mapping(_) => Err(value_error("Format string contains positional fields")),
        }
    }

    fn keyword(&self, name: &[u8]) -> PyResult {
        let key = || Value::object(Str::new(name));
        match self.source {
            Source::Mapping(mapping) => get_item(mapping, key()),
            Source::Call(_, keywords) => {
                let found = keywords.iter().find(|(keyword, _)| keyword.as_bytes() == name);
                found.map(|(_, value)| value).ok_or_else(|| error_with(Exc::KeyError, key()))
            }
        }
    }
}
