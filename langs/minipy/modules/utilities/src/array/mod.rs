//! The module `array`.

pub(crate) mod iterator;
mod pickling;

use minipy_builtins::comparison;
use minipy_builtins::memory_view::{EXPORT, RELEASE};
use minipy_compiler::CompareOp;
use minipy_core::buffers::access::BytesLike;
use minipy_core::buffers::array::PackedArray;
use minipy_core::buffers::cells::{Cells, assignment_resizes};
use minipy_core::buffers::export::is_viewed;
use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::containers::list::{List, check_room_for};
use minipy_core::containers::sequence::{repetitions, subscript, wrap_index};
use minipy_core::containers::slice::{Slice, Span, slice_index};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::{compare, holds, test};
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, Role, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, memory_error, new_error, type_error, type_error_about, value_error, warn,
};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::{GENERIC, library};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, new_str, pair, repr_text, type_name};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::utf8;
use minipy_core::{constant, constructor, error, function, getter, method};
use tracewright::{Gc, Str, Value, intern, opaque, traced};

const TYPE_CODES: &str = "bBuwhHiIlLqQfd";
/// How many bytes `tofile` copies for each write.
const WRITTEN_BLOCK: usize = 1 << 16;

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
        family::STR => from_unicode(array, from_argument(source)?)?,
        _ if other == Some(scalar) => array.replace(from_argument::<A>(source)?.cells().try_copy()?),
        _ => append_all(array, source)?,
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
        return Ok(Value::object(select(array, slice.unpack()?.within(array.len()))?));
    }
    array.scalar.decode(array.bits_at(position_for(array, key, "array index out of range")?).unwrap_or(0))
}

#[opaque(writes())]
fn select(array: A, span: Span) -> PyResult<A> {
    Ok(array.holding(array.cells().select(span)?))
}

fn copy(array: A) -> PyResult<A> {
    Ok(array.holding(array.cells().try_copy()?))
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
        return assign_slice(array, slice, value);
    }
    let position = position_for(array, key, NOT_ASSIGNABLE)?;
    if array.set_bits(position, array.encode(value)?) {
        Ok(())
    } else {
        Err(new_error(Exc::IndexError, NOT_ASSIGNABLE))
    }
}

#[opaque]
fn assign_slice(array: A, slice: Gc<Slice>, value: Value) -> PyResult<()> {
    let bounds = slice.unpack()?;
    let source = array.alike(value, "can only assign array (not \"{}\") to array slice")?;
    if assignment_resizes(bounds.within(array.len()), source.len()) {
        array.check_resizable()?;
    }
    array
        .cells()
        .assign(bounds.within(array.len()), source.cells(), "array")
        .map(|cells| array.replace(cells))
}

fn delete(array: A, key: Value) -> PyResult<()> {
    let Some(slice) = key.downcast::<Slice>() else {
        return take(array, position_for(array, key, NOT_ASSIGNABLE)?).map(drop);
    };
    let bounds = slice.unpack()?;
    if bounds.within(array.len()).count > 0 {
        array.check_resizable()?;
    }
    array.replace(array.cells().delete(bounds.within(array.len())));
    Ok(())
}

/// Removes an item, and gives its bits.
fn take(array: A, position: usize) -> PyResult<u64> {
    array.check_resizable()?;
    let bits =
        array.bits_at(position).ok_or_else(|| new_error(Exc::IndexError, "array index out of range"))?;
    array.replace(array.cells().delete(Span { start: position as i64, step: 1, count: 1 }));
    Ok(bits)
}

#[traced]
#[inline]
fn append(array: A, value: Value) -> PyResult<()> {
    let bits = array.encode(value)?;
    array.check_resizable()?;
    if array.push_bits(bits) { Ok(()) } else { array.insert_bits(i64::MAX, bits) }
}

fn insert(array: A, position: i64, value: Value) -> PyResult<()> {
    let bits = array.encode(value)?;
    array.check_resizable().and_then(|()| array.insert_bits(position, bits))
}

