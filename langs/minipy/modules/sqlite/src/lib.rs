//! minipy's native module for SQLite. It has what a query goes through: `lib/_sqlite3.py` and the files that it imports add
//! the rest.
//!
//! | Term | Meaning |
//! |---|---|
//! | turn | A thread's sole use of a connection, for a few calls of SQLite. Only callbacks run Python during one |
//! | query | A prepared statement, with what is known of it. A connection keeps those that were lately used |
//! | reading | A query that has stopped at a row, and so holds locks |

#![forbid(unsafe_code)]

mod adapting;
mod catalogue;
mod connection;
mod cursor;
mod dropped;
mod errors;
mod host;
mod module;
mod query;
mod rare;
mod row;
mod transactions;
mod values;

pub use catalogue::CATALOGUE;
