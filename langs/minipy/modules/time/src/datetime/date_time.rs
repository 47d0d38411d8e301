//! `datetime`.

use minipy_compiler::BinaryOp;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::is_instance;
use minipy_core::protocol::calls::call3;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, warn};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, present};
use minipy_core::{class_method, constant, constructor, method};
use tracewright::{Gc, Object, Str, Value, opaque, traced};

use crate::calendar::{DAY, EPOCH, MAX_ORDINAL, SECOND, SECONDS_IN_DAY, fields};
use crate::clocks::{Clock, nanoseconds, split_seconds};
use crate::datetime::date::{changed_date, in_range, new_date, ordinal, overflow, required_date};
use crate::datetime::delta::{as_delta, delta_of};
use crate::datetime::reading::{
    self, Reading, as_dated, as_reading, changed, compare, difference, with_clock,
};
use crate::datetime::zone::{self, checked_zone};
use crate::datetime::{iso, pickled, show, text_argument, wrong_argument};
use crate::records::new_struct_time;
use crate::strftime::{Text, fixed_form, to_tm};
use crate::strptime::parse_quickly;
use crate::{catalogue, local};

const LAST: i64 = (MAX_ORDINAL + 1) * DAY - 1;

#[derive(Object)]
#[object(family = catalogue::DATE_TIME)]
pub(crate) struct DateTime {
    /// On the wall clock, since the day whose ordinal is 0.
    pub micros: i64,
    pub zone: Value,
    pub fold: bool,
}

#[traced]
#[inline(always)]
pub(crate) fn within_range(micros: i64) -> PyResult<i64> {
    if matches!(micros, DAY..=LAST) { Ok(micros) } else { Err(overflow()) }
}

/// The whole seconds since 1970.
pub(crate) fn epoch_seconds(micros: i64) -> i64 {
    micros.div_euclid(SECOND) - EPOCH * SECONDS_IN_DAY
}

#[traced]
fn construct(args: Placed) -> PyResult {
    if args.get(2).is_empty()
        && let Some(moment) = pickled::load_reading(args.get(0), args.get(1), true)?
    {
        return Ok(moment);
    }
    Ok(changed(Reading::new(0, NONE, false, true), required_date(args)?, args, 3)?.make())
}

#[traced]
fn replace(args: Placed) -> PyResult {
    let this: Reading = from_argument(args.get(0))?;
    changed(this, changed_date(args)?, args, 4)?.make_as(this.class())
}

#[opaque]
fn combine(args: Placed) -> PyResult {
    let (date, zone) = (args.get(1), args.get(3));
    if !is_instance(date, builtin_class(catalogue::DATE)) {
        return wrong_argument("combine", 1, "datetime.date", date);
    }
    let Some(time) = as_reading(args.get(2)).filter(|time| !time.is_dated) else {
        return wrong_argument("combine", 2, "datetime.time", args.get(2));
    };
    let zone = present(zone).map_or(Ok(time.zone), checked_zone)?;
    Reading::new(ordinal(date) * DAY + time.micros, zone, time.fold, true).make_as(args.get(0))
}

/// The same kind of object, later by so many microseconds of the wall clock.
#[traced]
#[inline]
pub(crate) fn later(this: Reading, micros: i64) -> PyResult {
    Reading::new(within_range(this.micros + micros)?, this.zone, false, true).make_as(this.class())
}

#[traced]
#[inline]
fn shifted(this: Reading, other: Value, sign: i64) -> PyResult {
    let Some(delta) = as_delta(other) else { return Ok(NOT_IMPLEMENTED) };
    if delta.days.abs() > MAX_ORDINAL {
        Err(overflow())
    } else {
        later(this, sign * (delta.days * DAY + delta.micros))
    }
}

#[traced]
fn add(this: Reading, other: Value) -> PyResult {
    shifted(this, other, 1)
}

#[traced]
fn subtract(this: Reading, other: Value) -> PyResult {
    let Some(other) = as_dated(other) else { return shifted(this, other, -1) };
    match difference(this, other)? {
        Some(micros) => Ok(delta_of(micros)),
        None => Err(type_error("can't subtract offset-naive and offset-aware datetimes")),
    }
}

