//! A last word from a process that is dying of a fault.

use std::ffi::c_int;
use std::sync::{Mutex, OnceLock};
use std::{mem, ptr};

/// `SIGBUS` is left to the handler that guards mapped files.
const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGFPE, libc::SIGABRT, libc::SIGILL];
/// The report may wait for ever for a lock that the faulting code held.
const PATIENCE_SECONDS: u32 = 10;

static REPORT: OnceLock<fn(c_int)> = OnceLock::new();
static REPLACED: Mutex<Vec<(c_int, libc::sigaction)>> = Mutex::new(Vec::new());

extern "C" fn on_fault(signal: c_int) {
    // SAFETY: a handler may call these.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(PATIENCE_SECONDS);
    }
    if let Some(report) = REPORT.get() {
        report(signal);
    }
    // SAFETY: a handler may call this. The signal has its default action again, and so ends the process.
    unsafe { libc::raise(signal) };
}

/// Has `report` called before a fault ends the process, or else puts back what was there. Only the first is ever used.
pub fn catch(report: Option<fn(c_int)>) {
    let mut replaced = REPLACED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    for (signal, action) in replaced.drain(..) {
        // SAFETY: the system gave this action for this signal.
        unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
    }
    let Some(report) = report else { return };
    REPORT.get_or_init(|| report);
    for signal in FAULTS {
        // SAFETY: zeros are a valid `sigaction`, and the handler takes what the system passes without `SA_SIGINFO`.
        unsafe {
            let (mut action, mut old): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_NODEFER;
            libc::sigaction(signal, &action, &mut old);
            replaced.push((signal, old));
        }
    }
}
