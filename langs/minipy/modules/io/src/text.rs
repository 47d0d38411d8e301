//! `TextIOWrapper`: its settings, and writing. Reading and positions have files of their own.
//!
//! A codec or a buffer may be guest code, which may use this stream again. So no method keeps an offset or a borrow
//! across such a call.

use std::cell::RefCell;

use minipy_builtins::text::codec::convert::encode_as;
use minipy_builtins::text::codec::form_named;
use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::protocol::calls::{attribute, call_method, call1, call3, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::settings::has_flag;
use minipy_core::runtime::values::{NONE, new_str, or_none, present, repr_text, text_of};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::string::empty_str;
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Gc, Mut, Native, Object, Str, Value, heap, intern, new, opaque, traced_fn};

use crate::base::{self, stream_type, unsupported};
use crate::buffered::{Buffered, BufferedStream};
use crate::decoder::Decoder;
use crate::file::File;
use crate::lines::Newline;
use crate::stream::{
    NOT_PICKLED, Stream, append, ask, both, call_patiently, class_name, closed_error, data_of, given,
    is_closed, optional_text, repr_of_stream, retire, shown_attribute, uninitialised_error, watch_layer,
};
use crate::text_position::{self, Snapshot};
use crate::{catalogue, text_reading};

const CHUNK_SIZE: usize = 8192;

#[derive(Object)]
#[object(family = catalogue::TEXT_WRAPPER)]
pub(crate) struct Text {
    /// Empty until `__init__` has run, and None after `detach`.
    pub buffer: Mut<Value>,
    /// The state of the buffer, if that and this stream are of exactly their built-in classes.
    buffered: Mut<Option<Gc<Buffered>>>,
    encoding: Mut<Gc<Str>>,
    errors: Mut<Gc<Str>>,
    pub newline: Mut<Newline>,
    is_line_buffered: Mut<bool>,
    writes_through: Mut<bool>,
    pub is_seekable: Mut<bool>,
    pub has_read1: Mut<bool>,
    pub chunk_size: Mut<usize>,

    /// The codec's incremental encoder, None if the encoding is built in, or empty if it cannot write.
    pub encoder: Mut<Value>,
    /// What has been encoded, and not yet handed to the buffer.
    gathered: Native<RefCell<Vec<u8>>>,
    /// If it may be a terminal's: what has been written since the last line began, unless that is long.
    pub open_line: Native<RefCell<Vec<u8>>>,

    /// There is none if it cannot read.
    pub decoder: Mut<Option<Gc<Decoder>>>,
    /// The text of the last chunk, of which the program has had the first `taken` bytes.
    pub decoded: Mut<Option<Gc<Str>>>,
    pub taken: Mut<usize>,
    pub snapshot: Mut<Option<Gc<Snapshot>>>,
    /// A loop over its lines has begun, and until that ends `tell` is refused.
    pub is_iterating: Mut<bool>,
}

pub(crate) type TextStream = Stream<Text>;

/// The arguments of `TextIOWrapper` that say how text becomes bytes.
#[derive(Clone, Copy)]
pub(crate) struct Coding {
    pub encoding: Gc<Str>,
    pub errors: Gc<Str>,
    pub newline: Newline,
}

/// What the buffer can do.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub reads: bool,
    pub writes: bool,
    pub seeks: bool,
}

/// The encoding for a caller that has named none, who is this many frames up.
pub(crate) fn default_encoding(level: i64) -> PyResult<Gc<Str>> {
    if has_flag(b'w') {
        let category = Value::object(exception_class(Exc::EncodingWarning));
        call3(
            library("warnings", "warn")?,
            new_str("'encoding' argument not specified"),
            category,
            Value::int(level),
        )?;
    }
    Ok(intern("utf-8"))
}

