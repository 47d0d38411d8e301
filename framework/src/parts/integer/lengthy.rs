//! Operations on magnitudes that may be long enough to keep a program waiting.
//!
//! Each gives short operands to the library whole, and does not poll. It splits long ones into pieces that take the library some
//! tens of milliseconds, and polls between them. It may also collect garbage, to make room for a result of megabytes.

use std::fmt::Write;

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::monty::MontgomeryRepr;
use dashu_int::ops::{BitTest, DivRem, Gcd, PartialEuclid, SquareRoot};

pub use super::transform::multiply_limbs;
use super::{IntegerError, MAX_BITS};
use crate::heap;

/// Says whether to give up, with [`IntegerError::Interrupted`]. It may run guest code. `&take_interrupt` is the usual one.
pub type Poll<'a> = &'a dyn Fn() -> bool;

/// Text of up to this many digits is converted in one piece.
pub const SHORT_TEXT: usize = 1 << 17;
/// The most bits of a factor or a dividend in one piece. From here on, transforms beat the library.
const PIECE: usize = 1 << 22;
/// Multiplying or dividing by a number of this many bits, or to a quotient of as many, takes about linear time.
const SHORT_SIDE: usize = 1 << 11;
/// The most products of limbs in one piece of a quadratic algorithm.
const SHORT_WORK: usize = 1 << 25;
/// So few bytes can always be had.
const TRIFLE: usize = 1 << 22;

type Outcome<T = UBig> = Result<T, IntegerError>;

pub(super) fn check(poll: Poll) -> Outcome<()> {
    if poll() { Err(IntegerError::Interrupted) } else { Ok(()) }
}

/// Checks that the system has room to work out a number of this many bits, since the library's allocations cannot fail.
#[inline]
pub fn check_room(bits: u64) -> Outcome<()> {
    // The result is copied, and multiplying needs scratch space: four times its size is enough.
    let bytes = bits as usize / 2;
    let probe = || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes + TRIFLE).is_ok();
    if bytes < TRIFLE || probe() {
        return Ok(());
    }
    heap::collect();
    if probe() { Ok(()) } else { Err(IntegerError::TooLarge) }
}

/// The product.
pub fn multiply(a: &UBig, b: &UBig, poll: Poll) -> Outcome {
    let (long, short) = if a.bit_len() < b.bit_len() { (b, a) } else { (a, b) };
    check_room((long.bit_len() + short.bit_len()) as u64)?;
    if long.bit_len() <= PIECE || short.bit_len() <= SHORT_SIDE {
        return Ok(a * b);
    }
    check(poll)?;
    if short.bit_len() > PIECE / 2 {
        let split = |low: u128, high: u64| (low as u64, u128::from(high) << 64 | low >> 64);
        return Ok(UBig::from_words(&multiply_limbs(a.as_words(), b.as_words(), split, poll)?));
    }
    let (low, high) = long.as_words().split_at(long.as_words().len() / 2);
    let part = |limbs| multiply(&UBig::from_words(limbs), short, poll);
    Ok((part(high)? << (64 * low.len())) + part(low)?)
}

/// The quotient and the remainder.
pub fn divide(a: &UBig, b: &UBig, poll: Poll) -> Outcome<(UBig, UBig)> {
    let places = a.bit_len().saturating_sub(b.bit_len());
    if b.is_zero() {
        return Err(IntegerError::DivisionByZero);
    } else if a.bit_len() <= PIECE || places.min(b.bit_len()) <= SHORT_SIDE {
        return Ok(a.div_rem(b));
    }
    check(poll)?;
    if b.bit_len() <= places + 128 {
        let half = places / 2;
        let top = a >> half;
        let (high, rest) = divide(&top, b, poll)?;
        let (low, rest) = divide(&(a - ((top - rest) << half)), b, poll)?;
        return Ok(((high << half) + low, rest));
    }
    // The top of the divisor gives the quotient, or one more.
    let dropped = b.bit_len() - places - 64;
    let (quotient, _) = divide(&(a >> dropped), &(b >> dropped), poll)?;
    let product = multiply(&quotient, b, poll)?;
    Ok(if product > *a { (quotient - 1_u8, a + b - product) } else { (quotient, a - product) })
}

