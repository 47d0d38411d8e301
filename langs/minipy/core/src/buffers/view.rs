//! `memoryview`. Its rows, the items of the first dimension, are evenly spaced, and each is contiguous.

use std::ops::Range;

use tracewright::{Frozen, Gc, Mut, Object, Str, Value, intern, new};

use crate::buffers::array::PackedArray;
use crate::buffers::export::{Export, release_hook};
use crate::buffers::mapped::MappedFile;
use crate::buffers::memory::Memory;
use crate::buffers::raw::RawMemory;
use crate::buffers::scalar::Scalar;
use crate::containers::list::{List, check_room_for};
use crate::containers::sequence::{subscript, wrap_index};
use crate::containers::slice::{Slice, Span};
use crate::error;
use crate::objects::builtin::Builtin;
use crate::objects::layout::{class_of, plain};
use crate::protocol::calls::{call_unbound, lookup_special};
use crate::runtime::errors::{PyResult, type_error, value_error};
use crate::runtime::family;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::special::Special;
use crate::runtime::values::{NONE, present, singleton_tuple};
use crate::text::bytearray::ByteArray;
use crate::text::string::ascii_character;

/// What CPython's `memoryview` asks of `__buffer__`: `BufferFlags.FULL_RO`.
const FULL_READ_ONLY: i64 = 0x11C;

#[derive(Object)]
#[object(family = family::MEMORY_VIEW)]
pub struct MemoryView {
    /// What `obj` gives, and the built-in value whose memory is shown. That is empty once released.
    pub object: Value,
    pub owner: Mut<Value>,
    /// Where it is counted, unless it is released, of immutable memory, or only for a built-in's own use.
    export: Mut<Option<Gc<Export>>>,
    /// Empty until it is known.
    pub hash: Mut<Value>,
    pub format: Gc<Str>,
    pub scalar: Scalar,
    pub is_read_only: bool,
    /// Where the first row starts, how many there are, and the bytes from each to the next.
    pub offset: usize,
    pub rows: usize,
    pub stride: i64,
    /// The other dimensions. A view of no dimensions has `None`, and one row.
    pub inner: Option<Gc<Frozen<usize>>>,
    pub is_flat: bool,
}

/// What differs between the views of one object.
#[derive(Clone, Copy)]
pub struct Shape {
    pub format: Gc<Str>,
    pub scalar: Scalar,
    pub is_read_only: bool,
    pub offset: usize,
    pub rows: usize,
    pub stride: i64,
    pub inner: Option<Gc<Frozen<usize>>>,
}

impl Shape {
    #[inline]
    fn over(self, object: Value, owner: Value, export: Option<Gc<Export>>) -> Gc<MemoryView> {
        if let Some(export) = export {
            export.views.set(export.views.get() + 1);
        }
        new!(MemoryView {
            object: object,
            owner: owner,
            export: export,
            hash: Value::EMPTY,
            format: self.format,
            scalar: self.scalar,
            is_read_only: self.is_read_only,
            offset: self.offset,
            rows: self.rows,
            stride: self.stride,
            inner: self.inner,
            is_flat: self.inner.is_some_and(|inner| inner.is_empty()),
        })
    }

    pub fn over_raw(self, memory: Gc<RawMemory>) -> Gc<MemoryView> {
        self.over(memory.owner, Value::object(memory), None)
    }

    /// All the memory of a value of exactly a built-in type.
    fn of(owner: Value) -> PyResult<Option<Shape>> {
        owner.downcast::<MappedFile>().map(|file| file.check_open()).transpose()?;
        let Some(memory) = Memory::of(owner) else { return Ok(None) };
        let (code, scalar) =
            owner.downcast::<PackedArray>().map_or((b'B', Scalar::U8), |array| (array.code, array.scalar));
        Ok(Some(Shape {
            format: ascii_character(if code == b'u' { b'w' } else { code }),
            scalar,
            is_read_only: match memory {
                Memory::Fixed(_) => true,
                Memory::Mutable(_) | Memory::Raw(_) => false,
                Memory::Mapped(file) => file.is_read_only,
            },
            offset: 0,
            rows: memory.len() / scalar.size(),
            stride: scalar.size() as i64,
            inner: Some(Frozen::from_slice(&[])),
        }))
    }
}

