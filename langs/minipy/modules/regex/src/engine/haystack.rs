//! The kinds of memory that the matcher reads.

use std::cell::Cell;
use std::ops::Range;

use minipy_core::buffers::memory::Memory;

/// How much is copied at a time from memory that cannot be borrowed as plain bytes.
const CHUNK: usize = 512;

/// The longest thing that [`Haystack::search`] may look for.
pub(super) const MAX_NEEDLE: usize = 64;

/// The subject of a match, cut off at the end position. Ranges are inside it.
pub(crate) trait Haystack: Copy {
    fn len(self) -> usize;

    fn byte(self, at: usize) -> Option<u8>;

    fn read(self, at: usize, target: &mut [u8]);

    #[inline(always)]
    fn eight(self, at: usize) -> [u8; 8] {
        let mut bytes = [0; 8];
        self.read(at, &mut bytes);
        bytes
    }

    /// The offset at which `find` first finds something that is `width` bytes long.
    fn search(
        self,
        range: Range<usize>,
        width: usize,
        find: impl Fn(&[u8]) -> Option<usize>,
    ) -> Option<usize> {
        let (mut chunk, mut start) = ([0; CHUNK], range.start);
        loop {
            let chunk = &mut chunk[..CHUNK.min(range.end - start)];
            self.read(start, chunk);
            let found = find(chunk);
            if found.is_some() || start + chunk.len() == range.end {
                return found.map(|offset| start + offset);
            }
            start += chunk.len() + 1 - width;
        }
    }

    /// The last offset whose byte passes the test.
    #[inline(always)]
    fn last_where(self, range: Range<usize>, test: impl Fn(u8) -> bool) -> Option<usize> {
        range.rev().find(|&at| self.byte(at).is_some_and(&test))
    }

    fn last_of(self, range: Range<usize>, wanted: u8) -> Option<usize> {
        self.last_where(range, |byte| byte == wanted)
    }
}

impl Haystack for &[u8] {
    #[inline(always)]
    fn len(self) -> usize {
        <[u8]>::len(self)
    }

    #[inline(always)]
    fn byte(self, at: usize) -> Option<u8> {
        self.get(at).copied()
    }

    #[inline(always)]
    fn read(self, at: usize, target: &mut [u8]) {
        target.copy_from_slice(&self[at..][..target.len()]);
    }

    #[inline(always)]
    fn search(self, range: Range<usize>, _: usize, find: impl Fn(&[u8]) -> Option<usize>) -> Option<usize> {
        Some(range.start + find(&self[range])?)
    }

    #[inline(always)]
    fn last_of(self, range: Range<usize>, wanted: u8) -> Option<usize> {
        Some(range.start + memchr::memrchr(wanted, &self[range])?)
    }
}

/// A signal handler might write to it during a match.
impl Haystack for &[Cell<u8>] {
    #[inline(always)]
    fn len(self) -> usize {
        <[Cell<u8>]>::len(self)
    }

    #[inline(always)]
    fn byte(self, at: usize) -> Option<u8> {
        self.get(at).map(Cell::get)
    }

    #[inline(always)]
    fn read(self, at: usize, target: &mut [u8]) {
        let cells = &self[at..][..target.len()];
        target.iter_mut().zip(cells).for_each(|(byte, cell)| *byte = cell.get());
    }
}

/// Memory that can only be copied from, such as a mapped file. It keeps the chunk that was read last.
pub(crate) struct Paged {
    memory: Memory,
    extent: Range<usize>,
    chunk: Cell<[u8; CHUNK]>,
    chunk_number: Cell<usize>,
}

impl Paged {
    pub fn new(memory: Memory, extent: Range<usize>) -> Paged {
        Paged { memory, extent, chunk: Cell::new([0; CHUNK]), chunk_number: Cell::new(usize::MAX) }
    }

    #[cold]
    fn load(&self, number: usize) {
        let mut chunk = [0; CHUNK];
        self.read(number * CHUNK, &mut chunk);
        self.chunk.set(chunk);
        self.chunk_number.set(number);
    }
}

impl Haystack for &Paged {
    #[inline(always)]
    fn len(self) -> usize {
        self.extent.end - self.extent.start
    }

    #[inline(always)]
    fn byte(self, at: usize) -> Option<u8> {
        if at >= self.len() {
            return None;
        } else if at / CHUNK != self.chunk_number.get() {
            self.load(at / CHUNK);
        }
        Some(self.chunk.as_array_of_cells()[at % CHUNK].get())
    }

    #[inline(always)]
    fn eight(self, at: usize) -> [u8; 8] {
        std::array::from_fn(|nth| self.byte(at + nth).unwrap_or(0))
    }

    /// A signal handler may have shrunk the memory.
    fn read(self, at: usize, target: &mut [u8]) {
        let start = self.extent.start + at;
        if let count @ 1.. = target.len().min(self.memory.len().saturating_sub(start)) {
            self.memory.read(start, &mut target[..count]);
        }
    }
}
