//! The methods of `memoryview`, and the views that built-ins lend to guest code.

use minipy_compiler::CompareOp;
use minipy_core::buffers::array::PackedArray;
use minipy_core::buffers::export::Export;
use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{MemoryView, Shape, export_view, export_with_flags, native_view, view_of};
use minipy_core::containers::sequence::wrap_index;
use minipy_core::containers::slice::{Slice, Span, slice_index};
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::comparisons::{hash, test};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::iterate_sequence;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, unless_raised, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{ELLIPSIS, NONE, NOT_IMPLEMENTED, Tuple, boolean, empty_tuple};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::hash_str;
use minipy_core::{class_method, constructor, error, getter, method};
use tracewright::{Args, Buffer, Frozen, Gc, Str, Value, opaque, traced};

use crate::text::bytes::to_hex;

/// The bits of `inspect.BufferFlags` that a view may be unable to grant.
const WRITABLE: i64 = 0x1;
const STRIDES: i64 = 0x10;
const FORTRAN_CONTIGUOUS: i64 = 0x40;
const CONTIGUOUS: i64 = 0xA0;
const MAX_DIMENSIONS: usize = 64;

fn construct(object: Value) -> PyResult<Gc<MemoryView>> {
    export_view(object)?.ok_or_else(|| not_a_buffer(object))
}

fn not_a_buffer(object: Value) -> Gc<Exception> {
    type_error_about("memoryview: a bytes-like object is required, not '{}'", object)
}

/// `memoryview(object)`
pub fn view_of_bytes(object: Value) -> PyResult {
    construct(object).map(Value::object)
}

/// The view, unless it is not what the flags of `__buffer__` ask for.
pub fn granted(view: Gc<MemoryView>, flags: i64) -> PyResult<Gc<MemoryView>> {
    if i32::try_from(flags).is_err() {
        return Err(error!(OverflowError, "buffer flags out of range"));
    } else if view.is_read_only && flags & WRITABLE != 0 {
        return Err(error!(BufferError, "Object is not writable."));
    } else if !view.is_contiguous() && flags & (STRIDES | CONTIGUOUS) != STRIDES {
        return Err(error!(BufferError, "memoryview: underlying buffer is not C-contiguous"));
    } else if flags & FORTRAN_CONTIGUOUS != 0 && !view.is_fortran_contiguous() {
        return Err(error!(BufferError, "memoryview: underlying buffer is not Fortran contiguous"));
    }
    Ok(view)
}

fn export(this: Value, flags: i64) -> PyResult<Gc<MemoryView>> {
    let view = granted(native_view(this)?.expect("the receiver has a buffer"), flags)?;
    if this.is::<MemoryView>() { construct(this) } else { Ok(view.counted()) }
}

fn take_back(this: Value, view: Value) -> PyResult<()> {
    let view = view.downcast::<MemoryView>().ok_or_else(|| type_error("expected a memoryview object"))?;
    if view.live().is_ok() && view.object != this && !this.is::<MemoryView>() {
        return Err(value_error("memoryview's buffer is not this object"));
    }
    view.release()
}

pub const EXPORT: Member = method!("__buffer__(flags, /)", export);
pub const RELEASE: Member = method!("__release_buffer__(buffer, /)", take_back);

/// Where an item of a one-dimensional view is.
#[traced]
#[inline]
fn item_offset(view: Gc<MemoryView>, key: Value) -> Option<usize> {
    if !view.is_flat {
        return None;
    }
    let position = wrap_index(key.as_int()?, view.rows)? as i64;
    Some(view.offset.wrapping_add(position.wrapping_mul(view.stride) as usize))
}

/// The array that the view shows, and the position in it of the item at `offset`, if that is one of its own items.
#[traced]
#[inline]
fn array_item(view: Gc<MemoryView>, offset: usize) -> Option<(Gc<PackedArray>, usize)> {
    let array = view.owner.get().downcast::<PackedArray>()?;
    let size = view.scalar.size();
    if array.scalar.size() == size && offset.is_multiple_of(size) {
        Some((array, offset / size))
    } else {
        None
    }
}

