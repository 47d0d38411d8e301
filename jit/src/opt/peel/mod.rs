//! The `peel` pass: emits a loop twice, as a preamble and as a body that starts with all that the preamble
//! established. The other passes then leave out of the body whatever is invariant.
//!
//! What is known of the preamble's values stays true, since they never change. All else that the body takes
//! for granted is in a [`State`]: the jump's arguments, the virtual objects that they reach, and the cached
//! heap. The state starts as a guess. If the body does not end in it again, it is generalised and the body
//! is emitted anew.

mod check;
mod head;
mod rejoin;
mod state;

pub use head::LoopHead;
pub(super) use rejoin::rejoin;

use super::pipeline::{Optimiser, Session, Stage, Trust};
use super::{Optimised, dce};
use crate::ir::*;
use check::Verdict;
use head::Settled;
use state::State;

/// Most loops settle in one or two. Those that do not are left unpeeled.
const MAX_ATTEMPTS: usize = 8;

/// Gives nothing if the loop cannot run two rounds in a row, or its state does not settle.
pub(super) fn peel(trace: &Trace, session: &Session<'_>) -> Option<Optimised> {
    let mut preamble = Optimiser::new(trace, session, Stage::Last);
    emit_round(&mut preamble)?;
    let origin = preamble.terminator().origin;
    preamble.origin = origin;
    preamble.latest_exit = None;
    let mut state = State::guess(&mut preamble);
    let exit_count = preamble.exits.len();
    for _ in 0..MAX_ATTEMPTS {
        // The body only appends to the exits, so it borrows the preamble's list in place of cloning it for each
        // attempt.
        let exits = std::mem::take(&mut preamble.exits);
        let mut body = Optimiser { exits, ..preamble.clone() };
        body.trust = body.trust.min(Trust::Kinds);
        let (params, places) = state.enter(&mut body);
        body.heap.hits = Some(Vec::new());
        emit_round(&mut body)?;
        body.origin = origin;
        match state.check(&mut preamble, &mut body, &params) {
            Verdict::Holds { args, ends } => {
                body.append(Op::new(Opcode::Repeat, &args, Detail::None));
                let relied = session.opens_loops.then(|| state.relied_on(&body, &places, &ends));
                let mut trace = body.into_trace();
                let head = relied.and_then(|relied| {
                    let live = dce::liveness(&trace, session.passes, Stage::Last, session.arena);
                    Settled { state: &state, preamble: &preamble, params: &params, relied }
                        .open(&mut trace, live)
                });
                return Some(Optimised {
                    trace: dce::sweep(trace, session.passes, Stage::Last, session.arena),
                    head,
                });
            }
            Verdict::Generalised => {}
            Verdict::Forced => state = State::guess(&mut preamble),
        }
        preamble.exits = body.exits;
        preamble.exits.truncate(exit_count);
    }
    None
}

/// Emits one round, and brings the bounds of its values up to date, as any of them may be carried on.
fn emit_round(optimiser: &mut Optimiser<'_>) -> Option<()> {
    let start = optimiser.ops.len();
    optimiser.emit_round().ok()?;
    for index in start..optimiser.ops.len() {
        optimiser.refresh(OpId(index as u32));
    }
    Some(())
}
