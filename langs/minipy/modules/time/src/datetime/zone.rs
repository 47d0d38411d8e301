//! `tzinfo` and `timezone`, and the asking of any zone.

use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{Class, is_instance, new_instance, plain};
use minipy_core::protocol::calls::{call_method, call0, optional_attribute};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::state::{builtin_class, module_state};
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, boolean, empty_tuple, new_tuple, present, repr_text, type_name,
};
use minipy_core::{constant, constructor, error, method, static_method};
use tracewright::{Gc, Object, Str, Value, elidable, new, opaque, traced};

use crate::calendar::{DAY, MINUTE, SECOND};
use crate::catalogue;
use crate::datetime::date_time::later;
use crate::datetime::delta::{Delta, as_delta, delta_of, hash_delta};
use crate::datetime::reading::{Reading, as_dated};
use crate::datetime::{iso, text_argument, wrong_argument};
use crate::strftime::Text;
use crate::strptime::Parsed;
use crate::zoneinfo::{self, ZoneInfo};

#[derive(Object)]
#[object(family = catalogue::FIXED_ZONE)]
struct FixedZone {
    /// A `timedelta`.
    offset: Value,
    /// The same, as a number.
    micros: i64,
    /// A string, or empty.
    name: Value,
}

type F = Gc<FixedZone>;

#[elidable]
pub(super) fn utc() -> Value {
    Value::object(module_state(|| new!(FixedZone { offset: delta_of(0), micros: 0, name: Value::EMPTY })))
}

#[traced]
#[inline]
pub(super) fn checked_zone(zone: Value) -> PyResult {
    if zone == NONE || is_instance(zone, builtin_class(catalogue::TZINFO)) {
        return Ok(zone);
    }
    Err(type_error_about("tzinfo argument must be None or of a tzinfo subclass, not type '{}'", zone))
}

/// The microseconds of a `timedelta` that may serve as an offset.
fn offset_micros(offset: Value, delta: Gc<Delta>) -> PyResult<i64> {
    if delta.days == 0 || delta.days == -1 && delta.micros > 0 {
        return Ok(delta.days * DAY + delta.micros);
    }
    let (limit, found) = ("timedelta(hours=24)", repr_text(offset)?);
    Err(error!(ValueError, "offset must be a timedelta strictly between -{limit} and {limit}, not {found}"))
}

/// What `utcoffset` or `dst` says, checked. The zone may be None.
#[traced]
#[inline]
pub(super) fn ask_offset(zone: Value, subject: Value, is_dst: bool) -> PyResult {
    if zone == NONE {
        return Ok(NONE);
    }
    match zone.downcast::<FixedZone>() {
        Some(fixed) => Ok(if is_dst { NONE } else { fixed.offset }),
        None => ask_other(zone, subject, is_dst),
    }
}

#[opaque]
fn ask_other(zone: Value, subject: Value, is_dst: bool) -> PyResult {
    let method = if is_dst { "dst" } else { "utcoffset" };
    let answer = match zone.downcast::<ZoneInfo>() {
        Some(zone) if is_dst => zoneinfo::dst(zone, subject)?,
        Some(zone) => zoneinfo::utc_offset(zone, subject)?,
        None => call_method(zone, method, &[subject])?,
    };
    match as_delta(answer) {
        Some(delta) => offset_micros(answer, delta).and(Ok(answer)),
        None if answer == NONE => Ok(NONE),
        None => Err(error!(
            TypeError,
            "tzinfo.{method}() must return None or timedelta, not '{}'",
            type_name(answer)
        )),
    }
}

/// The answer of [`ask_offset`] in microseconds.
#[traced]
#[inline]
fn micros_of(answer: Value) -> Option<i64> {
    as_delta(answer).map(|delta| delta.days * DAY + delta.micros)
}

#[traced]
#[inline]
pub(super) fn utc_offset(zone: Value, subject: Value) -> PyResult<Option<i64>> {
    Ok(micros_of(ask_offset(zone, subject, false)?))
}

/// What `tzname` says, checked. The zone may be None.
pub(super) fn ask_name(zone: Value, subject: Value) -> PyResult {
    let name = if zone == NONE { NONE } else { call_method(zone, "tzname", &[subject])? };
    if name == NONE || plain(name).is::<Str>() {
        return Ok(name);
    }
    Err(type_error_about("tzinfo.tzname() must return None or a string, not '{}'", name))
}

pub(super) fn from_utc(zone: Value, moment: Value) -> PyResult {
    if let Some(fixed) = zone.downcast::<FixedZone>() {
        later(own_moment(zone, moment)?, fixed.micros)
    } else if zone.is::<ZoneInfo>() {
        zoneinfo::from_utc(zone, moment)
    } else {
        call_method(zone, "fromutc", &[moment])
    }
}

/// Checks the argument of `fromutc`.
pub(crate) fn own_moment(zone: Value, moment: Value) -> PyResult<Reading> {
    let moment = as_dated(moment).ok_or_else(|| type_error("fromutc: argument must be a datetime"))?;
    if moment.zone == zone { Ok(moment) } else { Err(value_error("fromutc: dt.tzinfo is not self")) }
}

