//! Combinatorics and number theory.

use minipy_compiler::BinaryOp;
use minipy_core::error;
use minipy_core::numbers::big::{
    Magnitude as Big, bit_length_of, check_bits, from_big, from_natural, integer, to_big,
};
use minipy_core::numbers::convert::index_value;
use minipy_core::numbers::lengthy::{divide, lengthy_gcd, multiply, with_signals};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::NONE;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use tracewright::parts::integer::dashu_int::ops::BitTest;
use tracewright::parts::integer::lengthy;
use tracewright::{Args, Value, elidable, opaque, traced};

/// Work on numbers of up to this many bits is too short to need interrupting.
const SHORT_BITS: u64 = 1 << 14;

/// The product of `count` consecutive numbers, the last of which is `top`.
fn falling_product(top: &Big, count: &Big) -> PyResult<Big> {
    /// Halving keeps the factors of each multiplication alike in size.
    fn product(top: &Big, count: u64) -> PyResult<Big> {
        if let Some(top) = top.to_u64().filter(|_| count <= 256) {
            let (mut long, mut word) = (Big::from(1_u8), 1_u64);
            for factor in (0..count).map(|below| top - below) {
                word = word.checked_mul(factor).unwrap_or_else(|| {
                    long *= word;
                    factor
                });
            }
            return Ok(long * word);
        } else if count <= 1 {
            return Ok(if count == 0 { Big::from(1_u8) } else { top.clone() });
        }
        check_interrupt()?;
        multiply(&product(top, count / 2)?, &product(&(top - count / 2), count - count / 2)?)
    }
    let count = count.to_u64().unwrap_or(u64::MAX);
    check_bits(count.saturating_mul(top.bit_len() as u64))?;
    product(top, count)
}

fn natural(value: Value, complaint: &'static str) -> PyResult<Big> {
    let number = to_big(index_value(value)?);
    if number.is_negative() { Err(value_error(complaint)) } else { Ok(number.into_parts().1) }
}

/// Refuses a count of factors that no machine word holds. `name` is what the message calls it.
fn check_count(count: &Big, name: &str) -> PyResult<()> {
    count.to_i64().map(drop).ok_or_else(|| error!(OverflowError, "{name} must not exceed {}", i64::MAX))
}

pub(super) fn factorial(n: Value) -> PyResult {
    let n = natural(n, "factorial() not defined for negative values")?;
    if n.to_i64().is_none() {
        return Err(error!(OverflowError, "factorial() argument should not exceed {}", i64::MAX));
    }
    falling_product(&n, &n).map(from_natural)
}

fn choice(n: Value, k: Value) -> PyResult<Option<(Big, Big)>> {
    let (n, k) =
        (natural(n, "n must be a non-negative integer")?, natural(k, "k must be a non-negative integer")?);
    Ok((k <= n).then_some((n, k)))
}

pub(super) fn permutations(n: Value, k: Option<Value>) -> PyResult {
    let Some(k) = k.filter(|&k| k != NONE) else { return factorial(n) };
    let Some((n, k)) = choice(n, k)? else { return Ok(Value::int(0)) };
    check_count(&k, "k")?;
    falling_product(&n, &k).map(from_natural)
}

pub(super) fn combinations(n: Value, k: Value) -> PyResult {
    if let (Some(n), Some(k @ 0..)) = (n.as_int(), k.as_int())
        && k <= n
        && let Some(ways) =
            (0..k.min(n - k)).try_fold(1_i64, |ways, taken| Some(ways.checked_mul(n - taken)? / (taken + 1)))
    {
        return Ok(Value::int(ways));
    }
    let Some((n, k)) = choice(n, k)? else { return Ok(Value::int(0)) };
    let k = (&n - &k).min(k);
    check_count(&k, "min(n - k, k)")?;
    Ok(from_natural(divide(&falling_product(&n, &k)?, &falling_product(&k, &k)?)?.0))
}

pub(super) fn gcd(numbers: Args) -> PyResult {
    numbers.as_slice().iter().try_fold(Value::int(0), |common, &number| gcd_of_two(common, number))
}

#[traced]
pub(super) fn gcd_of_two(a: Value, b: Value) -> PyResult {
    let a = if a.is_empty() { Value::int(0) } else { index_value(a)? };
    let b = if b.is_empty() { Value::int(0) } else { index_value(b)? };
    match short_gcd(a, b) {
        Some(common) => Ok(common),
        None => lengthy_gcd(a, b),
    }
}

#[elidable]
fn short_gcd(a: Value, b: Value) -> Option<Value> {
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int())
        && let Ok(common) = i64::try_from(a.unsigned_abs().gcd(&b.unsigned_abs()))
    {
        return Some(Value::int(common));
    }
    if bit_length_of(a).min(bit_length_of(b)) > SHORT_BITS {
        return None;
    }
    lengthy::gcd(&integer(a).magnitude(), &integer(b).magnitude(), &|| false).ok().map(from_natural)
}

pub(super) fn lcm(numbers: Args) -> PyResult {
    numbers.as_slice().iter().try_fold(Value::int(1), |multiple, &number| {
        check_interrupt()?;
        let number = index_value(number)?;
        if multiple.as_int() == Some(0) {
            return Ok(multiple);
        }
        let factor = to_big(binary(BinaryOp::FloorDiv, number, gcd_of_two(multiple, number)?)?).abs();
        binary(BinaryOp::Mul, multiple, from_big(factor))
    })
}

#[traced]
pub(super) fn integer_root(n: Value) -> PyResult {
    let n = index_value(n)?;
    match n.as_int() {
        Some(n) if n >= 0 => Ok(Value::int(word_root(n))),
        _ => other_root(n),
    }
}

#[elidable]
fn word_root(n: i64) -> i64 {
    n.isqrt()
}

#[opaque]
fn other_root(n: Value) -> PyResult {
    let n = natural(n, "isqrt() argument must be nonnegative")?;
    with_signals(|poll| lengthy::square_root(&n, poll)).map(from_natural)
}
