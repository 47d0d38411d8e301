//! The module `time`.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;

use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::settings::to_os_string;
use minipy_core::runtime::values::{NONE, pair, present};
use minipy_core::{constant, error, function};
use minipy_sys::calendar::{self as system, Tm};
use nix::time::ClockId;
use tracewright::{Args, Frozen, Gc, Str, Value, intern, opaque, traced};

use crate::calendar::fields;
use crate::clocks::{self, Clock, in_seconds, nanoseconds, split_seconds, to_nanoseconds};
use crate::datetime::text_argument;
use crate::records::{new_struct_time, zone_of_struct_time};
use crate::strftime::{fixed_form, format_time, to_tm};
use crate::strptime::parse_quickly;
use crate::{catalogue, local};

/// The time that an optional argument gives, or else the present.
fn whole_seconds(seconds: Value) -> PyResult<i64> {
    if seconds.is_empty() || seconds == NONE {
        return Ok(nanoseconds(Clock::Real).div_euclid(1_000_000_000));
    }
    Ok(split_seconds(seconds, 1, f64::floor)?.0)
}

fn split(seconds: Value, is_local: bool) -> PyResult {
    let (tm, zone) = local::split(whole_seconds(seconds)?, is_local)?;
    let Tm { month, day, hour, minute, second, weekday, day_of_year, .. } = tm;
    let mut fields =
        [tm.year, month + 1, day, hour, minute, second, (weekday + 6) % 7, day_of_year + 1].map(i64::from);
    fields[0] += 1900;
    new_struct_time(fields, tm.is_dst.into(), zone, Value::int(tm.offset))
}

#[opaque]
fn local_time(seconds: Value) -> PyResult {
    split(seconds, true)
}

/// Reads a tuple of nine numbers, with the name of its zone if it is a `struct_time` that has one.
fn read_tuple(function: &str, tuple: Value) -> PyResult<(Tm, Option<CString>)> {
    let items = plain(tuple).downcast::<Frozen<Value>>();
    let items = items.ok_or_else(|| type_error("Tuple or struct_time argument required"))?;
    let mut numbers = [0; 9];
    if items.len() != numbers.len() {
        return Err(error!(TypeError, "{function}(): illegal time tuple argument"));
    }
    for (number, item) in numbers.iter_mut().zip(items.iter()) {
        *number = index(item)?;
        fit_c_int(*number)?;
    }
    let [fields @ .., is_dst] = numbers;
    if fields[0] - 1900 < i32::MIN.into() {
        return Err(error!(OverflowError, "year out of range"));
    }
    let (mut tm, (zone, offset)) = (to_tm(fields, is_dst), zone_of_struct_time(tuple));
    if offset != NONE {
        tm.offset = index(offset)?;
    }
    if zone == NONE {
        return Ok((tm, None));
    }
    let zone = CString::new(to_os_string(from_argument(zone)?).into_vec());
    Ok((tm, Some(zone.map_err(|_| value_error("embedded null character"))?)))
}

pub(crate) fn fit_c_int(number: i64) -> PyResult<()> {
    let excess = if number < 0 { "less than minimum" } else { "greater than maximum" };
    i32::try_from(number).map(drop).map_err(|_| error!(OverflowError, "signed integer is {excess}"))
}

/// The time that is to be written. A zero stands for the first month or day.
fn time_to_show(function: &str, tuple: Value) -> PyResult<(Tm, Option<CString>)> {
    let (tm, zone) = read_tuple(function, present(tuple).map_or_else(|| split(NONE, true), Ok)?)?;
    for (name, value, range) in [
        ("month", tm.month, -1..=11),
        ("day of month", tm.day, 0..=31),
        ("hour", tm.hour, 0..=23),
        ("minute", tm.minute, 0..=59),
        ("seconds", tm.second, 0..=61),
        ("day of week", tm.weekday, 0..=6),
        ("day of year", tm.day_of_year, -1..=365),
    ] {
        if !range.contains(&value) {
            return Err(error!(ValueError, "{name} out of range"));
        }
    }
    Ok((Tm { month: tm.month.max(0), day: tm.day.max(1), day_of_year: tm.day_of_year.max(0), ..tm }, zone))
}

#[opaque]
fn strftime(format: Value, tuple: Value) -> PyResult<Gc<Str>> {
    let format = text_argument("strftime", 1, format)?;
    let (tm, zone) = time_to_show("strftime", tuple)?;
    format_time(format.as_bytes(), tm, zone.as_deref())
}

fn mktime(tuple: Value) -> PyResult<f64> {
    let seconds = system::mktime(read_tuple("mktime", tuple)?.0);
    Ok(seconds.ok_or_else(|| error!(OverflowError, "mktime argument out of range"))? as f64)
}

fn strptime(args: Args) -> PyResult {
    if args.len() == 2
        && let Some(parsed) = parse_quickly(args.get(0), args.get(1))
    {
        let mut fields = fields(parsed.micros);
        fields[6] = parsed.weekday.unwrap_or(fields[6]);
        return new_struct_time(fields, -1, NONE, parsed.offset.map_or(NONE, Value::int));
    }
    call(library("_strptime", "_strptime_time")?, args.as_slice())
}

