//! `repr` of a text, and `ascii`.

use tracewright::{Gc, Str, Value, opaque};

use crate::protocol::conversions::repr;
use crate::runtime::errors::{PyResult, check_room};
use crate::text::shared::Text;
use crate::text::writing::{push, written};
use crate::text::{unicode, utf8};

/// The shortest numeric escape.
pub fn escape(code: u32) -> String {
    match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x1_0000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    }
}

pub fn quote(this: Text) -> PyResult<Gc<Str>> {
    written(|out| write_quoted(out, this))
}

pub fn write_quoted(out: &mut Vec<u8>, this: Text) -> PyResult<()> {
    let mut rest = this.bytes();
    if !this.is_str {
        out.push(b'b');
    }
    // With no early exit, the compiler tests many bytes at a time.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') & (byte != b'\'') & (byte != b'\\');
    if rest.iter().fold(true, |all, &byte| all & is_plain(byte)) {
        return push(out, b"'").and_then(|()| push(out, rest)).and_then(|()| push(out, b"'"));
    }
    check_room(out.len() + 4 * rest.len())?;
    let mark = if rest.contains(&b'\'') && !rest.contains(&b'"') { b'"' } else { b'\'' };
    out.push(mark);
    loop {
        let plain = rest
            .iter()
            .take_while(|&&byte| matches!(byte, b' '..=b'~') & (byte != mark) & (byte != b'\\'))
            .count();
        out.extend(&rest[..plain]);
        let Some(unit) = this.units(&rest[plain..]).next() else { break };
        rest = &rest[plain + unit.len()..];
        match unit[0] {
            b'\n' => out.extend(b"\\n"),
            b'\r' => out.extend(b"\\r"),
            b'\t' => out.extend(b"\\t"),
            byte if byte == mark || byte == b'\\' => out.extend([b'\\', byte]),
            byte if !this.is_str => out.extend(escape(byte.into()).as_bytes()),
            _ if unicode::is_printable(utf8::decode(unit)) => out.extend(unit),
            _ => out.extend(escape(utf8::decode(unit)).as_bytes()),
        }
    }
    out.push(mark);
    Ok(())
}

#[opaque]
pub fn ascii(value: Value) -> PyResult<Gc<Str>> {
    let (text, mut out) = (repr(value)?, Vec::new());
    for sequence in utf8::sequences(text.as_bytes()) {
        match sequence {
            [byte] => out.push(*byte),
            _ => out.extend(escape(utf8::decode(sequence)).as_bytes()),
        }
    }
    Ok(Str::try_new(&out)?)
}
