//! What `time` and `datetime` share: a reading of a clock, with a zone and a fold.

use minipy_compiler::CompareOp;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::comparisons::holds;
use minipy_core::runtime::convert::Parameter;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, repr_text};
use tracewright::{Gc, Traced, Value, new, opaque, traced};

use crate::calendar::{DAY, civil, clock, clock_micros};
use crate::catalogue;
use crate::datetime::date_time::DateTime;
use crate::datetime::time_of_day::Time;
use crate::datetime::zone::{self, checked_zone};
use crate::datetime::{call_with_fold, exactly, number_or, scramble, shown_name};
use crate::time::fit_c_int;

#[derive(Clone, Copy, Traced)]
pub(crate) struct Reading {
    /// Since midnight, or since the day whose ordinal is 0 if it `is_dated`.
    pub micros: i64,
    /// None or a `tzinfo`.
    pub zone: Value,
    pub fold: bool,
    pub is_dated: bool,
    /// The object that it was read from, unless it is yet to be made into one.
    pub object: Value,
}

#[traced]
#[inline(always)]
pub(crate) fn as_reading(object: Value) -> Option<Reading> {
    let inner = plain(object);
    if let Some(it) = inner.downcast::<DateTime>() {
        return Some(Reading { micros: it.micros, zone: it.zone, fold: it.fold, is_dated: true, object });
    }
    let it = inner.downcast::<Time>()?;
    Some(Reading { micros: it.micros, zone: it.zone, fold: it.fold, is_dated: false, object })
}

#[traced]
#[inline(always)]
pub(crate) fn as_dated(object: Value) -> Option<Reading> {
    as_reading(object).filter(|reading| reading.is_dated)
}

#[traced]
impl Parameter for Reading {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<Reading> {
        as_reading(value).ok_or_else(|| type_error_about("expected a time or a datetime, not {}", value))
    }
}

#[traced]
impl Reading {
    #[inline(always)]
    pub fn new(micros: i64, zone: Value, fold: bool, is_dated: bool) -> Reading {
        Reading { micros, zone, fold, is_dated, object: Value::EMPTY }
    }

    /// Makes exactly a `time` or a `datetime`.
    #[inline(always)]
    pub fn make(self) -> Value {
        if self.is_dated {
            Value::object(new!(DateTime { micros: self.micros, zone: self.zone, fold: self.fold }))
        } else {
            Value::object(new!(Time { micros: self.micros, zone: self.zone, fold: self.fold }))
        }
    }

    #[inline(always)]
    pub fn make_as(self, class: Value) -> PyResult {
        let own = if self.is_dated { exactly(catalogue::DATE_TIME) } else { exactly(catalogue::TIME) };
        if class == own { Ok(self.make()) } else { self.make_by_calling(class) }
    }

    #[opaque]
    fn make_by_calling(self, class: Value) -> PyResult {
        let mut args = [self.zone; 8];
        args[..7].copy_from_slice(&self.numbers().map(Value::int));
        call_with_fold(class, &args[if self.is_dated { 0 } else { 3 }..], self.fold)
    }

    #[inline(always)]
    pub fn class(self) -> Value {
        Value::object(class_of(self.object))
    }

    /// What the methods of its zone are given.
    #[inline(always)]
    pub fn subject(self) -> Value {
        if self.is_dated { self.object } else { NONE }
    }

    /// In microseconds, unless it is naive.
    #[inline]
    pub fn offset(self) -> PyResult<Option<i64>> {
        zone::utc_offset(self.zone, self.subject())
    }

    /// The offset that it would have with this fold.
    #[inline]
    fn offset_in(self, fold: bool) -> PyResult<Option<i64>> {
        if fold == self.fold || !self.is_dated {
            return self.offset();
        }
        zone::utc_offset(self.zone, Reading::new(self.micros, self.zone, fold, true).make_as(self.class())?)
    }
}

impl Reading {
    /// From the year to the microsecond.
    fn numbers(self) -> [i64; 7] {
        let ((year, month, day), time) = (civil(self.micros.div_euclid(DAY)), clock(self.micros));
        [year, month, day, time.0, time.1, time.2, time.3]
    }
}

#[traced]
#[inline]
pub(super) fn checked_clock(hour: i64, minute: i64, second: i64, micro: i64) -> PyResult<i64> {
    check_below(hour, 24, "hour")?;
    check_below(minute, 60, "minute")?;
    check_below(second, 60, "second")?;
    check_below(micro, 1_000_000, "microsecond")?;
    Ok(clock_micros(hour, minute, second, micro))
}

#[traced]
#[inline(always)]
fn check_below(number: i64, end: u64, name: &'static str) -> PyResult<()> {
    if (number as u64) < end { Ok(()) } else { Err(out_of_range(number, end, name)) }
}

#[opaque(writes())]
#[cold]
fn out_of_range(number: i64, end: u64, name: &'static str) -> Gc<Exception> {
    let allowed = if end == 2 { "either 0 or 1".to_owned() } else { format!("in 0..{}", end - 1) };
    fit_c_int(number).err().unwrap_or_else(|| error!(ValueError, "{name} must be {allowed}, not {number}"))
}

