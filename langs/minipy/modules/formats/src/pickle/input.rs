//! The bytes of a pickle that is being read. A file is left just after the pickle's end.

use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call0, call1};
use minipy_core::runtime::errors::{PyResult, unless_raised};
use tracewright::{Gc, Str, Value, intern};

use crate::pickle::refusal;

/// How much to ask `peek` for.
const PREFETCH: i64 = 1 << 17;
/// The most to ask `read` for before the file has shown that it has so much.
const FIRST_READ: usize = 1 << 20;

/// The methods of a file.
#[derive(Clone, Copy)]
pub(super) struct File {
    pub read: Value,
    pub read_line: Value,
    pub peek: Option<Value>,
}

pub(super) struct Input {
    data: Gc<Str>,
    at: usize,
    /// The data came from `peek`, so the file has yet to pass it.
    is_peeked: bool,
    file: Option<File>,
}

fn truncated() -> Gc<Exception> {
    refusal("UnpicklingError", "pickle data was truncated")
}

impl Input {
    pub fn new(data: Gc<Str>, file: Option<File>) -> Input {
        Input { data, at: 0, is_peeked: false, file }
    }

    fn rest(&self) -> &[u8] {
        &self.data.as_bytes()[self.at..]
    }

    /// Moves the file to the end of what has been used, if that was only peeked at.
    pub fn settle(&mut self) -> PyResult<()> {
        if let Some(file) = self.file.filter(|_| self.is_peeked) {
            call1(file.read, Value::int(self.at as i64))?;
            (self.data, self.at, self.is_peeked) = (intern(""), 0, false);
        }
        Ok(())
    }

    fn append(&mut self, more: Value) -> PyResult<usize> {
        let more = BytesLike::of(more)?.0;
        self.data =
            if self.rest().is_empty() { more } else { Str::try_new(self.rest())?.try_concat(more)? };
        self.at = 0;
        Ok(more.len())
    }

    /// Says whether so many bytes could be had.
    #[inline]
    pub fn has(&mut self, count: usize) -> PyResult<bool> {
        if count <= self.data.len() - self.at { Ok(true) } else { self.fetch(count) }
    }

    #[cold]
    fn fetch(&mut self, count: usize) -> PyResult<bool> {
        let Some(file) = self.file else { return Ok(false) };
        self.settle()?;
        if let Some(peek) = file.peek.filter(|_| self.rest().is_empty() && count < PREFETCH as usize)
            && let Some(ahead) = unless_raised(Exc::NotImplementedError, call1(peek, Value::int(PREFETCH)))?
            && let ahead = BytesLike::of(ahead)?
            && ahead.len() >= count
        {
            (self.data, self.at, self.is_peeked) = (ahead.0, 0, true);
        }
        while self.rest().len() < count {
            let wanted = (count - self.rest().len()).min(FIRST_READ.max(4 * self.rest().len()));
            if self.append(call1(file.read, Value::int(wanted as i64))?)? < wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    pub fn require(&mut self, count: usize) -> PyResult<()> {
        if self.has(count)? { Ok(()) } else { Err(truncated()) }
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        self.require(count)?;
        self.at += count;
        Ok(&self.data.as_bytes()[self.at - count..self.at])
    }

    /// An unsigned little-endian number.
    #[inline(always)]
    pub fn number(&mut self, size: usize) -> PyResult<usize> {
        Ok(self.take(size)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Data after its length, which takes `size` bytes.
    #[inline]
    pub fn counted(&mut self, size: usize) -> PyResult<&[u8]> {
        let count = self.number(size)?;
        if count > isize::MAX as usize {
            return Err(error!(
                OverflowError,
                "the data exceeds system's maximum size of {} bytes",
                isize::MAX
            ));
        }
        self.take(count)
    }

    /// A line without its end.
    pub fn line(&mut self) -> PyResult<&[u8]> {
        if let Some(file) = self.file.filter(|_| memchr::memchr(b'\n', self.rest()).is_none()) {
            self.settle()?;
            self.append(call0(file.read_line)?)?;
        }
        let length = memchr::memchr(b'\n', self.rest()).ok_or_else(truncated)?;
        Ok(&self.take(length + 1)?[..length])
    }
}
