//! Reads JSON. It works on the string's bytes, and converts offsets to characters only at its edge.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{attribute, call, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, error_with, memory_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, new_str, pair};
use minipy_core::text::utf8;
use minipy_core::text::writing::padded;
use minipy_core::{constructor, getter, method};
use tracewright::{Gc, Object, Str, Value, intern, new};

use crate::catalogue;
use crate::json::{first_text, plain_length};

const RECENT_KEYS: usize = 32;

/// The attributes of a `JSONDecoder` that steer it.
#[derive(Object)]
#[object(family = catalogue::JSON_SCANNER)]
struct Scanner {
    is_strict: bool,
    object_hook: Value,
    pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
}

type S = Gc<Scanner>;

/// A place in a document.
struct Decoder {
    source: Gc<Str>,
    at: usize,
    /// The offset and position at which it began.
    origin: (usize, usize),
    /// Recent keys, by their length and their ends. This is on the stack, where the collector finds them.
    keys: [Option<Gc<Str>>; RECENT_KEYS],
}

fn construct(context: Value) -> PyResult<S> {
    let get = |name| attribute(context, name);
    let (is_strict, object_hook, pairs_hook) =
        (truth(get("strict")?)?, get("object_hook")?, get("object_pairs_hook")?);
    let (parse_float, parse_int, parse_constant) =
        (get("parse_float")?, get("parse_int")?, get("parse_constant")?);
    Ok(new!(Scanner { is_strict, object_hook, pairs_hook, parse_float, parse_int, parse_constant }))
}

/// The value at a position, and the position after it.
fn scan_once(scanner: S, source: Value, position: i64) -> PyResult {
    let source = first_text(source)?;
    let position = usize::try_from(position).map_err(|_| value_error("idx cannot be negative"))?;
    let mut decoder = Decoder::new(source, position);
    let value = decoder.value(scanner)?;
    Ok(pair(value, decoder.position(decoder.at)))
}

pub(crate) const SCANNER: TypeDef = TypeDef::new(
    "Scanner",
    &[
        constructor!("Scanner(context)", construct),
        method!("__call__(string, idx)", scan_once),
        getter!("strict", |scanner: S| scanner.is_strict),
        getter!("object_hook", |scanner: S| scanner.object_hook),
        getter!("object_pairs_hook", |scanner: S| scanner.pairs_hook),
        getter!("parse_float", |scanner: S| scanner.parse_float),
        getter!("parse_int", |scanner: S| scanner.parse_int),
        getter!("parse_constant", |scanner: S| scanner.parse_constant),
    ],
)
.module("_json");

/// The string whose opening quote is just before a position, and the position after it.
pub(super) fn scan_string(source: Value, position: i64, is_strict: Option<bool>) -> PyResult {
    let source = first_text(source)?;
    let position = usize::try_from(position).ok().filter(|&position| position <= source.char_count());
    let mut decoder = Decoder::new(source, position.ok_or_else(|| value_error("end is out of bounds"))?);
    let text = decoder.string(is_strict.unwrap_or(true), false)?;
    Ok(pair(text, decoder.position(decoder.at)))
}

