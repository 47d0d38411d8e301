//! The module `_zstd`, under `compression.zstd`.

use std::cell::RefCell;

use minipy_compiler::BinaryOp;
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, unless_raised, value_error};
use minipy_core::runtime::values::{NONE, pair};
use minipy_core::{constant, constructor, error, function, getter, method};
use tracewright::heap::External;
use tracewright::{Gc, Mut, Native, Object, Value, new};
use zstd_safe::zstd_sys::{ZSTD_EndDirective, ZSTD_ErrorCode, ZSTD_cParameter as C, ZSTD_dParameter as D};
use zstd_safe::{CCtx, DCtx, ErrorCode, InBuffer, OutBuffer, ResetDirective, Strategy};

use super::decompressor::{Decoder, new_decompressor};
use super::pump::{Step, exclusive, pump_all, working};
use super::zstd_dictionary::{self, Dictionary, PREFIX};
use super::zstd_options::{self, configure_compressor, configure_decompressor, set_level};
use crate::arguments::{Data, c_int, given, number, unsigned};
use crate::catalogue;

const HOME: &str = "compression.zstd";
pub(super) const ERROR: ErrorClass = ErrorClass { module: HOME, name: "ZstdError", base: Exc::Exception };

const CONTINUE: i32 = 0;
const FLUSH_BLOCK: i32 = 1;
const FLUSH_FRAME: i32 = 2;

#[cold]
pub(super) fn failure(activity: &str, code: ErrorCode) -> Gc<Exception> {
    if zstd_safe::is_error_kind(code, ZSTD_ErrorCode::ZSTD_error_memory_allocation) {
        return memory_error();
    }
    ERROR.error(&format!("Unable to {activity}: {}", zstd_safe::get_error_name(code)))
}

#[derive(Object)]
#[object(family = catalogue::ZSTD_COMPRESSOR)]
struct Compressor {
    context: Native<RefCell<CCtx<'static>>>,
    last_mode: Mut<i64>,
    memory: Native<RefCell<External>>,
}

impl Compressor {
    fn run(&self, data: &[u8], mode: i32) -> PyResult {
        let directive = match mode {
            CONTINUE => ZSTD_EndDirective::ZSTD_e_continue,
            FLUSH_BLOCK => ZSTD_EndDirective::ZSTD_e_flush,
            _ => ZSTD_EndDirective::ZSTD_e_end,
        };
        let mut context = exclusive(self, &self.context)?;
        // The input goes in whole, since a frame that is made in one call records its size.
        let output = pump_all(data, |input, output| {
            let (size, context) = (input.len() + output.len(), &mut *context);
            let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
            let left = working(size, || context.compress_stream2(&mut output, &mut input, directive));
            let left = left.map_err(|code| failure("compress Zstandard data", code))?;
            Ok(Step { used: input.pos(), made: output.pos(), is_end: mode != CONTINUE && left == 0 })
        });
        if output.is_err() {
            _ = context.reset(ResetDirective::SessionOnly);
        }
        self.last_mode.set(if output.is_ok() { mode } else { FLUSH_FRAME }.into());
        self.memory.borrow_mut().grow_to(context.sizeof());
        output
    }
}

fn compressor(level: Value, options: Value, dictionary: Value) -> PyResult<Gc<Compressor>> {
    let mut context = CCtx::try_create().ok_or_else(memory_error)?;
    let level = match (given(level), given(options)) {
        (Some(_), Some(_)) => return Err(type_error("Only one of level or options should be used.")),
        (Some(level), None) => {
            let level = exact_int(level).ok_or_else(|| type_error("invalid type for level, expected int"))?;
            Some(set_level(&mut context, c_int(level, 0).ok())?)
        }
        (None, Some(options)) => configure_compressor(&mut context, options)?,
        (None, None) => None,
    };
    if let Some((dictionary, usage)) = Dictionary::of_argument(dictionary)? {
        dictionary.load_into(&mut context, usage, level.unwrap_or(zstd_safe::CLEVEL_DEFAULT))?;
    }
    let memory = RefCell::new(External::new(context.sizeof()));
    Ok(new!(Compressor { context: RefCell::new(context), last_mode: FLUSH_FRAME.into(), memory: memory }))
}

