//! Operations on ints that are long enough to keep a program waiting.
//!
//! Each is split into pieces that `num_bigint` does quickly, and signal handlers run between them. So none may be
//! called where a trace assumes that no guest code runs.

use minipy_compiler::BinaryOp;
use num_bigint::{BigInt as Big, BigUint as Magnitude, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use tracewright::{Value, opaque};

use crate::numbers::big::{from_big, to_big};
use crate::numbers::transform::multiply_long;
use crate::runtime::errors::{PyResult, check_room};
use crate::runtime::recursion::check_interrupt;

/// With this many bits in both factors, transforms beat `num_bigint`.
pub(super) const LONG_FACTOR: u64 = 1 << 16;
/// `num_bigint` divides a number of this many bits, or makes it as a power, in a few milliseconds.
pub(super) const LONG_NUMBER: u64 = 1 << 19;
/// Dividing by a number of this many bits, or to a quotient of as many, takes about linear time.
const SHORT_DIVISOR: u64 = 1 << 12;
/// Text of up to this many digits is converted in one piece, and runs no signal handler.
pub const SHORT_TEXT: usize = 4300;
/// The most products of limbs that a modular power takes in one piece.
const SHORT_WORK: u64 = 1 << 25;

/// The operations that `big_binary` has checked and declined.
#[opaque]
#[cold]
pub(super) fn lengthy_binary(op: BinaryOp, a: Value, b: Value) -> PyResult {
    let (a, b) = (to_big(a), to_big(b));
    let (x, y, sign) = (a.magnitude(), b.magnitude(), a.sign() * b.sign());
    Ok(from_big(match op {
        BinaryOp::Mul => Big::from_biguint(sign, multiply(x, y)?),
        BinaryOp::Pow => {
            let sign = if b.is_odd() { a.sign() } else { Sign::Plus };
            Big::from_biguint(sign, power(x, b.to_u64().expect("the result's size was checked"))?)
        }
        _ => {
            let (quotient, rest) = divide(x, y)?;
            let rounds_away = a.is_negative() != b.is_negative() && !rest.is_zero();
            match op {
                BinaryOp::FloorDiv => Big::from_biguint(sign, quotient + u8::from(rounds_away)),
                _ => Big::from_biguint(b.sign(), if rounds_away { y - rest } else { rest }),
            }
        }
    }))
}

pub fn multiply(a: &Magnitude, b: &Magnitude) -> PyResult<Magnitude> {
    check_room((a.bits() + b.bits()) as usize / 2)?;
    if a.bits().min(b.bits()) < LONG_FACTOR {
        return Ok(a * b);
    }
    let split = |low: u128, high: u64| (low as u64, u128::from(high) << 64 | low >> 64);
    let limbs = multiply_long(&a.to_u64_digits(), &b.to_u64_digits(), split)?;
    Ok(Magnitude::new(limbs.into_iter().flat_map(|limb| [limb as u32, (limb >> 32) as u32]).collect()))
}

/// The quotient and the remainder. The divisor is not zero.
pub fn divide(a: &Magnitude, b: &Magnitude) -> PyResult<(Magnitude, Magnitude)> {
    let places = a.bits().saturating_sub(b.bits());
    if a.bits() <= LONG_NUMBER || places.min(b.bits()) <= SHORT_DIVISOR {
        return Ok(a.div_rem(b));
    }
    check_interrupt()?;
    if b.bits() <= places + 128 {
        let half = places / 2;
        let top = a >> half;
        let (high, rest) = divide(&top, b)?;
        let (low, rest) = divide(&(a - ((top - rest) << half)), b)?;
        return Ok(((high << half) + low, rest));
    }
    // The top of the divisor gives the quotient, or one more.
    let dropped = b.bits() - places - 64;
    let (quotient, _) = divide(&(a >> dropped), &(b >> dropped))?;
    let product = multiply(&quotient, b)?;
    Ok(if product > *a { (quotient - 1_u8, a + b - product) } else { (quotient, a - product) })
}

/// The caller has checked that the result is not too long.
pub fn power(base: &Magnitude, exponent: u64) -> PyResult<Magnitude> {
    let zeros = base.trailing_zeros().unwrap_or(0);
    let (odd, mut result) = (base >> zeros, Magnitude::one());
    for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
        result = multiply(&result, &result)?;
        if exponent >> bit & 1 == 1 {
            result = multiply(&result, &odd)?;
        }
    }
    Ok(result << (zeros * exponent))
}

