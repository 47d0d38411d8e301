//! Signals, as interrupts of one thread.
//!
//! Handlers belong to the process, so the state here does too. A handler notes its signal, and then sets the
//! *alarm*: a word that the interrupted thread compares with at every poll, and that `usize::MAX` makes it fail.
//!
//! The system may run the handler on any thread. If that is not the *target*, the one that interrupts go to, it sends the
//! target an echo of the signal, which does nothing but break off a system call.

use std::io;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64, AtomicUsize, Ordering::SeqCst};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow};

use crate::thread;

/// The signal of Ctrl-C.
pub const INTERRUPT: i32 = libc::SIGINT;
/// The signals by which the system reports a fault. A process may send them too.
const FAULTS: [i32; 4] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV];

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// A bit for each signal, from the lowest for signal 1.
static PENDING: AtomicU64 = AtomicU64::new(0);
static ALARM: AtomicPtr<AtomicUsize> = AtomicPtr::new(ptr::null_mut());
/// It is never freed, as a handler may be reading it.
static TARGET: AtomicPtr<Target> = AtomicPtr::new(ptr::null_mut());
/// The signals whose echoes are on their way, as in `PENDING`.
static ECHOES: AtomicU64 = AtomicU64::new(0);
/// The descriptor that is told of each signal, or -1.
static WAKEUP: AtomicI32 = AtomicI32::new(-1);
/// Why the latest write to it failed, or zero.
static WAKEUP_ERROR: AtomicI32 = AtomicI32::new(0);

struct Target {
    id: u64,
    handle: std::thread::Thread,
}

fn target() -> Option<&'static Target> {
    // SAFETY: the pointer is null or leaked.
    unsafe { TARGET.load(SeqCst).as_ref() }
}

fn is_on_target() -> bool {
    target().is_some_and(|target| target.id == thread::id())
}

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

extern "C" fn on_signal(signal: libc::c_int, details: &libc::siginfo_t, _context: *mut libc::c_void) {
    let error_of_caller = Errno::last_raw();
    if FAULTS.contains(&signal) && details.si_code > 0 {
        // The fault is real, and comes again on return. It must then end the process.
        // SAFETY: a handler may call this.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // macOS does not tell a signal that was sent to one thread from one that was sent to the process.
    let is_for_thread = cfg_select! {
        target_os = "linux" => { Some(details.si_code == libc::SI_TKILL) }
        _ => { None::<bool> }
    };
    let bit = 1 << (signal - 1);
    let is_echo = is_for_thread != Some(false) && is_on_target() && ECHOES.fetch_and(!bit, SeqCst) & bit != 0;
    if !is_echo {
        simulate(signal);
    }
    if let Some(target) = target()
        && is_for_thread != Some(true)
        && !is_on_target()
        && ECHOES.fetch_or(bit, SeqCst) & bit == 0
    {
        // SAFETY: a handler may call this, and a target is withdrawn before its thread ends.
        unsafe { libc::pthread_kill(target.id as libc::pthread_t, signal) };
    }
    Errno::set_raw(error_of_caller);
}

/// Interrupts as if the signal had come, whatever its action is. It breaks off no system call.
///
/// # Panics
/// If the number is not from 1 to 64.
pub fn simulate(signal: i32) {
    assert!((1..=64).contains(&signal), "there is no such signal");
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    let wakeup = WAKEUP.load(SeqCst);
    // SAFETY: a handler may call this, and the byte outlives the call.
    if wakeup >= 0 && unsafe { libc::write(wakeup, [signal as u8].as_ptr().cast(), 1) } < 0 {
        WAKEUP_ERROR.store(Errno::last_raw(), SeqCst);
    }
    interrupt();
}

/// Has the number of each signal that interrupts written to a descriptor at once, as one byte. That wakes an event
/// loop even if the signal comes just before it blocks. The descriptor must not block. Gives the previous one.
pub fn set_signal_wakeup(descriptor: Option<i32>) -> Option<i32> {
    Some(WAKEUP.swap(descriptor.unwrap_or(-1), SeqCst)).filter(|&previous| previous >= 0)
}

/// The error of a write for [`set_signal_wakeup`], if one has failed since this was last asked.
pub fn take_wakeup_error() -> Option<io::Error> {
    Some(WAKEUP_ERROR.swap(0, SeqCst)).filter(|&code| code != 0).map(io::Error::from_raw_os_error)
}

fn interrupt() {
    IS_INTERRUPTED.store(true, SeqCst);
    // SAFETY: an alarm is withdrawn before it is freed.
    if let Some(alarm) = unsafe { ALARM.load(SeqCst).as_ref() } {
        alarm.store(usize::MAX, SeqCst);
    }
    // It takes no lock on either system, so a handler may call it.
    if let Some(target) = target() {
        target.handle.unpark();
    }
}

/// Sets what a signal does, and makes this thread the one that all interrupts go to. It fails for the signals that
/// the system reserves.
///
/// # Safety
/// `alarm` is passed to [`withdraw`] before it is freed, and this thread calls that or [`resign`] before it ends.
pub unsafe fn set_action(signal: i32, action: SignalAction, alarm: &AtomicUsize) -> io::Result<()> {
    if !(1..=64).contains(&signal) {
        return Err(io::Error::from_raw_os_error(libc::EINVAL));
    }
    ALARM.store(ptr::from_ref(alarm).cast_mut(), SeqCst);
    become_target();
    // SAFETY: the handler does only what a handler may. `nix` cannot name the real-time signals.
    let status = unsafe {
        let mut settings: libc::sigaction = std::mem::zeroed();
        settings.sa_flags = if action == SignalAction::Interrupt { libc::SA_SIGINFO } else { 0 };
        settings.sa_sigaction = match action {
            SignalAction::Default => libc::SIG_DFL,
            SignalAction::Ignore => libc::SIG_IGN,
            SignalAction::Interrupt => on_signal as *const () as usize,
        };
        libc::sigaction(signal, &settings, ptr::null_mut())
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn become_target() {
    if !is_on_target() {
        let target = Target { id: thread::id(), handle: std::thread::current() };
        TARGET.store(Box::leak(Box::new(target)), SeqCst);
    }
}

/// In a child process, forgets the signals that came to the parent. Later ones go to the calling thread.
pub(crate) fn start_afresh() {
    IS_INTERRUPTED.store(false, SeqCst);
    [&PENDING, &ECHOES].iter().for_each(|signals| signals.store(0, SeqCst));
    if target().is_some() {
        become_target();
    }
}

/// Stops interrupts from setting this alarm.
pub fn withdraw(alarm: &AtomicUsize) {
    let _ = ALARM.compare_exchange(ptr::from_ref(alarm).cast_mut(), ptr::null_mut(), SeqCst, SeqCst);
    resign();
}

/// Stops interrupts from going to this thread.
pub fn resign() {
    if is_on_target() {
        TARGET.store(ptr::null_mut(), SeqCst);
    }
}

/// Whether an interrupt is waiting for this thread, which has this alarm.
#[inline]
pub fn is_interrupted(alarm: &AtomicUsize) -> bool {
    IS_INTERRUPTED.load(SeqCst) && ptr::eq(ALARM.load(SeqCst), alarm) && is_on_target()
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

/// The signals that a thread had blocked.
#[derive(Clone, Copy)]
pub struct Mask(SigSet);

/// Keeps every signal from this thread, so that the system gives it to another. Gives the mask that it had.
pub fn block() -> Mask {
    Mask(SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK).expect("the set is valid"))
}

impl Mask {
    /// Makes it the calling thread's.
    pub fn apply(self) {
        self.0.thread_set_mask().expect("the set is valid");
    }
}
