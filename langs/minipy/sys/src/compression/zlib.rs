//! zlib-rs's streams. Its safe interface cannot copy one, and panics on bad settings.

use std::ffi::CStr;

use libz_rs_sys as z;
pub use libz_rs_sys::{
    Z_BUF_ERROR, Z_DATA_ERROR, Z_FINISH, Z_MEM_ERROR, Z_NEED_DICT, Z_NO_FLUSH, Z_OK, Z_STREAM_END,
    Z_STREAM_ERROR, Z_SYNC_FLUSH,
};

use super::Progress;

const STREAM_SIZE: i32 = size_of::<z::z_stream>() as i32;

/// The arguments of `deflateInit2`.
#[allow(missing_docs)]
pub struct Settings {
    pub level: i32,
    pub method: i32,
    pub window_bits: i32,
    pub memory_level: i32,
    pub strategy: i32,
}

/// A stream in either direction. Its errors are zlib's codes.
pub struct Stream {
    /// Initialised for the direction. Between calls, it has no input and no room for output.
    raw: Box<z::z_stream>,
    is_deflating: bool,
}

// SAFETY: its pointers are to memory that it alone owns, and the library keeps nothing by thread.
unsafe impl Send for Stream {}

/// The library's version.
pub fn version() -> &'static str {
    // SAFETY: the function gives a static C string.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_str().unwrap_or_default()
}

impl Stream {
    fn start(is_deflating: bool, initialise: impl FnOnce(*mut z::z_stream) -> i32) -> Result<Stream, i32> {
        let mut raw = Box::<z::z_stream>::default();
        match initialise(&raw mut *raw) {
            Z_OK => Ok(Stream { raw, is_deflating }.without_buffers()),
            code => Err(code),
        }
    }

    fn without_buffers(mut self) -> Stream {
        self.point_at(&[], &mut []);
        self
    }

    fn point_at(&mut self, input: &[u8], output: &mut [u8]) {
        let capped = |length: usize| length.try_into().unwrap_or(u32::MAX);
        (self.raw.next_in, self.raw.avail_in) = (input.as_ptr(), capped(input.len()));
        (self.raw.next_out, self.raw.avail_out) = (output.as_mut_ptr(), capped(output.len()));
    }

    /// A stream that compresses.
    pub fn deflating(settings: &Settings) -> Result<Stream, i32> {
        let &Settings { level, method, window_bits, memory_level, strategy } = settings;
        let version = z::zlibVersion();
        // SAFETY: the stream is a default one, and the version is the library's own. It checks the numbers.
        Stream::start(true, |raw| unsafe {
            z::deflateInit2_(raw, level, method, window_bits, memory_level, strategy, version, STREAM_SIZE)
        })
    }

    /// A stream that decompresses.
    pub fn inflating(window_bits: i32) -> Result<Stream, i32> {
        // SAFETY: as for `deflating`.
        Stream::start(false, |raw| unsafe {
            z::inflateInit2_(raw, window_bits, z::zlibVersion(), STREAM_SIZE)
        })
    }

    /// An independent stream in the same state.
    pub fn try_clone(&mut self) -> Result<Stream, i32> {
        let (source, is_deflating) = (&raw mut *self.raw, self.is_deflating);
        // SAFETY: the source is initialised for this direction, and the target is another stream.
        Stream::start(is_deflating, |raw| unsafe {
            if is_deflating { z::deflateCopy(raw, source) } else { z::inflateCopy(raw, source) }
        })
    }

    /// Gives the stream its preset dictionary, and returns zlib's code.
    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> i32 {
        let Ok(length) = u32::try_from(dictionary.len()) else { return Z_STREAM_ERROR };
        let set = if self.is_deflating { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream is initialised for this direction, and copies what it needs of the slice.
        unsafe { set(&raw mut *self.raw, dictionary.as_ptr(), length) }
    }

    /// One call of `deflate` or `inflate`.
    pub fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Progress<i32> {
        self.point_at(input, output);
        let (offered, room) = (self.raw.avail_in, self.raw.avail_out);
        let run = if self.is_deflating { z::deflate } else { z::inflate };
        // SAFETY: the stream is initialised for this direction, and points into slices that outlive the call.
        let status = unsafe { run(&raw mut *self.raw, flush) };
        let (used, made) = ((offered - self.raw.avail_in) as usize, (room - self.raw.avail_out) as usize);
        self.point_at(&[], &mut []);
        Progress { used, made, status }
    }

    /// What the library has to say of the last error.
    pub fn message(&self) -> Option<&str> {
        if self.raw.msg.is_null() {
            return None;
        }
        // SAFETY: the library's messages are static C strings.
        unsafe { CStr::from_ptr(self.raw.msg) }.to_str().ok()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let end = if self.is_deflating { z::deflateEnd } else { z::inflateEnd };
        // SAFETY: the stream is initialised for this direction, and is not used again.
        unsafe { end(&raw mut *self.raw) };
    }
}
