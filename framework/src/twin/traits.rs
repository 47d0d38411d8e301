//! The types that traced code may use, and how they are flattened into words.

use std::array::from_fn;
use std::cmp::Ordering;
use std::num::TryFromIntError;

use tracewright_jit::ir::{Opcode, Repr, Type};

use super::{CONST, Comparable, Recorder, Scalar, Shadow, Test};
use crate::frame::Slots;
use crate::heap::{Gc, Storable, Trace, Value};

pub const fn longest(mut lengths: &[usize]) -> usize {
    let mut longest = 0;
    while let [first, rest @ ..] = lengths {
        longest = if *first > longest { *first } else { longest };
        lengths = rest;
    }
    longest
}

/// Nothing implements this. It words the error for [`WithoutHint`].
#[diagnostic::on_unimplemented(
    message = "traced code calls this function, so it needs a hint",
    label = "this has no hint",
    note = "mark it #[traced] to inline it, #[elidable] if its result depends on its arguments alone, or else #[opaque]",
    note = "if it is not yours, call it from a function that is #[elidable] or #[opaque]"
)]
pub trait HasHint {
    type Twin;
}

/// A free function's hint declares a type that holds its twin. A call finds this one if there is no other.
pub type WithoutHint = Callee<<fn() as HasHint>::Twin>;

pub struct Callee<F>(F);

impl<F> Callee<F> {
    /// Its type is the one that rustc has failed to find, so no more is said of the call.
    #[allow(non_upper_case_globals)]
    pub const needs_traced_elidable_or_opaque: F = unreachable!();
}

/// What a local of traced code may be: a [`Traced`] value, or a shared reference.
#[diagnostic::on_unimplemented(
    message = "traced code cannot hold a `{Self}`",
    note = "derive `Clone`, `Copy` and `Traced` for your own types; values that need `Drop` or `Deref`, and \
            `&mut` other than a parameter, belong in an #[opaque] function"
)]
pub trait Local: Copy {
    /// What a pattern that names this constant asks.
    fn test(self) -> Test {
        Test::Whole
    }
}

/// What a struct pattern may be matched against: anything that does not lead into the heap.
#[diagnostic::on_unimplemented(
    message = "a pattern cannot be traced into a `{Self}`",
    note = "read the fields of an object one by one, as `object.field`"
)]
pub trait Destructure {}

#[diagnostic::do_not_recommend]
impl<T: Destructure> Destructure for &T {}
impl Destructure for &str {}
impl Destructure for TryFromIntError {}
impl<T: Destructure> Destructure for Option<T> {}
impl<T: Destructure, E: Destructure> Destructure for Result<T, E> {}

/// What traced code may refer to: a [`Traced`] value, an object, or a field of one.
///
/// # Safety
/// `load` and `initialise` must record exactly the memory of `self`.
#[diagnostic::on_unimplemented(
    message = "traced code cannot use a `{Self}`",
    note = "derive `Traced` or `Object` for your own types, and use Rust-owned data in an #[opaque] function"
)]
pub unsafe trait Held {
    /// What stands for a reference in a residual call.
    type Carrier: Traced;
    /// Whether compiled code can store it in a new object.
    const STORABLE: bool = true;
    /// Whether `load` must be called even in a constant object.
    const IS_PART: bool = false;

    fn carry(&self) -> Self::Carrier;
    fn uncarry(carrier: &Self::Carrier) -> &Self;
    /// The shadow of this immutable field of `owner`.
    fn load(&self, owner: Shadow, recorder: &mut Recorder) -> Shadow;
    /// Records the stores that make this field of a new object, whose plain value had `shadow`.
    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder);
}

