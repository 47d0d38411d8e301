//! The module `_signal`. A handler runs at the program's next call or loop, or as soon as it is blocked.

use std::io::ErrorKind;

use minipy_core::containers::set::Set;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::objects::frame::innermost_frame;
use minipy_core::protocol::calls::{call2, lookup_special};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, bare_error, type_error, value_error, warn};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::{module_state, vm};
use minipy_core::runtime::values::{NONE, or_none, pair, present};
use minipy_core::threads::{current_thread, thread_with_ident};
use minipy_core::{constant, error, function};
use minipy_sys::numeric;
use minipy_sys::signal::{self, Disposition, LAST};
use rustix::io::Errno;
use tracewright::{
    Array, Gc, Mut, Object, SignalAction, Value, catch_interrupts, new, set_signal_action, set_signal_wakeup,
    simulate_signal, take_wakeup_error,
};

use crate::arguments::{Int, NANOSECONDS, Usually, duration, each, timeout_in, unsigned, wide};
use crate::path::decoded;
use crate::record::record;
use crate::system::descriptors::is_blocking;
use crate::system::{blocking, checked, waiting};
use crate::tables::{ErrorClass, constants, int, looking};

const DEFAULT: i64 = 0;
const IGNORE: i64 = 1;
const TIMER_ERROR: ErrorClass = ErrorClass { module: "signal", name: "ItimerError", base: Exc::OSError };

record!(DETAILS, "signal", "struct_siginfo", [si_signo si_code si_errno si_pid si_uid si_status si_band]);

pub(crate) const SIGNAL: ModuleDef = ModuleDef {
    name: "_signal",
    members: &[
        function!("signal(signalnum, handler, /)", set_handler),
        function!("getsignal(signalnum, /)", |number| handler_of(known(number)?)),
        function!("default_int_handler(signalnum, frame, /)", |_: Int, _: Value| -> PyResult {
            Err(bare_error(Exc::KeyboardInterrupt))
        }),
        function!("siginterrupt(signalnum, flag, /)", |number, Int(flag): Int| {
            checked(signal::set_restarting(known(number)?, flag == 0))
        }),
        function!("set_wakeup_fd(fd, /, *, warn_on_full_buffer=)", set_wakeup),
        function!("strsignal(signalnum, /)", describe),
        function!("valid_signals()", || from_set(signal::Set::of(1..=LAST))),
        looking!("raise_signal(signalnum, /)", raise),
        looking!("pthread_kill(thread_id, signalnum, /)", send_to_thread),
        looking!("pidfd_send_signal(pidfd, signalnum, siginfo=, flags=, /)", send_by_descriptor),
        function!("pthread_sigmask(how, mask, /)", change_mask),
        function!("sigpending()", || from_set(checked(signal::pending())?)),
        looking!("pause()", pause),
        looking!("sigwait(sigset, /)", |set| wait(set, Value::EMPTY, |details| Ok(int(details[0])))),
        looking!("sigwaitinfo(sigset, /)", |set| wait(set, Value::EMPTY, details_record)),
        looking!("sigtimedwait(sigset, timeout, /)", |set, timeout| wait(set, timeout, details_record)),
        function!("alarm(seconds, /)", alarm),
        function!("getitimer(which, /)", |Int(which): Int| timer(which, None)),
        function!("setitimer(which, seconds, interval=, /)", set_timer),
        constant!("ItimerError", || TIMER_ERROR.class()),
        constant!("struct_siginfo", || DETAILS.class()),
        constant!("SIGRTMIN", || int(libc::SIGRTMIN())),
        constant!("SIGRTMAX", || int(libc::SIGRTMAX())),
        constants! {
            SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE
            SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM
            SIGPROF SIGWINCH SIGIO SIGPOLL SIGPWR SIGSYS
            SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF;
            SIGCLD = libc::SIGCHLD, SIG_DFL = DEFAULT, SIG_IGN = IGNORE, NSIG = LAST + 1,
        },
    ],
};

