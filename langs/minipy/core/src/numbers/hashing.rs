//! The hashes of integers, which equal numbers of other types must match.

use tracewright::traced;

/// Numbers hash to their residue by this prime, so that equal ones of any type hash alike.
pub const HASH_MODULUS: i64 = (1 << 61) - 1;

#[traced]
#[inline]
pub fn hash_int(number: i64) -> i64 {
    if (number as u64) < HASH_MODULUS as u64 { number } else { avoid_minus_one(number % HASH_MODULUS) }
}

/// CPython keeps -1 for errors, and programs can see that.
#[traced]
#[inline]
pub fn avoid_minus_one(hash: i64) -> i64 {
    hash - (hash == -1) as i64
}
