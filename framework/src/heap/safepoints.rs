//! Where collections happen.
//!
//! Rust code may hold guest values in a `Vec`, where the collector cannot see them. So an allocation that Rust code
//! makes never collects. If the budget is spent it asks for a collection, and goes on. The collection comes at the next
//! *safepoint*:
//!
//! - A guest call, a return or a back edge.
//! - An allocation by machine code, or a return to it. Only `run` leads there, so every Rust frame above it is running guest code.
//! - A call of [`safepoint`], of a function that polls, or of one that asks for a collection.

use tracewright_macros::opaque;

use super::state::{collect_as_needed, with_heap};
use super::{header, limit};
use crate::vm::{Mutator, mutator};

/// Whether an allocation is a safepoint.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Collect {
    Now,
    Later,
}

/// Collects, if enough has been allocated. Allocation itself never does, so a native loop that makes much garbage and
/// runs no guest code should call this in each round, or [`take_interrupt`](crate::take_interrupt), which includes it.
/// It reads one flag.
///
/// Guest values that only Rust-owned memory holds do not survive it.
#[opaque(writes())]
#[inline]
pub fn safepoint() {
    safepoint_of(mutator());
}

#[inline(always)]
pub(crate) fn safepoint_of(mutator: &Mutator) {
    if mutator.wants_collection.get() {
        collect_as_asked();
    }
}

#[cold]
#[inline(never)]
fn collect_as_asked() {
    if !limit::see_to_shortage() {
        collect_as_needed();
    }
}

/// Collects if the budget is spent, or else asks for that.
pub(super) fn collect_if_due(when: Collect) {
    if with_heap(|heap| heap.pacing.is_due()) {
        mutator().ask_for_collection();
    }
    if when == Collect::Now {
        safepoint();
    }
}

/// Makes each `try_` allocation of over 8 KB a [`safepoint`], which frees all that it can before it refuses.
///
/// It is for a language whose programs work close to the heap's limit, and expect the memory of what they have just
/// dropped to be there at once. The VM must then hold no guest value in a `Vec` across such an allocation.
pub fn collect_before_refusing() {
    with_heap(|heap| heap.limit.when_fallible = Collect::Now);
}

/// In a debug build, panics unless there is an object at this address.
///
/// Such a build poisons what it frees, and leaves it so for a long while, so nearly every use of a value that was hidden
/// from the collector ends here.
///
/// # Safety
/// There is, or was, an object at this address.
#[inline(always)]
pub(super) unsafe fn check_alive(object: usize) {
    // SAFETY: the caller promises an object. If it has been freed, its memory is most likely still mapped.
    if cfg!(debug_assertions) && unsafe { header::is_freed(object) } {
        used_after_free();
    }
}

#[cold]
#[inline(never)]
fn used_after_free() -> ! {
    panic!(
        "a guest value was used after the collector had freed its object. It was held only in Rust-owned memory, such \
         as a `Vec`, a `Box`, a closure or a thread-local, while guest code ran or a collection was allowed. Keep it \
         in a `Root`, a `Vector` or a `Table`"
    )
}
