//! The local time zone, as the C library knows it. Times here are seconds since 1970.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use minipy_core::objects::exception_types::os_error;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::settings::from_os_string;
use minipy_sys::calendar::{Tm, split_time};
use tracewright::Value;

use crate::calendar::{EPOCH, SECONDS_IN_DAY, ordinal_of};

/// The fields of a time, and the name of its zone.
pub(crate) fn split(seconds: i64, is_local: bool) -> PyResult<(Tm, Value)> {
    split_time(seconds, is_local, |tm, name| (tm, from_os_string(OsStr::from_bytes(name))))
        .map_err(|error| os_error(&error))
}

/// How far the wall clock is ahead. It comes from the fields, as `tm_gmtoff` omits the leap seconds of some zones.
pub(crate) fn shift_at(seconds: i64) -> PyResult<i64> {
    let tm = split_time(seconds, true, |tm, _| tm).map_err(|error| os_error(&error))?;
    let days = ordinal_of(i64::from(tm.year) + 1900, (tm.month + 1).into(), tm.day.into()) - EPOCH;
    Ok(days * SECONDS_IN_DAY + i64::from(tm.hour * 3600 + tm.minute * 60 + tm.second.min(59)) - seconds)
}

/// What the wall clock reads, and whether it has read that once before.
pub(crate) fn to_wall(seconds: i64) -> PyResult<(i64, bool)> {
    let shift = shift_at(seconds)?;
    let earlier = shift_at(seconds - SECONDS_IN_DAY)?;
    Ok((seconds + shift, earlier > shift && shift_at(seconds + shift - earlier)? == earlier))
}

/// The shift for a reading of the wall clock. If that is repeated or skipped, `fold` chooses the one after the change.
pub(crate) fn shift_of_wall(wall: i64, fold: bool) -> PyResult<i64> {
    let (before, after) = (shift_at(wall - SECONDS_IN_DAY)?, shift_at(wall + SECONDS_IN_DAY)?);
    let (chosen, other) = if fold { (after, before) } else { (before, after) };
    let only_other_fits =
        chosen != other && shift_at(wall - chosen)? != chosen && shift_at(wall - other)? == other;
    Ok(if only_other_fits { other } else { chosen })
}
