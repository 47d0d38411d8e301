//! SQL's values.

use std::ffi::{CStr, c_char, c_int};

use libsqlite3_sys as ffi;

/// A value on its way to or from SQLite.
#[derive(Clone, Copy)]
pub enum Datum<'a> {
    /// `NULL`.
    Null,
    /// An `INTEGER`.
    Integer(i64),
    /// A `REAL`.
    Real(f64),
    /// A `TEXT`, which SQLite does not check to be UTF-8.
    Text(&'a [u8]),
    /// A `BLOB`.
    Blob(&'a [u8]),
}

/// # Safety
/// `start` is null, or has `length` bytes that stay for `'a`.
pub(crate) unsafe fn bytes<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller promises it.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

/// # Safety
/// `start` is null, or is a C string that stays for `'a`.
pub(crate) unsafe fn string<'a>(start: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller promises it.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes())
}

/// A number is given as its text if `wants_bytes`. There is none if memory runs out.
///
/// # Safety
/// The value stays, and is not read in any other way, for `'a`.
#[inline]
pub(crate) unsafe fn read<'a>(value: *mut ffi::sqlite3_value, wants_bytes: bool) -> Option<Datum<'a>> {
    // SAFETY: the caller promises it. The length is asked for after the conversion that may change it.
    unsafe {
        let contents = |start: *const u8| {
            let length: c_int = ffi::sqlite3_value_bytes(value);
            (length == 0 || !start.is_null()).then(|| bytes(start, length as usize))
        };
        Some(match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_NULL => Datum::Null,
            ffi::SQLITE_INTEGER if !wants_bytes => Datum::Integer(ffi::sqlite3_value_int64(value)),
            ffi::SQLITE_FLOAT if !wants_bytes => Datum::Real(ffi::sqlite3_value_double(value)),
            ffi::SQLITE_BLOB => Datum::Blob(contents(ffi::sqlite3_value_blob(value).cast())?),
            _ => Datum::Text(contents(ffi::sqlite3_value_text(value))?),
        })
    }
}
