//! The table of interned strings, which does not keep them alive.

use hashbrown::HashTable;

use super::age::{ALL_TIME, ByAge};
use super::header::{self, flag};
use super::state::with_heap;
use super::{Gc, Marker, Str};

pub(super) struct InternTable {
    strings: HashTable<Gc<Str>>,
    /// Those added lately, the only ones that can die in a collection that is not major.
    recent: ByAge<Gc<Str>>,
}

/// hashbrown takes its tags from the top bits, where a string's hash has none.
fn spread(hash: u64) -> u64 {
    hash << 32 | hash
}

impl InternTable {
    pub const fn new() -> InternTable {
        InternTable { strings: HashTable::new(), recent: ByAge::new() }
    }

    fn find(&self, hash: u64, bytes: &[u8]) -> Option<Gc<Str>> {
        self.strings.find(spread(hash), |string| string.as_bytes() == bytes).copied()
    }

    pub fn forget_dead(&mut self, marker: &Marker) {
        let is_live = |string: Gc<Str>| marker.is_marked(Gc::address(string));
        self.recent.forget_before(marker.journal.complete_since());
        if marker.is_major() {
            self.recent.retain(ALL_TIME, is_live);
            return self.strings.retain(|string| is_live(*string));
        }
        self.recent.retain(marker.horizon(), |string| {
            if !is_live(string)
                && let Ok(entry) = self.strings.find_entry(spread(string.hash()), |&other| other == string)
            {
                entry.remove();
            }
            is_live(string)
        });
    }
}

/// The one string with these bytes, so that `==` on handles compares contents.
///
/// Traced code may call it with a `&'static str`, and gets a constant.
#[tracewright_macros::has_twin]
pub fn intern(bytes: impl AsRef<[u8]>) -> Gc<Str> {
    let bytes = bytes.as_ref();
    with_heap(|heap| heap.interned.find(Str::hash_of(bytes), bytes)).unwrap_or_else(|| adopt(Str::new(bytes)))
}

#[tracewright_macros::twins]
pub fn intern(text: &'static str) -> Gc<Str> {
    intern_literal(text)
}

#[tracewright_macros::elidable]
fn intern_literal(text: &'static str) -> Gc<Str> {
    intern(text)
}

pub(super) fn adopt(string: Gc<Str>) -> Gc<Str> {
    with_heap(|heap| {
        let table = &mut heap.interned;
        table.find(string.hash(), string.as_bytes()).unwrap_or_else(|| {
            table.strings.insert_unique(spread(string.hash()), string, |string| spread(string.hash()));
            table.recent.push(string);
            let address = Gc::address(string);
            // SAFETY: the string is alive, and now in the table.
            unsafe { header::set_flags(address, header::flags(address) | flag::INTERNED) };
            string
        })
    })
}
