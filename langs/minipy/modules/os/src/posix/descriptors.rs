//! Making, copying, closing and adjusting descriptors.

use std::os::fd::BorrowedFd;

use minipy_core::function;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources::{self, Subject};
use minipy_core::runtime::values::pair;
use minipy_sys::numeric;
use rustix::fs::MemfdFlags;
use rustix::io::FdFlags;
use rustix::pipe::{PipeFlags, pipe_with};
use tracewright::Value;

use crate::arguments::{Descriptor, Int, Usually};
use crate::fcntl::locking;
use crate::path::Name;
use crate::system::descriptors::{self, adopt, file};
use crate::system::{blocking, checked, persisting};
use crate::tables::{int, looking};

pub(super) const MEMBERS: &[Member] = &[
    looking!("close(fd)", |Int(fd): Int| {
        resources::before_writing_elsewhere();
        descriptors::close(fd.into())
    }),
    looking!("closerange(fd_low, fd_high, /)", |Int(low): Int, Int(high): Int| {
        resources::before_naming();
        blocking(|| minipy_sys::close_range(low.max(0), high.saturating_sub(1)));
    }),
    looking!("dup(fd, /)", duplicate),
    looking!("dup2(fd, fd2, inheritable=)", duplicate_to),
    looking!("pipe()", || pipe(Int(libc::O_CLOEXEC))),
    looking!("pipe2(flags, /)", pipe),
    looking!("memfd_create(name, flags=)", |Name(name), Int(flags): Int<{ libc::MFD_CLOEXEC as i32 }>| {
        persisting(|| rustix::fs::memfd_create(&name, MemfdFlags::from_bits_retain(flags as u32))).map(adopt)
    }),
    function!("get_inheritable(fd, /)", |Int(fd): Int| {
        checked(rustix::io::fcntl_getfd(file(fd))).map(|flags| !flags.contains(FdFlags::CLOEXEC))
    }),
    function!("set_inheritable(fd, inheritable, /)", |Int(fd): Int, Int(inherits): Int| {
        descriptors::set_inheritable(fd.into(), inherits != 0)
    }),
    function!("get_blocking(fd, /)", |Int(fd): Int| descriptors::is_blocking(fd)),
    function!("set_blocking(fd, blocking, /)", |Int(fd): Int, blocks| descriptors::set_blocking(fd, blocks)),
    looking!("lseek(fd, position, whence, /)", |Int(fd): Int, position, Int(whence): Int| {
        descriptors::seek(examined(fd).into(), position, whence.into())
    }),
    looking!("ftruncate(fd, length, /)", |Int(fd): Int, length| descriptors::truncate(
        examined(fd).into(),
        length
    )),
    looking!("fsync(fd)", |Descriptor(fd)| flush(fd, rustix::fs::fsync)),
    looking!("fdatasync(fd)", |Descriptor(fd)| flush(fd, rustix::fs::fdatasync)),
    looking!("sync()", || {
        resources::before_rousing();
        blocking(rustix::fs::sync);
    }),
    looking!("posix_fallocate(fd, offset, length, /)", |Int(fd): Int, offset, length| {
        examined(fd);
        persisting(|| numeric::posix_fallocate(fd, offset, length))
    }),
    function!(
        "posix_fadvise(fd, offset, length, advice, /)",
        |Int(fd): Int, offset, length, Int(advice): Int| {
            persisting(|| numeric::posix_fadvise(fd, offset, length, advice))
        }
    ),
    looking!("lockf(fd, command, length, /)", lock),
];

/// Before a call that shows or changes what a file holds.
pub(super) fn examined(number: i32) -> i32 {
    Subject::of(number.into()).before_examining();
    number
}

fn flush(number: i32, call: fn(BorrowedFd<'static>) -> rustix::io::Result<()>) -> PyResult<()> {
    let file = file(examined(number));
    persisting(|| call(file))
}

pub(crate) fn duplicate(Int(number): Int) -> PyResult<i64> {
    resources::before_duplicating();
    persisting(|| rustix::io::fcntl_dupfd_cloexec(file(number), 0)).map(adopt)
}

/// Dropped files are flushed first: output that one holds for `target` must go to the file that `target` names before
/// the call.
fn duplicate_to(Int(source): Int, Int(target): Int, Usually(inherits): Usually) -> PyResult {
    resources::before_duplicating();
    persisting(|| match inherits {
        true => minipy_sys::duplicate_to(source.into(), target.into()),
        false => numeric::dup3(source, target, libc::O_CLOEXEC),
    })?;
    Ok(int(target))
}

fn pipe(Int(flags): Int) -> PyResult<Value> {
    let (reader, writer) = persisting(|| pipe_with(PipeFlags::from_bits_retain(flags as u32)))?;
    Ok(pair(int(adopt(reader)), int(adopt(writer))))
}

fn lock(Int(number): Int, Int(command): Int, length: i64) -> PyResult<()> {
    locking(number, matches!(command, libc::F_LOCK | libc::F_TLOCK), command == libc::F_LOCK, |waits| {
        numeric::lockf(
            number,
            if command == libc::F_LOCK && !waits { libc::F_TLOCK } else { command },
            length,
        )
    })
}
