//! The module `_lzma`.

use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{constant, constructor, error, function, getter};
use minipy_sys::compression::Progress;
use minipy_sys::compression::lzma::{
    self, Code, Filter, Job, LZMA_FILTER_DELTA, LZMA_FILTER_LZMA1, LZMA_FILTER_LZMA2, Stream,
};
use tracewright::{Gc, Value};

use super::compressor::{Encoder, new_compressor};
use super::decompressor::{Decoder, Decompressor, new_decompressor};
use super::lzma_filters::{chain_of, filter_of, preset_filter, specifier_of};
use super::pump::{Step, working};
use crate::arguments::{Data, c_int, given, number, unsigned};
use crate::catalogue;

pub(super) const ERROR: ErrorClass = ErrorClass { module: "_lzma", name: "LZMAError", base: Exc::Exception };
pub(super) const DEFAULT_PRESET: u32 = 6;

const AUTO: i32 = 0;
const XZ: i32 = 1;
const ALONE: i32 = 2;
const RAW: i32 = 3;

const CHECK_NONE: i32 = 0;
const CHECK_CRC64: i32 = 4;
const CHECK_UNKNOWN: i32 = 16;

#[cold]
fn failure(code: Code) -> Gc<Exception> {
    ERROR.error(match code {
        lzma::LZMA_MEM_ERROR => return memory_error(),
        lzma::LZMA_UNSUPPORTED_CHECK => "Unsupported integrity check",
        lzma::LZMA_MEMLIMIT_ERROR => "Memory usage limit exceeded",
        lzma::LZMA_FORMAT_ERROR => "Input format not supported by decoder",
        lzma::LZMA_OPTIONS_ERROR => "Invalid or unsupported options",
        lzma::LZMA_DATA_ERROR => "Corrupt input data",
        _ => "Internal error",
    })
}

fn step_of(Progress { used, made, status }: Progress<Code>) -> PyResult<Step> {
    match status {
        lzma::LZMA_STREAM_END => Ok(Step { used, made, is_end: true }),
        lzma::LZMA_OK | lzma::LZMA_BUF_ERROR | lzma::LZMA_GET_CHECK | lzma::LZMA_NO_CHECK => {
            Ok(Step { used, made, is_end: false })
        }
        _ => Err(failure(status)),
    }
}

impl Encoder for Stream {
    fn step(&mut self, input: &[u8], output: &mut [u8], is_finishing: bool) -> PyResult<Step> {
        step_of(working(input.len() + output.len(), || self.run(input, output, is_finishing)))
    }
}

struct Reader {
    stream: Stream,
    /// The check, until the stream tells of one.
    first_check: i32,
    /// The size of a raw stream, which cannot tell its own.
    least_size: u64,
}

impl Decoder for Reader {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> PyResult<Step> {
        step_of(working(input.len() + output.len(), || self.stream.run(input, output, false)))
    }

    fn size(&self) -> usize {
        // A header may claim any size, which is reported even if the limit refused it.
        self.stream.size().max(self.least_size).min(u32::MAX.into()) as usize
    }

    fn check(&self) -> i64 {
        self.stream.check().map_or(self.first_check.into(), i64::from)
    }
}

fn compressor(format: Value, check: Value, preset: Value, filters: Value) -> PyResult {
    let (format, check) = (c_int(format, XZ)?, c_int(check, -1)?);
    if format != XZ && !matches!(check, -1 | CHECK_NONE) {
        return Err(value_error("Integrity checks are only supported by FORMAT_XZ"));
    }
    if given(preset).is_some() && given(filters).is_some() {
        return Err(value_error("Cannot specify both preset and filter chain"));
    }
    let preset = given(preset).map_or(Ok(DEFAULT_PRESET), unsigned)?;
    let filters = match (format, given(filters)) {
        (XZ | ALONE | RAW, Some(filters)) => chain_of(filters)?,
        (XZ, None) => {
            vec![
                Filter::of_preset(LZMA_FILTER_LZMA2, preset)
                    .ok_or_else(|| failure(lzma::LZMA_OPTIONS_ERROR))?,
            ]
        }
        (ALONE, None) => vec![preset_filter(LZMA_FILTER_LZMA1, preset)?],
        (RAW, None) => return Err(value_error("Must specify filters for FORMAT_RAW")),
        _ => return Err(error!(ValueError, "Invalid container format: {format}")),
    };
    let job = match (format, &filters[..]) {
        (XZ, filters) => {
            Job::EncodeXz { filters, check: if check == -1 { CHECK_CRC64 } else { check } as u32 }
        }
        (RAW, filters) => Job::EncodeRaw(filters),
        (_, &[only]) if only.id == LZMA_FILTER_LZMA1 => Job::EncodeAlone(only),
        _ => {
            return Err(value_error("Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"));
        }
    };
    let stream = Box::new(Stream::new(job).map_err(failure)?);
    new_compressor(
        catalogue::LZMA_COMPRESSOR,
        stream,
        lzma::encoder_size(&filters).min(u32::MAX.into()) as usize,
    )
}

