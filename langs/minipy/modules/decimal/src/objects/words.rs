//! The operations that traces inline, for numbers whose coefficients fit in a word.
//!
//! Each gives `None` if an operand or the result is of any other kind, and then has had no effect.

use std::cmp::Ordering;

use minipy_core::runtime::errors::PyResult;
use tracewright::{Gc, Str, Traced, Value, elidable, new, traced};

use crate::arithmetic::{Rounding, rounds_away};
use crate::natural::{BASE, LIMB_DIGITS, POWERS};
use crate::number::Kind;
use crate::objects::context::Context;
use crate::objects::current::current;
use crate::objects::decimal::{Decimal, UNKNOWN_HASH};
use crate::signals::{INEXACT, ROUNDED};

#[derive(Clone, Copy, Traced)]
pub(super) struct Word {
    pub(super) is_negative: bool,
    /// Not negative.
    pub(super) magnitude: i64,
    pub(super) exponent: i64,
}

/// The value of an exact `Decimal` or `int`.
#[traced]
#[inline(always)]
pub(super) fn word_of(value: Value) -> Option<Word> {
    if let Some(decimal) = value.downcast::<Decimal>() {
        if !decimal.is_word {
            return None;
        }
        return Some(Word {
            is_negative: decimal.is_negative,
            magnitude: decimal.low as i64,
            exponent: decimal.exponent,
        });
    }
    let number = value.as_int()?;
    let magnitude = number.unsigned_abs();
    if magnitude < BASE {
        Some(Word { is_negative: number < 0, magnitude: magnitude as i64, exponent: 0 })
    } else {
        None
    }
}

/// A string of no more than a minus sign, one limb of digits and a point.
#[elidable]
pub(super) fn read_word(text: Gc<Str>) -> Option<Word> {
    let unsigned = text.as_bytes().strip_prefix(b"-").unwrap_or(text.as_bytes());
    let (mut magnitude, mut count, mut point) = (0, 0, None);
    for &byte in unsigned {
        match byte {
            b'0'..=b'9' if count < LIMB_DIGITS => {
                (magnitude, count) = (magnitude * 10 + i64::from(byte - b'0'), count + 1)
            }
            b'.' if point.is_none() => point = Some(count),
            _ => return None,
        }
    }
    let exponent = point.map_or(0, |before| before - count);
    (count > 0).then_some(Word { is_negative: unsigned.len() < text.len(), magnitude, exponent })
}

/// The magnitude is less than [`BASE`].
#[traced]
#[inline(always)]
pub(super) fn new_word(word: Word) -> Value {
    Value::object(new!(Decimal {
        kind: Kind::Finite,
        is_negative: word.is_negative,
        is_word: true,
        exponent: word.exponent,
        low: word.magnitude as u64,
        high: 0,
        limbs: None,
        hash: UNKNOWN_HASH,
    }))
}

/// The result, if the context would leave it as it is.
#[traced]
#[inline(always)]
fn unrounded(context: Gc<Context>, word: Word) -> Option<Value> {
    let fits = word.magnitude < context.word_limit.get()
        && word.exponent >= context.emin.get()
        && word.exponent <= context.word_top.get();
    if fits { Some(new_word(word)) } else { None }
}

#[elidable]
#[inline(always)]
fn power_of_ten(exponent: i64) -> i64 {
    POWERS[exponent as usize] as i64
}

/// The magnitude that goes with an exponent no greater than the word's own.
#[traced]
#[inline(always)]
fn magnitude_at(word: Word, exponent: i64) -> Option<i64> {
    let places = word.exponent - exponent;
    if places == 0 {
        Some(word.magnitude)
    } else if places <= LIMB_DIGITS {
        word.magnitude.checked_mul(power_of_ten(places))
    } else {
        None
    }
}

/// Both coefficients, with their signs, at the lesser exponent, and that exponent.
#[traced]
#[inline(always)]
fn aligned(a: Word, b: Word) -> Option<(i64, i64, i64)> {
    let exponent = a.exponent.min(b.exponent);
    // Multiplying by the sign has no branch to split a trace.
    let x = magnitude_at(a, exponent)?.wrapping_mul(1 - 2 * a.is_negative as i64);
    let y = magnitude_at(b, exponent)?.wrapping_mul(1 - 2 * b.is_negative as i64);
    Some((x, y, exponent))
}

#[traced]
#[inline(always)]
fn sum(a: Word, b: Word) -> Option<Value> {
    let (x, y, exponent) = aligned(a, b)?;
    let (total, context) = (x.checked_add(y)?, current());
    let is_negative = if total != 0 {
        total < 0
    } else if a.is_negative == b.is_negative {
        a.is_negative
    } else {
        context.rounding.get() == Rounding::Floor
    };
    unrounded(context, Word { is_negative, magnitude: total.checked_abs()?, exponent })
}

#[traced]
#[inline]
pub(super) fn add(a: Value, b: Value) -> Option<Value> {
    sum(word_of(a)?, word_of(b)?)
}

#[traced]
#[inline]
pub(super) fn subtract(a: Value, b: Value) -> Option<Value> {
    let b = word_of(b)?;
    sum(word_of(a)?, Word { is_negative: !b.is_negative, magnitude: b.magnitude, exponent: b.exponent })
}

#[traced]
#[inline]
pub(super) fn multiply(a: Value, b: Value) -> Option<Value> {
    let (a, b) = (word_of(a)?, word_of(b)?);
    let (magnitude, exponent) = (a.magnitude.checked_mul(b.magnitude)?, a.exponent + b.exponent);
    unrounded(current(), Word { is_negative: a.is_negative != b.is_negative, magnitude, exponent })
}

/// The negation, or else the absolute value, of a number that is not zero.
#[traced]
#[inline]
pub(super) fn with_new_sign(a: Value, negates: bool) -> Option<Value> {
    let a = word_of(a)?;
    if a.magnitude == 0 {
        return None;
    }
    unrounded(
        current(),
        Word { is_negative: negates & !a.is_negative, magnitude: a.magnitude, exponent: a.exponent },
    )
}

#[traced]
#[inline]
pub(super) fn order(a: Value, b: Value) -> Option<Ordering> {
    let (x, y, _) = aligned(word_of(a)?, word_of(b)?)?;
    Some(x.cmp(&y))
}

#[traced]
#[inline]
pub(super) fn quantize(
    context: Gc<Context>,
    a: Value,
    exponent: i64,
    rounding: Rounding,
) -> Option<PyResult> {
    let a = word_of(a)?;
    if exponent <= a.exponent {
        let magnitude = magnitude_at(a, exponent)?;
        return Some(Ok(unrounded(context, Word { is_negative: a.is_negative, magnitude, exponent })?));
    } else if exponent > a.exponent + LIMB_DIGITS {
        return None;
    }
    let unit = power_of_ten(exponent - a.exponent);
    let kept = a.magnitude / unit;
    let dropped = a.magnitude - kept * unit;
    let step = (dropped != 0) & rounds_away(rounding, a.is_negative, kept, 2 * dropped - unit);
    let result =
        unrounded(context, Word { is_negative: a.is_negative, magnitude: kept + step as i64, exponent })?;
    let conditions = ((a.magnitude != 0) as u32 * ROUNDED) | ((dropped != 0) as u32 * INEXACT);
    Some(match context.signal(conditions) {
        Ok(()) => Ok(result),
        Err(error) => Err(error),
    })
}
