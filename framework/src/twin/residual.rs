//! Calls that stay in a trace: those of elidable and opaque functions.
//!
//! Compiled code calls a shim, which is instantiated for each function, and which turns words into its
//! arguments and its result into words.

use tracewright_jit::ir::Callee;

use super::{CONST, Recorder, Shadow, Traced, Words, Written, flatten};
use crate::context::context;

/// What a function's hint promises.
#[derive(Clone, Copy)]
pub enum Declared {
    Elidable,
    Writes(fn(&mut Vec<Written>)),
    Anything,
}

/// Refuses an argument that cannot be flattened.
#[inline(always)]
pub fn passed<T: Traced>(argument: T) -> T {
    argument
}

/// Records a call of `function`, whose arguments are nested pairs that end in `()`.
#[inline]
pub fn residual<A: Arguments, R: Traced, F: Fn(A) -> R>(
    arguments: A,
    function: F,
    name: &'static str,
    declared: Declared,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    const {
        assert!(size_of::<F>() == 0);
        assert!(A::SLOTS + R::SLOTS == 0, "only #[traced] functions can take or return `Slots`; pass `Args`");
        assert!(!R::HOLDS_ARGS, "only #[traced] functions can return `Args`");
    };
    if let Some(result) = recorder.replay(&mut row[0]) {
        return result;
    }
    let result = function(arguments);
    if recorder.is_recording() {
        let is_foldable = matches!(declared, Declared::Elidable) && !A::HOLDS_ARGS;
        if is_foldable && row[1..=A::COUNT].iter().all(|&shadow| recorder.is_constant(shadow)) {
            recorder.log_constant(result);
            return result;
        }
        let mut shadows: Words<Shadow> = [CONST; _];
        arguments.lower_each(&row[1..], &mut shadows, recorder);
        let operands = recorder.operands(&shadows[..A::WORDS], &flatten(arguments));
        let declared = if is_foldable || !matches!(declared, Declared::Elidable) {
            declared
        } else {
            Declared::Writes(|_| ())
        };
        let results = recorder.call(
            (name, shim::<A, R, F> as *const () as usize),
            declared,
            &operands,
            &flatten(result)[..R::WORDS],
        );
        row[0] = recorder.lift(result, &results);
    }
    result
}

/// A list of arguments, whose shadows are in a row and not in an aggregate.
pub trait Arguments: Traced {
    const COUNT: usize;

    fn lower_each(self, shadows: &[Shadow], words: &mut [Shadow], recorder: &mut Recorder);
}

impl Arguments for () {
    const COUNT: usize = 0;

    fn lower_each(self, _: &[Shadow], _: &mut [Shadow], _: &mut Recorder) {}
}

impl<First: Traced, Rest: Arguments> Arguments for (First, Rest) {
    const COUNT: usize = 1 + Rest::COUNT;

    fn lower_each(self, shadows: &[Shadow], words: &mut [Shadow], recorder: &mut Recorder) {
        self.0.lower(shadows[0], words, recorder);
        self.1.lower_each(&shadows[1..], &mut words[First::WORDS..], recorder);
    }
}

/// A panic prints its message and then aborts, since nothing can unwind through compiled code.
extern "C" fn shim<A: Arguments, R: Traced, F: Fn(A) -> R>(
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    f: u64,
) -> u64 {
    // SAFETY: the closure has no state. The recorder passed the words of an `A`, packed if they are many.
    let result = unsafe {
        let registers = [a, b, c, d, e, f];
        let words = if A::WORDS > Callee::MAX_ARGS {
            std::slice::from_raw_parts(a as *const u64, A::WORDS)
        } else {
            &registers
        };
        std::mem::zeroed::<F>()(A::read(words))
    };
    return_words(&flatten(result)[..R::WORDS])
}

/// Hands a result to compiled code: the first word is returned, and the rest go to the context.
#[inline(always)]
pub(crate) fn return_words(words: &[u64]) -> u64 {
    words.iter().zip(&context().results).skip(1).for_each(|(&word, cell)| cell.set(word));
    words.first().copied().unwrap_or(0)
}
