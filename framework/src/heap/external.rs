//! Rust-owned memory that the collector is told of both when it is taken and when it is freed.

use std::marker::PhantomData;

use super::state::{note_external, with_heap};

/// Counts some Rust-owned memory towards collections, for as long as it lasts. Keep it beside that memory.
///
/// What [`note_external`] alone has counted might still belong to old objects, so enough of it always brings a major
/// collection. This is taken off again when it is dropped, so objects that die young bring only minor ones.
#[derive(Default)]
pub struct External {
    bytes: usize,
    /// The count is one thread's.
    thread: PhantomData<*const ()>,
}

impl External {
    /// Counts this many bytes. It never collects.
    pub fn new(bytes: usize) -> External {
        let mut external = External::default();
        external.grow_to(bytes);
        external
    }

    /// Counts this many bytes in all, if that is more than it did.
    pub fn grow_to(&mut self, bytes: usize) {
        if bytes > self.bytes {
            note_external(bytes - self.bytes);
            self.bytes = bytes;
        }
    }
}

impl Drop for External {
    fn drop(&mut self) {
        with_heap(|heap| heap.pacing.refund_external(self.bytes));
    }
}
