//! liblzma's streams and filters. The `liblzma` crate cannot tell a stream's check, nor read a filter's options.

use std::ffi::c_void;
use std::{mem, ptr};

use liblzma_sys as xz;
pub use liblzma_sys::{
    LZMA_BUF_ERROR, LZMA_DATA_ERROR, LZMA_FILTER_DELTA, LZMA_FILTER_LZMA1, LZMA_FILTER_LZMA2,
    LZMA_FORMAT_ERROR, LZMA_GET_CHECK, LZMA_MEM_ERROR, LZMA_MEMLIMIT_ERROR, LZMA_NO_CHECK, LZMA_OK,
    LZMA_OPTIONS_ERROR, LZMA_PROG_ERROR, LZMA_STREAM_END, LZMA_UNSUPPORTED_CHECK,
};

use super::Progress;

/// One of liblzma's return codes.
pub type Code = xz::lzma_ret;

/// The library ignores the options that a filter does not have, and checks the others.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct Filter {
    pub id: u64,
    pub dict_size: u32,
    pub lc: u32,
    pub lp: u32,
    pub pb: u32,
    pub mode: u32,
    pub nice_len: u32,
    pub mf: u32,
    pub depth: u32,
    /// Of the delta filter.
    pub dist: u32,
    /// Of the filters for machine code.
    pub start_offset: u32,
}

/// `lzma_options_delta`, which the bindings lack.
#[repr(C)]
#[derive(Clone, Copy)]
struct DeltaOptions {
    kind: u32,
    dist: u32,
    reserved_numbers: [u32; 4],
    reserved_pointers: [*mut c_void; 2],
}

/// A filter's options, as the library lays them out. Its ID says which field is in use.
#[repr(C)]
union Options {
    lzma: xz::lzma_options_lzma,
    delta: DeltaOptions,
    start_offset: u32,
}

fn no_lzma_options() -> xz::lzma_options_lzma {
    // SAFETY: the struct has only integers and raw pointers.
    unsafe { mem::zeroed() }
}

fn checked(code: Code) -> Result<(), Code> {
    if code == LZMA_OK { Ok(()) } else { Err(code) }
}

impl Filter {
    /// An LZMA1 or LZMA2 filter with the options of a preset, if there is such a preset.
    pub fn of_preset(id: u64, preset: u32) -> Option<Filter> {
        let mut options = no_lzma_options();
        // SAFETY: the function only fills in the options.
        let has_failed = unsafe { xz::lzma_lzma_preset(&mut options, preset) } != 0;
        (!has_failed).then(|| Filter::of_lzma_options(id, &options))
    }

    fn of_lzma_options(id: u64, options: &xz::lzma_options_lzma) -> Filter {
        let &xz::lzma_options_lzma { dict_size, lc, lp, pb, mode, nice_len, mf, depth, .. } = options;
        Filter { id, dict_size, lc, lp, pb, mode, nice_len, mf, depth, ..Filter::default() }
    }

    fn lzma_options(&self) -> xz::lzma_options_lzma {
        let mut it = no_lzma_options();
        (it.dict_size, it.lc, it.lp, it.pb) = (self.dict_size, self.lc, self.lp, self.pb);
        (it.mode, it.nice_len, it.mf, it.depth) = (self.mode, self.nice_len, self.mf, self.depth);
        it
    }

    fn options(&self) -> Options {
        // The largest field is set first, so that every byte is initialised whatever the ID.
        let mut options = Options { lzma: no_lzma_options() };
        match self.id {
            LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2 => options.lzma = self.lzma_options(),
            LZMA_FILTER_DELTA => options.delta.dist = self.dist,
            _ => options.start_offset = self.start_offset,
        }
        options
    }

    /// The filter's options as a container stores them.
    pub fn properties(self) -> Result<Vec<u8>, Code> {
        with_chain(&[self], |filter| {
            let mut size = 0;
            // SAFETY: the filter has options of its kind.
            checked(unsafe { xz::lzma_properties_size(&mut size, filter) })?;
            let mut properties = vec![0; size as usize];
            // SAFETY: there is as much room as the library asked for.
            checked(unsafe { xz::lzma_properties_encode(filter, properties.as_mut_ptr()) })?;
            Ok(properties)
        })
    }

    /// The reverse of [`properties`](Self::properties). Options that are not stored are zero.
    pub fn of_properties(id: u64, properties: &[u8]) -> Result<Filter, Code> {
        let mut raw = xz::lzma_filter { id, options: ptr::null_mut() };
        // SAFETY: the pointer and length are a slice's. A null allocator means `malloc`.
        checked(unsafe {
            xz::lzma_properties_decode(&mut raw, ptr::null(), properties.as_ptr(), properties.len())
        })?;
        let mut filter = Filter { id, ..Filter::default() };
        if raw.options.is_null() {
            return Ok(filter);
        }
        let lzma = raw.options.cast::<xz::lzma_options_lzma>();
        // SAFETY: the library allocated options of the ID's kind with `malloc`. Only the fields that it sets are read.
        unsafe {
            match id {
                LZMA_FILTER_LZMA1 => {
                    (filter.lc, filter.lp, filter.pb) = ((*lzma).lc, (*lzma).lp, (*lzma).pb);
                    filter.dict_size = (*lzma).dict_size;
                }
                LZMA_FILTER_LZMA2 => filter.dict_size = (*lzma).dict_size,
                LZMA_FILTER_DELTA => filter.dist = (*raw.options.cast::<DeltaOptions>()).dist,
                _ => filter.start_offset = *raw.options.cast::<u32>(),
            }
            libc::free(raw.options);
        }
        Ok(filter)
    }
}

