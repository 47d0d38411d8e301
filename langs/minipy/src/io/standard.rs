//! `sys.stdin`, `sys.stdout` and `sys.stderr`, each of which is made when it is first used.
//!
//! They have no finalisers, as other finalisers may print. The command flushes them last of all.

use super::file::{File, Intent, Mode};
use super::lines::Newline;
use super::open::{buffer_on, text_on};
use super::text::{Coding, TextStream};
use super::*;
use crate::modules::system::descriptors;

const NAMES: [&str; 3] = ["stdin", "stdout", "stderr"];
const STDIN: usize = 0;
const STDOUT: usize = 1;
const STDERR: usize = 2;

fn coding_of(number: usize) -> Coding {
    let setting = std::env::var("PYTHONIOENCODING").ok().filter(|_| !has_flag(b'E')).unwrap_or_default();
    let (encoding, errors) = setting.split_once(':').unwrap_or((&setting, ""));
    let errors = match (encoding, errors) {
        _ if number == STDERR => "backslashreplace",
        ("", "") => "surrogateescape",
        (_, "") => "strict",
        _ => errors,
    };
    let encoding = if encoding.is_empty() { "utf-8" } else { encoding };
    Coding { encoding: intern(encoding), errors: intern(errors), newline: Newline::Feed }
}

fn make(number: usize) -> PyResult {
    if minipy_sys::was_closed_at_start(number as u8) {
        return Ok(NONE);
    }
    let mode = Mode { intent: if number == STDIN { Intent::Read } else { Intent::Write }, is_update: false };
    let file = File::blank(stream_class(family::FILE_IO)?);
    // The program may have closed the descriptor by now, and learns of that when it uses the stream.
    file.attach(number as i64, mode, false, descriptors::status_of(number as i64).ok().as_ref());
    set_attribute(file.object, intern("name"), new_str(&format!("<{}>", NAMES[number])))?;
    let is_direct = number != STDIN && has_flag(b'u');
    let buffer = if is_direct { file.object } else { buffer_on(file, file.buffer_size())? };
    let by_line = !is_direct && (number == STDERR || file.is_terminal());
    let stream = text_on(file, buffer, coding_of(number), by_line, is_direct)?;
    set_attribute(stream, intern("mode"), new_str(if number == STDIN { "r" } else { "w" })).and(Ok(stream))
}

/// The stream, or None if the process was started without it.
fn standard_stream(number: usize) -> PyResult {
    let made = vm().streams.standard;
    if made.get(number).is_empty() {
        made.set(number, make(number)?);
        let original = intern(format!("__{}__", NAMES[number]));
        if vm().sys.get(original).is_empty() {
            vm().sys.set(original, made.get(number));
        }
    }
    Ok(made.get(number))
}

/// What `sys` has at the start under a name such as `stdout` or `__stdout__`, if the name is one of those.
pub(crate) fn standard_stream_named(name: Gc<Str>) -> Option<PyResult> {
    let name = name.as_bytes();
    let bare = name.strip_prefix(b"__").and_then(|rest| rest.strip_suffix(b"__")).unwrap_or(name);
    NAMES.iter().position(|known| known.as_bytes() == bare).map(standard_stream)
}

/// `sys.stdout`, which the program may have replaced.
pub(super) fn present_stdout() -> PyResult {
    let name = intern(NAMES[STDOUT]);
    present(vm().sys.get(name)).map_or_else(|| load_from_sys(name), Ok)
}

fn open_stdout() -> Option<TextStream> {
    TextStream::exact(vm().streams.standard.get(STDOUT)).filter(|stream| stream.check_open().is_ok())
}

/// Flushes the standard output that the program started with, unless it has closed that.
pub(crate) fn flush_stdout() -> PyResult<()> {
    open_stdout().map_or(Ok(()), TextStream::flush)
}

/// Ends a line that the program has left open, as the line editor would draw over it.
pub(crate) fn finish_line() -> PyResult<()> {
    match open_stdout() {
        Some(stream) if stream.is_within_line.get() => {
            stream.write(intern("\n")).and_then(|()| stream.flush())
        }
        _ => Ok(()),
    }
}
