//! Multiplication of very long numbers, in any base that fits in a word, by number-theoretic transforms.
//!
//! The limbs are convolved modulo each of three primes. The primes' product, about 2^186, exceeds any sum of
//! products of limbs, so the Chinese remainder theorem gives those sums exactly. Unlike the library, this can stop at any time.

use super::IntegerError;
use super::lengthy::{Poll, check, check_room};

type Outcome<T> = Result<T, IntegerError>;

/// Each is one more than a multiple of 2^32, and comes with a number that has no square root modulo it.
const FIELDS: [Field; 3] = [
    Field::new(0x3fff_ffa0_0000_0001, 3),
    Field::new(0x3fff_ffb4_0000_0001, 17),
    Field::new(0x3fff_ffee_0000_0001, 3),
];
/// A block of this length fits in the nearest cache, and is transformed without recursion.
const SHORT_BLOCK: usize = 2048;

/// Arithmetic modulo a prime. A *scaled* number is in Montgomery's form: it has been multiplied by 2^64.
#[derive(Clone, Copy)]
struct Field {
    prime: u64,
    /// Of the prime, modulo 2^64.
    inverse: u64,
    /// One, scaled once and twice.
    unit: u64,
    scaler: u64,
    non_square: u64,
}

impl Field {
    const fn new(prime: u64, non_square: u64) -> Field {
        let unit = (1 << 64) % prime as u128;
        let scaler = (unit * unit % prime as u128) as u64;
        // The square of `prime - 1` is a multiple of 2^64, so `prime * (2 - prime)` wraps to one.
        Field { prime, inverse: 2_u64.wrapping_sub(prime), unit: unit as u64, scaler, non_square }
    }

    #[inline(always)]
    fn subtract(self, a: u64, b: u64) -> u64 {
        let difference = a.wrapping_sub(b);
        difference.min(difference.wrapping_add(self.prime))
    }

    #[inline(always)]
    fn add(self, a: u64, b: u64) -> u64 {
        (a + b).min((a + b).wrapping_sub(self.prime))
    }

    /// The product of any word and a scaled number.
    #[inline(always)]
    fn times(self, a: u64, scaled: u64) -> u64 {
        let product = u128::from(a) * u128::from(scaled);
        let multiple = u128::from((product as u64).wrapping_mul(self.inverse)) * u128::from(self.prime);
        self.subtract((product >> 64) as u64, (multiple >> 64) as u64)
    }

    /// The result is scaled.
    fn power(self, base: u64, exponent: u64) -> u64 {
        let base = self.times(base, self.scaler);
        (0..u64::BITS).rev().fold(self.unit, |result, bit| {
            let square = self.times(result, result);
            if exponent >> bit & 1 == 1 { self.times(square, base) } else { square }
        })
    }

    /// The result is scaled.
    fn reciprocal(self, number: u64) -> u64 {
        self.power(number, self.prime - 2)
    }

    /// The scaled roots of unity, in the order of their exponents' reversed bits.
    fn roots(self, count: usize) -> Outcome<Vec<u64>> {
        let mut roots = with_room(count)?;
        roots.push(self.unit);
        while roots.len() < count {
            let step = self.power(self.non_square, (self.prime - 1) / (4 * roots.len() as u64));
            for at in 0..roots.len() {
                roots.push(self.times(roots[at], step));
            }
        }
        Ok(roots)
    }

    /// One level of a transform, on blocks of `size` that are numbered from `first`.
    #[inline(always)]
    fn butterflies<const IS_FORWARD: bool>(
        self,
        items: &mut [u64],
        size: usize,
        roots: &[u64],
        first: usize,
    ) {
        for (block, &root) in items.chunks_exact_mut(size).zip(&roots[first..]) {
            let (low, high) = block.split_at_mut(size / 2);
            for (x, y) in low.iter_mut().zip(high) {
                (*x, *y) = if IS_FORWARD {
                    let turned = self.times(*y, root);
                    (self.add(*x, turned), self.subtract(*x, turned))
                } else {
                    (self.add(*x, *y), self.times(*x + self.prime - *y, root))
                };
            }
        }
    }

