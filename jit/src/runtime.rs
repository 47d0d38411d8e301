//! All that compiled code knows of the world around it: the thread's context, the heap and tagged values.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

use crate::ir::Callee;

/// The most words that a target takes or returns.
pub const MAX_WORDS: usize = 1024;

/// How many of a target's first inputs every back end passes in registers. A jump moves none of the others that it
/// hands on at the same index.
pub const REGISTER_INPUTS: usize = 10;

/// The most size classes that an allocator may have.
pub const MAX_SIZE_CLASSES: usize = 64;

/// Zeroed free memory of one size class. An allocation moves `cursor` on by the size of the class, if that
/// does not take it past `limit`.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Run {
    pub cursor: Cell<usize>,
    pub limit: Cell<usize>,
}

/// The state that compiled code shares with its runtime. It is no root: nothing allocates while words are passing
/// through it.
#[repr(C)]
pub struct Context {
    /// `poll` fails below this address. An interrupt raises it to `usize::MAX`.
    pub stack_limit: AtomicUsize,
    /// The number of guest calls in progress.
    pub depth: Cell<u64>,
    /// The most that there may be.
    pub depth_limit: Cell<u64>,
    /// The address of the runtime's records of those calls.
    pub records: Cell<u64>,
    pub countdown: Cell<i64>,
    pub runs: [Run; MAX_SIZE_CLASSES],
    /// Word `k` of the latest call's result: from 1 on for a trace, and from 2 on for a callee.
    pub results: [Cell<u64>; MAX_WORDS],
    /// The inputs of a run, and then a back end's own, for the operands of a call that fit no register.
    pub arguments: [Cell<u64>; MAX_WORDS],
}

impl Context {
    pub const fn new() -> Context {
        Context {
            stack_limit: AtomicUsize::new(0),
            depth: Cell::new(0),
            depth_limit: Cell::new(0),
            records: Cell::new(0),
            countdown: Cell::new(0),
            runs: [const { Run { cursor: Cell::new(0), limit: Cell::new(0) } }; MAX_SIZE_CLASSES],
            results: [const { Cell::new(0) }; MAX_WORDS],
            arguments: [const { Cell::new(0) }; MAX_WORDS],
        }
    }

    /// Sets the inputs of the next [`crate::Backend::run`].
    #[inline]
    pub fn set_inputs(&self, words: impl IntoIterator<Item = u64>) {
        for (cell, word) in self.arguments.iter().zip(words) {
            cell.set(word);
        }
    }
}

impl Default for Context {
    fn default() -> Context {
        Context::new()
    }
}

/// The descriptor that a back end is built with. The functions are called with the caller's live values
/// on the native stack or in callee-saved registers, where a collection finds them.
#[derive(Clone, Copy)]
pub struct Runtime {
    /// Outlives the back end, and is used by one thread at a time.
    pub context: *const Context,
    /// For a size in bytes: the index into [`Context::runs`] and the size of that class, unless it is large.
    pub size_class: fn(usize) -> Option<(usize, usize)>,
    /// Gives `bytes` of zeroed memory that starts with `header`, and may collect.
    pub allocate: extern "C" fn(header: u64, bytes: usize) -> u64,
    /// The slow half of the write barrier: clears [`object::UNLOGGED`]. It never collects.
    pub remember: extern "C" fn(object: u64),
    /// Completes a `call_trace` that stopped early: takes [`crate::Backend::take_stop`], interprets to the
    /// end of that guest call, and returns as a [`crate::ir::Callee`] does.
    pub complete: extern "C" fn() -> u64,
}

/// Does what `call_c` does. The function may take fewer of each.
///
/// # Safety
/// `address` is that of a C function which takes these arguments in registers, and gives an `R` or nothing.
#[inline(always)]
pub unsafe fn call_c<R>(
    address: u64,
    words: [u64; Callee::MAX_ARGS],
    floats: [f64; Callee::MAX_FLOATS],
) -> R {
    // On x86-64 a variadic function must be told how many floats it has, and any other ignores that.
    #[cfg(target_arch = "x86_64")]
    type Function<R> = unsafe extern "C" fn(u64, ...) -> R;
    #[cfg(not(target_arch = "x86_64"))]
    type Function<R> =
        unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64) -> R;

    let ([a, b, c, d, e, f], [s, t, u, v, w, x, y, z]) = (words, floats);
    // SAFETY: the caller promises the function.
    unsafe {
        std::mem::transmute::<usize, Function<R>>(address as usize)(a, b, c, d, e, f, s, t, u, v, w, x, y, z)
    }
}

/// The layout of objects. An object's address is that of its header, whose low half is its kind.
///
/// The write barrier, run with a store of a `Ref` at `offset` into an object: if [`object::CARDS`] is set,
/// write 1 to the byte at `object - 1 - (offset >> CARD_SHIFT)`; if [`object::UNLOGGED`] is set, call
/// [`Runtime::remember`]. Neither is needed for an object made since the last chance of a collection,
/// nor for a value that is no pointer.
pub mod object {
    /// The offset of the header's byte of flags.
    pub const FLAGS: i32 = 4;
    /// The object is old and not in the remembered set.
    pub const UNLOGGED: u8 = 1;
    /// The object is an old, large array, which has a card table before it.
    pub const CARDS: u8 = 2;
    pub const CARD_SHIFT: u32 = 7;
    /// The offset of an array's immutable length, and of the number in a box.
    pub const PAYLOAD: i32 = 8;
    /// The size of a box. Its header is `value::INT` or `value::FLOAT`.
    pub const BOX_SIZE: usize = 16;
}

/// Tagged values. By the low bits: `..1` is an integer shifted left once, `.10` a float, `100` a special,
/// and `000` a pointer, unless the whole word is zero.
pub mod value {
    /// The kind of the zero word.
    pub const EMPTY: u32 = 0;
    pub const INT: u32 = 1;
    pub const FLOAT: u32 = 2;
    pub const SPECIAL: u32 = 3;

    /// A float is tagged by adding this to its bits and rotating left. That ends in `10` for zeros,
    /// infinities, NaNs and magnitudes from about 1e-38 to 1e38.
    pub const FLOAT_BIAS: u64 = 5 << 59;
    pub const FLOAT_ROTATION: u32 = 4;

    #[inline(always)]
    pub const fn tag_int(number: i64) -> Option<u64> {
        match number.checked_add(number) {
            Some(doubled) => Some(doubled as u64 | 1),
            None => None,
        }
    }

    #[inline(always)]
    pub const fn tag_float(number: f64) -> Option<u64> {
        let word = number.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(FLOAT_ROTATION);
        if word & 3 == 2 { Some(word) } else { None }
    }

    #[inline(always)]
    pub const fn untag_float(word: u64) -> f64 {
        f64::from_bits(word.rotate_right(FLOAT_ROTATION).wrapping_sub(FLOAT_BIAS))
    }

    #[inline(always)]
    pub const fn is_pointer(word: u64) -> bool {
        word & 7 == 0 && word != 0
    }

    /// One of the constants above, or an object's kind. Boxes have the kind of their number.
    ///
    /// # Safety
    /// If `word` is a pointer, it points at a live object.
    #[inline(always)]
    pub unsafe fn kind(word: u64) -> u32 {
        if word & 1 == 1 {
            INT
        } else if word & 2 == 2 {
            FLOAT
        } else if word & 4 == 4 {
            SPECIAL
        } else if word == 0 {
            EMPTY
        } else {
            // SAFETY: the caller promises an object, and every object starts with its kind.
            unsafe { *(word as *const u32) }
        }
    }
}
