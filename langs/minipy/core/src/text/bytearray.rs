//! The storage of `bytearray`.
//!
//! Deleting from the front only moves `start`. The bytes move down once more have been deleted than are left, so a
//! queue takes amortised time in proportion to what passes through it.

use std::ops::Range;

use tracewright::{Buffer, Gc, Mut, Object, Weak, new, traced};

use crate::buffers::cells::Cells;
use crate::buffers::export::check_unviewed;
use crate::buffers::memory::Memory;
use crate::runtime::errors::PyResult;
use crate::runtime::family;

#[derive(Object)]
#[object(family = family::BYTE_ARRAY)]
pub struct ByteArray {
    /// The contents begin at `start`, which is zero unless the guest has deleted from the front.
    pub items: Mut<Gc<Buffer<u8>>>,
    start: Mut<usize>,
    pub export: Mut<Option<Gc<Weak>>>,
}

type B = Gc<ByteArray>;

#[traced]
impl ByteArray {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.get().len().wrapping_sub(self.start.get())
    }

    /// `position` is not negative as an `i64`.
    #[inline(always)]
    pub fn get(&self, position: usize) -> Option<u8> {
        self.items.get().get(self.start.get().wrapping_add(position))
    }

    #[inline(always)]
    pub fn set(&self, position: usize, byte: u8) -> bool {
        self.items.get().set(self.start.get().wrapping_add(position), byte)
    }

    /// Call it before a change of length. It may run finalisers, so read the length only afterwards.
    #[inline(always)]
    pub fn check_resizable(&self) -> PyResult<()> {
        if self.export.get().is_none() { Ok(()) } else { self.check_views() }
    }

    #[opaque]
    fn check_views(&self) -> PyResult<()> {
        check_unviewed(&self.export, "Existing exports of data: object cannot be re-sized")
    }
}

impl ByteArray {
    /// Where `byte` first occurs within `range`.
    #[inline]
    pub fn position_of(&self, byte: u8, range: Range<usize>) -> Option<usize> {
        let start = self.start.get();
        let found =
            Cells::U8(self.items.get()).position_of(byte.into(), start + range.start..start + range.end);
        found.map(|position| position - start)
    }

    pub fn new(bytes: &[u8]) -> PyResult<B> {
        Ok(ByteArray::holding(Cells::U8(Buffer::try_copy_of(bytes, 0..bytes.len())?)))
    }

    #[inline]
    pub fn holding(cells: Cells) -> B {
        let (items, start) = parts_of(cells);
        new!(ByteArray { items: items, start: start, export: None })
    }

    #[inline]
    pub fn cells(&self) -> Cells {
        match self.start.get() {
            0 => Cells::U8(self.items.get()),
            start => Cells::Tail(self.items.get(), start),
        }
    }

    #[inline]
    pub fn memory(&self) -> Memory {
        Memory::Mutable(self.cells())
    }

    #[inline]
    pub fn replace(&self, cells: Cells) {
        let (items, start) = parts_of(cells);
        self.items.set(items);
        self.start.set(start);
    }

    pub fn append_bytes(&self, bytes: &[u8]) -> PyResult<()> {
        let items = self.items.get().try_reserve(bytes.len())?;
        items.extend_from_slice(bytes);
        self.items.set(items);
        Ok(())
    }

    /// `count` is at most the length.
    pub fn delete_front(&self, count: usize) {
        let (items, start) = (self.items.get(), self.start.get() + count);
        if 2 * start <= items.len() {
            return self.start.set(start);
        }
        items.remove_range(0..start);
        self.start.set(0);
        self.replace(self.cells().trimmed());
    }
}

#[inline]
fn parts_of(cells: Cells) -> (Gc<Buffer<u8>>, usize) {
    match cells {
        Cells::U8(buffer) => (buffer, 0),
        Cells::Tail(buffer, start) => (buffer, start),
        _ => unreachable!("the items are bytes"),
    }
}
