//! The module `_hashes`: the algorithms under `lib/_hashlib.py` and `lib/_blake2.py`.

use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::handle::{Handle, new_handle, with_state};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{Tuple, text_of};
use minipy_core::text::bytes::{bytes_of, new_bytes};
use minipy_core::{error, function};
use sha2::Digest;
use shake::{ExtendableOutput, Shake, Update};
use tracewright::{Gc, Str};

const STATE_SIZE: usize = 256;

trait Hasher {
    fn add(&mut self, data: &[u8]);
    /// Fills as much of `digest` as the algorithm can.
    fn finish(&self, digest: &mut [u8]);
    fn duplicate(&self) -> State;
}

type State = Box<dyn Hasher>;

#[derive(Clone)]
struct Fixed<D>(D);

fn copy_prefix(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

macro_rules! hashers {
    ($([$($generics:tt)*] $type:ty: |$state:ident, $data:ident, $digest:ident| $add:expr, $finish:expr;)*) => {$(
        impl<$($generics)*> Hasher for $type {
            fn add(&mut self, $data: &[u8]) {
                let $state = self;
                $add;
            }

            fn finish(&self, $digest: &mut [u8]) {
                let $state = self;
                $finish;
            }

            fn duplicate(&self) -> State {
                Box::new(self.clone())
            }
        }
    )*};
}

hashers! {
    [D: Digest + Clone + 'static] Fixed<D>: |state, data, digest|
        Digest::update(&mut state.0, data), copy_prefix(&state.0.clone().finalize(), digest);
    [const RATE: usize] Shake<RATE>: |state, data, digest|
        Update::update(state, data), state.clone().finalize_xof_into(digest);
    [] blake2b_simd::State: |state, data, digest| state.update(data), copy_prefix(state.finalize().as_bytes(), digest);
    [] blake2s_simd::State: |state, data, digest| state.update(data), copy_prefix(state.finalize().as_bytes(), digest);
}

fn start(name: Gc<Str>) -> PyResult<Gc<Handle>> {
    fn fixed<D: Digest + Clone + 'static>() -> State {
        Box::new(Fixed(D::new()))
    }
    let state = match name.as_bytes() {
        b"md5" => fixed::<md5::Md5>(),
        b"sha1" => fixed::<sha1::Sha1>(),
        b"sha224" => fixed::<sha2::Sha224>(),
        b"sha256" => fixed::<sha2::Sha256>(),
        b"sha384" => fixed::<sha2::Sha384>(),
        b"sha512" => fixed::<sha2::Sha512>(),
        b"sha512_224" => fixed::<sha2::Sha512_224>(),
        b"sha512_256" => fixed::<sha2::Sha512_256>(),
        b"sha3_224" => fixed::<sha3::Sha3_224>(),
        b"sha3_256" => fixed::<sha3::Sha3_256>(),
        b"sha3_384" => fixed::<sha3::Sha3_384>(),
        b"sha3_512" => fixed::<sha3::Sha3_512>(),
        b"shake_128" => Box::new(shake::Shake128::default()),
        b"shake_256" => Box::new(shake::Shake256::default()),
        _ => return Err(error!(ValueError, "unsupported hash type {}", text_of(name))),
    };
    Ok(new_handle(state, STATE_SIZE))
}

/// `numbers` has the digest's size, the fanout, the depth, a leaf's size, the node's offset and depth, the inner
/// size, and whether the node is the last.
macro_rules! blake2 {
    ($crate_:ident, $most_offset:expr) => {
        |key: BytesLike, salt: BytesLike, person: BytesLike, numbers: Tuple| -> PyResult<Gc<Handle>> {
            use $crate_::{KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};
            let number = |at: usize, name: &str, least: u64, most: u64| {
                let given =
                    numbers.iter().nth(at).map(index).transpose()?.and_then(|it| u64::try_from(it).ok());
                let given = given.filter(|given| (least..=most).contains(given));
                given.ok_or_else(|| error!(ValueError, "{name} must be between {least} and {most}"))
            };
            for (name, given, most) in
                [("key", &key, KEYBYTES), ("salt", &salt, SALTBYTES), ("person", &person, PERSONALBYTES)]
            {
                if given.len() > most {
                    return Err(error!(ValueError, "maximum {name} length is {most} bytes"));
                }
            }
            let mut params = Params::new();
            params.key(&key).salt(&salt).personal(&person);
            params.hash_length(number(0, "digest_size", 1, OUTBYTES as u64)? as usize);
            params.fanout(number(1, "fanout", 0, 255)? as u8).max_depth(number(2, "depth", 1, 255)? as u8);
            params.max_leaf_length(number(3, "leaf_size", 0, u32::MAX.into())? as u32);
            params.node_offset(number(4, "node_offset", 0, $most_offset)?);
            params.node_depth(number(5, "node_depth", 0, 255)? as u8);
            params.inner_hash_length(number(6, "inner_size", 0, OUTBYTES as u64)? as usize);
            params.last_node(number(7, "last_node", 0, 1)? == 1);
            Ok(new_handle(Box::new(params.to_state()) as State, STATE_SIZE))
        }
    };
}

fn update(handle: Gc<Handle>, data: BytesLike) -> PyResult<()> {
    with_state(handle, |state: &mut State| {
        state.add(&data);
        Ok(())
    })
}

fn digest(handle: Gc<Handle>, length: i64) -> PyResult {
    let length = usize::try_from(length).map_err(|_| value_error("negative digest length"))?;
    with_state(handle, |state: &mut State| {
        Ok(bytes_of(Str::try_build(length, |digest| state.finish(digest))?))
    })
}

fn copy(handle: Gc<Handle>) -> PyResult<Gc<Handle>> {
    Ok(new_handle(with_state(handle, |state: &mut State| Ok(state.duplicate()))?, STATE_SIZE))
}

/// One block of PBKDF2, from the keyed halves of an HMAC and its result for the salt.
fn stretch(inner: Gc<Handle>, outer: Gc<Handle>, first: BytesLike, rounds: i64) -> PyResult {
    let halves = [inner, outer].map(|half| with_state(half, |state: &mut State| Ok(state.duplicate())));
    let halves: Vec<State> = halves.into_iter().collect::<PyResult<_>>()?;
    let (mut link, mut sum) = (first.to_vec(), first.to_vec());
    for _ in 1..rounds {
        for half in &halves {
            let mut state = half.duplicate();
            state.add(&link);
            state.finish(&mut link);
        }
        sum.iter_mut().zip(&link).for_each(|(sum, byte)| *sum ^= byte);
        check_interrupt()?;
    }
    Ok(new_bytes(&sum))
}

pub(crate) const HASHES: ModuleDef = ModuleDef {
    name: "_hashes",
    members: &[
        function!("start(name, /)", start),
        function!("blake2b(key, salt, person, numbers, /)", blake2!(blake2b_simd, u64::MAX)),
        function!("blake2s(key, salt, person, numbers, /)", blake2!(blake2s_simd, (1 << 48) - 1)),
        function!("update(state, data, /)", update),
        function!("digest(state, length, /)", digest),
        function!("copy(state, /)", copy),
        function!("stretch(inner, outer, first, rounds, /)", stretch),
    ],
};
