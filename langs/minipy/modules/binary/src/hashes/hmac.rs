//! HMAC, as RFC 2104 defines it, over any of the algorithms.

use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{present, repr_text};
use minipy_core::text::bytes::bytes_of;
use minipy_core::{error, getter, method};
use tracewright::{Gc, Str, Value};

use super::algorithms::{Algorithm, State, UNSUPPORTED, exactly_named, named};
use super::object::{BLOCK_SIZE, COPY, DIGEST, DIGEST_SIZE, HEX_DIGEST, Hash, describe, instance_of};
use crate::arguments::{Data, given};
use crate::catalogue;

/// The greatest block of any algorithm.
const LARGEST_BLOCK: usize = 168;

/// The inner and the outer hash, each with its block of the key.
pub(super) fn keyed_states(algorithm: &Algorithm, key: &[u8]) -> PyResult<[State; 2]> {
    if algorithm.digest_size == 0 {
        return Err(error!(ValueError, "{} has no digest of a fixed size", algorithm.name));
    }
    let mut block = [0; LARGEST_BLOCK];
    if key.len() > algorithm.block_size {
        let mut state = (algorithm.start)();
        state.add(key);
        state.finish(&mut block[..algorithm.digest_size]);
    } else {
        block[..key.len()].copy_from_slice(key);
    }
    Ok([0x36, 0x5C].map(|pad| {
        let mut state = (algorithm.start)();
        state.add(&block.map(|byte| byte ^ pad)[..algorithm.block_size]);
        state
    }))
}

/// From a name, or one of the module's constructors.
fn algorithm_of(digest: Value) -> PyResult<&'static Algorithm> {
    if let Some(name) = plain(digest).downcast::<Str>() {
        return named(name);
    }
    let constructed =
        |function: Gc<Builtin>| exactly_named(function.name.as_bytes().strip_prefix(b"openssl_")?);
    match digest.downcast().and_then(constructed) {
        Some(algorithm) => Ok(algorithm),
        None => Err(UNSUPPORTED.error(&format!("Unsupported digestmod {}", repr_text(digest)?))),
    }
}

fn start(key: BytesLike, digest: Value) -> PyResult<Gc<Hash>> {
    let algorithm = algorithm_of(digest)?;
    let ([inner, outer], size) = (keyed_states(algorithm, &key)?, algorithm.digest_size);
    Ok(Hash::new(algorithm, inner, size, Some(Hash::new(algorithm, outer, size, None))))
}

pub(super) fn new_hmac(Data(key): Data, message: Value, digest: Value) -> PyResult {
    let hash =
        start(key, present(digest).ok_or_else(|| type_error("Missing required parameter 'digestmod'."))?)?;
    given(message).map(|message| hash.update(message)).transpose()?;
    instance_of(catalogue::HMAC, hash)
}

pub(super) fn hmac_digest(Data(key): Data, message: Value, digest: Value) -> PyResult {
    let hash = start(key, digest)?;
    hash.update(message)?;
    hash.digest().map(bytes_of)
}

pub(crate) const HMAC: TypeDef = TypeDef::new(
    "HMAC",
    &[
        method!("update(msg)", |this: Gc<Hash>, message| this.update(message)),
        COPY,
        DIGEST,
        HEX_DIGEST,
        DIGEST_SIZE,
        BLOCK_SIZE,
        getter!("name", |this: Gc<Hash>| format!("hmac-{}", this.algorithm.name)),
        method!("__repr__()", |this| describe(this, "HMAC")),
    ],
)
.module("_hashlib");
