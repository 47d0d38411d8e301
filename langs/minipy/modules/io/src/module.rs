//! The module `_io`: its members, and what all its streams share.

use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::NONE;
use minipy_core::{constant, function};
use tracewright::{Array, Gc, Mut, Object, Value, new};

use crate::base::unsupported_class;
use crate::text::default_encoding;
use crate::{catalogue, open};

pub(crate) const DEFAULT_BUFFER_SIZE: usize = 128 * 1024;

/// What the streams of one VM share.
#[derive(Object)]
pub(crate) struct Streams {
    /// `sys.__stdin__`, `sys.__stdout__` and `sys.__stderr__`, each empty until it is first used.
    pub(crate) standard: Gc<Array<Value>>,
    /// `UnsupportedOperation`, once it has been needed.
    pub(crate) unsupported: Mut<Option<Gc<Class>>>,
}

pub(crate) fn streams() -> Gc<Streams> {
    module_state(|| new!(Streams { standard: Array::new(3), unsupported: None }))
}

pub(crate) const IO: ModuleDef = ModuleDef {
    name: "_io",
    members: &[
        constant!("DEFAULT_BUFFER_SIZE", || DEFAULT_BUFFER_SIZE),
        constant!("BlockingIOError", || exception_class(Exc::BlockingIOError)),
        constant!("UnsupportedOperation", unsupported_class),
        constant!("_IOBase", || class_on_demand(catalogue::IO_BASE)),
        constant!("_RawIOBase", || class_on_demand(catalogue::RAW_IO_BASE)),
        constant!("_BufferedIOBase", || class_on_demand(catalogue::BUFFERED_IO_BASE)),
        constant!("_TextIOBase", || class_on_demand(catalogue::TEXT_IO_BASE)),
        constant!("FileIO", || class_on_demand(catalogue::FILE_IO)),
        constant!("BufferedReader", || class_on_demand(catalogue::BUFFERED_READER)),
        constant!("BufferedWriter", || class_on_demand(catalogue::BUFFERED_WRITER)),
        constant!("BufferedRandom", || class_on_demand(catalogue::BUFFERED_RANDOM)),
        constant!("BufferedRWPair", || class_on_demand(catalogue::BUFFERED_PAIR)),
        constant!("IncrementalNewlineDecoder", || class_on_demand(catalogue::NEWLINE_DECODER)),
        constant!("TextIOWrapper", || class_on_demand(catalogue::TEXT_WRAPPER)),
        constant!("BytesIO", || class_on_demand(catalogue::BYTES_IO)),
        constant!("StringIO", || class_on_demand(catalogue::STRING_IO)),
        function!(
            "open(file, mode=, buffering=, encoding=, errors=, newline=, closefd=, opener=)",
            open::open
        )
        .role(Role::Collects),
        function!("open_code(path)", open::open_code).role(Role::Collects),
        function!("text_encoding(encoding, stacklevel=, /)", |encoding: Value, level: Option<i64>| {
            if encoding == NONE {
                default_encoding(level.unwrap_or(2)).map(Value::object)
            } else {
                Ok(encoding)
            }
        }),
    ],
};
