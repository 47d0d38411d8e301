//! Work on many items of a list at once. None of it runs guest code.
//!
//! Functions here take and give bare buffers where they can, so that a temporary list need not exist.

use std::cell::Cell;

use tracewright::{Buffer, Frozen, Gc, Str, Value, Word, opaque, traced};

use crate::containers::consumers::{add_exactly, compensated};
use crate::containers::dict::views::{Part, shown_by};
use crate::containers::keys::Probe;
use crate::containers::list::{List, Storage, check_room_for, no_items, storage_family, with_buffer};
use crate::containers::range::{Progression, Range};
use crate::containers::sequence;
use crate::containers::set::set_in;
use crate::containers::slice::Span;
use crate::error;
use crate::protocol::conversions::length;
use crate::runtime::errors::{PyResult, memory_error};
use crate::runtime::family;
use crate::runtime::values::{NONE, Tuple, empty_tuple};
use crate::text::bytes::Bytes;
use crate::text::string::characters;

/// What a list's buffer may hold.
trait Element: Word + 'static {
    fn to_value(self) -> Value;
}

impl Element for Value {
    #[inline(always)]
    fn to_value(self) -> Value {
        self
    }
}

impl Element for i64 {
    #[inline(always)]
    fn to_value(self) -> Value {
        Value::int(self)
    }
}

impl Element for f64 {
    #[inline(always)]
    fn to_value(self) -> Value {
        Value::float(self)
    }
}

impl Storage {
    /// The narrowest buffer of these items. Something else must keep them alive.
    fn from_values(items: &[Value]) -> Storage {
        let Some(&first) = items.first() else { return Storage::of(no_items()) };
        let is_number = matches!(storage_family(first), family::INT | family::FLOAT);
        if !is_number || items.iter().any(|&item| storage_family(item) != first.family()) {
            return Storage::Values(Buffer::from_slice(items));
        }
        let storage = Storage::suiting(first, items.len());
        for &item in items {
            storage.push(item);
        }
        storage
    }

    /// This buffer if it is of values, or else a copy that is.
    pub(super) fn to_values(self) -> Gc<Buffer<Value>> {
        if let Storage::Values(values) = self {
            return values;
        }
        self.to_values_with_room(0)
    }

    fn to_values_with_room(self, room: usize) -> Gc<Buffer<Value>> {
        with_buffer!(self, |buffer| {
            let values = Buffer::with_capacity(buffer.len() + room);
            for item in buffer.iter() {
                values.push(item.to_value());
            }
            values
        })
    }

    fn try_to_values(self) -> PyResult<Gc<Buffer<Value>>> {
        if !matches!(self, Storage::Values(_)) {
            check_room_for(self.len())?;
        }
        Ok(self.to_values())
    }

    fn holds(self, item: Value) -> bool {
        match self {
            Storage::Values(_) => true,
            Storage::Ints(_) => item.family() == family::INT,
            Storage::Floats(_) => storage_family(item) == family::FLOAT,
        }
    }
}

/// Evaluates `$body` with two buffers of one kind, which are copies if the kinds differ.
macro_rules! with_buffers {
    ($left:expr, $right:expr, |$a:ident, $b:ident| $body:expr) => {
        match ($left, $right) {
            (Storage::Ints($a), Storage::Ints($b)) => $body,
            (Storage::Floats($a), Storage::Floats($b)) => $body,
            (left, right) => {
                let ($a, $b) = (left.try_to_values()?, right.try_to_values()?);
                $body
            }
        }
    };
}

#[traced]
impl List {
    /// Changes to a buffer of values, if there is memory for one.
    #[opaque(writes(List::items))]
    #[cold]
    pub(super) fn widen(&self) -> Option<Gc<Buffer<Value>>> {
        check_room_for(self.len()).ok()?;
        let values = self.storage().to_values();
        self.items.set(Value::object(values));
        Some(values)
    }

