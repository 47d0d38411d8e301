//! Which parts of the native stack hold nothing that the guest still uses.
//!
//! The collector takes any word on the native stack for a pointer. The frames of the interpreter and of machine
//! code are full of values that the guest has dropped, and so is the memory below the stack pointer, which later
//! frames cover but never wholly overwrite.
//!
//! Each [`run`](crate::run) starts a *segment*, which reaches down to the next one. Its upper part is the driver's,
//! and is *idle* if all that it needs can be found elsewhere: in slots, in waiting frames, and in resume data. That
//! holds down to the innermost machine code that is making a call, or down to an [`on_clean_stack`].

use std::cell::Cell;
use std::ops::Range;

use crate::vm::{StackState, mutator};

/// More than the frames between a built-in function and the collector take.
const SCRUBBED_BYTES: usize = 8 << 10;

struct Segment {
    outer: *const (),
    /// The stack pointer of the function that holds this.
    start: usize,
    /// The stack pointer of an `on_clean_stack` in progress, or else `start`.
    idle_end: Cell<usize>,
    /// The caller's registers, which would otherwise be saved within the idle part.
    registers: registers::Saved,
}

impl Segment {
    /// # Safety
    /// The pointer is null, or from the mutator's list, in which each segment is a local of a call in progress.
    unsafe fn at<'a>(segment: *const ()) -> Option<&'a Segment> {
        // SAFETY: the caller promises it.
        unsafe { segment.cast::<Segment>().as_ref() }
    }
}

/// It leaves the list even if a panic unwinds through it.
impl Drop for Segment {
    #[inline(always)]
    fn drop(&mut self) {
        mutator().stack.segment.set(self.outer);
        std::hint::black_box(&self.registers);
    }
}

/// Runs the driver in a segment of its own. `driver` must do its work in a function that is not inlined.
#[inline(never)]
pub(crate) fn in_segment<R>(driver: impl FnOnce() -> R) -> R {
    let mut registers = registers::Saved::default();
    let start = registers::save(&mut registers);
    let mutator = mutator();
    let segment =
        Segment { outer: mutator.stack.segment.get(), start, idle_end: Cell::new(start), registers };
    mutator.stack.segment.set((&raw const segment).cast());
    mutator.runs.update(|count| count + 1);
    driver()
}

/// The idle parts of a native stack, given the lowest address of each machine frame that is making a call,
/// innermost first.
pub(crate) fn idle_ranges(stack: &StackState, machine_frames: &[usize]) -> Vec<Range<usize>> {
    // SAFETY: the pointers are those of the list.
    let follow = |segment| unsafe { Segment::at(segment) };
    let segments = std::iter::successors(follow(stack.segment.get()), |inner| follow(inner.outer));
    let mut frames = machine_frames.iter().copied().peekable();
    let idle = |segment: &Segment| {
        let within = std::iter::from_fn(|| frames.next_if(|&frame| frame < segment.start));
        within.fold(segment.idle_end.get(), usize::min)..segment.start
    };
    segments.map(idle).filter(|range| !range.is_empty()).collect()
}

/// Calls native code so that a collection which it asks for finds no stale words, neither in the frames above nor
/// in its own. It costs about a tenth of a microsecond.
///
/// It is for an opaque function that a [`step`](crate::Frame::step) calls, when all that the step and the frame
/// will use again is in slots. An object that only they hold is not freed, but may be finalised.
#[inline(always)]
pub fn on_clean_stack<R>(call: impl FnOnce() -> R) -> R {
    let (mut call, mut result) = (Some(call), None);
    enter_clean(&mut || result = call.take().map(|call| call()));
    result.expect("the call has been made")
}

#[inline(never)]
fn enter_clean(mut call: &mut dyn FnMut()) {
    #[inline(never)]
    fn scrub() {
        std::hint::black_box(&mut [0_u8; SCRUBBED_BYTES]);
    }

    extern "C" fn enter(call: &mut &mut dyn FnMut(), stack_pointer: usize) {
        // SAFETY: the pointer starts the list.
        let Some(segment) = (unsafe { Segment::at(mutator().stack.segment.get()) }) else { return call() };
        // Only the outermost `on_clean_stack` of a segment extends its idle part. Between that and a nested one lies a
        // built-in, whose locals are in use.
        let end = segment.idle_end.get();
        segment.idle_end.set(if end == segment.start { stack_pointer } else { end });
        call();
        segment.idle_end.set(end);
    }

    scrub();
    registers::call_with_none(enter, &mut call);
}

