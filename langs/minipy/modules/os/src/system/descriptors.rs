//! Open files and pipes, by their numbers in the process's own table.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{IsTerminal, Seek, Write};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::path::Path;
use std::time::{Duration, Instant};

use minipy_core::buffers::access::BytesLike;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::embedded;
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::resources::{self, Subject};
use minipy_core::runtime::values::pair;
use minipy_core::text::bytes::new_bytes;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FlockOperation, MemfdFlags, Mode, OFlags, SeekFrom, Stat};
use rustix::io::{Errno, FdFlags};
use tracewright::Value;

use crate::system::{checked, list_of, numbers, os_string, persisting, retrying, status_numbers};

/// The most that one `read` gives, however much is asked for.
pub(super) const MAX_READ: i64 = 16 << 20;

pub(super) fn file(number: i64) -> PyResult<BorrowedFd<'static>> {
    checked(minipy_sys::borrow(number))
}

/// Hands a descriptor to the program, which must close it.
pub(super) fn adopt(descriptor: impl IntoRawFd) -> i64 {
    descriptor.into_raw_fd().into()
}

pub fn open_path(path: &OsStr, flags: OFlags, mode: u32) -> PyResult<i64> {
    match embedded::contents(Path::new(path)) {
        Some(_) if flags.intersects(OFlags::WRONLY | OFlags::RDWR) => checked(Err(Errno::ROFS)),
        Some(contents) => {
            let mut copy =
                File::from(persisting(|| rustix::fs::memfd_create("library", MemfdFlags::CLOEXEC))?);
            checked(copy.write_all(contents).and_then(|()| copy.rewind()))?;
            Ok(adopt(copy))
        }
        None => retrying(|| rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::from_bits_truncate(mode)))
            .map(adopt),
    }
}

pub(super) fn open(path: Value, flags: i64, mode: i64) -> PyResult<i64> {
    let (path, flags) = (os_string(path)?, OFlags::from_bits_retain(flags as u32));
    resources::before_opening(&path, flags.intersects(OFlags::WRONLY | OFlags::RDWR));
    let number = open_path(&path, flags, mode as u32)?;
    if flags.contains(OFlags::CREATE | OFlags::EXCL) {
        resources::after_making_name();
    }
    Ok(number)
}

/// Those whose values differ between processors: `O_DIRECTORY` and `O_NOFOLLOW`.
pub(super) fn open_flags() -> Value {
    numbers([OFlags::DIRECTORY, OFlags::NOFOLLOW].map(|flag| flag.bits().into()))
}

pub fn close(number: i64) -> PyResult<()> {
    checked(minipy_sys::close(number))
}

pub(super) fn duplicate(number: i64) -> PyResult<i64> {
    let file = file(number)?;
    resources::before_naming();
    persisting(|| rustix::io::fcntl_dupfd_cloexec(file, 0)).map(adopt)
}

/// Dropped files are flushed first: output that one holds for `target` must go to the file that `target` names before
/// the call.
pub(super) fn duplicate_to(number: i64, target: i64) -> PyResult<()> {
    resources::before_naming();
    checked(minipy_sys::duplicate_to(number, target))
}

pub fn is_writable(number: i64) -> bool {
    status_flags(number, None).is_ok_and(|flags| flags as u32 & OFlags::ACCMODE.bits() != 0)
}

pub(super) fn is_inheritable(number: i64) -> PyResult<bool> {
    Ok(!checked(rustix::io::fcntl_getfd(file(number)?))?.contains(FdFlags::CLOEXEC))
}

pub fn set_inheritable(number: i64, is_inheritable: bool) -> PyResult<()> {
    checked(rustix::io::fcntl_setfd(
        file(number)?,
        if is_inheritable { FdFlags::empty() } else { FdFlags::CLOEXEC },
    ))
}

/// Gives the flags that `F_GETFL` does, after setting them if they are given.
pub(super) fn status_flags(number: i64, flags: Option<i64>) -> PyResult<i64> {
    if let Some(flags) = flags {
        checked(rustix::fs::fcntl_setfl(file(number)?, OFlags::from_bits_retain(flags as u32)))?;
    }
    Ok(checked(rustix::fs::fcntl_getfl(file(number)?))?.bits().into())
}

/// Locks a whole file, as `lockf` does or else as `flock` does. `operation` is a sum of the `LOCK_` constants.
pub(super) fn lock(number: i64, operation: i64, is_by_process: bool) -> PyResult<()> {
    let (operation, attempt) = match operation {
        1 => (FlockOperation::LockShared, FlockOperation::NonBlockingLockShared),
        2 => (FlockOperation::LockExclusive, FlockOperation::NonBlockingLockExclusive),
        5 => (FlockOperation::NonBlockingLockShared, FlockOperation::NonBlockingLockShared),
        6 => (FlockOperation::NonBlockingLockExclusive, FlockOperation::NonBlockingLockExclusive),
        8 | 12 => (FlockOperation::Unlock, FlockOperation::Unlock),
        _ => return checked(Err(Errno::INVAL)),
    };
    let (file, lock) =
        (file(number)?, if is_by_process { rustix::fs::fcntl_lock } else { rustix::fs::flock });
    // Dropped files are closed first. Their output must be written before the lock changes hands, and closing one
    // later would release a `lockf` on the same file.
    resources::before_naming();
    if lock(file, attempt).is_err() {
        Subject::of(number).after_contention(operation != attempt);
        retrying(|| lock(file, operation))?;
    }
    if operation != FlockOperation::Unlock {
        Subject::of(number).after_locking();
    }
    Ok(())
}

