//! The type `float`.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::numbers::arithmetic::float_binary;
use minipy_core::numbers::big::{Big, from_big, integer, round_to_multiple};
use minipy_core::numbers::convert::{float_to_int, index_value, int_to_float, try_float};
use minipy_core::numbers::decimal::{fixed_text, float_repr, scaled_whole};
use minipy_core::numbers::hashing::{HASH_MODULUS, avoid_minus_one};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::comparisons::holds;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, new_str, pair, singleton_tuple};
use minipy_core::text::format::format_float;
use minipy_core::text::string::float_str;
use minipy_core::{class_method, constructor, getter, method};
use num_traits::Float;
use tracewright::parts::integer::Integer;
use tracewright::{Gc, Str, Value, elidable, opaque, traced};

use crate::numbers::parse::{parse_float, parse_hex_float, read_float};
use crate::numbers::rows::operator;

/// CPython's hash of infinity.
const HASH_INFINITY: i64 = 314_159;
/// Rounding to more places than this changes no float, and to fewer than its negation gives zero.
const MAX_PLACES: i64 = 330;

pub(crate) const FLOAT: TypeDef = TypeDef::new(
    "float",
    &[
        constructor!("float(x=, /)", traced new_float(value)),
        operator!("__add__", arithmetic, BinaryOp::Add),
        operator!("__sub__", arithmetic, BinaryOp::Sub),
        operator!("__mul__", arithmetic, BinaryOp::Mul),
        operator!("__truediv__", arithmetic, BinaryOp::TrueDiv),
        operator!("__floordiv__", arithmetic, BinaryOp::FloorDiv),
        operator!("__mod__", arithmetic, BinaryOp::Mod),
        method!("__pow__(value, mod=, /)", power_modulo, traced power(this, other)),
        operator!("__radd__", arithmetic, BinaryOp::Add, reflected),
        operator!("__rsub__", arithmetic, BinaryOp::Sub, reflected),
        operator!("__rmul__", arithmetic, BinaryOp::Mul, reflected),
        operator!("__rtruediv__", arithmetic, BinaryOp::TrueDiv, reflected),
        method!("__rfloordiv__(value, /)", |b, a| arithmetic(BinaryOp::FloorDiv, a, b)),
        method!("__rmod__(value, /)", |b, a| arithmetic(BinaryOp::Mod, a, b)),
        method!("__rpow__(value, mod=, /)", |b, a, modulus| power_modulo(a, b, modulus)),
        method!("__rdivmod__(value, /)", |b, a| float_divmod(a, b)),
        method!("__divmod__(value, /)", traced float_divmod(this, other)),
        operator!("__lt__", comparison, CompareOp::Lt),
        operator!("__le__", comparison, CompareOp::Le),
        operator!("__eq__", comparison, CompareOp::Eq),
        operator!("__ne__", comparison, CompareOp::Ne),
        operator!("__gt__", comparison, CompareOp::Gt),
        operator!("__ge__", comparison, CompareOp::Ge),
        method!("__neg__()", traced negate(this)),
        method!("__abs__()", traced float_abs(this)),
        method!("__pos__()", traced unchanged(this)),
        method!("__float__()", traced unchanged(this)),
        method!("__bool__()", traced is_nonzero(this)),
        method!("__hash__()", traced hash_receiver(this)),
        method!("__int__()", traced float_to_int(this)),
        method!("__trunc__()", traced float_to_int(this)),
        method!("__floor__()", traced floor_to_int(this)),
        method!("__ceil__()", traced ceil_to_int(this)),
        method!("__round__(ndigits=, /)", traced round_float(this, digits)),
        method!("__repr__()", traced float_str(this)),
        method!("__format__(format_spec, /)", format_float),
        method!("__getnewargs__()", |this: f64| singleton_tuple(Value::distinct_float(this))),
        method!("is_integer()", traced is_integer(this)),
        method!("as_integer_ratio()", as_integer_ratio),
        method!("conjugate()", unchanged),
        method!("hex()", hex),
        class_method!("__getformat__(typestr, /)", |_: Gc<Class>, kind: Gc<Str>| match kind.as_bytes() {
            b"double" | b"float" => Ok(new_str("IEEE, little-endian")),
            _ => Err(value_error("__getformat__() argument 1 must be 'double' or 'float'")),
        }),
        class_method!("fromhex(string, /)", |class, text| instance(class, parse_hex_float(text)?)),
        class_method!("from_number(number, /)", instance),
        getter!("real", unchanged),
        getter!("imag", |_: Value| 0.0),
    ],
)
.subclassable()
.public();

