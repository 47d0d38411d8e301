//! The storage of `bytearray` and `array`: unsigned items of one width, which can also be seen as bytes.

use std::cell::Cell;
use std::ops::Range;

use tracewright::heap::Storable;
use tracewright::{Buffer, Gc, Str, Word};

use crate::containers::slice::Span;
use crate::error;
use crate::runtime::errors::{PyResult, memory_error};

/// Storage with no more spare items than this is never replaced by smaller.
const SLACK: usize = 1024;

/// Methods that may need more room give the storage to use from then on.
#[derive(Clone, Copy)]
pub enum Cells {
    U8(Gc<Buffer<u8>>),
    U16(Gc<Buffer<u16>>),
    U32(Gc<Buffer<u32>>),
    U64(Gc<Buffer<u64>>),
    /// The bytes from a position on: a `bytearray` whose front has been deleted.
    Tail(Gc<Buffer<u8>>, usize),
}

/// The items of a buffer from `start` on. That is zero for all but bytes.
#[derive(Clone, Copy)]
struct Run<T: Unit> {
    buffer: Gc<Buffer<T>>,
    start: usize,
}

trait Unit: Word + 'static {
    fn narrow(bits: u64) -> Self;
    fn wrap(buffer: Gc<Buffer<Self>>, start: usize) -> Cells;
    /// The run, if the cells have this width.
    fn run_of(cells: Cells) -> Option<Run<Self>>;
}

impl Unit for u8 {
    #[inline(always)]
    fn narrow(bits: u64) -> u8 {
        bits as u8
    }

    #[inline]
    fn wrap(buffer: Gc<Buffer<u8>>, start: usize) -> Cells {
        if start == 0 { Cells::U8(buffer) } else { Cells::Tail(buffer, start) }
    }

    #[inline]
    fn run_of(cells: Cells) -> Option<Run<u8>> {
        match cells {
            Cells::U8(buffer) => Some(Run { buffer, start: 0 }),
            Cells::Tail(buffer, start) => Some(Run { buffer, start }),
            _ => None,
        }
    }
}

macro_rules! wide_units {
    ($($variant:ident: $type:ty),*) => {$(
        impl Unit for $type {
            #[inline(always)]
            fn narrow(bits: u64) -> $type {
                bits as $type
            }

            fn wrap(buffer: Gc<Buffer<$type>>, _: usize) -> Cells {
                Cells::$variant(buffer)
            }

            fn run_of(cells: Cells) -> Option<Run<$type>> {
                if let Cells::$variant(buffer) = cells { Some(Run { buffer, start: 0 }) } else { None }
            }
        }
    )*};
}

wide_units!(U16: u16, U32: u32, U64: u64);

/// Evaluates `$body` with the run of items, whichever width they have.
macro_rules! with_run {
    ($cells:expr, |$run:ident| $body:expr) => {
        match $cells {
            Cells::U8(buffer) => with_run!(@ $run, buffer, 0, $body),
            Cells::U16(buffer) => with_run!(@ $run, buffer, 0, $body),
            Cells::U32(buffer) => with_run!(@ $run, buffer, 0, $body),
            Cells::U64(buffer) => with_run!(@ $run, buffer, 0, $body),
            Cells::Tail(buffer, start) => with_run!(@ $run, buffer, start, $body),
        }
    };
    (@ $run:ident, $buffer:expr, $start:expr, $body:expr) => {{
        let $run = Run { buffer: $buffer, start: $start };
        $body
    }};
}

fn zeroed<T: Unit>(count: usize) -> PyResult<Cells> {
    let buffer = Buffer::try_with_capacity(count)?;
    buffer.resize(count, T::narrow(0));
    Ok(T::wrap(buffer, 0))
}

impl<T: Unit> Run<T> {
    #[inline(always)]
    fn items(&self) -> &[Cell<T>] {
        self.buffer.as_cells().get(self.start..).unwrap_or_default()
    }

    /// Where the items are in the buffer.
    #[inline]
    fn extent(self) -> Range<usize> {
        self.start..self.buffer.len()
    }

    fn alike(self, cells: Cells) -> Run<T> {
        T::run_of(cells).expect("both sides have one width")
    }

    #[inline]
    fn read(self, offset: usize, target: &mut [u8]) {
        let (cells, size) = (self.items(), size_of::<T>());
        if size == 1 {
            let cells = &cells[offset..][..target.len()];
            return target.iter_mut().zip(cells).for_each(|(byte, cell)| *byte = cell.get().to_word() as u8);
        }
        if offset.is_multiple_of(size) && target.len().is_multiple_of(size) {
            let items = target.chunks_exact_mut(size).zip(&cells[offset / size..]);
            return items.for_each(|(bytes, cell)| {
                bytes.copy_from_slice(&cell.get().to_word().to_le_bytes()[..size])
            });
        }
        for (at, byte) in (offset..).zip(target) {
            *byte = (cells[at / size].get().to_word() >> (at % size * 8)) as u8;
        }
    }

