//! The bytes of any built-in object that has some, and the bulk operations on them.

use std::cmp::Ordering;
use std::ops::Range;

use memchr::memmem;
use minipy_sys::PERMIT;
use tracewright::{Gc, Str, Value};

use crate::buffers::array::PackedArray;
use crate::buffers::cells::Cells;
use crate::buffers::mapped::MappedFile;
use crate::buffers::raw::RawMemory;
use crate::runtime::errors::{PyResult, memory_error};
use crate::text::bytearray::ByteArray;
use crate::text::bytes::Bytes;
use crate::text::shared::find_bytes;

/// Mutable memory cannot be borrowed as a slice, so a search copies this much at first, and twice as much each time
/// after. It then takes time in proportion to how far it has to look.
const FIRST_WINDOW: usize = 256;
const LAST_WINDOW: usize = 1 << 15;
/// How much is compared or copied at a time, where that goes through the stack.
const CHUNK: usize = 2048;

/// The present storage of a `bytes`, `bytearray`, `array`, `mmap` or `ctypes` instance. It is stale once guest code has run.
///
/// Offsets count bytes, and every range must be inside.
#[derive(Clone, Copy)]
pub enum Memory {
    Fixed(Gc<Str>),
    Mutable(Cells),
    Mapped(Gc<MappedFile>),
    Raw(Gc<RawMemory>),
}

