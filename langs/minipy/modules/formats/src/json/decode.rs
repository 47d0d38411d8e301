//! Reads JSON. It works on the string's bytes, and converts offsets to characters only at its edge.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{attribute, call, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, error_with, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, Tuple, new_str, pair};
use minipy_core::text::utf8;
use tracewright::{Frozen, Gc, Str, Value, intern};

/// The attributes of a `JSONDecoder` that steer it.
const SETTINGS: [&str; 6] =
    ["strict", "object_hook", "object_pairs_hook", "parse_float", "parse_int", "parse_constant"];

struct Decoder {
    source: Gc<Str>,
    at: usize,
    /// The offset and position at which it began.
    origin: (usize, usize),
    is_strict: bool,
    object_hook: Value,
    pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
}

pub(super) fn settings_of(context: Value) -> PyResult<Tuple> {
    let mut settings = [NONE; SETTINGS.len()];
    for (setting, name) in settings.iter_mut().zip(SETTINGS) {
        *setting = attribute(context, name)?;
    }
    Ok(Frozen::from_slice(&settings))
}

/// The value at a position, and the position after it.
pub(super) fn scan_once(settings: Tuple, source: Gc<Str>, position: i64) -> PyResult {
    let position = usize::try_from(position).map_err(|_| value_error("idx cannot be negative"))?;
    let settings =
        settings.as_slice().try_into().map_err(|_| type_error("these are no scanner's settings"))?;
    let mut decoder = Decoder::new(source, position, settings)?;
    let value = decoder.value()?;
    Ok(pair(value, decoder.position(decoder.at)))
}

/// The string whose opening quote is just before a position, and the position after it.
pub(super) fn scan_string(source: Gc<Str>, position: i64, is_strict: Option<Value>) -> PyResult {
    let position = usize::try_from(position).ok().filter(|&position| position <= source.char_count());
    let position = position.ok_or_else(|| value_error("end is out of bounds"))?;
    let mut decoder =
        Decoder::new(source, position, [is_strict.unwrap_or(TRUE), NONE, NONE, NONE, NONE, NONE])?;
    let text = decoder.string(false)?;
    Ok(pair(text, decoder.position(decoder.at)))
}

impl Decoder {
    fn new(source: Gc<Str>, position: usize, settings: [Value; SETTINGS.len()]) -> PyResult<Decoder> {
        let [is_strict, object_hook, pairs_hook, parse_float, parse_int, parse_constant] = settings;
        let at = utf8::offset_of(source, position.min(source.char_count()));
        let (origin, is_strict) = ((at, position), truth(is_strict)?);
        Ok(Decoder {
            source,
            at,
            origin,
            is_strict,
            object_hook,
            pairs_hook,
            parse_float,
            parse_int,
            parse_constant,
        })
    }

    fn position(&self, offset: usize) -> Value {
        let (start, position) = self.origin;
        let passed = self.source.as_bytes().get(start..offset).map_or(-1, |bytes| utf8::count(bytes) as i64);
        Value::int(position as i64 + passed)
    }

    fn refusal(&self, message: &str, offset: usize) -> Gc<Exception> {
        let class = import_module("json.decoder").and_then(|module| attribute(module, "JSONDecodeError"));
        let arguments = [new_str(message), Value::object(self.source), self.position(offset)];
        class.and_then(|class| from_argument(call(class, &arguments)?)).unwrap_or_else(|error| error)
    }

    fn rest(&self) -> &[u8] {
        &self.source.as_bytes()[self.at..]
    }

    /// Passes `text` if it comes next.
    #[inline]
    fn take(&mut self, text: &[u8]) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    #[inline]
    fn skip(&mut self, is_skipped: impl Fn(&u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| is_skipped(byte)).count();
    }

    fn skip_space(&mut self) {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn value(&mut self) -> PyResult {
        if let [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] = self.rest() {
            return self.number();
        }
        if self.take(b"\"") {
            return self.string(false);
        }
        if self.take(b"{") {
            return guard_recursion(|| self.object());
        }
        if self.take(b"[") {
            return guard_recursion(|| self.array());
        }
        if let Some((_, value)) = [("null", NONE), ("true", TRUE), ("false", FALSE)]
            .into_iter()
            .find(|(word, _)| self.take(word.as_bytes()))
        {
            return Ok(value);
        }
        match ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.take(word.as_bytes())) {
            Some(word) => call1(self.parse_constant, new_str(word)),
            None => Err(error_with(Exc::StopIteration, self.position(self.at))),
        }
    }

