//! Reading from a `TextIOWrapper`, which decodes a chunk at a time and hands out parts of that.

use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::error;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::errors::{PyResult, bare_error};
use minipy_core::runtime::values::{NONE, present, type_name};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::string::empty_str;
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value, opaque};

use crate::base::unsupported;
use crate::buffered::BufferedStream;
use crate::decoder::Decoder;
use crate::lines::Newline;
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::stream::{NO_LIMIT, append, call_patiently, limit_of};
use crate::text::TextStream;
use crate::text_position::Snapshot;

/// The length in bytes of the first `limit` characters, or of all.
#[inline]
fn length_within(text: &[u8], limit: usize) -> usize {
    if limit >= text.len() { text.len() } else { utf8::prefix_length(text, limit) }
}

impl TextStream {
    fn decoder(self) -> PyResult<Gc<Decoder>> {
        self.decoder.get().map_or_else(|| unsupported("not readable"), Ok)
    }

    #[inline]
    fn prepare_to_read(self) -> PyResult<()> {
        self.check_open()?;
        self.hand_over()
    }

    /// Gives `choose` the unread text of the chunk, and `then` as much of it as `choose` says to take.
    #[inline]
    fn take<R>(self, choose: impl FnOnce(&[u8]) -> usize, then: impl FnOnce(&[u8]) -> R) -> R {
        let (decoded, start) = (self.decoded.get(), self.taken.get());
        let unread = decoded.as_deref().map_or(&[][..], |text| &text.as_bytes()[start..]);
        let length = choose(unread);
        self.taken.set(start + length);
        then(&unread[..length])
    }

    /// Replaces the chunk, which has all been read. Gives `false` at the end of the stream.
    fn read_chunk(self, wanted: usize) -> PyResult<bool> {
        let (decoder, buffer) = (self.decoder()?, self.buffer()?);
        crate::standard::before_reading(self.object);
        let is_telling = self.is_seekable.get() && !self.is_iterating.get();
        let before = is_telling.then(|| decoder.state()).transpose()?;
        let size = self.chunk_size.get().max(wanted.min(DEFAULT_BUFFER_SIZE));
        let chunk = match BufferedStream::untouched(buffer, "read1") {
            Some(buffered) => buffered.read_once(size)?.unwrap_or_else(empty_str),
            None => {
                let method = if self.has_read1.get() { "read1" } else { "read" };
                let answer = call_patiently(buffer, method, &[Value::int(size as i64)])?;
                bytes_of_buffer(answer)?.ok_or_else(|| {
                    let found = type_name(answer);
                    error!(
                        TypeError,
                        "underlying {method}() should have returned a bytes-like object, not '{found}'"
                    )
                })?
            }
        };
        let text = decoder.decode(bytes_of(chunk), chunk.is_empty())?;
        let snapshot = before.map(|state| Snapshot::new(state, chunk)).transpose()?;
        self.decoded.set(Some(text));
        self.taken.set(0);
        self.snapshot.set(snapshot);
        Ok(!chunk.is_empty() || !text.is_empty())
    }

    /// Gives `count` characters, unless the stream ends first.
    pub fn read_characters(self, count: usize) -> PyResult<Gc<Str>> {
        let (mut text, mut missing) = (Vec::new(), count);
        loop {
            let wanted = missing;
            let whole = self.take(
                |unread| length_within(unread, wanted),
                |piece| {
                    missing -= utf8::count(piece);
                    if missing == 0 && text.is_empty() {
                        return Ok(Some(Str::try_new(piece)?));
                    }
                    append(&mut text, piece).and(Ok(None))
                },
            )?;
            if let Some(whole) = whole {
                return Ok(whole);
            } else if missing == 0 || !self.read_chunk(missing)? {
                return Ok(Str::try_new(&text)?);
            }
        }
    }

    fn read_rest(self) -> PyResult<Gc<Str>> {
        let data = call_method(self.buffer()?, "read", &[])?;
        if data == NONE {
            return Err(error!(BlockingIOError, "Read returned None."));
        }
        let rest = self.decoder()?.decode(data, true)?;
        let unread = self.take(<[u8]>::len, |unread| (!unread.is_empty()).then(|| Str::new(unread)));
        if self.snapshot.get().is_some() {
            self.forget_input();
        }
        Ok(unread.map_or(Ok(rest), |unread| unread.try_concat(rest))?)
    }

