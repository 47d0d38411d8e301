//! This process, and its children.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use minipy_core::error;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::values::{NONE, pair};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::Signal;
use nix::sys::time::TimeValLike;
use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, WaitOptions};
use tracewright::Value;

use crate::system::descriptors::file;
use crate::system::{checked, from_os, list_of, numbers, os_string, persisting, retrying};

const LEAST_NAP: Duration = Duration::from_micros(20);
/// Signals are not handled while a child is polled.
const LONGEST_POLL: Duration = Duration::from_millis(50);

pub(super) fn environment() -> Value {
    list_of(std::env::vars_os(), |(name, value)| pair(from_os(name), from_os(value)))
}

/// The process, its parent, its real and effective user and group, and the number of processors.
pub(super) fn identity() -> Value {
    let processes = [Some(process::getpid()), process::getppid()].map(|pid| Pid::as_raw(pid).into());
    let users = [
        process::getuid().as_raw(),
        process::geteuid().as_raw(),
        process::getgid().as_raw(),
        process::getegid().as_raw(),
    ];
    let processors = std::thread::available_parallelism().map_or(1, |count| count.get() as i64);
    numbers(processes.into_iter().chain(users.map(i64::from)).chain([processors]))
}

pub(super) fn system_names() -> Value {
    let names = rustix::system::uname();
    let names = [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()];
    list_of(names, |name| from_os(OsStr::from_bytes(name.to_bytes())))
}

pub(super) fn set_mask(mask: i64) -> i64 {
    process::umask(rustix::fs::Mode::from_bits_truncate(mask as u32)).bits().into()
}

fn command(program: Value, arguments: Value, environment: Value) -> PyResult<Command> {
    let (mut command, mut is_first) = (Command::new(os_string(program)?), true);
    for_each(arguments, |argument| {
        let argument = os_string(argument)?;
        if std::mem::take(&mut is_first) {
            command.arg0(argument)
        } else {
            command.arg(argument)
        };
        Ok(())
    })?;
    command.env_clear();
    for_each(environment, |entry| {
        let [name, value] = [0, 1].map(|at| os_string(get_item(entry, Value::int(at))?));
        command.env(name?, value?);
        Ok(())
    })?;
    Ok(command)
}

/// Runs a program in place of this one.
pub(super) fn replace(program: Value, arguments: Value, environment: Value) -> PyResult<()> {
    let mut command = command(program, arguments, environment)?;
    resources::before_vanishing();
    checked(Err(command.exec()))
}

/// Starts a program. `streams` has three descriptors, each negative if the child is to share ours, as is `group`.
pub(super) fn spawn(
    program: Value,
    arguments: Value,
    environment: Value,
    folder: Value,
    streams: Value,
    group: i64,
) -> PyResult<i64> {
    let mut command = command(program, arguments, environment)?;
    if let Ok(group @ 0..) = i32::try_from(group) {
        command.process_group(group);
    }
    if folder != NONE {
        command.current_dir(os_string(folder)?);
    }
    resources::before_rousing();
    let [input, output, errors] = [0, 1, 2].map(|at| match index(get_item(streams, Value::int(at))?)? {
        ..0 => Ok(Stdio::inherit()),
        number => file(number).and_then(|file| persisting(|| file.try_clone_to_owned())).map(Stdio::from),
    });
    command.stdin(input?).stdout(output?).stderr(errors?);
    Ok(persisting(|| command.spawn())?.id().into())
}

/// The process or group with this number, whatever its sign. Zero is the caller's own.
fn pid(number: i64) -> PyResult<Option<Pid>> {
    let number = i32::try_from(number.unsigned_abs());
    number.map(Pid::from_raw).map_err(|_| error!(OverflowError, "signed integer is greater than maximum"))
}

pub(super) fn group_of(process: i64) -> PyResult<i64> {
    Ok(checked(process::getpgid(pid(process)?))?.as_raw_nonzero().get().into())
}

