//! minipy's native modules for text and data formats: JSON, pickles, `struct` and CSV.

#![forbid(unsafe_code)]

mod catalogue;
mod csv;
mod error_class;
mod json;
mod packing;
mod pickle;

pub use catalogue::CATALOGUE;
