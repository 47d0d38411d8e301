//! What both modules need to pass guest values to the parser and back.

use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::values::{NONE, present, text_of, type_name};
use minipy_core::text::bytes::Bytes;
use tracewright::{Gc, Str, Value};

use crate::parser::{Failure, Fault, Parser, Position, Sink};

/// The version of expat whose behaviour the parser has.
pub(crate) const VERSION: [i64; 3] = [2, 8, 5];

/// Makes a module's own exception for a fault, from its message.
pub(crate) type Complaint = fn(&str, Fault, Position) -> PyResult<Gc<Exception>>;

pub(crate) fn dotted_version() -> String {
    VERSION.map(|number| number.to_string()).join(".")
}

#[inline]
pub(crate) fn guest_text(text: &str) -> PyResult {
    Ok(Value::object(Str::try_new(text.as_bytes())?))
}

/// The contents of a `str` or a `bytes`.
pub(crate) fn text_or_bytes(value: Value) -> Option<Gc<Str>> {
    plain(value).downcast::<Str>().or(plain(value).downcast::<Bytes>().map(|bytes| bytes.data))
}

/// The exception for a fault at the parser's position. `what` replaces the fault's usual message.
#[cold]
pub(crate) fn exception_at(
    parser: &Parser,
    fault: Fault,
    what: Option<&str>,
    complain: Complaint,
) -> Gc<Exception> {
    let position = parser.position();
    let message =
        format!("{}: line {}, column {}", what.unwrap_or(fault.message()), position.line, position.column);
    complain(&message, fault, position).unwrap_or_else(|error| error)
}

pub(crate) fn exception_of(parser: &Parser, failure: Failure, complain: Complaint) -> Gc<Exception> {
    match failure {
        Failure::Guest(error) => error,
        Failure::OutOfMemory => memory_error(),
        Failure::Document(fault) => exception_at(parser, fault, None, complain),
    }
}

/// Parses a string or a bytes-like object.
pub(crate) fn feed(
    parser: &Parser,
    data: Value,
    is_final: bool,
    sink: &dyn Sink,
    complain: Complaint,
) -> PyResult<()> {
    let data = match plain(data).downcast::<Str>() {
        Some(text) => {
            if text.char_count() != text.len() {
                // This raises the proper error for a surrogate.
                call_method(Value::object(text), "encode", &[])?;
            }
            parser.expect_utf8();
            BytesLike(text)
        }
        None => BytesLike::of(data)?,
    };
    parser.feed(&data, is_final, sink).map_err(|failure| exception_of(parser, failure, complain))
}

/// An argument that is a string, None or left out. `what` names it for messages.
pub(crate) fn optional_text(value: Value, what: &str) -> PyResult<Option<String>> {
    let Some(value) = present(value).filter(|&value| value != NONE) else { return Ok(None) };
    match plain(value).downcast::<Str>() {
        Some(text) if text.as_bytes().contains(&0) => Err(value_error("embedded null character")),
        Some(text) => Ok(Some(text_of(text))),
        None => Err(error!(TypeError, "{what} must be str or None, not {}", type_name(value))),
    }
}
