//! The module `zlib`.

use std::cell::RefCell;

use minipy_core::buffers::access::{BytesLike, bytes_of_buffer};
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::text::bytes::{bytes_of, new_bytes};
use minipy_core::text::string::empty_str;
use minipy_core::{constant, constructor, function, getter, method};
use minipy_sys::compression::Progress;
use minipy_sys::compression::zlib::{
    Settings, Stream, Z_BUF_ERROR, Z_DATA_ERROR, Z_FINISH, Z_MEM_ERROR, Z_NEED_DICT, Z_NO_FLUSH, Z_OK,
    Z_STREAM_END, Z_STREAM_ERROR, Z_SYNC_FLUSH, version,
};
use tracewright::heap::External;
use tracewright::{Gc, Mut, Native, Object, Root, Str, Value, new};

use super::decompressor::{Decoder, new_decompressor};
use super::pump::{NO_LIMIT, Step, Stop, exclusive, pump, pump_all, stride, working};
use crate::arguments::{Data, c_int, low_bits, number};
use crate::catalogue;

const ERROR: ErrorClass = ErrorClass { module: "zlib", name: "error", base: Exc::Exception };
const DEFAULTS: Settings = Settings { level: -1, method: 8, window_bits: 15, memory_level: 8, strategy: 0 };
/// About how much memory a stream takes.
const DEFLATE_SIZE: usize = 380 << 10;
const INFLATE_SIZE: usize = 48 << 10;

#[cold]
fn failure(code: i32, activity: &str, message: Option<&str>) -> Gc<Exception> {
    let message = message.or(match code {
        Z_MEM_ERROR => return memory_error(),
        Z_BUF_ERROR => Some("incomplete or truncated stream"),
        Z_STREAM_ERROR => Some("inconsistent stream state"),
        Z_DATA_ERROR => Some("invalid input data"),
        _ => None,
    });
    let detail = message.map(|message| format!(": {message}")).unwrap_or_default();
    ERROR.error(&format!("Error {code} while {activity}{detail}"))
}

/// For a stream that could not be made: `refusal`, unless memory was short.
fn refused(code: i32, refusal: Gc<Exception>) -> Gc<Exception> {
    if code == Z_MEM_ERROR { memory_error() } else { refusal }
}

fn bad_option(code: i32) -> Gc<Exception> {
    refused(code, value_error("Invalid initialization option"))
}

fn cannot_copy(code: i32) -> Gc<Exception> {
    refused(code, value_error("Inconsistent stream state"))
}

fn step_of(stream: &Stream, progress: Progress<i32>, activity: &str) -> PyResult<Step> {
    let Progress { used, made, status } = progress;
    match status {
        Z_OK | Z_BUF_ERROR | Z_STREAM_END => Ok(Step { used, made, is_end: status == Z_STREAM_END }),
        _ => Err(failure(status, activity, stream.message())),
    }
}

/// `flush` applies once all the input has been given.
fn deflate(stream: &mut Stream, data: &[u8], flush: i32, activity: &str) -> PyResult {
    pump_all(data, |input, output| {
        let piece = stride(input);
        let flush = if piece.len() == input.len() { flush } else { Z_NO_FLUSH };
        let progress = working(piece.len() + output.len(), || stream.run(piece, output, flush));
        step_of(stream, progress, activity)
    })
}

fn compress(Data(data): Data, level: Value, bits: Value) -> PyResult {
    let (level, window_bits) = (c_int(level, DEFAULTS.level)?, c_int(bits, DEFAULTS.window_bits)?);
    let mut stream = Stream::deflating(&Settings { level, window_bits, ..DEFAULTS })
        .map_err(|code| refused(code, ERROR.error("Bad compression level")))?;
    deflate(&mut stream, &data, Z_FINISH, "compressing data")
}

#[derive(Object)]
#[object(family = catalogue::ZLIB_COMPRESS)]
struct Compress {
    /// Freed when it is finished.
    stream: Native<RefCell<Option<(Stream, External)>>>,
}

impl Compress {
    fn new(stream: Stream) -> PyResult<Gc<Compress>> {
        class_on_demand(catalogue::ZLIB_COMPRESS)?;
        Ok(new!(Compress { stream: RefCell::new(Some((stream, External::new(DEFLATE_SIZE)))) }))
    }

