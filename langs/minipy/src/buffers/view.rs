//! `memoryview`. Its rows, the items of the first dimension, are evenly spaced, and each is contiguous.

use super::access::Memory;
use super::array::PackedArray;
use super::scalar::Scalar;
use super::{BytesLike, Cells};
use crate::containers::{List, Slice, Span, subscript, to_tuple, wrap_index};
use crate::prelude::*;
use crate::text::{self, ByteArray, Bytes};

/// What CPython's `memoryview` asks of `__buffer__`: `BufferFlags.FULL_RO`.
const FULL_READ_ONLY: i64 = 0x11C;
const WRITABLE: i64 = 1;
const MAX_DIMENSIONS: usize = 64;

#[derive(Object)]
#[object(family = family::MEMORY_VIEW)]
pub(crate) struct MemoryView {
    /// What `obj` gives, and the built-in value whose memory is shown. That is empty once released.
    object: Value,
    owner: Mut<Value>,
    /// The view that `object`'s own `__buffer__` gave, until `__release_buffer__` has had it.
    lent: Mut<Value>,
    format: Gc<Str>,
    scalar: Scalar,
    pub(super) is_read_only: bool,
    /// Where the first row starts, how many there are, and the bytes from each to the next.
    pub(super) offset: usize,
    rows: usize,
    stride: i64,
    /// The other dimensions. A view of no dimensions has `None`, and one row.
    inner: Option<Gc<Frozen<usize>>>,
    is_flat: bool,
    /// See [`Shape::borrowers`].
    borrowers: Option<Gc<WeakList>>,
}

