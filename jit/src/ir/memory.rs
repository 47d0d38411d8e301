//! Descriptions of fields, allocations and called functions.

use super::Type;

/// How a field is stored. Loads extend it to a word and stores truncate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F64,
    /// A pointer or tagged value: a store needs the write barrier.
    Ref,
}

impl Repr {
    pub const fn size(self) -> u32 {
        match self {
            Repr::I8 | Repr::U8 => 1,
            Repr::I16 | Repr::U16 => 2,
            Repr::I32 | Repr::U32 => 4,
            Repr::I64 | Repr::F64 | Repr::Ref => 8,
        }
    }

    pub const fn ty(self) -> Type {
        match self {
            Repr::F64 => Type::Float,
            _ => Type::Word,
        }
    }

    /// The word that a load gives after a store of `bits`.
    pub const fn normalise(self, bits: u64) -> u64 {
        match self {
            Repr::I8 => bits as i8 as u64,
            Repr::U8 => bits as u8 as u64,
            Repr::I16 => bits as i16 as u64,
            Repr::U16 => bits as u16 as u64,
            Repr::I32 => bits as i32 as u64,
            Repr::U32 => bits as u32 as u64,
            Repr::I64 | Repr::F64 | Repr::Ref => bits,
        }
    }
}

/// The identity of a field, or of the items of one type of array. Different aliases never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Alias(pub u64);

/// A field at `offset` from an object's address, or items that start there, `repr.size()` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub alias: Alias,
    pub offset: i32,
    pub repr: Repr,
    /// An immutable field is stored at most once, straight after allocation and before any load.
    pub mutable: bool,
}

/// What `new` and `new_array` make: zeroed memory that starts with `header`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub header: u64,
    /// In bytes, with the header and without any items.
    pub size: u32,
    /// In bytes; 0 unless this is an array.
    pub item_size: u32,
}

impl Shape {
    /// What `guard_kind` finds in such an object.
    pub const fn kind(self) -> u32 {
        self.header as u32
    }
}

/// Words 0 and 1 of a callee's result, which both ABIs return in registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Returned(pub u64, pub u64);

/// A function `extern "C" fn(u64, ...) -> Returned` of at most [`Callee::MAX_ARGS`] words. It leaves any
/// further words of its result in [`crate::Context::results`]. Any callee may allocate, and so collect.
#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    pub name: std::borrow::Cow<'static, str>,
    pub address: usize,
    pub effects: Effects,
}

impl Callee {
    pub const MAX_ARGS: usize = 6;
    /// The most floats that a `call_c` takes, besides its words.
    pub const MAX_FLOATS: usize = 8;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effects {
    /// Equal arguments give equal results: the call may be folded, shared or dropped.
    Elidable,
    /// It may read anything and act on the outside world, but writes only these.
    Writes(Vec<Alias>),
    Anything,
}
