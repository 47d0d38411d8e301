//! Variables that are constants in traces until they are rebound.
//!
//! A cell's state only moves forward, so one variable invalidates compiled code at most three times.

use super::Namespace;
use crate::vm::options;
use crate::{Gc, Mut, Object, Quasi, Traced, Value, is_constant, new, traced};

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(super) enum State {
    /// Unset, or set once.
    Constant,
    /// Set more than once and never unset, so a store need not look at the old value.
    Rebound,
    /// Unset at least once after it had a value.
    Volatile,
}

/// A variable that costs compiled code nothing while it keeps its first value, and one load after that.
#[derive(Object)]
pub struct Cell {
    pub(super) value: Mut<Value>,
    /// The namespace in which this cell stands for its name, if it still does. Inline caches compare it.
    pub(super) namespace: Mut<Option<Gc<Namespace>>>,
    /// Equal to `value` while the state is `Constant`.
    constant: Quasi<Value>,
    pub(super) state: Quasi<State>,
    /// Whether a cache or a trace may hold the cell, or something derived from it.
    pub(super) watched: Mut<bool>,
}

#[traced]
impl Cell {
    /// Makes a cell with no value.
    #[opaque(writes())]
    pub fn new() -> Gc<Cell> {
        new!(Cell {
            value: Value::EMPTY,
            namespace: None,
            constant: Value::EMPTY,
            state: State::Constant,
            watched: false,
        })
    }

    /// The value, or `Value::EMPTY`.
    #[inline(always)]
    pub fn get(&self) -> Value {
        if is_constant(Gc::of(self)) && self.state.get() == State::Constant {
            self.constant.get()
        } else {
            self.value.get()
        }
    }

    /// Gives the cell a value, which must not be empty.
    #[inline(always)]
    pub fn set(&self, value: Value) {
        if !self.overwrite(value) {
            self.rebind(value);
        }
    }

    /// Stores the value if that changes nothing else: the cell is mutable already, and has a value.
    #[inline(always)]
    pub(super) fn overwrite(&self, value: Value) -> bool {
        let state = self.state.get();
        let plain = state == State::Rebound || (state == State::Volatile && !self.value.get().is_empty());
        if plain {
            self.value.set(value);
        }
        plain
    }

    /// Stores any value, or none. Returns whether that changed the state or the constant.
    #[opaque]
    pub(super) fn rebind(&self, value: Value) -> bool {
        let (old, state) = (self.value.get(), self.state.get());
        if old == value {
            return false;
        }
        self.value.set(value);
        let next = match state {
            State::Constant if old.is_empty() || options().is_disabled("cells") => {
                self.constant.set(value);
                return true;
            }
            State::Constant | State::Rebound if !value.is_empty() => State::Rebound,
            _ => State::Volatile,
        };
        if next != state {
            self.state.set(next);
            self.constant.set(Value::EMPTY);
        }
        next != state
    }
}
