//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{csv, json, packing, pickle};

catalogue! {
    families: family::blocks::FORMATS;
    types_on_demand {
        CSV_DIALECT => csv::DIALECT,
        CSV_READER => csv::READER,
        CSV_WRITER => csv::WRITER,
        STRUCT => packing::STRUCT,
        UNPACK_ITERATOR => packing::UNPACK_ITERATOR,
    }
    modules {
        csv::CSV,
        json::JSON,
        packing::STRUCT_MODULE,
        packing::OLD_STRUCT_MODULE,
        pickle::PICKLING,
    }
}
