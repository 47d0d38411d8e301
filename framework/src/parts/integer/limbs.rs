//! The operations on magnitudes that are so quick that the library's allocation and a copy would double their time.
//!
//! A magnitude is its 64-bit limbs, lowest first, with no zero at the top. Each function writes its result to an `out` that
//! is full of zeros, and may leave some at the top.

use std::cmp::Ordering;

#[inline(always)]
pub fn trimmed(limbs: &[u64]) -> &[u64] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1)]
}

#[inline]
pub fn bits(a: &[u64]) -> u64 {
    a.last().map_or(0, |top| 64 * a.len() as u64 - u64::from(top.leading_zeros()))
}

#[inline]
pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Combines as many whole rounds of `N` limbs as `short` has from `start` on, and says where they end. Between rounds the
/// compiler moves the carry out of the flags, so longer ones are quicker.
#[inline(always)]
fn ripple_rounds<const N: usize>(
    (out, long, short): (&mut [u64], &[u64], &[u64]),
    start: usize,
    carry: &mut bool,
    step: &impl Fn(u64, u64, bool) -> (u64, bool),
) -> usize {
    let rounds = out[start..].as_chunks_mut::<N>().0.iter_mut().zip(long[start..].as_chunks::<N>().0);
    for ((out, long), short) in rounds.zip(short[start..].as_chunks::<N>().0) {
        for at in 0..N {
            (out[at], *carry) = step(long[at], short[at], *carry);
        }
    }
    short.len() - short.len() % N
}

/// Combines `long` and `short` limb by limb, and gives the last carry.
#[inline(always)]
fn ripple(
    out: &mut [u64],
    long: &[u64],
    short: &[u64],
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) -> bool {
    let (mut carry, mut at) = (false, 0);
    if short.len() >= 16 {
        at = ripple_rounds::<16>((out, long, short), at, &mut carry, &step);
    }
    at = ripple_rounds::<1>((out, long, short), at, &mut carry, &step);
    // The rest is a copy once the carry has died, but a short copy is not worth a call.
    while at < long.len() && (carry || long.len() <= 8) {
        (out[at], carry) = step(long[at], 0, carry);
        at += 1;
    }
    if at < long.len() {
        out[at..long.len()].copy_from_slice(&long[at..]);
    }
    carry
}

/// `out` has one limb more than `long`.
pub fn add(out: &mut [u64], long: &[u64], short: &[u64]) {
    out[long.len()] = ripple(out, long, short, u64::carrying_add).into();
}

pub fn subtract(out: &mut [u64], large: &[u64], small: &[u64]) {
    ripple(out, large, small, u64::borrowing_sub);
}

/// `out` has as many limbs as the two together, and `short` is not zero.
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    let mut carry = 0;
    // A multiplication spoils the flags, so four go before each run of additions.
    let (fours, rest) = long.as_chunks::<4>();
    for (out, limbs) in out.as_chunks_mut::<4>().0.iter_mut().zip(fours) {
        let mut bit = false;
        for (out, (low, high)) in out.iter_mut().zip(limbs.map(|limb| limb.carrying_mul(short[0], 0))) {
            (*out, bit) = low.carrying_add(std::mem::replace(&mut carry, high), bit);
        }
        carry += u64::from(bit);
    }
    for (product, &limb) in out[4 * fours.len()..].iter_mut().zip(rest) {
        (*product, carry) = limb.carrying_mul(short[0], carry);
    }
    out[long.len()] = carry;
    for (at, &factor) in short.iter().enumerate().skip(1) {
        let mut carry = 0;
        for (sum, &limb) in out[at..].iter_mut().zip(long) {
            (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
        }
        out[at + long.len()] = carry;
    }
}

/// Knuth's long division, by two limbs or more. `out` has one limb more than `a`, which is as long as `divisor` at least. It
/// gets the remainder in as many limbs as `divisor` has, and then the quotient.
pub fn divide(out: &mut [u64], a: &[u64], divisor: &[u64]) {
    let (length, shift) = (divisor.len(), divisor[divisor.len() - 1].leading_zeros());
    out[..a.len()].copy_from_slice(a);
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

/// Möller and Granlund's division by multiplying with a reciprocal. It gives the remainder, and tells `put` each limb of the
/// quotient with its index.
#[inline(always)]
pub fn divide_by_limb(a: &[u64], divisor: u64, mut put: impl FnMut(usize, u64)) -> u64 {
    let shift = divisor.leading_zeros();
    let divisor = divisor << shift;
    // The high half of the dividend is below the divisor, which makes this one instruction.
    let reciprocal = ((u128::from(!divisor) << 64 | u128::from(u64::MAX)) / u128::from(divisor)) as u64;
    let mut rest = 0_u64;
    for (at, &limb) in a.iter().enumerate().rev() {
        let wide = (u128::from(rest) << 64) | (u128::from(limb) << shift);
        let estimate = (u128::from(reciprocal) * (wide >> 64)).wrapping_add(wide);
        let mut digit = ((estimate >> 64) as u64).wrapping_add(1);
        rest = (wide as u64).wrapping_sub(digit.wrapping_mul(divisor));
        let is_high = rest > estimate as u64;
        digit = digit.wrapping_sub(is_high.into());
        rest = rest.wrapping_add(std::hint::select_unpredictable(is_high, divisor, 0));
        if rest >= divisor {
            std::hint::cold_path();
            (digit, rest) = (digit + 1, rest - divisor);
        }
        put(at, digit);
    }
    rest >> shift
}

/// Adds one. `out` has room for the carry.
pub fn increment(out: &mut [u64]) {
    for limb in out {
        *limb = limb.wrapping_add(1);
        if *limb != 0 {
            break;
        }
    }
}

/// Combines the limbs that both have, and then copies those of `long` for which `out` has room.
#[inline(always)]
pub fn bitwise(out: &mut [u64], long: &[u64], short: &[u64], op: impl Fn(u64, u64) -> u64) {
    let (both, rest) = out.split_at_mut(short.len());
    both.iter_mut().zip(long.iter().zip(short)).for_each(|(out, (&a, &b))| *out = op(a, b));
    rest.copy_from_slice(&long[short.len()..][..rest.len()]);
}

/// The word that starts `count` bits into `low`, and goes on in `high`. The count is below 64.
#[inline(always)]
fn between(low: u64, high: u64, count: u64) -> u64 {
    low >> count | high << 1 << (63 - count)
}

/// `out` has one limb more than `a`, which is not zero, and the count is below 64.
pub fn shift_left(out: &mut [u64], a: &[u64], count: u64) {
    let spill = |limb: u64| limb >> 1 >> (63 - count);
    (out[0], out[a.len()]) = (a[0] << count, spill(a[a.len() - 1]));
    for (out, (&low, &high)) in out[1..].iter_mut().zip(a.iter().zip(&a[1..])) {
        *out = high << count | spill(low);
    }
}

/// `a` is not zero, and the count is below 64.
pub fn shift_right(out: &mut [u64], a: &[u64], count: u64) {
    for (out, (&low, &high)) in out.iter_mut().zip(a.iter().zip(&a[1..])) {
        *out = between(low, high, count);
    }
    out[a.len() - 1] = a[a.len() - 1] >> count;
}
