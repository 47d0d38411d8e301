//! A growable array: a handle that stays the same while its buffer is replaced.

use crate::twin::collection;
use crate::{Buffer, Frozen, Gc, Mut, Object, OutOfMemory, Word, new, traced};

/// The heap's `Vec`. Bulk operations are those of its [`buffer`](Vector::buffer).
///
/// ```
/// use tracewright::{Gc, Value, Vector};
///
/// let squares: Gc<Vector<Value>> = (1..3).map(|i| Value::int(i * i)).collect();
/// squares.push(Value::int(9));
/// assert_eq!((squares.get(2), squares.get(3)), (Some(Value::int(9)), None));
/// ```
#[derive(Object)]
pub struct Vector<T: Word + 'static> {
    buffer: Mut<Gc<Buffer<T>>>,
}

#[traced]
impl<T: Word + 'static> Vector<T> {
    /// An empty vector.
    #[inline]
    pub fn new() -> Gc<Vector<T>> {
        Vector::with_capacity(0)
    }

    /// An empty vector that need not grow for `capacity` items.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Gc<Vector<T>> {
        new!(Vector { buffer: Buffer::with_capacity(capacity) })
    }

    /// The buffer that holds the items until the vector next grows.
    #[inline(always)]
    pub fn buffer(&self) -> Gc<Buffer<T>> {
        self.buffer.get()
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.buffer.get().len()
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `index`, if there is one.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<T> {
        self.buffer.get().get(index)
    }

    /// Replaces the item at `index`, if there is one.
    #[inline(always)]
    pub fn set(&self, index: usize, value: T) -> bool {
        self.buffer.get().set(index, value)
    }

    /// Adds an item at the end.
    #[inline(always)]
    pub fn push(&self, value: T) {
        if !self.buffer.get().push(value) {
            self.buffer.set(self.grown());
            self.buffer.get().push(value);
        }
    }

    /// As [`Vector::push`], for a vector whose length the guest controls.
    #[inline(always)]
    pub fn try_push(&self, value: T) -> Result<(), OutOfMemory> {
        if !self.buffer.get().push(value) {
            self.try_reserve(1)?;
            self.buffer.get().push(value);
        }
        Ok(())
    }

    /// Makes room for `additional` more items.
    #[inline]
    pub fn try_reserve(&self, additional: usize) -> Result<(), OutOfMemory> {
        self.buffer.set(self.try_grown(additional)?);
        Ok(())
    }

    /// Takes the last item.
    #[inline(always)]
    pub fn pop(&self) -> Option<T> {
        self.buffer.get().pop()
    }

    /// Removes every item, and gives up their memory.
    pub fn clear(&self) {
        self.buffer.set(Buffer::with_capacity(0));
    }

    #[opaque(writes())]
    #[cold]
    fn grown(&self) -> Gc<Buffer<T>> {
        self.buffer.get().reserve(1)
    }

    #[opaque(writes())]
    fn try_grown(&self, additional: usize) -> Result<Gc<Buffer<T>>, OutOfMemory> {
        self.buffer.get().try_reserve(additional)
    }
}

impl<T: Word + 'static> Vector<T> {
    /// A vector with a copy of `source`.
    pub fn from_slice(source: &[T]) -> Gc<Vector<T>> {
        new!(Vector { buffer: Buffer::from_slice(source) })
    }

    /// An immutable copy of the items.
    pub fn to_frozen(&self) -> Gc<Frozen<T>> {
        let buffer = self.buffer.get();
        Frozen::copy_of(buffer, 0..buffer.len())
    }

    /// The items, each read when it is reached, until the length at that time.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn iter(&self) -> impl Iterator<Item = T> + Clone + use<T> {
        let vector = Gc::of(self);
        (0..).map_while(move |index| vector.get(index))
    }
}

collection!(growing Vector);

/// Collects into the heap, where the items outlast a safepoint.
impl<T: Word + 'static> FromIterator<T> for Gc<Vector<T>> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Gc<Vector<T>> {
        let items = items.into_iter();
        let vector = Vector::with_capacity(items.size_hint().0);
        items.for_each(|item| vector.push(item));
        vector
    }
}

/// Collects into the heap, by way of a [`Vector`]. For items of several words, use [`Frozen::from_fn`].
impl<T: Word + 'static> FromIterator<T> for Gc<Frozen<T>> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Gc<Frozen<T>> {
        items.into_iter().collect::<Gc<Vector<T>>>().to_frozen()
    }
}
