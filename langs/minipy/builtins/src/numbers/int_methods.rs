//! The methods of `int` that are not operators, and its power with a modulus.

use minipy_compiler::BinaryOp;
use minipy_core::numbers::big::{bit_length_of, check_bits, from_big, round_to_multiple, to_big};
use minipy_core::numbers::convert::index_value;
use minipy_core::numbers::lengthy::{modular_inverse, modular_power, power};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED};
use minipy_core::text::bytes::{bytes_of, new_bytes};
use num_bigint::{BigInt as Big, Sign};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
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
    let (base, exponent, modulus) = (to_big(base), to_big(exponent), to_big(modulus));
    if modulus.is_zero() {
        return Err(value_error("pow() 3rd argument cannot be 0"));
    }
    let (_, mut base) = base.mod_floor(&modulus.abs()).into_parts();
    if exponent.is_negative() {
        let inverse = modular_inverse(&base, modulus.magnitude())?;
        base = inverse.ok_or_else(|| value_error("base is not invertible for the given modulus"))?;
    }
    let result = Big::from(modular_power(&base, exponent.magnitude(), modulus.magnitude())?);
    Ok(from_big(if modulus.is_negative() && !result.is_zero() { result + modulus } else { result }))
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
    let (number, digits) = (to_big(receiver(this)), to_big(index_value(digits)?));
    if !digits.is_negative() {
        return Ok(receiver(this));
    }
    Ok(match digits.magnitude().to_u32().filter(|&places| u64::from(places) <= number.bits() / 3 + 1) {
        Some(places) => from_big(round_to_multiple(&number, &power(&10_u8.into(), places.into())?.into())),
        None => Value::int(0),
    })
}

#[elidable]
pub(super) fn bit_length(this: Value) -> i64 {
    bit_length_of(receiver(this)) as i64
}

#[elidable]
pub(super) fn bit_count(this: Value) -> i64 {
    match receiver(this).as_int() {
        Some(number) => number.unsigned_abs().count_ones().into(),
        None => to_big(receiver(this)).magnitude().count_ones() as i64,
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
    let number = to_big(receiver(this));
    let length = usize::try_from(length.unwrap_or(1))
        .map_err(|_| value_error("length argument must be non-negative"))?;
    let digits = match number.sign() {
        Sign::NoSign => Vec::new(),
        _ if signed => number.to_signed_bytes_le(),
        Sign::Plus => number.to_bytes_le().1,
        Sign::Minus => return Err(new_error(Exc::OverflowError, "can't convert negative int to unsigned")),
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
    let number = from_big(match (is_big_endian, signed) {
        (true, true) => Big::from_signed_bytes_be(data.as_bytes()),
        (true, false) => Big::from_bytes_be(Sign::Plus, data.as_bytes()),
        (false, true) => Big::from_signed_bytes_le(data.as_bytes()),
        (false, false) => Big::from_bytes_le(Sign::Plus, data.as_bytes()),
    });
    if class == builtin_class(family::INT) { Ok(number) } else { call1(Value::object(class), number) }
}