/// The registers that a call preserves.
mod registers {
    pub type Saved = [u64; if cfg!(target_arch = "aarch64") { 11 } else { 6 }];
    type Entry = extern "C" fn(&mut &mut dyn FnMut(), usize);

    /// Copies them, and gives the stack pointer.
    #[inline(always)]
    pub fn save(saved: &mut Saved) -> usize {
        let stack_pointer;
        cfg_select! {
            target_arch = "x86_64" => {
                // SAFETY: it writes only to the array.
                unsafe {
                    std::arch::asm!(
                        "mov [rax], rbx", "mov [rax + 8], rbp", "mov [rax + 16], r12",
                        "mov [rax + 24], r13", "mov [rax + 32], r14", "mov [rax + 40], r15", "mov rax, rsp",
                        inout("rax") saved.as_mut_ptr() => stack_pointer, options(nostack, preserves_flags),
                    );
                }
            }
            target_arch = "aarch64" => {
                // SAFETY: it writes only to the array.
                unsafe {
                    std::arch::asm!(
                        "stp x19, x20, [x9]", "stp x21, x22, [x9, 16]", "stp x23, x24, [x9, 32]",
                        "stp x25, x26, [x9, 48]", "stp x27, x28, [x9, 64]", "str x29, [x9, 80]", "mov x9, sp",
                        inout("x9") saved.as_mut_ptr() => stack_pointer, options(nostack, preserves_flags),
                    );
                }
            }
            // On other CPUs the registers cannot be read. Giving zero for the stack pointer makes the segment's idle
            // part empty.
            _ => {
                stack_pointer = 0 * saved.len();
            }
        }
        stack_pointer
    }

    /// Pushes and zeroes them, and calls `entry` with `call` and the stack pointer.
    #[inline(always)]
    pub fn call_with_none(entry: Entry, call: &mut &mut dyn FnMut()) {
        cfg_select! {
            target_arch = "x86_64" => {
                // SAFETY: it is a C call, around which the preserved registers and the stack's alignment are kept.
                unsafe {
                    std::arch::asm!(
                        "push rbx", "push rbp", "push r12", "push r13", "push r14", "push r15",
                        "xor ebx, ebx", "xor ebp, ebp", "xor r12d, r12d",
                        "xor r13d, r13d", "xor r14d, r14d", "xor r15d, r15d",
                        "mov rsi, rsp", "call rax",
                        "pop r15", "pop r14", "pop r13", "pop r12", "pop rbp", "pop rbx",
                        in("rax") entry, in("rdi") call, clobber_abi("C"),
                    );
                }
            }
            target_arch = "aarch64" => {
                // SAFETY: it is a C call, around which the preserved registers and the stack's alignment are kept.
                unsafe {
                    std::arch::asm!(
                        "stp x19, x20, [sp, -80]!", "stp x21, x22, [sp, 16]", "stp x23, x24, [sp, 32]",
                        "stp x25, x26, [sp, 48]", "stp x27, x28, [sp, 64]",
                        "mov x19, 0", "mov x20, 0", "mov x21, 0", "mov x22, 0", "mov x23, 0",
                        "mov x24, 0", "mov x25, 0", "mov x26, 0", "mov x27, 0", "mov x28, 0",
                        "mov x1, sp", "blr x9",
                        "ldp x21, x22, [sp, 16]", "ldp x23, x24, [sp, 32]", "ldp x25, x26, [sp, 48]",
                        "ldp x27, x28, [sp, 64]", "ldp x19, x20, [sp], 80",
                        in("x9") entry, in("x0") call, clobber_abi("C"),
                    );
                }
            }
            _ => entry(call, 0),
        }
    }
}
