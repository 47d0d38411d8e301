//! `ContextVar`, and the `Token` that undoes a change to one.

use minipy_core::objects::context::{
    Context, ContextVariable, current_context, new_variable, set_variable, variable_value,
};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::attribute;
use minipy_core::protocol::comparisons::hash;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, error_with, formatted_error, new_error, type_error};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, present, repr_text};
use minipy_core::{constant, constructor, getter, method};
use tracewright::{Args, Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::catalogue;

type V = Gc<ContextVariable>;

#[derive(Object)]
#[object(family = catalogue::TOKEN)]
struct Token {
    context: Gc<Context>,
    variable: V,
    /// Empty if there was none.
    old_value: Value,
    is_used: Mut<bool>,
}

#[derive(Object)]
#[object(family = catalogue::MISSING)]
struct Missing {}

fn construct(name: Value, default: Value) -> PyResult<V> {
    if !plain(name).is::<Str>() {
        return Err(type_error("context variable name must be a str"));
    }
    hash(name)?;
    Ok(new_variable(name, default))
}

#[traced]
fn get(variable: V, default: Value) -> PyResult {
    variable_value(variable)
        .or_else(|| present(default))
        .or_else(|| present(variable.default))
        .ok_or_else(|| error_with(Exc::LookupError, Value::object(variable)))
}

#[traced]
fn set(variable: V, value: Value) -> Gc<Token> {
    let old_value = variable_value(variable).unwrap_or(Value::EMPTY);
    set_variable(variable, value);
    new!(Token { context: current_context(), variable: variable, old_value: old_value, is_used: false })
}

#[traced]
fn reset(variable: V, given: Value) -> PyResult<()> {
    let Some(token) = given.downcast::<Token>() else {
        return Err(complaint(Exc::TypeError, "expected an instance of Token, got {}", given));
    };
    if token.is_used.get() {
        return Err(complaint(Exc::RuntimeError, "{} has already been used once", given));
    }
    if token.variable != variable {
        return Err(complaint(Exc::ValueError, "{} was created by a different ContextVar", given));
    }
    if token.context != current_context() {
        return Err(complaint(Exc::ValueError, "{} was created in a different Context", given));
    }
    token.is_used.set(true);
    if token.old_value.is_empty() && variable_value(variable).is_none() {
        return Err(error_with(Exc::LookupError, Value::object(variable)));
    }
    set_variable(variable, token.old_value);
    Ok(())
}

/// An error whose message has the `repr` of `subject` in place of `{}`.
#[opaque]
#[cold]
fn complaint(kind: Exc, message: &'static str, subject: Value) -> Gc<Exception> {
    match repr_text(subject) {
        Ok(shown) => formatted_error(kind, format_args!("{}", message.replacen("{}", &shown, 1))),
        Err(error) => error,
    }
}

fn describe(variable: V) -> PyResult<String> {
    let default = match present(variable.default) {
        Some(default) => format!(" default={}", guard_recursion(|| repr_text(default))?),
        None => String::new(),
    };
    let address = Value::object(variable).identity();
    Ok(format!("<ContextVar name={}{default} at {address:#x}>", repr_text(variable.name)?))
}

pub(crate) const CONTEXT_VARIABLE: TypeDef = TypeDef::new(
    "ContextVar",
    &[
        GENERIC,
        constructor!("ContextVar(name, /, *, default=)", construct),
        method!("get(default=, /)", traced get(variable, default)),
        method!("set(value, /)", traced set(variable, value)),
        method!("reset(token, /)", traced reset(variable, token)),
        method!("__repr__()", describe),
        getter!("name", |variable: V| variable.name),
    ],
)
.module("_contextvars");

fn describe_token(token: Gc<Token>) -> PyResult<String> {
    let (used, address) = (if token.is_used.get() { " used" } else { "" }, Value::object(token).identity());
    Ok(format!("<Token{used} var={} at {address:#x}>", describe(token.variable)?))
}

pub(crate) const TOKEN: TypeDef = TypeDef::new(
    "Token",
    &[
        GENERIC,
        constructor!("Token(*args, **kwargs)", |_: Args, _: Keywords| -> PyResult {
            Err(new_error(Exc::RuntimeError, "Tokens can only be created by ContextVars"))
        }),
        constant!("MISSING", || class_on_demand(catalogue::MISSING).map(|_| new!(Missing {}))),
        constant!("__hash__", || NONE),
        getter!("var", |token: Gc<Token>| token.variable),
        getter!("old_value", |token: Gc<Token>| match present(token.old_value) {
            Some(value) => Ok(value),
            None => attribute(Value::object(builtin_class(catalogue::TOKEN)), "MISSING"),
        }),
        method!("__enter__()", |token: Value| token),
        method!("__exit__(type, value, traceback, /)", |token: Gc<Token>| reset(
            token.variable,
            Value::object(token)
        )),
        method!("__repr__()", describe_token),
    ],
)
.module("_contextvars");

pub(crate) const MISSING: TypeDef =
    TypeDef::new("MISSING", &[method!("__repr__()", |_: Value| "<Token.MISSING>")]).module("Token");
