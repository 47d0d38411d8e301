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
mod delay;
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

pub use divide::SMALL_BITS as SMALL_DIVIDEND_BITS;
pub use passes::Passes;
pub use peel::LoopHead;

use crate::Runtime;
use crate::ir::*;
use bumpalo::Bump;
use passes::Pass;
use pipeline::{Calls, Optimiser, Session, Stage};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// Peeling doubles the code, and in a longer loop there is little left for it to gain.
const MAX_PEELED_OPS: usize = 4000;

/// How a trace stands to the loop of its tree.
#[derive(Clone, Default)]
pub enum Linking {
    #[default]
    Alone,
    /// If it is a loop, its bridges may go back into its body.
    Open,
    /// It is a bridge from the body of this loop. If its closing jump has an exit, that jump is to the loop's start, and the
    /// exit carries what the parent's did.
    Within(Arc<LoopHead>),
}

/// A trace that is ready for a back end.
pub struct Optimised {
    pub trace: Trace,
    /// The way back into its body, if it is [`Linking::Open`] and there is one.
    pub head: Option<LoopHead>,
}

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
    // SAFETY: passed on from the caller.
    unsafe { optimise_linked(trace, passes, &Linking::Alone, runtime, keep) }.trace
}

/// As [`optimise`], for a trace of a tree.
///
/// # Safety
/// As for [`optimise`]. The constants of a loop's head stay alive too.
pub unsafe fn optimise_linked(
    trace: &Trace,
    passes: Passes,
    linking: &Linking,
    runtime: &Runtime,
    keep: &mut dyn FnMut(u64),
) -> Optimised {
    let keep = RefCell::new(keep);
    optimise_with(trace, passes, linking, Calls::Made { runtime, keep: &|word| keep.borrow_mut()(word) })
}

/// As [`optimise_linked`], on any thread. It gives nothing if there is a call to fold.
///
/// # Safety
/// As for [`optimise_linked`].
pub unsafe fn optimise_without_calls(trace: &Trace, passes: Passes, linking: &Linking) -> Option<Optimised> {
    let was_needed = Cell::new(false);
    let optimised = optimise_with(trace, passes, linking, Calls::Left { was_needed: &was_needed });
    (!was_needed.get()).then_some(optimised)
}

fn optimise_with(trace: &Trace, passes: Passes, linking: &Linking, calls: Calls) -> Optimised {
    let (arena, plain) = (Bump::new(), |trace| Optimised { trace, head: None });
    if trace.label().is_some() {
        return plain(dce::sweep(trace.clone(), passes, Stage::Last, &arena));
    }
    let (lengths, depth_limit) = (ranges::length_aliases(trace), merge::depth_limit(trace));
    let opens_loops = matches!(linking, Linking::Open) && passes == Passes::ALL;
    let session = Session { passes, calls, arena: &arena, lengths, depth_limit, opens_loops };
    if let Linking::Within(head) = linking
        && let Some(bridge) = peel::rejoin(trace, head, &session)
    {
        return plain(bridge);
    }
    if !(passes.has(Pass::Peel) && is_loop(trace)) {
        return plain(straight(trace, &session, Stage::Last));
    }
    let shrunken = straight(trace, &session, Stage::First);
    let worth_peeling = is_loop(&shrunken) && shrunken.ops.len() <= MAX_PEELED_OPS;
    let peeled = worth_peeling.then(|| peel::peel(&shrunken, &session)).flatten();
    peeled.unwrap_or_else(|| plain(straight(&shrunken, &session, Stage::Last)))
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
