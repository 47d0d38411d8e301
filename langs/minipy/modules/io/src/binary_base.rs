//! `_RawIOBase` and `_BufferedIOBase`, each of which derives one way of reading from another.

use minipy_core::buffers::cells::Cells;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, bare_error, type_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::NONE;
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::bytes_of;
use minipy_core::{constant, error, method};
use tracewright::{Str, Value};

use crate::base::{base_type, refused};
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::stream::{append, call_patiently, data_of, fill};

fn read(this: Value, size: Option<i64>) -> PyResult {
    let Ok(size) = usize::try_from(size.unwrap_or(-1)) else { return call_method(this, "readall", &[]) };
    let room = ByteArray::holding(Cells::zeroed(1, size)?);
    let count = call_method(this, "readinto", &[Value::object(room)])?;
    if count == NONE {
        return Ok(NONE);
    }
    let (count, size) = (index(count)?, room.cells().len());
    match usize::try_from(count) {
        Ok(count) if count <= size => room.memory().to_str(0..count).map(bytes_of),
        _ => Err(error!(ValueError, "readinto returned {count} outside buffer size {size}")),
    }
}

/// Calls `read` until it gives nothing. It gives None if the first call does.
pub(crate) fn read_to_end(stream: Value, arguments: &[Value]) -> PyResult {
    let mut all = Vec::new();
    loop {
        let piece = call_patiently(stream, "read", arguments)?;
        match data_of(piece) {
            Some(data) if !data.is_empty() => append(&mut all, data.as_bytes())?,
            None if piece != NONE => return Err(type_error("read() should return bytes")),
            None if all.is_empty() => return Ok(NONE),
            _ => return Ok(bytes_of(Str::try_new(&all)?)),
        }
        check_interrupt()?;
    }
}

pub(crate) const RAW_IO_BASE: TypeDef = base_type(
    "_RawIOBase",
    &[
        constant!("__doc__", || "The base class of unbuffered binary streams."),
        method!("read(size=, /)", read),
        method!("readall()", |this: Value| read_to_end(this, &[Value::int(DEFAULT_BUFFER_SIZE as i64)])),
        method!("readinto(*args)", || PyResult::<()>::Err(bare_error(Exc::NotImplementedError))),
        method!("write(*args)", || PyResult::<()>::Err(bare_error(Exc::NotImplementedError))),
    ],
);

fn read_into(this: Value, method: &str, target: Value) -> PyResult {
    fill(target, |size| match data_of(call_method(this, method, &[Value::int(size as i64)])?) {
        None => Err(type_error("read() should return bytes")),
        data => Ok(data),
    })
}

pub(crate) const BUFFERED_IO_BASE: TypeDef = base_type(
    "_BufferedIOBase",
    &[
        constant!("__doc__", || "The base class of buffered binary streams."),
        method!("readinto(buffer, /)", |this, target| read_into(this, "read", target)),
        method!("readinto1(buffer, /)", |this, target| read_into(this, "read1", target)),
        refused!("detach", "()"),
        refused!("read", "(size=, /)"),
        refused!("read1", "(size=, /)"),
        refused!("write", "(b, /)"),
    ],
);
