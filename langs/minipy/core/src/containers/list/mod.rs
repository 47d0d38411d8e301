//! `list`: its storage, and the operations that traces inline.
//!
//! The items are in one buffer, of `i64` or `f64` while they are all ints or all floats other than NaN. An empty list takes
//! the kind of the first item that does not fit; any other list changes to values, and stays so.

pub mod bulk;
mod items;
pub mod sorting;

use tracewright::{Args, Buffer, DistinctNan, Gc, Mut, Object, Traced, Value, elidable, new, traced};

use crate::containers::consumers::{Job, consume};
use crate::containers::sequence::{Items, length_hint};
use crate::protocol::iteration::iterate;
use crate::runtime::errors::{PyResult, check_room};
use crate::runtime::family;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple};

/// Evaluates `$body` with the list's buffer, whichever kind it is.
macro_rules! with_buffer {
    ($storage:expr, |$buffer:ident| $body:expr) => {
        match $storage {
            $crate::containers::list::Storage::Values($buffer) => $body,
            $crate::containers::list::Storage::Ints($buffer) => $body,
            $crate::containers::list::Storage::Floats($buffer) => $body,
        }
    };
}
pub(crate) use with_buffer;

/// With its header, a buffer of this many items fills a cache line.
const FIRST_CAPACITY: usize = 5;

/// Traces unroll the building of a display of up to this many items, so that the optimiser can remove the list if it
/// does not escape.
const UNROLLED_LENGTH: usize = 16;

#[derive(Object)]
#[object(family = family::LIST)]
pub struct List {
    /// The buffer of a `Storage`. No other list has it, unless its capacity is zero.
    pub items: Mut<Value>,
}

#[derive(Clone, Copy, Traced)]
pub(crate) enum Storage {
    Values(Gc<Buffer<Value>>),
    Ints(Gc<Buffer<i64>>),
    Floats(Gc<Buffer<f64>>),
}

#[traced]
impl Storage {
    #[inline(always)]
    fn of(items: Value) -> Storage {
        if let Some(values) = items.downcast::<Buffer<Value>>() {
            Storage::Values(values)
        } else if let Some(ints) = items.downcast::<Buffer<i64>>() {
            Storage::Ints(ints)
        } else {
            Storage::Floats(items.downcast::<Buffer<f64>>().expect("a list holds a buffer"))
        }
    }

    /// An empty buffer of the narrowest kind that holds `item`.
    #[inline]
    fn suiting(item: Value, capacity: usize) -> Storage {
        match storage_family(item) {
            family::INT => Storage::Ints(Buffer::with_capacity(capacity)),
            family::FLOAT => Storage::Floats(Buffer::with_capacity(capacity)),
            _ => Storage::Values(Buffer::with_capacity(capacity)),
        }
    }

    #[inline(always)]
    fn buffer(self) -> Value {
        match self {
            Storage::Values(values) => Value::object(values),
            Storage::Ints(ints) => Value::object(ints),
            Storage::Floats(floats) => Value::object(floats),
        }
    }

    #[inline(always)]
    fn len(self) -> usize {
        match self {
            Storage::Values(values) => values.len(),
            Storage::Ints(ints) => ints.len(),
            Storage::Floats(floats) => floats.len(),
        }
    }

    #[inline(always)]
    fn get(self, position: usize) -> Option<Value> {
        match self {
            Storage::Values(values) => values.get(position),
            Storage::Ints(ints) => Some(Value::int(ints.get(position)?)),
            Storage::Floats(floats) => Some(Value::float(floats.get(position)?)),
        }
    }

    /// Fails if there is no room, or the item is of another kind.
    #[inline(always)]
    fn push(self, item: Value) -> bool {
        match self {
            Storage::Values(values) => values.push(item),
            Storage::Ints(ints) => match item.as_int() {
                Some(number) => ints.push(number),
                None => false,
            },
            Storage::Floats(floats) => match bare_float(item) {
                Some(number) => floats.push(number),
                None => false,
            },
        }
    }
}

/// The family by which an item's buffer is chosen. A NaN counts as an object, as unboxing would lose its identity.
#[traced]
#[inline(always)]
fn storage_family(item: Value) -> u8 {
    if item.is::<DistinctNan>() { tracewright::family::OBJECT } else { item.family() }
}

/// The item as a buffer of floats holds it, if one can.
#[traced]
#[inline(always)]
fn bare_float(item: Value) -> Option<f64> {
    if item.is::<DistinctNan>() { None } else { item.as_float() }
}

/// Checks that there is memory for a copy of so many items.
#[traced]
#[inline(always)]
pub fn check_room_for(count: usize) -> PyResult<()> {
    check_room(count.wrapping_mul(8))
}

#[elidable]
#[inline]
fn no_items() -> Value {
    Value::object(vm().no_items)
}

