//! minipy's native modules for codecs and Unicode's tables.

#![forbid(unsafe_code)]

mod catalogue;
mod transcode;
mod unicode_data;

pub use catalogue::CATALOGUE;
