//! This process, and its children.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::descriptors::file;
use super::{checked, from_os, list_of, numbers, os_string};
use crate::prelude::*;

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

/// Starts a program. `streams` has three descriptors, each negative if the child is to share ours.
pub(super) fn spawn(
    program: Value,
    arguments: Value,
    environment: Value,
    folder: Value,
    streams: Value,
) -> PyResult<i64> {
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
    if folder != NONE {
        command.current_dir(os_string(folder)?);
    }
    let [input, output, errors] = [0, 1, 2].map(|at| match index(get_item(streams, Value::int(at))?)? {
        ..0 => Ok(Stdio::inherit()),
        number => checked(file(number)?.try_clone()).map(Stdio::from),
    });
    Ok(checked(command.stdin(input?).stdout(output?).stderr(errors?).spawn())?.id().into())
}

fn pid(number: i64) -> PyResult<Pid> {
    let pid = i32::try_from(number).ok().filter(|&number| number > 0).and_then(Pid::from_raw);
    pid.ok_or_else(|| error!(NotImplementedError, "minipy does not support process groups"))
}

pub(super) fn wait(child: i64, options: i64) -> PyResult {
    let options = WaitOptions::from_bits_truncate(options as u32);
    let ended = checked(if child == -1 {
        process::wait(options)
    } else {
        process::waitpid(Some(pid(child)?), options)
    })?;
    let (child, status) =
        ended.map_or((0, 0), |(child, status)| (child.as_raw_nonzero().get(), status.as_raw()));
    Ok(pair(Value::int(child.into()), Value::int(status.into())))
}

pub(super) fn kill(target: i64, signal: i64) -> PyResult<()> {
    let target = pid(target)?;
    checked(match i32::try_from(signal).ok().and_then(Signal::from_named_raw) {
        Some(signal) => process::kill_process(target, signal),
        None if signal == 0 => process::test_kill_process(target),
        None => Err(Errno::INVAL),
    })?;
    check_interrupt()
}

pub(super) fn exit(status: i64) {
    std::process::exit(status as i32)
}
