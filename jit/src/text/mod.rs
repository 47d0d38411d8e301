//! The text form of traces, for logs and tests: `Display` writes it and [`parse`] reads it.
//!
//! Printing is canonical, so two traces that differ only in names and in where their constants sit print
//! alike, and printing what was parsed from printed text gives that text again.
//! docs/contributors/ir.md has the grammar.
//!
//! ```
//! let text = "
//!     entry @0
//!     callee find 0x1000 elidable
//!     a = input
//!     guard_kind a, int -> e0 = 7[a]        // defines an exit with tag 7
//!     n = unbox_int a
//!     m = add_checked n, 1 -> e0            // shares it
//!     p = call find(m, 2)
//!     x = load p, f64+8#1                   // representation, offset and alias
//!     size = load p, const i64+16#2         // an immutable field
//!     guard size -> [$0] where $0 = new shape(16, 16) {ref+8#3: $1}; $1 = box_float x
//!     b = box_int m
//!     jump @0(b)
//! ";
//! let trace = tracewright_jit::text::parse(text).unwrap();
//! assert_eq!(tracewright_jit::verify(&trace), Ok(()));
//! ```

mod lex;
mod parse;
mod print;

pub use parse::parse;

use crate::ir::Repr;
use crate::runtime::value;
use std::fmt;

/// Why a text is not a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

const REPRS: [(&str, Repr); 9] = [
    ("i8", Repr::I8),
    ("u8", Repr::U8),
    ("i16", Repr::I16),
    ("u16", Repr::U16),
    ("i32", Repr::I32),
    ("u32", Repr::U32),
    ("i64", Repr::I64),
    ("f64", Repr::F64),
    ("ref", Repr::Ref),
];

const KINDS: [(&str, u32); 4] =
    [("empty", value::EMPTY), ("int", value::INT), ("float", value::FLOAT), ("special", value::SPECIAL)];
