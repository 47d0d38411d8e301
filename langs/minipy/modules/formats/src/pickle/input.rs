//! The bytes of a pickle, or of marshalled data, that is being read. A file is left just after their end.

use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call0, call1};
use minipy_core::runtime::errors::{PyResult, unless_raised};
use minipy_core::text::string::empty_str;
use tracewright::{Gc, Str, Value};

use crate::pickle::unpickling_error;

/// How much to ask `peek` for.
const PREFETCH: i64 = 1 << 17;
/// The most to ask `read` for before the file has shown that it has so much.
const FIRST_READ: usize = 1 << 20;

/// The methods of a file.
#[derive(Clone, Copy)]
pub(crate) struct File {
    pub read: Value,
    pub read_line: Value,
    pub peek: Option<Value>,
}

pub(crate) struct Input {
    data: Gc<Str>,
    at: usize,
    /// How far reading may go with no more checks: to the end of the frame if there is one, and else of the data.
    end: usize,
    is_framed: bool,
    /// The data came from `peek`, so the file has yet to pass it.
    is_peeked: bool,
    file: Option<File>,
}

fn truncated() -> Gc<Exception> {
    unpickling_error("pickle data was truncated")
}

impl Input {
    pub fn new(data: Gc<Str>, file: Option<File>) -> Input {
        Input { data, at: 0, end: data.len(), is_framed: false, is_peeked: false, file }
    }

    fn rest(&self) -> &[u8] {
        &self.data.as_bytes()[self.at..self.end]
    }

    /// Moves the file to the end of what has been used, if that was only peeked at.
    pub fn settle(&mut self) -> PyResult<()> {
        if let Some(file) = self.file.filter(|_| self.is_peeked) {
            call1(file.read, Value::int(self.at as i64))?;
            self.replace(empty_str(), false);
        }
        Ok(())
    }

    fn replace(&mut self, data: Gc<Str>, is_peeked: bool) {
        (self.data, self.at, self.end, self.is_peeked) = (data, 0, data.len(), is_peeked);
    }

    fn append(&mut self, more: Value) -> PyResult<usize> {
        let more = BytesLike::of(more)?.0;
        let data = if self.rest().is_empty() { more } else { Str::try_new(self.rest())?.try_concat(more)? };
        self.replace(data, false);
        Ok(more.len())
    }

    /// Passes the end of a frame, which no opcode or argument may straddle.
    fn leave_frame(&mut self) -> PyResult<()> {
        if self.is_framed && self.at < self.end {
            return Err(unpickling_error("pickle exhausted before end of frame"));
        }
        (self.is_framed, self.end) = (false, self.data.len());
        Ok(())
    }

    /// Reads the argument of `FRAME`, and the frame.
    pub fn open_frame(&mut self) -> PyResult<()> {
        let length = self.length::<8>()?;
        if self.is_framed && self.at < self.end {
            return Err(unpickling_error("beginning of a new frame before end of current frame"));
        }
        self.leave_frame()?;
        self.require(length)?;
        (self.is_framed, self.end) = (true, self.at + length);
        Ok(())
    }

    /// Says whether so many bytes could be had.
    #[inline(always)]
    pub fn has(&mut self, count: usize) -> PyResult<bool> {
        if count <= self.end - self.at { Ok(true) } else { self.fetch(count) }
    }

    #[cold]
    fn fetch(&mut self, count: usize) -> PyResult<bool> {
        self.leave_frame()?;
        let is_here = count <= self.rest().len();
        let Some(file) = self.file.filter(|_| !is_here) else { return Ok(is_here) };
        self.settle()?;
        if let Some(peek) = file.peek.filter(|_| self.rest().is_empty() && count < PREFETCH as usize)
            && let Some(ahead) = unless_raised(Exc::NotImplementedError, call1(peek, Value::int(PREFETCH)))?
            && let ahead = BytesLike::of(ahead)?
            && ahead.len() >= count
        {
            self.replace(ahead.0, true);
        }
        while self.rest().len() < count {
            let wanted = (count - self.rest().len()).min(FIRST_READ.max(4 * self.rest().len()));
            match self.append(call1(file.read, Value::int(wanted as i64))?)? {
                count if count < wanted => return Ok(false),
                count if count > wanted => {
                    return Err(error!(
                        ValueError,
                        "read() returned too much data: {wanted} bytes requested, {count} returned"
                    ));
                }
                _ => {}
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn require(&mut self, count: usize) -> PyResult<()> {
        if self.has(count)? { Ok(()) } else { Err(truncated()) }
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        self.require(count)?;
        self.at += count;
        Ok(&self.data.as_bytes()[self.at - count..self.at])
    }

    #[inline(always)]
    pub fn opcode(&mut self) -> PyResult<u8> {
        if !self.has(1)? {
            return Err(error!(EOFError, "Ran out of input"));
        }
        self.at += 1;
        Ok(self.data.byte(self.at - 1))
    }

    /// An unsigned little-endian number.
    #[inline(always)]
    pub fn number<const SIZE: usize>(&mut self) -> PyResult<usize> {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(self.take(SIZE)?);
        Ok(usize::from_le_bytes(word))
    }

    #[inline(always)]
    fn length<const SIZE: usize>(&mut self) -> PyResult<usize> {
        let count = self.number::<SIZE>()?;
        if count > isize::MAX as usize {
            return Err(error!(
                OverflowError,
                "the data exceeds system's maximum size of {} bytes",
                isize::MAX
            ));
        }
        Ok(count)
    }

    /// Data after its length.
    #[inline(always)]
    pub fn counted<const SIZE: usize>(&mut self) -> PyResult<&[u8]> {
        let count = self.length::<SIZE>()?;
        self.take(count)
    }

    /// Data after a length of four bytes, which has a sign.
    pub fn signed_counted(&mut self, opcode: &str) -> PyResult<&[u8]> {
        let count = usize::try_from(self.number::<4>()? as i32);
        self.take(count.map_err(|_| unpickling_error(format!("{opcode} pickle has negative byte count")))?)
    }

    /// A line without its end.
    pub fn line(&mut self) -> PyResult<&[u8]> {
        let find_end = |input: &Input| memchr::memchr(b'\n', input.rest());
        let mut length = find_end(self);
        if length.is_none() {
            self.leave_frame()?;
            if let Some(file) = self.file.filter(|_| find_end(self).is_none()) {
                self.settle()?;
                self.append(call0(file.read_line)?)?;
            }
            length = find_end(self);
        }
        let length = length.ok_or_else(truncated)?;
        Ok(&self.take(length + 1)?[..length])
    }

    /// A line that must not be empty.
    pub fn filled_line(&mut self) -> PyResult<&[u8]> {
        Some(self.line()?).filter(|line| !line.is_empty()).ok_or_else(truncated)
    }
}
