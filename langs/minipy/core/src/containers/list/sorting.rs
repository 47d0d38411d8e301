//! `list.sort`. Keys that are plain data go to Rust's sorts. Many instances go to a [compiled one](super::merging), and
//! the rest to the heap's, which lets a comparison fail.

use tracewright::{Buffer, Frozen, Gc, SortError, Str, Value, Word, sort, sort_by_keys};

use crate::containers::consumers::{Job, consume_for};
use crate::containers::keys::{quick_order, whole_number};
use crate::containers::list::merging::sorted_positions;
use crate::containers::list::{List, Storage, check_room_for, no_items, storage_family, with_buffer};
use crate::objects::exception::Exception;
use crate::protocol::comparisons::less;
use crate::protocol::iteration::iterate;
use crate::runtime::errors::{PyResult, memory_error, value_error};
use crate::runtime::family;
use crate::runtime::values::{NONE, Tuple, as_bool};

/// A list of this length repays the start of a compiled loop.
const LONG: usize = 64;
/// Longer tuples are not examined, as a comparison may need only their first items.
const MAX_COLUMNS: usize = 8;

/// The list looks empty while guest code runs, so that nothing can disturb the items.
pub fn sort_list(list: Gc<List>, key: Option<Value>, reverse: bool) -> PyResult<()> {
    // The keys, their ranks, and the scratch space of the sort.
    check_room_for(list.len() * if key.is_some() { 6 } else { 5 })?;
    let detached = List::holding(list.items.get());
    list.clear();
    let outcome = match key.filter(|&key| key != NONE) {
        Some(key) => sort_by_key(detached, key, reverse),
        None => in_direction(&[detached], reverse, || sort_items(detached.storage())),
    };
    let was_changed = list.items.get() != no_items();
    list.items.set(detached.items.get());
    outcome?;
    if was_changed { Err(value_error("list modified during sort")) } else { Ok(()) }
}

/// Reversing before as well as after keeps equal items in their order.
fn in_direction(lists: &[Gc<List>], reverse: bool, ascend: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let turn = || lists.iter().filter(|_| reverse).for_each(|list| list.reverse());
    turn();
    let outcome = ascend();
    turn();
    outcome
}

/// `a < b`, quickly where it can be.
#[inline]
pub fn precedes(a: Value, b: Value) -> PyResult<bool> {
    quick_order(a, b).map_or_else(|| less(a, b), |order| Ok(order.is_lt()))
}

