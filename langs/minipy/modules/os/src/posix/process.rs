//! This process: its environment, its times, its end, and the signals that it sends.

use std::os::unix::ffi::OsStrExt;

use minipy_core::containers::dict::Dict;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::resources;
use minipy_core::text::bytes::new_bytes;
use minipy_core::{constant, function};
use minipy_sys::{numeric, process};
use tracewright::{Gc, Value};

use crate::arguments::{Descriptor, Int};
use crate::path::Name;
use crate::record::record;
use crate::signal::sending;
use crate::system::{checked, persisting};
use crate::tables::looking;

record!(TIMES, "posix", "times_result", [user system children_user children_system elapsed]);

pub(super) const MEMBERS: &[Member] = &[
    constant!("environ", environment),
    function!("_create_environ()", environment),
    function!("putenv(name, value, /)", |Name(name), Name(value)| match name.as_bytes().contains(&b'=') {
        true => Err(value_error("illegal environment variable name")),
        false => checked(process::set_variable(&name, Some(&value))),
    }),
    function!("unsetenv(name, /)", |Name(name)| checked(process::set_variable(&name, None))),
    constant!("times_result", || TIMES.class()),
    function!("times()", times),
    looking!("kill(pid, signal, /)", kill),
    looking!("killpg(pgid, signal, /)", |Int(group): Int, Int(signal): Int| {
        sending(signal, group == 0 || group == own_group(), || numeric::killpg(group, signal))
    }),
    looking!("pidfd_open(pid, flags=)", |Int(pid): Int, Int(flags): Int| {
        persisting(|| numeric::pidfd_open(pid, flags as u32))
    }),
    function!("setns(fd, nstype=)", |Descriptor(fd), Int(kind): Int| persisting(|| numeric::setns(fd, kind))),
    function!("unshare(flags)", |Int(flags): Int| persisting(|| numeric::unshare(flags))),
    looking!("_exit(status)", |Int(status): Int| end(|| process::exit(status))),
    looking!("abort()", || end(|| std::process::abort())),
];

/// Of two variables with one name, the first counts.
fn environment() -> PyResult<Gc<Dict>> {
    let variables = Dict::new();
    for (name, value) in std::env::vars_os() {
        variables.set_default(new_bytes(name.as_bytes()), new_bytes(value.as_bytes()))?;
    }
    Ok(variables)
}

fn times() -> PyResult {
    let ticks_a_second = rustix::param::clock_ticks_per_second() as f64;
    TIMES.make(&checked(process::times())?.map(|ticks| Value::float(ticks as f64 / ticks_a_second)))
}

fn own_group() -> i32 {
    nix::unistd::getpgrp().as_raw()
}

fn kill(Int(target): Int, Int(signal): Int) -> PyResult<()> {
    let is_own = [std::process::id() as i32, 0, -own_group()].contains(&target);
    sending(signal, is_own, || numeric::kill(target, signal))
}

fn end(exit: impl FnOnce()) {
    resources::before_vanishing();
    exit();
}