/// `None` for an owner that cannot change its size.
fn export_of(owner: Value) -> Option<Gc<Export>> {
    if let Some(array) = owner.downcast::<ByteArray>() {
        Some(Export::of(&array.export))
    } else if let Some(array) = owner.downcast::<PackedArray>() {
        Some(Export::of(&array.export))
    } else {
        owner.downcast::<MappedFile>().map(|file| Export::of(&file.export))
    }
}

/// A new view of a value of a built-in type, or of a subclass as if that did not override `__buffer__`.
pub fn native_view(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
    let owner = plain(object);
    if let Some(view) = owner.downcast::<MemoryView>() {
        return Ok(Some(view.live()?.shape().over(view.object, view.owner.get(), None)));
    }
    Ok(Shape::of(owner)?.map(|shape| shape.over(object, owner, None)))
}

/// A new view of any bytes-like object, for a built-in's own use. It does not stop a change of size.
pub fn view_of(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
    view_with_flags(object, FULL_READ_ONLY)
}

/// A new view that keeps its object from changing size until it is released or dropped, as `memoryview(object)` does.
pub fn export_view(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
    export_with_flags(object, FULL_READ_ONLY)
}

pub fn export_with_flags(object: Value, flags: i64) -> PyResult<Option<Gc<MemoryView>>> {
    match object.downcast::<MemoryView>() {
        Some(view) => view.reshaped(view.shape()).map(Some),
        None => Ok(view_with_flags(object, flags)?.map(|view| view.counted())),
    }
}

fn view_with_flags(object: Value, flags: i64) -> PyResult<Option<Gc<MemoryView>>> {
    let class = class_of(object);
    if class.is_builtin
        && let Some(view) = native_view(object)?
    {
        return Ok(Some(view));
    }
    let Some(method) = present(class.versioned.find(intern("__buffer__"))).filter(|&method| method != NONE)
    else {
        return Ok(None);
    };
    let own = if method.is::<Builtin>() { native_view(object)? } else { None };
    let lent = match own {
        Some(_) if release_hook(object).is_none() => return Ok(own),
        Some(view) => view.counted(),
        None => call_unbound(method, object, Value::int(flags), Value::EMPTY)?
            .downcast::<MemoryView>()
            .ok_or_else(|| type_error("__buffer__ returned non-memoryview object"))?,
    };
    // A built-in type with no memory of its own only passes on a view of another object's.
    if class.is_builtin {
        return Ok(Some(lent));
    }
    lent.memory()?;
    Ok(Some(lent.shape().over(object, lent.owner.get(), Some(Export::of_loan(object, lent)))))
}

impl MemoryView {
    #[inline]
    pub fn shape(&self) -> Shape {
        let &MemoryView { format, scalar, is_read_only, offset, rows, stride, inner, .. } = self;
        Shape { format, scalar, is_read_only, offset, rows, stride, inner }
    }

    /// Another view of the same memory, which is counted if this one is.
    #[inline]
    pub fn reshaped(&self, shape: Shape) -> PyResult<Gc<MemoryView>> {
        Ok(shape.over(self.live()?.object, self.owner.get(), self.export.get()))
    }

    /// The same memory, with another object as its `obj`. It is counted.
    pub fn lent_by(&self, object: Value) -> Gc<MemoryView> {
        self.shape().over(object, self.owner.get(), export_of(self.owner.get()))
    }

