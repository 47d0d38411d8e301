//! minipy's `_decimal`: the General Decimal Arithmetic specification, with CPython's interface.
//!
//! Each layer uses only those before it.
//!
//! | Layer | Job |
//! |---|---|
//! | `natural` | Whole numbers of any length |
//! | `number`, `arithmetic` | Decimal numbers as Rust values, and the specification's operations |
//! | `text`, `format`, `convert` | To and from strings and other kinds of number |
//! | `objects` | The Python types. `objects::words` has traced paths for one limb, and `objects::wide` native ones for two |

#![forbid(unsafe_code)]

mod arithmetic;
mod catalogue;
mod convert;
mod format;
mod natural;
mod number;
mod objects;
mod signals;
mod text;

pub use catalogue::CATALOGUE;