impl Coding {
    pub fn of(function: &str, encoding: Value, errors: Value, newline: Value) -> PyResult<Coding> {
        let encoding =
            optional_text(function, "encoding", encoding)?.filter(|name| name.as_bytes() != b"locale");
        let errors = optional_text(function, "errors", errors)?;
        let newline = optional_text(function, "newline", newline)?;
        let illegal =
            || error!(ValueError, "illegal newline value: {}", newline.map(text_of).unwrap_or_default());
        Ok(Coding {
            encoding: match encoding {
                Some(encoding) => encoding,
                // That keeps the encoding that the stream has.
                None if function == "reconfigure" => intern("utf-8"),
                None => default_encoding(1)?,
            },
            errors: errors.unwrap_or_else(|| intern("strict")),
            newline: Newline::of(newline).ok_or_else(illegal)?,
        })
    }

    /// The fields `decoder` and `encoder`.
    fn coders(self, can: Abilities) -> PyResult<(Option<Gc<Decoder>>, Value)> {
        if form_named(Some(self.encoding)).is_some() {
            let decoder = can.reads.then(|| Decoder::native(self.encoding, self.errors, self.newline));
            return Ok((decoder, if can.writes { NONE } else { Value::EMPTY }));
        }
        let codec = call1(library("_codecs", "lookup")?, Value::object(self.encoding))?;
        if !optional_attribute(codec, "_is_text_encoding")?.map_or(Ok(true), truth)? {
            let name = text_of(self.encoding);
            return Err(error!(LookupError, "'{name}' is not a text encoding"));
        }
        let make = |kind, is_wanted: bool| {
            is_wanted.then(|| call_method(codec, kind, &[Value::object(self.errors)])).transpose()
        };
        let decoder =
            make("incrementaldecoder", can.reads)?.map(|inner| Decoder::around(inner, self.newline));
        let encoder = make("incrementalencoder", can.writes)?.and_then(given);
        Ok((decoder, encoder.unwrap_or(Value::EMPTY)))
    }
}

impl TextStream {
    pub fn blank(class: Gc<Class>) -> TextStream {
        let nothing = empty_str();
        let state = new!(Text {
            buffer: Value::EMPTY,
            buffered: None,
            encoding: nothing,
            errors: nothing,
            newline: Newline::Translated,
            is_line_buffered: false,
            writes_through: false,
            is_seekable: false,
            has_read1: false,
            chunk_size: CHUNK_SIZE,
            encoder: Value::EMPTY,
            gathered: RefCell::default(),
            open_line: RefCell::default(),
            decoder: None,
            decoded: None,
            taken: 0,
            snapshot: None,
            is_iterating: false,
        });
        Stream::new(class, state)
    }

    pub fn attach(
        self,
        buffer: Value,
        coding: Coding,
        can: Abilities,
        by_line: bool,
        through: bool,
    ) -> PyResult<()> {
        self.is_line_buffered.set(by_line);
        self.writes_through.set(through);
        self.is_seekable.set(can.seeks);
        self.has_read1
            .set(BufferedStream::exact(buffer).is_some() || optional_attribute(buffer, "read1")?.is_some());
        self.is_iterating.set(false);
        self.gathered.take();
        self.set_coding(buffer, coding, can)?;
        self.set_buffer(buffer);
        Ok(())
    }

    fn set_buffer(self, buffer: Value) {
        self.buffer.set(buffer);
        let buffered = BufferedStream::exact(buffer).filter(|_| class_of(self.object).is_builtin);
        self.buffered.set(buffered.map(|buffered| buffered.state));
    }

    fn set_coding(self, buffer: Value, coding: Coding, can: Abilities) -> PyResult<()> {
        let (decoder, encoder) = coding.coders(can)?;
        // An encoder may start with a byte order mark, which belongs only at the start of the file.
        if given(encoder).is_some() && can.seeks && truth(call_method(buffer, "tell", &[])?)? {
            call_method(encoder, "setstate", &[Value::int(0)])?;
        }
        self.encoding.set(coding.encoding);
        self.errors.set(coding.errors);
        self.newline.set(coding.newline);
        self.decoder.set(decoder);
        self.encoder.set(encoder);
        self.forget_input();
        Ok(())
    }

