//! What a frame is told in place of a step: a signal, or a full heap.

use std::sync::atomic::Ordering::Relaxed;

pub use signals::{SignalAction, set_signal_wakeup, take_wakeup_error};
use tracewright_os::signals;

use super::limits::stack_pointer;
use crate::heap;
use crate::vm::{Mutator, context, mutator};

pub(crate) enum Event {
    Interrupt,
    OutOfMemory,
}

/// The poll: whether the driver must collect, look at the limits, or [`take_event`].
#[inline(always)]
pub(crate) fn needs_attention(mutator: &Mutator) -> bool {
    stack_pointer() < mutator.context.stack_limit.load(Relaxed)
}

#[cold]
pub(crate) fn take_event() -> Option<Event> {
    let event = match take_interrupt() {
        true => Some(Event::Interrupt),
        false => heap::take_out_of_memory().then_some(Event::OutOfMemory),
    };
    mutator().clear_event();
    event
}

/// Makes Ctrl-C a [`SignalAction::Interrupt`].
pub fn catch_interrupts() {
    set_signal_action(signals::INTERRUPT, SignalAction::Interrupt).expect("SIGINT can be caught");
}

/// Sets what a signal does. It fails for the signals that the system reserves. A real fault ends the process
/// whatever is set.
pub fn set_signal_action(signal: i32, action: SignalAction) -> std::io::Result<()> {
    // SAFETY: a thread withdraws the limit or resigns as it leaves its VM.
    unsafe { signals::set_action(signal, action, &context().stack_limit) }
}

/// Whether an interrupt has come and not yet been handled, for native code that loops or blocks for long. It is a
/// [`safepoint`](heap::safepoint), so such a loop's garbage is collected too.
#[inline]
pub fn take_interrupt() -> bool {
    heap::safepoint();
    signals::take_interrupt(&context().stack_limit)
}

/// Interrupts as if the signal had come and had [`SignalAction::Interrupt`], but breaks off no system call.
///
/// # Panics
/// If the number is not from 1 to 64.
pub fn simulate_signal(signal: i32) {
    signals::simulate(signal);
}

/// The lowest of the signals behind an interrupt. If there are others, another interrupt follows.
pub fn take_signal() -> Option<i32> {
    signals::take_signal()
}
