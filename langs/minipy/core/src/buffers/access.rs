//! How built-ins take bytes-like arguments.

use std::ops::Deref;

use tracewright::{Gc, Str, Value, opaque};

pub use crate::buffers::memory::Memory;
use crate::buffers::raw::RawMemory;
use crate::buffers::view::{MemoryView, view_of};
use crate::error;
use crate::objects::layout::{class_of, plain};
use crate::runtime::convert::NativeParameter;
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::signature::Bound;
use crate::runtime::values::present;

/// How many bytes a `bytes`, `bytearray` or `array` holds in the heap. Other values hold none.
pub fn stored_bytes(owner: Value) -> usize {
    Memory::of(owner).filter(|memory| !matches!(memory, Memory::Mapped(_))).map_or(0, Memory::len)
}

/// The contents of a bytes-like object of a built-in type, copied unless they are immutable.
#[opaque(writes())]
pub fn native_bytes(value: Value) -> PyResult<Option<Gc<Str>>> {
    match Memory::of(plain(value)).or_else(|| RawMemory::of(value).map(Memory::Raw)) {
        Some(Memory::Fixed(data)) => Ok(Some(data)),
        Some(memory) => memory.to_str(0..memory.len()).map(Some),
        None => value.downcast::<MemoryView>().map(|view| view.to_str()).transpose(),
    }
}

/// As [`native_bytes`], but it also asks a class that defines `__buffer__`.
pub fn bytes_of_buffer(value: Value) -> PyResult<Option<Gc<Str>>> {
    if class_of(value).is_builtin
        && let Some(data) = native_bytes(value)?
    {
        return Ok(Some(data));
    }
    let Some(view) = view_of(value)? else { return Ok(None) };
    let data = view.to_str();
    view.release()?;
    data.map(Some)
}

/// The parameter for any bytes-like object: its contents at the time of the call.
#[derive(Clone, Copy)]
pub struct BytesLike(pub Gc<Str>);

impl BytesLike {
    #[inline]
    pub fn of(value: Value) -> PyResult<BytesLike> {
        let data = bytes_of_buffer(value)?;
        data.map(BytesLike)
            .ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", value))
    }

    /// The same, but it refuses a view with gaps.
    pub fn of_contiguous(value: Value) -> PyResult<BytesLike> {
        if value.downcast::<MemoryView>().is_some_and(|view| !view.is_contiguous()) {
            return Err(error!(BufferError, "memoryview: underlying buffer is not C-contiguous"));
        }
        BytesLike::of(value)
    }
}

impl Deref for BytesLike {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl NativeParameter for BytesLike {
    fn take(bound: &mut Bound) -> PyResult<BytesLike> {
        BytesLike::of(bound.take_named())
    }
}

impl NativeParameter for Option<BytesLike> {
    fn take(bound: &mut Bound) -> PyResult<Option<BytesLike>> {
        present(bound.take_named()).map(BytesLike::of).transpose()
    }
}

/// The parameter for a contiguous buffer that is to be filled, as by `readinto`.
#[derive(Clone, Copy)]
pub struct WritableBytes(Gc<MemoryView>);

impl WritableBytes {
    pub fn of(value: Value) -> PyResult<WritableBytes> {
        let view = view_of(value)?.filter(|view| !view.is_read_only && view.is_contiguous());
        view.map(WritableBytes)
            .ok_or_else(|| type_error_about("argument must be read-write bytes-like object, not {}", value))
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.byte_count()
    }

    pub fn release(self) -> PyResult<()> {
        self.0.release()
    }

    /// The range is within [`len`](Self::len). It fails if guest code has shrunk the object meanwhile.
    pub fn write(self, offset: usize, bytes: &[u8]) -> PyResult<()> {
        assert!(offset + bytes.len() <= self.len(), "the range is inside the buffer");
        self.0.write_at(self.0.offset + offset, bytes)
    }
}

impl NativeParameter for WritableBytes {
    fn take(bound: &mut Bound) -> PyResult<WritableBytes> {
        WritableBytes::of(bound.take_named())
    }
}
