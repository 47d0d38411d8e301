//! Where lines end, by the `newline` argument of a text stream.

use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::runtime::values::{NONE, new_str};
use tracewright::{Gc, Str, Traced, Value};

/// The bytes up to and with the first line feed, or all of them, but no more than `limit`.
#[inline]
pub(crate) fn first_line(data: &[u8], limit: usize) -> &[u8] {
    let data = &data[..limit.min(data.len())];
    memchr::memchr(b'\n', data).map_or(data, |end| &data[..=end])
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(crate) enum Newline {
    /// None: any ending is read as a line feed.
    Translated,
    /// The empty string: any ending is read as it is.
    Any,
    Feed,
    Return,
    Both,
}

impl Newline {
    pub fn of(argument: Option<Gc<Str>>) -> Option<Newline> {
        match argument.as_deref().map(Str::as_bytes) {
            None => Some(Newline::Translated),
            Some(b"") => Some(Newline::Any),
            Some(b"\n") => Some(Newline::Feed),
            Some(b"\r") => Some(Newline::Return),
            Some(b"\r\n") => Some(Newline::Both),
            Some(_) => None,
        }
    }

    pub fn argument(self) -> Value {
        match self {
            Newline::Translated => NONE,
            Newline::Any => new_str(""),
            Newline::Feed => new_str("\n"),
            Newline::Return => new_str("\r"),
            Newline::Both => new_str("\r\n"),
        }
    }

    pub fn is_universal(self) -> bool {
        matches!(self, Newline::Translated | Newline::Any)
    }

    /// The text with each line feed as it is to be written.
    #[inline]
    pub fn written(self, text: Gc<Str>) -> PyResult<Gc<Str>> {
        let ending: &[u8] = match self {
            Newline::Return => b"\r",
            Newline::Both => b"\r\n",
            _ => return Ok(text),
        };
        check_room(2 * text.len())?;
        Ok(Str::try_new(&text.as_bytes().split(|&byte| byte == b'\n').collect::<Vec<_>>().join(ending))?)
    }

    /// The length of the first whole line, in a text that has been through the decoder.
    #[inline]
    pub fn line_length<U: Unit>(self, text: &[U]) -> Option<usize> {
        let is_pair_at = |at: usize| text[at..].starts_with(&[b'\r'.into(), b'\n'.into()]);
        match self {
            Newline::Translated | Newline::Feed => U::find(text, b'\n', b'\n').map(|at| at + 1),
            Newline::Return => U::find(text, b'\r', b'\r').map(|at| at + 1),
            Newline::Any => U::find(text, b'\n', b'\r').map(|at| at + 1 + usize::from(is_pair_at(at))),
            Newline::Both => (0..text.len()).find(|&at| is_pair_at(at)).map(|at| at + 2),
        }
    }
}

/// A byte of UTF-8, or a code point.
pub(crate) trait Unit: Copy + PartialEq + From<u8> {
    /// Where the first of either ASCII character is.
    fn find(text: &[Self], one: u8, other: u8) -> Option<usize>;
}

impl Unit for u8 {
    #[inline]
    fn find(text: &[u8], one: u8, other: u8) -> Option<usize> {
        if one == other { memchr::memchr(one, text) } else { memchr::memchr2(one, other, text) }
    }
}

impl Unit for u32 {
    fn find(text: &[u32], one: u8, other: u8) -> Option<usize> {
        text.iter().position(|&code| code == one.into() || code == other.into())
    }
}
