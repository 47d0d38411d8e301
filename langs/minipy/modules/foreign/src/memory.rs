//! Moving runs of bytes between addresses and Python's objects.

use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::raw::RawMemory;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{MemoryView, Shape};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::Tuple;
use minipy_core::text::bytes::bytes_of;
use minipy_sys::PERMIT;
use tracewright::{Frozen, Gc, Str, Value, new};

use crate::layout::{Bits, unsigned};

fn count_of(count: i64) -> PyResult<usize> {
    usize::try_from(count).map_err(|_| value_error("a size must not be negative"))
}

pub(crate) fn read(address: Bits, count: i64) -> PyResult {
    Ok(bytes_of(Str::try_build(count_of(count)?, |target| PERMIT.read(address.word, target))?))
}

/// The bytes before the first zero, or `limit` of them.
pub(crate) fn read_string(address: Bits, limit: Option<i64>) -> PyResult {
    let is_zero = |&offset: &i64| {
        let mut byte = [0];
        PERMIT.read(address.word.wrapping_add(offset as u64), &mut byte);
        byte == [0]
    };
    let length = match limit {
        Some(limit) => (0..limit).find(is_zero).unwrap_or(limit),
        None => PERMIT.string_length(address.word) as i64,
    };
    read(address, length)
}

pub(crate) fn write(address: Bits, data: BytesLike) {
    PERMIT.write(address.word, &data);
}

pub(crate) fn copy(target: Bits, source: Bits, count: i64) -> PyResult<()> {
    PERMIT.copy(target.word, source.word, count_of(count)?);
    Ok(())
}

/// Where a contiguous view starts. That stays so until the view is released or dropped.
pub(crate) fn address_of_view(view: Gc<MemoryView>) -> PyResult {
    Ok(unsigned(view.memory()?.address()? + view.offset as u64))
}

/// A view of items that have a `struct` format of one code, with or without a prefix. It keeps `owner` alive.
pub(crate) fn view_at(
    owner: Value,
    address: Bits,
    format: Gc<Str>,
    dimensions: Tuple,
    is_read_only: bool,
) -> PyResult<Gc<MemoryView>> {
    let scalar = match format.as_bytes().last() {
        Some(b'u') => Some(Scalar::Character),
        code => code.and_then(|&code| Scalar::of(code, true)),
    };
    let scalar = scalar.ok_or_else(|| value_error("a view cannot have this format"))?;
    let dimensions = dimensions.iter().map(|length| count_of(from_argument(length)?));
    let dimensions = dimensions.collect::<PyResult<Vec<_>>>()?;
    let bytes_in = |dimensions: &[usize]| {
        let product = dimensions.iter().try_fold(scalar.size(), |size, &length| size.checked_mul(length));
        product.filter(|&size| size <= i64::MAX as usize).ok_or_else(|| value_error("the view is too large"))
    };
    let (length, inner) = (bytes_in(&dimensions)?, dimensions.get(1..));
    let shape = Shape {
        format,
        scalar,
        is_read_only,
        offset: 0,
        rows: dimensions.first().copied().unwrap_or(1),
        stride: bytes_in(inner.unwrap_or_default())? as i64,
        inner: inner.map(Frozen::from_slice),
    };
    Ok(shape.over_raw(new!(RawMemory { address: address.word, length, owner })))
}
