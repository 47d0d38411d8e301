//! The common cases of `strptime`.
//!
//! The library's `_strptime` defines the function, as a regular expression. This follows the first path that such an
//! expression would try, so where that matches it gives the same. Any other case, and each error, is left to the library.

use minipy_core::objects::layout::plain;
use minipy_sys::calendar::has_default_names;
use tracewright::{Str, Value};

use crate::calendar::{DAY, DAY_NAMES, MONTH_NAMES, clock_micros, valid_ordinal};
use crate::cursor::Cursor;

pub(crate) struct Parsed {
    /// Since the day whose ordinal is 0.
    pub micros: i64,
    /// The one that the text names, which need not suit the date.
    pub weekday: Option<i64>,
    /// In seconds.
    pub offset: Option<i64>,
}

/// Each is `None` until a directive gives it.
#[derive(Default)]
struct Fields {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    hour: Option<i64>,
    minute: Option<i64>,
    second: Option<i64>,
    micro: Option<i64>,
    weekday: Option<i64>,
    offset: Option<i64>,
    /// 1 for the afternoon.
    half: Option<i64>,
    has_short_hours: bool,
}

/// Two digits if they are in range, and otherwise one.
fn ranged(text: &mut Cursor, least: i64, most: i64) -> Option<i64> {
    let start = text.0;
    text.number(2, 2).filter(|number| (least..=most).contains(number)).or_else(|| {
        text.0 = start;
        text.number(1, 1).filter(|&number| number >= least)
    })
}

/// Which of the names, cut to `length`, comes next.
fn named(text: &mut Cursor, names: &[&str], length: usize) -> Option<i64> {
    let mut cut = names.iter().map(|name| &name.as_bytes()[..length.min(name.len())]).zip(0..);
    let (name, position) =
        cut.find(|(name, _)| text.0.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))?;
    text.take(name.len());
    has_default_names().then_some(position)
}

fn offset(text: &mut Cursor) -> Option<i64> {
    if text.eat(b'Z') {
        return Some(0);
    }
    let (sign, hours) = (text.sign()?, text.number(2, 2)?);
    text.eat(b':');
    let minutes = text.number(2, 2)?;
    let may_have_seconds = text.is_at_digit() || text.peek() == Some(b':');
    (hours < 24 && minutes < 60 && !may_have_seconds).then_some(sign * (hours * 3600 + minutes * 60))
}

impl Fields {
    fn read(&mut self, directive: u8, text: &mut Cursor) -> Option<()> {
        self.has_short_hours |= directive == b'I';
        let (field, value) = match directive {
            b'Y' => (&mut self.year, text.number(4, 4)?),
            b'y' => (&mut self.year, 1969 + (text.number(2, 2)? + 31) % 100),
            b'm' => (&mut self.month, ranged(text, 1, 12)?),
            b'b' => (&mut self.month, named(text, &MONTH_NAMES, 3)? + 1),
            b'B' => (&mut self.month, named(text, &MONTH_NAMES, usize::MAX)? + 1),
            b'd' => (&mut self.day, ranged(text, 1, 31)?),
            b'H' => (&mut self.hour, ranged(text, 0, 23)?),
            b'I' => (&mut self.hour, ranged(text, 1, 12)? % 12),
            b'M' => (&mut self.minute, ranged(text, 0, 59)?),
            b'S' => (&mut self.second, ranged(text, 0, 61).filter(|&second| second < 60)?),
            b'f' => (&mut self.micro, text.fraction()?),
            b'a' => (&mut self.weekday, named(text, &DAY_NAMES, 3)?),
            b'A' => (&mut self.weekday, named(text, &DAY_NAMES, usize::MAX)?),
            b'p' => (&mut self.half, named(text, &["AM", "PM"], 2)?),
            b'z' => (&mut self.offset, offset(text)?),
            b'%' => return text.expect(b'%'),
            _ => return None,
        };
        field.replace(value).is_none().then_some(())
    }
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | 0x1C..=b' ')
}

pub(crate) fn parse_quickly(text: Value, format: Value) -> Option<Parsed> {
    let (text, format) = (plain(text).downcast::<Str>()?, plain(format).downcast::<Str>()?);
    if text.len() != text.char_count() {
        return None;
    }
    let (mut text, mut format, mut fields) =
        (Cursor(text.as_bytes()), Cursor(format.as_bytes()), Fields::default());
    while let Some(piece) = format.take(1) {
        if piece == b"%" {
            fields.read(format.take(1)?[0], &mut text)?;
        } else if is_space(&piece[0]) {
            format.run(usize::MAX, is_space);
            text.run(usize::MAX, is_space).first()?;
        } else if !text.take(1)?.eq_ignore_ascii_case(piece) {
            return None;
        }
    }
    // The library warns of a day with no year.
    if !text.is_done() || fields.day.is_some() && fields.year.is_none() {
        return None;
    }
    let ordinal =
        valid_ordinal(fields.year.unwrap_or(1900), fields.month.unwrap_or(1), fields.day.unwrap_or(1))?;
    let [hour, minute, second, micro, half] =
        [fields.hour, fields.minute, fields.second, fields.micro, fields.half].map(Option::unwrap_or_default);
    let hour = if fields.has_short_hours { hour + 12 * half } else { hour };
    let micros = ordinal * DAY + clock_micros(hour, minute, second, micro);
    Some(Parsed { micros, weekday: fields.weekday, offset: fields.offset })
}
