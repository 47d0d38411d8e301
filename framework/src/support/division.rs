//! Integer division that rounds towards minus infinity.

use crate::traced;

/// The quotient, rounded down. `i64::MIN / -1` wraps. Panics if `divisor` is zero.
#[traced]
#[inline]
pub fn floor_div(dividend: i64, divisor: i64) -> i64 {
    if divisor > 0 {
        dividend.div_euclid(divisor)
    } else if divisor == -1 {
        dividend.wrapping_neg()
    } else {
        dividend.div_euclid(divisor) - (dividend.rem_euclid(divisor) != 0) as i64
    }
}

/// The remainder that goes with [`floor_div`]: it has the sign of `divisor`. Panics if that is zero.
#[traced]
#[inline]
pub fn floor_mod(dividend: i64, divisor: i64) -> i64 {
    if divisor > 0 {
        dividend.rem_euclid(divisor)
    } else {
        dividend.wrapping_sub(floor_div(dividend, divisor).wrapping_mul(divisor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remainder_is_smaller_than_the_divisor_and_has_its_sign() {
        let numbers = [i64::MIN, i64::MIN + 1, -7, -6, -3, -2, -1, 0, 1, 2, 3, 6, 7, i64::MAX];
        for dividend in numbers {
            for divisor in numbers.into_iter().filter(|&divisor| divisor != 0) {
                let (quotient, remainder) = (floor_div(dividend, divisor), floor_mod(dividend, divisor));
                assert_eq!(quotient.wrapping_mul(divisor).wrapping_add(remainder), dividend);
                assert!(remainder.unsigned_abs() < divisor.unsigned_abs());
                assert!(remainder == 0 || remainder.signum() == divisor.signum());
            }
        }
    }
}