/// Lends the filters as the library's array, with its end marked.
fn with_chain<T>(filters: &[Filter], body: impl FnOnce(*const xz::lzma_filter) -> T) -> T {
    let mut options: Vec<Options> = filters.iter().map(Filter::options).collect();
    let links = filters.iter().zip(&mut options);
    let chain: Vec<xz::lzma_filter> = links
        .map(|(filter, options)| xz::lzma_filter { id: filter.id, options: ptr::from_mut(options).cast() })
        .chain([xz::lzma_filter { id: xz::LZMA_VLI_UNKNOWN, options: ptr::null_mut() }])
        .collect();
    body(chain.as_ptr())
}

/// Whether the library can compute this kind of integrity check.
pub fn is_check_supported(check: u32) -> bool {
    // SAFETY: the function takes any number.
    unsafe { xz::lzma_check_is_supported(check) != 0 }
}

/// About how many bytes an encoder with these filters takes.
pub fn encoder_size(filters: &[Filter]) -> u64 {
    // SAFETY: the chain is well formed.
    with_chain(filters, |chain| unsafe { xz::lzma_raw_encoder_memusage(chain) })
}

/// About how many bytes a decoder with these filters takes.
pub fn decoder_size(filters: &[Filter]) -> u64 {
    // SAFETY: the chain is well formed.
    with_chain(filters, |chain| unsafe { xz::lzma_raw_decoder_memusage(chain) })
}

/// What a stream does. The decoders' `u64` is a limit on their memory.
#[allow(missing_docs)]
pub enum Job<'a> {
    EncodeXz { filters: &'a [Filter], check: u32 },
    EncodeAlone(Filter),
    EncodeRaw(&'a [Filter]),
    DecodeAny(u64),
    DecodeXz(u64),
    DecodeAlone(u64),
    DecodeRaw(&'a [Filter]),
}

/// An encoder or a decoder.
pub struct Stream {
    raw: Box<xz::lzma_stream>,
    check: Option<u32>,
}

// SAFETY: its pointers are to memory that it alone owns, and the library keeps nothing by thread.
unsafe impl Send for Stream {}

impl Stream {
    /// Fails if the library refuses the settings.
    pub fn new(job: Job) -> Result<Stream, Code> {
        const TELL: u32 = xz::LZMA_TELL_ANY_CHECK | xz::LZMA_TELL_NO_CHECK;
        // SAFETY: all zeroes is the documented initial state.
        let mut stream = Stream { raw: Box::new(unsafe { mem::zeroed() }), check: None };
        let raw = &raw mut *stream.raw;
        // SAFETY: the stream is in its initial state, and the library copies the filters and their options.
        checked(unsafe {
            match job {
                Job::EncodeXz { filters, check } => {
                    with_chain(filters, |chain| xz::lzma_stream_encoder(raw, chain, check))
                }
                Job::EncodeAlone(filter) => xz::lzma_alone_encoder(raw, &filter.lzma_options()),
                Job::EncodeRaw(filters) => with_chain(filters, |chain| xz::lzma_raw_encoder(raw, chain)),
                Job::DecodeAny(limit) => xz::lzma_auto_decoder(raw, limit, TELL),
                Job::DecodeXz(limit) => xz::lzma_stream_decoder(raw, limit, TELL),
                Job::DecodeAlone(limit) => xz::lzma_alone_decoder(raw, limit),
                Job::DecodeRaw(filters) => with_chain(filters, |chain| xz::lzma_raw_decoder(raw, chain)),
            }
        })?;
        Ok(stream)
    }

    /// One call of `lzma_code`.
    pub fn run(&mut self, input: &[u8], output: &mut [u8], is_finishing: bool) -> Progress<Code> {
        let raw = &mut *self.raw;
        (raw.next_in, raw.avail_in) = (input.as_ptr(), input.len());
        (raw.next_out, raw.avail_out) = (output.as_mut_ptr(), output.len());
        // SAFETY: the stream is initialised, and points into slices that outlive the call.
        let status = unsafe { xz::lzma_code(raw, if is_finishing { xz::LZMA_FINISH } else { xz::LZMA_RUN }) };
        if matches!(status, LZMA_GET_CHECK | LZMA_NO_CHECK) {
            // SAFETY: these codes say that the check may be asked for.
            self.check = Some(unsafe { xz::lzma_get_check(raw) });
        }
        Progress { used: input.len() - raw.avail_in, made: output.len() - raw.avail_out, status }
    }

    /// The kind of integrity check, once a decoder has read it.
    pub fn check(&self) -> Option<u32> {
        self.check
    }

    /// The bytes that a decoder of a container takes by now. For other streams it is zero.
    pub fn size(&self) -> u64 {
        // SAFETY: the stream is initialised.
        unsafe { xz::lzma_memusage(&*self.raw) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised or all zeroes, and is not used again.
        unsafe { xz::lzma_end(&mut *self.raw) }
    }
}
