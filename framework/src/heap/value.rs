//! The one-word guest value. Its tags are those of `tracewright_jit::runtime::value`.

use std::fmt;
use std::marker::PhantomData;

use tracewright_jit::ir::Repr;
use tracewright_jit::runtime::{object, value as tags};

use super::header::TypeInfo;
use super::native::InHeapMarker;
use super::safepoints::check_alive;
use super::size_class::class_of;
use super::trace::Item;
use super::{Gc, Marker, Object, Storable, Trace, allocator, header};

/// The numbers that [`Value::family`] gives for what the framework defines.
pub mod family {
    use tracewright_jit::runtime::value;

    /// [`Value::EMPTY`](super::Value::EMPTY).
    pub const EMPTY: u8 = value::EMPTY as u8;
    /// Any 64-bit integer.
    pub const INT: u8 = value::INT as u8;
    /// Any float.
    pub const FLOAT: u8 = value::FLOAT as u8;
    /// Any [`Value::special`](super::Value::special).
    pub const SPECIAL: u8 = value::SPECIAL as u8;
    /// A [`Str`](crate::Str).
    pub const STR: u8 = 4;
    /// A [`Frozen<Value>`](crate::Frozen).
    pub const FROZEN_VALUES: u8 = 5;
    /// A [`Frozen<u8>`](crate::Frozen).
    pub const FROZEN_BYTES: u8 = 6;
    /// Any object whose type names no family.
    pub const OBJECT: u8 = 7;
    /// The lowest number that `#[object(family = ...)]` may give.
    pub const FIRST_FREE: u8 = 8;
    /// A [`BigInt`](crate::parts::integer::BigInt). A VM that uses those gives this number to no type of its own.
    #[cfg(feature = "integers")]
    pub const BIG_INT: u8 = u8::MAX;
}

/// An integer, a float, a special constant, an object or nothing. `==` compares the bits, so two boxed
/// numbers may differ although they are equal. A guest's test of identity is [`Value::is_identical`].
///
/// ```
/// use tracewright::{Str, Value, intern};
///
/// const NIL: Value = Value::special(0);
///
/// fn describe(value: Value) -> String {
///     match value {
///         NIL => "nil".to_owned(),
///         _ if let Some(number) = value.as_int() => number.to_string(),
///         _ if let Some(text) = value.downcast::<Str>() => text.to_string(),
///         _ => "something else".to_owned(),
///     }
/// }
/// assert_eq!([NIL, Value::int(7), Value::object(intern("hi"))].map(describe), ["nil", "7", "hi"]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(transparent)]
pub struct Value(u64, InHeapMarker);

/// A NaN that [`Value::distinct_float`] has made. It is a float to [`Value::as_float`] and [`Value::family`], but an
/// object to the optimiser, which never shares, drops or remakes it as it does a box.
#[repr(C)]
pub struct DistinctNan {
    number: f64,
}

static DISTINCT_NAN: TypeInfo = TypeInfo::LEAF;

// SAFETY: it has the layout of a box, with no pointers, and only `Value::new_nan` makes one.
unsafe impl Object for DistinctNan {
    const NAME: &'static str = "DistinctNan";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = true;

    #[inline(always)]
    fn header() -> u64 {
        DISTINCT_NAN.header(family::FLOAT)
    }
}

impl Value {
    /// No value: what new slots and arrays hold.
    pub const EMPTY: Value = Value(0, PhantomData);

