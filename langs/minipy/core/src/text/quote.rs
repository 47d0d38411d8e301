//! `repr` of a text, and `ascii`.

use tracewright::{Gc, Str, Value, opaque};

use crate::protocol::conversions::repr;
use crate::runtime::errors::{PyResult, check_room};
use crate::text::shared::Text;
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
    let bytes = this.bytes();
    check_room(4 * bytes.len())?;
    let mark = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { b'"' } else { b'\'' };
    let (mut out, mut rest) = (Vec::with_capacity(bytes.len() + 8), bytes);
    out.extend(&[b'b', mark][usize::from(this.is_str)..]);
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
    Ok(Str::try_new(&out)?)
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
