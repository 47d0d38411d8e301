//! Compiles Python source to minipy's register bytecode.

mod bytecode;
mod code;

pub use bytecode::*;
pub use code::*;