    /// `position` is at most the length.
    #[opaque(writes(List::items, Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub fn insert(&self, position: usize, item: Value) -> PyResult<()> {
        self.try_push(item)?;
        with_buffer!(self.storage(), |buffer| {
            let last = buffer.len() - 1;
            if let Some(item) = buffer.get(last) {
                shift(buffer, position + 1, position..last);
                buffer.set(position, item);
            }
        });
        Ok(())
    }

    #[opaque(writes(Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub fn remove(&self, position: usize) -> Option<Value> {
        with_buffer!(self.storage(), |buffer| {
            let item = buffer.get(position)?;
            shift(buffer, position, position + 1..buffer.len());
            buffer.pop();
            Some(item.to_value())
        })
    }

    #[opaque(writes(Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub fn reverse(&self) {
        with_buffer!(self.storage(), |buffer| buffer.reverse())
    }

    /// Appends the items of a buffer, which may be this list's.
    pub(super) fn append_all(&self, source: Value) -> PyResult<()> {
        self.replace(self.len(), 0, source)
    }

    /// Overwrites `count` items from `start` by those of a buffer, if it has as many and is of the same kind.
    #[inline]
    pub(super) fn copy_over(&self, start: usize, count: usize, source: Value) -> bool {
        match (self.storage(), Storage::of(source)) {
            (Storage::Values(to), Storage::Values(from)) if from.len() == count => {
                copy_values(to, start, from)
            }
            (Storage::Ints(to), Storage::Ints(from)) if from.len() == count => copy_ints(to, start, from),
            (Storage::Floats(to), Storage::Floats(from)) if from.len() == count => {
                copy_floats(to, start, from)
            }
            _ => return false,
        }
        true
    }

    /// Replaces `count` items from `start` by those of a buffer, which may be this list's.
    #[opaque(writes(List::items, Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub(super) fn replace(&self, start: usize, count: usize, source: Value) -> PyResult<()> {
        let (storage, incoming) = (self.storage(), Storage::of(source));
        if incoming.len() == 0 {
            with_buffer!(storage, |buffer| buffer.remove_range(start..start + count));
            self.drop_spare_room();
            return Ok(());
        }
        if with_buffer!(storage, |buffer| buffer.capacity()) == 0 {
            check_room_for(incoming.len())?;
            self.items.set(duplicate(source));
            return Ok(());
        }
        with_buffers!(storage, incoming, |target, source| {
            let target = target.try_reserve(source.len().saturating_sub(count))?;
            target.splice(start..start + count, source, 0..source.len());
            self.items.set(Value::object(target));
        });
        Ok(())
    }

    /// Overwrites the items in `span` by as many from a buffer, which may be this list's.
    #[opaque(writes(List::items, Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub(super) fn overwrite(&self, span: Span, source: Value) -> PyResult<()> {
        check_room_for(span.count)?;
        let incoming = Storage::of(if source == self.items.get() { duplicate(source) } else { source });
        let (given, wanted) = (incoming.len(), span.count);
        if given != wanted {
            return Err(error!(
                ValueError,
                "attempt to assign sequence of size {given} to extended slice of size {wanted}"
            ));
        }
        if given > 0 {
            with_buffers!(self.storage(), incoming, |target, source| {
                for (nth, item) in source.iter().enumerate() {
                    target.set(span.at(nth), item);
                }
                self.items.set(Value::object(target));
            });
        }
        Ok(())
    }

    #[opaque(writes(List::items, Buffer<Value>, Buffer<i64>, Buffer<f64>))]
    pub fn delete(&self, span: Span) {
        let Some(last) = span.count.checked_sub(1) else { return };
        let (first, stride) = (span.at(0).min(span.at(last)), span.step.unsigned_abs() as usize);
        with_buffer!(self.storage(), |buffer| {
            // After each deleted item comes a run of kept ones, which is empty if the slice has no gaps.
            for nth in if stride == 1 { last } else { 0 }..span.count {
                let deleted = first + nth * stride;
                let end = if nth == last { buffer.len() } else { deleted + stride };
                shift(buffer, deleted - nth, deleted + 1..end);
            }
            buffer.truncate(buffer.len() - span.count);
        });
        self.drop_spare_room();
    }

    /// The sum, if the items are unboxed and it needs no big integer.
    #[opaque(writes())]
    pub fn unboxed_sum(&self) -> Option<Value> {
        match self.storage() {
            Storage::Ints(ints) => {
                ints.as_cells().iter().try_fold(0, |sum, n| n.get().checked_add(sum)).map(Value::int)
            }
            Storage::Floats(floats) if !floats.is_empty() => {
                let (sum, error) = floats.as_cells().iter().fold((0.0, 0.0), |(sum, errors), number| {
                    let (sum, error) = add_exactly(sum, number.get());
                    (sum, errors + error)
                });
                Some(Value::distinct_float(compensated(sum, error)))
            }
            _ => None,
        }
    }

    /// The first greatest or least item, if there are any and they are unboxed.
    #[opaque(writes())]
    pub fn unboxed_extreme(&self, greatest: bool) -> Option<Value> {
        fn extreme<T: Element + PartialOrd>(items: &[Cell<T>], greatest: bool) -> Option<Value> {
            let items = items.iter().map(Cell::get);
            let best = if greatest {
                items.reduce(|best, item| if item > best { item } else { best })
            } else {
                items.reduce(|best, item| if item < best { item } else { best })
            };
            best.map(T::to_value)
        }
        match self.storage() {
            Storage::Ints(ints) => extreme(ints.as_cells(), greatest),
            Storage::Floats(floats) => extreme(floats.as_cells(), greatest),
            Storage::Values(_) => None,
        }
    }
}

