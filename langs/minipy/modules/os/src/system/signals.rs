//! What signals do, and the timers that send them. Handlers are kept in `lib/_signal.py`.

use std::cell::RefCell;
use std::time::Duration;

use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::state::module_state;
use nix::sys::signal::{SigEvent, SigevNotify, Signal};
use nix::sys::time::TimeSpec;
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use rustix::io::Errno;
use tracewright::{Native, Object, SignalAction, Value, new, set_signal_action};

use crate::system::{checked, list_of};

/// In the order of `ITIMER_REAL`, `ITIMER_VIRTUAL` and `ITIMER_PROF`.
const TIMER_KINDS: [(ClockId, Signal); 3] = [
    (ClockId::CLOCK_MONOTONIC, Signal::SIGALRM),
    (ClockId::CLOCK_PROCESS_CPUTIME_ID, Signal::SIGVTALRM),
    (ClockId::CLOCK_PROCESS_CPUTIME_ID, Signal::SIGPROF),
];

#[derive(Object)]
struct Timers {
    /// In the order of [`TIMER_KINDS`]. Dropping one cancels it.
    slots: Native<RefCell<[Option<Timer>; 3]>>,
}

/// `action` is `SIG_DFL`, `SIG_IGN`, or anything else for a handler.
pub(super) fn set_action(number: i64, action: i64) -> PyResult<()> {
    let action = match action {
        0 => SignalAction::Default,
        1 => SignalAction::Ignore,
        _ => SignalAction::Interrupt,
    };
    checked(set_signal_action(number.try_into().unwrap_or(0), action))
}

pub(super) fn pause() -> PyResult<()> {
    resources::before_rousing();
    check_interrupt()?;
    rustix::event::pause();
    check_interrupt()
}

/// Gives the seconds until a timer is due and its interval, and then sets them if they are given.
pub(super) fn timer(which: i64, first: Option<f64>, interval: Option<f64>) -> PyResult {
    let &(clock, signal) = checked(TIMER_KINDS.get(which as usize).ok_or(Errno::INVAL))?;
    let length = |seconds: f64| {
        let length =
            Duration::try_from_secs_f64(seconds).ok().filter(|length| length.as_secs() <= u32::MAX.into());
        checked(length.map(TimeSpec::from).ok_or(Errno::INVAL))
    };
    let timers = module_state(|| new!(Timers { slots: RefCell::default() }));
    let slot = &mut timers.slots.borrow_mut()[which as usize];
    let before = checked(slot.as_ref().map(Timer::get).transpose())?.flatten();
    if let Some(first) = first {
        let due = Expiration::IntervalDelayed(length(first)?, length(interval.unwrap_or(0.0))?);
        let event = SigEvent::new(SigevNotify::SigevSignal { signal, si_value: 0 });
        checked(slot.insert(checked(Timer::new(clock, event))?).set(due, TimerSetTimeFlags::empty()))?;
    }
    let lengths = match before {
        Some(Expiration::OneShot(first)) => [first, TimeSpec::new(0, 0)],
        Some(Expiration::IntervalDelayed(first, interval)) => [first, interval],
        Some(Expiration::Interval(interval)) => [interval; 2],
        None => [TimeSpec::new(0, 0); 2],
    };
    Ok(list_of(lengths, |length| Value::float(Duration::from(length).as_secs_f64())))
}
