//! The hash functions, behind one interface.

use std::mem::ManuallyDrop;

use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::text_of;
use sha2::Digest;
use shake::{ExtendableOutput, Shake, Update};
use tracewright::{Gc, Str};

pub(super) const UNSUPPORTED: ErrorClass =
    ErrorClass { module: "_hashlib", name: "UnsupportedDigestmodError", base: Exc::ValueError };

/// The greatest digest of a fixed size.
pub(super) const LARGEST_DIGEST: usize = 64;

trait Hasher {
    fn add(&mut self, data: &[u8]);

    /// The slice has the digest's size, if that is fixed.
    fn finish(&self, digest: &mut [u8]);
}

#[derive(Clone, Default)]
pub(super) struct Fixed<D>(D);

impl<D: Digest + Clone> Hasher for Fixed<D> {
    fn add(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&self, digest: &mut [u8]) {
        digest.copy_from_slice(&self.0.clone().finalize());
    }
}

impl<const RATE: usize> Hasher for Shake<RATE> {
    fn add(&mut self, data: &[u8]) {
        self.update(data);
    }

    fn finish(&self, digest: &mut [u8]) {
        self.clone().finalize_xof_into(digest);
    }
}

macro_rules! blake2_hashers {
    ($($state:ty),*) => {$(
        impl Hasher for $state {
            fn add(&mut self, data: &[u8]) {
                self.update(data);
            }

            fn finish(&self, digest: &mut [u8]) {
                digest.copy_from_slice(self.finalize().as_bytes());
            }
        }
    )*};
}

blake2_hashers!(blake2b_simd::State, blake2s_simd::State);

pub(super) struct Algorithm {
    pub name: &'static str,
    /// OpenSSL's other name for it, in lower case and without punctuation.
    alias: &'static str,
    /// Zero if the caller chooses it.
    pub digest_size: usize,
    pub block_size: usize,
    pub start: fn() -> State,
}

macro_rules! algorithms {
    ($($constant:ident: $name:literal, $alias:literal, $digest:literal, $block:literal, $hasher:ty;)*) => {
        /// A hash in progress. It owns no memory and is never dropped, so an object that holds one costs the collector
        /// nothing to free.
        #[derive(Clone)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub(super) enum State { $($constant(ManuallyDrop<$hasher>),)* }

        impl State {
            pub fn add(&mut self, data: &[u8]) {
                match self { $(State::$constant(hasher) => hasher.add(data),)* }
            }

            /// The slice has the digest's size, if that is fixed.
            pub fn finish(&self, digest: &mut [u8]) {
                match self { $(State::$constant(hasher) => hasher.finish(digest),)* }
            }

            /// Replaces a digest with what this state gives once that has been added to it.
            pub fn rehash(&self, digest: &mut [u8]) {
                match self {$(
                    State::$constant(hasher) => {
                        let mut hasher = hasher.clone();
                        hasher.add(digest);
                        hasher.finish(digest);
                    }
                )*}
            }
        }

        $(pub(super) const $constant: &Algorithm = &Algorithm {
            name: $name,
            alias: $alias,
            digest_size: $digest,
            block_size: $block,
            start: || State::$constant(ManuallyDrop::default()),
        };)*

        pub(super) const ALL: &[&Algorithm] = &[$($constant),*];
    };
}

algorithms! {
    MD5: "md5", "ssl3md5", 16, 64, Fixed<md5::Md5>;
    SHA1: "sha1", "ssl3sha1", 20, 64, Fixed<sha1::Sha1>;
    SHA224: "sha224", "sha2224", 28, 64, Fixed<sha2::Sha224>;
    SHA256: "sha256", "sha2256", 32, 64, Fixed<sha2::Sha256>;
    SHA384: "sha384", "sha2384", 48, 128, Fixed<sha2::Sha384>;
    SHA512: "sha512", "sha2512", 64, 128, Fixed<sha2::Sha512>;
    SHA512_224: "sha512_224", "sha2512224", 28, 128, Fixed<sha2::Sha512_224>;
    SHA512_256: "sha512_256", "sha2512256", 32, 128, Fixed<sha2::Sha512_256>;
    SHA3_224: "sha3_224", "sha3224", 28, 144, Fixed<sha3::Sha3_224>;
    SHA3_256: "sha3_256", "sha3256", 32, 136, Fixed<sha3::Sha3_256>;
    SHA3_384: "sha3_384", "sha3384", 48, 104, Fixed<sha3::Sha3_384>;
    SHA3_512: "sha3_512", "sha3512", 64, 72, Fixed<sha3::Sha3_512>;
    SHAKE_128: "shake_128", "shake128", 0, 168, shake::Shake128;
    SHAKE_256: "shake_256", "shake256", 0, 136, shake::Shake256;
    BLAKE2B: "blake2b", "blake2b512", 64, 128, blake2b_simd::State;
    BLAKE2S: "blake2s", "blake2s256", 32, 64, blake2s_simd::State;
    RIPEMD160: "ripemd160", "rmd160", 20, 64, Fixed<ripemd::Ripemd160>;
    SM3: "sm3", "sm3", 32, 64, Fixed<sm3::Sm3>;
}

pub(super) fn exactly_named(name: &[u8]) -> Option<&'static Algorithm> {
    ALL.iter().copied().find(|algorithm| algorithm.name.as_bytes() == name)
}

/// It takes OpenSSL's spellings too, such as `SHA-512/256`.
pub(super) fn named(name: Gc<Str>) -> PyResult<&'static Algorithm> {
    fn bare(name: &[u8]) -> impl Iterator<Item = u8> {
        name.iter().filter(|byte| !b"-_/".contains(byte)).map(u8::to_ascii_lowercase)
    }
    let is_meant = |known: &str| bare(known.as_bytes()).eq(bare(name.as_bytes()));
    exactly_named(name.as_bytes())
        .or_else(|| {
            ALL.iter().copied().find(|algorithm| is_meant(algorithm.name) || is_meant(algorithm.alias))
        })
        .ok_or_else(|| UNSUPPORTED.error(&format!("unsupported hash type {}", text_of(name))))
}
