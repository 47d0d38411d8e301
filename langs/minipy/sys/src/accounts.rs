//! The databases of users and groups. `nix` cannot list them, and loses the bytes of a name that is not UTF-8.

use std::ffi::CStr;
use std::io;
use std::sync::{Mutex, PoisonError};

use crate::status::{copies_of, copy_of};

/// Makes a call whose answer lies in the C library's own memory, and copies that, with no other such call between.
pub(crate) fn alone<T>(call: impl FnOnce() -> T) -> T {
    static LOCK: Mutex<()> = Mutex::new(());
    let _held = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    call()
}

/// Which entries are wanted.
#[derive(Clone, Copy)]
pub enum Query<'a> {
    /// The one with this number.
    Number(u32),
    /// The one with this name.
    Name(&'a CStr),
    /// Every one.
    All,
}

/// An entry of `/etc/passwd`, or of what stands for it.
pub struct User {
    /// The name and the password.
    pub login: [Option<Vec<u8>>; 2],
    /// The numbers of the user and of their group.
    pub numbers: [u32; 2],
    /// The full name, the home folder and the shell.
    pub details: [Option<Vec<u8>>; 3],
}

/// An entry of `/etc/group`, or of what stands for it.
pub struct Group {
    /// The name and the password.
    pub login: [Option<Vec<u8>>; 2],
    /// The group's number.
    pub number: u32,
    /// The names of the users.
    pub members: Vec<Vec<u8>>,
}

/// The users that match.
pub fn users(query: Query) -> Vec<User> {
    // SAFETY: each call gives null or a whole entry, which is copied before the next call.
    alone(|| unsafe {
        let copy = |entry: *mut libc::passwd| {
            entry.as_ref().map(|entry| User {
                login: [entry.pw_name, entry.pw_passwd].map(|text| copy_of(text)),
                numbers: [entry.pw_uid, entry.pw_gid],
                details: [entry.pw_gecos, entry.pw_dir, entry.pw_shell].map(|text| copy_of(text)),
            })
        };
        match query {
            Query::Number(number) => Vec::from_iter(copy(libc::getpwuid(number))),
            Query::Name(name) => Vec::from_iter(copy(libc::getpwnam(name.as_ptr()))),
            Query::All => {
                libc::setpwent();
                let all = std::iter::from_fn(|| copy(libc::getpwent())).collect();
                libc::endpwent();
                all
            }
        }
    })
}

/// The groups that match.
pub fn groups(query: Query) -> Vec<Group> {
    // SAFETY: each call gives null or a whole entry, which is copied before the next call.
    alone(|| unsafe {
        let copy = |entry: *mut libc::group| {
            entry.as_ref().map(|entry| Group {
                login: [entry.gr_name, entry.gr_passwd].map(|text| copy_of(text)),
                number: entry.gr_gid,
                members: copies_of(entry.gr_mem),
            })
        };
        match query {
            Query::Number(number) => Vec::from_iter(copy(libc::getgrgid(number))),
            Query::Name(name) => Vec::from_iter(copy(libc::getgrnam(name.as_ptr()))),
            Query::All => {
                libc::setgrent();
                let all = std::iter::from_fn(|| copy(libc::getgrent())).collect();
                libc::endgrent();
                all
            }
        }
    })
}

/// The name of the user who is logged in at the controlling terminal.
pub fn login_name() -> io::Result<Vec<u8>> {
    // SAFETY: the call gives null or a string, which is copied at once.
    alone(|| unsafe { copy_of(libc::getlogin()) }.ok_or_else(io::Error::last_os_error))
}
