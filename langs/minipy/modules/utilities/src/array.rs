//! The module `array`.

use minipy_builtins::comparison;
use minipy_builtins::memory_view::{EXPORT, RELEASE};
use minipy_compiler::CompareOp;
use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::array::PackedArray;
use minipy_core::buffers::cells::Cells;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::containers::list::List;
use minipy_core::containers::sequence::{repetitions, subscript, wrap_index};
use minipy_core::containers::slice::{Slice, Span, slice_index};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, derive_from, plain};
use minipy_core::protocol::calls::{call_method, optional_attribute};
use minipy_core::protocol::comparisons::{compare, holds, test};
use minipy_core::protocol::iteration::{for_each, iterate_sequence};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, Role, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, memory_error, new_error, type_error, type_error_about, value_error, warn,
};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::{GENERIC, library};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, boolean, new_str, new_tuple, pair, repr_text, type_name,
};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::utf8;
use minipy_core::{constant, constructor, error, function, getter, method};
use tracewright::{Buffer, Gc, Str, Value, intern, opaque, traced};

const TYPE_CODES: &str = "bBuwhHiIlLqQfd";

type A = Gc<PackedArray>;

fn construct(code: Value, source: Option<Value>) -> PyResult<A> {
    let text = plain(code).downcast::<Str>().filter(|text| text.char_count() == 1);
    let code = text
        .ok_or_else(|| type_error_about("array() argument 1 must be a unicode character, not {}", code))?
        .byte(0);
    if !TYPE_CODES.as_bytes().contains(&code) {
        return Err(value_error("bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)"));
    } else if code == b'u' {
        warn(Exc::DeprecationWarning, "The 'u' type code is deprecated and will be removed in Python 3.16")?;
    }
    let scalar = Scalar::of(code, true).unwrap_or(Scalar::Character);
    let array = PackedArray::new(code, scalar, Cells::zeroed(scalar.size(), 0)?);
    let Some(source) = source else { return Ok(array) };
    let other = plain(source).downcast::<PackedArray>().map(|other| other.scalar);
    let code = char::from(code);
    match plain(source).family() {
        family::BYTES | family::BYTE_ARRAY => from_bytes(array, BytesLike::of(source)?)?,
        family::STR if scalar != Scalar::Character => {
            return Err(error!(TypeError, "cannot use a str to initialize an array with typecode '{code}'"));
        }
        _ if other == Some(Scalar::Character) && scalar != Scalar::Character => {
            return Err(error!(
                TypeError,
                "cannot use a unicode array to initialize an array with typecode '{code}'"
            ));
        }
        _ if other == Some(scalar) => array.replace(from_argument::<A>(source)?.cells().copy()),
        _ => for_each(source, |item| append(array, item))?,
    }
    Ok(array)
}

#[traced]
fn array_length(array: A) -> usize {
    array.len()
}

#[traced]
#[inline]
fn item(array: A, key: Value) -> PyResult {
    if let Some(index) = key.as_int()
        && let Some(bits) = array.bits_at(index as usize)
    {
        return array.scalar.decode(bits);
    }
    if let Some(slice) = key.downcast::<Slice>() {
        return Ok(Value::object(select(array, slice.unpack()?.within(array.len()))));
    }
    array.scalar.decode(array.bits_at(position_for(array, key, "array index out of range")?).unwrap_or(0))
}

#[opaque(writes())]
fn select(array: A, span: Span) -> A {
    array.holding(array.cells().select(span))
}

#[traced]
fn position_for(array: A, key: Value, out_of_range: &'static str) -> PyResult<usize> {
    let Some(index) = subscript(key)? else { return Err(type_error("array indices must be integers")) };
    match wrap_index(index, array.len()) {
        Some(position) => Ok(position),
        None => Err(new_error(Exc::IndexError, out_of_range)),
    }
}

const NOT_ASSIGNABLE: &str = "array assignment index out of range";

#[traced]
#[inline]
fn assign(array: A, key: Value, value: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        return assign_slice(array, slice.unpack()?.within(array.len()), value);
    }
    let position = position_for(array, key, NOT_ASSIGNABLE)?;
    if array.set_bits(position, array.encode(value)?) {
        Ok(())
    } else {
        Err(new_error(Exc::IndexError, NOT_ASSIGNABLE))
    }
}

