//! minipy's native modules for text and data formats: JSON, pickles, regular expressions, compression and hashes.

#![forbid(unsafe_code)]

mod base64;
mod bzip2;
mod catalogue;
mod csv;
mod hashes;
mod json;
mod packing;
mod pickle;
mod regex;
mod transcode;
mod unicode_data;
mod zlib;

pub use catalogue::CATALOGUE;
