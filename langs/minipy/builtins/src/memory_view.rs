//! The methods of `memoryview`, and the views that built-ins lend to guest code.

use minipy_compiler::CompareOp;
use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{MemoryView, Shape, native_view, view_of};
use minipy_core::containers::sequence::wrap_index;
use minipy_core::containers::slice::Slice;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::release_dropped;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::{hash, test};
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::iteration::iterate_sequence;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, unless_raised, value_error};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::values::{
    ELLIPSIS, FALSE, NONE, NOT_IMPLEMENTED, TRUE, Tuple, boolean, empty_tuple,
};
use minipy_core::runtime::{family, resources};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::hash_str;
use minipy_core::{constructor, error, getter, method};
use tracewright::{Args, Frozen, Gc, Str, Value, WeakList, heap, opaque, traced};

use crate::text::bytes::to_hex;

const WRITABLE: i64 = 1;
const MAX_DIMENSIONS: usize = 64;

fn construct(object: Value) -> PyResult<Gc<MemoryView>> {
    view_of(object)?
        .ok_or_else(|| type_error_about("memoryview: a bytes-like object is required, not '{}'", object))
}

/// `memoryview(object)`
pub fn view_of_bytes(object: Value) -> PyResult {
    construct(object).map(Value::object)
}

/// A view of the array that is entered in `borrowers`, as is each view that is made from it.
pub fn lend(array: Gc<ByteArray>, borrowers: Gc<WeakList>) -> PyResult {
    let view = construct(Value::object(array))?;
    view.reshaped(Shape { borrowers: Some(borrowers), ..view.shape() }).map(Value::object)
}

fn unreleased(borrowers: Gc<WeakList>) -> impl Iterator<Item = Value> {
    borrowers.iter().filter(|view| view.downcast::<MemoryView>().is_some_and(|view| view.live().is_ok()))
}

#[inline(never)]
pub fn has_unreleased(borrowers: Gc<WeakList>) -> bool {
    unreleased(borrowers).next().is_some()
}

/// Collects the views that the program has dropped. They are resources only for as long as this takes.
pub fn release_dropped_views(borrowers: Gc<WeakList>) {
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

pub const EXPORT: Member = method!("__buffer__(flags, /)", export);
pub const RELEASE: Member =
    method!("__release_buffer__(buffer, /)", |_: Value, view: Gc<MemoryView>| view.release());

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
            Ok(bytes_of(Str::try_build(view.byte_count(), |target| {
                let items = target.chunks_exact_mut(view.scalar.size());
                items.zip(offsets).for_each(|(item, offset)| memory.read(offset as usize, item));
            })?))
        }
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
    view.to_str().map(hash_str)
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
        method!("hex(sep=, bytes_per_sep=)", |this: BytesLike, separator, group| to_hex(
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
