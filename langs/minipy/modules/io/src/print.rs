//! `print`, and writing to a text stream whose `write` is the built-in one without calling that by name.

use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, type_name};
use minipy_core::{error, function};
use tracewright::{Args, Gc, Str, Value, heap};

use crate::standard;
use crate::stream::{Stream, given};
use crate::string_io::{self, Page};
use crate::text::{self, TextStream};

#[derive(Clone, Copy)]
pub(crate) enum Output {
    File(TextStream),
    Memory(Gc<Page>),
    Other(Value),
}

impl Output {
    pub fn of(stream: Value) -> Output {
        if let Some(file) = TextStream::untouched(stream, "write") {
            Output::File(file)
        } else if let Some(memory) = Stream::untouched(stream, "write") {
            Output::Memory(memory.state)
        } else {
            Output::Other(stream)
        }
    }

    pub fn write(self, text: Value) -> PyResult<()> {
        match self {
            Output::File(file) => text::write(file.object, text).map(drop),
            Output::Memory(page) => string_io::write(page, text).map(drop),
            Output::Other(stream) => call_method(stream, "write", &[text]).map(drop),
        }
    }
}

/// The argument, or else the character.
fn punctuation(name: &str, argument: Value, default: u8) -> PyResult {
    match given(argument) {
        Some(text) if plain(text).is::<Str>() => Ok(text),
        Some(other) => Err(error!(TypeError, "{name} must be None or a string, not {}", type_name(other))),
        None => Ok(Value::object(vm().characters.get(default))),
    }
}

fn print(items: Args, separator: Value, end: Value, file: Value, flush: bool) -> PyResult<()> {
    let stream = given(file).map_or_else(standard::present_stdout, Ok)?;
    if stream == NONE {
        return Ok(());
    }
    let (separator, end) = (punctuation("sep", separator, b' ')?, punctuation("end", end, b'\n')?);
    let output = Output::of(stream);
    for nth in 0..items.len() {
        if nth > 0 {
            heap::safepoint();
            output.write(separator)?;
        }
        let item = items.get(nth);
        output.write(if item.is::<Str>() { item } else { Value::object(to_str(item)?) })?;
    }
    output.write(end)?;
    if flush { call_method(stream, "flush", &[]).map(drop) } else { Ok(()) }
}

pub(crate) const FUNCTIONS: &[Member] =
    &[function!("print(*args, sep=, end=, file=, flush=)", print).role(Role::Prints)];
