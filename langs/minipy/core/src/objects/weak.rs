//! Weak references.

use tracewright::{Gc, Mut, Object, Value, Vector, Weak, WeakList, new, traced};

use crate::containers::notes::Notes;
use crate::objects::finalising::report_unraisable;
use crate::objects::layout::plain;
use crate::protocol::calls::call1;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::values::{NONE, present};

#[derive(Object)]
#[object(family = family::WEAK_REFERENCE)]
pub struct WeakReference {
    /// Set once, after the object that its callback receives exists.
    pub weak: Mut<Option<Gc<Weak>>>,
    pub callback: Mut<Value>,
    /// Its callback has been called while the collector still has it queued.
    pub is_notified_early: Mut<bool>,
    pub siblings: Gc<References>,
    /// The target's hash, which is still needed after it has died.
    pub hash: Mut<Value>,
}

/// The references and proxies to one object.
#[derive(Object)]
pub struct References {
    /// The oldest first.
    pub all: Gc<WeakList>,
    /// The reference and the proxy that have no callback, and so are given to all who ask for one.
    pub shared_reference: Mut<Option<Gc<Weak>>>,
    pub shared_proxy: Mut<Option<Gc<Weak>>>,
}

#[derive(Object)]
pub struct WeakRegistry {
    /// The [`References`] to each object.
    lists: Gc<Notes>,
    /// Some reference has been given a callback.
    pub has_callbacks: Mut<bool>,
}

impl WeakRegistry {
    pub fn new() -> Gc<WeakRegistry> {
        new!(WeakRegistry { lists: Notes::new(), has_callbacks: false })
    }

    pub fn find(&self, target: Value) -> Option<Gc<References>> {
        self.lists.get(target)?.downcast()
    }

    pub fn find_or_add(&self, target: Value) -> PyResult<Gc<References>> {
        if let Some(references) = self.find(target) {
            return Ok(references);
        }
        let references =
            new!(References { all: WeakList::new(), shared_reference: None, shared_proxy: None });
        self.lists.set(target, Value::object(references)).and(Ok(references))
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
    reference.siblings.all.iter().for_each(|sibling| all.push(sibling));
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
