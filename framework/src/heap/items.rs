//! What the variable-size objects share: their allocation, their kinds and unchecked access to their items.
//!
//! Each is a header, a count of items that never changes, perhaps one more word, and then the items.

use std::ops::Range;

use super::header::{HEADER_SIZE, TypeInfo};
use super::trace::Item;
use super::{Gc, OutOfMemory, Storable, Trace, allocator, barrier};

/// A source for bulk copies: a handle to an `Array`, `Buffer` or `Frozen`, or a slice. Use it as a bound only.
///
/// # Safety
/// `raw_items` must give initialised items, which stay in place while `self` is on the stack.
pub unsafe trait Sequence<T>: Copy {
    #[doc(hidden)]
    fn raw_items(self) -> *const [T];
}

// SAFETY: a slice is its items.
unsafe impl<T> Sequence<T> for &[T] {
    #[inline(always)]
    fn raw_items(self) -> *const [T] {
        self
    }
}

/// The first of the items in `range`. Panics if they are not all in `source`.
#[inline(always)]
pub(super) fn start_of<T>(source: impl Sequence<T>, range: &Range<usize>) -> *const T {
    let items = source.raw_items();
    check_range(range, items.len());
    items.cast::<T>().wrapping_add(range.start)
}

#[inline(always)]
#[track_caller]
pub(super) fn check_range(range: &Range<usize>, length: usize) {
    assert!(range.start <= range.end && range.end <= length, "{range:?} is outside {length} items");
}

#[cold]
#[track_caller]
pub(super) fn out_of_range(index: usize, length: usize) -> ! {
    panic!("index {index} is outside {length} items")
}

/// The size of an object whose `count` items of type `T` start at `offset`. It saturates, and so is refused.
#[inline(always)]
fn size_with<T>(offset: usize, count: usize) -> usize {
    const { assert!(align_of::<T>() <= HEADER_SIZE, "items may be aligned to 8 bytes at most") };
    count.saturating_mul(size_of::<T>()).saturating_add(offset)
}

/// Whether an allocation may fail. One that may not takes from the reserve, and the guest is told later.
pub(crate) trait Policy {
    type Error;
    /// The outcome of a request that cannot be met.
    fn refuse() -> Self::Error;
    fn allocate(header: u64, bytes: usize) -> Result<usize, Self::Error>;
}

pub(crate) enum Fallible {}
pub(crate) enum Certain {}

impl Policy for Fallible {
    type Error = OutOfMemory;

    fn refuse() -> OutOfMemory {
        OutOfMemory
    }

    #[inline(always)]
    fn allocate(header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
        allocator::try_allocate_sized(header, bytes)
    }
}

impl Policy for Certain {
    type Error = std::convert::Infallible;

    fn refuse() -> Self::Error {
        super::limit::exhausted()
    }

    #[inline(always)]
    fn allocate(header: u64, bytes: usize) -> Result<usize, Self::Error> {
        Ok(allocator::allocate_sized(header, bytes))
    }
}

/// Makes an `O` with `count` zeroed items of type `T`.
///
/// # Safety
/// The items of an `O` are `T`s that follow its struct, whose first word counts them and whose others may be
/// zero. If a `T` may not be zero, the caller must fill the items before they can be read.
#[inline(always)]
pub(super) unsafe fn allocate<O: super::Object, T, P: Policy>(count: usize) -> Result<Gc<O>, P::Error> {
    let address = P::allocate(O::header(), size_with::<T>(HEADER_SIZE + size_of::<O>(), count))?;
    // SAFETY: the caller promises this layout.
    unsafe {
        *((address + HEADER_SIZE) as *mut usize) = count;
        Ok(Gc::from_address(address))
    }
}

/// Up to this many words are copied one by one. Wider moves would branch on the length, and wait for the stores of the words.
const FEW: usize = 12;

/// Copies `count` items that are `step` apart to a row, in order.
///
/// # Safety
/// The items and the row exist, and no item is overwritten before the last is read.
#[inline(always)]
pub(super) unsafe fn gather<T>(target: *mut T, source: *const T, step: isize, count: usize) {
    // SAFETY: the caller promises the items.
    unsafe {
        if step == 1 && (count > FEW || size_of::<T>() != size_of::<u64>()) {
            return target.copy_from(source, count);
        }
        // Reading the count again keeps this one plain loop. An unrolled one has three branches to mispredict.
        let mut nth = 0;
        while nth < (&raw const count).read_volatile() {
            target.add(nth).write(source.offset(nth as isize * step).read());
            nth += 1;
        }
    }
}