#[traced]
impl List {
    #[inline]
    pub fn new() -> Gc<List> {
        List::holding(no_items())
    }

    /// An empty list that is to hold objects.
    #[native]
    pub fn with_room(capacity: usize) -> Gc<List> {
        List::holding(Value::object(Buffer::<Value>::with_capacity(capacity)))
    }

    #[inline]
    pub fn holding(buffer: Value) -> Gc<List> {
        new!(List { items: buffer })
    }

    /// A list display.
    #[traced(unroll)]
    #[inline]
    pub fn of(items: Args) -> Gc<List> {
        let count = items.len();
        if count == 0 {
            return List::new();
        }
        if count > UNROLLED_LENGTH {
            return List::of_many(items);
        }
        let mut sample = items.get(0);
        if matches!(storage_family(sample), family::INT | family::FLOAT) {
            for position in 1..count {
                if storage_family(items.get(position)) != sample.family() {
                    sample = NONE;
                    break;
                }
            }
        }
        let storage = Storage::suiting(sample, count);
        for position in 0..count {
            storage.push(items.get(position));
        }
        List::holding(storage.buffer())
    }

    #[opaque(writes())]
    fn of_many(items: Args) -> Gc<List> {
        List::from_values(items.as_slice())
    }

    #[inline(always)]
    fn storage(&self) -> Storage {
        Storage::of(self.items.get())
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.storage().len()
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> Option<Value> {
        self.storage().get(position)
    }

    /// Fails if there is no such position, or no memory for a buffer that can hold the item.
    #[inline(always)]
    pub fn set(&self, position: usize, item: Value) -> bool {
        match self.storage() {
            Storage::Values(values) => return values.set(position, item),
            Storage::Ints(ints) => {
                if let Some(number) = item.as_int() {
                    return ints.set(position, number);
                }
            }
            Storage::Floats(floats) => {
                if let Some(number) = bare_float(item) {
                    return floats.set(position, number);
                }
            }
        }
        self.widen().is_some_and(|values| values.set(position, item))
    }

    #[inline(always)]
    pub fn push(&self, item: Value) {
        if !self.storage().push(item) {
            self.push_elsewhere(item);
        }
    }

    /// As `push`, where the guest chooses how long the list gets.
    #[inline(always)]
    pub fn try_push(&self, item: Value) -> PyResult<()> {
        if !self.storage().push(item) {
            check_room_for(self.len().wrapping_mul(2))?;
            self.push_elsewhere(item);
        }
        Ok(())
    }

    #[inline(never)]
    fn push_elsewhere(&self, item: Value) {
        if self.len() == 0 {
            let storage = Storage::suiting(item, FIRST_CAPACITY);
            storage.push(item);
            self.items.set(storage.buffer());
        } else {
            self.items.set(bulk::grown_by(self.items.get(), item));
        }
    }

    #[inline]
    pub fn pop(&self) -> Option<Value> {
        match self.storage() {
            Storage::Values(values) => values.pop(),
            Storage::Ints(ints) => Some(Value::int(ints.pop()?)),
            Storage::Floats(floats) => Some(Value::float(floats.pop()?)),
        }
    }

    pub fn clear(&self) {
        self.items.set(no_items());
    }

    pub fn extend(&self, iterable: Value) -> PyResult<()> {
        if let Some(other) = iterable.downcast::<List>() {
            self.append_all(other.items.get())
        } else if let Some(items) = bulk::known_items(iterable)? {
            self.append_all(items)
        } else {
            self.drain(iterable)
        }
    }

    /// Appends the items of an iterator. CPython calls `__length_hint__` first, which a program's own class can
    /// observe, so that is done here too.
    fn drain(&self, iterable: Value) -> PyResult<()> {
        let iterator = iterate(iterable)?;
        if matches!(iterable.family(), family::INSTANCE | family::DERIVED) {
            length_hint(iterable)?;
        }
        consume(Job::Append, iterator, Value::object(Gc::of(self)), Value::EMPTY)?;
        Ok(())
    }

    #[inline]
    pub fn copy(&self) -> Gc<List> {
        List::holding(bulk::duplicate(self.items.get()))
    }

    #[inline]
    pub fn to_tuple(&self) -> Tuple {
        bulk::freeze(self.items.get())
    }
}

/// `list(iterable)`.
#[traced]
pub fn to_list(iterable: Value) -> PyResult<Gc<List>> {
    if let Some(list) = iterable.downcast::<List>() {
        check_room_for(list.len())?;
        return Ok(list.copy());
    }
    if let Some(items) = bulk::known_items(iterable)? {
        return Ok(List::holding(items));
    }
    let list = List::new();
    list.drain(iterable)?;
    Ok(list)
}

impl Items for Gc<List> {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn item(self, position: usize) -> Option<Value> {
        self.get(position)
    }
}