pub(super) fn wait(child: i64, options: i64) -> PyResult {
    let (target, options) = (pid(child)?, WaitOptions::from_bits_truncate(options as u32));
    let call = |options| match (child, target) {
        (-1, _) => process::wait(options),
        (..0, Some(group)) => process::waitpgid(group, options),
        _ => process::waitpid(target, options),
    };
    // The child may be waiting for a dropped pipe to close. No call waits for a child with a timeout, so this polls.
    let mut early = Ok(None);
    resources::before_waiting(options.contains(WaitOptions::NOHANG).then_some(Duration::ZERO), |time| {
        let start = Instant::now();
        loop {
            early = call(options | WaitOptions::NOHANG);
            if !matches!(early, Ok(None)) || start.elapsed() >= time.min(LONGEST_POLL) {
                return !matches!(early, Ok(None));
            }
            std::thread::sleep((start.elapsed() / 8).max(LEAST_NAP));
        }
    })?;
    let ended = if matches!(early, Ok(None)) { retrying(|| call(options))? } else { checked(early)? };
    let (child, status) =
        ended.map_or((0, 0), |(child, status)| (child.as_raw_nonzero().get(), status.as_raw()));
    Ok(pair(Value::int(child.into()), Value::int(status.into())))
}

pub(super) fn kill(target: i64, signal: i64) -> PyResult<()> {
    pid(target)?;
    let signal = (signal != 0).then(|| i32::try_from(signal).ok()?.try_into().ok());
    let signal = signal.map(|known: Option<Signal>| checked(known.ok_or(Errno::INVAL))).transpose()?;
    let is_own = [i64::from(std::process::id()), 0, -i64::from(process::getpgrp().as_raw_nonzero().get())];
    match signal {
        Some(signal) if is_own.contains(&target) && !minipy_sys::is_caught_or_ignored(signal as i32) => {
            resources::before_vanishing()
        }
        Some(_) => resources::before_rousing(),
        None => {}
    }
    checked(nix::sys::signal::kill(nix::unistd::Pid::from_raw(target as i32), signal))?;
    check_interrupt()
}

/// The fields of `getrusage` in order, with the two times in microseconds.
pub(super) fn usage(of_children: bool) -> PyResult {
    let it = checked(getrusage(if of_children { UsageWho::RUSAGE_CHILDREN } else { UsageWho::RUSAGE_SELF }))?;
    let times = [it.user_time(), it.system_time()].map(|time| time.num_microseconds());
    let memory =
        [it.max_rss(), it.shared_integral(), it.unshared_data_integral(), it.unshared_stack_integral()];
    let traffic = [
        it.minor_page_faults(),
        it.major_page_faults(),
        it.full_swaps(),
        it.block_reads(),
        it.block_writes(),
    ];
    let messages = [it.ipc_sends(), it.ipc_receives(), it.signals()];
    let switches = [it.voluntary_context_switches(), it.involuntary_context_switches()];
    Ok(numbers([&times[..], &memory, &traffic, &messages, &switches].concat()))
}

/// Gives the soft and hard limits of a resource, after setting them if they are given. No limit is -1.
pub(super) fn limit(resource: i64, soft: Option<i64>, hard: Option<i64>) -> PyResult {
    use Resource::{As, Core, Cpu, Data, Fsize, Memlock, Nofile, Nproc, Rss, Stack};
    let resource =
        [Cpu, Fsize, Data, Stack, Core, Rss, Nproc, Nofile, Memlock, As].get(resource as usize).copied();
    let resource = resource.ok_or_else(|| value_error("invalid resource specified"))?;
    if let (Some(soft), Some(hard)) = (soft, hard) {
        checked(process::setrlimit(
            resource,
            Rlimit { current: soft.try_into().ok(), maximum: hard.try_into().ok() },
        ))?;
    }
    let limits = process::getrlimit(resource);
    Ok(numbers([limits.current, limits.maximum].map(|limit| limit.map_or(-1, |limit| limit as i64))))
}

pub(super) fn exit(status: i64) {
    resources::before_vanishing();
    std::process::exit(status as i32)
}
