//! Packs values into a record.

use minipy_builtins::numbers::complex::complex_parts;
use minipy_core::buffers::access::{WritableBytes, native_bytes};
use minipy_core::buffers::scalar::Scalar;
use minipy_core::containers::sequence::subscript;
use minipy_core::error;
use minipy_core::numbers::convert::{index_value, to_float};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::bytes_of;
use tracewright::{Gc, Str, Value};

use crate::packing::layout::{Kind, Layout, Run};
use crate::packing::nan::narrow_nan;
use crate::packing::{place, refuse};

/// A record of up to this size is put together on the stack.
const SMALL: usize = 64;

pub(super) fn pack(layout: Gc<Layout>, values: &[Value]) -> PyResult {
    check_count(layout, values, "pack")?;
    with_record(layout, values, |record| Ok(bytes_of(Str::try_new(record)?)))
}

pub(super) fn pack_into(layout: Gc<Layout>, arguments: &[Value]) -> PyResult<()> {
    let &[buffer, offset, ref values @ ..] = arguments else {
        return Err(refuse!(
            "pack_into expected {} argument",
            if arguments.is_empty() { "buffer" } else { "offset" }
        ));
    };
    check_count(layout, values, "pack_into")?;
    if let (Some(array), Some(offset)) = (buffer.downcast::<ByteArray>(), offset.as_int()) {
        // It needs no view. Converting a value may run guest code that resizes it, so the place is found again.
        place(layout.size, offset, array.len(), true)?;
        return with_record(layout, values, |record| {
            place(layout.size, offset, array.len(), true).map(|start| array.cells().write(start, record))
        });
    }
    let buffer = WritableBytes::of(buffer)?;
    let write = || {
        let offset =
            offset.as_int().map_or_else(|| subscript(offset)?.map_or_else(|| index(offset), Ok), Ok)?;
        let start = place(layout.size, offset, buffer.len(), true)?;
        with_record(layout, values, |record| buffer.write(start, record))
    };
    write().and(buffer.release())
}

#[inline]
fn check_count(layout: Gc<Layout>, values: &[Value], caller: &str) -> PyResult<()> {
    if values.len() == layout.count {
        return Ok(());
    }
    Err(refuse!("{caller} expected {} items for packing (got {})", layout.count, values.len()))
}

#[inline(always)]
fn with_record<T>(
    layout: Gc<Layout>,
    values: &[Value],
    then: impl FnOnce(&[u8]) -> PyResult<T>,
) -> PyResult<T> {
    let (mut small, mut large) = ([0; SMALL], Vec::new());
    let record = match small.get_mut(..layout.size) {
        Some(record) => record,
        None if layout.size > u32::MAX as usize || large.try_reserve_exact(layout.size).is_err() => {
            return Err(memory_error());
        }
        None => {
            large.resize(layout.size, 0);
            &mut large
        }
    };
    fill(&layout, values, record)?;
    then(record)
}

fn fill(layout: &Layout, values: &[Value], record: &mut [u8]) -> PyResult<()> {
    let mut values = values.iter();
    for run in layout.runs.as_slice() {
        for (nth, &value) in (0..run.count).zip(&mut values) {
            let target = &mut record[run.offset + nth * run.size..][..run.size];
            match run.kind {
                Kind::Scalar => put(target, encode(run, value)?, layout.is_big_endian),
                Kind::Text => put_text(run.code, target, value)?,
                Kind::Complex => {
                    let (real, imaginary) =
                        complex_parts(value).map_err(|_| refuse!("required argument is not a complex"))?;
                    for (target, part) in target.chunks_mut(run.size / 2).zip([real, imaginary]) {
                        // CPython checks the range of a part only where it has to reorder the bytes.
                        let bits = if run.scalar == Scalar::F32 && !layout.is_big_endian {
                            (part as f32).to_bits().into()
                        } else {
                            encode_float(&Run { code: b'f', ..*run }, Value::distinct_float(part))?
                        };
                        put(target, bits, layout.is_big_endian);
                    }
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn put(target: &mut [u8], bits: u64, is_big_endian: bool) {
    let bytes = if is_big_endian { bits.swap_bytes() >> (64 - 8 * target.len()) } else { bits }.to_le_bytes();
    // Copies of a constant length need no call.
    match target.len() {
        1 => target[0] = bytes[0],
        2 => target.copy_from_slice(&bytes[..2]),
        4 => target.copy_from_slice(&bytes[..4]),
        _ => target.copy_from_slice(&bytes),
    }
}

#[inline(always)]
fn encode(run: &Run, value: Value) -> PyResult<u64> {
    match run.scalar.encode_quickly(value) {
        Some(bits) if run.scalar != Scalar::F32 || f32::from_bits(bits as u32).is_finite() => Ok(bits),
        _ if run.scalar.is_float() => encode_float(run, value),
        _ => encode_other(run, value),
    }
}

fn encode_float(&Run { code, scalar, .. }: &Run, value: Value) -> PyResult<u64> {
    let number = to_float(value).map_err(|_| refuse!("required argument is not a float"))?;
    if number.is_nan() && scalar != Scalar::F64 {
        return Ok(narrow_nan(scalar, number));
    }
    let overflows = scalar == Scalar::F32 && number.is_finite() && (number as f32).is_infinite();
    scalar.encode(Value::distinct_float(number))?.filter(|_| !overflows).ok_or_else(|| {
        match exact_int(value) {
            Some(_) => refuse!("int too large to convert"),
            None => error!(OverflowError, "float too large to pack with {} format", char::from(code)),
        }
    })
}

fn encode_other(&Run { code, scalar, .. }: &Run, value: Value) -> PyResult<u64> {
    if matches!(scalar, Scalar::Bool | Scalar::Byte) {
        let bits =
            if scalar == Scalar::Bool { scalar.encode(value)? } else { scalar.encode(value).ok().flatten() };
        return bits.ok_or_else(|| refuse!("char format requires a bytes object of length 1"));
    } else if lookup_special(value, Special::Index).is_none() {
        return Err(refuse!("required argument is not an integer"));
    }
    let (number, (least, most)) = (index_value(value)?, scalar.limits());
    match scalar.encode(number)? {
        Some(bits) => Ok(bits),
        // An address may be given as a negative number.
        None if code == b'P' => {
            Scalar::I64.encode_quickly(number).ok_or_else(|| refuse!("int too large to convert"))
        }
        None => Err(refuse!("'{}' format requires {least} <= number <= {most}", char::from(code))),
    }
}

fn put_text(code: u8, target: &mut [u8], value: Value) -> PyResult<()> {
    let is_text = matches!(plain(value).family(), family::BYTES | family::BYTE_ARRAY);
    let data = if is_text { native_bytes(value)? } else { None };
    let data = data.ok_or_else(|| refuse!("argument for '{}' must be a bytes object", char::from(code)))?;
    let (prefix, body) = target.split_at_mut(usize::from(code == b'p').min(target.len()));
    let length = data.len().min(body.len());
    prefix.fill(length.min(255) as u8);
    body[..length].copy_from_slice(&data.as_bytes()[..length]);
    Ok(())
}
