//! The system's log.

use std::ffi::{CStr, CString, c_int};
use std::sync::{Mutex, PoisonError};

use crate::status::text_or_null;

/// The library keeps a pointer to the name that messages start with.
static NAME: Mutex<Option<CString>> = Mutex::new(None);

/// Sets how messages are sent. With no name, they start with that of the program.
pub fn open(name: Option<CString>, options: c_int, facility: c_int) {
    let mut kept = NAME.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the library holds its own lock while it reads a name, and has let go of the old one once it is closed. The
    // new one is kept until then.
    unsafe {
        libc::closelog();
        libc::openlog(text_or_null(name.as_deref()), options, facility);
    }
    *kept = name;
}

/// Undoes [`open`].
pub fn close() {
    // SAFETY: it takes no arguments.
    unsafe { libc::closelog() }
}

/// Sends a message, unless the mask leaves out its priority.
pub fn send(priority: c_int, message: &CStr) {
    // SAFETY: the format takes one string.
    unsafe { libc::syslog(priority, c"%s".as_ptr(), message.as_ptr()) }
}

/// Sets which priorities are sent, unless the mask is zero, and gives the previous mask.
pub fn set_mask(mask: c_int) -> c_int {
    // SAFETY: it takes any number.
    unsafe { libc::setlogmask(mask) }
}