fn decompressor(format: Value, memory_limit: Value, filters: Value) -> PyResult {
    let format = c_int(format, AUTO)?;
    if format == RAW && given(memory_limit).is_some() {
        return Err(value_error("Cannot specify memory limit with FORMAT_RAW"));
    }
    let limit = given(memory_limit).map_or(Ok(u64::MAX), unsigned)?;
    let filters = match (format, given(filters)) {
        (RAW, Some(filters)) => chain_of(filters)?,
        (RAW, None) => return Err(value_error("Must specify filters for FORMAT_RAW")),
        (_, Some(_)) => return Err(value_error("Cannot specify filters except with FORMAT_RAW")),
        (_, None) => Vec::new(),
    };
    let (job, first_check, least_size) = match format {
        AUTO => (Job::DecodeAny(limit), CHECK_UNKNOWN, 0),
        XZ => (Job::DecodeXz(limit), CHECK_UNKNOWN, 0),
        ALONE => (Job::DecodeAlone(limit), CHECK_NONE, 0),
        RAW => (Job::DecodeRaw(&filters), CHECK_NONE, lzma::decoder_size(&filters)),
        _ => return Err(error!(ValueError, "Invalid container format: {format}")),
    };
    let reader = Reader { stream: Stream::new(job).map_err(failure)?, first_check, least_size };
    new_decompressor(catalogue::LZMA_DECOMPRESSOR, Box::new(reader), "Already at end of stream")
}

pub(crate) const COMPRESSOR: TypeDef = TypeDef::new(
    "LZMACompressor",
    &[constructor!("LZMACompressor(format=, check=, preset=, filters=)", compressor)],
)
.base(catalogue::COMPRESSOR)
.module("_lzma");

pub(crate) const DECOMPRESSOR: TypeDef = TypeDef::new(
    "LZMADecompressor",
    &[
        constructor!("LZMADecompressor(format=, memlimit=, filters=)", decompressor),
        getter!("check", |this: Gc<Decompressor>| this.check.get()),
    ],
)
.base(catalogue::DECOMPRESSOR)
.module("_lzma");

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "_lzma",
    members: &[
        constant!("LZMACompressor", || class_on_demand(catalogue::LZMA_COMPRESSOR)),
        constant!("LZMADecompressor", || class_on_demand(catalogue::LZMA_DECOMPRESSOR)),
        constant!("LZMAError", || ERROR.class()),
        function!("is_check_supported(check_id, /)", |check| -> PyResult<bool> {
            Ok(lzma::is_check_supported(c_int(check, 0)? as u32))
        }),
        function!("_encode_filter_properties(filter, /)", |specifier| -> PyResult {
            Ok(new_bytes(&filter_of(specifier)?.properties().map_err(failure)?))
        }),
        function!("_decode_filter_properties(filter_id, encoded_props, /)", |id, Data(properties)| {
            specifier_of(Filter::of_properties(unsigned(id)?, &properties).map_err(failure)?)
        }),
        number!("FORMAT_AUTO", AUTO),
        number!("FORMAT_XZ", XZ),
        number!("FORMAT_ALONE", ALONE),
        number!("FORMAT_RAW", RAW),
        number!("CHECK_NONE", CHECK_NONE),
        number!("CHECK_CRC32", 1),
        number!("CHECK_CRC64", CHECK_CRC64),
        number!("CHECK_SHA256", 10),
        number!("CHECK_ID_MAX", CHECK_UNKNOWN - 1),
        number!("CHECK_UNKNOWN", CHECK_UNKNOWN),
        number!("FILTER_LZMA1", LZMA_FILTER_LZMA1),
        number!("FILTER_LZMA2", LZMA_FILTER_LZMA2),
        number!("FILTER_DELTA", LZMA_FILTER_DELTA),
        number!("FILTER_X86", 4),
        number!("FILTER_POWERPC", 5),
        number!("FILTER_IA64", 6),
        number!("FILTER_ARM", 7),
        number!("FILTER_ARMTHUMB", 8),
        number!("FILTER_SPARC", 9),
        number!("MF_HC3", 0x03),
        number!("MF_HC4", 0x04),
        number!("MF_BT2", 0x12),
        number!("MF_BT3", 0x13),
        number!("MF_BT4", 0x14),
        number!("MODE_FAST", 1),
        number!("MODE_NORMAL", 2),
        number!("PRESET_DEFAULT", DEFAULT_PRESET),
        number!("PRESET_EXTREME", 1_u32 << 31),
    ],
};
