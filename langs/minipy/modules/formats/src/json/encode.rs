//! Writes values as JSON.

use std::collections::BTreeSet;
use std::io::Write;

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::sorting::sort_list;
use minipy_core::containers::list::{List, to_list};
use minipy_core::error;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::repr;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, check_room, memory_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, Tuple, repr_text, singleton_tuple};
use minipy_core::text::utf8::{code_points, width};
use tracewright::{Args, Frozen, Gc, Str, Value};

/// Containers are checked for cycles only below this depth, as any cycle will come to it.
const UNCHECKED_DEPTH: usize = 32;

struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    /// Whether `quote` is one of ours, and if so whether it escapes all but ASCII.
    only_ascii: Option<bool>,
    indent: Option<Gc<Str>>,
    key_separator: Gc<Str>,
    item_separator: Gc<Str>,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
    level: usize,
    depth: usize,
    /// The identities of the deep containers being written. The stack keeps them alive.
    open: BTreeSet<u64>,
    out: Vec<u8>,
}

fn write_quoted(out: &mut Vec<u8>, mut text: &[u8], only_ascii: bool) {
    out.push(b'"');
    let is_special =
        |&byte: &u8| byte < 0x20 || byte == b'"' || byte == b'\\' || (only_ascii && byte >= 0x7F);
    while let Some(plain) = text.iter().position(is_special) {
        out.extend_from_slice(&text[..plain]);
        let (special, rest) = text[plain..].split_at(width(text[plain]));
        text = rest;
        if let Some(nth) = b"\"\\\x08\x0C\n\r\t".iter().position(|&byte| byte == special[0]) {
            out.extend([b'\\', b"\"\\bfnrt"[nth]]);
            continue;
        }
        for code in code_points(special) {
            let written = match code.checked_sub(0x10000) {
                Some(high) => write!(out, "\\u{:04x}\\u{:04x}", 0xD800 | high >> 10, 0xDC00 | high & 0x3FF),
                None => write!(out, "\\u{code:04x}"),
            };
            written.expect("a vector takes any write");
        }
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

pub(super) fn quoted(text: Gc<Str>, only_ascii: bool) -> PyResult<Gc<Str>> {
    check_room(6 * text.len())?;
    let mut out = Vec::with_capacity(text.len() + 2);
    write_quoted(&mut out, text.as_bytes(), only_ascii);
    Ok(Str::try_new(&out)?)
}

pub(super) fn checked_settings(settings: Args) -> PyResult<Tuple> {
    if settings.len() != 9 {
        return Err(wrong_count(settings.len()));
    }
    let markers = settings.get(0);
    if markers != NONE && !plain(markers).is::<Dict>() {
        return Err(type_error_about("make_encoder() argument 1 must be dict or None, not {}", markers));
    }
    Ok(Frozen::of(settings))
}

fn wrong_count(given: usize) -> Gc<Exception> {
    error!(TypeError, "make_encoder() takes exactly 9 arguments ({given} given)")
}

/// Gives a tuple of pieces of text, which here is always one.
pub(super) fn encode(settings: Tuple, value: Value, level: i64) -> PyResult<Tuple> {
    let &[markers, default, quote, indent, key_separator, item_separator, sorts, skips, allows_nan] =
        settings.as_slice()
    else {
        return Err(wrong_count(settings.len()));
    };
    let mut encoder = Encoder {
        checks_cycles: markers != NONE,
        default,
        quote,
        only_ascii: quote.downcast::<Builtin>().and_then(|builtin| match builtin.name.as_bytes() {
            b"encode_basestring" => Some(false),
            b"encode_basestring_ascii" => Some(true),
            _ => None,
        }),
        indent: if indent == NONE { None } else { Some(from_argument(indent)?) },
        key_separator: from_argument(key_separator)?,
        item_separator: from_argument(item_separator)?,
        sorts_keys: truth(sorts)?,
        skips_keys: truth(skips)?,
        allows_nan: truth(allows_nan)?,
        level: level.max(0) as usize,
        depth: 0,
        open: BTreeSet::new(),
        out: Vec::with_capacity(128),
    };
    encoder.value(value)?;
    Ok(singleton_tuple(Value::object(Str::try_new(&encoder.out)?)))
}

impl Encoder {
    fn write(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.out.try_reserve(bytes.len()).map_err(|_| memory_error())?;
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    fn string(&mut self, text: Gc<Str>) -> PyResult<()> {
        let Some(only_ascii) = self.only_ascii else {
            return self.write(from_argument::<Gc<Str>>(call1(self.quote, Value::object(text))?)?.as_bytes());
        };
        self.out.try_reserve(6 * text.len() + 8).map_err(|_| memory_error())?;
        write_quoted(&mut self.out, text.as_bytes(), only_ascii);
        Ok(())
    }

    /// Writes a number, a bool or None, and says whether it was one.
    fn scalar(&mut self, value: Value) -> PyResult<bool> {
        match (value, value.as_int(), value.as_float()) {
            (NONE, ..) => self.write(b"null"),
            (TRUE, ..) => self.write(b"true"),
            (FALSE, ..) => self.write(b"false"),
            (_, Some(number), _) => self.write(itoa::Buffer::new().format(number).as_bytes()),
            (.., Some(number)) if !number.is_finite() && !self.allows_nan => Err(error!(
                ValueError,
                "Out of range float values are not JSON compliant: {}",
                repr_text(value)?
            )),
            (.., Some(number)) if number.is_nan() => self.write(b"NaN"),
            (.., Some(number)) if number.is_infinite() => {
                self.write(&b"-Infinity"[usize::from(number > 0.0)..])
            }
            _ if matches!(value.family(), family::FLOAT | family::BIG_INT) => {
                self.write(repr(value)?.as_bytes())
            }
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn value(&mut self, value: Value) -> PyResult<()> {
        let base = plain(value);
        if let Some(text) = base.downcast::<Str>() {
            return self.string(text);
        }
        if self.scalar(base)? {
            return Ok(());
        }
        let is_checked = self.checks_cycles && self.depth > UNCHECKED_DEPTH;
        if is_checked && !self.open.insert(value.identity()) {
            return Err(value_error("Circular reference detected"));
        }
        self.depth += 1;
        guard_recursion(|| match base.family() {
            family::LIST | family::TUPLE => self.array(value),
            family::DICT => self.object(value),
            _ => self.value(call1(self.default, value)?),
        })?;
        self.depth -= 1;
        if is_checked {
            self.open.remove(&value.identity());
        }
        Ok(())
    }

    fn new_line(&mut self) -> PyResult<()> {
        let Some(indent) = self.indent else { return Ok(()) };
        self.write(b"\n")?;
        (0..self.level).try_for_each(|_| self.write(indent.as_bytes()))
    }

    /// Writes the brackets, and between them each item with `write_item`.
    fn enclose<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = T>,
        write_item: impl Fn(&mut Encoder, T) -> PyResult<()>,
    ) -> PyResult<()> {
        self.out.push(open);
        self.level += 1;
        let (mut is_empty, separator) = (true, self.item_separator);
        for item in items {
            if !std::mem::take(&mut is_empty) {
                self.write(separator.as_bytes())?;
            }
            self.new_line()?;
            write_item(self, item)?;
        }
        self.level -= 1;
        if !is_empty {
            self.new_line()?;
        }
        self.write(&[close])
    }

    fn array(&mut self, sequence: Value) -> PyResult<()> {
        let items = sequence.downcast::<List>().map_or_else(|| to_list(sequence), Ok)?;
        self.enclose(*b"[]", items.iter(), Encoder::value)
    }

    fn object(&mut self, mapping: Value) -> PyResult<()> {
        let skips_keys = self.skips_keys;
        let is_kept = |&(key, _): &(Value, Value)| {
            let family = plain(key).family();
            let is_scalar = matches!(family, family::STR | family::INT | family::BIG_INT | family::FLOAT);
            !skips_keys || is_scalar || matches!(key, NONE | TRUE | FALSE)
        };
        if let Some(dict) = mapping.downcast::<Dict>().filter(|_| !self.sorts_keys) {
            return self.enclose(*b"{}", dict.iter().filter(is_kept), Encoder::member);
        }
        let items = to_list(call_method(mapping, "items", &[])?)?;
        if self.sorts_keys {
            sort_list(items, None, false)?;
        }
        let as_pair = |item: Value| match *item.downcast::<Frozen<Value>>()?.as_slice() {
            [key, value] => Some((key, value)),
            _ => None,
        };
        if !items.iter().all(|item| as_pair(item).is_some()) {
            return Err(value_error("items must return 2-tuples"));
        }
        self.enclose(*b"{}", items.iter().filter_map(as_pair).filter(is_kept), Encoder::member)
    }

    fn member(&mut self, (key, value): (Value, Value)) -> PyResult<()> {
        if let Some(text) = plain(key).downcast::<Str>() {
            self.string(text)?;
        } else {
            self.out.push(b'"');
            if !self.scalar(plain(key))? {
                return Err(type_error_about("keys must be str, int, float, bool or None, not {}", key));
            }
            self.out.push(b'"');
        }
        let separator = self.key_separator;
        self.write(separator.as_bytes())?;
        self.value(value)
    }
}
