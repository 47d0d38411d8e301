//! `open`, which stacks the layers that a mode asks for.

use minipy_core::error;
use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, lookup_special};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::errors::{PyResult, check_room, type_error_about, value_error, warn};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, new_str, text_of};
use tracewright::{Gc, Str, Value, intern};

use crate::buffered::BufferedStream;
use crate::file::{File, Mode, Target, file_system_path, mode_text};
use crate::stream::{both, given};
use crate::text::{Abilities, Coding, TextStream};
use crate::{base, catalogue};

/// The mode, and whether it is binary.
fn parse_mode(text: Gc<Str>) -> PyResult<(Mode, bool)> {
    let letters = text.as_bytes();
    let count = |wanted: &[u8]| letters.iter().filter(|letter| wanted.contains(letter)).count();
    if count(b"rwxabt+") < letters.len() || letters.iter().any(|&letter| count(&[letter]) > 1) {
        Err(error!(ValueError, "invalid mode: '{}'", text_of(text)))
    } else if count(b"bt") > 1 {
        Err(value_error("can't have text and binary mode at once"))
    } else if count(b"rwxa") > 1 {
        Err(value_error("must have exactly one of create/read/write/append mode"))
    } else {
        Ok((Mode::parse(text, b"bt")?, count(b"b") > 0))
    }
}

pub(crate) fn buffer_on(file: File, capacity: usize) -> PyResult<Value> {
    let mode = file.mode();
    let family = match (mode.reads(), mode.writes()) {
        (true, true) if !file.is_seekable()? => return base::unsupported("File or stream is not seekable."),
        (true, true) => catalogue::BUFFERED_RANDOM,
        (true, false) => catalogue::BUFFERED_READER,
        (false, _) => catalogue::BUFFERED_WRITER,
    };
    check_room(capacity)?;
    let stream = BufferedStream::blank(class_on_demand(family)?);
    stream.attach(file.object, capacity).and(Ok(stream.object))
}

/// `buffer` is `file`, or is on it.
pub(crate) fn text_on(
    file: File,
    buffer: Value,
    coding: Coding,
    by_line: bool,
    through: bool,
) -> PyResult<Value> {
    let can =
        Abilities { reads: file.mode().reads(), writes: file.mode().writes(), seeks: file.is_seekable()? };
    let stream = TextStream::blank(class_on_demand(catalogue::TEXT_WRAPPER)?);
    stream.attach(buffer, coding, can, by_line, through).and(Ok(stream.object))
}

#[allow(clippy::too_many_arguments, reason = "they are those of the built-in function")]
pub(crate) fn open(
    name: Value,
    mode: Value,
    buffering: Option<i64>,
    encoding: Value,
    errors: Value,
    newline: Value,
    closes: Option<bool>,
    opener: Value,
) -> PyResult {
    let (letters, buffering) = (mode_text("open", mode)?, buffering.unwrap_or(-1));
    let name = if lookup_special(name, Special::Index).is_some() { name } else { file_system_path(name)? };
    let (mode, is_binary) = parse_mode(letters)?;
    for (argument, what) in [(encoding, "an encoding"), (errors, "an errors"), (newline, "a newline")] {
        if is_binary && given(argument).is_some() {
            return Err(error!(ValueError, "binary mode doesn't take {what} argument"));
        }
    }
    if is_binary && buffering == 1 {
        let message = "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
        warn(Exc::RuntimeWarning, message)?;
    } else if !is_binary && buffering == 0 {
        return Err(value_error("can't have unbuffered text I/O"));
    }
    let target = Target::of(name, mode)?;
    let coding = (!is_binary).then(|| Coding::of("open", encoding, errors, newline)).transpose()?;

    let file = File::blank(class_on_demand(catalogue::FILE_IO)?);
    file.open(target, mode, closes.unwrap_or(true), opener)?;
    let stack = || {
        let mut stream = file.object;
        if buffering != 0 {
            stream = watched(buffer_on(
                file,
                if buffering > 1 { buffering as usize } else { file.buffer_size() },
            )?);
        }
        if let Some(coding) = coding {
            let by_line = buffering == 1 || buffering < 0 && file.is_terminal();
            stream = watched(text_on(file, stream, coding, by_line, false)?);
            set_attribute(stream, intern("mode"), Value::object(letters))?;
        }
        Ok(stream)
    };
    stack().or_else(|error| {
        both(Err::<(), _>(error), call_method(file.object, "close", &[]).map(drop)).and(Err(error))
    })
}

pub(crate) fn open_code(path: Value) -> PyResult {
    if !plain(path).is::<Str>() {
        return Err(type_error_about("open_code() argument 'path' must be str, not {}", path));
    }
    open(path, new_str("rb"), None, NONE, NONE, NONE, None, NONE)
}
