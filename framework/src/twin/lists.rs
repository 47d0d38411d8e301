//! Lists of values that are made on the spot, as arguments and results are.
//!
//! All of it goes by way of slots, which a trace keeps out of memory.

use super::{CONST, Recorder, Shadow, Traced, give};
use crate::frame::{Args, Slots};
use crate::heap::{Frozen, Gc, Value};
use crate::{opaque, promote, traced, twins};

/// The most values that a trace copies into a `Frozen` by itself.
const MOST_COPIED: usize = 64;
/// The most values that [`Args::spread`] puts in slots. More are lent from the heap, which no trace can follow.
const MOST_SPREAD: usize = 1024;

/// What [`Frozen::gather`] and [`Args::spread`] take: `Args`, a `Gc<Frozen<Value>>`, an array of values, or a pair of any of
/// these, which stands for the first followed by the second.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` is no list of values",
    note = "give `Args`, a `Gc<Frozen<Value>>`, an array such as `[a, b]` without `&`, or a pair of these"
)]
#[traced]
pub trait ValueList: Traced {
    /// How many values there are.
    fn value_count(self) -> usize;

    /// One value. It panics out of range.
    fn value_at(self, index: usize) -> Value;

    #[doc(hidden)]
    fn frozen(self) -> Gc<Frozen<Value>>;
}

#[traced]
impl ValueList for Args {
    #[inline(always)]
    fn value_count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn value_at(self, index: usize) -> Value {
        self.get(index)
    }

    #[inline(always)]
    fn frozen(self) -> Gc<Frozen<Value>> {
        Frozen::of(self)
    }
}

#[traced]
impl ValueList for Gc<Frozen<Value>> {
    #[inline(always)]
    fn value_count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn value_at(self, index: usize) -> Value {
        self.get(index)
    }

    #[inline(always)]
    fn frozen(self) -> Gc<Frozen<Value>> {
        self
    }
}

#[traced]
impl<const N: usize> ValueList for [Value; N] {
    #[inline(always)]
    fn value_count(self) -> usize {
        N
    }

    #[inline(always)]
    fn value_at(self, index: usize) -> Value {
        self[index]
    }

    #[inline]
    fn frozen(self) -> Gc<Frozen<Value>> {
        copied(self)
    }
}

#[traced]
impl<A: ValueList, B: ValueList> ValueList for (A, B) {
    #[inline(always)]
    fn value_count(self) -> usize {
        self.0.value_count() + self.1.value_count()
    }

    #[inline(always)]
    fn value_at(self, index: usize) -> Value {
        // With the count a constant, so is the index into the second list.
        let count = promote(self.0.value_count());
        if index < count { self.0.value_at(index) } else { self.1.value_at(index - count) }
    }

    #[inline]
    fn frozen(self) -> Gc<Frozen<Value>> {
        if self.value_count() <= MOST_COPIED {
            copied(self)
        } else {
            joined(self.0.frozen(), self.1.frozen())
        }
    }
}

#[opaque(writes())]
fn joined(first: Gc<Frozen<Value>>, second: Gc<Frozen<Value>>) -> Gc<Frozen<Value>> {
    Frozen::from_fn((first, second).value_count(), |index| (first, second).value_at(index))
}

#[traced(unroll)]
#[inline(always)]
fn in_slots<L: ValueList>(values: L) -> Slots {
    let count = promote(u16::try_from(values.value_count()).expect("the values fit in slots"));
    let slots = Slots::reserve(count);
    for index in 0..count {
        slots.set(index, values.value_at(index as usize));
    }
    slots
}

#[traced]
#[inline(always)]
fn copied<L: ValueList>(values: L) -> Gc<Frozen<Value>> {
    let slots = in_slots(values);
    let frozen = Frozen::of(slots.args(0, slots.count()));
    slots.release();
    frozen
}

/// The start of [`Args::spread`], which the macros write out around its closure.
#[traced]
#[inline(always)]
pub fn begin_spread<L: ValueList>(values: L) -> (Slots, Args) {
    if values.value_count() > MOST_SPREAD {
        return (Slots::reserve(0), Args::onto(values.frozen()));
    }
    let slots = in_slots(values);
    (slots, slots.args(0, slots.count()))
}

/// Its end.
#[traced]
#[inline(always)]
pub fn end_spread(slots: Slots) {
    slots.release();
}

#[twins]
impl Args {
    pub(crate) fn onto(values: Gc<Frozen<Value>>, row: &mut [Shadow], recorder: &mut Recorder) -> Args {
        recorder.abort("a call has over 1,024 arguments");
        give(Args::onto(values), CONST, &mut row[0])
    }
}

impl Args {
    /// Lends values as arguments. Unlike [`Args::with`] it may be used in traced code, where the closure is inlined, the
    /// number of values is promoted, and nothing is copied.
    ///
    /// Slots that the closure reserves are released as it ends, so it must not return a frame.
    ///
    /// ```
    /// # use tracewright::*;
    /// # #[traced] fn call(_function: Value, arguments: Args) -> usize { arguments.len() }
    /// #[traced]
    /// fn call_method(method: Value, receiver: Value, rest: Args) -> usize {
    ///     Args::spread(([receiver], rest), |arguments| call(method, arguments))
    /// }
    /// assert_eq!(call_method(Value::EMPTY, Value::int(1), Args::NONE), 1);
    /// ```
    #[inline(always)]
    pub fn spread<R>(values: impl ValueList, call: impl FnOnce(Args) -> R) -> R {
        let (slots, arguments) = begin_spread(values);
        let result = call(arguments);
        end_spread(slots);
        result
    }
}

#[traced]
impl Frozen<Value> {
    /// These values, as in `Frozen::gather([a, b])` or `Frozen::gather(([first], rest))`. In a trace, one
    /// that does not escape is never allocated.
    #[inline]
    pub fn gather<L: ValueList>(values: L) -> Gc<Frozen<Value>> {
        values.frozen()
    }
}
