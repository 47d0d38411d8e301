//! `Pattern.scanner` and `Pattern.finditer`, which give a pattern's matches one at a time.

use minipy_core::buffers::view::MemoryView;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NONE, new_str, or_none, present};
use minipy_core::{getter, method, next};
use tracewright::{Gc, Mut, Object, Value, new, opaque, traced};

use crate::catalogue;
use crate::engine::Mode;
use crate::found::Match;
use crate::matches::Matches;
use crate::pattern::Pattern;
use crate::subject::{Place, Subject};

#[derive(Object)]
#[object(family = catalogue::SCANNER)]
pub(crate) struct Scanner {
    pattern: Gc<Pattern>,
    /// Empty once there are no more matches.
    string: Mut<Value>,
    view: Mut<Option<Gc<MemoryView>>>,
    first_index: usize,
    end: Place,
    /// Where the latest match ended, and whether it was empty.
    offset: Mut<usize>,
    index: Mut<usize>,
    must_advance: Mut<bool>,
}

#[derive(Object)]
#[object(family = catalogue::MATCH_ITERATOR)]
pub(crate) struct MatchIterator {
    /// `None` only while it is being unpickled.
    scanner: Mut<Option<Gc<Scanner>>>,
}

impl Scanner {
    /// It releases the subject's view when there are no more matches.
    #[inline]
    pub fn new(
        pattern: Gc<Pattern>,
        subject: &Subject,
        bounds: (Option<i64>, Option<i64>),
    ) -> PyResult<Gc<Scanner>> {
        Matches::within(pattern, subject, bounds, |matches| {
            Ok(new!(Scanner {
                pattern: pattern,
                string: subject.string,
                view: subject.view,
                first_index: matches.first_index,
                end: matches.end,
                offset: matches.at,
                index: matches.first_index,
                must_advance: false,
            }))
        })
    }

    /// Its string as it is now.
    #[inline(always)]
    pub fn subject(&self, string: Value) -> PyResult<Subject> {
        match self.view.get() {
            None => Subject::of(string),
            view => Subject::through(string, view),
        }
    }
}

pub(crate) fn new_scanner(
    pattern: Gc<Pattern>,
    string: Value,
    start: Option<i64>,
    end: Option<i64>,
) -> PyResult<Gc<Scanner>> {
    let subject = Subject::held(string)?;
    Scanner::new(pattern, &subject, (start, end)).or_else(|error| subject.lend(|_| Err(error)))
}

pub(crate) fn find_each(
    pattern: Gc<Pattern>,
    string: Value,
    start: Option<i64>,
    end: Option<i64>,
) -> PyResult<Gc<MatchIterator>> {
    Ok(new!(MatchIterator { scanner: Some(new_scanner(pattern, string, start, end)?) }))
}

#[opaque]
pub(crate) fn advance(this: Gc<Scanner>, is_anchored: bool) -> PyResult<Option<Gc<Match>>> {
    let Some(string) = present(this.string.get()) else { return Ok(None) };
    let subject = this.subject(string)?;
    let at = Place { offset: this.offset.get(), index: this.index.get() };
    let found = Matches::between(this.pattern, &subject, at, this.end, |matches| {
        (matches.first_index, matches.must_advance) = (this.first_index, this.must_advance.get());
        matches.next_object(if is_anchored { Mode::Match } else { Mode::Search })
    })?;
    let Some(found) = found else {
        this.string.set(Value::EMPTY);
        this.view.set(None);
        return subject.lend(|_| Ok(None));
    };
    this.offset.set(found.end.offset);
    this.index.set(found.end.index);
    this.must_advance.set(found.start.offset == found.end.offset);
    Ok(Some(found))
}

#[traced]
fn match_next(this: Gc<Scanner>) -> PyResult {
    Ok(or_none(advance(this, true)?))
}

#[traced]
fn search_next(this: Gc<Scanner>) -> PyResult {
    Ok(or_none(advance(this, false)?))
}

#[traced]
fn next_match(this: Gc<MatchIterator>) -> PyResult<Option<Value>> {
    let Some(scanner) = this.scanner.get() else { return Ok(None) };
    Ok(advance(scanner, false)?.map(Value::object))
}

/// Early versions of minipy pickled the iterator, as an instance of `_sre.Scanner` with these slots.
fn restore(this: Gc<MatchIterator>, state: Value) -> PyResult<()> {
    let slots = get_item(state, Value::int(1))?;
    let slot = |name| get_item(slots, new_str(name));
    if slot("_position")? != NONE {
        let (start, end) = (index(slot("_start")?)?, index(slot("_end")?)?);
        let string = slot("_string")?;
        let scanner = new_scanner(from_argument(slot("pattern")?)?, string, Some(start), Some(end))?;
        let position = index(slot("_position")?)?;
        let at = Subject::of(string)?.lend(|subject| Ok(subject.place(position)))?;
        scanner.offset.set(at.offset);
        scanner.index.set(at.index);
        scanner.must_advance.set(truth(slot("_mode")?)?);
        this.scanner.set(Some(scanner));
    }
    Ok(())
}

pub(crate) const SCANNER: TypeDef = TypeDef::new(
    "SRE_Scanner",
    &[
        method!("match()", traced match_next(this)),
        method!("search()", traced search_next(this)),
        getter!("pattern", |this: Gc<Scanner>| this.pattern),
    ],
)
.module("_sre");

/// It has the name of what CPython gives, which is `iter(scanner.search, None)`.
pub(crate) const MATCH_ITERATOR: TypeDef = TypeDef::new(
    "callable_iterator",
    &[next!(traced next_match(this)), method!("__setstate__(state, /)", restore)],
)
.blank(|_| Value::object(new!(MatchIterator { scanner: None })));
