//! Integers beyond 64 bits.
//!
//! Hashes and random number generators overflow all the time, but only a little. So a magnitude of up to
//! 128 bits lives in the object itself and uses machine arithmetic. A longer one has limbs in the collected
//! heap, where linear operations work on them directly. The rest is left to `num_bigint`, on copies, or to
//! [`lengthy`](super::lengthy) if it would take long.

use std::cmp::Ordering;

use minipy_compiler::BinaryOp;
use num_bigint::{BigInt as Big, Sign};
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use tracewright::{Frozen, Gc, Object, Value, elidable, new};

use crate::numbers::arithmetic::{Fault, power_fault};
use crate::numbers::lengthy::{LONG_FACTOR, LONG_NUMBER};
use crate::numbers::limbs;
use crate::runtime::errors::check_room;
use crate::runtime::family;
use crate::runtime::state::vm;
use crate::runtime::values::NOT_IMPLEMENTED;

/// The longest integer, which takes 256 MB.
const MAX_BITS: u64 = 1 << 31;
/// With more limbs than this in both factors, `num_bigint` beats long multiplication and division.
const MAX_SHORT_FACTOR: usize = 32;
/// The scratch space is not kept if it has grown beyond this many limbs.
const MAX_SCRATCH: usize = 1 << 17;

/// An `int` that does not fit in an `i64`.
#[derive(Object)]
#[object(family = family::BIG_INT)]
pub struct BigInt {
    pub is_negative: bool,
    /// The magnitude, if there are no `limbs`.
    low: u64,
    high: u64,
    limbs: Option<Gc<Frozen<u64>>>,
}

/// An exact int as a sign and limbs.
pub struct Long {
    pub is_negative: bool,
    inline: [u64; 2],
    limbs: Option<Gc<Frozen<u64>>>,
}

impl Long {
    pub fn of(value: Value) -> Long {
        if let Some(number) = value.as_int() {
            return Long { is_negative: number < 0, inline: [number.unsigned_abs(), 0], limbs: None };
        }
        let big = value.downcast::<BigInt>().expect("it is an exact int");
        Long { is_negative: big.is_negative, inline: [big.low, big.high], limbs: big.limbs }
    }

    #[inline]
    pub fn magnitude(&self) -> &[u64] {
        self.limbs.as_deref().map_or_else(|| trimmed(&self.inline), Frozen::as_slice)
    }
}

fn trimmed(limbs: &[u64]) -> &[u64] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1)]
}

/// The length of an exact int's magnitude.
pub fn bit_length_of(value: Value) -> u64 {
    limbs::bits(Long::of(value).magnitude())
}

/// The sign and the magnitude of an exact int that has no limbs.
#[inline(always)]
pub(super) fn narrow(value: Value) -> Option<(bool, u128)> {
    if let Some(number) = value.as_int() {
        return Some((number < 0, number.unsigned_abs().into()));
    }
    let big = value.downcast::<BigInt>().filter(|big| big.limbs.is_none())?;
    Some((big.is_negative, u128::from(big.high) << 64 | u128::from(big.low)))
}

#[inline(always)]
fn signed((is_negative, magnitude): (bool, u128)) -> Option<i128> {
    i128::try_from(magnitude).ok().map(|number| if is_negative { -number } else { number })
}

/// A copy of an exact int.
pub fn to_big(value: Value) -> Big {
    if let Some(number) = value.as_int() {
        return number.into();
    }
    let long = Long::of(value);
    let halves = long.magnitude().iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    Big::new(if long.is_negative { Sign::Minus } else { Sign::Plus }, halves.collect())
}

#[inline(always)]
pub fn from_magnitude(is_negative: bool, magnitude: u128) -> Value {
    let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
    if magnitude <= i64::MAX as u128 + u128::from(is_negative) {
        return Value::int(if is_negative { low.wrapping_neg() } else { low } as i64);
    }
    Value::object(new!(BigInt { is_negative: is_negative, low: low, high: high, limbs: None }))
}

