//! What the VM notes about objects that have no room for it themselves.

use tracewright::{Gc, Mut, Object, Table, Value, Weak, new};

use crate::runtime::errors::PyResult;

const LEAST_LIMIT: usize = 64;

/// A value for each of some objects. It does not keep them alive, unless a value leads back to its object.
#[derive(Object)]
pub struct Notes {
    /// A [`Note`] for each address.
    table: Gc<Table>,
    /// The size at which the notes on dead objects are next swept out.
    limit: Mut<usize>,
}

#[derive(Object)]
struct Note {
    /// Another object may have its address by now.
    subject: Gc<Weak>,
    value: Value,
}

/// The hash and the key of an object's entry.
fn key_for(subject: Value) -> (u64, Value) {
    let address = subject.identity() >> 3;
    (address, Value::int(address as i64))
}

impl Notes {
    pub fn new() -> Gc<Notes> {
        new!(Notes { table: Table::new(), limit: LEAST_LIMIT })
    }

    #[inline]
    pub fn get(&self, subject: Value) -> Option<Value> {
        let (code, key) = key_for(subject);
        let note = self.table.value_at(self.table.find_identical(code, key)?).downcast::<Note>()?;
        (note.subject.get() == subject).then_some(note.value)
    }

    pub fn set(&self, subject: Value, value: Value) -> PyResult<()> {
        if self.table.len() >= self.limit.get() {
            self.sweep();
        }
        let (code, key) = key_for(subject);
        let note = Value::object(new!(Note { subject: Weak::new(subject), value: value }));
        match self.table.find_identical(code, key) {
            Some(position) => self.table.set_value_at(position, note),
            None => _ = self.table.try_insert_new(code, key, note)?,
        }
        Ok(())
    }

    fn sweep(&self) {
        for position in self.table.positions() {
            if self
                .table
                .value_at(position)
                .downcast::<Note>()
                .is_some_and(|note| note.subject.get().is_empty())
            {
                self.table.remove_at(position);
            }
        }
        self.limit.set(LEAST_LIMIT.max(2 * self.table.len()));
    }
}
