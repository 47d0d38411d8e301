//! The module `_bzip2`: the streams under `lib/_bz2.py`.

use bzip2::{Action, Compress, Compression, Decompress, Status};
use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::handle::{Handle, new_handle, with_state};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::values::{boolean, new_tuple};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{error, function};
use tracewright::{Gc, Value};

/// The most output that one call gives.
const STEP: usize = 1 << 16;
/// About how much memory a stream takes, for each level.
const LEVEL_SIZE: usize = 800 << 10;

fn compressor(level: i64) -> PyResult<Gc<Handle>> {
    if !(1..=9).contains(&level) {
        return Err(value_error("compresslevel must be between 1 and 9"));
    }
    Ok(new_handle(Compress::new(Compression::new(level as u32), 0), LEVEL_SIZE * level as usize))
}

/// How much input was used, the output, and whether the stream has ended.
fn progress(status: Result<Status, bzip2::Error>, used: u64, output: &[u8]) -> PyResult {
    match status.map_err(|_| error!(OSError, "Invalid data stream"))? {
        Status::MemNeeded => Err(memory_error()),
        status => {
            Ok(new_tuple(&[Value::int(used as i64), new_bytes(output), boolean(status == Status::StreamEnd)]))
        }
    }
}

/// Takes the input from `start`. With none left, it finishes the stream.
fn compress(stream: Gc<Handle>, data: BytesLike, start: i64) -> PyResult {
    with_state(stream, |stream: &mut Compress| {
        let (input, mut output) = (data.get(start as usize..).unwrap_or_default(), Vec::with_capacity(STEP));
        let (before, action) =
            (stream.total_in(), if input.is_empty() { Action::Finish } else { Action::Run });
        let status = stream.compress_vec(input, &mut output, action);
        progress(status, stream.total_in() - before, &output)
    })
}

/// A negative `room` sets no limit on the output.
fn decompress(stream: Gc<Handle>, data: BytesLike, start: i64, room: i64) -> PyResult {
    with_state(stream, |stream: &mut Decompress| {
        let (input, mut output) =
            (data.get(start as usize..).unwrap_or_default(), vec![0; STEP.min(room as usize)]);
        let (used, made) = (stream.total_in(), stream.total_out());
        let status = stream.decompress(input, &mut output);
        progress(status, stream.total_in() - used, &output[..(stream.total_out() - made) as usize])
    })
}

pub(crate) const BZIP2: ModuleDef = ModuleDef {
    name: "_bzip2",
    members: &[
        function!("compressor(level, /)", compressor),
        function!("decompressor()", || new_handle(Decompress::new(false), 4 * LEVEL_SIZE)),
        function!("compress(stream, data, start, /)", compress),
        function!("decompress(stream, data, start, room, /)", decompress),
    ],
};
