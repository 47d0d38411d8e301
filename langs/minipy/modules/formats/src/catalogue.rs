//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{csv, json, marshal, packing, pickle};

catalogue! {
    families: family::blocks::FORMATS;
    types_on_demand {
        JSON_ENCODER => json::encode::ENCODER,
        JSON_SCANNER => json::decode::SCANNER,
        PICKLE_BUFFER => pickle::buffer::PICKLE_BUFFER,
        PICKLER => pickle::pickler::PICKLER,
        PICKLER_MEMO => pickle::memo::PICKLER_MEMO,
        UNPICKLER => pickle::unpickler::UNPICKLER,
        UNPICKLER_MEMO => pickle::memo::UNPICKLER_MEMO,
        CSV_DIALECT => csv::DIALECT,
        CSV_READER => csv::READER,
        CSV_WRITER => csv::WRITER,
        STRUCT => packing::STRUCT,
        UNPACK_ITERATOR => packing::UNPACK_ITERATOR,
    }
    modules {
        csv::CSV,
        json::JSON,
        marshal::MARSHAL,
        packing::STRUCT_MODULE,
        packing::OLD_STRUCT_MODULE,
        pickle::PICKLE,
    }
}
