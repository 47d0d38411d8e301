//! Commands for descriptors and terminals.
//!
//! `fcntl` and `ioctl` pass on whatever the program chooses. The room that they are given is larger than any command
//! fills, and a number is too small to be one of this process's addresses. A program that spells out an address
//! inside the bytes gets what it would in C, as it does by writing to `/proc/self/mem`.

use std::ffi::{CStr, c_int, c_long, c_ulong};
use std::{io, mem};

use crate::status::{by_errno, checked, done};

/// The most that the size in an `ioctl`'s number can be.
const MOST_FILLED: usize = 1 << 14;

/// Which call carries a command.
#[derive(Clone, Copy)]
pub enum Command {
    /// `fcntl`
    File(c_int),
    /// `ioctl`
    Device(c_ulong),
}

impl Command {
    /// # Safety
    /// If the command takes an address, `argument` is that of enough room, or of nothing.
    unsafe fn give(self, descriptor: c_int, argument: usize) -> io::Result<c_int> {
        // SAFETY: the caller promises it.
        by_errno(-1, || unsafe {
            match self {
                Command::File(command) => libc::fcntl(descriptor, command, argument),
                Command::Device(request) => libc::ioctl(descriptor, request as _, argument),
            }
        })
    }

    /// Gives the command with a number.
    pub fn with_number(self, descriptor: c_int, number: u32) -> io::Result<c_int> {
        // SAFETY: see the module's comment.
        unsafe { self.give(descriptor, number as usize) }
    }

    /// Gives the command with bytes, which it may change.
    pub fn with_bytes(self, descriptor: c_int, bytes: &mut [u8]) -> io::Result<c_int> {
        let mut room = Vec::new();
        room.try_reserve_exact(bytes.len() + MOST_FILLED)
            .map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
        room.extend_from_slice(bytes);
        room.resize(bytes.len() + MOST_FILLED, 0);
        // SAFETY: see the module's comment.
        let result = unsafe { self.give(descriptor, room.as_mut_ptr().expose_provenance()) }?;
        bytes.copy_from_slice(&room[..bytes.len()]);
        Ok(result)
    }
}

/// Locks or unlocks a part of a file for this process.
pub fn lock_range(descriptor: c_int, lock: &libc::flock, waits: bool) -> io::Result<()> {
    // SAFETY: these commands read one `flock`.
    done(unsafe { libc::fcntl(descriptor, if waits { libc::F_SETLKW } else { libc::F_SETLK }, lock) })
}

/// A terminal's settings, with every bit that the system gave.
pub struct Terminal(pub libc::termios);

impl Terminal {
    /// Reads the settings.
    pub fn of(descriptor: c_int) -> io::Result<Terminal> {
        // SAFETY: zeros are valid settings, which the call fills in.
        unsafe {
            let mut settings = mem::zeroed();
            done(libc::tcgetattr(descriptor, &mut settings)).and(Ok(Terminal(settings)))
        }
    }

    /// The speeds of input and of output.
    pub fn speeds(&self) -> [libc::speed_t; 2] {
        // SAFETY: the calls only read the settings.
        unsafe { [libc::cfgetispeed(&self.0), libc::cfgetospeed(&self.0)] }
    }

    /// Changes the speeds in these settings.
    pub fn set_speeds(&mut self, input: libc::speed_t, output: libc::speed_t) -> io::Result<()> {
        // SAFETY: the calls only change the settings.
        unsafe {
            done(libc::cfsetispeed(&mut self.0, input))
                .and_then(|()| done(libc::cfsetospeed(&mut self.0, output)))
        }
    }

    /// Gives the settings to a terminal.
    pub fn apply(&self, descriptor: c_int, when: c_int) -> io::Result<()> {
        // SAFETY: the call only reads the settings.
        done(unsafe { libc::tcsetattr(descriptor, when, &self.0) })
    }
}

/// A limit or an option of the file system that holds `path`, or -1 if there is none.
pub fn path_setting(path: &CStr, name: c_int) -> io::Result<c_long> {
    // SAFETY: the call only reads the path.
    by_errno(-1, || unsafe { libc::pathconf(path.as_ptr(), name) })
}

/// One of the system's settings that are text.
pub fn text_setting(name: c_int) -> io::Result<Option<Vec<u8>>> {
    let read = |room: &mut [u8]| {
        // SAFETY: the call writes no more than the room that is stated.
        by_errno(0, || unsafe { libc::confstr(name, room.as_mut_ptr().cast(), room.len()) })
    };
    let mut text = vec![0; read(&mut [])?];
    read(&mut text)?;
    Ok(text.pop().map(|_| text))
}

/// Changes a file's mode. `rustix` refuses `AT_SYMLINK_NOFOLLOW`, which the C library can obey.
pub fn change_mode(folder: c_int, path: &CStr, mode: u32, flags: c_int) -> io::Result<()> {
    // SAFETY: the call only reads the path.
    checked(unsafe { libc::fchmodat(folder, path.as_ptr(), mode, flags) }).map(drop)
}