pub(super) fn pipe() -> PyResult {
    let (reader, writer) = persisting(std::io::pipe)?;
    Ok(pair(Value::int(adopt(reader)), Value::int(adopt(writer))))
}

/// Appends what one call gives, and counts it.
pub fn read_onto(number: i64, data: &mut Vec<u8>, limit: usize) -> PyResult<usize> {
    let file = file(number)?;
    data.try_reserve(limit).map_err(|_| memory_error())?;
    retrying(|| minipy_sys::read_onto(file, data, limit))
}

pub(super) fn read(number: i64, length: i64) -> PyResult {
    let (length, mut data) =
        (checked(usize::try_from(length.min(MAX_READ)).or(Err(Errno::INVAL)))?, Vec::new());
    Subject::of(number).before_reading()?;
    read_onto(number, &mut data, length).map(|_| new_bytes(&data))
}

/// A handler runs in the middle of this only if its signal breaks off the call.
pub fn write_from(number: i64, data: &[u8]) -> PyResult<usize> {
    let file = file(number)?;
    persisting(|| rustix::io::write(file, data))
}

pub(super) fn write(number: i64, data: BytesLike) -> PyResult<usize> {
    Subject::of(number).before_writing()?;
    write_from(number, &data)
}

/// Makes a call that shows or changes what the file holds.
pub(super) fn examining<T>(number: i64, call: impl FnOnce() -> T) -> T {
    Subject::of(number).before_examining();
    call()
}

pub fn seek(number: i64, position: i64, whence: i64) -> PyResult<i64> {
    let target = match whence {
        0 => SeekFrom::Start(position as u64),
        1 => SeekFrom::Current(position),
        2 => SeekFrom::End(position),
        3 => SeekFrom::Data(position as u64),
        4 => SeekFrom::Hole(position as u64),
        _ => return checked(Err(Errno::INVAL)),
    };
    Ok(checked(rustix::fs::seek(file(number)?, target))? as i64)
}

pub fn truncate(number: i64, length: i64) -> PyResult<()> {
    checked(rustix::fs::ftruncate(file(number)?, length as u64))
}

pub(super) fn synchronise(number: i64) -> PyResult<()> {
    checked(rustix::fs::fsync(file(number)?))
}

pub fn status_of(number: i64) -> PyResult<Stat> {
    checked(rustix::fs::fstat(file(number)?))
}

pub(super) fn status(number: i64) -> PyResult {
    examining(number, || status_of(number)).map(|status| status_numbers(&status))
}

pub(super) fn set_mode(number: i64, mode: i64) -> PyResult<()> {
    checked(rustix::fs::fchmod(file(number)?, Mode::from_bits_truncate(mode as u32)))
}

pub(super) fn terminal_size(number: i64) -> PyResult {
    let size = checked(rustix::termios::tcgetwinsize(file(number)?))?;
    Ok(numbers([size.ws_col, size.ws_row].map(i64::from)))
}

pub fn is_terminal(number: i64) -> bool {
    minipy_sys::borrow(number).is_ok_and(|file| file.is_terminal())
}

pub(super) fn is_blocking(number: i64) -> PyResult<bool> {
    Ok(!checked(rustix::fs::fcntl_getfl(file(number)?))?.contains(OFlags::NONBLOCK))
}

pub(super) fn set_blocking(number: i64, is_blocking: bool) -> PyResult<()> {
    checked(rustix::io::ioctl_fionbio(file(number)?, !is_blocking))
}

/// The events that have happened for each pair of a descriptor and the events wanted. A negative timeout
/// waits for ever.
pub(super) fn poll(requests: Value, seconds: f64) -> PyResult {
    let mut wanted = Vec::new();
    for_each(requests, |request| {
        let [number, events] = [0, 1].map(|at| index(get_item(request, Value::int(at))?));
        wanted.push((file(number?)?, PollFlags::from_bits_truncate(events? as _)));
        Ok(())
    })?;
    let mut polled: Vec<PollFd> = wanted.iter().map(|(file, events)| PollFd::new(file, *events)).collect();
    let (start, timeout) = (Instant::now(), Duration::try_from_secs_f64(seconds).ok());
    resources::before_waiting(timeout, |time| {
        !matches!(
            rustix::event::poll(&mut polled, Timespec::try_from(time).ok().as_ref()),
            Ok(0) | Err(Errno::INTR)
        )
    })?;
    retrying(|| {
        let left = timeout.and_then(|length| Timespec::try_from(length.saturating_sub(start.elapsed())).ok());
        rustix::event::poll(&mut polled, left.as_ref())
    })?;
    Ok(list_of(polled, |each| Value::int(each.revents().bits().into())))
}
