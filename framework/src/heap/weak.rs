//! References that do not keep their targets alive.

use std::cell::Cell;

use super::state::with_heap;
use super::{Gc, Marker, Native, Storable, Value};
use tracewright_macros::{Object, new, traced};

/// A reference that a collection clears once nothing else keeps its target alive.
#[derive(Object)]
pub struct Weak {
    /// The word of a value, where marking does not find it.
    target: Native<Cell<u64>>,
    token: Value,
}

#[traced]
impl Weak {
    /// A weak reference to `target`. One to a value that is no object is never cleared, unless that is a
    /// boxed number.
    #[opaque(writes())]
    pub fn new(target: Value) -> Gc<Weak> {
        Weak::with_token(target, Value::EMPTY)
    }

    /// A weak reference that hands `token` to [`Frame::finalise`](crate::Frame::finalise) if it outlives its target.
    #[opaque(writes())]
    pub fn with_token(target: Value, token: Value) -> Gc<Weak> {
        let weak = new!(Weak { target: Cell::new(target.to_word()), token });
        if super::barrier::is_needed_for(target) {
            with_heap(|heap| heap.weaks.push((weak, super::age::now())));
        }
        weak
    }

    /// The target, or `Value::EMPTY` once it has been collected.
    #[opaque(writes())]
    #[inline]
    pub fn get(&self) -> Value {
        // SAFETY: a collection clears the word before it frees the target.
        unsafe { Value::from_word(self.target.get()) }
    }
}

/// The address of a reference's target, if marking has not reached it.
///
/// A target is older than its reference, so a reference from before the horizon needs no look.
pub(super) fn dead_target(weak: Gc<Weak>, marker: &Marker) -> Option<usize> {
    Some(weak.get().to_word() as usize).filter(|&target| !marker.is_marked(target))
}

/// Clears a reference, and gives its token if it has one.
pub(super) fn clear(weak: Gc<Weak>) -> Option<Value> {
    weak.target.set(Value::EMPTY.to_word());
    Some(weak.token).filter(|token| !token.is_empty())
}
