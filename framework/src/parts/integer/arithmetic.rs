//! The operators on integers that machine words cannot do: the checks, and the choice of a method.
//!
//! What takes linear time is written straight into the new object. The rest is left to the library, which reads the operands
//! in place, or to [`lengthy`] if it would take long.

use dashu_int::ops::{BitTest, DivRem};

use super::lengthy::{self, Poll};
use super::limbs::{self, trimmed};
use super::{Integer, IntegerError, Limbs, MAX_BITS, Operator};
use crate::{Value, elidable};

/// A brief operation has operands and a result of at most this many bits, or of this many if it takes linear time.
const BRIEF_BITS: u64 = 1 << 20;
const BRIEF_LINEAR_BITS: u64 = 1 << 23;
/// With no more limbs than this in one factor, or in the divisor or the quotient, the time is about linear.
const SHORT_SIDE: usize = 32;
/// The library is quicker for more products of limbs than this, unless one factor has only one or two.
const FEW_PRODUCTS: usize = 100;
/// The same for the limbs of a dividend.
const SHORT_DIVIDEND: usize = 22;

/// An empty value for an error, and if the work would be lengthy. Unlike an option, that comes back in a register.
#[elidable]
pub fn brief_result(operator: Operator, a: Integer, b: Integer) -> Value {
    on_double_words(operator, a, b).unwrap_or_else(|| briefly(operator, a, b))
}

/// [`brief_result`] for one operator. On a few limbs, choosing among them all takes as long as the arithmetic.
macro_rules! specialised {
    ($($name:ident: $operator:ident,)*) => {$(
        #[elidable]
        pub fn $name(a: Integer, b: Integer) -> Value {
            #[inline(never)]
            fn on_limbs(a: Integer, b: Integer) -> Value {
                briefly(Operator::$operator, a, b)
            }
            on_double_words(Operator::$operator, a, b).unwrap_or_else(|| on_limbs(a, b))
        }
    )*};
}
specialised!(brief_sum: Add, brief_difference: Sub, brief_product: Mul, brief_mask: And,);

#[inline(always)]
fn briefly(operator: Operator, a: Integer, b: Integer) -> Value {
    let (x, y) = (a.limbs(), b.limbs());
    match most_bits(operator, &x, &y) {
        Ok(bits) if bits <= BRIEF_BITS || bits <= BRIEF_LINEAR_BITS && is_linear(operator, &x, &y) => {
            work_out(operator, a, b).value()
        }
        _ => Value::EMPTY,
    }
}

pub fn polling(operator: Operator, a: Integer, b: Integer, poll: Poll) -> Result<Integer, IntegerError> {
    let (x, y) = (a.limbs(), b.limbs());
    let bits = most_bits(operator, &x, &y)?;
    lengthy::check_room(bits)?;
    if bits <= BRIEF_BITS || is_linear(operator, &x, &y) {
        return Ok(at_once(operator, a, b));
    }
    let (a, b) = (a.magnitude(), b.magnitude());
    let (a, b) = (&*a, &*b);
    let signs_differ = x.is_negative != y.is_negative;
    let (is_negative, magnitude) = match operator {
        Operator::Mul => (signs_differ, lengthy::multiply(a, b, poll)?),
        Operator::Pow => (x.is_negative && b.bit(0), lengthy::power(a, y[0], poll)?),
        _ => {
            let (quotient, rest) = lengthy::divide(a, b, poll)?;
            let rounds_away = signs_differ && !rest.is_zero();
            match operator {
                Operator::FloorDiv => (signs_differ, quotient + u8::from(rounds_away)),
                Operator::FloorMod => (y.is_negative, if rounds_away { b - rest } else { rest }),
                Operator::Div => (signs_differ, quotient),
                _ => (x.is_negative, rest),
            }
        }
    };
    Ok(Integer::from_limbs(is_negative, magnitude.as_words()))
}

/// Hashes and generators of random numbers overflow all the time, but only a little.
#[inline(always)]
fn on_double_words(operator: Operator, a: Integer, b: Integer) -> Option<Value> {
    let (a, b) = (a.to_u128()?, b.to_u128()?);
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mul => a.checked_mul(b),
        Operator::FloorDiv | Operator::Div => a.checked_div(b),
        Operator::FloorMod | Operator::Rem => a.checked_rem(b),
        Operator::And => Some(a & b),
        Operator::Or => Some(a | b),
        Operator::Xor => Some(a ^ b),
        Operator::Shl => (b < 128 && b <= a.leading_zeros().into()).then(|| a << b),
        Operator::Shr => Some(if b < 128 { a >> b } else { 0 }),
        Operator::Pow => a.checked_pow(b.try_into().ok()?),
    };
    Some(Integer::from_magnitude(false, result?).value())
}

