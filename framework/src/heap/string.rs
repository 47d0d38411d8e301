//! Immutable byte strings that know their hash and their number of code points.

use std::cell::Cell;
use std::fmt;
use std::hash::BuildHasher;

use super::header::{self, HEADER_SIZE, TypeInfo, flag};
use super::items::{self, Certain, Fallible, Policy};
use super::{Gc, Object, OutOfMemory, family};

/// Immutable bytes, usually UTF-8, of less than 4 GB. The encoding is not checked.
#[repr(C)]
pub struct Str {
    length: usize,
    char_count: u32,
    /// Zero until it is first needed.
    hash: Cell<u32>,
}

static INFO: TypeInfo = TypeInfo::LEAF;

// SAFETY: a string has no pointers, and no constructor outside the heap.
unsafe impl Object for Str {
    const NAME: &'static str = "Str";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = true;

    #[inline(always)]
    fn header() -> u64 {
        INFO.header(family::STR)
    }
}

impl Str {
    /// The offset of the first byte from the header.
    pub(crate) const ITEMS: usize = HEADER_SIZE + size_of::<Str>();
    /// The offset from the header of the count of code points, an immutable `u32`.
    pub(crate) const CHAR_COUNT: usize = HEADER_SIZE + std::mem::offset_of!(Str, char_count);

    /// A string with a copy of `bytes`.
    #[inline]
    pub fn new(bytes: &[u8]) -> Gc<Str> {
        let Ok(string) = Str::build::<Certain>(bytes.len(), |target| {
            target.copy_from_slice(bytes);
            count_chars(bytes)
        });
        string
    }

    /// As [`Str::new`], for a length that the guest chose.
    #[inline]
    pub fn try_new(bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
        Str::try_build(bytes.len(), |target| target.copy_from_slice(bytes))
    }

    /// A string of `length` bytes, which `fill` writes in place.
    #[inline]
    pub fn try_build(length: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>, OutOfMemory> {
        Str::build::<Fallible>(length, |target| {
            fill(target);
            count_chars(target)
        })
    }

    /// `fill` gives the number of code points that it wrote.
    #[inline(always)]
    fn build<P: Policy>(length: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> Result<Gc<Str>, P::Error> {
        if length > u32::MAX as usize {
            return Err(P::refuse());
        }
        // SAFETY: this is the layout, and no one else has the handle until the string is complete.
        unsafe {
            let string = items::allocate::<Str, u8, P>(length)?;
            let address = Gc::address(string);
            let chars = fill(std::slice::from_raw_parts_mut((address + Str::ITEMS) as *mut u8, length));
            *((address + Str::CHAR_COUNT) as *mut u32) = chars as u32;
            Ok(string)
        }
    }

    #[inline(always)]
    fn join<P: Policy>(&self, other: &Str) -> Result<Gc<Str>, P::Error> {
        Str::build::<P>(self.length + other.length, |target| {
            let (left, right) = target.split_at_mut(self.length);
            left.copy_from_slice(self.as_bytes());
            right.copy_from_slice(other.as_bytes());
            self.char_count() + other.char_count()
        })
    }

    /// As [`Str::concat`], for lengths that the guest chose.
    pub fn try_concat(&self, other: Gc<Str>) -> Result<Gc<Str>, OutOfMemory> {
        self.join::<Fallible>(&other)
    }

    /// The number of bytes.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are no bytes.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The byte at `index`. Panics if there is none.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn byte(&self, index: usize) -> u8 {
        self.as_bytes()[index]
    }

    /// The number of code points: of bytes that do not continue a UTF-8 sequence.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn char_count(&self) -> usize {
        self.char_count as usize
    }

    /// A 32-bit hash of the bytes, the same in every run.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn hash(&self) -> u64 {
        u64::from(match self.hash.get() {
            0 => self.compute_hash(),
            hash => hash,
        })
    }

    fn compute_hash(&self) -> u32 {
        self.hash.set(Str::hash_of(self.as_bytes()) as u32);
        self.hash.get()
    }

    /// What [`Str::hash`] gives for a string of these bytes.
    #[inline]
    pub fn hash_of(bytes: &[u8]) -> u64 {
        let hash = foldhash::quality::FixedState::default().hash_one(bytes);
        u64::from((hash as u32).max(1))
    }

    /// The bytes. The slice keeps them alive.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        let first = std::ptr::from_ref(self) as usize + size_of::<Str>();
        // SAFETY: the bytes follow the struct, and are never written again.
        unsafe { std::slice::from_raw_parts(first as *const u8, self.length) }
    }

    /// Whether this is the string that [`intern`](super::intern) gives for its bytes.
    #[inline(always)]
    pub(crate) fn is_interned(&self) -> bool {
        // SAFETY: a string is an object.
        unsafe { header::flags(Gc::address(Gc::of(self))) & flag::INTERNED != 0 }
    }
}

#[tracewright_macros::traced]
impl Str {
    /// This string followed by `other`.
    #[elidable]
    pub fn concat(&self, other: Gc<Str>) -> Gc<Str> {
        let Ok(string) = self.join::<Certain>(&other);
        string
    }

    /// Whether the two have the same bytes.
    #[elidable]
    #[inline]
    pub fn equals(&self, other: Gc<Str>) -> bool {
        Gc::of(self) == other || self.as_bytes() == other.as_bytes()
    }

    /// The interned string with the same bytes, which becomes this one if there is none yet.
    #[elidable]
    #[inline]
    pub fn interned(&self) -> Gc<Str> {
        if self.is_interned() { Gc::of(self) } else { super::intern::adopt(Gc::of(self)) }
    }
}

#[inline]
fn count_chars(bytes: &[u8]) -> usize {
    if bytes.is_ascii() { bytes.len() } else { bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() }
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(self.as_bytes()))
    }
}

impl fmt::Display for Gc<Str> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}
