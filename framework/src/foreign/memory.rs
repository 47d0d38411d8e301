//! Memory that is known only by its address.

use std::ffi::CStr;

use tracewright_jit::ir::Type;

use super::{Permit, Scalar};
use crate::heap::{Array, Gc, Storable, Value};
use crate::twin::{Recorder, Shadow};
use crate::{traced, twins};

const FIRST_ITEM: usize = Array::<u64>::ITEMS;

/// The address of an array's first item. Objects never move, so an array is memory that C may use, and that is freed once
/// the guest has dropped it.
#[traced]
#[inline]
pub fn address_of(array: Gc<Array<u64>>) -> u64 {
    Gc::address(array).wrapping_add(FIRST_ITEM) as u64
}

#[traced]
impl Permit {
    /// The number at an address, which need not be aligned. A trace reads it with one instruction, each time.
    #[inline]
    pub fn load(self, scalar: Scalar, address: u64) -> Value {
        scalar.decode(self.load_bits(scalar, address))
    }

    /// Stores a number, as [`Type::Scalar`](super::Type) says.
    ///
    /// # Panics
    /// If the value is not of that sort.
    #[inline]
    pub fn store(self, scalar: Scalar, address: u64, value: Value) {
        self.store_bits(scalar, address, scalar.encode(value));
    }
}

impl Permit {
    /// Fills `target` from an address. In traced code it needs an opaque function, like the methods below.
    pub fn read(self, address: u64, target: &mut [u8]) {
        // SAFETY: the permit vouches for the address.
        unsafe { target.as_mut_ptr().copy_from(address as *const u8, target.len()) };
    }

    /// Copies `source` to an address.
    pub fn write(self, address: u64, source: &[u8]) {
        self.copy(address, source.as_ptr() as u64, source.len());
    }

    /// Copies bytes between two places that may overlap.
    pub fn copy(self, target: u64, source: u64, count: usize) {
        // SAFETY: the permit vouches for the addresses.
        unsafe { (target as *mut u8).copy_from(source as *const u8, count) };
    }

    /// The number of bytes before the first zero.
    pub fn string_length(self, address: u64) -> usize {
        // SAFETY: the permit vouches for the address.
        unsafe { CStr::from_ptr(address as *const _) }.count_bytes()
    }

    /// The value that has this [`identity`](Value::identity), which C has handed back. It must have been kept alive.
    pub fn value_of(self, identity: u64) -> Value {
        // SAFETY: the permit vouches for the word.
        unsafe { Value::from_word(identity) }
    }

    #[inline]
    #[tracewright_macros::has_twin]
    pub(super) fn load_bits(self, scalar: Scalar, address: u64) -> u64 {
        // SAFETY: the permit vouches for the address.
        scalar.extend(unsafe {
            match scalar.size() {
                1 => (address as *const u8).read().into(),
                2 => (address as *const u16).read_unaligned().into(),
                4 => (address as *const u32).read_unaligned().into(),
                _ => (address as *const u64).read_unaligned(),
            }
        })
    }

    #[inline]
    #[tracewright_macros::has_twin]
    pub(super) fn store_bits(self, scalar: Scalar, address: u64, bits: u64) {
        // SAFETY: the permit vouches for the address.
        unsafe {
            match scalar.size() {
                1 => (address as *mut u8).write(bits as u8),
                2 => (address as *mut u16).write_unaligned(bits as u16),
                4 => (address as *mut u32).write_unaligned(bits as u32),
                _ => (address as *mut u64).write_unaligned(bits),
            }
        }
    }
}

#[twins]
impl Permit {
    pub(super) fn load_bits(
        self,
        scalar: Scalar,
        address: u64,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> u64 {
        if let Some(bits) = recorder.replay(&mut row[0]) {
            return bits;
        }
        let bits = self.load_bits(scalar, address);
        if recorder.is_recording() {
            let address = recorder.operand(row[3], address, Type::Word);
            let loaded = recorder.load_raw(address, scalar.repr(), bits);
            row[0] = recorder.shadow(loaded);
        }
        bits
    }

    pub(super) fn store_bits(
        self,
        scalar: Scalar,
        address: u64,
        bits: u64,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) {
        if recorder.skips_effect() {
            return;
        }
        self.store_bits(scalar, address, bits);
        if recorder.is_recording() {
            let (address, bits) =
                (recorder.operand(row[3], address, Type::Word), recorder.operand(row[4], bits, Type::Word));
            recorder.store_raw(address, scalar.repr(), bits);
        }
    }
}