#[inline(always)]
pub(super) fn from_i128(number: i128) -> Value {
    from_magnitude(number < 0, number.unsigned_abs())
}

pub fn from_limbs(is_negative: bool, limbs: &[u64]) -> Value {
    match *trimmed(limbs) {
        [] => Value::int(0),
        [low] => from_magnitude(is_negative, low.into()),
        [low, high] => from_magnitude(is_negative, u128::from(high) << 64 | u128::from(low)),
        ref limbs => {
            let limbs = Some(Frozen::from_slice(limbs));
            Value::object(new!(BigInt { is_negative: is_negative, low: 0, high: 0, limbs: limbs }))
        }
    }
}

fn with_scratch<R>(work: impl FnOnce(&mut Vec<u64>) -> R) -> R {
    let mut scratch = vm().limbs.take();
    let result = work(&mut scratch);
    if scratch.capacity() <= MAX_SCRATCH {
        scratch.clear();
        vm().limbs.set(scratch);
    }
    result
}

#[inline]
pub fn from_big(number: Big) -> Value {
    big_constant(&number)
}

pub(crate) fn big_constant(number: &Big) -> Value {
    with_scratch(|out| {
        out.extend(number.iter_u64_digits());
        from_limbs(number.is_negative(), out)
    })
}

/// Refuses a result of about this many bits before any work is done on it.
#[inline]
pub fn check_bits(bits: u64) -> Result<(), Fault> {
    // The operands are copied, and multiplying needs scratch space: four times the result is enough.
    if bits > MAX_BITS || check_room(bits as usize / 2).is_err() { Err(Fault::OutOfMemory) } else { Ok(()) }
}

/// The result is empty if the operation is sound, but so long that signal handlers must be able to run.
#[elidable]
pub(super) fn big_binary(op: BinaryOp, a: Value, b: Value) -> Result<Value, Fault> {
    if let (Some(a), Some(b)) = (narrow(a), narrow(b)) {
        if let ((false, a), (false, b)) = (a, b)
            && let Some(result) = unsigned_binary(op, a, b)
        {
            return Ok(from_magnitude(false, result));
        }
        if let Some(result) = signed(a).zip(signed(b)).and_then(|(a, b)| signed_binary(op, a, b)) {
            return Ok(from_i128(result));
        }
    }
    long_binary(op, a, b)
}

#[inline(never)]
fn long_binary(op: BinaryOp, a: Value, b: Value) -> Result<Value, Fault> {
    let quick = with_scratch(|out| {
        linear_binary(out, op, &Long::of(a), &Long::of(b)).map(|is_negative| from_limbs(is_negative, out))
    });
    quick.map_or_else(|| general_binary(op, &to_big(a), &to_big(b)), Ok)
}

