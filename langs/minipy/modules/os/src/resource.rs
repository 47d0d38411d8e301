//! The module `resource`.
//!
//! The VM sets much address space aside for stacks that it seldom uses. A limit on memory that is lower than what is
//! already mapped would therefore leave none. Such a limit is raised by the unused part, out of the program's sight.

use std::cell::Cell;
use std::io;

use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::pair;
use minipy_core::{constant, error, function};
use minipy_sys::process::{self, Usage};
use rustix::param::page_size;
use tracewright::{Gc, Native, Object, Value, heap, new};

use crate::arguments::{Int, given, wide};
use crate::record::record;
use crate::system::checked;
use crate::tables::constants;

/// The soft limit and the hard one.
type Limits = [u64; 2];

const RESOURCE_COUNT: u32 = 16;
/// The limits on memory, each with the field of `/proc/self/statm` that it bounds.
const MEMORY: [(u32, usize); 2] = [(libc::RLIMIT_AS, 0), (libc::RLIMIT_DATA, 5)];
const RESIDENT_FIELD: usize = 1;

record!(USAGE, "resource", "struct_rusage", [
    ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock ru_msgsnd
    ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
]);

pub(crate) const RESOURCE: ModuleDef = ModuleDef {
    name: "resource",
    members: &[
        constant!("error", || exception_class(Exc::OSError)),
        constant!("struct_rusage", || USAGE.class()),
        function!("getpagesize()", page_size),
        function!("getrusage(who, /)", |Int(who): Int| {
            usage_record(&process::usage(who).map_err(|_| value_error("invalid who parameter"))?)
        }),
        function!("getrlimit(resource, /)", |resource| exchange(Int(0), resource, Value::EMPTY)),
        function!("setrlimit(resource, limits, /)", set_own),
        function!("prlimit(pid, resource, limits=, /)", exchange),
        constants! {
            RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_MSGQUEUE RLIMIT_NICE
            RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME RLIMIT_SIGPENDING RLIMIT_STACK
            RLIM_INFINITY RUSAGE_CHILDREN RUSAGE_SELF RUSAGE_THREAD;
            RLIMIT_OFILE = libc::RLIMIT_NOFILE,
        },
    ],
};

pub(crate) fn usage_record(usage: &Usage) -> PyResult {
    USAGE.make(&[&usage.times.map(Value::float)[..], &usage.counts.map(Value::int)].concat())
}

#[derive(Object)]
struct Raised {
    /// What the program asked for, where the real limits are higher. It is in the order of [`MEMORY`].
    asked: Native<Cell<[Option<Limits>; 2]>>,
}

fn raised() -> Gc<Raised> {
    module_state(|| new!(Raised { asked: Cell::default() }))
}

/// The limits that another program must be given in place of those that it would inherit.
pub(crate) fn limits_to_pass_on() -> Vec<(u32, Limits)> {
    MEMORY
        .into_iter()
        .zip(raised().asked.get())
        .filter_map(|((resource, _), asked)| Some((resource, asked?)))
        .collect()
}

/// The fields of `/proc/self/statm` in bytes, or zeros.
fn memory_in_use() -> [u64; 6] {
    let report = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let mut pages = report.split(' ').flat_map(str::parse::<u64>);
    std::array::from_fn(|_| pages.next().unwrap_or(0) * page_size() as u64)
}

fn exchange_memory(which: usize, new: Option<Limits>) -> io::Result<Limits> {
    let ((resource, field), mut asked) = (MEMORY[which], raised().asked.get());
    let real = process::limits(0, resource, None)?;
    let shown = asked[which].unwrap_or(real);
    let Some(new) = new else { return Ok(shown) };
    let used = memory_in_use();
    let unused = if new[0] < used[field] { used[field].saturating_sub(used[RESIDENT_FIELD]) } else { 0 };
    let highest = if new[0] <= new[1] && new[1] <= shown[1] { real[1] } else { u64::MAX };
    let actual = new.map(|limit| limit.saturating_add(unused).min(highest));
    process::limits(0, resource, Some(actual))?;
    asked[which] = (actual != new).then_some(new);
    raised().asked.set(asked);
    let room = |(resource, field): (u32, usize)| {
        let [soft, _] = process::limits(0, resource, None).ok()?;
        (soft != libc::RLIM_INFINITY).then(|| soft.saturating_sub(used[field]) as usize)
    };
    heap::note_address_space(MEMORY.into_iter().filter_map(room).min());
    Ok(shown)
}

fn limits_in(value: Value) -> PyResult<Limits> {
    let limit = |value| match wide(value)? {
        limit if (i64::MIN.into()..=i64::MAX.into()).contains(&limit) => Ok(limit as u64),
        _ => Err(error!(OverflowError, "int too big to convert")),
    };
    let limits = to_tuple(value)?;
    match limits.len() {
        2 => Ok([limit(limits.get(0))?, limit(limits.get(1))?]),
        _ => Err(value_error("expected a tuple of 2 integers")),
    }
}

/// Gives a process's limits, and then sets them if new ones are given.
fn exchange(Int(pid): Int, Int(resource): Int, new: Value) -> PyResult {
    let resource = u32::try_from(resource).ok().filter(|&resource| resource < RESOURCE_COUNT);
    let resource = resource.ok_or_else(|| value_error("invalid resource specified"))?;
    let new = given(new).map(limits_in).transpose()?;
    let is_own = pid == 0 || pid as u32 == std::process::id();
    let outcome = match MEMORY.iter().position(|row| is_own && row.0 == resource) {
        Some(which) => exchange_memory(which, new),
        None => process::limits(pid, resource, new),
    };
    if outcome.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EINVAL)) {
        return Err(value_error("current limit exceeds maximum limit"));
    }
    let [soft, hard] = checked(outcome)?.map(|limit| Value::int(limit as i64));
    Ok(pair(soft, hard))
}

fn set_own(resource: Int, limits: Value) -> PyResult<()> {
    match exchange(Int(0), resource, Value::object(to_tuple(limits)?)) {
        Err(error) if error.is(Exc::PermissionError) => {
            Err(value_error("not allowed to raise maximum limit"))
        }
        outcome => outcome.map(drop),
    }
}
