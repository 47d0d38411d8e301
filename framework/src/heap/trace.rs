//! The traits that tell the collector where a type keeps its pointers, and how it fits in a word.

use std::cmp::Ordering;

use tracewright_jit::ir::Repr;

use super::Marker;

/// The item types whose arrays have a kind of their own, and so can be found by a downcast.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Item {
    Value,
    I64,
    F64,
    U8,
    Other,
}

/// A type that may be stored in the heap. `#[derive(Traced)]` implements it.
///
/// # Safety
/// `trace` must pass on every pointer in `self`, and must accept zero in place of any of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in the heap",
    note = "use `Gc<Frozen<_>>` or `Gc<Vector<_>>` for a `Vec`, `Gc<Str>` for a `String` and `Mut<_>` for a `Cell`; \
            derive `Clone`, `Copy` and `Traced` for your own types; or keep Rust-owned data that holds no guest \
            value in a `Native<_>` field, which traces cannot read"
)]
pub unsafe trait Trace {
    /// Whether `trace` does anything.
    const HAS_POINTERS: bool;
    #[doc(hidden)]
    const ITEM: Item = Item::Other;
    /// Its size if it is an immutable scalar, whose bytes all count when two are compared, and otherwise zero.
    #[doc(hidden)]
    const SCALAR_BYTES: usize = 0;
    /// A bit for each of its words that always holds a tagged value, a handle or zero, if `trace` reports just those.
    #[doc(hidden)]
    const REFERENCE_WORDS: Option<u64> = if Self::HAS_POINTERS { None } else { Some(0) };

    /// Marks the objects that `self` points to.
    fn trace(&self, marker: &mut Marker);
}

/// Adds the [`Trace::REFERENCE_WORDS`] of a part that is at `offset` to those of the whole.
pub(crate) const fn with_words_at(whole: Option<u64>, offset: usize, part: Option<u64>) -> Option<u64> {
    match (whole, part) {
        (_, Some(0)) => whole,
        (Some(whole), Some(part)) if offset / 8 <= part.leading_zeros() as usize => {
            Some(whole | part << (offset / 8))
        }
        _ => None,
    }
}

/// What the heap needs of a [`Word`](crate::Word). Every `Word` has it, so write that as the bound.
///
/// # Safety
/// The type has the size of `REPR`, which is `Ref` exactly if it has pointers, and `to_word` gives what a load
/// with that representation gives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit in a mutable word",
    note = "use a number, `bool`, `char`, `Value`, `Gc<_>`, `Option<Gc<_>>`, `TracedFn` or a fieldless enum"
)]
pub unsafe trait Storable: Trace + Copy {
    #[doc(hidden)]
    const REPR: Repr;
    /// Whether zeroed memory holds a value of this type.
    #[doc(hidden)]
    const ALLOWS_ZERO: bool = false;

    /// The bits of the value, extended to a word.
    #[doc(hidden)]
    fn to_word(self) -> u64;

    /// The value with these bits.
    ///
    /// # Safety
    /// `word` came from `to_word`, and what it points to is alive.
    #[doc(hidden)]
    unsafe fn from_word(word: u64) -> Self;
}

macro_rules! pointerless {
    ($($type:ty => $item:ident),*) => {$(
        // SAFETY: the type holds no pointer into the heap.
        unsafe impl Trace for $type {
            const HAS_POINTERS: bool = false;
            const ITEM: Item = Item::$item;
            const SCALAR_BYTES: usize = if size_of::<$type>() <= 8 { size_of::<$type>() } else { 0 };

            #[inline(always)]
            fn trace(&self, _: &mut Marker) {}
        }
    )*};
}

pointerless!(i64 => I64, f64 => F64, u8 => U8, i8 => Other, i16 => Other, u16 => Other, i32 => Other);
pointerless!(u32 => Other, u64 => Other, isize => Other, usize => Other, bool => Other, char => Other);
pointerless!(() => Other, Ordering => Other, std::num::TryFromIntError => Other, &'static str => Other);

macro_rules! words {
    ($($type:ty: $repr:ident, |$value:ident| $to:expr, |$word:ident| $from:expr;)*) => {$(
        // SAFETY: the representation has the type's size and sign.
        unsafe impl Storable for $type {
            const REPR: Repr = Repr::$repr;
            const ALLOWS_ZERO: bool = true;

            #[inline(always)]
            fn to_word(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            unsafe fn from_word($word: u64) -> $type {
                $from
            }
        }
    )*};
}

words! {
    i8: I8, |value| value as u64, |word| word as i8;
    u8: U8, |value| value as u64, |word| word as u8;
    i16: I16, |value| value as u64, |word| word as i16;
    u16: U16, |value| value as u64, |word| word as u16;
    i32: I32, |value| value as u64, |word| word as i32;
    u32: U32, |value| value as u64, |word| word as u32;
    i64: I64, |value| value as u64, |word| word as i64;
    u64: I64, |value| value, |word| word;
    isize: I64, |value| value as u64, |word| word as isize;
    usize: I64, |value| value as u64, |word| word as usize;
    f64: F64, |value| value.to_bits(), |word| f64::from_bits(word);
    bool: U8, |value| value as u64, |word| word as u8 != 0;
    char: U32, |value| value as u64, |word| char::from_u32(word as u32).unwrap_or_default();
}

// SAFETY: the payload is traced.
unsafe impl<T: Trace> Trace for Option<T> {
    const HAS_POINTERS: bool = T::HAS_POINTERS;
    // An option that fits in one word with a reference is of a handle, whose niche is zero.
    const REFERENCE_WORDS: Option<u64> =
        if !T::HAS_POINTERS || size_of::<Self>() == 8 { T::REFERENCE_WORDS } else { None };

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        if let Some(value) = self {
            value.trace(marker);
        }
    }
}

// SAFETY: either payload is traced.
unsafe impl<T: Trace, E: Trace> Trace for Result<T, E> {
    const HAS_POINTERS: bool = T::HAS_POINTERS || E::HAS_POINTERS;

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        match self {
            Ok(value) => value.trace(marker),
            Err(error) => error.trace(marker),
        }
    }
}

// SAFETY: every item is traced.
unsafe impl<T: Trace, const N: usize> Trace for [T; N] {
    const HAS_POINTERS: bool = T::HAS_POINTERS;

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        self.iter().for_each(|item| item.trace(marker));
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),+))*) => {$(
        // SAFETY: every part is traced.
        unsafe impl<$($name: Trace),+> Trace for ($($name,)+) {
            const HAS_POINTERS: bool = $($name::HAS_POINTERS)||+;

            #[inline(always)]
            fn trace(&self, marker: &mut Marker) {
                $(self.$index.trace(marker);)+
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

/// The representation of a fieldless enum.
pub const fn unsigned_repr<T>() -> Repr {
    match size_of::<T>() {
        1 => Repr::U8,
        2 => Repr::U16,
        4 => Repr::U32,
        8 => Repr::I64,
        _ => panic!("this enum is wider than a word"),
    }
}

/// The bits of a fieldless enum, extended with zeros.
///
/// # Safety
/// `T` has no padding and is at most a word wide.
#[inline(always)]
pub unsafe fn unsigned_to_word<T: Copy>(value: T) -> u64 {
    const { assert!(cfg!(target_endian = "little") && size_of::<usize>() == 8) };
    let mut word = 0u64;
    // SAFETY: the caller promises that it fits, and leaves no byte uninitialised.
    unsafe { (&raw mut word).cast::<T>().write(value) };
    word
}
