//! minipy's native modules for compression, hashes and binary data as text.

#![forbid(unsafe_code)]

mod base64;
mod bzip2;
mod catalogue;
mod hashes;
mod zlib;

pub use catalogue::CATALOGUE;
