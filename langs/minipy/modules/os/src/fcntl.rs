//! The module `fcntl`, and the taking of locks on files.

use std::io;

use minipy_core::buffers::access::{WritableBytes, bytes_of_buffer};
use minipy_core::error;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::try_index;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, unless_raised, value_error};
use minipy_core::runtime::resources::{self, Subject};
use minipy_core::runtime::values::{present, type_name};
use minipy_core::text::bytes::new_bytes;
use minipy_sys::control::{Command, lock_range};
use minipy_sys::numeric;
use tracewright::{Str, Value};

use crate::arguments::{Descriptor, Int, Usually, wide};
use crate::payload::{MOST, fill, outgoing};
use crate::system::{blocking, retrying};
use crate::tables::{constants, int, looking};

/// The longest argument that is not changed in place.
const LONGEST_COPY: usize = 1024;

pub(crate) const FCNTL: ModuleDef = ModuleDef {
    name: "fcntl",
    members: &[
        looking!("fcntl(fd, cmd, arg=, /)", control_file),
        looking!("ioctl(fd, request, arg=, mutate_flag=, /)", control_device),
        looking!("flock(fd, operation, /)", lock_file),
        looking!("lockf(fd, cmd, len=, start=, whence=, /)", lock_part),
        constants! {
            LOCK_SH LOCK_EX LOCK_NB LOCK_UN FD_CLOEXEC F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK
            F_SETLK F_SETLKW F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW F_RDLCK F_WRLCK F_UNLCK F_GETOWN F_SETOWN F_SETLEASE
            F_GETLEASE F_NOTIFY F_SETPIPE_SZ F_GETPIPE_SZ F_ADD_SEALS F_GET_SEALS F_SEAL_SEAL F_SEAL_SHRINK F_SEAL_GROW
            F_SEAL_WRITE F_SEAL_FUTURE_WRITE FICLONE FICLONERANGE;
            F_GETLK64 = libc::F_GETLK, F_SETLK64 = libc::F_SETLK, F_SETLKW64 = libc::F_SETLKW, FASYNC = libc::O_ASYNC,
            F_EXLCK = 4, F_SHLCK = 8, F_SETSIG = 10, F_GETSIG = 11, F_SETOWN_EX = 15, F_GETOWN_EX = 16,
            F_OWNER_TID = 0, F_OWNER_PID = 1, F_OWNER_PGRP = 2,
            LOCK_MAND = 32, LOCK_READ = 64, LOCK_WRITE = 128, LOCK_RW = 192,
            DN_ACCESS = 1, DN_MODIFY = 2, DN_CREATE = 4, DN_DELETE = 8, DN_RENAME = 16, DN_ATTRIB = 32,
            DN_MULTISHOT = 1_u32 << 31,
        },
    ],
};

/// Gives a command whose argument is a number, or bytes that are copied.
fn give(function: &str, command: Command, number: i32, argument: Value) -> PyResult {
    let argument = present(argument).unwrap_or(Value::int(0));
    if let Some(argument) = try_index(argument)? {
        let argument = wide(argument)? as u32;
        return retrying(|| command.with_number(number, argument)).map(int);
    }
    let Some(bytes) =
        plain(argument).downcast::<Str>().map_or_else(|| bytes_of_buffer(argument), |it| Ok(Some(it)))?
    else {
        let found = type_name(argument);
        return Err(error!(
            TypeError,
            "{function}() argument 3 must be an integer, a bytes-like object, or a string, not {found}"
        ));
    };
    if bytes.len() > LONGEST_COPY {
        return Err(error!(ValueError, "{function} argument 3 is too long"));
    }
    let mut bytes = bytes.as_bytes().to_vec();
    retrying(|| command.with_bytes(number, &mut bytes)).map(|_| new_bytes(&bytes))
}

fn control_file(Descriptor(number): Descriptor, Int(command): Int, argument: Value) -> PyResult {
    let locks = matches!(command, libc::F_SETLK | libc::F_SETLKW | libc::F_OFD_SETLK | libc::F_OFD_SETLKW);
    if locks {
        resources::before_naming();
    }
    let result = give("fcntl", Command::File(command), number, argument)?;
    if locks {
        Subject::of(number.into()).after_locking();
    }
    Ok(result)
}

fn control_device(
    Descriptor(number): Descriptor,
    request: Value,
    argument: Value,
    Usually(mutates): Usually,
) -> PyResult {
    let command = Command::Device(wide(request)? as u64);
    let buffer = present(argument).filter(|_| mutates).map(WritableBytes::of).transpose();
    let Some(buffer) = unless_raised(Exc::TypeError, buffer)?.flatten() else {
        return give("ioctl", command, number, argument);
    };
    buffer.release()?;
    fill(argument, |length| {
        let mut bytes = outgoing(argument, || MOST)?.as_bytes().to_vec();
        bytes.truncate(length);
        let result = retrying(|| command.with_bytes(number, &mut bytes))?;
        Ok((bytes, int(result)))
    })
}

/// Takes a lock or gives it up, by means of `lock`, which is told whether it may wait.
pub(crate) fn locking(
    number: i32,
    takes: bool,
    waits: bool,
    lock: impl Fn(bool) -> io::Result<()> + Sync,
) -> PyResult<()> {
    // Dropped files are closed first. Their output must be written before the lock changes hands, and closing one
    // later would release a `lockf` on the same file.
    resources::before_naming();
    if blocking(|| lock(false)).is_err() {
        Subject::of(number.into()).after_contention(waits);
        retrying(|| lock(waits))?;
    }
    if takes {
        Subject::of(number.into()).after_locking();
    }
    Ok(())
}

fn lock_file(Descriptor(number): Descriptor, Int(operation): Int) -> PyResult<()> {
    locking(number, operation & libc::LOCK_UN == 0, operation & libc::LOCK_NB == 0, |waits| {
        numeric::flock(number, operation | if waits { 0 } else { libc::LOCK_NB })
    })
}

fn lock_part(
    Descriptor(number): Descriptor,
    Int(operation): Int,
    length: Option<i64>,
    start: Option<i64>,
    Int(whence): Int,
) -> PyResult<()> {
    let kind = match operation {
        libc::LOCK_UN => libc::F_UNLCK,
        _ if operation & libc::LOCK_SH != 0 => libc::F_RDLCK,
        _ if operation & libc::LOCK_EX != 0 => libc::F_WRLCK,
        _ => return Err(value_error("unrecognized lockf argument")),
    };
    let (l_start, l_len) = (start.unwrap_or(0), length.unwrap_or(0));
    let lock = libc::flock { l_type: kind as i16, l_whence: whence as i16, l_start, l_len, l_pid: 0 };
    locking(number, kind != libc::F_UNLCK, operation & libc::LOCK_NB == 0, |waits| {
        lock_range(number, &lock, waits)
    })
}
