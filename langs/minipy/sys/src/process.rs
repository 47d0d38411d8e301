//! This process and others: waiting, limits, scheduling and the environment.

use std::ffi::{CStr, c_int};
use std::time::Duration;
use std::{io, mem};

use crate::status::{checked, done, from_timeval, pointer_or_null};

/// What a process has used.
pub struct Usage {
    /// Seconds in the program, and in the system.
    pub times: [f64; 2],
    /// The other fields of `rusage`, in order.
    pub counts: [i64; 14],
}

impl Usage {
    fn of(it: &libc::rusage) -> Usage {
        #[rustfmt::skip]
        let counts = [
            it.ru_maxrss, it.ru_ixrss, it.ru_idrss, it.ru_isrss, it.ru_minflt, it.ru_majflt, it.ru_nswap,
            it.ru_inblock, it.ru_oublock, it.ru_msgsnd, it.ru_msgrcv, it.ru_nsignals, it.ru_nvcsw, it.ru_nivcsw,
        ];
        Usage { times: [it.ru_utime, it.ru_stime].map(from_timeval), counts }
    }
}

/// `getrusage`
pub fn usage(who: c_int) -> io::Result<Usage> {
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    unsafe {
        let mut usage = mem::zeroed();
        done(libc::getrusage(who, &mut usage)).map(|()| Usage::of(&usage))
    }
}

/// `wait4`: a child, its status and its usage, unless none is ready.
pub fn wait(process: c_int, options: c_int) -> io::Result<Option<(c_int, c_int, Usage)>> {
    // SAFETY: zeros are a valid `rusage`, which the call fills in with the status.
    unsafe {
        let (mut status, mut usage) = (0, mem::zeroed());
        let child = checked(libc::wait4(process, &mut status, options, &mut usage))?;
        Ok((child != 0).then(|| (child, status, Usage::of(&usage))))
    }
}

/// `waitid`: the `si_pid`, `si_uid`, `si_signo`, `si_status` and `si_code` of a child, unless none is ready.
pub fn wait_for_details(kind: u32, id: u32, options: c_int) -> io::Result<Option<[i64; 5]>> {
    // SAFETY: zeros are valid details, whose members are all plain numbers.
    unsafe {
        let mut it: libc::siginfo_t = mem::zeroed();
        done(libc::waitid(kind, id, &mut it, options))?;
        let [child, signal, status, code] =
            [it.si_pid(), it.si_signo, it.si_status(), it.si_code].map(i64::from);
        Ok((child != 0).then_some([child, it.si_uid().into(), signal, status, code]))
    }
}

/// The soft and hard limits of a process, which is this one if it is zero. They are then set, if `new` says how.
pub fn limits(process: c_int, resource: u32, new: Option<[u64; 2]>) -> io::Result<[u64; 2]> {
    let new = new.map(|[rlim_cur, rlim_max]| libc::rlimit { rlim_cur, rlim_max });
    let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call uses no memory but the two pairs.
    done(unsafe { libc::prlimit(process, resource as _, pointer_or_null(&new), &mut old) })?;
    Ok([old.rlim_cur, old.rlim_max])
}

/// In ticks: the fields of `tms`, and then the time that has passed since some fixed moment.
pub fn times() -> io::Result<[i64; 5]> {
    let mut it = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: the call fills in the structure.
    let elapsed = checked(unsafe { libc::times(&mut it) })?;
    Ok([it.tms_utime, it.tms_stime, it.tms_cutime, it.tms_cstime, elapsed])
}

/// The load over the last minute, five minutes and fifteen.
pub fn load_averages() -> Option<[f64; 3]> {
    let mut averages = [0.0; 3];
    // SAFETY: there is room for three.
    (unsafe { libc::getloadavg(averages.as_mut_ptr(), 3) } == 3).then_some(averages)
}

/// A thread's static priority.
pub fn priority(thread: c_int) -> io::Result<c_int> {
    let mut parameters = libc::sched_param { sched_priority: 0 };
    // SAFETY: the call fills in the parameters.
    done(unsafe { libc::sched_getparam(thread, &mut parameters) }).and(Ok(parameters.sched_priority))
}

/// Sets a thread's static priority, and its policy if one is given.
pub fn set_priority(thread: c_int, policy: Option<c_int>, sched_priority: c_int) -> io::Result<()> {
    let parameters = libc::sched_param { sched_priority };
    // SAFETY: the calls only read the parameters.
    done(unsafe {
        match policy {
            Some(policy) => libc::sched_setscheduler(thread, policy, &parameters),
            None => libc::sched_setparam(thread, &parameters),
        }
    })
}

/// How long a thread may run in one turn.
pub fn quantum(thread: c_int) -> io::Result<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call fills in the time.
    done(unsafe { libc::sched_rr_get_interval(thread, &mut time) })?;
    Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// Sets or removes a variable of the environment.
pub fn set_variable(name: &CStr, value: Option<&CStr>) -> io::Result<()> {
    // SAFETY: the calls copy their strings. Only the thread that is running guest code uses the environment.
    done(unsafe {
        match value {
            Some(value) => libc::setenv(name.as_ptr(), value.as_ptr(), 1),
            None => libc::unsetenv(name.as_ptr()),
        }
    })
}

/// Ends the process, with no clean-up by the C library.
pub fn exit(status: c_int) -> ! {
    // SAFETY: the call takes no pointer.
    unsafe { libc::_exit(status) }
}
