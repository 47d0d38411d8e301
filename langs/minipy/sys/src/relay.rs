//! Lets any signal break off a wait in a library that heeds only `SIGINT`, for which it installs its own handler.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{mem, ptr};

use crate::signal::{LAST, action_of};

const COUNT: usize = LAST as usize + 1;

/// Each signal's handler from before the relay, and whether that takes three arguments.
static HANDLERS: [(AtomicUsize, AtomicBool); COUNT] =
    [const { (AtomicUsize::new(0), AtomicBool::new(false)) }; COUNT];
static HAS_RELAYED: AtomicBool = AtomicBool::new(false);

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

fn is_function(handler: usize) -> bool {
    !matches!(handler, libc::SIG_DFL | libc::SIG_IGN)
}

extern "C" fn relay(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the address is that of a signal's handler, which is called in the form that it was installed with.
    let call = |handler: usize, is_detailed, signal| unsafe {
        match is_detailed {
            true => mem::transmute::<usize, Handler>(handler)(signal, details, context),
            false => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    };
    let (handler, is_detailed) = &HANDLERS[signal as usize];
    call(handler.load(SeqCst), is_detailed.load(SeqCst), signal);
    if let Ok(action) = action_of(libc::SIGINT)
        && is_function(action.sa_sigaction)
        && action.sa_sigaction != HANDLERS[libc::SIGINT as usize].0.load(SeqCst)
    {
        HAS_RELAYED.store(true, SeqCst);
        call(action.sa_sigaction, action.sa_flags & libc::SA_SIGINFO != 0, libc::SIGINT);
    }
}

/// Runs `wait`. Meanwhile each signal that is caught goes to its own handler, and then to any new handler of `SIGINT`.
/// Also gives whether that happened. Only one thread may use it.
pub fn relaying_signals<T>(wait: impl FnOnce() -> T) -> (T, bool) {
    let relay = relay as Handler as usize;
    let mut replaced = Vec::new();
    for (signal, action) in (1..=LAST).filter_map(|signal| Some((signal, action_of(signal).ok()?))) {
        if action.sa_sigaction == relay {
            continue;
        }
        let (handler, is_detailed) = &HANDLERS[signal as usize];
        handler.store(action.sa_sigaction, SeqCst);
        is_detailed.store(action.sa_flags & libc::SA_SIGINFO != 0, SeqCst);
        if signal != libc::SIGINT && is_function(action.sa_sigaction) {
            let sa_flags = action.sa_flags | libc::SA_SIGINFO;
            // SAFETY: the new handler makes only calls that are safe in one.
            unsafe {
                libc::sigaction(
                    signal,
                    &libc::sigaction { sa_sigaction: relay, sa_flags, ..action },
                    ptr::null_mut(),
                )
            };
            replaced.push((signal, action));
        }
    }
    HAS_RELAYED.store(false, SeqCst);
    let outcome = wait();
    for (signal, action) in replaced {
        if action_of(signal).is_ok_and(|present| present.sa_sigaction == relay) {
            // SAFETY: it puts back what was there.
            unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
        }
    }
    (outcome, HAS_RELAYED.load(SeqCst))
}