#[opaque(writes(PackedArray, Buffer<u8>, Buffer<u16>, Buffer<u32>, Buffer<u64>))]
fn assign_slice(array: A, span: Span, value: Value) -> PyResult<()> {
    let source = array.cells_of(value, "can only assign array (not \"{}\") to array slice")?;
    array.cells().assign(span, source, "array").map(|cells| array.replace(cells))
}

fn delete(array: A, key: Value) -> PyResult<()> {
    let span = match key.downcast::<Slice>() {
        Some(slice) => slice.unpack()?.within(array.len()),
        None => Span { start: position_for(array, key, NOT_ASSIGNABLE)? as i64, step: 1, count: 1 },
    };
    array.cells().delete(span);
    Ok(())
}

#[traced]
fn append(array: A, value: Value) -> PyResult<()> {
    let bits = array.encode(value)?;
    if array.push_bits(bits) { Ok(()) } else { array.insert_bits(i64::MAX, bits) }
}

fn extend(array: A, source: Value) -> PyResult<()> {
    match plain(source).downcast::<PackedArray>() {
        Some(other) if other.code == array.code => array.append_cells(other.cells()),
        Some(_) => Err(type_error("can only extend with array of same kind")),
        None => for_each(source, |item| append(array, item)),
    }
}

fn pop(array: A, index: Option<i64>) -> PyResult {
    let complaint = if array.len() == 0 { "pop from empty array" } else { "pop index out of range" };
    let bits =
        wrap_index(index.unwrap_or(-1), array.len()).and_then(|position| array.cells().remove(position));
    array.scalar.decode(bits.ok_or_else(|| new_error(Exc::IndexError, complaint))?)
}

