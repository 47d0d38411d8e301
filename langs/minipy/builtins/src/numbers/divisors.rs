//! Greatest common divisors and square roots of long integers, which `num_bigint` is slow at.

use minipy_core::numbers::big::{Long, from_limbs};
use minipy_core::numbers::lengthy::{divide, multiply};
use minipy_core::numbers::limbs;
use minipy_core::runtime::errors::PyResult;
use num_bigint::BigUint as Magnitude;
use num_integer::Integer;
use num_traits::ToPrimitive;
use tracewright::Value;

/// How many leading bits Lehmer's steps work on. Sums of two cofactors then fit in an `i64`.
const LEADING_BITS: u64 = 61;

fn trim(limbs: &mut Vec<u64>) {
    limbs.truncate(limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1));
}

/// The matrix of as many of Euclid's steps as the leading bits decide (Knuth's algorithm L).
fn leading_steps(a: &[u64], b: &[u64]) -> [i64; 4] {
    let shift = limbs::bits(a).saturating_sub(LEADING_BITS);
    let top = |limbs: &[u64]| {
        let limb = |at: u64| limbs.get(at as usize).map_or(0, |&limb| u128::from(limb));
        ((limb(shift / 64 + 1) << 64 | limb(shift / 64)) >> (shift % 64)) as i64
    };
    let (mut x, mut y, [mut p, mut q, mut r, mut s]) = (top(a), top(b), [1, 0, 0, 1]);
    while y + r != 0 && y + s != 0 {
        let quotient = (x + p) / (y + r);
        if quotient != (x + q) / (y + s) {
            break;
        }
        (x, y, p, q, r, s) = (y, x - quotient * y, r, s, p - quotient * r, q - quotient * s);
    }
    [p, q, r, s]
}

/// The greatest common divisor of two exact ints. `poll` is called between steps, and may end the work.
pub fn long_gcd<E>(a: Value, b: Value, poll: impl Fn() -> Result<(), E>) -> Result<Value, E> {
    let [mut a, mut b] = [a, b].map(|number| Long::of(number).magnitude().to_vec());
    if limbs::compare(&a, &b).is_lt() {
        std::mem::swap(&mut a, &mut b);
    }
    let mut spare = Vec::new();
    while !b.is_empty() {
        if let (&[a], &[b]) = (&a[..], &b[..]) {
            return Ok(from_limbs(false, &[a.gcd(&b)]));
        }
        poll()?;
        let [p, q, r, s] = leading_steps(&a, &b).map(i128::from);
        if q == 0 {
            spare.clear();
            limbs::divide(&mut spare, &a, &b);
            spare.truncate(b.len());
            (a, b, spare) = (b, spare, a);
        } else {
            b.resize(a.len(), 0);
            let (mut first, mut second) = (0, 0);
            for (a, b) in a.iter_mut().zip(&mut b) {
                let (x, y) = (i128::from(*a), i128::from(*b));
                (first, second) = ((first >> 64) + p * x + q * y, (second >> 64) + r * x + s * y);
                (*a, *b) = (first as u64, second as u64);
            }
            trim(&mut a);
        }
        trim(&mut b);
    }
    Ok(from_limbs(false, &a))
}

/// One of Newton's steps from the root of the upper half is too high by at most one.
pub fn long_root(number: &Magnitude) -> PyResult<Magnitude> {
    if let Some(small) = number.to_u128() {
        return Ok(small.isqrt().into());
    }
    let quarter = (number.bits() - 1) / 4;
    let above = long_root(&(number >> (2 * quarter)))? + 1_u8;
    let root = (divide(&(number >> quarter), &above)?.0 + (above << quarter)) >> 1_u8;
    Ok(if multiply(&root, &root)? > *number { root - 1_u8 } else { root })
}
