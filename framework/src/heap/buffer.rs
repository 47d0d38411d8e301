//! Mutable arrays whose length varies within a fixed capacity.
//!
//! The collector traces the whole capacity, so the length and an item may be stored in either order.
//! Items past the length are therefore zero, or at least values that were once stored.

use std::cell::{Cell, UnsafeCell};
use std::ops::Range;

use super::header::HEADER_SIZE;
use super::items::{self, Certain, Fallible, Items, Kinds, Sequence};
use super::trace::Item;
use super::{Gc, Object, OutOfMemory, Storable, family};

/// Up to a fixed number of mutable items. Methods that add items return `false`, and change nothing, when
/// there is no room. Those that take a range panic if it is out of bounds.
#[repr(C)]
pub struct Buffer<T> {
    capacity: usize,
    length: Cell<usize>,
    items: UnsafeCell<[T; 0]>,
}

static KINDS: Kinds = Kinds::new(Buffer::<u8>::ITEMS);

// SAFETY: the description follows the item type, and there is no constructor outside the heap.
unsafe impl<T: Storable + 'static> Object for Buffer<T> {
    const NAME: &'static str = "Buffer";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = !matches!(T::ITEM, Item::Other);

    #[inline(always)]
    fn header() -> u64 {
        KINDS.of::<T>().header(family::OBJECT)
    }
}

