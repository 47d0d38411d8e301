//! Code points in UTF-8, surrogates included, and where each one starts.

use std::cell::RefCell;

use tracewright::{Gc, Root, Str};

use crate::runtime::state::vm;

/// The index of a string keeps the offset of one code point in this many.
const STRIDE: usize = 32;
/// How many strings have an index at a time.
const INDEXED_STRINGS: usize = 8;

#[inline]
pub fn is_boundary(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// The length of the sequence that starts with `lead`.
#[inline]
pub fn width(lead: u8) -> usize {
    lead.leading_ones().max(1) as usize
}

#[inline]
pub fn count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| is_boundary(byte)).count()
}

/// The code point of one whole sequence.
#[inline]
pub fn decode(sequence: &[u8]) -> u32 {
    let lead = u32::from(sequence[0]) & (0x7F >> sequence[0].leading_ones());
    sequence[1..].iter().fold(lead, |code, &byte| code << 6 | u32::from(byte & 0x3F))
}

#[inline]
pub fn push(out: &mut Vec<u8>, code: u32) {
    match char::from_u32(code) {
        _ if code < 0x80 => out.push(code as u8),
        Some(character) => out.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
    }
}

#[inline]
pub fn sequences(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.chunk_by(|_, &next| !is_boundary(next))
}

#[inline]
pub fn code_points(bytes: &[u8]) -> impl DoubleEndedIterator<Item = u32> {
    sequences(bytes).map(decode)
}

/// The length of the first `count` code points, or of all if there are fewer.
#[inline]
pub fn prefix_length(bytes: &[u8], count: usize) -> usize {
    sequences(bytes).take(count).map(<[u8]>::len).sum()
}

/// Grows as far as the string has been indexed.
struct Index {
    string: Root<Gc<Str>>,
    offsets: Vec<u32>,
}

/// The indices of the strings that were subscripted last. The most recently used is first.
#[derive(Default)]
pub(crate) struct Indices(RefCell<Vec<Index>>);

/// Where code point `index` starts, which may be one past the last. Takes amortised constant time.
#[inline]
pub fn offset_of(string: Gc<Str>, index: usize) -> usize {
    let after = string.char_count() - index;
    if string.len() == string.char_count() {
        index
    } else if index < 2 * STRIDE {
        prefix_length(string.as_bytes(), index)
    } else if after < STRIDE {
        string.len() - sequences(string.as_bytes()).rev().take(after).map(<[u8]>::len).sum::<usize>()
    } else {
        look_up(&mut vm().string_indices.lend().0.borrow_mut(), string, index)
    }
}

fn look_up(indices: &mut Vec<Index>, string: Gc<Str>, index: usize) -> usize {
    if let Some(found) = indices.iter().position(|index| index.string.get() == string) {
        indices[..=found].rotate_right(1);
    } else {
        indices.truncate(INDEXED_STRINGS - 1);
        indices.insert(0, Index { string: Root::new(string), offsets: vec![0] });
    }
    let offsets = &mut indices[0].offsets;
    let advance =
        |from: u32, count| from as usize + prefix_length(&string.as_bytes()[from as usize..], count);
    while offsets.len() <= index / STRIDE {
        offsets.push(advance(offsets[offsets.len() - 1], STRIDE) as u32);
    }
    advance(offsets[index / STRIDE], index % STRIDE)
}
