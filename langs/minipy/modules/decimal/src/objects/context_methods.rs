//! The type `Context`.

use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error};
use minipy_core::runtime::signature::{Keywords, Signature};
use minipy_core::runtime::values::NONE;
use minipy_core::{constructor, getter, method};
use tracewright::{Args, Gc, Value};

use crate::arithmetic::Calculator;
use crate::number::{Kind, Number};
use crate::objects::constructing::{create_decimal, real_number};
use crate::objects::context::{
    Context, SETTINGS, given, rounding_name, set_capitals, set_clamp, set_emax, set_emin, set_precision,
    set_rounding,
};
use crate::objects::current::{contexts, from_template};
use crate::objects::decimal::{Decimal, new_decimal, required_operand};
use crate::objects::signal_dict::{signals_from, view_of};
use crate::signals::{
    CLAMPED, CONVERSION_SYNTAX, DIVISION_BY_ZERO, DIVISION_IMPOSSIBLE, DIVISION_UNDEFINED, FLOAT_OPERATION,
    INEXACT, INVALID, OVERFLOW, ROUNDED, SIGNALS, SUBNORMAL, UNDERFLOW, classes_among, name_of,
};

const SIGNATURE: &str = "Context(prec=, rounding=, Emin=, Emax=, capitals=, clamp=, flags=, traps=)";
/// The order of the conditions in a context's `repr`. A signal is named at the first of its conditions.
const SHOWN: [u32; 11] = [
    CLAMPED,
    CONVERSION_SYNTAX,
    DIVISION_BY_ZERO,
    DIVISION_IMPOSSIBLE | DIVISION_UNDEFINED,
    INEXACT,
    INVALID,
    FLOAT_OPERATION,
    OVERFLOW,
    ROUNDED,
    SUBNORMAL,
    UNDERFLOW,
];

type This = Gc<Context>;

fn configure(context: This, mut next_argument: impl FnMut() -> Value) -> PyResult<()> {
    SETTINGS
        .iter()
        .try_for_each(|(_, set)| given(next_argument()).map_or(Ok(()), |value| set(context, value)))
}

/// With its receiver it has one parameter more than a row may have, so it binds them itself.
fn initialise(context: This, args: Args, keywords: Keywords) -> PyResult {
    const { Signature::parse(SIGNATURE, false) }.bind(args, keywords, &|| "Context".into(), |bound| {
        configure(context, || bound.take_named()).and(Ok(NONE))
    })
}

#[expect(clippy::too_many_arguments, reason = "they are the parameters of `Context`")]
fn construct(
    a: Value,
    b: Value,
    c: Value,
    d: Value,
    e: Value,
    f: Value,
    g: Value,
    h: Value,
) -> PyResult<This> {
    let (context, mut arguments) = (from_template(contexts().default), [a, b, c, d, e, f, g, h].into_iter());
    configure(context, || arguments.next().unwrap_or(NONE)).and(Ok(context))
}

fn describe(this: This) -> String {
    let names = |bits: u32| {
        let mut left = bits;
        let shown = SHOWN.into_iter().filter_map(|conditions| {
            let signal = if conditions & INVALID != 0 { INVALID } else { conditions };
            (left & conditions != 0).then(|| {
                left &= !signal;
                name_of(signal)
            })
        });
        shown.collect::<Vec<_>>().join(", ")
    };
    format!(
        "Context(prec={}, rounding={}, Emin={}, Emax={}, capitals={}, clamp={}, flags=[{}], traps=[{}])",
        this.precision.get(),
        rounding_name(this.rounding.get()),
        this.emin.get(),
        this.emax.get(),
        u8::from(this.has_capitals.get()),
        u8::from(this.clamps.get()),
        names(this.flags.get()),
        names(this.traps.get()),
    )
}

fn reduce(object: Value) -> PyResult {
    let this: This = from_argument(object)?;
    let arguments = [
        Value::int(this.precision.get()),
        Value::object(rounding_name(this.rounding.get())),
        Value::int(this.emin.get()),
        Value::int(this.emax.get()),
        Value::int(this.has_capitals.get().into()),
        Value::int(this.clamps.get().into()),
        Value::object(classes_among(SIGNALS, this.flags.get())?),
        Value::object(classes_among(SIGNALS, this.traps.get())?),
    ];
    Ok(rebuilt_by_class(object, &arguments, None))
}

fn canonical(_: This, value: Value) -> PyResult {
    if plain(value).is::<Decimal>() { Ok(value) } else { Err(type_error("argument must be a Decimal")) }
}

/// A row for an operation of the calculator, which has the same name unless another is given.
macro_rules! unary {
    ($name:ident) => {
        unary!($name, $name)
    };
    ($name:ident, $operation:ident) => {
        method!(concat!(stringify!($name), "(x, /)"), |this: This, a: Number| this
            .unary(Calculator::$operation, &a))
    };
}

macro_rules! binary {
    ($name:ident) => {
        method!(concat!(stringify!($name), "(x, y, /)"), |this: This, a: Number, b: Number| {
            this.binary(Calculator::$name, &a, &b)
        })
    };
}

