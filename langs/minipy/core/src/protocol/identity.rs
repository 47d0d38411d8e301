//! `is` and `id`.
//!
//! Compiled code and lists unbox numbers and box them again, so ints and floats are identical if they have one type and
//! the same bits. A NaN is the exception: each is a [`DistinctNan`], which is never unboxed for good. Anything else
//! is known by its address.

use num_traits::Signed;
use tracewright::{DistinctNan, Value, elidable, is_constant, traced};

use crate::numbers::big::{Big, from_big, integer, to_big};
use crate::protocol::comparisons::hash;
use crate::runtime::errors::PyResult;
use crate::runtime::family;

/// `a is b`.
#[traced]
#[inline(always)]
pub fn is_same(a: Value, b: Value) -> bool {
    // A trace guards the type of one operand, which costs nothing if that is a constant.
    let (other, known) = if is_constant(a) { (b, a) } else { (a, b) };
    if is_datum(known) { is_same_datum(other, known) } else { a == b }
}

/// Whether two values of this type can be the same object to the guest although their bits differ, as two boxes of
/// one number can.
#[traced]
#[inline(always)]
fn is_datum(value: Value) -> bool {
    matches!(value.family(), family::INT | family::FLOAT | family::BIG_INT)
}

#[traced]
#[inline(never)]
fn is_same_datum(other: Value, datum: Value) -> bool {
    match datum.family() {
        family::BIG_INT => {
            other.family() == family::BIG_INT && integer(other).compare(integer(datum)).is_eq()
        }
        _ => other.is_identical(datum),
    }
}

/// `id(value)`: the value's word, unless it is a number that may be in any of several boxes. Those get the integers
/// beyond all words, odd for ints and even for floats.
#[elidable]
pub fn id_of(value: Value) -> Value {
    let beyond_words = |number: Big| from_big(number + (1_u128 << u64::BITS));
    let is_in_heap = value.identity().is_multiple_of(8);
    match (value.family(), value.as_float()) {
        (family::INT | family::BIG_INT, _) if is_in_heap => {
            let number = to_big(value);
            beyond_words(number.abs() * 4 + if number.is_negative() { 3 } else { 1 })
        }
        (_, Some(number)) if is_in_heap && !number.is_nan() => beyond_words(Big::from(number.to_bits()) * 2),
        _ => i64::try_from(value.identity()).map_or_else(|_| from_big(value.identity().into()), Value::int),
    }
}

/// A hash on which identical values agree.
#[traced]
pub fn hash_identity(value: Value) -> PyResult<i64> {
    if is_datum(value) && !value.is::<DistinctNan>() {
        return hash(id_of(value));
    }
    // The low bits of an address are always zero.
    Ok((value.identity() >> 3) as i64)
}
