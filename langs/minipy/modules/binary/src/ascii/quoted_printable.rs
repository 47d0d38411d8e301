//! The quoted-printable encoding of RFC 2045, and its form for headers, where `_` is a space.

use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::errors::PyResult;
use minipy_core::text::bytes::bytes_of;
use tracewright::{Str, Value};

use super::{Encoded, hex_pair};
use crate::arguments::{Data, with_room};

const LINE_LENGTH: usize = 76;

pub(super) fn decode(Encoded(text): Encoded, is_header: bool) -> PyResult {
    let (mut data, mut rest) = (with_room(text.len())?, &text[..]);
    while let Some((&first, after)) = rest.split_first() {
        let (byte, skipped) = match (first, after) {
            (b'_', _) if is_header => (Some(b' '), 0),
            (b'=', [] | [b'\r' | b'\n', ..]) => {
                (None, after.iter().position(|&byte| byte == b'\n').map_or(after.len(), |end| end + 1))
            }
            (b'=', [b'=', ..]) => (Some(b'='), 1),
            (b'=', &[high, low, ..]) => hex_pair([high, low]).map_or((Some(b'='), 0), |byte| (Some(byte), 2)),
            _ => (Some(first), 0),
        };
        data.extend(byte);
        rest = &after[skipped..];
    }
    Ok(bytes_of(Str::try_new(&data)?))
}

fn quoted(byte: u8) -> [u8; 3] {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    [b'=', digit(byte >> 4), digit(byte & 0xF)]
}

pub(super) fn encode(
    Data(data): Data,
    quotes_tabs: bool,
    is_text: Option<Value>,
    is_header: bool,
) -> PyResult {
    let is_text = is_text.map_or(Ok(true), truth)?;
    let first_line = data.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let newline: &[u8] = if first_line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    // Each byte may take three, and each line of those a soft break.
    let (mut text, mut column) = (with_room(3 * data.len() + data.len() / 8 + 3)?, 0);
    for (at, &byte) in data.iter().enumerate() {
        let following = data.get(at + 1).copied();
        let is_quoted = match byte {
            b'\r' if is_text && following == Some(b'\n') => continue,
            b'\n' if is_text => {
                if let Some(blank) = text.pop_if(|last| matches!(last, b' ' | b'\t')) {
                    text.extend(quoted(blank));
                }
                text.extend_from_slice(newline);
                column = 0;
                continue;
            }
            b'\r' | b'\n' => !is_text,
            b'\t' | b' ' => quotes_tabs || following.is_none(),
            // A full stop alone on a line would end a message in SMTP.
            b'.' => column == 0 && matches!(following, None | Some(b'\n' | b'\r' | 0)),
            b'=' => true,
            b'_' => is_header,
            _ => !byte.is_ascii_graphic(),
        };
        let width = if is_quoted { 3 } else { 1 };
        if column + width >= LINE_LENGTH && (is_quoted || !matches!(following, None | Some(b'\n'))) {
            text.push(b'=');
            text.extend_from_slice(newline);
            column = 0;
        }
        if is_quoted {
            text.extend(quoted(byte));
        } else {
            text.push(if is_header && byte == b' ' { b'_' } else { byte });
        }
        column += width;
    }
    Ok(bytes_of(Str::try_new(&text)?))
}
