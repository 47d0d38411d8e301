//! Descriptors by number.
//!
//! Rust has each descriptor owned by one value. A Python program owns the process's whole table instead, and may use,
//! close or replace any number. That is sound here because the VM keeps no descriptor of its own while guest code
//! runs and maps none into memory, so a wrong number gives `EBADF` or the wrong file, as it does in C.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};

fn raw(number: i64) -> io::Result<RawFd> {
    match RawFd::try_from(number) {
        Ok(raw @ 0..) => Ok(raw),
        _ => Err(io::Error::from_raw_os_error(libc::EBADF)),
    }
}

fn checked(status: libc::c_int) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Names a descriptor for a system call, which fails with `EBADF` if it is not open.
pub fn borrow(number: i64) -> io::Result<BorrowedFd<'static>> {
    // SAFETY: the number is not -1, and the module's comment says why it need not be open.
    raw(number).map(|raw| unsafe { BorrowedFd::borrow_raw(raw) })
}

/// Closes a descriptor and, unlike dropping one, gives the error of a write that the system had put off.
pub fn close(number: i64) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and no Rust value owns the descriptor.
    checked(unsafe { libc::close(raw(number)?) })
}

/// Makes `target` an inheritable copy of `source`, closing what it stood for in the same step.
pub fn duplicate_to(source: i64, target: i64) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and no Rust value owns the target.
    checked(unsafe { libc::dup2(raw(source)?, raw(target)?) })
}

/// Appends what one `read` of up to `limit` bytes gives, without zeroing the room first. Gives their count.
pub fn read_onto(descriptor: BorrowedFd, data: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    data.try_reserve(limit).map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
    let room = &mut data.spare_capacity_mut()[..limit];
    // SAFETY: the system writes at most `limit` bytes, for which there is room.
    let count = unsafe { libc::read(descriptor.as_raw_fd(), room.as_mut_ptr().cast(), limit) };
    let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
    // SAFETY: the system has initialised that many bytes.
    unsafe { data.set_len(data.len() + count) };
    Ok(count)
}
