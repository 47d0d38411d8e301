//! Reading the native stack and the registers, where the collector finds the locals of Rust and of machine code.

use std::ops::Range;

const SAVED_PAIRS: usize = if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) { 10 } else { 512 };

/// An address in the stack, at and above which are all the registers and frames of some caller.
#[derive(Clone, Copy)]
pub(crate) struct StackTop(pub(super) usize);

/// Runs `action`, whose own frames lie below the top that it is given, and so are not scanned.
#[inline(always)]
pub(super) fn from_here(action: &mut dyn FnMut(StackTop) -> usize) -> usize {
    #[inline(never)]
    fn scrub() {
        std::hint::black_box(&mut [0_u128; SAVED_PAIRS + 16]);
    }

    // The frame of `with_registers_saved` is scanned, and may have padding.
    scrub();
    with_registers_saved(action)
}

/// As [`from_here`], but quicker, and a stale word may be scanned.
#[inline(never)]
pub(super) fn with_registers_saved(action: &mut dyn FnMut(StackTop) -> usize) -> usize {
    // Registers that this function has reused are in its prologue's save area, which lies above its locals.
    let mut registers = [0; SAVED_PAIRS];
    save_registers(&mut registers);
    let result = std::hint::black_box(action)(StackTop(std::hint::black_box(&raw const registers) as usize));
    std::hint::black_box(&registers);
    result
}

/// Passes `visit` the address and the contents of each word of the stack, from `top` to `base`, whose contents lie in
/// `wanted`. Gives the number of bytes that it passed over.
pub(super) fn scan_stack(
    StackTop(top): StackTop,
    base: usize,
    wanted: Range<usize>,
    mut visit: impl FnMut(usize, u64),
) -> usize {
    let mut passed = (top..base).len();
    for address in (top..base).step_by(8) {
        // SAFETY: the stack's frames stay until it has the lock again. The read is volatile, as they have unwritten
        // words, and a blocking call may be writing to others.
        let word = unsafe { (address as *const u64).read_volatile() };
        if (word as usize).wrapping_sub(wanted.start) < wanted.len() {
            passed -= 8;
            visit(address, word);
        }
    }
    passed
}

/// Zeroes the stack below the caller, so that later frames find no old pointers in their unwritten words.
#[inline(never)]
pub(crate) fn scrub_stack() {
    std::hint::black_box(&mut [0u8; 32 << 10]);
}

#[inline(always)]
fn save_registers(registers: &mut [u128; SAVED_PAIRS]) {
    let target = registers.as_mut_ptr().cast::<u64>();
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it writes only to the array.
    unsafe {
        std::arch::asm!(
            "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12",
            "mov [rdi + 24], r13", "mov [rdi + 32], r14", "mov [rdi + 40], r15",
            in("rdi") target, options(nostack, preserves_flags),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it writes only to the array.
    unsafe {
        std::arch::asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]",
            "stp x25, x26, [x0, 48]", "stp x27, x28, [x0, 64]", "str x29, [x0, 80]",
            "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]", "stp d12, d13, [x0, 128]",
            "stp d14, d15, [x0, 144]",
            in("x0") target, options(nostack, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        unsafe extern "C" {
            fn getcontext(context: *mut u64) -> std::ffi::c_int;
        }
        // SAFETY: the array exceeds any system's record, and the context is never resumed. `setjmp` would
        // not do, as it scrambles some registers.
        unsafe { getcontext(target) };
    }
}

#[inline(always)]
pub(super) fn prefetch(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address as *const i8, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}
