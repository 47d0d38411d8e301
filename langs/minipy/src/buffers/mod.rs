//! Memory that holds packed numbers: the buffer protocol, `memoryview`, `array` and `struct`.
//!
//! A view keeps the object that it shows, never that object's storage, and checks its bounds at each use. So
//! the object may be resized while it is viewed.

mod access;
mod array;
mod cells;
mod packing;
mod scalar;
mod view;

pub(crate) use access::{BUFFERS, BytesLike, WritableBytes, bytes_of_buffer, native_bytes, stored_bytes};
pub(crate) use array::{ARRAY, ARRAY_MODULE};
pub(crate) use cells::Cells;
pub(crate) use packing::PACKING;
pub(crate) use view::{
    EXPORT, MEMORY_VIEW, RELEASE, has_unreleased, lend, release_dropped_views, view_of_bytes,
};
