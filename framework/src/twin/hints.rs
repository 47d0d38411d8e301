//! The twins of the hints that are functions, and of `Quasi`.

use tracewright_macros::{traced, twins};

use super::{CONST, Held, Local, Recorder, Shadow, Traced, Word, give};
use crate::hints::Quasi;

#[twins]
pub fn at_line(line: u32, _row: &mut [Shadow], recorder: &mut Recorder) {
    let level = recorder.level();
    recorder.tell(|observer| observer.at_line(level, line));
}

#[twins]
pub fn promote<T: Traced>(value: T, row: &mut [Shadow], recorder: &mut Recorder) -> T {
    if !decide(recorder, |recorder| !recorder.is_overrun()) {
        return give(value, row[1], &mut row[0]);
    }
    recorder.fix(row[1]);
    give(value, CONST, &mut row[0])
}

#[twins]
pub fn specialise<T: Traced>(value: T, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
    let specialises = decide(recorder, |recorder| !recorder.is_crowded() || recorder.is_constant(row[1]));
    if specialises {
        recorder.fix(row[1]);
    }
    give(specialises.then_some(value), CONST, &mut row[0])
}

#[twins]
pub fn is_constant<T: Local>(_value: T, row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    give(decide(recorder, |recorder| recorder.is_constant(row[1])), CONST, &mut row[0])
}

/// A choice that depends on the state of the JIT. It is logged, so that replay takes the same path.
fn decide(recorder: &mut Recorder, choose: impl FnOnce(&mut Recorder) -> bool) -> bool {
    if let Some(choice) = recorder.replay(&mut { CONST }) {
        return choice;
    }
    recorder.is_recording() && {
        let choice = choose(recorder);
        recorder.log_constant(choice);
        choice
    }
}

/// The answer to a question that machine code need not ask, as it stops running before the answer changes.
fn settled(read: fn() -> bool, result: &mut Shadow, recorder: &mut Recorder) -> bool {
    let value = recorder.replay(&mut { CONST }).unwrap_or_else(|| {
        let value = read();
        if recorder.is_recording() {
            recorder.log_constant(value);
        }
        value
    });
    give(value, CONST, result)
}

#[twins]
pub fn stack_is_low(row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    settled(crate::frame::stack_is_low, &mut row[0], recorder)
}

#[twins]
pub fn follows_steps(row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    settled(crate::hints::follows_steps, &mut row[0], recorder)
}

#[twins]
pub fn any_is_attached(row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    settled(crate::hints::any_is_attached, &mut row[0], recorder)
}

#[twins]
impl<T: Word> Quasi<T> {
    pub fn get(&self, row: &mut [Shadow], recorder: &mut Recorder) -> T {
        if recorder.is_replaying() || !recorder.is_recording() || !recorder.is_constant(row[1]) {
            return self.as_mutable().get__needs_traced_elidable_or_opaque(row, recorder);
        }
        recorder.depend_on(self.dependency());
        recorder.log_constant(self.get());
        give(self.get(), CONST, &mut row[0])
    }
}

#[traced]
impl<T: Word> Quasi<T> {
    /// Replaces the value. Compiled code that relied on the old one stops at once.
    #[opaque]
    #[inline]
    pub fn set(&self, value: T) {
        self.replace(value);
    }
}

// SAFETY: `get` records the value's memory, and the readers start as zero.
unsafe impl<T: Word> Held for Quasi<T> {
    crate::__carried_in_heap!(0);

    fn load(&self, owner: Shadow, _: &mut Recorder) -> Shadow {
        owner
    }

    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
        self.as_mutable().initialise(owner, shadow, recorder);
    }
}

/// Whether this is a trace in which this place has seen too many values to [`specialise`](crate::specialise()) on one more. If it is a trace
/// and has not, the value is promoted. Both outcomes must lead to the same behaviour.
///
/// It is `false` natively, so the interpreter takes the same path as a trace with few values does.
///
/// ```
/// # use tracewright::*;
/// # #[derive(Object)] struct Code { size: u32 }
/// # #[traced] fn call(code: Gc<Code>) -> u32 { promote(code).size }
/// # #[opaque] fn call_opaquely(code: Gc<Code>) -> u32 { call(code) }
/// #[traced]
/// fn call_any(code: Gc<Code>) -> u32 {
///     if varies_widely(code) { call_opaquely(code) } else { call(code) }
/// }
/// ```
#[traced]
#[inline(always)]
pub fn varies_widely<T: Traced>(value: T) -> bool {
    crate::is_constant(true) && crate::specialise(value).is_none()
}
