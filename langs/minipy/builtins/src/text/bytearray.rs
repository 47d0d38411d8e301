//! The type `bytearray`. A method that reads all of it is that of `bytes`, applied to a copy.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::buffers::cells::assignment_resizes;
use minipy_core::buffers::memory::Memory;
use minipy_core::buffers::view::view_of;
use minipy_core::containers::list::List;
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::containers::sequence::{repetitions, subscript, walked, wrap_index};
use minipy_core::containers::slice::{Bounds, Slice, Span};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, call1, invoke_after, lookup_special, with_joined};
use minipy_core::protocol::comparisons::{holds, truth};
use minipy_core::protocol::iteration::for_each;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{FALSE, NONE, NOT_IMPLEMENTED, boolean, empty_tuple, new_str, type_name};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::quote;
use minipy_core::text::shared::Text;
use minipy_core::text::string::empty_str;
use minipy_core::{class_method, constant, constructor, error, method, next, static_method};
use tracewright::parts::text::join as join_pieces;
use tracewright::{Args, Buffer, Gc, Mut, Object, Str, Value, intern, new, opaque, traced};

use crate::comparison;
use crate::containers::iterators::reduce_walk;
use crate::memory_view::{EXPORT, RELEASE};
use crate::text::bytes::{self, byte_of};
use crate::text::search;

const NOT_A_BYTE: &str = "byte must be in range(0, 256)";
/// How much is copied at first for a test that may fail early.
const PIECE: usize = 256;
/// A byte within this distance is found sooner by a plain loop than by setting up a vector search.
const NEARBY: usize = 32;

/// An empty `bytes`, for the helpers that only ask what type their receiver has.
fn no_bytes() -> Text {
    Text { data: empty_str(), is_str: false }
}

type B = Gc<ByteArray>;

fn initialise(this: B, source: Value, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult<()> {
    resize(this, 0)?;
    match bytes::initial(source, encoding, errors, "bytearray")? {
        bytes::Initial::Zeros(count) => resize(this, count as i64),
        bytes::Initial::Data(data) => append_data(this, data),
    }
}

fn construct(source: Value, encoding: Option<Gc<Str>>, errors: Option<Gc<Str>>) -> PyResult<B> {
    let this = ByteArray::new(b"")?;
    initialise(this, source, encoding, errors).map(|()| this)
}

#[traced]
#[inline]
fn byte_count(this: B) -> usize {
    this.len()
}

#[traced]
#[inline]
fn index_from(key: Value) -> PyResult<i64> {
    match subscript(key)? {
        Some(index) => Ok(index),
        None => Err(type_error_about("bytearray indices must be integers or slices, not {}", key)),
    }
}

#[traced]
#[inline]
fn position_for(this: B, key: Value) -> PyResult<usize> {
    match wrap_index(index_from(key)?, byte_count(this)) {
        Some(position) => Ok(position),
        None => Err(new_error(Exc::IndexError, "bytearray index out of range")),
    }
}

#[traced]
#[inline]
fn byte_from(value: Value) -> PyResult<u8> {
    match value.as_int() {
        Some(number) if (number as u64) < 256 => Ok(number as u8),
        _ => byte_of(value, NOT_A_BYTE),
    }
}

#[traced]
#[inline]
fn item(this: B, key: Value) -> PyResult {
    if let Some(slice) = key.downcast::<Slice>() {
        return Ok(Value::object(select(this, slice.unpack()?.within(byte_count(this)))?));
    }
    let position = position_for(this, key)?;
    Ok(Value::int(this.get(position).unwrap_or(0) as i64))
}

#[opaque(writes())]
fn select(this: B, span: Span) -> PyResult<B> {
    this.cells().select(span).map(ByteArray::holding)
}

#[traced]
#[inline]
fn assign(this: B, key: Value, value: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        return assign_slice(this, slice, value);
    }
    // Either conversion may resize the array, so the bounds are checked last.
    let index = index_from(key)?;
    let byte = byte_from(value)?;
    let position = position_for(this, Value::int(index))?;
    this.set(position, byte);
    Ok(())
}

