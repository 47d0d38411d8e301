//! The limits on recursion: the depth of guest calls, the native stack, and the stacks of slots and of waiting frames.

use crate::vm::mutator;

/// Close enough to the stack pointer.
#[inline(always)]
pub(super) fn stack_pointer() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr() as usize
}

/// Whether another guest call would be one too many.
pub(crate) fn is_exhausted() -> bool {
    let mutator = mutator();
    mutator.context.depth.get() >= mutator.context.depth_limit.get()
        || stack_is_low()
        || mutator.stack.slots.is_full()
        || super::waiting::is_full(mutator)
}

/// Whether native code that recurses over guest data, such as a printer or a compiler, must stop now.
///
/// Traced code may ask too, to break a cycle of calls that starts no frame. A trace is finite, so it keeps the
/// answer that was recorded: on `true`, go to opaque code that asks again.
#[inline]
#[tracewright_macros::has_twin]
pub fn stack_is_low() -> bool {
    stack_pointer() < mutator().stack.native_limit.get()
}

/// The most guest calls that may be in progress on one stack. It starts at 1000.
pub fn depth_limit() -> usize {
    mutator().depth_limit.get() as usize
}
