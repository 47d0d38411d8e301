//! Function pointers that traces inline.

use std::ptr::NonNull;

use super::{CONST, Comparable, Recorder, Repr, Shadow, Traced};
use crate::heap::{Marker, Storable, Trace};
use crate::twins;

/// A function and its twin.
#[doc(hidden)]
pub struct Pair<A, R> {
    pub native: fn(A) -> R,
    pub twin: fn(A, &mut [Shadow], &mut Recorder) -> R,
}

/// A pointer to a function of the tuple `A`, made by [`traced_fn!`](crate::traced_fn!). A trace promotes it
/// and inlines the function.
///
/// ```
/// use tracewright::{TracedFn, traced_fn};
///
/// const OPERATORS: &[(&str, TracedFn<(i64, i64), Option<i64>>)] =
///     &[("+", traced_fn!(|a: i64, b| a.checked_add(b))), ("/", traced_fn!(|a: i64, b| a.checked_div(b)))];
/// assert_eq!(OPERATORS[1].1.call((7, 2)), Some(3));
/// ```
pub struct TracedFn<A, R>(NonNull<Pair<A, R>>);

#[doc(hidden)]
pub const fn traced_fn<A, R>(pair: &'static Pair<A, R>) -> TracedFn<A, R> {
    TracedFn(NonNull::from_ref(pair))
}

impl<A, R> TracedFn<A, R> {
    /// Calls the function.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn call(self, arguments: A) -> R {
        (self.pair().native)(arguments)
    }

    #[inline(always)]
    fn pair(&self) -> &Pair<A, R> {
        // SAFETY: it was made from a static reference.
        unsafe { self.0.as_ref() }
    }
}

#[twins]
impl<A: Traced, R> TracedFn<A, R> {
    pub fn call(self, arguments: A, row: &mut [Shadow], recorder: &mut Recorder) -> R {
        recorder.fix(row[1]);
        let mut inner = [CONST, row[2]];
        let result = (self.pair().twin)(arguments, &mut inner, recorder);
        row[0] = inner[0];
        result
    }
}

impl<A, R> Clone for TracedFn<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for TracedFn<A, R> {}

/// Equal pointers do the same. One `traced_fn!` may have several addresses, though.
impl<A, R> PartialEq for TracedFn<A, R> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

// SAFETY: it stands for a static reference to two function pointers.
unsafe impl<A, R> Send for TracedFn<A, R> {}
// SAFETY: as for `Send`.
unsafe impl<A, R> Sync for TracedFn<A, R> {}

// SAFETY: it points outside the heap.
unsafe impl<A, R> Trace for TracedFn<A, R> {
    const HAS_POINTERS: bool = false;

    fn trace(&self, _: &mut Marker) {}
}

// SAFETY: it is one address.
unsafe impl<A, R> Storable for TracedFn<A, R> {
    const REPR: Repr = Repr::I64;

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.0.as_ptr() as u64
    }

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Self {
        // SAFETY: the caller promises a word from `to_word`.
        TracedFn(unsafe { NonNull::new_unchecked(word as *mut _) })
    }
}

crate::__traced_word!([A, R] TracedFn<A, R>, fixed: false, never_zero: true);

impl<A, R> Comparable for TracedFn<A, R> {}
