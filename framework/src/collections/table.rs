//! An insertion-ordered hash table of values.
//!
//! Entries are triples of hash, key and value in one array, in order of insertion. A small table is searched by
//! scanning them. A larger one also has an index: a power of two of 32-bit slots, each vacant, a tombstone, or an
//! entry's position under some bits of its hash. At most two thirds of the slots are not vacant, so every probe ends.
//!
//! A removed entry has an `EMPTY` key and value. In place of a hash it has a link: a position in the same run of
//! removed entries. The two ends of a run link to each other, so that a walk crosses the run in one step.

use std::convert::Infallible;

use crate::heap::{Certain, Fallible, Policy};
use crate::{Array, Gc, Mut, Object, OutOfMemory, Value, new, traced};

const HASH: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;
const ENTRY_WORDS: usize = 3;

/// The most entries that a table without an index has room for.
const SCANNED: usize = 8;
const MAX_SLOTS: usize = 1 << 31;

const VACANT: u32 = 0;
const TOMBSTONE: u32 = 1;
const FIRST_POSITION: u32 = 2;

/// A hash table that remembers the order of insertion. The caller supplies hashes, of which 63 bits count, and
/// equality. A key is never `Value::EMPTY`, and always equals itself.
///
/// An entry is named by its position, which holds until [`changes`](Table::changes) moves on. A stale position
/// is safe: it names another entry or none.
///
/// ```
/// use tracewright::{Table, Value, intern};
///
/// let (ages, name) = (Table::new(), intern("Ada"));
/// let (hash, key) = (name.hash(), Value::object(name));
/// match ages.find_identical(hash, key) {
///     Some(position) => ages.set_value_at(position, Value::int(36)),
///     None => _ = ages.insert_new(hash, key, Value::int(36)),
/// }
/// assert!(ages.iter().eq([(key, Value::int(36))]));
/// ```
#[derive(Object)]
pub struct Table {
    entries: Mut<Option<Gc<Array<Value>>>>,
    index: Mut<Option<Gc<Array<u32>>>>,
    length: Mut<u32>,
    /// The positions of the first entry and just past the last one.
    start: Mut<u32>,
    end: Mut<u32>,
    /// The number of slots that are not vacant.
    filled: Mut<u32>,
    changes: Mut<u64>,
}

/// What a search found.
pub enum Entry {
    /// The key is at this position.
    Occupied(usize),
    /// The key is absent.
    Vacant(Vacant),
}

/// Where an absent key would go.
pub struct Vacant {
    table: Gc<Table>,
    hash: Value,
    slot: usize,
    changes: u64,
}

/// A hash as entries keep it: an integer that needs no box.
#[inline(always)]
fn stored(hash: u64) -> Value {
    Value::int((hash << 1) as i64 >> 1)
}

/// The slots to try for a hash. The first is its low bits, so that consecutive integers stay together in the
/// cache. The stride and the tag depend on all its bits, so that no pattern in the keys makes long chains.
struct Probe {
    slot: usize,
    stride: usize,
    mask: usize,
    tag: u32,
}

impl Probe {
    #[inline(always)]
    fn new(hash: Value, slots: usize) -> Probe {
        let (hash, mask) = (hash.identity() >> 1, slots - 1);
        let product = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
        let mixed = (product >> 64) as u64 ^ product as u64;
        Probe {
            slot: hash as usize & mask,
            stride: (mixed >> 24) as usize | 1,
            mask,
            tag: (mixed >> 32) as u32 & !(mask as u32),
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.slot = (self.slot + self.stride) & self.mask;
    }

    #[inline(always)]
    fn content_for(&self, position: usize) -> u32 {
        self.tag | (position as u32 + FIRST_POSITION)
    }

    /// The position in a slot's content, unless its tag shows that it is for another hash.
    #[inline(always)]
    fn position_in(&self, content: u32) -> Option<usize> {
        let untagged = (content ^ self.tag) as usize;
        if untagged <= self.mask { untagged.checked_sub(FIRST_POSITION as usize) } else { None }
    }

    #[inline(always)]
    fn advance_until(&mut self, index: Gc<Array<u32>>, stop: impl Fn(u32) -> bool) {
        while !stop(index.get(self.slot)) {
            self.advance();
        }
    }
}

#[traced]
impl Table {
    /// An empty table, which has no storage yet.
    #[inline]
    pub fn new() -> Gc<Table> {
        new!(Table { entries: None, index: None, length: 0, start: 0, end: 0, filled: 0, changes: 0 })
    }

    /// The number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get() as usize
    }

