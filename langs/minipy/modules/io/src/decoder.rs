//! Decoding a stream piece by piece, and `IncrementalNewlineDecoder`, which shows the same state to programs.

use minipy_builtins::text::codec::convert::decode_as;
use minipy_builtins::text::codec::form_named;
use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, check_room, type_error, type_error_about, value_error};
use minipy_core::runtime::values::{NONE, boolean, new_str, pair, present};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::string::empty_str;
use minipy_core::{getter, method, static_method};
use tracewright::{Frozen, Gc, Mut, Object, Str, Value, intern, new};

use crate::catalogue;
use crate::lines::Newline;
use crate::stream::{OldState, data_of, given};

/// The bits of [`Decoder::seen`], which are in the order of `newlines`.
const ENDINGS: [(u8, &str); 3] = [(RETURN, "\r"), (FEED, "\n"), (BOTH, "\r\n")];
const FEED: u8 = 1;
const RETURN: u8 = 2;
const BOTH: u8 = 4;

#[derive(Object)]
#[object(family = catalogue::NEWLINE_DECODER)]
pub(crate) struct Decoder {
    /// The codec's incremental decoder. None if the input is text already, or is in the encoding `native`.
    inner: Mut<Value>,
    /// The name of an encoding whose only state is the bytes of an unfinished character, which are `held`.
    native: Option<Gc<Str>>,
    errors: Option<Gc<Str>>,
    held: Mut<Gc<Str>>,
    newline: Mut<Newline>,
    /// The last piece ended in a carriage return, which is kept until it is known whether a line feed follows.
    holds_return: Mut<bool>,
    seen: Mut<u8>,
}

impl Decoder {
    fn new(inner: Value, native: Option<Gc<Str>>, errors: Option<Gc<Str>>, newline: Newline) -> Gc<Decoder> {
        new!(Decoder {
            inner: inner,
            native: native,
            errors: errors,
            held: empty_str(),
            newline: newline,
            holds_return: false,
            seen: 0,
        })
    }

    /// `encoding` is one that [`form_named`] knows.
    pub fn native(encoding: Gc<Str>, errors: Gc<Str>, newline: Newline) -> Gc<Decoder> {
        Decoder::new(NONE, Some(encoding), Some(errors), newline)
    }

    pub fn around(inner: Value, newline: Newline) -> Gc<Decoder> {
        Decoder::new(inner, None, None, newline)
    }

    fn inner(&self) -> PyResult<Option<Value>> {
        let inner = present(self.inner.get());
        inner.map(given).ok_or_else(|| value_error("IncrementalNewlineDecoder.__init__() not called"))
    }

    pub fn decode(&self, input: Value, is_final: bool) -> PyResult<Gc<Str>> {
        let text = if let Some(form) = self.native.and_then(|name| form_named(Some(name))) {
            let (held, data) = (self.held.get(), BytesLike::of(input)?.0);
            let data = if held.is_empty() { data } else { held.try_concat(data)? };
            let (text, taken) = decode_as(form, data, 0, self.errors, is_final)?;
            if taken < data.len() || !held.is_empty() {
                self.held.set(Str::new(&data.as_bytes()[taken.min(data.len())..]));
            }
            text
        } else {
            let output = match self.inner()? {
                Some(inner) => call_method(inner, "decode", &[input, boolean(is_final)])?,
                None => input,
            };
            let text = plain(output).downcast();
            text.ok_or_else(|| type_error_about("decoder should return a string result, not '{}'", output))?
        };
        if self.newline.get().is_universal() { self.translate(text, is_final) } else { Ok(text) }
    }

    /// Notes the line endings of a piece, and replaces them if that is wanted.
    pub fn translate(&self, mut text: Gc<Str>, is_final: bool) -> PyResult<Gc<Str>> {
        if self.holds_return.get() && (is_final || !text.is_empty()) {
            text = intern("\r").try_concat(text)?;
            self.holds_return.set(false);
        }
        let (mut rest, mut seen) = (text.as_bytes(), self.seen.get());
        if memchr::memchr(b'\r', rest).is_none() {
            if seen & FEED == 0 && rest.contains(&b'\n') {
                self.seen.set(seen | FEED);
            }
            return Ok(text);
        }
        if let (false, [before @ .., b'\r']) = (is_final, rest) {
            self.holds_return.set(true);
            rest = before;
        }
        check_room(2 * rest.len())?;
        let (translates, mut output) =
            (self.newline.get() == Newline::Translated, Vec::with_capacity(rest.len()));
        while let Some(at) = memchr::memchr2(b'\r', b'\n', rest) {
            let (ending, end) = match rest[at..] {
                [b'\r', b'\n', ..] => (BOTH, at + 2),
                [b'\r', ..] => (RETURN, at + 1),
                _ => (FEED, at + 1),
            };
            output.extend_from_slice(&rest[..at]);
            output.extend_from_slice(if translates { b"\n" } else { &rest[at..end] });
            (seen, rest) = (seen | ending, &rest[end..]);
        }
        output.extend_from_slice(rest);
        self.seen.set(seen);
        Ok(Str::try_new(&output)?)
    }

