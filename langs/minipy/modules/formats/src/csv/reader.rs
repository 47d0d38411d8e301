//! `csv.reader`. A record's state is on the stack while it is read, so the source of lines may itself use the reader.

use std::ops::Range;

use minipy_core::containers::list::List;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, type_name};
use minipy_core::text::string::{ascii_character, empty_str};
use minipy_core::text::utf8;
use minipy_core::text::writing::push;
use minipy_core::{constant, getter, next};
use tracewright::{Args, Gc, Mut, Native, Object, Str, Value, new};

use crate::catalogue;
use crate::csv::dialect::{Dialect, Marks, NO_CHARACTER, Quoting, first_character};
use crate::csv::{State, dialect_for, refuse, state};

const CR: u32 = '\r' as u32;
const LF: u32 = '\n' as u32;
const SPACE: u32 = ' ' as u32;
/// A record starts with room for as many fields as the one before, up to this many.
const MAX_ROOM: usize = 512;

#[derive(Object)]
#[object(family = catalogue::CSV_READER)]
pub(super) struct Reader {
    lines: Value,
    dialect: Gc<Dialect>,
    state: Gc<State>,
    line_count: Mut<usize>,
    last_width: Mut<usize>,
    /// What ends the plain text of a field, outside quotes and inside them.
    marks: Native<[Marks; 2]>,
}

