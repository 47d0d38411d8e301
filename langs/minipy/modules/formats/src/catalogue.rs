//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{csv, json, packing, pickle};

catalogue! {
    modules {
        csv::CSV,
        json::JSON,
        packing::PACKING,
        pickle::PICKLING,
    }
}