/// A time since 1970 in a zone. With None it is naive and local, and with an empty zone it is naive and in UTC.
fn from_epoch(class: Value, (seconds, micro): (i64, i64), zone: Value) -> PyResult {
    let (wall, fold) = if zone == NONE { local::to_wall(seconds)? } else { (seconds, false) };
    let ordinal = in_range(EPOCH + wall.div_euclid(SECONDS_IN_DAY))?;
    let micros = ordinal * DAY + wall.rem_euclid(SECONDS_IN_DAY) * SECOND + micro;
    let zone = present(zone).unwrap_or(NONE);
    let moment = Reading::new(micros, zone, fold, true).make_as(class)?;
    if zone == NONE { Ok(moment) } else { zone::from_utc(zone, moment) }
}

fn present_time() -> (i64, i64) {
    let micros = nanoseconds(Clock::Real).div_euclid(1000);
    (micros.div_euclid(SECOND), micros.rem_euclid(SECOND))
}

fn split_timestamp(timestamp: Value) -> PyResult<(i64, i64)> {
    split_seconds(timestamp, SECOND, f64::round_ties_even)
}

fn optional_zone(zone: Value) -> PyResult {
    present(zone).map_or(Ok(NONE), checked_zone)
}

#[opaque]
fn now(class: Value, zone: Value) -> PyResult {
    from_epoch(class, present_time(), optional_zone(zone)?)
}

#[opaque]
fn from_timestamp(class: Value, timestamp: Value, zone: Value) -> PyResult {
    let zone = optional_zone(zone)?;
    from_epoch(class, split_timestamp(timestamp)?, zone)
}

fn deprecate(name: &str, advice: &str) -> PyResult<()> {
    let message = format!(
        "datetime.datetime.{name}() is deprecated and scheduled for removal in a future version. Use timezone-aware \
         objects to represent datetimes in UTC: datetime.datetime.{advice}."
    );
    warn(Exc::DeprecationWarning, &message)
}

/// The microseconds of the same moment in UTC. A naive one is taken to be local.
#[traced]
#[inline]
fn in_utc(this: Reading) -> PyResult<i64> {
    let offset = match this.offset()? {
        Some(offset) => offset,
        None => local_offset(this.micros, this.fold)?,
    };
    Ok(this.micros - offset)
}

#[opaque(writes())]
fn local_offset(micros: i64, fold: bool) -> PyResult<i64> {
    Ok(local::shift_of_wall(epoch_seconds(micros), fold)? * SECOND)
}

#[traced]
fn timestamp(this: Reading) -> PyResult {
    let micros = in_utc(this)? - EPOCH * DAY;
    if this.zone == NONE {
        // CPython rounds twice here, and programs compare the floats that it has stored.
        return Ok(Value::float(micros.div_euclid(SECOND) as f64 + micros.rem_euclid(SECOND) as f64 / 1e6));
    }
    binary(BinaryOp::TrueDiv, Value::int(micros), Value::int(SECOND))
}

#[opaque]
fn as_zone(this: Reading, zone: Value) -> PyResult {
    let mut zone = optional_zone(zone)?;
    if zone == this.zone && zone != NONE {
        return Ok(this.object);
    }
    let micros = within_range(in_utc(this)?)?;
    if zone == NONE {
        let (tm, name) = local::split(epoch_seconds(micros), true)?;
        zone = zone::fixed_zone(delta_of(tm.offset * SECOND), name)?;
    }
    zone::from_utc(zone, Reading::new(micros, zone, false, true).make_as(this.class())?)
}

/// What `tm_isdst` should say.
pub(super) fn dst_flag(this: Reading) -> PyResult<i64> {
    let shift = as_delta(zone::ask_offset(this.zone, this.subject(), true)?);
    Ok(shift.map_or(-1, |shift| (shift.days | shift.micros != 0).into()))
}

fn utc_time_tuple(this: Reading) -> PyResult {
    new_struct_time(fields(within_range(this.micros - this.offset()?.unwrap_or(0))?), 0, NONE, NONE)
}

#[traced]
fn date(this: Value) -> Value {
    new_date(ordinal(this))
}

