//! Immutable arrays of any plain type.

use std::cell::UnsafeCell;
use std::ops::Range;

use super::header::{HEADER_SIZE, TypeInfo};
use super::items::{self, Certain, Fallible, Kinds, Policy, Sequence};
use super::trace::Item;
use super::{Gc, Marker, Object, OutOfMemory, Trace, family};

/// Immutable items. In a trace, reading a constant one at a constant index costs nothing.
///
/// ```
/// use tracewright::{Frozen, Gc, Str, intern};
///
/// let names: Gc<Frozen<Gc<Str>>> = "x y z".split(' ').map(intern).collect();
/// assert_eq!(names.iter().position(|name| name == intern("z")), Some(2));
/// ```
#[repr(C)]
pub struct Frozen<T> {
    length: usize,
    /// The cell keeps the compiler from assuming that nothing is reached through a `&Frozen<T>` but `length`.
    items: UnsafeCell<[T; 0]>,
}

static KINDS: Kinds = Kinds::new(Frozen::<u8>::ITEMS);

// SAFETY: the description follows the item type, and there is no constructor outside the heap.
unsafe impl<T: Trace + Copy + 'static> Object for Frozen<T> {
    const NAME: &'static str = "Frozen";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = !matches!(T::ITEM, Item::Other);

    #[inline(always)]
    fn header() -> u64 {
        match T::ITEM {
            Item::Value => KINDS.of::<T>().header(family::FROZEN_VALUES),
            Item::U8 => KINDS.of::<T>().header(family::FROZEN_BYTES),
            Item::Other if T::HAS_POINTERS => {
                const { &TypeInfo { trace: Some(trace_items::<T>), ..TypeInfo::LEAF } }.header(family::OBJECT)
            }
            _ => KINDS.of::<T>().header(family::OBJECT),
        }
    }
}

unsafe fn trace_items<T: Trace + Copy + 'static>(object: usize, marker: &mut Marker) {
    // SAFETY: the marker found this function through the header of a `Frozen<T>`.
    let frozen = unsafe { Gc::<Frozen<T>>::from_address(object) };
    frozen.as_slice().iter().for_each(|item| item.trace(marker));
}

impl<T: Trace + Copy + 'static> Frozen<T> {
    /// The offset of the first item from the header.
    pub(crate) const ITEMS: usize = HEADER_SIZE + size_of::<Self>();

    /// A copy of `source`.
    #[inline]
    pub fn from_slice(source: &[T]) -> Gc<Frozen<T>> {
        let Ok(frozen) = Self::copy::<Certain>(source, 0..source.len());
        frozen
    }

    /// As [`Frozen::from_slice`], for a length that the guest chose.
    #[inline]
    pub fn try_from_slice(source: &[T]) -> Result<Gc<Frozen<T>>, OutOfMemory> {
        Self::copy::<Fallible>(source, 0..source.len())
    }

    /// A copy of `range` of `source`. Panics if that is out of bounds.
    #[inline]
    pub fn copy_of(source: impl Sequence<T>, range: Range<usize>) -> Gc<Frozen<T>> {
        let Ok(frozen) = Self::copy::<Certain>(source, range);
        frozen
    }

    /// As [`Frozen::copy_of`], for a length that the guest chose.
    #[inline]
    pub fn try_copy_of(source: impl Sequence<T>, range: Range<usize>) -> Result<Gc<Frozen<T>>, OutOfMemory> {
        Self::copy::<Fallible>(source, range)
    }

    #[inline(always)]
    fn copy<P: Policy>(source: impl Sequence<T>, range: Range<usize>) -> Result<Gc<Frozen<T>>, P::Error> {
        let first = items::start_of(source, &range);
        // SAFETY: this is the layout. The items are filled at once, while the object is young.
        unsafe {
            let frozen = items::allocate::<Self, T, P>(range.len())?;
            frozen.first().copy_from_nonoverlapping(first, range.len());
            Ok(frozen)
        }
    }

    /// These items, and then those of `other`.
    #[inline]
    pub fn try_concat(&self, other: &[T]) -> Result<Gc<Frozen<T>>, OutOfMemory> {
        // SAFETY: this is the layout. The items are filled at once, while the object is young.
        unsafe {
            let both = items::allocate::<Self, T, Fallible>(self.length + other.len())?;
            both.first().copy_from_nonoverlapping(self.first(), self.length);
            both.first().add(self.length).copy_from_nonoverlapping(other.as_ptr(), other.len());
            Ok(both)
        }
    }

    /// The items that `item` gives for each index in turn. It may allocate.
    #[inline]
    pub fn from_fn(length: usize, item: impl FnMut(usize) -> T) -> Gc<Frozen<T>> {
        let Ok(frozen) = Self::build::<Certain>(length, item);
        frozen
    }

    /// As [`Frozen::from_fn`], for a length that the guest chose.
    #[inline]
    pub fn try_from_fn(length: usize, item: impl FnMut(usize) -> T) -> Result<Gc<Frozen<T>>, OutOfMemory> {
        Self::build::<Fallible>(length, item)
    }

    #[inline(always)]
    fn build<P: Policy>(length: usize, mut item: impl FnMut(usize) -> T) -> Result<Gc<Frozen<T>>, P::Error> {
        // SAFETY: this is the layout, and no one has the handle until the items are filled.
        let frozen = unsafe { items::allocate::<Self, T, P>(length)? };
        for index in 0..length {
            let value = item(index);
            // SAFETY: the index is inside. `item` may have collected and made the object old.
            unsafe {
                frozen.first().add(index).write(value);
                if T::HAS_POINTERS {
                    let offset = Self::ITEMS + index * size_of::<T>();
                    super::barrier::write_barrier_for_items(Gc::address(frozen), offset, size_of::<T>());
                }
            }
        }
        Ok(frozen)
    }

    /// The number of items.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are no items.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The item at `index`. Panics if there is none.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn get(&self, index: usize) -> T {
        self.as_slice()[index]
    }

    /// The items. The slice keeps them alive.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the items are initialised, and never written again.
        unsafe { std::slice::from_raw_parts(self.first(), self.length) }
    }

    /// The items, by value.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone + use<T> {
        let frozen = Gc::of(self);
        (0..self.length).map(move |index| frozen.get(index))
    }

    #[inline(always)]
    fn first(&self) -> *mut T {
        self.items.get() as usize as *mut T
    }
}

// SAFETY: all the items are initialised.
unsafe impl<T: Trace + Copy + 'static> Sequence<T> for Gc<Frozen<T>> {
    #[inline(always)]
    fn raw_items(self) -> *const [T] {
        self.as_slice()
    }
}