#[traced]
fn item(view: Gc<MemoryView>, key: Value) -> PyResult {
    if let Some(offset) = item_offset(view, key) {
        if view.scalar == Scalar::U8 {
            if let Some(bytes) = view.owner.get().downcast::<Bytes>() {
                return Ok(Value::int(bytes.data.byte(offset) as i64));
            }
            if let Some(array) = view.owner.get().downcast::<ByteArray>()
                && let Some(byte) = array.get(offset)
            {
                return Ok(Value::int(byte as i64));
            }
        }
        if let Some((array, position)) = array_item(view, offset)
            && let Some(bits) = array.bits_at(position)
        {
            return view.scalar.decode(bits);
        }
        return item_at(view, offset);
    }
    if view.is_flat
        && let Some(slice) = key.downcast::<Slice>()
        && is_plain_bound(slice.start)
        && is_plain_bound(slice.stop)
        && is_plain_bound(slice.step)
    {
        return slice_of(view, slice.span(view.rows)?);
    }
    item_in_general(view, key)
}

#[traced]
#[inline(always)]
fn is_plain_bound(bound: Value) -> bool {
    bound == NONE || bound.as_int().is_some()
}

#[opaque(writes())]
fn item_at(view: Gc<MemoryView>, offset: usize) -> PyResult {
    view.item_at(offset)
}

#[opaque(writes(Export))]
fn slice_of(view: Gc<MemoryView>, span: Span) -> PyResult {
    view.slice(span).map(Value::object)
}

#[opaque]
fn item_in_general(view: Gc<MemoryView>, key: Value) -> PyResult {
    match key.downcast::<Slice>() {
        Some(slice) if view.inner.is_some() => {
            // A bound's `__index__` may release the view, and the slice is made all the same.
            let held = view.reshaped(view.shape())?;
            let outcome = slice.span(view.rows).and_then(|span| slice_of(held, span));
            held.release().and(outcome)
        }
        _ if key == ELLIPSIS && view.inner.is_none() => view.live().and(Ok(Value::object(view))),
        _ => view.item_at(view.locate(key)?),
    }
}

#[traced]
fn assign(view: Gc<MemoryView>, key: Value, value: Value) -> PyResult<()> {
    if !view.is_read_only
        && let Some(offset) = item_offset(view, key)
        && let Some(bits) = view.scalar.encode_quickly(value)
    {
        if view.scalar == Scalar::U8
            && let Some(array) = view.owner.get().downcast::<ByteArray>()
            && array.set(offset, bits as u8)
        {
            return Ok(());
        }
        if let Some((array, position)) = array_item(view, offset)
            && array.set_bits(position, bits)
        {
            return Ok(());
        }
        return store(view, offset, bits);
    }
    assign_in_general(view, key, value)
}

#[opaque(writes(Buffer<u8>, Buffer<u16>, Buffer<u32>, Buffer<u64>))]
fn store(view: Gc<MemoryView>, offset: usize, bits: u64) -> PyResult<()> {
    view.write_at(offset, &bits.to_le_bytes()[..view.scalar.size()])
}

#[opaque]
fn assign_in_general(view: Gc<MemoryView>, key: Value, value: Value) -> PyResult<()> {
    view.writable()?;
    if let Some(slice) = key.downcast::<Slice>() {
        if !view.is_flat && view.inner.is_some() {
            return Err(error!(
                NotImplementedError,
                "memoryview slice assignments are currently restricted to ndim = 1"
            ));
        } else if view.is_flat {
            let source = view_of(value)?
                .ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", value))?;
            let outcome = slice.span(view.rows).and_then(|span| copy_rows(view, span, source));
            return source.release().and(outcome);
        }
    }
    let offset = if key == ELLIPSIS && view.inner.is_none() { view.offset } else { view.locate(key)? };
    let bits = unless_raised(Exc::TypeError, view.scalar.encode(value))?
        .ok_or_else(|| error!(TypeError, "memoryview: invalid type for format '{}'", view.format))?
        .ok_or_else(|| error!(ValueError, "memoryview: invalid value for format '{}'", view.format))?;
    store(view, offset, bits)
}

