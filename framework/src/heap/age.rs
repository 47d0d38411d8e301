//! Time as the collector counts it, and lists that a collection of young objects need read only the end of.

use std::ops::Range;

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

/// In place of an item's epoch: the item has been removed. Only items that no minor collection reads are left so.
const REMOVED: Epoch = ALL_TIME;

/// A list about objects, in the order of adding. An item is never added before its object is made, so the items
/// since a horizon include all whose objects can die.
///
/// A major collection may [sift](ByAge::sift) it a little at a time, so that its last pause need not read the items whose
/// objects are known to survive.
pub(super) struct ByAge<T> {
    items: Vec<(Epoch, T)>,
    /// Sifting has come to the end of this range, and has moved what it kept to before it.
    gap: Range<usize>,
    /// The indices of the sifted items whose objects may be dead.
    suspects: Vec<usize>,
}

/// What sifting finds of an item.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Survives,
    MayDie,
    Needless,
}

impl Verdict {
    pub fn of(is_marked: bool) -> Verdict {
        if is_marked { Verdict::Survives } else { Verdict::MayDie }
    }
}

impl<T: Copy> ByAge<T> {
    pub const fn new() -> ByAge<T> {
        ByAge { items: Vec::new(), gap: 0..0, suspects: Vec::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.items.push((now(), item));
    }

    /// Where the items since `horizon` that have not been sifted start.
    fn start_of(&self, horizon: Epoch) -> usize {
        if horizon == ALL_TIME {
            return self.gap.end;
        }
        // Searching from the end reads only the items that the caller is about to read.
        self.items.iter().rposition(|&(epoch, _)| epoch < horizon).map_or(0, |older| older + 1)
    }

    fn starting_at(&self, index: usize) -> impl DoubleEndedIterator<Item = T> {
        self.items[index..].iter().filter(|&&(epoch, _)| epoch != REMOVED).map(|&(_, item)| item)
    }

    pub fn since(&self, horizon: Epoch) -> impl DoubleEndedIterator<Item = T> {
        self.starting_at(if horizon == ALL_TIME { 0 } else { self.start_of(horizon) })
    }

    /// As [`since`](ByAge::since), without those that sifting has found to survive.
    pub fn in_doubt(&self, horizon: Epoch) -> impl Iterator<Item = T> {
        let suspects = if horizon == ALL_TIME { &self.suspects[..] } else { &[] };
        suspects.iter().map(|&index| self.items[index].1).chain(self.starting_at(self.start_of(horizon)))
    }

    /// Removes the items [in doubt](ByAge::in_doubt) that `keep` refuses.
    pub fn retain(&mut self, horizon: Epoch, mut keep: impl FnMut(T) -> bool) {
        let (start, mut gap) = (self.start_of(horizon), 0..0);
        if horizon == ALL_TIME {
            gap = std::mem::take(&mut self.gap);
            for index in std::mem::take(&mut self.suspects) {
                if !keep(self.items[index].1) {
                    self.items[index].0 = REMOVED;
                }
            }
        }
        self.items.extract_if(start.., |(epoch, item)| *epoch == REMOVED || !keep(*item)).for_each(drop);
        self.items.drain(gap);
    }

    /// Judges more of the items from before `horizon`, taking one from `work` for each. Tells whether that was the last.
    /// No collection but a major one may have an earlier horizon from now on.
    pub fn sift(&mut self, horizon: Epoch, work: &mut usize, mut judge: impl FnMut(T) -> Verdict) -> bool {
        while let Some(&(epoch, item)) = self.items.get(self.gap.end).filter(|it| it.0 < horizon) {
            let Some(left) = work.checked_sub(1) else { return false };
            self.items[self.gap.end].0 = REMOVED;
            (*work, self.gap.end) = (left, self.gap.end + 1);
            let verdict = if epoch == REMOVED { Verdict::Needless } else { judge(item) };
            if verdict == Verdict::MayDie {
                self.suspects.push(self.gap.start);
            }
            if verdict != Verdict::Needless {
                self.items[self.gap.start] = (epoch, item);
                self.gap.start += 1;
            }
        }
        true
    }

    /// Puts every item in doubt again.
    pub fn forget_verdicts(&mut self) {
        (self.gap, self.suspects) = (0..0, Vec::new());
    }

    // The methods below are for lists that are never sifted.

    pub fn forget_before(&mut self, horizon: Epoch) {
        self.items.drain(..self.items.partition_point(|&(epoch, _)| epoch < horizon));
    }

    pub fn last(&self) -> Option<T> {
        self.items.last().map(|&(_, item)| item)
    }

    pub fn pop(&mut self) {
        self.items.pop();
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }
}
