//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::ascii;
use crate::compression::{bzip2, compressor, decompressor, lzma, zlib, zstd, zstd_dictionary};
use crate::hashes::{self, blake2, hmac, object};

catalogue! {
    families: blocks::BINARY;
    types_on_demand {
        COMPRESSOR => compressor::COMPRESSOR,
        DECOMPRESSOR => decompressor::DECOMPRESSOR,
        ZLIB_COMPRESS => zlib::COMPRESS,
        ZLIB_DECOMPRESS => zlib::DECOMPRESS,
        ZLIB_DECOMPRESSOR => zlib::DECOMPRESSOR,
        BZIP2_COMPRESSOR => bzip2::COMPRESSOR,
        BZIP2_DECOMPRESSOR => bzip2::DECOMPRESSOR,
        LZMA_COMPRESSOR => lzma::COMPRESSOR,
        LZMA_DECOMPRESSOR => lzma::DECOMPRESSOR,
        ZSTD_COMPRESSOR => zstd::COMPRESSOR,
        ZSTD_DECOMPRESSOR => zstd::DECOMPRESSOR,
        ZSTD_DICTIONARY => zstd_dictionary::DICTIONARY,
        HASH => object::HASH,
        EXTENDABLE_HASH => object::EXTENDABLE_HASH,
        HMAC => hmac::HMAC,
        BLAKE2B => blake2::BLAKE2B,
        BLAKE2S => blake2::BLAKE2S,
    }
    modules {
        ascii::MODULE,
        blake2::MODULE,
        bzip2::MODULE,
        hashes::HASHLIB,
        hashes::MD5,
        hashes::SHA1,
        hashes::SHA2,
        hashes::SHA3,
        lzma::MODULE,
        zlib::MODULE,
        zstd::MODULE,
    }
}
