//! The type `int`: its table, its constructor and its operators.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::numbers::arithmetic::{any_int_binary, int_binary};
use minipy_core::numbers::big::integer;
use minipy_core::numbers::convert::{float_to_int, index_value, int_to_float, to_int};
use minipy_core::numbers::decimal::int_text;
use minipy_core::numbers::hashing::{HASH_MODULUS, avoid_minus_one, hash_int};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::comparisons::holds;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NOT_IMPLEMENTED, boolean, pair, singleton_tuple};
use minipy_core::text::format::format_int;
use minipy_core::text::string::decimal_str;
use minipy_core::{class_method, constructor, getter, method};
use tracewright::parts::integer::{BigInt, lengthy::SHORT_TEXT};
use tracewright::{Gc, Str, Value, elidable, opaque, traced};

use crate::numbers::int_methods;
use crate::numbers::parse::parse_int;
use crate::numbers::rows::operator;

pub(crate) const INT: TypeDef = TypeDef::new(
    "int",
    &[
        constructor!("int(x=, /, base=)", new_int_in_base, traced new_int(value)).overloaded(),
        operator!("__add__", arithmetic, BinaryOp::Add),
        operator!("__sub__", arithmetic, BinaryOp::Sub),
        operator!("__mul__", arithmetic, BinaryOp::Mul),
        operator!("__truediv__", arithmetic, BinaryOp::TrueDiv),
        operator!("__floordiv__", arithmetic, BinaryOp::FloorDiv),
        operator!("__mod__", arithmetic, BinaryOp::Mod),
        operator!("__lshift__", arithmetic, BinaryOp::Shl),
        operator!("__rshift__", arithmetic, BinaryOp::Shr),
        operator!("__and__", arithmetic, BinaryOp::And),
        operator!("__or__", arithmetic, BinaryOp::Or),
        operator!("__xor__", arithmetic, BinaryOp::Xor),
        method!("__pow__(value, mod=, /)", int_methods::power_modulo, traced power(this, other)),
        // An int on the left never asks for these, so they serve only subclasses and explicit calls.
        method!("__radd__(value, /)", |b, a| arithmetic(BinaryOp::Add, a, b)),
        method!("__rsub__(value, /)", |b, a| arithmetic(BinaryOp::Sub, a, b)),
        method!("__rmul__(value, /)", |b, a| arithmetic(BinaryOp::Mul, a, b)),
        method!("__rtruediv__(value, /)", |b, a| arithmetic(BinaryOp::TrueDiv, a, b)),
        method!("__rfloordiv__(value, /)", |b, a| arithmetic(BinaryOp::FloorDiv, a, b)),
        method!("__rmod__(value, /)", |b, a| arithmetic(BinaryOp::Mod, a, b)),
        method!("__rlshift__(value, /)", |b, a| arithmetic(BinaryOp::Shl, a, b)),
        method!("__rrshift__(value, /)", |b, a| arithmetic(BinaryOp::Shr, a, b)),
        method!("__rand__(value, /)", |b, a| arithmetic(BinaryOp::And, a, b)),
        method!("__ror__(value, /)", |b, a| arithmetic(BinaryOp::Or, a, b)),
        method!("__rxor__(value, /)", |b, a| arithmetic(BinaryOp::Xor, a, b)),
        method!("__rpow__(value, mod=, /)", |b, a, modulus| int_methods::power_modulo(a, b, modulus)),
        method!("__rdivmod__(value, /)", |b, a| int_divmod(a, b)),
        method!("__divmod__(value, /)", traced int_divmod(this, other)),
        operator!("__lt__", comparison, CompareOp::Lt),
        operator!("__le__", comparison, CompareOp::Le),
        operator!("__eq__", comparison, CompareOp::Eq),
        operator!("__ne__", comparison, CompareOp::Ne),
        operator!("__gt__", comparison, CompareOp::Gt),
        operator!("__ge__", comparison, CompareOp::Ge),
        method!("__neg__()", traced negate(this)),
        method!("__abs__()", traced int_abs(this)),
        method!("__invert__()", traced invert(this)),
        method!("__bool__()", traced is_nonzero(this)),
        method!("__hash__()", traced int_hash(this)),
        method!("__float__()", traced as_float(this)),
        method!("__pos__()", traced receiver(this)),
        method!("__int__()", traced receiver(this)),
        method!("__index__()", traced receiver(this)),
        method!("__trunc__()", traced receiver(this)),
        method!("__floor__()", traced receiver(this)),
        method!("__ceil__()", traced receiver(this)),
        method!("__round__(ndigits=, /)", int_methods::round, traced receiver(this)),
        method!("__repr__()", traced int_repr(this)),
        method!("__format__(format_spec, /)", format_int),
        method!("__getnewargs__()", |this| singleton_tuple(receiver(this))),
        method!("bit_length()", traced int_methods::bit_length(this)),
        method!("bit_count()", traced int_methods::bit_count(this)),
        method!("to_bytes(length=, byteorder=, *, signed=)", int_methods::to_bytes),
        class_method!("from_bytes(bytes, byteorder=, *, signed=)", int_methods::from_bytes),
        method!("conjugate()", receiver),
        method!("is_integer()", |_: Value| true),
        method!("as_integer_ratio()", |this| pair(receiver(this), Value::int(1))),
        getter!("real", receiver),
        getter!("imag", |_: Value| 0_i64),
        getter!("numerator", receiver),
        getter!("denominator", |_: Value| 1_i64),
    ],
)
.subclassable()
.public();

#[traced]
#[inline]
pub(super) fn receiver(this: Value) -> Value {
    exact_int(this).expect("the receiver is an int")
}

