//! `findall` and `split`, which cut a subject into pieces with no object for each match.

use minipy_core::containers::list::List;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NONE, Tuple};
use tracewright::{Frozen, Gc, Value, opaque};

use crate::engine::Mode;
use crate::matches::Matches;
use crate::pattern::Pattern;
use crate::subject::Subject;

#[inline]
pub(crate) fn tuple_of(count: usize, mut item: impl FnMut(usize) -> PyResult) -> PyResult<Tuple> {
    let mut outcome = Ok(());
    let tuple = Frozen::try_from_fn(count, |nth| {
        outcome.and_then(|()| item(nth)).unwrap_or_else(|error| {
            outcome = Err(error);
            NONE
        })
    })?;
    outcome.and(Ok(tuple))
}

/// How many matches a `count` or `maxsplit` allows.
pub(crate) fn allowance(limit: Option<i64>) -> usize {
    match limit {
        None | Some(0) => usize::MAX,
        Some(limit) => limit.max(0) as usize,
    }
}

pub(crate) fn find_all(
    pattern: Gc<Pattern>,
    string: Value,
    start: Option<i64>,
    end: Option<i64>,
) -> PyResult<Gc<List>> {
    Subject::of(string)?.lend(|subject| {
        Matches::within(pattern, subject, (start, end), |matches| {
            let (found, nothing) = (List::new(), subject.slice(0..0)?);
            while let Some((start, end)) = matches.next(Mode::Search)? {
                found.try_push(match pattern.groups {
                    0 => subject.slice(start..end)?,
                    1 => matches.captured(1, nothing)?,
                    groups => Value::object(tuple_of(groups, |nth| matches.captured(nth + 1, nothing))?),
                })?;
            }
            Ok(found)
        })
    })
}

#[opaque]
pub(crate) fn find_all_from(pattern: Gc<Pattern>, string: Value, start: Option<i64>) -> PyResult<Gc<List>> {
    find_all(pattern, string, start, None)
}

#[opaque]
pub(crate) fn split(pattern: Gc<Pattern>, string: Value, limit: Option<i64>) -> PyResult<Gc<List>> {
    Subject::of(string)?.lend(|subject| {
        Matches::within(pattern, subject, (None, None), |matches| {
            let (pieces, mut last) = (List::new(), 0);
            for _ in 0..allowance(limit) {
                let Some((start, end)) = matches.next(Mode::Search)? else { break };
                pieces.try_push(subject.slice(last..start)?)?;
                (1..=pattern.groups).try_for_each(|group| pieces.try_push(matches.captured(group, NONE)?))?;
                last = end;
            }
            pieces.try_push(subject.slice(last..subject.size)?).and(Ok(pieces))
        })
    })
}