    fn number(&mut self) -> PyResult {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.skip(u8::is_ascii_digit);
        }
        let whole = self.at;
        if let [b'.', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.skip(u8::is_ascii_digit);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest() {
            self.at += 2;
            self.skip(u8::is_ascii_digit);
        }
        let bytes = self.source.as_bytes();
        let text = str::from_utf8(&bytes[start..self.at]).expect("a number is ASCII");
        let (parser, kind, parsed) = if self.at == whole {
            (self.parse_int, family::INT, text.parse().ok().map(Value::int))
        } else {
            (self.parse_float, family::FLOAT, text.parse().ok().map(Value::distinct_float))
        };
        let is_standard = parser == Value::object(builtin_class(kind));
        parsed.filter(|_| is_standard).map_or_else(|| call1(parser, new_str(text)), Ok)
    }

    /// Keys are interned, as a document tends to repeat them.
    fn string(&mut self, is_key: bool) -> PyResult {
        let (source, opening, mut text) = (self.source, self.at, Vec::new());
        loop {
            let (start, is_strict) = (self.at, self.is_strict);
            self.skip(|&byte| byte != b'"' && byte != b'\\' && (byte >= 0x20 || !is_strict));
            let piece = &source.as_bytes()[start..self.at];
            if self.take(b"\"") {
                let whole = if start == opening {
                    piece
                } else {
                    text.extend_from_slice(piece);
                    &text
                };
                return Ok(Value::object(if is_key { intern(whole) } else { Str::try_new(whole)? }));
            }
            text.extend_from_slice(piece);
            match *self.rest() {
                [b'\\', b'u', ..] => utf8::push(&mut text, self.escaped_code()?),
                [b'\\', letter, ..] => {
                    let nth = b"\"\\/bfnrt".iter().position(|&known| known == letter);
                    text.push(
                        b"\"\\/\x08\x0C\n\r\t"
                            [nth.ok_or_else(|| self.refusal("Invalid \\escape", self.at))?],
                    );
                    self.at += 2;
                }
                [] | [b'\\'] => {
                    return Err(self.refusal("Unterminated string starting at", opening.wrapping_sub(1)));
                }
                _ => return Err(self.refusal("Invalid control character at", self.at)),
            }
        }
    }

    /// One `\uXXXX`, or two that make a surrogate pair.
    fn escaped_code(&mut self) -> PyResult<u32> {
        let unit = |bytes: &[u8]| {
            let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
            digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
        };
        let first = unit(self.rest()).ok_or_else(|| self.refusal("Invalid \\uXXXX escape", self.at + 1))?;
        self.at += 6;
        if let (0xD800..0xDC00, Some(second @ 0xDC00..0xE000)) = (first, unit(self.rest())) {
            self.at += 6;
            return Ok(0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF));
        }
        Ok(first)
    }

    /// Reads items that commas separate, up to `close`.
    fn items(&mut self, close: u8, mut item: impl FnMut(&mut Decoder) -> PyResult<()>) -> PyResult<()> {
        self.skip_space();
        if self.take(&[close]) {
            return Ok(());
        }
        loop {
            item(self)?;
            self.skip_space();
            let comma = self.at;
            if self.take(&[close]) {
                return Ok(());
            } else if !self.take(b",") {
                return Err(self.refusal("Expecting ',' delimiter", self.at));
            }
            self.skip_space();
            if self.take(&[close]) {
                let kind = if close == b']' { "array" } else { "object" };
                return Err(self.refusal(&format!("Illegal trailing comma before end of {kind}"), comma));
            }
        }
    }

    fn array(&mut self) -> PyResult {
        let list = List::new();
        self.items(b']', |decoder| decoder.value().and_then(|item| list.try_push(item)))?;
        Ok(Value::object(list))
    }

    fn member(&mut self) -> PyResult<(Value, Value)> {
        if !self.take(b"\"") {
            return Err(self.refusal("Expecting property name enclosed in double quotes", self.at));
        }
        let key = self.string(true)?;
        self.skip_space();
        if !self.take(b":") {
            return Err(self.refusal("Expecting ':' delimiter", self.at));
        }
        self.skip_space();
        Ok((key, self.value()?))
    }

    fn object(&mut self) -> PyResult {
        if self.pairs_hook != NONE {
            let pairs = List::new();
            self.items(b'}', |decoder| decoder.member().map(|(key, value)| pairs.push(pair(key, value))))?;
            return call1(self.pairs_hook, Value::object(pairs));
        }
        let dict = Dict::new();
        self.items(b'}', |decoder| decoder.member().and_then(|(key, value)| dict.set(key, value)))?;
        if self.object_hook == NONE {
            Ok(Value::object(dict))
        } else {
            call1(self.object_hook, Value::object(dict))
        }
    }
}
