//! The places at which traces start.

use tracewright_macros::{Object, new, traced};

use crate::heap::{Gc, Mut, Value};
use crate::vm::{options, vm};

/// A place at which a trace may start: the head of a loop, a function's entry, or where a generator resumes.
///
/// Keep one for each such place in your code objects. A site always goes with the same green fields, and
/// its machine code is freed with it.
#[derive(Object)]
pub struct Site {
    /// Negative when the driver has something to do here.
    pub(crate) countdown: Mut<i32>,
    /// Whether it has been hot at a back edge, or seen in a cycle of tail calls.
    pub(crate) is_loop: Mut<bool>,
    /// How often it has been hot while the JIT's budget was overdrawn.
    pub(crate) deferrals: Mut<u8>,
    pub(crate) has_been_hot: Mut<bool>,
    /// Whether a recording has met a call of it within a call of it.
    pub(crate) is_recursive: Mut<bool>,
    /// Whether its machine code has often been looked at, and so allocates what its slots hold before each call.
    pub(crate) is_watched: Mut<bool>,
    /// How often the call that starts here has been inlined, and the operations that were recorded for those copies.
    pub(crate) copies: Mut<u16>,
    pub(crate) copied_operations: Mut<u32>,
    /// How many guards inside those copies have been hot.
    pub(crate) forks: Mut<u8>,
    /// How often it has been compiled again because a guard that was only a wager kept failing.
    pub(crate) lost_wagers: Mut<u8>,
    /// Which variant of another site's loop it starts, counting from 1. It is 0 for a VM's own site.
    pub(crate) variant: Mut<u8>,
    /// What the driver keeps of its compiled code. It is empty until the site is hot, or a trace jumps to it.
    pub(crate) anchor: Mut<Value>,
}

#[traced]
impl Site {
    /// A site that has not been reached yet.
    #[opaque(writes())]
    pub fn new() -> Gc<Site> {
        new!(Site {
            countdown: Site::patience(),
            is_loop: false,
            deferrals: 0,
            has_been_hot: false,
            is_recursive: false,
            is_watched: false,
            copies: 0,
            copied_operations: 0,
            forks: 0,
            lost_wagers: 0,
            variant: 0,
            anchor: Value::EMPTY
        })
    }
}

impl Site {
    /// A back edge counts double, so that a loop is traced before the functions that it calls.
    pub(crate) const LOOP: i32 = 2;
    pub(crate) const CALL: i32 = 1;

    /// Whether hot sites are traced at all.
    #[inline]
    pub(crate) fn are_traced() -> bool {
        options().enabled && !vm().cannot_compile.get()
    }

    /// The countdown of a new site.
    pub(crate) fn patience() -> i32 {
        if Site::are_traced() { options().threshold as i32 * Site::LOOP - 1 } else { i32::MAX }
    }

    /// Counts a visit, and tells whether the site is hot or compiled.
    #[inline(always)]
    pub(crate) fn visit(&self, weight: i32) -> bool {
        let left = self.countdown.get().wrapping_sub(weight);
        self.countdown.set(left);
        left < 0
    }
}
