//! Steps through a pattern's matches in a subject.

use std::cell::Cell;

use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::NONE;
use tracewright::{Frozen, Gc, Native, Object, Value, new};

use crate::engine::{Mode, Request, Workspace};
use crate::found::Match;
use crate::pattern::Pattern;
use crate::subject::{Place, Subject};

/// The workspace that all patterns share. A search takes it for as long as it runs, so one that a callback or a signal
/// handler starts meanwhile makes another.
#[derive(Object)]
pub(crate) struct Spare {
    workspace: Native<Cell<Option<Box<Workspace>>>>,
}

impl Spare {
    pub fn get() -> Gc<Spare> {
        module_state(|| new!(Spare { workspace: Cell::new(None) }))
    }
}

pub(crate) struct Matches<'a> {
    pattern: Gc<Pattern>,
    subject: &'a Subject,
    /// The `pos` of every match, and its `endpos`.
    pub first_index: usize,
    pub end: Place,
    /// Where the next search starts, and whether an empty match ended there.
    pub at: usize,
    pub must_advance: bool,
    /// The latest place whose index is known.
    counted: Place,
    space: Box<Workspace>,
}

impl<'a> Matches<'a> {
    /// Runs `body` on the matches between two places.
    #[inline(always)]
    pub fn between<T>(
        pattern: Gc<Pattern>,
        subject: &'a Subject,
        start: Place,
        end: Place,
        body: impl FnOnce(&mut Matches) -> PyResult<T>,
    ) -> PyResult<T> {
        if pattern.is_str != subject.is_str && pattern.source != NONE {
            return Err(type_error(if pattern.is_str {
                "cannot use a string pattern on a bytes-like object"
            } else {
                "cannot use a bytes pattern on a string-like object"
            }));
        }
        let space = pattern.spare.workspace.take().unwrap_or_default();
        let (first_index, at) = (start.index, start.offset);
        let mut matches =
            Matches { pattern, subject, first_index, end, at, must_advance: false, counted: start, space };
        let result = body(&mut matches);
        matches.space.trim();
        pattern.spare.workspace.set(Some(matches.space));
        result
    }

    /// The same, between the positions that the guest gave, if it did.
    #[inline(always)]
    pub fn within<T>(
        pattern: Gc<Pattern>,
        subject: &'a Subject,
        (start, end): (Option<i64>, Option<i64>),
        body: impl FnOnce(&mut Matches) -> PyResult<T>,
    ) -> PyResult<T> {
        let start = start.map_or(Place::START, |start| subject.place(start));
        let end = end.map_or_else(|| subject.end(), |end| subject.place(end));
        Matches::between(pattern, subject, start, end, body)
    }

    /// The offsets of the next match.
    #[inline(always)]
    pub fn next(&mut self, mode: Mode) -> PyResult<Option<(usize, usize)>> {
        let Matches { pattern, subject, at: start, must_advance, .. } = *self;
        if start > self.end.offset {
            return Ok(None);
        }
        let request = Request { start, mode, must_advance, is_narrow: subject.is_narrow };
        let code = pattern.code.lend();
        let found = subject.find(code.program(subject.is_str)?, self.end.offset, request, &mut self.space)?;
        if let Some((start, end)) = found {
            (self.at, self.must_advance) = (end, start == end);
        }
        Ok(found)
    }

    /// The offsets of what a group of the latest match captured. Groups are numbered from one.
    #[inline]
    pub fn span(&self, group: usize) -> Option<(usize, usize)> {
        Workspace::span_in(self.space.marks(self.pattern.groups), group - 1)
    }

    /// The text of the same, or `default`.
    #[inline]
    pub fn captured(&self, group: usize, default: Value) -> PyResult {
        self.span(group).map_or(Ok(default), |(start, end)| self.subject.slice(start..end))
    }

    /// Places are asked for in order, so that counting their characters takes linear time in all.
    #[inline(always)]
    fn place(&mut self, offset: usize) -> Place {
        self.counted = match self.subject.wide() {
            Some(text) => Place::between(text.as_bytes(), offset, self.counted, self.end),
            None => Place::narrow(offset),
        };
        self.counted
    }

    /// The object for the latest match, which has these offsets.
    #[inline(always)]
    pub fn object(&mut self, (start, end): (usize, usize)) -> PyResult<Gc<Match>> {
        let last_group = self.space.last_group;
        let marks = (last_group > 0)
            .then(|| Frozen::try_from_slice(self.space.marks(self.pattern.groups)))
            .transpose()?;
        let (start, end) = (self.place(start), self.place(end));
        Ok(new!(Match {
            pattern: self.pattern,
            string: self.subject.string,
            text: self.subject.fixed(),
            is_str: self.subject.is_str,
            is_narrow: self.subject.is_narrow,
            last_group: last_group as u32,
            first_index: self.first_index,
            last_index: self.end.index,
            start: start,
            end: end,
            marks: marks,
        }))
    }

    #[inline(always)]
    pub fn next_object(&mut self, mode: Mode) -> PyResult<Option<Gc<Match>>> {
        self.next(mode)?.map(|span| self.object(span)).transpose()
    }
}
