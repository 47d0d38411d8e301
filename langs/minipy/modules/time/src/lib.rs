//! minipy's native modules for clocks, dates and time zones.

#![forbid(unsafe_code)]

mod calendar;
mod catalogue;
mod clocks;
mod cursor;
mod datetime;
mod local;
mod records;
mod strftime;
mod strptime;
mod time;
mod zoneinfo;

pub use catalogue::CATALOGUE;
