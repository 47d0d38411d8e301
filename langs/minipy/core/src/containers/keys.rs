//! Hashing and comparing values without running guest code.
//!
//! The `quick_` functions give `None` where the answer might take guest code. Containers try them first,
//! from functions that declare their effects, so a lookup with a common key does not make a trace forget
//! what it knows of the heap.

use std::cmp::Ordering;

use tracewright::object::Class as VersionedClass;
use tracewright::{Frozen, Gc, Str, Traced, Value, elidable, is_constant, opaque, traced};

use crate::containers::list::List;
use crate::containers::nested::equal_nested;
use crate::error;
use crate::numbers::hashing::hash_int;
use crate::objects::exception::{Exception, exception_class};
use crate::objects::exception_types::Exc;
use crate::objects::layout::{Instance, class_of, plain};
use crate::protocol::comparisons::{equal, hash};
use crate::protocol::conversions::to_str;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::recursion::guard_recursion;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::builtin_class;
use crate::runtime::values::{NONE, Tuple, as_bool, text_of, type_name};
use crate::text::bytes::Bytes;

/// How far into nested tuples the quick functions go. It bounds their use of the stack.
const QUICK_DEPTH: u32 = 8;
/// The hash of a tuple is remembered if it takes more items than this, counting those of the tuples within it.
pub(super) const LONG_HASH: usize = 256;

/// With a table and its count of changes, so many items fill the registers of a call.
const LOOSE_ITEMS: usize = 4;

/// What a search that may not run guest code found out.
#[derive(Clone, Copy, Traced)]
pub enum Probe<T> {
    Found(T),
    Missing,
    /// Only the general search can tell.
    Unsure,
}

impl<T> Probe<T> {
    /// The outcome of a search that gives up at a key that it cannot compare.
    #[inline(always)]
    pub(super) fn of(outcome: Result<Option<T>, ()>) -> Probe<T> {
        outcome.map_or(Probe::Unsure, |found| found.map_or(Probe::Missing, Probe::Found))
    }
}

/// Whether the values are equal as containers see it, that is, with identity first.
#[inline(always)]
pub fn quick_equal(a: Value, b: Value) -> Option<bool> {
    equal_within(a, b, QUICK_DEPTH)
}

#[inline(always)]
fn equal_within(a: Value, b: Value, depth: u32) -> Option<bool> {
    if a == b {
        Some(true)
    } else if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        Some(a == b)
    } else if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
        Some(a.as_bytes() == b.as_bytes())
    } else {
        distinct_equal(a, b, depth)
    }
}

#[inline(always)]
fn tuples_equal(a: &[Value], b: &[Value], depth: u32) -> Option<bool> {
    for (&a, &b) in a.iter().zip(b) {
        if !equal_within(a, b, depth)? {
            return Some(false);
        }
    }
    Some(a.len() == b.len())
}

fn distinct_equal(a: Value, b: Value, depth: u32) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.downcast::<Frozen<Value>>(), b.downcast::<Frozen<Value>>()) {
        return tuples_equal(a.as_slice(), b.as_slice(), depth.checked_sub(1)?);
    }
    if let (Some(a), Some(b)) = (a.downcast::<List>(), b.downcast::<List>()) {
        let depth = depth.checked_sub(1)?;
        return a.equal_by(b, |a, b| equal_within(a, b, depth));
    }
    if let (Some(a), Some(b)) = (a.as_float(), b.as_float()) {
        return Some(a == b);
    }
    if let (Some(a), Some(b)) = (whole_number(a), whole_number(b)) {
        return Some(a == b);
    }
    if let (Some(a), Some(b)) = (a.downcast::<Bytes>(), b.downcast::<Bytes>()) {
        return Some(a.data.equals(b.data));
    }
    let is_number = |value: Value| matches!(value.family(), family::INT | family::FLOAT);
    let is_unlike_numbers =
        |value: Value| value == NONE || matches!(value.family(), family::STR | family::BYTES | family::TUPLE);
    let differ = |a, b| is_unlike_numbers(a) && (is_number(b) || is_unlike_numbers(b));
    (differ(a, b) || differ(b, a)).then_some(false)
}

