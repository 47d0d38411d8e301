//! `date`. Its methods also serve `datetime`, which is a subclass with a layout of its own.

use minipy_compiler::CompareOp;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::{call_method, call0, call3};
use minipy_core::protocol::comparisons::holds;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, unless_raised, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean};
use minipy_core::{class_method, constant, constructor, error, getter, method};
use tracewright::{Gc, Object, Str, Value, new, opaque, traced};

use crate::calendar::{
    DAY, EPOCH, MAX_ORDINAL, MAX_YEAR, SECONDS_IN_DAY, civil, days_in_month, fields, iso_monday, iso_week,
    valid_ordinal, weekday,
};
use crate::clocks::{Clock, nanoseconds, split_seconds};
use crate::datetime::date_time::DateTime;
use crate::datetime::delta::{as_delta, delta_of, new_delta};
use crate::datetime::{exactly, iso, number_or, ordered, pickled, scramble, show, shown_name, text_argument};
use crate::records::{new_iso_date, new_struct_time};
use crate::strftime::{Text, fixed_form, to_tm};
use crate::strptime::parse_quickly;
use crate::time::fit_c_int;
use crate::{catalogue, local};

#[derive(Object)]
#[object(family = catalogue::DATE)]
pub(crate) struct Date {
    ordinal: i64,
}

#[traced]
#[inline(always)]
pub(super) fn new_date(ordinal: i64) -> Value {
    Value::object(new!(Date { ordinal: ordinal }))
}

/// The ordinal of a date that is not a `datetime`.
#[traced]
#[inline(always)]
fn as_date(value: Value) -> Option<i64> {
    Some(plain(value).downcast::<Date>()?.ordinal)
}

/// The ordinal of a value that is known to be a date or a `datetime`.
#[traced]
#[inline(always)]
pub(super) fn ordinal(this: Value) -> i64 {
    match plain(this).downcast::<DateTime>() {
        Some(moment) => moment.micros.div_euclid(DAY),
        None => as_date(this).unwrap_or(1),
    }
}

#[traced]
#[inline]
pub(super) fn checked_ordinal(year: i64, month: i64, day: i64) -> PyResult<i64> {
    valid_ordinal(year, month, day).ok_or_else(|| invalid_date(year, month, day))
}

#[opaque(writes())]
#[cold]
fn invalid_date(year: i64, month: i64, day: i64) -> Gc<Exception> {
    if let Err(error) = [year, month, day].into_iter().try_for_each(fit_c_int) {
        error
    } else if !(1..=MAX_YEAR).contains(&year) {
        invalid_year(year)
    } else if !(1..=12).contains(&month) {
        error!(ValueError, "month must be in 1..12, not {month}")
    } else {
        let last = days_in_month(year, month);
        error!(ValueError, "day {day} must be in range 1..{last} for month {month} in year {year}")
    }
}

fn invalid_year(year: i64) -> Gc<Exception> {
    error!(ValueError, "year must be in 1..{MAX_YEAR}, not {year}")
}

pub(super) fn in_range(ordinal: i64) -> PyResult<i64> {
    if (1..=MAX_ORDINAL).contains(&ordinal) { Ok(ordinal) } else { Err(invalid_year(civil(ordinal).0)) }
}

#[traced]
#[cold]
pub(super) fn overflow() -> Gc<Exception> {
    new_error(Exc::OverflowError, "date value out of range")
}

#[traced]
#[inline]
fn make(class: Value, ordinal: i64) -> PyResult {
    if class == exactly(catalogue::DATE) {
        return Ok(new_date(ordinal));
    }
    let (year, month, day) = civil(ordinal);
    call3(class, Value::int(year), Value::int(month), Value::int(day))
}

/// The date that the first three arguments of a constructor give.
#[traced]
#[inline]
pub(super) fn required_date(args: Placed) -> PyResult<i64> {
    let year = required(args.get(0), "year", 1)?;
    checked_ordinal(year, required(args.get(1), "month", 2)?, required(args.get(2), "day", 3)?)
}

/// The signatures cannot require these, as a pickle passes its state alone.
#[traced]
#[inline(always)]
fn required(argument: Value, name: &'static str, position: u8) -> PyResult<i64> {
    if argument.is_empty() { Err(missing(name, position)) } else { index(argument) }
}

