//! Numbers: their arithmetic, and conversions between them.
//!
//! An *exact int* is a `Value::int`, or the framework's `BigInt` if and only if it does not fit in 64 bits.

pub mod arithmetic;
pub mod big;
pub mod complex;
pub mod convert;
pub mod decimal;
pub mod hashing;
pub mod lengthy;
