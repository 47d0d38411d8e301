//! The operations on long magnitudes that take linear time, or nearly so because one side is short.
//!
//! A magnitude is its 64-bit limbs, lowest first, with no zero at the top. Each function appends its result
//! to an empty `out`, and may leave zeros at the top of that.

use std::cmp::Ordering;

#[inline]
pub fn bits(a: &[u64]) -> u64 {
    a.last().map_or(0, |top| 64 * a.len() as u64 - u64::from(top.leading_zeros()))
}

#[inline]
pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Starts from `long`, and ripples `short` through it.
#[inline(always)]
fn ripple(out: &mut Vec<u64>, long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) {
    out.extend_from_slice(long);
    out.push(0);
    let (low, high) = out.split_at_mut(short.len());
    let mut carry = false;
    // Between rounds the compiler moves the carry out of the flags, so do several limbs in each.
    let ((low_fours, low_rest), (short_fours, short_rest)) =
        (low.as_chunks_mut::<4>(), short.as_chunks::<4>());
    for (limbs, others) in low_fours.iter_mut().zip(short_fours) {
        for (limb, &other) in limbs.iter_mut().zip(others) {
            (*limb, carry) = step(*limb, other, carry);
        }
    }
    for (limb, &other) in low_rest.iter_mut().zip(short_rest) {
        (*limb, carry) = step(*limb, other, carry);
    }
    for limb in high {
        if !carry {
            break;
        }
        (*limb, carry) = step(*limb, 0, true);
    }
}

pub(super) fn add(out: &mut Vec<u64>, long: &[u64], short: &[u64]) {
    ripple(out, long, short, u64::carrying_add);
}

pub(super) fn subtract(out: &mut Vec<u64>, large: &[u64], small: &[u64]) {
    ripple(out, large, small, u64::borrowing_sub);
}

