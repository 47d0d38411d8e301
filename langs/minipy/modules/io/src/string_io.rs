//! `StringIO`.

use std::cell::RefCell;

use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{
    PyResult, bare_error, check_room, memory_error, type_error_about, value_error,
};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, new_tuple, repr_text, type_name};
use minipy_core::text::utf8;
use minipy_core::{constant, constructor, error, getter, method, static_method};
use tracewright::{Frozen, Gc, Mut, Native, Object, Str, Value, heap, new, opaque};

use crate::base::stream_type;
use crate::decoder::Decoder;
use crate::lines::Newline;
use crate::stream::{
    NO_LIMIT, OldState, Stream, class_name, given, limit_of, optional_size, restore_attributes,
    saved_attributes, uninitialised_error,
};
use crate::{catalogue, text_reading};

/// One item for each character, so that any position is found at once and a write moves nothing.
enum Characters {
    Ascii(Vec<u8>),
    Wide(Vec<u32>),
}

/// Evaluates `$body` with the vector, whichever kind it is.
macro_rules! with_items {
    ($characters:expr, |$items:ident| $body:expr) => {
        match $characters {
            Characters::Ascii($items) => $body,
            Characters::Wide($items) => $body,
        }
    };
}

/// Makes the vector this long at least, and tells the collector of the memory.
#[inline]
fn lengthen<U: Copy + Default>(items: &mut Vec<U>, length: usize) -> PyResult<()> {
    if length > items.capacity() {
        let before = items.capacity();
        items.try_reserve(length - items.len()).map_err(|_| memory_error())?;
        heap::note_external((items.capacity() - before) * size_of::<U>());
    }
    items.resize(length.max(items.len()), U::default());
    Ok(())
}

impl Characters {
    fn len(&self) -> usize {
        with_items!(self, |items| items.len())
    }

    fn text(&self, start: usize, end: usize) -> PyResult<Gc<Str>> {
        match self {
            Characters::Ascii(items) => Ok(Str::try_new(&items[start..end])?),
            Characters::Wide(items) => {
                check_room(4 * (end - start))?;
                let mut text = Vec::with_capacity(end - start);
                items[start..end].iter().for_each(|&code| utf8::push(&mut text, code));
                Ok(Str::try_new(&text)?)
            }
        }
    }

    #[inline]
    fn overwrite(&mut self, start: usize, text: Gc<Str>) -> PyResult<()> {
        let end = start + text.char_count();
        match self {
            Characters::Ascii(items) if text.len() == text.char_count() => {
                lengthen(items, end)?;
                items[start..end].copy_from_slice(text.as_bytes());
            }
            Characters::Ascii(items) => {
                let mut wide = Vec::new();
                lengthen(&mut wide, items.len())?;
                wide.iter_mut().zip(items).for_each(|(code, byte)| *code = u32::from(*byte));
                *self = Characters::Wide(wide);
                return self.overwrite(start, text);
            }
            Characters::Wide(items) => {
                lengthen(items, end)?;
                items[start..]
                    .iter_mut()
                    .zip(utf8::code_points(text.as_bytes()))
                    .for_each(|(item, code)| *item = code);
            }
        }
        Ok(())
    }
}

#[derive(Object)]
#[object(family = catalogue::STRING_IO)]
pub(crate) struct Page {
    /// No guest code runs while it is borrowed.
    characters: Native<RefCell<Characters>>,
    /// What `getvalue` last gave, until the next change.
    value: Mut<Option<Gc<Str>>>,
    /// It may be past the end.
    position: Mut<usize>,
    newline: Mut<Newline>,
    /// For universal newlines, which are dealt with on the way in.
    decoder: Mut<Option<Gc<Decoder>>>,
    is_initialised: Mut<bool>,
    is_closed: Mut<bool>,
}

type P = Gc<Page>;

impl Page {
    #[inline]
    fn initialised(&self) -> PyResult<&Page> {
        if self.is_initialised.get() { Ok(self) } else { Err(uninitialised_error()) }
    }

    #[inline]
    fn check_open(&self) -> PyResult<bool> {
        if self.initialised()?.is_closed.get() {
            Err(value_error("I/O operation on closed file"))
        } else {
            Ok(true)
        }
    }

    fn len(&self) -> usize {
        self.characters.borrow().len()
    }

