//! The type `Decimal`.

use minipy_compiler::CompareOp;
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::numbers::complex::new_complex;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::bootstrap::itself;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED};
use minipy_core::{class_method, constructor, getter, method};
use tracewright::{Gc, Str, Value, opaque, traced};

use crate::arithmetic::{Calculator, Rounding};
use crate::convert::{to_float, to_int, to_parts, to_ratio};
use crate::format::format_number;
use crate::number::{FAR, Kind, Number};
use crate::objects::comparing::{compare, hash};
use crate::objects::constructing::{construct, construct_quickly, from_number, from_real};
use crate::objects::context::{Binary, Context, Unary, given, rounding_named, to_rounding};
use crate::objects::current::{chosen, current};
use crate::objects::decimal::{Decimal, new_decimal, operand, required_operand};
use crate::objects::module::decimal_tuple_class;
use crate::objects::{wide, words};
use crate::text::to_text;

/// Does the work of an operator, unless an operand is of a type that it does not take.
#[inline]
fn with_operands(a: Value, b: Value, work: impl FnOnce(&Number, &Number) -> PyResult) -> PyResult {
    let Some(a) = operand(a)? else { return Ok(NOT_IMPLEMENTED) };
    let Some(b) = operand(b)? else { return Ok(NOT_IMPLEMENTED) };
    work(&a, &b)
}

fn operate(operation: Binary, a: Value, b: Value) -> PyResult {
    with_operands(a, b, |a, b| current().binary(operation, a, b))
}

fn divmod(a: Value, b: Value) -> PyResult {
    with_operands(a, b, |a, b| current().divmod(a, b))
}

fn power(base: Value, exponent: Value, modulus: Value) -> PyResult {
    if given(modulus).is_none()
        && let Some(result) = wide::operate(current(), wide::power, base, exponent)
    {
        return result;
    }
    with_operands(base, exponent, |base, exponent| match given(modulus).map(operand).transpose()? {
        Some(None) => Ok(NOT_IMPLEMENTED),
        modulus => current().power(base, exponent, modulus.flatten()),
    })
}

/// A traced row for an operator, which tries the functions of its name in `words`, if asked to, and in `wide`.
macro_rules! operator {
    ($name:literal, ($this:ident, $other:ident) => $operation:ident($a:ident, $b:ident) $(, $words:ident)?) => {{
        #[opaque]
        fn in_general(a: Value, b: Value) -> PyResult {
            wide::operate(current(), wide::$operation, a, b).unwrap_or_else(|| operate(Calculator::$operation, a, b))
        }
        #[traced]
        fn apply($this: Value, $other: Value) -> PyResult {
            $(if let Some(result) = $words::$operation($a, $b) {
                return Ok(result);
            })?
            in_general($a, $b)
        }
        method!(concat!($name, "(value, /)"), traced apply(this, other))
    }};
}

macro_rules! comparison {
    ($name:literal, $op:ident) => {{
        #[traced]
        fn apply(this: Value, other: Value) -> PyResult {
            compare(CompareOp::$op, this, other)
        }
        method!(concat!($name, "(value, /)"), traced apply(this, other))
    }};
}

/// A row for the calculator's operation of the same name.
macro_rules! unary {
    ($name:ident) => {
        method!(concat!(stringify!($name), "(context=)"), |a: Number, context: Value| {
            chosen(context)?.unary(Calculator::$name, &a)
        })
    };
}

macro_rules! binary {
    ($name:ident) => {
        method!(concat!(stringify!($name), "(other, context=)"), |a: Number, b: Number, context: Value| {
            chosen(context)?.binary(Calculator::$name, &a, &b)
        })
    };
}

#[traced]
fn negate(this: Value) -> PyResult {
    match words::with_new_sign(this, true) {
        Some(result) => Ok(result),
        None => change_sign(this, true),
    }
}

#[traced]
fn absolute(this: Value) -> PyResult {
    match words::with_new_sign(this, false) {
        Some(result) => Ok(result),
        None => change_sign(this, false),
    }
}

#[opaque]
fn change_sign(this: Value, negates: bool) -> PyResult {
    current().unary(if negates { Calculator::minus } else { Calculator::abs }, &required_operand(this)?)
}

#[traced]
fn is_nonzero(this: Gc<Decimal>) -> bool {
    !this.is_word || this.low != 0
}

#[traced]
fn quantize_quickly(this: Value, model: Value, rounding: Value) -> PyResult {
    let context = current();
    let mode = if rounding.is_empty() || rounding == NONE {
        Some(context.rounding.get())
    } else {
        rounding.downcast::<Str>().and_then(rounding_named)
    };
    if let Some(mode) = mode
        && let Some(model) = words::word_of(model)
        && let Some(result) = words::quantize(context, this, model.exponent, mode)
    {
        return result;
    }
    quantize_in_general(this, model, rounding, Value::EMPTY)
}