/// An int of up to 64 bits, or a bool as the int that it equals.
#[inline(always)]
pub(super) fn whole_number(value: Value) -> Option<i64> {
    value.as_int().or_else(|| as_bool(value).map(i64::from))
}

/// Recognises the values that equal only themselves. It must not outlive a change to any class.
#[derive(Default)]
pub(super) struct Identities {
    /// The class that last passed, as neighbours in a container tend to be alike.
    known: Option<Gc<VersionedClass>>,
}

impl Identities {
    #[inline]
    pub fn include(&mut self, value: Value) -> bool {
        let Some(instance) = value.downcast::<Instance>() else { return value == NONE };
        let class = instance.attributes.class();
        if self.known != Some(class) {
            let name = special_name(Special::Eq);
            if class.lookup(name) != builtin_class(family::INSTANCE).versioned.lookup(name) {
                return false;
            }
            self.known = Some(class);
        }
        true
    }
}

/// `equal`, quickly where it can be.
#[inline]
pub fn items_equal(a: Value, b: Value) -> PyResult<bool> {
    match quick_equal(a, b) {
        Some(answer) => Ok(answer),
        None if plain(a).is::<Frozen<Value>>() => equal_nested(a, b),
        None => guard_recursion(|| equal(a, b)),
    }
}

/// The order of two ints, bools, floats, strings, bytes or tuples of those.
#[inline(always)]
pub fn quick_order(a: Value, b: Value) -> Option<Ordering> {
    order_within(a, b, QUICK_DEPTH)
}

#[inline(always)]
fn order_within(a: Value, b: Value, depth: u32) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        Some(a.cmp(&b))
    } else if let (Some(a), Some(b)) = (a.as_float(), b.as_float()) {
        a.partial_cmp(&b)
    } else {
        order_of_others(a, b, depth)
    }
}

fn order_of_others(a: Value, b: Value, depth: u32) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.downcast::<Frozen<Value>>(), b.downcast::<Frozen<Value>>()) {
        let depth = depth.checked_sub(1)?;
        for (&a, &b) in a.as_slice().iter().zip(b.as_slice()) {
            if a != b
                && let order @ (Ordering::Less | Ordering::Greater) = order_within(a, b, depth)?
            {
                return Some(order);
            }
        }
        Some(a.len().cmp(&b.len()))
    } else if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
        // UTF-8 sorts as code points do.
        Some(a.as_bytes().cmp(b.as_bytes()))
    } else if let (Some(a), Some(b)) = (a.downcast::<Bytes>(), b.downcast::<Bytes>()) {
        Some(a.data.as_bytes().cmp(b.data.as_bytes()))
    } else {
        Some(whole_number(a)?.cmp(&whole_number(b)?))
    }
}

/// The xxHash rounds with which CPython hashes a tuple. The order of a set of tuples shows them.
#[derive(Clone, Copy, Traced)]
pub(super) struct TupleHasher {
    state: u64,
}

const PRIME_1: u64 = 11400714785074694791;
const PRIME_2: u64 = 14029467366897019727;
const PRIME_5: u64 = 2870177450012600261;

impl TupleHasher {
    pub const START: TupleHasher = TupleHasher { state: PRIME_5 };

    #[inline(always)]
    pub fn add(self, item: i64) -> TupleHasher {
        let state = self.state.wrapping_add((item as u64).wrapping_mul(PRIME_2));
        TupleHasher { state: state.rotate_left(31).wrapping_mul(PRIME_1) }
    }

    #[inline(always)]
    pub fn finish(self, length: usize) -> i64 {
        match self.state.wrapping_add(length as u64 ^ PRIME_5 ^ 3527539) as i64 {
            -1 => 1546275796,
            hash => hash,
        }
    }
}

/// The hash of a tuple of ints, strings, bytes, singletons, floats and such tuples, unless it is long.
#[elidable]
#[inline]
pub fn quick_hash(tuple: Tuple) -> Option<i64> {
    hash_within(tuple.as_slice(), QUICK_DEPTH, &mut 0)
}

