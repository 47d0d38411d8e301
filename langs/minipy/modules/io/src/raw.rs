//! The stream beneath a buffer: a `FileIO`, which is called directly, or any other, whose answers are checked.

use minipy_builtins::memory_view::view_of_bytes;
use minipy_core::buffers::cells::Cells;
use minipy_core::error;
use minipy_core::protocol::calls::{call_method, call0, optional_attribute};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error};
use minipy_core::runtime::values::NONE;
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::bytes_of;
use tracewright::{Gc, Str, Value};

use crate::binary_base;
use crate::buffered::Buffered;
use crate::file::File;
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::stream::{append, call_patiently, data_of, given, is_closed};

/// A raw stream, and the buffer that is using it.
#[derive(Clone, Copy)]
pub(crate) struct Raw(pub Value, pub Gc<Buffered>);

impl Raw {
    #[inline]
    pub fn is_closed(self) -> PyResult<bool> {
        File::exact(self.0).map_or_else(|| is_closed(self.0), |file| Ok(file.is_closed()))
    }

    /// Appends what one call gives, and counts it. Like `write`, it gives `None` where it would block.
    pub fn read_onto(self, data: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        if let Some(file) = File::untouched(self.0, "readinto") {
            return file.read_onto(data, limit);
        }
        // Clearing new room takes longer than a short read.
        let kept = self.1.room.get().filter(|room| room.len() == limit);
        let room = kept.map_or_else(|| Cells::zeroed(1, limit), |room| Ok(Cells::U8(room)))?;
        let holder = ByteArray::holding(room);
        self.1.room.set((limit <= DEFAULT_BUFFER_SIZE).then(|| holder.items.get()));
        let view = view_of_bytes(Value::object(holder))?;
        let count = self.transfer("readinto", view, limit)?;
        // The stream can reach the bytearray through the view, and may have shrunk it.
        let (start, filled) = (data.len(), count.unwrap_or(0).min(room.len()));
        data.try_reserve(filled).map_err(|_| memory_error())?;
        data.resize(start + filled, 0);
        room.read(0, &mut data[start..]);
        Ok(count.and(Some(filled)))
    }

    /// Appends all that is left. Gives `false` if it stopped because it would block.
    pub fn read_rest_onto(self, data: &mut Vec<u8>) -> PyResult<bool> {
        if let Some(file) = File::untouched(self.0, "readall") {
            return file.read_rest_onto(data);
        }
        let rest = match optional_attribute(self.0, "readall")? {
            Some(read_all) => call0(read_all)?,
            None => binary_base::read_to_end(self.0, &[])?,
        };
        match data_of(rest) {
            Some(rest) => append(data, rest.as_bytes()).and(Ok(true)),
            None if rest == NONE => Ok(false),
            None => Err(type_error("readall() should return bytes")),
        }
    }

    pub fn write(self, data: &[u8]) -> PyResult<Option<usize>> {
        match File::untouched(self.0, "write") {
            Some(file) => file.write(data),
            None => self.transfer("write", view_of_bytes(bytes_of(Str::try_new(data)?))?, data.len()),
        }
    }

    fn transfer(self, method: &str, view: Value, size: usize) -> PyResult<Option<usize>> {
        let Some(answer) = given(call_patiently(self.0, method, &[view])?) else { return Ok(None) };
        let count = index(answer).map_err(|cause| {
            let error = error!(OSError, "raw {method}() failed");
            error.set_cause(Some(cause));
            error
        })?;
        match usize::try_from(count) {
            Ok(count) if count <= size => Ok(Some(count)),
            _ => Err(error!(
                OSError,
                "raw {method}() returned invalid length {count} (should have been between 0 and {size})"
            )),
        }
    }

    pub fn seek(self, offset: i64, whence: i64) -> PyResult<i64> {
        match File::untouched(self.0, "seek") {
            Some(file) => file.seek(offset, whence),
            None => position_in(call_method(self.0, "seek", &[Value::int(offset), Value::int(whence)])?),
        }
    }

    pub fn tell(self) -> PyResult<i64> {
        position_in(call_method(self.0, "tell", &[])?)
    }
}

fn position_in(answer: Value) -> PyResult<i64> {
    match index(answer)? {
        position @ ..0 => Err(error!(OSError, "Raw stream returned invalid position {position}")),
        position => Ok(position),
    }
}
