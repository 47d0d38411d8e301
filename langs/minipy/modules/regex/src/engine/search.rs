//! Chooses the places at which to try a pattern.

use minipy_core::runtime::errors::PyResult;

use crate::engine::haystack::Haystack;
use crate::engine::matcher::{Matcher, Workspace};
use crate::engine::operation::Anchor;
use crate::engine::program::Program;
use crate::engine::required::Required;
use crate::engine::window::Window;

/// A search goes by the first byte alone until it has failed this often, or has little text left. Many patterns
/// never need more, and so never pay to prepare it.
const PATIENCE: usize = 2;
const LITTLE_TEXT: usize = 16;
/// A window is slower than a scan for first bytes, unless that stops in vain more than once in so many bytes.
const CROWDED: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Search,
    Match,
    FullMatch,
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// It is not beyond the text.
    pub start: usize,
    pub mode: Mode,
    /// An empty match at the start will not do.
    pub must_advance: bool,
    /// Every character is one byte.
    pub is_narrow: bool,
}

impl Program {
    #[inline(always)]
    pub(crate) fn cannot_start_with(&self, byte: u8) -> bool {
        self.gap.passes(byte)
    }
}

/// The offsets of the first match. Its groups are left in the workspace.
#[inline(never)]
pub(crate) fn find(
    program: &Program,
    text: impl Haystack,
    request: Request,
    space: &mut Workspace,
) -> PyResult<Option<(usize, usize)>> {
    let Request { start, mode, must_advance, is_narrow } = request;
    let is_anchored = mode != Mode::Search || program.anchor == Some(Anchor::Start);
    let Some(last_start) = text.len().checked_sub(program.min_length) else { return Ok(None) };
    if is_anchored && text.byte(start).is_some_and(|byte| program.cannot_start_with(byte)) {
        return Ok(None);
    }
    space.reset(program.registers)?;
    let least_end = if mode == Mode::FullMatch { text.len() } else { start + usize::from(must_advance) };
    let mut matcher = Matcher { program, text, is_narrow, least_end, hopeless_until: 0, space };
    let (mut at, mut leaps) = (start, Leaps { start, failures: 0, required_at: None });
    matcher.tick()?;
    loop {
        if !is_anchored {
            if leaps.failures >= PATIENCE && at + LITTLE_TEXT < text.len() {
                let Some(next) = leaps.next(program, text, at, is_narrow) else { return Ok(None) };
                at = next;
            }
            at = program.gap.pass(text, at, text.len());
        }
        if at > last_start {
            return Ok(None);
        } else if let Some(end) = matcher.attempt(at)? {
            return Ok(Some((at, end)));
        } else if is_anchored {
            return Ok(None);
        }
        if program.anchor == Some(Anchor::LineStart) {
            at = text.search(at..text.len(), 1, |bytes| memchr::memchr(b'\n', bytes)).unwrap_or(text.len());
        }
        at = matcher.hopeless_until.max(at + 1);
        leaps.failures += 1;
    }
}

/// What one search knows that lets it leap over text.
struct Leaps {
    start: usize,
    failures: usize,
    /// Where the required literal was last found.
    required_at: Option<usize>,
}

impl Leaps {
    /// An offset from `at` on, before which no match starts. `None` if there is no match at all.
    #[inline(never)]
    fn next(
        &mut self,
        program: &Program,
        text: impl Haystack,
        mut at: usize,
        is_narrow: bool,
    ) -> Option<usize> {
        let required = program.required.get_or_init(|| Required::of(program));
        if let Some(required) = required
            && self.required_at.is_none_or(|found| found < at)
        {
            let found = required.find(text, at)?;
            self.required_at = Some(found);
            at = required.earliest_start(text, at, found);
        }
        let is_near_literal = self.required_at.is_some_and(|found| found < at + LITTLE_TEXT);
        let is_rare_literal = required.as_ref().is_some_and(|required| required.is_rare);
        if !(is_near_literal && is_rare_literal)
            && self.failures * CROWDED > at - self.start
            && let Some(window) =
                program.windows[usize::from(is_narrow)].get_or_init(|| Window::of(program, is_narrow))
        {
            at = window.pass(text, at);
        }
        Some(at)
    }
}
