//! The matcher: a backtracking interpreter over bytes or UTF-8, which knows nothing of Python's objects.
//!
//! | Stage | File | When |
//! |---|---|---|
//! | The library's code becomes a `Draft` of operations, which checks it | `translate` | In `re.compile`, and again for the next stage |
//! | Tables of bytes are added, which makes a [`Program`] | `flow`, `program`, `loops` | At the first match |
//! | Ways to leap over text are added | `required`, `window` | Once a search has failed in several places |
//!
//! Positions are offsets of bytes throughout. In UTF-8 no table lets anything start at a byte that continues a
//! character, so the matcher may move by bytes and still stop only between characters.

mod byte_set;
mod class;
mod code;
mod flow;
mod haystack;
mod loops;
mod matcher;
mod operation;
mod program;
mod required;
mod runs;
mod search;
mod translate;
mod window;

pub(crate) use class::{Fold, upper};
pub(crate) use haystack::Paged;
pub(crate) use matcher::Workspace;
pub(crate) use program::Program;
pub(crate) use search::{Mode, Request, find};
pub(crate) use translate::translate;
