//! The module `_random`: the Mersenne Twister, seeded as CPython seeds it, so that sequences agree.

use std::hash::{BuildHasher, RandomState};

use minipy_core::numbers::big::{Big, check_bits, from_limbs, to_big};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::comparisons::hash;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::NONE;
use minipy_core::{constant, constructor, error, method};
use tracewright::{Array, Frozen, Gc, Object, Value, new, opaque, traced};

use crate::catalogue;

const WORDS: usize = 624;
const SHIFT: usize = 397;
/// The most bits that `getrandbits` gives without a big integer.
const SMALL_BITS: i64 = 63;

#[derive(Object)]
#[object(family = catalogue::RANDOM)]
struct Twister {
    /// The words, and then the position of the next one. Traces never read them.
    state: Gc<Array<u32>>,
}

impl Twister {
    #[inline]
    fn word(&self) -> u32 {
        if self.state.get(WORDS) as usize >= WORDS {
            self.twist();
        }
        let position = self.state.get(WORDS);
        self.state.set(WORDS, position + 1);
        let mut word = self.state.get(position as usize);
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }

    #[cold]
    fn twist(&self) {
        let state = self.state.as_cells();
        let wrapped = |at: usize| state[if at < WORDS { at } else { at - WORDS }].get();
        for (at, word) in state[..WORDS].iter().enumerate() {
            let mixed = word.get() & 0x8000_0000 | wrapped(at + 1) & 0x7FFF_FFFF;
            word.set(wrapped(at + SHIFT) ^ mixed >> 1 ^ ((mixed & 1) * 0x9908_B0DF));
        }
        state[WORDS].set(0);
    }

    /// The reference implementation's `init_by_array`.
    fn seed_from(&self, key: &[u32]) {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut state = [19650218; WORDS + 1];
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1812433253).wrapping_add(at as u32);
        }
        let (mut at, keyed) = (1, key.len().max(WORDS));
        for round in 0..keyed + WORDS - 1 {
            state[at] = if round < keyed {
                let nth = round % key.len();
                (state[at] ^ spread(state[at - 1], 1664525)).wrapping_add(key[nth]).wrapping_add(nth as u32)
            } else {
                (state[at] ^ spread(state[at - 1], 1566083941)).wrapping_sub(at as u32)
            };
            at += 1;
            if at == WORDS {
                (state[0], at) = (state[WORDS - 1], 1);
            }
        }
        (state[0], state[WORDS]) = (0x8000_0000, WORDS as u32);
        self.state.copy_from(0, &state[..], 0..state.len());
    }
}

fn construct(source: Option<Value>) -> PyResult<Gc<Twister>> {
    let twister = new!(Twister { state: Array::new(WORDS + 1) });
    seed(twister, source)?;
    Ok(twister)
}

fn seed(twister: Gc<Twister>, source: Option<Value>) -> PyResult<()> {
    let number = match source.filter(|&source| source != NONE) {
        // Rust draws the keys of its hashers from the system.
        None => Big::from(RandomState::new().hash_one(0)) << 64 | Big::from(RandomState::new().hash_one(1)),
        Some(source) => match exact_int(source) {
            Some(number) => to_big(number),
            None => Big::from(hash(source)? as u64),
        },
    };
    let mut key: Vec<u32> =
        number.as_sign_words().1.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect();
    key.pop_if(|top| *top == 0);
    twister.seed_from(if key.is_empty() { &[0] } else { &key });
    Ok(())
}

#[opaque(writes())]
fn fraction(twister: Gc<Twister>) -> f64 {
    let (high, low) = (twister.word() >> 5, twister.word() >> 6);
    (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
}

#[traced]
fn random_bits(twister: Gc<Twister>, count: i64) -> PyResult {
    if count > 0 && count <= SMALL_BITS {
        Ok(Value::int(few_bits(twister, count)))
    } else {
        many_bits(twister, count)
    }
}

#[opaque(writes())]
fn few_bits(twister: Gc<Twister>, count: i64) -> i64 {
    let first = i64::from(twister.word());
    if count <= 32 { first >> (32 - count) } else { first | i64::from(twister.word()) >> (64 - count) << 32 }
}

#[opaque(writes())]
fn many_bits(twister: Gc<Twister>, count: i64) -> PyResult {
    let count = u64::try_from(count).map_err(|_| value_error("Cannot convert negative int"))?;
    check_bits(count)?;
    let mut words =
        (0..count).step_by(32).map(|taken| u64::from(twister.word() >> (32 - (count - taken).min(32))));
    let limbs: Vec<u64> =
        std::iter::from_fn(|| Some(words.next()? | words.next().unwrap_or(0) << 32)).collect();
    Ok(from_limbs(false, &limbs))
}

fn set_state(twister: Gc<Twister>, state: Value) -> PyResult<()> {
    let state =
        plain(state).downcast::<Frozen<Value>>().ok_or_else(|| type_error("state vector must be a tuple"))?;
    if state.len() != WORDS + 1 {
        return Err(value_error("state vector is the wrong size"));
    }
    let word = |item| {
        u64::try_from(index(item)?)
            .map_err(|_| error!(OverflowError, "can't convert negative value to unsigned int"))
    };
    let words: Vec<u32> = state.iter().map(|item| Ok(word(item)? as u32)).collect::<PyResult<_>>()?;
    if words[WORDS] as usize > WORDS {
        return Err(value_error("invalid state"));
    }
    twister.state.copy_from(0, &words[..], 0..words.len());
    Ok(())
}

pub(crate) const TWISTER: TypeDef = TypeDef::new(
    "Random",
    &[
        constructor!("Random(seed=, /)", construct),
        method!("__init__(seed=, /)", seed),
        method!("seed(n=, /)", seed),
        method!("random()", traced fraction(twister)),
        method!("getrandbits(k, /)", traced random_bits(twister, count)),
        method!("getstate()", |this: Gc<Twister>| Frozen::from_fn(WORDS + 1, |at| Value::int(
            this.state.get(at).into()
        ))),
        method!("setstate(state, /)", set_state),
    ],
)
.subclassable()
.module("_random");

pub(crate) const RANDOM: ModuleDef =
    ModuleDef { name: "_random", members: &[constant!("Random", || builtin_class(catalogue::RANDOM))] };
