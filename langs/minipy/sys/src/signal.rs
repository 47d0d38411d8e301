//! Signals, by number: `nix` cannot name the real-time ones. The framework installs the handlers.

use std::ffi::c_int;
use std::time::Duration;
use std::{io, mem, ptr};

use crate::accounts::alone;
use crate::status::{checked, copy_of, done, from_code, from_timeval, pointer_or_null, to_timespec};

/// The highest signal's number.
pub const LAST: c_int = 64;

/// A set of signals.
#[derive(Clone, Copy)]
pub struct Set(pub(crate) libc::sigset_t);

impl Set {
    /// The set of those of the numbers that a program may use.
    pub fn of(numbers: impl IntoIterator<Item = c_int>) -> Set {
        // SAFETY: zeros are the empty set, and the call checks its number.
        unsafe {
            let mut set = mem::zeroed();
            numbers.into_iter().for_each(|number| _ = libc::sigaddset(&mut set, number));
            Set(set)
        }
    }

    /// Its members, in order.
    pub fn numbers(self) -> impl Iterator<Item = c_int> {
        // SAFETY: the call only reads the set.
        (1..=LAST).filter(move |&number| unsafe { libc::sigismember(&self.0, number) } == 1)
    }
}

/// What a signal does now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    /// What the system has it do. So it is for a number that is no signal's.
    Default,
    /// Nothing.
    Ignored,
    /// It calls a handler.
    Caught,
}

pub(crate) fn action_of(signal: c_int) -> io::Result<libc::sigaction> {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action = mem::zeroed();
        done(libc::sigaction(signal, ptr::null(), &mut action)).and(Ok(action))
    }
}

/// Finds what a signal does.
pub fn disposition(signal: c_int) -> Disposition {
    match action_of(signal).map_or(libc::SIG_DFL, |action| action.sa_sigaction) {
        libc::SIG_DFL => Disposition::Default,
        libc::SIG_IGN => Disposition::Ignored,
        _ => Disposition::Caught,
    }
}

/// Sets whether the system calls that a signal breaks off start again by themselves.
pub fn set_restarting(signal: c_int, restarts: bool) -> io::Result<()> {
    let mut action = action_of(signal)?;
    action.sa_flags = action.sa_flags & !libc::SA_RESTART | if restarts { libc::SA_RESTART } else { 0 };
    // SAFETY: the handler stays the same.
    done(unsafe { libc::sigaction(signal, &action, ptr::null_mut()) })
}

/// Changes this thread's mask as `how` says, and gives what it was.
pub fn change_mask(how: c_int, set: &Set) -> io::Result<Set> {
    let mut previous = Set::of([]);
    // SAFETY: both sets are valid.
    from_code(unsafe { libc::pthread_sigmask(how, &set.0, &mut previous.0) }).and(Ok(previous))
}

/// The signals that have come while blocked.
pub fn pending() -> io::Result<Set> {
    let mut set = Set::of([]);
    // SAFETY: the call fills in the set.
    done(unsafe { libc::sigpending(&mut set.0) }).and(Ok(set))
}

/// Takes one of the signals. Gives its `si_signo`, `si_code`, `si_errno`, `si_pid`, `si_uid`, `si_status` and
/// `si_band`, or fails with `EAGAIN` once the time is up.
pub fn wait(set: &Set, timeout: Option<Duration>) -> io::Result<[i64; 7]> {
    let timeout = timeout.map(to_timespec);
    // SAFETY: zeros are valid details, whose members are all plain numbers. `si_band` lies where `si_addr` does.
    unsafe {
        let mut it: libc::siginfo_t = mem::zeroed();
        checked(libc::sigtimedwait(&set.0, &mut it, pointer_or_null(&timeout)))?;
        let [signal, code, error, process, status] =
            [it.si_signo, it.si_code, it.si_errno, it.si_pid(), it.si_status()].map(i64::from);
        Ok([signal, code, error, process, it.si_uid().into(), status, it.si_addr() as i64])
    }
}

/// The system's words for a signal.
pub fn description(signal: c_int) -> Option<Vec<u8>> {
    // SAFETY: the call gives null or a string, which is copied at once.
    alone(|| unsafe { copy_of(libc::strsignal(signal)) })
}

/// The seconds until an interval timer is due, and between its signals. It is then set, if `new` says how.
pub fn timer(which: c_int, new: Option<[libc::timeval; 2]>) -> io::Result<[f64; 2]> {
    // SAFETY: zeros are a valid setting, and the calls use no memory but the two settings.
    unsafe {
        let mut old: libc::itimerval = mem::zeroed();
        done(match new {
            Some([it_value, it_interval]) => {
                libc::setitimer(which as _, &libc::itimerval { it_interval, it_value }, &mut old)
            }
            None => libc::getitimer(which as _, &mut old),
        })?;
        Ok([old.it_value, old.it_interval].map(from_timeval))
    }
}
