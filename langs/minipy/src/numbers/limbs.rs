//! The operations on long magnitudes that take about as long as copying them would.
//!
//! A magnitude is its 64-bit limbs, lowest first, with no zero at the top. Each function appends its result
//! to an empty `out`, and may leave zeros at the top of that.

use std::cmp::Ordering;

pub(super) fn bits(a: &[u64]) -> u64 {
    a.last().map_or(0, |top| 64 * a.len() as u64 - u64::from(top.leading_zeros()))
}

pub(super) fn compare(a: &[u64], b: &[u64]) -> Ordering {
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
    out.resize(long.len() + short.len(), 0);
    for (at, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (sum, &limb) in out[at..].iter_mut().zip(long) {
            (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
        }
        out[at + long.len()] = carry;
    }
}

/// Returns the remainder.
pub(super) fn divide(out: &mut Vec<u64>, a: &[u64], divisor: u64) -> u64 {
    out.extend_from_slice(a);
    out.iter_mut().rfold(0, |rest, limb| {
        let dividend = u128::from(rest) << 64 | u128::from(*limb);
        *limb = (dividend / u128::from(divisor)) as u64;
        (dividend as u64).wrapping_sub(limb.wrapping_mul(divisor))
    })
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
