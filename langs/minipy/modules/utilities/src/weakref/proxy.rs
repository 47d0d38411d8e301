//! Weak proxies. Each wraps a weak reference, and passes every operation on to its target.

use minipy_builtins::numbers::functions::absolute;
use minipy_builtins::objects::weak::describe_reference;
use minipy_compiler::{BinaryOp, CompareOp, UnaryOp};
use minipy_core::numbers::convert::index_value;
use minipy_core::objects::attribute::{attribute_name, delete_attribute, get_attribute, set_attribute};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::objects::weak::{WeakReference, target_of};
use minipy_core::protocol::calls::{call_method, call_special0, call1, invoke};
use minipy_core::protocol::comparisons::{compare, truth};
use minipy_core::protocol::conversions::{length, to_str};
use minipy_core::protocol::items::{contains, delete_item, get_item, set_item};
use minipy_core::protocol::iteration::iterate;
use minipy_core::protocol::operators::{binary, divmod, in_place, unary};
use minipy_core::runtime::declare::{Member, Opened, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple};
use minipy_core::{constant, method};
use tracewright::{Args, Value, traced};

/// What a proxy stands for. Any other object stands for itself.
#[traced]
fn unwrapped(value: Value) -> PyResult {
    let Some(reference) = plain(value).downcast::<WeakReference>() else { return Ok(value) };
    if value.is::<WeakReference>() || !class_of(value).is_builtin {
        return Ok(value);
    }
    let target = target_of(reference);
    if target == NONE {
        return Err(new_error(Exc::ReferenceError, "weakly-referenced object no longer exists"));
    }
    Ok(target)
}

#[traced]
fn read(proxy: Value, name: Value) -> PyResult {
    get_attribute(unwrapped(proxy)?, attribute_name(name)?)
}

#[traced]
fn write(proxy: Value, name: Value, value: Value) -> PyResult<()> {
    set_attribute(unwrapped(proxy)?, attribute_name(name)?, value)
}

#[traced]
fn call(args: Args, names: Option<Tuple>) -> PyResult<Opened> {
    Ok(Opened::Done(invoke(unwrapped(args.get(0))?, args.skip(1), names)?))
}

fn convert(family: u8, proxy: Value) -> PyResult {
    call1(Value::object(builtin_class(family)), unwrapped(proxy)?)
}

fn advance(proxy: Value) -> PyResult {
    let target = unwrapped(proxy)?;
    call_special0(target, Special::Next)?
        .ok_or_else(|| type_error_about("Weakref proxy referenced a non-iterator '{}' object", target))
}

fn power(base: Value, exponent: Value, modulus: Option<Value>) -> PyResult {
    let (base, exponent) = (unwrapped(base)?, unwrapped(exponent)?);
    match modulus.filter(|&modulus| modulus != NONE) {
        Some(modulus) => call_method(base, "__pow__", &[exponent, unwrapped(modulus)?]),
        None => binary(BinaryOp::Pow, base, exponent),
    }
}

macro_rules! rows {
    (
        [$($operator:literal $binary:ident),*]
        [$($comparison:literal $compare:ident),*]
        $($row:expr,)*
    ) => {
        &[
            $(
                method!(concat!("__", $operator, "__(value, /)"), |a, b| {
                    binary(BinaryOp::$binary, unwrapped(a)?, unwrapped(b)?)
                }),
                method!(concat!("__r", $operator, "__(value, /)"), |b, a| {
                    binary(BinaryOp::$binary, unwrapped(a)?, unwrapped(b)?)
                }),
                method!(concat!("__i", $operator, "__(value, /)"), |a, b| {
                    in_place(BinaryOp::$binary, unwrapped(a)?, unwrapped(b)?)
                }),
            )*
            $(method!(concat!($comparison, "(value, /)"), |a, b| {
                compare(CompareOp::$compare, unwrapped(a)?, unwrapped(b)?)
            }),)*
            $($row,)*
        ]
    };
}

/// Those of a callable proxy. The other kind lacks the last.
const ROWS: &[Member] = rows! {
    [
        "add" Add, "sub" Sub, "mul" Mul, "matmul" MatMul, "truediv" TrueDiv, "floordiv" FloorDiv, "mod" Mod,
        "lshift" Shl, "rshift" Shr, "and" And, "or" Or, "xor" Xor
    ]
    ["__eq__" Eq, "__ne__" Ne, "__lt__" Lt, "__le__" Le, "__gt__" Gt, "__ge__" Ge]
    method!("__pow__(value, mod=, /)", power),
    method!("__rpow__(value, mod=, /)", |b, a, modulus| power(a, b, modulus)),
    method!("__ipow__(value, /)", |a, b| in_place(BinaryOp::Pow, unwrapped(a)?, unwrapped(b)?)),
    method!("__divmod__(value, /)", |a, b| divmod(unwrapped(a)?, unwrapped(b)?)),
    method!("__rdivmod__(value, /)", |b, a| divmod(unwrapped(a)?, unwrapped(b)?)),
    method!("__neg__()", |proxy| unary(UnaryOp::Neg, unwrapped(proxy)?)),
    method!("__pos__()", |proxy| unary(UnaryOp::Pos, unwrapped(proxy)?)),
    method!("__invert__()", |proxy| unary(UnaryOp::Invert, unwrapped(proxy)?)),
    method!("__abs__()", |proxy| absolute(unwrapped(proxy)?)),
    method!("__bool__()", |proxy| truth(unwrapped(proxy)?)),
    method!("__index__()", |proxy| index_value(unwrapped(proxy)?)),
    method!("__int__()", |proxy| convert(family::INT, proxy)),
    method!("__float__()", |proxy| convert(family::FLOAT, proxy)),
    method!("__str__()", |proxy| to_str(unwrapped(proxy)?)),
    method!("__bytes__()", |proxy| call_method(unwrapped(proxy)?, "__bytes__", &[])),
    method!("__repr__()", |proxy| describe_reference("weakproxy", proxy)),
    method!("__len__()", |proxy| length(unwrapped(proxy)?)),
    method!("__contains__(key, /)", |proxy, key| contains(unwrapped(proxy)?, key)),
    method!("__getitem__(key, /)", |proxy, key| get_item(unwrapped(proxy)?, unwrapped(key)?)),
    method!("__setitem__(key, value, /)", |proxy, key, value| set_item(unwrapped(proxy)?, key, value)),
    method!("__delitem__(key, /)", |proxy, key| delete_item(unwrapped(proxy)?, key)),
    method!("__iter__()", |proxy| iterate(unwrapped(proxy)?)),
    method!("__reversed__()", |proxy| call_method(unwrapped(proxy)?, "__reversed__", &[])),
    method!("__next__()", advance),
    method!("__getattribute__(name, /)", traced read(proxy, name)),
    method!("__setattr__(name, value, /)", traced write(proxy, name, value)),
    method!("__delattr__(name, /)", |proxy, name| delete_attribute(unwrapped(proxy)?, attribute_name(name)?)),
    constant!("__hash__", || NONE),
    method!("__call__(*args, **kwargs)", open call),
};

const fn proxy_type(name: &'static str, rows: &'static [Member]) -> TypeDef {
    TypeDef::new(name, rows).wrapping(family::WEAK_REFERENCE).module("weakref")
}

pub(crate) const PROXY: TypeDef = proxy_type("ProxyType", ROWS.split_at(ROWS.len() - 1).0);
pub(crate) const CALLABLE_PROXY: TypeDef = proxy_type("CallableProxyType", ROWS);
