//! The text that a pattern is matched against, which is read where it lies.

use std::ops::Range;

use minipy_core::buffers::cells::Cells;
use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::view::{MemoryView, export_view, view_of};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error_about};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::shared::SHORT;
use minipy_core::text::string::{ascii_character, empty_str};
use minipy_core::text::utf8;
use minipy_core::text::writing::push;
use tracewright::{Gc, Str, Traced, Value};

use crate::engine::{Paged, Program, Request, Workspace, find};

/// A position, both as the matcher has it and as the guest does.
#[derive(Clone, Copy, Traced)]
pub(crate) struct Place {
    pub offset: usize,
    pub index: usize,
}

impl Place {
    pub const START: Place = Place { offset: 0, index: 0 };

    #[inline(always)]
    pub fn narrow(offset: usize) -> Place {
        Place { offset, index: offset }
    }

    /// The place at an offset of UTF-8, by counting from the nearer of two that are known.
    #[inline]
    pub fn between(text: &[u8], offset: usize, a: Place, b: Place) -> Place {
        let near = if offset.abs_diff(a.offset) <= offset.abs_diff(b.offset) { a } else { b };
        let index = if offset >= near.offset {
            near.index + utf8::count(&text[near.offset..offset])
        } else {
            near.index - utf8::count(&text[offset..near.offset])
        };
        Place { offset, index }
    }
}

/// A part of a `str` or `bytes`, as one of the same type.
#[inline(always)]
pub(crate) fn slice_of(text: Gc<Str>, is_str: bool, range: Range<usize>) -> PyResult {
    let part = match text.as_bytes()[range] {
        [] => empty_str(),
        [byte @ ..0x80] => ascii_character(byte),
        ref part if part.len() == text.len() => text,
        ref part if part.len() <= SHORT => Str::new(part),
        ref part => Str::try_new(part)?,
    };
    Ok(if is_str { Value::object(part) } else { bytes_of(part) })
}

#[cold]
fn unreadable(string: Value) -> Gc<Exception> {
    type_error_about("expected string or bytes-like object, got '{}'", string)
}

#[derive(Clone, Copy)]
pub(crate) struct Subject {
    /// What the guest gave.
    pub string: Value,
    /// The view through which a buffer is read.
    pub view: Option<Gc<MemoryView>>,
    pub is_str: bool,
    /// Every character is one byte.
    pub is_narrow: bool,
    memory: Memory,
    /// Where it starts in its memory, and how many bytes it has.
    first: usize,
    pub size: usize,
}

impl Subject {
    #[inline(always)]
    pub fn of(string: Value) -> PyResult<Subject> {
        let whole = |memory: Memory, size: usize, is_str: bool, is_narrow: bool| {
            Ok(Subject { string, view: None, is_str, is_narrow, memory, first: 0, size })
        };
        if let Some(text) = plain(string).downcast::<Str>() {
            whole(Memory::Fixed(text), text.len(), true, text.len() == text.char_count())
        } else if let Some(memory) = Memory::of(string) {
            whole(memory, memory.len(), false, true)
        } else {
            Subject::through(string, view_of(string).ok().flatten())
        }
    }

    /// For a subject that is in use while guest code runs, which then cannot resize it.
    #[inline]
    pub fn held(string: Value) -> PyResult<Subject> {
        if plain(string).is::<Str>() || string.is::<Bytes>() {
            Subject::of(string)
        } else {
            Subject::through(string, export_view(string).ok().flatten())
        }
    }

    pub fn through(string: Value, view: Option<Gc<MemoryView>>) -> PyResult<Subject> {
        let view = view.ok_or_else(|| unreadable(string))?;
        if !view.is_contiguous() {
            return view.release().and(Err(unreadable(string)));
        }
        let (memory, first, size) = (view.memory()?, view.offset, view.byte_count());
        Ok(Subject { string, view: Some(view), is_str: false, is_narrow: true, memory, first, size })
    }

    /// Runs `body`, and then gives the buffer back.
    #[inline(always)]
    pub fn lend<T>(self, body: impl FnOnce(&Subject) -> PyResult<T>) -> PyResult<T> {
        let result = body(&self);
        self.view.map_or(Ok(()), |view| view.release()).and(result)
    }

    /// All its text, if that cannot change.
    #[inline(always)]
    pub fn fixed(&self) -> Option<Gc<Str>> {
        match self.memory {
            Memory::Fixed(text) if self.view.is_none() => Some(text),
            _ => None,
        }
    }

    /// Its text, if places in it must be counted.
    #[inline(always)]
    pub fn wide(&self) -> Option<Gc<Str>> {
        self.fixed().filter(|_| !self.is_narrow)
    }

    #[inline(always)]
    pub fn end(&self) -> Place {
        Place { offset: self.size, index: self.wide().map_or(self.size, |text| text.char_count()) }
    }

    /// The place of an index, which is moved inside if need be.
    #[inline(always)]
    pub fn place(&self, index: i64) -> Place {
        let index = (index.max(0) as usize).min(self.end().index);
        Place { offset: self.wide().map_or(index, |text| utf8::offset_of(text, index)), index }
    }

    /// The offsets of the first match that ends by `end`.
    #[inline(always)]
    pub fn find(
        &self,
        program: &Program,
        end: usize,
        request: Request,
        space: &mut Workspace,
    ) -> PyResult<Option<(usize, usize)>> {
        let extent = self.first..self.first + end;
        match self.memory {
            Memory::Fixed(text) => find(program, &text.as_bytes()[extent], request, space),
            Memory::Mutable(Cells::U8(buffer)) if extent.end <= buffer.len() => {
                find(program, &buffer.as_cells()[extent], request, space)
            }
            Memory::Mutable(Cells::Tail(buffer, skipped)) if skipped + extent.end <= buffer.len() => {
                find(program, &buffer.as_cells()[skipped..][extent], request, space)
            }
            memory => find_paged(program, memory, extent, request, space),
        }
    }

    /// Where a range is in the memory, but for any part that the memory has lost.
    fn extent(&self, range: Range<usize>) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|offset| self.memory.len().min(self.first + offset));
        start..end
    }

    /// A part, as a `str` or as `bytes`.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> PyResult {
        match self.fixed() {
            Some(text) => slice_of(text, self.is_str, range),
            None => self.copy(range),
        }
    }

    pub fn whole(&self) -> PyResult {
        if self.string.is::<Bytes>() { Ok(self.string) } else { self.slice(0..self.size) }
    }

    fn copy(&self, range: Range<usize>) -> PyResult {
        self.memory.to_str(self.extent(range)).map(bytes_of)
    }

    #[inline]
    pub fn append(&self, range: Range<usize>, out: &mut Vec<u8>) -> PyResult<()> {
        if let Some(text) = self.fixed() {
            return push(out, &text.as_bytes()[range]);
        }
        let (extent, old_length) = (self.extent(range), out.len());
        out.try_reserve(extent.len()).map_err(|_| memory_error())?;
        out.resize(old_length + extent.len(), 0);
        self.memory.read(extent.start, &mut out[old_length..]);
        self.memory.check(extent.end)
    }
}

#[inline(never)]
fn find_paged(
    program: &Program,
    memory: Memory,
    extent: Range<usize>,
    request: Request,
    space: &mut Workspace,
) -> PyResult<Option<(usize, usize)>> {
    let end = extent.end.min(memory.len());
    let found = find(program, &Paged::new(memory, extent), request, space)?;
    memory.check(end).and(Ok(found))
}
