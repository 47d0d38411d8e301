//! Calls that take only numbers.
//!
//! The crates' forms of these take enums and checked types, so they cannot pass on a signal, a flag or an identifier
//! that they have no name for. Here the system judges each argument.

use std::ffi::{c_int, c_long, c_uint};
use std::io;

use crate::status::{by_errno, checked, done, from_code};

macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $judge:expr;)*) => {$(
        #[doc = concat!("C's `", stringify!($name), "`.")]
        pub fn $name($($parameter: $type),*) -> io::Result<$result> {
            // SAFETY: the call takes no pointer, and no Rust value owns a descriptor that it names.
            let call = || unsafe { libc::$name($($parameter),*) };
            $judge(call)
        }
    )*};
}

fn unit(call: impl FnOnce() -> c_int) -> io::Result<()> {
    done(call())
}

fn count(call: impl FnOnce() -> c_int) -> io::Result<i64> {
    checked(call().into())
}

fn signed<T: Into<i64>>(call: impl FnOnce() -> T) -> io::Result<i64> {
    by_errno(-1, || call().into())
}

fn code(call: impl FnOnce() -> c_int) -> io::Result<()> {
    from_code(call())
}

calls! {
    dup3(source: c_int, target: c_int, flags: c_int) -> () = unit;
    flock(descriptor: c_int, operation: c_int) -> () = unit;
    fpathconf(descriptor: c_int, name: c_int) -> c_long = signed;
    getpriority(which: c_uint, who: c_uint) -> i64 = signed;
    kill(process: c_int, signal: c_int) -> () = unit;
    killpg(group: c_int, signal: c_int) -> () = unit;
    lockf(descriptor: c_int, command: c_int, length: i64) -> () = unit;
    login_tty(descriptor: c_int) -> () = unit;
    nice(increment: c_int) -> i64 = signed;
    posix_fadvise(descriptor: c_int, offset: i64, length: i64, advice: c_int) -> () = code;
    posix_fallocate(descriptor: c_int, offset: i64, length: i64) -> () = code;
    raise(signal: c_int) -> () = unit;
    tgkill(process: c_int, thread: c_int, signal: c_int) -> () = unit;
    sched_get_priority_max(policy: c_int) -> i64 = count;
    sched_get_priority_min(policy: c_int) -> i64 = count;
    sched_getscheduler(process: c_int) -> i64 = count;
    setns(descriptor: c_int, kind: c_int) -> () = unit;
    setpriority(which: c_uint, who: c_uint, priority: c_int) -> () = unit;
    setregid(real: c_uint, effective: c_uint) -> () = unit;
    setreuid(real: c_uint, effective: c_uint) -> () = unit;
    shutdown(descriptor: c_int, how: c_int) -> () = unit;
    socket(family: c_int, kind: c_int, protocol: c_int) -> i64 = count;
    sysconf(name: c_int) -> c_long = signed;
    tcflow(descriptor: c_int, action: c_int) -> () = unit;
    tcflush(descriptor: c_int, queue: c_int) -> () = unit;
    tcsendbreak(descriptor: c_int, duration: c_int) -> () = unit;
    timerfd_create(clock: c_int, flags: c_int) -> i64 = count;
    unshare(flags: c_int) -> () = unit;
}

/// A descriptor that stands for a process.
pub fn pidfd_open(process: c_int, flags: c_uint) -> io::Result<i64> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_pidfd_open, process, flags) })
}

/// Signals the process that a descriptor stands for.
pub fn pidfd_send_signal(descriptor: c_int, signal: c_int, flags: c_int) -> io::Result<()> {
    // SAFETY: the one pointer is null.
    checked(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, descriptor, signal, 0_usize, flags) })
        .map(drop)
}
