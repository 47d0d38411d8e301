//! Whole numbers of any length, in a base that is a power of ten.
//!
//! So counting digits, rounding and converting to and from text all take linear time at most. Whatever may make
//! a number longer than its operands can fail, for want of memory or because a signal's handler raises.

mod binary;
mod division;

use std::cmp::Ordering;

use minipy_core::numbers::lengthy::with_signals;
use minipy_core::runtime::errors::{PyResult, check_room, memory_error};
use smallvec::{SmallVec, smallvec};
use tracewright::parts::integer::lengthy::multiply_limbs;
use tracewright::{Frozen, Gc};

pub(crate) const LIMB_DIGITS: i64 = 18;
pub(crate) const BASE: u64 = 10_u64.pow(LIMB_DIGITS as u32);
/// The longest number, which takes 2 GB.
const MAX_LIMBS: usize = 1 << 28;
/// Up to this many products of limbs add up within 128 bits, and more would be slower than a transform.
const MAX_SHORT_FACTOR: usize = 300;

pub(crate) const POWERS: [u64; LIMB_DIGITS as usize + 1] = {
    let (mut powers, mut at) = ([1; LIMB_DIGITS as usize + 1], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

type Limbs = SmallVec<[u64; 5]>;

/// Limbs below [`BASE`], lowest first, with no zero at the top.
#[derive(Clone)]
pub(crate) enum Natural {
    Owned(Limbs),
    /// Those of a `Decimal`, which are not copied. The collector sees them only while this is on the stack.
    Shared(Gc<Frozen<u64>>),
}

/// How the digits that a shift drops compare with half a unit of those that it keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dropped {
    Nothing,
    BelowHalf,
    Half,
    AboveHalf,
}

#[inline]
fn zeros(count: usize) -> PyResult<Limbs> {
    let mut limbs = Limbs::new();
    if count <= limbs.inline_size() {
        return Ok(Limbs::from_buf_and_len([0; 5], count));
    } else if count > MAX_LIMBS {
        return Err(memory_error());
    }
    // The work that follows may make a copy or two without asking.
    check_room(3 * 8 * count)?;
    limbs.try_reserve_exact(count).map_err(|_| memory_error())?;
    limbs.resize(count, 0);
    Ok(limbs)
}

/// The quotient and the remainder by [`BASE`] of a number below 2^120, by multiplying with a reciprocal.
#[inline(always)]
pub(crate) fn split(wide: u128) -> (u64, u64) {
    const RECIPROCAL: u128 = (1 << 123) / BASE as u128;
    let estimate = ((u128::from((wide >> 56) as u64) * RECIPROCAL) >> 67) as u64;
    let rest = (wide as u64).wrapping_sub(estimate.wrapping_mul(BASE));
    if rest >= BASE { (estimate + 1, rest - BASE) } else { (estimate, rest) }
}

/// Adds `short` to the low end of `sum`, and gives the carry out of the top.
fn add_to(sum: &mut [u64], short: &[u64]) -> bool {
    let mut carry = false;
    for (at, limb) in sum.iter_mut().enumerate() {
        if at >= short.len() && !carry {
            break;
        }
        *limb += short.get(at).copied().unwrap_or(0) + u64::from(carry);
        carry = *limb >= BASE;
        *limb -= std::hint::select_unpredictable(carry, BASE, 0);
    }
    carry
}

impl From<u64> for Natural {
    #[inline]
    fn from(word: u64) -> Natural {
        Natural::from_pair(word % BASE, word / BASE)
    }
}

impl Natural {
    #[inline]
    pub(crate) fn zero() -> Natural {
        Natural::Owned(Limbs::new())
    }

    #[inline]
    pub(crate) fn from_pair(low: u64, high: u64) -> Natural {
        let length = if high != 0 { 2 } else { usize::from(low != 0) };
        Natural::Owned(Limbs::from_buf_and_len([low, high, 0, 0, 0], length))
    }

    #[inline]
    fn trimmed(mut limbs: Limbs) -> Natural {
        limbs.truncate(limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1));
        Natural::Owned(limbs)
    }

    /// From ASCII digits, which have been checked.
    pub(crate) fn from_digits(digits: &[u8]) -> PyResult<Natural> {
        let chunks = digits.rchunks(LIMB_DIGITS as usize);
        let mut limbs = zeros(chunks.len())?;
        for (limb, chunk) in limbs.iter_mut().zip(chunks) {
            *limb = chunk.iter().fold(0, |limb, digit| limb * 10 + u64::from(digit - b'0'));
        }
        Ok(Natural::trimmed(limbs))
    }

    pub(crate) fn power_of_ten(exponent: i64) -> PyResult<Natural> {
        Natural::from(1).shifted_left(exponent)
    }

    pub(crate) fn nines(count: i64) -> PyResult<Natural> {
        Ok(Natural::power_of_ten(count)?.minus(&Natural::from(1)))
    }

    #[inline]
    pub(crate) fn limbs(&self) -> &[u64] {
        match self {
            Natural::Owned(limbs) => limbs,
            Natural::Shared(limbs) => limbs.as_slice(),
        }
    }

    #[inline]
    pub(crate) fn limb(&self, at: usize) -> u64 {
        self.limbs().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        self.limbs().is_empty()
    }

    pub(crate) fn is_odd(&self) -> bool {
        self.limb(0) % 2 == 1
    }

    /// The number, if it is less than [`BASE`].
    fn as_limb(&self) -> Option<u64> {
        (self.limbs().len() <= 1).then(|| self.limb(0))
    }

    /// The number, if it fits in 64 bits.
    pub(crate) fn as_word(&self) -> Option<u64> {
        self.limb(1).checked_mul(BASE)?.checked_add(self.limb(0)).filter(|_| self.limbs().len() <= 2)
    }

    /// Zero has one digit.
    #[inline]
    pub(crate) fn digit_count(&self) -> i64 {
        let Some((top, below)) = self.limbs().split_last() else { return 1 };
        below.len() as i64 * LIMB_DIGITS + i64::from(top.ilog10()) + 1
    }

    /// Zero has none.
    pub(crate) fn trailing_zeros(&self) -> i64 {
        let Some(at) = self.limbs().iter().position(|&limb| limb != 0) else { return 0 };
        let within = POWERS[1..].iter().take_while(|&&power| self.limb(at).is_multiple_of(power)).count();
        at as i64 * LIMB_DIGITS + within as i64
    }

    /// The decimal logarithm of a number that is not zero, to the precision of a float.
    pub(crate) fn rough_log10(&self) -> f64 {
        let below = self.limbs().len().saturating_sub(2);
        let top = self.limb(below + 1) as f64 * BASE as f64 + self.limb(below) as f64;
        top.log10() + below as f64 * LIMB_DIGITS as f64
    }

    /// In ASCII.
    pub(crate) fn digits(&self) -> PyResult<Vec<u8>> {
        let length = self.digit_count() as usize;
        check_room(4 * length)?;
        // The spare room is for a sign, a point and an exponent.
        let (mut digits, mut buffer) = (Vec::with_capacity(length + 32), itoa::Buffer::new());
        digits.resize(length, b'0');
        for (chunk, &limb) in digits.rchunks_mut(LIMB_DIGITS as usize).zip(self.limbs()) {
            let (text, room) = (buffer.format(limb).as_bytes(), chunk.len());
            chunk[room - text.len()..].copy_from_slice(text);
        }
        Ok(digits)
    }

    pub(crate) fn compare(&self, other: &Natural) -> Ordering {
        let (a, b) = (self.limbs(), other.limbs());
        a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
    }

    pub(crate) fn plus(&self, other: &Natural) -> PyResult<Natural> {
        let (a, b) = (self.limbs(), other.limbs());
        let mut sum = zeros(a.len().max(b.len()) + 1)?;
        sum[..a.len()].copy_from_slice(a);
        add_to(&mut sum, b);
        Ok(Natural::trimmed(sum))
    }

    pub(crate) fn plus_word(&self, word: u64) -> PyResult<Natural> {
        self.plus(&word.into())
    }

    /// `other` is no greater.
    pub(crate) fn minus(&self, other: &Natural) -> Natural {
        let (mut difference, other, mut borrow) = (Limbs::from_slice(self.limbs()), other.limbs(), false);
        for (at, limb) in difference.iter_mut().enumerate() {
            if at >= other.len() && !borrow {
                break;
            }
            (*limb, borrow) = limb.overflowing_sub(other.get(at).copied().unwrap_or(0) + u64::from(borrow));
            *limb = limb.wrapping_add(std::hint::select_unpredictable(borrow, BASE, 0));
        }
        Natural::trimmed(difference)
    }

    /// The magnitude of the difference, and whether `other` is the greater.
    pub(crate) fn distance(&self, other: &Natural) -> (Natural, bool) {
        if self.compare(other).is_lt() { (other.minus(self), true) } else { (self.minus(other), false) }
    }

    /// The product with a factor of up to [`BASE`], moved up by `skipped` limbs.
    fn scaled(&self, factor: u64, skipped: usize) -> PyResult<Natural> {
        let (limbs, mut carry) = (self.limbs(), 0);
        let mut product = zeros(skipped + limbs.len() + 1)?;
        for (out, &limb) in product[skipped..].iter_mut().zip(limbs) {
            (carry, *out) = split(u128::from(limb) * u128::from(factor) + u128::from(carry));
        }
        product[skipped + limbs.len()] = carry;
        Ok(Natural::trimmed(product))
    }

    pub(crate) fn times(&self, other: &Natural) -> PyResult<Natural> {
        let (long, short) =
            if self.limbs().len() < other.limbs().len() { (other, self) } else { (self, other) };
        if let Some(factor) = short.as_limb() {
            return long.scaled(factor, 0);
        }
        let (a, b, base) = (long.limbs(), short.limbs(), u128::from(BASE));
        if a.len() + b.len() > MAX_LIMBS {
            return Err(memory_error());
        } else if b.len() > MAX_SHORT_FACTOR {
            return Ok(Natural::trimmed(Limbs::from_vec(with_signals(|poll| {
                multiply_limbs(a, b, split_sum, poll)
            })?)));
        }
        let (mut product, mut sum) = (zeros(a.len() + b.len())?, 0_u128);
        for (column, out) in product.iter_mut().enumerate() {
            let (first, end) = ((column + 1).saturating_sub(a.len()), b.len().min(column + 1));
            let pairs = b[first..end].iter().zip(a[..=column - first].iter().rev());
            sum += pairs.map(|(&x, &y)| u128::from(x) * u128::from(y)).sum::<u128>();
            let carry = sum / base;
            (*out, sum) = ((sum - carry * base) as u64, carry);
        }
        Ok(Natural::trimmed(product))
    }

    pub(crate) fn power(&self, exponent: u64) -> PyResult<Natural> {
        if !self.is_zero() && self.rough_log10() * exponent as f64 > (MAX_LIMBS as i64 * LIMB_DIGITS) as f64 {
            return Err(memory_error());
        }
        (0..u64::BITS - exponent.leading_zeros()).rev().try_fold(Natural::from(1), |result, bit| {
            let square = result.times(&result)?;
            if exponent >> bit & 1 == 1 { square.times(self) } else { Ok(square) }
        })
    }

    /// Appends zeros.
    #[inline]
    pub(crate) fn shifted_left(&self, places: i64) -> PyResult<Natural> {
        if places == 0 || self.is_zero() {
            return Ok(self.clone());
        }
        self.scaled(POWERS[(places % LIMB_DIGITS) as usize], (places / LIMB_DIGITS) as usize)
    }

    /// Drops the lowest digits.
    pub(crate) fn shifted_right(&self, places: i64) -> Natural {
        let kept = self.limbs().get((places / LIMB_DIGITS) as usize..).unwrap_or_default();
        let (mut limbs, within) = (Limbs::from_slice(kept), (places % LIMB_DIGITS) as usize);
        if within > 0 {
            let (divisor, factor, mut above) = (POWERS[within], POWERS[LIMB_DIGITS as usize - within], 0);
            for limb in limbs.iter_mut().rev() {
                (*limb, above) = (above * factor + *limb / divisor, *limb % divisor);
            }
        }
        Natural::trimmed(limbs)
    }

    /// Appends zeros, or drops digits if `places` is negative.
    pub(crate) fn shifted(&self, places: i64) -> PyResult<Natural> {
        if places < 0 { Ok(self.shifted_right(-places)) } else { self.shifted_left(places) }
    }

    /// What a shift right by one or more places would drop.
    pub(crate) fn dropped(&self, places: i64) -> Dropped {
        let (at, within) = (((places - 1) / LIMB_DIGITS) as usize, ((places - 1) % LIMB_DIGITS) as usize);
        let top = self.limb(at) % POWERS[within + 1];
        let has_more = || self.limbs().iter().take(at).rev().any(|&limb| limb != 0);
        match top.cmp(&(5 * POWERS[within])) {
            Ordering::Less if top == 0 && !has_more() => Dropped::Nothing,
            Ordering::Less => Dropped::BelowHalf,
            Ordering::Equal if !has_more() => Dropped::Half,
            _ => Dropped::AboveHalf,
        }
    }

    pub(crate) fn lowest_digits(&self, count: i64) -> Natural {
        if count >= self.digit_count() {
            return self.clone();
        }
        let at = (count / LIMB_DIGITS) as usize;
        let mut limbs = Limbs::from_slice(&self.limbs()[..at]);
        limbs.push(self.limb(at) % POWERS[(count % LIMB_DIGITS) as usize]);
        Natural::trimmed(limbs)
    }

    /// Stands for a number a little above this one, when the last digit is to be rounded off: that digit becomes
    /// neither 0 nor 5, so that the rounding is inexact and no tie.
    pub(crate) fn marked_inexact(&self) -> Natural {
        let mut limbs = if self.is_zero() { smallvec![0] } else { Limbs::from_slice(self.limbs()) };
        limbs[0] += u64::from(limbs[0].is_multiple_of(5));
        Natural::Owned(limbs)
    }
}

/// The limb and the carry of a column of a long product.
fn split_sum(low: u128, high: u64) -> (u64, u128) {
    let (base, upper) = (u128::from(BASE), u128::from(high) << 64 | low >> 64);
    let lower = (upper % base) << 64 | u128::from(low as u64);
    ((lower % base) as u64, (upper / base) << 64 | (lower / base))
}
