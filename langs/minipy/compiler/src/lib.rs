//! Compiles Python source to minipy's register bytecode.
//!
//! The stages are: `source` (decode, check nesting, parse), `scopes` (what each name means), `generate`
//! (instructions with labels), `assemble` (positions and tables) and `prune` (drop needless instructions).

mod annotations;
mod assemble;
mod bytecode;
mod code;
mod display;
mod flow;
mod fold;
mod generate;
mod liveness;
mod nesting;
mod prune;
mod scopes;
mod source;
mod surrogates;

use std::rc::Rc;

pub use bytecode::*;
pub use code::*;
pub use liveness::Liveness;

/// Enough stack for every recursive walk of a tree that `nesting` lets through.
const STACK_BYTES: usize = 32 << 20;

/// Compiles UTF-8 source text, with any line endings and with or without a byte order mark.
pub fn compile(source: &[u8], mode: Mode) -> Result<Rc<Code>, SyntaxError> {
    let source = source::Source::decode(source)?;
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || {
        let tree = source.parse(mode)?;
        let scopes = scopes::Scopes::analyse(&source, &tree, mode)?;
        generate::generate(&source, &scopes, &tree, mode)
    })
}
