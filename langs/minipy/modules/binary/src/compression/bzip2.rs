//! The module `_bz2`.

use bzip2::{Action, Compress, Compression, Decompress, Status};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::{constant, constructor, error};
use tracewright::Value;
use tracewright::thread;

use super::compressor::{Encoder, new_compressor};
use super::decompressor::{Decoder, new_decompressor};
use super::pump::{Step, working};
use crate::arguments::{c_int, with_room};
use crate::catalogue;

/// About how much memory a compressor takes for each level.
const LEVEL_SIZE: usize = 800 << 10;
/// That of a decompressor, before and after it has read a header of the highest level.
const IDLE_SIZE: usize = 64 << 10;
const BUSY_SIZE: usize = 3700 << 10;

fn step_of(status: Result<Status, bzip2::Error>, used: u64, made: u64) -> PyResult<Step> {
    match status.map_err(|_| error!(OSError, "Invalid data stream"))? {
        Status::MemNeeded => Err(memory_error()),
        status => Ok(Step { used: used as usize, made: made as usize, is_end: status == Status::StreamEnd }),
    }
}

impl Encoder for Compress {
    fn step(&mut self, input: &[u8], output: &mut [u8], is_finishing: bool) -> PyResult<Step> {
        let (used, made) = (self.total_in(), self.total_out());
        // The library takes a run that makes no progress for a mistake. What it still holds comes out later.
        if input.is_empty() && !is_finishing {
            return step_of(Ok(Status::RunOk), 0, 0);
        }
        let action = if is_finishing { Action::Finish } else { Action::Run };
        // Even a little input may complete a block, which takes long.
        let status = thread::blocking(|| self.compress(input, output, action));
        step_of(status, self.total_in() - used, self.total_out() - made)
    }
}

/// The stream is dropped at its first error, after which the library's state is undefined.
impl Decoder for Option<Decompress> {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> PyResult<Step> {
        let mut stream =
            self.take().ok_or_else(|| value_error("Decompressor is unusable after a previous error"))?;
        let (used, made) = (stream.total_in(), stream.total_out());
        let status = working(input.len() + output.len(), || stream.decompress(input, output));
        let step = step_of(status, stream.total_in() - used, stream.total_out() - made)?;
        *self = Some(stream);
        Ok(step)
    }

    fn size(&self) -> usize {
        self.as_ref().map_or(0, |stream| if stream.total_in() == 0 { IDLE_SIZE } else { BUSY_SIZE })
    }
}

/// The crate panics if it cannot allocate a stream.
fn require_room(size: usize) -> PyResult<()> {
    with_room(size).map(|room| drop(std::hint::black_box(room)))
}

fn compressor(level: Value) -> PyResult {
    let level @ 1..=9 = c_int(level, 9)? else {
        return Err(value_error("compresslevel must be between 1 and 9"));
    };
    let size = LEVEL_SIZE * (level as usize + 1);
    require_room(size)?;
    let stream = Compress::new(Compression::new(level as u32), 0);
    new_compressor(catalogue::BZIP2_COMPRESSOR, Box::new(stream), size)
}

fn decompressor() -> PyResult {
    require_room(2 * IDLE_SIZE)?;
    let stream = Box::new(Some(Decompress::new(false)));
    new_decompressor(catalogue::BZIP2_DECOMPRESSOR, stream, "End of stream already reached")
}

pub(crate) const COMPRESSOR: TypeDef =
    TypeDef::new("BZ2Compressor", &[constructor!("BZ2Compressor(compresslevel=, /)", compressor)])
        .base(catalogue::COMPRESSOR)
        .module("_bz2");

pub(crate) const DECOMPRESSOR: TypeDef =
    TypeDef::new("BZ2Decompressor", &[constructor!("BZ2Decompressor()", decompressor)])
        .base(catalogue::DECOMPRESSOR)
        .module("_bz2");

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "_bz2",
    members: &[
        constant!("BZ2Compressor", || class_on_demand(catalogue::BZIP2_COMPRESSOR)),
        constant!("BZ2Decompressor", || class_on_demand(catalogue::BZIP2_DECOMPRESSOR)),
    ],
};