    fn initialised(self) -> PyResult<TextStream> {
        if self.buffer.get().is_empty() { Err(uninitialised_error()) } else { Ok(self) }
    }

    #[inline]
    pub fn buffer(self) -> PyResult {
        match self.initialised()?.buffer.get() {
            NONE => Err(value_error("underlying buffer has been detached")),
            buffer => Ok(buffer),
        }
    }

    #[inline]
    fn is_closed(self) -> PyResult<bool> {
        let buffer = self.buffer()?;
        BufferedStream::exact(buffer).map_or_else(|| is_closed(buffer), BufferedStream::is_closed)
    }

    #[inline(always)]
    pub fn check_open(self) -> PyResult<()> {
        if self.buffered.get().is_some_and(|buffered| buffered.is_surely_open()) {
            Ok(())
        } else {
            self.ask_if_open()
        }
    }

    #[inline(never)]
    fn ask_if_open(self) -> PyResult<()> {
        if !class_of(self.object).is_builtin {
            return self.buffer().and_then(|_| base::check_open(self.object)).map(drop);
        }
        if self.is_closed()? { Err(closed_error()) } else { Ok(()) }
    }

    pub fn forget_input(self) {
        self.decoded.set(None);
        self.taken.set(0);
        self.snapshot.set(None);
    }

    #[inline]
    fn encode(self, text: Gc<Str>) -> PyResult<Gc<Str>> {
        let encoder = self.encoder.get();
        if encoder == NONE && text.len() == text.char_count() {
            return Ok(text);
        } else if encoder.is_empty() {
            return unsupported("not writable");
        }
        if let (NONE, Some(form)) = (encoder, form_named(Some(self.encoding.get()))) {
            return encode_as(form, text, Some(self.errors.get()), Vec::new());
        }
        let encoded = call_method(encoder, "encode", &[Value::object(text)])?;
        data_of(encoded)
            .ok_or_else(|| type_error_about("encoder should return a bytes object, not '{}'", encoded))
    }

    fn note_open_line(self, written: &[u8]) {
        const LONGEST: usize = 1024;

        let (mut line, end) = (self.open_line.borrow_mut(), memchr::memrchr2(b'\n', b'\r', written));
        let rest = end.map_or(written, |end| &written[end + 1..]);
        if end.is_some() || line.len() + rest.len() > LONGEST {
            line.clear();
        }
        if rest.len() <= LONGEST {
            line.extend(rest);
        }
    }

    #[inline]
    pub fn write(self, text: Gc<Str>) -> PyResult<()> {
        self.check_open()?;
        let (data, chunk_size) = (self.encode(self.newline.get().written(text)?)?, self.chunk_size.get());
        // What came before goes first, so that a buffer that keeps failing does not let this grow without end.
        if data.len() >= chunk_size || self.gathered.borrow().len() >= chunk_size {
            self.hand_over()?;
        }
        let mut gathered = self.gathered.borrow_mut();
        append(&mut gathered, data.as_bytes())?;
        let is_full = gathered.len() >= chunk_size;
        drop(gathered);
        if self.is_line_buffered.get() || self.writes_through.get() {
            self.note_open_line(text.as_bytes());
        }
        let ends_line =
            self.is_line_buffered.get() && memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        if is_full || ends_line || self.writes_through.get() {
            self.hand_over()?;
        }
        if ends_line {
            self.flush_buffer()?;
        }
        if let Some(decoder) = self.decoder.get() {
            self.forget_input();
            decoder.reset()?;
        }
        Ok(())
    }

    /// Gives the buffer what has been gathered.
    #[inline(always)]
    pub fn hand_over(self) -> PyResult<()> {
        if self.gathered.borrow().is_empty() { Ok(()) } else { self.hand_over_some() }
    }

    #[inline(never)]
    fn hand_over_some(self) -> PyResult<()> {
        let buffer = self.buffer()?;
        if let Some(buffered) = BufferedStream::untouched(buffer, "write") {
            return buffered.absorb(&self.gathered.lend());
        }
        File::prepare_to_write(buffer)?;
        let data = Str::try_new(&self.gathered.borrow())?;
        self.gathered.take();
        heap::hold_finalisers(|| call_patiently(buffer, "write", &[bytes_of(data)]).map(drop))
    }