/// Gives signals the actions that a Python program starts with. One that the parent ignores stays ignored.
pub fn prepare_signals() {
    if signal::disposition(libc::SIGINT) == Disposition::Default {
        catch_interrupts();
    }
    // A write then fails with an error. Rust's runtime has done the same for `SIGPIPE`.
    _ = set_signal_action(libc::SIGXFSZ, SignalAction::Ignore);
    // Rust's runtime catches these to name a stack overflow, and so would swallow one that a process sends.
    for fault in [libc::SIGSEGV, libc::SIGBUS] {
        if signal::disposition(fault) == Disposition::Caught {
            _ = set_signal_action(fault, SignalAction::Default);
        }
    }
}

#[derive(Object)]
struct Signals {
    /// By number. One is empty until the program sets it.
    handlers: Gc<Array<Value>>,
    warns_of_full_buffer: Mut<bool>,
}

fn signals() -> Gc<Signals> {
    module_state(|| {
        vm().deliver_signal.set(Some(deliver));
        new!(Signals { handlers: Array::new(LAST as usize + 1), warns_of_full_buffer: true })
    })
}

/// Only the main thread runs handlers.
fn require_main_thread(function: &str) -> PyResult<()> {
    match current_thread().is_main() {
        true => Ok(()),
        false => Err(error!(ValueError, "{function} only works in main thread of the main interpreter")),
    }
}

/// `_thread.interrupt_main`.
pub(crate) fn simulate(number: Int) -> PyResult<()> {
    let number = known(number)?;
    if signal::disposition(number) == Disposition::Caught && handler_of(number)? != NONE {
        simulate_signal(number);
    }
    check_interrupt()
}

fn deliver(number: i32) -> PyResult<()> {
    if let Some(error) = take_wakeup_error()
        && (error.kind() != ErrorKind::WouldBlock || signals().warns_of_full_buffer.get())
    {
        report_unraisable(os_error(&error), NONE);
    }
    match present(signals().handlers.get(number as usize)) {
        None => Err(bare_error(Exc::KeyboardInterrupt)),
        // The program has removed the handler since the signal came.
        Some(handler) if handler.as_int().is_some() => Ok(()),
        Some(handler) => call2(handler, int(number), or_none(innermost_frame())).map(drop),
    }
}

fn known(Int(number): Int) -> PyResult<i32> {
    if (1..=LAST).contains(&number) { Ok(number) } else { Err(value_error("signal number out of range")) }
}

fn handler_of(number: i32) -> PyResult {
    match (present(signals().handlers.get(number as usize)), signal::disposition(number)) {
        (Some(handler), _) => Ok(handler),
        (None, Disposition::Default) => Ok(Value::int(DEFAULT)),
        (None, Disposition::Ignored) => Ok(Value::int(IGNORE)),
        (None, Disposition::Caught) if number == libc::SIGINT => library("_signal", "default_int_handler"),
        (None, Disposition::Caught) => Ok(NONE),
    }
}

fn set_handler(number: Int, handler: Value) -> PyResult {
    require_main_thread("signal")?;
    let number = known(number)?;
    let action = match handler.as_int() {
        Some(DEFAULT) => SignalAction::Default,
        Some(IGNORE) => SignalAction::Ignore,
        _ if lookup_special(handler, Special::Call).is_some() => SignalAction::Interrupt,
        _ => {
            return Err(type_error(
                "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object",
            ));
        }
    };
    // A signal that has already come goes to the old handler.
    check_interrupt()?;
    let previous = handler_of(number)?;
    checked(set_signal_action(number, action))?;
    signals().handlers.set(number as usize, handler);
    Ok(previous)
}

fn set_wakeup(Int(number): Int, Usually(warns): Usually) -> PyResult {
    require_main_thread("set_wakeup_fd")?;
    if number != -1 && is_blocking(number)? {
        return Err(error!(ValueError, "the fd {number} must be in non-blocking mode"));
    }
    signals().warns_of_full_buffer.set(warns);
    Ok(int(set_signal_wakeup((number != -1).then_some(number)).unwrap_or(-1)))
}

fn describe(number: Int) -> PyResult {
    let words = signal::description(known(number)?).filter(|words| !words.starts_with(b"Unknown signal"));
    Ok(words.as_deref().map_or(NONE, decoded))
}

