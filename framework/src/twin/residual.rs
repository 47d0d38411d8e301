//! Calls that stay in a trace: those of elidable and opaque functions.
//!
//! Compiled code calls a shim, which is instantiated for each function, and which turns words into its
//! arguments and its result into words.

use smallvec::SmallVec;
use tracewright_jit::ir::{Callee, OpId};

use super::{CONST, Recorder, Shadow, Traced, Words, Written, flatten};
use crate::Args;
use crate::context::context;

/// What a function's hint promises.
#[derive(Clone, Copy)]
pub enum Declared {
    Elidable,
    Writes(fn(&mut Vec<Written>)),
    Anything,
}

/// An elidable or opaque function.
pub struct Hinted {
    pub name: &'static str,
    /// Its file and line.
    pub place: &'static str,
    pub declared: Declared,
}

pub(crate) type Shim = extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

/// Refuses an argument that cannot be flattened.
#[inline(always)]
pub fn passed<T: Traced>(argument: T) -> T {
    argument
}

/// Records a call of `function`, whose arguments are nested pairs that end in `()`.
#[inline(always)]
pub fn residual<A: Arguments, R: Traced, F: Fn(A) -> R>(
    arguments: A,
    _function: F,
    hinted: &'static Hinted,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    const {
        assert!(size_of::<F>() == 0);
        assert!(A::SLOTS + R::SLOTS == 0, "only #[traced] functions can take or return `Slots`; pass `Args`");
        assert!(
            !R::HOLDS_ARGS,
            "only #[traced] functions can return `Args`, even within an enum; return the window's start and count"
        );
    };
    call(arguments, shim::<A, R, F>, hinted, row, recorder)
}

/// Twins too call by way of the shim, so that all functions with one signature share this code.
#[inline(never)]
fn call<A: Arguments, R: Traced>(
    arguments: A,
    shim: Shim,
    hinted: &'static Hinted,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    if let Some(result) = recorder.replay(&mut row[0]) {
        return result;
    }
    let declared = match hinted.declared {
        // The words of a window do not tell what is in it.
        Declared::Elidable if A::HOLDS_ARGS => Declared::Writes(|_| ()),
        declared => declared,
    };
    let function =
        Function { hinted, declared, shim, arguments: A::WORDS, results: R::WORDS, windows: A::WINDOWS };
    let words = flatten(arguments);
    // SAFETY: the shim was made for these types.
    let results = unsafe { function.call(&words) };
    // SAFETY: as above.
    let result = unsafe { R::read(&results) };
    if recorder.is_recording() {
        let mut shadows: Words<Shadow> = [CONST; _];
        arguments.lower_each(&row[1..], &mut shadows, recorder);
        if let Some(ids) = function.record(&shadows, &words, &results, recorder) {
            row[0] = recorder.lift(result, &ids);
        }
    }
    result
}

/// A function that compiled code can call.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub hinted: &'static Hinted,
    pub declared: Declared,
    pub shim: Shim,
    /// The number of words that it takes.
    pub arguments: usize,
    pub results: usize,
    /// As [`Arguments::WINDOWS`].
    windows: u64,
}

impl Function {
    /// Calls it as compiled code does.
    ///
    /// # Safety
    /// The words are those of its arguments.
    pub unsafe fn call(&self, words: &Words<u64>) -> Words<u64> {
        let _doing = crate::report::doing(crate::report::Phase::Interpreting);
        let first = if self.arguments > Callee::MAX_ARGS { words.as_ptr() as u64 } else { words[0] };
        let mut results = Words::default();
        results[0] = (self.shim)(first, words[1], words[2], words[3], words[4], words[5]);
        (1..self.results).for_each(|index| results[index] = context().results[index].get());
        results
    }

    /// Records a call that has just been made, and gives the operations of its result unless it is folded.
    fn record(
        &self,
        shadows: &Words<Shadow>,
        words: &Words<u64>,
        results: &Words<u64>,
        recorder: &mut Recorder,
    ) -> Option<SmallVec<[OpId; 8]>> {
        let (shadows, results) = (&shadows[..self.arguments], &results[..self.results]);
        let is_folded = matches!(self.declared, Declared::Elidable)
            && shadows.iter().all(|&word| recorder.is_constant(word));
        let is_checked = recorder.goal().checks_hints && !matches!(self.declared, Declared::Anything);
        let ids = (is_checked || !is_folded).then(|| {
            let operands = recorder.operands(shadows, words);
            match is_checked {
                true => crate::check::record(*self, &operands, results, is_folded, recorder),
                false => {
                    recorder.emit_residual(self.hinted, self.shim as usize, self.declared, &operands, results)
                }
            }
        });
        let ids = ids
            .filter(|_| !is_folded)
            .unwrap_or_else(|| recorder.operands(&[CONST; size_of::<Words<u8>>()], results));
        recorder.log_call(&ids, self.declared);
        (!is_folded).then_some(ids)
    }

    /// The words of its arguments, and the values in any `Args` among them.
    ///
    /// # Safety
    /// The words are those of its arguments.
    pub unsafe fn values(&self, words: &Words<u64>) -> Vec<u64> {
        let mut values = words[..self.arguments].to_vec();
        for index in (0..self.arguments).filter(|index| self.windows >> index & 1 == 1) {
            // SAFETY: an `Args` starts at this word.
            values.extend(
                unsafe { Args::read(&words[index..]) }.as_slice().iter().map(|value| value.identity()),
            );
        }
        values
    }
}

/// A list of arguments, whose shadows are in a row and not in an aggregate.
pub trait Arguments: Traced {
    /// A bit for the first word of each argument that is an `Args`.
    const WINDOWS: u64 = 0;

    fn lower_each(self, shadows: &[Shadow], words: &mut [Shadow], recorder: &mut Recorder);
}

impl Arguments for () {
    fn lower_each(self, _: &[Shadow], _: &mut [Shadow], _: &mut Recorder) {}
}

impl<First: Traced, Rest: Arguments> Arguments for (First, Rest) {
    const WINDOWS: u64 =
        (First::HOLDS_ARGS && First::WORDS == Args::WORDS) as u64 | Rest::WINDOWS << First::WORDS;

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
