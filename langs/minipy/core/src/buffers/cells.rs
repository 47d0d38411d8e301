//! The storage of `bytearray` and `array`: unsigned items of one width, which can also be seen as bytes.

use std::ops::Range;

use tracewright::heap::Storable;
use tracewright::{Buffer, Gc, Str, Word};

use crate::containers::slice::Span;
use crate::error;
use crate::runtime::errors::{PyResult, memory_error};

/// Methods that may need more room give the storage to use from then on.
#[derive(Clone, Copy)]
pub enum Cells {
    U8(Gc<Buffer<u8>>),
    U16(Gc<Buffer<u16>>),
    U32(Gc<Buffer<u32>>),
    U64(Gc<Buffer<u64>>),
}

trait Unit: Word + 'static {
    fn narrow(bits: u64) -> Self;
    fn wrap(buffer: Gc<Buffer<Self>>) -> Cells;
    fn unwrap(cells: Cells) -> Gc<Buffer<Self>>;
}

macro_rules! units {
    ($($variant:ident: $type:ty),*) => {$(
        impl Unit for $type {
            #[inline(always)]
            fn narrow(bits: u64) -> $type {
                bits as $type
            }

            fn wrap(buffer: Gc<Buffer<$type>>) -> Cells {
                Cells::$variant(buffer)
            }

            fn unwrap(cells: Cells) -> Gc<Buffer<$type>> {
                let Cells::$variant(buffer) = cells else { unreachable!("both sides have one width") };
                buffer
            }
        }
    )*};
}

units!(U8: u8, U16: u16, U32: u32, U64: u64);

/// Evaluates `$body` with the buffer, whichever width it has.
macro_rules! with_cells {
    ($cells:expr, |$buffer:ident| $body:expr) => {
        match $cells {
            Cells::U8($buffer) => $body,
            Cells::U16($buffer) => $body,
            Cells::U32($buffer) => $body,
            Cells::U64($buffer) => $body,
        }
    };
}

fn zeroed<T: Unit>(count: usize) -> PyResult<Cells> {
    let buffer = Buffer::try_with_capacity(count)?;
    buffer.resize(count, T::narrow(0));
    Ok(T::wrap(buffer))
}

fn read<T: Unit>(buffer: &Buffer<T>, offset: usize, target: &mut [u8]) {
    let (cells, size) = (buffer.as_cells(), size_of::<T>());
    if size == 1 {
        return target
            .iter_mut()
            .zip(&cells[offset..])
            .for_each(|(byte, cell)| *byte = cell.get().to_word() as u8);
    }
    if offset.is_multiple_of(size) && target.len().is_multiple_of(size) {
        let items = target.chunks_exact_mut(size).zip(&cells[offset / size..]);
        return items
            .for_each(|(bytes, cell)| bytes.copy_from_slice(&cell.get().to_word().to_le_bytes()[..size]));
    }
    for (at, byte) in (offset..).zip(target) {
        *byte = (cells[at / size].get().to_word() >> (at % size * 8)) as u8;
    }
}

