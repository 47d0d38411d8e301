//! Immutable byte strings that know their hash and their number of code points.
//!
//! A string's bytes follow it, unless it is *shared*. Then it is a prefix of a [`Store`], which has room to spare and is
//! only ever appended to. A long string becomes shared when it is appended to for the second time in a row, so a loop of
//! `s = s + piece` takes linear time, and each of its sums can be read like any other string.

use std::cell::Cell;
use std::fmt;
use std::mem::offset_of;

use super::char_index::{STRIDE, skip_chars, starts_char};
use super::header::{self, HEADER_SIZE, TypeInfo, flag};
use super::items::{self, Certain, Fallible, Policy};
use super::state::with_heap;
use super::{Gc, Marker, Object, OutOfMemory, family, hash_key};

/// Copying fewer bytes than this is as quick as sharing them.
const LEAST_SHARED: usize = 512;

/// Immutable bytes, usually UTF-8, of less than 4 GB. The encoding is not checked.
#[repr(C)]
pub struct Str {
    length: u32,
    char_count: u32,
    /// Zero until it is first needed.
    hash: Cell<u32>,
    /// Whether the address of a [`Store`] follows, in place of the bytes.
    is_shared: bool,
    /// Whether it was made by appending to a long string, and has not been appended to yet.
    is_sum: Cell<bool>,
}

/// The bytes of shared strings, which follow it.
#[repr(C)]
struct Store {
    capacity: usize,
    used: Cell<usize>,
}

static INFO: TypeInfo = TypeInfo { trace: Some(trace), ..TypeInfo::LEAF };
static STORE_INFO: TypeInfo = TypeInfo::LEAF;

unsafe fn trace(object: usize, marker: &mut Marker) {
    // SAFETY: only strings have this kind.
    if let Some(store) = unsafe { Gc::<Str>::from_address(object) }.store() {
        marker.word(Gc::address(store) as u64);
    }
}

// SAFETY: a store has no pointers, and no constructor outside the heap.
unsafe impl Object for Store {
    const NAME: &'static str = "Store";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = false;

    fn header() -> u64 {
        STORE_INFO.header(family::OBJECT)
    }
}

impl Store {
    #[inline(always)]
    fn first_byte(store: Gc<Store>) -> *mut u8 {
        (Gc::address(store) + HEADER_SIZE + size_of::<Store>()) as *mut u8
    }

    fn append(store: Gc<Store>, bytes: &[u8]) {
        let used = store.used.get();
        assert!(bytes.len() <= store.capacity - used);
        // SAFETY: there is room, and no string includes what is past `used`.
        unsafe { Store::first_byte(store).add(used).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        store.used.set(used + bytes.len());
    }
}

/// Copies between slices of one length, and says whether it has seen that the bytes are ASCII. Most strings are so short that
/// two copies of a fixed size, which may overlap, cost less than a call.
#[inline(always)]
pub(crate) fn copy_bytes(target: &mut [u8], source: &[u8]) -> bool {
    #[inline(always)]
    fn copy_ends<const N: usize>(target: &mut [u8], source: &[u8]) -> bool {
        [0, source.len() - N].into_iter().fold(0, |all, at| {
            let mut word = [0; 8];
            word[..N].copy_from_slice(&source[at..at + N]);
            target[at..at + N].copy_from_slice(&word[..N]);
            all | u64::from_ne_bytes(word)
        }) & u64::from_ne_bytes([0x80; 8])
            == 0
    }
    assert!(target.len() == source.len());
    match source.len() {
        0 => true,
        1 => copy_ends::<1>(target, source),
        2..4 => copy_ends::<2>(target, source),
        4..8 => copy_ends::<4>(target, source),
        8..=16 => copy_ends::<8>(target, source),
        _ => {
            target.copy_from_slice(source);
            false
        }
    }
}

// SAFETY: `trace` reports its one pointer, and it has no constructor outside the heap.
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
    pub(crate) const CHAR_COUNT: usize = HEADER_SIZE + offset_of!(Str, char_count);
    /// The same for the length, a `u32`, and for whether it is shared, a `bool`.
    pub(crate) const LENGTH: usize = HEADER_SIZE + offset_of!(Str, length);
    pub(crate) const IS_SHARED: usize = HEADER_SIZE + offset_of!(Str, is_shared);

