//! The bytes of a pickle that is being written, and their division into frames.

use minipy_core::protocol::calls::call1;
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Str, Value};

use crate::pickle::opcode as op;

/// A frame ends at the first opcode after this many bytes. Data this long goes between frames.
const FRAME_TARGET: usize = 64 * 1024;
/// A shorter frame is written without its header.
const LEAST_FRAME: usize = 4;
const FRAME_HEADER: usize = 9;

pub(super) struct Output {
    bytes: Vec<u8>,
    /// Where the header of the open frame is.
    frame: Option<usize>,
    /// The file's method, unless the pickle is to be returned.
    write: Option<Value>,
}

impl Output {
    pub fn new(protocol: u8, write: Option<Value>) -> PyResult<Output> {
        let mut output = Output { bytes: Vec::with_capacity(256), frame: None, write };
        if protocol >= 2 {
            output.bytes.extend([op::PROTO, protocol]);
        }
        if protocol >= 4 {
            output.open_frame()?;
        }
        Ok(output)
    }

    fn open_frame(&mut self) -> PyResult<()> {
        self.frame = Some(self.bytes.len());
        self.raw(&[op::FRAME; FRAME_HEADER])
    }

    /// Says whether one was open.
    fn close_frame(&mut self) -> bool {
        let Some(header) = self.frame.take() else { return false };
        match self.bytes.len() - header - FRAME_HEADER {
            ..LEAST_FRAME => _ = self.bytes.drain(header..header + FRAME_HEADER),
            length => self.bytes[header + 1..][..8].copy_from_slice(&length.to_le_bytes()),
        }
        true
    }

    fn flush(&mut self) -> PyResult<()> {
        if let Some(write) = self.write {
            call1(write, bytes_of(Str::try_new(&self.bytes)?))?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// Called before each object.
    #[inline]
    pub fn boundary(&mut self) -> PyResult<()> {
        if self.frame.is_some_and(|header| self.bytes.len() - header - FRAME_HEADER >= FRAME_TARGET) {
            return self.next_frame();
        }
        Ok(())
    }

    #[cold]
    fn next_frame(&mut self) -> PyResult<()> {
        self.close_frame();
        self.flush()?;
        self.open_frame()
    }

    #[inline(always)]
    pub fn code(&mut self, code: u8) -> PyResult<()> {
        self.raw(&[code])
    }

    /// An opcode, and the low `size` bytes of a number.
    #[inline(always)]
    pub fn number(&mut self, code: u8, number: u64, size: usize) -> PyResult<()> {
        let mut all = [code; 9];
        all[1..].copy_from_slice(&number.to_le_bytes());
        self.raw(&all)?;
        self.bytes.truncate(self.bytes.len() - 8 + size);
        Ok(())
    }

    #[inline(always)]
    pub fn raw(&mut self, bytes: &[u8]) -> PyResult<()> {
        if self.bytes.capacity() - self.bytes.len() < bytes.len() {
            self.grow(bytes.len())?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    #[cold]
    fn grow(&mut self, count: usize) -> PyResult<()> {
        self.bytes.try_reserve(count).map_err(|_| memory_error())
    }

    pub fn line(&mut self, code: u8, text: &[u8]) -> PyResult<()> {
        self.code(code)?;
        self.raw(text)?;
        self.raw(b"\n")
    }

    /// An opcode, the data's length in `size` bytes, and the data.
    #[inline]
    pub fn counted(&mut self, code: u8, size: usize, data: &[u8]) -> PyResult<()> {
        let was_framed = data.len() >= FRAME_TARGET && self.close_frame();
        self.number(code, data.len() as u64, size)?;
        match self.write.filter(|_| data.len() >= FRAME_TARGET) {
            // Long data goes to the file by itself, which saves a copy.
            Some(write) => {
                self.flush().and_then(|()| call1(write, bytes_of(Str::try_new(data)?))).map(drop)?
            }
            None => self.raw(data)?,
        }
        if was_framed { self.open_frame() } else { Ok(()) }
    }

    /// The pickle, of which nothing is left if it went to a file.
    pub fn finish(mut self) -> PyResult {
        self.code(op::STOP)?;
        self.close_frame();
        self.flush()?;
        Ok(bytes_of(Str::try_new(&self.bytes)?))
    }
}
