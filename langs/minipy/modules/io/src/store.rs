//! The bytes that a buffered stream holds, and how they move to and from its raw stream.
//!
//! At most one of the two directions has bytes waiting: a write first gives back what was read ahead, and a read
//! first sends what is pending. Any call of the raw stream may fail, or run a signal's handler that raises. So the
//! store is brought up to date after each, and no byte is lost or sent twice.

use std::cell::RefCell;

use minipy_core::objects::exception::{Exception, exception_class, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::new_str;
use rustix::io::Errno;
use tracewright::{Gc, Str, Value};

use crate::lines;
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::raw::Raw;
use crate::stream::{NO_LIMIT, append};

/// The most that a raw stream is asked for at once while little has come, whatever the program wants.
const LEAST_WINDOW: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Store {
    capacity: usize,
    /// What has been read from the raw stream. The program has had the first `taken` bytes.
    ahead: Vec<u8>,
    taken: usize,
    /// Where `ahead` ends in the raw stream, if that is known. It lets a short seek stay within the buffer.
    end: Option<i64>,
    /// What has been written, and not yet sent.
    pending: Vec<u8>,
}

fn would_block(written: usize) -> Gc<Exception> {
    let code = Value::int(Errno::AGAIN.raw_os_error().into());
    let arguments = [code, new_str("write could not complete without blocking"), Value::int(written as i64)];
    call(Value::object(exception_class(Exc::BlockingIOError)), &arguments)
        .and_then(to_exception)
        .unwrap_or_else(|error| error)
}

/// Sends from the front of `data` until no more than `keep` bytes are left. Gives `false` if it would block first.
fn send(raw: Raw, data: &mut &[u8], keep: usize) -> PyResult<bool> {
    // A stream that takes little at a time is not handed a copy of all the rest each time.
    let mut window = data.len();
    while data.len() > keep {
        let Some(count) = raw.write(&data[..window.min(data.len())])? else { return Ok(false) };
        (*data, window) = (&data[count..], (2 * count).max(DEFAULT_BUFFER_SIZE));
        if data.len() > keep {
            // A signal may be why it stopped short, and the next call could block for ever.
            check_interrupt()?;
        }
    }
    Ok(true)
}

impl Store {
    /// Memory is taken only as it is needed.
    pub fn new(capacity: usize) -> Store {
        Store { capacity, ..Store::default() }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.ahead[self.taken..]
    }

    /// Up to `limit` of the unread bytes.
    #[inline]
    pub fn take(&mut self, limit: usize) -> PyResult<Gc<Str>> {
        let data = Str::try_new(&self.unread()[..limit.min(self.unread().len())])?;
        self.taken += data.len();
        if self.ahead.len() > self.capacity.saturating_mul(2) && self.unread().len() <= self.capacity {
            self.drop_taken();
            self.ahead.shrink_to(self.capacity);
        }
        Ok(data)
    }

    fn drop_taken(&mut self) {
        self.ahead.drain(..self.taken);
        self.taken = 0;
    }

    fn drop_ahead(&mut self) {
        self.ahead.clear();
        (self.taken, self.end) = (0, None);
    }

    /// Adds one read of up to `limit` bytes to the unread ones.
    pub fn fetch(&mut self, raw: Raw, limit: usize) -> PyResult<Option<usize>> {
        self.flush(raw)?;
        self.drop_taken();
        let (window, end) = (self.ahead.len().max(self.capacity).max(LEAST_WINDOW), self.end.take());
        let count = raw.read_onto(&mut self.ahead, limit.min(window))?;
        self.end = end.and_then(|end| end.checked_add(count.unwrap_or(0) as i64));
        Ok(count)
    }

    /// Gives `size` bytes unless the stream ends first, or `None` if it would block before giving any.
    pub fn read(&mut self, raw: Raw, size: usize) -> PyResult<Option<Gc<Str>>> {
        while let Some(missing @ 1..) = size.checked_sub(self.unread().len()) {
            let whole_blocks = missing - missing % self.capacity;
            match self.fetch(raw, whole_blocks.max(self.capacity))? {
                None if self.unread().is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => {}
            }
        }
        self.take(size).map(Some)
    }

    pub fn read_rest(&mut self, raw: Raw) -> PyResult<Option<Gc<Str>>> {
        self.flush(raw)?;
        self.drop_taken();
        self.end = None;
        let has_ended = raw.read_rest_onto(&mut self.ahead)?;
        if has_ended || !self.ahead.is_empty() { self.take(NO_LIMIT).map(Some) } else { Ok(None) }
    }

    pub fn read_line(&mut self, raw: Raw, limit: usize) -> PyResult<Gc<Str>> {
        let mut searched = 0;
        loop {
            searched += lines::first_line(&self.unread()[searched..], limit - searched).len();
            let is_whole = searched == limit || self.unread()[..searched].ends_with(b"\n");
            if is_whole || self.fetch(raw, self.capacity)?.unwrap_or(0) == 0 {
                return self.take(searched);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ahead.is_empty() && self.pending.is_empty()
    }

    /// Whether a write of this size needs no call of the raw stream.
    #[inline]
    pub fn has_room_for(&self, size: usize) -> bool {
        self.ahead.is_empty() && self.pending.len() + size <= self.capacity
    }

    #[inline]
    pub fn keep(&mut self, data: &[u8]) -> PyResult<()> {
        self.end = None;
        append(&mut self.pending, data)
    }

    /// Takes all of `data`, or raises a `BlockingIOError` that says how much it took.
    pub fn write(&mut self, raw: Raw, data: &[u8]) -> PyResult<()> {
        self.rewind(raw)?;
        let mut rest = data;
        if !self.has_room_for(data.len()) && self.send_pending(raw)? {
            send(raw, &mut rest, self.capacity)?;
        }
        let (kept, refused) = rest.split_at(rest.len().min(self.capacity.saturating_sub(self.pending.len())));
        self.keep(kept)?;
        if refused.is_empty() { Ok(()) } else { Err(would_block(data.len() - refused.len())) }
    }

    /// Moves all of `data` here, even beyond the capacity. Nothing has been read ahead.
    pub fn absorb(&mut self, data: &RefCell<Vec<u8>>) -> PyResult<()> {
        let mut data = data.borrow_mut();
        if self.pending.is_empty() && self.pending.capacity() < data.len() {
            std::mem::swap(&mut self.pending, &mut data);
        }
        self.keep(&data)?;
        data.clear();
        data.shrink_to(DEFAULT_BUFFER_SIZE);
        Ok(())
    }

    fn send_pending(&mut self, raw: Raw) -> PyResult<bool> {
        let mut rest = &self.pending[..];
        let outcome = send(raw, &mut rest, 0);
        self.pending.drain(..self.pending.len() - rest.len());
        self.pending.shrink_to(self.capacity.saturating_mul(2));
        outcome
    }

    pub fn flush(&mut self, raw: Raw) -> PyResult<()> {
        if self.pending.is_empty() || self.send_pending(raw)? { Ok(()) } else { Err(would_block(0)) }
    }

    /// Puts the raw stream where the program thinks that it is, and forgets what was read ahead.
    pub fn rewind(&mut self, raw: Raw) -> PyResult<()> {
        if !self.unread().is_empty() {
            raw.seek(-(self.unread().len() as i64), 1)?;
        }
        self.drop_ahead();
        Ok(())
    }

    /// How far the program's position is past that of the raw stream.
    pub fn lead(&self) -> i64 {
        self.pending.len() as i64 - self.unread().len() as i64
    }

    pub fn seek(&mut self, raw: Raw, offset: i64, whence: i64) -> PyResult<i64> {
        if whence <= 1 && !self.unread().is_empty() {
            let end = self.end.map_or_else(|| raw.tell(), Ok)?;
            self.end = Some(end);
            let start = end - self.ahead.len() as i64;
            let target = if whence == 0 { offset } else { offset.saturating_add(end + self.lead()) };
            if (start.max(0)..=end).contains(&target) {
                self.taken = (target - start) as usize;
                return Ok(target);
            }
        }
        self.flush(raw)?;
        let position =
            raw.seek(if whence == 1 { offset.saturating_add(self.lead()) } else { offset }, whence)?;
        self.drop_ahead();
        Ok(position)
    }
}
