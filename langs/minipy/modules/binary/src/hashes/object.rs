//! The object that every hash is. `HASH` is its own class, and the other classes wrap one.

use std::cell::Cell;

use minipy_builtins::text::bytes::to_hex;
use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::class::full_name;
use minipy_core::objects::layout::{class_of, derive_from, plain};
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::present;
use minipy_core::text::bytes::bytes_of;
use minipy_core::threads::claims::{claim, is_claimed};
use minipy_core::{getter, method};
use tracewright::{Gc, Native, Object, Str, Value, new, thread};

use super::algorithms::{Algorithm, State};
use crate::catalogue;

/// How much is hashed between looks for a signal.
const STRIDE: usize = 1 << 22;
/// The least that is worth letting other threads run for.
const LEAST_SHARED: usize = 8 << 10;

/// Some states are aligned to 16 bytes, and a field may be to 8 at most. So a state is moved out to be used.
#[derive(Default)]
#[repr(Rust, packed(8))]
struct Packed(Option<State>);

#[derive(Object)]
#[object(family = catalogue::HASH)]
pub(super) struct Hash {
    pub algorithm: Native<&'static Algorithm>,
    digest_size: usize,
    state: Native<Cell<Packed>>,
    /// For an HMAC, the keyed hash that the digest then goes through.
    outer: Option<Gc<Hash>>,
}

impl Hash {
    #[inline]
    pub fn new(
        algorithm: &'static Algorithm,
        state: State,
        digest_size: usize,
        outer: Option<Gc<Hash>>,
    ) -> Gc<Hash> {
        new!(Hash {
            algorithm: algorithm,
            digest_size: digest_size,
            state: Cell::new(Packed(Some(state))),
            outer: outer
        })
    }

    #[inline]
    fn with_state<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.take().0;
        let result = action(state.as_mut().expect("no action comes back to the hash"));
        self.state.set(Packed(state));
        result
    }

    pub fn update(&self, data: Value) -> PyResult<()> {
        if plain(data).is::<Str>() {
            return Err(type_error("Strings must be encoded before hashing"));
        }
        let (data, this) = (BytesLike::of_contiguous(data)?, Value::object(Gc::of(self)));
        if data.len() < LEAST_SHARED && !is_claimed(this) {
            self.with_state(|state| state.add(&data));
            return Ok(());
        }
        // The work is done on a copy, so that other threads can still ask for the digest of what came before.
        let _claimed = claim(this)?;
        let mut copy = self.with_state(|state| state.clone());
        for piece in data.chunks(STRIDE) {
            check_interrupt()?;
            thread::blocking(|| copy.add(piece));
        }
        self.with_state(|state| *state = copy);
        Ok(())
    }

    /// Adds the data that a constructor was given, under either of its names.
    pub fn start_with(&self, data: Value, string: Value) -> PyResult<()> {
        match (present(data), present(string)) {
            (Some(_), Some(_)) => Err(type_error(
                "'data' and 'string' are mutually exclusive and support for 'string' keyword parameter is slated for \
                 removal in a future version.",
            )),
            (data, string) => data.or(string).map_or(Ok(()), |data| self.update(data)),
        }
    }

    pub fn digest(&self) -> PyResult<Gc<Str>> {
        Ok(Str::try_build(self.digest_size, |digest| {
            self.with_state(|state| state.finish(digest));
            if let Some(outer) = self.outer {
                outer.with_state(|state| state.rehash(digest));
            }
        })?)
    }

    fn extended_digest(&self, length: i64) -> PyResult<Gc<Str>> {
        let length = usize::try_from(length).map_err(|_| value_error("negative digest length"))?;
        if self.digest_size != 0 {
            return Err(type_error("the hash has a digest of a fixed size"));
        }
        Ok(Str::try_build(length, |digest| self.with_state(|state| state.finish(digest)))?)
    }
}

/// The hash as an instance of the class of this family.
pub(super) fn instance_of(family: u8, hash: Gc<Hash>) -> PyResult {
    class_on_demand(catalogue::HASH)?;
    let hash = Value::object(hash);
    Ok(if family == catalogue::HASH { hash } else { derive_from(class_on_demand(family)?, hash) })
}

pub(super) fn new_hash(algorithm: &'static Algorithm, data: Value, string: Value) -> PyResult {
    let hash = Hash::new(algorithm, (algorithm.start)(), algorithm.digest_size, None);
    hash.start_with(data, string)?;
    instance_of(if algorithm.digest_size == 0 { catalogue::EXTENDABLE_HASH } else { catalogue::HASH }, hash)
}

fn copy(this: Value) -> PyResult {
    let hash: Gc<Hash> = from_argument(this)?;
    let copy =
        Hash::new(*hash.algorithm, hash.with_state(|state| state.clone()), hash.digest_size, hash.outer);
    instance_of(class_of(this).layout, copy)
}

fn in_hex(digest: Gc<Str>) -> PyResult<Gc<Str>> {
    to_hex(digest.as_bytes(), None, None)
}

/// Shows the algorithm, what kind of object it is, and its address.
pub(super) fn describe(this: Value, kind: &str) -> PyResult<String> {
    let name = from_argument::<Gc<Hash>>(this)?.algorithm.name;
    Ok(format!("<{name} {kind} object @ {:#x}>", id_of(this).as_int().unwrap_or(0)))
}

pub(super) const UPDATE: Member = method!("update(obj, /)", |this: Gc<Hash>, data| this.update(data));
pub(super) const COPY: Member = method!("copy()", copy);
pub(super) const DIGEST: Member = method!("digest()", |this: Gc<Hash>| this.digest().map(bytes_of));
pub(super) const HEX_DIGEST: Member = method!("hexdigest()", |this: Gc<Hash>| in_hex(this.digest()?));
pub(super) const NAME: Member = getter!("name", |this: Gc<Hash>| this.algorithm.name);
pub(super) const DIGEST_SIZE: Member = getter!("digest_size", |this: Gc<Hash>| this.digest_size);
pub(super) const BLOCK_SIZE: Member = getter!("block_size", |this: Gc<Hash>| this.algorithm.block_size);

pub(crate) const HASH: TypeDef = TypeDef::new(
    "HASH",
    &[
        UPDATE,
        COPY,
        DIGEST,
        HEX_DIGEST,
        NAME,
        DIGEST_SIZE,
        BLOCK_SIZE,
        method!("__repr__()", |this| describe(this, &full_name(class_of(this)))),
    ],
)
.module("_hashlib");

pub(crate) const EXTENDABLE_HASH: TypeDef = TypeDef::new(
    "HASHXOF",
    &[
        method!("digest(length)", |this: Gc<Hash>, length| this.extended_digest(length).map(bytes_of)),
        method!("hexdigest(length)", |this: Gc<Hash>, length| in_hex(this.extended_digest(length)?)),
    ],
)
.base(catalogue::HASH)
.module("_hashlib");
