//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::datetime::{self, date, date_time, delta, time_of_day, zone};
use crate::{records, time, zoneinfo};

catalogue! {
    families: blocks::TIME;
    types_on_demand {
        STRUCT_TIME => records::STRUCT_TIME,
        ISO_DATE => records::ISO_DATE,
        DELTA => delta::DELTA,
        DATE => date::DATE,
        DATE_TIME => date_time::DATE_TIME,
        TIME => time_of_day::TIME,
        TZINFO => zone::TZINFO,
        FIXED_ZONE => zone::FIXED_ZONE,
        ZONE_INFO => zoneinfo::ZONE_INFO,
    }
    modules {
        time::TIME,
        datetime::DATETIME,
        zoneinfo::ZONEINFO,
    }
}
