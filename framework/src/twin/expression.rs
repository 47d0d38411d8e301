//! The helpers that twins use for bindings, aggregates, branches and `?`.

use tracewright_jit::ir::{Opcode, Type};

use super::{CONST, Convert, Destructure, Local, Recorder, Shadow};
use crate::record::Role;

#[cold]
pub fn wrong_arity() -> ! {
    unreachable!("generated code is inconsistent")
}

/// Moves a shadow once its value has been computed.
#[inline(always)]
pub fn give<T>(value: T, shadow: Shadow, destination: &mut Shadow) -> T {
    *destination = shadow;
    value
}

/// Refuses a binding of a type that traced code cannot hold.
#[inline(always)]
pub fn bind<T: Local>(_: &T, shadow: Shadow) -> Shadow {
    shadow
}

/// Refuses a constant of such a type.
#[inline(always)]
pub fn constant<T: Local>(value: T) -> T {
    value
}

/// Refuses a struct pattern on a heap object.
#[inline(always)]
pub fn destructured<T: Destructure>(value: T) -> T {
    value
}

/// What a range pattern may be of.
#[diagnostic::on_unimplemented(message = "a range of `{Self}` cannot be traced", note = "compare with `<`")]
pub trait Discrete: super::Word {}

#[diagnostic::do_not_recommend]
impl<T: super::methods::Integer> Discrete for T {}
impl Discrete for char {}

/// The word of a constant that bounds a range pattern.
pub fn bound<T: Discrete>(bound: T) -> u64 {
    bound.to_word()
}

/// The bounds of a `for` loop.
#[inline(always)]
pub fn same_type<T>(start: T, end: T) -> (T, T) {
    (start, end)
}

#[allow(non_camel_case_types)]
pub enum same_type {}

impl same_type {
    pub fn needs_traced_elidable_or_opaque<T>(
        start: T,
        end: T,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> (T, T) {
        assemble(&[0, 1], false, row, recorder);
        (start, end)
    }
}

/// Calls the twin of a closure on the spot.
#[inline(always)]
pub fn apply<A, R>(
    arguments: A,
    twin: impl FnOnce(A, &mut [Shadow], &mut Recorder) -> R,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    twin(arguments, row, recorder)
}

/// A new struct, tuple or variant, the shadows of whose fields follow its own in the row.
#[inline(always)]
pub fn aggregate<T: Local>(
    value: T,
    keys: &[u64],
    has_base: bool,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    assemble(keys, has_base, row, recorder);
    value
}

#[inline(never)]
fn assemble(keys: &[u64], has_base: bool, row: &mut [Shadow], recorder: &mut Recorder) {
    row[0] = if !recorder.is_recording() {
        CONST
    } else if has_base {
        let fields = keys.iter().zip(&row[1..]);
        fields.fold(row[keys.len() + 1], |whole, (&key, &part)| recorder.replace(whole, &[key], part))
    } else {
        recorder.aggregate(keys, &row[1..])
    };
}

#[inline(never)]
pub fn branch(condition: bool, shadow: Shadow, recorder: &mut Recorder) -> bool {
    if recorder.tracks(shadow) {
        let condition = recorder.operand(shadow, condition.into(), Type::Word);
        recorder.guard(condition, Role::Branch);
    }
    condition
}

/// What a pattern asks of a number.
#[derive(Clone, Copy)]
pub enum Test {
    Is(u64),
    /// Inclusive bounds.
    Within(u64, u64),
    Below(u64),
    /// Equality with a constant that is no scalar.
    Whole,
}

/// Guards the outcome of each test on the part of a value that `path` leads to.
#[inline(always)]
pub fn probe<T>(value: T, shadow: Shadow, path: &[u64], tests: &[Test], recorder: &mut Recorder) -> T {
    if shadow != CONST {
        guard_tests(shadow, path, tests, recorder);
    }
    value
}

#[inline(never)]
fn guard_tests(whole: Shadow, path: &[u64], tests: &[Test], recorder: &mut Recorder) {
    let part = path.iter().fold(whole, |shadow, &key| recorder.part(shadow, key));
    if tests.iter().any(|test| matches!(test, Test::Whole)) {
        return recorder.fix(part);
    }
    // The path may have led into another variant than the pattern's. A needless guard does no harm.
    let Some(id) = part.op().filter(|_| recorder.is_recording()) else { return };
    let id = recorder.convert(id, Type::Word);
    let word = recorder.word(id);
    if tests.iter().any(|test| matches!(*test, Test::Is(literal) if literal == word)) {
        recorder.decide(Opcode::Eq, id, word);
        return;
    }
    for test in tests {
        match *test {
            Test::Is(literal) => recorder.decide(Opcode::Eq, id, literal),
            Test::Within(low, high) => {
                let above = recorder.pure_with(Opcode::Sub, id, low);
                recorder.decide(Opcode::ULe, above, high.wrapping_sub(low))
            }
            // The macro cannot see whether the type is signed.
            Test::Below(bound) => {
                recorder.decide(Opcode::Lt, id, bound) | recorder.decide(Opcode::ULt, id, bound)
            }
            Test::Whole => continue,
        };
    }
}

/// What `?` applies to.
pub trait Attempt {
    type Output;
    type Failure;