/// What differs between the views of one object.
#[derive(Clone, Copy)]
struct Shape {
    format: Gc<Str>,
    scalar: Scalar,
    is_read_only: bool,
    offset: usize,
    rows: usize,
    stride: i64,
    inner: Option<Gc<Frozen<usize>>>,
    /// Where each view is entered, if the memory was lent by an object that must know when all have gone.
    borrowers: Option<Gc<WeakList>>,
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
fn native_view(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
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
pub(super) fn view_of(object: Value) -> PyResult<Option<Gc<MemoryView>>> {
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

fn construct(object: Value) -> PyResult<Gc<MemoryView>> {
    view_of(object)?
        .ok_or_else(|| type_error_about("memoryview: a bytes-like object is required, not '{}'", object))
}

/// `memoryview(object)`
pub(crate) fn view_of_bytes(object: Value) -> PyResult {
    construct(object).map(Value::object)
}

/// A view of the array that is entered in `borrowers`, as is each view that is made from it.
pub(crate) fn lend(array: Gc<ByteArray>, borrowers: Gc<WeakList>) -> PyResult {
    let view = construct(Value::object(array))?;
    view.reshaped(Shape { borrowers: Some(borrowers), ..view.shape() }).map(Value::object)
}

fn unreleased(borrowers: Gc<WeakList>) -> impl Iterator<Item = Value> {
    borrowers.iter().filter(|view| view.downcast::<MemoryView>().is_some_and(|view| view.live().is_ok()))
}

#[inline(never)]
pub(crate) fn has_unreleased(borrowers: Gc<WeakList>) -> bool {
    unreleased(borrowers).next().is_some()
}

/// Collects the views that the program has dropped. They are resources only for as long as this takes.
pub(crate) fn release_dropped_views(borrowers: Gc<WeakList>) {
    #[inline(never)]
    fn enter(borrowers: Gc<WeakList>) {
        unreleased(borrowers).for_each(|view| heap::Resource::open(view, resources::kind::VIEW, 0));
    }
    enter(borrowers);
    for effort in [heap::Effort::Early, heap::Effort::Urgent] {
        if has_unreleased(borrowers) {
            release_dropped(heap::Resources::of(&[resources::kind::VIEW]), effort);
        }
    }
    borrowers.iter().for_each(heap::Resource::close);
}

fn export(this: Value, flags: i64) -> PyResult<Gc<MemoryView>> {
    let view = native_view(this)?.expect("the receiver has a buffer");
    if view.is_read_only && flags & WRITABLE != 0 {
        return Err(error!(BufferError, "Object is not writable."));
    }
    Ok(view)
}

pub(crate) const EXPORT: Member = method!("__buffer__(flags, /)", export);
pub(crate) const RELEASE: Member =
    method!("__release_buffer__(buffer, /)", |_: Value, view: Gc<MemoryView>| view.release());

impl MemoryView {
    fn shape(&self) -> Shape {
        let &MemoryView { format, scalar, is_read_only, offset, rows, stride, inner, borrowers, .. } = self;
        Shape { format, scalar, is_read_only, offset, rows, stride, inner, borrowers }
    }

    fn reshaped(&self, shape: Shape) -> PyResult<Gc<MemoryView>> {
        Ok(shape.over(self.live()?.object, self.owner.get()))
    }

    fn live(&self) -> PyResult<&MemoryView> {
        if self.owner.get().is_empty() {
            return Err(value_error("operation forbidden on released memoryview object"));
        }
        Ok(self)
    }

    /// The storage, which is checked to hold every row.
    fn memory(&self) -> PyResult<Memory> {
        let memory = Memory::of(self.live()?.owner.get()).expect("an owner has memory");
        let last =
            self.rows.checked_sub(1).map(|last| self.offset.max(self.row_offset(last)) + self.row_size());
        if last.unwrap_or(self.offset) > memory.len() {
            return Err(error!(BufferError, "the object of this memoryview has shrunk"));
        }
        Ok(memory)
    }

    pub(super) fn cells(&self) -> PyResult<Cells> {
        match self.memory()? {
            Memory::Mutable(cells) if !self.is_read_only => Ok(cells),
            _ => Err(type_error("cannot modify read-only memory")),
        }
    }

    fn dimensions(&self) -> Vec<usize> {
        self.inner.iter().flat_map(|inner| std::iter::once(self.rows).chain(inner.iter())).collect()
    }

    fn strides(&self) -> Vec<i64> {
        let dimensions = self.dimensions();
        let within =
            |nth: usize| (dimensions[nth + 1..].iter().product::<usize>() * self.scalar.size()) as i64;
        (0..dimensions.len()).map(|nth| if nth == 0 { self.stride } else { within(nth) }).collect()
    }

    fn row_size(&self) -> usize {
        self.inner.map_or(1, |inner| inner.iter().product()) * self.scalar.size()
    }

    fn row_offset(&self, row: usize) -> usize {
        (self.offset as i64 + row as i64 * self.stride) as usize
    }

    pub(super) fn byte_count(&self) -> usize {
        self.rows * self.row_size()
    }

    pub(super) fn is_contiguous(&self) -> bool {
        self.rows <= 1 || self.stride == self.row_size() as i64
    }

    fn is_fortran_contiguous(&self) -> bool {
        self.is_contiguous() && self.dimensions().iter().filter(|&&length| length > 1).count() <= 1
    }

    pub(super) fn to_str(&self) -> PyResult<Gc<Str>> {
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
    pub(super) fn read(&self, start: usize, target: &mut [u8]) -> PyResult<()> {
        self.memory().map(|memory| memory.read(self.offset + start, target))
    }

    pub(super) fn release(&self) -> PyResult<()> {
        let lent = self.lent.get();
        self.lent.set(Value::EMPTY);
        self.owner.set(Value::EMPTY);
        match present(lent).and(present(versioned_of(self.object).find(intern("__release_buffer__")))) {
            Some(method) => call_unbound(method, self.object, lent, Value::EMPTY).map(drop),
            None => Ok(()),
        }
    }

    fn item_at(&self, offset: usize) -> PyResult {
        let mut bits = [0; 8];
        self.memory()?.read(offset, &mut bits[..self.scalar.size()]);
        self.scalar.decode(u64::from_le_bytes(bits))
    }

    /// Where the item is that an index or a tuple of them names.
    fn locate(&self, key: Value) -> PyResult<usize> {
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

    fn slice(&self, span: Span) -> PyResult<Gc<MemoryView>> {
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

    fn to_list(&self) -> PyResult {
        self.live()?.nested(self.offset, &self.dimensions(), &self.strides())
    }

    /// The offset of every item, with the first index varying fastest.
    fn fortran_offsets(&self) -> Vec<i64> {
        let axes = self.dimensions().into_iter().zip(self.strides());
        axes.fold(vec![self.offset as i64], |offsets, (count, stride)| {
            (0..count as i64)
                .flat_map(|nth| offsets.iter().map(move |offset| offset + nth * stride))
                .collect()
        })
    }
}

/// Where an unsigned byte of a one-dimensional view is.
#[traced]
#[inline]
fn byte_offset(view: Gc<MemoryView>, key: Value) -> Option<usize> {
    if !view.is_flat || view.scalar != Scalar::U8 {
        return None;
    }
    let position = wrap_index(key.as_int()?, view.rows)? as i64;
    Some(view.offset.wrapping_add(position.wrapping_mul(view.stride) as usize))
}

#[traced]
fn item(view: Gc<MemoryView>, key: Value) -> PyResult {
    if let Some(offset) = byte_offset(view, key) {
        if let Some(bytes) = view.owner.get().downcast::<Bytes>() {
            return Ok(Value::int(bytes.data.byte(offset) as i64));
        }
        if let Some(array) = view.owner.get().downcast::<ByteArray>()
            && let Some(byte) = array.items.get().get(offset)
        {
            return Ok(Value::int(byte as i64));
        }
    }
    item_in_general(view, key)
}

#[opaque]
fn item_in_general(view: Gc<MemoryView>, key: Value) -> PyResult {
    match (key.as_int().and_then(|index| wrap_index(index, view.rows)), key.downcast::<Slice>()) {
        (Some(row), _) if view.is_flat => view.item_at(view.row_offset(row)),
        (_, Some(slice)) if view.inner.is_some() => Ok(Value::object(view.slice(slice.span(view.rows)?)?)),
        _ if key == ELLIPSIS && view.inner.is_none() => Ok(Value::object(view)),
        _ => view.item_at(view.locate(key)?),
    }
}

#[traced]
fn assign(view: Gc<MemoryView>, key: Value, value: Value) -> PyResult<()> {
    if !view.is_read_only
        && let Some(offset) = byte_offset(view, key)
        && let Some(array) = view.owner.get().downcast::<ByteArray>()
        && let Some(bits) = Scalar::U8.encode_quickly(value)
        && array.items.get().set(offset, bits as u8)
    {
        return Ok(());
    }
    assign_in_general(view, key, value)
}

#[opaque]
fn assign_in_general(view: Gc<MemoryView>, key: Value, value: Value) -> PyResult<()> {
    view.cells()?;
    if let Some(slice) = key.downcast::<Slice>().filter(|_| view.is_flat) {
        return copy_rows(view.slice(slice.span(view.rows)?)?, value);
    }
    let offset = view.locate(key)?;
    let bits = unless_raised(Exc::TypeError, view.scalar.encode(value))?
        .ok_or_else(|| error!(TypeError, "memoryview: invalid type for format '{}'", view.format))?
        .ok_or_else(|| error!(ValueError, "memoryview: invalid value for format '{}'", view.format))?;
    view.cells()?.write(offset, &bits.to_le_bytes()[..view.scalar.size()]);
    Ok(())
}

fn copy_rows(target: Gc<MemoryView>, value: Value) -> PyResult<()> {
    let source = view_of(value)?
        .ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", value))?;
    if !source.is_flat || source.rows != target.rows || source.scalar != target.scalar {
        return Err(value_error("memoryview assignment: lvalue and rvalue have different structures"));
    }
    let (data, cells) = (source.to_str()?, target.cells()?);
    let size = if target.is_contiguous() { data.len().max(1) } else { target.row_size() };
    data.as_bytes()
        .chunks(size)
        .enumerate()
        .for_each(|(row, bytes)| cells.write(target.row_offset(row), bytes));
    source.release()
}

fn delete(view: Gc<MemoryView>, _key: Value) -> PyResult<()> {
    view.cells().and(Err(type_error("cannot delete memory")))
}

#[traced]
fn row_count(view: Gc<MemoryView>) -> PyResult<usize> {
    if view.is_flat && !view.owner.get().is_empty() { Ok(view.rows) } else { row_count_in_general(view) }
}

#[opaque(writes())]
fn row_count_in_general(view: Gc<MemoryView>) -> PyResult<usize> {
    view.live()?.inner.map(|_| view.rows).ok_or_else(|| type_error("0-dim memory has no length"))
}

fn cast(view: Gc<MemoryView>, format: Gc<Str>, shape: Option<Value>) -> PyResult<Gc<MemoryView>> {
    if !view.live()?.is_contiguous() {
        return Err(type_error("memoryview: casts are restricted to C-contiguous views"));
    }
    let scalar = match format.as_bytes() {
        [code] | [b'@', code] => Scalar::of(*code, true),
        _ => None,
    };
    let scalar = scalar.ok_or_else(|| {
        value_error(
            "memoryview: destination format must be a native single character format prefixed with an optional '@'",
        )
    })?;
    let is_bytes = |scalar| matches!(scalar, Scalar::U8 | Scalar::I8 | Scalar::Byte);
    if !is_bytes(scalar) && !is_bytes(view.scalar) {
        return Err(type_error("memoryview: cannot cast between two non-byte formats"));
    } else if !view.byte_count().is_multiple_of(scalar.size()) {
        return Err(type_error("memoryview: length is not a multiple of itemsize"));
    }
    let count = view.byte_count() / scalar.size();
    let dimensions = shape.map_or(Ok(vec![count]), dimensions_of)?;
    if !view.is_flat && dimensions.len() != 1 {
        return Err(type_error("memoryview: cast must be 1D -> ND or ND -> 1D"));
    } else if dimensions.iter().try_fold(1_usize, |product, &length| product.checked_mul(length))
        != Some(count)
    {
        return Err(type_error("memoryview: product(shape) * itemsize != buffer size"));
    }
    let (rows, inner) = (dimensions.first().copied().unwrap_or(1), dimensions.get(1..));
    let stride = (inner.map_or(1, |inner| inner.iter().product()) * scalar.size()) as i64;
    view.reshaped(Shape {
        format,
        scalar,
        rows,
        stride,
        inner: inner.map(Frozen::from_slice),
        ..view.shape()
    })
}

fn dimensions_of(shape: Value) -> PyResult<Vec<usize>> {
    if !matches!(plain(shape).family(), family::LIST | family::TUPLE) {
        return Err(type_error("shape must be a list or a tuple"));
    }
    let lengths = to_tuple(shape)?;
    if lengths.len() > MAX_DIMENSIONS {
        return Err(error!(ValueError, "memoryview: number of dimensions must not exceed {MAX_DIMENSIONS}"));
    }
    let positive = |length| match index(length)? {
        ..=0 => Err(value_error("memoryview.cast(): elements of shape must be integers > 0")),
        length => Ok(length as usize),
    };
    lengths.iter().map(positive).collect()
}

fn to_bytes(view: Gc<MemoryView>, order: Option<Value>) -> PyResult {
    let order = order.filter(|&order| order != NONE).map(from_argument::<Gc<Str>>).transpose()?;
    match order.as_deref().map(Str::as_bytes) {
        Some(b"F") if !view.is_flat => {
            let (memory, offsets) = (view.memory()?, view.fortran_offsets());
            Ok(text::bytes_of(Str::try_build(view.byte_count(), |target| {
                let items = target.chunks_exact_mut(view.scalar.size());
                items.zip(offsets).for_each(|(item, offset)| memory.read(offset as usize, item));
            })?))
        }
        None | Some(b"C" | b"F" | b"A") => view.to_str().map(text::bytes_of),
        Some(_) => Err(value_error("order must be 'C', 'F' or 'A'")),
    }
}

fn views_equal(view: Gc<MemoryView>, other: Value) -> PyResult {
    let is_released = |view: Gc<MemoryView>| view.live().is_err();
    if is_released(view) || other.downcast().is_some_and(is_released) {
        return Ok(boolean(Value::object(view) == other));
    }
    let Some(other) = view_of(other)? else { return Ok(NOT_IMPLEMENTED) };
    if view.dimensions() != other.dimensions() {
        return Ok(FALSE);
    } else if view.scalar == other.scalar && !view.scalar.is_float() && view.scalar != Scalar::Bool {
        return Ok(boolean(view.to_str()?.equals(other.to_str()?)));
    }
    for (a, b) in view.fortran_offsets().into_iter().zip(other.fortran_offsets()) {
        if !test(CompareOp::Eq, view.item_at(a as usize)?, other.item_at(b as usize)?)? {
            return Ok(FALSE);
        }
    }
    Ok(TRUE)
}

fn hash_view(view: Gc<MemoryView>) -> PyResult<i64> {
    if !view.live()?.is_read_only {
        return Err(value_error("cannot hash writable memoryview object"));
    } else if !matches!(view.scalar, Scalar::U8 | Scalar::I8 | Scalar::Byte) {
        return Err(value_error("memoryview: hashing is restricted to formats 'B', 'b' or 'c'"));
    }
    hash(view.object)?;
    view.to_str().map(text::hash_str)
}

fn int_tuple(numbers: Vec<i64>) -> Tuple {
    Frozen::from_fn(numbers.len(), |nth| Value::int(numbers[nth]))
}

fn items(view: Gc<MemoryView>) -> PyResult<Tuple> {
    to_tuple(iterate_sequence(Value::object(view)))
}

type V = Gc<MemoryView>;

pub(crate) const MEMORY_VIEW: TypeDef = TypeDef::new(
    "memoryview",
    &[
        constructor!("memoryview(object)", construct),
        GENERIC,
        EXPORT,
        RELEASE,
        method!("__len__()", traced row_count(view)),
        method!("__getitem__(key, /)", traced item(view, key)),
        method!("__setitem__(key, value, /)", traced assign(view, key, value)),
        method!("__delitem__(key, /)", delete),
        method!("__iter__()", |view: V| row_count(view).map(|_| iterate_sequence(Value::object(view)))),
        method!("__eq__(value, /)", views_equal),
        method!("__hash__()", hash_view),
        method!("__enter__()", |view: V| view.live().map(|_| view)),
        method!("__exit__(*details)", |view: V, _: Args| view.release()),
        method!("__repr__()", |view: V| {
            format!(
                "<{}memory at {:#x}>",
                if view.live().is_ok() { "" } else { "released " },
                Gc::address(view)
            )
        }),
        method!("release()", |view: V| view.release()),
        method!("cast(format, shape=)", cast),
        method!("tobytes(order=)", to_bytes),
        method!("tolist()", |view: V| view.to_list()),
        method!("toreadonly()", |view: V| view.reshaped(Shape { is_read_only: true, ..view.shape() })),
        method!("hex(sep=, bytes_per_sep=)", |this: BytesLike, separator, group| text::to_hex(
            &this, separator, group
        )),
        method!("count(value, /)", |view: V, wanted: Value| call_method(
            Value::object(items(view)?),
            "count",
            &[wanted]
        )),
        method!("index(*arguments)", |view: V, arguments: Args| {
            call_method(Value::object(items(view)?), "index", arguments.as_slice())
        }),
        getter!("obj", |view: V| view.live().map(|view| view.object)),
        getter!("format", |view: V| view.live().map(|view| view.format)),
        getter!("itemsize", |view: V| view.live().map(|view| view.scalar.size())),
        getter!("nbytes", |view: V| view.live().map(MemoryView::byte_count)),
        getter!("readonly", |view: V| view.live().map(|view| view.is_read_only)),
        getter!("ndim", |view: V| view.live().map(|view| view.dimensions().len())),
        getter!("shape", |view: V| {
            view.live()
                .map(|view| int_tuple(view.dimensions().into_iter().map(|length| length as i64).collect()))
        }),
        getter!("strides", |view: V| view.live().map(|view| int_tuple(view.strides()))),
        getter!("suboffsets", |view: V| view.live().map(|_| empty_tuple())),
        getter!("contiguous", |view: V| view.live().map(MemoryView::is_contiguous)),
        getter!("c_contiguous", |view: V| view.live().map(MemoryView::is_contiguous)),
        getter!("f_contiguous", |view: V| view.live().map(MemoryView::is_fortran_contiguous)),
    ],
)
.public();