fn hash_within(items: &[Value], depth: u32, count: &mut usize) -> Option<i64> {
    *count += items.len();
    if *count > LONG_HASH {
        return None;
    }
    let mut hasher = TupleHasher::START;
    for &item in items {
        hasher = hasher.add(hash_item(item, depth, count)?);
    }
    Some(hasher.finish(items.len()))
}

#[inline(always)]
fn hash_item(item: Value, depth: u32, count: &mut usize) -> Option<i64> {
    if let Some(number) = item.as_int() {
        Some(hash_int(number))
    } else if let Some(text) = item.downcast::<Str>() {
        Some(text.hash() as i64)
    } else if let Some(inner) = item.downcast::<Frozen<Value>>() {
        hash_within(inner.as_slice(), depth.checked_sub(1)?, count)
    } else if matches!(item.family(), family::SPECIAL | family::FLOAT | family::BYTES) {
        hash(item).ok()
    } else {
        None
    }
}

/// The items of a short tuple that a trace has just made. A search by them lets the optimiser remove a key that is only
/// looked up. Those that are past its length are empty.
#[derive(Clone, Copy, Traced)]
pub(super) struct LooseKey([Value; LOOSE_ITEMS]);

#[traced]
impl LooseKey {
    #[inline(always)]
    pub fn of(key: Value) -> Option<LooseKey> {
        let tuple = key.downcast::<Frozen<Value>>()?;
        if !is_constant(tuple.len()) || is_constant(key) || tuple.len() > LOOSE_ITEMS {
            return None;
        }
        let item = |position: usize| if position < tuple.len() { tuple.get(position) } else { Value::EMPTY };
        Some(LooseKey([item(0), item(1), item(2), item(3)]))
    }
}

impl LooseKey {
    #[inline(always)]
    fn items(&self) -> &[Value] {
        &self.0[..self.0.iter().take_while(|item| !item.is_empty()).count()]
    }

    /// As [`quick_hash`].
    #[inline(always)]
    pub fn hash(&self) -> Option<i64> {
        let add = |hasher: TupleHasher, &item| Some(hasher.add(hash_item(item, QUICK_DEPTH, &mut 0)?));
        Some(self.items().iter().try_fold(TupleHasher::START, add)?.finish(self.items().len()))
    }

    /// As [`quick_equal`], with a stored key on the left.
    #[inline(always)]
    pub fn equals(&self, stored: Value) -> Option<bool> {
        tuples_equal(stored.downcast::<Frozen<Value>>()?.as_slice(), self.items(), QUICK_DEPTH)
    }
}

/// The hash of a key. `role` says, for the error, what it was to be.
#[traced]
#[inline(always)]
pub(super) fn hash_key(key: Value, role: &'static str) -> PyResult<i64> {
    if let Some(number) = key.as_int() {
        Ok(hash_int(number))
    } else if let Some(text) = key.downcast::<Str>() {
        Ok(text.hash() as i64)
    } else if let Some(tuple) = key.downcast::<Frozen<Value>>()
        && let Some(code) = quick_hash(tuple)
    {
        Ok(code)
    } else if let Some(bytes) = key.downcast::<Bytes>() {
        Ok(bytes.data.hash() as i64)
    } else {
        hash_other_key(key, role)
    }
}

#[traced]
#[inline]
fn hash_other_key(key: Value, role: &'static str) -> PyResult<i64> {
    match hash(key) {
        Ok(code) => Ok(code),
        Err(error) => Err(unusable_key(error, key, role)),
    }
}

#[opaque]
#[cold]
fn unusable_key(error: Gc<Exception>, key: Value, role: &'static str) -> Gc<Exception> {
    if class_of(Value::object(error)) != exception_class(Exc::TypeError) {
        return error;
    }
    match to_str(Value::object(error)) {
        Ok(reason) => error!(TypeError, "cannot use '{}' as a {role} ({})", type_name(key), text_of(reason)),
        Err(error) => error,
    }
}