#[opaque(writes())]
#[cold]
fn missing(name: &'static str, position: u8) -> Gc<Exception> {
    error!(TypeError, "function missing required argument '{name}' (pos {position})")
}

#[traced]
fn construct(args: Placed) -> PyResult {
    if args.get(1).is_empty()
        && args.get(2).is_empty()
        && let Some(date) = pickled::load_date(args.get(0))?
    {
        return Ok(date);
    }
    Ok(new_date(required_date(args)?))
}

/// The receiver's date, with the changes that the next three arguments ask for.
#[traced]
#[inline]
pub(super) fn changed_date(args: Placed) -> PyResult<i64> {
    let ordinal = ordinal(args.get(0));
    if args.get(1).is_empty() && args.get(2).is_empty() && args.get(3).is_empty() {
        return Ok(ordinal);
    }
    let (year, month, day) = civil(ordinal);
    checked_ordinal(
        number_or(args.get(1), year)?,
        number_or(args.get(2), month)?,
        number_or(args.get(3), day)?,
    )
}

#[traced]
fn replace(args: Placed) -> PyResult {
    make(Value::object(class_of(args.get(0))), changed_date(args)?)
}

#[traced]
#[inline]
fn shifted(this: Value, other: Value, sign: i64) -> PyResult {
    let (Some(ordinal), Some(delta)) = (as_date(this), as_delta(other)) else { return Ok(NOT_IMPLEMENTED) };
    let ordinal = ordinal + sign * delta.days;
    if matches!(ordinal, 1..=MAX_ORDINAL) {
        make(Value::object(class_of(this)), ordinal)
    } else {
        Err(overflow())
    }
}

#[traced]
fn add(this: Value, other: Value) -> PyResult {
    shifted(this, other, 1)
}

#[traced]
fn subtract(this: Value, other: Value) -> PyResult {
    match (as_date(this), as_date(other)) {
        (Some(a), Some(b)) => new_delta(a - b, 0),
        _ => shifted(this, other, -1),
    }
}

#[traced]
fn compare(op: CompareOp, a: Value, b: Value) -> PyResult {
    let (Some(a), Some(b)) = (as_date(a), as_date(b)) else { return Ok(NOT_IMPLEMENTED) };
    Ok(boolean(holds(op, a.cmp(&b))))
}

#[traced]
fn hash(this: Value) -> i64 {
    scramble(ordinal(this))
}

#[traced]
fn year(this: Value) -> i64 {
    civil(ordinal(this)).0
}

#[traced]
fn month(this: Value) -> i64 {
    civil(ordinal(this)).1
}

#[traced]
fn day(this: Value) -> i64 {
    civil(ordinal(this)).2
}

#[traced]
fn day_of_week(this: Value) -> i64 {
    weekday(ordinal(this))
}

#[traced]
fn iso_day_of_week(this: Value) -> i64 {
    day_of_week(this) + 1
}

#[traced]
fn from_ordinal(class: Value, ordinal: i64) -> PyResult {
    if matches!(ordinal, 1..=MAX_ORDINAL) { make(class, ordinal) } else { Err(invalid_ordinal(ordinal)) }
}

#[opaque(writes())]
#[cold]
fn invalid_ordinal(ordinal: i64) -> Gc<Exception> {
    match fit_c_int(ordinal) {
        Err(error) => error,
        Ok(()) if ordinal < 1 => value_error("ordinal must be >= 1"),
        Ok(()) => invalid_year(civil(ordinal).0),
    }
}

fn from_seconds(class: Value, seconds: i64) -> PyResult {
    let wall = seconds + local::shift_at(seconds)?;
    make(class, in_range(EPOCH + wall.div_euclid(SECONDS_IN_DAY))?)
}

/// For a subclass, the documentation defines it as `cls.fromtimestamp(time.time())`.
fn today(class: Value) -> PyResult {
    if class == exactly(catalogue::DATE) {
        return from_seconds(class, nanoseconds(Clock::Real).div_euclid(1_000_000_000));
    }
    call_method(class, "fromtimestamp", &[call0(library("time", "time")?)?])
}