    fn forward(self, block: &mut [u64], roots: &[u64], number: usize, poll: Poll) -> Outcome<()> {
        let size = block.len();
        if size <= SHORT_BLOCK {
            (0..size.ilog2())
                .for_each(|level| self.butterflies::<true>(block, size >> level, roots, number << level));
            return check(poll);
        }
        self.butterflies::<true>(block, size, roots, number);
        let (low, high) = block.split_at_mut(size / 2);
        self.forward(low, roots, 2 * number, poll)?;
        self.forward(high, roots, 2 * number + 1, poll)
    }

    /// It uses the roots where their reciprocals belong, so all items but the first come out in reverse order.
    fn backward(self, block: &mut [u64], roots: &[u64], number: usize, poll: Poll) -> Outcome<()> {
        let size = block.len();
        if size <= SHORT_BLOCK {
            (0..size.ilog2())
                .rev()
                .for_each(|level| self.butterflies::<false>(block, size >> level, roots, number << level));
            return check(poll);
        }
        let (low, high) = block.split_at_mut(size / 2);
        self.backward(low, roots, 2 * number, poll)?;
        self.backward(high, roots, 2 * number + 1, poll)?;
        self.butterflies::<false>(block, size, roots, number);
        Ok(())
    }

    fn convolve(self, a: &[u64], b: &[u64], size: usize, poll: Poll) -> Outcome<Vec<u64>> {
        let roots = self.roots(size / 2)?;
        let transformed = |limbs: &[u64]| {
            let mut items = with_room(size)?;
            items.extend(limbs.iter().map(|&limb| self.times(limb, self.unit)));
            items.resize(size, 0);
            self.forward(&mut items, &roots, 0, poll).map(|()| items)
        };
        let mut items = transformed(a)?;
        let factor = self.times(self.reciprocal(size as u64), self.scaler);
        if a == b {
            items.iter_mut().for_each(|x| *x = self.times(self.times(*x, *x), factor));
        } else {
            let others = transformed(b)?;
            items.iter_mut().zip(others).for_each(|(x, y)| *x = self.times(self.times(*x, y), factor));
        }
        self.backward(&mut items, &roots, 0, poll)?;
        items[1..].reverse();
        Ok(items)
    }
}

fn with_room(count: usize) -> Outcome<Vec<u64>> {
    let mut words = Vec::new();
    check_room(16 * count as u64)?;
    words.try_reserve_exact(count).map_err(|_| IntegerError::TooLarge)?;
    Ok(words)
}

/// The limbs of a product in any base that fits in a word, lowest first, perhaps with a zero at the top. It suits factors of
/// thousands of limbs, and neither may be empty.
///
/// `split` takes a sum of 192 bits as its lower 128 and the rest, and gives the limb and the carry.
pub fn multiply_limbs(
    a: &[u64],
    b: &[u64],
    split: fn(u128, u64) -> (u64, u128),
    poll: Poll,
) -> Outcome<Vec<u64>> {
    let (length, [p, q, r]) = (a.len() + b.len(), FIELDS);
    let size = length.next_power_of_two();
    let mut limbs = p.convolve(a, b, size, poll)?;
    let (seconds, thirds) = (q.convolve(a, b, size, poll)?, r.convolve(a, b, size, poll)?);
    let (p_in_q, p_in_r, q_in_r) = (q.reciprocal(p.prime), r.reciprocal(p.prime), r.reciprocal(q.prime));
    limbs.truncate(length);
    let mut carry = 0;
    for (limb, (second, third)) in limbs.iter_mut().zip(seconds.into_iter().zip(thirds)) {
        // Garner's form of the sum: `limb + p * (middle + q * top)`.
        let middle = q.times(q.subtract(second, *limb), p_in_q);
        let top = r.times(r.subtract(r.times(r.subtract(third, *limb), p_in_r), middle), q_in_r);
        let upper = u128::from(middle) + u128::from(q.prime) * u128::from(top);
        let (low, high) = upper.carrying_mul(p.prime.into(), carry + u128::from(*limb));
        (*limb, carry) = split(low, high as u64);
    }
    Ok(limbs)
}
