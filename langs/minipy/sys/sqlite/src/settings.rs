//! A database's state, its settings, and its contents as a whole.

use std::ffi::{CStr, c_int};
use std::ptr;

use libsqlite3_sys as ffi;

use crate::database::{Database, Error, Result};
use crate::value::{bytes, string};

impl Database {
    /// Whether a transaction has been begun and not ended.
    #[inline]
    pub fn is_in_transaction(&self) -> Result<bool> {
        // SAFETY: this thread has entered.
        self.enter().map(|entry| unsafe { ffi::sqlite3_get_autocommit(entry.raw.get()) == 0 })
    }

    /// How many rows have been changed since it was opened.
    pub fn total_changes(&self) -> Result<i64> {
        // SAFETY: this thread has entered.
        self.enter().map(|entry| unsafe { ffi::sqlite3_total_changes64(entry.raw.get()) })
    }

    /// The path of the main database. It is empty for one that is temporary or in memory.
    pub fn path(&self) -> Result<Vec<u8>> {
        let entry = self.enter()?;
        // SAFETY: this thread has entered, and the name is copied at once.
        Ok(unsafe { string(ffi::sqlite3_db_filename(entry.raw.get(), c"main".as_ptr())) }
            .unwrap_or_default()
            .into())
    }

    /// Whether the main database has a journal open. Outside a transaction, that is a write-ahead log.
    pub fn has_journal(&self) -> Result<bool> {
        let (entry, mut file) = (self.enter_to_run()?, ptr::null_mut::<ffi::sqlite3_file>());
        let (raw, request) = (entry.raw.get(), ffi::SQLITE_FCNTL_JOURNAL_POINTER);
        // SAFETY: this request stores a pointer to a file, whose methods are null while it is closed.
        Ok(entry.away(|| unsafe {
            ffi::sqlite3_file_control(raw, ptr::null(), request, (&raw mut file).cast());
            !file.is_null() && !(*file).pMethods.is_null()
        }))
    }

    /// Sets a limit, unless `value` is negative, and gives what it was. There is none for an unknown category.
    pub fn limit(&self, category: i32, value: i32) -> Result<Option<i32>> {
        let entry = if value < 0 { self.enter() } else { self.enter_to_run() }?;
        // SAFETY: this thread has entered, and SQLite checks the numbers.
        let before = unsafe { ffi::sqlite3_limit(entry.raw.get(), category, value) };
        Ok((before >= 0).then_some(before))
    }

    /// Sets one of the options that are on or off, if a value is given, and gives its state. Any other has none.
    pub fn configure(&self, option: i32, value: Option<bool>) -> Result<Option<bool>> {
        if !(ffi::SQLITE_DBCONFIG_ENABLE_FKEY..=ffi::SQLITE_DBCONFIG_TRUSTED_SCHEMA).contains(&option) {
            return Ok(None);
        }
        let (entry, mut state) = (self.enter_to_run()?, 0 as c_int);
        // SAFETY: every option in that range takes an `int` and a pointer to one.
        entry.check(unsafe {
            ffi::sqlite3_db_config(entry.raw.get(), option, value.map_or(-1, c_int::from), &raw mut state)
        })?;
        Ok(Some(state != 0))
    }

    /// Lends `take` the bytes that a file of the database would have. There are none if it cannot be read.
    pub fn serialize<R>(&self, name: &CStr, take: impl FnOnce(&[u8]) -> R) -> Result<Option<R>> {
        let (entry, mut length) = (self.enter_to_run()?, -1);
        let raw = entry.raw.get();
        // SAFETY: the result is null or a copy of that length, which is ours to free.
        unsafe {
            let start = entry.away(|| ffi::sqlite3_serialize(raw, name.as_ptr(), &mut length, 0));
            let taken = (!start.is_null() || length == 0).then(|| take(bytes(start, length as usize)));
            ffi::sqlite3_free(start.cast());
            Ok(taken)
        }
    }

    /// Puts a database in memory, with these bytes, in the place of the one of that name.
    pub fn deserialize(&self, name: &CStr, data: &[u8]) -> Result<()> {
        let entry = self.enter_alone()?;
        let (raw, length) = (entry.raw.get(), data.len() as i64);
        let flags = ffi::SQLITE_DESERIALIZE_FREEONCLOSE | ffi::SQLITE_DESERIALIZE_RESIZEABLE;
        // SAFETY: the copy is from SQLite's allocator, and is its to free even if the call fails. No statement is reading
        // the database that this closes.
        unsafe {
            if ffi::sqlite3_txn_state(raw, name.as_ptr()) > ffi::SQLITE_TXN_NONE {
                return Err(Error::of(ffi::SQLITE_BUSY));
            }
            let copy = ffi::sqlite3_malloc64(length.max(1) as u64).cast::<u8>();
            if copy.is_null() {
                return Err(Error::of(ffi::SQLITE_NOMEM));
            }
            copy.copy_from_nonoverlapping(data.as_ptr(), data.len());
            entry.check(
                entry.away(|| ffi::sqlite3_deserialize(raw, name.as_ptr(), copy, length, length, flags as _)),
            )
        }
    }

    /// Allows or forbids [`load_extension`](Self::load_extension), and the SQL function of that name.
    pub fn allow_extensions(&self, are_allowed: bool) -> Result<()> {
        let entry = self.enter()?;
        // SAFETY: this thread has entered.
        entry.check(unsafe { ffi::sqlite3_enable_load_extension(entry.raw.get(), are_allowed.into()) })
    }

    /// Loads a library of C. As with any foreign call, the guest's author vouches for it.
    pub fn load_extension(&self, path: &CStr, function: Option<&CStr>) -> Result<()> {
        let (entry, mut message) = (self.enter_alone()?, ptr::null_mut());
        let (raw, function) = (entry.raw.get(), function.map_or(ptr::null(), CStr::as_ptr));
        // SAFETY: the names are C strings, and the message is ours to free.
        unsafe {
            let code = entry.away(|| ffi::sqlite3_load_extension(raw, path.as_ptr(), function, &mut message));
            let text = String::from_utf8_lossy(string(message).unwrap_or(b"not authorized")).into();
            ffi::sqlite3_free(message.cast());
            if code == ffi::SQLITE_OK { Ok(()) } else { Err(Error::Sqlite(code, text)) }
        }
    }
}
