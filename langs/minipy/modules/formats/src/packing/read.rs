//! Unpacks a record. Where a trace knows the layout, it reads the fields one by one, and may then need no tuple.

use std::ops::Range;

use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{MemoryView, view_of};
use minipy_core::error;
use minipy_core::numbers::complex::new_complex;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error_about};
use minipy_core::runtime::values::{NONE, Tuple};
use minipy_core::text::bytes::{Bytes, bytes_of};
use smallvec::SmallVec;
use tracewright::{Frozen, Gc, Slots, Str, Value, elidable, is_constant, opaque, traced};

use crate::packing::layout::{Kind, Layout, Run};
use crate::packing::nan::{is_narrow_nan, widen_nan};
use crate::packing::{place, refuse};

#[inline(always)]
fn bits_in(field: &[u8], is_big_endian: bool) -> u64 {
    let bits = match *field {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => u64::from_le_bytes(field.try_into().expect("a scalar has 1, 2, 4 or 8 bytes")),
    };
    if is_big_endian { bits.swap_bytes() >> (64 - 8 * field.len()) } else { bits }
}

#[elidable]
fn bits_at(data: Gc<Str>, offset: usize, size: usize, is_big_endian: bool) -> u64 {
    bits_in(&data.as_bytes()[offset..offset + size], is_big_endian)
}

#[traced]
#[inline(always)]
fn decode(scalar: Scalar, bits: u64) -> Value {
    if is_narrow_nan(scalar, bits) {
        return Value::distinct_float(widen_nan(scalar, bits));
    }
    // Only a character can fail, and no format has those.
    scalar.decode(bits).unwrap_or(NONE)
}

#[inline(always)]
fn field_value(run: &Run, field: &[u8], is_big_endian: bool) -> PyResult {
    Ok(match (run.kind, field) {
        (Kind::Scalar, _) => decode(run.scalar, bits_in(field, is_big_endian)),
        (Kind::Text, [length, rest @ ..]) if run.code == b'p' => {
            bytes_of(Str::new(&rest[..rest.len().min((*length).into())]))
        }
        (Kind::Text, _) => bytes_of(Str::try_new(field)?),
        (Kind::Complex, _) => {
            let part = |bytes| match bits_in(bytes, is_big_endian) {
                bits if run.scalar == Scalar::F32 => f32::from_bits(bits as u32).into(),
                bits => f64::from_bits(bits),
            };
            let (real, imaginary) = field.split_at(run.size / 2);
            new_complex(part(real), part(imaginary))
        }
    })
}

fn values_in(layout: &Layout, record: &[u8]) -> PyResult<Tuple> {
    let (mut runs, mut nth, mut outcome) = (layout.runs.as_slice(), 0, Ok(()));
    let values = Frozen::try_from_fn(layout.count, |_| {
        if nth == runs[0].count {
            (runs, nth) = (&runs[1..], 0);
        }
        let (run, offset) = (&runs[0], runs[0].offset + nth * runs[0].size);
        nth += 1;
        field_value(run, &record[offset..offset + run.size], layout.is_big_endian).unwrap_or_else(|error| {
            outcome = Err(error);
            NONE
        })
    })?;
    outcome.and(Ok(values))
}

#[opaque(writes())]
fn values_at(layout: Gc<Layout>, data: Gc<Str>, start: usize) -> PyResult<Tuple> {
    values_in(&layout, &data.as_bytes()[start..])
}

/// The record at `start`, which is inside the data.
#[traced(unroll)]
#[inline]
pub(super) fn record_at(layout: Gc<Layout>, data: Gc<Str>, start: usize) -> PyResult<Tuple> {
    if !is_constant(layout) || !layout.is_brief {
        return values_at(layout, data, start);
    }
    let window = Slots::reserve(layout.count as u16);
    let mut filled = 0;
    for run in layout.runs.iter() {
        for nth in 0..run.count {
            let bits = bits_at(data, start + run.offset + nth * run.size, run.size, layout.is_big_endian);
            window.set(filled, decode(run.scalar, bits));
            filled += 1;
        }
    }
    let values = Frozen::of(window.args(0, filled));
    window.release();
    Ok(values)
}

/// The same in any memory. Of a mutable one, only the record is copied.
pub(super) fn record_in(layout: Gc<Layout>, memory: Memory, start: usize) -> PyResult<Tuple> {
    if let Memory::Fixed(data) = memory {
        return values_at(layout, data, start);
    }
    let mut record = SmallVec::<[u8; 64]>::new();
    record.try_reserve_exact(layout.size).map_err(|_| memory_error())?;
    record.resize(layout.size, 0);
    memory.read(start, &mut record);
    memory.check(start + layout.size)?;
    values_in(&layout, &record)
}

pub(super) fn contiguous(buffer: Value, view: Option<Gc<MemoryView>>) -> PyResult<Gc<MemoryView>> {
    let view = view.ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", buffer))?;
    if view.is_contiguous() {
        return Ok(view);
    }
    view.release().and(Err(error!(BufferError, "memoryview: underlying buffer is not C-contiguous")))
}

/// The record that starts at `offset`, or else that which is the whole buffer.
#[opaque]
fn record_of_buffer(layout: Gc<Layout>, buffer: Value, offset: Option<i64>) -> PyResult<Tuple> {
    let read = |memory: Memory, extent: Range<usize>| {
        let start = match offset {
            Some(offset) => place(layout.size, offset, extent.len(), false)?,
            None if extent.len() == layout.size => 0,
            None => return Err(refuse!("unpack requires a buffer of {} bytes", layout.size)),
        };
        record_in(layout, memory, extent.start + start)
    };
    let read_view = |view: Gc<MemoryView>| read(view.memory()?, view.extent());
    if let Some(memory) = Memory::of(buffer) {
        read(memory, 0..memory.len())
    } else if let Some(view) = buffer.downcast::<MemoryView>().filter(|view| view.is_contiguous()) {
        read_view(view)
    } else {
        let view = contiguous(buffer, view_of(buffer)?)?;
        let values = read_view(view);
        view.release().and(values)
    }
}

#[traced]
#[inline]
pub(super) fn unpack(layout: Gc<Layout>, buffer: Value) -> PyResult<Tuple> {
    match buffer.downcast::<Bytes>() {
        Some(bytes) if bytes.data.len() == layout.size => record_at(layout, bytes.data, 0),
        _ => record_of_buffer(layout, buffer, None),
    }
}

#[traced]
#[inline]
pub(super) fn unpack_from(layout: Gc<Layout>, buffer: Value, offset: Option<i64>) -> PyResult<Tuple> {
    let offset = offset.unwrap_or(0);
    match buffer.downcast::<Bytes>() {
        Some(bytes) if offset >= 0 && offset as usize + layout.size <= bytes.data.len() => {
            record_at(layout, bytes.data, offset as usize)
        }
        _ => record_of_buffer(layout, buffer, Some(offset)),
    }
}