#[opaque]
fn quantize_in_general(this: Value, model: Value, rounding: Value, context: Value) -> PyResult {
    let context = chosen(context)?;
    let rounding = given(rounding).map_or(Ok(context.rounding.get()), to_rounding)?;
    quantize_like(context, this, &required_operand(model)?, rounding)
}

#[inline]
fn quantize_like(context: Gc<Context>, this: Value, model: &Number, rounding: Rounding) -> PyResult {
    if model.is_finite()
        && let Some(result) = wide::quantize(context, this, model.exponent, rounding)
    {
        return result;
    }
    context.run(|calculator| {
        calculator.rounding = rounding;
        calculator.quantize(&required_operand(this)?, model)
    })
}

fn quantize(this: Value, model: Value, rounding: Value, context: Value) -> PyResult {
    match given(context) {
        Some(context) => quantize_in_general(this, model, rounding, context),
        None => quantize_quickly(this, model, rounding),
    }
}

fn to_integral(operation: Unary, this: &Number, rounding: Value, context: Value) -> PyResult {
    chosen(context)?.run(|calculator| {
        calculator.rounding = given(rounding).map_or(Ok(calculator.rounding), to_rounding)?;
        operation(calculator, this)
    })
}

fn integral_value(this: Number, rounding: Value, context: Value) -> PyResult {
    to_integral(Calculator::integral_value, &this, rounding, context)
}

#[traced]
fn round(this: Value, places: Value) -> PyResult {
    let context = current();
    if let Some(places) = places.as_int()
        && places > -FAR
        && places < FAR
        && let Some(result) = words::quantize(context, this, -places, context.rounding.get())
    {
        return result;
    }
    round_in_general(this, places)
}

#[opaque]
fn round_in_general(this: Value, places: Value) -> PyResult {
    if places.is_empty() {
        return to_int(&required_operand(this)?, Rounding::HalfEven);
    }
    let places = index(exact_int(places).ok_or_else(|| type_error("optional arg must be an integer"))?)?;
    let context = current();
    quantize_like(context, this, &Number::zero(false, -places.clamp(-FAR, FAR)), context.rounding.get())
}

#[opaque]
fn to_str(this: Gc<Decimal>) -> PyResult<Gc<Str>> {
    current().text(&this.number(), false)
}

fn describe(this: Number) -> PyResult<Gc<Str>> {
    let text = to_text(&this, current().has_capitals.get(), false)?;
    Ok(Str::try_new(&[b"Decimal('", &text[..], b"')"].concat())?)
}

fn format(this: Number, spec: Value, conventions: Option<Value>) -> PyResult<Gc<Str>> {
    let (spec, context) =
        (plain(spec).downcast().ok_or_else(|| type_error("format arg must be str"))?, current());
    format_number(&this, spec, conventions, context.rounding.get(), context.has_capitals.get())
}

fn reduce(this: Value) -> PyResult {
    let text = current().text(&required_operand(this)?, false)?;
    Ok(rebuilt_by_class(this, &[Value::object(text)], None))
}

fn size_in_bytes(this: Gc<Decimal>) -> usize {
    size_of::<Decimal>() + this.limbs.map_or(0, |limbs| size_of_val(limbs.as_slice()))
}

