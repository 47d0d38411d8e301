//! The module `_zlib`: the streams and checksums under `lib/zlib.py`.

use minipy_core::buffers::access::BytesLike;
use minipy_core::function;
use minipy_core::objects::handle::{Handle, new_handle, with_state};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::{NONE, boolean, new_str, new_tuple};
use minipy_core::text::bytes::new_bytes;
use tracewright::{Gc, Value};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy};

/// The most output that one call gives.
const STEP: usize = 1 << 20;
const DEFLATE_SIZE: usize = 300 << 10;
const INFLATE_SIZE: usize = 48 << 10;
/// zlib's own status codes.
const STREAM_END: i64 = 1;
const NEED_DICTIONARY: i64 = 2;
const STREAM_ERROR: i64 = -2;
const DATA_ERROR: i64 = -3;

/// The crate panics on settings that are out of range.
fn deflater(
    level: i64,
    bits: i64,
    memory: i64,
    strategy: i64,
    dictionary: BytesLike,
) -> PyResult<Gc<Handle>> {
    let refusal = || value_error("Invalid initialization option");
    if !matches!((level, bits, memory, strategy), (-1..=9, -15..=-9 | 8..=15 | 25..=31, 1..=9, 0..=4)) {
        return Err(refusal());
    }
    let mut stream = Deflate::new_with_config(DeflateConfig {
        level: level as i32,
        window_bits: bits as i32,
        mem_level: memory as i32,
        strategy: Strategy::try_from(strategy as i32).map_err(|()| refusal())?,
        ..DeflateConfig::default()
    });
    if !dictionary.is_empty() {
        stream.set_dictionary(&dictionary).map_err(|_| value_error("Invalid dictionary"))?;
    }
    Ok(new_handle(stream, DEFLATE_SIZE))
}

fn inflater(bits: i64) -> PyResult<Gc<Handle>> {
    if !matches!(bits, -15..=-8 | 0 | 8..=16 | 24..=32 | 40..=47) {
        return Err(value_error("Invalid initialization option"));
    }
    Ok(new_handle(Inflate::new(bits >= 0, bits.unsigned_abs() as u8), INFLATE_SIZE))
}

/// What follows `start` in the input, and room for output that suits it.
fn buffers(data: &[u8], start: i64, limit: i64) -> (&[u8], Vec<u8>) {
    let input = data.get(start as usize..).unwrap_or_default();
    (input, vec![0; (4 * input.len() + 4096).min(STEP).min(limit as usize)])
}

/// The status, how much input was used, the output, whether that filled its room, and a message.
fn progress(status: i64, used: u64, output: &[u8], made: u64, message: Option<&str>) -> Value {
    let [bytes, is_full] = [new_bytes(&output[..made as usize]), boolean(made as usize == output.len())];
    new_tuple(&[Value::int(status), Value::int(used as i64), bytes, is_full, message.map_or(NONE, new_str)])
}

fn deflate(handle: Gc<Handle>, data: BytesLike, start: i64, flush: i64) -> PyResult {
    use DeflateFlush::{Block, Finish, FullFlush, NoFlush, PartialFlush, SyncFlush};
    let flush = [NoFlush, PartialFlush, SyncFlush, FullFlush, Finish, Block].get(flush as usize).copied();
    with_state(handle, |stream: &mut Deflate| {
        let (input, mut output) = buffers(&data, start, -1);
        let (read, written) = (stream.total_in(), stream.total_out());
        let status = match flush.map(|flush| stream.compress(input, &mut output, flush)) {
            Some(Ok(Status::StreamEnd)) => STREAM_END,
            Some(Ok(_)) => 0,
            _ => STREAM_ERROR,
        };
        Ok(progress(status, stream.total_in() - read, &output, stream.total_out() - written, None))
    })
}

/// A negative limit is none.
fn inflate(handle: Gc<Handle>, data: BytesLike, start: i64, limit: i64) -> PyResult {
    with_state(handle, |stream: &mut Inflate| {
        let (input, mut output) = buffers(&data, start, limit);
        let (read, written) = (stream.total_in(), stream.total_out());
        let status = match stream.decompress(input, &mut output, InflateFlush::NoFlush) {
            Ok(Status::StreamEnd) => STREAM_END,
            Ok(_) => 0,
            Err(InflateError::NeedDict { .. }) => NEED_DICTIONARY,
            Err(InflateError::DataError) => DATA_ERROR,
            Err(_) => STREAM_ERROR,
        };
        Ok(progress(
            status,
            stream.total_in() - read,
            &output,
            stream.total_out() - written,
            stream.error_message(),
        ))
    })
}

fn set_dictionary(handle: Gc<Handle>, dictionary: BytesLike) -> PyResult<bool> {
    with_state(handle, |stream: &mut Inflate| Ok(stream.set_dictionary(&dictionary).is_ok()))
}

pub(crate) const ZLIB: ModuleDef = ModuleDef {
    name: "_zlib",
    members: &[
        function!("deflater(level, bits, memory, strategy, dictionary, /)", deflater),
        function!("inflater(bits, /)", inflater),
        function!("deflate(stream, data, start, flush, /)", deflate),
        function!("inflate(stream, data, start, limit, /)", inflate),
        function!("set_dictionary(stream, dictionary, /)", set_dictionary),
        function!("crc32(data, value=, /)", |data: BytesLike, value: Option<i64>| {
            i64::from(zlib_rs::crc32::crc32(value.unwrap_or(0) as u32, &data))
        }),
        function!("adler32(data, value=, /)", |data: BytesLike, value: Option<i64>| {
            i64::from(zlib_rs::adler32::adler32(value.unwrap_or(1) as u32, &data))
        }),
    ],
};