    fn split(self) -> Result<Self::Output, Self::Failure>;
    fn succeed(value: Self::Output) -> Self;
}

/// What a function that uses `?` returns.
#[diagnostic::on_unimplemented(
    message = "in traced code, `?` cannot turn this failure into a `{Self}`",
    note = "turn an `Option` into a `Result` with `ok_or`, and a `Result` into an `Option` with `ok`"
)]
pub trait Propagate<Failure> {
    fn propagate(failure: Failure, shadow: &mut Shadow, recorder: &mut Recorder) -> Self;
}

/// The failure of a `Result`, as distinct from that of an `Option`.
pub struct Failed<E>(E);

impl<T, E> Attempt for Result<T, E> {
    type Output = T;
    type Failure = Failed<E>;

    fn split(self) -> Result<T, Failed<E>> {
        self.map_err(Failed)
    }

    fn succeed(value: T) -> Self {
        Ok(value)
    }
}

impl<T> Attempt for Option<T> {
    type Output = T;
    type Failure = ();

    fn split(self) -> Result<T, ()> {
        self.ok_or(())
    }

    fn succeed(value: T) -> Self {
        Some(value)
    }
}

impl<T, E, Wider: Convert<E>> Propagate<Failed<E>> for Result<T, Wider> {
    fn propagate(failure: Failed<E>, shadow: &mut Shadow, recorder: &mut Recorder) -> Self {
        let mut row = [CONST, recorder.part(*shadow, 0)];
        let error = Wider::__twin(failure.0, &mut row, recorder);
        give(Err(error), recorder.aggregate(&[0], &row), shadow)
    }
}

impl<T> Propagate<()> for Option<T> {
    fn propagate((): (), _: &mut Shadow, _: &mut Recorder) -> Self {
        None
    }
}

pub fn split<T: Attempt>(attempt: T) -> Result<T::Output, T::Failure> {
    attempt.split()
}

pub fn propagate<Failure, T: Propagate<Failure>>(
    failure: Failure,
    shadow: &mut Shadow,
    recorder: &mut Recorder,
) -> T {
    T::propagate(failure, shadow, recorder)
}

/// A failure, on which the twin of a function can be called.
pub trait Recover<F, R> {
    fn recover(self, twin: F, row: &mut [Shadow], recorder: &mut Recorder) -> R;
}

impl<F: FnOnce(&mut [Shadow], &mut Recorder) -> R, R> Recover<F, R> for () {
    fn recover(self, twin: F, row: &mut [Shadow], recorder: &mut Recorder) -> R {
        twin(row, recorder)
    }
}

impl<E, F: FnOnce(E, &mut [Shadow], &mut Recorder) -> R, R> Recover<F, R> for Failed<E> {
    fn recover(self, twin: F, row: &mut [Shadow], recorder: &mut Recorder) -> R {
        let mut own = [CONST, recorder.part(row[0], 0)];
        give(twin(self.0, &mut own, recorder), own[0], &mut row[0])
    }
}

/// `unwrap_or_else` with the twin of a function. The receiver's shadow starts the row.
pub fn unwrap_or_else<A: Attempt<Failure: Recover<F, A::Output>>, F>(
    attempt: A,
    twin: F,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> A::Output {
    match attempt.split() {
        Ok(value) => give(value, recorder.part(row[0], 0), &mut row[0]),
        Err(failure) => failure.recover(twin, row, recorder),
    }
}

/// The same for `or_else`.
pub fn or_else<A: Attempt<Failure: Recover<F, R>>, F, R: Attempt<Output = A::Output>>(
    attempt: A,
    twin: F,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> R {
    attempt.split().map_or_else(|failure| failure.recover(twin, row, recorder), R::succeed)
}
