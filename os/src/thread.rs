//! Threads and their stacks.

use std::ops::Range;

/// The addresses of this thread's stack.
#[cfg(not(target_os = "macos"))]
pub fn stack() -> Range<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised by the first call, and destroyed after their one use.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert!(status == 0, "this thread's stack cannot be found");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest as usize..lowest as usize + size
}

/// The addresses of this thread's stack.
#[cfg(target_os = "macos")]
pub fn stack() -> Range<usize> {
    // SAFETY: the thread is this one.
    let (highest, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread) as usize, libc::pthread_get_stacksize_np(thread))
    };
    highest - size..highest
}

/// The calling thread's `pthread_t`.
#[inline]
pub fn id() -> u64 {
    // SAFETY: the call only reads.
    unsafe { libc::pthread_self() as u64 }
}

/// Makes the calling thread see machine code that another has written.
#[inline]
pub fn refetch_instructions() {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the barrier changes no state.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}

/// Under a limit on address space, has threads that start from now on share the main thread's `malloc` arena.
/// glibc would set 64 MB aside for each.
pub fn share_arena_if_limited() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if crate::limits::address_space().is_some() {
        // SAFETY: it changes a setting, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
