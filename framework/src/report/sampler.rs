//! Splits a VM's processor time by what it was doing.
//!
//! The running thread keeps the number of a *meter* in one word, which another thread reads at short intervals. The first
//! meters are the phases. Each trace and each call in one has a further meter, which compiled code selects. Unlike
//! a timer's signal, that interrupts none of the guest's system calls.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use tracewright_os::clock::ThreadClock;
use tracewright_os::signals;

use crate::vm::{Phase, mutator};

const INTERVAL: Duration = Duration::from_micros(200);

pub(super) fn meter_address() -> usize {
    mutator().activity.as_ptr() as usize
}

/// It samples whichever thread of the VM has run last.
pub(super) struct Sampler {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<Vec<f64>>>,
    process: u32,
}

impl Sampler {
    pub fn start() -> Sampler {
        let clock = ThreadClock::of_this_thread();
        let (address, is_over) = (meter_address(), Arc::new(AtomicBool::new(false)));
        let holder = mutator().vm.holder_clock.get_or_init(|| Arc::new(Mutex::new(clock))).clone();
        let (is_stopped, mut readings) = (is_over.clone(), HashMap::from([(clock, clock.now())]));
        let sample = move || {
            signals::block();
            let mut times = vec![0.0; Phase::COUNT];
            while !is_stopped.load(Relaxed) {
                std::thread::sleep(INTERVAL);
                // SAFETY: the mutator owns the sampler, which joins this thread, and frees the word only after that.
                let meter = unsafe { AtomicUsize::from_ptr(address as *mut usize) }.load(Relaxed);
                let clock = *holder.lock().expect("no holder panics");
                let now = clock.now();
                times.resize(times.len().max(meter + 1), 0.0);
                times[meter] +=
                    now.saturating_sub(readings.insert(clock, now).unwrap_or_default()).as_nanos() as f64;
            }
            times
        };
        let thread = std::thread::Builder::new().name("sampler".to_owned()).spawn(sample).ok();
        Sampler { is_over, thread, process: std::process::id() }
    }

    /// The nanoseconds of each meter, as far as the last that was seen.
    pub fn stop(mut self) -> Vec<f64> {
        self.join()
    }

    fn join(&mut self) -> Vec<f64> {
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
