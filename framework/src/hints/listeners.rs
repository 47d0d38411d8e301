//! Asking who listens to guest code. Any change discards all machine code, so traces take the answers for constants.

use crate::vm::{Listeners, mutator};

/// Whether any [`Tool`](crate::tools::Tool) is attached. In a trace it is a constant.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn any_is_attached() -> bool {
    mutator().listeners.get().has(Listeners::TOOLS)
}

/// Whether [`follow_steps`](crate::tools::follow_steps) is on. In a trace it is a constant.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn follows_steps() -> bool {
    mutator().listeners.get().has(Listeners::STEPS)
}
