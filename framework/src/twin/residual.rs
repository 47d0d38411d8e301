//! Calls that stay in a trace: those of elidable and opaque functions.
//!
//! Compiled code calls a shim, which is instantiated for each function, and which turns words into its
//! arguments and its result into words.

use std::marker::PhantomData;

use tracewright_jit::ir::{Callee, Returned};

use super::{CONST, Held, Recorder, Shadow, Traced, flatten};
use crate::frame::{Args, Lending};
use crate::heap::safepoint;
use crate::hints::{Declared, Function, Hinted, Words, return_words};
use crate::vm::{context, running};

/// Refuses an argument that cannot be flattened.
#[inline(always)]
pub fn passed<T: Traced>(argument: T) -> T {
    argument
}

/// Passes a reference through the call that makes text.
pub trait Carry: Held + Sized {
    fn __carry(&self) -> (Self::Carrier, Restorer<Self>) {
        (self.carry(), Restorer(PhantomData))
    }
}

impl<T: Held> Carry for T {}

/// Has no size, so the function that is called may capture it.
pub struct Restorer<T>(PhantomData<T>);

impl<T: Held> Restorer<T> {
    pub fn restore<'a>(&self, carrier: &'a T::Carrier) -> &'a T {
        T::uncarry(carrier)
    }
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
    shim: extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned,
    hinted: &'static Hinted,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    if let Some(result) = recorder.replay(&mut row[0]) {
        return result;
    }
    let declared = match hinted.declared {
        // An `Args` is passed as an address and a count. Two calls with the same words may see different values, so
        // they must not be shared.
        Declared::Elidable if A::HOLDS_ARGS => Declared::Writes(|_| ()),
        declared => declared,
    };
    let function =
        Function { hinted, declared, shim, arguments: A::WORDS, results: R::WORDS, windows: A::WINDOWS };
    let words = flatten(arguments);
    // SAFETY: the shim was made for these types.
    let results = unsafe {
        let observed = recorder.observers().iter().find_map(|observer| observer.call(function, &words));
        observed.unwrap_or_else(|| function.call(&words))
    };
    // SAFETY: as above.
    let result = unsafe { R::read(&results) };
    if recorder.is_recording() {
        let mut shadows: Words<Shadow> = [CONST; _];
        arguments.lower_each(&row[1..], &mut shadows, recorder);
        if let Some(ids) = recorder.record_call(function, &shadows[..A::WORDS], &words, &results[..R::WORDS])
        {
            row[0] = recorder.lift(result, &ids);
        }
    }
    result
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
) -> Returned {
    // SAFETY: only compiled code and the recorder call a shim.
    let mutator = || unsafe { running() };
    let lending = A::HOLDS_ARGS.then(|| Lending::start(mutator()));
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
    drop(lending);
    let returned = return_words(&mutator().context, &flatten(result)[..R::WORDS]);
    // The function has returned, and its caller is the JIT. Collecting here spares compiled code a failed poll.
    if mutator().wants_collection.get() { collect_and_return(returned, R::WORDS) } else { returned }
}

/// A shim ends by jumping here, so it need save no register for this rare case.
#[cold]
#[inline(never)]
extern "C" fn collect_and_return(returned: Returned, count: usize) -> Returned {
    let results = &context().results;
    // The context is no root, but the native stack is.
    let words: Words<u64> = std::array::from_fn(|index| match index {
        0 => returned.0,
        1 => returned.1,
        _ if index < count => results[index].get(),
        _ => 0,
    });
    let words = std::hint::black_box(&words);
    safepoint();
    return_words(context(), &words[..count])
}
