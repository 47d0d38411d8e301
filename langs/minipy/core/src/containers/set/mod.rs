//! The hash table of `set` and `frozenset`.
//!
//! Tables grow by CPython's rules, as that decides the order in which a set prints. At least one slot is always unused.

mod slots;

use tracewright::{Array, Gc, Mut, Object, Traced, Value, new, traced};

use self::slots::{Entries, GROUP, MIN_SLOTS, Prober, Words, bit_of, put, unused_slot, used_among};
use crate::containers::consumers::{Job, consume};
use crate::containers::dict::Dict;
use crate::containers::keys::{LooseKey, Probe, hash_key, items_equal, quick_equal};
use crate::containers::list::List;
use crate::containers::sequence::Items;
use crate::objects::layout::{Instance, plain};
use crate::protocol::conversions::length;
use crate::protocol::iteration::iterate;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::values::{NONE, Tuple};

const ELEMENT: &str = "set element";
/// The hash word of a slot whose key was removed. That of an unused slot is empty.
const REMOVED: Value = NONE;
/// The signature of a set from which a key has been removed, which says nothing.
const ANY_HASH: u64 = u64::MAX;

#[derive(Object)]
#[object(family = family::SET)]
pub struct Set {
    pub words: Mut<Gc<Array<Value>>>,
    pub used: Mut<usize>,
    /// Used and removed slots.
    pub filled: Mut<usize>,
    /// Where `pop` looks first.
    pub finger: Mut<usize>,
    /// A bit for each used slot of the first group, so that a small set is walked without a look at the others.
    occupied: Mut<u64>,
    /// A bit for the low six bits of each key's hash. It often shows at once that a key is not in a small set.
    signature: Mut<u64>,
}

#[derive(Object)]
#[object(family = family::FROZEN_SET)]
pub struct FrozenSet {
    /// Never changed, and never shown to the guest.
    pub set: Gc<Set>,
    /// Its hash, or -1 until that is asked for.
    pub code: Mut<i64>,
}

/// A key with its hash, cut to the bits that need no box.
#[derive(Clone, Copy, Traced)]
pub struct Hashed {
    pub key: Value,
    pub code: i64,
}

#[traced]
#[inline(always)]
pub fn hashed(key: Value) -> PyResult<Hashed> {
    Ok(with_hash(key, hash_key(key, ELEMENT)?))
}

#[traced]
#[inline(always)]
fn with_hash(key: Value, code: i64) -> Hashed {
    Hashed { key, code: code.wrapping_shl(1) >> 1 }
}

/// The keys of an exact dict, which need no hashing.
pub fn keys_of_dict(value: Value) -> Option<impl Iterator<Item = Hashed>> {
    Some(value.downcast::<Dict>()?.hashed_keys()?.map(|(key, code)| with_hash(key, code)))
}

/// A hash's bit in a signature.
#[inline(always)]
fn mark_of(code: i64) -> u64 {
    1_u64.wrapping_shl(code as u32)
}

/// The slot that has a key, or else the one that would get it.
type Location = Result<usize, usize>;

impl Set {
    #[inline(always)]
    fn locate<E>(
        &self,
        item: Hashed,
        mut equals: impl FnMut(Value) -> Result<bool, E>,
    ) -> Result<Location, E> {
        let (words, code, mut vacancy) = (self.words.get(), Value::int(item.code), None);
        let mut prober = Prober::new(item.code, words);
        loop {
            let (slot, stored) = (prober.slot, words.get(2 * prober.slot + 1));
            if stored == code {
                let key = words.get(2 * slot);
                if key == item.key || equals(key)? {
                    return Ok(Ok(slot));
                }
            } else if stored.is_empty() {
                return Ok(Err(vacancy.unwrap_or(slot)));
            } else if stored == REMOVED {
                vacancy = Some(slot);
            }
            prober.advance();
        }
    }

    #[inline(always)]
    pub fn locate_quickly(&self, item: Hashed) -> Option<Location> {
        self.locate_identical(item).or_else(|| self.locate_equal(item))
    }

    #[inline(never)]
    fn locate_equal(&self, item: Hashed) -> Option<Location> {
        self.locate(item, |key| quick_equal(key, item.key).ok_or(())).ok()
    }