impl List {
    /// Something else must keep the items alive.
    pub fn from_values(items: &[Value]) -> Gc<List> {
        List::holding(Storage::from_values(items).buffer())
    }

    /// Moves to a smaller buffer if a large one is mostly unused.
    fn drop_spare_room(&self) {
        if self.capacity() / 8 > self.len().max(128) && check_room_for(self.len()).is_ok() {
            self.items.set(duplicate(self.items.get()));
        }
    }

    /// Whether the lists are equal, if `items_equal` can tell for all the items that matter.
    pub fn equal_by(
        &self,
        other: Gc<List>,
        items_equal: impl Fn(Value, Value) -> Option<bool>,
    ) -> Option<bool> {
        buffers_equal(self.items.get(), other.items.get(), items_equal)
    }

    pub fn capacity(&self) -> usize {
        with_buffer!(self.storage(), |buffer| buffer.capacity())
    }

    /// The items, each read when it is reached.
    pub fn iter(&self) -> impl Iterator<Item = Value> + Clone + use<> {
        let list = Gc::of(self);
        (0..).map_while(move |position| list.get(position))
    }
}

/// One function for each kind of buffer, so that each declares just the one that it writes.
macro_rules! copiers {
    ($($name:ident: $item:ty),*) => {$(
        #[opaque(writes(Buffer<$item>))]
        #[inline]
        fn $name(target: Gc<Buffer<$item>>, start: usize, source: Gc<Buffer<$item>>) {
            target.copy_from(start, source, 0..source.len());
        }
    )*};
}

copiers!(copy_values: Value, copy_ints: i64, copy_floats: f64);

/// Moves the items in `range` to `start`.
#[inline]
fn shift<T: Element>(buffer: Gc<Buffer<T>>, start: usize, range: std::ops::Range<usize>) {
    if !range.is_empty() {
        buffer.copy_from(start, buffer, range);
    }
}

/// A buffer with the items of `items` and then `item`, which did not fit there.
#[opaque(writes())]
pub(super) fn grown_by(items: Value, item: Value) -> Value {
    let storage = Storage::of(items);
    let storage = if storage.holds(item) { storage } else { Storage::Values(storage.to_values_with_room(1)) };
    let grown = with_buffer!(storage, |buffer| Value::object(buffer.reserve(1)));
    Storage::of(grown).push(item);
    grown
}

#[opaque(writes())]
pub(super) fn duplicate(items: Value) -> Value {
    select(items, Span { start: 0, step: 1, count: Storage::of(items).len() })
}

#[opaque(writes())]
#[inline]
pub(super) fn select(items: Value, span: Span) -> Value {
    if span.count == 0 {
        return no_items();
    }
    with_buffer!(Storage::of(items), |buffer| Value::object(buffer.strided(
        span.start as usize,
        span.step as isize,
        span.count
    )))
}

#[opaque(writes())]
pub(super) fn freeze(items: Value) -> Tuple {
    let storage = Storage::of(items);
    if storage.len() == 0 {
        return empty_tuple();
    }
    if let Storage::Values(values) = storage
        && let Ok(tuple) = Frozen::try_copy_of(values, 0..values.len())
    {
        return tuple;
    }
    with_buffer!(storage, |buffer| {
        Frozen::from_fn(buffer.len(), |position| buffer.get(position).map_or(NONE, Element::to_value))
    })
}

#[opaque(writes())]
pub fn concatenate(left: Value, right: Value) -> PyResult {
    check_room_for(Storage::of(left).len() + Storage::of(right).len())?;
    match (Storage::of(left), Storage::of(right)) {
        (first, _) if first.len() == 0 => Ok(duplicate(right)),
        (_, second) if second.len() == 0 => Ok(duplicate(left)),
        (first, second) => with_buffers!(first, second, |first, second| {
            let both = Buffer::try_with_capacity(first.len() + second.len())?;
            both.extend_from(first, 0..first.len());
            both.extend_from(second, 0..second.len());
            Ok(Value::object(both))
        }),
    }
}

