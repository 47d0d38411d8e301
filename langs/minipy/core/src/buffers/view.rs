//! `memoryview`. Its rows, the items of the first dimension, are evenly spaced, and each is contiguous.

use tracewright::{Frozen, Gc, Mut, Object, Str, Value, WeakList, intern, new};

use crate::buffers::access::Memory;
use crate::buffers::array::PackedArray;
use crate::buffers::cells::Cells;
use crate::buffers::scalar::Scalar;
use crate::containers::list::List;
use crate::containers::sequence::{subscript, wrap_index};
use crate::containers::slice::{Slice, Span};
use crate::error;
use crate::objects::builtin::Builtin;
use crate::objects::layout::{class_of, plain, versioned_of};
use crate::protocol::calls::{call_unbound, lookup_special};
use crate::runtime::errors::{PyResult, type_error, value_error};
use crate::runtime::family;
use crate::runtime::special::Special;
use crate::runtime::values::{NONE, present, singleton_tuple};
use crate::text::bytes::Bytes;

/// What CPython's `memoryview` asks of `__buffer__`: `BufferFlags.FULL_RO`.
const FULL_READ_ONLY: i64 = 0x11C;

#[derive(Object)]
#[object(family = family::MEMORY_VIEW)]
pub struct MemoryView {
    /// What `obj` gives, and the built-in value whose memory is shown. That is empty once released.
    pub object: Value,
    pub owner: Mut<Value>,
    /// The view that `object`'s own `__buffer__` gave, until `__release_buffer__` has had it.
    lent: Mut<Value>,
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
    /// See [`Shape::borrowers`].
    borrowers: Option<Gc<WeakList>>,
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
    /// Where each view is entered, if the memory was lent by an object that must know when all have gone.
    pub borrowers: Option<Gc<WeakList>>,
}

impl Shape {
    fn over(self, object: Value, owner: Value) -> Gc<MemoryView> {
        let view = new!(MemoryView {
            object: object,
            owner: owner,
            lent: Value::EMPTY,
            format: self.format,
            scalar: self.scalar,
            is_read_only: self.is_read_only,
            offset: self.offset,
            rows: self.rows,
            stride: self.stride,
            inner: self.inner,
            is_flat: self.inner.is_some_and(|inner| inner.is_empty()),
            borrowers: self.borrowers,
        });
        if let Some(borrowers) = self.borrowers {
            borrowers.push(Value::object(view));
        }
        view
    }
}

/// A new view of a value of a built-in type, or of a subclass as if that did not override `__buffer__`.
pub fn native_view(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
    let owner = plain(object);
    if let Some(view) = owner.downcast::<MemoryView>() {
        return view.reshaped(view.shape()).map(Some);
    }
    let Some(memory) = Memory::of(owner) else { return Ok(None) };
    let (code, scalar) =
        owner.downcast::<PackedArray>().map_or((b'B', Scalar::U8), |array| (array.code, array.scalar));
    let shape = Shape {
        format: intern([if code == b'u' { b'w' } else { code }]),
        scalar,
        is_read_only: owner.is::<Bytes>(),
        offset: 0,
        rows: memory.len() / scalar.size(),
        stride: scalar.size() as i64,
        inner: Some(Frozen::from_slice(&[])),
        borrowers: None,
    };
    Ok(Some(shape.over(object, owner)))
}

/// A new view of any bytes-like object.
pub fn view_of(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
    let class = class_of(object);
    let method = if class.is_builtin { None } else { present(class.versioned.find(intern("__buffer__"))) };
    let Some(method) = method.filter(|&method| !method.is::<Builtin>() && method != NONE) else {
        return native_view(object);
    };
    let lent = call_unbound(method, object, Value::int(FULL_READ_ONLY), Value::EMPTY)?;
    let source = lent
        .downcast::<MemoryView>()
        .ok_or_else(|| type_error("__buffer__ returned non-memoryview object"))?;
    source.memory()?;
    let view = source.shape().over(object, source.owner.get());
    view.lent.set(lent);
    Ok(Some(view))
}

impl MemoryView {
    pub fn shape(&self) -> Shape {
        let &MemoryView { format, scalar, is_read_only, offset, rows, stride, inner, borrowers, .. } = self;
        Shape { format, scalar, is_read_only, offset, rows, stride, inner, borrowers }
    }

    pub fn reshaped(&self, shape: Shape) -> PyResult<Gc<MemoryView>> {
        Ok(shape.over(self.live()?.object, self.owner.get()))
    }

    #[inline]
    pub fn live(&self) -> PyResult<&MemoryView> {
        if self.owner.get().is_empty() {
            return Err(value_error("operation forbidden on released memoryview object"));
        }
        Ok(self)
    }

