//! Copying one database into another.

use std::ffi::CStr;

use libsqlite3_sys as ffi;

use crate::database::{Database, Error, Result};

/// A copy that is under way. Neither database can be closed meanwhile, and the target runs no statement.
pub struct Backup<'a> {
    source: &'a Database,
    target: &'a Database,
    raw: *mut ffi::sqlite3_backup,
}

/// How far a backup has come.
pub struct Progress {
    /// SQLite's result code for the latest step.
    pub code: i32,
    /// How many pages are left.
    pub remaining: i32,
    /// How many there are in all.
    pub total: i32,
}

impl Progress {
    /// Whether the step failed only for another's lock.
    pub fn is_blocked(&self) -> bool {
        matches!(self.code, ffi::SQLITE_BUSY | ffi::SQLITE_LOCKED)
    }

    /// Whether no further step would be of use.
    pub fn is_over(&self) -> bool {
        self.code != ffi::SQLITE_OK && !self.is_blocked()
    }
}

impl Database {
    /// Starts to copy the database of this name over the main one of `target`.
    pub fn back_up<'a>(&'a self, name: &CStr, target: &'a Database) -> Result<Backup<'a>> {
        let (into, from) = (target.enter_alone()?, self.enter_to_run()?);
        let (target_raw, source_raw) = (into.raw.get(), from.raw.get());
        // SAFETY: this thread has entered both.
        let raw = into.away(|| unsafe {
            ffi::sqlite3_backup_init(target_raw, c"main".as_ptr(), source_raw, name.as_ptr())
        });
        if raw.is_null() {
            return Err(into.error(ffi::SQLITE_ERROR));
        }
        [&from.backups, &into.backups, &into.bars].iter().for_each(|count| count.update(|count| count + 1));
        Ok(Backup { source: self, target, raw })
    }
}

impl Backup<'_> {
    /// Copies so many pages, or all if that is negative.
    pub fn step(&mut self, pages: i32) -> Result<Progress> {
        let (into, _from, raw) = (self.target.enter()?, self.source.enter_to_run()?, self.raw);
        // SAFETY: this thread has entered both.
        Ok(into.away(|| unsafe {
            let code = ffi::sqlite3_backup_step(raw, pages);
            Progress {
                code,
                remaining: ffi::sqlite3_backup_remaining(raw),
                total: ffi::sqlite3_backup_pagecount(raw),
            }
        }))
    }

    /// Ends it, and gives the error of any step. Without this, both databases stay in use for good.
    pub fn finish(self) -> Result<()> {
        let (into, from, raw) = (self.target.enter()?, self.source.enter()?, self.raw);
        // SAFETY: this thread has entered both.
        let code = into.away(|| unsafe { ffi::sqlite3_backup_finish(raw) });
        [&from.backups, &into.backups, &into.bars].iter().for_each(|count| count.update(|count| count - 1));
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(Error::of(code)) }
    }
}