#[traced]
#[inline]
fn new_int(value: Value) -> PyResult {
    if let Some(number) = value.as_float() {
        return float_to_int(number);
    }
    match value.family() {
        family::INT | family::BIG_INT => Ok(value),
        family::STR if value.downcast::<Str>().is_some_and(|text| text.len() <= SHORT_TEXT) => {
            parse_decimal(value)
        }
        family::STR => parse_other(value),
        _ if value.is_empty() => Ok(Value::int(0)),
        _ => match to_int(value)? {
            Some(number) => Ok(number),
            None => parse_other(value),
        },
    }
}

/// A short, exact `str` runs no guest code, even for the message.
#[opaque(writes())]
fn parse_decimal(string: Value) -> PyResult {
    parse_other(string)
}

#[opaque]
fn parse_other(value: Value) -> PyResult {
    let message = "int() argument must be a string, a bytes-like object or a real number, not '{}'";
    parse_int(value, 10)?.ok_or_else(|| type_error_about(message, value))
}

fn new_int_in_base(value: Value, base: Option<Value>) -> PyResult {
    let Some(base) = base else { return new_int(value) };
    if value.is_empty() {
        return Err(type_error("int() missing string argument"));
    }
    let Some(base @ (0 | 2..=36)) = index_value(base)?.as_int() else {
        return Err(value_error("int() base must be >= 2 and <= 36, or 0"));
    };
    let is_text = matches!(plain(value).family(), family::STR | family::BYTES | family::BYTE_ARRAY);
    if is_text { parse_int(value, base as u32)? } else { None }
        .ok_or_else(|| type_error("int() can't convert non-string with explicit base"))
}

#[traced]
pub(super) fn arithmetic(op: BinaryOp, a: Value, b: Value) -> PyResult {
    let Some(a) = exact_int(a) else { return Ok(NOT_IMPLEMENTED) };
    let Some(b) = exact_int(b) else { return Ok(NOT_IMPLEMENTED) };
    if let Some(a) = a.as_int()
        && let Some(b) = b.as_int()
    {
        return int_binary(op, a, b);
    }
    any_int_binary(op, a, b)
}

#[traced]
fn power(this: Value, other: Value) -> PyResult {
    arithmetic(BinaryOp::Pow, this, other)
}

#[traced]
pub(super) fn int_divmod(a: Value, b: Value) -> PyResult {
    let quotient = arithmetic(BinaryOp::FloorDiv, a, b)?;
    if quotient == NOT_IMPLEMENTED {
        return Ok(NOT_IMPLEMENTED);
    }
    // Multiplying back is quicker than dividing again, if the numbers are long.
    let rest = if quotient.is::<BigInt>() {
        arithmetic(BinaryOp::Sub, a, arithmetic(BinaryOp::Mul, quotient, b)?)?
    } else {
        arithmetic(BinaryOp::Mod, a, b)?
    };
    Ok(pair(quotient, rest))
}

#[traced]
fn comparison(op: CompareOp, a: Value, b: Value) -> PyResult {
    let Some(b) = exact_int(b) else { return Ok(NOT_IMPLEMENTED) };
    let a = receiver(a);
    if let Some(a) = a.as_int()
        && let Some(b) = b.as_int()
    {
        return Ok(boolean(match op {
            CompareOp::Lt => a < b,
            CompareOp::Le => a <= b,
            CompareOp::Eq => a == b,
            CompareOp::Ne => a != b,
            CompareOp::Gt => a > b,
            CompareOp::Ge => a >= b,
        }));
    }
    Ok(boolean(holds(op, integer(a).compare(integer(b)))))
}

#[traced]
fn negate(this: Value) -> PyResult {
    Ok(integer(receiver(this)).negate().value())
}

#[traced]
#[inline]
pub(super) fn int_abs(this: Value) -> PyResult {
    let number = receiver(this);
    match number.as_int() {
        Some(small) if small != i64::MIN => Ok(Value::int(small.wrapping_abs())),
        _ if integer(number).is_negative() => negate(number),
        _ => Ok(number),
    }
}

#[traced]
fn invert(this: Value) -> PyResult {
    arithmetic(BinaryOp::Sub, Value::int(-1), this)
}

#[traced]
fn is_nonzero(this: Value) -> bool {
    match receiver(this).as_int() {
        Some(number) => number != 0,
        None => true,
    }
}

#[traced]
fn as_float(this: Value) -> PyResult<f64> {
    int_to_float(receiver(this))
}

#[traced]
fn int_hash(this: Value) -> i64 {
    let number = receiver(this);
    match number.as_int() {
        Some(number) => hash_int(number),
        None => hash_big(number),
    }
}

#[elidable]
fn hash_big(number: Value) -> i64 {
    // The modulus is 2^61 - 1, so 2^64 is congruent to 8: each limb is worth eight times the one below it.
    let (long, modulus) = (integer(number).limbs(), HASH_MODULUS as u64);
    let reduce = |word: u64| (word & modulus) + (word >> 61);
    let residue = long
        .iter()
        .rfold(0, |above: u64, &limb| reduce(reduce(above << 3) + (above >> 61 << 3) + reduce(limb)));
    avoid_minus_one((residue % modulus) as i64 * if long.is_negative { -1 } else { 1 })
}

#[traced]
fn int_repr(this: Value) -> PyResult<Gc<Str>> {
    let number = receiver(this);
    match number.as_int() {
        Some(number) => Ok(decimal_str(number)),
        None => big_repr(number),
    }
}

#[opaque]
fn big_repr(number: Value) -> PyResult<Gc<Str>> {
    Ok(Str::try_new(int_text(number, 10)?.as_bytes())?)
}
