//! The module `_io`: files, buffers, text streams and streams in memory.
//!
//! `open` stacks up to three layers: text on a buffer on a file. A layer calls the one below by name, as that may be
//! any object, but goes straight to its Rust code if it is a built-in one that the program has not touched.
//!
//! Every stream with state of its own is a [`Derived`], even one of exactly a built-in class. So each has a
//! `__dict__`, and a subclass needs no other code. [`Stream`] pairs the object with its state.

mod base;
mod binary_base;
mod buffered;
mod bytes_io;
mod decoder;
mod file;
mod lines;
mod open;
mod pair;
mod print;
mod raw;
mod standard;
mod store;
mod stream;
mod string_io;
mod text;
mod text_position;
mod text_reading;

use base::unsupported_class;
pub(crate) use print::print;
pub(crate) use standard::{finish_line, flush_stdout, standard_stream_named};
use stream::*;

use crate::prelude::*;

const DEFAULT_BUFFER_SIZE: usize = 128 * 1024;

/// Each comes after its base.
const TYPES: &[(u8, TypeDef)] = &[
    (family::IO_BASE, base::IO_BASE),
    (family::RAW_IO_BASE, binary_base::RAW_IO_BASE),
    (family::BUFFERED_IO_BASE, binary_base::BUFFERED_IO_BASE),
    (family::TEXT_IO_BASE, base::TEXT_IO_BASE),
    (family::FILE_IO, file::FILE_IO),
    (family::BUFFERED_READER, buffered::BUFFERED_READER),
    (family::BUFFERED_WRITER, buffered::BUFFERED_WRITER),
    (family::BUFFERED_RANDOM, buffered::BUFFERED_RANDOM),
    (family::BUFFERED_PAIR, pair::BUFFERED_PAIR),
    (family::NEWLINE_DECODER, decoder::NEWLINE_DECODER),
    (family::TEXT_WRAPPER, text::TEXT_WRAPPER),
    (family::BYTES_IO, bytes_io::BYTES_IO),
    (family::STRING_IO, string_io::STRING_IO),
];

/// What the streams of one VM share.
#[derive(Object)]
pub(crate) struct Streams {
    /// `sys.__stdin__`, `sys.__stdout__` and `sys.__stderr__`, each empty until it is first used.
    standard: Gc<Array<Value>>,
    /// `UnsupportedOperation`, once it has been needed.
    unsupported: Mut<Option<Gc<Class>>>,
}

impl Streams {
    pub fn new() -> Gc<Streams> {
        let standard = Array::new(3);
        new!(Streams { standard: standard, unsupported: None })
    }
}

/// The class of one of [`TYPES`]. They are made on first use, as many programs need few of them.
fn stream_class(family: u8) -> PyResult<Gc<Class>> {
    if let Some(class) = vm().classes.get(usize::from(family)) {
        return Ok(class);
    }
    let (_, definition) = TYPES.iter().find(|row| row.0 == family).expect("the family is a stream's");
    if definition.base != family::INSTANCE {
        stream_class(definition.base)?;
    }
    add_type(family, definition)
}

/// Whether the value is a text or buffered stream of exactly a built-in class.
#[traced]
#[inline(always)]
pub(crate) fn is_plain_file(value: Value) -> bool {
    match value.downcast::<Derived>() {
        Some(derived) => {
            matches!(derived.base.family(), family::TEXT_WRAPPER | family::BUFFERED_READER)
                && class_of(value).is_builtin
        }
        None => false,
    }
}

/// The next item of a plain file, if that needs no reading.
#[inline]
pub(crate) fn held_line(file: Value) -> PyResult<Option<Value>> {
    if let Some(state) = plain(file).downcast() {
        let stream = text::TextStream { object: file, state };
        stream.is_iterating.set(true);
        return Ok(stream.held_line()?.map(Value::object));
    }
    Ok(buffered::BufferedStream::of(file)?.held_line(NO_LIMIT)?.map(crate::text::bytes_of))
}

/// What `object.__new__` gives for a class with state in Rust, if pickles of protocols 0 and 1 may ask for one:
/// those stored when the streams in memory were written in Python do.
#[opaque]
pub(crate) fn blank_for_old_pickle(class: Gc<Class>) -> Option<Value> {
    match class.layout {
        family::BYTES_IO => Some(bytes_io::blank(class)),
        family::STRING_IO => Some(string_io::blank(class)),
        family::NEWLINE_DECODER => Some(decoder::blank(class)),
        _ => None,
    }
}

pub(crate) const IO: ModuleDef = ModuleDef {
    name: "_io",
    members: &[
        constant!("DEFAULT_BUFFER_SIZE", || DEFAULT_BUFFER_SIZE),
        constant!("BlockingIOError", || exception_class(Exc::BlockingIOError)),
        constant!("UnsupportedOperation", unsupported_class),
        constant!("_IOBase", || stream_class(family::IO_BASE)),
        constant!("_RawIOBase", || stream_class(family::RAW_IO_BASE)),
        constant!("_BufferedIOBase", || stream_class(family::BUFFERED_IO_BASE)),
        constant!("_TextIOBase", || stream_class(family::TEXT_IO_BASE)),
        constant!("FileIO", || stream_class(family::FILE_IO)),
        constant!("BufferedReader", || stream_class(family::BUFFERED_READER)),
        constant!("BufferedWriter", || stream_class(family::BUFFERED_WRITER)),
        constant!("BufferedRandom", || stream_class(family::BUFFERED_RANDOM)),
        constant!("BufferedRWPair", || stream_class(family::BUFFERED_PAIR)),
        constant!("IncrementalNewlineDecoder", || stream_class(family::NEWLINE_DECODER)),
        constant!("TextIOWrapper", || stream_class(family::TEXT_WRAPPER)),
        constant!("BytesIO", || stream_class(family::BYTES_IO)),
        constant!("StringIO", || stream_class(family::STRING_IO)),
        function!(
            "open(file, mode=, buffering=, encoding=, errors=, newline=, closefd=, opener=)",
            open::open
        )
        .role(Role::Collects),
        function!("open_code(path)", open::open_code).role(Role::Collects),
        function!("text_encoding(encoding, stacklevel=, /)", |encoding: Value, _: Option<i64>| {
            if encoding == NONE { Value::object(intern("utf-8")) } else { encoding }
        }),
    ],
};
