//! The common case of `_csv`: one record on one line, where a quote is doubled and nothing else is escaped.
//! `lib/_csv.py` handles anything else.

use minipy_core::containers::list::List;
use minipy_core::function;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NONE, or_none};
use tracewright::{Gc, Str, Value};

/// The fields of a line, unless it is blank, unfinished or malformed. The delimiter and the quote are ASCII.
fn split_record(line: Gc<Str>, delimiter: i64, quote: i64) -> Option<Gc<List>> {
    let (delimiter, quote, line) = (delimiter as u8, quote as u8, line.as_bytes());
    let mut rest = &line[..line.iter().rposition(|byte| !b"\r\n".contains(byte))? + 1];
    let (fields, mut quoted) = (List::with_room(13), Vec::new());
    loop {
        let field = if rest.first() == Some(&quote) {
            quoted.clear();
            while let Some(inside) = rest.strip_prefix(&[quote]) {
                let end = memchr::memchr(quote, inside)?;
                quoted.extend(&rest[..=end]);
                rest = &inside[end + 1..];
            }
            &quoted[1..]
        } else {
            let end = rest.iter().position(|&byte| byte == delimiter || byte == b'\r' || byte == b'\n');
            rest.split_off(..end.unwrap_or(rest.len()))?
        };
        fields.push(Value::object(Str::new(field)));
        match rest.split_off_first() {
            None => return Some(fields),
            Some(&byte) if byte == delimiter => {}
            Some(_) => return None,
        }
    }
}

/// The line for two or more fields, with quotes only where they are needed.
fn join_record(fields: Gc<List>, delimiter: i64, quote: i64, ending: Gc<Str>) -> PyResult<Gc<Str>> {
    let (delimiter, quote, mut line) = (delimiter as u8, quote as u8, Vec::with_capacity(128));
    for field in fields.iter() {
        if field != NONE {
            let text = plain(field).downcast().map_or_else(|| to_str(field), Ok)?;
            let is_special =
                |&byte: &u8| byte == delimiter || byte == quote || byte == b'\r' || byte == b'\n';
            if text.as_bytes().iter().any(is_special) {
                for piece in text.as_bytes().split(|&byte| byte == quote) {
                    line.extend([&[quote], piece, &[quote]].into_iter().flatten());
                }
            } else {
                line.extend(text.as_bytes());
            }
        }
        line.push(delimiter);
    }
    line.pop();
    line.extend(ending.as_bytes());
    Ok(Str::try_new(&line)?)
}

pub(crate) const CSV: ModuleDef = ModuleDef {
    name: "_csv_records",
    members: &[
        function!("split_record(line, delimiter, quote, /)", |line, delimiter, quote| or_none(split_record(
            line, delimiter, quote
        ))),
        function!("join_record(fields, delimiter, quote, ending, /)", join_record),
    ],
};
