//! Sets of bytes, in a form to compute with and in one to scan with.

use std::ops::{BitAnd, BitOr, Sub};

use crate::engine::haystack::Haystack;

/// Stands for the end of the text, in a set and as the last index of a table.
pub(super) const END: usize = 256;

/// An entry for each byte, and one for [`END`].
pub(super) type ByNext<T> = [T; END + 1];

/// A set of bytes, which may also hold [`END`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ByteSet([u64; 5]);

impl ByteSet {
    pub const EMPTY: ByteSet = ByteSet([0; 5]);
    pub const BYTES: ByteSet = ByteSet([!0, !0, !0, !0, 0]);
    pub const BYTES_AND_END: ByteSet = ByteSet([!0, !0, !0, !0, 1]);
    pub const BEYOND_ASCII: ByteSet = ByteSet([0, 0, !0, !0, 0]);
    /// The bytes of UTF-8 that start no character.
    pub const CONTINUATIONS: ByteSet = ByteSet([0, 0, !0, 0, 0]);

    pub fn of(members: impl IntoIterator<Item = usize>) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        members.into_iter().for_each(|member| set.0[member / 64] |= 1 << (member % 64));
        set
    }

    pub fn has(self, member: usize) -> bool {
        self.0[member / 64] >> (member % 64) & 1 == 1
    }

    pub fn members(mut self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some(64 * word + bit)
        })
    }

    /// The set's bytes, if there are few enough for `memchr`.
    pub fn few_bytes(self) -> Few {
        let mut bytes = (self & ByteSet::BYTES).members().map(|byte| byte as u8);
        match [(); 4].map(|()| bytes.next()) {
            [None, ..] => Few::None,
            [Some(a), None, ..] => Few::One(a),
            [Some(a), Some(b), None, _] => Few::Two(a, b),
            [Some(a), Some(b), Some(c), None] => Few::Three(a, b, c),
            _ => Few::Many,
        }
    }

    pub fn table<const LENGTH: usize>(self) -> [bool; LENGTH] {
        std::array::from_fn(|member| self.has(member))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident |$a:ident, $b:ident| $word:expr;)*) => {$(
        impl $operator for ByteSet {
            type Output = ByteSet;

            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, other: ByteSet) -> ByteSet {
                ByteSet(std::array::from_fn(|nth| {
                    let ($a, $b) = (self.0[nth], other.0[nth]);
                    $word
                }))
            }
        }
    )*};
}

operators! {
    BitOr bitor |a, b| a | b;
    BitAnd bitand |a, b| a & b;
    Sub sub |a, b| a & !b;
}

#[derive(Clone, Copy)]
pub(super) enum Few {
    None,
    One(u8),
    Two(u8, u8),
    Three(u8, u8, u8),
    Many,
}

/// Passes over the bytes of a set.
pub(super) struct Skipper {
    passes: [bool; 256],
    stops: Few,
}

impl Skipper {
    pub fn new(passed: ByteSet) -> Skipper {
        Skipper { passes: passed.table(), stops: (ByteSet::BYTES - passed).few_bytes() }
    }

    #[inline(always)]
    pub fn passes(&self, byte: u8) -> bool {
        self.passes[usize::from(byte)]
    }

    /// The first offset from `at` on whose byte is not in the set, or else `end`.
    #[inline(always)]
    pub fn pass(&self, text: impl Haystack, mut at: usize, end: usize) -> usize {
        // Most runs are empty or short. Where a short one ends is hard to predict, so that is found with no branch.
        for _ in 0..2 {
            if at >= end || !text.byte(at).is_some_and(|byte| self.passes(byte)) {
                return at;
            }
            at += 1;
        }
        if at + 8 <= end {
            let passed =
                text.eight(at).iter().rev().fold(0, |bits, &byte| 2 * bits + u32::from(self.passes(byte)));
            if passed != 0xFF {
                return at + passed.trailing_ones() as usize;
            }
            at += 8;
        }
        self.pass_rest(text, at, end)
    }

    #[inline(never)]
    fn pass_rest(&self, text: impl Haystack, at: usize, end: usize) -> usize {
        match self.stops {
            Few::None => end,
            _ if end - at < 8 => {
                (at..end).find(|&at| !text.byte(at).is_some_and(|byte| self.passes(byte))).unwrap_or(end)
            }
            _ => text.search(at..end, 1, |bytes| self.first_stop(bytes)).unwrap_or(end),
        }
    }

    #[inline]
    fn first_stop(&self, bytes: &[u8]) -> Option<usize> {
        match self.stops {
            Few::None => None,
            Few::One(a) => memchr::memchr(a, bytes),
            Few::Two(a, b) => memchr::memchr2(a, b, bytes),
            Few::Three(a, b, c) => memchr::memchr3(a, b, c, bytes),
            Few::Many => {
                let passes_all =
                    |chunk: &&[u8; 8]| chunk.iter().fold(true, |all, &byte| all & self.passes(byte));
                let passed = 8 * bytes.as_chunks().0.iter().take_while(passes_all).count();
                bytes[passed..].iter().position(|&byte| !self.passes(byte)).map(|rest| passed + rest)
            }
        }
    }
}