fn from_iso_calendar(class: Value, year: Value, week: Value, day: Value) -> PyResult {
    let component = |value| {
        let number =
            unless_raised(Exc::OverflowError, index(value))?.filter(|&number| fit_c_int(number).is_ok());
        number.ok_or_else(|| value_error("ISO calendar component out of range"))
    };
    let (year, week, day) = (component(year)?, component(week)?, component(day)?);
    checked_ordinal(year, 1, 1)?;
    let monday = iso_monday(year, week).ok_or_else(|| error!(ValueError, "Invalid week: {week}"))?;
    if !(1..=7).contains(&day) {
        return Err(error!(ValueError, "Invalid weekday: {day} (range is [1, 7])"));
    }
    make(class, in_range(monday + day - 1)?)
}

#[opaque]
fn from_iso_format(class: Value, text: Value) -> PyResult {
    make(class, iso::read_date(text)?)
}

#[opaque]
fn strptime(class: Value, text: Value, format: Value) -> PyResult {
    text_argument("strptime", 1, text).and(text_argument("strptime", 2, format))?;
    match parse_quickly(text, format) {
        Some(parsed) => make(class, parsed.micros / DAY),
        None => call3(library("_strptime", "_strptime_datetime_date")?, class, text, format),
    }
}

#[opaque]
fn iso_format(this: Value) -> PyResult<Gc<Str>> {
    iso::write_date(&mut Text::default(), ordinal(this)).finish()
}

fn iso_calendar(this: Value) -> PyResult {
    let (year, week) = iso_week(ordinal(this));
    new_iso_date([year, week, iso_day_of_week(this)])
}

fn describe(this: Value) -> String {
    let (year, month, day) = civil(ordinal(this));
    format!("{}({year}, {month}, {day})", shown_name(class_of(this)))
}

pub(crate) const DATE: TypeDef = TypeDef::new(
    "date",
    ordered!(
        compare,
        [
            constant!("__doc__", || "A day of the Gregorian calendar."),
            constructor!("date(year=, month=, day=)", traced construct(..)),
            constant!("min", || new_date(1)),
            constant!("max", || new_date(MAX_ORDINAL)),
            constant!("resolution", || delta_of(DAY)),
            class_method!("today()", today),
            class_method!("fromtimestamp(timestamp, /)", |class, timestamp| {
                from_seconds(class, split_seconds(timestamp, 1, f64::floor)?.0)
            }),
            class_method!("fromordinal(ordinal, /)", traced from_ordinal(class, ordinal)),
            class_method!("fromisoformat(date_string, /)", traced from_iso_format(class, text)),
            class_method!("fromisocalendar(year, week, day)", from_iso_calendar),
            class_method!("strptime(date_string, format, /)", traced strptime(class, text, format)),
            getter!("year", traced year(this)),
            getter!("month", traced month(this)),
            getter!("day", traced day(this)),
            method!("replace(year=, month=, day=)", traced replace(..)),
            method!("__replace__(year=, month=, day=)", traced replace(..)),
            method!("toordinal()", traced ordinal(this)),
            method!("weekday()", traced day_of_week(this)),
            method!("isoweekday()", traced iso_day_of_week(this)),
            method!("isocalendar()", iso_calendar),
            method!("timetuple()", |this| new_struct_time(fields(ordinal(this) * DAY), -1, NONE, NONE)),
            method!("isoformat()", traced iso_format(this)),
            method!("ctime()", |this| fixed_form(to_tm(fields(ordinal(this) * DAY), -1))),
            method!("strftime(format)", traced show::strftime(this, format)),
            method!("__format__(format_spec, /)", traced show::format(this, format)),
            method!("__str__()", traced show::as_str(this)),
            method!("__repr__()", describe),
            method!("__add__(value, /)", traced add(this, other)),
            method!("__radd__(value, /)", traced add(this, other)),
            method!("__sub__(value, /)", traced subtract(this, other)),
            method!("__rsub__(value, /)", |this, left| subtract(left, this)),
            method!("__hash__()", traced hash(this)),
            method!("__reduce__()", pickled::reduce_date),
        ]
    ),
)
.subclassable()
.module("datetime");