/// The power.
pub fn power(base: &UBig, exponent: u64, poll: Poll) -> Outcome {
    if base.bit_len() > 1 && (base.bit_len() as u64).saturating_mul(exponent) > MAX_BITS {
        return Err(IntegerError::TooLarge);
    }
    let zeros = base.trailing_zeros().unwrap_or(0);
    let (odd, mut result) = (base >> zeros, UBig::ONE);
    for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
        result = multiply(&result, &result, poll)?;
        if exponent >> bit & 1 == 1 {
            result = multiply(&result, &odd, poll)?;
        }
    }
    Ok(result << (zeros * exponent as usize))
}

/// The remainder of the power by `modulus`.
pub fn modular_power(base: &UBig, exponent: &UBig, modulus: &UBig, poll: Poll) -> Outcome {
    let (base, limbs) = (divide(base, modulus, poll)?.1, modulus.as_words().len());
    if modulus.is_one() {
        return Ok(UBig::ZERO);
    } else if (limbs + 2).pow(2).saturating_mul(exponent.bit_len() + 16) <= 4 * SHORT_WORK {
        return Ok(if modulus.bit(0) && limbs > 2 {
            MontgomeryRepr::new(modulus.clone()).reduce(base).pow(exponent).residue()
        } else {
            ConstDivisor::new(modulus.clone()).reduce(base).pow(exponent).residue()
        });
    }
    let product = |a: &UBig, b: &UBig| -> Outcome {
        check(poll)?;
        Ok(divide(&multiply(a, b, poll)?, modulus, poll)?.1)
    };
    // The exponent is taken a hexadecimal digit at a time, and each power of the base is made when first needed.
    let (mut powers, mut result) = (vec![UBig::ONE], UBig::ONE);
    for place in (0..exponent.bit_len().div_ceil(4)).rev() {
        let digit = (exponent.as_words()[place / 16] >> (place % 16 * 4)) as usize % 16;
        while powers.len() <= digit {
            powers.push(product(&powers[powers.len() - 1], &base)?);
        }
        result = (0..4).try_fold(result, |result, _| product(&result, &result))?;
        result = product(&result, &powers[digit])?;
    }
    Ok(result)
}

/// The number below `modulus` whose product with `number` leaves a remainder of one, if there is any.
pub fn modular_inverse(number: &UBig, modulus: &UBig, poll: Poll) -> Outcome<Option<UBig>> {
    let number = divide(number, modulus, poll)?.1;
    if modulus.is_one() {
        return Ok(Some(UBig::ZERO));
    } else if modulus.as_words().len().pow(2) <= SHORT_WORK {
        return Ok(ConstDivisor::new(modulus.clone()).reduce(number).inv().map(|inverse| inverse.residue()));
    }
    // Euclid's cofactors alternate in sign, so only their magnitudes are kept.
    let (mut above, mut below) = (modulus.clone(), number);
    let (mut cofactor, mut next, mut is_negative) = (UBig::ZERO, UBig::ONE, true);
    while !below.is_zero() {
        check(poll)?;
        let (quotient, rest) = divide(&above, &below, poll)?;
        cofactor += multiply(&quotient, &next, poll)?;
        (above, below, cofactor, next, is_negative) = (below, rest, next, cofactor, !is_negative);
    }
    Ok(above.is_one().then(|| if is_negative { modulus - cofactor } else { cofactor }))
}

/// The greatest common divisor, which for two zeros is zero. It takes quadratic time.
pub fn gcd(a: &UBig, b: &UBig, poll: Poll) -> Outcome {
    let (long, short) = if a < b { (b, a) } else { (a, b) };
    if short.is_zero() {
        return Ok(long.clone());
    } else if long.as_words().len().pow(2) <= SHORT_WORK {
        return Ok(long.gcd(short));
    }
    let (mut long, mut short) = (short.clone(), divide(long, short, poll)?.1);
    while short.as_words().len().pow(2) > SHORT_WORK {
        check(poll)?;
        // A division first, in case one is far longer. Then as many steps as make one piece.
        (short, long) = (divide(&long, &short, poll)?.1, short);
        let steps = 64 * (SHORT_WORK / long.as_words().len()).clamp(1, long.as_words().len() / 2);
        if short.bit_len() + steps > long.bit_len() {
            let bound = &long >> steps;
            (long, short) = long.partial_euclid(short, &bound);
        }
    }
    if short.is_zero() { Ok(long) } else { gcd(&short, &divide(&long, &short, poll)?.1, poll) }
}