/// Puts the magnitude in `out` and says whether the result is negative, if this is one of the simple cases.
fn linear_binary(out: &mut Vec<u64>, op: BinaryOp, a: &Long, b: &Long) -> Option<bool> {
    let (x, y) = (a.magnitude(), b.magnitude());
    let (long, short) = if x.len() < y.len() { (y, x) } else { (x, y) };
    let signs_differ = a.is_negative != b.is_negative;
    match (op, y) {
        (BinaryOp::Add | BinaryOp::Sub, _) if signs_differ == (op == BinaryOp::Sub) => {
            limbs::add(out, long, short)
        }
        (BinaryOp::Add | BinaryOp::Sub, _) if limbs::compare(x, y).is_ge() => limbs::subtract(out, x, y),
        (BinaryOp::Add | BinaryOp::Sub, _) => {
            limbs::subtract(out, y, x);
            return Some(!a.is_negative);
        }
        (BinaryOp::Mul, _) if short.len() <= MAX_SHORT_FACTOR => {
            check_bits(limbs::bits(x) + limbs::bits(y)).ok()?;
            limbs::multiply(out, long, short);
            return Some(signs_differ);
        }
        (BinaryOp::FloorDiv, _) if x.len() < y.len() && !signs_differ => {}
        (BinaryOp::Mod, _) if x.len() < y.len() && !signs_differ => out.extend_from_slice(x),
        (BinaryOp::FloorDiv | BinaryOp::Mod, [_, ..])
            if y.len().min(x.len().saturating_sub(y.len())) <= MAX_SHORT_FACTOR =>
        {
            limbs::divide(out, x, y);
            limbs::finish_floor(out, y, signs_differ, op == BinaryOp::FloorDiv);
            return Some(if op == BinaryOp::FloorDiv { signs_differ } else { b.is_negative });
        }
        (BinaryOp::And, _) if signs_differ => {
            let (negative, mask) = if a.is_negative { (x, y) } else { (y, x) };
            limbs::mask_negated(out, negative, mask);
            return Some(false);
        }
        _ if a.is_negative || b.is_negative => return None,
        (BinaryOp::And, _) => limbs::bitwise(out, long, short, false, |a, b| a & b),
        (BinaryOp::Or, _) => limbs::bitwise(out, long, short, true, |a, b| a | b),
        (BinaryOp::Xor, _) => limbs::bitwise(out, long, short, true, |a, b| a ^ b),
        (BinaryOp::Shl, &[count]) if check_bits(count.saturating_add(limbs::bits(x))).is_ok() => {
            limbs::shift_left(out, x, count);
        }
        (BinaryOp::Shr, &[count]) => limbs::shift_right(out, x, count),
        _ => return None,
    }
    Some(a.is_negative)
}

#[inline(always)]
fn unsigned_binary(op: BinaryOp, a: u128, b: u128) -> Option<u128> {
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::FloorDiv => a.checked_div(b),
        BinaryOp::Mod => a.checked_rem(b),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::Shl if b < 128 && b <= a.leading_zeros().into() => Some(a << b),
        BinaryOp::Shr => Some(if b < 128 { a >> b } else { 0 }),
        BinaryOp::Pow => a.checked_pow(b.try_into().ok()?),
        _ => None,
    }
}

fn signed_binary(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::FloorDiv if b != 0 => Some(Integer::div_floor(&a, &b)),
        BinaryOp::Mod if b != 0 => Some(a.mod_floor(&b)),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::Shl if (0..127).contains(&b) => a.checked_mul(1 << b),
        BinaryOp::Shr if b >= 0 => Some(a >> b.min(127)),
        BinaryOp::Pow => a.checked_pow(b.try_into().ok()?),
        _ => None,
    }
}

fn general_binary(op: BinaryOp, a: &Big, b: &Big) -> Result<Value, Fault> {
    Ok(from_big(match op {
        BinaryOp::FloorDiv | BinaryOp::Mod | BinaryOp::TrueDiv if b.is_zero() => {
            return Err(Fault::DivisionByZero);
        }
        BinaryOp::Shl | BinaryOp::Shr if b.is_negative() => return Err(Fault::NegativeShift),
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul if a.bits().min(b.bits()) >= LONG_FACTOR => {
            return check_bits(a.bits() + b.bits()).map(|()| Value::EMPTY);
        }
        BinaryOp::Mul => check_bits(a.bits() + b.bits()).map(|()| a * b)?,
        BinaryOp::FloorDiv | BinaryOp::Mod if a.bits() > LONG_NUMBER => return Ok(Value::EMPTY),
        BinaryOp::FloorDiv => a.div_floor(b),
        BinaryOp::Mod => a.mod_floor(b),
        BinaryOp::TrueDiv => return true_divide(a, b).map(Value::float),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl if a.is_zero() => Big::ZERO,
        BinaryOp::Shl => {
            let count = b.to_u64().ok_or(Fault::TooManyDigits)?;
            check_bits(count.saturating_add(a.bits())).map(|()| a << count)?
        }
        BinaryOp::Shr => a >> b.to_u64().unwrap_or(u64::MAX).min(a.bits() + 1),
        BinaryOp::Pow => return power(a, b),
        BinaryOp::MatMul => return Ok(NOT_IMPLEMENTED),
    }))
}

