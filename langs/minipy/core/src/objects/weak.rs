//! Weak references.

use tracewright::{Gc, Mut, Object, Value, Vector, Weak, WeakList, new, traced};

use crate::containers::dict::Dict;
use crate::objects::finalising::report_unraisable;
use crate::objects::layout::plain;
use crate::protocol::calls::call1;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, present};

#[derive(Object)]
#[object(family = family::WEAK_REFERENCE)]
pub struct WeakReference {
    /// Set once, after the object that its callback receives exists.
    pub weak: Mut<Option<Gc<Weak>>>,
    pub callback: Mut<Value>,
    /// Its callback has been called while the collector still has it queued.
    pub is_notified_early: Mut<bool>,
    /// The target's address and its hash, which are still needed after it has died.
    pub address: i64,
    pub hash: Mut<Value>,
}

/// The references to each object, which no object has room to list itself.
#[derive(Object)]
pub struct WeakRegistry {
    /// A [`WeakList`] for each address. Some of its references may be to an earlier object at that address.
    lists: Mut<Gc<Dict>>,
    /// The size at which the lists of dead objects are next swept out.
    limit: Mut<usize>,
    /// Some reference has been given a callback.
    pub has_callbacks: Mut<bool>,
}

impl WeakRegistry {
    const LEAST_LIMIT: usize = 1024;

    pub fn new() -> Gc<WeakRegistry> {
        new!(WeakRegistry { lists: Dict::new(), limit: Self::LEAST_LIMIT, has_callbacks: false })
    }

    fn list_at(&self, address: i64) -> Option<Gc<WeakList>> {
        self.lists.get().get(Value::int(address)).ok()??.downcast()
    }

    pub fn list_of(&self, target: Value) -> Option<Gc<WeakList>> {
        self.list_at(target.identity() as i64)
    }

    pub fn add(&self, target: Value, reference: Value) -> PyResult<()> {
        if self.lists.get().len() >= self.limit.get() {
            let kept = Dict::new();
            for (address, list) in self.lists.get().iter() {
                if from_argument::<Gc<WeakList>>(list)?.iter().any(|reference| referent(reference) != NONE) {
                    kept.set(address, list)?;
                }
            }
            self.lists.set(kept);
            self.limit.set(Self::LEAST_LIMIT.max(2 * kept.len()));
        }
        let list = self.list_of(target).unwrap_or_else(WeakList::new);
        list.push(reference);
        self.lists.get().set(Value::int(target.identity() as i64), Value::object(list))
    }
}

#[inline]
pub fn referent(reference: Value) -> Value {
    plain(reference).downcast().map_or(NONE, target_of)
}

#[traced]
pub fn target_of(reference: Gc<WeakReference>) -> Value {
    match reference.weak.get() {
        Some(weak) => present(weak.get()).unwrap_or(NONE),
        None => NONE,
    }
}

type R = Gc<WeakReference>;

/// The reference, if its target has died and its callback is yet to be called.
fn awaiting_notice(object: Value) -> Option<R> {
    plain(object).downcast().filter(|&it: &R| target_of(it) == NONE && it.callback.get() != NONE)
}

/// Whether the object is a reference whose callback was called ahead of its turn. That is then forgotten.
fn take_early_notice(object: Value) -> bool {
    let Some(reference) = plain(object).downcast::<WeakReference>() else { return false };
    let was_early = reference.is_notified_early.get();
    reference.is_notified_early.set(false);
    was_early
}

/// Calls the callbacks of all the references to a target that has died, newest first, given one of them.
/// It gives `false` for any other object.
pub(super) fn notify_references(object: Value) -> bool {
    let Some(reference) = awaiting_notice(object) else {
        return take_early_notice(object);
    };
    let all = Vector::from_slice(&[object]);
    vm().weak_references
        .list_at(reference.address)
        .iter()
        .flat_map(|list| list.iter())
        .for_each(|it| all.push(it));
    while let Some(other) = all.pop() {
        if let Some(reference) = awaiting_notice(other) {
            let callback = reference.callback.get();
            reference.callback.set(NONE);
            reference.is_notified_early.set(other != object);
            if let Err(error) = call1(callback, other) {
                report_unraisable(error, callback);
            }
        }
    }
    true
}
