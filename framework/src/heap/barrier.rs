//! The write barrier, which tells a minor collection of the old objects that may point at young ones.

use std::ops::Range;

use tracewright_jit::runtime::object::CARD_SHIFT;
use tracewright_jit::runtime::value::is_pointer;

use super::Storable;
use super::block::ones;
use super::header::{HEADER_SIZE, TypeInfo, flag, flags, set_flags};

/// Whether a store of `value` needs the barrier.
#[inline(always)]
pub(super) fn is_needed_for<T: Storable>(value: T) -> bool {
    let is_object = T::HAS_POINTERS && is_pointer(value.to_word());
    if is_object {
        // SAFETY: a pointer in a value is to an object.
        unsafe { super::safepoints::check_alive(value.to_word() as usize) };
    }
    is_object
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
fn card(object: usize, index: usize) -> *mut u8 {
    (object - 1 - index) as *mut u8
}

/// An old object that has been written to, or some adjacent cards' worth of it if it has cards.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Written {
    pub object: usize,
    pub first_card: usize,
    pub cards: usize,
}

/// Lists the writes to a remembered object, and arms its barrier again. Gives the number of cards that it has read.
///
/// # Safety
/// `object` is an old object.
#[inline(always)]
pub(super) unsafe fn take_writes(object: usize, mut visit: impl FnMut(Written)) -> usize {
    // SAFETY: the caller promises an object, and one with cards has one for each of its bytes.
    unsafe {
        let (flags, mut run) = (flags(object), Written { object, first_card: 0, cards: 0 });
        set_flags(object, flags | flag::UNLOGGED);
        if flags & flag::CARDS == 0 {
            visit(run);
            return 0;
        }
        let last = (reference_items(object, TypeInfo::of(object)).end - 1 - object) >> CARD_SHIFT;
        // The cards end at the aligned object and are padded, so they can be read a word at a time.
        for group in (0..=last).step_by(8) {
            let cards = card(object, group + 7).cast::<u64>();
            if *cards == 0 {
                continue;
            }
            for index in ones(cards.replace(0).swap_bytes()).map(|bit| group + bit / 8) {
                if index != run.first_card + run.cards {
                    if run.cards > 0 {
                        visit(run);
                    }
                    (run.first_card, run.cards) = (index, 0);
                }
                run.cards += 1;
            }
        }
        if run.cards > 0 {
            visit(run);
        }
        last
    }
}

/// The addresses of an array's references.
///
/// # Safety
/// `object` is an array of references, and `info` its description.
#[inline(always)]
pub(super) unsafe fn reference_items(object: usize, info: &TypeInfo) -> Range<usize> {
    let start = object + info.reference_items;
    // SAFETY: the caller passes an array, whose first word counts its items.
    start..start + 8 * unsafe { *((object + HEADER_SIZE) as *const usize) }
}
