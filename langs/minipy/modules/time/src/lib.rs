//! minipy's native modules for clocks, dates and time zones.

#![forbid(unsafe_code)]

mod catalogue;
mod time;

pub use catalogue::CATALOGUE;
