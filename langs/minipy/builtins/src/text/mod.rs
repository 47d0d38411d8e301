//! The methods of `str`, `bytes` and `bytearray`.
//!
//! They work on a string's UTF-8, so that none pays for validation and the types share most of them. A function that
//! makes a string is never `#[elidable]`: `minipy_core::text` says why.

pub(crate) mod bytearray;
pub mod bytes;
pub mod case;
pub mod codec;
pub mod format;
mod layout;
mod search;
mod shared;
mod split;
pub(crate) mod string;