#[traced]
#[inline]
fn new_float(value: Value) -> PyResult {
    if value.family() == family::FLOAT {
        Ok(value)
    } else if let Some(number) = value.as_int() {
        Ok(Value::float(number as f64))
    } else {
        Ok(Value::distinct_float(converted(value)?))
    }
}

#[traced]
fn converted(value: Value) -> PyResult<f64> {
    if value.is_empty() {
        return Ok(0.0);
    }
    if let Some(string) = value.downcast::<Str>()
        && let Some(number) = plain_literal(string)
    {
        return Ok(number);
    }
    match try_float(value)? {
        Some(number) => Ok(number),
        None => parse_text(value),
    }
}

/// Being elidable, this makes `float("inf")` a constant.
#[elidable]
fn plain_literal(string: Gc<Str>) -> Option<f64> {
    read_float(std::str::from_utf8(string.as_bytes()).ok()?)
}

#[opaque]
fn parse_text(value: Value) -> PyResult<f64> {
    let message = "float() argument must be a string or a real number, not '{}'";
    parse_float(value)?.ok_or_else(|| type_error_about(message, value))
}

fn instance(class: Gc<Class>, number: f64) -> PyResult {
    call1(Value::object(class), Value::distinct_float(number))
}

/// A float or an int as a float.
#[traced]
pub(super) fn operand(value: Value) -> PyResult<Option<f64>> {
    if let Some(number) = plain(value).as_float() {
        return Ok(Some(number));
    }
    match exact_int(value) {
        Some(number) => Ok(Some(int_to_float(number)?)),
        None => Ok(None),
    }
}

#[traced]
fn arithmetic(op: BinaryOp, a: Value, b: Value) -> PyResult {
    let Some(a) = operand(a)? else { return Ok(NOT_IMPLEMENTED) };
    let Some(b) = operand(b)? else { return Ok(NOT_IMPLEMENTED) };
    float_binary(op, a, b)
}

#[traced]
fn power(this: Value, other: Value) -> PyResult {
    arithmetic(BinaryOp::Pow, this, other)
}

fn power_modulo(base: Value, exponent: Value, modulus: Option<Value>) -> PyResult {
    match modulus {
        None | Some(NONE) => power(base, exponent),
        Some(_) => Err(type_error("pow() 3rd argument not allowed unless all arguments are integers")),
    }
}

#[traced]
fn float_divmod(a: Value, b: Value) -> PyResult {
    let quotient = arithmetic(BinaryOp::FloorDiv, a, b)?;
    Ok(if quotient == NOT_IMPLEMENTED { quotient } else { pair(quotient, arithmetic(BinaryOp::Mod, a, b)?) })
}

#[traced]
fn comparison(op: CompareOp, this: Value, other: Value) -> PyResult {
    let a = plain(this).as_float().expect("the receiver is a float");
    if let Some(b) = plain(other).as_float() {
        return Ok(boolean(match op {
            CompareOp::Lt => a < b,
            CompareOp::Le => a <= b,
            CompareOp::Eq => a == b,
            CompareOp::Ne => a != b,
            CompareOp::Gt => a > b,
            CompareOp::Ge => a >= b,
        }));
    }
    let Some(b) = exact_int(other) else { return Ok(NOT_IMPLEMENTED) };
    Ok(boolean(match integer(b).compare_f64(a) {
        Some(ordering) => holds(op, ordering.reverse()),
        None => op == CompareOp::Ne,
    }))
}

#[traced]
fn negate(number: f64) -> f64 {
    -number
}

#[traced]
fn float_abs(number: f64) -> f64 {
    number.abs()
}

/// The float itself, or a new one for an instance of a subclass.
#[traced]
fn unchanged(this: Value) -> PyResult {
    if this.family() == family::FLOAT { Ok(this) } else { Ok(Value::distinct_float(from_argument(this)?)) }
}