    /// The input that has given no text yet, and a number for the rest of the state.
    pub fn state(&self) -> PyResult<(Gc<Str>, u64)> {
        let (held, flags) = match self.inner()? {
            Some(inner) => parts_of_state(call_method(inner, "getstate", &[])?)?,
            None => (self.held.get(), 0),
        };
        let is_universal = self.newline.get().is_universal();
        Ok((held, if is_universal { flags << 1 | u64::from(self.holds_return.get()) } else { flags }))
    }

    pub fn set_state(&self, (held, mut flags): (Gc<Str>, u64)) -> PyResult<()> {
        if self.newline.get().is_universal() {
            self.holds_return.set(flags & 1 != 0);
            flags >>= 1;
        }
        if self.native.is_some() {
            self.held.set(held);
        }
        let Some(inner) = self.inner()? else { return Ok(()) };
        call_method(inner, "setstate", &[state_value((held, flags))]).map(drop)
    }

    pub fn reset(&self) -> PyResult<()> {
        self.holds_return.set(false);
        self.seen.set(0);
        self.held.set(empty_str());
        self.inner()?.map_or(Ok(()), |inner| call_method(inner, "reset", &[]).map(drop))
    }

    /// The line endings that have been seen: None, a string or a tuple.
    pub fn newlines(&self) -> PyResult {
        self.inner()?;
        let seen: Vec<&str> =
            ENDINGS.iter().filter(|row| self.seen.get() & row.0 != 0).map(|row| row.1).collect();
        Ok(match seen[..] {
            [] => NONE,
            [only] => new_str(only),
            _ => Value::object(Frozen::from_fn(seen.len(), |nth| new_str(seen[nth]))),
        })
    }
}

fn parts_of_state(state: Value) -> PyResult<(Gc<Str>, u64)> {
    let parts = plain(state).downcast::<Frozen<Value>>().filter(|parts| parts.len() == 2);
    let parts = parts.ok_or_else(|| type_error("illegal decoder state"))?;
    let held = data_of(parts.get(0)).ok_or_else(|| {
        type_error_about(
            "illegal decoder state: the first item should be a bytes object, not '{}'",
            parts.get(0),
        )
    })?;
    Ok((held, index(parts.get(1))? as u64))
}

fn state_value((held, flags): (Gc<Str>, u64)) -> Value {
    pair(bytes_of(held), Value::int(flags as i64))
}

fn blank(class: Gc<Class>) -> Value {
    derive_from(class, Value::object(Decoder::around(Value::EMPTY, Newline::Any)))
}

fn initialise(this: Gc<Decoder>, inner: Value, translates: bool) {
    this.inner.set(inner);
    this.newline.set(if translates { Newline::Translated } else { Newline::Any });
    this.holds_return.set(false);
    this.seen.set(0);
}

/// An old pickle of a `StringIO` holds one of these.
fn restore(this: Gc<Decoder>, state: Value) -> PyResult<()> {
    let state = OldState::of(state)?.ok_or_else(|| type_error("state is not a dictionary"))?;
    let field = |name| state.take(name).map(|value| value.unwrap_or(NONE));
    initialise(this, field("_decoder")?, truth(field("_translates")?)?);
    this.holds_return.set(truth(field("_holds_return")?)?);
    this.seen.set(index(field("_seen")?)? as u8);
    Ok(())
}

pub(crate) const NEWLINE_DECODER: TypeDef = TypeDef::new(
    "IncrementalNewlineDecoder",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(decoder, translate, errors=)", initialise),
        method!("__setstate__(state, /)", restore),
        method!("decode(input, final=)", |this: Gc<Decoder>, input, is_final| this.decode(input, is_final)),
        method!("getstate()", |this: Gc<Decoder>| this.state().map(state_value)),
        method!("setstate(state, /)", |this: Gc<Decoder>, state| {
            this.inner()?;
            this.set_state(parts_of_state(state)?)
        }),
        method!("reset()", |this: Gc<Decoder>| this.reset()),
        getter!("newlines", |this: Gc<Decoder>| this.newlines()),
    ],
)
.module("_io")
.subclassable()
.blank(blank);
