//! The one thread-local word: the address of the thread's [`Mutator`], or null.
//!
//! On x86-64 Linux, the compiler treats a read of a library's `thread_local!` as a call, and saves every register around
//! it, although the linker then removes the call. Each allocation and each call from compiled code reads this word, so
//! there it is defined by hand, with the *initial-exec* model of the ELF specification.

use super::Mutator;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod word {
    use std::arch::{asm, global_asm};

    /// Two versions of the framework may be linked into one program.
    macro_rules! symbol {
        () => {
            concat!(
                "tracewright_mutator_",
                env!("CARGO_PKG_VERSION_MAJOR"),
                "_",
                env!("CARGO_PKG_VERSION_MINOR")
            )
        };
    }

    global_asm!(
        ".pushsection .tbss,\"awT\",@nobits",
        ".p2align 3",
        concat!(".weak ", symbol!()),
        concat!(".type ", symbol!(), ",@object"),
        concat!(symbol!(), ": .zero 8"),
        ".popsection",
    );

    /// From the thread pointer to the word.
    #[inline(always)]
    fn offset() -> isize {
        let offset;
        // SAFETY: it reads a constant of the linker's.
        unsafe {
            asm!(
                concat!("mov {}, qword ptr [rip + ", symbol!(), "@GOTTPOFF]"),
                out(reg) offset,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        offset
    }

    #[inline(always)]
    pub fn get() -> usize {
        let word;
        // SAFETY: each thread has the word at this offset.
        unsafe {
            asm!(
                "mov {}, qword ptr fs:[{}]",
                lateout(reg) word,
                in(reg) offset(),
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        word
    }

    pub fn set(word: usize) {
        // SAFETY: as above.
        unsafe {
            asm!("mov qword ptr fs:[{}], {}", in(reg) offset(), in(reg) word, options(nostack, preserves_flags))
        };
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
mod word {
    use std::cell::Cell;

    thread_local!(static WORD: Cell<usize> = const { Cell::new(0) });

    #[inline(always)]
    pub fn get() -> usize {
        WORD.get()
    }

    pub fn set(word: usize) {
        WORD.set(word);
    }
}

#[inline(always)]
pub(super) fn get() -> *const Mutator {
    word::get() as *const Mutator
}

pub(super) fn set(mutator: *const Mutator) {
    word::set(mutator as usize);
}
