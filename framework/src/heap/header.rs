//! The word that starts every object, and the static description of a type that it leads to.
//!
//! Bytes 0 to 3 are the kind, byte 4 the flags, byte 5 the family, and bytes 6 and 7 a tally for searches of the graph.
//! The kind is the low half of the address of a [`TypeInfo`]; all of those lie in one executable, so within 2 GB
//! of each other.

use tracewright_jit::runtime::{object, value};

use super::{Marker, Storable, Value};

/// The size of a header, and so the offset of an object's Rust struct.
pub(crate) const HEADER_SIZE: usize = 8;
const FAMILY_OFFSET: usize = 5;
const TALLY_OFFSET: usize = 6;
/// A byte whose words fault if followed as pointers, and are absurd as lengths and kinds.
pub(super) const POISON: u8 = 0xD8;

/// The bits of a header's byte of flags.
pub(super) mod flag {
    pub use tracewright_jit::runtime::object::{CARDS, UNLOGGED};
    /// Zero in a young object, and otherwise one of the three [`Colours`](super::Colours).
    pub const COLOUR: u8 = 4 | 8;
    /// The object has an allocation to itself, outside any block.
    pub const LARGE: u8 = 16;
    /// The object is the string that the intern table holds for its bytes.
    pub const INTERNED: u8 = 32;
    /// The object awaits its finaliser.
    pub const WATCHED: u8 = 64;
    /// Finalisers are running or due, and nothing else is known to reach the object.
    pub const DOOMED: u8 = 128;
}

/// What the three colours of old objects mean now. Each major collection rotates them, so that none need be cleared.
#[derive(Clone, Copy)]
pub(super) struct Colours {
    /// The latest major collection has reached the object, or it has been promoted since that began.
    pub black: u8,
    /// It was black before that.
    pub white: u8,
}

impl Colours {
    pub const FIRST: Colours = Colours { black: 4, white: 8 };

    /// The colour that no object has between collections.
    pub fn unused(self) -> u8 {
        self.black ^ self.white
    }

    /// Leaves no object black, even if some are still white.
    pub fn rotate(&mut self) {
        *self = Colours { black: self.unused(), white: self.black };
    }
}

/// The bits of a header's tally.
pub(super) mod tally {
    /// Room for a search to count the pointers to the object, or to note its progress. At other times it is zero.
    pub const COUNT: u16 = 0x7FFF;
    /// The guest has been told that a cycle held this object.
    pub const IS_COUNTED: u16 = 0x8000;
}

/// What the collector knows of a type.
#[doc(hidden)]
pub struct TypeInfo {
    /// Marks what the object at this address points to.
    pub trace: Option<unsafe fn(usize, &mut Marker)>,
    /// If not zero, the object's items are references that start at this offset, counted by its first word.
    pub reference_items: usize,
    /// A bit for each word after the header that holds a reference. If any is set, marking need not call `trace`.
    pub reference_words: u64,
    /// The fields of a struct, for tools.
    pub fields: &'static [FieldInfo],
}

#[doc(hidden)]
pub struct FieldInfo {
    /// As `Type::field`.
    pub name: &'static str,
    /// From the start of the struct.
    pub offset: usize,
    /// As [`Trace::SCALAR_BYTES`](super::Trace).
    pub scalar_bytes: usize,
    /// As [`Trace::REFERENCE_WORDS`](super::Trace).
    pub reference_words: Option<u64>,
}

static ANCHOR: TypeInfo = TypeInfo::LEAF;

impl TypeInfo {
    pub(crate) const LEAF: TypeInfo =
        TypeInfo { trace: None, reference_items: 0, reference_words: 0, fields: &[] };

    /// The header of a new object of this type.
    #[inline(always)]
    pub fn header(&'static self, family: u8) -> u64 {
        u64::from(std::ptr::from_ref(self) as usize as u32) | u64::from(family) << (8 * FAMILY_OFFSET)
    }

    /// # Safety
    /// `object` is the address of an object.
    #[inline(always)]
    pub(super) unsafe fn of(object: usize) -> &'static TypeInfo {
        // SAFETY: the caller promises an object.
        let kind = unsafe { kind(object) };
        if kind <= value::SPECIAL {
            return &ANCHOR;
        }
        let anchor = &raw const ANCHOR as usize;
        let distance = kind.wrapping_sub(anchor as u32) as i32;
        // SAFETY: `header` made the kind from a static's address, whose upper half the anchor restores.
        unsafe { &*(anchor.wrapping_add_signed(distance as isize) as *const TypeInfo) }
    }
}

/// # Safety
/// `object` is the address of an object.
#[inline(always)]
pub(super) unsafe fn kind(object: usize) -> u32 {
    // SAFETY: every object starts with its kind.
    unsafe { *(object as *const u32) }
}

/// The fields of an object, unless it is an array, a string or a box.
///
/// # Safety
/// `object` is the address of an object.
pub(crate) unsafe fn fields(object: usize) -> &'static [FieldInfo] {
    // SAFETY: the caller promises an object.
    unsafe { TypeInfo::of(object) }.fields
}

/// The name of the field at `offset` from an object's header, as `Type::field`, unless it is an array.
///
/// # Safety
/// `object` is the address of an object.
pub(crate) unsafe fn field_name(object: usize, offset: usize) -> Option<&'static str> {
    // SAFETY: the caller promises an object.
    let before = unsafe { fields(object) }.iter().filter(|field| HEADER_SIZE + field.offset <= offset);
    before.max_by_key(|field| field.offset).map(|field| field.name)
}

/// Whether there is poison, or nothing, where an object's header was.
///
/// # Safety
/// `object` was the address of an object, and is still mapped.
#[inline(always)]
pub(super) unsafe fn is_freed(object: usize) -> bool {
    // SAFETY: the caller promises the memory.
    let header = unsafe { *(object as *const u64) };
    header == 0 || header == u64::from_ne_bytes([POISON; 8])
}

/// The family in an object's header, which is zero in a box.
///
/// # Safety
/// `object` is the address of an object.
#[inline(always)]
pub(super) unsafe fn family(object: usize) -> u8 {
    // SAFETY: the byte is in the header.
    unsafe { *((object + FAMILY_OFFSET) as *const u8) }
}

/// # Safety
/// `object` is the address of an object.
#[inline(always)]
pub(super) unsafe fn flags(object: usize) -> u8 {
    // SAFETY: the byte is in the header.
    unsafe { *((object + object::FLAGS as usize) as *const u8) }
}

/// # Safety
/// `object` is the address of an object, and `flags` are true of it.
#[inline(always)]
pub(super) unsafe fn set_flags(object: usize, flags: u8) {
    // SAFETY: the byte is in the header, which no Rust reference covers.
    unsafe { *((object + object::FLAGS as usize) as *mut u8) = flags }
}

/// # Safety
/// `object` is the address of an object.
#[inline(always)]
pub(super) unsafe fn colour(object: usize) -> u8 {
    // SAFETY: the caller promises an object.
    unsafe { flags(object) & flag::COLOUR }
}

/// Where an object keeps its [`tally`](mod@tally).
#[inline(always)]
pub(super) fn tally(object: usize) -> *mut u16 {
    (object + TALLY_OFFSET) as *mut u16
}

/// # Safety
/// `object` is the address of an object.
#[inline(always)]
pub(super) unsafe fn as_value(object: usize) -> Value {
    // SAFETY: any object's address is a value.
    unsafe { Value::from_word(object as u64) }
}
