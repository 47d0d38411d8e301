//! The common operations on coefficients of up to two limbs, in 128-bit arithmetic. The default precision needs no more.
//!
//! Each gives `None` if the operands or the result are unusual in any way, and leaves that to the calculator.

use std::cmp::Ordering;

use minipy_core::runtime::errors::PyResult;
use tracewright::{Gc, Value, new};

use crate::arithmetic::{Rounding, rounds_away};
use crate::natural::{BASE, LIMB_DIGITS, split};
use crate::number::Kind;
use crate::objects::context::Context;
use crate::objects::decimal::{Decimal, UNKNOWN_HASH};
use crate::signals::{INEXACT, ROUNDED};

/// The most digits of an operand or a result.
const MAX_DIGITS: i64 = 2 * LIMB_DIGITS;
/// Any number of this many digits fits in 128 bits.
const ROOM: i64 = 38;

const POWERS: [u128; ROOM as usize + 1] = {
    let (mut powers, mut at) = ([1; ROOM as usize + 1], 0);
    while at < powers.len() {
        powers[at] = 10_u128.pow(at as u32);
        at += 1;
    }
    powers
};

#[derive(Clone, Copy)]
pub(super) struct Wide {
    is_negative: bool,
    magnitude: u128,
    exponent: i64,
}

/// Works out a result to be rounded. If that is not exact, it has more digits than the precision, and the last is
/// neither 0 nor 5.
pub(super) type Operation = fn(Gc<Context>, Wide, Wide) -> Option<Wide>;

/// Zero has none.
#[inline]
fn digit_count(magnitude: u128) -> i64 {
    // 1233 / 4096 is just under the decimal logarithm of 2.
    let at_least = ((u128::BITS - magnitude.leading_zeros()) * 1233) >> 12;
    i64::from(at_least) + i64::from(magnitude >= POWERS[at_least as usize])
}

#[inline]
fn marked(magnitude: u128, is_inexact: bool) -> u128 {
    // 2^64 leaves 1 when divided by 5, so the halves count alike.
    let is_round = ((magnitude >> 64) as u64 % 5 + magnitude as u64 % 5).is_multiple_of(5);
    magnitude + u128::from(is_inexact && is_round)
}

impl Wide {
    #[inline]
    pub(super) fn of(value: Value) -> Option<Wide> {
        if let Some(number) = value.as_int() {
            return Some(Wide {
                is_negative: number < 0,
                magnitude: number.unsigned_abs().into(),
                exponent: 0,
            });
        }
        let decimal =
            value.downcast::<Decimal>().filter(|it| it.kind == Kind::Finite && it.limbs.is_none())?;
        let magnitude = u128::from(decimal.high) * u128::from(BASE) + u128::from(decimal.low);
        Some(Wide { is_negative: decimal.is_negative, magnitude, exponent: decimal.exponent })
    }

    /// The magnitude that goes with an exponent no greater than its own.
    #[inline]
    fn magnitude_at(self, exponent: i64) -> Option<u128> {
        let places = self.exponent - exponent;
        (digit_count(self.magnitude) + places <= ROOM).then(|| self.magnitude * POWERS[places as usize])
    }

    /// Drops from 1 to [`ROOM`] digits, and gives the conditions that this meets.
    #[inline]
    fn shortened(self, places: i64, rounding: Rounding) -> (Wide, u32) {
        let unit = POWERS[places as usize];
        let kept = self.magnitude / unit;
        let dropped = self.magnitude - kept * unit;
        // Only the last digit matters, and 2^64 ends in 6.
        let last = ((kept >> 64) as u64 % 10 * 6 + kept as u64 % 10) as i64;
        let step =
            dropped != 0 && rounds_away(rounding, self.is_negative, last, dropped.cmp(&(unit / 2)) as i64);
        let result = Wide { magnitude: kept + u128::from(step), exponent: self.exponent + places, ..self };
        (result, if dropped == 0 { ROUNDED } else { ROUNDED | INEXACT })
    }
}

#[inline]
fn aligned(a: Wide, b: Wide) -> Option<(u128, u128, i64)> {
    let exponent = a.exponent.min(b.exponent);
    Some((a.magnitude_at(exponent)?, b.magnitude_at(exponent)?, exponent))
}

/// Makes the result, unless it is too long or its exponent is near the context's limits.
#[inline]
fn finish(context: Gc<Context>, result: Wide, conditions: u32) -> Option<PyResult> {
    let (precision, Wide { is_negative, magnitude, exponent }) = (context.precision.get(), result);
    let top = context.emax.get() - if context.clamps.get() { precision } else { MAX_DIGITS };
    if magnitude >= POWERS[precision.min(MAX_DIGITS) as usize]
        || !(context.emin.get()..=top).contains(&exponent)
    {
        return None;
    }
    let (high, low) = split(magnitude);
    Some(context.signal(conditions).map(|()| {
        Value::object(new!(Decimal {
            kind: Kind::Finite,
            is_negative: is_negative,
            is_word: high == 0,
            exponent: exponent,
            low: low,
            high: high,
            limbs: None,
            hash: UNKNOWN_HASH,
        }))
    }))
}

