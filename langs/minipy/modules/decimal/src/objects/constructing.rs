//! Making a `Decimal` of a value of another type, exactly or under a context.

use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::state::builtin_class;
use tracewright::{Gc, Str, Value, opaque, traced};

use crate::arithmetic::Calculator;
use crate::catalogue;
use crate::convert::{from_float, from_int, from_parts, items_of};
use crate::number::Number;
use crate::objects::context::Context;
use crate::objects::current::chosen;
use crate::objects::decimal::{Decimal, new_decimal, required_operand};
use crate::objects::words::{new_word, read_word, word_of};
use crate::signals::{CLAMPED, CONVERSION_SYNTAX, FLOAT_OPERATION, INVALID_OPERATION, ROUNDED};
use crate::text::parse;

/// The exact value of an argument, or `None` for a string that is no number.
fn source(context: Gc<Context>, value: Value, is_lenient: bool) -> PyResult<Option<Number>> {
    if value.is_empty() {
        Ok(Some(0.into()))
    } else if let Some(text) = plain(value).downcast::<Str>() {
        parse(text.as_bytes(), is_lenient)
    } else if let Some(number) = plain(value).as_float() {
        context.signal(FLOAT_OPERATION)?;
        from_float(number).map(Some)
    } else {
        items_of(value).map_or_else(|| required_operand(value), from_parts).map(Some)
    }
}

#[traced]
#[inline]
pub(super) fn construct_quickly(value: Value) -> PyResult {
    let word = match value.downcast::<Str>() {
        Some(text) => read_word(text),
        None if value.is::<Decimal>() => return Ok(value),
        None => word_of(value),
    };
    match word {
        Some(word) => Ok(new_word(word)),
        None => construct(value, Value::EMPTY),
    }
}

/// `Decimal(value, context)`. The context only says what a failure does.
#[opaque]
pub(super) fn construct(value: Value, context: Value) -> PyResult {
    let context = chosen(context)?;
    if plain(value).is::<Decimal>() {
        return Ok(plain(value));
    }
    let number = source(context, value, true)?;
    context.run(|calculator| {
        let (Some(number), mut widest) = (number, Calculator::WIDEST) else {
            return calculator.fail(CONVERSION_SYNTAX);
        };
        let number = widest.round(number)?;
        if widest.conditions & (ROUNDED | CLAMPED) == 0 {
            Ok(number)
        } else {
            calculator.fail(INVALID_OPERATION)
        }
    })
}

pub(super) fn create_decimal(context: Gc<Context>, value: Value) -> PyResult {
    let number = source(context, value, false)?;
    context.run(|calculator| {
        let most = calculator.payload_digits();
        match number
            .filter(|it| !it.is_nan() || it.coefficient.is_zero() || it.coefficient.digit_count() <= most)
        {
            Some(number) => calculator.round(number),
            None => calculator.fail(CONVERSION_SYNTAX),
        }
    })
}

/// The exact value of an int or a float.
pub(super) fn real_number(value: Value) -> PyResult<Number> {
    match plain(value).as_float() {
        Some(number) => from_float(number),
        None => from_int(exact_int(value).ok_or_else(|| type_error("argument must be int or float"))?),
    }
}

fn instance_of(class: Gc<Class>, decimal: Value) -> PyResult {
    if class == builtin_class(catalogue::DECIMAL) {
        Ok(decimal)
    } else {
        call1(Value::object(class), decimal)
    }
}

/// `Decimal.from_float`.
pub(super) fn from_real(class: Gc<Class>, value: Value) -> PyResult {
    instance_of(class, new_decimal(&real_number(value)?)?)
}

pub(super) fn from_number(class: Gc<Class>, value: Value) -> PyResult {
    if plain(value).is::<Decimal>() {
        return instance_of(class, plain(value));
    }
    let number = plain(value).as_float().map_or_else(|| required_operand(value), from_float)?;
    instance_of(class, new_decimal(&number)?)
}
