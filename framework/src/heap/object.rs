//! Objects and the handle to one.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Deref;

use tracewright_jit::ir::Repr;

use super::header::{FieldInfo, HEADER_SIZE, TypeInfo};
use super::native::InHeapMarker;
use super::safepoints::check_alive;
use super::size_class::{MAX_SMALL_SIZE, class_of};
use super::trace::with_words_at;
use super::{Marker, Storable, Trace, allocator};

/// A type that lives in the heap, behind a [`Gc`]. Implement it with `#[derive(Object)]`.
///
/// ```
/// use tracewright::{Gc, Mut, Object, Value, new};
///
/// #[derive(Object)]
/// struct Link {
///     id: i64,
///     next: Mut<Option<Gc<Link>>>,
/// }
///
/// let link = new!(Link { id: 1, next: None });
/// link.next.set(Some(link));
/// assert_eq!(Value::object(link).downcast::<Link>().unwrap().id, 1);
/// ```
///
/// An object must fit a size class:
///
/// ```compile_fail,E0080
/// #[derive(tracewright::Object)]
/// struct Page { words: [u64; 1024] }
/// tracewright::new!(Page { words: [0; 1024] });
/// ```
///
/// It cannot implement `Drop`, which could reach dead objects. A [`Native`](super::Native) field's type can.
///
/// ```compile_fail,E0119
/// #[derive(tracewright::Object)]
/// struct File { descriptor: i32 }
/// impl Drop for File { fn drop(&mut self) {} }
/// ```
///
/// # Safety
/// `header` must lead to a description that traces the whole object, and the constants must be true.
pub unsafe trait Object: Sized + 'static {
    /// The type's name, for logs.
    #[doc(hidden)]
    const NAME: &'static str;
    /// Whether the collector must drop it. Compiled code never allocates such an object itself.
    #[doc(hidden)]
    const NEEDS_DROP: bool = std::mem::needs_drop::<Self>();
    /// Whether no value of this type can exist outside the heap.
    #[doc(hidden)]
    const HEAP_ONLY: bool;
    /// Whether its objects, and no others, have the kind that `kind` gives.
    #[doc(hidden)]
    const DOWNCASTABLE: bool;

    /// The first word of a new object.
    #[doc(hidden)]
    fn header() -> u64;

    /// The number that a guard on the type compares.
    #[doc(hidden)]
    #[inline(always)]
    fn kind() -> u32 {
        Self::header() as u32
    }
}

/// A handle to an object. `==` compares identity.
///
/// It keeps its object alive from a local, a slot, another object or a [`Root`](super::Root). In Rust-owned memory
/// such as a `Vec`, it is good until the next [safepoint](crate::heap).
#[repr(transparent)]
pub struct Gc<T> {
    address: NonZeroUsize,
    object: PhantomData<(*const T, InHeapMarker)>,
}

impl<T> Gc<T> {
    /// # Safety
    /// `address` is that of the header of a live `T`.
    #[inline(always)]
    pub(crate) unsafe fn from_address(address: usize) -> Gc<T> {
        // SAFETY: no object is at zero.
        Gc { address: unsafe { NonZeroUsize::new_unchecked(address) }, object: PhantomData }
    }

    /// The address of the object's header. It never changes, so it serves as an identity or a hash.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn address(this: Gc<T>) -> usize {
        this.address.get()
    }
}

impl<T: Object> Gc<T> {
    /// The handle to an object that has a `Mut`, `Quasi` or `Native` field, and so must be in the heap.
    ///
    /// ```compile_fail,E0080
    /// #[derive(tracewright::Object)]
    /// struct Point { x: i64 }
    /// tracewright::Gc::of(&Point { x: 1 });
    /// ```
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn of(object: &T) -> Gc<T> {
        const { assert!(T::HEAP_ONLY, "`Gc::of` needs a type with a `Mut`, `Quasi` or `Native` field") };
        // SAFETY: such a type exists only in the heap, straight after its header.
        unsafe { Gc::from_address(std::ptr::from_ref(object) as usize - HEADER_SIZE) }
    }
}

