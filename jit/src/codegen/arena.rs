//! The memory that holds machine code. No page is ever writable and executable at once.
//!
//! The arena is one reservation, small enough for any direct branch to cross it. One thread at a time runs
//! its code or writes to it: code on a page that is being written may be on the stack, but is not
//! executing.

use super::CODE_ALIGNMENT;
use crate::backend::CompileError;
use std::collections::BTreeMap;
use std::ops::Range;
use tracewright_os::limits::share_of_address_space;
use tracewright_os::memory::{self, Access, Reservation};

/// The reach of AArch64's direct branch.
const SIZE: usize = 128 << 20;
/// Under a limit on address space, the arena takes one part in this many.
const SHARE: usize = 16;

/// Writes with less than this between them share their system calls.
const NEARBY: usize = 64 << 10;

pub(super) struct Arena {
    space: Reservation,
    page_size: usize,
    /// The lengths of the free ranges, by address. Neighbours are merged.
    free: BTreeMap<usize, usize>,
    synchronise: fn(&[u8]),
    holds_code: bool,
}

impl Arena {
    pub fn new(synchronise: fn(&[u8])) -> Result<Arena, CompileError> {
        let size = share_of_address_space(SIZE, SHARE);
        let space = Reservation::new(size, Access::None).map_err(CompileError::Memory)?;
        let free = BTreeMap::from([(space.addresses().start, size)]);
        Ok(Arena { space, page_size: memory::page_size(), free, synchronise, holds_code: false })
    }

    fn contains(&self, range: &Range<usize>) -> bool {
        self.space.addresses().start <= range.start && range.end <= self.space.addresses().end
    }

    /// The lowest free range that fits.
    pub fn allocate(&mut self, bytes: usize) -> Result<Range<usize>, CompileError> {
        let size = bytes.next_multiple_of(CODE_ALIGNMENT);
        let (&start, &length) =
            self.free.iter().find(|&(_, &length)| length >= size).ok_or(CompileError::Limit("code space"))?;
        self.free.remove(&start);
        if length > size {
            self.free.insert(start + size, length - size);
        }
        Ok(start..start + bytes)
    }

    pub fn release(&mut self, range: Range<usize>) {
        let (mut start, mut end) = (range.start, range.end.next_multiple_of(CODE_ALIGNMENT));
        end += self.free.remove(&end).unwrap_or(0);
        if let Some((&before, &length)) = self.free.range(..start).next_back()
            && before + length == start
        {
            start = before;
        }
        self.free.insert(start, end - start);
    }

    /// The bytes of a range that has been written.
    pub fn read(&self, range: Range<usize>) -> &[u8] {
        assert!(self.contains(&range));
        // SAFETY: the range lies in the mapping, and pages stay readable once written.
        unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
    }

    /// The only way in which code is written or changed. Either every edit is made, or none.
    pub fn write(&mut self, edits: &mut [(usize, &[u8])]) -> Result<(), CompileError> {
        edits.sort_unstable_by_key(|edit| edit.0);
        let mut spans: Vec<Range<usize>> = Vec::new();
        for &(address, bytes) in edits.iter() {
            assert!(self.contains(&(address..address + bytes.len())));
            let start = address - address % self.page_size;
            let end = (address + bytes.len()).next_multiple_of(self.page_size);
            match spans.last_mut() {
                Some(span) if start <= span.end + NEARBY => span.end = span.end.max(end),
                _ => spans.push(start..end),
            }
        }

        // SAFETY: the pages are the arena's, and none of its code executes until they are executable again.
        let protect = |access| spans.iter().try_for_each(|span| unsafe { memory::protect(span, access) });
        let opened = protect(Access::ReadWrite);
        if opened.is_ok() {
            for &(address, bytes) in edits.iter() {
                // SAFETY: the range lies in the mapping, is writable, and no reference to it exists.
                unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) };
            }
        }
        if let Err(error) = protect(Access::ReadExecute) {
            // A system that forbids generated code says so at the first write, when nothing can be running.
            assert!(!self.holds_code, "compiled code can no longer be made executable: {error}");
            return Err(CompileError::Memory(error));
        }
        opened.map_err(CompileError::Memory)?;
        for &(address, bytes) in edits.iter() {
            (self.synchronise)(self.read(address..address + bytes.len()));
        }
        self.holds_code = true;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    thread_local! {
        static SYNCHRONISED: RefCell<Vec<(usize, Vec<u8>)>> = const { RefCell::new(Vec::new()) };
    }

    fn arena() -> Arena {
        Arena::new(|code| {
            SYNCHRONISED.with_borrow_mut(|all| all.push((code.as_ptr() as usize, code.to_vec())))
        })
        .unwrap()
    }

    #[test]
    fn freed_neighbours_merge_and_are_reused() {
        let mut arena = arena();
        let [a, b, c, d] = [40, 100, 7, 1].map(|bytes| arena.allocate(bytes).unwrap());
        [a.clone(), c, b].into_iter().for_each(|range| arena.release(range));
        assert_eq!(arena.allocate(d.start - a.start).unwrap(), a.start..d.start);
    }

    #[test]
    fn a_full_arena_refuses() {
        let mut arena = arena();
        arena.allocate(SIZE).unwrap();
        assert!(matches!(arena.allocate(1), Err(CompileError::Limit("code space"))));
    }

    #[test]
    fn every_edit_is_synchronised_after_it_is_written() {
        let mut arena = arena();
        let range = arena.allocate(1 << 20).unwrap();
        let edits = [(range.start + 65534, vec![1, 2, 3, 4]), (range.end - 2, vec![5, 6])];
        arena.write(&mut [(edits[1].0, &edits[1].1), (edits[0].0, &edits[0].1)]).unwrap();
        assert_eq!(SYNCHRONISED.take(), edits);
    }
}