    #[inline]
    fn write(self, offset: usize, source: &[u8]) {
        let (cells, size) = (self.items(), size_of::<T>());
        if offset.is_multiple_of(size) && source.len().is_multiple_of(size) {
            return source.chunks_exact(size).zip(&cells[offset / size..]).for_each(|(bytes, cell)| {
                let mut word = [0; 8];
                word[..size].copy_from_slice(bytes);
                cell.set(T::narrow(u64::from_le_bytes(word)));
            });
        }
        for (at, &byte) in (offset..).zip(source) {
            let (cell, shift) = (&cells[at / size], at % size * 8);
            cell.set(T::narrow(cell.get().to_word() & !(0xFF << shift) | u64::from(byte) << shift));
        }
    }

    fn copy_items(self, offset: usize, source: Cells, range: &Range<usize>) -> bool {
        let size = size_of::<T>();
        let is_aligned = (offset | range.start | range.end).is_multiple_of(size);
        let Some(source) = T::run_of(source).filter(|_| is_aligned) else { return false };
        let items = source.start + range.start / size..source.start + range.end / size;
        self.buffer.copy_from(self.start + offset / size, source.buffer, items);
        true
    }

    fn select(self, span: Span, capacity: usize) -> PyResult<Cells> {
        let selected = Buffer::try_with_capacity(capacity)?;
        if let Some(range) = span.contiguous() {
            selected.extend_from(self.buffer, self.start + range.start..self.start + range.end);
        } else {
            selected.resize(span.count, T::narrow(0));
            let items = self.items();
            selected
                .as_cells()
                .iter()
                .enumerate()
                .for_each(|(nth, cell)| cell.set(items[span.at(nth)].get()));
        }
        Ok(T::wrap(selected, 0))
    }

    fn splice(self, range: Range<usize>, source: Cells) -> PyResult<Cells> {
        let mut source = self.alike(source);
        let target = self.buffer.try_reserve(source.extent().len().saturating_sub(range.len()))?;
        if source.buffer == target {
            source = Run { buffer: Buffer::try_copy_of(target, source.extent())?, start: 0 };
        }
        target.splice(self.start + range.start..self.start + range.end, source.buffer, source.extent());
        Ok(T::wrap(target, self.start))
    }

    fn overwrite(self, span: Span, source: Cells) -> PyResult<()> {
        let is_itself = self.alike(source).buffer == self.buffer;
        let (source, cells) = (self.alike(if is_itself { source.try_copy()? } else { source }), self.items());
        source.items().iter().enumerate().for_each(|(nth, item)| cells[span.at(nth)].set(item.get()));
        Ok(())
    }

    fn repeat(self, times: usize) -> PyResult<Cells> {
        let length = self.extent().len().checked_mul(times).ok_or_else(memory_error)?;
        let repeated = Buffer::try_with_capacity(length)?;
        repeated.extend_from(self.buffer, if times == 0 { 0..0 } else { self.extent() });
        while repeated.len() < length {
            repeated.extend_from(repeated, 0..repeated.len().min(length - repeated.len()));
        }
        Ok(T::wrap(repeated, 0))
    }

    fn delete(self, span: Span) {
        let Some(last) = span.count.checked_sub(1) else { return };
        let (first, stride) = (self.start + span.at(0).min(span.at(last)), span.step.unsigned_abs() as usize);
        let buffer = self.buffer;
        for nth in if stride == 1 { last } else { 0 }..span.count {
            let deleted = first + nth * stride;
            let end = if nth == last { buffer.len() } else { deleted + stride };
            buffer.copy_from(deleted - nth, buffer, deleted + 1..end);
        }
        buffer.truncate(buffer.len() - span.count);
    }
}

impl Cells {
    pub fn zeroed(width: usize, count: usize) -> PyResult<Cells> {
        match width {
            1 => zeroed::<u8>(count),
            2 => zeroed::<u16>(count),
            4 => zeroed::<u32>(count),
            _ => zeroed::<u64>(count),
        }
    }

    /// The length of `bytes` is a multiple of `width`.
    pub fn from_bytes(width: usize, bytes: &[u8]) -> PyResult<Cells> {
        let cells = Cells::zeroed(width, bytes.len() / width)?;
        cells.write(0, bytes);
        Ok(cells)
    }

