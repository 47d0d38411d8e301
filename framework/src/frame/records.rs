//! What each guest call in progress leaves for a walk of the stack.
//!
//! An array, indexed by depth, holds each call's code, position and slots. The interpreter writes its own entry.
//! Compiled code has its frames only in resume data. Before a call that may run guest code it writes one word, in the
//! entry of its innermost frame: the address by which that data is found. The entries of its other frames are stale, so
//! a walk goes from the innermost call outwards, and steps over them.

use super::Slots;
use crate::heap::Value;
use crate::vm::{Mutator, RECORD_BYTES};

/// What compiled code adds to the address that it writes. No code has these low bits, as it is an object.
pub(crate) const EXPOSED: u64 = 2;

/// The entry of one call.
#[derive(Clone, Copy)]
pub(crate) struct Entry(*mut Fields);

#[repr(C)]
struct Fields {
    /// As [`Outline::code`], or else what compiled code wrote.
    code: u64,
    position: u32,
    slot_count: u16,
    shares_slots: u16,
    base: *mut Value,
}

const _: () = assert!(size_of::<Fields>() == RECORD_BYTES);

/// What a frame shows to a walk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Outline {
    /// The identity of the object of its [`Frame::position`](crate::Frame::position), or zero if it has none.
    pub code: u64,
    pub position: u32,
    pub slot_count: u16,
    pub shares_slots: bool,
}

impl Outline {
    pub const BLANK: Outline = Outline { code: 0, position: 0, slot_count: 0, shares_slots: false };
}

/// What an entry holds.
pub(crate) enum Record {
    Interpreted(Outline, Slots),
    /// The value of an `expose`.
    Compiled(u64),
}

impl Entry {
    #[inline(always)]
    pub fn at(records: u64, depth: u64) -> Entry {
        Entry((records as *mut Fields).wrapping_add(depth as usize))
    }

    /// The entry of the innermost call.
    #[inline(always)]
    pub fn innermost(mutator: &Mutator) -> Entry {
        Entry::at(mutator.context.records.get(), mutator.context.depth.get())
    }

    /// The entry of the call that made this one.
    #[inline(always)]
    pub fn outer(self) -> Entry {
        Entry(self.0.wrapping_sub(1))
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    /// Makes this the entry of an interpreted frame, but for its position.
    #[inline(always)]
    pub fn claim(self, outline: Outline, slots: Slots) {
        // SAFETY: the depth is bounded, and the array has an entry for each.
        let fields = unsafe { &mut *self.0 };
        (fields.code, fields.base) = (outline.code, slots.base());
        (fields.slot_count, fields.shares_slots) = (outline.slot_count, outline.shares_slots.into());
    }

    #[inline(always)]
    pub fn set_position(self, position: u32) {
        // SAFETY: as in `claim`.
        unsafe { (*self.0).position = position };
    }

    /// That of an interpreted frame.
    #[inline(always)]
    pub fn position(self) -> u32 {
        // SAFETY: as in `claim`.
        unsafe { (*self.0).position }
    }

    pub fn read(self) -> Record {
        // SAFETY: as in `claim`.
        let Fields { code, position, slot_count, shares_slots, base } = unsafe { self.0.read() };
        if code & 7 == EXPOSED {
            return Record::Compiled(code - EXPOSED);
        }
        let outline = Outline { code, position, slot_count, shares_slots: shares_slots != 0 };
        Record::Interpreted(outline, Slots::from_parts(base, slot_count))
    }
}