/// # Safety
/// There are `count` items at `source`, and room for them at `target`. The two may overlap.
#[inline(always)]
unsafe fn copy_items<T>(target: *mut T, source: *const T, count: usize) {
    let overtakes = (target as usize).wrapping_sub(source as usize) < count * size_of::<T>();
    // SAFETY: the caller promises both ranges.
    unsafe { if overtakes { target.copy_from(source, count) } else { gather(target, source, 1, count) } }
}

/// The items of a mutable array, with the barrier that stores need. Nothing here checks bounds.
#[derive(Clone, Copy)]
pub(super) struct Items<T> {
    object: usize,
    first: *mut T,
}

impl<T: Storable> Items<T> {
    /// The items that follow `object`, which is an `Array` or a `Buffer`.
    #[inline(always)]
    pub fn after<O>(object: &O) -> Items<T> {
        let fields = std::ptr::from_ref(object) as usize;
        Items { object: fields - HEADER_SIZE, first: (fields + size_of::<O>()) as *mut T }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> *mut T {
        self.first.wrapping_add(index)
    }

    /// # Safety
    /// The range is inside the array.
    #[inline(always)]
    pub unsafe fn written(self, start: usize, count: usize) {
        if T::HAS_POINTERS {
            let offset = self.at(start) as usize - self.object;
            // SAFETY: the caller promises the range.
            unsafe { barrier::write_barrier_for_items(self.object, offset, count * size_of::<T>()) }
        }
    }

    /// # Safety
    /// The index is inside the array.
    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: T) {
        // SAFETY: the caller promises the index.
        unsafe {
            self.at(index).write(value);
            if barrier::is_needed_for(value) {
                self.written(index, 1);
            }
        }
    }

    /// # Safety
    /// There are `count` items at `source`, and room for them from `start`. The two may overlap.
    #[inline(always)]
    pub unsafe fn copy(self, start: usize, source: *const T, count: usize) {
        // SAFETY: the caller promises both ranges.
        unsafe {
            copy_items(self.at(start), source, count);
            self.written(start, count);
        }
    }

    /// # Safety
    /// The range is inside the array.
    #[inline]
    pub unsafe fn fill(self, range: Range<usize>, value: T) {
        // SAFETY: the caller promises the range.
        unsafe {
            range.clone().for_each(|index| self.at(index).write(value));
            if barrier::is_needed_for(value) {
                self.written(range.start, range.len());
            }
        }
    }

    /// Zeroes items, so that they keep nothing alive.
    ///
    /// # Safety
    /// The range is inside the array, and will be written before it is read.
    #[inline(always)]
    pub unsafe fn forget(self, range: Range<usize>) {
        if T::HAS_POINTERS {
            // SAFETY: the caller promises the range.
            unsafe { self.at(range.start).write_bytes(0, range.len()) }
        }
    }
}

/// The descriptions of one sort of mutable array. Their addresses differ, and so do the kinds.
pub(super) struct Kinds {
    values: TypeInfo,
    references: TypeInfo,
    integers: TypeInfo,
    floats: TypeInfo,
    bytes: TypeInfo,
    /// For other items without pointers, by the logarithm of their size.
    others: [TypeInfo; 4],
}

impl Kinds {
    pub const fn new(items: usize) -> Kinds {
        Kinds {
            values: TypeInfo { reference_items: items, ..TypeInfo::LEAF },
            references: TypeInfo { reference_items: items, ..TypeInfo::LEAF },
            integers: TypeInfo::LEAF,
            floats: TypeInfo::LEAF,
            bytes: TypeInfo::LEAF,
            others: [TypeInfo::LEAF; 4],
        }
    }

    #[inline(always)]
    pub fn of<T: Trace>(&self) -> &TypeInfo {
        match T::ITEM {
            Item::Value => &self.values,
            Item::I64 => &self.integers,
            Item::F64 => &self.floats,
            Item::U8 => &self.bytes,
            Item::Other if T::HAS_POINTERS => &self.references,
            Item::Other => &self.others[size_of::<T>().trailing_zeros() as usize % 4],
        }
    }
}
