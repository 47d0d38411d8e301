//! The rule at the end of a zone's file, in the syntax of `TZ`: `EST5EDT,M3.2.0,M11.1.0`. RFC 9636 defines it.

use crate::calendar::{EPOCH, SECONDS_IN_DAY, days_in_month, is_leap, ordinal_of, weekday};
use crate::cursor::Cursor;

/// A name, and an offset in seconds east.
pub(super) type Named<'a> = (&'a [u8], i64);

pub(super) struct Footer<'a> {
    pub standard: Named<'a>,
    /// With the changes to it and from it.
    pub summer: Option<(Named<'a>, Change, Change)>,
}

#[derive(Clone, Copy)]
enum Day {
    /// From 1, and never counting 29 February.
    Julian(i64),
    /// From 0.
    OfYear(i64),
    /// The fifth week is the last, and Sunday is 0.
    OfWeek { month: i64, week: i64, day: i64 },
}

/// When the clocks change in each year.
#[derive(Clone, Copy)]
pub(super) struct Change {
    day: Day,
    /// After that day's midnight. It may be negative, or more than a day.
    seconds: i64,
}

impl Change {
    /// In seconds since 1970, by the clock as it is before the change.
    pub fn in_year(self, year: i64) -> i64 {
        let ordinal = match self.day {
            Day::Julian(day) => ordinal_of(year, 1, day + i64::from(day >= 60 && is_leap(year))),
            Day::OfYear(day) => ordinal_of(year, 1, day + 1),
            Day::OfWeek { month, week, day } => {
                let first = ordinal_of(year, month, 1);
                let later = (day - 1 - weekday(first)).rem_euclid(7) + 7 * (week - 1);
                first + if later < days_in_month(year, month) { later } else { later - 7 }
            }
        };
        (ordinal - EPOCH) * SECONDS_IN_DAY + self.seconds
    }
}

fn name<'a>(text: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let is_quoted = text.eat(b'<');
    let is_allowed =
        |byte: &u8| byte.is_ascii_alphabetic() || is_quoted && matches!(byte, b'0'..=b'9' | b'+' | b'-');
    let name = text.run(usize::MAX, is_allowed);
    (!name.is_empty() && (!is_quoted || text.eat(b'>'))).then_some(name)
}

fn ranged(text: &mut Cursor, least: i64, most: i64) -> Option<i64> {
    text.number(1, 3).filter(|number| (least..=most).contains(number))
}

fn seconds(text: &mut Cursor, most_hours: i64) -> Option<i64> {
    let sign = text.sign().unwrap_or(1);
    let mut seconds = ranged(text, 0, most_hours)? * 3600;
    for unit in [60, 1] {
        if text.eat(b':') {
            seconds += unit * text.number(2, 2).filter(|&count| count < 60)?;
        }
    }
    Some(sign * seconds)
}

fn change(text: &mut Cursor) -> Option<Change> {
    text.expect(b',')?;
    let day = if text.eat(b'J') {
        Day::Julian(ranged(text, 1, 365)?)
    } else if text.eat(b'M') {
        let month = ranged(text, 1, 12)?;
        let week = text.expect(b'.').and_then(|()| ranged(text, 1, 5))?;
        Day::OfWeek { month, week, day: text.expect(b'.').and_then(|()| ranged(text, 0, 6))? }
    } else {
        Day::OfYear(ranged(text, 0, 365)?)
    };
    Some(Change { day, seconds: if text.eat(b'/') { seconds(text, 167)? } else { 7200 } })
}

pub(super) fn parse(text: &[u8]) -> Option<Footer<'_>> {
    let text = &mut Cursor(text);
    let standard = (name(text)?, -seconds(text, 24)?);
    if text.is_done() {
        return Some(Footer { standard, summer: None });
    }
    let summer =
        (name(text)?, if text.peek() == Some(b',') { standard.1 + 3600 } else { -seconds(text, 24)? });
    let summer = Some((summer, change(text)?, change(text)?));
    text.is_done().then_some(Footer { standard, summer })
}
