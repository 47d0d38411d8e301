//! Shared libraries, and `errno`.

use std::ffi::{CStr, c_void};

use nix::errno::Errno;

fn last_error() -> String {
    // SAFETY: the call gives null or a string of this thread's, which is copied at once.
    let message = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text)) };
    message.map_or("the symbol's address is null".into(), |text| text.to_string_lossy().into_owned())
}

fn found(address: *mut c_void) -> Result<u64, String> {
    if address.is_null() { Err(last_error()) } else { Ok(address as u64) }
}

/// The handle of a library, or of the program itself. All its symbols are bound at once.
///
/// # Safety
/// The library's initialisers do no harm.
pub unsafe fn open(name: Option<&CStr>, flags: i32) -> Result<u64, String> {
    // SAFETY: the caller promises it.
    found(unsafe { libc::dlopen(name.map_or(std::ptr::null(), CStr::as_ptr), flags | libc::RTLD_NOW) })
}

/// # Safety
/// The handle is open.
pub unsafe fn symbol(library: u64, name: &CStr) -> Result<u64, String> {
    // SAFETY: the caller promises it.
    found(unsafe { libc::dlsym(library as *mut c_void, name.as_ptr()) })
}

/// # Safety
/// The handle is open, and nothing of the library will be used again.
pub unsafe fn close(library: u64) -> Result<(), String> {
    // SAFETY: the caller promises it.
    if unsafe { libc::dlclose(library as *mut c_void) } == 0 { Ok(()) } else { Err(last_error()) }
}

/// Sets the calling thread's `errno`, and gives what it was.
#[inline]
pub fn replace_errno(code: i32) -> i32 {
    let previous = Errno::last_raw();
    Errno::set_raw(code);
    previous
}
