//! Hashing and comparing nested tuples in one pass, where some are named tuples or hold other objects.

use tracewright::object::Class as VersionedClass;
use tracewright::{Gc, Str, Value, opaque, stack_is_low};

use crate::containers::keys::{LONG_HASH, TupleHasher, quick_equal};
use crate::numbers::hashing::hash_int;
use crate::objects::layout::Derived;
use crate::protocol::comparisons::{equal, hash};
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::recursion::{guard_recursion, recursion_error};
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::{builtin_class, vm};
use crate::runtime::values::Tuple;

/// Deeper than CPython's stack lets it compare.
const MAX_DEPTH: u32 = 250_000;

/// Recognises the tuples whose classes leave one special method as `tuple` has it.
struct Walk {
    method: Special,
    /// The subclasses that passed since guest code last ran, the latest first.
    known: [Option<Gc<VersionedClass>>; 4],
    /// How many items have been hashed, but for those of tuples whose hashes are now remembered.
    count: usize,
}

impl Walk {
    fn new(method: Special) -> Walk {
        Walk { method, known: [None; 4], count: 0 }
    }

    /// The items, and the class unless that is `tuple`.
    #[inline]
    fn open(&mut self, value: Value) -> Option<(Tuple, Option<Gc<VersionedClass>>)> {
        let Some(derived) = value.downcast::<Derived>() else { return Some((value.downcast()?, None)) };
        let (items, class) = (derived.base.downcast()?, derived.instance.attributes.class());
        if !self.known.contains(&Some(class)) {
            let name = special_name(self.method);
            if class.lookup(name) != builtin_class(family::TUPLE).versioned.lookup(name) {
                return None;
            }
            self.known = [Some(class), self.known[0], self.known[1], self.known[2]];
        }
        Some((items, Some(class)))
    }

    /// Runs guest code, and forgets which classes have passed, as that code may change any of them.
    fn ask<T>(&mut self, guest: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        self.known = [None; 4];
        guard_recursion(guest)
    }

    fn hash(&mut self, tuple: Tuple) -> PyResult<i64> {
        let (remembered, before) = (vm().tuple_hashes, self.count);
        if let Some(code) = remembered.get(Value::object(tuple)).and_then(Value::as_int) {
            return Ok(code);
        }
        let mut hasher = TupleHasher::START;
        for &item in tuple.as_slice() {
            hasher = hasher.add(if let Some(number) = item.as_int() {
                hash_int(number)
            } else if let Some(text) = item.downcast::<Str>() {
                text.hash() as i64
            } else if let Some((inner, _)) = self.open(item) {
                guard_recursion(|| self.hash(inner))?
            } else {
                self.ask(|| hash(item))?
            });
        }
        let code = hasher.finish(tuple.len());
        self.count += tuple.len();
        if self.count - before > LONG_HASH {
            self.count = before;
            remembered.set(Value::object(tuple), Value::int(code))?;
        }
        Ok(code)
    }

    fn equal(&mut self, a: Value, b: Value, depth: u32) -> PyResult<bool> {
        if depth == MAX_DEPTH || stack_is_low() {
            return Err(recursion_error());
        }
        let both = self.open(a).and_then(|left| Some((left, self.open(b)?)));
        // If the classes differ, Python may ask the right operand first, so that is left to the general comparison.
        let Some(((left, _), (right, _))) = both.filter(|(left, right)| left.1 == right.1) else {
            return quick_equal(a, b).map_or_else(|| self.ask(|| equal(a, b)), Ok);
        };
        for (&a, &b) in left.as_slice().iter().zip(right.as_slice()) {
            if a != b && !self.equal(a, b, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(left.len() == right.len())
    }
}

#[opaque]
#[inline]
pub fn hash_nested(tuple: Tuple) -> PyResult<i64> {
    Walk::new(Special::Hash).hash(tuple)
}

/// `equal`, for any two values.
pub(super) fn equal_nested(a: Value, b: Value) -> PyResult<bool> {
    Walk::new(Special::Eq).equal(a, b, 0)
}