#[traced]
fn time(this: Reading) -> Value {
    Reading::new(this.micros.rem_euclid(DAY), NONE, this.fold, false).make()
}

#[traced]
fn time_with_zone(this: Reading) -> Value {
    Reading::new(this.micros.rem_euclid(DAY), this.zone, this.fold, false).make()
}

#[opaque]
pub(super) fn iso_format(this: Reading, separator: Value, precision: Value) -> PyResult<Gc<Str>> {
    let mut text = Text::default();
    iso::write_date(&mut text, this.micros.div_euclid(DAY));
    match present(separator).map(|separator| text_argument("isoformat", 1, separator)).transpose()? {
        None => _ = text.push(b'T'),
        Some(character) if character.char_count() == 1 => text.extend(character.as_bytes())?,
        Some(_) => return wrong_argument("isoformat", 1, "a unicode character", separator),
    }
    iso::write_clock(&mut text, this, precision)?.finish()
}

#[opaque]
fn from_iso_format(class: Value, text: Value) -> PyResult {
    iso::read_date_time(text)?.make_as(class)
}

#[opaque]
fn strptime(class: Value, text: Value, format: Value) -> PyResult {
    text_argument("strptime", 1, text).and(text_argument("strptime", 2, format))?;
    match parse_quickly(text, format) {
        Some(parsed) => Reading::new(parsed.micros, zone::parsed_zone(&parsed)?, false, true).make_as(class),
        None => call3(library("_strptime", "_strptime_datetime_datetime")?, class, text, format),
    }
}

pub(crate) const DATE_TIME: TypeDef = TypeDef::new(
    "datetime",
    with_clock![
        constant!("__doc__", || "A date and a time of day, which may have a zone."),
        constructor!(
            "datetime(year=, month=, day=, hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)",
            traced construct(..)
        ),
        constant!("min", || Reading::new(DAY, NONE, false, true).make()),
        constant!("max", || Reading::new(LAST, NONE, false, true).make()),
        class_method!("now(tz=)", traced now(class, zone)),
        class_method!("fromtimestamp(timestamp, tz=)", traced from_timestamp(class, timestamp, zone)),
        class_method!("utcnow()", |class| {
            deprecate("utcnow", "now(datetime.UTC)")?;
            from_epoch(class, present_time(), Value::EMPTY)
        }),
        class_method!("utcfromtimestamp(timestamp, /)", |class, timestamp| {
            deprecate("utcfromtimestamp", "fromtimestamp(timestamp, datetime.UTC)")?;
            from_epoch(class, split_timestamp(timestamp)?, Value::EMPTY)
        }),
        class_method!("combine(date, time, tzinfo=)", traced combine(..)),
        class_method!("fromisoformat(date_string, /)", traced from_iso_format(class, text)),
        class_method!("strptime(date_string, format, /)", traced strptime(class, text, format)),
        method!(
            "replace(year=, month=, day=, hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)",
            traced replace(..)
        ),
        method!(
            "__replace__(year=, month=, day=, hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)",
            traced replace(..)
        ),
        method!("date()", traced date(this)),
        method!("time()", traced time(this)),
        method!("timetz()", traced time_with_zone(this)),
        method!("timestamp()", traced timestamp(this)),
        method!("astimezone(tz=)", traced as_zone(this, zone)),
        method!("timetuple()", |this: Reading| new_struct_time(
            fields(this.micros),
            dst_flag(this)?,
            NONE,
            NONE
        )),
        method!("utctimetuple()", utc_time_tuple),
        method!("isoformat(sep=, timespec=)", traced iso_format(this, separator, precision)),
        method!("ctime()", |this: Reading| fixed_form(to_tm(fields(this.micros), -1))),
        method!("__str__()", traced show::with_space(this)),
        method!("__add__(value, /)", traced add(this, other)),
        method!("__radd__(value, /)", traced add(this, other)),
        method!("__sub__(value, /)", traced subtract(this, other)),
        method!("__rsub__(value, /)", |this: Value, left: Value| {
            as_dated(left).map_or(Ok(NOT_IMPLEMENTED), |left| subtract(left, this))
        }),
    ],
)
.base(catalogue::DATE)
.subclassable()
.module("datetime");
