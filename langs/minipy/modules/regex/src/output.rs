//! The result of a substitution as it grows, which has the type of the subject.

use std::ops::Range;

use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::type_name;
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::writing::push;
use tracewright::{Str, Value};

use crate::subject::Subject;

#[derive(Default)]
pub(crate) struct Output {
    is_str: bool,
    bytes: Vec<u8>,
    /// How many pieces it has, for a message.
    pieces: usize,
    /// Where the latest match ended, and how many there have been.
    last_end: usize,
    pub matches: usize,
}

impl Output {
    #[inline]
    pub fn new(subject: &Subject) -> Output {
        Output { is_str: subject.is_str, ..Output::default() }
    }

    #[inline]
    pub fn add_part(&mut self, subject: &Subject, range: Range<usize>) -> PyResult<()> {
        self.pieces += usize::from(!range.is_empty());
        subject.append(range, &mut self.bytes)
    }

    /// Adds the text between the latest match and a new one.
    #[inline]
    pub fn reach(&mut self, subject: &Subject, (start, end): (usize, usize)) -> PyResult<()> {
        if self.matches == 0 {
            // The result is usually about as long as the subject. If there is no such room, it may yet fit.
            _ = self.bytes.try_reserve(subject.size.saturating_add(16));
        }
        self.matches += 1;
        let gap = std::mem::replace(&mut self.last_end, end)..start;
        self.add_part(subject, gap)
    }

    #[inline]
    pub fn add(&mut self, piece: Value) -> PyResult<()> {
        let data = if self.is_str { plain(piece).downcast::<Str>() } else { bytes_of_buffer(piece)? };
        let data = data.ok_or_else(|| {
            let expected = if self.is_str { "str instance" } else { "a bytes-like object" };
            error!(
                TypeError,
                "sequence item {}: expected {expected}, {} found",
                self.pieces,
                type_name(piece)
            )
        })?;
        self.pieces += 1;
        push(&mut self.bytes, data.as_bytes())
    }

    pub fn finish(self) -> PyResult {
        let data = Str::try_new(&self.bytes)?;
        Ok(if self.is_str { Value::object(data) } else { bytes_of(data) })
    }

    /// The whole new text, and how many replacements it has.
    #[inline]
    pub fn finish_with_rest(mut self, subject: &Subject) -> PyResult<(Value, usize)> {
        let count = self.matches;
        if count == 0 {
            return Ok((subject.whole()?, 0));
        }
        self.add_part(subject, self.last_end..subject.size)?;
        Ok((self.finish()?, count))
    }
}