    /// The storage, which is checked to hold every row.
    pub fn memory(&self) -> PyResult<Memory> {
        let memory = Memory::of(self.live()?.owner.get()).expect("an owner has memory");
        let last =
            self.rows.checked_sub(1).map(|last| self.offset.max(self.row_offset(last)) + self.row_size());
        if last.unwrap_or(self.offset) > memory.len() {
            return Err(error!(BufferError, "the object of this memoryview has shrunk"));
        }
        Ok(memory)
    }

    #[inline]
    pub fn cells(&self) -> PyResult<Cells> {
        match self.memory()? {
            Memory::Mutable(cells) if !self.is_read_only => Ok(cells),
            _ => Err(type_error("cannot modify read-only memory")),
        }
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

    pub fn row_size(&self) -> usize {
        self.inner.map_or(1, |inner| inner.iter().product()) * self.scalar.size()
    }

    pub fn row_offset(&self, row: usize) -> usize {
        (self.offset as i64 + row as i64 * self.stride) as usize
    }

    pub fn byte_count(&self) -> usize {
        self.rows * self.row_size()
    }

    pub fn is_contiguous(&self) -> bool {
        self.rows <= 1 || self.stride == self.row_size() as i64
    }

    pub fn is_fortran_contiguous(&self) -> bool {
        self.is_contiguous() && self.dimensions().iter().filter(|&&length| length > 1).count() <= 1
    }

    pub fn to_str(&self) -> PyResult<Gc<Str>> {
        let memory = self.memory()?;
        if let Memory::Fixed(data) = memory
            && self.is_contiguous()
            && data.len() == self.byte_count()
        {
            return Ok(data);
        }
        Ok(Str::try_build(self.byte_count(), |target| {
            if self.is_contiguous() {
                return memory.read(self.offset, target);
            }
            let rows = target.chunks_exact_mut(self.row_size());
            rows.enumerate().for_each(|(row, target)| memory.read(self.row_offset(row), target));
        })?)
    }

    /// Copies from `start` to the end of a contiguous view, as far as `target` goes.
    pub fn read(&self, start: usize, target: &mut [u8]) -> PyResult<()> {
        self.memory().map(|memory| memory.read(self.offset + start, target))
    }

    pub fn release(&self) -> PyResult<()> {
        let lent = self.lent.get();
        self.lent.set(Value::EMPTY);
        self.owner.set(Value::EMPTY);
        match present(lent).and(present(versioned_of(self.object).find(intern("__release_buffer__")))) {
            Some(method) => call_unbound(method, self.object, lent, Value::EMPTY).map(drop),
            None => Ok(()),
        }
    }

    pub fn item_at(&self, offset: usize) -> PyResult {
        let mut bits = [0; 8];
        self.memory()?.read(offset, &mut bits[..self.scalar.size()]);
        self.scalar.decode(u64::from_le_bytes(bits))
    }

    /// Where the item is that an index or a tuple of them names.
    pub fn locate(&self, key: Value) -> PyResult<usize> {
        let indices = plain(key).downcast().unwrap_or_else(|| singleton_tuple(key));
        let (dimensions, mut offset) = (self.live()?.dimensions(), self.offset as i64);
        if indices.iter().all(|index| index.is::<Slice>()) && !indices.is_empty() {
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

    pub fn slice(&self, span: Span) -> PyResult<Gc<MemoryView>> {
        let offset = if span.count == 0 { 0 } else { self.row_offset(span.start as usize) };
        let stride = self.stride.checked_mul(span.step).unwrap_or(self.stride);
        self.reshaped(Shape { offset, rows: span.count, stride, ..self.shape() })
    }

    fn nested(&self, offset: usize, dimensions: &[usize], strides: &[i64]) -> PyResult {
        let Some((&count, inner)) = dimensions.split_first() else { return self.item_at(offset) };
        let list = List::new();
        for nth in 0..count as i64 {
            list.push(self.nested((offset as i64 + nth * strides[0]) as usize, inner, &strides[1..])?);
        }
        Ok(Value::object(list))
    }

    pub fn to_list(&self) -> PyResult {
        self.live()?.nested(self.offset, &self.dimensions(), &self.strides())
    }

    /// The offset of every item, with the first index varying fastest.
    pub fn fortran_offsets(&self) -> Vec<i64> {
        let axes = self.dimensions().into_iter().zip(self.strides());
        axes.fold(vec![self.offset as i64], |offsets, (count, stride)| {
            (0..count as i64)
                .flat_map(|nth| offsets.iter().map(move |offset| offset + nth * stride))
                .collect()
        })
    }
}