pub(super) fn multiply(out: &mut Vec<u64>, long: &[u64], short: &[u64]) {
    let Some(&first) = short.first() else { return };
    let mut carry = 0;
    out.extend(long.iter().map(|&limb| {
        let product;
        (product, carry) = limb.carrying_mul(first, carry);
        product
    }));
    out.push(carry);
    out.resize(long.len() + short.len(), 0);
    for (at, &factor) in short.iter().enumerate().skip(1) {
        let mut carry = 0;
        for (sum, &limb) in out[at..].iter_mut().zip(long) {
            (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
        }
        out[at + long.len()] = carry;
    }
}

/// Knuth's long division. `out` gets the remainder in as many limbs as `divisor` has, and then the quotient.
pub fn divide(out: &mut Vec<u64>, a: &[u64], divisor: &[u64]) {
    if let &[divisor] = divisor {
        return divide_by_limb(out, a, divisor);
    }
    let (length, shift) = (divisor.len(), divisor[divisor.len() - 1].leading_zeros());
    out.extend_from_slice(a);
    out.resize(a.len().max(length) + 1, 0);
    // Only the limbs that an estimate looks at are normalised.
    let from_top = |limbs: &[u64], depth: usize| {
        let limb = |depth: usize| limbs.iter().nth_back(depth).map_or(0, |&limb| u128::from(limb));
        u128::from(((limb(depth) << 64 | limb(depth + 1)) << shift >> 64) as u64)
    };
    let (first, second) = (from_top(divisor, 0), from_top(divisor, 1));
    for at in (0..out.len() - length).rev() {
        let window = &mut out[at..=at + length];
        let top = from_top(window, 0) << 64 | from_top(window, 1);
        let mut digit = (top / first).min(u64::MAX.into());
        let mut rest = top - digit * first;
        while rest >> 64 == 0 && digit * second > (rest << 64 | from_top(window, 2)) {
            (digit, rest) = (digit - 1, rest + first);
        }
        let (mut digit, mut owed) = (digit as u64, 0);
        for (limb, &other) in window.iter_mut().zip(divisor) {
            let (low, high) = other.carrying_mul(digit, owed);
            let (difference, borrow) = limb.overflowing_sub(low);
            (*limb, owed) = (difference, high + u64::from(borrow));
        }
        // The estimate is at most one too high.
        if owed > window[length] {
            digit -= 1;
            let mut carry = false;
            for (limb, &other) in window.iter_mut().zip(divisor) {
                (*limb, carry) = limb.carrying_add(other, carry);
            }
        }
        window[length] = digit;
    }
}

/// Möller and Granlund's division by multiplying with a reciprocal.
fn divide_by_limb(out: &mut Vec<u64>, a: &[u64], divisor: u64) {
    let shift = divisor.leading_zeros();
    let divisor = divisor << shift;
    let reciprocal = (u128::MAX / u128::from(divisor)) as u64;
    out.resize(a.len().max(1) + 1, 0);
    let mut rest = 0_u64;
    for (digit, &limb) in out[1..].iter_mut().zip(a).rev() {
        let wide = (u128::from(rest) << 64) | (u128::from(limb) << shift);
        let estimate = (u128::from(reciprocal) * (wide >> 64)).wrapping_add(wide);
        *digit = ((estimate >> 64) as u64).wrapping_add(1);
        rest = (wide as u64).wrapping_sub(digit.wrapping_mul(divisor));
        let is_high = rest > estimate as u64;
        *digit = digit.wrapping_sub(is_high.into());
        rest = rest.wrapping_add(std::hint::select_unpredictable(is_high, divisor, 0));
        if rest >= divisor {
            (*digit, rest) = (*digit + 1, rest - divisor);
        }
    }
    out[0] = rest >> shift;
}

/// `-a & mask`.
pub(super) fn mask_negated(out: &mut Vec<u64>, a: &[u64], mask: &[u64]) {
    let mut borrow = false;
    out.extend(mask.iter().zip(a.iter().chain(std::iter::repeat(&0))).map(|(&mask, &limb)| {
        let negated;
        (negated, borrow) = 0_u64.borrowing_sub(limb, borrow);
        negated & mask
    }));
}

/// Keeps the magnitude of `//` or of `%`, from what `divide` left in `out`.
pub(super) fn finish_floor(out: &mut Vec<u64>, divisor: &[u64], signs_differ: bool, wants_quotient: bool) {
    let rounds_away = signs_differ && out[..divisor.len()].iter().any(|&limb| limb != 0);
    if wants_quotient {
        out.drain(..divisor.len());
        out.push(0);
        out.iter_mut().fold(rounds_away, |carry, limb| {
            let (sum, carry) = limb.overflowing_add(carry.into());
            *limb = sum;
            carry
        });
    } else {
        out.truncate(divisor.len());
        let mut borrow = false;
        for (limb, &whole) in out.iter_mut().zip(divisor).filter(|_| rounds_away) {
            (*limb, borrow) = whole.borrowing_sub(*limb, borrow);
        }
    }
}

/// Combines the limbs that both have, and then adds those that only `long` has if `keeps_rest`.
#[inline(always)]
pub(super) fn bitwise(
    out: &mut Vec<u64>,
    long: &[u64],
    short: &[u64],
    keeps_rest: bool,
    op: fn(u64, u64) -> u64,
) {
    out.extend(long.iter().zip(short).map(|(&a, &b)| op(a, b)));
    out.extend_from_slice(if keeps_rest { &long[short.len()..] } else { &[] });
}

pub(super) fn shift_left(out: &mut Vec<u64>, a: &[u64], count: u64) {
    out.resize((count / 64) as usize, 0);
    let mut carry = 0;
    out.extend(a.iter().chain([&0]).map(|&limb| {
        let wide = u128::from(limb) << (count % 64);
        wide as u64 | std::mem::replace(&mut carry, (wide >> 64) as u64)
    }));
}

pub(super) fn shift_right(out: &mut Vec<u64>, a: &[u64], count: u64) {
    let kept = a.get((count / 64) as usize..).unwrap_or_default();
    out.extend(
        kept.windows(2).map(|two| ((u128::from(two[1]) << 64 | u128::from(two[0])) >> (count % 64)) as u64),
    );
    out.extend(kept.last().map(|top| top >> (count % 64)));
}
