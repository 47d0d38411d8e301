//! The module `time`: clocks and `sleep`. Dates are in `lib/_calendar_time.py`.

use std::time::{Duration, Instant};

use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call0, call1};
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::values::text_of;
use minipy_core::{error, function};
use rustix::time::{ClockId, clock_gettime};
use tracewright::{Gc, Str, Value};

/// `sleep` looks for Ctrl-C this often.
const SLEEP_SLICE: Duration = Duration::from_millis(50);

pub(crate) const TIME: ModuleDef = ModuleDef {
    name: "time",
    members: &[
        function!("time()", || seconds(ClockId::Realtime)),
        function!("time_ns()", || nanoseconds(ClockId::Realtime)),
        function!("monotonic()", || seconds(ClockId::Monotonic)),
        function!("monotonic_ns()", || nanoseconds(ClockId::Monotonic)),
        function!("perf_counter()", || seconds(ClockId::Monotonic)),
        function!("perf_counter_ns()", || nanoseconds(ClockId::Monotonic)),
        function!("process_time()", || seconds(ClockId::ProcessCPUTime)),
        function!("process_time_ns()", || nanoseconds(ClockId::ProcessCPUTime)),
        function!("thread_time()", || seconds(ClockId::ThreadCPUTime)),
        function!("thread_time_ns()", || nanoseconds(ClockId::ThreadCPUTime)),
        function!("sleep(seconds, /)", sleep).role(Role::Collects),
        function!("__dir__()", || call0(library("_calendar_time", "list_names")?)),
        function!("__getattr__(name, /)", |name: Gc<Str>| match name.as_bytes() {
            // Imports probe for these, and must not load anything.
            [b'_', b'_', ..] =>
                Err(error!(AttributeError, "module 'time' has no attribute '{}'", text_of(name))),
            _ => call1(library("_calendar_time", "find")?, Value::object(name)),
        }),
    ],
};

fn nanoseconds(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

fn seconds(clock: ClockId) -> f64 {
    nanoseconds(clock) as f64 / 1e9
}

fn sleep(seconds: f64) -> PyResult<()> {
    let length = match Duration::try_from_secs_f64(seconds) {
        Ok(length) if length.as_nanos() <= i64::MAX as u128 => length,
        _ if seconds.is_nan() => return Err(value_error("Invalid value NaN (not a number)")),
        _ if seconds < 0.0 => return Err(value_error("sleep length must be non-negative")),
        _ => return Err(new_error(Exc::OverflowError, "timestamp out of range for platform time_t")),
    };
    let start = Instant::now();
    // Another process may be meant to act meanwhile. Half of the time is left for a collection to take.
    resources::before_waiting(Some(length / 2), |time| {
        std::thread::sleep(time.min(SLEEP_SLICE));
        false
    })?;
    while let Some(left) = length.checked_sub(start.elapsed()) {
        std::thread::sleep(left.min(SLEEP_SLICE));
        check_interrupt()?;
    }
    Ok(())
}
