//! `Pattern.sub` with a function. Each pattern has a loop of its own, which the JIT compiles with the function inlined.

use std::cell::Cell;

use minipy_core::containers::consumers::Rounds;
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::NONE;
use tracewright::{Gc, Native, Object, Slots, Value, new, opaque, traced, traced_fn};

use crate::found::Match;
use crate::output::Output;
use crate::pattern::Pattern;
use crate::scanner::{Scanner, advance};
use crate::subject::Subject;

const JOB: u16 = 0;
const MATCH: u16 = 1;
const FUNCTION: u16 = 2;

#[derive(Object)]
struct Job {
    scanner: Gc<Scanner>,
    allowance: usize,
    out: Native<Cell<Output>>,
}

/// Adds the replacement of the latest match, and the text from there to the next one, which it gives.
#[opaque]
fn add_and_advance(job: Gc<Job>, piece: Value) -> PyResult<Option<Gc<Match>>> {
    let mut out = job.out.take();
    if piece != NONE {
        out.add(piece)?;
    }
    let found = if out.matches < job.allowance { advance(job.scanner, false)? } else { None };
    if let Some(found) = found {
        out.reach(&job.scanner.subject(found.string)?, (found.start.offset, found.end.offset))?;
    }
    job.out.set(out);
    Ok(found)
}

#[traced]
fn round(slots: Slots) -> PyResult<bool> {
    let piece = call1(slots.get(FUNCTION), slots.get(MATCH))?;
    let Some(found) = add_and_advance(from_argument(slots.get(JOB))?, piece)? else { return Ok(false) };
    slots.set(MATCH, Value::object(found));
    Ok(true)
}

pub(crate) fn replace_by_calls(
    pattern: Gc<Pattern>,
    function: Value,
    subject: &Subject,
    allowance: usize,
) -> PyResult<Output> {
    let (scanner, mut out) = (Scanner::new(pattern, subject, (None, None))?, Output::new(subject));
    let Some(found) = (if allowance > 0 { advance(scanner, false)? } else { None }) else { return Ok(out) };
    out.reach(subject, (found.start.offset, found.end.offset))?;
    let rounds = pattern.rounds.get().unwrap_or_else(|| Rounds::new(traced_fn!(|slots| round(slots))));
    pattern.rounds.set(Some(rounds));
    let job = new!(Job { scanner: scanner, allowance: allowance, out: Cell::new(out) });
    let outcome = Rounds::repeat(rounds, Value::object(job), Value::object(found), function);
    outcome.and(Ok(job.out.take()))
}