    fn flush_buffer(self) -> PyResult<()> {
        let buffer = self.buffer()?;
        match BufferedStream::untouched(buffer, "flush") {
            Some(buffered) if !self.encoder.get().is_empty() => buffered.flush(),
            _ => call_method(buffer, "flush", &[]).map(drop),
        }
    }

    pub fn flush(self) -> PyResult<()> {
        self.check_open()?;
        self.is_iterating.set(false);
        self.hand_over()?;
        self.flush_buffer()
    }

    /// Calls `flush`, which a subclass may have replaced.
    pub fn call_flush(self) -> PyResult<()> {
        match TextStream::untouched(self.object, "flush") {
            Some(stream) => stream.flush(),
            None => call_method(self.object, "flush", &[]).map(drop),
        }
    }

    fn pass_on(self, method: &str) -> PyResult {
        call_method(self.buffer()?, method, &[])
    }
}

/// The traced form of `write`. It gives an empty value for a write that is likely to reach the buffer, which passes
/// the call to the general form.
#[opaque]
fn write_quickly(this: Value, text: Value) -> PyResult {
    let (this, Some(text)) = (TextStream::of(this)?, text.downcast::<Str>()) else { return Ok(Value::EMPTY) };
    if this.gathered.borrow().len() + text.len() >= this.chunk_size.get() || this.is_line_buffered.get() {
        return Ok(Value::EMPTY);
    }
    this.write(text).and(Ok(Value::int(text.char_count() as i64)))
}

pub(crate) fn write(this: Value, text: Value) -> PyResult<usize> {
    let text: Gc<Str> = plain(text)
        .downcast()
        .ok_or_else(|| type_error_about("write() argument must be str, not {}", text))?;
    TextStream::of(this)?.write(text).and(Ok(text.char_count()))
}

fn initialise(
    this: TextStream,
    buffer: Value,
    encoding: Value,
    errors: Value,
    newline: Value,
    by_line: bool,
    through: bool,
) -> PyResult<()> {
    this.set_buffer(Value::EMPTY);
    let coding = Coding::of("TextIOWrapper", encoding, errors, newline)?;
    let can = Abilities {
        reads: ask(buffer, "readable")?,
        writes: ask(buffer, "writable")?,
        seeks: ask(buffer, "seekable")?,
    };
    this.attach(buffer, coding, can, by_line, through)?;
    watch_layer(this.object, buffer, can.writes);
    Ok(())
}

fn reconfigure(
    this: TextStream,
    encoding: Value,
    errors: Value,
    newline: Value,
    by_line: Value,
    through: Value,
) -> PyResult<()> {
    let buffer = this.buffer()?;
    let mut coding = Coding::of("reconfigure", encoding, errors, newline)?;
    let changes_coding = given(encoding).or(given(errors)).or(present(newline)).is_some();
    if changes_coding && this.decoded.get().is_some() {
        return unsupported(
            "It is not possible to set the encoding or newline of stream after the first read",
        );
    }
    if given(encoding).is_none() {
        coding.encoding = this.encoding.get();
        coding.errors = if given(errors).is_some() { coding.errors } else { this.errors.get() };
    }
    if newline.is_empty() {
        coding.newline = this.newline.get();
    }
    let setting =
        |value, now: &Mut<bool>| given(value).map_or(Ok(now.get()), |value| index(value).map(|n| n != 0));
    let (by_line, through) =
        (setting(by_line, &this.is_line_buffered)?, setting(through, &this.writes_through)?);
    this.call_flush()?;
    if changes_coding {
        let (reads, writes) = (this.decoder.get().is_some(), !this.encoder.get().is_empty());
        this.set_coding(buffer, coding, Abilities { reads, writes, seeks: this.is_seekable.get() })?;
    }
    this.is_line_buffered.set(by_line);
    this.writes_through.set(through);
    Ok(())
}