fn copy_rows(view: Gc<MemoryView>, span: Span, source: Gc<MemoryView>) -> PyResult<()> {
    let memory = view.writable()?;
    let code = |view: Gc<MemoryView>| view.format.as_bytes().last().copied();
    if !source.is_flat || source.rows != span.count || code(source) != code(view) {
        return Err(value_error("memoryview assignment: lvalue and rvalue have different structures"));
    } else if span.count == 0 {
        return Ok(());
    }
    let (first, size) = (view.row_offset(span.at(0)), view.scalar.size());
    let is_contiguous = span.count == 1 || view.stride.checked_mul(span.step) == Some(size as i64);
    if is_contiguous && source.is_contiguous() {
        return memory.copy_from(first, source.memory()?, source.extent());
    }
    let data = source.to_str()?;
    if is_contiguous {
        return memory.copy_from(first, Memory::Fixed(data), 0..data.len());
    }
    let mut rows = data.as_bytes().chunks_exact(size).enumerate();
    rows.try_for_each(|(nth, bytes)| view.write_at(view.row_offset(span.at(nth)), bytes))
}

fn delete(view: Gc<MemoryView>, _key: Value) -> PyResult<()> {
    view.writable().and(Err(type_error("cannot delete memory")))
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
    } else if view.rows == 0 && (shape.is_some() || !view.is_flat) {
        return Err(type_error("memoryview: cannot cast view with zeros in shape or strides"));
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
    let positive = |length| match index(
        exact_int(length)
            .ok_or_else(|| type_error("memoryview.cast(): elements of shape must be integers"))?,
    )? {
        ..=0 => Err(value_error("memoryview.cast(): elements of shape must be integers > 0")),
        length => Ok(length as usize),
    };
    lengths.iter().map(positive).collect()
}

fn to_bytes(view: Gc<MemoryView>, order: Option<Value>) -> PyResult {
    let order = order.filter(|&order| order != NONE).map(from_argument::<Gc<Str>>).transpose()?;
    match order.as_deref().map(Str::as_bytes) {
        Some(b"F") if !view.is_flat => view.gather(view.scalar.size(), view.fortran_offsets()).map(bytes_of),
        None | Some(b"C" | b"F" | b"A") => view.to_str().map(bytes_of),
        Some(_) => Err(value_error("order must be 'C', 'F' or 'A'")),
    }
}

fn views_equal(view: Gc<MemoryView>, other: Value) -> PyResult {
    let is_released = |view: Gc<MemoryView>| view.live().is_err();
    if is_released(view) || other.downcast().is_some_and(is_released) {
        return Ok(boolean(Value::object(view) == other));
    }
    let Some(other) = view_of(other)? else { return Ok(NOT_IMPLEMENTED) };
    let outcome = have_equal_items(view, other);
    other.release().and(outcome.map(boolean))
}

fn have_equal_items(view: Gc<MemoryView>, other: Gc<MemoryView>) -> PyResult<bool> {
    if view.rows != other.rows || !(view.is_flat && other.is_flat) && view.dimensions() != other.dimensions()
    {
        return Ok(false);
    }
    let is_exact = view.scalar == other.scalar && !view.scalar.is_float() && view.scalar != Scalar::Bool;
    if is_exact && view.is_contiguous() && other.is_contiguous() {
        return Ok(view.memory()?.compare(view.extent(), other.memory()?, other.extent())?.is_eq());
    }
    for (a, b) in view.fortran_offsets().zip(other.fortran_offsets()) {
        if !test(CompareOp::Eq, view.item_at(a)?, other.item_at(b)?)? {
            return Ok(false);
        }
        check_interrupt()?;
    }
    Ok(true)
}

