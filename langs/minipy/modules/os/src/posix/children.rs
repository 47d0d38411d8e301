//! Waiting for children, and reading their statuses.

use std::io;
use std::time::{Duration, Instant};

use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources;
use minipy_core::runtime::values::{NONE, new_tuple, pair};
use minipy_core::{constant, error, function};
use minipy_sys::process::{self, Usage};
use tracewright::Value;

use crate::arguments::Int;
use crate::record::record;
use crate::resource::usage_record;
use crate::system::{blocking, checked, retrying};
use crate::tables::{int, looking};

const LEAST_NAP: Duration = Duration::from_micros(20);
/// Signals are not handled while a child is polled.
const LONGEST_POLL: Duration = Duration::from_millis(50);
const ANY_CHILD: i32 = -1;

record!(DETAILS, "posix", "waitid_result", [si_pid si_uid si_signo si_status si_code]);

pub(super) const MEMBERS: &[Member] = &[
    constant!("waitid_result", || DETAILS.class()),
    looking!("wait()", || wait(Int(ANY_CHILD), Int(0))),
    looking!("waitpid(pid, options, /)", wait),
    looking!("wait3(options)", |options| wait_with_usage(Int(ANY_CHILD), options)),
    looking!("wait4(pid, options)", wait_with_usage),
    looking!("waitid(idtype, id, options, /)", |Int(kind): Int, Int(id): Int, Int(options): Int| {
        let details =
            awaiting(options, |options| process::wait_for_details(kind as u32, id as u32, options))?;
        details.map_or(Ok(NONE), |details| DETAILS.make(&details.map(Value::int)))
    }),
    function!("WCOREDUMP(status, /)", |Int(status): Int| libc::WCOREDUMP(status)),
    function!("WIFCONTINUED(status)", |Int(status): Int| libc::WIFCONTINUED(status)),
    function!("WIFSTOPPED(status)", |Int(status): Int| libc::WIFSTOPPED(status)),
    function!("WIFSIGNALED(status)", |Int(status): Int| libc::WIFSIGNALED(status)),
    function!("WIFEXITED(status)", |Int(status): Int| libc::WIFEXITED(status)),
    function!("WEXITSTATUS(status)", |Int(status): Int| int(libc::WEXITSTATUS(status))),
    function!("WTERMSIG(status)", |Int(status): Int| int(libc::WTERMSIG(status))),
    function!("WSTOPSIG(status)", |Int(status): Int| int(libc::WSTOPSIG(status))),
    function!("waitstatus_to_exitcode(status)", exit_code),
];

/// Makes a call that waits for a child. It is given the options to use.
fn awaiting<T>(options: i32, call: impl Fn(i32) -> io::Result<Option<T>> + Sync) -> PyResult<Option<T>> {
    // The child may be waiting for a dropped pipe to close. No call waits for a child with a timeout, so this polls.
    let mut early = None;
    resources::before_waiting((options & libc::WNOHANG != 0).then_some(Duration::ZERO), |time| {
        let start = Instant::now();
        loop {
            early = call(options | libc::WNOHANG).transpose();
            if early.is_some() || start.elapsed() >= time.min(LONGEST_POLL) {
                return early.is_some();
            }
            blocking(|| std::thread::sleep((start.elapsed() / 8).max(LEAST_NAP)));
        }
    })?;
    early.map_or_else(|| retrying(|| call(options)), |outcome| checked(outcome).map(Some))
}

/// All is zero if no child is ready.
fn ended(child: i32, options: i32) -> PyResult<(i32, i32, Usage)> {
    let ended = awaiting(options, |options| process::wait(child, options))?;
    Ok(ended.unwrap_or((0, 0, Usage { times: [0.0; 2], counts: [0; 14] })))
}

fn wait(Int(child): Int, Int(options): Int) -> PyResult {
    ended(child, options).map(|(child, status, _)| pair(int(child), int(status)))
}

fn wait_with_usage(Int(child): Int, Int(options): Int) -> PyResult {
    let (child, status, usage) = ended(child, options)?;
    Ok(new_tuple(&[int(child), int(status), usage_record(&usage)?]))
}

fn exit_code(Int(status): Int) -> PyResult {
    if libc::WIFEXITED(status) {
        Ok(int(libc::WEXITSTATUS(status)))
    } else if libc::WIFSIGNALED(status) {
        Ok(int(-libc::WTERMSIG(status)))
    } else if libc::WIFSTOPPED(status) {
        Err(error!(ValueError, "process stopped by delivery of signal {}", libc::WSTOPSIG(status)))
    } else {
        Err(error!(ValueError, "unknown wait status: {status}"))
    }
}
