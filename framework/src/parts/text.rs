//! A language's operations on strings, over [`Str`]. They count bytes, and know no encoding.
//!
//! A sum whose first piece is long shares that piece's bytes, so a loop that appends to a string takes linear time and the
//! guest needs no type of builder. Lengths are the guest's choice, so what makes a string can give [`OutOfMemory`]. It is then
//! no [safepoint](crate::heap), unless the VM has called [`collect_before_refusing`](crate::heap::collect_before_refusing).

use std::cmp::Ordering;

use crate::heap::copy_bytes;
use crate::{Args, Frozen, Gc, OutOfMemory, Str, Traced, Value, elidable, opaque, traced};

/// `left` followed by `right`. If one is empty, it is the other.
#[traced]
#[inline]
pub fn concat(left: Gc<Str>, right: Gc<Str>) -> Result<Gc<Str>, OutOfMemory> {
    sum(left, right).ok_or(OutOfMemory)
}

// It is not elidable, as a guest may see a string's identity. An option comes back from a call in a register.
#[opaque(writes())]
fn sum(left: Gc<Str>, right: Gc<Str>) -> Option<Gc<Str>> {
    match (left.is_empty(), right.is_empty()) {
        (_, true) => Some(left),
        (true, _) => Some(right),
        _ => left.try_concat(right).ok(),
    }
}

/// The strings in a run of slots, one after another, for an instruction that joins many. It appends as [`concat()`] does.
///
/// # Panics
/// If one of them is not a [`Str`].
#[opaque(writes())]
pub fn concat_all(pieces: Args) -> Result<Gc<Str>, OutOfMemory> {
    concat_each(pieces.iter().map(|piece: Value| piece.downcast().expect("each piece is a string")))
}

/// As [`concat_all`], for native code. It goes through the pieces twice.
#[inline]
pub fn concat_each(mut pieces: impl Iterator<Item = Gc<Str>> + Clone) -> Result<Gc<Str>, OutOfMemory> {
    let Some(first) = pieces.next() else { return Ok(Str::new(&[])) };
    let rest = pieces.clone().fold(0_usize, |length, piece| length.saturating_add(piece.len()));
    if first.is_worth_sharing(rest) {
        return first.try_concat(build(rest, pieces.map(Bytes))?);
    }
    build(rest.saturating_add(first.len()), std::iter::once(first).chain(pieces).map(Bytes))
}

struct Bytes(Gc<Str>);

impl AsRef<[u8]> for Bytes {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// Any pieces of bytes with `separator` between them, for native code. It goes through them twice, and copies each once.
#[inline]
pub fn join<P: AsRef<[u8]>>(
    pieces: impl Iterator<Item = P> + Clone,
    separator: &[u8],
) -> Result<Gc<Str>, OutOfMemory> {
    let add = |length: usize, piece: P| length.saturating_add(piece.as_ref().len() + separator.len());
    let length = pieces.clone().fold(0, add).saturating_sub(separator.len());
    Str::try_build(length, |mut target| {
        for (index, piece) in pieces.enumerate() {
            put(&mut target, if index == 0 { &[] } else { separator });
            put(&mut target, piece.as_ref());
        }
    })
}

#[inline]
fn build(length: usize, pieces: impl Iterator<Item = Bytes>) -> Result<Gc<Str>, OutOfMemory> {
    Str::try_build(length, |mut target| pieces.for_each(|piece| put(&mut target, piece.as_ref())))
}

/// Writes `piece` at the start of `target`, and moves that on. It is for filling a [`Str::try_build`] with short pieces.
///
/// # Panics
/// If there is no room.
#[inline(always)]
pub fn put(target: &mut &mut [u8], piece: &[u8]) {
    let (head, rest) = std::mem::take(target).split_at_mut(piece.len());
    copy_bytes(head, piece);
    *target = rest;
}

/// `text`, `count` times over.
#[opaque(writes())]
pub fn repeat(text: Gc<Str>, count: usize) -> Result<Gc<Str>, OutOfMemory> {
    Str::try_build(text.len().saturating_mul(count), |target| {
        let mut done = text.len().min(target.len());
        target[..done].copy_from_slice(&text.as_bytes()[..done]);
        while done < target.len() {
            let more = done.min(target.len() - done);
            target.copy_within(..more, done);
            done += more;
        }
    })
}

/// An integer in decimal.
#[opaque(writes())]
pub fn from_int(number: i64) -> Gc<Str> {
    Str::new(itoa::Buffer::new().format(number).as_bytes())
}

/// Whether the two have the same bytes. A trace makes no call if their lengths differ or are one.
#[traced]
#[inline]
pub fn equal(a: Gc<Str>, b: Gc<Str>) -> bool {
    a.len() == b.len() && if a.len() == 1 { a.byte(0) == b.byte(0) } else { a.equals(b) }
}

/// The order of their bytes, which for UTF-8 is that of the code points. A trace makes no call if each has one byte.
#[traced]
#[inline]
pub fn compare(a: Gc<Str>, b: Gc<Str>) -> Ordering {
    sign_of_difference(a, b).cmp(&0)
}

/// As [`compare`], but a number that is negative, zero or positive. A trace guards which [`Ordering`] it gets, so where that
/// varies, `sign_of_difference(a, b) <= 0` makes fewer bridges.
#[traced]
#[inline]
pub fn sign_of_difference(a: Gc<Str>, b: Gc<Str>) -> i64 {
    if a.len() == 1 && b.len() == 1 { a.byte(0) as i64 - b.byte(0) as i64 } else { order(a, b) }
}

#[elidable]
fn order(a: Gc<Str>, b: Gc<Str>) -> i64 {
    a.as_bytes().cmp(b.as_bytes()) as i64
}

/// The interned strings of one byte. With these in its state, a VM indexes strings without a call or an allocation.
#[derive(Clone, Copy, Traced)]
pub struct Characters(Gc<Frozen<Gc<Str>>>);

impl Default for Characters {
    fn default() -> Characters {
        Characters(Frozen::from_fn(256, |byte| Str::new(&[byte as u8]).interned()))
    }
}

#[traced]
impl Characters {
    /// The string of this byte.
    #[inline(always)]
    pub fn get(self, byte: u8) -> Gc<Str> {
        self.0.get(byte as usize)
    }

    /// The bytes of `text` from `start` up to `end`. Bounds beyond the text are cut back, and reversed ones give an empty string.
    #[inline]
    pub fn slice(self, text: Gc<Str>, start: usize, end: usize) -> Result<Gc<Str>, OutOfMemory> {
        if start < text.len() && end == start + 1 {
            Ok(self.get(text.byte(start)))
        } else {
            copy_part(text, start, end).ok_or(OutOfMemory)
        }
    }
}

#[opaque(writes())]
fn copy_part(text: Gc<Str>, start: usize, end: usize) -> Option<Gc<Str>> {
    let part = text.as_bytes().get(start..end.min(text.len())).unwrap_or_default();
    if part.len() == text.len() { Some(text) } else { Str::try_new(part).ok() }
}
