//! What the suite needs of the processor: to be as hostile a callee as the C ABI allows, and to look where a
//! conservative collector would.

use std::arch::asm;
use std::hint::black_box;

/// Overwrites every caller-saved register, and checks that the stack is aligned.
pub(crate) fn scramble() {
    #[repr(align(16))]
    struct Aligned(#[expect(dead_code)] u8);
    let local = Aligned(0);
    assert_eq!(black_box(&raw const local) as usize % 16, 0, "the stack is misaligned");
    // SAFETY: only registers that are declared clobbered are written.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            ".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
            "mov \\name, -77",
            ".endr",
            ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            "movq xmm\\number, rax",
            ".endr",
            clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17",
            "mov x\\number, -77",
            ".endr",
            ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
            "fmov d\\number, x0",
            ".endr",
            clobber_abi("C"),
        );
    }
}

/// The callee-saved registers, and the words of the stack from here up to `top`.
#[inline(never)]
pub(crate) fn roots(top: usize) -> Vec<u64> {
    let mut registers = [0u64; 12];
    let stack_pointer: usize;
    // SAFETY: the stores stay within `registers`.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            ".irp name, rbx, rbp, r12, r13, r14, r15",
            "mov [rax], \\name",
            "add rax, 8",
            ".endr",
            "mov rax, rsp",
            inout("rax") registers.as_mut_ptr() as usize => stack_pointer,
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            ".irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29",
            "str x\\number, [x0], 8",
            ".endr",
            "mov x0, sp",
            inout("x0") registers.as_mut_ptr() as usize => stack_pointer,
        );
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        {
            stack_pointer = registers.as_ptr() as usize;
        }
    }
    // SAFETY: everything between the stack pointer and a caller's local is mapped.
    let stack =
        (stack_pointer..top).step_by(8).map(|address| unsafe { (address as *const u64).read_volatile() });
    stack.chain(registers).collect()
}
