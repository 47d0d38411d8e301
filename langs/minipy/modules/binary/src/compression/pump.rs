//! Running a stream over its input, in steps between which signal handlers may run.

use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};

use minipy_core::error;
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::text::bytes::bytes_of;
use minipy_core::threads::claims::{Claimed, claim};
use tracewright::{Gc, Loan, Native, Object, Str, Value, thread};

pub(super) const NO_LIMIT: usize = usize::MAX;
/// The most input or output of one step.
const STRIDE: usize = 1 << 18;
const LEAST_ROOM: usize = 512;
/// The least input and room of a step that is worth letting other threads run for.
const LEAST_SHARED: usize = 4 << 10;

/// What one step did.
pub(super) struct Step {
    pub used: usize,
    pub made: usize,
    pub is_end: bool,
}

/// Why pumping stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    End,
    NeedsInput,
    Limit,
}

/// As much of the input as a step should take.
pub(super) fn stride(input: &[u8]) -> &[u8] {
    &input[..input.len().min(STRIDE)]
}

/// Gives at most `limit` bytes of output, and leaves in `input` what was not used.
pub(super) fn pump(
    input: &mut &[u8],
    limit: usize,
    mut step: impl FnMut(&[u8], &mut [u8]) -> PyResult<Step>,
) -> PyResult<(Value, Stop)> {
    let (mut output, mut length) = (Vec::new(), 0);
    let stop = loop {
        let wanted = (3 * input.len()).max(length).clamp(LEAST_ROOM, STRIDE);
        let end = limit.min(length + wanted).max(output.len());
        // No `bytes` could hold more, so a bomb stops here at the latest.
        if end > u32::MAX as usize + STRIDE || output.try_reserve(end - output.len()).is_err() {
            return Err(memory_error());
        }
        output.resize(end, 0);
        let Step { used, made, is_end } = step(input, &mut output[length..])?;
        (*input, length) = (&input[used..], length + made);
        if is_end {
            break Stop::End;
        } else if length == limit {
            break Stop::Limit;
        } else if length < end && input.is_empty() {
            break Stop::NeedsInput;
        }
        check_interrupt()?;
    };
    Ok((bytes_of(Str::try_new(&output[..length])?), stop))
}

/// The output for all of the input.
pub(super) fn pump_all(mut input: &[u8], step: impl FnMut(&[u8], &mut [u8]) -> PyResult<Step>) -> PyResult {
    Ok(pump(&mut input, NO_LIMIT, step)?.0)
}

/// Makes one call of a library, and lets other threads run meanwhile unless its input and room together are small.
pub(super) fn working<T>(size: usize, call: impl FnOnce() -> T + Send) -> T {
    if size < LEAST_SHARED { call() } else { thread::blocking(call) }
}

/// A stream's state, for this thread alone.
pub(super) struct Exclusive<'a, T> {
    state: Loan<RefMut<'a, T>>,
    _claimed: Option<Claimed>,
}

impl<T> Deref for Exclusive<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Exclusive<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

/// Waits for any other thread that is using the state of `owner`. A signal handler or a finaliser may find it in use.
pub(super) fn exclusive<'a, T>(
    owner: &impl Object,
    state: &'a Native<RefCell<T>>,
) -> PyResult<Exclusive<'a, T>> {
    let _claimed = claim(Value::object(Gc::of(owner)))?;
    let state = state.try_borrow_mut();
    let state = state.map_err(|_| error!(RuntimeError, "reentrant call inside a compression stream"))?;
    Ok(Exclusive { state, _claimed })
}
