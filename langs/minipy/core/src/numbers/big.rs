//! Exact ints as the framework's [`Integer`], and as its library's types for the rarer work.

pub use dashu_int::{IBig as Big, UBig as Magnitude};
use num_integer::Integer as _;
use tracewright::parts::integer::{Integer, MAX_BITS, lengthy};
use tracewright::{Value, traced};

use crate::runtime::errors::{PyResult, memory_error};

/// An exact int.
#[traced]
#[inline(always)]
pub fn integer(value: Value) -> Integer {
    Integer::of(value).expect("it is an exact int")
}

/// The length of an exact int's magnitude.
pub fn bit_length_of(value: Value) -> u64 {
    integer(value).bit_length()
}

/// A copy of an exact int.
pub fn to_big(value: Value) -> Big {
    integer(value).as_big().clone()
}

#[inline]
pub fn from_big(number: Big) -> Value {
    Integer::from_big(&number).value()
}

#[inline]
pub fn from_natural(number: Magnitude) -> Value {
    from_limbs(false, number.as_words())
}

#[inline(always)]
pub fn from_magnitude(is_negative: bool, magnitude: u128) -> Value {
    Integer::from_magnitude(is_negative, magnitude).value()
}

#[inline]
pub fn from_limbs(is_negative: bool, limbs: &[u64]) -> Value {
    Integer::from_limbs(is_negative, limbs).value()
}

/// The shortest two's complement of a number, lowest byte first. That of zero is empty.
pub fn signed_bytes(number: &Big) -> Vec<u8> {
    let is_negative = *number < Big::ZERO;
    let (_, bits) = if is_negative { !number } else { number.clone() }.into_parts();
    let mut bytes = bits.to_le_bytes().into_vec();
    if bytes.last().map_or(is_negative, |&top| top >= 0x80) {
        bytes.push(0);
    }
    if is_negative {
        bytes.iter_mut().for_each(|byte| *byte = !*byte);
    }
    bytes
}

/// Refuses a result of about this many bits before any work is done on it.
#[inline]
pub fn check_bits(bits: u64) -> PyResult<()> {
    if bits > MAX_BITS || lengthy::check_room(bits).is_err() { Err(memory_error()) } else { Ok(()) }
}

/// The multiple of `unit` that is nearest to `number`, and the even one in a tie.
pub fn round_to_multiple(number: &Big, unit: &Big) -> Big {
    let (quotient, rest) = number.div_mod_floor(unit);
    let half = (rest << 1).cmp(unit);
    let goes_up = half.is_gt() || (half.is_eq() && quotient.is_odd());
    (quotient + u8::from(goes_up)) * unit
}
