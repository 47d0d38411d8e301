//! `csv.writer`.

use minipy_core::containers::list::List;
use minipy_core::numbers::decimal::float_repr;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call1, lookup_special, optional_attribute};
use minipy_core::protocol::conversions::to_str;
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, type_name};
use minipy_core::text::utf8;
use minipy_core::{constant, getter, method};
use tracewright::{Args, Frozen, Gc, Native, Object, Str, Value, new};

use crate::catalogue;
use crate::csv::dialect::{Dialect, Marks, NO_CHARACTER, Quoting, first_character};
use crate::csv::{dialect_for, refuse};

const USUAL_LINE: usize = 256;
/// The most bytes that quotes, an escape or a delimiter add at one place.
const MARGIN: usize = 16;

#[derive(Object)]
#[object(family = catalogue::CSV_WRITER)]
pub(super) struct Writer {
    write: Value,
    dialect: Gc<Dialect>,
    /// The characters that need quotes or an escape.
    marks: Native<Marks>,
}

pub(super) fn new_writer(file: Value, args: Args, keywords: Keywords) -> PyResult<Gc<Writer>> {
    let write =
        optional_attribute(file, "write")?.filter(|&write| lookup_special(write, Special::Call).is_some());
    let write = write.ok_or_else(|| type_error("argument 1 must have a \"write\" method"))?;
    let dialect = dialect_for("writer", args, keywords)?;
    let marks = [dialect.delimiter, dialect.escape, dialect.quote, '\r'.into(), '\n'.into()];
    let marks = Marks::new(marks.into_iter().chain(utf8::code_points(dialect.terminator.as_bytes())));
    Ok(new!(Writer { write: write, dialect: dialect, marks: marks }))
}

fn is_number(value: Value) -> bool {
    plain(value).family() == family::COMPLEX
        || [Special::Index, Special::Int, Special::Float]
            .into_iter()
            .any(|it| lookup_special(value, it).is_some())
}

/// Appends text, and leaves room for a few characters after it.
#[inline(always)]
fn append(line: &mut Vec<u8>, text: &[u8]) -> PyResult<()> {
    line.try_reserve(text.len() + MARGIN).map_err(|_| memory_error())?;
    line.extend_from_slice(text);
    Ok(())
}

impl Writer {
    /// Whether an empty field can be told from a missing one, by quoting it.
    fn may_quote_empty(&self, field: Value) -> bool {
        let quoting = self.dialect.quoting;
        quoting != Quoting::None && !(field == NONE && matches!(quoting, Quoting::Strings | Quoting::NotNull))
    }

    fn add_field(&self, line: &mut Vec<u8>, field: Value) -> PyResult<()> {
        let string = plain(field).downcast::<Str>();
        let is_quoted = match self.dialect.quoting {
            Quoting::Minimal | Quoting::None => false,
            Quoting::All => true,
            Quoting::NonNumeric => !is_number(field),
            Quoting::Strings => string.is_some(),
            Quoting::NotNull => field != NONE,
        };
        let mut add = |text: &[u8]| {
            let would_vanish =
                text.is_empty() && self.dialect.delimiter == ' '.into() && self.dialect.skips_spaces;
            if would_vanish && !self.may_quote_empty(field) {
                return Err(refuse!(
                    "empty field must be quoted if delimiter is a space and skipinitialspace is true"
                ));
            }
            self.add_text(line, text, is_quoted || would_vanish)
        };
        if let Some(string) = string {
            add(string.as_bytes())
        } else if let Some(number) = field.as_int() {
            add(itoa::Buffer::new().format(number).as_bytes())
        } else if let Some(number) = field.as_float() {
            add(float_repr(number).as_bytes())
        } else if field == NONE {
            add(b"")
        } else {
            add(to_str(field)?.as_bytes())
        }
    }

    fn add_text(&self, line: &mut Vec<u8>, mut text: &[u8], mut is_quoted: bool) -> PyResult<()> {
        let (dialect, start) = (&*self.dialect, line.len());
        loop {
            let (ordinary, rest) = text.split_at(self.marks.plain_length(text));
            append(line, ordinary)?;
            let Some((character, width)) = first_character(rest) else { break };
            let is_quote = character == dialect.quote;
            let is_special = character < 0x80
                || is_quote
                || character == dialect.delimiter
                || dialect.is_in_terminator(character);
            let needs_escape = character == dialect.escape
                || is_special && (dialect.quoting == Quoting::None || is_quote && !dialect.doubles_quotes);
            if needs_escape && dialect.escape == NO_CHARACTER {
                return Err(refuse!("need to escape, but no escapechar set"));
            } else if needs_escape || is_quote {
                utf8::push(line, if needs_escape { dialect.escape } else { character });
            }
            is_quoted |= is_special && !needs_escape;
            line.extend_from_slice(&rest[..width]);
            text = &rest[width..];
        }
        if is_quoted {
            let end = line.len();
            utf8::push(line, dialect.quote);
            let width = line.len() - end;
            line[start..].rotate_right(width);
            utf8::push(line, dialect.quote);
        }
        Ok(())
    }

    /// `line` is only room to work in.
    fn write_row(&self, line: &mut Vec<u8>, row: Value) -> PyResult {
        let (mut count, mut last) = (0, NONE);
        line.clear();
        let mut add = |field| {
            if count > 0 {
                utf8::push(line, self.dialect.delimiter);
            }
            (count, last) = (count + 1, field);
            self.add_field(line, field)
        };
        if let Some(list) = row.downcast::<List>() {
            (0..).map_while(|nth| list.get(nth)).try_for_each(add)?;
        } else if let Some(tuple) = row.downcast::<Frozen<Value>>() {
            tuple.iter().try_for_each(add)?;
        } else {
            let fields = unless_raised(Exc::TypeError, iterate(row))?;
            let fields = fields.ok_or_else(|| refuse!("iterable expected, not {}", type_name(row)))?;
            while let Some(field) = next(fields)? {
                add(field)?;
                check_interrupt()?;
            }
        }
        // A blank line is a record with no fields.
        if count > 0 && line.is_empty() {
            if !self.may_quote_empty(last) {
                return Err(refuse!("single empty field record must be quoted"));
            }
            self.add_text(line, b"", true)?;
        }
        append(line, self.dialect.terminator.as_bytes())?;
        call1(self.write, Value::object(Str::try_new(line)?))
    }
}

fn write_row(this: Gc<Writer>, row: Value) -> PyResult {
    this.write_row(&mut Vec::with_capacity(USUAL_LINE), row)
}

fn write_rows(this: Gc<Writer>, rows: Value) -> PyResult<()> {
    let mut line = Vec::with_capacity(USUAL_LINE);
    for_each(rows, |row| this.write_row(&mut line, row).map(drop))
}

pub(crate) const WRITER: TypeDef = TypeDef::new(
    "writer",
    &[
        constant!("__doc__", || "Writes a line to a file for each record."),
        method!("writerow(row, /)", write_row),
        method!("writerows(rows, /)", write_rows),
        getter!("dialect", |this: Gc<Writer>| this.dialect),
    ],
)
.module("_csv");