/// A `Copy` type that traced code may pass around. Implement it with `#[derive(Traced)]`.
///
/// The variant of an enum is always a constant in a trace: loading one, or getting one back from an opaque
/// function, guards it.
///
/// # Safety
/// Only the derive knows the contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass through a trace",
    note = "use numbers, `Value`, `Gc`, tuples, `Option`, `Result`, or a type that derives `Clone`, `Copy` and \
            `Traced`; keep anything else inside an #[opaque] function",
    note = "for text, take a `&str` or a `Gc<Str>`, and give a `Gc<Str>`"
)]
pub unsafe trait Traced: Local + Held + Destructure + Trace {
    #[doc(hidden)]
    const WORDS: usize;
    /// A bit for each word that names a frame's position.
    #[doc(hidden)]
    const GREEN: u64 = 0;
    /// How many `Slots` it holds.
    #[doc(hidden)]
    const SLOTS: usize = 0;
    #[doc(hidden)]
    const HOLDS_ARGS: bool = false;
    /// How it is stored, if it is one word in memory too.
    #[doc(hidden)]
    const STORED_AS: Option<Repr> = None;
    /// Whether it is a pointer, so that an `Option` of it is one word.
    #[doc(hidden)]
    const NEVER_ZERO: bool = false;

    /// The `Slots` among its fields, if it is a struct.
    #[doc(hidden)]
    #[inline(always)]
    fn slots_field(self) -> Option<Slots> {
        None
    }

    #[doc(hidden)]
    fn write(self, words: &mut [u64]);
    /// # Safety
    /// The words came from `write`, and what they point to is alive.
    #[doc(hidden)]
    unsafe fn read(words: &[u64]) -> Self;
    /// Gives the shadow of each word that is no constant.
    #[doc(hidden)]
    fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder);
    /// Gives the shadow of the whole, and guards its tags.
    #[doc(hidden)]
    fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow;
}

/// A type that one load or store moves: what `Mut`, `Quasi`, `Array` and `Buffer` hold.
///
/// Use it as a bound only. `#[derive(Traced)]` implements it for an enum without fields.
pub trait Word: Storable + Traced {}

impl<T: Storable + Traced> Word for T {}

#[doc(hidden)]
#[macro_export]
macro_rules! __carried_by_value {
    () => {
        type Carrier = Self;

        fn carry(&self) -> Self {
            *self
        }

        fn uncarry(carrier: &Self) -> &Self {
            carrier
        }
    };
}

/// For a type whose layout Rust does not tell: its object is promoted, and cannot be made by compiled code.
#[doc(hidden)]
#[macro_export]
macro_rules! __layout_unknown {
    () => {
        const STORABLE: bool = false;

        fn load(
            &self,
            owner: $crate::__twin::Shadow,
            recorder: &mut $crate::__twin::Recorder,
        ) -> $crate::__twin::Shadow {
            recorder.fix(owner);
            $crate::__twin::CONST
        }

        fn initialise(
            &self,
            _: $crate::__twin::Shadow,
            _: $crate::__twin::Shadow,
            _: &mut $crate::__twin::Recorder,
        ) {
        }
    };
}

/// Implements the traits for a [`Word`]. With `fixed`, the word is guarded wherever it enters a trace.
#[doc(hidden)]
#[macro_export]
macro_rules! __traced_word {
    ([$($parameters:tt)*] $type:ty, fixed: $fixed:expr, never_zero: $never_zero:expr) => {
        impl<$($parameters)*> $crate::__twin::Local for $type {
            fn test(self) -> $crate::__twin::Test {
                match <Self as $crate::__twin::Storable>::REPR {
                    // The two zeros match each other, though their bits differ.
                    $crate::__twin::Repr::F64 => $crate::__twin::Test::Whole,
                    _ => $crate::__twin::Test::Is($crate::__twin::Storable::to_word(self)),
                }
            }
        }

        impl<$($parameters)*> $crate::__twin::Destructure for $type {}

        // SAFETY: the value is one word in memory, as `Word` promises.
        unsafe impl<$($parameters)*> $crate::__twin::Held for $type {
            $crate::__carried_by_value!();

            fn load(&self, owner: $crate::__twin::Shadow, recorder: &mut $crate::__twin::Recorder) -> $crate::__twin::Shadow {
                $crate::__twin::load_word(self, owner, recorder)
            }

            fn initialise(&self, owner: $crate::__twin::Shadow, shadow: $crate::__twin::Shadow, recorder: &mut $crate::__twin::Recorder) {
                $crate::__twin::initialise_word(self, false, owner, shadow, recorder)
            }
        }

        // SAFETY: the word and the value are the same.
        unsafe impl<$($parameters)*> $crate::Traced for $type {
            const WORDS: usize = 1;
            const STORED_AS: Option<$crate::__twin::Repr> = Some(<Self as $crate::__twin::Storable>::REPR);
            const NEVER_ZERO: bool = $never_zero;

            #[inline(always)]
            fn write(self, words: &mut [u64]) {
                words[0] = $crate::__twin::Storable::to_word(self);
            }

            #[inline(always)]
            unsafe fn read(words: &[u64]) -> Self {
                // SAFETY: the caller promises a word from `write`.
                unsafe { $crate::__twin::Storable::from_word(words[0]) }
            }

            #[inline]
            fn lower(self, shadow: $crate::__twin::Shadow, words: &mut [$crate::__twin::Shadow], _: &mut $crate::__twin::Recorder) {
                words[0] = shadow;
            }

            #[inline]
            fn lift(self, words: &[$crate::__twin::Shadow], recorder: &mut $crate::__twin::Recorder) -> $crate::__twin::Shadow {
                if $fixed {
                    recorder.fix(words[0]);
                    return $crate::__twin::CONST;
                }
                words[0]
            }
        }
    };
}