    fn run(&self, data: &[u8], flush: i32, activity: &str) -> PyResult {
        let mut slot = exclusive(self, &self.stream)?;
        let (stream, _) = slot.as_mut().ok_or_else(|| failure(Z_STREAM_ERROR, activity, None))?;
        let output = deflate(stream, data, flush, activity)?;
        if flush == Z_FINISH {
            *slot = None;
        }
        Ok(output)
    }

    fn copy(&self) -> PyResult<Gc<Compress>> {
        let copy = exclusive(self, &self.stream)?
            .as_mut()
            .ok_or(Z_STREAM_ERROR)
            .and_then(|(stream, _)| stream.try_clone());
        Compress::new(copy.map_err(cannot_copy)?)
    }
}

fn new_compress(
    level: Value,
    method: Value,
    bits: Value,
    memory: Value,
    strategy: Value,
    dictionary: Option<BytesLike>,
) -> PyResult<Gc<Compress>> {
    let settings = Settings {
        level: c_int(level, DEFAULTS.level)?,
        method: c_int(method, DEFAULTS.method)?,
        window_bits: c_int(bits, DEFAULTS.window_bits)?,
        memory_level: c_int(memory, DEFAULTS.memory_level)?,
        strategy: c_int(strategy, DEFAULTS.strategy)?,
    };
    let mut stream = Stream::deflating(&settings).map_err(bad_option)?;
    if dictionary.is_some_and(|dictionary| stream.set_dictionary(&dictionary) != Z_OK) {
        return Err(value_error("Invalid dictionary"));
    }
    Compress::new(stream)
}

struct Inflater {
    stream: Stream,
    dictionary: Option<Root<Gc<Str>>>,
}

impl Inflater {
    fn new(bits: Value, dictionary: Option<Value>) -> PyResult<Inflater> {
        let bits = c_int(bits, DEFAULTS.window_bits)?;
        let contents = |value| {
            bytes_of_buffer(value)?
                .ok_or_else(|| type_error("zdict argument must support the buffer protocol"))
        };
        let dictionary = dictionary.map(contents).transpose()?.map(Root::new);
        let mut inflater = Inflater { stream: Stream::inflating(bits).map_err(bad_option)?, dictionary };
        // A raw stream has no header with which to ask for it.
        if bits < 0 {
            inflater.supply_dictionary()?;
        }
        Ok(inflater)
    }

    /// Whether there was one.
    fn supply_dictionary(&mut self) -> PyResult<bool> {
        let Some(dictionary) = &self.dictionary else { return Ok(false) };
        match self.stream.set_dictionary(dictionary.get().as_bytes()) {
            Z_OK => Ok(true),
            code => Err(failure(code, "setting zdict", None)),
        }
    }
}

impl Decoder for Inflater {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> PyResult<Step> {
        let mut progress =
            working(input.len() + output.len(), || self.stream.run(input, output, Z_SYNC_FLUSH));
        if progress.status == Z_NEED_DICT && self.supply_dictionary()? {
            let header = progress.used;
            progress = self.stream.run(&input[header..], output, Z_SYNC_FLUSH);
            progress.used += header;
        }
        step_of(&self.stream, progress, "decompressing data")
    }

    fn size(&self) -> usize {
        INFLATE_SIZE
    }
}

fn decompress(Data(data): Data, bits: Value, first_size: Option<i64>) -> PyResult {
    if first_size.is_some_and(i64::is_negative) {
        return Err(value_error("bufsize must be non-negative"));
    }
    let stream = Stream::inflating(c_int(bits, DEFAULTS.window_bits)?)
        .map_err(|code| failure(code, "preparing to decompress data", None))?;
    let mut inflater = Inflater { stream, dictionary: None };
    match pump(&mut &data[..], NO_LIMIT, |input, output| inflater.step(input, output))? {
        (output, Stop::End) => Ok(output),
        _ => Err(failure(Z_BUF_ERROR, "decompressing data", None)),
    }
}

