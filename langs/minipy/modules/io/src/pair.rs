//! `BufferedRWPair`: a reader and a writer, to which it passes its calls.

use minipy_core::objects::layout::derive_from;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{FALSE, present};
use minipy_core::{constant, getter, method, static_method};
use tracewright::{Args, Gc, Mut, Object, Value, new};

use crate::base::{require_that, stream_type};
use crate::buffered::BufferedStream;
use crate::catalogue;
use crate::stream::{both, is_closed, uninitialised_error};

#[derive(Object)]
#[object(family = catalogue::BUFFERED_PAIR)]
struct Pair {
    /// Both are empty until `__init__` has run.
    reader: Mut<Value>,
    writer: Mut<Value>,
}

fn initialise(this: Gc<Pair>, reader: Value, writer: Value, capacity: Option<i64>) -> PyResult<()> {
    require_that(reader, "readable")?;
    require_that(writer, "writable")?;
    let buffered = |family, raw| {
        let stream = BufferedStream::blank(class_on_demand(family)?);
        stream.initialise(raw, capacity).and(Ok(stream.object))
    };
    let (reader, writer) =
        (buffered(catalogue::BUFFERED_READER, reader)?, buffered(catalogue::BUFFERED_WRITER, writer)?);
    this.reader.set(reader);
    this.writer.set(writer);
    Ok(())
}

fn pass_on(half: &Mut<Value>, method: &str, arguments: Args) -> PyResult {
    call_method(present(half.get()).ok_or_else(uninitialised_error)?, method, arguments.as_slice())
}

macro_rules! passed_on {
    ($half:ident, $name:literal) => {
        method!(concat!($name, "(*args)"), |this: Gc<Pair>, arguments| pass_on(&this.$half, $name, arguments))
    };
}

pub(crate) const BUFFERED_PAIR: TypeDef = stream_type(
    "BufferedRWPair",
    catalogue::BUFFERED_IO_BASE,
    &[
        constant!("__doc__", || "A buffer for reading one raw stream and writing to another."),
        static_method!("__new__(cls, /, *args, **kwargs)", |class| {
            derive_from(class, Value::object(new!(Pair { reader: Value::EMPTY, writer: Value::EMPTY })))
        }),
        method!("__init__(reader, writer, buffer_size=, /)", initialise),
        getter!("closed", |this: Gc<Pair>| is_closed(
            present(this.writer.get()).ok_or_else(uninitialised_error)?
        )),
        method!("close()", |this: Gc<Pair>| {
            both(
                pass_on(&this.writer, "close", Args::NONE),
                pass_on(&this.reader, "close", Args::NONE).map(drop),
            )
        }),
        method!("isatty()", |this: Gc<Pair>| match pass_on(&this.writer, "isatty", Args::NONE)? {
            FALSE => pass_on(&this.reader, "isatty", Args::NONE),
            answer => Ok(answer),
        }),
        passed_on!(reader, "peek"),
        passed_on!(reader, "read"),
        passed_on!(reader, "read1"),
        passed_on!(reader, "readable"),
        passed_on!(reader, "readinto"),
        passed_on!(reader, "readinto1"),
        passed_on!(writer, "flush"),
        passed_on!(writer, "writable"),
        passed_on!(writer, "write"),
    ],
);
