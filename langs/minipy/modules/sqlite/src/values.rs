//! Python's values as SQL's, and the reverse.

use std::ffi::CString;

use minipy_builtins::text::codec::convert::{decode_as, encode_as};
use minipy_builtins::text::codec::form::Form;
use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::view::view_of;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NONE, Tuple, as_bool};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_sys_sqlite::Datum;
use tracewright::{Frozen, Gc, Str, Value, Vector, heap};

/// Up to so many values are put together on the stack.
const NARROW: usize = 16;

/// A string is its own UTF-8, unless it has a surrogate.
pub(crate) fn utf8(text: Gc<Str>) -> PyResult<Gc<Str>> {
    encode_as(Form::Utf8, text, None, Vec::new())
}

pub(crate) fn c_string(text: Gc<Str>) -> PyResult<CString> {
    CString::new(utf8(text)?.as_bytes()).map_err(|_| value_error("embedded null character"))
}

pub(crate) fn decoded(bytes: &[u8]) -> PyResult<Gc<Str>> {
    Ok(decode_as(Form::Utf8, Str::try_new(bytes)?, 0, None, true)?.0)
}

/// Whether [`with_datum`] takes it as it is.
#[inline]
pub(crate) fn is_storable(value: Value) -> bool {
    match value.downcast::<Str>() {
        // Every surrogate starts with this byte.
        Some(text) => !text.as_bytes().contains(&0xED),
        None => {
            value == NONE
                || as_bool(value).is_some()
                || value.as_int().is_some()
                || value.as_float().is_some()
                || value.is::<Bytes>()
        }
    }
}

/// What is stored for a value, if SQL has a type for it.
pub(crate) fn storable(value: Value) -> PyResult<Option<Value>> {
    let base = plain(value);
    if let Some(text) = base.downcast::<Str>() {
        return Ok(Some(Value::object(utf8(text)?)));
    }
    if is_storable(base) {
        return Ok(Some(base));
    }
    if let Some(number) = exact_int(value) {
        return match number.family() {
            family::BIG_INT => {
                Err(error!(OverflowError, "Python int too large to convert to SQLite INTEGER"))
            }
            _ => Ok(Some(number)),
        };
    }
    let Some(view) = view_of(value)? else { return Ok(None) };
    let contents = BytesLike::of_contiguous(Value::object(view));
    view.release().and(contents).map(|contents| Some(bytes_of(contents.0)))
}

/// `value` is one that [`storable`] gave, or could have.
#[inline]
pub(crate) fn with_datum<R>(value: Value, take: impl FnOnce(Datum) -> R) -> R {
    let outcome = if let Some(number) = value.as_int() {
        take(Datum::Integer(number))
    } else if let Some(text) = value.downcast::<Str>() {
        take(Datum::Text(text.as_bytes()))
    } else if let Some(number) = value.as_float() {
        take(Datum::Real(number))
    } else if let Some(bytes) = value.downcast::<Bytes>() {
        take(Datum::Blob(bytes.data.as_bytes()))
    } else {
        take(as_bool(value).map_or(Datum::Null, |truth| Datum::Integer(truth.into())))
    };
    heap::keep_alive(value);
    outcome
}

/// A text is not checked to be UTF-8, and must be before the guest sees it.
#[inline]
pub(crate) fn unchecked_value(datum: Datum) -> PyResult {
    Ok(match datum {
        Datum::Null => NONE,
        Datum::Integer(number) => Value::int(number),
        Datum::Real(number) => Value::float(number),
        Datum::Text(text) => Value::object(Str::try_new(text)?),
        Datum::Blob(data) => bytes_of(Str::try_new(data)?),
    })
}

/// Making an item may collect garbage.
#[inline]
pub(crate) fn tuple_of<E>(count: usize, mut item: impl FnMut(usize) -> Result<Value, E>) -> Result<Tuple, E> {
    if count <= NARROW {
        let mut values = [NONE; NARROW];
        for (position, value) in values[..count].iter_mut().enumerate() {
            *value = item(position)?;
        }
        return Ok(Frozen::from_slice(&values[..count]));
    }
    let values = Vector::with_capacity(count);
    (0..count).try_for_each(|position| item(position).map(|value| values.push(value)))?;
    Ok(values.to_frozen())
}