    /// Whether there are no entries.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length.get() == 0
    }

    /// A number that grows whenever a key is added or removed, or positions change.
    #[inline(always)]
    pub fn changes(&self) -> u64 {
        self.changes.get()
    }

    /// The key at `position`, or `Value::EMPTY` if there is no entry.
    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Value {
        self.word_at(position, KEY)
    }

    /// The value at `position`, or `Value::EMPTY` if there is no entry.
    #[inline(always)]
    pub fn value_at(&self, position: usize) -> Value {
        self.word_at(position, VALUE)
    }

    /// The hash at `position`, fit for searching another table.
    #[inline(always)]
    pub fn hash_at(&self, position: usize) -> u64 {
        self.word_at(position, HASH).identity() >> 1
    }

    /// Replaces the value of the entry at `position`.
    #[inline(always)]
    pub fn set_value_at(&self, position: usize, value: Value) {
        if position < self.end.get() as usize
            && let Some(entries) = self.entries.get()
        {
            entries.set(position * ENTRY_WORDS + VALUE, value);
        }
    }

    /// The position of the first entry at or after `from`.
    #[inline(always)]
    pub fn next_position(&self, from: usize) -> Option<usize> {
        if from >= self.end.get() as usize {
            None
        } else if self.key_at(from) != Value::EMPTY {
            Some(from)
        } else {
            self.skip_removed(from)
        }
    }

    /// The position of the last entry before `before`.
    #[opaque(writes())]
    pub fn previous_position(&self, before: usize) -> Option<usize> {
        let mut after = before.min(self.end.get() as usize);
        while after > self.start.get() as usize {
            if !self.key_at(after - 1).is_empty() {
                return Some(after - 1);
            }
            after = self.link_at(after - 1).min(after - 1);
        }
        None
    }

    /// The position of a key that can equal only itself, such as an interned string.
    #[opaque(writes())]
    #[inline]
    pub fn find_identical(&self, hash: u64, key: Value) -> Option<usize> {
        let Ok(position) = self.find(hash, key, |_| Ok::<bool, Infallible>(false));
        position
    }

    /// Adds an entry for a key that is known to be absent, and gives its position.
    #[opaque(writes(
        Table::entries,
        Table::index,
        Table::length,
        Table::end,
        Table::start,
        Table::filled,
        Table::changes,
        Array<Value>,
        Array<u32>
    ))]
    #[inline]
    pub fn try_insert_new(&self, hash: u64, key: Value, value: Value) -> Result<usize, OutOfMemory> {
        if self.room() == 0 {
            self.refill_from::<Fallible>(self, self.grown_capacity())?;
        }
        Ok(self.append(stored(hash), self.free_slot(stored(hash)), key, value))
    }

    /// As [`Table::try_insert_new`], for a table whose size the guest does not control.
    #[opaque(writes(
        Table::entries,
        Table::index,
        Table::length,
        Table::end,
        Table::start,
        Table::filled,
        Table::changes,
        Array<Value>,
        Array<u32>
    ))]
    pub fn insert_new(&self, hash: u64, key: Value, value: Value) -> usize {
        if self.room() == 0 {
            let Ok(()) = self.refill_from::<Certain>(self, self.grown_capacity());
        }
        self.append(stored(hash), self.free_slot(stored(hash)), key, value)
    }

    /// Removes the entry at `position`, if there is one, and gives its key and value. Other positions hold.
    #[opaque(writes(
        Table::length,
        Table::end,
        Table::start,
        Table::changes,
        Array<Value>,
        Array<u32>
    ))]
    pub fn remove_at(&self, position: usize) -> Option<(Value, Value)> {
        let (key, value) = (self.key_at(position), self.value_at(position));
        let entries = self.entries.get().filter(|_| !key.is_empty())?;
        if let Some(index) = self.index.get() {
            let mut probe = Probe::new(self.word_at(position, HASH), index.len());
            let wanted = probe.content_for(position);
            probe.advance_until(index, |content| content == wanted);
            index.set(probe.slot, TOMBSTONE);
        }
        entries.fill(position * ENTRY_WORDS..(position + 1) * ENTRY_WORDS, Value::EMPTY);
        self.length.set(self.length.get() - 1);
        self.changes.set(self.changes.get() + 1);
        match (self.previous_position(position), self.next_position(position + 1)) {
            (Some(before), Some(after)) => {
                for (from, to) in [(position, position), (before + 1, after - 1), (after - 1, before + 1)] {
                    entries.set(from * ENTRY_WORDS + HASH, Value::special(to as u32));
                }
            }
            (Some(last), None) => self.end.set(last as u32 + 1),
            (None, Some(first)) => self.start.set(first as u32),
            (None, None) => {
                self.start.set(0);
                self.end.set(0);
            }
        }
        Some((key, value))
    }

    /// Removes the newest entry, and gives its key and value.
    #[inline]
    pub fn pop_last(&self) -> Option<(Value, Value)> {
        if self.is_empty() { None } else { self.remove_at(self.end.get() as usize - 1) }
    }

    /// Removes every entry, and gives up their memory.
    pub fn clear(&self) {
        self.entries.set(None);
        self.index.set(None);
        self.length.set(0);
        self.start.set(0);
        self.end.set(0);
        self.filled.set(0);
        self.changes.set(self.changes.get() + 1);
    }

    /// A table with the same entries in the same order.
    #[opaque(writes())]
    pub fn try_clone(&self) -> Result<Gc<Table>, OutOfMemory> {
        let table = Table::new();
        table.try_copy_from(self).map(|()| table)
    }

    #[inline(always)]
    fn word_at(&self, position: usize, word: usize) -> Value {
        match self.entries.get() {
            Some(entries) if position < self.end.get() as usize => entries.get(position * ENTRY_WORDS + word),
            _ => Value::EMPTY,
        }
    }

    #[opaque(writes())]
    fn skip_removed(&self, from: usize) -> Option<usize> {
        let mut position = from.max(self.start.get() as usize);
        while position < self.end.get() as usize {
            if !self.key_at(position).is_empty() {
                return Some(position);
            }
            position = self.link_at(position).max(position) + 1;
        }
        None
    }
}