#[opaque]
fn assign_slice(this: B, slice: Gc<Slice>, value: Value) -> PyResult<()> {
    let bounds = slice.unpack()?;
    if let Some(bytes) = value.downcast::<Bytes>()
        && let Some(range) = bounds.within(this.len()).contiguous()
        && range.len() == bytes.data.len()
    {
        this.cells().write(range.start, bytes.data.as_bytes());
        return Ok(());
    }
    let source = match value.downcast::<ByteArray>() {
        Some(source) => source,
        None if plain(value).is::<Str>()
            || [Special::Index, Special::Float].iter().any(|&name| lookup_special(value, name).is_some()) =>
        {
            return Err(type_error("can assign only bytes, buffers, or iterables of ints in range(0, 256)"));
        }
        None => construct(value, None, None)?,
    };
    if assignment_resizes(bounds.within(this.len()), source.len()) {
        this.check_resizable()?;
    }
    let mut span = bounds.within(this.len());
    if span.step == 1 && span.start == 0 && span.count > source.len() {
        this.delete_front(span.count - source.len());
        span.count = source.len();
    }
    this.cells().assign(span, source.cells(), "bytes").map(|cells| this.replace(cells))
}

#[traced]
fn delete(this: B, key: Value) -> PyResult<()> {
    match key.downcast::<Slice>() {
        Some(slice) => delete_slice(this, slice.unpack()?),
        None => {
            take(this, position_for(this, key)?)?;
            Ok(())
        }
    }
}

#[traced]
fn delete_slice(this: B, bounds: Bounds) -> PyResult<()> {
    if bounds.within(this.len()).count > 0 {
        this.check_resizable()?;
        delete_span(this, bounds.within(this.len()));
    }
    Ok(())
}

#[opaque(writes(ByteArray, Buffer<u8>))]
fn delete_span(this: B, span: Span) {
    if span.start == 0 && span.step == 1 {
        this.delete_front(span.count);
    } else {
        this.replace(this.cells().delete(span));
    }
}

/// Removes a byte, and gives it.
#[traced]
fn take(this: B, position: usize) -> PyResult<u8> {
    this.check_resizable()?;
    let Some(byte) = this.get(position) else {
        return Err(new_error(Exc::IndexError, "bytearray index out of range"));
    };
    delete_span(this, Span { start: position as i64, step: 1, count: 1 });
    Ok(byte)
}

#[traced]
#[inline]
fn append(this: B, value: Value) -> PyResult<()> {
    let byte = byte_from(value)?;
    this.check_resizable()?;
    if this.items.get().push(byte) { Ok(()) } else { grow_by(this, byte) }
}

#[opaque(writes(ByteArray::items, Buffer<u8>))]
fn grow_by(this: B, byte: u8) -> PyResult<()> {
    this.append_bytes(&[byte])
}

#[traced]
#[inline]
fn append_data(this: B, data: Gc<Str>) -> PyResult<()> {
    if !data.is_empty() {
        this.check_resizable()?;
    }
    grow_by_data(this, data)
}

#[opaque(writes(ByteArray::items, Buffer<u8>))]
fn grow_by_data(this: B, data: Gc<Str>) -> PyResult<()> {
    this.append_bytes(data.as_bytes())
}

#[traced]
fn extend(this: B, source: Value) -> PyResult<()> {
    match source.downcast::<Bytes>() {
        Some(bytes) => append_data(this, bytes.data),
        None => extend_in_general(this, source),
    }
}

#[opaque]
fn extend_in_general(this: B, source: Value) -> PyResult<()> {
    if plain(source).downcast::<Str>().is_some_and(|text| !text.is_empty()) {
        return Err(type_error("expected iterable of integers; got: 'str'"));
    }
    let data = match bytes_of_buffer(source)? {
        Some(data) => data,
        None => bytes::collect(source, NOT_A_BYTE)?
            .ok_or_else(|| type_error_about("can't extend bytearray with {}", source))?,
    };
    append_data(this, data)
}

#[opaque]
fn addend(this: Value, other: Value) -> PyResult<Gc<Str>> {
    bytes_of_buffer(other)?
        .ok_or_else(|| error!(TypeError, "can't concat {} to {}", type_name(other), type_name(this)))
}

#[traced]
fn extend_in_place(this: Value, other: Value) -> PyResult {
    let data = match other.downcast::<Bytes>() {
        Some(bytes) => bytes.data,
        None => addend(this, other)?,
    };
    append_data(from_argument(this)?, data)?;
    Ok(this)
}

fn concatenate(this: B, other: Value) -> PyResult {
    let Some(data) = bytes_of_buffer(other)? else { return Ok(NOT_IMPLEMENTED) };
    let sum = ByteArray::holding(this.cells().copy_with_room(data.len())?);
    sum.append_bytes(data.as_bytes()).map(|()| Value::object(sum))
}

fn repeat(this: B, times: Value) -> PyResult {
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    Ok(Value::object(ByteArray::holding(this.cells().repeat(times)?)))
}

