//! C's conventions for results, strings and lists.

use std::ffi::{CStr, CString, c_char, c_int};
use std::time::Duration;
use std::{io, ptr};

use nix::errno::Errno;

/// The result of a call that fails by giving a negative number.
pub(crate) fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub(crate) fn done(status: c_int) -> io::Result<()> {
    checked(status).map(drop)
}

/// The result of a call that gives its error's number.
pub(crate) fn from_code(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// Makes a call that may give `suspect` when it succeeds too, so that only `errno` tells.
pub(crate) fn by_errno<T: PartialEq>(suspect: T, call: impl FnOnce() -> T) -> io::Result<T> {
    Errno::clear();
    let result = call();
    if result == suspect && Errno::last_raw() != 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub(crate) fn pointer_or_null<T>(value: &Option<T>) -> *const T {
    value.as_ref().map_or(ptr::null(), ptr::from_ref)
}

pub(crate) fn text_or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(ptr::null(), CStr::as_ptr)
}

/// The strings as C takes a list of them, with a null after the last.
pub(crate) fn pointers_to(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

/// # Safety
/// `text` is null, or a C string.
pub(crate) unsafe fn copy_of(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// # Safety
/// `list` is null, or an array that ends with a null.
pub(crate) unsafe fn items_of(list: *mut *mut c_char) -> Vec<*mut c_char> {
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: the reading stops at the null.
    (0..).map(|at| unsafe { list.add(at).read_unaligned() }).take_while(|item| !item.is_null()).collect()
}

/// # Safety
/// `list` is null, or an array of C strings that ends with a null.
pub(crate) unsafe fn copies_of(list: *mut *mut c_char) -> Vec<Vec<u8>> {
    // SAFETY: the caller promises it.
    unsafe { items_of(list).into_iter().filter_map(|text| copy_of(text)).collect() }
}

pub(crate) fn to_timespec(time: Duration) -> libc::timespec {
    libc::timespec { tv_sec: time.as_secs().min(i64::MAX as u64) as i64, tv_nsec: time.subsec_nanos().into() }
}

pub(crate) fn from_timeval(time: libc::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}
