//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{base64, bzip2, hashes, zlib};

catalogue! {
    modules {
        base64::BASE64,
        bzip2::BZIP2,
        hashes::HASHES,
        zlib::ZLIB,
    }
}
