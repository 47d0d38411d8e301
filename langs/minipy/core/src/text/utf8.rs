//! Code points in UTF-8, surrogates included, and where each one starts.

use tracewright::{Gc, Str};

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
    Str::count_chars(bytes)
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

/// Where code point `index` starts, which may be one past the last. Takes amortised constant time.
#[inline]
pub fn offset_of(string: Gc<Str>, index: usize) -> usize {
    string.offset_of_char(index)
}