    fn clear(&self) {
        self.characters.replace(Characters::Ascii(Vec::new()));
        self.value.set(None);
        self.position.set(0);
    }

    /// Writes text as it is.
    #[inline]
    fn put(&self, text: Gc<Str>) -> PyResult<()> {
        let start = self.position.get();
        if start + text.char_count() > i64::MAX as usize {
            return Err(error!(OverflowError, "new position too large"));
        } else if !text.is_empty() {
            self.characters.borrow_mut().overwrite(start, text)?;
            self.value.set(None);
            self.position.set(start + text.char_count());
        }
        Ok(())
    }

    fn value(&self) -> PyResult<Gc<Str>> {
        self.check_open()?;
        let value = self.value.get().map_or_else(|| self.characters.borrow().text(0, self.len()), Ok)?;
        self.value.set(Some(value));
        Ok(value)
    }

    fn read(&self, limit: usize, is_by_line: bool) -> PyResult<Gc<Str>> {
        self.check_open()?;
        let characters = self.characters.borrow();
        let start = self.position.get().min(characters.len());
        let mut count = limit.min(characters.len() - start);
        if is_by_line {
            let newline = self.newline.get();
            count = with_items!(&*characters, |items| newline.line_length(&items[start..][..count]))
                .unwrap_or(count);
        }
        let text = characters.text(start, start + count)?;
        self.position.set(self.position.get() + count);
        Ok(text)
    }
}

fn blank(class: Gc<Class>) -> Value {
    let state = new!(Page {
        characters: RefCell::new(Characters::Ascii(Vec::new())),
        value: None,
        position: 0,
        newline: Newline::Feed,
        decoder: None,
        is_initialised: false,
        is_closed: false,
    });
    Stream::new(class, state).object
}

fn initialise(this: P, contents: Value, newline: Value) -> PyResult<()> {
    let wanted = given(newline).map(|given| {
        plain(given).downcast().ok_or_else(|| type_error_about("newline must be str or None, not {}", given))
    });
    let Some(mode) =
        (if newline.is_empty() { Some(Newline::Feed) } else { Newline::of(wanted.transpose()?) })
    else {
        return Err(error!(ValueError, "illegal newline value: {}", repr_text(newline)?));
    };
    if given(contents).is_some_and(|contents| !plain(contents).is::<Str>()) {
        return Err(type_error_about("initial_value must be str or None, not {}", contents));
    }
    this.clear();
    this.newline.set(mode);
    this.decoder.set(mode.is_universal().then(|| Decoder::around(NONE, mode)));
    this.is_initialised.set(true);
    this.is_closed.set(false);
    given(contents).map(|contents| write(this, contents)).transpose()?;
    this.position.set(0);
    Ok(())
}

/// One of exactly this class has nothing to finalise.
fn construct(contents: Value, newline: Value) -> PyResult {
    let stream = blank(builtin_class(catalogue::STRING_IO));
    initialise(from_argument(stream)?, contents, newline).and(Ok(stream))
}

#[opaque]
pub(crate) fn write(this: P, text: Value) -> PyResult<usize> {
    let text: Gc<Str> =
        plain(text).downcast().ok_or_else(|| type_error_about("string argument expected, got '{}'", text))?;
    this.check_open()?;
    this.put(match this.decoder.get() {
        Some(decoder) => decoder.translate(text, true)?,
        None => this.newline.get().written(text)?,
    })?;
    Ok(text.char_count())
}

#[opaque]
fn read(this: P, size: Value) -> PyResult<Gc<Str>> {
    this.read(limit_of(size)?, false)
}

#[opaque]
fn read_line(this: P, size: Value) -> PyResult<Gc<Str>> {
    this.read(limit_of(size)?, true)
}

#[opaque]
fn advance(this: Value) -> PyResult {
    let page: P = from_argument(this)?;
    page.check_open()?;
    let line = if class_of(this).is_builtin {
        Value::object(page.read(NO_LIMIT, true)?)
    } else {
        text_reading::own_line(this)?
    };
    if from_argument::<Gc<Str>>(line)?.is_empty() { Err(bare_error(Exc::StopIteration)) } else { Ok(line) }
}

