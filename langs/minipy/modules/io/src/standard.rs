//! `sys.stdin`, `sys.stdout` and `sys.stderr`, each of which is made when it is first used.
//!
//! They have no finalisers, as other finalisers may print. The command flushes them last of all.

use minipy_core::objects::attribute::set_attribute;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::settings::has_flag;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, new_str, present};
use minipy_os::system::descriptors;
use tracewright::{Gc, Str, Value, intern};

use crate::catalogue;
use crate::file::{File, Intent, Mode};
use crate::lines::Newline;
use crate::module::streams;
use crate::open::{buffer_on, text_on};
use crate::text::{Coding, TextStream};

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
    let file = File::blank(class_on_demand(catalogue::FILE_IO)?);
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
    let made = streams().standard;
    if made.get(number).is_empty() {
        // Another thread may make it first.
        let stream = make(number)?;
        made.set(number, present(made.get(number)).unwrap_or(stream));
        let original = intern(format!("__{}__", NAMES[number]));
        if vm().sys.get(original).is_empty() {
            vm().sys.set(original, made.get(number));
        }
    }
    Ok(made.get(number))
}

fn install_stream(name: Gc<Str>, number: usize) -> PyResult {
    let stream = standard_stream(number)?;
    let stream = present(vm().sys.get(name.interned())).unwrap_or(stream);
    vm().sys.set(name.interned(), stream);
    Ok(stream)
}

/// Gives `sys` what it has at the start under a name such as `stdout` or `__stdout__`, if the name is one of those.
pub fn install_stream_named(name: Gc<Str>) -> Option<PyResult> {
    let text = name.as_bytes();
    let bare = text.strip_prefix(b"__").and_then(|rest| rest.strip_suffix(b"__")).unwrap_or(text);
    NAMES.iter().position(|known| known.as_bytes() == bare).map(|number| install_stream(name, number))
}

/// `sys.stdout`, which the program may have replaced.
pub(crate) fn present_stdout() -> PyResult {
    let name = intern(NAMES[STDOUT]);
    match present(vm().sys.get(name)) {
        Some(stream) => Ok(stream),
        None => install_stream(name, STDOUT),
    }
}

fn open_stdout() -> Option<TextStream> {
    TextStream::exact(streams().standard.get(STDOUT)).filter(|stream| stream.check_open().is_ok())
}

/// Flushes the standard output that the program started with, unless it has closed that.
pub fn flush_stdout() -> PyResult<()> {
    open_stdout().map_or(Ok(()), TextStream::flush)
}

/// The line that the program has left open on the standard output, and that the line editor would draw over. It is
/// forgotten, as the user is about to end it.
pub(crate) fn take_open_line() -> Gc<Str> {
    Str::new(&open_stdout().map(|stream| stream.open_line.take()).unwrap_or_default())
}

/// Notes that a stream is reading. At a terminal, the user will end the open line.
pub(crate) fn before_reading(stream: Value) {
    if stream == streams().standard.get(STDIN) {
        take_open_line();
    }
}