/// `timezone`, `altzone`, `daylight` and `tzname`, from the zone's offsets in January and in July of this year.
fn zone_variables() -> PyResult<[(&'static str, Value); 4]> {
    const YEAR: i64 = 31_557_600;
    let new_year = whole_seconds(NONE)? / YEAR * YEAR;
    let (january, july) = (local::split(new_year, true)?, local::split(new_year + YEAR / 2, true)?);
    let (standard, summer) = if january.0.offset > july.0.offset { (july, january) } else { (january, july) };
    Ok([
        ("timezone", Value::int(-standard.0.offset)),
        ("altzone", Value::int(-summer.0.offset)),
        ("daylight", Value::int((standard.0.offset != summer.0.offset).into())),
        ("tzname", pair(standard.1, summer.1)),
    ])
}

fn zone_variable(position: usize) -> PyResult {
    Ok(zone_variables()?[position].1)
}

fn tzset() -> PyResult<()> {
    system::tzset();
    let module = import_module("time")?;
    zone_variables()?.into_iter().try_for_each(|(name, value)| set_attribute(module, intern(name), value))
}

/// A function that reads a clock, in seconds or in nanoseconds.
macro_rules! reader {
    ($text:literal, $clock:ident, $type:ty, $convert:ident) => {{
        #[traced]
        fn read() -> $type {
            $convert(nanoseconds(Clock::$clock))
        }
        function!($text, traced read())
    }};
}

#[traced]
#[inline(always)]
fn unchanged(nanoseconds: i64) -> i64 {
    nanoseconds
}

macro_rules! clock_id {
    ($name:ident) => {
        constant!(stringify!($name), || i64::from(ClockId::$name.as_raw()))
    };
}

pub(crate) const TIME: ModuleDef = ModuleDef {
    name: "time",
    members: &[
        constant!("__doc__", || "Clocks, and times as the C library splits and writes them."),
        reader!("time()", Real, f64, in_seconds),
        reader!("time_ns()", Real, i64, unchanged),
        reader!("monotonic()", Monotonic, f64, in_seconds),
        reader!("monotonic_ns()", Monotonic, i64, unchanged),
        reader!("perf_counter()", Monotonic, f64, in_seconds),
        reader!("perf_counter_ns()", Monotonic, i64, unchanged),
        reader!("process_time()", Process, f64, in_seconds),
        reader!("process_time_ns()", Process, i64, unchanged),
        reader!("thread_time()", Thread, f64, in_seconds),
        reader!("thread_time_ns()", Thread, i64, unchanged),
        function!("get_clock_info(name, /)", clocks::describe),
        function!("clock_gettime(clk_id, /)", |clock| clocks::read_numbered(clock).map(in_seconds)),
        function!("clock_gettime_ns(clk_id, /)", clocks::read_numbered),
        function!("clock_getres(clk_id, /)", clocks::resolution),
        function!("clock_settime(clk_id, time, /)", |clock, time| {
            clocks::set_numbered(clock, to_nanoseconds(time, f64::floor)?)
        }),
        function!("clock_settime_ns(clk_id, time, /)", clocks::set_numbered),
        #[cfg(target_os = "linux")]
        function!("pthread_getcpuclockid(thread_id, /)", clocks::clock_of_thread),
        clock_id!(CLOCK_REALTIME),
        clock_id!(CLOCK_MONOTONIC),
        clock_id!(CLOCK_PROCESS_CPUTIME_ID),
        clock_id!(CLOCK_THREAD_CPUTIME_ID),
        #[cfg(target_os = "linux")]
        clock_id!(CLOCK_MONOTONIC_RAW),
        #[cfg(target_os = "linux")]
        clock_id!(CLOCK_BOOTTIME),
        #[cfg(target_os = "linux")]
        clock_id!(CLOCK_TAI),
        function!("sleep(seconds, /)", clocks::sleep).role(Role::Collects),
        constant!("struct_time", || class_on_demand(catalogue::STRUCT_TIME)),
        constant!("_STRUCT_TM_ITEMS", || 11_i64),
        function!("gmtime(seconds=, /)", |seconds| split(seconds, false)),
        function!("localtime(seconds=, /)", traced local_time(seconds)),
        function!("mktime(tuple, /)", mktime),
        function!("asctime(tuple=, /)", |tuple| time_to_show("asctime", tuple)
            .map(|time| fixed_form(time.0))),
        function!("ctime(seconds=, /)", |seconds| {
            local::split(whole_seconds(seconds)?, true).map(|time| fixed_form(time.0))
        }),
        function!("strftime(format, tuple=, /)", traced strftime(format, tuple)),
        function!("strptime(*args)", strptime),
        function!("tzset()", tzset),
        constant!("timezone", || zone_variable(0)),
        constant!("altzone", || zone_variable(1)),
        constant!("daylight", || zone_variable(2)),
        constant!("tzname", || zone_variable(3)),
    ],
};
