//! The bytes that a pickle holds for a date or a time, and passes to its class.
//!
//! A date is a big-endian year, a month and a day. A time is an hour, a minute, a second and three bytes of
//! microseconds. From protocol 4, the top bit of the month, or of the hour if there is no date, is the fold.

use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{NONE, present};
use minipy_core::text::bytes::{Bytes, new_bytes};
use minipy_core::text::utf8::code_points;
use tracewright::{Str, Value, opaque};

use crate::calendar::{DAY, civil, clock, clock_micros, ordinal_of};
use crate::datetime::date::{new_date, ordinal};
use crate::datetime::reading::Reading;
use crate::datetime::zone::checked_zone;

const FOLD: u8 = 0x80;

fn date_bytes(ordinal: i64) -> [u8; 4] {
    let (year, month, day) = civil(ordinal);
    [year >> 8, year, month, day].map(|number| number as u8)
}

pub(super) fn reduce_date(this: Value) -> Value {
    rebuilt_by_class(this, &[new_bytes(&date_bytes(ordinal(this)))], None)
}

pub(super) fn reduce_reading(this: Reading, protocol: i64) -> Value {
    let ((hour, minute, second, micro), mut bytes) = (clock(this.micros), [0; 10]);
    bytes[..4].copy_from_slice(&date_bytes(this.micros.div_euclid(DAY)));
    bytes[4..]
        .copy_from_slice(&[hour, minute, second, micro >> 16, micro >> 8, micro].map(|number| number as u8));
    let (start, marked) = if this.is_dated { (0, 2) } else { (4, 4) };
    if this.fold && protocol > 3 {
        bytes[marked] |= FOLD;
    }
    let arguments = [new_bytes(&bytes[start..]), this.zone];
    rebuilt_by_class(this.object, &arguments[..1 + usize::from(this.zone != NONE)], None)
}

/// The argument's bytes, if it looks like a state. A pickle of Python 2 has a string, which is read as Latin-1.
fn state_of<const N: usize>(
    value: Value,
    kind: &str,
    is_plausible: impl Fn(&[u32; N]) -> bool,
) -> PyResult<Option<[i64; N]>> {
    let mut codes = [0; N];
    let Some(value) = present(value).map(plain) else { return Ok(None) };
    match (value.downcast::<Bytes>(), value.downcast::<Str>()) {
        (Some(bytes), _) if bytes.data.len() == N => {
            codes.iter_mut().zip(bytes.data.as_bytes()).for_each(|(code, &byte)| *code = byte.into());
        }
        (_, Some(text)) if text.char_count() == N => {
            codes.iter_mut().zip(code_points(text.as_bytes())).for_each(|(code, point)| *code = point);
        }
        _ => return Ok(None),
    }
    if !is_plausible(&codes) {
        return Ok(None);
    }
    if codes.iter().any(|&code| code > 0xFF) {
        let advice = "pickle.load(data, encoding='latin1') is assumed";
        return Err(error!(
            ValueError,
            "Failed to encode latin1 string when unpickling a {kind} object. {advice}."
        ));
    }
    Ok(Some(codes.map(i64::from)))
}

/// CPython checks no other field of a state. Here one that is out of range carries into the next.
fn is_month(code: u32) -> bool {
    (1..=12).contains(&code)
}

#[opaque]
pub(super) fn load_date(state: Value) -> PyResult<Option<Value>> {
    let state = state_of(state, "date", |codes| is_month(codes[2]))?;
    Ok(state.map(|[high, low, month, day]| new_date(ordinal_of(high << 8 | low, month, day))))
}

#[opaque]
pub(super) fn load_reading(state: Value, zone: Value, is_dated: bool) -> PyResult<Option<Value>> {
    let (mask, fold) = (u32::from(!FOLD), i64::from(FOLD));
    let time = |hour, [minute, second, high, middle, low]: [i64; 5]| {
        clock_micros(hour, minute, second, high << 16 | middle << 8 | low)
    };
    let loaded = if is_dated {
        state_of::<10>(state, "datetime", |codes| is_month(codes[2] & mask))?.map(
            |[high, low, month, day, hour, rest @ ..]| {
                (ordinal_of(high << 8 | low, month & !fold, day) * DAY + time(hour, rest), month >= fold)
            },
        )
    } else {
        state_of::<6>(state, "time", |codes| codes[0] & mask < 24)?
            .map(|[hour, rest @ ..]| (time(hour & !fold, rest) % DAY, hour >= fold))
    };
    let Some((micros, fold)) = loaded else { return Ok(None) };
    let zone = checked_zone(present(zone).unwrap_or(NONE)).map_err(|_| type_error("bad tzinfo state arg"))?;
    Ok(Some(Reading::new(micros, zone, fold, is_dated).make()))
}
