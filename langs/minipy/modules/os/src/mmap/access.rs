//! Reading and writing a map, as a file and as a sequence.
//!
//! Converting an argument may run guest code that closes or resizes the map, so its state is read only afterwards.

use std::ops::Range;

use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::mapped::MappedFile;
use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{Shape, native_view};
use minipy_core::containers::sequence::{subscript, wrap_index};
use minipy_core::containers::slice::{Slice, Span};
use minipy_core::error;
use minipy_core::protocol::conversions::{index, try_index};
use minipy_core::protocol::iteration::iterate_sequence;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::values::{NONE, present};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Gc, Str, Value, intern, opaque, traced};

type M = Gc<MappedFile>;

fn readable(map: M) -> PyResult<Memory> {
    map.check_open().and(Ok(Memory::Mapped(map)))
}

fn writable(map: M) -> PyResult<Memory> {
    let memory = readable(map)?;
    if map.is_read_only { Err(type_error("mmap can't modify a readonly memory map.")) } else { Ok(memory) }
}

/// The range of `count` bytes at `offset`, if they are all in the map.
pub(super) fn inside(map: M, offset: i64, count: i64) -> Option<Range<usize>> {
    let (offset, count) = (usize::try_from(offset).ok()?, usize::try_from(count).ok()?);
    (offset + count <= map.length.get()).then_some(offset..offset + count)
}

/// What lies after the position.
fn rest(map: M) -> Range<usize> {
    map.position.get().min(map.length.get())..map.length.get()
}

fn byte_at(map: M, offset: usize) -> PyResult<i64> {
    let mut byte = [0];
    Memory::Mapped(map).read(offset, &mut byte);
    map.check_intact(offset + 1).and(Ok(byte[0].into()))
}

fn store(map: M, offset: usize, bytes: &[u8]) -> PyResult<()> {
    Memory::Mapped(map).write(offset, bytes);
    map.check_intact(offset + bytes.len())
}

#[traced]
pub(super) fn length(map: M) -> PyResult<usize> {
    if map.length.get() == 0 { Err(value_error("mmap closed or invalid")) } else { Ok(map.length.get()) }
}

fn position_for(map: M, index: i64) -> PyResult<usize> {
    wrap_index(index, readable(map)?.len()).ok_or_else(|| error!(IndexError, "mmap index out of range"))
}

fn span_for(map: M, slice: Gc<Slice>) -> PyResult<Span> {
    Ok(slice.unpack()?.within(readable(map)?.len()))
}

#[opaque]
pub(super) fn item(map: M, key: Value) -> PyResult {
    let memory = readable(map)?;
    let Some(slice) = key.downcast::<Slice>() else {
        let index = subscript(key)?.ok_or_else(|| type_error("mmap indices must be integers"))?;
        return byte_at(map, position_for(map, index)?).map(Value::int);
    };
    let span = span_for(map, slice)?;
    if let Some(range) = span.contiguous() {
        return memory.to_str(range).map(bytes_of);
    }
    let data = Str::try_build(span.count, |target| {
        target.chunks_exact_mut(1).enumerate().for_each(|(nth, byte)| memory.read(span.at(nth), byte));
    })?;
    let end = span.count.checked_sub(1).map_or(0, |last| span.at(0).max(span.at(last)) + 1);
    memory.check(end).and(Ok(bytes_of(data)))
}

#[opaque]
pub(super) fn assign(map: M, key: Value, value: Value) -> PyResult<()> {
    writable(map)?;
    let Some(slice) = key.downcast::<Slice>() else {
        let index = subscript(key)?.ok_or_else(|| type_error("mmap indices must be integer"))?;
        position_for(map, index)?;
        let number = try_index(value)?.ok_or_else(|| type_error("mmap item value must be an int"))?;
        let byte = number.as_int().and_then(|number| u8::try_from(number).ok());
        let byte = byte.ok_or_else(|| value_error("mmap item value must be in range(0, 256)"))?;
        return store(map, position_for(map, index)?, &[byte]);
    };
    let data = BytesLike::of(value)?;
    let span = span_for(map, slice)?;
    match span.contiguous() {
        _ if span.count != data.len() => Err(error!(IndexError, "mmap slice assignment is wrong size")),
        Some(range) => store(map, range.start, &data),
        None => data.chunks_exact(1).enumerate().try_for_each(|(nth, byte)| store(map, span.at(nth), byte)),
    }
}

