//! A class's memory of recent searches through its order, for names that need not be constants.
//!
//! Each search has one place, and replaces what is there. The table starts empty, as most classes are searched only a few
//! times, and doubles while searches keep missing.

use super::class::MISSING;
use super::{Cell, Class};
use crate::heap::new_value_cache;
use crate::{Array, Gc, Mut, Object, Str, Value, new};

const LEAST_PLACES: usize = 8;
const MOST_PLACES: usize = 512;
/// A place has the name, the class after which the search started or else empty, and the cell that was found.
const WORDS: usize = 3;

#[derive(Object)]
pub(super) struct Searches {
    table: Mut<Option<Gc<Array<Value>>>>,
    /// A power of two.
    places: Mut<usize>,
    /// Since the table last grew.
    misses: Mut<usize>,
}

#[inline]
fn key_of(start: Option<Gc<Class>>, name: Gc<Str>) -> [Value; 2] {
    [Value::object(name), start.map_or(Value::EMPTY, Value::object)]
}

impl Searches {
    pub fn new() -> Gc<Searches> {
        new!(Searches { table: None, places: LEAST_PLACES / 2, misses: 0 })
    }

    #[inline]
    fn place_of(&self, [name, start]: [Value; 2]) -> usize {
        let hash = (name.identity() ^ start.identity()).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        (hash as usize & (self.places.get() - 1)) * WORDS
    }

    #[inline]
    pub fn get(&self, start: Option<Gc<Class>>, name: Gc<Str>) -> Option<Option<Gc<Cell>>> {
        let (table, key) = (self.table.get()?, key_of(start, name));
        let place = self.place_of(key);
        ([table.get(place), table.get(place + 1)] == key).then(|| table.get(place + 2).downcast())
    }

    pub fn set(&self, start: Option<Gc<Class>>, name: Gc<Str>, cell: Option<Gc<Cell>>) {
        self.misses.set(self.misses.get() + 1);
        if self.misses.get() > 2 * self.places.get() && self.places.get() < MOST_PLACES {
            self.misses.set(0);
            self.places.set(2 * self.places.get());
            self.table.set(Some(new_value_cache(self.places.get() * WORDS)));
        }
        let (Some(table), key) = (self.table.get(), key_of(start, name)) else { return };
        let words = [key[0], key[1], cell.map_or(MISSING, Value::object)];
        (self.place_of(key)..).zip(words).for_each(|(index, word)| table.set(index, word));
    }
}