fn compress(this: Gc<Compressor>, Data(data): Data, mode: Value) -> PyResult {
    match c_int(mode, CONTINUE)? {
        mode @ CONTINUE..=FLUSH_FRAME => this.run(&data, mode),
        _ => Err(value_error(
            "mode argument wrong value, it should be one of ZstdCompressor.CONTINUE, ZstdCompressor.FLUSH_BLOCK, \
             ZstdCompressor.FLUSH_FRAME.",
        )),
    }
}

fn flush(this: Gc<Compressor>, mode: Value) -> PyResult {
    match c_int(mode, FLUSH_FRAME)? {
        mode @ (FLUSH_BLOCK | FLUSH_FRAME) => this.run(&[], mode),
        _ => Err(value_error(
            "mode argument wrong value, it should be ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK.",
        )),
    }
}

fn pledge(this: Gc<Compressor>, size: Value) -> PyResult<()> {
    // The two greatest numbers stand for an unknown size and for an error.
    const END: u64 = u64::MAX - 1;
    let checked = |size| match unless_raised(Exc::OverflowError, unsigned(size)) {
        Ok(Some(size @ ..END)) => Ok(size),
        Err(error) if !error.is(Exc::ValueError) => Err(error),
        _ => Err(error!(ValueError, "size argument should be a positive int less than {END}")),
    };
    let size = given(size).map(checked).transpose()?;
    if this.last_mode.get() != i64::from(FLUSH_FRAME) {
        return Err(value_error(
            "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME",
        ));
    }
    let outcome = exclusive(&*this, &this.context)?.set_pledged_src_size(size);
    outcome.map(drop).map_err(|code| failure("set pledged uncompressed content size", code))
}

impl Decoder for DCtx<'static> {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> PyResult<Step> {
        let size = input.len() + output.len();
        let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
        match working(size, || self.decompress_stream(&mut output, &mut input)) {
            Ok(left) => Ok(Step { used: input.pos(), made: output.pos(), is_end: left == 0 }),
            Err(code) => {
                _ = self.reset(ResetDirective::SessionOnly);
                Err(failure("decompress Zstandard data", code))
            }
        }
    }

    fn size(&self) -> usize {
        self.sizeof()
    }
}

fn decompressor(dictionary: Value, options: Value) -> PyResult {
    let mut context = DCtx::try_create().ok_or_else(memory_error)?;
    if let Some((dictionary, usage)) = Dictionary::of_argument(dictionary)? {
        let content = dictionary.content.lend();
        // Only one frame is read, so a prefix acts as a dictionary does. The library tells the two apart by the magic
        // number at the start, which is therefore hidden behind a byte that no match can reach.
        let outcome = if usage == PREFIX && zstd_safe::get_dict_id_from_dict(&content).is_some() {
            context.load_dictionary(&[&[0], &content[..]].concat())
        } else {
            context.load_dictionary(&content)
        };
        outcome.map_err(|code| {
            let reason = zstd_safe::get_error_name(code);
            ERROR.error(&format!("Unable to load Zstandard dictionary or prefix for decompression: {reason}"))
        })?;
    }
    configure_decompressor(&mut context, options)?;
    new_decompressor(
        catalogue::ZSTD_DECOMPRESSOR,
        Box::new(context),
        "Already at the end of a Zstandard frame.",
    )
}

fn frame_size(Data(frame): Data) -> PyResult<usize> {
    zstd_safe::find_frame_compressed_size(&frame)
        .map_err(|code| failure("find the compressed size of a Zstandard frame", code))
}

/// The size of the frame's contents, if it records that, and its dictionary's ID.
fn frame_info(Data(frame): Data) -> PyResult {
    let size = zstd_safe::get_frame_content_size(&frame)
        .map_err(|_| ERROR.error("Unable to get information from the header of a Zstandard frame"))?;
    let whole = |size: u64| {
        let high = binary(BinaryOp::Shl, Value::int((size >> 1) as i64), Value::int(1))?;
        binary(BinaryOp::Or, high, Value::int((size & 1) as i64))
    };
    let id = zstd_safe::get_dict_id_from_frame(&frame).map_or(0, |id| id.get().into());
    Ok(pair(size.map_or(Ok(NONE), whole)?, Value::int(id)))
}

pub(crate) const COMPRESSOR: TypeDef = TypeDef::new(
    "ZstdCompressor",
    &[
        constructor!("ZstdCompressor(level=, options=, zstd_dict=)", compressor),
        method!("compress(data, mode=)", compress),
        method!("flush(mode=)", flush),
        method!("set_pledged_input_size(size, /)", pledge),
        getter!("last_mode", |this: Gc<Compressor>| this.last_mode.get()),
        number!("CONTINUE", CONTINUE),
        number!("FLUSH_BLOCK", FLUSH_BLOCK),
        number!("FLUSH_FRAME", FLUSH_FRAME),
    ],
)
.module(HOME);

