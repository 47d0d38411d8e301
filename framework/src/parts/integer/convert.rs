//! Conversions between integers and floats, wide words and text.

use std::cmp::Ordering;
use std::fmt;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRem};

use super::lengthy::{self, Poll};
use super::{Integer, IntegerError, limbs};
use crate::traced;

/// Every integer up to this size is a float too.
const EXACT_IN_FLOAT: i64 = 1 << 53;
/// The first float that is beyond `i64`.
const BEYOND_I64: f64 = 9_223_372_036_854_775_808.0;

/// `number` times a power of two, which may itself be beyond floats. It is exact if the product is a float.
fn scaled(number: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2000, 2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    number * power(exponent / 2) * power(exponent - exponent / 2)
}

#[traced]
#[inline(always)]
fn exact_float(number: Integer) -> Option<f64> {
    let word = number.0.as_int()?;
    if word.wrapping_add(EXACT_IN_FLOAT) as u64 <= 2 * EXACT_IN_FLOAT as u64 {
        Some(word as f64)
    } else {
        None
    }
}

#[traced]
impl Integer {
    /// The nearest float, which may be infinite.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        match self.0.as_int() {
            Some(number) => number as f64,
            None => self.nearest_float(),
        }
    }

    #[elidable]
    fn nearest_float(self) -> f64 {
        let limbs = self.limbs();
        let (dropped, top) = limbs.split_at(limbs.len().saturating_sub(2));
        let top = top.iter().rfold(0, |top, &limb| top << 64 | u128::from(limb));
        // The lowest bit stands for all that were dropped, so that a near tie is not taken for a tie.
        let is_inexact = !limbs::trimmed(dropped).is_empty();
        let magnitude = scaled((top | u128::from(is_inexact)) as f64, 64 * dropped.len() as i64);
        if limbs.is_negative { -magnitude } else { magnitude }
    }

    /// The whole part of a float, if it is finite.
    #[inline]
    pub fn from_f64(number: f64) -> Option<Integer> {
        if number.abs() < BEYOND_I64 {
            Some(Integer::new(number as i64))
        } else if number.is_finite() {
            Some(Integer::from_large_float(number))
        } else {
            None
        }
    }

    #[elidable]
    fn from_large_float(number: f64) -> Integer {
        let (shift, mantissa) =
            ((number.to_bits() >> 52 & 0x7FF) - 1075, number.to_bits() << 12 >> 12 | 1 << 52);
        let whole = (shift / 64) as usize;
        Integer::build(number < 0.0, whole + 2, |out| {
            limbs::shift_left(&mut out[whole..], &[mantissa], shift % 64)
        })
    }

    /// Compares exactly, without rounding the integer. It gives `None` for a NaN.
    #[inline]
    pub fn compare_f64(self, other: f64) -> Option<Ordering> {
        match exact_float(self) {
            Some(number) => number.partial_cmp(&other),
            None => self.compare_with_whole_part(other),
        }
    }

    /// A float that is this far from zero has no fraction, so the whole part decides.
    #[elidable]
    fn compare_with_whole_part(self, other: f64) -> Option<Ordering> {
        Integer::from_f64(other).map_or(0.0.partial_cmp(&other), |whole| Some(self.compare(whole)))
    }

    /// The float nearest to the quotient, rounded once. It is infinite if that is too large, and as for floats if `divisor` is
    /// zero.
    #[inline]
    pub fn ratio(self, divisor: Integer) -> f64 {
        if let Some(a) = exact_float(self)
            && let Some(b) = exact_float(divisor)
        {
            return a / b;
        }
        self.long_ratio(divisor)
    }

    #[elidable]
    fn long_ratio(self, divisor: Integer) -> f64 {
        let sign = if self.is_negative() == divisor.is_negative() { 1.0 } else { -1.0 };
        let excess = self.bit_length() as i64 - divisor.bit_length() as i64;
        if divisor.bit_length() == 0 || excess > i64::from(f64::MAX_EXP) {
            return sign * f64::INFINITY;
        }
        // Scale so that the quotient has two or three bits more than its float, which may be subnormal.
        let scale = excess.max(f64::MIN_EXP.into()) - 55;
        let (quotient, rest) = (&*self.magnitude() << (-scale).max(0) as usize)
            .div_rem(&*divisor.magnitude() << scale.max(0) as usize);
        let quotient = u64::try_from(quotient).expect("it has at most 56 bits") | u64::from(!rest.is_zero());
        let extra = if quotient >> 55 == 0 { 2 } else { 3 };
        let rounded = (quotient + (1 << (extra - 1)) - 1 + (quotient >> extra & 1)) >> extra;
        sign * scaled(rounded as f64, scale + extra)
    }
}

impl Integer {
    /// The number, if it is not negative and fits.
    #[inline(always)]
    pub fn to_u128(self) -> Option<u128> {
        if let Some(number) = self.0.as_int() {
            return number.try_into().ok();
        }
        let limbs = self.limbs();
        match *limbs {
            _ if limbs.is_negative => None,
            [low] => Some(low.into()),
            [low, high] => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    /// The integer that some ASCII digits stand for, after an optional `+` or `-`, or `None` if the text is anything else.
    /// Letters of either case are the digits from ten. It takes less than quadratic time.
    ///
    /// # Panics
    /// If the radix is not from 2 to 36.
    pub fn parse(text: &[u8], radix: u32) -> Option<Integer> {
        Integer::parse_polling(text, radix, &|| false).ok()?
    }

    /// As [`Integer::parse`]. It polls only if the text has over [`lengthy::SHORT_TEXT`] digits.
    pub fn parse_polling(text: &[u8], radix: u32, poll: Poll) -> Result<Option<Integer>, IntegerError> {
        let is_negative = text.starts_with(b"-");
        let digits = &text[usize::from(is_negative || text.starts_with(b"+"))..];
        if digits.is_empty()
            || !digits.iter().fold(true, |all, &digit| all & char::from(digit).is_digit(radix))
        {
            return Ok(None);
        }
        let digits = str::from_utf8(digits).expect("digits are ASCII");
        Ok(Some(match u64::from_str_radix(digits, radix) {
            Ok(word) => Integer::from_magnitude(is_negative, word.into()),
            Err(_) => Integer::from_limbs(is_negative, lengthy::read_digits(digits, radix, poll)?.as_words()),
        }))
    }

    /// Its digits in lower case, after a `-` if it is negative. `to_string` gives those of radix 10, and never polls.
    ///
    /// # Panics
    /// If the radix is not from 2 to 36.
    pub fn to_text(self, radix: u32, poll: Poll) -> Result<String, IntegerError> {
        assert!((2..=36).contains(&radix), "the radix is not from 2 to 36");
        let magnitude = self.magnitude();
        let mut text = String::with_capacity(magnitude.bit_len().min(1 << 20) / radix.ilog2() as usize + 2);
        text.extend(self.is_negative().then_some('-'));
        lengthy::write_digits(&mut text, &magnitude, radix, poll)?;
        Ok(text)
    }
}

impl From<i128> for Integer {
    #[inline]
    fn from(number: i128) -> Integer {
        Integer::from_magnitude(number < 0, number.unsigned_abs())
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        <IBig as fmt::Display>::fmt(&self.as_big(), f)
    }
}

impl fmt::Debug for Integer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
