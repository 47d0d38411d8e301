//! Windows onto the arguments of a call. In a trace they are shadows only, and never touch memory.

use std::marker::PhantomData;

use tracewright_macros::traced;

use crate::heap::{Frozen, Gc, InHeapMarker, Marker, Sequence, Trace, Value};
use crate::vm::{Mutator, Stamp, mutator};

/// A read-only window onto slots: the arguments of a guest call. Its length is a constant in a trace.
///
/// Unlike [`Slots`](super::Slots), it may be passed to an opaque function. It lasts as long as its slots, or as the
/// call that it was given to. A debug build panics on a later use, and a release build reads values of no meaning.
#[derive(Clone, Copy)]
pub struct Args {
    /// In the slot stack, the lent stack or a `Frozen`, none of which ever holds a freed value.
    first: *const Value,
    count: usize,
    stamp: Stamp,
    _values: InHeapMarker,
}

/// Takes back all that has been lent since it was made, when it is dropped.
pub(crate) struct Lending(&'static std::cell::Cell<*mut u64>, *mut u64);

impl Lending {
    #[inline(always)]
    pub fn start(mutator: &'static Mutator) -> Lending {
        let top = &mutator.stack.slots.lent_top;
        Lending(top, top.get())
    }
}

impl Drop for Lending {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl Args {
    /// No arguments.
    pub const NONE: Args =
        Args { first: std::ptr::dangling(), count: 0, stamp: Stamp::NONE, _values: PhantomData };

    /// # Safety
    /// The values are as the field `first` says.
    #[inline(always)]
    pub(super) unsafe fn at(first: *const Value, count: usize) -> Args {
        let stamp =
            if cfg!(debug_assertions) { mutator().stack.slots.stamp(first.cast()) } else { Stamp::NONE };
        Args { first, count, stamp, _values: PhantomData }
    }

    /// Lends a copy of values as arguments, in native code. It keeps them alive. Traced code has [`Args::spread`].
    #[inline(always)]
    pub fn with<R>(values: &[Value], call: impl FnOnce(Args) -> R) -> R {
        let mutator = mutator();
        let _lending = Lending::start(mutator);
        call(Args::lend(mutator, values))
    }

    /// A window onto a copy of the values, which lasts as long as the innermost [`Lending`].
    #[inline(always)]
    pub(crate) fn lend(mutator: &Mutator, values: &[Value]) -> Args {
        let stack = &mutator.stack.slots;
        let Some(first) = stack.lend(values.len()) else { return Args::in_heap(values) };
        // SAFETY: the words have just been taken.
        let copy = |count| unsafe { first.cast::<Value>().copy_from_nonoverlapping(values.as_ptr(), count) };
        // Most calls have few arguments, and a copy of a constant size needs no call of `memcpy`.
        match values.len() {
            1 => copy(1),
            2 => copy(2),
            3 => copy(3),
            count => copy(count),
        }
        let stamp = stack.restamp(first, values.len());
        Args { first: first.cast(), count: values.len(), stamp, _values: PhantomData }
    }

    #[cold]
    #[inline(never)]
    fn in_heap(values: &[Value]) -> Args {
        Args::onto(Frozen::from_slice(values))
    }

    /// A window onto the heap, which a recording cannot follow.
    #[tracewright_macros::has_twin]
    pub(crate) fn onto(values: Gc<Frozen<Value>>) -> Args {
        // SAFETY: the values are in a `Frozen`, which the window keeps alive as a `Gc` would.
        unsafe { Args::at(values.as_slice().as_ptr(), values.len()) }
    }

    /// A copy of the values, in native code. The slots behind a window can change, so the copy is in the heap:
    /// [`get`](Args::get) and [`iter`](Args::iter) are quicker.
    #[inline]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: the items of a `Frozen` never change, and a pointer to them keeps it alive.
        unsafe { &*Frozen::of(*self).raw_items() }
    }

    /// The values, each read when it is reached.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        // SAFETY: the index is in the window, whose memory is always readable.
        (0..self.count).map(move |index| unsafe { self.raw_items().cast::<Value>().add(index).read() })
    }

    /// How many there are.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn len(self) -> usize {
        self.count
    }

    /// One value. It panics out of range.
    #[inline(always)]
    #[track_caller]
    #[tracewright_macros::has_twin]
    pub fn get(self, index: usize) -> Value {
        // SAFETY: the window's memory is always readable, and the slice ends with this expression.
        (unsafe { &*self.raw_items() })[index]
    }

    /// All but the first `count`.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn skip(self, count: usize) -> Args {
        self.check_current();
        let count = count.min(self.count);
        // SAFETY: this is part of the same window.
        unsafe { Args::at(self.first.wrapping_add(count), self.count - count) }
    }

    /// The first `count`, or all if there are fewer.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn take(self, count: usize) -> Args {
        Args { count: count.min(self.count), ..self }
    }

    /// Where the values are, or were.
    #[inline(always)]
    pub(crate) fn address(self) -> *const Value {
        self.first
    }

    #[inline(always)]
    #[track_caller]
    fn check_current(self) {
        debug_assert!(
            mutator().stack.slots.is_current(self.first.cast(), self.count, self.stamp),
            "these `Args` have outlived their slots, or the call that they were given to; keep a copy from `Frozen::of`"
        );
    }
}

#[traced]
impl Args {
    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The values if there are exactly `N`, as in `let Some([left, right]) = args.to_array() else { .. }`.
    #[traced(unroll)]
    #[inline]
    pub fn to_array<const N: usize>(self) -> Option<[Value; N]> {
        if self.len() != N {
            return None;
        }
        let mut values = [Value::EMPTY; N];
        for index in 0..N {
            values[index] = self.get(index);
        }
        Some(values)
    }
}

impl Frozen<Value> {
    /// The values of a window of slots. In a trace, one that does not escape is never allocated.
    #[inline]
    #[tracewright_macros::has_twin]
    pub fn of(values: Args) -> Gc<Frozen<Value>> {
        Frozen::copy_of(values, 0..values.len())
    }
}

// SAFETY: the window's memory stays in place, and holds values.
unsafe impl Sequence<Value> for Args {
    #[inline(always)]
    #[track_caller]
    fn raw_items(self) -> *const [Value] {
        self.check_current();
        std::ptr::slice_from_raw_parts(self.first, self.count)
    }
}

// SAFETY: the collector finds the values on the stack that they are on. This lets a struct of arguments derive `Traced`.
unsafe impl Trace for Args {
    const HAS_POINTERS: bool = false;

    fn trace(&self, _: &mut Marker) {}
}