#[traced]
fn is_nonzero(number: f64) -> bool {
    number != 0.0
}

#[traced]
fn is_integer(number: f64) -> bool {
    number - number.floor() == 0.0
}

#[traced]
#[inline]
pub fn floor_to_int(number: f64) -> PyResult {
    float_to_int(number.floor())
}

#[traced]
#[inline]
pub fn ceil_to_int(number: f64) -> PyResult {
    float_to_int(-(-number).floor())
}

#[traced]
fn hash_receiver(this: Value) -> PyResult<i64> {
    Ok(hash_float(from_argument(this)?, this))
}

/// A NaN equals nothing, so it takes the hash of the identity of `owner`.
#[traced]
pub fn hash_float(number: f64, owner: Value) -> i64 {
    if number.is_nan() { (owner.identity() >> 3) as i64 } else { hash_real(number) }
}

#[elidable]
fn hash_real(number: f64) -> i64 {
    if number.is_infinite() {
        return HASH_INFINITY * number.signum() as i64;
    }
    // The modulus is 2^61 - 1, so 2^61 is congruent to 1 and only the exponent modulo 61 matters.
    let (mantissa, exponent, sign) = number.integer_decode();
    let residue = (u128::from(mantissa) << exponent.rem_euclid(61)) % HASH_MODULUS as u128;
    avoid_minus_one(residue as i64 * i64::from(sign))
}

#[traced]
pub(super) fn round_float(number: f64, digits: Value) -> PyResult {
    if digits.is_empty() || digits == NONE {
        return float_to_int(round_to_whole(number));
    }
    match round_to_places(number, index_value(digits)?) {
        Some(rounded) => Ok(Value::distinct_float(rounded)),
        None => Err(new_error(Exc::OverflowError, "rounded value too large to represent")),
    }
}

#[elidable]
fn round_to_whole(number: f64) -> f64 {
    number.round_ties_even()
}

/// Rounds the exact value of the float, as a decimal.
#[elidable]
fn round_to_places(number: f64, places: Value) -> Option<f64> {
    let far = || if integer(places).is_negative() { -MAX_PLACES } else { MAX_PLACES };
    let places = places.as_int().unwrap_or_else(far).clamp(-MAX_PLACES, MAX_PLACES);
    if !number.is_finite() {
        return Some(number);
    }
    if let Some((whole, scale)) = usize::try_from(places).ok().and_then(|places| scaled_whole(number, places))
    {
        return Some(whole / scale);
    }
    if places >= 0 {
        return fixed_text(number, places as usize).parse().ok();
    }
    // Count in halves, and add one for any fraction. That is enough to tell a tie from a number that is just past
    // one.
    let halves = &*Integer::from_f64(number.abs())?.as_big() * 2 + u8::from(number.fract() != 0.0);
    let rounded = round_to_multiple(&halves, &(Big::from(10).pow(-places as usize) * 2)) / 2;
    Some(Integer::from_big(&rounded).to_f64().copysign(number)).filter(|rounded| rounded.is_finite())
}

fn as_integer_ratio(number: f64) -> PyResult {
    if number.is_nan() {
        return Err(value_error("cannot convert NaN to integer ratio"));
    } else if number.is_infinite() {
        return Err(new_error(Exc::OverflowError, "cannot convert Infinity to integer ratio"));
    } else if number.fract() == 0.0 {
        return Ok(pair(float_to_int(number)?, Value::int(1)));
    }
    let (mantissa, exponent, sign) = number.integer_decode();
    let zeros = mantissa.trailing_zeros();
    let numerator = Value::int((mantissa >> zeros) as i64 * i64::from(sign));
    Ok(pair(numerator, from_big(Big::from(1) << (usize::from(exponent.unsigned_abs()) - zeros as usize))))
}

fn hex(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (biased, fraction) = ((number.to_bits() >> 52 & 0x7FF) as i32, number.to_bits() & ((1 << 52) - 1));
    match (biased, fraction) {
        (0x7FF, _) => float_repr(number).to_string(),
        (0, 0) => format!("{sign}0x0.0p+0"),
        _ => format!("{sign}0x{}.{fraction:013x}p{:+}", biased.min(1), biased.max(1) - 1023),
    }
}