/// `tzinfo.fromutc`, which suits a zone whose standard offset never changes.
fn from_utc_by_dst(zone: Value, moment: Value) -> PyResult {
    let ask = |subject, is_dst, complaint| {
        micros_of(ask_offset(zone, subject, is_dst)?).ok_or_else(|| value_error(complaint))
    };
    let utc = own_moment(zone, moment)?;
    let offset = ask(moment, false, "fromutc: non-None utcoffset() result required")?;
    let standard = later(utc, offset - ask(moment, true, "fromutc: non-None dst() result required")?)?;
    match ask(standard, true, "fromutc: tz.dst() gave inconsistent results; cannot convert")? {
        0 => Ok(standard),
        shift => later(own_moment(zone, standard)?, shift),
    }
}

fn left_to_subclass(method: &str) -> Result<(), Gc<Exception>> {
    Err(error!(NotImplementedError, "a tzinfo subclass must implement {method}()"))
}

fn reduce(this: Value) -> PyResult {
    let arguments = match optional_attribute(this, "__getinitargs__")? {
        Some(method) => to_tuple(call0(method)?)?,
        None => empty_tuple(),
    };
    Ok(rebuilt_by_class(this, arguments.as_slice(), Some(call_method(this, "__getstate__", &[])?)))
}

pub(crate) const TZINFO: TypeDef = TypeDef::new(
    "tzinfo",
    &[
        constant!("__doc__", || "The base class of time zones."),
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| {
            watched(Value::object(new_instance(class)))
        }),
        method!("utcoffset(dt, /)", || left_to_subclass("utcoffset")),
        method!("dst(dt, /)", || left_to_subclass("dst")),
        method!("tzname(dt, /)", || left_to_subclass("tzname")),
        method!("fromutc(dt, /)", from_utc_by_dst),
        method!("__reduce__()", reduce),
    ],
)
.stateless()
.subclassable()
.module("datetime");

/// `timezone(offset, name)`, where the name may be empty.
#[opaque]
pub(super) fn fixed_zone(offset: Value, name: Value) -> PyResult {
    let Some(delta) = as_delta(offset) else {
        return wrong_argument("timezone", 1, "datetime.timedelta", offset);
    };
    present(name).map(|name| text_argument("timezone", 2, name)).transpose()?;
    match offset_micros(offset, delta)? {
        0 if name.is_empty() => Ok(utc()),
        micros => Ok(Value::object(new!(FixedZone { offset: offset, micros: micros, name: name }))),
    }
}

pub(super) fn unnamed_zone(micros: i64) -> PyResult {
    fixed_zone(delta_of(micros), Value::EMPTY)
}

pub(super) fn parsed_zone(parsed: &Parsed) -> PyResult {
    parsed.offset.map_or(Ok(NONE), |seconds| unnamed_zone(seconds * SECOND))
}

/// Checks the argument of a zone's method, and gives it unless it is None.
pub(crate) fn optional_moment(method: &str, moment: Value) -> PyResult<Option<Reading>> {
    match as_dated(moment) {
        None if moment != NONE => {
            let found = type_name(moment);
            Err(error!(TypeError, "{method}(dt) argument must be a datetime instance or None, not {found}"))
        }
        moment => Ok(moment),
    }
}

fn name(this: F) -> PyResult {
    if let Some(name) = present(this.name) {
        return Ok(name);
    }
    let mut text = Text::default();
    text.extend(b"UTC")?;
    if this.micros != 0 {
        iso::write_offset(&mut text, this.micros, true);
    }
    text.finish().map(Value::object)
}

fn arguments(this: F) -> Value {
    new_tuple(&[this.offset, this.name][..1 + usize::from(!this.name.is_empty())])
}

fn describe(this: F) -> PyResult<String> {
    Ok(match present(this.name) {
        Some(name) => format!("datetime.timezone({}, {})", repr_text(this.offset)?, repr_text(name)?),
        None if this.micros == 0 => "datetime.timezone.utc".to_owned(),
        None => format!("datetime.timezone({})", repr_text(this.offset)?),
    })
}

fn test_equality(this: F, other: Value, wanted: bool) -> Value {
    other
        .downcast::<FixedZone>()
        .map_or(NOT_IMPLEMENTED, |other| boolean((this.micros == other.micros) == wanted))
}

pub(crate) const FIXED_ZONE: TypeDef = TypeDef::new(
    "timezone",
    &[
        constant!("__doc__", || "A zone with a fixed offset from UTC."),
        constructor!("timezone(offset, name=)", traced fixed_zone(offset, name)),
        constant!("utc", utc),
        constant!("min", || unnamed_zone(MINUTE - DAY)),
        constant!("max", || unnamed_zone(DAY - MINUTE)),
        method!("utcoffset(dt, /)", |this: F, moment| optional_moment("utcoffset", moment)
            .and(Ok(this.offset))),
        method!("dst(dt, /)", |_: F, moment| optional_moment("dst", moment).and(Ok(NONE))),
        method!("tzname(dt, /)", |this, moment| optional_moment("tzname", moment).and_then(|_| name(this))),
        method!("fromutc(dt, /)", from_utc),
        method!("__eq__(value, /)", |this, other| test_equality(this, other, true)),
        method!("__ne__(value, /)", |this, other| test_equality(this, other, false)),
        method!("__hash__()", |this: F| as_delta(this.offset).map_or(Ok(0), hash_delta)),
        method!("__str__()", name),
        method!("__repr__()", describe),
        method!("__getinitargs__()", arguments),
        // The library's class in Python pickles its slots too, which only repeat the constructor's arguments.
        method!("__setstate__(state, /)", || ()),
    ],
)
.base(catalogue::TZINFO)
.module("datetime");
