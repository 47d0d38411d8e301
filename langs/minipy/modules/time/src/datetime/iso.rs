//! Reading and writing the forms of ISO 8601.

use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::values::{NONE, present, repr_text};
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

use crate::calendar::{DAY, MAX_YEAR, civil, clock, clock_micros, iso_monday};
use crate::cursor::Cursor;
use crate::datetime::date::{checked_ordinal, in_range};
use crate::datetime::reading::{Reading, checked_clock};
use crate::datetime::text_argument;
use crate::datetime::zone::unnamed_zone;
use crate::strftime::Text;

pub(super) fn write_date(text: &mut Text, ordinal: i64) -> &mut Text {
    let (year, month, day) = civil(ordinal);
    text.digits::<4>(year).push(b'-').digits::<2>(month).push(b'-').digits::<2>(day)
}

pub(super) fn write_offset(text: &mut Text, micros: i64, has_colons: bool) {
    let (hours, minutes, seconds, fraction) = clock(micros.abs());
    text.push(if micros < 0 { b'-' } else { b'+' }).digits::<2>(hours);
    for part in [Some(minutes), (seconds | fraction != 0).then_some(seconds)].into_iter().flatten() {
        if has_colons {
            text.push(b':');
        }
        text.digits::<2>(part);
    }
    if fraction != 0 {
        text.push(b'.').digits::<6>(fraction);
    }
}

/// The time of day and the offset. `precision` is the argument `timespec`.
pub(super) fn write_clock(text: &mut Text, this: Reading, precision: Value) -> PyResult<&mut Text> {
    let (hour, minute, second, micro) = clock(this.micros);
    let position = 1 + u8::from(this.is_dated);
    let precision = present(precision).map(|name| text_argument("isoformat", position, name)).transpose()?;
    let parts = match precision.as_ref().map(|name| name.as_bytes()) {
        None | Some(b"auto") if micro == 0 => 3,
        Some(b"hours") => 1,
        Some(b"minutes") => 2,
        Some(b"seconds") => 3,
        Some(b"milliseconds") => 4,
        None | Some(b"auto" | b"microseconds") => 5,
        _ => return Err(value_error("Unknown timespec value")),
    };
    text.digits::<2>(hour);
    for part in [minute, second].into_iter().take(parts - 1) {
        text.push(b':').digits::<2>(part);
    }
    match parts {
        4 => _ = text.push(b'.').digits::<3>(micro / 1000),
        5 => _ = text.push(b'.').digits::<6>(micro),
        _ => {}
    }
    if let Some(offset) = this.offset()? {
        write_offset(text, offset, true);
    }
    Ok(text)
}

/// The hour, minute, second and microsecond, which may be out of range.
type Clock = (i64, i64, i64, i64);

/// Runs a parser, which must take all the text. Ranges are checked afterwards, as they have messages of their own.
fn parse<T>(argument: Value, parser: impl FnOnce(&mut Cursor) -> Option<T>) -> PyResult<T> {
    let text =
        plain(argument).downcast::<Str>().ok_or_else(|| type_error("fromisoformat: argument must be str"))?;
    let mut cursor = Cursor(text.as_bytes());
    parser(&mut cursor).filter(|_| cursor.is_done()).ok_or_else(|| invalid(argument))
}

#[cold]
fn invalid(argument: Value) -> Gc<Exception> {
    repr_text(argument)
        .map_or_else(|error| error, |text| error!(ValueError, "Invalid isoformat string: {text}"))
}