impl Decoder {
    fn new(source: Gc<Str>, position: usize) -> Decoder {
        let at = utf8::offset_of(source, position.min(source.char_count()));
        Decoder { source, at, origin: (at, position), keys: [None; RECENT_KEYS] }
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

    #[inline(always)]
    fn rest(&self) -> &[u8] {
        &self.source.as_bytes()[self.at..]
    }

    /// Passes `text` if it comes next.
    #[inline(always)]
    fn take(&mut self, text: &[u8]) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    #[inline]
    fn skip(&mut self, is_skipped: impl Fn(&u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| is_skipped(byte)).count();
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn value(&mut self, scanner: S) -> PyResult {
        if let [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] = self.rest() {
            return self.number(scanner);
        }
        if self.take(b"\"") {
            return self.string(scanner.is_strict, false);
        }
        if self.take(b"{") {
            return guard_recursion(|| self.object(scanner));
        }
        if self.take(b"[") {
            return guard_recursion(|| self.array(scanner));
        }
        if let Some((_, value)) = [("null", NONE), ("true", TRUE), ("false", FALSE)]
            .into_iter()
            .find(|(word, _)| self.take(word.as_bytes()))
        {
            return Ok(value);
        }
        match ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.take(word.as_bytes())) {
            Some(word) => call1(scanner.parse_constant, new_str(word)),
            None => Err(error_with(Exc::StopIteration, self.position(self.at))),
        }
    }

    fn number(&mut self, scanner: S) -> PyResult {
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
        let text = &self.source.as_bytes()[start..self.at];
        let (parser, kind, parsed) = if self.at == whole {
            (scanner.parse_int, family::INT, small_integer(text).map(Value::int))
        } else {
            let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
            (scanner.parse_float, family::FLOAT, number.map(Value::distinct_float))
        };
        let is_standard = parser == Value::object(builtin_class(kind));
        parsed.filter(|_| is_standard).map_or_else(|| call1(parser, Value::object(Str::try_new(text)?)), Ok)
    }

    /// Keys are interned, as a document tends to repeat them.
    #[inline]
    fn key(&mut self, text: &[u8]) -> Gc<Str> {
        let [first, last] = [text.first(), text.last()].map(|byte| usize::from(byte.copied().unwrap_or(0)));
        let recent = &mut self.keys[(first + 3 * last + 5 * text.len()) % RECENT_KEYS];
        match *recent {
            Some(key) if key.len() == text.len() && is_same(key.as_bytes(), text) => key,
            _ => *recent.insert(intern(text)),
        }
    }

    #[inline(always)]
    fn string(&mut self, is_strict: bool, is_key: bool) -> PyResult {
        let source = self.source;
        let rest = &source.as_bytes()[self.at..];
        let length = plain_length(rest, is_strict, false);
        if rest.get(length) != Some(&b'"') {
            return self.escaped_string(is_strict, is_key);
        }
        self.at += length + 1;
        self.finish_string(&rest[..length], is_key)
    }

    #[inline(always)]
    fn finish_string(&mut self, text: &[u8], is_key: bool) -> PyResult {
        Ok(Value::object(if is_key { self.key(text) } else { Str::try_new(text)? }))
    }

    #[inline(never)]
    fn escaped_string(&mut self, is_strict: bool, is_key: bool) -> PyResult {
        let (source, opening, mut text) = (self.source, self.at, Vec::new());
        loop {
            let start = self.at;
            self.at += plain_length(self.rest(), is_strict, false);
            let piece = &source.as_bytes()[start..self.at];
            text.try_reserve(piece.len() + size_of::<char>()).map_err(|_| memory_error())?;
            text.extend_from_slice(piece);
            if self.take(b"\"") {
                return self.finish_string(&text, is_key);
            }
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
            check_interrupt()?;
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

    fn array(&mut self, scanner: S) -> PyResult {
        let list = List::new();
        self.items(b']', |decoder| decoder.value(scanner).and_then(|item| list.try_push(item)))?;
        Ok(Value::object(list))
    }

    #[inline]
    fn member(&mut self, scanner: S) -> PyResult<(Value, Value)> {
        if !self.take(b"\"") {
            return Err(self.refusal("Expecting property name enclosed in double quotes", self.at));
        }
        let key = self.string(scanner.is_strict, true)?;
        self.skip_space();
        if !self.take(b":") {
            return Err(self.refusal("Expecting ':' delimiter", self.at));
        }
        self.skip_space();
        Ok((key, self.value(scanner)?))
    }

    fn object(&mut self, scanner: S) -> PyResult {
        if scanner.pairs_hook != NONE {
            let pairs = List::new();
            self.items(b'}', |decoder| {
                decoder.member(scanner).and_then(|(key, value)| pairs.try_push(pair(key, value)))
            })?;
            return call1(scanner.pairs_hook, Value::object(pairs));
        }
        let dict = Dict::new();
        self.items(b'}', |decoder| decoder.member(scanner).and_then(|(key, value)| dict.set(key, value)))?;
        if scanner.object_hook == NONE {
            Ok(Value::object(dict))
        } else {
            call1(scanner.object_hook, Value::object(dict))
        }
    }
}

/// Whether two texts of one length are the same.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    padded(a).map_or_else(|| a == b, |a| Some(a) == padded(b))
}

/// Digits, perhaps after a minus, unless they might not fit.
#[inline]
fn small_integer(text: &[u8]) -> Option<i64> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    (digits.len() <= 18)
        .then(|| sign * digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0')))
}
