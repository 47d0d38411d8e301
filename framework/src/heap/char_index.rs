//! Finding where a code point starts, in a string that is not ASCII.
//!
//! A long string that is asked gets an *index* of every [`STRIDE`]th offset, which grows as far as it has been asked and
//! dies with the string. Strings that share their bytes share the index too, as each is a prefix of the next.

use hashbrown::HashMap;

use super::Marker;
use super::age::{ALL_TIME, ByAge};

pub(super) const STRIDE: usize = 32;

pub(super) struct CharIndices {
    /// By the address of the object that holds the bytes.
    offsets: Option<HashMap<usize, Vec<u32>>>,
    owners: ByAge<usize>,
}

impl CharIndices {
    pub const fn new() -> CharIndices {
        CharIndices { offsets: None, owners: ByAge::new() }
    }

    /// Where code point `index` starts in `bytes`, which `owner` holds.
    pub fn offset_of(&mut self, owner: usize, bytes: &[u8], index: usize) -> usize {
        let offsets = self.offsets.get_or_insert_default().entry(owner).or_insert_with(|| {
            self.owners.push(owner);
            vec![0]
        });
        let advance = |from: u32, count| from as usize + skip_chars(&bytes[from as usize..], count);
        while offsets.len() <= index / STRIDE {
            offsets.push(advance(offsets[offsets.len() - 1], STRIDE) as u32);
        }
        advance(offsets[index / STRIDE], index % STRIDE)
    }

    pub fn forget_dead(&mut self, marker: &Marker) {
        let Some(offsets) = &mut self.offsets else { return };
        self.owners
            .retain(marker.horizon(), |owner| marker.is_marked(owner) || offsets.remove(&owner).is_none());
        if marker.horizon() == ALL_TIME {
            offsets.shrink_to(2 * offsets.len());
        }
    }
}

#[inline(always)]
pub(super) fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// Where code point `count` starts, or the length if there are too few.
#[inline]
pub(super) fn skip_chars(bytes: &[u8], mut count: usize) -> usize {
    const LOW_BITS: u64 = u64::from_ne_bytes([1; 8]);
    let mut offset = 0;
    while let Some(&word) = bytes[offset..].first_chunk() {
        let word = u64::from_ne_bytes(word);
        // The product gathers the sum of the eight bits in its top byte.
        let starts = (((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS) >> 56) as usize;
        if starts > count {
            break;
        }
        (offset, count) = (offset + 8, count - starts);
    }
    (offset..bytes.len()).filter(|&at| starts_char(bytes[at])).nth(count).unwrap_or(bytes.len())
}
