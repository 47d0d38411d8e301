//! Walking a Dict or Set as it was when the walk began, without copying it first.
//!
//! While a walk may be under way, each change to the table is noted in a [`Ledger`]. A walk reads the table itself until
//! it finds that the ledger has grown. It then makes its copy, and undoes the changes in that.

use tracewright::*;

use crate::choice::Choice;
use crate::errors::{Attempt, Stop};
use crate::objects::List;

/// Copying this many entries costs less than keeping a ledger.
const FEW: usize = 16;

/// The entries of a Dict or Set.
#[derive(Object)]
pub struct Entries {
    pub table: Gc<Table>,
    ledger: Mut<Option<Gc<Ledger>>>,
}

#[derive(Object)]
struct Ledger {
    /// Once the ledger is closed this is empty, and `before` ends with all the entries that there were.
    table: Mut<Gc<Table>>,
    /// For each change: a position, and the key and value that were there.
    before: Gc<Vector<Value>>,
}

/// What a walk gives for each entry.
#[derive(Clone, Copy, Traced)]
pub enum Part {
    Key,
    Value,
    Pair,
}

#[derive(Object)]
pub struct Walk {
    ledger: Gc<Ledger>,
    /// The ledger's length when the walk began.
    since: usize,
    part: Part,
    /// Keys and values by position, counted back from the walk's end.
    copy: Mut<Option<Gc<Array<Value>>>>,
}

#[traced]
impl Entries {
    pub fn of(table: Gc<Table>) -> Gc<Entries> {
        new!(Entries { table, ledger: None })
    }

    /// Call it before the entry at `position` is changed or removed.
    #[inline]
    pub fn will_change(&self, position: usize) {
        if self.ledger.get().is_some() {
            self.note(position, self.table.key_at(position), self.table.value_at(position));
        }
    }

    /// Adds an entry for a key that is absent.
    #[inline]
    pub fn try_insert_new(&self, hash: u64, key: Value, value: Value) -> Result<(), OutOfMemory> {
        if self.ledger.get().is_some() {
            self.will_grow();
        }
        self.table.try_insert_new(hash, key, value)?;
        Ok(())
    }

    #[opaque(writes(Entries::ledger, Ledger::table, Vector<Value>, Buffer<Value>))]
    fn will_grow(&self) {
        if self.table.is_full() {
            self.close()
        } else {
            self.note(end_of(self.table), Value::EMPTY, Value::EMPTY)
        }
    }

    #[opaque(writes(Entries::ledger, Ledger::table, Vector<Value>, Buffer<Value>))]
    fn note(&self, position: usize, key: Value, value: Value) {
        let Some(ledger) = self.ledger.get() else { return };
        // Nothing says when the last walk has ended, so the ledger stops once it has cost as much as a copy.
        if ledger.before.len() > 3 * (self.table.len() + FEW) {
            self.close();
        } else {
            ledger.push(position, key, value);
        }
    }

    #[opaque(writes(Entries::ledger))]
    pub fn walk(&self, part: Part) -> Attempt<Choice> {
        let table = self.table;
        if table.len() <= FEW {
            return Choice::each(table.iter().map(|(key, value)| part.of(key, value)));
        }
        let ledger = self.ledger.get().unwrap_or_else(|| new!(Ledger { table, before: Vector::new() }));
        self.ledger.set(Some(ledger));
        let walk = new!(Walk { ledger, since: ledger.before.len(), part, copy: None });
        Ok(Choice { source: Value::object(walk), next: 0, end: end_of(table) as i64 })
    }
}

impl Entries {
    fn close(&self) {
        let (Some(ledger), table) = (self.ledger.get(), self.table) else { return };
        table
            .positions()
            .for_each(|position| ledger.push(position, table.key_at(position), table.value_at(position)));
        ledger.table.set(Table::new());
        self.ledger.set(None);
    }
}

/// The position after the last entry, which the next one takes.
fn end_of(table: Gc<Table>) -> usize {
    table.previous_position(usize::MAX).map_or(0, |last| last + 1)
}

impl Ledger {
    fn push(&self, position: usize, key: Value, value: Value) {
        [Value::int(position as i64), key, value].into_iter().for_each(|word| self.before.push(word));
    }
}

impl Part {
    fn of(self, key: Value, value: Value) -> Value {
        match self {
            Part::Key => key,
            Part::Value => value,
            Part::Pair => Value::object(List::of(&[key, value])),
        }
    }
}

#[traced]
impl Walk {
    /// The first entry from position `next` on, and the position after it.
    #[opaque(writes(Walk::copy))]
    pub fn advance(&self, next: i64, end: i64) -> Attempt<(Value, i64)> {
        let (next, end, table) = (next as usize, end as usize, self.ledger.table.get());
        let found = if self.ledger.before.len() == self.since {
            table
                .next_position(next)
                .map(|position| (position, table.key_at(position), table.value_at(position)))
        } else {
            let copy = self.copy.get().unwrap_or_else(|| self.restore(next, end));
            let entry = |position| {
                (position, copy.get(index_of(position, end)), copy.get(index_of(position, end) + 1))
            };
            (next..end).map(entry).find(|(_, key, _)| !key.is_empty())
        };
        let (position, key, value) = found.ok_or(Stop::Fail)?;
        Ok((self.part.of(key, value), position as i64 + 1))
    }
}

fn index_of(position: usize, end: usize) -> usize {
    2 * (end - 1 - position)
}

impl Walk {
    fn restore(&self, next: usize, end: usize) -> Gc<Array<Value>> {
        let (copy, table, before) =
            (Array::new(2 * (end - next)), self.ledger.table.get(), self.ledger.before);
        let put = |position, key, value| {
            if (next..end).contains(&position) {
                copy.set(index_of(position, end), key);
                copy.set(index_of(position, end) + 1, value);
            }
        };
        (next..end).for_each(|position| put(position, table.key_at(position), table.value_at(position)));
        for at in (self.since..before.len()).step_by(3).rev() {
            let [position, key, value] =
                [0, 1, 2].map(|word| before.get(at + word).expect("notes are whole"));
            put(position.as_int().expect("a position") as usize, key, value);
        }
        self.copy.set(Some(copy));
        copy
    }
}
