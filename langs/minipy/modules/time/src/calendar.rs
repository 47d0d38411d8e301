//! The Gregorian calendar, extended both ways. A day is known by its *ordinal*, which is 1 for 1 January of the year 1.
//!
//! The sums count years from March, so that a leap day is the last of its year and the months' lengths repeat.

use tracewright::{elidable, traced};

pub(crate) const MAX_YEAR: i64 = 9999;
pub(crate) const MAX_ORDINAL: i64 = 3_652_059;
/// The ordinal of 1 January 1970.
pub(crate) const EPOCH: i64 = 719_163;
pub(crate) const SECONDS_IN_DAY: i64 = 86_400;

// Lengths in microseconds.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) const DAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(crate) fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub(crate) fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// A day beyond its month's end counts on into the next.
#[inline]
pub(crate) fn ordinal_of(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + day - 306
}

/// The ordinal of a day that exists, in the years that `datetime` allows.
#[elidable]
#[inline]
pub(crate) fn valid_ordinal(year: i64, month: i64, day: i64) -> Option<i64> {
    let is_valid = (1..=MAX_YEAR).contains(&year)
        && (1..=12).contains(&month)
        && (1..=days_in_month(year, month)).contains(&day);
    is_valid.then(|| ordinal_of(year, month, day))
}

/// The year, the month and the day.
#[elidable]
#[inline]
pub(crate) fn civil(ordinal: i64) -> (i64, i64, i64) {
    // In quarters of a day, a century and a year each have a whole mean length.
    let quarters = 4 * (ordinal + 305) + 3;
    let (century, in_century) = (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) as u32 | 3);
    let (year, in_year) = (100 * century + i64::from(in_century / 1461), in_century % 1461 / 4);
    let month = (5 * in_year + 2) / 153;
    let (day, month) = (i64::from(in_year - (153 * month + 2) / 5 + 1), i64::from(month));
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}

/// Monday is 0.
#[traced]
#[inline]
pub(crate) fn weekday(ordinal: i64) -> i64 {
    (ordinal + 6).rem_euclid(7)
}

/// The ISO year and week, which are those of the week's Thursday.
pub(crate) fn iso_week(ordinal: i64) -> (i64, i64) {
    let thursday = ordinal - weekday(ordinal) + 3;
    let year = civil(thursday).0;
    (year, (thursday - ordinal_of(year, 1, 1)) / 7 + 1)
}

/// The ordinal of the Monday that starts an ISO week, if the year has that week.
pub(crate) fn iso_monday(year: i64, week: i64) -> Option<i64> {
    // The first week is the one that has 4 January.
    let fourth = ordinal_of(year, 1, 4);
    let monday = fourth - weekday(fourth) + 7 * (week - 1);
    (iso_week(monday) == (year, week)).then_some(monday)
}

/// The hour, minute, second and microsecond of a count of microseconds since some midnight.
#[traced]
#[inline]
pub(crate) fn clock(micros: i64) -> (i64, i64, i64, i64) {
    let in_day = micros.rem_euclid(DAY);
    let seconds = in_day / SECOND;
    (seconds / 3600, seconds / 60 % 60, seconds % 60, in_day % SECOND)
}

#[traced]
#[inline]
pub(crate) fn clock_micros(hour: i64, minute: i64, second: i64, micro: i64) -> i64 {
    hour * HOUR + minute * MINUTE + second * SECOND + micro
}

/// Year, month, day, hour, minute, second, weekday and day of the year, as `struct_time` has them.
pub(crate) fn fields(micros: i64) -> [i64; 8] {
    let ordinal = micros.div_euclid(DAY);
    let ((year, month, day), (hour, minute, second, _)) = (civil(ordinal), clock(micros));
    [year, month, day, hour, minute, second, weekday(ordinal), ordinal - ordinal_of(year, 1, 0)]
}
