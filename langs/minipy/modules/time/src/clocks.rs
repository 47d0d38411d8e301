//! The system's clocks, `sleep`, and the reading of a number of seconds.

use std::time::{Duration, Instant};

use minipy_core::error;
use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call0;
use minipy_core::protocol::conversions::{index, try_index};
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::values::{boolean, new_str};
use minipy_core::threads::thread_with_ident;
use nix::sys::time::TimeSpec;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};
use tracewright::{Gc, Str, Traced, Value, intern, opaque, thread, traced};

const BILLION: i64 = 1_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(crate) enum Clock {
    Real,
    Monotonic,
    Process,
    Thread,
}

impl Clock {
    fn id(self) -> ClockId {
        match self {
            Clock::Real => ClockId::Realtime,
            Clock::Monotonic => ClockId::Monotonic,
            Clock::Process => ClockId::ProcessCPUTime,
            Clock::Thread => ClockId::ThreadCPUTime,
        }
    }
}

#[opaque(writes())]
pub(crate) fn nanoseconds(clock: Clock) -> i64 {
    let time = clock_gettime(clock.id());
    time.tv_sec * BILLION + time.tv_nsec
}

#[traced]
#[inline]
pub(crate) fn in_seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

pub(crate) fn describe(name: Gc<Str>) -> PyResult {
    let (clock, constant) = match name.as_bytes() {
        b"time" => (Clock::Real, "REALTIME"),
        b"monotonic" | b"perf_counter" => (Clock::Monotonic, "MONOTONIC"),
        b"process_time" => (Clock::Process, "PROCESS_CPUTIME_ID"),
        b"thread_time" => (Clock::Thread, "THREAD_CPUTIME_ID"),
        _ => return Err(value_error("unknown clock")),
    };
    let (description, step) = (call0(library("_sys", "SimpleNamespace")?)?, clock_getres(clock.id()));
    for (name, value) in [
        ("implementation", new_str(&format!("clock_gettime(CLOCK_{constant})"))),
        ("monotonic", boolean(clock != Clock::Real)),
        ("adjustable", boolean(clock == Clock::Real)),
        ("resolution", Value::float(in_seconds(step.tv_sec * BILLION + step.tv_nsec))),
    ] {
        set_attribute(description, intern(name), value)?;
    }
    Ok(description)
}

/// Makes a call on the clock that the program has named by number.
fn with_numbered<T>(number: Value, call: impl FnOnce(nix::time::ClockId) -> nix::Result<T>) -> PyResult<T> {
    let number =
        try_index(number)?.ok_or_else(|| type_error_about("clk_id should be integer, not {}", number))?;
    let number = index(number)?.try_into().map_err(|_| error!(OverflowError, "clk_id is out of range"))?;
    call(nix::time::ClockId::from_raw(number)).map_err(|code| os_error(&code.into()))
}

fn total(time: TimeSpec) -> i64 {
    time.tv_sec().saturating_mul(BILLION).saturating_add(time.tv_nsec())
}

pub(crate) fn read_numbered(clock: Value) -> PyResult<i64> {
    with_numbered(clock, nix::time::clock_gettime).map(total)
}

pub(crate) fn resolution(clock: Value) -> PyResult<f64> {
    with_numbered(clock, nix::time::clock_getres).map(|step| in_seconds(total(step)))
}

pub(crate) fn set_numbered(clock: Value, nanoseconds: i64) -> PyResult<()> {
    let time = TimeSpec::new(nanoseconds.div_euclid(BILLION), nanoseconds.rem_euclid(BILLION));
    with_numbered(clock, |clock| nix::time::clock_settime(clock, time))
}

#[cfg(target_os = "linux")]
pub(crate) fn clock_of_thread(thread: i64) -> PyResult<i64> {
    let thread = thread_with_ident(thread).ok_or_else(|| os_error(&rustix::io::Errno::SRCH.into()))?;
    // This is how the kernel numbers the clock of a thread's processor time.
    Ok((!thread.native_id.get() << 3 | 6).into())
}

#[cold]
fn beyond_time_t() -> Gc<Exception> {
    new_error(Exc::OverflowError, "timestamp out of range for platform time_t")
}

/// An int or a float of seconds, as whole seconds and a count below `parts`, which `round` makes whole.
pub(crate) fn split_seconds(value: Value, parts: i64, round: fn(f64) -> f64) -> PyResult<(i64, i64)> {
    let Some(number) = plain(value).as_float() else {
        let whole = try_index(value)?.ok_or_else(|| {
            type_error_about("'{}' object cannot be interpreted as an integer or float", value)
        })?;
        return Ok((whole.as_int().ok_or_else(beyond_time_t)?, 0));
    };
    if number.is_nan() {
        return Err(value_error("Invalid value NaN (not a number)"));
    }
    if number.abs() >= i64::MAX as f64 {
        return Err(beyond_time_t());
    }
    let fraction = round(number.fract() * parts as f64) as i64;
    Ok((number as i64 + fraction.div_euclid(parts), fraction.rem_euclid(parts)))
}

pub(crate) fn to_nanoseconds(seconds: Value, round: fn(f64) -> f64) -> PyResult<i64> {
    let (whole, fraction) = split_seconds(seconds, BILLION, round)?;
    whole.checked_mul(BILLION).and_then(|whole| whole.checked_add(fraction)).ok_or_else(beyond_time_t)
}

/// Waits for the time, or until a signal comes.
fn doze(time: Duration) {
    if !time.is_zero() {
        let time = Timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() };
        thread::blocking(|| _ = rustix::thread::nanosleep(&time));
    }
}

pub(crate) fn sleep(seconds: Value) -> PyResult<()> {
    let length = to_nanoseconds(seconds, |parts| parts.abs().ceil().copysign(parts))?;
    let length = u64::try_from(length).map_err(|_| value_error("sleep length must be non-negative"))?;
    let (length, start) = (Duration::from_nanos(length), Instant::now());
    if length.is_zero() {
        thread::yield_now();
    }
    // Another process may be meant to act meanwhile. Half of the time is left for a collection to take.
    resources::before_waiting(Some(length / 2), |time| {
        doze(time);
        false
    })?;
    loop {
        check_interrupt()?;
        match length.checked_sub(start.elapsed()) {
            Some(left) => doze(left),
            None => return Ok(()),
        }
    }
}