impl<T: Storable + 'static> Buffer<T> {
    /// The offset of the first item from the header.
    pub(crate) const ITEMS: usize = HEADER_SIZE + size_of::<Self>();

    /// An empty buffer.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn with_capacity(capacity: usize) -> Gc<Buffer<T>> {
        // SAFETY: this is the layout, and no item is readable yet.
        let Ok(buffer) = unsafe { items::allocate::<Self, T, Certain>(capacity) };
        buffer
    }

    /// As [`Buffer::with_capacity`], for a capacity that the guest chose.
    #[inline]
    pub fn try_with_capacity(capacity: usize) -> Result<Gc<Buffer<T>>, OutOfMemory> {
        // SAFETY: this is the layout, and no item is readable yet.
        unsafe { items::allocate::<Self, T, Fallible>(capacity) }
    }

    /// A full buffer with a copy of `source`.
    #[inline]
    pub fn from_slice(source: &[T]) -> Gc<Buffer<T>> {
        let buffer = Buffer::with_capacity(source.len());
        buffer.extend_from_slice(source);
        buffer
    }

    /// A full buffer with a copy of `range` of `source`.
    #[inline]
    pub fn try_copy_of(source: impl Sequence<T>, range: Range<usize>) -> Result<Gc<Buffer<T>>, OutOfMemory> {
        let buffer = Buffer::try_with_capacity(range.len())?;
        buffer.extend_from(source, range);
        Ok(buffer)
    }

    /// A full buffer of `count` items: the one at `start`, and then every `step`th. Panics if any is missing.
    #[inline]
    pub fn strided(&self, start: usize, step: isize, count: usize) -> Gc<Buffer<T>> {
        if let Some(steps) = count.checked_sub(1) {
            let last = isize::try_from(steps)
                .ok()
                .and_then(|steps| start.checked_add_signed(steps.checked_mul(step)?));
            assert!(last.is_some_and(|last| last.max(start) < self.len()), "the items are out of range");
        }
        let buffer = Buffer::<T>::with_capacity(count);
        // SAFETY: the first and last items were checked. The new buffer is young, so it needs no barrier.
        unsafe { items::gather(buffer.items().at(0), self.items().at(start), step, count) };
        buffer.length.set(count);
        buffer
    }

    /// This buffer if it has room for `additional` more items, else a copy that has. The capacity grows by a
    /// factor, so that repeated growth takes linear time.
    #[inline]
    pub fn try_reserve(&self, additional: usize) -> Result<Gc<Buffer<T>>, OutOfMemory> {
        if additional <= self.room() {
            return Ok(Gc::of(self));
        }
        let buffer = Buffer::try_with_capacity(self.grown_capacity(additional))?;
        buffer.extend_from(Gc::of(self), 0..self.len());
        Ok(buffer)
    }

    /// As [`Buffer::try_reserve`], for a size that the guest does not control.
    pub fn reserve(&self, additional: usize) -> Gc<Buffer<T>> {
        if additional <= self.room() {
            return Gc::of(self);
        }
        let buffer = Buffer::with_capacity(self.grown_capacity(additional));
        buffer.extend_from(Gc::of(self), 0..self.len());
        buffer
    }

    /// Small buffers double, as copying dominates; large ones grow by half, as memory does.
    fn grown_capacity(&self, additional: usize) -> usize {
        let length = self.len();
        length.saturating_add(additional.max(if length < 4096 { length.max(4) } else { length / 2 }))
    }

    /// The number of items.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    /// Whether there are no items.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most items that it can hold.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The item at `index`, if there is one.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn get(&self, index: usize) -> Option<T> {
        // SAFETY: items below the length are initialised.
        (index < self.len()).then(|| unsafe { self.items().at(index).read() })
    }

    /// Replaces the item at `index`, if there is one.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn set(&self, index: usize, value: T) -> bool {
        if index >= self.len() {
            return false;
        }
        // SAFETY: the index was checked.
        unsafe { self.items().set(index, value) };
        true
    }

    /// Adds an item at the end.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn push(&self, value: T) -> bool {
        let length = self.len();
        if length == self.capacity {
            return false;
        }
        self.length.set(length + 1);
        // SAFETY: the old length is below the capacity.
        unsafe { self.items().set(length, value) };
        true
    }

    /// Takes the last item.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn pop(&self) -> Option<T> {
        let last = self.len().checked_sub(1)?;
        self.length.set(last);
        // SAFETY: the item was the last one, and is now past the length.
        unsafe {
            let value = self.items().at(last).read();
            self.items().forget(last..last + 1);
            Some(value)
        }
    }

    /// Adds an item before the one at `index`, which may be the length.
    #[inline]
    pub fn insert(&self, index: usize, value: T) -> bool {
        self.splice(index..index, &[value][..], 0..1)
    }

    /// Takes the item at `index`, if there is one, and closes the gap.
    #[inline]
    pub fn remove(&self, index: usize) -> Option<T> {
        let value = self.get(index)?;
        self.remove_range(index..index + 1);
        Some(value)
    }

    /// Removes the items in `range` and closes the gap.
    #[inline]
    pub fn remove_range(&self, range: Range<usize>) {
        self.splice(range, &[][..], 0..0);
    }

    /// Removes all but the first `length` items.
    #[inline]
    pub fn truncate(&self, length: usize) {
        if length < self.len() {
            // SAFETY: those items are inside, and now past the length.
            unsafe { self.items().forget(length..self.length.replace(length)) };
        }
    }

    /// Truncates to `length`, or adds copies of `value` up to it.
    pub fn resize(&self, length: usize, value: T) -> bool {
        if length > self.capacity {
            return false;
        }
        self.truncate(length);
        // SAFETY: the new length is within the capacity.
        unsafe { self.items().fill(self.length.replace(length)..length, value) };
        true
    }

    /// Adds a copy of `source` at the end.
    #[inline]
    pub fn extend_from_slice(&self, source: &[T]) -> bool {
        self.extend_from(source, 0..source.len())
    }

    /// Adds a copy of `range` of `source`, which may be this buffer, at the end.
    #[inline]
    pub fn extend_from(&self, source: impl Sequence<T>, range: Range<usize>) -> bool {
        let first = items::start_of(source, &range);
        if range.len() > self.room() {
            return false;
        }
        // SAFETY: the source range and the room were checked.
        unsafe { self.items().copy(self.length.replace(self.len() + range.len()), first, range.len()) };
        true
    }

    /// Replaces the items in `target` with a copy of `range` of `source`, which may be this buffer.
    pub fn splice(&self, target: Range<usize>, source: impl Sequence<T>, range: Range<usize>) -> bool {
        let (items, length, count) = (self.items(), self.len(), range.len());
        items::check_range(&target, length);
        let mut first = items::start_of(source, &range);
        if count > self.room() + target.len() {
            return false;
        }
        let new_length = length - target.len() + count;
        if new_length != length && std::ptr::addr_eq(source.raw_items(), items.at(0)) && count > 0 {
            // Moving the tail would disturb the source.
            let copy = Buffer::with_capacity(count);
            copy.extend_from(source, range);
            first = copy.items().at(0);
        }
        // SAFETY: both ranges were checked, and the new length is within the capacity.
        unsafe {
            if new_length != length {
                items.copy(target.start + count, items.at(target.end), length - target.end);
            }
            items.copy(target.start, first, count);
            items.forget(new_length..length.max(new_length));
        }
        self.length.set(new_length);
        true
    }

    /// Overwrites the items from `start` on with `range` of `source`, which may be this buffer.
    #[inline]
    pub fn copy_from(&self, start: usize, source: impl Sequence<T>, range: Range<usize>) {
        let first = items::start_of(source, &range);
        items::check_range(&(start..start.wrapping_add(range.len())), self.len());
        // SAFETY: both ranges were checked.
        unsafe { self.items().copy(start, first, range.len()) }
    }

    /// Reverses the order of the items.
    pub fn reverse(&self) {
        self.reverse_range(0..self.len());
    }

    /// Reverses the order of the items in `range`.
    pub fn reverse_range(&self, range: Range<usize>) {
        items::check_range(&range, self.len());
        // SAFETY: the range was checked, and nothing else runs while the slice exists.
        unsafe {
            std::slice::from_raw_parts_mut(self.items().at(range.start), range.len()).reverse();
            self.items().written(range.start, range.len());
        }
    }

    /// The items, each read when it is reached, until the length at that time.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn iter(&self) -> impl Iterator<Item = T> + Clone + use<T> {
        let buffer = Gc::of(self);
        (0..).map_while(move |index| buffer.get(index))
    }

    /// The present items in place, if they are of a type without pointers.
    #[inline(always)]
    pub fn as_cells(&self) -> &[Cell<T>] {
        const { assert!(!T::HAS_POINTERS, "a store through a `Cell` would miss the write barrier") };
        // SAFETY: the items are initialised and stay so, and `Cell` allows for other writers.
        unsafe { std::slice::from_raw_parts(self.items().at(0).cast(), self.len()) }
    }

    /// A copy of the items, if they are of a type without pointers.
    pub fn to_vec(&self) -> Vec<T> {
        self.as_cells().iter().map(Cell::get).collect()
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.capacity - self.len()
    }

    #[inline(always)]
    fn items(&self) -> Items<T> {
        Items::after(self)
    }
}

// SAFETY: the items below the length are initialised.
unsafe impl<T: Storable + 'static> Sequence<T> for Gc<Buffer<T>> {
    #[inline(always)]
    fn raw_items(self) -> *const [T] {
        std::ptr::slice_from_raw_parts(self.items().at(0), self.len())
    }
}