#[opaque(writes())]
pub fn repeat(items: Value, times: usize) -> PyResult {
    with_buffer!(Storage::of(items), |buffer| {
        let length = buffer.len().checked_mul(times).ok_or_else(memory_error)?;
        let Some(first) = buffer.get(0).filter(|_| length > 0) else { return Ok(no_items()) };
        let repeated = Buffer::try_with_capacity(length)?;
        if buffer.len() == 1 {
            repeated.resize(length, first);
        } else {
            repeated.extend_from(buffer, 0..buffer.len());
        }
        while repeated.len() < length {
            repeated.extend_from(repeated, 0..repeated.len().min(length - repeated.len()));
        }
        Ok(Value::object(repeated))
    })
}

/// A new buffer with the items of a built-in container other than a list.
#[traced]
#[inline]
pub(super) fn known_items(iterable: Value) -> PyResult<Option<Value>> {
    if let Some(tuple) = iterable.downcast::<Frozen<Value>>() {
        check_room_for(tuple.len())?;
        Ok(Some(thaw(tuple)))
    } else if let Some(range) = iterable.downcast::<Range>() {
        match range.progression() {
            Some(numbers) => Ok(Some(spell_out(numbers)?)),
            None => refuse_if_absurd(range),
        }
    } else if matches!(
        iterable.family(),
        family::STR
            | family::BYTES
            | family::DICT
            | family::DICT_KEYS
            | family::DICT_VALUES
            | family::SET
            | family::FROZEN_SET
    ) {
        Ok(Some(list_at_once(iterable)?))
    } else {
        Ok(None)
    }
}

#[opaque(writes())]
fn list_at_once(container: Value) -> PyResult {
    fn gather(count: usize, items: impl Iterator<Item = Value>) -> PyResult {
        let mut items = items.peekable();
        let list = List::holding(match items.peek().copied().map(storage_family) {
            None => no_items(),
            Some(family::INT) => Value::object(Buffer::<i64>::try_with_capacity(count)?),
            Some(family::FLOAT) => Value::object(Buffer::<f64>::try_with_capacity(count)?),
            Some(_) => Value::object(Buffer::<Value>::try_with_capacity(count)?),
        });
        items.try_for_each(|item| list.try_push(item))?;
        Ok(list.items.get())
    }
    if let Some(text) = container.downcast::<Str>() {
        gather(text.char_count(), characters(&text))
    } else if let Some(bytes) = container.downcast::<Bytes>() {
        gather(bytes.data.len(), bytes.data.as_bytes().iter().map(|&byte| Value::int(byte.into())))
    } else if let Some(set) = set_in(container) {
        gather(set.len(), set.hashed_keys().map(|(key, _)| key))
    } else {
        let (dict, part) =
            container.downcast().map_or_else(|| shown_by(container), |dict| (dict, Part::Keys));
        gather(dict.len(), dict.iter().map(|(key, value)| if part == Part::Keys { key } else { value }))
    }
}

#[opaque(writes())]
fn thaw(tuple: Tuple) -> Value {
    Storage::from_values(tuple.as_slice()).buffer()
}

#[opaque(writes())]
fn spell_out(numbers: Progression) -> PyResult {
    let ints = Buffer::<i64>::try_with_capacity(numbers.count as usize)?;
    for nth in 0..numbers.count {
        ints.push(numbers.at(nth));
    }
    Ok(Value::object(ints))
}

/// A range of big integers is iterated, unless its items could never fit.
#[opaque]
fn refuse_if_absurd(range: Gc<Range>) -> PyResult<Option<Value>> {
    Buffer::<i64>::try_with_capacity(length(Value::object(range))? as usize)?;
    Ok(None)
}

#[opaque(writes())]
#[inline]
pub(super) fn find_int(ints: Gc<Buffer<i64>>, wanted: i64) -> Option<usize> {
    ints.as_cells().iter().position(|item| item.get() == wanted)
}

#[opaque(writes())]
pub(super) fn probe(items: Value, wanted: Value) -> Probe<usize> {
    with_buffer!(Storage::of(items), |buffer| sequence::quick_find(
        buffer.iter().map(Element::to_value),
        wanted
    ))
}

/// Whether two buffers are equal, if `items_equal` can tell for all the items that matter.
#[inline]
fn buffers_equal(
    left: Value,
    right: Value,
    items_equal: impl Fn(Value, Value) -> Option<bool>,
) -> Option<bool> {
    match (Storage::of(left), Storage::of(right)) {
        (Storage::Ints(left), Storage::Ints(right)) => Some(left.as_cells() == right.as_cells()),
        (left, right) if left.len() != right.len() => Some(false),
        (left, right) => {
            for position in 0..left.len() {
                if !items_equal(left.get(position)?, right.get(position)?)? {
                    return Some(false);
                }
            }
            Some(true)
        }
    }
}