/// The year, month and day.
fn date(text: &mut Cursor) -> Option<(i64, i64, i64)> {
    let (year, has_dashes) = (text.number(4, 4)?, text.eat(b'-'));
    if !text.eat(b'W') {
        let month = text.number(2, 2)?;
        (!has_dashes || text.eat(b'-')).then_some(())?;
        return Some((year, month, text.number(2, 2)?));
    }
    let monday = iso_monday(year, text.number(2, 2)?).filter(|_| (1..=MAX_YEAR).contains(&year))?;
    // The day is optional, and any character may part the date from the time. As a time's digits come in pairs, the
    // digits that follow tell which this is.
    let has_day = match text.0 {
        [b'-', rest @ ..] if has_dashes => !rest.get(1).is_some_and(u8::is_ascii_digit) && text.eat(b'-'),
        _ if has_dashes => false,
        rest => {
            matches!(rest.iter().take_while(|byte| byte.is_ascii_digit()).count(), count if count == 1 || count > 0 && count % 2 == 0)
        }
    };
    let day = if has_day { text.number(1, 1).filter(|day| (1..=7).contains(day))? } else { 1 };
    Some(civil(monday + day - 1))
}

fn clock_part(text: &mut Cursor) -> Option<Clock> {
    let mut parts = [text.number(2, 2)?, 0, 0];
    let has_colons = text.peek() == Some(b':');
    for position in 1..3 {
        if !if has_colons { text.eat(b':') } else { text.is_at_digit() } {
            return Some((parts[0], parts[1], 0, 0));
        }
        parts[position] = text.number(2, 2)?;
    }
    let has_fraction = text.eat(b'.')
        || text.eat(b',')
        || !has_colons && text.0.get(1).is_some_and(u8::is_ascii_digit) && text.is_at_digit();
    let micro = if has_fraction { text.fraction()? } else { 0 };
    if has_fraction {
        text.run(usize::MAX, u8::is_ascii_digit);
    }
    Some((parts[0], parts[1], parts[2], micro))
}

/// A time of day, and its offset if it has one.
fn time(text: &mut Cursor) -> Option<(Clock, Option<i64>)> {
    let start = text.0;
    let clock = clock_part(text)?;
    // The standard has no space before an offset, but CPython lets one pass unless it follows a short fraction.
    let passed = &start[..start.len() - text.0.len()];
    let has_short_fraction = passed.iter().rev().take(6).any(|byte| matches!(byte, b'.' | b','));
    if matches!(text.0, [b' ', b'+' | b'-' | b'Z', ..]) && !has_short_fraction {
        text.take(1);
    }
    if text.eat(b'Z') {
        return Some((clock, Some(0)));
    }
    let Some(sign) = text.sign() else { return Some((clock, None)) };
    let (hours, minutes, seconds, micro) = clock_part(text)?;
    Some((clock, Some(sign * clock_micros(hours, minutes, seconds, micro))))
}

/// The microseconds, which are a whole day for 24:00, and the zone.
fn checked_time(((hour, minute, second, micro), offset): (Clock, Option<i64>)) -> PyResult<(i64, Value)> {
    let zone = offset.map_or(Ok(NONE), unnamed_zone)?;
    match (hour, minute | second | micro) {
        (24, 0) => Ok((DAY, zone)),
        (24, _) => Err(value_error("minute, second, and microsecond must be 0 when hour is 24")),
        _ => Ok((checked_clock(hour, minute, second, micro)?, zone)),
    }
}

pub(super) fn read_date(argument: Value) -> PyResult<i64> {
    let (year, month, day) = parse(argument, date)?;
    checked_ordinal(year, month, day)
}

pub(super) fn read_time(argument: Value) -> PyResult<Reading> {
    let parsed = parse(argument, |text| {
        text.eat(b'T');
        time(text)
    })?;
    checked_time(parsed).map(|(micros, zone)| Reading::new(micros % DAY, zone, false, false))
}

pub(super) fn read_date_time(argument: Value) -> PyResult<Reading> {
    let ((year, month, day), time) = parse(argument, |text| {
        let date = date(text)?;
        let Some(separator) = text.peek() else { return Some((date, Default::default())) };
        text.take(utf8::width(separator))?;
        Some((date, time(text)?))
    })?;
    let (ordinal, (micros, zone)) = (checked_ordinal(year, month, day)?, checked_time(time)?);
    Ok(Reading::new(in_range(ordinal + micros / DAY)? * DAY + micros % DAY, zone, false, true))
}