fn find(array: A, wanted: Value, start: usize, stop: usize) -> PyResult<Option<usize>> {
    for position in start..stop {
        let Some(bits) = array.bits_at(position) else { break };
        if test(CompareOp::Eq, array.scalar.decode(bits)?, wanted)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

fn position_of(array: A, wanted: Value, start: Option<Value>, stop: Option<Value>) -> PyResult<usize> {
    let (start, stop) = (start.map_or(Ok(0), slice_index)?, stop.map_or(Ok(i64::MAX), slice_index)?);
    let position = |bound: i64| if bound < 0 { (bound + array.len() as i64).max(0) } else { bound } as usize;
    find(array, wanted, position(start), position(stop))?
        .ok_or_else(|| value_error("array.index(x): x not in array"))
}

fn remove(array: A, wanted: Value) -> PyResult<()> {
    let position =
        find(array, wanted, 0, usize::MAX)?.ok_or_else(|| value_error("array.remove(x): x not in array"))?;
    array.cells().remove(position);
    Ok(())
}

fn count_equal(array: A, wanted: Value) -> PyResult<usize> {
    array.items().try_fold(0, |count, item| Ok(count + usize::from(test(CompareOp::Eq, item?, wanted)?)))
}

fn compare_arrays(op: CompareOp, array: A, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<PackedArray>() else { return Ok(NOT_IMPLEMENTED) };
    for (a, b) in array.items().zip(other.items()) {
        let (a, b) = (a?, b?);
        if !test(CompareOp::Eq, a, b)? {
            return compare(op, a, b);
        }
    }
    Ok(boolean(holds(op, array.len().cmp(&other.len()))))
}

fn concatenate(array: A, other: Value) -> PyResult<A> {
    let source = array.cells_of(other, "can only append array (not \"{}\") to array")?;
    Ok(array.holding(array.cells().copy().extend(source)?))
}

fn extend_in_place(this: Value, other: Value) -> PyResult {
    if !plain(other).is::<PackedArray>() {
        return Err(type_error_about("can only extend array with array (not \"{}\")", other));
    }
    extend(from_argument(this)?, other).map(|()| this)
}

fn repeat(array: A, times: Value) -> PyResult {
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    Ok(Value::object(array.holding(array.cells().repeat(times)?)))
}

fn repeat_in_place(this: Value, times: Value) -> PyResult {
    let array: A = from_argument(this)?;
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    array.replace(array.cells().repeat(times)?);
    Ok(this)
}

fn to_list(array: A) -> PyResult<Gc<List>> {
    let list = List::new();
    array.items().try_for_each(|item| item.map(|item| list.push(item)))?;
    Ok(list)
}

/// A bad item leaves the array as it was.
fn from_list(array: A, list: Value) -> PyResult<()> {
    let list = plain(list).downcast::<List>().ok_or_else(|| type_error("arg must be list"))?;
    let added = array.holding(Cells::zeroed(array.scalar.size(), 0)?);
    list.iter().try_for_each(|item| append(added, item))?;
    array.append_cells(added.cells())
}

fn from_bytes(array: A, bytes: BytesLike) -> PyResult<()> {
    if !bytes.len().is_multiple_of(array.scalar.size()) {
        return Err(value_error("bytes length not a multiple of item size"));
    }
    array.append_cells(Cells::from_bytes(array.scalar.size(), &bytes)?)
}

fn to_bytes(array: A) -> PyResult {
    array.cells().to_str().map(bytes_of)
}

fn from_file(array: A, file: Value, count: i64) -> PyResult<()> {
    let count = usize::try_from(count).map_err(|_| value_error("negative count"))?;
    let wanted = i64::try_from(count as u128 * array.scalar.size() as u128).map_err(|_| memory_error())?;
    let data = plain(call_method(file, "read", &[Value::int(wanted)])?).downcast::<Bytes>();
    let data = data.ok_or_else(|| type_error("read() didn't return bytes"))?.data;
    from_bytes(array, BytesLike(data))?;
    if data.len() as i64 == wanted {
        Ok(())
    } else {
        Err(error!(EOFError, "read() didn't return enough bytes"))
    }
}

fn to_unicode(array: A) -> PyResult {
    array.require_characters("tounicode")?;
    call_method(new_str(""), "join", &[Value::object(to_list(array)?)])
}

fn from_unicode(array: A, text: Gc<Str>) -> PyResult<()> {
    array.require_characters("fromunicode")?;
    utf8::code_points(text.as_bytes()).try_for_each(|code| array.insert_bits(i64::MAX, code.into()))
}

fn swap_bytes(array: A) {
    let (cells, unused) = (array.cells(), 64 - 8 * array.scalar.size());
    for position in 0..cells.len() {
        cells.set(position, cells.get(position).unwrap_or(0).swap_bytes() >> unused);
    }
}

/// The address of the storage, which only tells arrays apart, and the length.
fn buffer_info(array: A) -> Value {
    let address = match array.cells() {
        Cells::U8(buffer) => buffer.as_cells().as_ptr().addr(),
        Cells::U16(buffer) => buffer.as_cells().as_ptr().addr(),
        Cells::U32(buffer) => buffer.as_cells().as_ptr().addr(),
        Cells::U64(buffer) => buffer.as_cells().as_ptr().addr(),
    };
    pair(Value::int(address as i64), Value::int(array.len() as i64))
}

fn type_code(array: A) -> Gc<Str> {
    intern([array.code])
}

fn describe(this: Value) -> PyResult<String> {
    let array: A = from_argument(this)?;
    let items = match array.scalar {
        _ if array.len() == 0 => return Ok(format!("{}('{}')", type_name(this), type_code(array))),
        Scalar::Character => to_unicode(array)?,
        _ => Value::object(to_list(array)?),
    };
    Ok(format!("{}('{}', {})", type_name(this), type_code(array), repr_text(items)?))
}

/// CPython's numbers for the layouts of items in a pickle. The next of each but the first two is big-endian.
const MACHINE_FORMATS: [(i64, Scalar); 11] = [
    (0, Scalar::U8),
    (1, Scalar::I8),
    (2, Scalar::U16),
    (4, Scalar::I16),
    (6, Scalar::U32),
    (8, Scalar::I32),
    (10, Scalar::U64),
    (12, Scalar::I64),
    (14, Scalar::F32),
    (16, Scalar::F64),
    (20, Scalar::Character),
];

fn reduce(this: Value, protocol: i64) -> PyResult {
    let array: A = from_argument(this)?;
    let (class, code) = (Value::object(class_of(this)), Value::object(type_code(array)));
    let state = optional_attribute(this, "__dict__")?.unwrap_or(NONE);
    if protocol < 3 {
        return Ok(new_tuple(&[class, pair(code, Value::object(to_list(array)?)), state]));
    }
    let format = MACHINE_FORMATS.iter().find(|row| row.1 == array.scalar).expect("each type has one").0;
    let arguments = new_tuple(&[class, code, Value::int(format), to_bytes(array)?]);
    Ok(new_tuple(&[library("array", "_array_reconstructor")?, arguments, state]))
}

fn reconstruct(class: Gc<Class>, code: Value, format: i64, data: Gc<Bytes>) -> PyResult {
    if class.layout != family::ARRAY {
        return Err(error!(TypeError, "{} is not a subtype of array.array", class.name.get()));
    }
    let is_swapped = format > 2 && format % 2 == 1;
    let row = MACHINE_FORMATS.iter().find(|row| row.0 == format - i64::from(is_swapped));
    let scalar = row.ok_or_else(|| value_error("third argument must be a valid machine format code."))?.1;
    let stored = PackedArray::new(0, scalar, Cells::zeroed(scalar.size(), 0)?);
    from_bytes(stored, BytesLike(data.data))?;
    if is_swapped {
        swap_bytes(stored);
    }
    let array = Value::object(construct(code, Some(Value::object(stored)))?);
    Ok(if class.is_builtin { array } else { derive_from(class, array) })
}

pub(crate) const ARRAY: TypeDef = TypeDef::new(
    "array",
    &[
        constructor!("array(typecode, initializer=, /)", construct),
        GENERIC,
        EXPORT,
        RELEASE,
        method!("__len__()", traced array_length(array)),
        method!("__getitem__(key, /)", traced item(array, key)),
        method!("__setitem__(key, value, /)", traced assign(array, key, value)),
        method!("__delitem__(key, /)", delete),
        method!("__contains__(key, /)", |array, wanted| find(array, wanted, 0, usize::MAX)
            .map(|at| at.is_some())),
        method!("__iter__()", |array: A| iterate_sequence(Value::object(array))),
        method!("__add__(value, /)", concatenate),
        method!("__iadd__(value, /)", extend_in_place),
        method!("__mul__(value, /)", repeat),
        method!("__rmul__(value, /)", repeat),
        method!("__imul__(value, /)", repeat_in_place),
        method!("__repr__()", describe),
        method!("__copy__()", |array: A| array.holding(array.cells().copy())),
        method!("__deepcopy__(memo, /)", |array: A| array.holding(array.cells().copy())),
        method!("__reduce_ex__(protocol, /)", reduce),
        constant!("__hash__", || NONE),
        comparison!("__eq__", compare_arrays(Eq)),
        comparison!("__ne__", compare_arrays(Ne)),
        comparison!("__lt__", compare_arrays(Lt)),
        comparison!("__le__", compare_arrays(Le)),
        comparison!("__gt__", compare_arrays(Gt)),
        comparison!("__ge__", compare_arrays(Ge)),
        getter!("typecode", type_code),
        getter!("itemsize", |array: A| array.scalar.size()),
        method!("append(v, /)", traced append(array, value)),
        method!("extend(bb, /)", extend).role(Role::Drains),
        method!("insert(i, v, /)", |array: A, at: i64, value| array.insert_bits(at, array.encode(value)?)),
        method!("pop(i=, /)", pop),
        method!("remove(v, /)", remove),
        method!("index(v, start=, stop=, /)", position_of),
        method!("count(v, /)", count_equal),
        method!("reverse()", |array: A| array.cells().reverse()),
        method!("clear()", |array: A| array.cells().repeat(0).map(|cells| array.replace(cells))),
        method!("byteswap()", swap_bytes),
        method!("buffer_info()", buffer_info),
        method!("tolist()", to_list),
        method!("fromlist(list, /)", from_list),
        method!("tobytes()", to_bytes),
        method!("frombytes(buffer, /)", from_bytes),
        method!("tofile(f, /)", |array: A, file: Value| call_method(file, "write", &[to_bytes(array)?])
            .map(drop)),
        method!("fromfile(f, n, /)", from_file),
        method!("tounicode()", to_unicode),
        method!("fromunicode(ustr, /)", from_unicode),
    ],
)
.subclassable()
.module("array");

/// `lib/array.py` has the rest, and is what pickles name.
pub(crate) const ARRAY_MODULE: ModuleDef = ModuleDef {
    name: "_array",
    members: &[
        constant!("array", || builtin_class(family::ARRAY)),
        constant!("typecodes", || TYPE_CODES),
        function!("reconstruct(arraytype, typecode, mformat_code, items, /)", reconstruct),
    ],
};
