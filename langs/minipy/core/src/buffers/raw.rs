//! Memory that a view knows only by its address, as that of a `ctypes` instance.

use minipy_sys::PERMIT;
use tracewright::{Object, Value};

#[derive(Object)]
pub struct RawMemory {
    pub address: u64,
    pub length: usize,
    /// What keeps the memory alive, or None if C does.
    pub owner: Value,
}

impl RawMemory {
    fn at(&self, offset: usize, count: usize) -> u64 {
        assert!(offset + count <= self.length, "the range is inside the memory");
        self.address.wrapping_add(offset as u64)
    }

    pub(super) fn read(&self, offset: usize, target: &mut [u8]) {
        PERMIT.read(self.at(offset, target.len()), target);
    }

    pub(super) fn write(&self, offset: usize, source: &[u8]) {
        PERMIT.write(self.at(offset, source.len()), source);
    }
}