fn repeat_in_place(this: Value, times: Value) -> PyResult {
    let array: B = from_argument(this)?;
    let Some(times) = repetitions(times)? else { return Ok(NOT_IMPLEMENTED) };
    if times != 1 && array.len() > 0 {
        array.check_resizable()?;
        array.replace(array.cells().repeat(times)?);
    }
    Ok(this)
}

fn insert(this: B, position: i64, value: Value) -> PyResult<()> {
    let byte = byte_from(value)?;
    this.check_resizable()?;
    this.cells().insert(position, byte.into()).map(|cells| this.replace(cells))
}

#[traced]
fn pop(this: B, index: Option<i64>) -> PyResult<i64> {
    match wrap_index(index.unwrap_or(-1), this.len()) {
        Some(position) => Ok(take(this, position)? as i64),
        None if this.len() == 0 => Err(new_error(Exc::IndexError, "pop from empty bytearray")),
        None => Err(new_error(Exc::IndexError, "pop index out of range")),
    }
}

fn remove(this: B, value: Value) -> PyResult<()> {
    let byte = byte_from(value)?;
    let position = this.memory().find(&[byte], 0..this.len(), false)?;
    take(this, position.ok_or_else(|| value_error("value not found in bytearray"))?).map(drop)
}

fn resize(this: B, size: i64) -> PyResult<()> {
    let size = usize::try_from(size)
        .map_err(|_| error!(ValueError, "Can only resize to positive sizes, got {size}"))?;
    if size != this.len() {
        this.check_resizable()?;
    }
    this.cells().resize(size).map(|cells| this.replace(cells))
}

fn locate(this: B, part: Value, start: Value, end: Value, backwards: bool) -> PyResult<Option<usize>> {
    let bounds = search::Limits::new(start, end)?;
    if let (Some(byte @ 0..=255), false) = (part.as_int(), backwards) {
        let Some(range) = bounds.within(this.len()) else { return Ok(None) };
        let near = range.end.min(range.start + NEARBY);
        return match this.position_of(byte as u8, range.start..near) {
            None => this.memory().find(&[byte as u8], near..range.end, false),
            found => Ok(found),
        };
    }
    let part = search::needle(no_bytes(), part, this.len(), "")?;
    bounds.within(this.len()).map_or(Ok(None), |range| this.memory().find(part.as_bytes(), range, backwards))
}

fn find(this: B, part: Value, start: Value, end: Value, backwards: bool) -> PyResult<i64> {
    Ok(locate(this, part, start, end, backwards)?.map_or(-1, |position| position as i64))
}

fn position(this: B, part: Value, start: Value, end: Value, backwards: bool) -> PyResult<usize> {
    locate(this, part, start, end, backwards)?.ok_or_else(|| value_error("subsection not found"))
}

fn contains_part(this: B, part: Value) -> PyResult<bool> {
    if Memory::of(part).is_none() && lookup_special(part, Special::Index).is_none() {
        no_bytes().argument(part, "")?;
    }
    Ok(locate(this, part, NONE, NONE, false)?.is_some())
}

fn count(this: B, part: Value, start: Value, end: Value) -> PyResult<usize> {
    let bounds = search::Limits::new(start, end)?;
    let part = search::needle(no_bytes(), part, this.len(), "")?;
    let Some(range) = bounds.within(this.len()) else { return Ok(0) };
    Ok(search::occurrences(no_bytes(), this.memory().to_str(range)?.as_bytes(), part))
}

fn has_affix(this: B, affixes: Value, start: Value, end: Value, at_start: bool) -> PyResult<bool> {
    let range = search::Limits::new(start, end)?.within(this.len());
    search::any_affix(no_bytes(), affixes, this.len(), at_start, |affix| {
        range.clone().filter(|range| range.len() >= affix.len()).is_some_and(|range| {
            let start = if at_start { range.start } else { range.end - affix.len() };
            affix.iter().zip(start..).all(|(&byte, position)| this.get(position) == Some(byte))
        })
    })
}

fn compare_bytes(op: CompareOp, this: B, other: Value) -> PyResult {
    let with = |memory: Memory, range: std::ops::Range<usize>| -> PyResult {
        if matches!(op, CompareOp::Eq | CompareOp::Ne) && this.len() != range.len() {
            return Ok(boolean(op == CompareOp::Ne));
        }
        Ok(boolean(holds(op, this.memory().compare(0..this.len(), memory, range)?)))
    };
    if let Some(memory) = Memory::of(other) {
        return with(memory, 0..memory.len());
    }
    let Ok(Some(view)) = view_of(other) else { return Ok(NOT_IMPLEMENTED) };
    let outcome =
        if view.is_contiguous() { with(view.memory()?, view.extent()) } else { Ok(NOT_IMPLEMENTED) };
    view.release().and(outcome)
}

