//! The module `_blake2`: BLAKE2 with its keys, salts and tree modes.

use std::mem::ManuallyDrop;

use minipy_core::buffers::access::BytesLike;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::text_of;
use minipy_core::{constant, constructor, error};
use tracewright::Value;

use super::algorithms::{self, State};
use super::object::{BLOCK_SIZE, COPY, DIGEST, DIGEST_SIZE, HEX_DIGEST, Hash, NAME, UPDATE, instance_of};
use crate::arguments::{number, unsigned};
use crate::catalogue;

fn within(value: Value, name: &str, least: usize, most: usize) -> PyResult<usize> {
    let number = usize::try_from(index(value)?).ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| error!(ValueError, "{name} must be between {least} and {most}"))
}

fn at_most(value: Value, name: &str, most: u64) -> PyResult<u64> {
    let number = unsigned(value)?;
    if number <= most { Ok(number) } else { Err(error!(OverflowError, "{name} is too large")) }
}

fn short_bytes(value: Value, name: &str, most: usize) -> PyResult<BytesLike> {
    let bytes = BytesLike::of_contiguous(value)?;
    if bytes.len() <= most {
        Ok(bytes)
    } else {
        Err(error!(ValueError, "maximum {name} length is {most} bytes"))
    }
}

/// The two crates have the same names, but no trait in common.
macro_rules! variant {
    ($constant:ident, $name:literal, $library:ident, $most_offset:expr) => {
        pub(crate) const $constant: TypeDef = {
            use $library::{KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};

            fn start(data: Value, _for_security: bool, string: Value, options: Keywords) -> PyResult {
                let (mut params, mut size) = (Params::new(), OUTBYTES);
                for (name, value) in options.iter() {
                    match text_of(name).as_str() {
                        name @ "digest_size" => size = within(value, name, 1, OUTBYTES)?,
                        name @ "key" => _ = params.key(&short_bytes(value, name, KEYBYTES)?),
                        name @ "salt" => _ = params.salt(&short_bytes(value, name, SALTBYTES)?),
                        name @ "person" => _ = params.personal(&short_bytes(value, name, PERSONALBYTES)?),
                        name @ "fanout" => _ = params.fanout(within(value, name, 0, 255)? as u8),
                        name @ "depth" => _ = params.max_depth(within(value, name, 1, 255)? as u8),
                        name @ "leaf_size" => {
                            _ = params.max_leaf_length(at_most(value, name, u32::MAX.into())? as u32)
                        }
                        name @ "node_offset" => _ = params.node_offset(at_most(value, name, $most_offset)?),
                        name @ "node_depth" => _ = params.node_depth(within(value, name, 0, 255)? as u8),
                        name @ "inner_size" => {
                            _ = params.inner_hash_length(within(value, name, 0, OUTBYTES)?)
                        }
                        "last_node" => _ = params.last_node(truth(value)?),
                        name => {
                            return Err(error!(
                                TypeError,
                                "{}() got an unexpected keyword argument '{name}'", $name
                            ));
                        }
                    }
                }
                let state = State::$constant(ManuallyDrop::new(params.hash_length(size).to_state()));
                let hash = Hash::new(algorithms::$constant, state, size, None);
                hash.start_with(data, string)?;
                instance_of(catalogue::$constant, hash)
            }

            TypeDef::new(
                $name,
                &[
                    constructor!(concat!($name, "(data=, *, usedforsecurity=, string=, **options)"), start),
                    UPDATE,
                    COPY,
                    DIGEST,
                    HEX_DIGEST,
                    NAME,
                    DIGEST_SIZE,
                    BLOCK_SIZE,
                    number!("SALT_SIZE", SALTBYTES),
                    number!("PERSON_SIZE", PERSONALBYTES),
                    number!("MAX_KEY_SIZE", KEYBYTES),
                    number!("MAX_DIGEST_SIZE", OUTBYTES),
                ],
            )
            .module("_blake2")
        };
    };
}

variant!(BLAKE2B, "blake2b", blake2b_simd, u64::MAX);
variant!(BLAKE2S, "blake2s", blake2s_simd, (1 << 48) - 1);

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "_blake2",
    members: &[
        constant!("blake2b", || class_on_demand(catalogue::BLAKE2B)),
        constant!("blake2s", || class_on_demand(catalogue::BLAKE2S)),
        number!("BLAKE2B_SALT_SIZE", blake2b_simd::SALTBYTES),
        number!("BLAKE2B_PERSON_SIZE", blake2b_simd::PERSONALBYTES),
        number!("BLAKE2B_MAX_KEY_SIZE", blake2b_simd::KEYBYTES),
        number!("BLAKE2B_MAX_DIGEST_SIZE", blake2b_simd::OUTBYTES),
        number!("BLAKE2S_SALT_SIZE", blake2s_simd::SALTBYTES),
        number!("BLAKE2S_PERSON_SIZE", blake2s_simd::PERSONALBYTES),
        number!("BLAKE2S_MAX_KEY_SIZE", blake2s_simd::KEYBYTES),
        number!("BLAKE2S_MAX_DIGEST_SIZE", blake2s_simd::OUTBYTES),
    ],
};