/// An integer that sorts as the float does, with both zeros alike. A buffer of floats holds no NaN.
fn rank(number: f64) -> i64 {
    let bits = (number + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn sort_items(storage: Storage) -> PyResult<()> {
    match storage {
        Storage::Ints(ints) => {
            let mut numbers = ints.to_vec();
            // Only the stable sort merges runs, which makes it linear on a list that is nearly in order.
            let descents = numbers.windows(2).filter(|pair| pair[0] > pair[1]).count();
            if descents * descents < numbers.len() {
                numbers.sort()
            } else {
                numbers.sort_unstable()
            }
            ints.copy_from(0, &numbers[..], 0..numbers.len());
        }
        Storage::Floats(floats) => {
            let mut numbers = floats.to_vec();
            numbers.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
            floats.copy_from(0, &numbers[..], 0..numbers.len());
        }
        Storage::Values(values) => match rank_values(values)? {
            Some(ranked) => rearrange(values, &ranked),
            None => sort(values, precedes).map_err(raised)?,
        },
    }
    Ok(())
}

fn sort_by_key(list: Gc<List>, key: Value, reverse: bool) -> PyResult<()> {
    let keys = List::new();
    consume_for(key, Job::Keys, iterate(Value::object(list))?, Value::object(keys))?;
    in_direction(&[list, keys], reverse, || {
        let ranked = match keys.storage() {
            Storage::Ints(ints) => rank_numbers(ints.iter().map(Some)),
            Storage::Floats(floats) => rank_numbers(floats.iter().map(rank).map(Some)),
            Storage::Values(values) => rank_values(values)?,
        };
        with_buffer!(list.storage(), |buffer| match &ranked {
            Some(ranked) => rearrange(buffer, ranked),
            None => sort_by_keys(buffer, keys.storage().to_values(), precedes).map_err(raised)?,
        });
        Ok(())
    })
}

/// The positions of keys in their sorted order, each after the number that it was sorted by.
type Ranked = Vec<(i64, usize)>;

fn rank_numbers(ranks: impl Iterator<Item = Option<i64>>) -> Option<Ranked> {
    let mut ranked: Ranked =
        ranks.zip(0..).map(|(rank, position)| Some((rank?, position))).collect::<Option<_>>()?;
    ranked.sort_by_key(|&(rank, _)| rank);
    Some(ranked)
}

/// `None` for keys that are left to the heap's sort.
fn rank_values(keys: Gc<Buffer<Value>>) -> PyResult<Option<Ranked>> {
    let Some(first) = keys.get(0) else { return Ok(None) };
    if keys.iter().all(|key| are_comparable(first, key)) {
        return Ok(rank_data(keys));
    }
    if keys.len() < LONG || !is_ordered_by_guest(first) {
        return Ok(None);
    }
    Ok(Some(sorted_positions(keys)?.map(|position| (0, position)).collect()))
}

/// Whether comparing it probably runs guest code. That of `cmp_to_key` is a type of a native module.
fn is_ordered_by_guest(key: Value) -> bool {
    key.family() == family::INSTANCE || key.family() >= family::blocks::UTILITIES.start
}

/// Whether both are ints, bools, floats other than NaN or strings, or short tuples with the same one of those at each place.
#[inline]
fn are_comparable(a: Value, b: Value) -> bool {
    let are_alike = |(&a, &b): (&Value, &Value)| {
        matches!(storage_family(a), family::INT | family::FLOAT | family::STR)
            && storage_family(a) == storage_family(b)
            || as_bool(a).is_some() && as_bool(b).is_some()
    };
    match (a.downcast::<Frozen<Value>>(), b.downcast::<Frozen<Value>>()) {
        (Some(a), Some(b)) => {
            a.len() == b.len()
                && (1..=MAX_COLUMNS).contains(&a.len())
                && a.as_slice().iter().zip(b.as_slice()).all(are_alike)
        }
        _ => are_alike((&a, &b)),
    }
}

/// Keys are sorted first by 64 bits of their beginnings, so that most comparisons need not fetch them.
fn rank_data(keys: Gc<Buffer<Value>>) -> Option<Ranked> {
    let prefix = |key: Value| {
        let first = key.downcast().map_or(key, |tuple: Tuple| tuple.get(0));
        let Some(text) = first.downcast::<Str>() else {
            return whole_number(first).or_else(|| first.as_float().map(rank));
        };
        let padded = std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0));
        Some(i64::from_be_bytes(padded) ^ i64::MIN)
    };
    let mut ranked = rank_numbers(keys.iter().map(prefix))?;
    let key_at = |position| keys.get(position).unwrap_or(NONE);
    for alike in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        alike.sort_by(|a, b| quick_order(key_at(a.1), key_at(b.1)).unwrap_or(std::cmp::Ordering::Equal));
    }
    Some(ranked)
}

fn rearrange<T: Word + 'static>(buffer: Gc<Buffer<T>>, ranked: &Ranked) {
    let original = buffer.strided(0, 1, buffer.len());
    for (target, item) in ranked.iter().filter_map(|&(_, position)| original.get(position)).enumerate() {
        buffer.set(target, item);
    }
}

fn raised(error: SortError<Gc<Exception>>) -> Gc<Exception> {
    match error {
        SortError::Comparison(error) => error,
        SortError::OutOfMemory => memory_error(),
    }
}
