//! The process as its parent left it.
//!
//! Before `main`, Rust's runtime opens `/dev/null` on any of the descriptors 0, 1 and 2 that is closed. A function
//! that the loader calls comes earlier still, and notes which they are.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// A bit for each of the three.
static CLOSED: AtomicU8 = AtomicU8::new(0);

// SAFETY: the section holds pointers to functions that the loader calls, and this one needs nothing set up.
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[used]
static NOTE_CLOSED: extern "C" fn() = note_closed;

extern "C" fn note_closed() {
    for number in 0..3 {
        // SAFETY: this command takes no third argument, and changes nothing.
        if unsafe { libc::fcntl(number, libc::F_GETFD) } < 0 {
            CLOSED.fetch_or(1 << number, Relaxed);
        }
    }
}

/// Whether the process was started without this standard descriptor.
pub fn was_closed_at_start(number: u8) -> bool {
    number < 3 && CLOSED.load(Relaxed) >> number & 1 != 0
}

/// Closes the standard descriptors that Rust's runtime opened. Call it before anything else is opened.
pub fn restore_closed_streams() {
    for number in (0..3).filter(|&number| was_closed_at_start(number)) {
        // Closing `/dev/null` can lose nothing.
        _ = crate::close(number.into());
    }
}