#[opaque]
fn seek(this: P, offset: i64, whence: Option<i64>) -> PyResult<usize> {
    this.check_open()?;
    this.position.set(match (whence.unwrap_or(0), offset) {
        (0, ..0) => return Err(error!(ValueError, "Negative seek position {offset}")),
        (0, _) => offset as usize,
        (1, 0) => this.position.get(),
        (2, 0) => this.len(),
        (1 | 2, _) => return Err(error!(OSError, "Can't do nonzero cur-relative seeks")),
        (whence, _) => return Err(error!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)")),
    });
    Ok(this.position.get())
}

fn truncate(this: P, size: Value) -> PyResult<usize> {
    let size = optional_size(size)?.unwrap_or(this.position.get() as i64);
    this.check_open()?;
    let size = usize::try_from(size).map_err(|_| error!(ValueError, "Negative size value {size}"))?;
    with_items!(&mut *this.characters.borrow_mut(), |items| items.truncate(size));
    this.value.set(None);
    Ok(size)
}

fn save(this: Stream<Page>) -> PyResult {
    let (value, position) = (Value::object(this.value()?), Value::int(this.position.get() as i64));
    Ok(new_tuple(&[value, this.newline.get().argument(), position, saved_attributes(this.object)?]))
}

fn restore_old(this: Stream<Page>, old: OldState) -> PyResult<()> {
    initialise(this.state, NONE, old.take("_newline")?.unwrap_or(Value::EMPTY))?;
    if let Some(pieces) = old.take("_pieces")? {
        for_each(pieces, |piece| this.put(from_argument(piece)?))?;
    }
    seek(this.state, old.take("_position")?.map_or(Ok(0), index)?, None)?;
    if let Some(decoder) = old.take("_decoder")?.and_then(|decoder| plain(decoder).downcast::<Decoder>()) {
        this.decoder.set(Some(decoder));
    }
    old.take("_length")?;
    old.take("_is_closed")?;
    old.restore_rest(this.object)
}

fn restore(this: Stream<Page>, state: Value) -> PyResult<()> {
    if this.is_closed.get() {
        this.check_open()?;
    }
    if let Some(old) = OldState::of(state)? {
        return restore_old(this, old);
    }
    let Some(parts) = plain(state).downcast::<Frozen<Value>>().filter(|parts| parts.len() >= 4) else {
        let (class, found) = (class_name(this.object), type_name(state));
        return Err(error!(TypeError, "{class}.__setstate__ argument should be 4-tuple, got {found}"));
    };
    initialise(this.state, parts.get(0), parts.get(1))?;
    // The saved text has had its newlines translated already.
    this.clear();
    given(parts.get(0)).map(|text| this.put(from_argument(text)?)).transpose()?;
    let position = exact_int(parts.get(2))
        .ok_or_else(|| type_error_about("third item of state must be an integer, got {}", parts.get(2)))?;
    this.position
        .set(index(position)?.try_into().map_err(|_| value_error("position value cannot be negative"))?);
    restore_attributes(this.object, parts.get(3), "fourth")
}

pub(crate) const STRING_IO: TypeDef = stream_type(
    "StringIO",
    catalogue::TEXT_IO_BASE,
    &[
        constant!("__doc__", || "Text in memory."),
        constructor!("StringIO(initial_value=, newline=)", construct),
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(initial_value=, newline=)", initialise),
        method!("__next__()", traced advance(this)),
        method!("__getstate__()", save),
        method!("__setstate__(state, /)", restore),
        getter!("closed", |this: P| this.initialised().map(|this| this.is_closed.get())),
        getter!("line_buffering", |this: P| this.check_open().and(Ok(false))),
        getter!("newlines", |this: P| {
            this.check_open().and_then(|_| this.decoder.get().map_or(Ok(NONE), |decoder| decoder.newlines()))
        }),
        method!("close()", |this: P| {
            this.clear();
            this.is_closed.set(true);
        }),
        method!("readable()", |this: P| this.check_open()),
        method!("seekable()", |this: P| this.check_open()),
        method!("writable()", |this: P| this.check_open()),
        method!("getvalue()", |this: P| this.value()),
        method!("read(size=, /)", traced read(this, size)),
        method!("readline(size=, /)", traced read_line(this, size)),
        method!("write(s, /)", traced write(this, text)),
        method!("seek(pos, whence=, /)", traced seek(this, offset, whence)),
        method!("tell()", |this: P| this.check_open().map(|_| this.position.get())),
        method!("truncate(pos=, /)", truncate),
    ],
)
.blank(blank);