/// The square root, rounded down.
pub fn square_root(number: &UBig, poll: Poll) -> Outcome {
    if number.bit_len() <= PIECE {
        return Ok(number.sqrt());
    }
    // One of Newton's steps from the root of the upper half is too high by at most one.
    let quarter = (number.bit_len() - 1) / 4;
    let above = square_root(&(number >> (2 * quarter)), poll)? + 1_u8;
    let root = (divide(&(number >> quarter), &above, poll)?.0 + (above << quarter)) >> 1;
    Ok(if multiply(&root, &root, poll)? > *number { root - 1_u8 } else { root })
}

/// The powers of `radix` that split a text of `length` digits: item `n` has `SHORT_TEXT << n` zeros. A radix that is a power
/// of two is converted in linear time, and needs none.
fn splitters(radix: u32, length: usize, poll: Poll) -> Outcome<Vec<UBig>> {
    let mut powers: Vec<UBig> = Vec::new();
    while SHORT_TEXT << powers.len() < length && !radix.is_power_of_two() {
        powers.push(match powers.last() {
            Some(last) => multiply(last, last, poll)?,
            None => UBig::from(radix).pow(SHORT_TEXT),
        });
    }
    Ok(powers)
}

pub(super) fn write_digits(out: &mut String, number: &UBig, radix: u32, poll: Poll) -> Outcome<()> {
    /// All but the first piece are padded with zeros.
    fn write(
        out: &mut String,
        number: &UBig,
        radix: u8,
        powers: &[UBig],
        is_first: bool,
        poll: Poll,
    ) -> Outcome<()> {
        let Some((power, smaller)) = powers.split_last() else {
            let start = out.len();
            write!(out, "{}", number.in_radix(radix)).expect("a string takes any text");
            if !is_first {
                out.insert_str(start, &"0".repeat(start + SHORT_TEXT - out.len()));
            }
            return Ok(());
        };
        if is_first && number < power {
            return write(out, number, radix, smaller, true, poll);
        }
        check(poll)?;
        let (high, low) = divide(number, power, poll)?;
        write(out, &high, radix, smaller, is_first, poll)?;
        write(out, &low, radix, smaller, false, poll)
    }
    if number.bit_len() <= SHORT_TEXT {
        return write(out, number, radix as u8, &[], true, poll);
    }
    let length = (number.bit_len() as f64 / f64::from(radix).log2()) as usize + 2;
    check_room(4 * length as u64)?;
    out.reserve(length);
    write(out, number, radix as u8, &splitters(radix, length, poll)?, true, poll)
}

/// The digits have been checked.
pub(super) fn read_digits(digits: &str, radix: u32, poll: Poll) -> Outcome {
    fn read(digits: &str, radix: u32, powers: &[UBig], poll: Poll) -> Outcome {
        let Some((power, smaller)) = powers.split_last() else {
            return Ok(UBig::from_str_radix(digits, radix).unwrap_or_default());
        };
        check(poll)?;
        let (high, low) = digits.split_at(digits.len().saturating_sub(SHORT_TEXT << smaller.len()));
        Ok(multiply(&read(high, radix, smaller, poll)?, power, poll)? + read(low, radix, smaller, poll)?)
    }
    let digits = digits.trim_start_matches('0');
    let bits = digits.len() as u64 * u64::from(radix.ilog2());
    if bits > MAX_BITS {
        return Err(IntegerError::TooLarge);
    }
    check_room(bits)?;
    read(digits, radix, &splitters(radix, digits.len(), poll)?, poll)
}
