//! References that do not keep their targets alive.

use std::cell::Cell;

use super::state::with_heap;
use super::{Gc, Marker, Native, Value, Word};
use crate::{Object, new, traced};

/// A reference that a collection clears once nothing else keeps its target alive.
#[derive(Object)]
pub struct Weak {
    target: Native<Cell<Value>>,
}

#[traced]
impl Weak {
    /// A weak reference to `target`. One to a value that is no object is never cleared, unless that is a
    /// boxed number.
    #[opaque(writes())]
    pub fn new(target: Value) -> Gc<Weak> {
        let weak = new!(Weak { target: Cell::new(target) });
        if super::barrier::is_needed_for(target) {
            with_heap(|heap| heap.weaks.push(weak));
        }
        weak
    }

    /// The target, or `Value::EMPTY` once it has been collected.
    #[opaque(writes())]
    #[inline]
    pub fn get(&self) -> Value {
        self.target.get()
    }
}

/// Clears a live reference whose target is dead. Gives whether later collections must look at it again.
///
/// A target is older than its reference, so an old reference needs no look in a minor collection.
pub(super) fn update(weak: Gc<Weak>, marker: &Marker) -> bool {
    if !marker.is_marked(Gc::address(weak)) {
        return false;
    }
    let is_alive = marker.is_marked(weak.get().to_word() as usize);
    if !is_alive {
        weak.target.set(Value::EMPTY);
    }
    is_alive
}