/// A test such as `isdigit`, which stops soon after the first byte that fails it. `ending` makes any start pass that
/// some longer text could pass with.
fn passes(name: &str, ending: &[u8], this: B) -> PyResult {
    let test = builtin_class(family::BYTES).versioned.find(intern(name));
    let mut length = PIECE;
    while 8 * length < this.len() {
        let start = this.memory().to_str(0..length)?.try_concat(intern(ending))?;
        if call1(test, bytes_of(start))? == FALSE {
            return Ok(FALSE);
        }
        length *= 8;
    }
    call1(test, bytes_of(this.cells().to_str()?))
}

/// Calls the method of `bytes`, and turns each `bytes` in its result into a `bytearray`.
fn as_bytes_would(name: &str, this: B, args: Args, keywords: Keywords) -> PyResult {
    let method = builtin_class(family::BYTES).versioned.find(intern(name));
    let receiver = bytes_of(this.cells().to_str()?);
    let result = with_joined(args, keywords, |args, names| invoke_after(method, receiver, args, names))?;
    let thaw = |part: Value| match part.downcast::<Bytes>() {
        Some(bytes) => ByteArray::new(bytes.data.as_bytes()).map(Value::object),
        None => Ok(part),
    };
    if !matches!(result.family(), family::LIST | family::TUPLE) {
        return thaw(result);
    }
    let parts = List::new();
    for_each(result, |part| parts.try_push(thaw(part)?))?;
    Ok(if result.is::<List>() { Value::object(parts) } else { Value::object(parts.to_tuple()) })
}

fn describe(this: Value) -> PyResult<Gc<Str>> {
    let data = from_argument::<B>(this)?.cells().to_str()?;
    let literal = quote::quote(Text { data, is_str: false })?;
    let (name, literal) = (type_name(this), literal.as_bytes());
    // Unlike that of `bytes`, this text escapes an apostrophe even between double quotes.
    let pieces = literal.split(|&byte| byte == b'\'' && literal.ends_with(b"\""));
    let pieces =
        pieces.enumerate().flat_map(|(nth, piece)| [if nth == 0 { &b""[..] } else { b"\\'" }, piece]);
    Ok(join_pieces([name.as_bytes(), b"("].into_iter().chain(pieces).chain([&b")"[..]]), b"")?)
}

fn reduce(this: Value, protocol: Option<i64>) -> PyResult {
    let data = bytes_of(from_argument::<B>(this)?.cells().to_str()?);
    let (state, latin_1) = (Some(call_method(this, "__getstate__", &[])?), new_str("latin-1"));
    Ok(match protocol.unwrap_or(2) {
        _ if !truth(data)? => rebuilt_by_class(this, &[], state),
        ..3 => rebuilt_by_class(this, &[call_method(data, "decode", &[latin_1])?, latin_1], state),
        _ => rebuilt_by_class(this, &[data], state),
    })
}

fn from_hex(class: Value, text: Value) -> PyResult {
    call1(class, Value::object(ByteArray::new(&bytes::parse_hex(text)?)?))
}

macro_rules! byte_array_type {
    (borrowed: $($name:literal)*; tests: $($test:literal $ending:literal)*; $($row:expr,)*) => {
        TypeDef::new("bytearray", &[
            $($row,)*
            $(method!(concat!($name, "(*args, **kwargs)"), |this, args, keywords| {
                as_bytes_would($name, this, args, keywords)
            }),)*
            $(method!(concat!($test, "()"), |this| passes($test, $ending, this)),)*
        ])
    };
}

