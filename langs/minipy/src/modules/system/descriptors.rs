//! Open files and pipes, by number.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{IsTerminal, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FlockOperation, MemfdFlags, Mode, OFlags, SeekFrom};
use rustix::io::{Errno, FdFlags};
use rustix::process::{PidfdFlags, PidfdGetfdFlags};
use rustix::stdio;

use super::{checked, list_of, numbers, os_string, retrying, status_numbers};
use crate::buffers::BytesLike;
use crate::prelude::*;
use crate::text::new_bytes;

/// The most that one `read` gives, however much is asked for.
pub(super) const MAX_READ: i64 = 16 << 20;

#[derive(Clone)]
pub(super) enum Descriptor {
    Standard(BorrowedFd<'static>),
    Owned(Rc<OwnedFd>),
}

impl AsFd for Descriptor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Descriptor::Standard(borrowed) => *borrowed,
            Descriptor::Owned(owned) => owned.as_fd(),
        }
    }
}

thread_local! {
    static OPEN: RefCell<BTreeMap<i64, Descriptor>> = RefCell::new((0..3).filter_map(|number| Some((number, standard(number)?))).collect());
}

fn standard(number: i64) -> Option<Descriptor> {
    [stdio::stdin(), stdio::stdout(), stdio::stderr()].get(number as usize).copied().map(Descriptor::Standard)
}

pub(super) fn file(number: i64) -> PyResult<Descriptor> {
    let known = OPEN.with_borrow(|open| open.get(&number).cloned());
    checked(known.or_else(|| inherited(number)).ok_or(Errno::BADF))
}

/// A copy of a descriptor that the parent process left open. Safe Rust cannot name the original.
fn inherited(number: i64) -> Option<Descriptor> {
    let raw = i32::try_from(number).ok().filter(|&raw| raw > 2)?;
    std::fs::symlink_metadata(format!("/proc/self/fd/{raw}")).ok()?;
    let process = rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty()).ok()?;
    let copy = rustix::process::pidfd_getfd(process, raw, PidfdGetfdFlags::empty()).ok()?;
    Some(Descriptor::Owned(Rc::new(copy)))
}

pub(super) fn adopt(descriptor: impl Into<OwnedFd>) -> i64 {
    let owned = descriptor.into();
    let number = owned.as_raw_fd().into();
    OPEN.with_borrow_mut(|open| open.insert(number, Descriptor::Owned(Rc::new(owned))));
    number
}

pub(super) fn open(path: Value, flags: i64, mode: i64) -> PyResult<i64> {
    let (path, flags) = (os_string(path)?, OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC);
    match embedded::contents(Path::new(&path)) {
        Some(_) if flags.intersects(OFlags::WRONLY | OFlags::RDWR) => checked(Err(Errno::ROFS)),
        Some(contents) => {
            let mut copy = File::from(checked(rustix::fs::memfd_create("library", MemfdFlags::CLOEXEC))?);
            checked(copy.write_all(contents).and_then(|()| copy.rewind()))?;
            Ok(adopt(copy))
        }
        None => retrying(|| rustix::fs::open(&path, flags, Mode::from_bits_truncate(mode as u32))).map(adopt),
    }
}

/// Those whose values differ between processors: `O_DIRECTORY` and `O_NOFOLLOW`.
pub(super) fn open_flags() -> Value {
    numbers([OFlags::DIRECTORY, OFlags::NOFOLLOW].map(|flag| flag.bits().into()))
}

pub(super) fn close(number: i64) -> PyResult<()> {
    file(number)?;
    // Rust counts on the standard three being open, so they only let go of what they stood for.
    if standard(number).is_some() {
        replace_standard(number, checked(File::open("/dev/null"))?)?;
    }
    OPEN.with_borrow_mut(|open| open.remove(&number));
    Ok(())
}

fn replace_standard(number: i64, source: impl AsFd) -> PyResult<()> {
    checked(match number {
        0 => stdio::dup2_stdin(source),
        1 => stdio::dup2_stdout(source),
        _ => stdio::dup2_stderr(source),
    })
}

pub(super) fn duplicate(number: i64) -> PyResult<i64> {
    checked(file(number)?.as_fd().try_clone_to_owned()).map(adopt)
}