/// It is kept, and is still known after a release.
fn hash_view(view: Gc<MemoryView>) -> PyResult {
    if !view.hash.get().is_empty() {
        return Ok(view.hash.get());
    } else if !view.live()?.is_read_only {
        return Err(value_error("cannot hash writable memoryview object"));
    } else if !matches!(view.scalar, Scalar::U8 | Scalar::I8 | Scalar::Byte) {
        return Err(value_error("memoryview: hashing is restricted to formats 'B', 'b' or 'c'"));
    }
    // Hashing a `bytes` could not fail, and would read all of it for the sake of a slice.
    if !view.object.is::<Bytes>() {
        hash(view.object)?;
    }
    view.hash.set(Value::int(hash_str(view.to_str()?)));
    Ok(view.hash.get())
}

/// How many items a view of one dimension has. The others cannot be walked.
fn item_count(view: Gc<MemoryView>) -> PyResult<usize> {
    match view.live()?.inner {
        None => Err(type_error("invalid indexing of 0-dim memory")),
        Some(_) if view.is_flat => Ok(view.rows),
        Some(_) => Err(error!(NotImplementedError, "multi-dimensional sub-views are not implemented")),
    }
}

fn find(view: Gc<MemoryView>, wanted: Value, rows: std::ops::Range<usize>) -> PyResult<Option<usize>> {
    for row in rows {
        if test(CompareOp::Eq, view.item_at(view.row_offset(row))?, wanted)? {
            return Ok(Some(row));
        }
        check_interrupt()?;
    }
    Ok(None)
}

fn position_of(
    view: Gc<MemoryView>,
    wanted: Value,
    start: Option<Value>,
    stop: Option<Value>,
) -> PyResult<usize> {
    let (start, stop) = (start.map_or(Ok(0), slice_index)?, stop.map_or(Ok(i64::MAX), slice_index)?);
    let count = item_count(view)? as i64;
    let row = |bound: i64| if bound < 0 { (bound + count).max(0) } else { bound.min(count) } as usize;
    find(view, wanted, row(start)..row(stop))?.ok_or_else(|| value_error("memoryview.index(x): x not found"))
}

fn count_equal(view: Gc<MemoryView>, wanted: Value) -> PyResult<usize> {
    let (mut count, mut rows) = (0, 0..item_count(view)?);
    while let Some(row) = find(view, wanted, rows.clone())? {
        (count, rows.start) = (count + 1, row + 1);
    }
    Ok(count)
}

fn int_tuple(numbers: Vec<i64>) -> Tuple {
    Frozen::from_fn(numbers.len(), |nth| Value::int(numbers[nth]))
}

type V = Gc<MemoryView>;

pub(crate) const MEMORY_VIEW: TypeDef = TypeDef::new(
    "memoryview",
    &[
        constructor!("memoryview(object)", construct),
        class_method!("_from_flags(object, flags)", |_: Value, object: Value, flags: i64| {
            granted(export_with_flags(object, flags)?.ok_or_else(|| not_a_buffer(object))?, flags)
        }),
        GENERIC,
        EXPORT,
        RELEASE,
        method!("__len__()", traced row_count(view)),
        method!("__getitem__(key, /)", traced item(view, key)),
        method!("__setitem__(key, value, /)", traced assign(view, key, value)),
        method!("__delitem__(key, /)", delete),
        method!("__iter__()", |view: V| item_count(view).map(|_| iterate_sequence(Value::object(view)))),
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
        method!("hex(sep=, bytes_per_sep=)", |view: V, separator, group| to_hex(
            view.to_str()?.as_bytes(),
            separator,
            group
        )),
        method!("count(value, /)", count_equal),
        method!("index(value, start=, stop=, /)", position_of),
        method!("__reduce__()", |_: V| -> PyResult { Err(type_error("cannot pickle memoryview objects")) }),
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