pub(crate) const BYTE_ARRAY: TypeDef = byte_array_type! {
    borrowed: "__mod__" "capitalize" "center" "decode" "expandtabs" "hex" "join" "ljust" "lower" "lstrip"
        "partition" "removeprefix" "removesuffix" "replace" "rjust" "rpartition" "rsplit" "rstrip" "split" "splitlines"
        "strip" "swapcase" "title" "translate" "upper" "zfill";
    tests: "isalnum" b"" "isalpha" b"" "isascii" b"" "isdigit" b"" "isspace" b"" "islower" b"a" "isupper" b"A"
        "istitle" b" A";
    constructor!("bytearray(source=, encoding=, errors=)", construct).overloaded().role(Role::Drains),
    method!("__init__(source=, encoding=, errors=)", initialise),
    constant!("__doc__", || "bytearray(source, encoding, errors) -> a mutable sequence of bytes"),
    EXPORT,
    RELEASE,
    method!("__len__()", traced byte_count(this)),
    method!("__getitem__(key, /)", traced item(this, key)),
    method!("__setitem__(key, value, /)", traced assign(this, key, value)),
    method!("__delitem__(key, /)", traced delete(this, key)),
    method!("__contains__(key, /)", contains_part),
    method!("__iter__()", traced new_iterator(this)),
    method!("__add__(value, /)", concatenate),
    method!("__iadd__(value, /)", traced extend_in_place(this, other)),
    method!("__mul__(value, /)", repeat),
    method!("__rmul__(value, /)", repeat),
    method!("__imul__(value, /)", repeat_in_place),
    method!("__rmod__(value, /)", |this: Value, other: Value| match plain(other).is::<ByteArray>() {
        true => binary(BinaryOp::Mod, plain(other), this),
        false => Ok(NOT_IMPLEMENTED),
    }),
    method!("__repr__()", describe),
    method!("__reduce__()", |this| reduce(this, None)),
    method!("__reduce_ex__(protocol=, /)", reduce),
    method!("__alloc__()", |this: B| this.items.get().capacity() + usize::from(this.len() > 0)),
    constant!("__hash__", || NONE),
    comparison!("__eq__", compare_bytes(Eq)),
    comparison!("__ne__", compare_bytes(Ne)),
    comparison!("__lt__", compare_bytes(Lt)),
    comparison!("__le__", compare_bytes(Le)),
    comparison!("__gt__", compare_bytes(Gt)),
    comparison!("__ge__", compare_bytes(Ge)),
    method!("append(item, /)", traced append(this, value)),
    method!("extend(iterable_of_ints, /)", traced extend(this, source)).role(Role::Drains),
    method!("insert(index, item, /)", insert),
    method!("pop(index=, /)", traced pop(this, index)),
    method!("remove(value, /)", remove),
    method!("reverse()", |this: B| this.cells().reverse()),
    method!("clear()", |this: B| resize(this, 0)),
    method!("copy()", |this: B| this.cells().try_copy().map(ByteArray::holding)),
    method!("resize(size, /)", resize),
    method!("find(sub, start=, end=, /)", |this, part, start, end| find(this, part, start, end, false)),
    method!("rfind(sub, start=, end=, /)", |this, part, start, end| find(this, part, start, end, true)),
    method!("index(sub, start=, end=, /)", |this, part, start, end| position(this, part, start, end, false)),
    method!("rindex(sub, start=, end=, /)", |this, part, start, end| position(this, part, start, end, true)),
    method!("count(sub, start=, end=, /)", count),
    method!("startswith(prefix, start=, end=, /)", |this, affix, start, end| has_affix(this, affix, start, end, true)),
    method!("endswith(suffix, start=, end=, /)", |this, affix, start, end| has_affix(this, affix, start, end, false)),
    class_method!("fromhex(string, /)", from_hex),
    static_method!("maketrans(frm, to, /)", bytes::make_table),
}
.subclassable()
.public();

#[derive(Object)]
#[object(family = family::BYTE_ARRAY_ITERATOR)]
struct ByteArrayIterator {
    /// Empty once it is spent.
    source: Mut<Value>,
    position: Mut<usize>,
}

impl ByteArrayIterator {
    fn length(&self) -> usize {
        walked::<ByteArray>(self.source.get()).map_or(0, |array| array.len())
    }
}

#[traced]
fn new_iterator(array: Value) -> Gc<ByteArrayIterator> {
    new!(ByteArrayIterator { source: array, position: 0 })
}

#[traced]
#[inline]
fn advance(iterator: Gc<ByteArrayIterator>) -> Option<Value> {
    let position = iterator.position.get();
    let Some(byte) = walked::<ByteArray>(iterator.source.get())?.get(position) else {
        iterator.source.set(Value::EMPTY);
        return None;
    };
    iterator.position.set(position.wrapping_add(1));
    Some(Value::int(byte as i64))
}

pub(crate) const BYTE_ARRAY_ITERATOR: TypeDef = TypeDef::new(
    "bytearray_iterator",
    &[
        next!(traced advance(iterator)),
        method!("__length_hint__()", |it: Gc<ByteArrayIterator>| it
            .length()
            .saturating_sub(it.position.get())),
        method!("__reduce__()", |it: Gc<ByteArrayIterator>| {
            reduce_walk("iter", &it.source, it.position.get(), Value::object(empty_tuple()))
        }),
        method!("__setstate__(state, /)", |it: Gc<ByteArrayIterator>, to: i64| {
            it.position.set(to.clamp(0, it.length() as i64) as usize)
        }),
    ],
);