/// Moves a struct into the heap. This is what `new!` expands to.
#[inline(always)]
pub fn allocate_object<T: Object>(fields: T) -> Gc<T> {
    let class = const {
        assert!(align_of::<T>() <= HEADER_SIZE, "an object's fields may be aligned to 8 bytes at most");
        assert!(HEADER_SIZE + size_of::<T>() <= MAX_SMALL_SIZE, "an object may take 8 KB at most");
        class_of(HEADER_SIZE + size_of::<T>())
    };
    let address = allocator::allocate_small(T::header(), class);
    // SAFETY: the cell is new, aligned and large enough, and nothing can collect before it is filled.
    unsafe {
        ((address + HEADER_SIZE) as *mut T).write(fields);
        if T::NEEDS_DROP {
            allocator::drop_when_dead(address, evict::<T>);
        }
        Gc::from_address(address)
    }
}

unsafe fn evict<T: 'static>(object: usize) -> Box<dyn Any> {
    // SAFETY: the collector calls this once, on a dead `T` whose memory is still intact.
    Box::new(unsafe { ((object + HEADER_SIZE) as *const T).read() })
}

/// How `#[derive(Object)]` describes a struct's fields. It is not `Trace`, as an object is no field.
///
/// # Safety
/// As for [`Trace`].
#[doc(hidden)]
pub unsafe trait Fields: Sized {
    const HAS_POINTERS: bool;
    const FIELDS: &'static [FieldInfo];
    const INFO: TypeInfo = TypeInfo {
        trace: if Self::HAS_POINTERS { Some(trace_object::<Self>) } else { None },
        reference_items: 0,
        reference_words: reference_words_of(Self::FIELDS),
        fields: Self::FIELDS,
    };

    fn trace_fields(&self, marker: &mut Marker);
}

/// Zero unless every field's references can be described so.
const fn reference_words_of(mut fields: &[FieldInfo]) -> u64 {
    let mut words = Some(0);
    while let [field, rest @ ..] = fields {
        (words, fields) = (with_words_at(words, field.offset, field.reference_words), rest);
    }
    match words {
        Some(words) => words,
        None => 0,
    }
}

unsafe fn trace_object<T: Fields>(object: usize, marker: &mut Marker) {
    // SAFETY: the marker found this function through the header of a `T`.
    unsafe { &*((object + HEADER_SIZE) as *const T) }.trace_fields(marker);
}

/// Clashes with a `Drop` of the author's, which could reach dead objects. `Native` fields are dropped.
pub trait ObjectsMustNotImplementDrop {}

#[expect(drop_bounds, reason = "only a hand-written `Drop` is to be refused")]
impl<T: Drop> ObjectsMustNotImplementDrop for T {}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the object is alive while the handle or a pointer into it is on the stack, and never moves.
        unsafe {
            check_alive(self.address.get());
            &*((self.address.get() + HEADER_SIZE) as *const T)
        }
    }
}

impl<T> Clone for Gc<T> {
    #[inline(always)]
    fn clone(&self) -> Gc<T> {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Gc<T>) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for Gc<T> {}

impl<T> Hash for Gc<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T: Object> fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{:#x}", T::NAME, self.address)
    }
}

// SAFETY: the one pointer is marked.
unsafe impl<T> Trace for Gc<T> {
    const HAS_POINTERS: bool = true;
    const SCALAR_BYTES: usize = size_of::<Self>();
    const REFERENCE_WORDS: Option<u64> = Some(1);

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        // SAFETY: a handle is one word. It is read as a plain one since it is zero in a half-built object.
        marker.word(unsafe { std::ptr::from_ref(self).cast::<u64>().read_volatile() });
    }
}

// SAFETY: a handle is one pointer.
unsafe impl<T> Storable for Gc<T> {
    const REPR: Repr = Repr::Ref;

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.address.get() as u64
    }

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Gc<T> {
        // SAFETY: the caller promises a word from `to_word`.
        unsafe { Gc::from_address(word as usize) }
    }
}

// SAFETY: `None` takes the handle's niche, which is zero.
unsafe impl<T> Storable for Option<Gc<T>> {
    const REPR: Repr = Repr::Ref;
    const ALLOWS_ZERO: bool = true;

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.map_or(0, Storable::to_word)
    }

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Option<Gc<T>> {
        NonZeroUsize::new(word as usize).map(|address| Gc { address, object: PhantomData })
    }
}
