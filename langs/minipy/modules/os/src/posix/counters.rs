//! Descriptors that count: `eventfd` counts events, and `timerfd` a timer's expiries.

use minipy_core::function;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources::Subject;
use minipy_core::runtime::values::{pair, present};
use minipy_sys::numeric;
use rustix::event::{EventfdFlags, eventfd};
use rustix::time::{Itimerspec, TimerfdTimerFlags, Timespec, timerfd_gettime, timerfd_settime};
use tracewright::Value;

use crate::arguments::{Descriptor, Int, NANOSECONDS, from_wide, timeout_in, unsigned};
use crate::system::descriptors::{adopt, file};
use crate::system::{checked, persisting, retrying};
use crate::tables::looking;

pub(super) const MEMBERS: &[Member] = &[
    looking!("eventfd(initval, flags=)", |count, Int(flags): Int<{ libc::EFD_CLOEXEC }>| {
        let count = unsigned(count)?;
        persisting(|| eventfd(count, EventfdFlags::from_bits_retain(flags as u32))).map(adopt)
    }),
    looking!("eventfd_read(fd)", take_count),
    function!("eventfd_write(fd, value)", |Descriptor(fd), count| {
        let count = unsigned::<u64>(count)?.to_ne_bytes();
        retrying(|| rustix::io::write(file(fd), &count)).map(drop)
    }),
    looking!("timerfd_create(clockid, /, *, flags=)", |Int(clock): Int, Int(flags): Int| {
        persisting(|| numeric::timerfd_create(clock, flags | libc::TFD_CLOEXEC))
    }),
    function!("timerfd_gettime(fd, /)", |Descriptor(fd)| Ok(shown(
        checked(timerfd_gettime(file(fd)))?,
        NANOSECONDS
    ))),
    function!("timerfd_gettime_ns(fd, /)", |Descriptor(fd)| Ok(shown(
        checked(timerfd_gettime(file(fd)))?,
        1
    ))),
    function!("timerfd_settime(fd, /, *, flags=, initial=, interval=)", |fd, flags, first, interval| {
        set_timer(fd, flags, [first, interval], NANOSECONDS)
    }),
    function!("timerfd_settime_ns(fd, /, *, flags=, initial=, interval=)", |fd, flags, first, interval| {
        let whole = |time: Option<i64>| Value::int(time.unwrap_or(0));
        set_timer(fd, flags, [whole(first), whole(interval)], 1)
    }),
];

fn take_count(Descriptor(number): Descriptor) -> PyResult {
    let mut count = [0; 8];
    Subject::of(number.into()).before_reading()?;
    retrying(|| rustix::io::read(file(number), &mut count))?;
    Ok(from_wide(u64::from_ne_bytes(count)))
}

/// `unit` is in nanoseconds. A count of those is an `int`, and any other a `float`.
fn shown(setting: Itimerspec, unit: i64) -> Value {
    let [left, interval] = [setting.it_value, setting.it_interval].map(|time| {
        let time = i128::from(time.tv_sec) * i128::from(NANOSECONDS) + i128::from(time.tv_nsec);
        if unit == 1 { from_wide(time) } else { Value::float(time as f64 / unit as f64) }
    });
    pair(left, interval)
}

fn set_timer(Descriptor(number): Descriptor, Int(flags): Int, times: [Value; 2], unit: i64) -> PyResult {
    let convert = |time| {
        let time = present(time).map_or(Ok(0), |time| timeout_in(time, unit))?;

        PyResult::Ok(Timespec { tv_sec: time.div_euclid(NANOSECONDS), tv_nsec: time.rem_euclid(NANOSECONDS) })
    };
    let setting = Itimerspec { it_value: convert(times[0])?, it_interval: convert(times[1])? };
    let flags = TimerfdTimerFlags::from_bits_retain(flags as u32);
    Ok(shown(checked(timerfd_settime(file(number), flags, &setting))?, unit))
}
