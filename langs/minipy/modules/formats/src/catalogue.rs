//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{base64, bzip2, csv, hashes, json, packing, pickle, regex, transcode, unicode_data, zlib};

catalogue! {
    core_types {
        REGEX_PROGRAM => regex::REGEX_PROGRAM,
    }
    modules {
        base64::BASE64,
        bzip2::BZIP2,
        csv::CSV,
        hashes::HASHES,
        json::JSON,
        packing::PACKING,
        pickle::PICKLING,
        regex::REGEX,
        transcode::TRANSCODE,
        unicode_data::UNICODE_DATA,
        zlib::ZLIB,
    }
}
