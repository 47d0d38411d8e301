//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::multibyte::{self, incremental, streams};
use crate::{codecs, unicode};

catalogue! {
    families: blocks::TEXT;
    types_on_demand {
        OLD_DATABASE => unicode::OLD_DATABASE,
        MULTIBYTE_CODEC => multibyte::CODEC,
        MULTIBYTE_ENCODER => incremental::ENCODER,
        MULTIBYTE_DECODER => incremental::DECODER,
        MULTIBYTE_READER => streams::READER,
        MULTIBYTE_WRITER => streams::WRITER,
    }
    modules {
        codecs::CODECS,
        unicode::UNICODE_DATA,
        multibyte::MULTIBYTE,
        multibyte::CHINA,
        multibyte::HONG_KONG,
        multibyte::ISO_2022,
        multibyte::JAPAN,
        multibyte::KOREA,
        multibyte::TAIWAN,
    }
}
