//! The methods of `int` that are not operators, and its power with a modulus.

use minipy_compiler::BinaryOp;
use minipy_core::numbers::big::{
    Big, Magnitude, bit_length_of, check_bits, from_big, from_limbs, from_natural, integer,
    round_to_multiple, signed_bytes,
};
use minipy_core::numbers::convert::index_value;
use minipy_core::numbers::lengthy::{modular_power, with_signals};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED};
use minipy_core::text::bytes::{bytes_of, new_bytes};
use tracewright::parts::integer::lengthy::{modular_inverse, power};
use tracewright::{Gc, Str, Value, elidable};

use crate::numbers::int::{arithmetic, receiver};
use crate::text::bytes;

pub(super) fn power_modulo(base: Value, exponent: Value, modulus: Option<Value>) -> PyResult {
    let Some(modulus) = modulus.filter(|&modulus| modulus != NONE) else {
        return arithmetic(BinaryOp::Pow, base, exponent);
    };
    let [Some(base), Some(exponent), Some(modulus)] = [base, exponent, modulus].map(exact_int) else {
        return Ok(NOT_IMPLEMENTED);
    };
    if let [Some(base), Some(exponent @ 0..), Some(modulus @ 1..)] =
        [base, exponent, modulus].map(Value::as_int)
    {
        return Ok(Value::int(small_power_modulo(base, exponent, modulus)));
    }
    if modulus.as_int() == Some(0) {
        return Err(value_error("pow() 3rd argument cannot be 0"));
    }
    let [base, exponent, modulus] = [base, exponent, modulus].map(integer);
    let (count, ring) = (exponent.magnitude(), modulus.magnitude());
    let mut result = if exponent.is_negative() {
        let inverse = with_signals(|poll| modular_inverse(&base.magnitude(), &ring, poll))?;
        let inverse = inverse.ok_or_else(|| value_error("base is not invertible for the given modulus"))?;
        if count.is_one() { inverse } else { modular_power(&inverse, &count, &ring)? }
    } else {
        modular_power(&base.magnitude(), &count, &ring)?
    };
    // That is the power of the base's magnitude, and the result must have the sign of the modulus.
    let is_negated = base.is_negative() && count.as_words().first().is_some_and(|low| low % 2 == 1);
    if is_negated != modulus.is_negative() && !result.is_zero() {
        result = &*ring - result;
    }
    Ok(from_limbs(modulus.is_negative(), result.as_words()))
}

#[elidable]
pub(super) fn small_power_modulo(base: i64, mut exponent: i64, modulus: i64) -> i64 {
    let (mut square, modulus) = (base.rem_euclid(modulus) as u64, modulus as u64);
    let multiply = |a: u64, b: u64| match a.checked_mul(b) {
        Some(product) => product % modulus,
        None => (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64,
    };
    let mut result = 1 % modulus;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = multiply(result, square);
        }
        square = multiply(square, square);
        exponent >>= 1;
    }
    result as i64
}

pub(super) fn round(this: Value, digits: Option<Value>) -> PyResult {
    let Some(digits) = digits.filter(|&digits| digits != NONE) else { return Ok(receiver(this)) };
    let (number, digits) = (integer(receiver(this)), integer(index_value(digits)?));
    if !digits.is_negative() {
        return Ok(receiver(this));
    }
    let Some(places) =
        digits.negate().to_u128().filter(|&places| places <= u128::from(number.bit_length() / 3 + 1))
    else {
        return Ok(Value::int(0));
    };
    let unit = with_signals(|poll| power(&10_u8.into(), places as u64, poll))?;
    Ok(from_big(round_to_multiple(&number.as_big(), &unit.into())))
}

#[elidable]
pub(super) fn bit_length(this: Value) -> i64 {
    bit_length_of(receiver(this)) as i64
}

#[elidable]
pub(super) fn bit_count(this: Value) -> i64 {
    match receiver(this).as_int() {
        Some(number) => number.unsigned_abs().count_ones().into(),
        None => integer(receiver(this)).magnitude().count_ones() as i64,
    }
}

fn is_big_endian(order: Option<Gc<Str>>) -> PyResult<bool> {
    match order.as_deref().map(Str::as_bytes) {
        None | Some(b"big") => Ok(true),
        Some(b"little") => Ok(false),
        Some(_) => Err(value_error("byteorder must be either 'little' or 'big'")),
    }
}

pub(super) fn to_bytes(this: Value, length: Option<i64>, order: Option<Gc<Str>>, signed: bool) -> PyResult {
    let is_big_endian = is_big_endian(order)?;
    if let (Some(number), Some(length @ 1..=8)) = (receiver(this).as_int(), length)
        && number >= 0
        && i128::from(number) >> (8 * length - i64::from(signed)) == 0
    {
        let (length, [big, little]) = (length as usize, [number.to_be_bytes(), number.to_le_bytes()]);
        return Ok(new_bytes(if is_big_endian { &big[8 - length..] } else { &little[..length] }));
    }
    let number = integer(receiver(this));
    let length = usize::try_from(length.unwrap_or(1))
        .map_err(|_| value_error("length argument must be non-negative"))?;
    let digits = match number.is_negative() {
        _ if signed => signed_bytes(&number.as_big()),
        false => number.magnitude().to_le_bytes().into_vec(),
        true => return Err(new_error(Exc::OverflowError, "can't convert negative int to unsigned")),
    };
    if digits.len() > length {
        return Err(new_error(Exc::OverflowError, "int too big to convert"));
    }
    let extension = if number.is_negative() { 0xFF } else { 0 };
    let data = Str::try_build(length, |bytes| {
        bytes.fill(extension);
        bytes[..digits.len()].copy_from_slice(&digits);
        if is_big_endian {
            bytes.reverse();
        }
    })?;
    Ok(bytes_of(data))
}

pub(super) fn from_bytes(class: Gc<Class>, source: Value, order: Option<Gc<Str>>, signed: bool) -> PyResult {
    let is_big_endian = is_big_endian(order)?;
    let data = bytes::to_bytes(source)?;
    if data.len() < 8 && !signed && class.is_builtin && class.layout == family::INT {
        let (bytes, append) = (data.as_bytes().iter(), |number, &byte| number << 8 | i64::from(byte));
        return Ok(Value::int(if is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) }));
    }
    check_bits(8 * data.len() as u64)?;
    let number = match (is_big_endian, signed) {
        (true, true) => from_big(Big::from_be_bytes(data.as_bytes())),
        (true, false) => from_natural(Magnitude::from_be_bytes(data.as_bytes())),
        (false, true) => from_big(Big::from_le_bytes(data.as_bytes())),
        (false, false) => from_natural(Magnitude::from_le_bytes(data.as_bytes())),
    };
    if class == builtin_class(family::INT) { Ok(number) } else { call1(Value::object(class), number) }
}
