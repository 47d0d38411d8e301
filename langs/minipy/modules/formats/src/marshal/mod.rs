//! The module `marshal`, in CPython's format. A code object is the compiler's sealed image, and then its file's name.

mod read;
mod write;

use minipy_core::buffers::access::BytesLike;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::{constant, function};
use tracewright::Value;

const VERSION: i64 = 5;
/// How deeply values may be nested.
const MAX_DEPTH: usize = 2000;
/// How many bits a digit of a long integer has.
const DIGIT_BITS: usize = 15;

/// The byte that starts each value.
mod tag {
    /// A flag: the value gets the next number, by which a `REFERENCE` may name it.
    pub const NUMBERED: u8 = 0x80;

    crate::byte_constants! {
        END = b'0' NONE = b'N' FALSE = b'F' TRUE = b'T' STOP_ITERATION = b'S' ELLIPSIS = b'.' INT = b'i' INT64 = b'I'
        LONG = b'l' TEXT_FLOAT = b'f' FLOAT = b'g' TEXT_COMPLEX = b'x' COMPLEX = b'y' BYTES = b's' STR = b'u'
        INTERNED = b't' ASCII = b'a' ASCII_INTERNED = b'A' SHORT_ASCII = b'z' SHORT_ASCII_INTERNED = b'Z' TUPLE = b'('
        SHORT_TUPLE = b')' LIST = b'[' DICT = b'{' SET = b'<' FROZEN_SET = b'>' SLICE = b':' CODE = b'c' REFERENCE = b'r'
    }
}

fn dump(value: Value, file: Value, version: Option<i64>, allows_code: Option<bool>) -> PyResult {
    call_method(file, "write", &[write::dumps(value, version, allows_code)?])
}

pub(crate) const MARSHAL: ModuleDef = ModuleDef {
    name: "marshal",
    members: &[
        constant!("version", || VERSION),
        function!("dump(value, file, version=, /, *, allow_code=)", dump),
        function!("dumps(value, version=, /, *, allow_code=)", write::dumps),
        function!("load(file, /, *, allow_code=)", read::load),
        function!("loads(bytes, /, *, allow_code=)", |data: BytesLike, allows_code| read::loads(
            data.0,
            allows_code
        )),
    ],
};
