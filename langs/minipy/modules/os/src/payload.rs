//! The bytes that a call sends, and the buffers that it fills.

use minipy_core::buffers::access::WritableBytes;
use minipy_core::buffers::view::view_of;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error_about};
use minipy_core::text::bytes::{Bytes, bytes_of};
use tracewright::{Gc, Str, Value};

/// The most that Linux moves in one call.
pub(crate) const MOST: usize = 0x7FFF_F000;
/// How much is offered to a stream that does not block. It would not take much more, and a program that offers the
/// rest of a large buffer again and again must not pay for a copy of it all each time.
pub(crate) const PORTION: usize = 256 << 10;

/// The contents of a bytes-like object. If there are more than a [`PORTION`] and they have to be copied, `limit` says
/// how many are wanted.
pub(crate) fn outgoing(value: Value, limit: impl FnOnce() -> usize) -> PyResult<Gc<Str>> {
    if let Some(bytes) = plain(value).downcast::<Bytes>() {
        return Ok(bytes.data);
    }
    let view = view_of(value)?
        .ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", value))?;
    let copy = || {
        if !view.is_contiguous() {
            return Err(error!(BufferError, "memoryview: underlying buffer is not C-contiguous"));
        }
        let (length, mut outcome) = (view.byte_count(), Ok(()));
        let length = if length > PORTION { length.min(limit()) } else { length };
        let data = Str::try_build(length, |room| outcome = view.read(0, room))?;
        outcome.and(Ok(data))
    };
    let data = copy();
    view.release().and(data)
}

/// The contents of several bytes-like objects, one after another, up to `limit`.
pub(crate) fn gathered(buffers: Value, limit: usize) -> PyResult<Vec<u8>> {
    let mut all = Vec::new();
    for_each(buffers, |buffer| {
        let room = limit - all.len();
        let data = outgoing(buffer, || room)?;
        all.try_reserve(data.len().min(room)).map_err(|_| memory_error())?;
        all.extend_from_slice(&data.as_bytes()[..data.len().min(room)]);
        Ok(())
    })?;
    Ok(all)
}

/// An empty vector whose capacity is what one call may fill.
pub(crate) fn room_for(length: usize) -> PyResult<Vec<u8>> {
    let mut room = Vec::new();
    room.try_reserve_exact(length.min(MOST)).map_err(|_| memory_error())?;
    Ok(room)
}

pub(crate) fn to_bytes(data: &[u8]) -> PyResult {
    Ok(bytes_of(Str::try_new(data)?))
}

/// Fills a buffer from its start. `fetch` is told how much room there is, and gives the bytes and the result.
pub(crate) fn fill<T>(buffer: Value, fetch: impl FnOnce(usize) -> PyResult<(Vec<u8>, T)>) -> PyResult<T> {
    let buffer = WritableBytes::of(buffer)?;
    let outcome = fetch(buffer.len()).and_then(|(data, result)| buffer.write(0, &data).and(Ok(result)));
    buffer.release().and(outcome)
}

/// The same for several buffers, each of which is filled before the next is begun.
pub(crate) fn scatter<T>(buffers: Value, fetch: impl FnOnce(usize) -> PyResult<(Vec<u8>, T)>) -> PyResult<T> {
    let (buffers, mut room) = (to_tuple(buffers)?, 0_usize);
    for buffer in buffers.iter() {
        room = room.saturating_add(fill(buffer, |length| Ok((Vec::new(), length)))?);
    }
    let (data, result) = fetch(room)?;
    let mut rest = &data[..];
    for buffer in buffers.iter() {
        fill(buffer, |length| {
            let part;
            (part, rest) = rest.split_at(length.min(rest.len()));
            Ok((part.to_vec(), ()))
        })?;
    }
    Ok(result)
}
