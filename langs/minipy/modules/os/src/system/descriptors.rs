//! Open files and pipes, by their numbers in the process's own table. Streams and `posix` share these calls.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{IsTerminal, Seek, Write};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::path::Path;

use minipy_core::runtime::embedded;
use minipy_core::runtime::errors::{PyResult, memory_error};
use rustix::fs::{ABS, CWD, MemfdFlags, Mode, OFlags, SeekFrom, Stat};
use rustix::io::{Errno, FdFlags};

use crate::system::{blocking, checked, persisting, retrying};

/// A negative number becomes one that the system refuses with `EBADF`.
pub(crate) fn file(number: impl Into<i64>) -> BorrowedFd<'static> {
    minipy_sys::borrow(number.into()).unwrap_or(ABS)
}

/// Hands a descriptor to the program, which must close it.
pub(crate) fn adopt(descriptor: impl IntoRawFd) -> i64 {
    descriptor.into_raw_fd().into()
}

pub fn open_path(path: &OsStr, flags: OFlags, mode: u32) -> PyResult<i64> {
    open_in(CWD, path, flags, mode)
}

/// To this, the embedded library is a folder that cannot be written.
pub(crate) fn open_in(folder: BorrowedFd, path: &OsStr, flags: OFlags, mode: u32) -> PyResult<i64> {
    match embedded::contents(Path::new(path)) {
        Some(_) if flags.intersects(OFlags::WRONLY | OFlags::RDWR) => checked(Err(Errno::ROFS)),
        Some(contents) => {
            let mut copy =
                File::from(persisting(|| rustix::fs::memfd_create("library", MemfdFlags::CLOEXEC))?);
            checked(copy.write_all(contents).and_then(|()| copy.rewind()))?;
            Ok(adopt(copy))
        }
        None => {
            let (flags, mode) = (flags | OFlags::CLOEXEC, Mode::from_bits_truncate(mode));
            retrying(|| rustix::fs::openat(folder, path, flags, mode)).map(adopt)
        }
    }
}

pub fn close(number: i64) -> PyResult<()> {
    checked(blocking(|| minipy_sys::close(number)))
}

pub(crate) fn status_flags(number: impl Into<i64>) -> PyResult<OFlags> {
    checked(rustix::fs::fcntl_getfl(file(number)))
}

pub fn is_writable(number: i64) -> bool {
    status_flags(number).is_ok_and(|flags| flags.intersects(OFlags::ACCMODE))
}

pub(crate) fn is_blocking(number: i32) -> PyResult<bool> {
    Ok(!status_flags(number)?.contains(OFlags::NONBLOCK))
}

pub(crate) fn set_blocking(number: i32, is_blocking: bool) -> PyResult<()> {
    checked(rustix::io::ioctl_fionbio(file(number), !is_blocking))
}

pub fn set_inheritable(number: i64, is_inheritable: bool) -> PyResult<()> {
    let flags = if is_inheritable { FdFlags::empty() } else { FdFlags::CLOEXEC };
    checked(rustix::io::fcntl_setfd(file(number), flags))
}

/// Appends what one call gives, and counts it.
pub fn read_onto(number: i64, data: &mut Vec<u8>, limit: usize) -> PyResult<usize> {
    data.try_reserve(limit).map_err(|_| memory_error())?;
    retrying(|| minipy_sys::read_onto(file(number), data, limit))
}

/// A handler runs in the middle of this only if its signal breaks off the call.
pub fn write_from(number: i64, data: &[u8]) -> PyResult<usize> {
    persisting(|| rustix::io::write(file(number), data))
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
    Ok(persisting(|| rustix::fs::seek(file(number), target))? as i64)
}

pub fn truncate(number: i64, length: i64) -> PyResult<()> {
    persisting(|| nix::unistd::ftruncate(file(number), length))
}

pub fn status_of(number: i64) -> PyResult<Stat> {
    persisting(|| rustix::fs::fstat(file(number)))
}

pub fn is_terminal(number: i64) -> bool {
    file(number).is_terminal()
}