pub(crate) const DECIMAL: TypeDef = TypeDef::new(
    "Decimal",
    &[
        constructor!("Decimal(value=, context=)", construct, traced construct_quickly(value)),
        class_method!("from_float(f, /)", from_real),
        class_method!("from_number(number, /)", from_number),
        operator!("__add__", (a, b) => add(a, b), words),
        operator!("__radd__", (b, a) => add(a, b), words),
        operator!("__sub__", (a, b) => subtract(a, b), words),
        operator!("__rsub__", (b, a) => subtract(a, b), words),
        operator!("__mul__", (a, b) => multiply(a, b), words),
        operator!("__rmul__", (b, a) => multiply(a, b), words),
        operator!("__truediv__", (a, b) => divide(a, b)),
        operator!("__rtruediv__", (b, a) => divide(a, b)),
        operator!("__floordiv__", (a, b) => divide_int(a, b)),
        operator!("__mod__", (a, b) => remainder(a, b)),
        method!("__rfloordiv__(value, /)", |b, a| operate(Calculator::divide_int, a, b)),
        method!("__rmod__(value, /)", |b, a| operate(Calculator::remainder, a, b)),
        method!("__divmod__(value, /)", divmod),
        method!("__rdivmod__(value, /)", |b, a| divmod(a, b)),
        method!("__pow__(value, mod=, /)", power),
        method!("__rpow__(value, mod=, /)", |b, a, modulus| power(a, b, modulus)),
        method!("__neg__()", traced negate(this)),
        method!("__abs__()", traced absolute(this)),
        method!("__pos__()", |a: Number| current().unary(Calculator::plus, &a)),
        comparison!("__lt__", Lt),
        comparison!("__le__", Le),
        comparison!("__eq__", Eq),
        comparison!("__ne__", Ne),
        comparison!("__gt__", Gt),
        comparison!("__ge__", Ge),
        method!("__hash__()", traced hash(this)),
        method!("__bool__()", traced is_nonzero(this)),
        method!("__str__()", traced to_str(this)),
        method!("__repr__()", describe),
        method!("__format__(format_spec, override=, /)", format),
        method!("__round__(ndigits=, /)", traced round(this, places)),
        method!("__int__()", |a: Number| to_int(&a, Rounding::Down)),
        method!("__trunc__()", |a: Number| to_int(&a, Rounding::Down)),
        method!("__floor__()", |a: Number| to_int(&a, Rounding::Floor)),
        method!("__ceil__()", |a: Number| to_int(&a, Rounding::Ceiling)),
        method!("__float__()", |a: Number| to_float(&a)),
        method!("__complex__()", |a: Number| to_float(&a).map(|real| new_complex(real, 0.0))),
        method!("__copy__()", itself),
        method!("__deepcopy__(memo, /)", |this: Value, _: Value| this),
        method!("__reduce__()", reduce),
        method!("__sizeof__()", size_in_bytes),
        getter!("real", itself),
        getter!("imag", |_: Value| new_decimal(&0.into())),
        method!("quantize(exp, rounding=, context=)", quantize, traced quantize_quickly(this, model, rounding)),
        method!("to_integral(rounding=, context=)", integral_value),
        method!("to_integral_value(rounding=, context=)", integral_value),
        method!("to_integral_exact(rounding=, context=)", |a: Number, rounding: Value, context: Value| {
            to_integral(Calculator::integral_exact, &a, rounding, context)
        }),
        method!("fma(other, third, context=)", |a: Number, b: Number, c: Number, context: Value| {
            chosen(context)?.run(|calculator| calculator.fma(&a, &b, &c))
        }),
        unary!(exp),
        unary!(ln),
        unary!(log10),
        unary!(logb),
        unary!(logical_invert),
        unary!(next_minus),
        unary!(next_plus),
        unary!(normalize),
        unary!(sqrt),
        binary!(compare),
        binary!(compare_signal),
        binary!(compare_total),
        binary!(compare_total_mag),
        binary!(copy_sign),
        binary!(logical_and),
        binary!(logical_or),
        binary!(logical_xor),
        binary!(max),
        binary!(max_mag),
        binary!(min),
        binary!(min_mag),
        binary!(next_toward),
        binary!(remainder_near),
        binary!(rotate),
        binary!(scaleb),
        binary!(shift),
        method!("same_quantum(other, context=)", |a: Number, b: Number, context: Value| {
            chosen(context).map(|_| a.has_same_quantum(&b))
        }),
        method!("is_normal(context=)", |a: Number, context: Value| {
            chosen(context).map(|context| context.calculator().is_normal(&a))
        }),
        method!("is_subnormal(context=)", |a: Number, context: Value| {
            chosen(context).map(|context| context.calculator().is_subnormal(&a))
        }),
        method!("number_class(context=)", |a: Number, context: Value| {
            chosen(context).map(|context| context.calculator().class_of(&a))
        }),
        method!("to_eng_string(context=)", |a: Number, context: Value| chosen(context)?.text(&a, true)),
        method!("is_canonical()", |_: Value| true),
        method!("is_finite()", |a: Number| a.is_finite()),
        method!("is_infinite()", |a: Number| a.is_infinite()),
        method!("is_nan()", |a: Number| a.is_nan()),
        method!("is_qnan()", |a: Number| a.kind == Kind::Quiet),
        method!("is_snan()", |a: Number| a.kind == Kind::Signalling),
        method!("is_signed()", |a: Number| a.is_negative),
        method!("is_zero()", |a: Number| a.is_zero()),
        method!("adjusted()", |a: Number| if a.is_finite() { a.adjusted() } else { 0 }),
        method!("canonical()", itself),
        method!("conjugate()", itself),
        method!("radix()", |_: Value| new_decimal(&10.into())),
        method!("copy_abs()", |a: Number| new_decimal(&a.with_sign(false))),
        method!("copy_negate()", |a: Number| new_decimal(&a.with_sign(!a.is_negative))),
        method!("as_tuple()", |a: Number| call(decimal_tuple_class()?, &to_parts(&a)?)),
        method!("as_integer_ratio()", |a: Number| to_ratio(&a)),
    ],
)
.subclassable()
.module("decimal");
