//! `_hashlib`, `_blake2`, and the small modules that the library imports for one hash, such as `_sha2`.

mod algorithms;
pub(crate) mod blake2;
mod derivation;
pub(crate) mod hmac;
pub(crate) mod object;

use minipy_core::protocol::calls::call1;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::string_list;
use minipy_core::{constant, function};
use tracewright::Value;

use crate::catalogue;
use algorithms::{UNSUPPORTED, named};
use object::new_hash;

/// A row for the function that starts a hash.
macro_rules! starter {
    ($name:literal, $algorithm:ident) => {
        function!(concat!($name, "(data=, *, usedforsecurity=, string=)"), |data, _: bool, string| {
            new_hash(algorithms::$algorithm, data, string)
        })
    };
}

fn algorithm_names() -> PyResult {
    let names = string_list(algorithms::ALL.iter().map(|algorithm| algorithm.name));
    call1(Value::object(builtin_class(family::FROZEN_SET)), names)
}

/// It has the names that `hashlib` and `hmac` expect of OpenSSL.
pub(crate) const HASHLIB: ModuleDef = ModuleDef {
    name: "_hashlib",
    members: &[
        function!("new(name, data=, *, usedforsecurity=, string=)", |name, data, _: bool, string| {
            new_hash(named(name)?, data, string)
        }),
        function!("hmac_new(key, msg=, digestmod=)", hmac::new_hmac),
        function!("hmac_digest(key, msg, digest)", hmac::hmac_digest),
        function!("pbkdf2_hmac(hash_name, password, salt, iterations, dklen=)", derivation::pbkdf2),
        function!("scrypt(password, *, salt=, n=, r=, p=, maxmem=, dklen=)", derivation::scrypt),
        function!("get_fips_mode()", || 0_i64),
        constant!("compare_digest", || library("_operator", "_compare_digest")),
        constant!("HASH", || class_on_demand(catalogue::HASH)),
        constant!("HASHXOF", || class_on_demand(catalogue::EXTENDABLE_HASH)),
        constant!("HMAC", || class_on_demand(catalogue::HMAC)),
        constant!("UnsupportedDigestmodError", || UNSUPPORTED.class()),
        constant!("openssl_md_meth_names", algorithm_names),
        starter!("openssl_md5", MD5),
        starter!("openssl_sha1", SHA1),
        starter!("openssl_sha224", SHA224),
        starter!("openssl_sha256", SHA256),
        starter!("openssl_sha384", SHA384),
        starter!("openssl_sha512", SHA512),
        starter!("openssl_sha3_224", SHA3_224),
        starter!("openssl_sha3_256", SHA3_256),
        starter!("openssl_sha3_384", SHA3_384),
        starter!("openssl_sha3_512", SHA3_512),
        starter!("openssl_shake_128", SHAKE_128),
        starter!("openssl_shake_256", SHAKE_256),
    ],
};

pub(crate) const MD5: ModuleDef = ModuleDef { name: "_md5", members: &[starter!("md5", MD5)] };

pub(crate) const SHA1: ModuleDef = ModuleDef { name: "_sha1", members: &[starter!("sha1", SHA1)] };

pub(crate) const SHA2: ModuleDef = ModuleDef {
    name: "_sha2",
    members: &[
        starter!("sha224", SHA224),
        starter!("sha256", SHA256),
        starter!("sha384", SHA384),
        starter!("sha512", SHA512),
    ],
};

pub(crate) const SHA3: ModuleDef = ModuleDef {
    name: "_sha3",
    members: &[
        starter!("sha3_224", SHA3_224),
        starter!("sha3_256", SHA3_256),
        starter!("sha3_384", SHA3_384),
        starter!("sha3_512", SHA3_512),
        starter!("shake_128", SHAKE_128),
        starter!("shake_256", SHAKE_256),
    ],
};
