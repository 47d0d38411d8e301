//! Lets a bridge that has left the body of a peeled loop go back into it, and so skip the first round with all its checks.
//!
//! The optimiser decides whether it can. The driver keeps the loop's head for it, and gives the bridge's closing jump an exit
//! for the guards that it may need.

use std::sync::Arc;

use tracewright_jit::ir::Op;
use tracewright_jit::opt::{Linking, LoopHead};

use super::engine::engine;
use super::tree::Tree;
use crate::frame::Site;
use crate::heap::{Gc, Pins};
use crate::record::{Goal, Recorder, Role, Vocabulary};

/// What a tree keeps of its loop.
pub(super) struct OpenLoop {
    pub head: Arc<LoopHead>,
    pub vocabulary: Vocabulary,
}

/// Completes the jump with which a trace ends at `site`.
pub(super) fn offer(mut jump: Op, site: Gc<Site>, recorder: &mut Recorder) -> Op {
    let tree = Tree::of(recorder.goal());
    if let Some(carried) = recorder.goal().carried.take().filter(|_| site == tree.anchor.site)
        && let Some(open) = tree.open_loop.peek().get()
    {
        recorder.inherit(&open.vocabulary);
        (jump.exit, jump.origin) = (Some(recorder.exit_carrying(carried)), Role::Rejoining as u32);
    }
    jump
}

/// How the optimiser is to link a recording that ends in `last`. What that needs is added to `pins`.
pub(super) fn linking(goal: &Goal, last: &Op, pins: &Pins) -> Linking {
    match Tree::of(goal).open_loop.peek().get() {
        Some(open) if last.exit.is_some() => {
            open.head.constants().iter().for_each(|&word| pins.push(word));
            Linking::Within(open.head.clone())
        }
        // A broad program's loops run too few rounds to repay their longer exits.
        None if goal.guard.is_none() && !engine().budget.is_broad() => Linking::Open,
        _ => Linking::Alone,
    }
}