fn write<T: Unit>(buffer: &Buffer<T>, offset: usize, source: &[u8]) {
    let (cells, size) = (buffer.as_cells(), size_of::<T>());
    if size == 1 {
        return source
            .iter()
            .zip(&cells[offset..])
            .for_each(|(&byte, cell)| cell.set(T::narrow(byte.into())));
    }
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

fn splice<T: Unit>(buffer: &Buffer<T>, range: Range<usize>, source: Cells) -> PyResult<Cells> {
    let source = T::unwrap(source);
    let target = buffer.try_reserve(source.len().saturating_sub(range.len()))?;
    target.splice(range, source, 0..source.len());
    Ok(T::wrap(target))
}

fn overwrite<T: Unit>(buffer: Gc<Buffer<T>>, span: Span, source: Cells) {
    let source = T::unwrap(source);
    let source = if source == buffer { source.strided(0, 1, source.len()) } else { source };
    let cells = buffer.as_cells();
    source.as_cells().iter().enumerate().for_each(|(nth, item)| cells[span.at(nth)].set(item.get()));
}

fn repeat<T: Unit>(buffer: Gc<Buffer<T>>, times: usize) -> PyResult<Cells> {
    let length = buffer.len().checked_mul(times).ok_or_else(memory_error)?;
    let repeated = Buffer::try_with_capacity(length)?;
    repeated.extend_from(buffer, 0..buffer.len().min(length));
    while repeated.len() < length {
        repeated.extend_from(repeated, 0..repeated.len().min(length - repeated.len()));
    }
    Ok(T::wrap(repeated))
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

    pub fn width(self) -> usize {
        match self {
            Cells::U8(_) => 1,
            Cells::U16(_) => 2,
            Cells::U32(_) => 4,
            Cells::U64(_) => 8,
        }
    }

    pub fn len(self) -> usize {
        with_cells!(self, |buffer| buffer.len())
    }

    pub fn byte_count(self) -> usize {
        self.len() * self.width()
    }

    #[inline]
    pub fn get(self, position: usize) -> Option<u64> {
        with_cells!(self, |buffer| buffer.get(position).map(Storable::to_word))
    }

    #[inline]
    pub fn set(self, position: usize, bits: u64) -> bool {
        with_cells!(self, |buffer| buffer.set(position, Unit::narrow(bits)))
    }

    /// The offset counts bytes, and the range is inside.
    pub fn read(self, offset: usize, target: &mut [u8]) {
        with_cells!(self, |buffer| read(&buffer, offset, target))
    }

    pub fn write(self, offset: usize, source: &[u8]) {
        with_cells!(self, |buffer| write(&buffer, offset, source))
    }

    pub fn to_str(self) -> PyResult<Gc<Str>> {
        Ok(Str::try_build(self.byte_count(), |target| self.read(0, target))?)
    }

    pub fn select(self, span: Span) -> Cells {
        let start = if span.count == 0 { 0 } else { span.start as usize };
        with_cells!(self, |buffer| Unit::wrap(buffer.strided(start, span.step as isize, span.count)))
    }

    pub fn copy(self) -> Cells {
        self.select(Span { start: 0, step: 1, count: self.len() })
    }

    pub fn repeat(self, times: usize) -> PyResult<Cells> {
        with_cells!(self, |buffer| repeat(buffer, times))
    }

    pub fn reverse(self) {
        with_cells!(self, |buffer| buffer.reverse())
    }

    /// Appends the items of `source`, which has the same width and may be this storage.
    pub fn extend(self, source: Cells) -> PyResult<Cells> {
        with_cells!(self, |buffer| splice(&buffer, buffer.len()..buffer.len(), source))
    }

    /// `position` is what `list.insert` takes.
    pub fn insert(self, position: i64, bits: u64) -> PyResult<Cells> {
        let length = self.len() as i64;
        let position = if position < 0 { (position + length).max(0) } else { position.min(length) };
        with_cells!(self, |buffer| {
            let buffer = buffer.try_reserve(1)?;
            buffer.insert(position as usize, Unit::narrow(bits));
            Ok(Unit::wrap(buffer))
        })
    }

    pub fn remove(self, position: usize) -> Option<u64> {
        with_cells!(self, |buffer| buffer.remove(position).map(Storable::to_word))
    }

    pub fn delete(self, span: Span) {
        let Some(last) = span.count.checked_sub(1) else { return };
        let (first, stride) = (span.at(0).min(span.at(last)), span.step.unsigned_abs() as usize);
        with_cells!(self, |buffer| {
            for nth in if stride == 1 { last } else { 0 }..span.count {
                let deleted = first + nth * stride;
                let end = if nth == last { buffer.len() } else { deleted + stride };
                buffer.copy_from(deleted - nth, buffer, deleted + 1..end);
            }
            buffer.truncate(buffer.len() - span.count);
        })
    }

    /// Assigns to a slice. Unlike a list's, an extended one is deleted by an empty source.
    pub fn assign(self, span: Span, source: Cells, kind: &str) -> PyResult<Cells> {
        let (given, wanted) = (source.len(), span.count);
        match span.contiguous() {
            Some(range) => return with_cells!(self, |buffer| splice(&buffer, range, source)),
            None if given == 0 => self.delete(span),
            None if given == wanted => with_cells!(self, |buffer| overwrite(buffer, span, source)),
            None => {
                return Err(error!(
                    ValueError,
                    "attempt to assign {kind} of size {given} to extended slice of size {wanted}"
                ));
            }
        }
        Ok(self)
    }
}
