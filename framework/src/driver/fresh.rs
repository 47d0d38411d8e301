//! Going on with a guest call in a clean native frame.
//!
//! The collector takes any word on the native stack for a pointer, and the interpreter's native frame is full
//! of values that its guest has dropped. After memory has run out, one such word could keep all of it in use.
//! So after any event the interpreter returns, and is called again on a stack that has been zeroed.

use super::Frame;
use super::interpret::{Start, interpret};
use crate::vm::context;

/// No compiled code is being entered, so the words for its inputs are free.
fn place<F: Frame>() -> *mut F {
    let words = &context().arguments;
    assert!(size_of::<F>() <= size_of_val(words) && align_of::<F>() <= align_of_val(words));
    words.as_ptr().cast_mut().cast()
}

/// No safepoint may come between this and [`go_on`].
pub(super) fn leave<F: Frame>(frame: F) {
    // SAFETY: the words are cells, and a frame fits in them.
    unsafe { place::<F>().write(frame) };
}

/// Interprets the frame that has just been left.
#[cold]
#[inline(never)]
pub(super) fn go_on<F: Frame>(floor: u64) -> F::Output {
    loop {
        crate::heap::scrub_stack();
        // SAFETY: `interpret` has just given `None` for this type of frame, and so has left one.
        if let Some(output) = interpret(unsafe { place::<F>().read() }, Start::Step, floor) {
            return output;
        }
    }
}
