//! Padding and tabs.

use minipy_core::runtime::errors::{PyResult, check_room, type_error, type_error_about};
use minipy_core::text::shared::Text;
use minipy_core::text::writing::{push, push_repeated};
use tracewright::{Str, Value};

fn padding(this: Text, width: i64) -> usize {
    (width.max(0) as usize).saturating_sub(this.unit_count())
}

/// `align` is `<`, `>` or `^`, as in a format.
pub(crate) fn justify(this: Text, width: i64, fill: Option<Value>, align: u8) -> PyResult {
    let fill = fill.map(|fill| match this.operand(fill) {
        Some(data) if (Text { data, ..this }).unit_count() == 1 => Ok(data),
        _ if !this.is_str => {
            Err(type_error_about("argument 2 must be a byte string of length 1, not {}", fill))
        }
        Some(_) => Err(type_error("The fill character must be exactly one character long")),
        None => Err(type_error_about("The fill character must be a unicode character, not {}", fill)),
    });
    let fill = fill.transpose()?;
    let (fill, padding) = (fill.as_deref().map_or(&b" "[..], Str::as_bytes), padding(this, width));
    if padding == 0 {
        return Ok(this.value());
    }
    let before = match align {
        b'<' => 0,
        b'>' => padding,
        _ => padding / 2 + (padding & width as usize & 1),
    };
    check_room(padding.saturating_add(this.data.len()).saturating_mul(2))?;
    let mut out = Vec::with_capacity(this.data.len() + padding.min(1024));
    push_repeated(&mut out, fill, before)?;
    push(&mut out, this.bytes())?;
    push_repeated(&mut out, fill, padding - before)?;
    this.make(&out)
}

pub(crate) fn zero_fill(this: Text, width: i64) -> PyResult {
    if padding(this, width) == 0 {
        return Ok(this.value());
    }
    let (sign, digits) = this.bytes().split_at(matches!(this.bytes(), [b'+' | b'-', ..]).into());
    let mut out = sign.to_vec();
    push_repeated(&mut out, b"0", padding(this, width))?;
    push(&mut out, digits)?;
    this.make(&out)
}

pub(crate) fn expand_tabs(this: Text, size: Option<i64>) -> PyResult {
    let (size, mut column, mut out) = (size.unwrap_or(8).max(0) as usize, 0_usize, Vec::new());
    for unit in this.units(this.bytes()) {
        if unit == b"\t" {
            let spaces = column.checked_rem(size).map_or(0, |used| size - used);
            push_repeated(&mut out, b" ", spaces)?;
            column += spaces;
        } else {
            push(&mut out, unit)?;
            column = if matches!(unit, b"\n" | b"\r") { 0 } else { column + 1 };
        }
    }
    this.make(&out)
}
