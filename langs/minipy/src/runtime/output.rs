//! `print`, and the buffer of standard output.
//!
//! `sys.stdout` is made when a program first asks for it, and writes to the same buffer. So `print` can go straight
//! there, until the stream is replaced or changed.

use std::cell::RefCell;

use crate::prelude::*;

thread_local! {
    static PLAIN_STDOUT: RefCell<Option<Root<Value>>> = const { RefCell::new(None) };
}

pub(crate) fn write_stdout(bytes: &[u8]) -> PyResult<()> {
    support::write_stdout(bytes).map_err(|error| os_error(&error))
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

fn text_option(name: &str, given: Option<Value>) -> PyResult<Option<Gc<Str>>> {
    let Some(given) = given.filter(|&given| given != NONE) else { return Ok(None) };
    match plain(given).downcast::<Str>() {
        Some(text) => Ok(Some(text)),
        None => Err(error!(TypeError, "{name} must be None or a string, not {}", type_name(given))),
    }
}

fn has_surrogates(text: Gc<Str>) -> bool {
    text.len() != text.char_count() && std::str::from_utf8(text.as_bytes()).is_err()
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
    let target = stream.filter(|&stream| !is_plain_stdout(stream));
    let write = |text: Option<Gc<Str>>, default: &str| match (target, text) {
        (Some(file), _) => {
            call_method(file, "write", &[text.map_or_else(|| new_str(default), Value::object)]).map(drop)
        }
        (None, Some(text)) if has_surrogates(text) => {
            call_method(library("_sys", "__stdout__")?, "write", &[Value::object(text)]).map(drop)
        }
        (None, Some(text)) => write_stdout(text.as_bytes()),
        (None, None) => write_stdout(default.as_bytes()),
    };
    for nth in 0..items.len() {
        if nth > 0 {
            write(separator, " ")?;
        }
        write(Some(to_str(items.get(nth))?), "")?;
    }
    write(end, "\n")?;
    match target {
        Some(file) if flush => call_method(file, "flush", &[]).map(drop),
        None if flush || has_flag(b'u') => flush_stdout(),
        _ => Ok(()),
    }
}
