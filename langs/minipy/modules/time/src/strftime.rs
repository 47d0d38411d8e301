//! Times as text, by way of the C library.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::settings::from_os_string;
use minipy_sys::calendar::{Tm, strftime};
use minipy_sys::locale;
use smallvec::SmallVec;
use tracewright::{Gc, Str, Value};

use crate::calendar::{DAY_NAMES, MONTH_NAMES};

/// Text that is being put together. It is nearly always short.
#[derive(Default)]
pub(crate) struct Text(SmallVec<[u8; 128]>);

impl Text {
    #[inline]
    pub fn push(&mut self, byte: u8) -> &mut Text {
        self.0.push(byte);
        self
    }

    /// Appends a piece whose length the program chose.
    #[inline]
    pub fn extend(&mut self, piece: &[u8]) -> PyResult<()> {
        self.0.try_reserve(piece.len() + 32).map_err(|_| memory_error())?;
        self.0.extend_from_slice(piece);
        Ok(())
    }

    /// Appends the last `WIDTH` digits of the number.
    #[inline]
    pub fn digits<const WIDTH: usize>(&mut self, number: i64) -> &mut Text {
        let (mut digits, mut rest) = ([0; WIDTH], number as u32);
        for digit in digits.iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        self.0.extend_from_slice(&digits);
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn finish(&self) -> PyResult<Gc<Str>> {
        Ok(Str::try_new(&self.0)?)
    }
}

/// From the first eight fields of a `struct_time`, which must fit.
pub(crate) fn to_tm(fields: [i64; 8], is_dst: i64) -> Tm {
    let [year, month, day, hour, minute, second, weekday, day_of_year] = fields;
    Tm {
        year: (year - 1900) as i32,
        month: (month - 1) as i32,
        day: day as i32,
        hour: hour as i32,
        minute: minute as i32,
        second: second as i32,
        weekday: ((weekday + 1) % 7) as i32,
        day_of_year: (day_of_year - 1) as i32,
        is_dst: is_dst as i32,
        offset: 0,
    }
}

/// The fields must be in range.
pub(crate) fn format_time(mut format: &[u8], tm: Tm, zone: Option<&CStr>) -> PyResult<Gc<Str>> {
    // The library would stop at a NUL, and might misread what is not ASCII, so those are copied round it.
    let is_passed = |byte: &u8| (1..128).contains(byte);
    let mut text = Text::default();
    loop {
        let (passed, rest) = format.split_at(format.iter().take_while(|byte| is_passed(byte)).count());
        let (copied, rest) = rest.split_at(rest.iter().take_while(|byte| !is_passed(byte)).count());
        expand(&mut text, passed, tm, zone)?;
        text.extend(copied)?;
        if rest.is_empty() {
            return text.finish();
        }
        format = rest;
        check_interrupt()?;
    }
}

fn expand(text: &mut Text, format: &[u8], tm: Tm, zone: Option<&CStr>) -> PyResult<()> {
    let mut terminated = Text::default();
    terminated.extend(format)?;
    let terminated = CStr::from_bytes_with_nul(terminated.push(0).bytes()).expect("the format has no NUL");
    let (mut small, mut large) = ([0; 256], Vec::new());
    let mut room = &mut small[..];
    // An empty result looks like one that does not fit, so the search for room must end somewhere.
    let length = loop {
        let (length, size) = (strftime(room, terminated, tm, zone), room.len());
        if length > 0 || format.is_empty() || size >= (256 * format.len()).max(1024) {
            break length;
        }
        large.try_reserve_exact(2 * size - large.len()).map_err(|_| memory_error())?;
        large.resize(2 * size, 0);
        room = &mut large;
    };
    match &room[..length] {
        ascii if ascii.is_ascii() => text.extend(ascii),
        other if let Some(decoded) = locale::decode(locale::LC_TIME, other) => {
            text.extend(decoded.as_bytes())
        }
        other => {
            let decoded =
                Value::downcast::<Str>(from_os_string(OsStr::from_bytes(other))).expect("it is a string");
            text.extend(decoded.as_bytes())
        }
    }
}

/// The form of `asctime`, which no locale changes. The fields must be in range.
pub(crate) fn fixed_form(tm: Tm) -> String {
    let (weekday, month) = (DAY_NAMES[(tm.weekday as usize + 6) % 7], MONTH_NAMES[tm.month as usize]);
    let Tm { day, hour, minute, second, .. } = tm;
    format!("{weekday:.3} {month:.3} {day:2} {hour:02}:{minute:02}:{second:02} {}", i64::from(tm.year) + 1900)
}
