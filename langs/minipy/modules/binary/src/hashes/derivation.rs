//! Deriving keys from passwords: PBKDF2 and scrypt.

use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::errors::{PyResult, check_room, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::present;
use minipy_core::text::bytes::bytes_of;
use tracewright::{Gc, Str, Value, thread};

use super::algorithms::{LARGEST_DIGEST, named};
use super::hmac::keyed_states;
use crate::arguments::{Data, given, unsigned, with_room};

/// The bound on counts and sizes, which are C's `int` in CPython.
const MOST: i64 = i32::MAX as i64;
const DEFAULT_MEMORY: i64 = 32 << 20;

/// How many rounds of PBKDF2 are done between looks for a signal.
const ROUNDS_AT_ONCE: usize = 1 << 16;

fn positive(number: i64, what: &str) -> PyResult<usize> {
    match number {
        ..=0 => Err(error!(ValueError, "{what} must be greater than 0.")),
        1..=MOST => Ok(number as usize),
        _ => Err(error!(OverflowError, "{what} is too great.")),
    }
}

/// RFC 8018, section 5.2.
pub(super) fn pbkdf2(
    name: Gc<Str>,
    Data(password): Data,
    Data(salt): Data,
    rounds: i64,
    length: Value,
) -> PyResult {
    let algorithm = named(name)?;
    let ([inner, outer], size) = (keyed_states(algorithm, &password)?, algorithm.digest_size);
    let rounds = positive(rounds, "iteration value")?;
    let length = positive(given(length).map_or(Ok(size as i64), index)?, "key length")?;
    let mut salted = inner.clone();
    salted.add(&salt);
    let mut key = with_room(length + size)?;
    for number in 1..=length.div_ceil(size) as u32 {
        let (mut first, mut link) = (salted.clone(), [0; LARGEST_DIGEST]);
        first.add(&number.to_be_bytes());
        first.finish(&mut link[..size]);
        outer.rehash(&mut link[..size]);
        let mut sum = link;
        for done in (1..rounds).step_by(ROUNDS_AT_ONCE) {
            thread::blocking(|| {
                for _ in 0..ROUNDS_AT_ONCE.min(rounds - done) {
                    inner.rehash(&mut link[..size]);
                    outer.rehash(&mut link[..size]);
                    sum.iter_mut().zip(link).for_each(|(sum, byte)| *sum ^= byte);
                }
            });
            check_interrupt()?;
        }
        key.extend_from_slice(&sum[..size]);
        check_interrupt()?;
    }
    Ok(bytes_of(Str::try_new(&key[..length])?))
}

fn required(value: Value, name: &str) -> PyResult {
    present(value).ok_or_else(|| error!(TypeError, "scrypt() missing required argument '{name}'"))
}

pub(super) fn scrypt(
    Data(password): Data,
    salt: Value,
    cost: Value,
    block_size: Value,
    lanes: Value,
    memory: Option<i64>,
    length: Option<i64>,
) -> PyResult {
    let salt = BytesLike::of_contiguous(required(salt, "salt")?)?;
    let cost: u64 = unsigned(required(cost, "n")?)?;
    let (block_size, lanes): (u64, u64) =
        (unsigned(required(block_size, "r")?)?, unsigned(required(lanes, "p")?)?);
    if cost < 2 || !cost.is_power_of_two() {
        return Err(value_error("n must be a power of 2."));
    }
    let memory = match memory.unwrap_or(0) {
        0 => DEFAULT_MEMORY,
        memory @ 1..=MOST => memory,
        _ => return Err(error!(ValueError, "maxmem must be positive and smaller than {MOST}")),
    };
    let length @ 1..=MOST = length.unwrap_or(64) else {
        return Err(error!(ValueError, "dklen must be greater than 0 and smaller than {MOST}"));
    };
    let invalid = || value_error("Invalid parameter combination for n, r, p, maxmem.");
    let needed = block_size.saturating_mul(128).saturating_mul(cost.saturating_add(lanes).saturating_add(2));
    if needed > memory as u64 {
        return Err(value_error("memory limit exceeded"));
    }
    // RFC 7914 bounds the cost by the size of a block.
    if u64::from(cost.ilog2()) >= 16 * block_size {
        return Err(invalid());
    }
    let parameters =
        scrypt::Params::new(cost.ilog2() as u8, block_size as u32, lanes as u32).map_err(|_| invalid())?;
    check_room(needed as usize + length as usize)?;
    // The function fails only if it is asked for nothing.
    let (mut key, password, salt): (_, &[u8], &[u8]) = (vec![0; length as usize], &password, &salt);
    thread::blocking(|| _ = scrypt::scrypt(password, salt, &parameters, &mut key));
    Ok(bytes_of(Str::try_new(&key)?))
}
