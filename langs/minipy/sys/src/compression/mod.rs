//! What the compression libraries offer only through their C interfaces.

pub mod lzma;
pub mod zlib;
pub mod zstd;

/// What one call of a stream did.
pub struct Progress<Status> {
    /// The bytes of input that it took.
    pub used: usize,
    /// The bytes of output that it wrote.
    pub made: usize,
    /// The library's own code.
    pub status: Status,
}
