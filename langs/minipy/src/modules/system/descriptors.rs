//! Open files and pipes, by number.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::IsTerminal;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::rc::Rc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags, SeekFrom};
use rustix::io::Errno;

use super::{checked, list_of, numbers, os_string, status_numbers};
use crate::prelude::*;
use crate::text::{new_bytes, to_bytes};

/// The most that one `read` gives, however much is asked for.
const MAX_READ: i64 = 16 << 20;

thread_local! {
    static OPEN: RefCell<BTreeMap<i64, Rc<File>>> = {
        let (input, output, errors) = (std::io::stdin(), std::io::stdout(), std::io::stderr());
        let copies = [input.as_fd(), output.as_fd(), errors.as_fd()].map(|each| each.try_clone_to_owned());
        RefCell::new((0..).zip(copies).filter_map(|(number, copy)| Some((number, Rc::new(copy.ok()?.into())))).collect())
    };
}

pub(super) fn file(number: i64) -> PyResult<Rc<File>> {
    checked(OPEN.with_borrow(|open| open.get(&number).cloned().ok_or(Errno::BADF)))
}

fn adopt(descriptor: impl Into<OwnedFd>) -> i64 {
    let file = File::from(descriptor.into());
    let number = file.as_raw_fd().into();
    OPEN.with_borrow_mut(|open| open.insert(number, Rc::new(file)));
    number
}

pub(super) fn open(path: Value, flags: i64, mode: i64) -> PyResult<i64> {
    let flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
    checked(rustix::fs::open(os_string(path)?, flags, Mode::from_bits_truncate(mode as u32))).map(adopt)
}

/// Those whose values differ between processors: `O_DIRECTORY` and `O_NOFOLLOW`.
pub(super) fn open_flags() -> Value {
    numbers([OFlags::DIRECTORY, OFlags::NOFOLLOW].map(|flag| flag.bits().into()))
}

pub(super) fn close(number: i64) -> PyResult<()> {
    checked(OPEN.with_borrow_mut(|open| open.remove(&number).map(drop).ok_or(Errno::BADF)))
}

pub(super) fn duplicate(number: i64) -> PyResult<i64> {
    checked(file(number)?.try_clone()).map(adopt)
}

pub(super) fn pipe() -> PyResult {
    let (reader, writer) = checked(std::io::pipe())?;
    Ok(pair(Value::int(adopt(reader)), Value::int(adopt(writer))))
}

pub(super) fn read(number: i64, length: i64) -> PyResult {
    let mut data = vec![0; checked(usize::try_from(length.min(MAX_READ)).or(Err(Errno::INVAL)))?];
    let count = checked(rustix::io::read(file(number)?, &mut data[..]))?;
    Ok(new_bytes(&data[..count]))
}

pub(super) fn write(number: i64, data: Value) -> PyResult<usize> {
    checked(rustix::io::write(file(number)?, to_bytes(data)?.as_bytes()))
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
    checked(file(number)?.sync_all())
}

pub(super) fn status(number: i64) -> PyResult {
    Ok(status_numbers(&checked(file(number)?.metadata())?))
}

pub(super) fn is_terminal(number: i64) -> bool {
    file(number).is_ok_and(|file| file.is_terminal())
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
    let timeout =
        Duration::try_from_secs_f64(seconds).ok().and_then(|length| Timespec::try_from(length).ok());
    checked(rustix::event::poll(&mut polled, timeout.as_ref()))?;
    Ok(list_of(polled, |each| Value::int(each.revents().bits().into())))
}