/// Unlike the other decompressors, it hands back the input that it has not used.
#[derive(Object)]
#[object(family = catalogue::ZLIB_DECOMPRESS)]
struct Decompress {
    /// Freed at the end of the stream.
    inflater: Native<RefCell<Option<(Inflater, External)>>>,
    unused_data: Mut<Gc<Str>>,
    unconsumed_tail: Mut<Gc<Str>>,
    is_at_end: Mut<bool>,
    /// It was flushed at the end of the stream.
    is_closed: Mut<bool>,
}

impl Decompress {
    fn new(inflater: Option<Inflater>) -> PyResult<Gc<Decompress>> {
        class_on_demand(catalogue::ZLIB_DECOMPRESS)?;
        Ok(new!(Decompress {
            is_at_end: inflater.is_none(),
            inflater: RefCell::new(inflater.map(|inflater| (inflater, External::new(INFLATE_SIZE)))),
            unused_data: empty_str(),
            unconsumed_tail: empty_str(),
            is_closed: false,
        }))
    }

    fn run(&self, mut input: &[u8], limit: usize) -> PyResult {
        let mut slot = exclusive(self, &self.inflater)?;
        let (output, stop) = match slot.as_mut() {
            Some((inflater, _)) => pump(&mut input, limit, |input, output| inflater.step(input, output))?,
            None => (new_bytes(b""), Stop::End),
        };
        let rest = Str::try_new(input)?;
        if stop == Stop::End {
            *slot = None;
            self.is_at_end.set(true);
            self.unused_data.set(self.unused_data.get().try_concat(rest)?);
        }
        self.unconsumed_tail.set(if stop == Stop::End { empty_str() } else { rest });
        Ok(output)
    }

    fn copy(&self) -> PyResult<Gc<Decompress>> {
        if self.is_closed.get() {
            return Err(cannot_copy(Z_STREAM_ERROR));
        }
        let copy_of = |(it, _): &mut (Inflater, External)| {
            it.stream.try_clone().map(|stream| Inflater { stream, dictionary: it.dictionary.clone() })
        };
        let inflater = exclusive(self, &self.inflater)?.as_mut().map(copy_of).transpose();
        let copy = Decompress::new(inflater.map_err(cannot_copy)?)?;
        copy.unused_data.set(self.unused_data.get());
        copy.unconsumed_tail.set(self.unconsumed_tail.get());
        Ok(copy)
    }
}

fn decompress_more(this: Gc<Decompress>, Data(data): Data, max_length: Option<i64>) -> PyResult {
    match max_length.unwrap_or(0) {
        ..0 => Err(value_error("max_length must be non-negative")),
        _ if this.is_closed.get() => Err(failure(Z_STREAM_ERROR, "decompressing data", None)),
        0 => this.run(&data, NO_LIMIT),
        limit => this.run(&data, limit as usize),
    }
}

fn decompress_rest(this: Gc<Decompress>, first_size: Option<i64>) -> PyResult {
    if first_size.is_some_and(|size| size <= 0) {
        return Err(value_error("length must be greater than zero"));
    }
    let error_class = ERROR.class()?;
    match this.run(this.unconsumed_tail.get().as_bytes(), NO_LIMIT) {
        // Damage is for `decompress` to report. Callers flush as they clean up after it.
        Err(error) if error.class.get() == error_class => Ok(new_bytes(b"")),
        outcome => {
            this.is_closed.set(this.is_at_end.get());
            outcome
        }
    }
}

pub(crate) fn crc32(Data(data): Data, start: Option<Value>) -> PyResult<i64> {
    Ok(zlib_rs::crc32::crc32(start.map_or(Ok(0), low_bits)?, &data).into())
}

fn adler32(Data(data): Data, start: Option<Value>) -> PyResult<i64> {
    const MODULUS: u32 = 65521;
    let start = start.map_or(Ok(1), low_bits)?;
    let reduced = ((start >> 16) % MODULUS) << 16 | ((start & 0xFFFF) % MODULUS);
    Ok(zlib_rs::adler32::adler32(reduced, &data).into())
}

/// The version of zlib that the library stands for, without its own, as programs parse this as numbers.
fn plain_version() -> &'static str {
    version().split('-').next().unwrap_or_default()
}

