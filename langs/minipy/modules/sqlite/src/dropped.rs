//! Releasing the locks of cursors and connections that were dropped, before the program could tell.
//!
//! Both are [resources](minipy_core::runtime::resources), so the calls that other processes could notice look for them.
//! This module adds the looks that SQLite's own calls need.

use std::time::Duration;

use minipy_core::method;
use minipy_core::objects::finalising::{finalise_object, release_dropped};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources::kind::{CHANNEL, QUERY, WRITER};
use minipy_sys_sqlite::{Database, Error, code};
use tracewright::heap::{self, Effort, Resource, Resources};
use tracewright::{Gc, Mut, Object, Value, new};

use crate::catalogue;
use crate::connection::{Connection, Link};
use crate::errors::{Attempt, Fault};
use crate::module::Registry;
use crate::query::Query;

/// Tells readings and blobs from the other resources of their kinds.
const KEY: u64 = u64::from_be_bytes(*b"sqlite3\0");
const READINGS: Resources = Resources::of(&[CHANNEL, QUERY]).with_key(KEY);
const LOCK_HOLDERS: Resources = Resources::of(&[WRITER, CHANNEL, QUERY]);
/// How many readings may pile up between looks.
const BATCH: usize = 24;
/// SQLite's pauses grow. Most waits end before they are this long, and are not worth a whole collection.
const LONG_PAUSE: Duration = Duration::from_millis(10);

/// It is made anew each time, unlike the query and perhaps the cursor, so that an early look can find it.
#[derive(Object)]
#[object(family = catalogue::READING)]
pub(crate) struct Reading {
    connection: Gc<Connection>,
    /// There is none once it has ended.
    pub query: Mut<Option<Gc<Query>>>,
    /// Its statement has made changes, and they are committed only when it ends.
    withholds_changes: bool,
}

pub(crate) const READING: TypeDef = TypeDef::new(
    "Reading",
    &[method!("__del__()", |this: Gc<Reading>| {
        if this.connection.postpones(Value::object(this)) { Ok(()) } else { this.end(false) }
    })],
)
.module("_sqlite");

impl Reading {
    #[inline]
    pub fn begin(connection: Gc<Connection>, query: Gc<Query>) -> Gc<Reading> {
        let withholds_changes = !query.is_read_only
            && connection.is_rival.get()
            && matches!(connection.is_in_transaction(), Ok(false));
        let reading = new!(Reading { connection, query: Some(query), withholds_changes });
        let changes = &connection.registry.unfinished_changes;
        changes.set(changes.get() + usize::from(withholds_changes));
        connection.list(Value::object(reading));
        heap::finalise_later(Value::object(reading));
        reading
    }

    #[inline]
    pub fn end(&self, is_reset: bool) -> PyResult<()> {
        let Some(query) = self.query.get() else { return Ok(()) };
        let this = Value::object(Gc::of(self));
        self.query.set(None);
        let changes = &self.connection.registry.unfinished_changes;
        changes.set(changes.get() - usize::from(self.withholds_changes));
        self.connection.strike_off(this);
        heap::cancel_finaliser(this);
        self.connection.give_back(query, is_reset)
    }
}

impl Connection {
    /// Lists a reading or a blob.
    #[inline]
    pub fn list(&self, holder: Value) {
        Resource::open(holder, if self.is_on_disk.get() { CHANNEL } else { QUERY }, KEY);
        self.readings.set(self.readings.get() + 1);
    }

    #[inline]
    pub fn strike_off(&self, holder: Value) {
        Resource::close(holder);
        self.readings.set(self.readings.get().saturating_sub(1));
        self.readings_in_use.set(self.readings_in_use.get().min(self.readings.get()));
        self.registry.count_release();
    }

    /// Whether a finaliser must leave its object for the end of a turn, and now has. It cannot wait, as it may have been
    /// called from that very turn. Connections that share a cache also share a mutex of SQLite's.
    pub fn postpones(&self, object: Value) -> bool {
        let is_engaged =
            self.is_engaged() || self.shares_cache.get() && self.registry.sharing_turns.get() > 0;
        if is_engaged {
            self.registry.postponed.push(object);
        }
        is_engaged
    }

    /// Before a statement that may depend on there being no readings, or that should leave no locks behind.
    pub fn before_statement(&self) -> PyResult<()> {
        self.look_for_readings(true)
    }

    /// `select ... fetchone()` in a loop drops a reading each time, so an ordinary statement looks only now and then.
    #[inline]
    pub fn before_query(&self, query: Gc<Query>) -> PyResult<()> {
        if self.readings.get() == 0 && self.registry.unfinished_changes.get() == 0 {
            return Ok(());
        }
        self.look_for_readings(
            !query.is_ordinary || self.readings.get() >= self.readings_in_use.get() + BATCH,
        )
    }

    fn look_for_readings(&self, is_due: bool) -> PyResult<()> {
        // With a write-ahead log, a reading keeps its whole connection from seeing what others commit.
        let is_behind = |database: &Database| Ok(!database.is_in_transaction()? && database.has_journal()?);
        let has_readings = self.readings.get() > 0;
        if self.registry.unfinished_changes.get() > 0
            || has_readings && self.is_on_disk.get() && self.in_turn(is_behind)?
        {
            release_dropped(READINGS, Effort::Full);
        } else if has_readings && is_due {
            release_dropped(READINGS, Effort::Early);
        } else {
            return Ok(());
        }
        self.readings_in_use.set(self.readings.get());
        Ok(())
    }

    /// Does some work in a turn, and again if it failed for a lock that something dropped was holding.
    #[inline]
    pub fn persist<T>(&self, mut work: impl FnMut(&Database) -> Attempt<T>) -> PyResult<T> {
        loop {
            match self.attempt(&mut work) {
                Err(Fault::Database(error)) if self.frees_lock(&error) => {}
                outcome => return outcome.map_err(Fault::raised),
            }
        }
    }

    #[cold]
    fn frees_lock(&self, error: &Error) -> bool {
        let Error::Sqlite(code, message) = error else { return false };
        let is_for_lock = match code & 0xFF {
            code::BUSY | code::LOCKED => true,
            // These have no code of their own.
            code::ERROR => ["in progress", "is locked", "in use", "within a transaction"]
                .iter()
                .any(|it| message.contains(it)),
            _ => false,
        };
        is_for_lock && self.look_for_rivals(Effort::Urgent)
    }

    /// Tells whether any reading, blob or connection was released.
    pub fn look_for_rivals(&self, effort: Effort) -> bool {
        let before = self.registry.releases.get();
        if self.readings.get() > 0 || self.registry.rivals.get() > usize::from(self.is_rival.get()) {
            release_dropped(LOCK_HOLDERS, effort);
        }
        self.registry.releases.get() != before
    }

    pub fn before_pausing(&self, time: Duration) {
        self.look_for_rivals(if time < LONG_PAUSE { Effort::Early } else { Effort::Full });
    }
}

impl Registry {
    #[inline]
    pub fn count_release(&self) {
        self.releases.set(self.releases.get().wrapping_add(1));
    }

    /// At the end of a turn. Those that must still wait put themselves back.
    #[cold]
    pub fn finalise_postponed(&self) {
        let objects = self.postponed.to_frozen();
        self.postponed.clear();
        for object in objects.iter() {
            match Link::of(object) {
                // Its class's `__del__` has run once already.
                Some(link) => link.finalise(),
                None => finalise_object(object),
            }
        }
    }
}
