//! The C library's calendar: the local time zone, and dates as text.
//!
//! These calls read `TZ`, so they must not run while another thread changes the environment.

use std::ffi::CStr;
use std::io;
use std::mem::zeroed;

unsafe extern "C" {
    #[link_name = "tzset"]
    safe fn c_tzset();
}

/// C's `struct tm`, with C's conventions: years count from 1900, months and days of the year from 0, and Sunday is 0.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "tm(3type) describes the fields")]
pub struct Tm {
    pub year: i32,
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub weekday: i32,
    pub day_of_year: i32,
    pub is_dst: i32,
    pub offset: i64,
}

impl Tm {
    fn to_c(self) -> libc::tm {
        // SAFETY: zeros are a valid `tm`, whose zone is then null.
        let mut tm: libc::tm = unsafe { zeroed() };
        (tm.tm_year, tm.tm_mon, tm.tm_mday) = (self.year, self.month, self.day);
        (tm.tm_hour, tm.tm_min, tm.tm_sec) = (self.hour, self.minute, self.second);
        (tm.tm_wday, tm.tm_yday) = (self.weekday, self.day_of_year);
        (tm.tm_isdst, tm.tm_gmtoff) = (self.is_dst, self.offset);
        tm
    }
}

/// Makes [`split_time`] follow the present value of `TZ`.
pub fn tzset() {
    c_tzset();
}

/// `localtime_r` or `gmtime_r`. `then` gets the fields and the name of the zone.
pub fn split_time<R>(seconds: i64, is_local: bool, then: impl FnOnce(Tm, &[u8]) -> R) -> io::Result<R> {
    let split = if is_local { libc::localtime_r } else { libc::gmtime_r };
    let mut tm = Tm::default().to_c();
    // SAFETY: both pointers are to locals.
    if unsafe { split(&seconds, &mut tm) }.is_null() {
        return Err(io::Error::last_os_error());
    }
    // The name lasts only until the zone changes, which `then` may bring about.
    let (mut copy, mut length) = ([0; 256], 0);
    if !tm.tm_zone.is_null() {
        // SAFETY: the library has just set the pointer, to a C string.
        let name = unsafe { CStr::from_ptr(tm.tm_zone) }.to_bytes();
        length = name.len().min(copy.len());
        copy[..length].copy_from_slice(&name[..length]);
    }
    let fields = Tm {
        year: tm.tm_year,
        month: tm.tm_mon,
        day: tm.tm_mday,
        hour: tm.tm_hour,
        minute: tm.tm_min,
        second: tm.tm_sec,
        weekday: tm.tm_wday,
        day_of_year: tm.tm_yday,
        is_dst: tm.tm_isdst,
        offset: tm.tm_gmtoff,
    };
    Ok(then(fields, &copy[..length]))
}

/// The seconds since 1970 of a local time, unless that is out of range.
pub fn mktime(fields: Tm) -> Option<i64> {
    // -1 is also a time, so failure shows in a weekday that was not filled in.
    let mut tm = Tm { weekday: -1, ..fields }.to_c();
    // SAFETY: the pointer is to a local.
    let seconds = unsafe { libc::mktime(&mut tm) };
    (tm.tm_wday >= 0).then_some(seconds)
}

/// Writes the time into `room`, and gives the length of the text, which is zero if that does not fit.
///
/// # Panics
/// If the month, the weekday or the hour is out of range, as the library may use those to index its tables.
pub fn strftime(room: &mut [u8], format: &CStr, fields: Tm, zone: Option<&CStr>) -> usize {
    assert!(
        (0..12).contains(&fields.month) && (0..7).contains(&fields.weekday) && (0..24).contains(&fields.hour)
    );
    let mut tm = Tm { is_dst: fields.is_dst.signum(), ..fields }.to_c();
    if let Some(zone) = zone {
        tm.tm_zone = zone.as_ptr() as _;
    }
    // SAFETY: it writes within the given length, only reads the zone, and gets indices that are in range.
    unsafe { libc::strftime(room.as_mut_ptr().cast(), room.len(), format.as_ptr(), &tm) }
}

/// Whether days and months have the names of the C locale.
pub fn has_default_names() -> bool {
    // SAFETY: with a null locale the call changes nothing, and gives null or a C string, which is used at once.
    unsafe {
        let name = libc::setlocale(libc::LC_TIME, std::ptr::null());
        !name.is_null() && matches!(CStr::from_ptr(name).to_bytes(), b"C" | b"C.UTF-8" | b"C.utf8")
    }
}