    /// Makes this view keep its object from changing size.
    pub fn counted(&self) -> Gc<MemoryView> {
        if self.export.get().is_none()
            && let Some(export) = export_of(self.owner.get())
        {
            export.views.set(export.views.get() + 1);
            self.export.set(Some(export));
        }
        Gc::of(self)
    }

    #[inline]
    pub fn live(&self) -> PyResult<&MemoryView> {
        if self.owner.get().is_empty() {
            return Err(value_error("operation forbidden on released memoryview object"));
        }
        Ok(self)
    }

    /// The offset just past its last byte.
    #[inline]
    fn end(&self) -> usize {
        self.rows
            .checked_sub(1)
            .map_or(self.offset, |last| self.offset.max(self.row_offset(last)) + self.row_size())
    }

    /// The storage, which is checked to hold every row.
    #[inline]
    pub fn memory(&self) -> PyResult<Memory> {
        let memory = Memory::of(self.live()?.owner.get()).filter(|memory| self.end() <= memory.len());
        memory.ok_or_else(|| error!(BufferError, "the object of this memoryview has shrunk"))
    }

    /// The same, if it may be written to.
    #[inline]
    pub fn writable(&self) -> PyResult<Memory> {
        let memory = self.memory()?;
        if self.is_read_only { Err(type_error("cannot modify read-only memory")) } else { Ok(memory) }
    }

    /// Where a contiguous view is in its [`memory`](Self::memory).
    #[inline]
    pub fn extent(&self) -> Range<usize> {
        self.offset..self.offset + self.byte_count()
    }

    #[inline]
    pub fn dimensions(&self) -> Vec<usize> {
        self.inner.iter().flat_map(|inner| std::iter::once(self.rows).chain(inner.iter())).collect()
    }

    pub fn strides(&self) -> Vec<i64> {
        let dimensions = self.dimensions();
        let within =
            |nth: usize| (dimensions[nth + 1..].iter().product::<usize>() * self.scalar.size()) as i64;
        (0..dimensions.len()).map(|nth| if nth == 0 { self.stride } else { within(nth) }).collect()
    }

    #[inline]
    pub fn row_size(&self) -> usize {
        self.inner.map_or(1, |inner| inner.iter().product()) * self.scalar.size()
    }

    #[inline]
    pub fn row_offset(&self, row: usize) -> usize {
        (self.offset as i64 + row as i64 * self.stride) as usize
    }

