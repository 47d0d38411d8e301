//! What the VM notes about objects that have no room for it themselves.

use std::convert::Infallible;

use tracewright::{Gc, Mut, Object, Table, Value, Weak, new};

use crate::runtime::errors::PyResult;
use crate::runtime::values::present;

const LEAST_LIMIT: usize = 64;

/// A value for each of some objects. It does not keep them alive, unless a value leads back to its object.
#[derive(Object)]
pub struct Notes {
    /// Each key is a [`Weak`], and its hash is the address that the object had. Another may have that by now.
    table: Gc<Table>,
    /// The size at which the notes on dead objects are next swept out.
    limit: Mut<usize>,
}

fn hash_of(subject: Value) -> u64 {
    subject.identity() >> 3
}

impl Notes {
    pub fn new() -> Gc<Notes> {
        new!(Notes { table: Table::new(), limit: LEAST_LIMIT })
    }

    /// The position of the entry for an object's address.
    #[inline]
    fn position_for(&self, subject: Value) -> Option<usize> {
        let Ok(position) = self.table.find(hash_of(subject), Value::EMPTY, |_| Ok::<_, Infallible>(true));
        position
    }

    #[inline]
    fn subject_at(&self, position: usize) -> Option<Value> {
        present(self.table.key_at(position).downcast::<Weak>()?.get())
    }

    #[inline]
    pub fn get(&self, subject: Value) -> Option<Value> {
        let position = self.position_for(subject)?;
        self.subject_at(position).map(|_| self.table.value_at(position))
    }

    /// Notes a value for the target of `subject`, which must be alive.
    pub fn set(&self, subject: Gc<Weak>, value: Value) -> PyResult<()> {
        if self.table.len() >= self.limit.get() {
            let dead = self.table.positions().filter(|&position| self.subject_at(position).is_none());
            dead.for_each(|position| _ = self.table.remove_at(position));
            self.limit.set(LEAST_LIMIT.max(2 * self.table.len()));
        }
        if let Some(position) = self.position_for(subject.get()) {
            self.table.remove_at(position);
        }
        self.table.try_insert_new(hash_of(subject.get()), Value::object(subject), value)?;
        Ok(())
    }

    /// The live objects, each with its value.
    pub fn iter(&self) -> impl Iterator<Item = (Value, Value)> {
        self.table
            .positions()
            .filter_map(|position| Some((self.subject_at(position)?, self.table.value_at(position))))
    }

    pub fn clear(&self) {
        self.table.clear();
    }
}