/// An enum without fields is the bytes that it has in memory.
#[doc(hidden)]
#[macro_export]
macro_rules! __fieldless_enum {
    ($type:ty) => {

        $crate::__fieldless_enum!(@word $type);

        // SAFETY: it has no fields.
        unsafe impl $crate::__twin::Trace for $type {
            const HAS_POINTERS: bool = false;

            fn trace(&self, _: &mut $crate::__twin::Marker) {}
        }
    };
    (@word $type:ty) => {
        // SAFETY: a tag has no padding, and the host is little-endian.
        unsafe impl $crate::__twin::Storable for $type {
            const REPR: $crate::__twin::Repr = match size_of::<Self>() {
                0 | 1 => $crate::__twin::Repr::U8,
                2 => $crate::__twin::Repr::U16,
                4 => $crate::__twin::Repr::U32,
                _ => $crate::__twin::Repr::I64,
            };

            #[inline(always)]
            fn to_word(self) -> u64 {
                let mut word = 0u64;
                // SAFETY: a tag fits in a word.
                unsafe { (&raw mut word).cast::<Self>().write(self) };
                word
            }

            #[inline(always)]
            unsafe fn from_word(word: u64) -> Self {
                // SAFETY: the caller promises a word from `to_word`.
                unsafe { (&raw const word).cast::<Self>().read() }
            }
        }

        $crate::__traced_word!([] $type, fixed: true, never_zero: false);

        impl $crate::__twin::Scalar for $type {}
        impl $crate::__twin::Comparable for $type {}
    };
}

__fieldless_enum!(@word Ordering);

macro_rules! numbers {
    ($($type:ty: $signed:expr),*) => {$(
        __traced_word!([] $type, fixed: false, never_zero: false);

        impl Scalar for $type {
            const SIGNED: bool = $signed;
        }

        impl Comparable for $type {}
        impl super::Primitive for $type {}
    )*};
}

numbers!(i8: true, i16: true, i32: true, i64: true, isize: true, f64: true);
numbers!(u8: false, u16: false, u32: false, u64: false, usize: false, bool: false, char: false);
__traced_word!([] Value, fixed: false, never_zero: false);
__traced_word!([T] Gc<T>, fixed: false, never_zero: true);

impl Comparable for Value {}
impl<T> Comparable for Gc<T> {}

impl<T: Held> Local for &T {}

macro_rules! constants {
    ($($type:ty: $count:literal, |$value:pat_param| $write:expr, |$words:pat_param| $read:expr;)*) => {$(
        impl Local for $type {}

        // SAFETY: it is never stored, and only loaded from constants.
        unsafe impl Held for $type {
            __carried_by_value!();
            __layout_unknown!();
        }

        // SAFETY: every word is guarded.
        unsafe impl Traced for $type {
            const WORDS: usize = $count;

            fn write(self, words: &mut [u64]) {
                let $value = self;
                words[..$count].copy_from_slice(&$write);
            }

            unsafe fn read($words: &[u64]) -> Self {
                $read
            }

            fn lower(self, _: Shadow, _: &mut [Shadow], _: &mut Recorder) {}

            fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow {
                words[..$count].iter().for_each(|&word| recorder.fix(word));
                CONST
            }
        }
    )*};
}

