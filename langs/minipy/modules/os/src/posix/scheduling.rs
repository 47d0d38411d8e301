//! Priorities, policies and processors.

use minipy_core::containers::set::Set;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::values::{NONE, pair};
use minipy_core::{constant, error, function, method, static_method};
use minipy_sys::{numeric, process};
use nix::sched::{self, CpuSet};
use nix::unistd::Pid;
use tracewright::{Gc, Value};

use crate::arguments::{Int, c_int, each, wide};
use crate::record::{item, record};
use crate::system::{blocking, checked};
use crate::tables::int;

record!(PARAMETERS, "posix", "sched_param", [sched_priority], [], PARAMETER_METHODS);

const PARAMETER_METHODS: &[Member] = &[
    static_method!("__new__(cls, /, sched_priority)", |_: Gc<Class>, priority| PARAMETERS.make(&[priority])),
    method!("__reduce__()", |this| pair(Value::object(class_of(this)), plain(this))),
];

pub(super) const MEMBERS: &[Member] = &[
    constant!("sched_param", || PARAMETERS.class()),
    function!("nice(increment, /)", |Int(increment): Int| checked(numeric::nice(increment))),
    function!("getpriority(which, who)", |Int(which): Int, who| {
        checked(numeric::getpriority(which as u32, target(which, who)))
    }),
    function!("setpriority(which, who, priority)", |Int(which): Int, who, Int(priority): Int| {
        checked(numeric::setpriority(which as u32, target(which, who), priority))
    }),
    function!("sched_get_priority_max(policy)", |Int(policy): Int| checked(numeric::sched_get_priority_max(
        policy
    ))),
    function!("sched_get_priority_min(policy)", |Int(policy): Int| checked(numeric::sched_get_priority_min(
        policy
    ))),
    function!("sched_getscheduler(pid, /)", |pid| checked(numeric::sched_getscheduler(thread(pid)))),
    function!("sched_setscheduler(pid, policy, param, /)", |pid, Int(policy): Int, parameters| {
        checked(process::set_priority(thread(pid), Some(policy), priority_in(parameters)?))
    }),
    function!("sched_getparam(pid, /)", |pid| PARAMETERS
        .make(&[int(checked(process::priority(thread(pid)))?)])),
    function!("sched_setparam(pid, param, /)", |pid, parameters| {
        checked(process::set_priority(thread(pid), None, priority_in(parameters)?))
    }),
    function!("sched_rr_get_interval(pid, /)", |pid| checked(process::quantum(thread(pid)))
        .map(|it| it.as_secs_f64())),
    function!("sched_yield()", || checked(blocking(sched::sched_yield))),
    function!("sched_getaffinity(pid, /)", affinity),
    function!("sched_setaffinity(pid, mask, /)", set_affinity),
    function!("cpu_count()", || numeric::sysconf(libc::_SC_NPROCESSORS_ONLN)
        .ok()
        .filter(|&count| count > 0)
        .map_or(NONE, int)),
];

/// Linux keeps these settings for each thread, and a process's number names its first. The program runs on another.
fn thread(Int(pid): Int) -> i32 {
    if pid as u32 == std::process::id() { 0 } else { pid }
}

fn target(which: i32, who: Int) -> u32 {
    (if which as u32 == libc::PRIO_PROCESS { thread(who) } else { who.0 }) as u32
}

pub(super) fn priority_in(parameters: Value) -> PyResult<i32> {
    if class_of(parameters) != PARAMETERS.class()? {
        return Err(type_error("must have a sched_param object"));
    }
    c_int(item(parameters, 0))
}

fn affinity(pid: Int) -> PyResult<Gc<Set>> {
    let (allowed, numbers) = (checked(sched::sched_getaffinity(Pid::from_raw(thread(pid))))?, Set::new());
    for processor in (0..CpuSet::count()).filter(|&processor| allowed.is_set(processor) == Ok(true)) {
        numbers.add(int(processor as i64))?;
    }
    Ok(numbers)
}

fn set_affinity(pid: Int, processors: Value) -> PyResult<()> {
    let mut allowed = CpuSet::new();
    each(processors, |processor| {
        let complaint =
            || type_error_about("expected an iterator of ints, but iterator yielded <class '{}'>", processor);
        match wide(exact_int(processor).ok_or_else(complaint)?)? {
            ..0 => return Err(value_error("negative CPU number")),
            0x7FFF_FFFF.. => return Err(error!(OverflowError, "CPU number too large")),
            // The system too passes over a processor that it does not have.
            processor => _ = allowed.set(processor as usize),
        }
        Ok(())
    })?;
    checked(sched::sched_setaffinity(Pid::from_raw(thread(pid)), &allowed))
}