impl Memory {
    /// `owner` is of exactly its built-in type. A closed `mmap` has no memory.
    #[inline]
    pub fn of(owner: Value) -> Option<Memory> {
        if let Some(bytes) = owner.downcast::<Bytes>() {
            Some(Memory::Fixed(bytes.data))
        } else if let Some(array) = owner.downcast::<ByteArray>() {
            Some(Memory::Mutable(array.cells()))
        } else if let Some(array) = owner.downcast::<PackedArray>() {
            Some(Memory::Mutable(array.cells()))
        } else if let Some(raw) = owner.downcast::<RawMemory>() {
            Some(Memory::Raw(raw))
        } else {
            owner.downcast::<MappedFile>().filter(|file| file.length.get() > 0).map(Memory::Mapped)
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        match self {
            Memory::Fixed(data) => data.len(),
            Memory::Mutable(cells) => cells.byte_count(),
            Memory::Mapped(file) => file.length.get(),
            Memory::Raw(raw) => raw.length,
        }
    }

    /// Where the first byte is, for as long as the size stays the same.
    pub fn address(self) -> PyResult<u64> {
        Ok(match self {
            Memory::Fixed(data) => data.as_bytes().as_ptr() as u64,
            Memory::Mutable(cells) => cells.address() as u64,
            Memory::Mapped(file) => file.with_open(|open| open.mapping.address())? as u64,
            Memory::Raw(raw) => raw.address,
        })
    }

    /// What a mapped file has lost reads as zeros, which [`check`](Self::check) then reports.
    #[inline]
    pub fn read(self, offset: usize, target: &mut [u8]) {
        match self {
            Memory::Fixed(data) => target.copy_from_slice(&data.as_bytes()[offset..][..target.len()]),
            Memory::Mutable(cells) => cells.read(offset, target),
            Memory::Mapped(file) => _ = file.with_open(|open| open.mapping.read(offset, target)),
            Memory::Raw(raw) => raw.read(offset, target),
        }
    }

    /// The memory must be writable.
    #[inline]
    pub fn write(self, offset: usize, source: &[u8]) {
        match self {
            Memory::Fixed(_) => unreachable!("the memory is writable"),
            Memory::Mutable(cells) => cells.write(offset, source),
            Memory::Mapped(file) => _ = file.with_open(|open| open.mapping.write(offset, source)),
            Memory::Raw(raw) => raw.write(offset, source),
        }
    }

    /// After an access that went as far as `end`, fails if that met a part that a mapped file has lost.
    #[inline]
    pub fn check(self, end: usize) -> PyResult<()> {
        if let Memory::Mapped(file) = self { file.check_intact(end) } else { Ok(()) }
    }

    pub fn to_str(self, range: Range<usize>) -> PyResult<Gc<Str>> {
        if let Memory::Fixed(data) = self
            && data.len() == range.len()
        {
            return Ok(data);
        }
        let data = Str::try_build(range.len(), |target| self.read(range.start, target))?;
        self.check(range.end).and(Ok(data))
    }

    /// Copies `range` of `source`, which may be this memory, to `offset`.
    pub fn copy_from(self, offset: usize, source: Memory, range: Range<usize>) -> PyResult<()> {
        match (self, source) {
            (_, Memory::Fixed(data)) => self.write(offset, &data.as_bytes()[range.clone()]),
            (Memory::Mutable(target), Memory::Mutable(source))
                if target.copy_items(offset, source, &range) => {}
            (Memory::Mapped(target), Memory::Mapped(source)) if target == source => {
                target.with_open(|open| open.mapping.copy_within(range.start, offset, range.len()))?
            }
            (Memory::Raw(_), Memory::Raw(_) | Memory::Mutable(_)) | (Memory::Mutable(_), Memory::Raw(_)) => {
                // Only their addresses tell whether these overlap.
                assert!(
                    range.end <= source.len() && offset + range.len() <= self.len(),
                    "the ranges are inside"
                );
                PERMIT.copy(
                    self.address()? + offset as u64,
                    source.address()? + range.start as u64,
                    range.len(),
                );
            }
            _ => {
                let (mut chunk, chunks) = ([0; CHUNK], range.len().div_ceil(CHUNK));
                for nth in 0..chunks {
                    // If the ranges overlap, no byte is overwritten before it has been read.
                    let done = CHUNK * if offset > range.start { chunks - 1 - nth } else { nth };
                    let chunk = &mut chunk[..CHUNK.min(range.len() - done)];
                    source.read(range.start + done, chunk);
                    self.write(offset + done, chunk);
                }
            }
        }
        source.check(range.end).and(self.check(offset + range.len()))
    }

    /// The bytes at `offset`, copied to `room` unless they are immutable.
    #[inline]
    fn borrow_or_copy<'a>(&'a self, offset: usize, room: &'a mut [u8]) -> &'a [u8] {
        if let Memory::Fixed(data) = self {
            return &data.as_bytes()[offset..][..room.len()];
        }
        self.read(offset, room);
        room
    }

    /// Compares `range` with `other_range` of `other`, reading only as far as they agree.
    pub fn compare(
        self,
        range: Range<usize>,
        other: Memory,
        other_range: Range<usize>,
    ) -> PyResult<Ordering> {
        let common = range.len().min(other_range.len());
        let (mut left, mut right) = ([0; FIRST_WINDOW], [0; FIRST_WINDOW]);
        for done in (0..common).step_by(FIRST_WINDOW) {
            let (at, other_at, count) =
                (range.start + done, other_range.start + done, FIRST_WINDOW.min(common - done));
            let order = self
                .borrow_or_copy(at, &mut left[..count])
                .cmp(other.borrow_or_copy(other_at, &mut right[..count]));
            self.check(at + count).and(other.check(other_at + count))?;
            if order.is_ne() {
                return Ok(order);
            }
        }
        Ok(range.len().cmp(&other_range.len()))
    }

    /// Where `part` first occurs within `range`, or last.
    pub fn find(self, part: &[u8], mut range: Range<usize>, backwards: bool) -> PyResult<Option<usize>> {
        if part.len() > range.len() {
            return Ok(None);
        }
        let (mut small, mut large) = ([0; FIRST_WINDOW], Vec::new());
        let mut size = FIRST_WINDOW.max(2 * part.len());
        loop {
            let length = size.min(range.len());
            let start = if backwards { range.end - length } else { range.start };
            if length > FIRST_WINDOW.max(large.len()) {
                large.try_reserve(length - large.len()).map_err(|_| memory_error())?;
                large.resize(length, 0);
            }
            let room = if length <= FIRST_WINDOW { &mut small[..length] } else { &mut large[..length] };
            let window = self.borrow_or_copy(start, room);
            let found = if backwards { memmem::rfind(window, part) } else { find_bytes(window, part) };
            self.check(start + found.filter(|_| !backwards).map_or(length, |offset| offset + part.len()))?;
            if found.is_some() || length == range.len() {
                return Ok(found.map(|offset| start + offset));
            }
            let passed = length - part.len() + 1;
            range = if backwards { range.start..range.end - passed } else { range.start + passed..range.end };
            size = (2 * size).min(size.max(LAST_WINDOW));
        }
    }
}