pub(crate) const CONTEXT: TypeDef = TypeDef::new(
    "Context",
    &[
        constructor!(SIGNATURE, construct),
        method!("__init__(*args, **kwargs)", initialise),
        method!("__repr__()", describe),
        method!("__reduce__()", reduce),
        method!("__copy__()", |this: This| this.copy()),
        method!("__delattr__(name, /)", |_: This, _: Value| -> PyResult {
            Err(new_error(Exc::AttributeError, "context attributes cannot be deleted"))
        }),
        getter!("prec", |this: This| this.precision.get(), set_precision),
        getter!("rounding", |this: This| rounding_name(this.rounding.get()), set_rounding),
        getter!("Emin", |this: This| this.emin.get(), set_emin),
        getter!("Emax", |this: This| this.emax.get(), set_emax),
        getter!("capitals", |this: This| i64::from(this.has_capitals.get()), set_capitals),
        getter!("clamp", |this: This| i64::from(this.clamps.get()), set_clamp),
        getter!("flags", |this| view_of(this, false), |this: This, signals: Value| {
            signals_from(signals, false).map(|flags| this.flags.set(flags))
        }),
        getter!("traps", |this| view_of(this, true), |this: This, signals: Value| {
            signals_from(signals, false).map(|traps| this.traps.set(traps))
        }),
        method!("copy()", |this: This| this.copy()),
        method!("clear_flags()", |this: This| this.flags.set(0)),
        method!("clear_traps()", |this: This| this.traps.set(0)),
        method!("Etiny()", |this: This| this.calculator().etiny()),
        method!("Etop()", |this: This| this.calculator().etop()),
        method!("radix()", |_: This| new_decimal(&10.into())),
        method!("create_decimal(num=, /)", create_decimal),
        method!("create_decimal_from_float(f, /)", |this: This, value: Value| {
            this.run(|calculator| calculator.round(real_number(value)?))
        }),
        method!("_apply(x, /)", |this: This, a: Number| this.run(|calculator| calculator.round(a))),
        unary!(abs),
        unary!(exp),
        unary!(ln),
        unary!(log10),
        unary!(logb),
        unary!(logical_invert),
        unary!(minus),
        unary!(next_minus),
        unary!(next_plus),
        unary!(normalize),
        unary!(plus),
        unary!(sqrt),
        unary!(to_integral, integral_value),
        unary!(to_integral_exact, integral_exact),
        unary!(to_integral_value, integral_value),
        binary!(add),
        binary!(compare),
        binary!(compare_signal),
        binary!(compare_total),
        binary!(compare_total_mag),
        binary!(copy_sign),
        binary!(divide),
        binary!(divide_int),
        binary!(logical_and),
        binary!(logical_or),
        binary!(logical_xor),
        binary!(max),
        binary!(max_mag),
        binary!(min),
        binary!(min_mag),
        binary!(multiply),
        binary!(next_toward),
        binary!(quantize),
        binary!(remainder),
        binary!(remainder_near),
        binary!(rotate),
        binary!(scaleb),
        binary!(shift),
        binary!(subtract),
        method!("divmod(x, y, /)", |this: This, a: Number, b: Number| this.divmod(&a, &b)),
        method!("power(a, b, modulo=)", |this: This, a: Number, b: Number, modulus: Value| {
            this.power(&a, &b, given(modulus).map(required_operand).transpose()?)
        }),
        method!("fma(x, y, z, /)", |this: This, a: Number, b: Number, c: Number| {
            this.run(|calculator| calculator.fma(&a, &b, &c))
        }),
        method!("same_quantum(x, y, /)", |_: This, a: Number, b: Number| a.has_same_quantum(&b)),
        method!("canonical(x, /)", canonical),
        method!("is_canonical(x, /)", |this, value| canonical(this, value).map(|_| true)),
        method!("is_finite(x, /)", |_: This, a: Number| a.is_finite()),
        method!("is_infinite(x, /)", |_: This, a: Number| a.is_infinite()),
        method!("is_nan(x, /)", |_: This, a: Number| a.is_nan()),
        method!("is_qnan(x, /)", |_: This, a: Number| a.kind == Kind::Quiet),
        method!("is_snan(x, /)", |_: This, a: Number| a.kind == Kind::Signalling),
        method!("is_signed(x, /)", |_: This, a: Number| a.is_negative),
        method!("is_zero(x, /)", |_: This, a: Number| a.is_zero()),
        method!("is_normal(x, /)", |this: This, a: Number| this.calculator().is_normal(&a)),
        method!("is_subnormal(x, /)", |this: This, a: Number| this.calculator().is_subnormal(&a)),
        method!("number_class(x, /)", |this: This, a: Number| this.calculator().class_of(&a)),
        method!("copy_abs(x, /)", |_: This, a: Number| new_decimal(&a.with_sign(false))),
        method!("copy_negate(x, /)", |_: This, a: Number| new_decimal(&a.with_sign(!a.is_negative))),
        method!("copy_decimal(x, /)", |this: This, value: Value| {
            canonical(this, value).or_else(|_| new_decimal(&required_operand(value)?))
        }),
        method!("to_sci_string(x, /)", |this: This, a: Number| this.text(&a, false)),
        method!("to_eng_string(x, /)", |this: This, a: Number| this.text(&a, true)),
    ],
)
.subclassable()
.module("decimal");
