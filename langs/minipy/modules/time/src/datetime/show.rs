//! `strftime`, `__format__` and `__str__` of dates and times.

use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call0, call1};
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::NONE;
use minipy_core::text::string::ascii_character;
use tracewright::{Gc, Str, Value, intern, opaque, traced};

use crate::calendar::{DAY, SECOND, civil, fields, iso_week, ordinal_of};
use crate::cursor::Cursor;
use crate::datetime::date::ordinal;
use crate::datetime::date_time::dst_flag;
use crate::datetime::reading::{Reading, as_reading};
use crate::datetime::{iso, text_argument, zone};
use crate::strftime::{Text, format_time, to_tm};

/// Fills in the directives that the C library lacks, or would get wrong: it knows only the local zone, and does not pad
/// years.
fn substitute(format: &[u8], this: Reading, ordinal: i64) -> PyResult<Text> {
    let (mut format, mut text) = (Cursor(format), Text::default());
    loop {
        text.extend(format.run(usize::MAX, |&byte| byte != b'%'))?;
        let Some(directive) = format.take(if format.0.starts_with(b"%:z") { 3 } else { 2 }) else {
            return text.extend(format.0).and(Ok(text));
        };
        match directive[1..] {
            [b'z'] | [b':', b'z'] => {
                if let Some(offset) = this.offset()? {
                    iso::write_offset(&mut text, offset, directive.len() == 3);
                }
            }
            [b'Z'] => {
                if let Some(name) = plain(zone::ask_name(this.zone, this.subject())?).downcast::<Str>() {
                    for piece in name.as_bytes().split_inclusive(|&byte| byte == b'%') {
                        text.extend(piece)?;
                        text.extend(if piece.ends_with(b"%") { b"%" } else { b"" })?;
                    }
                }
            }
            [b'f'] => _ = text.digits::<6>(this.micros.rem_euclid(SECOND)),
            [b'Y'] => _ = text.digits::<4>(civil(ordinal).0),
            [b'G'] => _ = text.digits::<4>(iso_week(ordinal).0),
            [b'C'] => _ = text.digits::<2>(civil(ordinal).0 / 100),
            [b'F'] => _ = iso::write_date(&mut text, ordinal),
            _ => text.extend(directive)?,
        }
    }
}

#[opaque]
pub(super) fn strftime(this: Value, format: Value) -> PyResult<Gc<Str>> {
    let format = text_argument("strftime", 1, format)?;
    let this = as_reading(this).unwrap_or_else(|| Reading::new(ordinal(this) * DAY, NONE, false, true));
    let (micros, is_dst) = match this.is_dated {
        true => (this.micros, dst_flag(this)?),
        false => (ordinal_of(1900, 1, 1) * DAY + this.micros, -1),
    };
    let format = substitute(format.as_bytes(), this, micros.div_euclid(DAY))?;
    format_time(format.bytes(), to_tm(fields(micros), is_dst), None)
}

// These three go through other methods, which a subclass may override.

#[opaque]
pub(super) fn format(this: Value, format: Value) -> PyResult {
    if text_argument("__format__", 1, format)?.is_empty() {
        return to_str(this).map(Value::object);
    }
    call1(get_attribute(this, intern("strftime"))?, format)
}

#[traced]
pub(super) fn as_str(this: Value) -> PyResult {
    call0(get_attribute(this, intern("isoformat"))?)
}

#[traced]
pub(super) fn with_space(this: Value) -> PyResult {
    call1(get_attribute(this, intern("isoformat"))?, Value::object(ascii_character(b' ')))
}
