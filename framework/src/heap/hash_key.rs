//! The secret that strings are hashed with, so that no one can choose keys that collide. A process has one.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use foldhash::SharedSeed;
use foldhash::quality::SeedableRandomState;

static KEY: OnceLock<(u64, SharedSeed)> = OnceLock::new();

fn key_from(seed: u64) -> (u64, SharedSeed) {
    (seed, SharedSeed::from_u64(!seed))
}

#[inline]
pub(super) fn hash(bytes: &[u8]) -> u64 {
    // The standard library keys a `RandomState` from the system's source of randomness.
    let (seed, shared) = KEY.get_or_init(|| key_from(RandomState::new().hash_one(())));
    SeedableRandomState::with_seed(*seed, shared).hash_one(bytes)
}

/// Makes [`Str::hash`](super::Str::hash) the same in every run that gives this seed. Without it, each process has a
/// secret seed of its own.
///
/// It tells whether it was in time: call it before any VM of the process has hashed or interned a string.
pub fn set_hash_seed(seed: u64) -> bool {
    KEY.get_or_init(|| key_from(seed)).0 == seed
}
