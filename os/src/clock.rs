//! The processor time of one thread, which another may read.

use std::time::Duration;

/// It reads as zero once its thread has ended.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadClock {
    #[cfg(not(target_os = "macos"))]
    clock: libc::clockid_t,
    #[cfg(target_os = "macos")]
    thread: libc::mach_port_t,
}

#[cfg(not(target_os = "macos"))]
impl ThreadClock {
    /// The clock of the calling thread. Where the system has none, it tells the time that has passed.
    pub fn of_this_thread() -> ThreadClock {
        let mut clock = libc::CLOCK_MONOTONIC;
        // SAFETY: the call writes only `clock`, and the thread exists.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        ThreadClock { clock }
    }

    pub fn now(self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only `time`.
        unsafe { libc::clock_gettime(self.clock, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

#[cfg(target_os = "macos")]
impl ThreadClock {
    /// The clock of the calling thread.
    pub fn of_this_thread() -> ThreadClock {
        // SAFETY: the thread exists.
        ThreadClock { thread: unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) } }
    }

    pub fn now(self) -> Duration {
        let (flavour, mut words) = (libc::THREAD_BASIC_INFO as _, libc::THREAD_BASIC_INFO_COUNT);
        // SAFETY: the record is made of integers, and the call writes at most `words` of them.
        let info = unsafe {
            let mut info: libc::thread_basic_info = std::mem::zeroed();
            libc::thread_info(self.thread, flavour, (&raw mut info).cast(), &mut words);
            info
        };
        let duration =
            |time: libc::time_value_t| Duration::new(time.seconds as u64, time.microseconds as u32 * 1000);
        duration(info.user_time) + duration(info.system_time)
    }
}