pub(crate) const COMPRESS: TypeDef = TypeDef::new(
    "Compress",
    &[
        method!("compress(data, /)", |this: Gc<Compress>, Data(data)| {
            this.run(&data, Z_NO_FLUSH, "compressing data")
        }),
        method!("flush(mode=, /)", |this: Gc<Compress>, mode| match c_int(mode, Z_FINISH)? {
            Z_NO_FLUSH => Ok(new_bytes(b"")),
            mode => this.run(&[], mode, "flushing"),
        }),
        method!("copy()", |this: Gc<Compress>| this.copy()),
        method!("__copy__()", |this: Gc<Compress>| this.copy()),
        method!("__deepcopy__(memo, /)", |this: Gc<Compress>| this.copy()),
    ],
)
.module("zlib");

pub(crate) const DECOMPRESS: TypeDef = TypeDef::new(
    "Decompress",
    &[
        method!("decompress(data, /, max_length=)", decompress_more),
        method!("flush(length=, /)", decompress_rest),
        method!("copy()", |this: Gc<Decompress>| this.copy()),
        method!("__copy__()", |this: Gc<Decompress>| this.copy()),
        method!("__deepcopy__(memo, /)", |this: Gc<Decompress>| this.copy()),
        getter!("eof", |this: Gc<Decompress>| this.is_at_end.get()),
        getter!("unused_data", |this: Gc<Decompress>| bytes_of(this.unused_data.get())),
        getter!("unconsumed_tail", |this: Gc<Decompress>| bytes_of(this.unconsumed_tail.get())),
    ],
)
.module("zlib");

pub(crate) const DECOMPRESSOR: TypeDef = TypeDef::new(
    "_ZlibDecompressor",
    &[constructor!("_ZlibDecompressor(wbits=, zdict=)", |bits, dictionary| {
        let inflater = Box::new(Inflater::new(bits, dictionary)?);
        new_decompressor(catalogue::ZLIB_DECOMPRESSOR, inflater, "End of stream already reached")
    })],
)
.base(catalogue::DECOMPRESSOR)
.module("zlib");

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "zlib",
    members: &[
        function!("adler32(data, value=, /)", adler32),
        function!("crc32(data, value=, /)", crc32),
        function!("compress(data, /, level=, wbits=)", compress),
        function!("compressobj(level=, method=, wbits=, memLevel=, strategy=, zdict=)", new_compress),
        function!("decompress(data, /, wbits=, bufsize=)", decompress),
        function!("decompressobj(wbits=, zdict=)", |bits, dictionary| {
            Decompress::new(Some(Inflater::new(bits, dictionary)?))
        }),
        constant!("_ZlibDecompressor", || class_on_demand(catalogue::ZLIB_DECOMPRESSOR)),
        constant!("error", || ERROR.class()),
        constant!("__version__", || "1.0"),
        constant!("ZLIB_VERSION", plain_version),
        constant!("ZLIB_RUNTIME_VERSION", plain_version),
        number!("DEFLATED", DEFAULTS.method),
        number!("DEF_BUF_SIZE", 16384),
        number!("DEF_MEM_LEVEL", DEFAULTS.memory_level),
        number!("MAX_WBITS", DEFAULTS.window_bits),
        number!("Z_DEFAULT_COMPRESSION", DEFAULTS.level),
        number!("Z_NO_COMPRESSION", 0),
        number!("Z_BEST_SPEED", 1),
        number!("Z_BEST_COMPRESSION", 9),
        number!("Z_DEFAULT_STRATEGY", DEFAULTS.strategy),
        number!("Z_FILTERED", 1),
        number!("Z_HUFFMAN_ONLY", 2),
        number!("Z_RLE", 3),
        number!("Z_FIXED", 4),
        number!("Z_NO_FLUSH", Z_NO_FLUSH),
        number!("Z_PARTIAL_FLUSH", 1),
        number!("Z_SYNC_FLUSH", Z_SYNC_FLUSH),
        number!("Z_FULL_FLUSH", 3),
        number!("Z_FINISH", Z_FINISH),
        number!("Z_BLOCK", 5),
        number!("Z_TREES", 6),
    ],
};