    /// A whole line, if the chunk has one.
    #[inline]
    pub fn held_line(self) -> PyResult<Option<Gc<Str>>> {
        self.prepare_to_read()?;
        let whole = |line: &[u8]| (!line.is_empty()).then(|| Str::new(line));
        Ok(self.take(|unread| self.newline.get().line_length(unread).unwrap_or(0), whole))
    }

    #[inline]
    fn read_line(self, limit: usize) -> PyResult<Gc<Str>> {
        let held =
            if limit == NO_LIMIT { self.held_line()? } else { self.prepare_to_read().and(Ok(None))? };
        held.map_or_else(|| self.read_line_in_pieces(self.newline.get(), limit), Ok)
    }

    fn read_line_in_pieces(self, newline: Newline, mut room: usize) -> PyResult<Gc<Str>> {
        let mut line = Vec::new();
        loop {
            // Only this ending can be split between chunks, as for the others the decoder holds back a return.
            let awaits_feed = newline == Newline::Both && line.ends_with(b"\r");
            let mut is_whole = false;
            let choose = |unread: &[u8]| {
                let unread = &unread[..unread.len().min(room.saturating_mul(4))];
                let end = if awaits_feed && unread.starts_with(b"\n") {
                    Some(1)
                } else {
                    newline.line_length(unread)
                };
                is_whole = end.is_some();
                length_within(&unread[..end.unwrap_or(unread.len())], room)
            };
            self.take(choose, |piece| append(&mut line, piece).map(|()| utf8::count(piece)))
                .map(|count| room -= count)?;
            if is_whole || room == 0 {
                break;
            } else if !self.read_chunk(0)? {
                self.forget_input();
                break;
            }
        }
        Ok(Str::try_new(&line)?)
    }
}

/// The traced form of a read. It gives an empty value if another chunk may be needed, which passes the call to the
/// general form.
#[opaque]
pub(crate) fn read_quickly(this: Value, size: Value) -> PyResult {
    let stream = TextStream::of(this)?;
    let unread = stream.decoded.get().map_or(0, |text| text.len() - stream.taken.get());
    match size.as_int() {
        Some(count @ 0..) if count as usize <= unread / 4 => read(this, size).map(Value::object),
        _ => Ok(Value::EMPTY),
    }
}

#[opaque]
pub(crate) fn read_line_quickly(this: Value, size: Value) -> PyResult {
    let held = if size.is_empty() { TextStream::of(this)?.held_line()? } else { None };
    Ok(held.map_or(Value::EMPTY, Value::object))
}

pub(crate) fn read(this: Value, size: Value) -> PyResult<Gc<Str>> {
    let (this, limit) = (TextStream::of(this)?, limit_of(size)?);
    this.prepare_to_read()?;
    this.decoder()?;
    if limit == NO_LIMIT { this.read_rest() } else { this.read_characters(limit) }
}

pub(crate) fn read_line(this: Value, size: Value) -> PyResult<Gc<Str>> {
    let limit = present(size).map(index).transpose()?.and_then(|size| size.try_into().ok());
    TextStream::of(this)?.read_line(limit.unwrap_or(NO_LIMIT))
}

/// `__next__`
#[opaque]
pub(crate) fn advance(this: Value) -> PyResult {
    let stream = TextStream::of(this)?;
    stream.buffer()?;
    stream.is_iterating.set(true);
    let line =
        if class_of(this).is_builtin { Value::object(stream.read_line(NO_LIMIT)?) } else { own_line(this)? };
    if plain(line).downcast::<Str>().is_some_and(|line| !line.is_empty()) {
        return Ok(line);
    }
    stream.snapshot.set(None);
    stream.is_iterating.set(false);
    Err(bare_error(Exc::StopIteration))
}

/// What the `readline` of a subclass gives.
pub(crate) fn own_line(stream: Value) -> PyResult {
    let line = call_method(stream, "readline", &[])?;
    if plain(line).is::<Str>() {
        return Ok(line);
    }
    Err(error!(OSError, "readline() should have returned a str object, not '{}'", type_name(line)))
}

/// What a `for` loop gets next from a `TextIOWrapper`, if that needs no reading.
#[opaque]
#[inline]
pub(crate) fn held_item(file: Value) -> PyResult<Option<Value>> {
    let stream = TextStream::of(file)?;
    stream.is_iterating.set(true);
    Ok(stream.held_line()?.map(Value::object))
}