pub(super) fn delete(map: M, key: Value) -> PyResult<()> {
    writable(map)?;
    Err(type_error(if key.is::<Slice>() {
        "mmap object doesn't support slice deletion"
    } else {
        "mmap doesn't support item deletion"
    }))
}

/// Unlike indexing, iteration gives each byte as a `bytes`.
pub(super) fn iterate(map: M, backwards: bool) -> PyResult {
    let view = native_view(Value::object(map))?.expect("an open map has memory");
    let (offset, stride) = if backwards { (view.rows - 1, -1) } else { (0, 1) };
    let shape = Shape { format: intern("c"), scalar: Scalar::Byte, offset, stride, ..view.shape() };
    Ok(iterate_sequence(Value::object(view.reshaped(shape)?)))
}

pub(super) fn find(map: M, part: BytesLike, start: Value, end: Value, backwards: bool) -> PyResult<i64> {
    let bound = |bound| present(bound).filter(|&bound| bound != NONE).map(index).transpose();
    let (start, end) = (bound(start)?, bound(end)?);
    let memory = readable(map)?;
    let length = memory.len() as i64;
    let position = |index: i64| if index < 0 { (index + length).max(0) } else { index.min(length) } as usize;
    let range = position(start.unwrap_or(map.position.get() as i64))..position(end.unwrap_or(length));
    if range.start > range.end {
        return Ok(-1);
    }
    Ok(memory.find(&part, range, backwards)?.map_or(-1, |offset| offset as i64))
}

pub(super) fn move_bytes(map: M, target: i64, source: i64, count: i64) -> PyResult<()> {
    let memory = writable(map)?;
    let ranges = inside(map, target, count).zip(inside(map, source, count));
    let (target, source) = ranges.ok_or_else(|| value_error("source, destination, or count out of range"))?;
    memory.copy_from(target.start, memory, source)
}

fn take(map: M, limit: usize) -> PyResult {
    let rest = rest(map);
    let data = readable(map)?.to_str(rest.start..rest.start + limit.min(rest.len()))?;
    map.position.set(map.position.get() + data.len());
    Ok(bytes_of(data))
}

pub(super) fn read(map: M, size: Option<Value>) -> PyResult {
    let Some(size) = size.filter(|&size| size != NONE) else { return take(map, usize::MAX) };
    let number = try_index(size)?
        .ok_or_else(|| type_error_about("argument should be integer or None, not '{}'", size))?;
    take(map, index(number)?.try_into().unwrap_or(usize::MAX))
}

#[opaque]
pub(super) fn read_line(map: M) -> PyResult {
    let rest = rest(map);
    let end = readable(map)?.find(b"\n", rest.clone(), false)?;
    take(map, end.map_or(usize::MAX, |end| end + 1 - rest.start))
}

#[opaque]
pub(super) fn read_byte(map: M) -> PyResult<i64> {
    map.check_open()?;
    let offset = rest(map).next().ok_or_else(|| value_error("read byte out of range"))?;
    let byte = byte_at(map, offset)?;
    map.position.set(offset + 1);
    Ok(byte)
}

fn put(map: M, bytes: &[u8], complaint: &'static str) -> PyResult<()> {
    writable(map)?;
    let range =
        inside(map, map.position.get() as i64, bytes.len() as i64).ok_or_else(|| value_error(complaint))?;
    store(map, range.start, bytes)?;
    map.position.set(range.end);
    Ok(())
}

pub(super) fn write(map: M, data: BytesLike) -> PyResult<usize> {
    put(map, &data, "data out of range").and(Ok(data.len()))
}

pub(super) fn write_byte(map: M, number: i64) -> PyResult<()> {
    let side = if number < 0 { "less than minimum" } else { "greater than maximum" };
    let byte = u8::try_from(number).map_err(|_| error!(OverflowError, "unsigned byte integer is {side}"))?;
    put(map, &[byte], "write byte out of range")
}

pub(super) fn seek(map: M, distance: i64, whence: Option<i64>) -> PyResult<usize> {
    let length = readable(map)?.len();
    let origin = match whence.unwrap_or(0) {
        0 => 0,
        1 => map.position.get(),
        2 => length,
        _ => return Err(value_error("unknown seek type")),
    };
    let position = origin.checked_add_signed(distance as isize).filter(|&position| position <= length);
    map.position.set(position.ok_or_else(|| value_error("seek out of range"))?);
    Ok(map.position.get())
}
