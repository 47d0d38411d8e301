//! The write barrier, which tells a minor collection of the old objects that may point at young ones.

use tracewright_jit::runtime::object::CARD_SHIFT;
use tracewright_jit::runtime::value::is_pointer;

use super::Word;
use super::header::{flag, flags};

/// Whether a store of `value` needs the barrier.
#[inline(always)]
pub(super) fn is_needed_for<T: Word>(value: T) -> bool {
    T::HAS_POINTERS && is_pointer(value.to_word())
}

/// The barrier for a store into an object that is no array.
///
/// # Safety
/// `object` is the address of a live object.
#[inline(always)]
pub(crate) unsafe fn write_barrier(object: usize) {
    // SAFETY: the caller promises an object.
    if unsafe { flags(object) } & flag::UNLOGGED != 0 {
        super::remember(object as u64);
    }
}

/// The barrier for stores into the `bytes` bytes of an array that start at `offset` from its header.
///
/// # Safety
/// `object` is the address of a live object that contains those bytes.
#[inline(always)]
pub(crate) unsafe fn write_barrier_for_items(object: usize, offset: usize, bytes: usize) {
    // SAFETY: the caller promises an object. One that has cards has one for each of its bytes.
    unsafe {
        let flags = flags(object);
        if flags & (flag::CARDS | flag::UNLOGGED) == 0 || bytes == 0 {
            return;
        }
        if flags & flag::CARDS != 0 {
            if bytes == 8 {
                card(object, offset >> CARD_SHIFT).write(1);
            } else {
                let (first, last) = (offset >> CARD_SHIFT, (offset + bytes - 1) >> CARD_SHIFT);
                card(object, last).write_bytes(1, last - first + 1);
            }
        }
        write_barrier(object);
    }
}

/// Where a large array keeps the card with this index.
#[inline(always)]
pub(super) fn card(object: usize, index: usize) -> *mut u8 {
    (object - 1 - index) as *mut u8
}