    /// The language's `n`th constant, such as its null or true.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub const fn special(n: u32) -> Value {
        Value((n as u64) << 3 | 4, PhantomData)
    }

    /// An integer. One that needs all 64 bits is boxed.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn int(number: i64) -> Value {
        match tags::tag_int(number) {
            Some(word) => Value(word, PhantomData),
            None => Value::boxed(tags::INT.into(), number as u64),
        }
    }

    /// A float. One of a very large or very small magnitude is boxed.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn float(number: f64) -> Value {
        match tags::tag_float(number) {
            Some(word) => Value(word, PhantomData),
            None => Value::boxed(tags::FLOAT.into(), number.to_bits()),
        }
    }

    /// An object.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn object<T: Object>(object: Gc<T>) -> Value {
        Value(object.to_word(), PhantomData)
    }

    /// The integer, if this is one.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn as_int(self) -> Option<i64> {
        if self.0 & 1 == 1 { Some(self.0 as i64 >> 1) } else { self.unbox(tags::INT).map(|bits| bits as i64) }
    }

    /// The float, if this is one.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn as_float(self) -> Option<f64> {
        if self.0 & 3 == 2 {
            Some(tags::untag_float(self.0))
        } else if let Some(nan) = self.downcast::<DistinctNan>() {
            std::hint::cold_path();
            Some(nan.number)
        } else {
            self.unbox(tags::FLOAT).map(f64::from_bits)
        }
    }

    /// The object, if this is a `T`. Of generic types, only arrays of `Value`, `i64`, `f64` and `u8` can be
    /// told apart:
    ///
    /// ```compile_fail,E0080
    /// use tracewright::{Array, Gc, Str, Value};
    /// Value::EMPTY.downcast::<Array<Gc<Str>>>();
    /// ```
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn downcast<T: Object>(self) -> Option<Gc<T>> {
        // SAFETY: the kind belongs to `T` alone.
        self.is::<T>().then(|| unsafe { Gc::from_word(self.0) })
    }

    /// Whether this is a `T`.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn is<T: Object>(self) -> bool {
        const {
            assert!(
                T::DOWNCASTABLE,
                "of generic types, only arrays of Value, i64, f64 or u8 can be downcast to"
            );
        };
        self.is_object_of_kind(T::kind())
    }

    /// Whether this is [`Value::EMPTY`].
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The bits. Those of an object stay the same for as long as it lives, but a boxed number may be boxed anew.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub const fn identity(self) -> u64 {
        self.0
    }

    /// The number given by `#[object(family = ...)]`, or one of [`family`].
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn family(self) -> u8 {
        if !tags::is_pointer(self.0) {
            // SAFETY: it is no pointer.
            return unsafe { tags::kind(self.0) } as u8;
        }
        // SAFETY: a value that is a pointer points at a live object.
        unsafe {
            check_alive(self.0 as usize);
            match header::family(self.0 as usize) {
                0 => {
                    std::hint::cold_path();
                    header::kind(self.0 as usize) as u8
                }
                family => family,
            }
        }
    }

    #[inline(always)]
    fn is_object_of_kind(self, kind: u32) -> bool {
        // SAFETY: a value that is a pointer points at a live object.
        tags::is_pointer(self.0)
            && unsafe {
                check_alive(self.0 as usize);
                header::kind(self.0 as usize) == kind
            }
    }

    #[cold]
    fn boxed(header: u64, bits: u64) -> Value {
        let address = allocator::allocate_small(header, const { class_of(object::BOX_SIZE) });
        // SAFETY: the new box has room for its payload.
        unsafe { *((address + object::PAYLOAD as usize) as *mut u64) = bits };
        Value(address as u64, PhantomData)
    }

    #[inline(always)]
    fn unbox(self, kind: u32) -> Option<u64> {
        if self.is_object_of_kind(kind) {
            std::hint::cold_path();
            // SAFETY: only boxes have the kind of a number.
            Some(unsafe { *((self.0 as usize + object::PAYLOAD as usize) as *const u64) })
        } else {
            None
        }
    }
}

#[tracewright_macros::traced]
impl Value {
    /// As [`Value::float`], for a language in which each NaN has an identity of its own: a NaN is a new
    /// [`DistinctNan`]. In a trace it costs one guard for each run of arithmetic.
    #[inline(always)]
    #[allow(clippy::eq_op, reason = "this is the form of the test that the optimiser merges")]
    pub fn distinct_float(number: f64) -> Value {
        if number <= number { Value::float(number) } else { Value::new_nan(number) }
    }

    #[opaque(writes())]
    #[cold]
    fn new_nan(number: f64) -> Value {
        Value::boxed(DistinctNan::header(), number.to_bits())
    }

    /// Whether the two are one object, or numbers of one type with the same bits. Unlike `==`, it gives the same
    /// answer however a number has been boxed. A trace guards the type of `other`, so that should vary least.
    #[inline]
    pub fn is_identical(self, other: Value) -> bool {
        if let Some(number) = other.as_int() {
            self.as_int().is_some_and(|own| own == number)
        } else if !other.is::<DistinctNan>()
            && let Some(number) = other.as_float()
        {
            !self.is::<DistinctNan>() && self.as_float().is_some_and(|own| own.to_bits() == number.to_bits())
        } else {
            self == other
        }
    }

    /// A hash for a [`Table`](crate::Table), which is the same for values that are [identical](Value::is_identical).
    #[elidable]
    #[inline]
    pub fn identity_hash(self) -> u64 {
        let float = self.as_float().filter(|_| !self.is::<DistinctNan>());
        let bits = self.as_int().map(|number| number as u64).or(float.map(f64::to_bits));
        super::hash_key::hash(&bits.unwrap_or(self.identity()).to_ne_bytes())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(number) = self.as_int() {
            return number.fmt(f);
        }
        if let Some(number) = self.as_float() {
            return number.fmt(f);
        }
        match self.family() {
            family::EMPTY => f.write_str("EMPTY"),
            family::SPECIAL => write!(f, "special({})", self.0 >> 3),
            _ => write!(f, "object@{:#x}", self.0),
        }
    }
}

// SAFETY: the word is marked if it is a pointer.
unsafe impl Trace for Value {
    const HAS_POINTERS: bool = true;
    const ITEM: Item = Item::Value;
    const SCALAR_BYTES: usize = size_of::<Self>();
    const REFERENCE_WORDS: Option<u64> = Some(1);

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        marker.word(self.0);
    }
}

// SAFETY: a value is one tagged word, and zero is `EMPTY`.
unsafe impl Storable for Value {
    const REPR: Repr = Repr::Ref;
    const ALLOWS_ZERO: bool = true;

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.0
    }

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Value {
        Value(word, PhantomData)
    }
}
