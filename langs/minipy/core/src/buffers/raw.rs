//! Memory that a view knows only by its address, as that of a `ctypes` instance.

use minipy_sys::PERMIT;
use tracewright::{Gc, Object, Value};

use crate::objects::layout::Derived;
use crate::runtime::catalogue::definition_of;

#[derive(Object)]
pub struct RawMemory {
    pub address: u64,
    pub length: usize,
    /// What keeps the memory alive, or None if C does.
    pub owner: Value,
}

impl RawMemory {
    /// The memory of an instance whose built-in base declares some.
    pub(super) fn of(object: Value) -> Option<Gc<RawMemory>> {
        let base = object.downcast::<Derived>()?.base;
        definition_of(base.family())?.raw_memory?(base)
    }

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
