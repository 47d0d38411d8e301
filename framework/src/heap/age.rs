//! Time as the collector counts it, and lists that a collection of young objects need read only the end of.

use crate::vm::vm;

/// The time between two collections. The first is 1.
pub(super) type Epoch = u64;

/// The horizon of a major collection. A collection can free only the objects made at or after its horizon.
pub(super) const ALL_TIME: Epoch = 0;

#[inline(always)]
pub(super) fn now() -> Epoch {
    vm().collections.get() + 1
}

/// Ends the epoch, as the last step of a collection.
pub(super) fn advance() {
    vm().collections.update(|count| count + 1);
}

/// A list about objects, in the order of adding. An item is never added before its object is made, so the items
/// since a horizon include all whose objects can die.
pub(super) struct ByAge<T>(Vec<(Epoch, T)>);

impl<T: Copy> ByAge<T> {
    pub const fn new() -> ByAge<T> {
        ByAge(Vec::new())
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.0.push((now(), item));
    }

    fn start_of(&self, horizon: Epoch) -> usize {
        // Searching from the end reads only the items that the caller is about to read.
        self.0.iter().rposition(|&(epoch, _)| epoch < horizon).map_or(0, |older| older + 1)
    }

    pub fn since(&self, horizon: Epoch) -> impl DoubleEndedIterator<Item = T> {
        self.0[self.start_of(horizon)..].iter().map(|&(_, item)| item)
    }

    /// Removes the items since `horizon` that `keep` refuses.
    pub fn retain(&mut self, horizon: Epoch, mut keep: impl FnMut(T) -> bool) {
        self.0.extract_if(self.start_of(horizon).., |(_, item)| !keep(*item)).for_each(drop);
    }

    pub fn forget_before(&mut self, horizon: Epoch) {
        self.0.drain(..self.0.partition_point(|&(epoch, _)| epoch < horizon));
    }

    pub fn last(&self) -> Option<T> {
        self.0.last().map(|&(_, item)| item)
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
