//! What the heap needs of the operating system and the processor: memory, its limits, and the native stack.

use std::ops::Range;
use std::ptr;

fn map(bytes: usize, protection: libc::c_int) -> Option<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping disturbs nothing.
    let address = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
    (address != libc::MAP_FAILED).then_some(address as usize)
}

/// `bytes` of zeroed memory, aligned to its size.
pub(super) fn map_aligned(bytes: usize) -> Option<usize> {
    let start = map(2 * bytes, libc::PROT_READ | libc::PROT_WRITE)?;
    // The upper candidate touches the previous mapping, which lets the system merge them.
    let aligned = (start + bytes) & !(bytes - 1);
    // SAFETY: both ends belong to the new mapping.
    unsafe {
        unmap(start..aligned);
        unmap(aligned + bytes..start + 2 * bytes);
    }
    Some(aligned)
}

/// # Safety
/// The range is mapped and will not be used again.
pub(super) unsafe fn unmap(range: Range<usize>) {
    if !range.is_empty() {
        // SAFETY: the caller promises the range.
        unsafe { libc::munmap(range.start as *mut libc::c_void, range.len()) };
    }
}

/// Gives the pages back but keeps their addresses. Tells whether they will now read as zero.
///
/// # Safety
/// The range is mapped and its contents are not needed.
pub(super) unsafe fn discard(range: Range<usize>) -> bool {
    // SAFETY: the caller promises the range, and `sysconf` only reads.
    unsafe {
        range.len().is_multiple_of(libc::sysconf(libc::_SC_PAGESIZE) as usize)
            && libc::madvise(range.start as *mut libc::c_void, range.len(), libc::MADV_DONTNEED) == 0
            && cfg!(target_os = "linux")
    }
}

/// Asks for huge pages, which spare a growing heap most of its page faults.
pub(super) fn prefer_huge_pages(_range: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and may be refused.
    unsafe {
        libc::madvise(_range.start as *mut libc::c_void, _range.len(), libc::MADV_HUGEPAGE);
    }
}

/// Whether the process's limits leave `bytes` of address space.
pub(super) fn can_map(bytes: usize) -> bool {
    // SAFETY: the mapping is new and unused.
    map(bytes, libc::PROT_NONE).inspect(|&start| unsafe { unmap(start..start + bytes) }).is_some()
}

/// The limit on the process's address space, if there is one.
pub(super) fn address_space_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a local of the right type.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0;
    (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

pub(super) fn physical_memory() -> Option<usize> {
    // SAFETY: `sysconf` only reads.
    let (pages, size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    usize::try_from(pages).ok()?.checked_mul(usize::try_from(size).ok()?)
}

/// The highest address of this thread's stack.
#[cfg(not(target_vendor = "apple"))]
pub(super) fn stack_base() -> usize {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised by the first call, and destroyed after their one use.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert!(status == 0, "the collector cannot find this thread's stack");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest as usize + size
}

/// The highest address of this thread's stack.
#[cfg(target_vendor = "apple")]
pub(super) fn stack_base() -> usize {
    // SAFETY: the thread is this one.
    unsafe { libc::pthread_get_stackaddr_np(libc::pthread_self()) as usize }
}

const SAVED_PAIRS: usize = if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) { 10 } else { 512 };

/// An address in the stack, at and above which are all the registers and frames of some caller.
#[derive(Clone, Copy)]
pub(super) struct StackTop(usize);

/// Runs `action`, whose own frames lie below the top that it is given, and so are not scanned.
#[inline(always)]
pub(super) fn from_here(action: &mut dyn FnMut(StackTop) -> usize) -> usize {
    #[inline(never)]
    fn scrub() {
        std::hint::black_box(&mut [0_u128; SAVED_PAIRS + 16]);
    }

    #[inline(never)]
    fn enter(action: &mut dyn FnMut(StackTop) -> usize) -> usize {
        // Registers that this function has reused are in its prologue's save area, which lies above its locals.
        let mut registers = [0; SAVED_PAIRS];
        save_registers(&mut registers);
        let result =
            std::hint::black_box(action)(StackTop(std::hint::black_box(&raw const registers) as usize));
        std::hint::black_box(&registers);
        result
    }

    // The frame of `enter` is scanned, and may have padding.
    scrub();
    enter(action)
}

/// Passes `visit` the address and the contents of each word of the stack that lies in `wanted`, from `top` to `base`
/// but for a gap. Gives the number of bytes that it passed over.
pub(super) fn scan_stack(
    StackTop(top): StackTop,
    base: usize,
    gap: Range<usize>,
    wanted: Range<usize>,
    mut visit: impl FnMut(usize, u64),
) -> usize {
    let mut passed = 0;
    for part in [top..gap.start.clamp(top, base), gap.end.clamp(top, base)..base] {
        passed += part.len();
        for address in part.step_by(8) {
            // SAFETY: this is the thread's own stack. The read is volatile, as frames have unwritten words.
            let word = unsafe { (address as *const u64).read_volatile() };
            if (word as usize).wrapping_sub(wanted.start) < wanted.len() {
                passed -= 8;
                visit(address, word);
            }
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
            fn getcontext(context: *mut u64) -> libc::c_int;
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
