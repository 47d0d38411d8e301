//! `collections.deque`: its storage, and the operations that traces inline.
//!
//! The items are in a ring, an array whose length is a power of two. It doubles when it is full and shrinks when it is
//! mostly unused, and its unused places are empty. Nothing here runs guest code, so each operation is atomic: no
//! finaliser or signal handler sees it half done.

use tracewright::{Array, Gc, Mut, Object, Traced, Value, new, traced};

use crate::containers::sequence::Items;
use crate::runtime::errors::{PyResult, memory_error};
use crate::runtime::family;

const LEAST_RING: usize = 8;
/// A ring shrinks once an eighth of it would hold the items with this much room to spare.
const SPARE_ROOM: usize = 16;
/// The limit of a deque that has no `maxlen`.
pub const UNLIMITED: usize = usize::MAX;

type Ring = Gc<Array<Value>>;

#[derive(Object)]
#[object(family = family::DEQUE)]
pub struct Deque {
    ring: Mut<Ring>,
    /// The place in the ring of the leftmost item.
    head: Mut<usize>,
    length: Mut<usize>,
    pub limit: Mut<usize>,
    /// Counts the changes that move items, which iterators and searches must notice.
    pub changes: Mut<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum End {
    Left,
    Right,
}

#[traced]
impl Deque {
    #[inline]
    pub fn new(limit: usize) -> Gc<Deque> {
        new!(Deque { ring: Array::new(LEAST_RING), head: 0, length: 0, limit: limit, changes: 0 })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    /// The place in the ring of a position, which may be off either end.
    #[inline(always)]
    fn place(&self, position: usize) -> usize {
        self.head.get().wrapping_add(position) & self.ring.get().len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn at(&self, position: usize) -> Value {
        self.ring.get().get(self.place(position))
    }

    #[inline(always)]
    pub fn put(&self, position: usize, item: Value) {
        self.ring.get().set(self.place(position), item);
    }

    #[inline(always)]
    fn set_length(&self, length: usize) {
        self.length.set(length);
        self.changes.set(self.changes.get().wrapping_add(1));
    }

    /// Adds an item at one end. If that passes the limit, one falls off the other.
    #[inline(always)]
    pub fn push(&self, end: End, item: Value) -> PyResult<()> {
        let length = self.len();
        if length == self.ring.get().len() && !self.move_to_ring_for(length.wrapping_add(1)) {
            return Err(memory_error());
        }
        self.attach(end, item);
        if length == self.limit.get() {
            self.detach(if end == End::Left { End::Right } else { End::Left });
        }
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&self, end: End) -> Option<Value> {
        let length = self.len();
        if length == 0 {
            return None;
        }
        if length.wrapping_add(SPARE_ROOM) < self.ring.get().len() >> 3 {
            // Without the memory for a smaller ring, the present one will do.
            self.move_to_ring_for(length.wrapping_mul(2));
        }
        Some(self.detach(end))
    }

    /// The ring must have room.
    #[inline(always)]
    fn attach(&self, end: End, item: Value) {
        let length = self.len();
        if end == End::Left {
            self.head.set(self.place(usize::MAX));
        }
        self.put(if end == End::Left { 0 } else { length }, item);
        self.set_length(length.wrapping_add(1));
    }

    /// There must be an item.
    #[inline(always)]
    fn detach(&self, end: End) -> Value {
        let length = self.len().wrapping_sub(1);
        let position = if end == End::Left { 0 } else { length };
        let item = self.at(position);
        self.put(position, Value::EMPTY);
        if end == End::Left {
            self.head.set(self.place(1));
        }
        self.set_length(length);
        item
    }

    /// Moves the items to the smallest ring that holds `count`, if there is memory for it.
    #[opaque(writes(Deque::ring, Deque::head))]
    #[cold]
    fn move_to_ring_for(&self, count: usize) -> bool {
        let size = count.max(LEAST_RING).checked_next_power_of_two();
        let Some(Ok(ring)) = size.map(Array::try_new) else { return false };
        let (old, head) = (self.ring.get(), self.head.get());
        let unwrapped = self.len().min(old.len() - head);
        ring.copy_from(0, old, head..head + unwrapped);
        ring.copy_from(unwrapped, old, 0..self.len() - unwrapped);
        self.ring.set(ring);
        self.head.set(0);
        true
    }

    pub fn clear(&self) {
        if self.len() != 0 {
            self.ring.set(Array::new(LEAST_RING));
            self.head.set(0);
            self.set_length(0);
        }
    }

    /// Moves `steps` items from the right end to the left, or fewer the other way if that comes to the same.
    #[opaque(writes(Deque::head, Deque::length, Deque::changes, Array<Value>))]
    pub fn rotate(&self, steps: i64) {
        let length = self.len();
        if length < 2 {
            return;
        }
        let rightwards = steps.rem_euclid(length as i64) as usize;
        if rightwards <= length / 2 {
            (0..rightwards).for_each(|_| self.attach(End::Left, self.detach(End::Right)));
        } else {
            (rightwards..length).for_each(|_| self.attach(End::Right, self.detach(End::Left)));
        }
        self.set_length(length);
    }
}

impl Deque {
    pub fn capacity(&self) -> usize {
        self.ring.get().len()
    }

    /// Moves only the items on the nearer side. The position is at most the length, which is below the limit.
    pub fn insert(&self, position: usize, item: Value) -> PyResult<()> {
        let length = self.len();
        if position < length / 2 {
            self.push(End::Left, item)?;
            (0..position).for_each(|to| self.put(to, self.at(to + 1)));
        } else {
            self.push(End::Right, item)?;
            (position..length).rev().for_each(|from| self.put(from + 1, self.at(from)));
        }
        self.put(position, item);
        Ok(())
    }

    /// Moves only the items on the nearer side. The position is below the length.
    pub fn remove(&self, position: usize) {
        if position < self.len() / 2 {
            (0..position).rev().for_each(|from| self.put(from + 1, self.at(from)));
            self.pop(End::Left);
        } else {
            (position + 1..self.len()).for_each(|from| self.put(from - 1, self.at(from)));
            self.pop(End::Right);
        }
    }

    pub fn reverse(&self) {
        let length = self.len();
        for (left, right) in (0..length / 2).zip((0..length).rev()) {
            let item = self.at(left);
            self.put(left, self.at(right));
            self.put(right, item);
        }
        self.set_length(length);
    }

    pub fn copy(&self) -> PyResult<Gc<Deque>> {
        let (ring, head) = (self.ring.get(), self.head.get());
        let copy =
            new!(Deque { ring: ring, head: head, length: self.len(), limit: self.limit.get(), changes: 0 });
        if copy.move_to_ring_for(self.len()) { Ok(copy) } else { Err(memory_error()) }
    }

    /// Makes it as many copies of itself, in time for no more of them than the limit keeps.
    pub fn repeat(&self, times: usize) -> PyResult<()> {
        let (length, limit) = (self.len(), self.limit.get());
        if times == 0 {
            self.clear();
        }
        if times < 2 || length == 0 {
            return Ok(());
        }
        let wanted = length.saturating_mul(times).min(limit);
        if !self.move_to_ring_for(wanted) {
            return Err(memory_error());
        }
        // The items that a limit drops are the leftmost, so the copies are made from the right.
        (length..wanted).for_each(|_| self.attach(End::Left, self.at(length - 1)));
        Ok(())
    }
}

impl Items for Gc<Deque> {
    fn count(self) -> usize {
        self.len()
    }

    #[inline]
    fn item(self, position: usize) -> Option<Value> {
        (position < self.len()).then(|| self.at(position))
    }
}