fn close(this: TextStream) -> PyResult<()> {
    if this.is_closed()? {
        retire(this.object);
        return Ok(());
    }
    let flushed = this.call_flush();
    both(flushed, this.pass_on("close").map(|_| retire(this.object)))
}

fn detach(this: TextStream) -> PyResult {
    let buffer = this.buffer()?;
    this.call_flush()?;
    this.set_buffer(NONE);
    retire(this.object);
    Ok(buffer)
}

fn truncate(this: TextStream, size: Value) -> PyResult {
    this.buffer()?;
    this.call_flush()?;
    call_method(this.buffer()?, "truncate", &[given(size).unwrap_or(NONE)])
}

fn set_chunk_size(this: TextStream, size: i64) -> PyResult<()> {
    this.buffer()?;
    if size <= 0 {
        return Err(value_error("a strictly positive integer is required"));
    }
    this.chunk_size.set(size as usize);
    Ok(())
}

fn describe(this: TextStream) -> PyResult<String> {
    let stream = this.initialised()?.object;
    repr_of_stream(stream, || {
        let (name, mode) = (shown_attribute(stream, "name")?, shown_attribute(stream, "mode")?);
        let encoding = repr_text(Value::object(this.encoding.get()))?;
        Ok(format!("<{}{name}{mode} encoding={encoding}>", class_name(stream)))
    })
}

type T = TextStream;

pub(crate) const TEXT_WRAPPER: TypeDef = stream_type(
    "TextIOWrapper",
    catalogue::TEXT_IO_BASE,
    &[
        constant!("__doc__", || "Text, encoded in a binary stream."),
        static_method!("__new__(cls, /, *args, **kwargs)", |class| T::blank(class).object),
        method!(
            "__init__(buffer, encoding=, errors=, newline=, line_buffering=, write_through=)",
            initialise
        ),
        method!("__next__()", traced text_reading::advance(this)),
        method!("__repr__()", describe),
        NOT_PICKLED,
        getter!("buffer", |this: T| given(this.buffer.get()).unwrap_or(NONE)),
        getter!("closed", T::is_closed),
        getter!("name", |this: T| attribute(this.buffer()?, "name")),
        getter!("encoding", |this: T| or_none(this.initialised().ok().map(|this| this.encoding.get()))),
        getter!("errors", |this: T| this.initialised().map(|this| this.errors.get())),
        getter!("line_buffering", |this: T| this.is_line_buffered.get()),
        getter!("write_through", |this: T| this.writes_through.get()),
        getter!("newlines", |this: T| this.initialised()?.decoder.get().map_or(Ok(NONE), |it| it.newlines())),
        getter!("_CHUNK_SIZE", |this: T| this.buffer().map(|_| this.chunk_size.get()), set_chunk_size),
        method!("reconfigure(*, encoding=, errors=, newline=, line_buffering=, write_through=)", reconfigure),
        method!("close()", close).role(Role::Collects),
        method!("detach()", detach),
        method!("flush()", T::flush).role(Role::Collects),
        method!("fileno()", |this: T| this.pass_on("fileno")),
        method!("isatty()", |this: T| this.pass_on("isatty")),
        method!("readable()", |this: T| this.pass_on("readable")),
        method!("seekable()", |this: T| this.pass_on("seekable")),
        method!("writable()", |this: T| this.pass_on("writable")),
        method!("read(size=, /)", text_reading::read, traced text_reading::read_quickly(this, size)).role(Role::Collects),
        method!("readline(size=, /)", text_reading::read_line, traced text_reading::read_line_quickly(this, size)).role(Role::Collects),
        method!("write(text, /)", write, traced write_quickly(this, text)).role(Role::Collects),
        method!("seek(cookie, whence=, /)", text_position::seek),
        method!("tell()", text_position::tell),
        method!("truncate(pos=, /)", truncate),
    ],
)
.held_item(traced_fn!(|file| text_reading::held_item(file)));