fn power(base: &Big, exponent: &Big) -> Result<Value, Fault> {
    if exponent.is_negative() {
        let (base, exponent) = (big_to_float(base)?, big_to_float(exponent)?);
        let result = base.powf(exponent);
        return power_fault(base, exponent)
            .filter(|_| !result.is_finite())
            .map_or(Ok(Value::float(result)), Err);
    }
    if base.bits() <= 1 && !exponent.is_zero() {
        return Ok(from_big(if exponent.is_odd() { base.clone() } else { base.abs() }));
    }
    let exponent = exponent.to_u32().ok_or(Fault::OutOfMemory)?;
    let bits = base.bits().saturating_mul(exponent.into());
    check_bits(bits)?;
    Ok(if bits > LONG_NUMBER { Value::EMPTY } else { from_big(base.pow(exponent)) })
}

pub fn big_to_float(number: &Big) -> Result<f64, Fault> {
    let shift = number.bits().saturating_sub(64);
    let top = (number.magnitude() >> shift).to_u64().expect("64 bits are left");
    // The lowest bit stands for all that were dropped, so that a near tie is not taken for a tie.
    let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < shift);
    let magnitude = libm::ldexp((top | u64::from(is_inexact)) as f64, shift.min(2000) as i32);
    let result = if number.is_negative() { -magnitude } else { magnitude };
    if result.is_finite() { Ok(result) } else { Err(Fault::TooLargeForFloat) }
}

/// The float nearest to the quotient, rounded once.
pub fn true_divide(a: &Big, b: &Big) -> Result<f64, Fault> {
    // Scale so that the quotient has two or three bits more than its float, which may be subnormal.
    let scale = (a.bits() as i64 - b.bits() as i64).max(f64::MIN_EXP.into()) - 55;
    if scale > f64::MAX_EXP.into() {
        return Err(Fault::QuotientTooLarge);
    }
    let (quotient, rest) = (a.magnitude() << (-scale).max(0)).div_rem(&(b.magnitude() << scale.max(0)));
    let quotient = quotient.to_u64().expect("it has at most 56 bits") | u64::from(!rest.is_zero());
    let extra = if quotient >> 55 == 0 { 2 } else { 3 };
    let rounded = (quotient + (1 << (extra - 1)) - 1 + (quotient >> extra & 1)) >> extra;
    let magnitude = libm::ldexp(rounded as f64, scale as i32 + extra);
    let result = if a.is_negative() != b.is_negative() { -magnitude } else { magnitude };
    if result.is_finite() { Ok(result) } else { Err(Fault::QuotientTooLarge) }
}

#[elidable]
pub fn compare_big(a: Value, b: Value) -> Ordering {
    let (a, b) = (Long::of(a), Long::of(b));
    let magnitudes = limbs::compare(a.magnitude(), b.magnitude());
    b.is_negative.cmp(&a.is_negative).then(if a.is_negative { magnitudes.reverse() } else { magnitudes })
}

#[elidable]
pub fn compare_big_float(a: Value, b: f64) -> Option<Ordering> {
    match Big::from_f64(b.trunc()) {
        Some(_) if bit_length_of(a) > f64::MAX_EXP as u64 => Some(compare_big(a, Value::int(0))),
        Some(whole) => Some(to_big(a).cmp(&whole).then(0.0.partial_cmp(&b.fract())?)),
        None => 0.0.partial_cmp(&b),
    }
}

/// The multiple of `unit` that is nearest to `number`, and the even one in a tie.
pub fn round_to_multiple(number: &Big, unit: &Big) -> Big {
    let (quotient, rest) = number.div_mod_floor(unit);
    let half = (rest << 1_u8).cmp(unit);
    let goes_up = half.is_gt() || (half.is_eq() && quotient.is_odd());
    (quotient + u8::from(goes_up)) * unit
}