    /// A string with a copy of `bytes`.
    pub fn new(bytes: &[u8]) -> Gc<Str> {
        let Ok(string) = Str::copy::<Certain>(bytes);
        string
    }

    /// As [`Str::new`], for a length that the guest chose.
    pub fn try_new(bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
        Str::copy::<Fallible>(bytes)
    }

    #[inline(always)]
    fn copy<P: Policy>(bytes: &[u8]) -> Result<Gc<Str>, P::Error> {
        Str::build::<P>(bytes.len(), |target| {
            if copy_bytes(target, bytes) { bytes.len() } else { Str::count_chars(bytes) }
        })
    }

    /// A string of `length` bytes, which `fill` writes in place.
    #[inline]
    pub fn try_build(length: usize, fill: impl FnOnce(&mut [u8])) -> Result<Gc<Str>, OutOfMemory> {
        Str::build::<Fallible>(length, |target| {
            fill(target);
            Str::count_chars(target)
        })
    }

    /// `fill` gives the number of code points that it wrote.
    #[inline(always)]
    fn build<P: Policy>(length: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> Result<Gc<Str>, P::Error> {
        if length > u32::MAX as usize {
            return Err(P::refuse());
        }
        // SAFETY: this is the layout, as the count's low half is the length on a little-endian host. No one else has the
        // handle until the string is complete.
        unsafe {
            let string = items::allocate::<Str, u8, P>(length)?;
            let address = Gc::address(string);
            let chars = fill(std::slice::from_raw_parts_mut((address + Str::ITEMS) as *mut u8, length));
            *((address + Str::CHAR_COUNT) as *mut u32) = chars as u32;
            Ok(string)
        }
    }

    /// Whether a sum of this string and `more` bytes may share this one's.
    #[inline(always)]
    pub(crate) fn is_worth_sharing(&self, more: usize) -> bool {
        self.len() >= LEAST_SHARED && self.len() >= more
    }

    #[inline(always)]
    fn join<P: Policy>(&self, other: &Str) -> Result<Gc<Str>, P::Error> {
        if self.is_worth_sharing(other.len()) {
            return self.append::<P>(other);
        }
        self.copy_both::<P>(other)
    }

    #[inline(always)]
    fn copy_both<P: Policy>(&self, other: &Str) -> Result<Gc<Str>, P::Error> {
        Str::build::<P>(self.len() + other.len(), |target| {
            let (left, right) = target.split_at_mut(self.len());
            copy_bytes(left, self.as_bytes());
            copy_bytes(right, other.as_bytes());
            self.char_count() + other.char_count()
        })
    }

    #[inline(never)]
    fn append<P: Policy>(&self, other: &Str) -> Result<Gc<Str>, P::Error> {
        let length = self.len() + other.len();
        let store = match self.store() {
            _ if length > u32::MAX as usize => return Err(P::refuse()),
            // Otherwise a longer string uses the bytes that follow this one's.
            Some(store) if store.used.get() == self.len() => {
                if length <= store.capacity {
                    Some(store)
                } else {
                    self.copy_to_store(length + length / 2)
                }
            }
            _ if self.is_sum.take() => self.copy_to_store(length + length / 8),
            _ => None,
        };
        let Some(store) = store else {
            let sum = self.copy_both::<P>(other)?;
            sum.is_sum.set(true);
            return Ok(sum);
        };
        // SAFETY: this is the layout of a shared string, and no one else has the handle until it is complete.
        unsafe {
            let address = Gc::address(items::allocate::<Str, usize, P>(1)?);
            Store::append(store, other.as_bytes());
            ((address + Str::ITEMS) as *mut usize).write(Gc::address(store));
            ((address + HEADER_SIZE) as *mut Str).write(Str {
                length: length as u32,
                char_count: self.char_count + other.char_count,
                hash: Cell::new(0),
                is_shared: true,
                is_sum: Cell::new(false),
            });
            Ok(Gc::from_address(address))
        }
    }

    /// `None` if there is no room, as a string with none to spare may still fit. It never collects, since `concat` must not.
    fn copy_to_store(&self, capacity: usize) -> Option<Gc<Store>> {
        if !super::limit::has_room_for(capacity) {
            return None;
        }
        // SAFETY: this is the layout.
        let Ok(store) = unsafe { items::allocate::<Store, u8, Certain>(capacity) };
        Store::append(store, self.as_bytes());
        Some(store)
    }

    #[inline(always)]
    fn store(&self) -> Option<Gc<Store>> {
        // SAFETY: a store's address follows a shared string, which keeps it alive.
        self.is_shared.then(|| unsafe { Gc::from_address(*(self.payload() as *const usize)) })
    }

    #[inline(always)]
    fn payload(&self) -> *const u8 {
        (std::ptr::from_ref(self) as usize + size_of::<Str>()) as *const u8
    }

    /// As [`Str::concat`], for lengths that the guest chose.
    pub fn try_concat(&self, other: Gc<Str>) -> Result<Gc<Str>, OutOfMemory> {
        self.join::<Fallible>(&other)
    }

    /// The number of bytes.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn len(&self) -> usize {
        self.length as usize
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

    /// The offset of the first byte of a code point, or the length if `index` is past the last. It takes amortised
    /// constant time.
    #[inline]
    pub fn offset_of_char(&self, index: usize) -> usize {
        if self.length == self.char_count { index.min(self.len()) } else { self.find_char(index) }
    }

    fn find_char(&self, index: usize) -> usize {
        let bytes = self.as_bytes();
        match self.char_count().saturating_sub(index) {
            0 => bytes.len(),
            _ if index < 4 * STRIDE => skip_chars(bytes, index),
            after @ ..STRIDE => {
                (0..bytes.len()).rev().filter(|&at| starts_char(bytes[at])).nth(after - 1).unwrap_or(0)
            }
            _ => {
                let owner = self.store().map_or(Gc::address(Gc::of(self)), Gc::address);
                with_heap(|heap| heap.char_indices.offset_of(owner, bytes, index))
            }
        }
    }

    /// A 32-bit hash of the bytes. It differs from one process to the next, unless there is a
    /// [seed](super::set_hash_seed).
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn hash(&self) -> u64 {
        u64::from(match self.hash.get() {
            0 => self.compute_hash(),
            hash => hash,
        })
    }

    #[inline(never)]
    fn compute_hash(&self) -> u32 {
        self.hash.set(Str::hash_of(self.as_bytes()) as u32);
        self.hash.get()
    }

    /// What [`Str::char_count`] gives for a string of these bytes.
    #[inline]
    pub fn count_chars(bytes: &[u8]) -> usize {
        // Sums that fit in a byte let the compiler add a whole vector at a time.
        let count =
            |part: &[u8]| part.iter().map(|&byte| u8::from(starts_char(byte))).fold(0, u8::wrapping_add);
        // The standard test takes the last few dozen bytes one at a time, and most strings have no others.
        let is_ascii = match (bytes.as_chunks::<8>().0, bytes.last_chunk::<8>()) {
            (words, Some(last)) if words.len() < 16 => {
                let all =
                    words.iter().fold(u64::from_ne_bytes(*last), |all, word| all | u64::from_ne_bytes(*word));
                all & u64::from_ne_bytes([0x80; 8]) == 0
            }
            _ => bytes.is_ascii(),
        };
        if is_ascii { bytes.len() } else { bytes.chunks(224).map(count).map(usize::from).sum() }
    }

    /// What [`Str::hash`] gives for a string of these bytes.
    #[inline]
    pub fn hash_of(bytes: &[u8]) -> u64 {
        u64::from((hash_key::hash(bytes) as u32).max(1))
    }

    /// The bytes. The slice keeps them alive.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        let first = match self.store() {
            None => self.payload(),
            Some(store) => {
                std::hint::cold_path();
                Store::first_byte(store)
            }
        };
        // SAFETY: the bytes are there, and are never written again.
        unsafe { std::slice::from_raw_parts(first, self.len()) }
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
    /// This string followed by `other`. Appending to the sum again and again takes amortised time in proportion to the
    /// pieces.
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