/// A count or an exponent. One that is longer than a word is as good as the largest.
#[inline(always)]
fn count_of(limbs: &[u64]) -> u64 {
    match *limbs {
        [] => 0,
        [count] => count,
        _ => u64::MAX,
    }
}

/// Checks the operands, and gives a bound on the length of what the operation works on.
#[inline(always)]
fn most_bits(operator: Operator, x: &Limbs, y: &Limbs) -> Result<u64, IntegerError> {
    use Operator::*;
    let (left, right) = (limbs::bits(x), limbs::bits(y));
    let bits = match operator {
        FloorDiv | FloorMod | Div | Rem if right == 0 => return Err(IntegerError::DivisionByZero),
        Shl | Shr | Pow if y.is_negative => return Err(IntegerError::Negative),
        Add | Sub | And | Or | Xor => left.max(right),
        FloorDiv | FloorMod | Div | Rem | Shr => return Ok(left),
        Mul => left + right,
        Shl if left == 0 => 0,
        Shl => left.saturating_add(count_of(y)),
        Pow if left <= 1 => 1,
        Pow => left.saturating_mul(count_of(y)),
    };
    if bits > MAX_BITS { Err(IntegerError::TooLarge) } else { Ok(bits) }
}

fn is_linear(operator: Operator, x: &[u64], y: &[u64]) -> bool {
    use Operator::*;
    match operator {
        Mul => x.len().min(y.len()) <= SHORT_SIDE,
        FloorDiv | FloorMod | Div | Rem => y.len().min(x.len().saturating_sub(y.len())) <= SHORT_SIDE,
        Pow => false,
        Add | Sub | And | Or | Xor | Shl | Shr => true,
    }
}

#[inline(never)]
fn at_once(operator: Operator, a: Integer, b: Integer) -> Integer {
    work_out(operator, a, b)
}

/// The operands have been checked.
#[inline(always)]
fn work_out(operator: Operator, a: Integer, b: Integer) -> Integer {
    let (x, y) = (a.limbs(), b.limbs());
    let (long, short): (&[u64], &[u64]) = if x.len() < y.len() { (&y, &x) } else { (&x, &y) };
    let signs_differ = x.is_negative != y.is_negative;
    match operator {
        Operator::Add | Operator::Sub if y.is_empty() => a,
        Operator::Add if x.is_empty() => b,
        Operator::Add | Operator::Sub if signs_differ == (operator == Operator::Sub) => {
            Integer::build(x.is_negative, long.len() + 1, |out| limbs::add(out, long, short))
        }
        Operator::Add | Operator::Sub => {
            let is_swapped = limbs::compare(&x, &y).is_lt();
            let (large, small) = if is_swapped { (&y, &x) } else { (&x, &y) };
            Integer::build(x.is_negative != is_swapped, large.len(), |out| limbs::subtract(out, large, small))
        }
        Operator::Mul | Operator::And if short.is_empty() => Integer::new(0),
        Operator::Mul if b.0.as_int() == Some(1) => a,
        Operator::Mul if a.0.as_int() == Some(1) => b,
        Operator::Mul if short.len() <= 2 || long.len() * short.len() <= FEW_PRODUCTS => {
            Integer::build(signs_differ, long.len() + short.len(), |out| limbs::multiply(out, long, short))
        }
        Operator::Mul => Integer::from_big(&(&*a.as_big() * &*b.as_big())),
        Operator::FloorDiv => quotient(a, b, signs_differ),
        Operator::Div => quotient(a, b, false),
        Operator::FloorMod | Operator::Rem => {
            let rest = remainder(a, b);
            let goes_round = operator == Operator::FloorMod && signs_differ && rest.0.as_int() != Some(0);
            if goes_round { at_once(Operator::Add, rest, b) } else { rest }
        }
        Operator::Pow => power(a, &y),
        Operator::Shl | Operator::Shr if short.is_empty() => a,
        Operator::Shl => {
            let (whole, bits) = ((y[0] / 64) as usize, y[0] % 64);
            Integer::build(x.is_negative, whole + x.len() + 1, |out| {
                limbs::shift_left(&mut out[whole..], &x, bits)
            })
        }
        Operator::Shr => shift_right(&x, count_of(&y)),
        Operator::And if x.is_negative || y.is_negative => Integer::from_big(&(&*a.as_big() & &*b.as_big())),
        Operator::Or if x.is_negative || y.is_negative => Integer::from_big(&(&*a.as_big() | &*b.as_big())),
        Operator::Xor if x.is_negative || y.is_negative => Integer::from_big(&(&*a.as_big() ^ &*b.as_big())),
        Operator::And => {
            Integer::build(false, short.len(), |out| limbs::bitwise(out, long, short, |a, b| a & b))
        }
        Operator::Or => {
            Integer::build(false, long.len(), |out| limbs::bitwise(out, long, short, |a, b| a | b))
        }
        Operator::Xor => {
            Integer::build(false, long.len(), |out| limbs::bitwise(out, long, short, |a, b| a ^ b))
        }
    }
}

