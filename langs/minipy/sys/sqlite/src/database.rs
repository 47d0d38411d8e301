//! Opening and closing a database, and the rules for entering it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::ops::Deref;
use std::ptr;
use std::rc::Rc;
use std::time::Instant;

use libsqlite3_sys as ffi;
use tracewright::thread::blocking;

use crate::callbacks::{self, Hook, Host};
use crate::handles::{Handle, Handles, Held};
use crate::value::string;

/// Why a call failed.
pub enum Error {
    /// SQLite's extended result code, and its message.
    Sqlite(i32, Box<str>),
    /// The database has been closed, or the handle is stale.
    Closed,
    /// Another thread is within the database, or this one is, at a point where SQLite does not allow the call.
    InUse,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn of(code: c_int) -> Error {
        // SAFETY: the text is static.
        let message = unsafe { string(ffi::sqlite3_errstr(code)) };
        Error::Sqlite(code, String::from_utf8_lossy(message.unwrap_or_default()).into())
    }
}

/// A connection to a database, which starts closed. It may be opened again after it has been closed.
pub struct Database(pub(crate) Rc<Shared>);

/// The part that SQLite's callbacks have the address of.
pub(crate) struct Shared {
    pub raw: Cell<*mut ffi::sqlite3>,
    pub host: Box<dyn Host>,
    pub handles: RefCell<Handles>,
    /// How many [`Entry`]s there are, and which thread has them.
    entries: Cell<usize>,
    visitor: Cell<usize>,
    /// How many backups refer to it.
    pub backups: Cell<usize>,
    /// How many callbacks or backups are under way that allow no statement to run.
    pub bars: Cell<usize>,
    /// The host must not be called, as the collector is dropping this.
    pub is_mute: Cell<bool>,
    /// When the host was last asked whether the current call is to go on.
    pub asked: Cell<Option<Instant>>,
}

thread_local! {
    /// The database for which this thread is running SQLite's code, for the callbacks that are told nothing.
    pub(crate) static CURRENT: Cell<*const Shared> = const { Cell::new(ptr::null()) };
}

#[inline]
fn this_thread() -> usize {
    CURRENT.with(|current| ptr::from_ref(current) as usize)
}

/// Carries what is not `Send` across the giving up or the taking of the VM's lock, which involves no other thread.
pub(crate) struct Carried<T>(pub T);

// SAFETY: it is made and opened on the same thread.
unsafe impl<T> Send for Carried<T> {}

impl<T> Carried<T> {
    #[inline]
    pub fn open(self) -> T {
        self.0
    }
}

/// Shows that the database is open, that it stays so, and that only this thread is within it.
pub(crate) struct Entry<'a>(&'a Shared);

impl Deref for Entry<'_> {
    type Target = Shared;

    #[inline]
    fn deref(&self) -> &Shared {
        self.0
    }
}

impl Drop for Entry<'_> {
    #[inline]
    fn drop(&mut self) {
        self.entries.update(|count| count - 1);
    }
}

impl Entry<'_> {
    /// Makes calls of SQLite while other threads run. They must touch nothing of the VM's.
    #[inline]
    pub fn away<R>(&self, calls: impl FnOnce() -> R) -> R {
        self.asked.set(None);
        let (shared, calls) = (Carried(ptr::from_ref::<Shared>(self)), Carried(calls));
        let outcome = blocking(move || {
            CURRENT.set(shared.open());
            let outcome = calls.open()();
            CURRENT.set(ptr::null());
            Carried(outcome)
        });
        outcome.open()
    }

    /// The error of the call that has just given this code.
    #[cold]
    pub fn error(&self, code: c_int) -> Error {
        // SAFETY: the database is open, and the message is copied before its next call.
        unsafe {
            let extended = ffi::sqlite3_extended_errcode(self.raw.get());
            if extended & 0xFF != code & 0xFF {
                return Error::of(code);
            }
            let message = string(ffi::sqlite3_errmsg(self.raw.get())).unwrap_or_default();
            Error::Sqlite(extended, String::from_utf8_lossy(message).into())
        }
    }

    #[inline]
    pub fn check(&self, code: c_int) -> Result<()> {
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(self.error(code)) }
    }
}

impl Database {
    /// A closed database, whose callbacks will go to `host`.
    pub fn new(host: Box<dyn Host>) -> Database {
        Database(Rc::new(Shared {
            raw: Cell::new(ptr::null_mut()),
            host,
            handles: RefCell::default(),
            entries: Cell::new(0),
            visitor: Cell::new(0),
            backups: Cell::new(0),
            bars: Cell::new(0),
            is_mute: Cell::new(false),
            asked: Cell::new(None),
        }))
    }

