//! Conversions between whole numbers in decimal and in binary, by halves if they are long.

use minipy_core::numbers::big::Magnitude;
use minipy_core::numbers::lengthy::multiply;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;

use crate::natural::{BASE, Limbs, Natural};

/// This many limbs are converted one at a time.
const SHORT: usize = 32;

impl Natural {
    /// From 64-bit words, lowest first.
    pub(crate) fn from_words(words: &[u64]) -> PyResult<Natural> {
        let mut powers: Vec<Natural> = Vec::new();
        while SHORT << powers.len() < words.len() {
            powers.push(match powers.last() {
                Some(last) => last.times(last)?,
                None => Natural::from(1 << 32).power(2 * SHORT as u64)?,
            });
        }
        from_halves(words, &powers)
    }

    pub(crate) fn to_binary(&self) -> PyResult<Magnitude> {
        let mut powers: Vec<Magnitude> = Vec::new();
        while SHORT << powers.len() < self.limbs().len() {
            powers.push(match powers.last() {
                Some(last) => multiply(last, last)?,
                None => Magnitude::from(BASE).pow(SHORT),
            });
        }
        to_halves(self.limbs(), &powers)
    }
}

/// Item `n` of `powers` is the weight of the word at `SHORT << n`.
fn from_halves(words: &[u64], powers: &[Natural]) -> PyResult<Natural> {
    let Some((power, smaller)) = powers.split_last() else {
        let (mut limbs, base) = (Limbs::new(), u128::from(BASE));
        for &word in words.iter().rev() {
            let mut carry = word;
            for limb in &mut limbs {
                let wide = u128::from(*limb) << 64 | u128::from(carry);
                carry = (wide / base) as u64;
                *limb = (wide as u64).wrapping_sub(carry.wrapping_mul(BASE));
            }
            limbs.extend_from_slice(Natural::from(carry).limbs());
        }
        return Ok(Natural::trimmed(limbs));
    };
    check_interrupt()?;
    let (low, high) = words.split_at(words.len().min(SHORT << smaller.len()));
    from_halves(high, smaller)?.times(power)?.plus(&from_halves(low, smaller)?)
}

fn to_halves(limbs: &[u64], powers: &[Magnitude]) -> PyResult<Magnitude> {
    let Some((power, smaller)) = powers.split_last() else {
        return Ok(limbs.iter().rfold(Magnitude::ZERO, |above, &limb| above * BASE + limb));
    };
    check_interrupt()?;
    let (low, high) = limbs.split_at(limbs.len().min(SHORT << smaller.len()));
    Ok(multiply(&to_halves(high, smaller)?, power)? + to_halves(low, smaller)?)
}