impl Table {
    /// The position of `key`. `equals` is asked about each stored key that has the same hash but is not
    /// identical. It may run guest code; if that changes the table, the search starts again.
    #[inline(always)]
    pub fn find<E>(
        &self,
        hash: u64,
        key: Value,
        equals: impl FnMut(Value) -> Result<bool, E>,
    ) -> Result<Option<usize>, E> {
        Ok(match self.entry(hash, key, equals)? {
            Entry::Occupied(position) => Some(position),
            Entry::Vacant(_) => None,
        })
    }

    /// As [`Table::find`], but an absent key can then be added without a second search.
    #[inline(always)]
    pub fn entry<E>(
        &self,
        hash: u64,
        key: Value,
        mut equals: impl FnMut(Value) -> Result<bool, E>,
    ) -> Result<Entry, E> {
        let hash = stored(hash);
        'restart: loop {
            let changes = self.changes.get();
            let vacant = |slot| Ok(Entry::Vacant(Vacant { table: Gc::of(self), hash, slot, changes }));
            let Some(entries) = self.entries.get() else { return vacant(0) };
            macro_rules! consider {
                ($position:expr) => {
                    if entries.get($position * ENTRY_WORDS + HASH) == hash {
                        let candidate = entries.get($position * ENTRY_WORDS + KEY);
                        if candidate == key {
                            return Ok(Entry::Occupied($position));
                        }
                        let is_equal = equals(candidate)?;
                        if self.changes.get() != changes {
                            continue 'restart;
                        }
                        if is_equal {
                            return Ok(Entry::Occupied($position));
                        }
                    }
                };
            }
            let Some(index) = self.index.get() else {
                for position in 0..self.end.get() as usize {
                    consider!(position);
                }
                return vacant(0);
            };
            let mut probe = Probe::new(hash, index.len());
            let mut tombstone = None;
            loop {
                let content = index.get(probe.slot);
                if let Some(position) = probe.position_in(content) {
                    consider!(position);
                } else if content == VACANT {
                    return vacant(tombstone.unwrap_or(probe.slot));
                } else if content == TOMBSTONE {
                    tombstone.get_or_insert(probe.slot);
                }
                probe.advance();
            }
        }
    }

    /// Makes room for `additional` more entries.
    pub fn try_reserve(&self, additional: usize) -> Result<(), OutOfMemory> {
        if additional <= self.room() {
            return Ok(());
        }
        self.refill_from::<Fallible>(self, self.len().saturating_add(additional.max(self.len())))
    }

    /// Replaces the entries by those of `source`.
    pub fn try_copy_from(&self, source: &Table) -> Result<(), OutOfMemory> {
        if source.is_empty() {
            self.clear();
            return Ok(());
        }
        self.refill_from::<Fallible>(source, source.len())
    }

    /// Makes the entry at `position`, if there is one, the first. It takes amortised constant time.
    pub fn try_move_to_front(&self, mut position: usize) -> Result<(), OutOfMemory> {
        if self.key_at(position).is_empty() || position == self.start.get() as usize {
            return Ok(());
        }
        if self.start.get() == 0 || self.room() == 0 {
            let (old, gap) = (self.try_clone()?, self.len());
            position = gap + self.positions().take_while(|&other| other < position).count();
            self.refill_from::<Fallible>(&Table::new(), 2 * gap + gap / 2)?;
            self.start.set(gap as u32);
            self.end.set(gap as u32);
            for from in old.positions() {
                let hash = old.word_at(from, HASH);
                self.append(hash, self.free_slot(hash), old.key_at(from), old.value_at(from));
            }
        }
        let hash = self.word_at(position, HASH);
        let (key, value) = self.remove_at(position).expect("the entry is there");
        let (front, end) = (self.start.get() - 1, self.end.get());
        self.start.set(front);
        self.end.set(front);
        self.append(hash, self.free_slot(hash), key, value);
        self.end.set(end);
        Ok(())
    }

    /// The keys and values in order, each read when it is reached.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Value, Value)> + use<> {
        let table = Gc::of(self);
        self.positions().map(move |position| (table.key_at(position), table.value_at(position)))
    }

    /// The positions of the entries in order, each found when it is reached.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = usize> + use<> {
        let (table, mut from) = (Gc::of(self), 0);
        std::iter::from_fn(move || {
            let position = table.next_position(from)?;
            from = position + 1;
            Some(position)
        })
    }

    /// Where the removed entry at `position` links to.
    #[inline(always)]
    fn link_at(&self, position: usize) -> usize {
        (self.word_at(position, HASH).identity() >> 3) as usize
    }

    /// The number of entries that can be added without rebuilding.
    #[inline(always)]
    fn room(&self) -> usize {
        let capacity = self.entries.get().map_or(0, |entries| entries.len() / ENTRY_WORDS);
        capacity - self.end.get().max(self.filled.get()) as usize
    }

    #[inline(always)]
    fn free_slot(&self, hash: Value) -> usize {
        self.index.get().map_or(0, |index| {
            let mut probe = Probe::new(hash, index.len());
            probe.advance_until(index, |content| content < FIRST_POSITION);
            probe.slot
        })
    }

    /// There must be room, and `slot` must be free.
    #[inline(always)]
    fn append(&self, hash: Value, slot: usize, key: Value, value: Value) -> usize {
        assert!(!key.is_empty(), "`Value::EMPTY` cannot be a key");
        let entries = self.entries.get().expect("a table with room has entries");
        let position = self.end.get() as usize;
        if let Some(index) = self.index.get() {
            self.filled.set(self.filled.get() + u32::from(index.get(slot) == VACANT));
            index.set(slot, Probe::new(hash, index.len()).content_for(position));
        }
        entries.set(position * ENTRY_WORDS + VALUE, value);
        entries.set(position * ENTRY_WORDS + KEY, key);
        entries.set(position * ENTRY_WORDS + HASH, hash);
        self.end.set(position as u32 + 1);
        self.length.set(self.length.get() + 1);
        self.changes.set(self.changes.get() + 1);
        position
    }

    fn grown_capacity(&self) -> usize {
        (self.len() * 2).max(4)
    }

    /// Gives this table new storage for at least `capacity` entries, holding those of `source` without gaps.
    fn refill_from<P: Policy>(&self, source: &Table, mut capacity: usize) -> Result<(), P::Error> {
        let mut index = None;
        if capacity > MAX_SLOTS / 3 * 2 {
            return Err(P::refuse());
        } else if capacity > SCANNED {
            let slots = (capacity * 3).div_ceil(2).next_power_of_two();
            capacity = slots * 2 / 3;
            index = Some(Array::<u32>::zeroed::<P>(slots)?);
        }
        let entries = Array::<Value>::zeroed::<P>(capacity * ENTRY_WORDS)?;
        let length = source.len();
        match source.entries.get() {
            Some(old) if length == source.end.get() as usize => {
                entries.copy_from(0, old, 0..length * ENTRY_WORDS)
            }
            Some(old) => source.positions().enumerate().for_each(|(to, from)| {
                entries.copy_from(to * ENTRY_WORDS, old, from * ENTRY_WORDS..(from + 1) * ENTRY_WORDS);
            }),
            None => {}
        }
        if let (Some(index), Some(old)) = (index, source.index.get())
            && index.len() == old.len()
            && [source.end.get(), source.filled.get()] == [length as u32; 2]
        {
            index.copy_from(0, old, 0..old.len());
        } else if let Some(index) = index {
            for position in 0..length {
                let mut probe = Probe::new(entries.get(position * ENTRY_WORDS + HASH), index.len());
                probe.advance_until(index, |content| content == VACANT);
                index.set(probe.slot, probe.content_for(position));
            }
        }
        self.entries.set(Some(entries));
        self.index.set(index);
        self.length.set(length as u32);
        self.start.set(0);
        self.end.set(length as u32);
        self.filled.set(if index.is_some() { length as u32 } else { 0 });
        self.changes.set(self.changes.get() + 1);
        Ok(())
    }
}

impl Vacant {
    /// Adds the entry, and gives its position. If the table has changed since the search, the key must still
    /// be absent.
    #[inline(always)]
    pub fn insert(self, key: Value, value: Value) -> Result<usize, OutOfMemory> {
        if self.table.changes() == self.changes && self.table.room() > 0 {
            Ok(self.table.append(self.hash, self.slot, key, value))
        } else {
            std::hint::cold_path();
            self.table.try_insert_new(self.hash.identity() >> 1, key, value)
        }
    }
}
