//! A merge sort for keys whose `__lt__` is guest code. Each comparison is one round of a loop that the JIT compiles
//! with that method inlined, so the sort keeps its state in an object and not on the native stack.
//!
//! It first compares each key with the one before it, which shows the runs that are already in order. It then plans
//! all the merges of those runs, and does them in turn. What it sorts is positions, so a failure leaves the list as it
//! was.

use tracewright::{Array, Buffer, Gc, Mut, Object, Value, Vector, new, traced};

use crate::containers::consumers::{Job, consume_for};
use crate::protocol::calls::lookup_special;
use crate::protocol::comparisons::less;
use crate::runtime::errors::PyResult;
use crate::runtime::special::Special;
use crate::runtime::values::NONE;

#[derive(Object)]
pub(crate) struct Merging {
    keys: Gc<Buffer<Value>>,
    /// Whether each key is less than the one before it, for the first `scanned` keys.
    descents: Gc<Array<u8>>,
    scanned: Mut<usize>,
    /// The positions of the keys, and after them room for a copy of the left run of a merge.
    order: Gc<Array<i64>>,
    /// The start, middle and end of each merge that is left, the next last.
    plan: Gc<Vector<i64>>,
    /// Where in `order` the rest of each run begins and ends. The merged items go just before the right one.
    left: Mut<usize>,
    left_end: Mut<usize>,
    right: Mut<usize>,
    right_end: Mut<usize>,
}

/// The positions of two keys or more, in their sorted order.
pub(super) fn sorted_positions(keys: Gc<Buffer<Value>>) -> PyResult<impl Iterator<Item = usize>> {
    let count = keys.len();
    let merging = new!(Merging {
        keys: keys,
        descents: Array::try_new(count)?,
        scanned: 1,
        order: Array::try_new(2 * count)?,
        plan: Vector::new(),
        left: 0,
        left_end: 0,
        right: 0,
        right_end: 0
    });
    let method = lookup_special(merging.key(0), Special::Lt).unwrap_or(NONE);
    consume_for(method, Job::Sort, Value::EMPTY, Value::object(merging))?;
    Ok(merging.order.iter().take(count).map(|position| position as usize))
}

#[traced]
impl Merging {
    #[inline(always)]
    fn key(&self, position: usize) -> Value {
        self.keys.get(position).unwrap_or(NONE)
    }

    /// Makes one comparison, and says whether there are more. Its answer is used only in arithmetic, as a branch on it
    /// would be mispredicted half the time.
    pub(crate) fn compare_once(&self) -> PyResult<bool> {
        let scanned = self.scanned.get();
        if scanned < self.descents.len() {
            self.descents.set(scanned, less(self.key(scanned), self.key(scanned.wrapping_sub(1)))? as u8);
            self.scanned.set(scanned.wrapping_add(1));
            return if scanned.wrapping_add(1) < self.descents.len() { Ok(true) } else { self.plan_merges() };
        }
        let (left, right) = (self.left.get(), self.right.get());
        let (first, second) = (self.order.get(left), self.order.get(right));
        let takes_right = less(self.key(second as usize), self.key(first as usize))? as usize;
        let taken = first ^ (first ^ second) & (takes_right as i64).wrapping_neg();
        self.order.set(right.wrapping_add(left).wrapping_sub(self.left_end.get()), taken);
        let (left, right) = (left.wrapping_add(takes_right ^ 1), right.wrapping_add(takes_right));
        self.left.set(left);
        self.right.set(right);
        Ok((left < self.left_end.get()) & (right < self.right_end.get()) || self.start_next_merge())
    }

    #[opaque]
    fn plan_merges(&self) -> PyResult<bool> {
        let (count, descents, order) = (self.descents.len(), self.descents.as_cells(), self.order.as_cells());
        let (mut bounds, mut start) = (vec![0], 0);
        while start < count {
            let descends = descents.get(start + 1).is_some_and(|flag| flag.get() != 0);
            let end = (start + 1..count).find(|&at| (descents[at].get() != 0) != descends).unwrap_or(count);
            // A run descends strictly, so reversing it swaps no equal keys.
            (start..end)
                .for_each(|at| order[at].set(if descends { start + end - 1 - at } else { at } as i64));
            bounds.push(end);
            start = end;
        }
        self.plan.try_reserve(3 * bounds.len())?;
        self.plan_between(&bounds);
        Ok(self.start_next_merge())
    }

    /// Splitting near the middle key keeps long runs out of most merges.
    #[native]
    fn plan_between(&self, bounds: &[usize]) {
        let &[start, _, .., end] = bounds else { return };
        let split = bounds.partition_point(|&bound| bound < start.midpoint(end)).clamp(1, bounds.len() - 2);
        [start, bounds[split], end].into_iter().for_each(|bound| self.plan.push(bound as i64));
        self.plan_between(&bounds[split..]);
        self.plan_between(&bounds[..=split]);
    }

    /// Ends the present merge, and says whether there is another.
    #[opaque(writes(Merging, Array<i64>, Vector<i64>, Buffer<i64>))]
    fn start_next_merge(&self) -> bool {
        let rest = self.left.get()..self.left_end.get();
        self.order.copy_from(self.right.get() - rest.len(), self.order, rest);
        let pop = || self.plan.pop().map(|bound| bound as usize);
        let (Some(end), Some(middle), Some(start)) = (pop(), pop(), pop()) else { return false };
        let count = self.descents.len();
        self.order.copy_from(count, self.order, start..middle);
        self.left.set(count);
        self.left_end.set(count + middle - start);
        self.right.set(middle);
        self.right_end.set(end);
        true
    }
}