/// Runs an operation, and rounds its result to the precision.
#[inline]
pub(super) fn operate(context: Gc<Context>, operation: Operation, a: Value, b: Value) -> Option<PyResult> {
    let exact = operation(context, Wide::of(a)?, Wide::of(b)?)?;
    let excess = digit_count(exact.magnitude) - context.precision.get();
    if excess <= 0 {
        return finish(context, exact, 0);
    }
    // A number that is subnormal before rounding must signal so.
    if exact.exponent < context.emin.get() {
        return None;
    }
    let (rounded, conditions) = exact.shortened(excess, context.rounding.get());
    finish(context, rounded, conditions)
}

pub(super) fn add(_: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let (x, y, exponent) = aligned(a, b)?;
    if a.is_negative == b.is_negative {
        return Some(Wide { magnitude: x + y, exponent, ..a });
    }
    (x != y).then(|| Wide { is_negative: a.is_negative != (x < y), magnitude: x.abs_diff(y), exponent })
}

pub(super) fn subtract(context: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    add(context, a, Wide { is_negative: !b.is_negative, ..b })
}

pub(super) fn multiply(context: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let (is_negative, exponent) = (a.is_negative != b.is_negative, a.exponent + b.exponent);
    if let Some(magnitude) = a.magnitude.checked_mul(b.magnitude) {
        return Some(Wide { is_negative, magnitude, exponent });
    } else if context.precision.get() > MAX_DIGITS {
        return None;
    }
    // The product has three or four limbs, of which one digit more than two limbs' worth is kept.
    let ([(p, q), (r, s)], wide) = ([a, b].map(|factor| split(factor.magnitude)), u128::from);
    let (carry, first) = split(wide(q) * wide(s));
    let (carry, second) = split(wide(p) * wide(s) + wide(carry));
    let (more, second) = split(wide(q) * wide(r) + wide(second));
    let upper = wide(p) * wide(r) + wide(carry) + wide(more);
    let (lower, places) = (wide(second) * wide(BASE) + wide(first), digit_count(upper) - 1);
    let kept = lower / POWERS[places as usize];
    let magnitude = upper * POWERS[(MAX_DIGITS - places) as usize] + kept;
    let magnitude = marked(magnitude, kept * POWERS[places as usize] != lower);
    Some(Wide { is_negative, magnitude, exponent: exponent + places })
}

pub(super) fn divide(context: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let (divisor, wanted) = (b.magnitude, context.precision.get() + 1);
    let mut quotient = a.magnitude.checked_div(divisor).filter(|_| wanted <= MAX_DIGITS + 1)?;
    let (mut rest, mut exponent) = (a.magnitude - quotient * divisor, a.exponent - b.exponent);
    let stride = LIMB_DIGITS.min(ROOM - digit_count(divisor));
    while rest != 0 && digit_count(quotient) < wanted {
        let mut places = stride.min(wanted - digit_count(quotient));
        let raised = rest * POWERS[places as usize];
        let mut digits = (raised / divisor) as u64;
        rest = raised - u128::from(digits) * divisor;
        while rest == 0 && digits.is_multiple_of(10) {
            (digits, places) = (digits / 10, places - 1);
        }
        (quotient, exponent) = (quotient * POWERS[places as usize] + u128::from(digits), exponent - places);
    }
    Some(Wide {
        is_negative: a.is_negative != b.is_negative,
        magnitude: marked(quotient, rest != 0),
        exponent,
    })
}

pub(super) fn divide_int(context: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let (x, y, _) = aligned(a, b)?;
    let magnitude = x.checked_div(y).filter(|&quotient| digit_count(quotient) <= context.precision.get())?;
    Some(Wide { is_negative: a.is_negative != b.is_negative, magnitude, exponent: 0 })
}

pub(super) fn remainder(context: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let ((x, y, exponent), quotient) = (aligned(a, b)?, divide_int(context, a, b)?);
    Some(Wide { magnitude: x - quotient.magnitude * y, exponent, ..a })
}

/// A small whole power, if that is exact in 128 bits.
pub(super) fn power(_: Gc<Context>, a: Wide, b: Wide) -> Option<Wide> {
    let count =
        u8::try_from(b.magnitude).ok().filter(|_| b.exponent == 0 && !b.is_negative && a.magnitude != 0)?;
    let exponent = i64::from(i32::try_from(a.exponent).ok()?) * i64::from(count);
    Some(Wide {
        is_negative: a.is_negative && count % 2 == 1,
        magnitude: a.magnitude.checked_pow(count.into())?,
        exponent,
    })
}

pub(super) fn quantize(
    context: Gc<Context>,
    a: Value,
    exponent: i64,
    rounding: Rounding,
) -> Option<PyResult> {
    let a = Wide::of(a).filter(|a| a.magnitude != 0)?;
    let (result, conditions) = match exponent - a.exponent {
        ..=0 => (Wide { magnitude: a.magnitude_at(exponent)?, exponent, ..a }, 0),
        places @ 1..=ROOM => a.shortened(places, rounding),
        _ => return None,
    };
    finish(context, result, conditions)
}

pub(super) fn order(a: Value, b: Value) -> Option<Ordering> {
    let (a, b) = (Wide::of(a)?, Wide::of(b)?);
    let (x, y, _) = aligned(a, b)?;
    let signed =
        |magnitude: u128, is_negative| if is_negative { -(magnitude as i128) } else { magnitude as i128 };
    Some(signed(x, a.is_negative).cmp(&signed(y, b.is_negative)))
}
