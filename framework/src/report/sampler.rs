//! Splits a VM's processor time by what it was doing.
//!
//! The running thread keeps the number of a *meter* in one word, which another thread reads at short intervals. The first
//! meters are the phases. Each stretch of a trace and each call in one has a further meter, which compiled code selects.
//! Unlike
//! a timer's signal, that interrupts none of the guest's system calls.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use tracewright_jit::ir::OpId;
use tracewright_os::clock::ThreadClock;
use tracewright_os::signals;

use super::notes::PathId;
use super::stacks::{Reading, Stacks};
use crate::vm::{context, mutator};

const INTERVAL: Duration = Duration::from_micros(200);

pub(super) struct Meter {
    pub work: Work,
    /// In nanoseconds, once sampling is over.
    pub time: f64,
}

/// What a meter measures.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Phase,
    /// A trace's own code, for the last line of this path.
    Own(PathId),
    /// The function that this operation calls, without the guest code that it runs.
    Call(OpId),
    /// The way into another trace that is called, and back.
    Transfer,
}

/// The nanoseconds of each meter under each stack.
pub(super) type Samples = HashMap<(usize, Reading), f64>;

pub(super) fn meter_address() -> usize {
    mutator().activity.as_ptr() as usize
}

/// It samples whichever thread of the VM has run last.
pub(super) struct Sampler {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<Samples>>,
    process: u32,
}

impl Sampler {
    /// Without `stacks`, all readings are empty.
    pub fn start(stacks: Option<Stacks>) -> Sampler {
        let clock = ThreadClock::of_this_thread();
        let (address, is_over) = (meter_address(), Arc::new(AtomicBool::new(false)));
        let holder = mutator().vm.holder_clock.get_or_init(|| Arc::new(Mutex::new(clock))).clone();
        let (is_stopped, mut readings) = (is_over.clone(), HashMap::from([(clock, clock.now())]));
        let position = [&context().records, &context().depth].map(|cell| cell.as_ptr() as usize);
        let sample = move || {
            signals::block();
            let mut samples = Samples::new();
            while !is_stopped.load(Relaxed) {
                std::thread::sleep(INTERVAL);
                // SAFETY: the mutator owns the sampler, which joins this thread, and frees the word only after that.
                let meter = unsafe { AtomicUsize::from_ptr(address as *mut usize) }.load(Relaxed);
                // SAFETY: the same goes for these. They are aligned words, and any values will do.
                let [stack, depth] =
                    position.map(|at| unsafe { AtomicU64::from_ptr(at as *mut u64) }.load(Relaxed));
                let reading = stacks.as_ref().map(|stacks| stacks.read(stack, depth)).unwrap_or_default();
                let clock = *holder.lock().expect("no holder panics");
                let now = clock.now();
                *samples.entry((meter, reading)).or_default() +=
                    now.saturating_sub(readings.insert(clock, now).unwrap_or_default()).as_nanos() as f64;
            }
            samples
        };
        let thread = std::thread::Builder::new().name("sampler".to_owned()).spawn(sample).ok();
        Sampler { is_over, thread, process: std::process::id() }
    }

    pub fn stop(mut self) -> Samples {
        self.join()
    }

    fn join(&mut self) -> Samples {
        self.is_over.store(true, Relaxed);
        if std::process::id() != self.process {
            // The thread was not copied.
            std::mem::forget(self.thread.take());
        }
        self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or_default()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.join();
    }
}