    /// For a call that any callback may make.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Entry<'_>> {
        let shared = &*self.0;
        if shared.raw.get().is_null() {
            return Err(Error::Closed);
        }
        if shared.entries.get() > 0 && shared.visitor.get() != this_thread() {
            return Err(Error::InUse);
        }
        shared.visitor.set(this_thread());
        shared.entries.update(|count| count + 1);
        Ok(Entry(shared))
    }

    /// For a call that runs SQL or changes what it means.
    #[inline]
    pub(crate) fn enter_to_run(&self) -> Result<Entry<'_>> {
        if self.0.bars.get() > 0 { Err(Error::InUse) } else { self.enter() }
    }

    /// For a call that no callback may make.
    pub(crate) fn enter_alone(&self) -> Result<Entry<'_>> {
        if self.is_in_use() { Err(Error::InUse) } else { self.enter() }
    }

    /// Whether it has been opened and not closed.
    #[inline]
    pub fn is_open(&self) -> bool {
        !self.0.raw.get().is_null()
    }

    /// Whether a call or a backup is under way.
    pub fn is_in_use(&self) -> bool {
        self.0.entries.get() > 0 || self.0.backups.get() > 0
    }

    /// `patience` is how many milliseconds a statement waits for another connection's lock.
    pub fn open(&self, name: &CStr, is_uri: bool, patience: i32) -> Result<()> {
        callbacks::watch_pauses();
        let flags = ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE | ffi::SQLITE_OPEN_NOMUTEX;
        let flags = if is_uri { flags | ffi::SQLITE_OPEN_URI } else { flags };
        let opened = blocking(|| {
            let mut raw = ptr::null_mut();
            // SAFETY: the name is a C string.
            let code = unsafe { ffi::sqlite3_open_v2(name.as_ptr(), &mut raw, flags, ptr::null()) };
            Carried((raw, code))
        });
        let (raw, code) = opened.open();
        if self.is_open() || raw.is_null() {
            // SAFETY: nothing else has it.
            unsafe { ffi::sqlite3_close(raw) };
            return Err(if raw.is_null() { Error::of(code) } else { Error::InUse });
        }
        self.0.raw.set(raw);
        let outcome = self.enter().and_then(|entry| entry.check(code));
        if outcome.is_err() {
            return self.close().and(outcome);
        }
        // SAFETY: it is open, and no other thread has run since.
        unsafe { ffi::sqlite3_busy_timeout(raw, patience) };
        // The bundled build enforces foreign keys and loads extensions from the start, which SQLite's own does not.
        self.allow_extensions(false)?;
        self.configure(ffi::SQLITE_DBCONFIG_ENABLE_FKEY, Some(false))?;
        self.set_hook(Hook::Progress(0), false)
    }

    /// Releases every statement and blob, and rolls back any transaction.
    pub fn close(&self) -> Result<()> {
        if !self.is_open() {
            return Ok(());
        }
        let entry = self.enter_alone()?;
        let (held, raw) = (entry.handles.borrow_mut().remove_all(), entry.raw.replace(ptr::null_mut()));
        // SAFETY: nothing can reach it any more.
        entry.away(|| unsafe { destroy(raw, held) });
        Ok(())
    }

    /// Releases a statement or a blob. A stale handle is ignored.
    pub fn release(&self, handle: Handle) -> Result<()> {
        match self.0.handles.borrow_mut().get(handle) {
            None => return Ok(()),
            Some(slot) if slot.is_lent => return Err(Error::InUse),
            Some(_) => {}
        }
        let entry = self.enter_to_run()?;
        let held = entry.handles.borrow_mut().remove(handle);
        // SAFETY: it has been removed, and this thread has entered.
        entry.check(entry.away(|| unsafe { held.release() }))
    }

    /// Whether the handle is not stale.
    pub fn holds(&self, handle: Handle) -> bool {
        self.0.handles.borrow_mut().get(handle).is_some()
    }

    /// Makes the running statements fail. Any thread may call it at any time.
    pub fn interrupt(&self) {
        if self.is_open() {
            // SAFETY: it only sets an atomic flag, and closing makes `raw` null before it gives up the VM's lock.
            unsafe { ffi::sqlite3_interrupt(self.0.raw.get()) };
        }
    }
}

/// # Safety
/// Nothing else will use the database, and `held` is all that it has open.
unsafe fn destroy(raw: *mut ffi::sqlite3, held: Vec<Held>) {
    // SAFETY: the caller promises it.
    unsafe {
        held.into_iter().for_each(|held| _ = held.release());
        ffi::sqlite3_close(raw);
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.is_in_use() {
            // A thread or a fiber was abandoned within it, and SQLite still has the address.
            std::mem::forget(Rc::clone(&self.0));
        } else if self.is_open() {
            self.0.is_mute.set(true);
            // SAFETY: this is its owner, and no call is under way.
            unsafe { destroy(self.0.raw.get(), self.0.handles.borrow_mut().remove_all()) };
        }
    }
}

/// SQLite's, such as `3.45.0`.
pub fn version() -> &'static str {
    ffi::SQLITE_VERSION.to_str().expect("it is ASCII")
}

/// Whether the text ends with a whole statement.
pub fn is_complete(sql: &CStr) -> bool {
    // SAFETY: it is a C string.
    unsafe { ffi::sqlite3_complete(sql.as_ptr()) == 1 }
}
