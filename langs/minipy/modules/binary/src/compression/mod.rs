//! `zlib`, `_bz2`, `_lzma` and `_zstd`.
//!
//! Each format gives only a function that takes one step. [`pump`] repeats it, and the base classes in [`compressor`] and
//! [`decompressor`] keep the state between calls.

pub(crate) mod bzip2;
pub(crate) mod compressor;
pub(crate) mod decompressor;
pub(crate) mod lzma;
mod lzma_filters;
mod pump;
pub(crate) mod zlib;
pub(crate) mod zstd;
pub(crate) mod zstd_dictionary;
mod zstd_options;
