//! Preparing and running statements.

use std::ffi::c_int;
use std::ptr;

use libsqlite3_sys as ffi;

use crate::database::{Database, Entry, Error, Result};
use crate::handles::{Handle, Held};
use crate::value::{Datum, read, string};

/// The sole use of a prepared statement.
pub struct Statement<'a> {
    entry: Entry<'a>,
    handle: Handle,
    /// SQLite takes null for a statement that does nothing, in every call but a step.
    raw: *mut ffi::sqlite3_stmt,
}

impl Database {
    /// Prepares the first statement of the text, and gives the rest.
    pub fn prepare<'t>(&self, sql: &'t [u8]) -> Result<(Handle, &'t [u8])> {
        let entry = self.enter_to_run()?;
        let length = c_int::try_from(sql.len()).map_err(|_| Error::of(ffi::SQLITE_TOOBIG))?;
        // SQLite copies a text that has no final zero, which would be quadratic for a script.
        let is_terminated = sql.last() == Some(&0);
        let text = if sql.is_empty() { c"".as_ptr() } else { sql.as_ptr().cast() };
        let (database, mut raw, mut rest) = (entry.raw.get(), ptr::null_mut(), text);
        let length = if is_terminated { -1 } else { length };
        // SAFETY: the text has that length, or ends with a zero.
        let prepare = || unsafe { ffi::sqlite3_prepare_v2(database, text, length, &mut raw, &mut rest) };
        entry.check(entry.away(prepare))?;
        let handle = entry.handles.borrow_mut().add(Held::Statement(raw));
        Ok((handle, &sql[rest as usize - text as usize..]))
    }

    /// Lends a statement. Until it is given back, the database cannot be closed.
    #[inline]
    pub fn statement(&self, handle: Handle) -> Result<Statement<'_>> {
        let entry = self.enter_to_run()?;
        let raw = match entry.handles.borrow_mut().get(handle) {
            Some(slot) if slot.is_lent => return Err(Error::InUse),
            Some(slot) => {
                let Held::Statement(raw) = slot.held else { return Err(Error::Closed) };
                slot.is_lent = true;
                raw
            }
            None => return Err(Error::Closed),
        };
        Ok(Statement { entry, handle, raw })
    }
}

impl Drop for Statement<'_> {
    #[inline]
    fn drop(&mut self) {
        self.entry.handles.borrow_mut().get(self.handle).expect("a lent statement stays").is_lent = false;
    }
}

impl Statement<'_> {
    /// Gives a value to a parameter. They count from zero.
    #[inline]
    pub fn bind(&mut self, position: usize, value: Datum) -> Result<()> {
        let (raw, at, copy) = (self.raw, position as c_int + 1, ffi::SQLITE_TRANSIENT());
        // SAFETY: SQLite checks the position, and copies the bytes.
        self.entry.check(unsafe {
            match value {
                Datum::Null => ffi::sqlite3_bind_null(raw, at),
                Datum::Integer(number) => ffi::sqlite3_bind_int64(raw, at, number),
                Datum::Real(number) => ffi::sqlite3_bind_double(raw, at, number),
                Datum::Text(text) => {
                    let encoding = ffi::SQLITE_UTF8 as u8;
                    ffi::sqlite3_bind_text64(raw, at, text.as_ptr().cast(), text.len() as u64, copy, encoding)
                }
                Datum::Blob(data) => {
                    ffi::sqlite3_bind_blob64(raw, at, data.as_ptr().cast(), data.len() as u64, copy)
                }
            }
        })
    }

    /// Runs up to the next row, and tells whether there is one. If not, or if it fails, the statement has been reset.
    #[inline]
    pub fn step(&mut self) -> Result<bool> {
        let raw = self.raw;
        if raw.is_null() {
            return Ok(false);
        }
        // SAFETY: the statement is lent to this thread. A reset leaves the step's error in the database.
        let code = self.entry.away(|| unsafe {
            let code = ffi::sqlite3_step(raw);
            if code != ffi::SQLITE_ROW {
                ffi::sqlite3_reset(raw);
            }
            code
        });
        match code {
            ffi::SQLITE_ROW => Ok(true),
            ffi::SQLITE_DONE => Ok(false),
            _ => Err(self.entry.error(code)),
        }
    }

    /// Gives up the rows that are left, and with them the statement's locks.
    pub fn reset(&mut self) -> Result<()> {
        let raw = self.raw;
        // SAFETY: the statement is lent to this thread.
        self.entry.check(self.entry.away(|| unsafe { ffi::sqlite3_reset(raw) }))
    }

    /// A value of the current row, or `NULL` if there is none. A number is given as its text if `wants_bytes`.
    #[inline]
    pub fn column(&mut self, position: usize, wants_bytes: bool) -> Result<Datum<'_>> {
        // SAFETY: SQLite checks the position. The value needs no mutex, as no other thread is within the database, and
        // it changes only through this statement, which stays borrowed.
        let value = unsafe { read(ffi::sqlite3_column_value(self.raw, position as c_int), wants_bytes) };
        value.ok_or_else(|| Error::of(ffi::SQLITE_NOMEM))
    }

    /// How many values a row has.
    #[inline]
    pub fn column_count(&self) -> usize {
        // SAFETY: the statement is lent to this thread.
        unsafe { ffi::sqlite3_column_count(self.raw) as usize }
    }

    /// The heading of a column.
    pub fn column_name(&mut self, position: usize) -> &[u8] {
        // SAFETY: as for `column`.
        unsafe { string(ffi::sqlite3_column_name(self.raw, position as c_int)) }.unwrap_or_default()
    }

    /// The type that a column was declared with, if it is a table's.
    pub fn column_type(&mut self, position: usize) -> Option<&[u8]> {
        // SAFETY: as for `column`.
        unsafe { string(ffi::sqlite3_column_decltype(self.raw, position as c_int)) }
    }

    /// The name of each parameter, with its prefix. A plain `?` has none.
    pub fn parameters(&self) -> impl Iterator<Item = Option<&[u8]>> {
        // SAFETY: the names last until the statement is prepared again, which takes a step.
        unsafe {
            (1..=ffi::sqlite3_bind_parameter_count(self.raw))
                .map(|at| string(ffi::sqlite3_bind_parameter_name(self.raw, at)))
        }
    }

    /// Whether it makes no direct change to the database.
    pub fn is_read_only(&self) -> bool {
        // SAFETY: the statement is lent to this thread.
        unsafe { ffi::sqlite3_stmt_readonly(self.raw) != 0 }
    }

    /// How often a change of the schema has had it prepared again, which may change its columns.
    #[inline]
    pub fn revision(&self) -> i64 {
        if self.raw.is_null() {
            return 0;
        }
        // SAFETY: the statement is lent to this thread.
        unsafe { ffi::sqlite3_stmt_status(self.raw, ffi::SQLITE_STMTSTATUS_REPREPARE, 0).into() }
    }

    /// How many rows the latest change on this database affected.
    #[inline]
    pub fn changes(&self) -> i64 {
        // SAFETY: this thread has entered.
        unsafe { ffi::sqlite3_changes64(self.entry.raw.get()) }
    }

    /// The key of the row that was last inserted on this database.
    #[inline]
    pub fn last_row(&self) -> i64 {
        // SAFETY: this thread has entered.
        unsafe { ffi::sqlite3_last_insert_rowid(self.entry.raw.get()) }
    }
}
