//! How an array is pickled: as a list, or from protocol 3 on as bytes and the number of their layout.

use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::array::PackedArray;
use minipy_core::buffers::cells::Cells;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::error;
use minipy_core::objects::layout::{Class, class_of, derive_from};
use minipy_core::protocol::calls::{call_method, optional_attribute};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::{NONE, new_str, new_tuple, pair};
use minipy_core::text::bytes::Bytes;
use tracewright::{Gc, Value};

use crate::array::{A, construct, from_bytes, swap_bytes, to_bytes, to_list, type_code};

/// CPython's numbers for the layouts of items, and a type code that has each. The next number after each but the first
/// two is the same, but big-endian.
const LAYOUTS: [(i64, Scalar, u8); 11] = [
    (0, Scalar::U8, b'B'),
    (1, Scalar::I8, b'b'),
    (2, Scalar::U16, b'H'),
    (4, Scalar::I16, b'h'),
    (6, Scalar::U32, b'I'),
    (8, Scalar::I32, b'i'),
    (10, Scalar::U64, b'Q'),
    (12, Scalar::I64, b'q'),
    (14, Scalar::F32, b'f'),
    (16, Scalar::F64, b'd'),
    (20, Scalar::Character, b'w'),
];
/// What a system with a `wchar_t` of two bytes writes.
const UTF_16_LAYOUTS: [(i64, &str); 2] = [(18, "utf-16-le"), (19, "utf-16-be")];

pub(super) fn reduce(this: Value, protocol: i64) -> PyResult {
    let array: A = from_argument(this)?;
    let (class, code) = (Value::object(class_of(this)), Value::object(type_code(array)));
    let state = optional_attribute(this, "__dict__")?.unwrap_or(NONE);
    if protocol < 3 {
        return Ok(new_tuple(&[class, pair(code, Value::object(to_list(array)?)), state]));
    }
    let layout = LAYOUTS.iter().find(|row| row.1 == array.scalar).expect("each type has one").0;
    let arguments = new_tuple(&[class, code, Value::int(layout), to_bytes(array)?]);
    Ok(new_tuple(&[library("array", "_array_reconstructor")?, arguments, state]))
}

pub(super) fn reconstruct(class: Gc<Class>, code: Value, layout: i64, data: Gc<Bytes>) -> PyResult {
    if class.layout != family::ARRAY {
        return Err(error!(TypeError, "{} is not a subtype of array.array", class.name.get()));
    }
    let mut array = construct(code, None)?;
    let wanted = array.scalar;
    if let Some((_, encoding)) = UTF_16_LAYOUTS.iter().find(|row| row.0 == layout) {
        let text =
            call_method(Value::object(data), "decode", &[new_str(encoding), new_str("surrogatepass")])?;
        array = construct(code, Some(text))?;
    } else {
        let is_swapped = layout > 2 && layout % 2 == 1;
        let row = LAYOUTS.iter().find(|row| row.0 == layout - i64::from(is_swapped));
        let &(_, scalar, own_code) =
            row.ok_or_else(|| value_error("third argument must be a valid machine format code."))?;
        // The sizes of C's integers differ between systems, so the type code follows the data.
        if scalar != wanted {
            array = PackedArray::new(own_code, scalar, Cells::zeroed(scalar.size(), 0)?);
        }
        from_bytes(array, BytesLike(data.data))?;
        if is_swapped {
            swap_bytes(array);
        }
        if scalar != wanted && (scalar.is_float() || scalar == Scalar::Character) {
            array = construct(code, Some(Value::object(array)))?;
        }
    }
    Ok(if class.is_builtin { Value::object(array) } else { derive_from(class, Value::object(array)) })
}
