//! minipy's native modules for compression, hashes and binary data as text.

#![forbid(unsafe_code)]

mod arguments;
mod ascii;
mod catalogue;
mod compression;
mod hashes;

pub use catalogue::CATALOGUE;
