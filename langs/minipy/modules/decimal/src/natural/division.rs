//! Quotients and square roots of whole numbers.

use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;

use crate::natural::{BASE, LIMB_DIGITS, Limbs, Natural, add_to, split, zeros};

/// With more limbs than this in both the divisor and the quotient, a reciprocal beats long division.
const MAX_SHORT_DIVISOR: usize = 60;

fn digits_in(limbs: usize) -> i64 {
    limbs as i64 * LIMB_DIGITS
}

impl Natural {
    /// The quotient and the remainder. The divisor is not zero.
    pub(crate) fn divided_by(&self, divisor: &Natural) -> PyResult<(Natural, Natural)> {
        let length = divisor.limbs().len();
        if self.compare(divisor).is_lt() {
            Ok((Natural::zero(), self.clone()))
        } else if let Some(divisor) = divisor.as_limb() {
            let (quotient, rest) = self.divided_by_limb(divisor);
            Ok((quotient, rest.into()))
        } else if length.min(self.limbs().len() - length) <= MAX_SHORT_DIVISOR {
            self.long_division(divisor)
        } else {
            self.division_by_reciprocal(divisor)
        }
    }

    pub(crate) fn divided_by_limb(&self, divisor: u64) -> (Natural, u64) {
        let (mut quotient, mut rest) = (Limbs::from_slice(self.limbs()), 0);
        for limb in quotient.iter_mut().rev() {
            let wide = u128::from(rest) * u128::from(BASE) + u128::from(*limb);
            *limb = (wide / u128::from(divisor)) as u64;
            rest = (wide as u64).wrapping_sub(limb.wrapping_mul(divisor));
        }
        (Natural::trimmed(quotient), rest)
    }

    /// Knuth's algorithm D.
    fn long_division(&self, divisor: &Natural) -> PyResult<(Natural, Natural)> {
        let (length, base) = (divisor.limbs().len(), u128::from(BASE));
        let factor = BASE / (divisor.limb(length - 1) + 1);
        let (dividend, divisor) = (self.scaled(factor, 0)?, divisor.scaled(factor, 0)?);
        let mut work = zeros(self.limbs().len() + 1)?;
        work[..dividend.limbs().len()].copy_from_slice(dividend.limbs());
        let (first, second) = (u128::from(divisor.limb(length - 1)), u128::from(divisor.limb(length - 2)));
        for at in (0..work.len() - length).rev() {
            let window = &mut work[at..=at + length];
            let top = u128::from(window[length]) * base + u128::from(window[length - 1]);
            let mut digit = (top / first).min(base - 1);
            while digit * second > (top - digit * first) * base + u128::from(window[length - 2]) {
                digit -= 1;
            }
            let (mut digit, mut owed) = (digit as u64, 0);
            for (limb, &other) in window.iter_mut().zip(divisor.limbs()) {
                // Adding the complement keeps the carry out of the splitting, which is slow.
                let (high, low) = split(u128::from(other) * u128::from(digit));
                let raised = *limb + 3 * BASE - low - owed;
                (*limb, owed) = (raised % BASE, high + 3 - raised / BASE);
            }
            // The estimate is at most one too high.
            if owed > window[length] {
                digit -= 1;
                add_to(&mut window[..length], divisor.limbs());
            }
            window[length] = digit;
        }
        let quotient = Natural::trimmed(Limbs::from_slice(&work[length..]));
        work.truncate(length);
        Ok((quotient, Natural::trimmed(work).divided_by_limb(factor).0))
    }

    /// About `BASE ^ (length + precision) / self`, good to `precision` limbs, by Newton's method.
    fn reciprocal(&self, precision: usize) -> PyResult<Natural> {
        let top = self.shifted_right(digits_in(self.limbs().len().saturating_sub(precision + 2)));
        let length = top.limbs().len();
        if precision <= MAX_SHORT_DIVISOR / 2 {
            return Ok(Natural::power_of_ten(digits_in(length + precision))?.divided_by(&top)?.0);
        }
        let half = precision / 2 + 2;
        let rough = top.reciprocal(half)?;
        let (error, is_high) = Natural::power_of_ten(digits_in(length + half))?.distance(&top.times(&rough)?);
        // The lower limbs of the error could not change the result.
        let (scale, ignored) = (length + 2 * half - precision, (length + half).saturating_sub(precision + 2));
        let correction = rough.times(&error.shifted_right(digits_in(ignored)))?;
        let correction = correction.shifted_right(digits_in(scale - ignored));
        let rough = rough.shifted_left(digits_in(precision - half))?;
        if is_high { Ok(rough.minus(&correction)) } else { rough.plus(&correction) }
    }

    fn division_by_reciprocal(&self, divisor: &Natural) -> PyResult<(Natural, Natural)> {
        check_interrupt()?;
        let length = divisor.limbs().len();
        let precision = self.limbs().len() - length + 2;
        let estimate = self.shifted_right(digits_in(length - 2)).times(&divisor.reciprocal(precision)?)?;
        // This is within one of the quotient, so two less is certainly not above it.
        let low = estimate.shifted_right(digits_in(precision + 2)).minus(&2.into());
        let (missing, rest) = self.minus(&low.times(divisor)?).divided_by(divisor)?;
        Ok((low.plus(&missing)?, rest))
    }

    /// The square root, rounded down, and whether that is exact.
    pub(crate) fn square_root(&self) -> PyResult<(Natural, bool)> {
        if self.limbs().len() <= 2 {
            let wide = u128::from(self.limb(1)) * u128::from(BASE) + u128::from(self.limb(0));
            let root = wide.isqrt();
            return Ok(((root as u64).into(), root * root == wide));
        }
        // One of Newton's steps from just above the root of the upper half is too high by at most one.
        let quarter = (self.digit_count() - 1) / 4;
        let above = self.shifted_right(2 * quarter).square_root()?.0.plus_word(1)?;
        let below = self.shifted_right(quarter).divided_by(&above)?.0;
        let (root, _) = below.plus(&above.shifted_left(quarter)?)?.divided_by_limb(2);
        let order = root.times(&root)?.compare(self);
        // The step never overshoots the root of a perfect square, as it errs by less than a half.
        Ok(if order.is_gt() { (root.minus(&1.into()), false) } else { (root, order.is_eq()) })
    }
}
