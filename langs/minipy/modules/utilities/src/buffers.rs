//! The module `_buffers`: argument conversions for the modules that are written in Python.

use minipy_core::buffers::access::BytesLike;
use minipy_core::function;
use minipy_core::numbers::convert::index_value;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::text::bytes::bytes_of;

pub(crate) const BUFFERS: ModuleDef = ModuleDef {
    name: "_buffers",
    members: &[
        function!("as_bytes(data, /)", |data: BytesLike| bytes_of(data.0)),
        function!("index(value, /)", traced index_value(value)),
    ],
};
