//! The slot stack, the limits on recursion, and interrupts.
//!
//! Whatever needs the driver's attention raises the context's stack limit to the maximum. So one comparison,
//! on calls and back edges, covers a low native stack, a full slot stack, Ctrl-C, a full heap and
//! objects to finalise.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::records;
use super::segments::Segment;
use crate::context::context;
use crate::heap::{self, Marker, Value};
use crate::twin::{CONST, Recorder, Shadow, give};

/// Address space for slots. Pages are used only once they are reached.
const SLOT_STACK_BYTES: usize = 128 << 20;
const MAPPED_BYTES: usize = SLOT_STACK_BYTES + records::BYTES;
/// Room above the limit for what is reserved before the next call is refused.
const SLOT_STACK_SLACK: usize = 8 << 20;
/// Native stack kept for the work between two checks, compiling included.
const NATIVE_STACK_SLACK: usize = 512 << 10;
const DEFAULT_DEPTH_LIMIT: u64 = 1000;

pub(crate) struct Stack {
    pub top: Cell<*mut Value>,
    end: Cell<*mut Value>,
    pub depth_limit: Cell<u64>,
    /// The arrays of [`records`], which follow the slots.
    pub records: Cell<*mut u64>,
    pub tracks_callers: Cell<bool>,
    /// Counts the writes to slots that were not made by their own frames.
    pub foreign_writes: Cell<u64>,
    /// The top and the end of the stack of [waiting](super::waiting) frames.
    pub waiting: Cell<*mut u64>,
    pub waiting_end: Cell<*mut u64>,
    /// The innermost segment of the native stack.
    pub segment: Cell<*const Segment>,
    native_limit: Cell<usize>,
}

/// The slot stack's memory.
struct Mapping(*mut Value);

thread_local! {
    static STACK: Stack = const {
        Stack {
            top: Cell::new(ptr::null_mut()),
            end: Cell::new(ptr::null_mut()),
            depth_limit: Cell::new(DEFAULT_DEPTH_LIMIT),
            records: Cell::new(ptr::null_mut()),
            tracks_callers: Cell::new(false),
            foreign_writes: Cell::new(0),
            waiting: Cell::new(ptr::null_mut()),
            waiting_end: Cell::new(ptr::null_mut()),
            segment: Cell::new(ptr::null()),
            native_limit: Cell::new(0),
        }
    };
    static MAPPING: Mapping = Mapping::new();
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// A bit for each signal, from the lowest for signal 1.
static PENDING_SIGNALS: AtomicU64 = AtomicU64::new(0);
/// Returning from a handler for one of these would only repeat the fault.
const FAULTS: [libc::c_int; 4] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV];
/// The stack limit of the thread that takes interrupts.
static INTERRUPTIBLE: AtomicPtr<AtomicUsize> = AtomicPtr::new(ptr::null_mut());

#[inline(always)]
pub(crate) fn stack() -> &'static Stack {
    // SAFETY: it has no destructor and is not `Sync`, so it outlives any use that its thread can make.
    STACK.with(|stack| unsafe { &*ptr::from_ref(stack) })
}

impl Mapping {
    fn new() -> Mapping {
        let (access, flags) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE,
        );
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), MAPPED_BYTES, access, flags, -1, 0) };
        assert!(start != libc::MAP_FAILED, "there is no address space for the slot stack");
        stack().top.set(start.cast());
        stack().records.set(start.wrapping_byte_add(SLOT_STACK_BYTES).cast());
        stack().end.set(start.wrapping_byte_add(SLOT_STACK_BYTES - SLOT_STACK_SLACK).cast());
        stack().native_limit.set(native_stack_end() + NATIVE_STACK_SLACK);
        context().stack_limit.fetch_max(stack().native_limit.get(), Relaxed);
        heap::add_root_source(mark_slots);
        Mapping(start.cast())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let _ = INTERRUPTIBLE.compare_exchange(limit_cell(), ptr::null_mut(), Relaxed, Relaxed);
        // SAFETY: the thread is ending, so no frame is running.
        unsafe { libc::munmap(self.0.cast(), MAPPED_BYTES) };
    }
}

fn limit_cell() -> *mut AtomicUsize {
    ptr::from_ref(&context().stack_limit).cast_mut()
}

fn mark_slots(marker: &mut Marker) {
    let _ = MAPPING.try_with(|mapping| {
        // SAFETY: the slots below the top are mapped, and nothing writes them during a collection.
        let slots = unsafe {
            std::slice::from_raw_parts(mapping.0, stack().top.get().offset_from_unsigned(mapping.0))
        };
        marker.count_roots(size_of_val(slots));
        slots.iter().for_each(|slot| marker.word(slot.identity()));
    });
}

/// The lowest address of this thread's stack.
fn native_stack_end() -> usize {
    let (mut start, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised by the first call, and destroyed by the last.
    unsafe {
        let mut attributes = std::mem::zeroed();
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), &mut attributes), 0);
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    start as usize
}

impl Stack {
    /// Takes `count` slots, whose contents are stale.
    #[inline(always)]
    pub fn take(&self, count: usize) -> *mut Value {
        if self.top.get().wrapping_add(count) >= self.end.get() {
            self.start_or_overflow(count);
        }
        self.top.replace(self.top.get().wrapping_add(count))
    }