/// The base is less than the modulus.
pub fn modular_power(base: &Magnitude, exponent: &Magnitude, modulus: &Magnitude) -> PyResult<Magnitude> {
    let limbs = modulus.bits() / 64 + 1;
    if (limbs * limbs).saturating_mul(exponent.bits() + 16) <= SHORT_WORK {
        return Ok(base.modpow(exponent, modulus));
    }
    let product = |a: &Magnitude, b: &Magnitude| -> PyResult<Magnitude> {
        check_interrupt()?;
        Ok(divide(&multiply(a, b)?, modulus)?.1)
    };
    // The exponent is taken a hexadecimal digit at a time, and each power of the base is made when first needed.
    let (mut powers, mut result) = (vec![Magnitude::one()], Magnitude::one());
    for digit in exponent.to_radix_be(16).into_iter().map(usize::from) {
        while powers.len() <= digit {
            powers.push(product(&powers[powers.len() - 1], base)?);
        }
        result = (0..4).try_fold(result, |result, _| product(&result, &result))?;
        result = product(&result, &powers[digit])?;
    }
    Ok(result)
}

/// By Euclid's algorithm. The number is less than the modulus.
pub fn modular_inverse(number: &Magnitude, modulus: &Magnitude) -> PyResult<Option<Magnitude>> {
    // The cofactors alternate in sign, so only their magnitudes are kept.
    let (mut above, mut below) = (modulus.clone(), number.clone());
    let (mut cofactor, mut next, mut is_negative) = (Magnitude::ZERO, Magnitude::one(), true);
    while !below.is_zero() {
        check_interrupt()?;
        let (quotient, rest) = divide(&above, &below)?;
        cofactor += multiply(&quotient, &next)?;
        (above, below, cofactor, next, is_negative) = (below, rest, next, cofactor, !is_negative);
    }
    Ok(above.is_one().then(|| if is_negative { (modulus - cofactor) % modulus } else { cofactor }))
}

/// The powers of `radix` that split a text of `length` digits: item `n` has `SHORT_TEXT << n` zeros.
fn splitters(radix: u32, length: usize) -> PyResult<Vec<Magnitude>> {
    let mut powers: Vec<Magnitude> = Vec::new();
    while SHORT_TEXT << powers.len() < length {
        powers.push(match powers.last() {
            Some(last) => multiply(last, last)?,
            None => Magnitude::from(radix).pow(SHORT_TEXT as u32),
        });
    }
    Ok(powers)
}

/// Appends the decimal digits of a number that is not zero.
pub fn write_digits(out: &mut String, number: &Magnitude) -> PyResult<()> {
    fn write(out: &mut String, number: &Magnitude, powers: &[Magnitude], is_first: bool) -> PyResult<()> {
        let Some((power, smaller)) = powers.split_last() else {
            let digits = number.to_str_radix(10);
            out.extend(std::iter::repeat_n('0', if is_first { 0 } else { SHORT_TEXT - digits.len() }));
            *out += &digits;
            return Ok(());
        };
        if is_first && number < power {
            return write(out, number, smaller, true);
        }
        check_interrupt()?;
        let (high, low) = divide(number, power)?;
        write(out, &high, smaller, is_first)?;
        write(out, &low, smaller, false)
    }
    let length = (number.bits() as f64 * std::f64::consts::LOG10_2) as usize + 2;
    write(out, number, &splitters(10, length)?, true)
}

/// The number that some ASCII digits stand for. They have been checked, and there is at least one.
pub fn read_digits(digits: &[u8], radix: u32) -> PyResult<Magnitude> {
    fn read(digits: &[u8], radix: u32, powers: &[Magnitude]) -> PyResult<Magnitude> {
        let Some((power, smaller)) = powers.split_last() else {
            return Ok(Magnitude::parse_bytes(digits, radix).unwrap_or_default());
        };
        check_interrupt()?;
        let (high, low) = digits.split_at(digits.len().saturating_sub(SHORT_TEXT << smaller.len()));
        Ok(multiply(&read(high, radix, smaller)?, power)? + read(low, radix, smaller)?)
    }
    check_room(2 * digits.len())?;
    read(digits, radix, &splitters(radix, if radix.is_power_of_two() { 0 } else { digits.len() })?)
}
