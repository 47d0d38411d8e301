//! The slots of a set's table: the order in which they are probed, and walking the used ones.
//!
//! Programs print sets of numbers and come to rely on the order, so slots are probed by CPython's rules. A slot is two words:
//! the key, then its hash.

use tracewright::{Array, Gc, Value, traced};

use super::Hashed;

pub(super) type Words = Gc<Array<Value>>;

pub(super) const MIN_SLOTS: usize = 8;
/// The number of slots for which one word has a bit each.
pub(super) const GROUP: usize = u64::BITS as usize;
/// How many neighbours of a slot are tried before jumping elsewhere.
const LINEAR_PROBES: usize = 9;
const PERTURB_SHIFT: u32 = 5;

/// The slots to try for a hash, without end.
pub(super) struct Prober {
    pub slot: usize,
    /// Where the current run of neighbours began.
    first: usize,
    perturb: usize,
    mask: usize,
}

impl Prober {
    #[inline(always)]
    pub fn new(code: i64, words: Words) -> Prober {
        let mask = words.len() / 2 - 1;
        Prober { slot: code as usize & mask, first: code as usize & mask, perturb: code as usize, mask }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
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

/// A slot's bit, if it is in the first group.
#[traced]
#[inline(always)]
pub(super) fn bit_of(slot: usize) -> u64 {
    ((slot < GROUP) as u64).wrapping_shl(slot as u32)
}

/// A bit for each used one of the [`MIN_SLOTS`] slots from `start`.
#[inline(always)]
pub(super) fn used_among(words: Words, start: usize) -> u64 {
    let first = 2 * start;
    assert!(
        first < words.len() && words.len() - first >= 2 * MIN_SLOTS,
        "one check serves for all the slots"
    );
    (0..MIN_SLOTS).fold(0, |used, nth| used | u64::from(!words.get(first + 2 * nth).is_empty()) << nth)
}

/// It finds the used slots a group at a time and with no branch, as a test of each would often be mispredicted.
pub(super) struct Entries {
    words: Words,
    /// The first slot of the present group.
    first: usize,
    /// A bit for each used slot of the group that is yet to be given.
    used: u64,
}

impl Entries {
    /// `used` has a bit for each used slot of the first group.
    #[inline(always)]
    pub fn new(words: Words, used: u64) -> Entries {
        Entries { words, first: 0, used }
    }
}

#[inline(never)]
fn used_in_group(words: Words, first: usize) -> u64 {
    (0..GROUP).step_by(MIN_SLOTS).fold(0, |used, offset| used | used_among(words, first + offset) << offset)
}

impl Iterator for Entries {
    type Item = Hashed;

    #[inline(always)]
    fn next(&mut self) -> Option<Hashed> {
        let words = self.words;
        loop {
            while self.used == 0 {
                self.first += GROUP;
                if self.first >= words.len() / 2 {
                    return None;
                }
                self.used = used_in_group(words, self.first);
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
pub(super) fn put(words: Words, slot: usize, item: Hashed) {
    words.set(2 * slot, item.key);
    words.set(2 * slot + 1, Value::int(item.code));
}

/// For a key that is absent from a table without removed slots.
#[inline(always)]
pub(super) fn unused_slot(words: Words, code: i64) -> usize {
    let mut prober = Prober::new(code, words);
    while !words.get(2 * prober.slot).is_empty() {
        prober.advance();
    }
    prober.slot
}
