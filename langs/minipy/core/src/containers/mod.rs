//! The storage of the built-in containers, and the operations that the interpreter needs.
//!
//! Hot operations are traced and small. Bulk work is opaque, and declares its effects where it runs no guest
//! code. Whatever does run guest code reads the container afresh afterwards, as it may have changed.

pub mod consumers;
pub mod deque;
pub mod dict;
pub mod keys;
pub mod list;
mod listing;
pub mod nested;
pub mod notes;
pub mod range;
pub mod reduction;
pub mod sequence;
pub mod set;
pub mod slice;
pub mod trie;
pub mod tuple;
