//! SQLite, for a caller whose guest may do anything from a callback, and whose objects die in any order.
//!
//! It is apart from `minipy-sys` so that no other crate waits for SQLite to be compiled. Nothing here knows of Python.
//!
//! A [`Database`] owns its statements and blobs, and gives out [`Handle`]s, which go stale when it is closed. A call that may
//! wait or take long gives up the VM's lock, and each callback takes it again. SQLite's own mutex is not used: a thread
//! that finds another within the database gets [`Error::InUse`], so callers take turns by a lock that a signal can break.

#![deny(missing_docs, clippy::undocumented_unsafe_blocks)]

mod backup;
mod blob;
mod callbacks;
mod database;
mod handles;
mod settings;
mod statement;
mod value;

pub use backup::{Backup, Progress};
pub use callbacks::{Arguments, Call, Hook, Host, Reply, Routine, Stage};
pub use database::{Database, Error, is_complete, version};
pub use handles::Handle;
pub use statement::Statement;
pub use value::Datum;

/// The result codes that a caller acts on.
pub mod code {
    pub use libsqlite3_sys::{
        SQLITE_BUSY as BUSY, SQLITE_DENY as DENY, SQLITE_ERROR as ERROR, SQLITE_LOCKED as LOCKED,
    };
}