/// Sends a signal by means of `send`, and runs its handler if it `may_reach_self`.
pub(crate) fn sending(
    number: i32,
    may_reach_self: bool,
    send: impl FnOnce() -> std::io::Result<()>,
) -> PyResult<()> {
    match number {
        0 => {}
        _ if may_reach_self && signal::disposition(number) == Disposition::Default => {
            resources::before_vanishing()
        }
        _ => resources::before_rousing(),
    }
    checked(send())?;
    check_interrupt()
}

fn raise(Int(number): Int) -> PyResult<()> {
    sending(number, true, || numeric::raise(number))
}

fn send_to_thread(ident: Value, Int(number): Int) -> PyResult<()> {
    let thread = checked(thread_with_ident(unsigned(ident)?).ok_or(Errno::SRCH))?;
    sending(number, true, || numeric::tgkill(std::process::id() as i32, thread.native_id.get(), number))
}

fn send_by_descriptor(
    Int(process): Int,
    Int(number): Int,
    details: Option<Value>,
    Int(flags): Int,
) -> PyResult<()> {
    if details.is_some_and(|details| details != NONE) {
        return Err(type_error("siginfo must be None"));
    }
    sending(number, true, || numeric::pidfd_send_signal(process, number, flags))
}

pub(crate) fn set_in(numbers: Value) -> PyResult<signal::Set> {
    let numbers = each(numbers, |number| match wide(number)? {
        number if (1..=LAST.into()).contains(&number) => Ok(number as i32),
        number => Err(error!(ValueError, "signal number {number} out of range [1; {LAST}]")),
    })?;
    let set = signal::Set::of(numbers.iter().copied());
    // The C library keeps a few for itself.
    for number in numbers.into_iter().filter(|&number| !set.numbers().any(|member| member == number)) {
        warn(Exc::RuntimeWarning, &format!("invalid signal number {number}, please use valid_signals()"))?;
    }
    Ok(set)
}

fn from_set(set: signal::Set) -> PyResult<Gc<Set>> {
    let numbers = Set::new();
    set.numbers().try_for_each(|number| numbers.add(int(number))).and(Ok(numbers))
}

fn change_mask(Int(how): Int, mask: Value) -> PyResult<Gc<Set>> {
    let previous = checked(signal::change_mask(how, &set_in(mask)?))?;
    check_interrupt()?;
    from_set(previous)
}

fn pause() -> PyResult<()> {
    resources::before_rousing();
    check_interrupt()?;
    blocking(rustix::event::pause);
    check_interrupt()
}

fn details_record(details: [i64; 7]) -> PyResult {
    DETAILS.make(&details.map(Value::int))
}

fn wait(set: Value, timeout: Value, convert: fn([i64; 7]) -> PyResult) -> PyResult {
    let set = set_in(set)?;
    let timeout =
        present(timeout).map(|timeout| duration(timeout, "timeout must be non-negative")).transpose()?;
    let details = waiting(timeout, |time| match signal::wait(&set, time) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        outcome => outcome.map(Some),
    })?;
    details.map_or(Ok(NONE), convert)
}

fn alarm(Int(seconds): Int) -> Value {
    let left =
        if seconds == 0 { nix::unistd::alarm::cancel() } else { nix::unistd::alarm::set(seconds as u32) };
    int(left.unwrap_or(0))
}

fn timer(which: i32, new: Option<[libc::timeval; 2]>) -> PyResult {
    let [left, interval] = TIMER_ERROR.instead(checked(signal::timer(which, new)))?.map(Value::float);
    Ok(pair(left, interval))
}

fn set_timer(Int(which): Int, first: Value, interval: Option<Value>) -> PyResult {
    let convert = |time| {
        // It is rounded up, as zero would stop the timer.
        let microseconds = timeout_in(time, NANOSECONDS)?.saturating_add(999).div_euclid(1000);
        PyResult::Ok(libc::timeval {
            tv_sec: microseconds.div_euclid(1_000_000),
            tv_usec: microseconds.rem_euclid(1_000_000),
        })
    };
    timer(which, Some([convert(first)?, convert(interval.unwrap_or(int(0)))?]))
}
