//! Finding where a code point starts, in a string that is not ASCII.
//!
//! A long string that is asked gets an *index* of every [`STRIDE`]th offset, which grows as far as it has been asked and
//! dies with the string. Strings that share their bytes share the index too, as each is a prefix of the next.

use hashbrown::HashMap;

use super::Marker;
use super::age::{ALL_TIME, ByAge};

pub(super) const STRIDE: usize = 32;
/// Walking this many code points from the latest answer is quicker than asking the index.
const NEAR: usize = 12;

pub(super) struct CharIndices {
    /// By the address of the object that holds the bytes.
    offsets: Option<HashMap<usize, Vec<u32>>>,
    owners: ByAge<usize>,
    /// The owner, the code point and the offset of the latest answer. Most reading is in order.
    latest: (usize, usize, usize),
}

impl CharIndices {
    pub const fn new() -> CharIndices {
        CharIndices { offsets: None, owners: ByAge::new(), latest: (0, 0, 0) }
    }

    /// Where code point `index` starts in `bytes`, which `owner` holds.
    #[inline]
    pub fn offset_of(&mut self, owner: usize, bytes: &[u8], index: usize) -> usize {
        let (latest_owner, latest_index, mut offset) = self.latest;
        if latest_owner != owner || latest_index.abs_diff(index) > NEAR || offset >= bytes.len() {
            offset = self.look_up(owner, bytes, index);
        } else if index >= latest_index {
            for _ in latest_index..index {
                offset += 1 + bytes[offset + 1..].iter().take_while(|&&byte| !starts_char(byte)).count();
            }
        } else {
            for _ in index..latest_index {
                offset = bytes[..offset].iter().rposition(|&byte| starts_char(byte)).unwrap_or(0);
            }
        }
        self.latest = (owner, index, offset);
        offset
    }

    #[inline(never)]
    fn look_up(&mut self, owner: usize, bytes: &[u8], index: usize) -> usize {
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
        self.latest.0 = 0;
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
