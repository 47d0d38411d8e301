//! minipy's native modules for codecs and Unicode's tables.

#![forbid(unsafe_code)]

mod catalogue;
mod codecs;
mod multibyte;
mod unicode;

pub use catalogue::CATALOGUE;