pub(super) fn duplicate_to(number: i64, target: i64) -> PyResult<()> {
    let source = file(number)?;
    if let Some(descriptor) = standard(target) {
        replace_standard(target, source)?;
        OPEN.with_borrow_mut(|open| open.insert(target, descriptor));
    } else if number != target {
        let raw = checked(i32::try_from(target).ok().filter(|&raw| raw > 0).ok_or(Errno::BADF))?;
        OPEN.with_borrow_mut(|open| open.remove(&target));
        let copy = checked(rustix::io::fcntl_dupfd_cloexec(source, raw))?;
        checked(if copy.as_raw_fd() == raw { Ok(adopt(copy)) } else { Err(Errno::BUSY) })?;
    }
    Ok(())
}

pub(super) fn is_inheritable(number: i64) -> PyResult<bool> {
    Ok(!checked(rustix::io::fcntl_getfd(file(number)?))?.contains(FdFlags::CLOEXEC))
}

pub(super) fn set_inheritable(number: i64, is_inheritable: bool) -> PyResult<()> {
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
    let operation = match operation {
        1 => FlockOperation::LockShared,
        2 => FlockOperation::LockExclusive,
        5 => FlockOperation::NonBlockingLockShared,
        6 => FlockOperation::NonBlockingLockExclusive,
        8 | 12 => FlockOperation::Unlock,
        _ => return checked(Err(Errno::INVAL)),
    };
    let (file, lock) =
        (file(number)?, if is_by_process { rustix::fs::fcntl_lock } else { rustix::fs::flock });
    retrying(|| lock(&file, operation))
}

pub(super) fn pipe() -> PyResult {
    let (reader, writer) = checked(std::io::pipe())?;
    Ok(pair(Value::int(adopt(reader)), Value::int(adopt(writer))))
}

pub(super) fn read(number: i64, length: i64) -> PyResult {
    let length = checked(usize::try_from(length.min(MAX_READ)).or(Err(Errno::INVAL)))?;
    let (file, mut data) = (file(number)?, Vec::with_capacity(length));
    retrying(|| {
        rustix::io::read(&file, &mut data.spare_capacity_mut()[..length]).map(|(data, _)| new_bytes(data))
    })
}

pub(super) fn write(number: i64, data: BytesLike) -> PyResult<usize> {
    let file = file(number)?;
    retrying(|| rustix::io::write(&file, &data))
}

pub(super) fn seek(number: i64, position: i64, whence: i64) -> PyResult<i64> {
    let target = match whence {
        0 => SeekFrom::Start(position as u64),
        1 => SeekFrom::Current(position),
        2 => SeekFrom::End(position),
        _ => return checked(Err(Errno::INVAL)),
    };
    Ok(checked(rustix::fs::seek(file(number)?, target))? as i64)
}

pub(super) fn truncate(number: i64, length: i64) -> PyResult<()> {
    checked(rustix::fs::ftruncate(file(number)?, length as u64))
}

pub(super) fn synchronise(number: i64) -> PyResult<()> {
    checked(rustix::fs::fsync(file(number)?))
}

pub(super) fn status(number: i64) -> PyResult {
    checked(rustix::fs::fstat(file(number)?)).map(|status| status_numbers(&status))
}

pub(super) fn set_mode(number: i64, mode: i64) -> PyResult<()> {
    checked(rustix::fs::fchmod(file(number)?, Mode::from_bits_truncate(mode as u32)))
}

pub(super) fn terminal_size(number: i64) -> PyResult {
    let size = checked(rustix::termios::tcgetwinsize(file(number)?))?;
    Ok(numbers([size.ws_col, size.ws_row].map(i64::from)))
}

pub(super) fn is_terminal(number: i64) -> bool {
    file(number).is_ok_and(|file| file.as_fd().is_terminal())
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
    retrying(|| {
        let left = timeout.and_then(|length| Timespec::try_from(length.saturating_sub(start.elapsed())).ok());
        rustix::event::poll(&mut polled, left.as_ref())
    })?;
    Ok(list_of(polled, |each| Value::int(each.revents().bits().into())))
}
