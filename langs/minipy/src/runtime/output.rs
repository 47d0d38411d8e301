//! `print`, and the buffer of standard output.
//!
//! `sys.stdout` is made when a program first asks for it, and writes to the same buffer. So `print` can go straight
//! there, until the stream is replaced or changed.

use std::cell::{Cell, RefCell};

use crate::prelude::*;

/// Room for most lines.
const LINE_BYTES: usize = 120;

thread_local! {
    static PLAIN_STDOUT: RefCell<Option<Root<Value>>> = const { RefCell::new(None) };
    static IS_WITHIN_LINE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn write_stdout(bytes: &[u8]) -> PyResult<()> {
    bytes.last().inspect(|&&last| IS_WITHIN_LINE.set(last != b'\n'));
    support::write_stdout(bytes).map_err(|error| os_error(&error))
}

/// Ends a line that the program has left open, as the line editor would draw over it.
pub(crate) fn finish_line() -> PyResult<()> {
    if IS_WITHIN_LINE.get() { write_stdout(b"\n").and_then(|()| flush_stdout()) } else { Ok(()) }
}

pub(crate) fn flush_stdout() -> PyResult<()> {
    support::flush_stdout().map_err(|error| os_error(&error))
}

/// Names the stream whose `write` does nothing but put UTF-8 in the buffer, or None.
pub(crate) fn set_plain_stdout(stream: Value) {
    PLAIN_STDOUT.set((stream != NONE).then(|| Root::new(stream)));
}

fn is_plain_stdout(stream: Value) -> bool {
    PLAIN_STDOUT.with_borrow(|plain| plain.as_ref().is_some_and(|plain| plain.get() == stream))
}

/// Does all the work of `stream.write` if that is simple, and gives whether it was.
#[opaque]
pub(crate) fn write_plainly(stream: Value, text: Gc<Str>) -> PyResult<bool> {
    let is_simple = is_plain_stdout(stream) && !has_surrogates(text);
    if is_simple {
        write_stdout(text.as_bytes())?;
        flush_if_unbuffered()?;
    }
    Ok(is_simple)
}

fn flush_if_unbuffered() -> PyResult<()> {
    if has_flag(b'u') { flush_stdout() } else { Ok(()) }
}

fn text_option(name: &str, given: Option<Value>) -> PyResult<Option<Gc<Str>>> {
    let Some(given) = given.filter(|&given| given != NONE) else { return Ok(None) };
    match plain(given).downcast::<Str>() {
        Some(text) => Ok(Some(text)),
        None => Err(error!(TypeError, "{name} must be None or a string, not {}", type_name(given))),
    }
}

pub(crate) fn has_surrogates(text: Gc<Str>) -> bool {
    text.len() != text.char_count() && std::str::from_utf8(text.as_bytes()).is_err()
}

/// Where `print` puts its pieces.
enum Sink {
    Buffer,
    /// The `write` of a built-in stream, to which one long string is the same as several short ones.
    Joined(Value, Vec<u8>),
    Pieces(Value),
}

impl Sink {
    fn of(stream: Option<Value>) -> PyResult<Sink> {
        let Some(stream) = stream else { return Ok(Sink::Buffer) };
        let write = attribute(stream, "write")?;
        let own = write.downcast::<BoundMethod>().filter(|method| {
            let function = method.function.downcast::<Function>();
            function.is_some_and(|function| function.code.get().is_hidden)
        });
        Ok(match own {
            Some(method) if is_plain_stdout(method.receiver) => Sink::Buffer,
            Some(_) => Sink::Joined(write, Vec::with_capacity(LINE_BYTES)),
            None => Sink::Pieces(write),
        })
    }

    fn put(&mut self, text: Option<Gc<Str>>, default: &str) -> PyResult<()> {
        let bytes = text.as_ref().map_or(default.as_bytes(), |text| text.as_bytes());
        match (self, text) {
            (Sink::Buffer, Some(text)) if has_surrogates(text) => {
                call_method(library("_sys", "__stdout__")?, "write", &[Value::object(text)]).map(drop)
            }
            (Sink::Buffer, _) => write_stdout(bytes),
            (Sink::Joined(_, held), _) => {
                held.extend_from_slice(bytes);
                Ok(())
            }
            (Sink::Pieces(write), _) => {
                call1(*write, Value::object(text.unwrap_or_else(|| Str::new(bytes)))).map(drop)
            }
        }
    }

    /// Hands over what has been joined.
    fn release(&mut self) -> PyResult<()> {
        if let Sink::Joined(write, held) = self
            && !held.is_empty()
        {
            let text = Str::try_new(held)?;
            held.clear();
            call1(*write, Value::object(text))?;
        }
        Ok(())
    }
}

pub(crate) fn print(
    items: Args,
    sep: Option<Value>,
    end: Option<Value>,
    file: Option<Value>,
    flush: bool,
) -> PyResult<()> {
    let (separator, end) = (text_option("sep", sep)?, text_option("end", end)?);
    let stream = file.filter(|&file| file != NONE).or_else(|| present(vm().sys.get(intern("stdout"))));
    if stream == Some(NONE) {
        return Ok(());
    }
    let mut sink = Sink::of(stream)?;
    for nth in 0..items.len() {
        if nth > 0 {
            sink.put(separator, " ")?;
        }
        // Any other object may run the program's code to get its text.
        if !matches!(items.get(nth).family(), family::STR | family::INT | family::FLOAT | family::SPECIAL) {
            sink.release()?;
        }
        sink.put(Some(to_str(items.get(nth))?), "")?;
    }
    sink.put(end, "\n")?;
    sink.release()?;
    match (sink, stream) {
        (Sink::Buffer, _) if flush => flush_stdout(),
        (Sink::Buffer, _) => flush_if_unbuffered(),
        (_, Some(stream)) if flush => call_method(stream, "flush", &[]).map(drop),
        _ => Ok(()),
    }
}
