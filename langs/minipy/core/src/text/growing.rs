//! Makes `s += piece` take amortised constant time on long strings.
//!
//! The sum is then a [`GrowingStr`], whose class is `str` and which `plain` turns into a real one. Sums
//! share a buffer that is only ever appended to, so each can still find its own text at the start of it.

use tracewright::{Buffer, Gc, Mut, Object, OutOfMemory, Str, Value, elidable, new, opaque, traced};

use crate::objects::layout::plain;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, check_room, memory_error};
use crate::runtime::family;
use crate::runtime::values::NOT_IMPLEMENTED;

/// Copying less than this is as quick as keeping a buffer.
const MIN_LENGTH: usize = 1024;

#[derive(Object)]
#[object(family = family::GROWING_STR)]
pub struct GrowingStr {
    buffer: Gc<Buffer<u8>>,
    length: usize,
    pub char_count: usize,
    /// A cache, which traces never read.
    flat: Mut<Option<Gc<Str>>>,
}

#[elidable]
#[inline(never)]
pub(crate) fn flatten(string: Gc<GrowingStr>) -> Gc<Str> {
    string.flat.get().unwrap_or_else(|| {
        let bytes = || string.buffer.as_cells()[..string.length].iter().map(|byte| byte.get());
        let flat = Str::try_build(string.length, |target| {
            target.iter_mut().zip(bytes()).for_each(|(to, byte)| *to = byte)
        })
        .unwrap_or_else(|_| Str::new(&bytes().collect::<Vec<_>>()));
        string.flat.set(Some(flat));
        flat
    })
}

/// Whether `other` is `string`, or the real string that it has been turned into: to the guest, they are one object.
#[traced]
pub(crate) fn is_same_str(other: Value, string: Value) -> bool {
    match (other.downcast::<GrowingStr>(), string.downcast::<GrowingStr>()) {
        (Some(growing), None) => has_become(growing, string),
        (None, Some(growing)) => has_become(growing, other),
        _ => other == string,
    }
}

#[opaque(writes())]
fn has_become(growing: Gc<GrowingStr>, other: Value) -> bool {
    growing.flat.get().is_some_and(|flat| Value::object(flat) == other)
}

/// `str.__add__`.
#[traced]
pub fn add(this: Value, other: Value) -> PyResult {
    let Some(right) = plain(other).downcast::<Str>() else { return Ok(NOT_IMPLEMENTED) };
    let sum = match this.downcast::<GrowingStr>() {
        Some(left) => append(left, right),
        None => concatenate(from_argument::<Gc<Str>>(this)?, right),
    };
    if sum.is_empty() { Err(memory_error()) } else { Ok(sum) }
}

/// Gives an empty value if there is no room.
#[opaque(writes())]
fn concatenate(left: Gc<Str>, right: Gc<Str>) -> Value {
    let sum = if left.len() < MIN_LENGTH || left.len() < 2 * right.len() {
        left.try_concat(right).map(Value::object)
    } else {
        Buffer::try_with_capacity(left.len() + right.len()).and_then(|buffer| {
            buffer.extend_from_slice(left.as_bytes());
            extend(buffer, left.char_count(), right)
        })
    };
    sum.unwrap_or(Value::EMPTY)
}

#[opaque(writes(Buffer<u8>))]
fn append(left: Gc<GrowingStr>, right: Gc<Str>) -> Value {
    if left.buffer.len() > left.length {
        // A longer string has been built on `left`, and uses the part of the buffer that follows it.
        return concatenate(flatten(left), right);
    }
    let buffer = left.buffer.try_reserve(right.len());
    let sum = buffer.and_then(|buffer| {
        // Flattening cannot fail, so a buffer that has grown must leave room for that.
        let leaves_room = buffer == left.buffer || check_room(buffer.capacity()).is_ok();
        if leaves_room { extend(buffer, left.char_count, right) } else { Err(OutOfMemory) }
    });
    sum.unwrap_or(Value::EMPTY)
}

fn extend(buffer: Gc<Buffer<u8>>, char_count: usize, right: Gc<Str>) -> Result<Value, OutOfMemory> {
    let (length, char_count) = (buffer.len() + right.len(), char_count + right.char_count());
    if length > u32::MAX as usize || !buffer.extend_from_slice(right.as_bytes()) {
        return Err(OutOfMemory);
    }
    Ok(Value::object(new!(GrowingStr { buffer: buffer, length: length, char_count: char_count, flat: None })))
}
