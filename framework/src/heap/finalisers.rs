//! Objects that a VM wants to see once more after they have died.
//!
//! A collection only queues them, and raises the stack limit. Guest code runs later, between two steps.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use super::state::{ByAge, with_heap};
use super::{Marker, Value};
use crate::context::context;
use crate::opaque;

pub(super) struct Finalisers {
    watched: ByAge<Value>,
    pending: VecDeque<Value>,
}

impl Finalisers {
    pub const fn new() -> Finalisers {
        Finalisers { watched: ByAge::new(), pending: VecDeque::new() }
    }

    pub fn mark_pending(&self, marker: &mut Marker) {
        self.pending.iter().for_each(|value| marker.word(value.identity()));
    }

    /// Queues values that have been marked.
    pub fn add_pending(&mut self, values: impl Iterator<Item = Value>) {
        self.pending.extend(values);
    }

    /// Queues the watched objects that have died, and marks all that they reach.
    pub fn revive_dead(&mut self, marker: &mut Marker) {
        self.watched.retain(marker.is_major(), |object| {
            let is_alive = marker.is_marked(object.identity() as usize);
            self.pending.extend((!is_alive).then_some(object));
            is_alive
        });
        if !self.pending.is_empty() {
            self.mark_pending(marker);
            marker.drain();
            context().stack_limit.store(usize::MAX, Relaxed);
        }
    }
}

/// Has an object handed to [`Frame::finalise`](crate::Frame::finalise), once, after a collection finds it dead.
/// Weak references to it are cleared first. Call it on a new object; values that are no objects never die.
#[opaque(writes())]
pub fn finalise_later(object: Value) {
    if super::barrier::is_needed_for(object) {
        with_heap(|heap| heap.finalisers.watched.push(object));
    }
}

/// Finalises what is waiting now, such as after [`collect`](super::collect), in place of the next poll.
/// Within a finaliser it does nothing.
pub fn finalise_pending(mut finalise: impl FnMut(Value)) {
    thread_local!(static IS_FINALISING: Cell<bool> = const { Cell::new(false) });
    if !IS_FINALISING.replace(true) {
        while let Some(object) = with_heap(|heap| heap.finalisers.pending.pop_front()) {
            finalise(object);
        }
        IS_FINALISING.set(false);
    }
}
