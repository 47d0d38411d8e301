//! Mutable arrays of a fixed length.

use std::cell::{Cell, UnsafeCell};
use std::ops::Range;

use super::header::HEADER_SIZE;
use super::items::{self, Certain, Fallible, Items, Kinds, Policy, Sequence};
use super::trace::Item;
use super::{Gc, Object, OutOfMemory, Storable, family};

/// A fixed number of mutable items. Methods panic on an index or range that is out of bounds.
#[repr(C)]
pub struct Array<T> {
    length: usize,
    items: UnsafeCell<[T; 0]>,
}

static KINDS: Kinds = Kinds::new(Array::<u8>::ITEMS);

// SAFETY: the description follows the item type, and there is no constructor outside the heap.
unsafe impl<T: Storable + 'static> Object for Array<T> {
    const NAME: &'static str = "Array";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = !matches!(T::ITEM, Item::Other);

    #[inline(always)]
    fn header() -> u64 {
        KINDS.of::<T>().header(family::OBJECT)
    }
}

impl<T: Storable + 'static> Array<T> {
    /// The offset of the first item from the header.
    pub(crate) const ITEMS: usize = HEADER_SIZE + size_of::<Self>();

    /// An array of zeros, `None`s or `Value::EMPTY`s. Other items need [`Array::filled`]:
    ///
    /// ```compile_fail,E0080
    /// tracewright::Array::<tracewright::Gc<tracewright::Str>>::new(1);
    /// ```
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn new(length: usize) -> Gc<Array<T>> {
        let Ok(array) = Self::zeroed::<Certain>(length);
        array
    }

    /// As [`Array::new`], for a length that the guest chose.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn try_new(length: usize) -> Result<Gc<Array<T>>, OutOfMemory> {
        Self::zeroed::<Fallible>(length)
    }

    #[inline(always)]
    pub(crate) fn zeroed<P: Policy>(length: usize) -> Result<Gc<Array<T>>, P::Error> {
        const { assert!(T::ALLOWS_ZERO, "these items cannot be zero: use `Array::filled` or an `Option`") };
        // SAFETY: this is the layout, and the items may be zero.
        unsafe { items::allocate::<Self, T, P>(length) }
    }

    /// An array that holds `value` throughout.
    #[tracewright_macros::has_twin]
    pub fn filled(length: usize, value: T) -> Gc<Array<T>> {
        // SAFETY: this is the layout, and the items are filled at once.
        let Ok(array) = unsafe { items::allocate::<Self, T, Certain>(length) };
        array.fill(0..length, value);
        array
    }

    /// An array with a copy of `source`.
    pub fn from_slice(source: &[T]) -> Gc<Array<T>> {
        // SAFETY: this is the layout, and the items are filled at once.
        let Ok(array) = unsafe { items::allocate::<Self, T, Certain>(source.len()) };
        array.copy_from(0, source, 0..source.len());
        array
    }

    /// A copy that is cut short, or padded with zeros, to `length`.
    pub fn resized(&self, length: usize) -> Gc<Array<T>> {
        let array = Array::new(length);
        array.copy_from(0, Gc::of(self), 0..length.min(self.length));
        array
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

    /// The item at `index`.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn get(&self, index: usize) -> T {
        if index >= self.length {
            items::out_of_range(index, self.length);
        }
        // SAFETY: the index was checked.
        unsafe { self.items().at(index).read() }
    }

    /// Replaces the item at `index`.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn set(&self, index: usize, value: T) {
        if index >= self.length {
            items::out_of_range(index, self.length);
        }
        // SAFETY: the index was checked.
        unsafe { self.items().set(index, value) }
    }

    /// As [`Array::get`]. The caller must have proved the index, since traces do not check it.
    #[inline(always)]
    pub(crate) fn get_unchecked(&self, index: usize) -> T {
        self.get(index)
    }

    /// As [`Array::set`]. The caller must have proved the index, since traces do not check it.
    #[inline(always)]
    pub(crate) fn set_unchecked(&self, index: usize, value: T) {
        self.set(index, value);
    }

    /// Sets every item in `range` to `value`.
    #[inline]
    pub fn fill(&self, range: Range<usize>, value: T) {
        items::check_range(&range, self.length);
        // SAFETY: the range was checked.
        unsafe { self.items().fill(range, value) }
    }

    /// Copies `range` of `source`, which may be this array, to the items from `start` on.
    #[inline]
    pub fn copy_from(&self, start: usize, source: impl Sequence<T>, range: Range<usize>) {
        let first = items::start_of(source, &range);
        items::check_range(&(start..start.wrapping_add(range.len())), self.length);
        // SAFETY: both ranges were checked.
        unsafe { self.items().copy(start, first, range.len()) }
    }

    /// The items, each read when it is reached.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone + use<T> {
        let array = Gc::of(self);
        (0..self.length).map(move |index| array.get(index))
    }

    /// The items in place, if they are of a type without pointers.
    #[inline(always)]
    pub fn as_cells(&self) -> &[Cell<T>] {
        const { assert!(!T::HAS_POINTERS, "a store through a `Cell` would miss the write barrier") };
        // SAFETY: the items are initialised, and `Cell` allows for other writers.
        unsafe { std::slice::from_raw_parts(self.items().at(0).cast(), self.length) }
    }

    #[inline(always)]
    fn items(&self) -> Items<T> {
        Items::after(self)
    }
}

// SAFETY: all of an array's items are initialised.
unsafe impl<T: Storable + 'static> Sequence<T> for Gc<Array<T>> {
    #[inline(always)]
    fn raw_items(self) -> *const [T] {
        std::ptr::slice_from_raw_parts(self.items().at(0), self.length)
    }
}