pub(crate) const DECOMPRESSOR: TypeDef =
    TypeDef::new("ZstdDecompressor", &[constructor!("ZstdDecompressor(zstd_dict=, options=)", decompressor)])
        .base(catalogue::DECOMPRESSOR)
        .module(HOME);

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "_zstd",
    members: &[
        constant!("ZstdCompressor", || class_on_demand(catalogue::ZSTD_COMPRESSOR)),
        constant!("ZstdDecompressor", || class_on_demand(catalogue::ZSTD_DECOMPRESSOR)),
        constant!("ZstdDict", || class_on_demand(catalogue::ZSTD_DICTIONARY)),
        constant!("ZstdError", || ERROR.class()),
        function!("train_dict(samples_bytes, samples_sizes, dict_size, /)", zstd_dictionary::train),
        function!(
            "finalize_dict(custom_dict_bytes, samples_bytes, samples_sizes, dict_size, compression_level, /)",
            zstd_dictionary::finalize
        ),
        function!("get_frame_size(frame_buffer)", frame_size),
        function!("get_frame_info(frame_buffer)", frame_info),
        function!("get_param_bounds(parameter, is_compress)", zstd_options::bounds),
        function!("set_parameter_types(c_parameter_type, d_parameter_type)", zstd_options::set_key_types),
        constant!("zstd_version", zstd_safe::version_string),
        number!("zstd_version_number", zstd_safe::version_number()),
        number!("ZSTD_CLEVEL_DEFAULT", zstd_safe::CLEVEL_DEFAULT),
        number!("ZSTD_DStreamOutSize", DCtx::out_size()),
        number!("ZSTD_c_compressionLevel", C::ZSTD_c_compressionLevel),
        number!("ZSTD_c_windowLog", C::ZSTD_c_windowLog),
        number!("ZSTD_c_hashLog", C::ZSTD_c_hashLog),
        number!("ZSTD_c_chainLog", C::ZSTD_c_chainLog),
        number!("ZSTD_c_searchLog", C::ZSTD_c_searchLog),
        number!("ZSTD_c_minMatch", C::ZSTD_c_minMatch),
        number!("ZSTD_c_targetLength", C::ZSTD_c_targetLength),
        number!("ZSTD_c_strategy", C::ZSTD_c_strategy),
        number!("ZSTD_c_enableLongDistanceMatching", C::ZSTD_c_enableLongDistanceMatching),
        number!("ZSTD_c_ldmHashLog", C::ZSTD_c_ldmHashLog),
        number!("ZSTD_c_ldmMinMatch", C::ZSTD_c_ldmMinMatch),
        number!("ZSTD_c_ldmBucketSizeLog", C::ZSTD_c_ldmBucketSizeLog),
        number!("ZSTD_c_ldmHashRateLog", C::ZSTD_c_ldmHashRateLog),
        number!("ZSTD_c_contentSizeFlag", C::ZSTD_c_contentSizeFlag),
        number!("ZSTD_c_checksumFlag", C::ZSTD_c_checksumFlag),
        number!("ZSTD_c_dictIDFlag", C::ZSTD_c_dictIDFlag),
        number!("ZSTD_c_nbWorkers", C::ZSTD_c_nbWorkers),
        number!("ZSTD_c_jobSize", C::ZSTD_c_jobSize),
        number!("ZSTD_c_overlapLog", C::ZSTD_c_overlapLog),
        number!("ZSTD_d_windowLogMax", D::ZSTD_d_windowLogMax),
        number!("ZSTD_fast", Strategy::ZSTD_fast),
        number!("ZSTD_dfast", Strategy::ZSTD_dfast),
        number!("ZSTD_greedy", Strategy::ZSTD_greedy),
        number!("ZSTD_lazy", Strategy::ZSTD_lazy),
        number!("ZSTD_lazy2", Strategy::ZSTD_lazy2),
        number!("ZSTD_btlazy2", Strategy::ZSTD_btlazy2),
        number!("ZSTD_btopt", Strategy::ZSTD_btopt),
        number!("ZSTD_btultra", Strategy::ZSTD_btultra),
        number!("ZSTD_btultra2", Strategy::ZSTD_btultra2),
    ],
};