constants! {
    &'static str: 2, |text| [text.as_ptr() as u64, text.len() as u64],
    // SAFETY: these are the parts of a static string.
    |words| unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(words[0] as *const u8, words[1] as usize)) };
    TryFromIntError: 0, |_| [], |_| u8::try_from(-1).expect_err("-1 is no byte");
}

impl<T: Local> Local for Option<T> {}

// SAFETY: an option of a pointer is that pointer or zero. Any other is treated as of unknown layout.
unsafe impl<T: Traced> Held for Option<T> {
    __carried_by_value!();
    const STORABLE: bool = T::NEVER_ZERO;

    fn load(&self, owner: Shadow, recorder: &mut Recorder) -> Shadow {
        if T::NEVER_ZERO {
            return super::load_word(self, owner, recorder);
        }
        recorder.fix(owner);
        CONST
    }

    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
        super::initialise_word(self, false, owner, shadow, recorder);
    }
}

// SAFETY: the payload comes first, and then a tag unless zero can stand for `None`.
unsafe impl<T: Traced> Traced for Option<T> {
    const WORDS: usize = T::WORDS + !T::NEVER_ZERO as usize;
    const SLOTS: usize = T::SLOTS;
    const HOLDS_ARGS: bool = T::HOLDS_ARGS;
    const STORED_AS: Option<Repr> = if T::NEVER_ZERO { T::STORED_AS } else { None };

    #[inline]
    fn write(self, words: &mut [u64]) {
        words[Self::WORDS - 1] = self.is_some().into();
        if let Some(value) = self {
            value.write(words);
        }
    }

    #[inline]
    unsafe fn read(words: &[u64]) -> Self {
        // SAFETY: the payload was written.
        (words[Self::WORDS - 1] != 0).then(|| unsafe { T::read(words) })
    }

    fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        if let Some(value) = self {
            value.lower(recorder.part(shadow, 0), words, recorder);
        }
    }

    fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow {
        guard_tag(words[Self::WORDS - 1], recorder);
        let payload = self.map_or(CONST, |value| value.lift(words, recorder));
        recorder.aggregate(&[0], &[payload])
    }
}

fn guard_tag(tag: Shadow, recorder: &mut Recorder) {
    if let Some(tag) = tag.op().filter(|_| recorder.is_recording()) {
        let tag = recorder.convert(tag, Type::Word);
        recorder.decide(Opcode::Eq, tag, 0);
    }
}

impl<T: Local, E: Local> Local for Result<T, E> {}

// SAFETY: it is never stored, and only loaded from constants.
unsafe impl<T: Traced, E: Traced> Held for Result<T, E> {
    __carried_by_value!();
    __layout_unknown!();
}

// SAFETY: either payload comes first, and then the tag.
unsafe impl<T: Traced, E: Traced> Traced for Result<T, E> {
    const WORDS: usize = longest(&[T::WORDS, E::WORDS]) + 1;
    const SLOTS: usize = T::SLOTS + E::SLOTS;
    const HOLDS_ARGS: bool = T::HOLDS_ARGS || E::HOLDS_ARGS;

    #[inline]
    fn write(self, words: &mut [u64]) {
        words[Self::WORDS - 1] = self.is_err().into();
        match self {
            Ok(value) => value.write(words),
            Err(error) => error.write(words),
        }
    }

    #[inline]
    unsafe fn read(words: &[u64]) -> Self {
        // SAFETY: the tag tells which payload was written.
        unsafe { if words[Self::WORDS - 1] == 0 { Ok(T::read(words)) } else { Err(E::read(words)) } }
    }

    fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        match self {
            Ok(value) => value.lower(recorder.part(shadow, 0), words, recorder),
            Err(error) => error.lower(recorder.part(shadow, 0), words, recorder),
        }
    }

    fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow {
        guard_tag(words[Self::WORDS - 1], recorder);
        let payload = match self {
            Ok(value) => value.lift(words, recorder),
            Err(error) => error.lift(words, recorder),
        };
        recorder.aggregate(&[0], &[payload])
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Local),*> Local for ($($name,)*) {}
        impl<$($name: Destructure),*> Destructure for ($($name,)*) {}

        // SAFETY: each item records its own memory.
        #[allow(unused_variables)]
        unsafe impl<$($name: Traced),*> Held for ($($name,)*) {
            __carried_by_value!();
            const STORABLE: bool = true $(&& $name::STORABLE)*;

            fn load(&self, owner: Shadow, recorder: &mut Recorder) -> Shadow {
                let parts = [$(self.$index.load(owner, recorder)),*];
                recorder.aggregate(&[$($index),*], &parts)
            }

            fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
                $(self.$index.initialise(owner, recorder.part(shadow, $index), recorder);)*
            }
        }

        // SAFETY: the items' words are in order.
        #[allow(unused_variables, unused_mut, unused_assignments, clippy::unused_unit)]
        unsafe impl<$($name: Traced),*> Traced for ($($name,)*) {
            const WORDS: usize = 0 $(+ $name::WORDS)*;
            const SLOTS: usize = 0 $(+ $name::SLOTS)*;
            const HOLDS_ARGS: bool = false $(|| $name::HOLDS_ARGS)*;

            #[inline]
            fn write(self, words: &mut [u64]) {
                let mut end = 0;
                $(self.$index.write(&mut words[advance(&mut end, $name::WORDS)..]);)*
            }

            #[inline]
            unsafe fn read(words: &[u64]) -> Self {
                let mut end = 0;
                // SAFETY: each item was written there.
                ($(unsafe { $name::read(&words[advance(&mut end, $name::WORDS)..]) },)*)
            }

            fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
                let mut end = 0;
                $(self.$index.lower(recorder.part(shadow, $index), &mut words[advance(&mut end, $name::WORDS)..], recorder);)*
            }

            fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow {
                let mut end = 0;
                let parts = [$(self.$index.lift(&words[advance(&mut end, $name::WORDS)..], recorder)),*];
                recorder.aggregate(&[$($index),*], &parts)
            }
        }
    )*};
}

impl<T: Local, const N: usize> Local for [T; N] {}
impl<T: Destructure, const N: usize> Destructure for [T; N] {}

fn by_position<const N: usize>(parts: [Shadow; N], recorder: &mut Recorder) -> Shadow {
    recorder.aggregate(&from_fn::<_, N, _>(|key| key as u64), &parts)
}

// SAFETY: each item records its own memory.
unsafe impl<T: Traced, const N: usize> Held for [T; N] {
    __carried_by_value!();
    const STORABLE: bool = T::STORABLE;

    fn load(&self, owner: Shadow, recorder: &mut Recorder) -> Shadow {
        by_position(self.each_ref().map(|item| item.load(owner, recorder)), recorder)
    }

    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
        for (key, item) in (0..).zip(self) {
            item.initialise(owner, recorder.part(shadow, key), recorder);
        }
    }
}

// SAFETY: the items' words are in order.
unsafe impl<T: Traced, const N: usize> Traced for [T; N] {
    const WORDS: usize = N * T::WORDS;
    const SLOTS: usize = N * T::SLOTS;
    const HOLDS_ARGS: bool = T::HOLDS_ARGS;

    #[inline]
    fn write(self, words: &mut [u64]) {
        for (index, item) in self.into_iter().enumerate() {
            item.write(&mut words[index * T::WORDS..]);
        }
    }

    #[inline]
    unsafe fn read(words: &[u64]) -> Self {
        // SAFETY: each item was written there.
        from_fn(|index| unsafe { T::read(&words[index * T::WORDS..]) })
    }

    fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        for (index, item) in self.into_iter().enumerate() {
            item.lower(recorder.part(shadow, index as u64), &mut words[index * T::WORDS..], recorder);
        }
    }

    fn lift(self, words: &[Shadow], recorder: &mut Recorder) -> Shadow {
        by_position::<N>(from_fn(|index| self[index].lift(&words[index * T::WORDS..], recorder)), recorder)
    }
}

/// Gives the old value of `end`.
#[inline(always)]
fn advance(end: &mut usize, count: usize) -> usize {
    std::mem::replace(end, *end + count)
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
