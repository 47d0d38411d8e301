//! The storage of `str`, `bytes` and `bytearray`, and formatting.
//!
//! A `str` is UTF-8, in which a surrogate is encoded like any other code point.
//!
//! A string has an identity. So a function that makes one is never `#[elidable]`, which would let compiled code give
//! one string where the interpreter gives two.

pub mod bytearray;
pub mod bytes;
pub(crate) mod codec_errors;
pub mod format;
pub mod quote;
pub mod shared;
pub mod string;
pub mod unicode;
pub mod utf8;
pub mod writing;
