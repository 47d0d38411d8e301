//! Variables that closures share.
//!
//! A `Quasi` field would fold, but setting one is a call, and a variable that a call sees must be allocated. So the value
//! is a plain field, and only a variable that some trace has taken for a constant gets a [`Watch`] with a `Quasi` copy.

use crate::__private::{Field, Marker, Token, Trace};
use crate::twin::{Recorder, Shadow};
use crate::{Gc, Mut, Object, Quasi, Value, is_constant, new, traced};

/// It has had one value at most, and no trace has folded it. As zero, it needs no store in a new object.
const UNWATCHED: Value = Value::EMPTY;
/// Its first value has been replaced, before any trace folded it.
const ASSIGNED: Value = Value::special(0);
/// What a watch has once the first value has been replaced. A variable that holds this very value merely does not fold.
const STALE: Value = Value::special(u32::MAX);

/// A variable that closures share. Keep it in a slot of the frame that declares it, and in each closure that uses it.
///
/// | In a trace, the variable is | `get` costs |
/// |---|---|
/// | Made there, and kept by nothing that lasts | Nothing, and it is not allocated |
/// | A constant, and has only had its first value | Nothing: its value is a constant too |
/// | Any other | A load |
///
/// ```
/// use tracewright::{Value, parts::Variable};
///
/// let count = Variable::new(Value::EMPTY);
/// count.set(Value::int(1)); // Its first value, so it still folds.
/// assert_eq!(count.get(), Value::int(1));
/// ```
#[derive(Object)]
pub struct Variable {
    shared: SharedValue,
}

/// What a [`Variable`] is made of, for an object of your own: one that has a family, say, or a name. `new!` is given its
/// first value.
///
/// ```
/// use tracewright::{Object, Value, family, new, parts::SharedValue};
///
/// #[derive(Object)]
/// #[object(family = family::FIRST_FREE)]
/// struct Cell {
///     contents: SharedValue,
/// }
///
/// assert_eq!(new!(Cell { contents: Value::int(1) }).contents.get(), Value::int(1));
/// ```
pub struct SharedValue {
    value: Mut<Value>,
    /// `UNWATCHED`, and then either a `Watch` or `ASSIGNED` for good.
    state: Mut<Value>,
}

#[derive(Object)]
struct Watch {
    /// The variable's value, and then `STALE` for good. So a variable discards compiled code twice at most.
    constant: Quasi<Value>,
}

#[traced]
impl Variable {
    /// Makes a variable. Give `Value::EMPTY` if its first value comes later, as for a function that calls itself.
    #[inline]
    pub fn new(value: Value) -> Gc<Variable> {
        new!(Variable { shared: value })
    }

    /// The value, which is empty if the variable has none.
    #[inline(always)]
    pub fn get(&self) -> Value {
        self.shared.get()
    }

    /// Replaces the value. `Value::EMPTY` unbinds the variable.
    #[inline(always)]
    pub fn set(&self, value: Value) {
        self.shared.set(value);
    }
}

#[traced]
impl SharedValue {
    /// As [`Variable::get`].
    #[inline(always)]
    pub fn get(&self) -> Value {
        if is_constant(self)
            && let Some(value) = self.folded()
        {
            return value;
        }
        self.value.get()
    }

    /// As [`Variable::set`].
    #[inline(always)]
    pub fn set(&self, value: Value) {
        let is_known_to_be_assigned = is_constant(self) && self.folded().is_none();
        if !is_known_to_be_assigned {
            let state = self.state.get();
            if state == UNWATCHED {
                if !self.value.get().is_empty() {
                    self.state.set(ASSIGNED);
                }
            } else if state != ASSIGNED
                && let Some(watch) = state.downcast::<Watch>()
                && watch.constant.get() != STALE
            {
                watch.replace(value);
            }
        }
        self.value.set(value);
    }

    /// The value, unless the variable has been assigned. A trace that is given one ends when the variable next changes.
    fn folded(&self) -> Option<Value> {
        start_watching(&self.state, &self.value);
        let value = self.watch()?.constant.get();
        if value == STALE { None } else { Some(value) }
    }

    /// It is asked only after `start_watching`, and from then on the answer never changes.
    #[elidable]
    fn watch(&self) -> Option<Gc<Watch>> {
        self.state.get().downcast()
    }
}

/// Gives a variable its watch, unless it has one or has been assigned.
fn start_watching(state: &Mut<Value>, value: &Mut<Value>) {
    if state.get() == UNWATCHED {
        state.set(Value::object(new!(Watch { constant: value.get() })));
    }
}

/// Only a constant variable is watched, so once is enough, and the trace needs nothing of it.
#[crate::twins]
fn start_watching(state: &Mut<Value>, value: &Mut<Value>, _row: &mut [Shadow], _recorder: &mut Recorder) {
    start_watching(state, value);
}

#[traced]
impl Watch {
    #[opaque]
    #[cold]
    fn replace(&self, value: Value) {
        self.constant.set(if self.constant.get().is_empty() { value } else { STALE });
    }
}

crate::twin::held_part!(SharedValue, value);

// SAFETY: both fields are traced.
unsafe impl Trace for SharedValue {
    const HAS_POINTERS: bool = true;

    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.value.trace(marker);
        self.state.trace(marker);
    }
}

// SAFETY: there is no other constructor.
unsafe impl Field for SharedValue {
    type Plain = Value;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(value: Value, token: Token) -> SharedValue {
        SharedValue { value: Field::init(value, token), state: Field::init(UNWATCHED, token) }
    }
}
