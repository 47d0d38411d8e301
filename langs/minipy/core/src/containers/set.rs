//! The hash table of `set` and `frozenset`.
//!
//! Programs print sets of numbers and come to rely on the order, so slots are probed, and tables grow, by
//! CPython's rules. A slot is two words: the key, then its hash. At least one slot is always unused.

use tracewright::{Array, Gc, Mut, Object, Traced, Value, new, traced};

use crate::containers::consumers::{Job, consume};
use crate::containers::dict::Dict;
use crate::containers::keys::{Probe, hash_key, items_equal, quick_equal};
use crate::containers::list::List;
use crate::containers::sequence::Items;
use crate::objects::layout::{Instance, plain};
use crate::protocol::conversions::length;
use crate::protocol::iteration::iterate;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::values::{NONE, Tuple};

const ELEMENT: &str = "set element";
const MIN_SLOTS: usize = 8;
/// How many neighbours of a slot are tried before jumping elsewhere.
const LINEAR_PROBES: usize = 9;
const PERTURB_SHIFT: u32 = 5;
/// The hash word of a slot whose key was removed. That of an unused slot is empty.
const REMOVED: Value = NONE;

#[derive(Object)]
#[object(family = family::SET)]
pub struct Set {
    pub words: Mut<Gc<Array<Value>>>,
    pub used: Mut<usize>,
    /// Used and removed slots.
    pub filled: Mut<usize>,
    /// Where `pop` looks first.
    pub finger: Mut<usize>,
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

/// The slots to try for a hash, without end.
struct Prober {
    slot: usize,
    /// Where the current run of neighbours began.
    first: usize,
    perturb: usize,
    mask: usize,
}

impl Prober {
    #[inline(always)]
    fn new(code: i64, words: Gc<Array<Value>>) -> Prober {
        let mask = words.len() / 2 - 1;
        Prober { slot: code as usize & mask, first: code as usize & mask, perturb: code as usize, mask }
    }

    #[inline(always)]
    fn advance(&mut self) {
        let last = self.first + LINEAR_PROBES;
        if self.slot < last && last <= self.mask {
            self.slot += 1;
        } else {
            self.perturb >>= PERTURB_SHIFT;
            self.first = self.first.wrapping_mul(5).wrapping_add(1).wrapping_add(self.perturb) & self.mask;
            self.slot = self.first;
        }
    }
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
        put(words, slot, item);
        self.filled.set(filled);
        self.used.set(self.used.get() + 1);
        if filled * 5 < (words.len() / 2 - 1) * 3 { Ok(()) } else { self.grow(slot) }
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
            self.words.get().fill(2 * slot..2 * slot + 2, Value::EMPTY);
            self.used.set(used - 1);
            self.filled.set(self.filled.get() - 1);
        })
    }

    /// Moves to a table with more than `least` slots.
    pub fn resize(&self, least: usize) -> PyResult<()> {
        let words = Array::try_new(2 * (least + 1).next_power_of_two().max(MIN_SLOTS))?;
        for item in self.entries() {
            put_new(words, item);
        }
        self.words.set(words);
        self.filled.set(self.used.get());
        Ok(())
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
        Entries { words: self.words.get(), first: 0, next: 0, used: 0 }
    }
}

/// It finds the used slots a group at a time and with no branch, as a test of each would often be mispredicted.
struct Entries {
    words: Gc<Array<Value>>,
    /// The first slots of the present group and of the next.
    first: usize,
    next: usize,
    /// A bit for each used slot of the group that is yet to be given.
    used: u64,
}

/// A bit for each used one of the [`MIN_SLOTS`] slots from `start`.
#[inline(always)]
fn used_among(words: Gc<Array<Value>>, start: usize) -> u64 {
    let first = 2 * start;
    assert!(
        first < words.len() && words.len() - first >= 2 * MIN_SLOTS,
        "one check serves for all the slots"
    );
    (0..MIN_SLOTS).fold(0, |used, nth| used | u64::from(!words.get(first + 2 * nth).is_empty()) << nth)
}

impl Iterator for Entries {
    type Item = Hashed;

    #[inline(always)]
    fn next(&mut self) -> Option<Hashed> {
        let words = self.words;
        loop {
            while self.used == 0 {
                let end = (self.next + u64::BITS as usize).min(words.len() / 2);
                if self.next == end {
                    return None;
                }
                for start in (self.next..end).step_by(MIN_SLOTS) {
                    self.used |= used_among(words, start) << (start - self.next);
                }
                (self.first, self.next) = (self.next, end);
            }
            let slot = self.first + self.used.trailing_zeros() as usize;
            self.used &= self.used - 1;
            // Guest code may have removed the key since.
            if let Some(code) = words.get(2 * slot + 1).as_int() {
                return Some(Hashed { key: words.get(2 * slot), code });
            }
        }
    }
}

#[inline(always)]
fn put(words: Gc<Array<Value>>, slot: usize, item: Hashed) {
    words.set(2 * slot, item.key);
    words.set(2 * slot + 1, Value::int(item.code));
}

/// For a key that is absent from a table without removed slots.
#[inline(always)]
fn put_new(words: Gc<Array<Value>>, item: Hashed) {
    put(words, unused_slot(words, item.code), item);
}

#[inline(always)]
fn unused_slot(words: Gc<Array<Value>>, code: i64) -> usize {
    let mut prober = Prober::new(code, words);
    while !words.get(2 * prober.slot).is_empty() {
        prober.advance();
    }
    prober.slot
}

#[traced]
impl Set {
    #[inline]
    pub fn new() -> Gc<Set> {
        new!(Set { words: Array::new(2 * MIN_SLOTS), used: 0, filled: 0, finger: 0 })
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
    }

    #[inline]
    pub fn insert(&self, item: Hashed) -> PyResult<()> {
        if self.insert_quickly(item)? { Ok(()) } else { self.insert_in_general(item) }
    }

    /// Says whether it could do so without guest code.
    #[opaque(writes(Set::words, Set::used, Set::filled, Array<Value>))]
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
        key
    }

    /// The first used slot at or after `from`.
    #[opaque(writes())]
    #[inline]
    pub fn next_slot(&self, from: usize) -> Option<usize> {
        let words = self.words.get();
        (from..words.len() / 2).find(|slot| !words.get(2 * slot).is_empty())
    }

    /// Grows at once for so many more keys.
    #[opaque(writes(Set::words, Set::filled))]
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
        } else {
            other.entries().for_each(|item| put_new(words, item));
        }
        self.used.set(other.len());
        self.filled.set(other.len());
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
