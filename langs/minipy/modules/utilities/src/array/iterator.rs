//! The iterator over an array.

use minipy_core::buffers::array::PackedArray;
use minipy_core::containers::reduction::rebuilt_by_builtin;
use minipy_core::containers::sequence::walked;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::values::{empty_tuple, present};
use minipy_core::{method, next};
use tracewright::{Gc, Mut, Object, Value, new, traced};

#[derive(Object)]
#[object(family = family::ARRAY_ITERATOR)]
pub(super) struct ArrayIterator {
    /// Empty once it is spent.
    source: Mut<Value>,
    position: Mut<usize>,
}

#[traced]
pub(super) fn new_iterator(array: Value) -> Gc<ArrayIterator> {
    new!(ArrayIterator { source: array, position: 0 })
}

#[traced]
#[inline]
fn advance(iterator: Gc<ArrayIterator>) -> PyResult<Option<Value>> {
    let Some(array) = walked::<PackedArray>(iterator.source.get()) else { return Ok(None) };
    let position = iterator.position.get();
    let Some(bits) = array.bits_at(position) else {
        iterator.source.set(Value::EMPTY);
        return Ok(None);
    };
    iterator.position.set(position.wrapping_add(1));
    Ok(Some(array.scalar.decode(bits)?))
}

fn reduce(iterator: Gc<ArrayIterator>) -> PyResult {
    match present(iterator.source.get()) {
        Some(array) => rebuilt_by_builtin("iter", &[array], Some(Value::int(iterator.position.get() as i64))),
        None => rebuilt_by_builtin("iter", &[Value::object(empty_tuple())], None),
    }
}

fn restore(iterator: Gc<ArrayIterator>, position: i64) {
    let length = walked::<PackedArray>(iterator.source.get()).map_or(0, |array| array.len());
    iterator.position.set(position.clamp(0, length as i64) as usize);
}

pub(crate) const ARRAY_ITERATOR: TypeDef = TypeDef::new(
    "arrayiterator",
    &[
        next!(traced advance(iterator)),
        method!("__reduce__()", reduce),
        method!("__setstate__(state, /)", restore),
    ],
)
.module("array");
