//! Descriptors by number.
//!
//! Rust has each descriptor owned by one value. A Python program owns the process's whole table instead, and may use,
//! close or replace any number. That is sound here because the VM keeps no descriptor of its own while guest code
//! runs and maps none into memory, so a wrong number gives `EBADF` or the wrong file, as it does in C.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use rustix::fs::{Mode, OFlags, RawDir};

use crate::status::{checked, done, pointer_or_null, to_timespec};

fn raw(number: i64) -> io::Result<RawFd> {
    match RawFd::try_from(number) {
        Ok(raw @ 0..) => Ok(raw),
        _ => Err(io::Error::from_raw_os_error(libc::EBADF)),
    }
}

/// Names a descriptor for a system call, which fails with `EBADF` if it is not open.
pub fn borrow(number: i64) -> io::Result<BorrowedFd<'static>> {
    // SAFETY: the number is not -1, and the module's comment says why it need not be open.
    raw(number).map(|raw| unsafe { BorrowedFd::borrow_raw(raw) })
}

/// Closes a descriptor and, unlike dropping one, gives the error of a write that the system had put off.
pub fn close(number: i64) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and no Rust value owns the descriptor.
    done(unsafe { libc::close(raw(number)?) })
}

/// Makes `target` an inheritable copy of `source`, closing what it stood for in the same step.
pub fn duplicate_to(source: i64, target: i64) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and no Rust value owns the target.
    done(unsafe { libc::dup2(raw(source)?, raw(target)?) })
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

/// Closes whatever is open from `first` to `last`. It allocates nothing, so a child may call it before `exec`.
pub fn close_range(first: RawFd, last: RawFd) {
    // SAFETY: the call takes no pointer, and no Rust value owns the descriptors.
    if first > last || unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) } == 0 {
        return;
    }
    // Linux has had that call since 5.9. Closing what is not open does no harm.
    let Ok(folder) = rustix::fs::open(c"/proc/self/fd", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())
    else {
        let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(1 << 20);
        return (first.into()..=i64::from(last).min(limit as i64)).for_each(|number| _ = close(number));
    };
    let mut room = [MaybeUninit::uninit(); 1024];
    let mut entries = RawDir::new(&folder, &mut room);
    while let Some(Ok(entry)) = entries.next() {
        if let Ok(Ok(number)) = entry.file_name().to_str().map(str::parse::<RawFd>)
            && (first..=last).contains(&number)
            && number != folder.as_raw_fd()
        {
            _ = close(number.into());
        }
    }
}

/// Waits for any of the events, and counts the requests that have some. Unlike the crates' forms, it takes any
/// descriptor and any events.
pub fn poll(requests: &mut [libc::pollfd], timeout: Option<Duration>) -> io::Result<usize> {
    let (count, timeout) = (requests.len() as libc::nfds_t, timeout.map(to_timespec));
    // SAFETY: there are `count` requests, and the timeout outlives the call.
    let ready =
        unsafe { libc::ppoll(requests.as_mut_ptr(), count, pointer_or_null(&timeout), std::ptr::null()) };
    checked(ready).map(|ready| ready as usize)
}
