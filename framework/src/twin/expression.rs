//! The helpers that twins use for bindings, aggregates, branches and `?`.

use tracewright_jit::ir::{Opcode, Type};

use super::{CONST, Destructure, Local, Recorder, Shadow};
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

/// What `iter` goes through by `get`, up to a `len` that cannot change.
#[diagnostic::on_unimplemented(
    message = "traced code cannot iterate over `{Self}`",
    label = "not a `Gc<Frozen<_>>`, a `Gc<Array<_>>` or `Args`",
    note = "loop over a range of indices, or move the loop into an #[opaque] function"
)]
pub trait Indexed: crate::Traced {}

impl<T> Indexed for crate::Gc<crate::Frozen<T>> where Self: crate::Traced {}
impl<T> Indexed for crate::Gc<crate::Array<T>> where Self: crate::Traced {}
impl Indexed for crate::Args {}

/// The items of a `for` loop.
#[crate::traced]
#[inline(always)]
pub fn indexed<T: Indexed>(items: T) -> T {
    items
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
}

/// What a function that uses `?` returns.
#[diagnostic::on_unimplemented(
    message = "in traced code, `?` cannot turn this failure into a `{Self}`",
    note = "the error types must be equal; convert with a `match`"
)]
pub trait Propagate<Failure> {
    fn propagate(failure: Failure) -> Self;
}

/// The failure of a `Result`, as distinct from that of an `Option`.
pub struct Failed<E>(E);

impl<T, E> Attempt for Result<T, E> {
    type Output = T;
    type Failure = Failed<E>;

    fn split(self) -> Result<T, Failed<E>> {
        self.map_err(Failed)
    }
}

impl<T> Attempt for Option<T> {
    type Output = T;
    type Failure = ();

    fn split(self) -> Result<T, ()> {
        self.ok_or(())
    }
}

impl<T, E> Propagate<Failed<E>> for Result<T, E> {
    fn propagate(failure: Failed<E>) -> Self {
        Err(failure.0)
    }
}

impl<T> Propagate<()> for Option<T> {
    fn propagate((): ()) -> Self {
        None
    }
}

pub fn split<T: Attempt>(attempt: T) -> Result<T::Output, T::Failure> {
    attempt.split()
}

pub fn propagate<Failure, T: Propagate<Failure>>(failure: Failure) -> T {
    T::propagate(failure)
}
