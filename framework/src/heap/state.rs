//! This thread's heap, which only grows so far.
#![allow(dead_code)]
use super::block::{BLOCK_SIZE, Block, CHUNK_SIZE};
use super::size_class::SizeClass;
use super::{Marker, OutOfMemory};
use std::alloc::{Layout, alloc_zeroed};
use std::cell::RefCell;

#[derive(Default)]
pub(super) struct Heap {
    pub interned: super::intern::InternTable,
    pub droppable: Vec<(usize, unsafe fn(usize))>,
    free: Vec<&'static Block>,
}
thread_local!(static HEAP: RefCell<Heap> = RefCell::default());
pub(super) fn with_heap<R>(f: impl FnOnce(&mut Heap) -> R) -> R {
    HEAP.with_borrow_mut(f)
}
impl Heap {
    pub fn refill(&mut self, class: SizeClass) -> usize {
        if self.free.is_empty() {
            let chunk = unsafe { alloc_zeroed(Layout::from_size_align(CHUNK_SIZE, CHUNK_SIZE).unwrap()) };
            self.free.extend(unsafe { Block::all_in(chunk as usize) });
        }
        let block = self.free.pop().unwrap();
        block.assign(class);
        let cells = block.next_run(BLOCK_SIZE - 1).unwrap();
        let run = &crate::context::context().runs[class.index()];
        run.cursor.set(cells.start + class.size());
        run.limit.set(cells.end);
        cells.start
    }
    pub fn allocate_large(&mut self, header: u64, bytes: usize) -> usize {
        self.try_allocate_large(header, bytes).unwrap()
    }
    pub fn try_allocate_large(&mut self, header: u64, bytes: usize) -> Result<usize, OutOfMemory> {
        let object =
            unsafe { alloc_zeroed(Layout::from_size_align(bytes, 8).or(Err(OutOfMemory))?) }.cast::<u64>();
        *unsafe { object.as_mut() }.ok_or(OutOfMemory)? = header;
        Ok(object as usize)
    }
}
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub collections: u64,
    pub major_collections: u64,
    pub time: std::time::Duration,
    pub live_bytes: usize,
    pub footprint: usize,
}
pub fn stats() -> Stats {
    Stats::default()
}
pub fn collect() {}
pub fn keep_alive<T>(value: T) {
    std::hint::black_box(value);
}
pub fn note_external(_: usize) {}
pub fn set_limit(_: usize) {}
pub fn set_stress(_: u64) {}
pub fn take_out_of_memory() -> bool {
    false
}
pub(crate) fn add_root_source(_: fn(&mut Marker)) {}
pub(crate) fn add_weak_source(_: fn(&Marker)) {}
pub(crate) fn object_containing(address: usize) -> Option<usize> {
    Some(unsafe { super::block::owner_of(address) })
}
pub(crate) extern "C" fn remember(_: u64) {}