/// The quotient, rounded towards zero unless it `rounds_away`.
fn quotient(a: Integer, b: Integer, rounds_away: bool) -> Integer {
    let (x, y) = (a.limbs(), b.limbs());
    let is_negative = x.is_negative != y.is_negative;
    let Some(excess) = x.len().checked_sub(y.len()) else {
        return Integer::new(-i64::from(rounds_away && !x.is_empty()));
    };
    if let [divisor] = *y {
        return Integer::build(is_negative, x.len() + 1, |out| {
            if limbs::divide_by_limb(&x, divisor, |at, digit| out[at] = digit) != 0 && rounds_away {
                limbs::increment(out);
            }
        });
    }
    // A short quotient nearly always follows from the top limbs. Those that are dropped take less than the quotient from the
    // remainder, so it is right if the remainder is larger than that.
    let dropped = y.len().saturating_sub(excess + 3);
    let (top, divisor) = (&x[dropped..], &y[dropped..]);
    if top.len() <= SHORT_DIVIDEND {
        let mut scratch = [0; SHORT_DIVIDEND + 2];
        limbs::divide(&mut scratch[..=top.len()], top, divisor);
        let (rest, quotient) = scratch[..top.len() + 2].split_at_mut(divisor.len());
        if dropped == 0 || limbs::compare(trimmed(rest), trimmed(quotient)).is_gt() {
            if rounds_away && !trimmed(rest).is_empty() {
                limbs::increment(quotient);
            }
            return Integer::from_limbs(is_negative, quotient);
        }
    }
    let (quotient, rest) = (&*a.as_big()).div_rem(&*b.as_big());
    Integer::from_big(&(quotient - u8::from(rounds_away && !rest.is_zero())))
}

/// The remainder that has the sign of `a`.
fn remainder(a: Integer, b: Integer) -> Integer {
    let (x, y) = (a.limbs(), b.limbs());
    match *y {
        _ if limbs::compare(&x, &y).is_lt() => a,
        [divisor] if divisor.is_power_of_two() => {
            Integer::from_magnitude(x.is_negative, (x[0] % divisor).into())
        }
        [divisor] => {
            Integer::from_magnitude(x.is_negative, limbs::divide_by_limb(&x, divisor, |_, _| ()).into())
        }
        _ if x.len() <= SHORT_DIVIDEND => {
            let mut scratch = [0; SHORT_DIVIDEND + 1];
            limbs::divide(&mut scratch[..=x.len()], &x, &y);
            Integer::from_limbs(x.is_negative, &scratch[..y.len()])
        }
        _ => Integer::from_big(&(&*a.as_big() % &*b.as_big())),
    }
}

fn power(base: Integer, exponent: &[u64]) -> Integer {
    match base.0.as_int() {
        _ if exponent.is_empty() => Integer::new(1),
        Some(unit @ -1..=1) => Integer::new(if exponent[0] % 2 == 1 { unit } else { unit.abs() }),
        _ => Integer::from_big(&base.as_big().pow(exponent[0] as usize)),
    }
}

fn shift_right(x: &Limbs, count: u64) -> Integer {
    let (whole, bits) = ((count / 64) as usize, count % 64);
    if whole >= x.len() {
        return Integer::new(-i64::from(x.is_negative));
    }
    let (dropped, kept) = x.split_at(whole);
    Integer::build(x.is_negative, kept.len() + usize::from(x.is_negative), |out| {
        limbs::shift_right(out, kept, bits);
        if x.is_negative && (kept[0] & ((1 << bits) - 1) != 0 || !trimmed(dropped).is_empty()) {
            limbs::increment(out);
        }
    })
}
