//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{transcode, unicode_data};

catalogue! {
    modules {
        transcode::TRANSCODE,
        unicode_data::UNICODE_DATA,
    }
}