fn append_all(array: A, source: Value) -> PyResult<()> {
    if let Some(list) = source.downcast::<List>() {
        return list.iter().try_for_each(|item| append(array, item));
    }
    // Dropped views are found now, as that look would not see an iterator that only this function holds.
    is_viewed(&array.export);
    for_each(source, |item| append(array, item))
}

fn extend(array: A, source: Value) -> PyResult<()> {
    match plain(source).downcast::<PackedArray>() {
        Some(other) if other.code == array.code => array.append_array(other),
        Some(_) => Err(type_error("can only extend with array of same kind")),
        None => append_all(array, source),
    }
}

fn pop(array: A, index: Option<i64>) -> PyResult {
    let complaint = if array.len() == 0 { "pop from empty array" } else { "pop index out of range" };
    let position =
        wrap_index(index.unwrap_or(-1), array.len()).ok_or_else(|| new_error(Exc::IndexError, complaint))?;
    array.scalar.decode(take(array, position)?)
}

/// Whether two items are equal just if their bits are.
fn has_exact_items(array: A) -> bool {
    !array.scalar.is_float() && array.scalar != Scalar::Character
}

fn find(array: A, wanted: Value, start: usize, stop: usize) -> PyResult<Option<usize>> {
    if has_exact_items(array)
        && let Some(bits) = array.scalar.encode_quickly(wanted)
    {
        return Ok(array.cells().position_of(bits & u64::MAX >> (64 - 8 * array.scalar.size()), start..stop));
    }
    for position in start..stop {
        let Some(bits) = array.bits_at(position) else { break };
        if test(CompareOp::Eq, array.scalar.decode(bits)?, wanted)? {
            return Ok(Some(position));
        }
        check_interrupt()?;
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
    take(array, position).map(drop)
}

fn count_equal(array: A, wanted: Value) -> PyResult<usize> {
    let (mut count, mut start) = (0, 0);
    while let Some(position) = find(array, wanted, start, usize::MAX)? {
        (count, start) = (count + 1, position + 1);
    }
    Ok(count)
}

fn compare_arrays(op: CompareOp, array: A, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<PackedArray>() else { return Ok(NOT_IMPLEMENTED) };
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        if array.len() != other.len() {
            return Ok(boolean(op == CompareOp::Ne));
        } else if array.scalar == other.scalar && has_exact_items(array) {
            let (left, right) = (Memory::Mutable(array.cells()), Memory::Mutable(other.cells()));
            return Ok(boolean(holds(op, left.compare(0..left.len(), right, 0..right.len())?)));
        }
    }
    for (a, b) in array.items().zip(other.items()) {
        let (a, b) = (a?, b?);
        if !test(CompareOp::Eq, a, b)? {
            return compare(op, a, b);
        }
        check_interrupt()?;
    }
    Ok(boolean(holds(op, array.len().cmp(&other.len()))))
}

fn concatenate(array: A, other: Value) -> PyResult<A> {
    let source = array.alike(other, "can only append array (not \"{}\") to array")?;
    Ok(array.holding(array.cells().copy_with_room(source.len())?.extend(source.cells())?))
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
    replace_with_copies(array, times).and(Ok(this))
}

fn replace_with_copies(array: A, times: usize) -> PyResult<()> {
    if times == 1 || array.len() == 0 {
        return Ok(());
    }
    array.check_resizable()?;
    array.cells().repeat(times).map(|cells| array.replace(cells))
}

fn to_list(array: A) -> PyResult<Gc<List>> {
    check_room_for(array.len())?;
    let list = List::new();
    array.items().try_for_each(|item| list.try_push(item?))?;
    Ok(list)
}

/// A bad item leaves the array as it was.
fn from_list(array: A, list: Value) -> PyResult<()> {
    let list = plain(list).downcast::<List>().ok_or_else(|| type_error("arg must be list"))?;
    let (added, count) = (array.holding(Cells::zeroed(array.scalar.size(), 0)?), list.len());
    for item in list.iter() {
        append(added, item)?;
        if list.len() != count {
            return Err(error!(RuntimeError, "list changed size during iteration"));
        }
    }
    array.append_array(added)
}

