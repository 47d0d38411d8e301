//! The optimiser.
#![allow(dead_code)]

mod passes;

pub use passes::Passes;

use crate::Runtime;
use crate::ir::*;

/// Optimises a verified trace. The result has no assumptions.
///
/// Folding calls elidable functions, which may collect. `keep` is given each word that may point at an
/// object which they made, and must root it until the result's constants are rooted.
///
/// # Safety
/// The trace's constants are alive throughout, its callees are what they claim to be, and its guards make
/// each of its loads and calls valid.
pub unsafe fn optimise(
    trace: &Trace,
    _passes: Passes,
    _runtime: &Runtime,
    _keep: &mut dyn FnMut(u64),
) -> Trace {
    let mut result = trace.clone();
    for op in &mut result.ops {
        if op.opcode.info().class == Class::Guard && op.exit.is_none() {
            *op = Op::constant(Type::Word, 0);
        }
    }
    result
}