    /// Starts again whenever a comparison has changed the set.
    fn locate_in_general(&self, item: Hashed) -> PyResult<Location> {
        let state = || (self.words.get(), self.used.get(), self.filled.get());
        loop {
            let before = state();
            let outcome = self.locate(item, |key| match items_equal(key, item.key) {
                Ok(_) if state() != before => Err(None),
                outcome => outcome.map_err(Some),
            });
            // A comparison that removes one key and adds another leaves the state as it was.
            let is_taken = |slot: usize| !self.words.get().get(2 * slot).is_empty();
            match outcome {
                Ok(location @ (Ok(slot) | Err(slot))) if location.is_ok() == is_taken(slot) => {
                    return Ok(location);
                }
                Err(Some(error)) => return Err(error),
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn fill(&self, slot: usize, item: Hashed) -> PyResult<()> {
        let words = self.words.get();
        let filled = self.filled.get() + usize::from(words.get(2 * slot + 1).is_empty());
        assert!(filled < words.len() / 2, "a set keeps an unused slot");
        self.occupy(words, slot, item);
        self.filled.set(filled);
        self.used.set(self.used.get() + 1);
        if filled * 5 < (words.len() / 2 - 1) * 3 { Ok(()) } else { self.grow(slot) }
    }

    #[inline(always)]
    fn occupy(&self, words: Words, slot: usize, item: Hashed) {
        put(words, slot, item);
        self.occupied.set(self.occupied.get() | bit_of(slot));
        self.signature.set(self.signature.get() | mark_of(item.code));
    }

    /// Adds a key that equals none of the set's, which has had none removed.
    #[inline(always)]
    pub fn insert_distinct(&self, item: Hashed) -> PyResult<()> {
        self.fill(unused_slot(self.words.get(), item.code), item)
    }

    /// [`Set::insert`], for a native loop over many keys.
    #[inline(always)]
    pub fn insert_inline(&self, item: Hashed) -> PyResult<()> {
        match self.locate_identical(item) {
            Some(Ok(_)) => Ok(()),
            Some(Err(slot)) => self.fill(slot, item),
            None => self.insert(item),
        }
    }

    /// [`Set::has`], for a native loop over many keys.
    #[inline(always)]
    pub fn has_inline(&self, item: Hashed) -> PyResult<bool> {
        if self.signature.get() & mark_of(item.code) == 0 {
            return Ok(false);
        }
        match self.locate_identical(item) {
            Some(location) => Ok(location.is_ok()),
            None => self.has(item),
        }
    }

    /// `None` if another key has the same hash.
    #[inline(always)]
    fn locate_identical(&self, item: Hashed) -> Option<Location> {
        self.locate(item, |_| Err(())).ok()
    }

    /// If there is no memory, the key just put in `slot` is taken back, so that the table never fills up.
    #[cold]
    fn grow(&self, slot: usize) -> PyResult<()> {
        let used = self.used.get();
        self.resize(if used > 50_000 { used * 2 } else { used * 4 }).inspect_err(|_| {
            self.vacate(slot);
            self.words.get().set(2 * slot + 1, Value::EMPTY);
            self.filled.set(self.filled.get() - 1);
        })
    }

    /// Moves to a table with more than `least` slots.
    pub fn resize(&self, least: usize) -> PyResult<()> {
        let words = Array::try_new(2 * (least + 1).next_power_of_two().max(MIN_SLOTS))?;
        self.refill(words, self);
        Ok(())
    }

    /// Takes a table with no used slot, and puts the keys of `source` in it.
    #[inline(never)]
    fn refill(&self, words: Words, source: &Set) {
        let (mut occupied, mut signature) = (0, 0);
        for item in source.entries() {
            let slot = unused_slot(words, item.code);
            put(words, slot, item);
            (occupied, signature) = (occupied | bit_of(slot), signature | mark_of(item.code));
        }
        self.words.set(words);
        self.used.set(source.len());
        self.filled.set(source.len());
        self.occupied.set(occupied);
        self.signature.set(signature);
    }

    /// Takes over the table of a set that nothing else holds.
    pub fn take_table_of(&self, other: &Set) {
        self.words.set(other.words.get());
        self.take_counts_of(other);
    }

    fn take_counts_of(&self, other: &Set) {
        self.used.set(other.used.get());
        self.filled.set(other.filled.get());
        self.occupied.set(other.occupied.get());
        self.signature.set(other.signature.get());
    }

    pub fn word_count(&self) -> usize {
        self.words.get().len()
    }

    pub fn hashed_keys(&self) -> impl Iterator<Item = (Value, i64)> + use<> {
        self.entries().map(|item| (item.key, item.code))
    }

    /// The keys in the order of their slots. If the set is resized meanwhile, they come from its old table.
    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = Hashed> + use<> {
        Entries::new(self.words.get(), self.occupied.get())
    }
}

#[traced]
impl Set {
    #[inline]
    pub fn new() -> Gc<Set> {
        new!(Set {
            words: Array::new(2 * MIN_SLOTS),
            used: 0,
            filled: 0,
            finger: 0,
            occupied: 0,
            signature: 0
        })
    }

    /// `set(iterable)`.
    pub fn of_items(iterable: Value) -> PyResult<Gc<Set>> {
        let set = Set::new();
        set.update(iterable)?;
        Ok(set)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.used.get()
    }

    #[inline]
    pub fn add(&self, key: Value) -> PyResult<()> {
        self.insert(hashed(key)?)
    }

    pub fn update(&self, iterable: Value) -> PyResult<()> {
        if let Some(other) = set_in(iterable) {
            return self.merge(other);
        }
        if matches!(iterable.family(), family::LIST | family::TUPLE | family::DICT)
            && self.add_stored(iterable)?
        {
            return Ok(());
        }
        consume(Job::Insert, iterate(iterable)?, Value::object(Gc::of(self)), Value::EMPTY)?;
        Ok(())
    }

    /// Adds the items of a list, a tuple or a dict, unless a loop that inlines their `__hash__` would be quicker.
    #[opaque]
    fn add_stored(&self, container: Value) -> PyResult<bool> {
        if let Some(mut keys) = keys_of_dict(container) {
            self.reserve(length(container)? as usize)?;
            return keys.try_for_each(|item| self.insert_inline(item)).map(|()| true);
        }
        match container.downcast::<List>() {
            Some(list) => self.add_items(list),
            None => container.downcast().map_or(Ok(false), |tuple: Tuple| self.add_items(tuple)),
        }
    }

    #[native]
    fn add_items(&self, items: impl Items) -> PyResult<bool> {
        if items.item(0).is_none_or(|first| first.is::<Instance>()) {
            return Ok(false);
        }
        let mut position = 0;
        while let Some(key) = items.item(position) {
            self.insert_inline(hashed(key)?)?;
            position += 1;
        }
        Ok(true)
    }

    pub fn clear(&self) {
        self.words.set(Array::new(2 * MIN_SLOTS));
        self.used.set(0);
        self.filled.set(0);
        self.occupied.set(0);
        self.signature.set(0);
    }

    #[inline]
    pub fn insert(&self, item: Hashed) -> PyResult<()> {
        if self.insert_quickly(item)? { Ok(()) } else { self.insert_in_general(item) }
    }

    /// Says whether it could do so without guest code.
    #[opaque(writes(Set, Array<Value>))]
    #[inline]
    fn insert_quickly(&self, item: Hashed) -> PyResult<bool> {
        let Some(location) = self.locate_quickly(item) else { return Ok(false) };
        if let Err(slot) = location {
            self.fill(slot, item)?;
        }
        Ok(true)
    }

    #[opaque]
    fn insert_in_general(&self, item: Hashed) -> PyResult<()> {
        self.locate_in_general(item)?.map_or_else(|slot| self.fill(slot, item), |_| Ok(()))
    }

    #[inline]
    fn slot_of(&self, item: Hashed) -> PyResult<Option<usize>> {
        match self.probe(item) {
            Probe::Found(slot) => Ok(Some(slot)),
            Probe::Missing => Ok(None),
            Probe::Unsure => self.search(item),
        }
    }

    #[opaque(writes())]
    #[inline]
    fn probe(&self, item: Hashed) -> Probe<usize> {
        self.locate_quickly(item)
            .map_or(Probe::Unsure, |location| location.map_or(Probe::Missing, Probe::Found))
    }

    #[opaque]
    #[inline]
    fn search(&self, item: Hashed) -> PyResult<Option<usize>> {
        Ok(self.locate_in_general(item)?.ok())
    }

    #[inline]
    pub fn has(&self, item: Hashed) -> PyResult<bool> {
        Ok(self.slot_of(item)?.is_some())
    }

    /// Whether a short tuple that a trace has just made is in the set, if that can be told without making it.
    #[inline]
    pub fn has_loose(&self, key: Value) -> Option<bool> {
        self.probe_loose(LooseKey::of(key)?)
    }

    #[opaque(writes())]
    #[inline]
    fn probe_loose(&self, key: LooseKey) -> Option<bool> {
        let item = with_hash(Value::EMPTY, key.hash()?);
        Some(self.locate(item, |stored| key.equals(stored).ok_or(())).ok()?.is_ok())
    }

    /// Whether their signatures show that this set has a key that the other lacks. It has no branch to split a trace.
    #[inline(always)]
    pub fn surely_exceeds(&self, other: Gc<Set>) -> bool {
        (self.signature.get() != ANY_HASH) & (self.signature.get() & !other.signature.get() != 0)
    }

    /// Says whether the key was there.
    #[inline]
    pub fn discard(&self, item: Hashed) -> PyResult<bool> {
        let Some(slot) = self.slot_of(item)? else { return Ok(false) };
        self.vacate(slot);
        Ok(true)
    }

    #[inline]
    pub fn vacate(&self, slot: usize) -> Value {
        let words = self.words.get();
        let key = words.get(2 * slot);
        words.set(2 * slot, Value::EMPTY);
        words.set(2 * slot + 1, REMOVED);
        self.used.set(self.used.get() - 1);
        self.occupied.set(self.occupied.get() & !bit_of(slot));
        self.signature.set(ANY_HASH);
        key
    }

    /// The first used slot at or after `from`.
    #[opaque(writes())]
    #[inline]
    pub fn next_slot(&self, from: usize) -> Option<usize> {
        if from < GROUP && self.occupied.get() >> from != 0 {
            return Some(from + (self.occupied.get() >> from).trailing_zeros() as usize);
        }
        let (words, mut from) = (self.words.get(), from.max(GROUP));
        while from < words.len() / 2 {
            let used = used_among(words, from - from % MIN_SLOTS) >> (from % MIN_SLOTS);
            if used != 0 {
                return Some(from + used.trailing_zeros() as usize);
            }
            from = (from + 1).next_multiple_of(MIN_SLOTS);
        }
        None
    }

    /// The greatest or least key, if there are any and all are ints of up to 64 bits.
    #[opaque(writes())]
    pub fn extreme_int(&self, greatest: bool) -> Option<i64> {
        let mut numbers = self.entries().map(|item| item.key.as_int());
        let first = numbers.next()??;
        numbers.try_fold(first, |best, number| {
            Some(if greatest { best.max(number?) } else { best.min(number?) })
        })
    }

    /// Grows at once for so many more keys.
    #[opaque(writes(Set))]
    fn reserve(&self, additional: usize) -> PyResult<()> {
        let fits = (self.filled.get() + additional) * 5 < (self.words.get().len() / 2 - 1) * 3;
        if fits { Ok(()) } else { self.resize((self.used.get() + additional) * 2) }
    }

    #[opaque]
    fn merge(&self, other: Gc<Set>) -> PyResult<()> {
        if other == Gc::of(self) || other.len() == 0 {
            return Ok(());
        }
        self.reserve(other.len())?;
        if self.filled.get() > 0 {
            for item in other.entries() {
                self.insert_inline(item)?;
            }
            return Ok(());
        }
        let (words, source) = (self.words.get(), other.words.get());
        if words.len() == source.len() && other.filled.get() == other.len() {
            words.copy_from(0, source, 0..source.len());
            self.take_counts_of(&other);
        } else {
            self.refill(words, &other);
        }
        Ok(())
    }
}

/// A frozenset of a table that nothing else holds.
#[traced]
pub fn freeze(set: Gc<Set>) -> Value {
    Value::object(new!(FrozenSet { set: set, code: -1 }))
}

/// The table of a set or frozenset, or of an instance of a subclass.
#[traced]
#[inline]
pub fn set_in(value: Value) -> Option<Gc<Set>> {
    let value = plain(value);
    match value.downcast::<Set>() {
        Some(set) => Some(set),
        None => Some(value.downcast::<FrozenSet>()?.set),
    }
}

#[inline]
pub fn is_any_set(value: Value) -> bool {
    set_in(value).is_some()
}
