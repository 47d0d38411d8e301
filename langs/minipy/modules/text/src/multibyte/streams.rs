//! The stream reader and writer of the multibyte codecs.

use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{NONE, TRUE};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::empty_str;
use minipy_core::{getter, method, static_method};
use tracewright::{Gc, Object, Str, Value, new};

use crate::catalogue;
use crate::multibyte::as_text;
use crate::multibyte::incremental::Coder;

#[derive(Object)]
#[object(family = catalogue::MULTIBYTE_READER)]
struct Reader {
    coder: Gc<Coder>,
    stream: Value,
}

fn new_reader(class: Gc<Class>, stream: Value, errors: Option<Gc<Str>>) -> PyResult {
    let coder = Coder::new(class, errors, true)?;
    Ok(derive_from(class, Value::object(new!(Reader { coder: coder, stream: stream }))))
}

/// Calls the stream's method for about `size` bytes, and for more only if they hold no whole character.
fn read_with(this: Gc<Reader>, method: &str, size: Option<Value>) -> PyResult<Gc<Str>> {
    let mut size = match size {
        None | Some(NONE) => -1,
        Some(size) => index(exact_int(size).ok_or_else(|| type_error("arg 1 must be an integer"))?)?,
    };
    while size != 0 {
        let chunk = call_method(this.stream, method, &[Value::int(size)][usize::from(size < 0)..])?;
        let Some(bytes) = plain(chunk).downcast::<Bytes>() else {
            return Err(type_error_about("stream function returned a non-bytes object ({})", chunk));
        };
        let is_final = size < 0 || bytes.data.is_empty();
        let text =
            this.coder.decode(bytes.data, is_final).inspect_err(|_| this.coder.pending.set(empty_str()))?;
        if is_final || !text.is_empty() {
            return Ok(text);
        }
        size = 1;
        check_interrupt()?;
    }
    Ok(empty_str())
}

pub(crate) const READER: TypeDef = TypeDef::new(
    "MultibyteStreamReader",
    &[
        static_method!("__new__(cls, /, stream, errors=)", new_reader),
        method!("__init__(*args, **kwargs)", |_: Value| ()),
        method!("read(size=, /)", |this, size| read_with(this, "read", size)),
        method!("readline(size=, /)", |this, size| read_with(this, "readline", size)),
        method!("readlines(size=, /)", |this, size| {
            call_method(Value::object(read_with(this, "read", size)?), "splitlines", &[TRUE])
        }),
        method!("reset()", |this: Gc<Reader>| this.coder.reset()),
        getter!("stream", |this: Gc<Reader>| this.stream),
        getter!("errors", |this: Gc<Reader>| this.coder.errors.get(), |this: Gc<Reader>, name| this
            .coder
            .set_errors(name)),
    ],
)
.subclassable()
.module("_multibytecodec");

#[derive(Object)]
#[object(family = catalogue::MULTIBYTE_WRITER)]
struct Writer {
    coder: Gc<Coder>,
    stream: Value,
}

fn new_writer(class: Gc<Class>, stream: Value, errors: Option<Gc<Str>>) -> PyResult {
    let coder = Coder::new(class, errors, false)?;
    Ok(derive_from(class, Value::object(new!(Writer { coder: coder, stream: stream }))))
}

fn send(this: Gc<Writer>, text: Gc<Str>, is_final: bool) -> PyResult<()> {
    call_method(this.stream, "write", &[bytes_of(this.coder.encode(text, is_final)?)]).map(drop)
}

fn write(this: Gc<Writer>, text: Value) -> PyResult<()> {
    send(this, as_text(text)?, false)
}

pub(crate) const WRITER: TypeDef = TypeDef::new(
    "MultibyteStreamWriter",
    &[
        static_method!("__new__(cls, /, stream, errors=)", new_writer),
        method!("__init__(*args, **kwargs)", |_: Value| ()),
        method!("write(text, /)", write),
        method!("writelines(lines, /)", |this, lines| for_each(lines, |line| write(this, line))),
        method!("reset()", |this: Gc<Writer>| {
            if this.coder.pending.get().is_empty() { Ok(()) } else { send(this, empty_str(), true) }
        }),
        getter!("stream", |this: Gc<Writer>| this.stream),
        getter!("errors", |this: Gc<Writer>| this.coder.errors.get(), |this: Gc<Writer>, name| this
            .coder
            .set_errors(name)),
    ],
)
.subclassable()
.module("_multibytecodec");
