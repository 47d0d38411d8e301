//! Reading and writing one value in place.

use std::ffi::{CStr, c_int};
use std::ptr;

use libsqlite3_sys as ffi;

use crate::database::{Database, Error, Result};
use crate::handles::{Handle, Held};

impl Database {
    /// Opens the value that the names of a database, a table and a column lead to, and gives its length too.
    pub fn open_blob(&self, names: [&CStr; 3], row: i64, is_writable: bool) -> Result<(Handle, usize)> {
        let (entry, mut blob) = (self.enter_to_run()?, ptr::null_mut());
        let (raw, [database, table, column]) = (entry.raw.get(), names.map(CStr::as_ptr));
        // SAFETY: the names are C strings, and the blob is used only if it was opened.
        unsafe {
            let open =
                || ffi::sqlite3_blob_open(raw, database, table, column, row, is_writable.into(), &mut blob);
            entry.check(entry.away(open))?;
            Ok((entry.handles.borrow_mut().add(Held::Blob(blob)), ffi::sqlite3_blob_bytes(blob) as usize))
        }
    }

    /// `transfer` gets the blob, the length and the offset.
    fn with_blob(
        &self,
        handle: Handle,
        [length, offset]: [usize; 2],
        transfer: impl FnOnce(*mut ffi::sqlite3_blob, c_int, c_int) -> c_int,
    ) -> Result<()> {
        let entry = self.enter_to_run()?;
        let Some(Held::Blob(blob)) = entry.handles.borrow_mut().get(handle).map(|slot| slot.held) else {
            return Err(Error::Closed);
        };
        let (Ok(length), Ok(offset)) = (length.try_into(), offset.try_into()) else {
            return Err(Error::of(ffi::SQLITE_TOOBIG));
        };
        entry.check(entry.away(|| transfer(blob, length, offset)))
    }

    /// Fills `room` from a blob.
    pub fn read_blob(&self, handle: Handle, offset: usize, room: &mut [u8]) -> Result<()> {
        // SAFETY: the room has that length, and SQLite checks the offset.
        self.with_blob(handle, [room.len(), offset], |blob, length, offset| unsafe {
            ffi::sqlite3_blob_read(blob, room.as_mut_ptr().cast(), length, offset)
        })
    }

    /// Overwrites a part of a blob.
    pub fn write_blob(&self, handle: Handle, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: the data has that length, and SQLite checks the offset.
        self.with_blob(handle, [data.len(), offset], |blob, length, offset| unsafe {
            ffi::sqlite3_blob_write(blob, data.as_ptr().cast(), length, offset)
        })
    }
}