fn from_bytes(array: A, bytes: BytesLike) -> PyResult<()> {
    let size = array.scalar.size();
    if !bytes.len().is_multiple_of(size) {
        return Err(value_error("bytes length not a multiple of item size"));
    } else if !bytes.is_empty() {
        array.check_resizable()?;
    }
    let length = array.len();
    array.replace(array.cells().resize(length + bytes.len() / size)?);
    array.cells().write(length * size, &bytes);
    Ok(())
}

fn to_bytes(array: A) -> PyResult {
    array.cells().to_str().map(bytes_of)
}

fn to_file(array: A, file: Value) -> PyResult<()> {
    let mut done = 0;
    loop {
        // A write may resize the array.
        let memory = Memory::Mutable(array.cells());
        let block = done..memory.len().min(done + WRITTEN_BLOCK);
        if block.is_empty() {
            return Ok(());
        }
        done = block.end;
        call_method(file, "write", &[bytes_of(memory.to_str(block)?)])?;
    }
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
    let added = Cells::zeroed(array.scalar.size(), text.char_count())?;
    utf8::code_points(text.as_bytes())
        .enumerate()
        .for_each(|(position, code)| _ = added.set(position, code.into()));
    array.append_array(array.holding(added))
}

fn swap_bytes(array: A) {
    let (cells, unused) = (array.cells(), 64 - 8 * array.scalar.size());
    for position in 0..cells.len() {
        cells.set(position, cells.get(position).unwrap_or(0).swap_bytes() >> unused);
    }
}

/// The address of the storage, which only tells arrays apart, and the length.
fn buffer_info(array: A) -> Value {
    pair(Value::int(array.cells().address() as i64), Value::int(array.len() as i64))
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
        method!("__iter__()", traced iterator::new_iterator(array)),
        method!("__add__(value, /)", concatenate),
        method!("__iadd__(value, /)", extend_in_place),
        method!("__mul__(value, /)", repeat),
        method!("__rmul__(value, /)", repeat),
        method!("__imul__(value, /)", repeat_in_place),
        method!("__repr__()", describe),
        method!("__copy__()", copy),
        method!("__deepcopy__(memo, /)", copy),
        method!("__reduce_ex__(protocol, /)", pickling::reduce),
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
        method!("insert(i, v, /)", insert),
        method!("pop(i=, /)", pop),
        method!("remove(v, /)", remove),
        method!("index(v, start=, stop=, /)", position_of),
        method!("count(v, /)", count_equal),
        method!("reverse()", |array: A| array.cells().reverse()),
        method!("clear()", |array: A| replace_with_copies(array, 0)),
        method!("byteswap()", swap_bytes),
        method!("buffer_info()", buffer_info),
        method!("tolist()", to_list),
        method!("fromlist(list, /)", from_list),
        method!("tobytes()", to_bytes),
        method!("frombytes(buffer, /)", from_bytes),
        method!("tofile(f, /)", to_file),
        method!("fromfile(f, n, /)", from_file),
        method!("tounicode()", to_unicode),
        method!("fromunicode(ustr, /)", from_unicode),
    ],
)
.subclassable()
.module("array");

/// Makes both classes, as any array may be iterated.
fn array_class() -> PyResult<Gc<Class>> {
    class_on_demand(family::ARRAY_ITERATOR)?;
    let class = class_on_demand(family::ARRAY)?;
    call_method(library("_collections_abc", "MutableSequence")?, "register", &[Value::object(class)])?;
    Ok(class)
}

pub(crate) const ARRAY_MODULE: ModuleDef = ModuleDef {
    name: "array",
    members: &[
        constant!("array", array_class),
        constant!("ArrayType", || class_on_demand(family::ARRAY)),
        constant!("typecodes", || TYPE_CODES),
        function!("_array_reconstructor(arraytype, typecode, mformat_code, items, /)", pickling::reconstruct),
    ],
};
