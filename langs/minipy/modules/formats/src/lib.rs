//! minipy's native modules for text and data formats: JSON, pickles, `struct` and CSV.

#![forbid(unsafe_code)]

mod catalogue;
mod csv;
mod json;
mod marshal;
mod notes;
mod packing;
mod pickle;

pub use catalogue::CATALOGUE;

/// Declares a constant for each opcode or tag of a format.
macro_rules! byte_constants {
    ($($name:ident = $number:literal)*) => { $(pub const $name: u8 = $number;)* };
}
use byte_constants;
