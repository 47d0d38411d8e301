//! When transactions begin and end.

use minipy_core::objects::layout::plain;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::values::{NONE, as_bool, boolean, new_str};
use tracewright::{Str, Traced, Value};

use crate::connection::{Connection, Link, Usable};

const LEGACY_TRANSACTION_CONTROL: i64 = -1;
const LEVELS: [&str; 4] = ["", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"];

/// What the attribute `autocommit` says.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(crate) enum Control {
    /// A statement that changes rows begins a transaction, unless `isolation_level` is None.
    Legacy,
    /// Only SQL begins or ends one.
    Automatic,
    /// One is always open.
    Manual,
}

impl Control {
    pub fn of(value: Value) -> PyResult<Control> {
        match as_bool(value) {
            Some(true) => Ok(Control::Automatic),
            Some(false) => Ok(Control::Manual),
            None if plain(value).as_int() == Some(LEGACY_TRANSACTION_CONTROL) => Ok(Control::Legacy),
            None => Err(value_error("autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL")),
        }
    }

    pub fn value(self) -> Value {
        match self {
            Control::Legacy => Value::int(LEGACY_TRANSACTION_CONTROL),
            _ => boolean(self == Control::Automatic),
        }
    }
}

/// The level in capitals, or None.
pub(crate) fn checked_level(level: Value) -> PyResult {
    if level == NONE {
        return Ok(NONE);
    }
    let text =
        plain(level).downcast::<Str>().ok_or_else(|| type_error("isolation_level must be str or None"))?;
    if text.as_bytes().contains(&0) {
        return Err(value_error("embedded null character"));
    }
    let known = LEVELS.iter().find(|known| known.as_bytes().eq_ignore_ascii_case(text.as_bytes()));
    known.map(|known| new_str(known)).ok_or_else(|| {
        value_error("isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'")
    })
}

impl Connection {
    #[inline]
    pub fn is_in_transaction(&self) -> PyResult<bool> {
        self.in_turn(|database| Ok(database.is_in_transaction()?))
    }

    /// Runs the first statement of the text to its end, and gives the rest.
    pub fn run<'t>(&self, sql: &'t [u8]) -> PyResult<&'t [u8]> {
        self.persist(|database| {
            let (handle, rest) = database.prepare(sql)?;
            let outcome = database.statement(handle).and_then(|mut statement| {
                while statement.step()? {}
                Ok(rest)
            });
            database.release(handle)?;
            Ok(outcome?)
        })
    }

    /// Runs `sql` if a transaction is open, or if none is. Another thread may get there first, which is as good.
    fn run_if(&self, is_in_transaction: bool, sql: &[u8]) -> PyResult<()> {
        if self.is_in_transaction()? != is_in_transaction {
            return Ok(());
        }
        self.before_statement()?;
        self.persist(|database| {
            if database.is_in_transaction()? == is_in_transaction {
                let (handle, _) = database.prepare(sql)?;
                let outcome = database.statement(handle).and_then(|mut statement| statement.step());
                database.release(handle).and(outcome)?;
            }
            Ok(())
        })
    }

    /// Before a statement that changes rows.
    #[inline]
    pub fn begin_implicitly(&self) -> PyResult<()> {
        match self.isolation_level.get().downcast::<Str>() {
            Some(level) if self.control.get() == Control::Legacy && !self.is_in_transaction()? => {
                self.run_if(false, &[b"BEGIN ", level.as_bytes()].concat())
            }
            _ => Ok(()),
        }
    }

    fn end(&self, sql: &[u8]) -> PyResult<()> {
        match self.control.get() {
            Control::Legacy => self.run_if(true, sql),
            Control::Automatic => Ok(()),
            Control::Manual => {
                self.before_statement()?;
                self.run(sql)?;
                self.run(b"BEGIN").map(drop)
            }
        }
    }

    pub fn commit(&self) -> PyResult<()> {
        self.end(b"COMMIT")
    }

    pub fn roll_back(&self) -> PyResult<()> {
        self.end(b"ROLLBACK")
    }

    pub fn set_control(&self, control: Control) -> PyResult<()> {
        self.control.set(control);
        match control {
            Control::Legacy => Ok(()),
            Control::Automatic => self.run_if(true, b"COMMIT"),
            Control::Manual => self.run_if(false, b"BEGIN"),
        }
    }

    pub fn set_isolation_level(&self, level: Value) -> PyResult<()> {
        self.isolation_level.set(checked_level(level)?);
        if level == NONE { self.check().and_then(|()| self.commit()) } else { Ok(()) }
    }
}

impl Link {
    /// The end of a `with` block.
    pub fn leave(Usable(this): Usable, class: Value, error: Value, traceback: Value) -> PyResult<bool> {
        if [class, error, traceback] != [NONE; 3] {
            return this.roll_back().and(Ok(false));
        }
        let Err(failure) = this.commit() else { return Ok(false) };
        // The transaction must not stay open, holding its locks.
        this.roll_back().inspect_err(|error| error.follow(Value::object(failure)))?;
        Err(failure)
    }
}