    #[inline]
    pub fn width(self) -> usize {
        match self {
            Cells::U8(_) | Cells::Tail(..) => 1,
            Cells::U16(_) => 2,
            Cells::U32(_) => 4,
            Cells::U64(_) => 8,
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        with_run!(self, |run| run.extent().len())
    }

    #[inline]
    pub fn byte_count(self) -> usize {
        self.len() * self.width()
    }

    /// Where the first item is.
    pub fn address(self) -> usize {
        with_run!(self, |run| run.items().as_ptr().addr())
    }

    #[inline]
    pub fn get(self, position: usize) -> Option<u64> {
        with_run!(self, |run| run.items().get(position).map(|cell| cell.get().to_word()))
    }

    #[inline]
    pub fn set(self, position: usize, bits: u64) -> bool {
        with_run!(self, |run| run.items().get(position).map(|cell| cell.set(Unit::narrow(bits))).is_some())
    }

    /// The offset counts bytes, and the range is inside.
    pub fn read(self, offset: usize, target: &mut [u8]) {
        with_run!(self, |run| run.read(offset, target))
    }

    pub fn write(self, offset: usize, source: &[u8]) {
        match u8::run_of(self) {
            Some(run) => run.buffer.copy_from(run.start + offset, source, 0..source.len()),
            None => with_run!(self, |run| run.write(offset, source)),
        }
    }

    /// Copies a range of bytes in one move, or gives `false` if it is not of whole items of one width.
    pub(super) fn copy_items(self, offset: usize, source: Cells, range: &Range<usize>) -> bool {
        with_run!(self, |run| run.copy_items(offset, source, range))
    }

    pub fn to_str(self) -> PyResult<Gc<Str>> {
        Ok(Str::try_build(self.byte_count(), |target| self.read(0, target))?)
    }

    pub fn select(self, span: Span) -> PyResult<Cells> {
        with_run!(self, |run| run.select(span, span.count))
    }

    /// A copy with room for `more` items after these.
    pub fn copy_with_room(self, more: usize) -> PyResult<Cells> {
        let whole = Span { start: 0, step: 1, count: self.len() };
        with_run!(self, |run| run.select(whole, whole.count.saturating_add(more)))
    }

    pub fn try_copy(self) -> PyResult<Cells> {
        self.copy_with_room(0)
    }

    /// Smaller storage with the same items, if most of this is unused and there is room for another.
    #[inline]
    pub fn trimmed(self) -> Cells {
        let is_sparse = with_run!(self, |run| run.buffer.capacity()) > 4 * self.len() + SLACK;
        if is_sparse { self.copy_with_room(self.len() / 2).unwrap_or(self) } else { self }
    }

    pub fn repeat(self, times: usize) -> PyResult<Cells> {
        with_run!(self, |run| run.repeat(times))
    }

    pub fn reverse(self) {
        with_run!(self, |run| run.buffer.reverse_range(run.extent()))
    }

    /// Truncates, or adds zeros.
    pub fn resize(self, length: usize) -> PyResult<Cells> {
        with_run!(self, |run| {
            let buffer = run.buffer.try_reserve(length.saturating_sub(self.len()))?;
            buffer.resize(run.start + length, 0);
            Ok(Unit::wrap(buffer, run.start).trimmed())
        })
    }

    /// Appends the items of `source`, which has the same width and may be this storage.
    pub fn extend(self, source: Cells) -> PyResult<Cells> {
        with_run!(self, |run| run.splice(self.len()..self.len(), source))
    }

    /// `position` is what `list.insert` takes.
    pub fn insert(self, position: i64, bits: u64) -> PyResult<Cells> {
        let length = self.len() as i64;
        let position = if position < 0 { (position + length).max(0) } else { position.min(length) };
        with_run!(self, |run| {
            let buffer = run.buffer.try_reserve(1)?;
            buffer.insert(run.start + position as usize, Unit::narrow(bits));
            Ok(Unit::wrap(buffer, run.start))
        })
    }

    /// Where the first item in `range` is that has these bits.
    pub fn position_of(self, bits: u64, range: Range<usize>) -> Option<usize> {
        with_run!(self, |run| {
            let items = run.items().get(range.start..range.end.min(self.len()))?;
            items.iter().position(|cell| cell.get().to_word() == bits).map(|offset| range.start + offset)
        })
    }

    pub fn delete(self, span: Span) -> Cells {
        with_run!(self, |run| run.delete(span));
        self.trimmed()
    }

    /// Assigns to a slice. Unlike a list's, an extended one is deleted by an empty source.
    pub fn assign(self, span: Span, source: Cells, kind: &str) -> PyResult<Cells> {
        let (given, wanted) = (source.len(), span.count);
        match span.contiguous() {
            Some(range) => with_run!(self, |run| run.splice(range, source)).map(Cells::trimmed),
            None if given == 0 => Ok(self.delete(span)),
            None if given == wanted => with_run!(self, |run| run.overwrite(span, source)).and(Ok(self)),
            None => Err(error!(
                ValueError,
                "attempt to assign {kind} of size {given} to extended slice of size {wanted}"
            )),
        }
    }
}

/// Whether assigning `given` items to a slice changes the length, rather than keeping it or failing.
pub fn assignment_resizes(span: Span, given: usize) -> bool {
    given != span.count && (span.step == 1 || given == 0)
}
