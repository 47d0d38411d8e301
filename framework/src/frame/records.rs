//! What each guest call in progress leaves for a walk of the stack.
//!
//! Three arrays, indexed by depth, hold each call's code, position and slots. The interpreter writes its own
//! entry. Compiled code has its frames only in resume data. Before a call that may run guest code it writes one
//! word, at the depth of its innermost frame: the address by which that data is found. The entries of its other
//! frames are stale, so a walk goes from the innermost call outwards, and steps over them.

use super::stack::stack;
use super::{Frame, Slots};
use crate::context::context;
use crate::heap::Value;

/// The most guest calls that can be in progress, whatever limit is set.
pub(super) const MAX_DEPTH: usize = 4_000_000;
/// The memory of the three arrays. A call is counted before it is refused.
pub(super) const BYTES: usize = 3 * ENTRIES * size_of::<u64>();
const ENTRIES: usize = MAX_DEPTH + 64;
/// What compiled code adds to the address that it writes. No code has these low bits, as it is an object.
pub(crate) const EXPOSED: u64 = 2;

/// The entry of one call.
#[derive(Clone, Copy)]
pub(crate) struct Entry(*mut u64);

/// The word of an entry in the second array.
#[repr(C)]
struct Details {
    position: u32,
    /// The count of slots, and above that whether they are the caller's.
    slots: u32,
}

/// What a frame shows to a walk.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    /// The identity of the object of its [`Frame::position`], or zero if it has none.
    pub code: u64,
    pub position: u32,
    pub slot_count: u16,
    pub shares_slots: bool,
}

impl Outline {
    pub const BLANK: Outline = Outline { code: 0, position: 0, slot_count: 0, shares_slots: false };

    #[inline(always)]
    pub fn of<F: Frame>(frame: F) -> Outline {
        let (code, position) =
            frame.position().map_or((0, 0), |(code, position)| (code.identity(), position));
        Outline { code, position, slot_count: frame.slots().count(), shares_slots: F::SHARES_SLOTS }
    }
}

/// What an entry holds.
pub(crate) enum Record {
    Interpreted(Outline, Slots),
    /// The value of an `expose`.
    Compiled(u64),
}

impl Entry {
    #[inline(always)]
    pub fn at(depth: u64) -> Entry {
        Entry(stack().records.get().wrapping_add(depth as usize))
    }

    /// The entry of the call that made this one.
    #[inline(always)]
    pub fn outer(self) -> Entry {
        Entry(self.0.wrapping_sub(1))
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    #[inline(always)]
    fn details(self) -> *mut Details {
        self.0.wrapping_add(ENTRIES).cast()
    }

    #[inline(always)]
    fn base(self) -> *mut *mut Value {
        self.0.wrapping_add(2 * ENTRIES).cast()
    }

    /// Claims the entry of the innermost call for this frame.
    #[inline(always)]
    pub fn claim<F: Frame>(frame: F) -> Entry {
        let (entry, outline) = (Entry::at(context().depth.get()), Outline::of(frame));
        // SAFETY: the arrays were mapped when the frame reserved its slots, and the depth is bounded.
        unsafe {
            entry.0.write(outline.code);
            (*entry.details()).slots = u32::from(outline.slot_count) | u32::from(outline.shares_slots) << 16;
            entry.base().write(frame.slots().base());
        }
        entry
    }

    /// Notes where the frame is about to step.
    #[inline(always)]
    pub fn update<F: Frame>(self, frame: F) {
        if let Some((_, position)) = frame.position() {
            // SAFETY: as in `claim`.
            unsafe { (*self.details()).position = position };
        }
    }

    pub fn read(self) -> Record {
        // SAFETY: as in `claim`.
        let (code, Details { position, slots }, base) =
            unsafe { (self.0.read(), self.details().read(), self.base().read()) };
        if code & 7 == EXPOSED {
            return Record::Compiled(code - EXPOSED);
        }
        let outline = Outline { code, position, slot_count: slots as u16, shares_slots: slots >> 16 != 0 };
        Record::Interpreted(outline, Slots::from_parts(base, outline.slot_count))
    }
}
