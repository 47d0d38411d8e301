//! Splits a VM's processor time by what it was doing.
//!
//! The VM's thread keeps the number of a *meter* in one word, which another thread reads at short intervals.
//! Unlike a timer's signal, that interrupts none of the guest's system calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::frame::stack::mask_interrupts;

const INTERVAL: Duration = Duration::from_micros(200);

/// The first meters. Each trace and each call in one has a further meter, which compiled code selects.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Interpreting,
    /// Entering compiled code, and resuming from its guards.
    Crossing,
    Compiling,
    Collecting,
}

pub(super) const PHASES: usize = 4;

thread_local! {
    static METER: AtomicUsize = const { AtomicUsize::new(Phase::Interpreting as usize) };
}

pub(super) fn meter_address() -> usize {
    METER.with(|meter| meter.as_ptr() as usize)
}

/// Goes back to the meter before when it is dropped.
#[must_use]
pub(crate) struct Doing(usize);

#[inline(always)]
pub(crate) fn doing(phase: Phase) -> Doing {
    let before = Doing(METER.with(|meter| meter.load(Relaxed)));
    switch_to(phase);
    before
}

/// Changes the phase until the enclosing [`doing`] ends.
#[inline(always)]
pub(super) fn switch_to(phase: Phase) {
    METER.with(|meter| meter.store(phase as usize, Relaxed));
}

impl Drop for Doing {
    #[inline(always)]
    fn drop(&mut self) {
        METER.with(|meter| meter.store(self.0, Relaxed));
    }
}

/// It samples the thread that started it, and must be stopped or dropped there.
pub(super) struct Sampler {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<Vec<f64>>>,
}

fn nanoseconds(clock: libc::clockid_t) -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

impl Sampler {
    pub fn start() -> Sampler {
        let mut clock = libc::CLOCK_MONOTONIC;
        // SAFETY: the call writes only `clock`, and the thread exists.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        let (address, is_over) = (meter_address(), Arc::new(AtomicBool::new(false)));
        let (is_stopped, mut before) = (is_over.clone(), nanoseconds(clock));
        let sample = move || {
            mask_interrupts(libc::SIG_BLOCK);
            let mut times = vec![0.0; PHASES];
            while !is_stopped.load(Relaxed) {
                std::thread::sleep(INTERVAL);
                // SAFETY: the word lasts as long as the VM's thread, which joins this one.
                let meter = unsafe { AtomicUsize::from_ptr(address as *mut usize) }.load(Relaxed);
                let now = nanoseconds(clock);
                times.resize(times.len().max(meter + 1), 0.0);
                times[meter] += now - std::mem::replace(&mut before, now);
            }
            times
        };
        Sampler { is_over, thread: std::thread::Builder::new().name("sampler".to_owned()).spawn(sample).ok() }
    }

    /// The nanoseconds of each meter, as far as the last that was seen.
    pub fn stop(mut self) -> Vec<f64> {
        self.join()
    }

    fn join(&mut self) -> Vec<f64> {
        self.is_over.store(true, Relaxed);
        self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or_default()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.join();
    }
}
