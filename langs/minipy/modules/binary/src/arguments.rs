//! The conversions of arguments, and the rows of tables, that this crate's modules share.

use minipy_compiler::BinaryOp;
use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::numbers::convert::index_value;
use minipy_core::protocol::comparisons::less;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{NONE, present};
use tracewright::Value;

/// A row for a constant integer.
macro_rules! number {
    ($name:literal, $value:expr) => {
        minipy_core::constant!($name, || $value as i64)
    };
}
pub(crate) use number;

/// The parameter for a bytes-like object with no gaps.
pub(crate) struct Data(pub BytesLike);

impl NativeParameter for Data {
    fn take(bound: &mut Bound) -> PyResult<Data> {
        BytesLike::of_contiguous(bound.take_named()).map(Data)
    }
}

/// The argument, unless it was left out or is None.
pub(crate) fn given(value: Value) -> Option<Value> {
    present(value).filter(|&value| value != NONE)
}

/// An integer that fits C's `int`, or the default if it was left out.
pub(crate) fn c_int(value: Value, default: i32) -> PyResult<i32> {
    let Some(value) = present(value) else { return Ok(default) };
    i32::try_from(index(value)?)
        .map_err(|_| error!(OverflowError, "Python int too large to convert to C int"))
}

/// The low 32 bits of an integer of any size.
pub(crate) fn low_bits(value: Value) -> PyResult<u32> {
    match value.as_int() {
        Some(number) => Ok(number as u32),
        None => Ok(index(binary(BinaryOp::And, index_value(value)?, Value::int(u32::MAX.into()))?)? as u32),
    }
}

/// An integer from zero to the most that `T` holds.
pub(crate) fn unsigned<T: TryFrom<u64>>(value: Value) -> PyResult<T> {
    let number = index_value(value)?;
    if less(number, Value::int(0))? {
        return Err(value_error("Cannot convert negative int"));
    }
    let high = binary(BinaryOp::Shr, number, Value::int(32))?.as_int();
    let low = u64::from(low_bits(number)?);
    let whole = high.and_then(|high| u32::try_from(high).ok()).map(|high| u64::from(high) << 32 | low);
    whole
        .and_then(|whole| T::try_from(whole).ok())
        .ok_or_else(|| error!(OverflowError, "Python int too large for C uint{}_t", 8 * size_of::<T>()))
}

/// An empty vector with room for as many bytes as the guest chose.
pub(crate) fn with_room(capacity: usize) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(capacity).map_err(|_| memory_error())?;
    Ok(bytes)
}