    #[cold]
    fn start_or_overflow(&self, count: usize) {
        let start = MAPPING.with(|mapping| mapping.0);
        let wanted = self.top.get().wrapping_add(count);
        assert!(
            wanted < start.wrapping_byte_add(SLOT_STACK_BYTES),
            "slots are being reserved and never released"
        );
        if wanted >= self.end.get() {
            context().stack_limit.store(usize::MAX, Relaxed);
        }
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr() as usize
}

/// Whether the driver must look at the limits and at [`take_event`].
#[inline(always)]
pub(crate) fn needs_attention() -> bool {
    stack_pointer() < context().stack_limit.load(Relaxed)
}

/// Whether another guest call would be one too many.
pub(crate) fn is_exhausted() -> bool {
    context().depth.get() >= stack().depth_limit.get()
        || stack_is_low()
        || stack().top.get() >= stack().end.get()
}

/// What a frame is told in place of a step.
pub(crate) enum Event {
    Interrupt,
    OutOfMemory,
}

#[cold]
pub(crate) fn take_event() -> Option<Event> {
    context().stack_limit.store(stack().native_limit.get(), Relaxed);
    if take_interrupt() {
        Some(Event::Interrupt)
    } else {
        heap::take_out_of_memory().then_some(Event::OutOfMemory)
    }
}

/// Whether native code that recurses over guest data, such as a printer or a compiler, must stop now.
///
/// Traced code may ask too, to break a cycle of calls that starts no frame. A trace is finite, so it keeps the
/// answer that was recorded: on `true`, go to opaque code that asks again.
#[inline]
pub fn stack_is_low() -> bool {
    if stack().native_limit.get() == 0 {
        MAPPING.with(|_| ());
    }
    stack_pointer() < stack().native_limit.get()
}

#[crate::twins]
pub fn stack_is_low(row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    let is_low = recorder.replay(&mut { CONST }).unwrap_or_else(|| {
        let is_low = stack_is_low();
        if recorder.is_recording() {
            recorder.log_constant(is_low);
        }
        is_low
    });
    give(is_low, CONST, &mut row[0])
}

/// The most guest calls that may be in progress. It starts at 1000.
pub fn depth_limit() -> usize {
    stack().depth_limit.get() as usize
}

/// Sets [`depth_limit`], to four million at most. Compiled code has the old limit built in, and is discarded.
pub fn set_depth_limit(limit: usize) {
    let limit = limit.min(records::MAX_DEPTH) as u64;
    if stack().depth_limit.replace(limit) != limit {
        crate::driver::engine().invalidate_all();
    }
}

/// What a signal does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalAction {
    /// What the system has it do, which is mostly to end the process.
    Default,
    /// Nothing.
    Ignore,
    /// It calls [`Frame::interrupt`](super::Frame::interrupt) on this thread, at its next guest call or back edge.
    /// It also makes a blocked system call fail.
    Interrupt,
}

/// Makes Ctrl-C a [`SignalAction::Interrupt`].
pub fn catch_interrupts() {
    set_signal_action(libc::SIGINT, SignalAction::Interrupt).expect("SIGINT can be caught");
}

/// Sets what a signal does. It fails for the signals that report faults, and for those that the system reserves.
pub fn set_signal_action(signal: i32, action: SignalAction) -> std::io::Result<()> {
    extern "C" fn on_signal(signal: libc::c_int) {
        PENDING_SIGNALS.fetch_or(1 << (signal - 1), Relaxed);
        INTERRUPTED.store(true, Relaxed);
        // SAFETY: the pointer is cleared before its thread ends.
        if let Some(limit) = unsafe { INTERRUPTIBLE.load(Relaxed).as_ref() } {
            limit.store(usize::MAX, Relaxed);
        }
    }
    if !(1..=64).contains(&signal) || FAULTS.contains(&signal) {
        return Err(std::io::Error::from_raw_os_error(libc::EINVAL));
    }
    MAPPING.with(|_| INTERRUPTIBLE.store(limit_cell(), Relaxed));
    // SAFETY: the handler only writes atomics.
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
        return Err(std::io::Error::last_os_error());
    }
    mask_interrupts(libc::SIG_UNBLOCK);
    Ok(())
}

/// Blocks or unblocks, for this thread, the signals that may be interrupts.
pub(crate) fn mask_interrupts(how: libc::c_int) {
    // SAFETY: the set is initialised before it is used.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        for fault in FAULTS {
            libc::sigdelset(&mut signals, fault);
        }
        libc::pthread_sigmask(how, &signals, ptr::null_mut());
    }
}

/// Whether an interrupt has come and not yet been handled, for native code that loops or blocks for long.
#[inline]
pub fn take_interrupt() -> bool {
    INTERRUPTED.load(Relaxed)
        && INTERRUPTIBLE.load(Relaxed) == limit_cell()
        && INTERRUPTED.swap(false, Relaxed)
}

/// The lowest of the signals behind an interrupt. If there are others, another interrupt follows.
pub fn take_signal() -> Option<i32> {
    let pending = PENDING_SIGNALS.load(Relaxed);
    let lowest = pending & pending.wrapping_neg();
    if PENDING_SIGNALS.fetch_and(!lowest, Relaxed) != lowest {
        INTERRUPTED.store(true, Relaxed);
        context().stack_limit.store(usize::MAX, Relaxed);
    }
    (lowest != 0).then(|| lowest.trailing_zeros() as i32 + 1)
}