pub(super) fn new_reader(iterable: Value, args: Args, keywords: Keywords) -> PyResult<Gc<Reader>> {
    let (lines, dialect) = (iterate(iterable)?, dialect_for("reader", args, keywords)?);
    let marks = [
        Marks::new([dialect.delimiter, dialect.escape, CR, LF]),
        Marks::new([dialect.quote, dialect.escape]),
    ];
    Ok(new!(Reader {
        lines: lines,
        dialect: dialect,
        state: state(),
        line_count: 0,
        last_width: 1,
        marks: marks
    }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    StartOfRecord,
    StartOfField,
    InField,
    /// In a field that has had an escaped line break, and so goes on in the next line.
    Continued,
    Escaped,
    InQuotes,
    EscapedInQuotes,
    /// After a quote that either ends the field or is doubled.
    AfterQuote,
    AfterRecord,
}

struct Record {
    reader: Gc<Reader>,
    fields: Gc<List>,
    phase: Phase,
    was_quoted: bool,
    /// The field so far is `copied` and then `stretch` of the line. Most are one stretch, and need no copy.
    copied: Vec<u8>,
    stretch: Range<usize>,
    /// How many bytes of `copied` have been counted towards the limit, and their characters.
    counted: (usize, usize),
}

impl Record {
    #[inline(always)]
    fn add(&mut self, line: &[u8], part: Range<usize>) -> PyResult<()> {
        if self.stretch.is_empty() {
            self.stretch = part;
        } else if self.stretch.end == part.start {
            self.stretch.end = part.end;
        } else {
            self.copy_stretch(line)?;
            self.stretch = part;
        }
        let is_surely_short =
            (self.copied.len() + self.stretch.len()) as i64 <= self.reader.state.field_limit.get();
        if is_surely_short { Ok(()) } else { self.check_length(line) }
    }

    fn copy_stretch(&mut self, line: &[u8]) -> PyResult<()> {
        push(&mut self.copied, &line[std::mem::take(&mut self.stretch)])
    }

    #[cold]
    fn check_length(&mut self, line: &[u8]) -> PyResult<()> {
        self.copy_stretch(line)?;
        let ((bytes, characters), limit) = (self.counted, self.reader.state.field_limit.get());
        self.counted = (self.copied.len(), characters + utf8::count(&self.copied[bytes..]));
        if self.counted.1 as i64 > limit.max(0) {
            Err(refuse!("field larger than field limit ({limit})"))
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn end_field(&mut self, line: &[u8], phase: Phase) -> PyResult<()> {
        let text = if self.copied.is_empty() {
            &line[std::mem::take(&mut self.stretch)]
        } else {
            self.copy_stretch(line)?;
            &self.copied
        };
        let string = Value::object(match *text {
            [] => empty_str(),
            [byte] => ascii_character(byte),
            _ => Str::try_new(text)?,
        });
        self.fields.try_push(match self.reader.dialect.quoting {
            _ if self.was_quoted => string,
            Quoting::NotNull | Quoting::Strings if text.is_empty() => NONE,
            Quoting::NonNumeric | Quoting::Strings if !text.is_empty() => {
                call1(Value::object(builtin_class(family::FLOAT)), string)?
            }
            _ => string,
        })?;
        self.copied.clear();
        (self.phase, self.was_quoted, self.counted) = (phase, false, (0, 0));
        Ok(())
    }

    fn read_line(&mut self, line: &[u8]) -> PyResult<()> {
        let (reader, dialect, mut at) = (self.reader, self.reader.dialect, 0);
        let quote = if dialect.quoting == Quoting::None { NO_CHARACTER } else { dialect.quote };
        while let Some((character, width)) = first_character(&line[at..]) {
            let start = at;
            at += width;
            let phase = match (self.phase, character) {
                (Phase::StartOfRecord | Phase::AfterRecord, CR | LF) => {
                    self.phase = Phase::AfterRecord;
                    continue;
                }
                (Phase::AfterRecord, _) => {
                    let advice = "do you need to open the file with newline=''?";
                    return Err(refuse!("new-line character seen in unquoted field - {advice}"));
                }
                (Phase::Escaped, CR | LF) => Phase::Continued,
                (Phase::Escaped, _) => Phase::InField,
                (Phase::EscapedInQuotes, _) => Phase::InQuotes,
                (Phase::InQuotes, _) if character == dialect.escape || character == quote => {
                    self.phase = match dialect.doubles_quotes {
                        _ if character == dialect.escape => Phase::EscapedInQuotes,
                        true => Phase::AfterQuote,
                        false => Phase::InField,
                    };
                    continue;
                }
                (Phase::InQuotes, _) => Phase::InQuotes,
                (Phase::AfterQuote, _) if character == quote => Phase::InQuotes,
                (Phase::StartOfRecord | Phase::StartOfField, _) if character == quote => {
                    (self.phase, self.was_quoted) = (Phase::InQuotes, true);
                    continue;
                }
                (Phase::StartOfRecord | Phase::StartOfField, SPACE) if dialect.skips_spaces => {
                    self.phase = Phase::StartOfField;
                    continue;
                }
                _ if character == dialect.delimiter || character == CR || character == LF => {
                    let is_last = character != dialect.delimiter;
                    self.end_field(line, if is_last { Phase::AfterRecord } else { Phase::StartOfField })?;
                    continue;
                }
                (Phase::AfterQuote, _) if dialect.is_strict => {
                    let [delimiter, quote] =
                        [dialect.delimiter, quote].map(|it| char::from_u32(it).unwrap_or('?'));
                    return Err(refuse!("'{delimiter}' expected after '{quote}'"));
                }
                (phase, _) if character == dialect.escape && phase != Phase::AfterQuote => {
                    self.phase = Phase::Escaped;
                    continue;
                }
                (Phase::Continued, _) => Phase::Continued,
                _ => Phase::InField,
            };
            // The character is a part of the field, as is the plain text after it.
            at += reader.marks[usize::from(phase == Phase::InQuotes)].plain_length(&line[at..]);
            self.phase = phase;
            self.add(line, start..at)?;
        }
        self.end_line(line)
    }

    fn end_line(&mut self, line: &[u8]) -> PyResult<()> {
        match self.phase {
            Phase::StartOfRecord | Phase::AfterRecord => self.phase = Phase::StartOfRecord,
            Phase::StartOfField | Phase::InField | Phase::AfterQuote => {
                self.end_field(line, Phase::StartOfRecord)?
            }
            Phase::InQuotes | Phase::Continued => self.copy_stretch(line)?,
            Phase::Escaped | Phase::EscapedInQuotes => {
                self.phase = if self.phase == Phase::Escaped { Phase::InField } else { Phase::InQuotes };
                self.copy_stretch(line)?;
                self.add(b"\n", 0..1)?;
                self.copy_stretch(b"\n")?;
            }
        }
        Ok(())
    }
}

fn read_record(this: Gc<Reader>) -> PyResult<Option<Value>> {
    let (fields, phase) = (List::with_room(this.last_width.get()), Phase::StartOfRecord);
    let mut record = Record {
        reader: this,
        fields,
        phase,
        was_quoted: false,
        copied: Vec::new(),
        stretch: 0..0,
        counted: (0, 0),
    };
    while let Some(line) = guard_recursion(|| next(this.lines))? {
        let Some(line) = plain(line).downcast::<Str>() else {
            let found = type_name(line);
            return Err(refuse!(
                "iterator should return strings, not {found} (the file should be opened in text mode)"
            ));
        };
        this.line_count.set(this.line_count.get() + 1);
        record.read_line(line.as_bytes())?;
        if record.phase == Phase::StartOfRecord {
            this.last_width.set(fields.len().clamp(1, MAX_ROOM));
            return Ok(Some(Value::object(fields)));
        }
        check_interrupt()?;
    }
    if record.copied.is_empty() && record.phase != Phase::InQuotes {
        Ok(None)
    } else if this.dialect.is_strict {
        Err(refuse!("unexpected end of data"))
    } else {
        record.end_field(&[], Phase::StartOfRecord).and(Ok(Some(Value::object(fields))))
    }
}

pub(crate) const READER: TypeDef = TypeDef::new(
    "reader",
    &[
        constant!("__doc__", || "Gives a list of fields for each record in some lines."),
        next!(read_record),
        getter!("dialect", |this: Gc<Reader>| this.dialect),
        getter!("line_num", |this: Gc<Reader>| this.line_count.get()),
    ],
)
.module("_csv");