/// `old` on the day `ordinal`, changed by the six arguments from `hour` to `fold`, which start at `first`.
#[traced]
#[inline]
pub(super) fn changed(old: Reading, ordinal: i64, args: Placed, first: u64) -> PyResult<Reading> {
    let (hour, minute, second, micro) = clock(old.micros);
    let micros = checked_clock(
        number_or(args.get(first), hour)?,
        number_or(args.get(first + 1), minute)?,
        number_or(args.get(first + 2), second)?,
        number_or(args.get(first + 3), micro)?,
    )?;
    let (zone, fold) = (args.get(first + 4), number_or(args.get(first + 5), old.fold as i64)?);
    check_below(fold, 2, "fold")?;
    let zone = if zone.is_empty() { old.zone } else { checked_zone(zone)? };
    Ok(Reading::new(ordinal * DAY + micros, zone, fold != 0, old.is_dated))
}

/// `a - b` in microseconds, unless only one is naive. Within one zone, it is that of the wall clock.
#[traced]
#[inline]
pub(super) fn difference(a: Reading, b: Reading) -> PyResult<Option<i64>> {
    let on_wall = a.micros - b.micros;
    if a.zone == b.zone {
        return Ok(Some(on_wall));
    }
    Ok(match (a.offset()?, b.offset()?) {
        (None, None) => Some(on_wall),
        (Some(first), Some(second)) => Some(on_wall - first + second),
        _ => None,
    })
}

#[traced]
pub(super) fn compare(op: CompareOp, a: Value, b: Value) -> PyResult {
    let (Some(a), Some(b)) = (as_reading(a), as_reading(b)) else { return Ok(NOT_IMPLEMENTED) };
    if a.is_dated != b.is_dated {
        return Ok(NOT_IMPLEMENTED);
    }
    let difference = difference(a, b)?;
    if op == CompareOp::Eq || op == CompareOp::Ne {
        // Its hash cannot tell the folds apart, so a repeated or skipped time equals none in another zone.
        let is_equal = difference.is_some_and(|micros| micros == 0)
            && (a.zone == b.zone || !a.is_dated || !depends_on_fold(a)? && !depends_on_fold(b)?);
        return Ok(boolean(is_equal == (op == CompareOp::Eq)));
    }
    match difference {
        Some(micros) => Ok(boolean(holds(op, micros.cmp(&0)))),
        None if a.is_dated => Err(type_error("can't compare offset-naive and offset-aware datetimes")),
        None => Err(type_error("can't compare offset-naive and offset-aware times")),
    }
}

#[opaque]
fn depends_on_fold(this: Reading) -> PyResult<bool> {
    Ok(this.offset_in(false)? != this.offset_in(true)?)
}

#[traced]
pub(super) fn hash(this: Reading) -> PyResult<i64> {
    let offset = if this.zone == NONE { None } else { this.offset_in(false)? };
    Ok(scramble(this.micros - offset.unwrap_or(0)))
}

#[traced]
pub(super) fn hour(this: Reading) -> i64 {
    clock(this.micros).0
}

#[traced]
pub(super) fn minute(this: Reading) -> i64 {
    clock(this.micros).1
}

#[traced]
pub(super) fn second(this: Reading) -> i64 {
    clock(this.micros).2
}

#[traced]
pub(super) fn microsecond(this: Reading) -> i64 {
    clock(this.micros).3
}

#[traced]
pub(super) fn tzinfo(this: Reading) -> Value {
    this.zone
}

#[traced]
pub(super) fn fold(this: Reading) -> i64 {
    this.fold as i64
}

#[traced]
pub(super) fn utc_offset(this: Reading) -> PyResult {
    zone::ask_offset(this.zone, this.subject(), false)
}

pub(super) fn describe(this: Reading) -> PyResult<String> {
    let numbers = this.numbers();
    let end = numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1).max(5);
    let mut parts: Vec<_> =
        numbers[if this.is_dated { 0 } else { 3 }..end].iter().map(i64::to_string).collect();
    let zone = if this.zone == NONE { None } else { Some(format!("tzinfo={}", repr_text(this.zone)?)) };
    let fold = this.fold.then(|| "fold=1".to_owned());
    parts.extend(if this.is_dated { [fold, zone] } else { [zone, fold] }.into_iter().flatten());
    Ok(format!("{}({})", shown_name(class_of(this.object)), parts.join(", ")))
}

/// A table of members, with those that both types have.
macro_rules! with_clock {
    ($($rows:tt)*) => {
        $crate::datetime::ordered!(compare, [
            $($rows)*
            constant!("resolution", || $crate::datetime::delta::delta_of(1)),
            minipy_core::getter!("hour", traced reading::hour(this)),
            minipy_core::getter!("minute", traced reading::minute(this)),
            minipy_core::getter!("second", traced reading::second(this)),
            minipy_core::getter!("microsecond", traced reading::microsecond(this)),
            minipy_core::getter!("tzinfo", traced reading::tzinfo(this)),
            minipy_core::getter!("fold", traced reading::fold(this)),
            method!("utcoffset()", traced reading::utc_offset(this)),
            method!("dst()", |this: Reading| zone::ask_offset(this.zone, this.subject(), true)),
            method!("tzname()", |this: Reading| zone::ask_name(this.zone, this.subject())),
            method!("__hash__()", traced reading::hash(this)),
            method!("__repr__()", reading::describe),
            method!("__reduce__()", |this| pickled::reduce_reading(this, 2)),
            method!("__reduce_ex__(protocol, /)", pickled::reduce_reading),
        ])
    };
}
pub(super) use with_clock;