    #[inline]
    pub fn byte_count(&self) -> usize {
        self.rows * self.row_size()
    }

    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.rows <= 1 || self.stride == self.row_size() as i64
    }

    pub fn is_fortran_contiguous(&self) -> bool {
        self.is_contiguous() && self.dimensions().iter().filter(|&&length| length > 1).count() <= 1
    }

    pub fn to_str(&self) -> PyResult<Gc<Str>> {
        let memory = self.memory()?;
        if self.is_contiguous() {
            return memory.to_str(self.extent());
        }
        self.gather(self.row_size(), (0..self.rows).map(|row| self.row_offset(row)))
    }

    /// All its bytes, read in pieces of `size` from these offsets.
    pub fn gather(&self, size: usize, offsets: impl Iterator<Item = usize>) -> PyResult<Gc<Str>> {
        let memory = self.memory()?;
        let data = Str::try_build(self.byte_count(), |target| {
            target.chunks_exact_mut(size).zip(offsets).for_each(|(piece, offset)| memory.read(offset, piece));
        })?;
        memory.check(self.end()).and(Ok(data))
    }

    /// Copies from `start` to the end of a contiguous view, as far as `target` goes.
    pub fn read(&self, start: usize, target: &mut [u8]) -> PyResult<()> {
        self.read_at(self.offset + start, target)
    }

    #[inline]
    fn read_at(&self, offset: usize, target: &mut [u8]) -> PyResult<()> {
        let memory = self.memory()?;
        memory.read(offset, target);
        memory.check(offset + target.len())
    }

    /// The offset is within the memory, and not the view.
    #[inline]
    pub fn write_at(&self, offset: usize, source: &[u8]) -> PyResult<()> {
        let memory = self.writable()?;
        memory.write(offset, source);
        memory.check(offset + source.len())
    }

    /// It never fails: what a `__release_buffer__` raises is only reported.
    pub fn release(&self) -> PyResult<()> {
        self.let_go();
        Ok(())
    }

    pub(super) fn let_go(&self) {
        let export = self.export.get();
        self.export.set(None);
        self.owner.set(Value::EMPTY);
        if let Some(export) = export {
            export.drop_view();
        }
    }

    pub fn item_at(&self, offset: usize) -> PyResult {
        let mut bits = [0; 8];
        self.read_at(offset, &mut bits[..self.scalar.size()])?;
        self.scalar.decode(u64::from_le_bytes(bits))
    }

    /// Where the item is that an index or a tuple of them names.
    pub fn locate(&self, key: Value) -> PyResult<usize> {
        let indices = plain(key).downcast().unwrap_or_else(|| singleton_tuple(key));
        let (dimensions, mut offset) = (self.live()?.dimensions(), self.offset as i64);
        if self.inner.is_none() && !indices.is_empty() {
            return Err(type_error("invalid indexing of 0-dim memory"));
        } else if indices.iter().all(|index| index.is::<Slice>()) && !indices.is_empty() {
            return Err(error!(NotImplementedError, "multi-dimensional slicing is not implemented"));
        } else if indices.iter().any(|index| lookup_special(index, Special::Index).is_none()) {
            return Err(type_error("memoryview: invalid slice key"));
        } else if indices.len() < dimensions.len() {
            return Err(error!(NotImplementedError, "multi-dimensional sub-views are not implemented"));
        } else if indices.len() > dimensions.len() {
            let (rank, given) = (dimensions.len(), indices.len());
            return Err(error!(TypeError, "cannot index {rank}-dimension view with {given}-element tuple"));
        }
        for (nth, stride) in self.strides().into_iter().enumerate() {
            let position = subscript(indices.get(nth))?.and_then(|index| wrap_index(index, dimensions[nth]));
            let outside = || error!(IndexError, "index out of bounds on dimension {}", nth + 1);
            offset += position.ok_or_else(outside)? as i64 * stride;
        }
        Ok(offset as usize)
    }

    #[inline]
    pub fn slice(&self, span: Span) -> PyResult<Gc<MemoryView>> {
        let offset = if span.count == 0 { 0 } else { self.row_offset(span.start as usize) };
        let stride = self.stride.checked_mul(span.step).unwrap_or(self.stride);
        self.reshaped(Shape { offset, rows: span.count, stride, ..self.shape() })
    }

    fn nested(&self, offset: usize, dimensions: &[usize], strides: &[i64]) -> PyResult {
        let Some((&count, inner)) = dimensions.split_first() else { return self.item_at(offset) };
        check_room_for(count)?;
        let list = List::new();
        for nth in 0..count as i64 {
            list.try_push(self.nested((offset as i64 + nth * strides[0]) as usize, inner, &strides[1..])?)?;
            check_interrupt()?;
        }
        Ok(Value::object(list))
    }

    pub fn to_list(&self) -> PyResult {
        self.live()?.nested(self.offset, &self.dimensions(), &self.strides())
    }

    /// The offset of every item, with the first index varying fastest.
    pub fn fortran_offsets(&self) -> impl Iterator<Item = usize> + use<> {
        let axes: Vec<_> = self.dimensions().into_iter().zip(self.strides()).collect();
        let first = self.offset as i64;
        (0..self.byte_count() / self.scalar.size()).map(move |nth| {
            let step = |(offset, rest): (i64, usize), &(count, stride): &(usize, i64)| {
                (offset + (rest % count) as i64 * stride, rest / count)
            };
            axes.iter().fold((first, nth), step).0 as usize
        })
    }
}
