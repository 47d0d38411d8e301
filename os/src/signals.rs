//! Signals, as interrupts of one thread.
//!
//! Handlers belong to the process, so the state here does too. A handler notes its signal, and then sets the
//! *alarm*: a word that the interrupted thread compares with at every poll, and that `usize::MAX` makes it fail.

use std::io;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering::SeqCst};

use nix::sys::signal::{SigSet, Signal};

/// The signal of Ctrl-C.
pub const INTERRUPT: i32 = libc::SIGINT;
/// Returning from a handler for one of these would only repeat the fault.
const FAULTS: [Signal; 4] = [Signal::SIGBUS, Signal::SIGFPE, Signal::SIGILL, Signal::SIGSEGV];

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// A bit for each signal, from the lowest for signal 1.
static PENDING: AtomicU64 = AtomicU64::new(0);
static ALARM: AtomicPtr<AtomicUsize> = AtomicPtr::new(ptr::null_mut());

/// What a signal does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalAction {
    /// What the system has it do, which is mostly to end the process.
    Default,
    /// Nothing.
    Ignore,
    /// It calls `Frame::interrupt` on this thread, at its next guest call or back edge. It also makes a blocked
    /// system call fail.
    Interrupt,
}

extern "C" fn on_signal(signal: libc::c_int) {
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    interrupt();
}

fn interrupt() {
    IS_INTERRUPTED.store(true, SeqCst);
    // SAFETY: an alarm is withdrawn before it is freed.
    if let Some(alarm) = unsafe { ALARM.load(SeqCst).as_ref() } {
        alarm.store(usize::MAX, SeqCst);
    }
}

/// Sets what a signal does, and makes this thread the one that all interrupts go to. It fails for the signals that
/// report faults, and for those that the system reserves.
///
/// # Safety
/// `alarm` is passed to [`withdraw`] before it is freed.
pub unsafe fn set_action(signal: i32, action: SignalAction, alarm: &AtomicUsize) -> io::Result<()> {
    if !(1..=64).contains(&signal) || FAULTS.iter().any(|&fault| fault as i32 == signal) {
        return Err(io::Error::from_raw_os_error(libc::EINVAL));
    }
    ALARM.store(ptr::from_ref(alarm).cast_mut(), SeqCst);
    // SAFETY: the handler only writes atomics. `nix` cannot name the real-time signals.
    let status = unsafe {
        let mut settings: libc::sigaction = std::mem::zeroed();
        settings.sa_sigaction = match action {
            SignalAction::Default => libc::SIG_DFL,
            SignalAction::Ignore => libc::SIG_IGN,
            SignalAction::Interrupt => on_signal as *const () as usize,
        };
        libc::sigaction(signal, &settings, ptr::null_mut())
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    unblock();
    Ok(())
}

/// Stops interrupts from setting this alarm.
pub fn withdraw(alarm: &AtomicUsize) {
    let _ = ALARM.compare_exchange(ptr::from_ref(alarm).cast_mut(), ptr::null_mut(), SeqCst, SeqCst);
}

/// Whether an interrupt is waiting for the thread that has this alarm.
#[inline]
pub fn is_interrupted(alarm: &AtomicUsize) -> bool {
    IS_INTERRUPTED.load(SeqCst) && ptr::eq(ALARM.load(SeqCst), alarm)
}

/// As [`is_interrupted`], and counts the interrupt as handled.
#[inline]
pub fn take_interrupt(alarm: &AtomicUsize) -> bool {
    is_interrupted(alarm) && IS_INTERRUPTED.swap(false, SeqCst)
}

/// The lowest of the signals behind an interrupt. If there are others, another interrupt follows.
pub fn take_signal() -> Option<i32> {
    let pending = PENDING.load(SeqCst);
    let lowest = pending & pending.wrapping_neg();
    if PENDING.fetch_and(!lowest, SeqCst) != lowest {
        interrupt();
    }
    (lowest != 0).then(|| lowest.trailing_zeros() as i32 + 1)
}

fn interrupts() -> SigSet {
    let mut signals = SigSet::all();
    FAULTS.into_iter().for_each(|fault| signals.remove(fault));
    signals
}

/// Keeps every signal that may be an interrupt from this thread, so that the system gives it to another.
pub fn block() {
    interrupts().thread_block().expect("the set is valid");
}

/// Undoes [`block`].
pub fn unblock() {
    interrupts().thread_unblock().expect("the set is valid");
}
