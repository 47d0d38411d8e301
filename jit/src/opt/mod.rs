//! The optimiser.
//!
//! The passes are not separate walks. Each operation is emitted through all of them at once (`pipeline`),
//! and a backward sweep (`dce`) then drops what nothing uses. A loop goes through twice: first to shrink
//! what was recorded, then to be peeled (`peel`), which emits the shrunken trace as preamble and as body.
//!
//! Any guard may fail although its condition holds, so no exit relies on what its own guard proves.

mod bounds;
mod calls;
mod cse;
mod dce;
mod divide;
mod escape;
mod exits;
mod fold;
mod guards;
mod heap;
mod merge;
mod nans;
mod passes;
mod peel;
mod pipeline;
mod ranges;
mod strength;

pub use passes::Passes;

use crate::Runtime;
use crate::ir::*;
use bumpalo::Bump;
use passes::Pass;
use pipeline::{Calls, Optimiser, Session, Stage};
use std::cell::{Cell, RefCell};

/// Peeling doubles the code, and in a longer loop there is little left for it to gain.
const MAX_PEELED_OPS: usize = 4000;

/// Optimises a verified trace. The result has no assumptions. A trace that is peeled already loses only
/// its dead code.
///
/// Folding calls elidable functions, which may collect and overwrite [`crate::Context::results`]. `keep` is
/// given each word from them that may be a pointer, and must root it until the result's constants are rooted.
///
/// # Safety
/// The trace's constants stay alive, and its callees are what they claim to be. The loads and calls that
/// have constant operands are valid, as they are in a recorded trace, or follow a guard that fails on
/// constant operands.
pub unsafe fn optimise(trace: &Trace, passes: Passes, runtime: &Runtime, keep: &mut dyn FnMut(u64)) -> Trace {
    let keep = RefCell::new(keep);
    optimise_with(trace, passes, Calls::Made { runtime, keep: &|word| keep.borrow_mut()(word) })
}

/// As [`optimise`], on any thread. It gives nothing if there is a call to fold.
///
/// # Safety
/// As for [`optimise`].
pub unsafe fn optimise_without_calls(trace: &Trace, passes: Passes) -> Option<Trace> {
    let was_needed = Cell::new(false);
    Some(optimise_with(trace, passes, Calls::Left { was_needed: &was_needed })).filter(|_| !was_needed.get())
}

fn optimise_with(trace: &Trace, passes: Passes, calls: Calls) -> Trace {
    let arena = Bump::new();
    if trace.ops.iter().any(|op| op.opcode == Opcode::Label) {
        return dce::sweep(trace.clone(), passes, Stage::Last, &arena);
    }
    let (lengths, depth_limit) = (ranges::length_aliases(trace), merge::depth_limit(trace));
    let session = Session { passes, calls, arena: &arena, lengths, depth_limit };
    if !(passes.has(Pass::Peel) && is_loop(trace)) {
        return straight(trace, &session, Stage::Last);
    }
    let shrunken = straight(trace, &session, Stage::First);
    let worth_peeling = is_loop(&shrunken) && shrunken.ops.len() <= MAX_PEELED_OPS;
    let peeled = worth_peeling.then(|| peel::peel(&shrunken, &session)).flatten();
    peeled.unwrap_or_else(|| straight(&shrunken, &session, Stage::Last))
}

fn straight(trace: &Trace, session: &Session<'_>, stage: Stage) -> Trace {
    let mut optimiser = Optimiser::new(trace, session, stage);
    match optimiser.emit_round() {
        Ok(()) => optimiser.emit_terminator(),
        Err(pipeline::AlwaysLeaves) => _ = optimiser.append(Op::new(Opcode::Finish, &[], Detail::None)),
    }
    optimiser.finish()
}

fn is_loop(trace: &Trace) -> bool {
    let inputs = trace.ops.iter().take_while(|op| op.opcode == Opcode::Input).count();
    trace.ops.last().zip(trace.entry).is_some_and(|(last, target)| {
        last.detail == Detail::Target { target, depth: 0 } && last.args.len() == inputs
    })
}
